//! The values that a statement reads or stores, in any number of units.

use super::resolved_access::{AccessQuery, ResolvedAccess, resolve_accesses};
use crate::debug::error::{CommandError, CommandResult};
use crate::debug::replay::replayer::Replay;
use crate::isa::{Cycle, Direction, Pe};
use itertools::Itertools;

/// An access, with its cell's long word before (`old`) and after (`new`) it. For a read, `old == new`.
pub struct AccessValues<'a> {
    pub access: ResolvedAccess<'a>,
    pub old: u64,
    pub new: u64,
}

/// The accesses that match `query` in `units`, excluding fully masked writes.
pub fn read_access_values<'a>(
    replay: &mut Replay<'a>,
    query: AccessQuery,
    units: &[Pe],
) -> CommandResult<Vec<AccessValues<'a>>> {
    let mut accesses = resolve_accesses(replay, query, units)?;
    accesses.retain(|access| !access.lanes.is_empty());
    if accesses.is_empty() {
        return Ok(Vec::new());
    }
    let program = &replay.debuggee().program;
    let before_step = replay.compute_board_before(query.statement)?;
    let read_old_value = |&access: &ResolvedAccess<'a>| {
        let old = before_step.read_cell(access.cell);
        AccessValues { access, old, new: old }
    };
    let mut values: Vec<AccessValues> = accesses.iter().map(read_old_value).collect();
    if query.direction == Direction::Read {
        return Ok(values);
    }
    if accesses.iter().map(|access| access.cycle).all_equal()
        || accesses.iter().map(|access| access.cell).all_unique()
    {
        let after_step = replay.compute_board_before(query.statement + 1)?;
        for value in &mut values {
            value.new = after_step.read_cell(value.access.cell);
        }
        return Ok(values);
    }
    // A cell is written in several cycles of the step, so each cycle needs its own board.
    for cycle in Cycle::ALL {
        let mut after_cycle = before_step.clone();
        let result = after_cycle.run_cycles(program, query.statement, cycle.index() + 1);
        result.map_err(|halt| CommandError::from_halt(halt, program))?;
        for value in &mut values {
            if value.access.cycle == cycle {
                value.new = after_cycle.read_cell(value.access.cell);
            } else if value.access.cycle > cycle {
                value.old = after_cycle.read_cell(value.access.cell);
            }
        }
    }
    Ok(values)
}
