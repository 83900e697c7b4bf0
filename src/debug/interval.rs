//! The cost of the part of a run between two positions.

use crate::analysis::Cost;
use crate::debug::program::debuggee::Debuggee;
use crate::debug::replay::position::Position;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RunInterval {
    pub start: Position,
    pub end: Position,
    pub cycle_count: u64,
    /// The cost of the statements `start.statement..end.statement`.
    pub cost: Cost,
}

impl RunInterval {
    /// Returns the interval between `first` and `second`, which may be in either order.
    pub fn from_positions(debuggee: &Debuggee, first: Position, second: Position) -> RunInterval {
        let program = &debuggee.program;
        let (start, end) = (first.min(second), first.max(second));
        RunInterval {
            start,
            end,
            cycle_count: end.to_time(program).0 - start.to_time(program).0,
            cost: Cost::from_statements(&program.statements()[start.statement..end.statement]),
        }
    }
}
