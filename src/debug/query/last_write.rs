//! Finds the last write of a cell before a position, exactly or from static analysis alone.

use super::resolved_access::{ResolvedAccess, resolve_cell_accesses};
use crate::debug::error::CommandResult;
use crate::debug::program::debuggee::Debuggee;
use crate::debug::replay::position::Position;
use crate::debug::replay::replayer::Replay;
use crate::isa::{Cell, Cycle, Destination, Direction, Lanes, Memory};

/// Maximum number of statements that one static search examines, which bounds the frame time.
const MAX_CANDIDATES: usize = 192;

/// A write, and the index of its statement.
pub type StatementWrite<'a> = (usize, ResolvedAccess<'a>);

/// Finds the latest write before position `before` that overlaps `lanes` of `cell`, even if it is masked.
pub fn find_last_write<'a>(
    replay: &mut Replay<'a>,
    cell: Cell,
    lanes: Lanes,
    before: Position,
) -> CommandResult<Option<StatementWrite<'a>>> {
    let debuggee = replay.debuggee();
    if cell.memory.is_forwarding() {
        return Ok(find_forwarding_write(debuggee, cell, before.statement));
    }
    let end = before.statement + usize::from(before.cycle > Cycle::FIRST && cell.memory.is_stored_by_cycle());
    replay.find_latest(debuggee.write_index.iter_candidates(cell, end), |replay, statement| {
        let writes = resolve_cell_accesses(replay, statement, Direction::Write, cell, lanes)?;
        let stores_any_lane = writes.iter().any(|write| !write.lanes.is_empty());
        // Cycles that a constant mask disables, such as three of `$lr0/1000`, do not count as separate
        // writes.
        let is_significant = |write: &ResolvedAccess| {
            let has_variable_mask = write.find_destination().is_some_and(Destination::has_variable_mask);
            write.lanes.overlaps(lanes) || has_variable_mask || !stores_any_lane
        };
        let write = writes.into_iter().rfind(|write| {
            Position::from_statement(statement, write.cycle) < before && is_significant(write)
        });
        Ok(write.map(|write| (statement, write)))
    })
}

/// The latest write before `before` that directly addresses `lanes` of `cell` and that no constant mask
/// blocks. Never replays.
pub fn find_static_write<'a>(
    replay: &Replay<'a>,
    cell: Cell,
    lanes: Lanes,
    before: Position,
) -> Option<StatementWrite<'a>> {
    find_static_write_if(replay, cell, lanes, before, |_, _| true)
}

/// Like [`find_static_write`], but skips the writes for which `is_stored` returns false.
pub fn find_static_write_if<'a>(
    replay: &Replay<'a>,
    cell: Cell,
    lanes: Lanes,
    before: Position,
    mut is_stored: impl FnMut(usize, &ResolvedAccess) -> bool,
) -> Option<StatementWrite<'a>> {
    let debuggee = replay.debuggee();
    if cell.memory.is_forwarding() {
        return find_forwarding_write(debuggee, cell, before.statement);
    }
    let mut static_replay = replay.to_static_only();
    let end = before.statement + usize::from(before.cycle > Cycle::FIRST);
    debuggee.write_index.iter_direct_writers(cell, end).take(MAX_CANDIDATES).find_map(|statement| {
        let writes =
            resolve_cell_accesses(&mut static_replay, statement, Direction::Write, cell, lanes).ok()?;
        let write = writes.into_iter().rfind(|write| {
            write.lanes.overlaps(lanes)
                && Position::from_statement(statement, write.cycle) < before
                && is_stored(statement, write)
        })?;
        Some((statement, write))
    })
}

/// The write whose result a forwarding register holds before `statement`. `None` if its unit was idle.
fn find_forwarding_write(debuggee: &Debuggee, cell: Cell, statement: usize) -> Option<StatementWrite<'_>> {
    let producer_index = debuggee.find_producer(statement)?;
    let producer = debuggee.get_statement(producer_index)?;
    let write = ResolvedAccess::from_register_write(cell, producer.as_instruction()?);
    // The emulator writes `Lbf` and `Mreadf` in every step, even without an expression.
    let is_implicit = matches!(cell.memory, Memory::Lbf | Memory::Mreadf)
        && producer.forwarded[cell.memory.get_forwarding_index()];
    (write.expression.is_some() || is_implicit).then_some((producer_index, write))
}
