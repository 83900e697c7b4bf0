//! The syntax tree of a debugger expression.

use super::scalar::Scalar;
use crate::isa::{Cycle, FixedInput, Region, Scope};
use crate::number::ValueType;
use crate::syntax::Location;
use itertools::Itertools;
use std::ops::Range;

/// A node of the tree. `span` is a byte range in the text of the expression.
#[derive(Clone, Debug, PartialEq)]
pub struct Term {
    pub kind: TermKind,
    pub span: Range<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TermKind {
    Literal(Literal),
    Reference(Reference),
    Unary(UnaryOperator, Box<Term>),
    Arithmetic(ArithmeticOperator, Box<[Term; 2]>),
    Bitwise(BitwiseOperator, Box<[Term; 2]>),
    Comparison(ComparisonOperator, Box<[Term; 2]>),
    /// A flattened chain of `and` or of `or`. It is n-ary because operands are grouped for lane-wise
    /// matching.
    Logical(LogicalOperator, Vec<Term>),
    /// `TERM as TYPE`
    Cast(Box<Term>, ValueType),
    /// `TYPE(TERM)`
    Conversion(Box<Term>, ValueType),
    Call(Function, Box<Term>),
    Reduction(ReductionFunction, Vec<Term>),
    /// `(TERM)[INDEX]`
    Lane(Box<Term>, usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Literal {
    /// A number without a type prefix. In a comparison, it takes the type of the other operand.
    Untyped(Scalar),
    /// A literal with a type prefix, such as `f"1.5"`.
    Typed(Scalar),
}

/// A term that denotes state of the board.
#[derive(Clone, Debug, PartialEq)]
pub enum Reference {
    Location(Location),
    /// A GRF or LM operand whose address depends on the cycle, on T or on the PE.
    Operand {
        region: Region,
        cycle: Option<Cycle>,
        scope: Scope,
    },
    Fixed(FixedInput, Scope),
    /// A label, a tensor, or one of `old`, `new` and `value`, with one index range for each dimension.
    Name {
        name: String,
        indices: Vec<Range<usize>>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOperator {
    Negate,
    Complement,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArithmeticOperator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Minimum,
    Maximum,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BitwiseOperator {
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ComparisonOperator {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogicalOperator {
    And,
    Or,
}

/// A function of one argument that applies to each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Function {
    Abs,
    IsInf,
    Sqrt,
    /// The value that the testcase states for a tensor element.
    Expected,
}

/// A function that combines all lanes of all its arguments into one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum ReductionFunction {
    Sum,
    Min,
    Max,
    Any,
    All,
}

impl Term {
    pub fn children(&self) -> &[Term] {
        match &self.kind {
            TermKind::Literal(_) | TermKind::Reference(_) => &[],
            TermKind::Unary(_, operand)
            | TermKind::Cast(operand, _)
            | TermKind::Conversion(operand, _)
            | TermKind::Call(_, operand)
            | TermKind::Lane(operand, _) => std::slice::from_ref(operand),
            TermKind::Arithmetic(_, operands)
            | TermKind::Bitwise(_, operands)
            | TermKind::Comparison(_, operands) => &operands[..],
            TermKind::Logical(_, operands) | TermKind::Reduction(_, operands) => operands,
        }
    }

    pub fn count_terms(&self) -> usize {
        1 + self.children().iter().map(Term::count_terms).sum::<usize>()
    }

    /// The references in the subtree, from left to right.
    pub fn collect_references(&self) -> Vec<&Reference> {
        match &self.kind {
            TermKind::Reference(reference) => vec![reference],
            _ => self.children().iter().flat_map(Term::collect_references).collect(),
        }
    }

    /// Whether the term has one value per cycle because of a vector operand. False for a reduction.
    pub fn has_vector_operand(&self) -> bool {
        match &self.kind {
            TermKind::Reference(reference) => reference.is_vector_operand(),
            TermKind::Reduction(..) | TermKind::Lane(..) => false,
            _ => self.children().iter().any(Term::has_vector_operand),
        }
    }

    pub fn is_boolean(&self) -> bool {
        matches!(
            self.kind,
            TermKind::Comparison(..)
                | TermKind::Logical(..)
                | TermKind::Unary(UnaryOperator::Not, _)
                | TermKind::Call(Function::IsInf, _)
                | TermKind::Reduction(ReductionFunction::Any | ReductionFunction::All, _)
        )
    }
}

impl Reference {
    /// Whether the operand has different addresses in different cycles, as in `$lr0v`.
    pub fn is_vector_operand(&self) -> bool {
        match self {
            Reference::Operand { region, cycle: None, .. } => !region.addresses.iter().all_equal(),
            _ => false,
        }
    }
}
