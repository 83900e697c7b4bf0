//! Splits a range of statements into segments, and executes the board-level effects between segments.

use super::dar::execute_dar_expressions;
use super::l2b::{run_l2b, should_run_in_parallel};
use super::mv::execute_mv;
use super::observer::Observer;
use super::step::StatementSegment;
use crate::isa::{Cycle, FixedInput, Input, Op, Program, Statement, StatementKind};
use crate::sim::halt::{Halt, HaltReason};
use crate::sim::state::BoardState;
use std::ops::Range;

/// The maximum number of statements in a segment. Every L1B iterates over the segment, so the segment should
/// fit in the CPU cache.
const MAX_SEGMENT_LENGTH: usize = 1024;

/// The minimum length of a range that runs entirely inside the thread pool.
const MIN_STATEMENTS_IN_POOL: usize = 512;

/// Runs the statements in `range`. Only the writes of `cycles`, a prefix of each step's cycles, are stored.
pub fn run_statements(
    state: &mut BoardState,
    program: &Program,
    range: Range<usize>,
    cycles: &[Cycle],
    observer: Option<&dyn Observer>,
) -> Result<(), Halt> {
    let mut run = || run_segments(state, program.statements(), range.clone(), cycles, observer);
    // Inside the thread pool, the calling thread also executes tasks, and workers do not sleep between
    // segments.
    if range.len() >= MIN_STATEMENTS_IN_POOL { rayon::scope(|_| run()) } else { run() }
}

fn run_segments(
    state: &mut BoardState,
    statements: &[Statement],
    range: Range<usize>,
    cycles: &[Cycle],
    observer: Option<&dyn Observer>,
) -> Result<(), Halt> {
    let mut start = range.start;
    while start < range.end {
        execute_above_l2bs(state, statements, start, cycles)
            .map_err(|cause| Halt { statement: start, cause })?;
        let mut end = start + 1;
        if statements[start].step_count() > 0 {
            let max_end = range.end.min(start + MAX_SEGMENT_LENGTH);
            end = (end..max_end).find(|&index| has_effect_above_l2bs(&statements[index])).unwrap_or(max_end);
            run_segment(state, &StatementSegment { statements, range: start..end, cycles, observer })?;
        }
        start = end;
    }
    Ok(())
}

/// Returns whether `statement` must start a new segment: a `d set`, an MV, a host command, a `wait`, or an
/// instruction with a DAR expression.
fn has_effect_above_l2bs(statement: &Statement) -> bool {
    match &statement.kind {
        StatementKind::Instruction(instruction) => {
            let uses_dar = |op: &Op| matches!(op, Op::DarLoad(_) | Op::DarWrite);
            instruction.wait.is_some()
                || instruction.expressions.iter().any(|expression| uses_dar(&expression.op))
        }
        StatementKind::Nop { wait, .. } => wait.is_some(),
        StatementKind::Get(_) | StatementKind::MvNop | StatementKind::Invalid => false,
        StatementKind::Set(_) | StatementKind::Mv(_) | StatementKind::HostCommand(_) => true,
    }
}

fn execute_above_l2bs(
    state: &mut BoardState,
    statements: &[Statement],
    index: usize,
    cycles: &[Cycle],
) -> Result<(), HaltReason> {
    if let Some(tag) = statements[index].get_wait_tag() {
        match state.tags.take_count(tag) {
            0 => return Err(HaltReason::Stall(tag)),
            1 => {}
            _ => return Err(HaltReason::RaisedTwice(tag)),
        }
    }
    match &statements[index].kind {
        StatementKind::Set(set) => state.apply_set(set),
        StatementKind::Mv(mv) => execute_mv(state, mv)?,
        StatementKind::HostCommand(tag) => state.tags.raise(*tag),
        StatementKind::Instruction(instruction) if cycles.len() == Cycle::ALL.len() => {
            execute_dar_expressions(state, instruction, &statements[..index]);
        }
        _ => {}
    }
    if state.exceeds_dram_limit() { Err(HaltReason::DramLimit) } else { Ok(()) }
}

fn run_segment(state: &mut BoardState, segment: &StatementSegment) -> Result<(), Halt> {
    let mut instruction_count = 0;
    for instruction in segment.statements[segment.range.clone()].iter().filter_map(Statement::as_instruction)
    {
        instruction_count += 1;
        for source in instruction.iter_sources() {
            match source.input {
                Input::Fixed(FixedInput::L2bId) => state.l2bs.split_all(),
                Input::Fixed(FixedInput::L1bId) => {
                    state.l2bs.iter_mut().for_each(|(_, l2b)| l2b.l1bs.split_all())
                }
                _ => {}
            }
        }
    }
    if instruction_count == 0 {
        return Ok(());
    }
    let l1b_count: usize = state.l2bs.iter().map(|(_, l2b)| l2b.l1bs.iter().len()).sum();
    let is_parallel = should_run_in_parallel(instruction_count * l1b_count);
    state.l2bs.try_for_each(is_parallel, |l2bs, l2b| run_l2b(l2b, l2bs, segment))
}
