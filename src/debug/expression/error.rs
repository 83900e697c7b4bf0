//! Errors of parsing and evaluating a debugger expression. Each identifies the offending token.

use crate::number::ValueType;
use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kind}")]
pub struct ExpressionError {
    /// The whole expression.
    pub text: String,
    /// The byte range of the offending token in `text`. Empty if a token is missing.
    pub span: Range<usize>,
    pub kind: ExpressionErrorKind,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ExpressionErrorKind {
    #[error("expected {0}")]
    Expected(&'static str),
    #[error("unexpected `{0}`")]
    UnexpectedToken(String),
    #[error("`=` is not an operator: `==` compares")]
    Assignment,
    #[error("this is a write mask; remove it, or put blanks around `/` to divide")]
    AmbiguousWriteMask,
    /// An error from the parser of operands, immediates or type names.
    #[error("{0}")]
    InvalidToken(String),
    #[error("an expression may have at most {0} operands and parentheses")]
    TooComplex(usize),
    #[error("an expression may have at most {0} values")]
    TooManyValues(usize),
    #[error("unknown function `{name}`; the functions are {}, and each type name", .functions.join(", "))]
    UnknownFunction { name: String, functions: Vec<&'static str> },
    #[error("`{0}` takes one argument")]
    ArgumentCount(String),
    #[error("unknown name `{name}`{}", format_suggestion(.suggestion))]
    UnknownName { name: String, suggestion: Option<String> },
    #[error("`{0}` is defined only in the condition of a watchpoint and at its stop")]
    NoWatchedValue(String),
    #[error("`{name}` takes at most {rank} {}", if *.rank == 1 { "index" } else { "indices" })]
    TooManyIndices { name: String, rank: usize },
    #[error("index {index} is out of range: the length is {length}")]
    IndexOutOfRange { index: usize, length: usize },
    #[error("`{0}` is not stored on the board")]
    MissingElement(String),
    #[error("`{0}` is not a location, such as `$lr0`, `$lm0v` or `out[3]`")]
    NotALocation(String),
    #[error("`{text}` has several values; name one, such as `{first}`")]
    SeveralValues { text: String, first: String },
    #[error("`{text}` is spread over more than {limit} address ranges; select fewer elements")]
    TooManyRanges { text: String, limit: usize },
    #[error("the operands have {left} and {right} lanes; give both the same type with `as`")]
    LaneCountMismatch { left: usize, right: usize },
    #[error("no line gives `{0}` a type; add one, as in `{0} as float`")]
    UnknownType(String),
    #[error("`{text}` is not a value of type {value_type}")]
    NotRepresentable { text: String, value_type: ValueType },
    #[error("a {value_type} has {} bits, and `{text}` has {width}", .value_type.get_lane_bits())]
    TooFewBits { text: String, width: u32, value_type: ValueType },
    #[error("`{0}` is not an integer; `int(…)` converts it, and `as hex` gives its bits")]
    NotAnInteger(String),
    #[error("flags compare as a number from 0 to 15, so 1111 is 15, or 0b1111")]
    FlagsOutOfRange,
    #[error("`expected` takes elements of a testcase tensor, as in `expected(out[3])`")]
    NoExpectedValue,
    #[error("the value is undefined: it reads an idle unit, or divides by zero")]
    Undefined,
    #[error("the condition does not depend on the run; compare a location, as in `$lr0 == 14`")]
    ConstantCondition,
}

fn format_suggestion(suggestion: &Option<String>) -> String {
    match suggestion {
        Some(name) => format!("; did you mean `{name}`?"),
        None => "; a location starts with `$`, and `#@name` and `#@tensor` define names".to_owned(),
    }
}

impl ExpressionError {
    pub fn new(text: &str, span: &Range<usize>, kind: ExpressionErrorKind) -> ExpressionError {
        ExpressionError { text: text.to_owned(), span: span.clone(), kind }
    }
}
