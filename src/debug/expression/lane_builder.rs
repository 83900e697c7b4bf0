//! The typing rules of the language, for one lane at a time.

use super::ast::{ArithmeticOperator, BitwiseOperator, ComparisonOperator, LogicalOperator};
use super::bytecode::{BinaryOperation, Bytecode, BytecodeRegister, Domain, UnaryOperation};
use super::debug_expression::DebugExpression;
use super::error::{ExpressionError, ExpressionErrorKind};
use super::scalar::{Scalar, ScalarType};
use crate::judge::Dtype;
use crate::number::ValueType;
use smallvec::SmallVec;
use std::ops::Range;

/// A lane at compile time: its register, type and origin.
#[derive(Clone, Copy, Debug)]
pub struct Lane<'e> {
    pub register: BytecodeRegister,
    pub scalar_type: ScalarType,
    pub origin: LaneOrigin<'e>,
    /// The span of the untyped location from which the lane derives. Such a lane is read as a signed integer.
    pub untyped_source: Option<&'e Range<usize>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaneOrigin<'e> {
    /// Stored bits, or the result of a bit operation. A cast to a narrower type splits it into lanes.
    Bits,
    /// The result of arithmetic. A cast to a narrower type truncates it.
    Arithmetic,
    /// An untyped constant, with its source text if it is a single token.
    Literal(Option<&'e str>),
}

/// A run-time check that `register` is zero. Otherwise the result would depend on an unknown type.
#[derive(Clone, Debug)]
pub struct TypeCheck {
    pub register: BytecodeRegister,
    /// The span of the untyped location.
    pub span: Range<usize>,
    /// Whether every nonzero value of the location fails the check.
    pub is_strict: bool,
}

pub struct LaneBuilder<'e> {
    expression: &'e DebugExpression,
    pub bytecode: Bytecode,
    pub type_checks: Vec<TypeCheck>,
}

impl<'e> Lane<'e> {
    pub fn new(register: BytecodeRegister, scalar_type: ScalarType, origin: LaneOrigin<'e>) -> Lane<'e> {
        Lane { register, scalar_type, origin, untyped_source: None }
    }

    pub fn is_literal(&self) -> bool {
        matches!(self.origin, LaneOrigin::Literal(_))
    }

    fn is_signed(&self) -> bool {
        self.scalar_type.is_signed_integer() || self.untyped_source.is_some() && self.scalar_type.is_raw()
    }

    /// Whether the lane's value can exceed `i64::MAX`.
    fn is_unsigned_long(&self) -> bool {
        self.scalar_type.get_bit_width() == u64::BITS && !self.is_signed()
    }
}

impl<'e> LaneBuilder<'e> {
    pub fn new(expression: &'e DebugExpression) -> LaneBuilder<'e> {
        LaneBuilder { expression, bytecode: Bytecode::default(), type_checks: Vec::new() }
    }

    pub fn emit_constant(&mut self, scalar: Scalar, origin: LaneOrigin<'e>) -> Lane<'e> {
        Lane::new(self.bytecode.push_constant(scalar.bits), scalar.scalar_type, origin)
    }

    /// Returns the value of `lane` if it is an untyped literal.
    pub fn get_literal(&self, lane: &Lane) -> Option<Scalar> {
        let bits = self.bytecode.get_constant(lane.register).filter(|_| lane.is_literal())?;
        Some(Scalar { bits, scalar_type: lane.scalar_type })
    }

    /// The lane of `scalar_type` that starts `shift` bits above the least significant bit of `register`.
    pub fn extract_lane(
        &mut self,
        register: BytecodeRegister,
        shift: u32,
        scalar_type: ScalarType,
    ) -> Lane<'e> {
        let width = scalar_type.get_bit_width();
        let register = match width {
            u64::BITS => register,
            _ => self.bytecode.push_unary(UnaryOperation::Extract { shift, width }, register),
        };
        Lane::new(register, scalar_type, LaneOrigin::Bits)
    }

    /// Concatenates `lanes`, from the most significant, into one bit pattern.
    pub fn concatenate_lanes(&mut self, lanes: &[Lane<'e>]) -> Lane<'e> {
        let mut result = lanes[0];
        for lane in &lanes[1..] {
            let width = lane.scalar_type.get_bit_width();
            let count = self.bytecode.push_constant(width.into());
            let shifted = self.push_bitwise(BitwiseOperator::ShiftLeft, result.register, count);
            let register = self.push_bitwise(BitwiseOperator::Or, shifted, lane.register);
            result = Lane::new(
                register,
                ScalarType::from_width(result.scalar_type.get_bit_width() + width),
                LaneOrigin::Bits,
            );
        }
        result
    }

    /// Emits an arithmetic operation on 64-bit integers, or on doubles if an operand is a float.
    pub fn emit_arithmetic(
        &mut self,
        operator: ArithmeticOperator,
        left: Lane<'e>,
        right: Lane<'e>,
    ) -> Lane<'e> {
        let domain = select_domain(&left, &right);
        let operands = [left, right].map(|lane| self.convert_to_domain(lane, domain));
        let register = self.bytecode.push_binary(
            BinaryOperation::Arithmetic(operator, domain),
            operands[0],
            operands[1],
        );
        let scalar_type = match domain {
            Domain::Real => ScalarType::Real,
            Domain::Signed => ScalarType::LONG,
            Domain::Unsigned => ScalarType::ULONG,
        };
        let origin = if left.is_literal() && right.is_literal() {
            LaneOrigin::Literal(None)
        } else {
            LaneOrigin::Arithmetic
        };
        let untyped_source = left.untyped_source.or(right.untyped_source).filter(|_| domain != Domain::Real);
        Lane { register, scalar_type, origin, untyped_source }
    }

    /// Emits a bitwise operation on lanes of any type. The result has the non-literal operand's width.
    pub fn emit_bitwise(
        &mut self,
        operator: BitwiseOperator,
        left: Lane<'e>,
        right: Lane<'e>,
        spans: [&Range<usize>; 2],
    ) -> Result<Lane<'e>, ExpressionError> {
        let is_shift = matches!(operator, BitwiseOperator::ShiftLeft | BitwiseOperator::ShiftRight);
        for (lane, span, is_count) in [(left, spans[0], false), (right, spans[1], is_shift)] {
            if lane.scalar_type == ScalarType::Real && lane.is_literal()
                || is_count && lane.scalar_type.is_float()
            {
                let kind = ExpressionErrorKind::NotAnInteger(self.expression.quote_text(span));
                return Err(self.expression.make_error(span, kind));
            }
        }
        let get_rank = |lane: &Lane| (!lane.is_literal(), lane.scalar_type.get_bit_width());
        let dominant = if !is_shift && get_rank(&right) > get_rank(&left) { right } else { left };
        let scalar_type = match dominant.scalar_type {
            ScalarType::Boolean if right.scalar_type != left.scalar_type => ScalarType::LONG,
            scalar_type if scalar_type.is_float() => ScalarType::from_width(scalar_type.get_bit_width()),
            scalar_type if scalar_type.is_raw() && dominant.is_literal() => ScalarType::from_width(u64::BITS),
            scalar_type => scalar_type,
        };
        let domain = if left.scalar_type.is_signed_integer() { Domain::Signed } else { Domain::Unsigned };
        let left_register = if is_shift {
            self.convert_to_domain(Lane { untyped_source: None, ..left }, domain)
        } else {
            left.register
        };
        let register = self.bytecode.push_binary(
            BinaryOperation::Bitwise(operator, domain),
            left_register,
            right.register,
        );
        let mut result = self.extract_lane(register, 0, scalar_type);
        if let Some(bits) =
            self.bytecode.get_constant(result.register).filter(|_| left.is_literal() && right.is_literal())
        {
            result.origin = LaneOrigin::Literal(None);
            if scalar_type.is_raw() {
                result.scalar_type = ScalarType::from_width(bits.bit_width().next_power_of_two().max(16));
            }
        }
        Ok(result)
    }

    pub fn emit_comparison(
        &mut self,
        operator: ComparisonOperator,
        left: Lane<'e>,
        right: Lane<'e>,
        spans: [&Range<usize>; 2],
    ) -> Result<Lane<'e>, ExpressionError> {
        let operands =
            [self.adapt_literal(left, &right, spans[0])?, self.adapt_literal(right, &left, spans[1])?];
        let [left, right] = operands;
        let is_negative = |lane: &Lane| self.get_literal(lane).is_some_and(|literal| literal.to_f64() < 0.0);
        // Posits are ordered as signed integers, and can have more precision than a double.
        let are_posits = left.scalar_type == ScalarType::POSIT && right.scalar_type == ScalarType::POSIT;
        let domain = match select_domain(&left, &right) {
            _ if are_posits => Domain::Signed,
            Domain::Unsigned if is_negative(&left) || is_negative(&right) => Domain::Real,
            domain => domain,
        };
        let [left, right] = operands.map(|lane| self.convert_to_domain(lane, domain));
        let register = self.bytecode.push_binary(BinaryOperation::Comparison(operator, domain), left, right);
        Ok(Lane::new(register, ScalarType::Boolean, LaneOrigin::Arithmetic))
    }

    /// If `lane` is a literal, converts it to the type of `opposite_lane`, so that `== 0.1` matches a float. A
    /// literal that the type cannot represent keeps its exact value.
    fn adapt_literal(
        &mut self,
        lane: Lane<'e>,
        opposite_lane: &Lane<'e>,
        span: &Range<usize>,
    ) -> Result<Lane<'e>, ExpressionError> {
        let Some(literal) = self.get_literal(&lane).filter(|_| !opposite_lane.is_literal()) else {
            return Ok(lane);
        };
        let target = opposite_lane.scalar_type;
        let bits = match (target, opposite_lane.untyped_source) {
            (ScalarType::Flags, _) if literal.to_f64() > 15.0 => {
                return Err(self.expression.make_error(span, ExpressionErrorKind::FlagsOutOfRange));
            }
            (ScalarType::Real, _) => None,
            _ if literal.scalar_type.is_raw() => {
                Some(literal.bits).filter(|&bits| bits <= target.get_bit_mask())
            }
            (_, Some(source)) => {
                self.require_small_integer(opposite_lane, literal, source);
                None
            }
            (ScalarType::Raw { .. }, _) => {
                let is_in_range = |value: &i128| (-(1 << (target.get_bit_width() - 1))..0).contains(value);
                literal.to_integer().filter(is_in_range).map(|_| literal.bits & target.get_bit_mask())
            }
            (ScalarType::Number(Dtype::Wide(value_type)), _) if value_type.is_float() => {
                let category = literal.to_f64().classify();
                let bits = self.encode_literal(&lane, literal, value_type);
                bits.filter(|&bits| value_type.to_f64(bits).classify() == category)
            }
            _ => None,
        };
        Ok(bits.map_or(lane, |bits| Lane { register: self.bytecode.push_constant(bits), ..*opposite_lane }))
    }

    /// Adds a type check that the untyped long word `lane` fits `i32`, if `literal` is a nonzero `i32`. A
    /// larger word may be a float, for which the integer comparison would silently be false.
    fn require_small_integer(&mut self, lane: &Lane<'e>, literal: Scalar, source: &Range<usize>) {
        let is_small = literal.to_integer().is_some_and(|value| value != 0 && i32::try_from(value).is_ok());
        if is_small && lane.origin == LaneOrigin::Bits && lane.scalar_type.get_bit_width() == u64::BITS {
            let low_word = self.extract_lane(lane.register, 0, ScalarType::from_width(32)).register;
            let extended = self.bytecode.push_unary(UnaryOperation::SignExtend { width: 32 }, low_word);
            let register = self.push_bitwise(BitwiseOperator::Xor, extended, lane.register);
            self.type_checks.push(TypeCheck { register, span: source.clone(), is_strict: false });
        }
    }

    fn encode_literal(&self, lane: &Lane, literal: Scalar, value_type: ValueType) -> Option<u64> {
        let digits = match (lane.origin, literal.to_integer()) {
            (_, Some(integer)) => integer.to_string(),
            (LaneOrigin::Literal(Some(token)), _) => token.replace('_', ""),
            _ => format!("{:e}", literal.to_f64()),
        };
        value_type.parse_lane(&digits).ok()
    }

    pub fn emit_logical(&mut self, operator: LogicalOperator, left: Lane<'e>, right: Lane<'e>) -> Lane<'e> {
        let [left, right] = [left, right].map(|lane| self.emit_boolean_conversion(lane).register);
        let register = self.bytecode.push_binary(BinaryOperation::Logical(operator), left, right);
        Lane::new(register, ScalarType::Boolean, LaneOrigin::Arithmetic)
    }

    /// Converts `lane` to a boolean: true if nonzero.
    pub fn emit_boolean_conversion(&mut self, lane: Lane<'e>) -> Lane<'e> {
        if lane.scalar_type == ScalarType::Boolean {
            lane
        } else {
            self.compare_with_zero(ComparisonOperator::NotEqual, lane)
        }
    }

    pub fn compare_with_zero(&mut self, operator: ComparisonOperator, lane: Lane<'e>) -> Lane<'e> {
        let domain = select_domain(&lane, &lane);
        let operand = self.convert_to_domain(lane, domain);
        let zero = self.bytecode.push_constant(0);
        let register =
            self.bytecode.push_binary(BinaryOperation::Comparison(operator, domain), operand, zero);
        Lane::new(register, ScalarType::Boolean, LaneOrigin::Arithmetic)
    }

    /// Negates `lane`. A float keeps its type, since negation is exact.
    pub fn emit_negation(&mut self, lane: Lane<'e>) -> Lane<'e> {
        if has_sign_bit(lane.scalar_type) {
            return self.modify_sign_bit(BitwiseOperator::Xor, lane);
        }
        let minus_one = Scalar { bits: u64::MAX, scalar_type: ScalarType::LONG };
        let minus_one = self.emit_constant(minus_one, LaneOrigin::Literal(None));
        self.emit_arithmetic(ArithmeticOperator::Multiply, lane, minus_one)
    }

    pub fn emit_absolute_value(&mut self, lane: Lane<'e>) -> Lane<'e> {
        if has_sign_bit(lane.scalar_type) {
            return self.modify_sign_bit(BitwiseOperator::And, lane);
        }
        if !lane.is_signed() && !lane.scalar_type.is_float() {
            return lane;
        }
        let negated = self.emit_negation(lane);
        self.emit_arithmetic(ArithmeticOperator::Maximum, lane, negated)
    }

    /// Applies `operator` to the sign bit of `lane`: `Xor` inverts the bit and `And` clears it.
    fn modify_sign_bit(&mut self, operator: BitwiseOperator, lane: Lane<'e>) -> Lane<'e> {
        let sign_bit = 1 << (lane.scalar_type.get_bit_width() - 1);
        let mask =
            self.bytecode.push_constant(if operator == BitwiseOperator::And { !sign_bit } else { sign_bit });
        let origin = if lane.is_literal() { LaneOrigin::Literal(None) } else { lane.origin };
        Lane { register: self.push_bitwise(operator, lane.register, mask), origin, ..lane }
    }

    pub fn emit_square_root(&mut self, lane: Lane<'e>) -> Lane<'e> {
        let operand = self.convert_to_domain(lane, Domain::Real);
        let origin = if lane.is_literal() { LaneOrigin::Literal(None) } else { LaneOrigin::Arithmetic };
        Lane::new(self.bytecode.push_unary(UnaryOperation::SquareRoot, operand), ScalarType::Real, origin)
    }

    pub fn emit_infinity_test(&mut self, lane: Lane<'e>) -> Lane<'e> {
        let real =
            Lane::new(self.convert_to_domain(lane, Domain::Real), ScalarType::Real, LaneOrigin::Arithmetic);
        let magnitude = self.emit_absolute_value(real).register;
        let infinity = self.bytecode.push_constant(f64::INFINITY.to_bits());
        let operation = BinaryOperation::Comparison(ComparisonOperator::Equal, Domain::Real);
        Lane::new(
            self.bytecode.push_binary(operation, magnitude, infinity),
            ScalarType::Boolean,
            LaneOrigin::Arithmetic,
        )
    }

    /// Implements `as`, which reinterprets the bits of `lane`. A decimal literal is encoded in `value_type`
    /// instead, and a float that is cast to another float type is rounded.
    pub fn emit_cast(
        &mut self,
        lane: Lane<'e>,
        value_type: ValueType,
        span: &Range<usize>,
    ) -> Result<SmallVec<Lane<'e>, 4>, ExpressionError> {
        let width = lane.scalar_type.get_bit_width();
        let target = ScalarType::from_value_type(value_type, width);
        if lane.scalar_type == ScalarType::Boolean {
            return Ok(SmallVec::from([lane]));
        }
        if target.is_raw() || target == lane.scalar_type {
            return Ok(SmallVec::from([Lane::new(lane.register, target, LaneOrigin::Bits)]));
        }
        if let Some(literal) = self.get_literal(&lane).filter(|literal| !literal.scalar_type.is_raw()) {
            let bits = self.encode_literal(&lane, literal, value_type).ok_or_else(|| {
                let kind = ExpressionErrorKind::NotRepresentable {
                    text: self.expression.quote_text(span),
                    value_type,
                };
                self.expression.make_error(span, kind)
            })?;
            return Ok(SmallVec::from([
                self.emit_constant(Scalar { bits, scalar_type: target }, LaneOrigin::Bits)
            ]));
        }
        let is_same_class = lane.scalar_type.is_float() == target.is_float();
        if is_same_class && (target.is_float() || width < target.get_bit_width()) {
            return Ok(SmallVec::from([self.emit_conversion(lane, value_type)]));
        }
        if width < target.get_bit_width() && !lane.is_literal() {
            let kind =
                ExpressionErrorKind::TooFewBits { text: self.expression.quote_text(span), width, value_type };
            return Err(self.expression.make_error(span, kind));
        }
        let is_truncated = lane.origin == LaneOrigin::Arithmetic && !lane.scalar_type.is_float();
        let lane_count = if is_truncated { 1 } else { width.div_ceil(target.get_bit_width()) };
        Ok((0..lane_count)
            .rev()
            .map(|index| self.extract_lane(lane.register, index * target.get_bit_width(), target))
            .collect())
    }

    /// Implements `TYPE(…)`, which converts the value of `lane` to `value_type`.
    pub fn emit_conversion(&mut self, lane: Lane<'e>, value_type: ValueType) -> Lane<'e> {
        let target = ScalarType::from_value_type(value_type, lane.scalar_type.get_bit_width());
        if target.is_raw() || target == lane.scalar_type {
            return Lane::new(lane.register, target, LaneOrigin::Bits);
        }
        if !target.is_float() && !lane.scalar_type.is_float() {
            let integer = self.convert_to_domain(lane, Domain::Signed);
            return self.extract_lane(integer, 0, target);
        }
        let real = self.convert_to_domain(lane, Domain::Real);
        Lane::new(
            self.bytecode.push_unary(UnaryOperation::FromReal(value_type), real),
            target,
            LaneOrigin::Bits,
        )
    }

    /// Converts `lane` to a double or a 64-bit integer, according to `domain`.
    fn convert_to_domain(&mut self, lane: Lane<'e>, domain: Domain) -> BytecodeRegister {
        let width = lane.scalar_type.get_bit_width();
        match domain {
            Domain::Real if lane.scalar_type == ScalarType::Real => lane.register,
            Domain::Real => {
                // Zero is the only pattern that has the same value in every type.
                if let Some(span) = lane.untyped_source {
                    self.type_checks.push(TypeCheck {
                        register: lane.register,
                        span: span.clone(),
                        is_strict: true,
                    });
                }
                self.bytecode.push_unary(UnaryOperation::ToReal(lane.scalar_type), lane.register)
            }
            _ if lane.is_signed() && width < u64::BITS => {
                self.bytecode.push_unary(UnaryOperation::SignExtend { width }, lane.register)
            }
            _ => lane.register,
        }
    }

    fn push_bitwise(
        &mut self,
        operator: BitwiseOperator,
        left: BytecodeRegister,
        right: BytecodeRegister,
    ) -> BytecodeRegister {
        self.bytecode.push_binary(BinaryOperation::Bitwise(operator, Domain::Unsigned), left, right)
    }
}

fn select_domain(left: &Lane, right: &Lane) -> Domain {
    if left.scalar_type.is_float() || right.scalar_type.is_float() {
        Domain::Real
    } else if left.is_unsigned_long() || right.is_unsigned_long() {
        Domain::Unsigned
    } else {
        Domain::Signed
    }
}

fn has_sign_bit(scalar_type: ScalarType) -> bool {
    scalar_type.is_float() && scalar_type != ScalarType::POSIT
}
