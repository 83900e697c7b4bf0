//! The result of a cursor move: the final position and the stop reasons.

use crate::debug::breakpoint::hit::BreakpointHit;
use crate::debug::replay::position::Position;
use crate::debug::verdict::RunVerdict;
use crate::isa::{Cell, Lanes};
use crate::judge::Comparison;
use crate::source::Diagnostic;

#[derive(Clone, Debug)]
pub struct StopEvent {
    pub position: Position,
    pub kind: MoveKind,
    /// The reasons for the stop. Empty if the cursor reached the requested position without an event.
    pub reasons: Vec<StopReason>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MoveKind {
    /// A move that left the jump stack unchanged.
    Step,
    /// A move that pushed its origin on the jump stack.
    Jump,
    /// A move that popped the jump stack.
    Return,
    /// The program changed, and the cursor is at the corresponding position of the new run.
    NewRun,
}

#[derive(Clone, Debug)]
pub enum StopReason {
    /// All breakpoints that trigger in the cycle.
    Breakpoints(Vec<BreakpointHit>),
    /// The cycle has a read-after-write hazard: it reads a value before the write has completed.
    Hazard(Box<Diagnostic>),
    /// The cycle is the last write of a mismatched output. `index` counts the mismatches from 0.
    Mismatch { index: usize, mismatch_count: usize, comparison: Comparison },
    /// No write to `lanes` of `cell` precedes the position. `is_final` is true at the end of the run.
    NotWritten { cell: Cell, lanes: Lanes, is_final: bool },
    /// A mask blocks the requested write, so the cell keeps its older value.
    WriteMasked,
    /// Execution halts before the statement at the stop position, for the reason in the diagnostic.
    Halted(Box<Diagnostic>),
    /// The cursor reached the end of the program. Holds the judge's verdict on the run.
    Finished(RunVerdict),
}

impl StopEvent {
    /// The breakpoints that caused the stop.
    pub fn get_breakpoint_hits(&self) -> &[BreakpointHit] {
        match self.reasons.first() {
            Some(StopReason::Breakpoints(hits)) => hits,
            _ => &[],
        }
    }

    pub fn is_halted(&self) -> bool {
        self.reasons.iter().any(|reason| matches!(reason, StopReason::Halted(_)))
    }
}
