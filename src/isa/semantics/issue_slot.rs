//! The issue slots of a PE instruction [SDM 3.6.4].

use crate::isa::instruction::{L1bmPort, Op};

/// A class of operations of which an instruction can contain at most one expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, enum_map::Enum, strum::VariantArray)]
pub enum IssueSlot {
    Alu,
    Mau,
    MatrixWrite,
    MatrixRead,
    /// A read of `$lbi`. A write to `$lbi` uses the `L1bm` slot.
    Turnaround,
    L1bm,
    L2bm,
    DarWrite,
}

impl IssueSlot {
    pub const fn from_op(op: &Op) -> IssueSlot {
        match op {
            Op::Alu(_) => IssueSlot::Alu,
            Op::Mau(_) => IssueSlot::Mau,
            Op::MatrixWrite(_) => IssueSlot::MatrixWrite,
            Op::MatrixRead(_) => IssueSlot::MatrixRead,
            Op::Down(L1bmPort { address: None, .. }) => IssueSlot::Turnaround,
            Op::Down(_) | Op::Up(_) => IssueSlot::L1bm,
            Op::L2bm(_) | Op::Multicast(_) | Op::DarLoad(_) => IssueSlot::L2bm,
            Op::DarWrite => IssueSlot::DarWrite,
        }
    }

    /// Returns the name that diagnostics use for an expression in this slot, as a singular noun.
    pub const fn get_name(self) -> &'static str {
        match self {
            IssueSlot::Alu => "ALU opcode",
            IssueSlot::Mau => "MAU opcode",
            IssueSlot::MatrixWrite => "`mwrite`",
            IssueSlot::MatrixRead => "`mread`",
            IssueSlot::Turnaround => "turnaround read",
            IssueSlot::L1bm => "L1BM transfer",
            IssueSlot::L2bm => "L2BM transfer",
            IssueSlot::DarWrite => "`l2bmdarw`",
        }
    }
}
