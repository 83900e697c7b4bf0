//! Identifiers of expressions and operands. Unlike spans, they do not depend on how a line is spelled.

/// An expression of a [`Program`](super::Program). Identifiers sort in program order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ExpressionId {
    /// The index of the statement in the program.
    pub statement: u32,
    /// The index of the expression on its line.
    pub index: u8,
}

impl ExpressionId {
    pub const fn new(statement_index: usize, expression_index: usize) -> ExpressionId {
        ExpressionId { statement: statement_index as u32, index: expression_index as u8 }
    }

    pub const fn statement_index(self) -> usize {
        self.statement as usize
    }
}

/// An operand within its expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum OperandId {
    /// An index into `Expression::sources`.
    Source(u8),
    /// An index into `Expression::destinations`.
    Destination(u8),
    /// The zero-flush mask of the opcode.
    FlushMask,
    /// An operand that is part of the `Op` or of an MV statement: a matrix register, L1BM, L2BM, PDM, DRAM or
    /// the DAR. An operation has at most one such operand for each direction.
    Operation,
}
