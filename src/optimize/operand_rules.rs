//! The assembler's constraints on the operands that the optimizer creates.

use crate::isa::{AluFunction, AluOp, Expression, L1bmPort, Length, MatrixPort, Op};

/// Whether `expression` is a `passa` that leaves the bits of its source as they are, apart from a zero flush.
pub fn is_alu_copy(expression: &Expression) -> bool {
    matches!(expression.op, Op::Alu(AluOp { function: AluFunction::Passa, .. }))
        && expression.sources[0].conversion.is_none()
}

/// The shortest operand `Length` that covers at least `word_count` words.
pub const fn get_covering_length(word_count: u32) -> Length {
    match word_count {
        0 | 1 => Length::Word,
        2 => Length::Long,
        _ => Length::DoubleLong,
    }
}

/// The minimum length of operand `source`. Only the ALU is known to accept any length; other units require
/// the length of the lanes that they read.
pub fn get_min_source_length(expression: &Expression, source: usize) -> Length {
    if matches!(expression.op, Op::Alu(_)) && expression.sources[source].conversion.is_none() {
        return Length::Word;
    }
    get_covering_length(expression.get_source_signature(source).lanes.count_leading_words())
}

pub const fn get_min_destination_length(op: &Op) -> Length {
    match op {
        Op::Down(L1bmPort { double_long: true, .. })
        | Op::MatrixRead(MatrixPort { double_long: true, .. }) => Length::DoubleLong,
        Op::MatrixRead(_) => Length::Long,
        _ => Length::Word,
    }
}
