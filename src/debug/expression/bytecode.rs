//! The compiled form of an expression: straight-line operations on 64-bit registers.
//!
//! Types and lanes are resolved by the compiler, so every operation is a branch-free loop over `N` PEs.
//! `print` runs the code with `N` = 1, and the watch prefilter with a whole row of an L1B.

use super::ast::{ArithmeticOperator, BitwiseOperator, ComparisonOperator, LogicalOperator};
use super::scalar::{Scalar, ScalarType};
use crate::judge::Dtype;
use crate::number::{Format, ValueType};

/// The index of the operation that computes a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BytecodeRegister(usize);

/// How an operation interprets its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    Signed,
    Unsigned,
    Real,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum BytecodeOperation {
    /// Loads the input at the given index of `CompiledExpression::inputs`.
    Load(usize),
    Constant(u64),
    Unary(UnaryOperation, BytecodeRegister),
    Binary(BinaryOperation, BytecodeRegister, BytecodeRegister),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum UnaryOperation {
    /// Shifts right by `shift` and keeps `width` bits.
    Extract {
        shift: u32,
        width: u32,
    },
    SignExtend {
        width: u32,
    },
    /// Converts a cell of the mask register to a number from 0 to 15.
    PackFlags,
    ToReal(ScalarType),
    /// Rounds a real to a float type, or truncates it to an integer type.
    FromReal(ValueType),
    SquareRoot,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BinaryOperation {
    Arithmetic(ArithmeticOperator, Domain),
    /// A bitwise operation. The `Domain` selects an arithmetic or a logical right shift.
    Bitwise(BitwiseOperator, Domain),
    Comparison(ComparisonOperator, Domain),
    Logical(LogicalOperator),
}

/// The value of a register in each of `N` PEs.
#[derive(Clone, Copy, Debug)]
pub struct RegisterRow<const N: usize> {
    pub values: [u64; N],
    /// One bit for each PE in which the value is unknown: an input is invalid or not available, or an
    /// integer was divided by zero.
    pub undefined: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Bytecode {
    operations: Vec<BytecodeOperation>,
}

impl BytecodeRegister {
    pub fn index(self) -> usize {
        self.0
    }
}

impl<const N: usize> RegisterRow<N> {
    pub const UNDEFINED: Self = RegisterRow { values: [0; N], undefined: u64::MAX };

    /// One bit for each PE in which the value is not zero.
    #[inline(always)]
    pub fn find_nonzero(&self) -> u64 {
        if self.values.iter().fold(0, |any, value| any | value) == 0 {
            return 0;
        }
        self.values.iter().enumerate().fold(0, |bits, (pe, &value)| bits | u64::from(value != 0) << pe)
    }
}

impl Bytecode {
    pub fn len(&self) -> usize {
        self.operations.len()
    }

    pub fn push_load(&mut self, input: usize) -> BytecodeRegister {
        self.push(BytecodeOperation::Load(input))
    }

    pub fn push_constant(&mut self, bits: u64) -> BytecodeRegister {
        self.push(BytecodeOperation::Constant(bits))
    }

    /// Appends `operation` and returns its register. Constant-folds it if `operand` is constant.
    pub fn push_unary(&mut self, operation: UnaryOperation, operand: BytecodeRegister) -> BytecodeRegister {
        let Some(bits) = self.get_constant(operand) else {
            return self.push(BytecodeOperation::Unary(operation, operand));
        };
        let mut result = [0];
        apply_unary(operation, &[bits], &mut result);
        self.push_constant(result[0])
    }

    /// Appends a binary operation. Constant-folds it if both operands are constant and the result is defined.
    pub fn push_binary(
        &mut self,
        operation: BinaryOperation,
        left: BytecodeRegister,
        right: BytecodeRegister,
    ) -> BytecodeRegister {
        if let Some(operands) = self.get_constant(left).zip(self.get_constant(right)) {
            let [left, right] =
                <[u64; 2]>::from(operands).map(|bits| RegisterRow { values: [bits], undefined: 0 });
            let mut result = RegisterRow::UNDEFINED;
            apply_binary(operation, &left, &right, &mut result);
            if result.undefined == 0 {
                return self.push_constant(result.values[0]);
            }
        }
        self.push(BytecodeOperation::Binary(operation, left, right))
    }

    pub fn get_constant(&self, register: BytecodeRegister) -> Option<u64> {
        match self.operations[register.0] {
            BytecodeOperation::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    fn push(&mut self, operation: BytecodeOperation) -> BytecodeRegister {
        self.operations.push(operation);
        BytecodeRegister(self.operations.len() - 1)
    }

    /// Computes all registers. `registers` must have at least [`len`](Self::len) rows, and `load` fills a
    /// row with the input of the given index.
    #[inline(always)]
    pub fn execute<const N: usize>(
        &self,
        registers: &mut [RegisterRow<N>],
        mut load: impl FnMut(usize, &mut RegisterRow<N>),
    ) {
        for (index, operation) in self.operations.iter().enumerate() {
            let (operands, rest) = registers.split_at_mut(index);
            let result = &mut rest[0];
            match *operation {
                BytecodeOperation::Load(input) => load(input, result),
                BytecodeOperation::Constant(bits) => {
                    *result = RegisterRow { values: [bits; N], undefined: 0 }
                }
                BytecodeOperation::Unary(operation, operand) => {
                    apply_unary(operation, &operands[operand.0].values, &mut result.values);
                    result.undefined = operands[operand.0].undefined;
                }
                BytecodeOperation::Binary(operation, left, right) => {
                    apply_binary(operation, &operands[left.0], &operands[right.0], result);
                }
            }
        }
    }
}

#[inline(always)]
fn apply_unary<const N: usize>(operation: UnaryOperation, operand: &[u64; N], result: &mut [u64; N]) {
    macro_rules! map {
        ($function:expr) => {
            for pe in 0..N {
                result[pe] = $function(operand[pe]);
            }
        };
    }
    match operation {
        UnaryOperation::Extract { shift, width } => map!(|bits| bits >> shift & u64::MAX >> (64 - width)),
        UnaryOperation::SignExtend { width } => {
            let sign = 1 << (width - 1);
            map!(|bits: u64| (bits ^ sign).wrapping_sub(sign));
        }
        UnaryOperation::PackFlags => map!(|word| Scalar::from_mask_word(word).bits),
        // Each hardware format has a separate loop, so that the compiler can vectorize the conversion.
        UnaryOperation::ToReal(ScalarType::Number(Dtype::Wide(ValueType::Double))) => {
            map!(|bits| Format::DOUBLE.to_f64(bits).to_bits());
        }
        UnaryOperation::ToReal(ScalarType::Number(Dtype::Wide(ValueType::Float))) => {
            map!(|bits| Format::SINGLE.to_f64(bits).to_bits());
        }
        UnaryOperation::ToReal(ScalarType::Number(Dtype::Wide(ValueType::Half))) => {
            map!(|bits| Format::HALF.to_f64(bits).to_bits());
        }
        UnaryOperation::ToReal(scalar_type) => map!(|bits| Scalar { bits, scalar_type }.to_f64().to_bits()),
        UnaryOperation::FromReal(value_type) => map!(|bits| convert_real(f64::from_bits(bits), value_type)),
        UnaryOperation::SquareRoot => map!(|bits| f64::from_bits(bits).sqrt().to_bits()),
    }
}

/// The lane of `value_type` for `value`. A float type rounds to nearest; an integer type truncates and wraps.
pub fn convert_real(value: f64, value_type: ValueType) -> u64 {
    if !value_type.is_float() {
        return value as i128 as u64 & u64::MAX >> (64 - value_type.get_lane_bits());
    }
    // MN-Core 2 has no NaN and produces an infinity instead. Only a posit can fail to parse; the fallback is
    // NaR.
    let value = if value.is_nan() { f64::INFINITY } else { value };
    value_type.parse_lane(&format!("{value:e}")).unwrap_or(1 << 63)
}

#[inline(always)]
fn apply_binary<const N: usize>(
    operation: BinaryOperation,
    left: &RegisterRow<N>,
    right: &RegisterRow<N>,
    result: &mut RegisterRow<N>,
) {
    use ArithmeticOperator::{Add, Divide, Maximum, Minimum, Multiply, Remainder, Subtract};
    use BinaryOperation::{Arithmetic, Bitwise, Comparison, Logical};
    use BitwiseOperator::{And, Or, ShiftLeft, ShiftRight, Xor};
    use Domain::{Real, Signed, Unsigned};

    macro_rules! zip {
        ($decode:expr, $encode:expr, $function:expr) => {
            for pe in 0..N {
                result.values[pe] = $encode($function($decode(left.values[pe]), $decode(right.values[pe])));
            }
        };
    }
    macro_rules! zip_real {
        ($function:expr) => {
            zip!(f64::from_bits, f64::to_bits, $function)
        };
    }
    macro_rules! zip_signed {
        ($function:expr) => {
            zip!(u64::cast_signed, i64::cast_unsigned, $function)
        };
    }
    macro_rules! zip_unsigned {
        ($function:expr) => {
            zip!(u64::from, u64::from, $function)
        };
    }
    macro_rules! compare {
        ($operator:expr, $decode:expr) => {
            match $operator {
                ComparisonOperator::Equal => zip!($decode, u64::from, |a, b| a == b),
                ComparisonOperator::NotEqual => zip!($decode, u64::from, |a, b| a != b),
                ComparisonOperator::Less => zip!($decode, u64::from, |a, b| a < b),
                ComparisonOperator::LessOrEqual => zip!($decode, u64::from, |a, b| a <= b),
                ComparisonOperator::Greater => zip!($decode, u64::from, |a, b| a > b),
                ComparisonOperator::GreaterOrEqual => zip!($decode, u64::from, |a, b| a >= b),
            }
        };
    }
    let to_shift_count = |count: u64| count.min(64) as u32;

    match operation {
        Arithmetic(Add, Real) => zip_real!(|a, b| a + b),
        Arithmetic(Subtract, Real) => zip_real!(|a, b| a - b),
        Arithmetic(Multiply, Real) => zip_real!(|a, b| a * b),
        Arithmetic(Divide, Real) => zip_real!(|a, b| a / b),
        Arithmetic(Remainder, Real) => zip_real!(|a, b| a % b),
        Arithmetic(Minimum, Real) => zip_real!(f64::min),
        Arithmetic(Maximum, Real) => zip_real!(f64::max),
        Arithmetic(Add, _) => zip_unsigned!(u64::wrapping_add),
        Arithmetic(Subtract, _) => zip_unsigned!(u64::wrapping_sub),
        Arithmetic(Multiply, _) => zip_unsigned!(u64::wrapping_mul),
        Arithmetic(Divide, Signed) => zip_signed!(|a: i64, b| if b == 0 { 0 } else { a.wrapping_div(b) }),
        Arithmetic(Divide, Unsigned) => zip_unsigned!(|a: u64, b| a.checked_div(b).unwrap_or(0)),
        Arithmetic(Remainder, Signed) => zip_signed!(|a: i64, b| a.checked_rem(b).unwrap_or(0)),
        Arithmetic(Remainder, Unsigned) => zip_unsigned!(|a: u64, b| a.checked_rem(b).unwrap_or(0)),
        Arithmetic(Minimum, Signed) => zip_signed!(i64::min),
        Arithmetic(Minimum, Unsigned) => zip_unsigned!(u64::min),
        Arithmetic(Maximum, Signed) => zip_signed!(i64::max),
        Arithmetic(Maximum, Unsigned) => zip_unsigned!(u64::max),
        Bitwise(And, _) | Logical(LogicalOperator::And) => zip_unsigned!(|a, b| a & b),
        Bitwise(Or, _) | Logical(LogicalOperator::Or) => zip_unsigned!(|a, b| a | b),
        Bitwise(Xor, _) => zip_unsigned!(|a, b| a ^ b),
        Bitwise(ShiftLeft, _) => zip_unsigned!(|a: u64, b| a.unbounded_shl(to_shift_count(b))),
        Bitwise(ShiftRight, Signed) => {
            zip_signed!(|a: i64, b: i64| a.unbounded_shr(to_shift_count(b.cast_unsigned())));
        }
        Bitwise(ShiftRight, _) => zip_unsigned!(|a: u64, b| a.unbounded_shr(to_shift_count(b))),
        Comparison(operator, Real) => compare!(operator, f64::from_bits),
        Comparison(operator, Signed) => compare!(operator, u64::cast_signed),
        Comparison(operator, Unsigned) => compare!(operator, u64::from),
    }

    result.undefined = left.undefined | right.undefined;
    match operation {
        Arithmetic(Divide | Remainder, Signed | Unsigned) => {
            result.undefined |= !right.find_nonzero() & u64::MAX >> (64 - N);
        }
        // Three-valued logic: one known operand can decide the result.
        Logical(operator) if result.undefined != 0 => {
            let find_deciding = |row: &RegisterRow<N>| match operator {
                LogicalOperator::And => !row.find_nonzero() & !row.undefined,
                LogicalOperator::Or => row.find_nonzero() & !row.undefined,
            };
            result.undefined &= !(find_deciding(left) | find_deciding(right));
        }
        _ => {}
    }
}
