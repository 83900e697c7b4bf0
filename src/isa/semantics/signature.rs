//! The type and the width in which each operation reads its sources and produces its result.

use crate::isa::instruction::{
    AluFunction, AluOp, Conversion, Expression, Gather, Input, L2bmTransfer, MatrixPort, MauOp, Op, Port,
    Reduction, ReductionOperation, Source, UpTransfer,
};
use crate::isa::machine::{BusLanes, Lanes};
use crate::number::{Precision, ValueType};

/// How an operation interprets the bits of a source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceUsage {
    /// The bits are copied unchanged.
    Move,
    /// The bits are combined or shifted, with no numeric interpretation.
    Bitwise,
    /// The low bits of each element are a shift count.
    ShiftCount,
    Number,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceSignature {
    pub usage: SourceUsage,
    /// The type of the elements on the bus, before the conversion of an `e` or `r` suffix. `None` if the
    /// operation neither interprets the bits nor has a lane width.
    pub value_type: Option<ValueType>,
    /// The lanes that the operation reads, regardless of the operand's length. Excludes the low long word
    /// that the ALU passes through.
    pub lanes: BusLanes,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ResultSignature {
    /// The result type, or `None` if the operation only moves bits and preserves the type of its source.
    pub value_type: Option<ValueType>,
    /// The type that the precision letter of a move suggests, as in `fpassa`.
    pub type_hint: Option<ValueType>,
    /// The lanes that the operation produces. The others are zero or passed through.
    pub lanes: BusLanes,
}

impl Expression {
    pub fn get_source_signature(&self, source_index: usize) -> SourceSignature {
        let source = &self.sources[source_index];
        let converted = self.get_converted_signature(source_index);
        let Some(conversion) = source.conversion else { return converted };
        let converted_bits = converted.value_type.map_or(16, ValueType::get_lane_bits);
        let stored_type = conversion.get_stored_type(converted_bits);
        let element_count = match conversion {
            Conversion::Round => 4,
            Conversion::Extend => converted.lanes.iter_elements(converted_bits).count() as u32,
        };
        SourceSignature {
            usage: SourceUsage::Number,
            value_type: Some(stored_type),
            lanes: BusLanes::from_top_bits(element_count * stored_type.get_lane_bits()),
        }
    }

    /// Returns the signature of source `source_index` after its `e` or `r` conversion.
    pub(super) fn get_converted_signature(&self, source_index: usize) -> SourceSignature {
        let source = &self.sources[source_index];
        let signature = |usage, value_type, bit_count| SourceSignature {
            usage,
            value_type,
            lanes: BusLanes::from_top_bits(bit_count),
        };
        let number = |value_type, bit_count| signature(SourceUsage::Number, Some(value_type), bit_count);
        match &self.op {
            Op::Alu(op) => get_alu_source_signature(op, source, source_index),
            Op::Mau(op) => match op.form.get_ports()[source_index] {
                Port::A if op.form.uses_matrix() => SourceSignature {
                    usage: SourceUsage::Number,
                    value_type: Some(ValueType::from_block_precision(op.precision)),
                    lanes: BusLanes::from_long_word(0, op.get_matrix_lanes()),
                },
                port => {
                    let precision = op.get_port_precision(port);
                    number(
                        to_signed_type(precision),
                        op.precision.get_lane_count() as u32 * precision.get_bit_width(),
                    )
                }
            },
            Op::MatrixWrite(port) if source.conversion.is_some() || source.negate => {
                number(to_signed_type(port.precision), 64 * port.long_word_count() as u32)
            }
            Op::MatrixWrite(port) => signature(SourceUsage::Move, None, 64 * port.long_word_count() as u32),
            Op::Up(UpTransfer { gather: Gather::Reduce { reduction, round }, port }) => {
                let bit_count = if *round { 128 } else { 64 * port.long_word_count() as u32 };
                match reduction.get_value_type() {
                    Some(value_type) => number(value_type, bit_count),
                    None => signature(SourceUsage::Bitwise, None, bit_count),
                }
            }
            Op::Up(up) => signature(SourceUsage::Move, None, 64 * up.port.long_word_count() as u32),
            _ => signature(SourceUsage::Move, None, 0),
        }
    }

    /// Returns the type and lanes of the result. For `mwrite` and up transfers, the result is the data that
    /// each PE sends.
    pub fn get_result_signature(&self) -> ResultSignature {
        let signature = |value_type, bit_count| ResultSignature {
            value_type,
            type_hint: None,
            lanes: BusLanes::from_top_bits(bit_count),
        };
        let matrix_signature = |port: &MatrixPort, value_type| ResultSignature {
            type_hint: Some(to_signed_type(port.precision)),
            ..signature(value_type, 64 * port.long_word_count() as u32)
        };
        match &self.op {
            Op::Alu(op) => get_alu_result_signature(op, self.sources.first()),
            Op::Mau(op) => {
                let precision = op.get_result_precision();
                signature(
                    Some(to_signed_type(precision)),
                    op.precision.get_lane_count() as u32 * precision.get_bit_width(),
                )
            }
            Op::MatrixWrite(port) => {
                matrix_signature(port, self.sources[0].conversion.map(|_| to_signed_type(port.precision)))
            }
            Op::MatrixRead(port) => matrix_signature(port, None),
            Op::Down(port) => signature(None, 64 * port.long_word_count() as u32),
            Op::Up(UpTransfer { gather, port }) => match gather {
                Gather::Reduce { round: true, .. } => signature(Some(ValueType::Half), 64),
                Gather::Reduce { reduction, .. } => {
                    signature(reduction.get_value_type(), 64 * port.long_word_count() as u32)
                }
                Gather::Copy(_) => signature(None, 64 * port.long_word_count() as u32),
            },
            Op::L2bm(L2bmTransfer { reduction, .. }) => {
                signature(reduction.and_then(Reduction::get_value_type), 0)
            }
            Op::Multicast(_) | Op::DarLoad(_) | Op::DarWrite => signature(None, 0),
        }
    }
}

fn get_alu_source_signature(op: &AluOp, source: &Source, source_index: usize) -> SourceSignature {
    use AluFunction as F;
    let usage = match op.function {
        // A fixed input takes its lane width from the opcode, and a rounded source has a known type.
        F::Passa | F::Msl | F::Msr if source.get_memory().is_some() && source.conversion.is_none() => {
            SourceUsage::Move
        }
        F::Lsl | F::Lsr | F::Bsl | F::Bsr if source_index == 1 => SourceUsage::ShiftCount,
        F::Lsl | F::Lsr | F::Bsl | F::Bsr | F::And | F::Or | F::Xor | F::Not => SourceUsage::Bitwise,
        _ => SourceUsage::Number,
    };
    let lanes = match op.function {
        F::Passa if usage == SourceUsage::Move => BusLanes::ALL,
        _ => op.get_computed_lanes(),
    };
    let value_type =
        (usage != SourceUsage::Move).then(|| ValueType::from_precision(op.precision, op.unsigned));
    SourceSignature { usage, value_type, lanes }
}

fn get_alu_result_signature(op: &AluOp, first_source: Option<&Source>) -> ResultSignature {
    use AluFunction as F;
    let value_type = match (op.function, first_source) {
        (F::Passa, Some(Source { conversion: Some(_), .. })) => Some(ValueType::Half),
        (F::Passa, Some(Source { input: Input::Fixed(_), .. })) => Some(to_signed_type(op.precision)),
        (F::Zero | F::Passa | F::Msl | F::Msr, _) => None,
        (F::Bfn(_) | F::Bfe(_), _) => Some(ValueType::from_block_precision(op.precision)),
        (F::Ftoi, _) => {
            let integer_precision = match op.precision.get_bit_width() {
                64 => Precision::Long,
                32 => Precision::Int,
                _ => Precision::Short,
            };
            Some(ValueType::from_precision(integer_precision, op.unsigned))
        }
        _ => Some(ValueType::from_precision(op.precision, op.unsigned)),
    };
    // `lpassa` is the idiomatic copy of any type, so its precision letter gives no type hint.
    let has_hint = op.function == F::Passa && op.precision != Precision::Long;
    ResultSignature {
        value_type,
        type_hint: has_hint.then(|| to_signed_type(op.precision)),
        lanes: op.get_computed_lanes(),
    }
}

fn to_signed_type(precision: Precision) -> ValueType {
    ValueType::from_precision(precision, false)
}

impl AluOp {
    /// Returns the lanes that the ALU computes: the whole bus for `hbfn` and `hbfe`, and otherwise the high
    /// long word.
    pub fn get_computed_lanes(&self) -> BusLanes {
        match self.function {
            AluFunction::Bfn(_) | AluFunction::Bfe(_) if self.precision == Precision::Half => BusLanes::ALL,
            _ => BusLanes::HIGH_LONG_WORD,
        }
    }

    /// Whether swapping the sources leaves the high long word and the flags unchanged. The low long word is
    /// always copied from the first source.
    pub fn is_commutative(&self) -> bool {
        matches!(self.function, AluFunction::Add | AluFunction::And | AluFunction::Or | AluFunction::Xor)
    }
}

impl MauOp {
    /// Returns the lanes that a matrix form multiplies, in each PE's long word of the vector and of a matrix
    /// row. `fmfma` and `fmmul` read only the even columns.
    pub fn get_matrix_lanes(&self) -> Lanes {
        if self.precision == Precision::Single { Lanes::HIGH_WORD } else { Lanes::ALL }
    }

    /// The physical matrix row that yields result element `element_index` in the PE at `pe_position` of a MAB.
    pub fn get_matrix_row(&self, pe_position: usize, element_index: usize) -> usize {
        MatrixPort::get_physical_row(
            self.precision,
            self.precision.get_lane_count() * pe_position + element_index,
        )
    }

    /// Whether the PE at `pe_position` of a MAB multiplies. In a double-precision step, the product is zero
    /// in the two PEs outside `self.pair`.
    pub fn is_multiplying_pe(&self, pe_position: usize) -> bool {
        self.pair.is_none_or(|pair| pair.contains(pe_position))
    }
}

impl Conversion {
    /// The type of a source's elements before their conversion to elements of `converted_bits`.
    pub fn get_stored_type(self, converted_bits: u32) -> ValueType {
        match (self, converted_bits) {
            (Conversion::Extend, 64) | (Conversion::Round, _) => ValueType::Float,
            (Conversion::Extend, _) => ValueType::Half,
        }
    }
}

impl Reduction {
    /// Returns the element type, or `None` for `bor` and `band`, which programs mostly use to select a single
    /// nonzero input of any type.
    pub fn get_value_type(self) -> Option<ValueType> {
        let is_bitwise = matches!(self.operation, ReductionOperation::Bor | ReductionOperation::Band);
        (!is_bitwise).then(|| to_signed_type(self.precision))
    }
}
