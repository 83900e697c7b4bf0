//! Def-use analysis: finds the reads of a stored value up to the write that overwrites the value.

use super::resolved_access::{AccessQuery, ResolvedAccess, may_access, resolve_cell_accesses};
use super::value::Value;
use crate::debug::error::CommandResult;
use crate::debug::program::debuggee::Debuggee;
use crate::debug::replay::position::Position;
use crate::debug::replay::replayer::Replay;
use crate::isa::{Address, Cycle, Direction, Lanes, Region};
use crate::source::Span;
use crate::syntax::Location;
use itertools::Itertools;

#[derive(Clone, Debug, PartialEq)]
pub struct ValueUses {
    pub value: Value,
    /// The reads of the value, in program order.
    pub uses: Vec<ValueUse>,
    pub lifetime_end: LifetimeEnd,
}

/// The reads of a value by one operand of one statement.
#[derive(Clone, Debug, PartialEq)]
pub struct ValueUse {
    /// The first cycle that reads the value.
    pub position: Position,
    pub cycle_count: usize,
    /// The text of the operand. `None` for an MV statement.
    pub operand_span: Option<Span>,
    /// The address of the operand in each cycle. `None` if the address is constant or T-indirect.
    pub addresses: Option<[Address; 4]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LifetimeEnd {
    /// The write that overwrites the last live lanes of the value.
    Overwritten(Position),
    /// The value is live until the end of the run, as a testcase output. Holds the element's ordinal.
    Output(usize),
    /// The value is never overwritten, and is not an output.
    EndOfRun,
}

/// Lists the uses of `value`, which is the content of `value.cell` before the position `before`.
pub fn find_uses(replay: &mut Replay, value: Value, before: Position) -> CommandResult<ValueUses> {
    let (debuggee, cell) = (replay.debuggee(), value.cell);
    let location = Location::from_cell(cell, value.lanes);
    let mut live_lanes = value.lanes;
    let mut uses = Vec::new();
    for statement in before.statement..debuggee.runnable_end {
        // Every step replaces all forwarding registers, including those of idle units.
        let is_replaced =
            cell.memory.is_forwarding() && debuggee.find_producer(statement + 1) == Some(statement);
        let is_accessed =
            |direction| may_access(debuggee, AccessQuery { statement, direction, location: &location });
        if !is_replaced && !is_accessed(Direction::Read) && !is_accessed(Direction::Write) {
            continue;
        }
        if !replay.is_reachable(statement)? {
            break;
        }
        replay.cancellation.check_cancelled()?;
        let mut writes = resolve_cell_accesses(replay, statement, Direction::Write, cell, live_lanes)?;
        writes.retain(|write| write.lanes.overlaps(live_lanes));
        let is_earlier = |write: &ResolvedAccess| Position::from_statement(statement, write.cycle) < before;
        // The reads of a step do not see the values that the same step writes.
        if !(cell.memory.is_stored_by_cycle() && writes.iter().any(is_earlier)) {
            let reads = resolve_cell_accesses(replay, statement, Direction::Read, cell, live_lanes)?;
            uses.extend(group_by_operand(debuggee, statement, reads));
        }
        let mut last_cycle = None;
        for write in writes.iter().filter(|write| !is_earlier(write)) {
            if write.lanes.overlaps(live_lanes) {
                live_lanes = live_lanes & !write.lanes;
                last_cycle = Some(write.cycle);
            }
        }
        if is_replaced {
            live_lanes = Lanes::NONE;
            last_cycle = Some(Cycle::new(cell.index as usize / 2));
        }
        if let Some(cycle) = last_cycle.filter(|_| live_lanes.is_empty()) {
            return Ok(ValueUses {
                value,
                uses,
                lifetime_end: LifetimeEnd::Overwritten(Position::from_statement(statement, cycle)),
            });
        }
    }
    let mut outputs = debuggee.testcase.iter().flat_map(|testcase| testcase.find_outputs_at(cell));
    let output = outputs.find(|element| element.get_half_words().overlaps(live_lanes));
    let lifetime_end = output.map_or(LifetimeEnd::EndOfRun, |element| LifetimeEnd::Output(element.ordinal()));
    Ok(ValueUses { value, uses, lifetime_end })
}

/// Groups `reads` of `statement` into one `ValueUse` per distinct operand text.
fn group_by_operand(debuggee: &Debuggee, statement: usize, mut reads: Vec<ResolvedAccess>) -> Vec<ValueUse> {
    reads.sort_by_key(|read| (read.expression_index, read.operand, read.cycle));
    let to_use = |reads: &[ResolvedAccess]| {
        let first = reads[0];
        let steps_through_memory =
            |region: &Region| !region.t_indirect && !region.addresses.iter().all_equal();
        ValueUse {
            position: Position::from_statement(statement, first.cycle),
            cycle_count: reads.iter().map(|read| read.cycle).dedup().count(),
            operand_span: first.expression.map(|_| first.span),
            addresses: first.find_region().filter(steps_through_memory).map(|region| region.addresses),
        }
    };
    let operands = reads.chunk_by(|a, b| (a.expression_index, a.operand) == (b.expression_index, b.operand));
    operands.unique_by(|reads| debuggee.source.slice(reads[0].span)).map(to_use).collect()
}
