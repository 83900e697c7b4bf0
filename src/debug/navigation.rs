//! Finds the positions of jumps: a `JumpTarget`, the next hazard or mismatch, or the last write of a cell.

use crate::debug::breakpoint::hazard::diagnose_first_hazard;
use crate::debug::error::{CommandError, CommandResult};
use crate::debug::program::debuggee::Debuggee;
use crate::debug::query::last_write;
use crate::debug::replay::position::{JumpTarget, Position};
use crate::debug::replay::view::RunView;
use crate::debug::stop::StopReason;
use crate::isa::{Cell, Lanes};

/// The position of a jump, with the selection and the stop reasons to report.
pub struct JumpDestination {
    pub position: Position,
    /// The value that becomes the selection. The focus moves to its unit.
    pub selection: Option<(Cell, Lanes)>,
    pub reasons: Vec<StopReason>,
}

impl From<Position> for JumpDestination {
    fn from(position: Position) -> JumpDestination {
        JumpDestination { position, selection: None, reasons: Vec::new() }
    }
}

pub fn resolve_target(debuggee: &Debuggee, target: JumpTarget) -> CommandResult<Position> {
    Ok(match target {
        JumpTarget::Start => Position::default(),
        JumpTarget::End => Position::from_program_end(&debuggee.program),
        JumpTarget::Line(line) => Position::from_statement_start(debuggee.resolve_line(line)?),
        JumpTarget::Time(time) => Position::from_time(&debuggee.program, time),
    })
}

/// The first hazard after the cursor. The search wraps around at the end of the program.
pub fn find_next_hazard(view: &RunView) -> Option<JumpDestination> {
    let debuggee = view.debuggee();
    let cursor = view.position();
    let statements = debuggee.hazards().iter().map(|hazard| hazard.read.statement);
    let describe = |statement| diagnose_first_hazard(debuggee, statement);
    let mut later_hazards =
        statements.clone().skip_while(|&statement| statement < cursor.statement).filter_map(describe);
    let (position, diagnostic) = later_hazards
        .find(|&(position, _)| position > cursor)
        .or_else(|| statements.clone().find_map(describe))?;
    Some(JumpDestination {
        position,
        selection: None,
        reasons: vec![StopReason::Hazard(Box::new(diagnostic))],
    })
}

/// The last write of the first mismatched output whose ordinal exceeds `previous`, with that ordinal. The
/// search wraps around. `None` if every output matches.
pub fn find_next_mismatch(
    view: &RunView,
    previous: Option<usize>,
) -> CommandResult<Option<(JumpDestination, usize)>> {
    let testcase = view.debuggee().testcase.as_ref().ok_or(CommandError::NoTestcase)?;
    let mismatches = &view.wait_for_outcome()?.verdict.as_ref().ok_or(CommandError::NoTestcase)?.mismatches;
    let index = mismatches.iter().position(|mismatch| Some(mismatch.element) > previous).unwrap_or(0);
    let Some(&comparison) = mismatches.get(index) else { return Ok(None) };
    let element = testcase.output().get_element(comparison.element);
    let mut destination =
        find_last_write(view, element.cell(), element.get_half_words(), view.wait_for_end_position()?)?;
    destination
        .reasons
        .insert(0, StopReason::Mismatch { index, mismatch_count: mismatches.len(), comparison });
    Ok(Some((destination, comparison.element)))
}

/// The last write to `lanes` of `cell` before `end`. If there is none, the destination is `end`.
pub fn find_last_write(
    view: &RunView,
    cell: Cell,
    lanes: Lanes,
    end: Position,
) -> CommandResult<JumpDestination> {
    let (position, reason) = match last_write::find_last_write(&mut view.start_replay(), cell, lanes, end)? {
        Some((statement, write)) => {
            let is_masked = !write.lanes.overlaps(lanes);
            (Position::from_statement(statement, write.cycle), is_masked.then_some(StopReason::WriteMasked))
        }
        None => {
            let is_final = view.outcome().is_some_and(|outcome| end.statement >= outcome.end);
            (end, Some(StopReason::NotWritten { cell, lanes, is_final }))
        }
    };
    Ok(JumpDestination { position, selection: Some((cell, lanes)), reasons: reason.into_iter().collect() })
}
