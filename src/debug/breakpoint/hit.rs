//! The result of a triggered breakpoint: its number and the cause of the hit.

use crate::debug::query::value::Value;
use crate::isa::{Direction, Pe};
use crate::source::{Diagnostic, Span};

#[derive(Clone, Debug)]
pub struct BreakpointHit {
    pub number: u32,
    pub cause: HitCause,
}

#[derive(Clone, Debug)]
pub enum HitCause {
    Line,
    /// The condition of a line breakpoint is true in `pe`. `value` is the first word that the condition
    /// reads.
    Condition {
        pe: Pe,
        value: Option<Value>,
    },
    Hazard(Box<Diagnostic>),
    /// The expression or MV statement at `span` produces an infinity in `value`.
    Infinity {
        span: Span,
        value: Value,
    },
    Write {
        old: Value,
        new: Value,
    },
    Read(Value),
}

impl HitCause {
    /// The access direction of a watchpoint hit. `None` for other causes.
    pub fn get_access_direction(&self) -> Option<Direction> {
        match self {
            HitCause::Write { .. } => Some(Direction::Write),
            HitCause::Read(_) => Some(Direction::Read),
            _ => None,
        }
    }

    /// The value that triggered the breakpoint. `None` if the cause has no value.
    pub fn get_value(&self) -> Option<Value> {
        match *self {
            HitCause::Condition { value, .. } => value,
            HitCause::Infinity { value, .. } | HitCause::Write { new: value, .. } | HitCause::Read(value) => {
                Some(value)
            }
            HitCause::Line | HitCause::Hazard(_) => None,
        }
    }

    /// The PE in which the condition of a line breakpoint is true.
    pub fn get_condition_pe(&self) -> Option<Pe> {
        match *self {
            HitCause::Condition { pe, .. } => Some(pe),
            _ => None,
        }
    }
}
