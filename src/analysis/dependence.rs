//! Finds the pairs of a write and a later read to which a latency rule applies.
//!
//! The scan window excludes `nop` steps, so one edge determines both whether a read is early and how many
//! `nop`s can be removed before the read.

use crate::isa::{
    Access, Accessor, Address, Cycle, Cycles, Direction, LatencyRule, MAX_LATENCY_STEPS, Memory, Program,
    SharedResource, Statement, StatementKind, Step,
};
use smallvec::SmallVec;
use std::collections::VecDeque;
use std::ops::Range;

/// The number of steps before a read that [`scan_statement_range`] searches for writes. It exceeds the
/// longest latency, so that pairs with positive slack are found too.
pub const RANGE_SCAN_STEPS: u64 = MAX_LATENCY_STEPS + 2;

/// A write or a read, with its position in the program.
#[derive(Clone, Copy, Debug)]
pub struct TimedAccess {
    pub access: Access,
    pub accessor: Accessor,
    /// The cycles that `access.mask` may enable.
    pub live_cycles: Cycles,
    pub statement: usize,
    /// The index, within its statement, of the expression that performs the access.
    pub expression: usize,
    pub step: Step,
    /// The number of earlier steps that are not `nop`s, counted from the start of the scan.
    pub working_step: u64,
}

impl TimedAccess {
    /// Identifies the memory port. A legal line has at most one write and one read region per port.
    const fn get_port_key(&self) -> (Memory, Accessor) {
        (self.access.memory, self.accessor)
    }
}

/// A write and a later read to which `rule` applies.
#[derive(Clone, Copy, Debug)]
pub struct DependenceEdge<'a> {
    pub rule: &'static LatencyRule,
    pub write: &'a TimedAccess,
    pub read: &'a TimedAccess,
    /// For each cycle of the read, the last cycle of the write that it depends on.
    pub write_cycles: [Option<Cycle>; 4],
}

impl<'a> DependenceEdge<'a> {
    /// Creates the edge from `write` to `read`, which must share a memory port; `None` if no rule applies.
    pub fn new(write: &'a TimedAccess, read: &'a TimedAccess) -> Option<DependenceEdge<'a>> {
        let rule = LatencyRule::find(read.access.memory, write.accessor, read.accessor)?;
        let write_cycles = match rule.resource {
            SharedResource::L1b if write.access.l1bs & read.access.l1bs == 0 => return None,
            SharedResource::L1b | SharedResource::Port => [Some(Cycle::LAST); 4],
            SharedResource::Address => Cycle::map_all(|read_cycle| {
                write.live_cycles.iter().rfind(|&write_cycle| {
                    find_common_address(&write.access, write_cycle, &read.access, read_cycle).is_some()
                })
            }),
        };
        let has_overlap = write_cycles.iter().any(Option::is_some);
        has_overlap.then_some(DependenceEdge { rule, write, read, write_cycles })
    }

    /// The slack, in cycles, of the read in `cycle`; negative if the read is early.
    pub fn get_slack(&self, cycle: Cycle) -> Option<i64> {
        let write_time = self.write.step.to_time(self.write_cycles[cycle.index()]?);
        let ready_time = self.rule.get_ready_time(write_time);
        let read_cycle = if self.rule.counts_steps() { Cycle::FIRST } else { cycle };
        Some(self.read.step.to_time(read_cycle).0 as i64 - ready_time.0 as i64)
    }

    pub fn get_early_cycles(&self) -> Cycles {
        Cycles::from_predicate(|cycle| self.get_slack(cycle).is_some_and(|slack| slack < 0))
    }

    pub fn is_early(&self) -> bool {
        !self.get_early_cycles().is_empty()
    }

    /// The cycle among `cycles` with the minimum slack, and that slack.
    pub fn find_min_slack(&self, cycles: Cycles) -> Option<(Cycle, i64)> {
        let slacks = cycles.iter().filter_map(|cycle| Some((cycle, self.get_slack(cycle)?)));
        slacks.min_by_key(|&(_, slack)| slack)
    }

    /// The minimum slack of the reads in `cycles`, in whole steps; negative if steps are missing.
    pub fn get_slack_steps(&self, cycles: Cycles) -> Option<i64> {
        self.find_min_slack(cycles).map(|(_, slack)| slack.div_euclid(4))
    }
}

/// The first address that two accesses to one memory share in the given cycles. `write` must be contiguous.
#[inline]
pub fn find_common_address(
    write: &Access,
    write_cycle: Cycle,
    read: &Access,
    read_cycle: Cycle,
) -> Option<Address> {
    let write_start = write.addresses[write_cycle.index()];
    let read_start = read.addresses[read_cycle.index()];
    let address_mask = read.memory.address_count() - 1;
    let is_in_range =
        |address: Address, start: Address, count| address.0.wrapping_sub(start.0) & address_mask < count;
    if read.gap != 1 {
        return read
            .iter_addresses(read_cycle)
            .find(|&address| is_in_range(address, write_start, write.count));
    }
    if is_in_range(read_start, write_start, write.count) {
        return (read.count > 0).then_some(read_start);
    }
    is_in_range(write_start, read_start, read.count).then_some(write_start)
}

/// Scans `statements` as a whole program. For each statement and each memory that it reads, calls `visit` with
/// the edges from the writes of the preceding [`MAX_LATENCY_STEPS`] working steps, latest write first. The slice
/// is never empty.
pub fn scan_program(program: &Program, statements: Range<usize>, visit: impl FnMut(&[DependenceEdge])) {
    scan_statements(program, statements, MAX_LATENCY_STEPS, visit);
}

/// Like [`scan_program`], but includes the writes before `statements`. Its cost is independent of the
/// program's length.
pub fn scan_statement_range(
    program: &Program,
    statements: Range<usize>,
    mut visit: impl FnMut(&[DependenceEdge]),
) {
    let Some(first) = program.statements().get(statements.start) else { return };
    let preceding_steps = first.step.0.saturating_sub(RANGE_SCAN_STEPS)..first.step.0;
    let preceding = preceding_steps.map(|step| program.index_of_step(Step(step)));
    let end = statements.end.min(program.statements().len());
    scan_statements(program, preceding.chain(statements.start..end), RANGE_SCAN_STEPS, |edges| {
        if edges[0].read.statement >= statements.start {
            visit(edges);
        }
    });
}

fn scan_statements(
    program: &Program,
    indices: impl Iterator<Item = usize>,
    window_steps: u64,
    mut visit: impl FnMut(&[DependenceEdge]),
) {
    // Ordered from the latest write to the earliest.
    let mut earlier_writes = VecDeque::<TimedAccess>::new();
    let mut writes = Vec::<TimedAccess>::new();
    let mut reads = Vec::new();
    let mut working_step = 0;
    for index in indices {
        let statement = &program.statements()[index];
        while earlier_writes.pop_back_if(|write| write.working_step + window_steps < working_step).is_some() {
        }
        visit_constrained_accesses(statement, |access, accessor, expression| {
            let timed = TimedAccess {
                access,
                accessor,
                live_cycles: statement.get_live_cycles(access.mask),
                statement: index,
                expression,
                step: statement.step,
                working_step,
            };
            // A second write to one memory is an issue conflict. Skipping it bounds the number of edges.
            if access.direction == Direction::Read {
                reads.push(timed);
            } else if writes.iter().all(|write| write.get_port_key() != timed.get_port_key()) {
                writes.push(timed);
            }
        });
        reads.sort_by_key(TimedAccess::get_port_key);
        for port_reads in reads.chunk_by(|left, right| left.get_port_key() == right.get_port_key()) {
            let memory = port_reads[0].access.memory;
            let mut edges = SmallVec::<DependenceEdge, 8>::new();
            for write in earlier_writes.iter().filter(|write| write.access.memory.get_port_memory() == memory)
            {
                for edge in port_reads.iter().filter_map(|read| DependenceEdge::new(write, read)) {
                    edges.push(edge);
                }
            }
            if !edges.is_empty() {
                visit(&edges);
            }
        }
        reads.clear();
        for write in writes.drain(..) {
            earlier_writes.push_front(write);
        }
        working_step += u64::from(is_working_step(statement));
    }
}

/// Whether `statement` takes a step and is not a `nop`.
pub fn is_working_step(statement: &Statement) -> bool {
    matches!(statement.kind, StatementKind::Instruction(_) | StatementKind::Invalid)
}

/// Visits each access to which a rule may apply, with its accessor and the index of its expression.
fn visit_constrained_accesses(statement: &Statement, mut visit: impl FnMut(Access, Accessor, usize)) {
    match &statement.kind {
        StatementKind::Mv(mv) if mv.mode.from.memory == Memory::L2bm => {
            visit(mv.get_access(Direction::Read), Accessor::Mv, 0);
        }
        StatementKind::Instruction(instruction) => {
            for (index, expression) in instruction.expressions.iter().enumerate() {
                expression.visit_accesses(|access| {
                    if LatencyRule::applies_to(access.memory) {
                        visit(access, Accessor::from_op(&expression.op), index);
                    }
                });
            }
        }
        _ => {}
    }
}
