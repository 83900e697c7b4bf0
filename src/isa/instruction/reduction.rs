//! The operations of the reduction network [SDM 3.5.5].

use crate::number::Precision;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ReductionOperation {
    Fadd,
    Max,
    Min,
    Iadd,
    Band,
    And,
    Bor,
    Or,
}

/// Each operation's name and precision letters.
pub const REDUCTIONS: [(ReductionOperation, &str, &str); 8] = [
    (ReductionOperation::Fadd, "fadd", "dfh"),
    (ReductionOperation::Max, "max", "dfh"),
    (ReductionOperation::Min, "min", "dfh"),
    (ReductionOperation::Iadd, "iadd", "lis"),
    (ReductionOperation::Band, "band", "lis"),
    (ReductionOperation::And, "and", "lis"),
    (ReductionOperation::Bor, "bor", "lis"),
    (ReductionOperation::Or, "or", "lis"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reduction {
    pub operation: ReductionOperation,
    pub precision: Precision,
}

impl Reduction {
    /// The identity element of the reduction, as a long word. An L1B outside the set sends this value.
    pub const fn get_identity_element(self) -> u64 {
        let bits = self.precision.get_bit_width();
        let lowest_bits = u64::MAX / (u64::MAX >> (64 - bits));
        match self.operation {
            ReductionOperation::Fadd
            | ReductionOperation::Iadd
            | ReductionOperation::Bor
            | ReductionOperation::Or => 0,
            ReductionOperation::Max | ReductionOperation::Band => u64::MAX,
            ReductionOperation::Min => !(lowest_bits << (bits - 1)),
            ReductionOperation::And => lowest_bits,
        }
    }
}
