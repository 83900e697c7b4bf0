//! Computes the number of idle steps that each statement requires before it.
//!
//! Missing steps are inserted as late as possible. Then each `nop`, from the first to the last, loses the
//! steps that no constraint requires. All steps that are reported as needless can therefore be removed together.

use super::dependence::{is_working_step, scan_program};
use super::hazards::{HazardClass, HazardClassifier};
use super::issue_constraints::{AdjacencyConflict, find_adjacency_conflict};
use crate::isa::{Accessor, Cycles, MAX_LATENCY_STEPS, Memory, Program, StatementKind, Step};
use crate::source::Span;

/// The handling of an early MV that the assembler accepts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MvHazardPolicy {
    /// Insert the missing step, as the chip requires.
    Remove,
    /// Leave the MV early, and keep the `nop` without which the assembler would reject it.
    Keep,
}

pub struct NopPlacement {
    constraints: Vec<DistanceConstraint>,
    /// The idle step state of each statement, indexed by statement index.
    slots: Vec<NopSlot>,
}

#[derive(Clone, Copy, Debug)]
struct NopSlot {
    idle_steps: u32,
    /// Index in `constraints` of the zero-slack constraint that covers this statement.
    binding_constraint: Option<u32>,
}

/// The statements `start..end` must take at least `min_steps` steps. Steps inserted before `end` count.
#[derive(Clone, Copy, Debug)]
pub struct DistanceConstraint {
    pub start: usize,
    pub end: usize,
    pub min_steps: u64,
    pub reason: NopReason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NopReason {
    /// Statement `start - 1` of the constraint writes `memory`, and operand `read` of statement `end` reads
    /// it.
    Latency {
        memory: Memory,
        read: Span,
    },
    Adjacency(AdjacencyConflict),
    /// The assembler accepts the early MV at statement `end` of the constraint only if a `nop` precedes the
    /// MV.
    MissedMv,
    /// The accesses of the statement with this index are unknown, since it does not parse.
    Unparsed(usize),
}

impl NopPlacement {
    pub fn new(program: &Program, mv_policy: MvHazardPolicy) -> NopPlacement {
        let mut placement = NopPlacement::from_existing_nops(program, mv_policy);
        let start_steps = placement.insert_missing_steps(program);
        add_adjacency_constraints(program, &mut placement.constraints);
        let slacks = placement.remove_needless_steps(program, &start_steps);
        placement.assign_binding_constraints(&slacks);
        placement
    }

    /// Like [`NopPlacement::new`], but removes no step.
    pub fn without_removals(program: &Program, mv_policy: MvHazardPolicy) -> NopPlacement {
        let mut placement = NopPlacement::from_existing_nops(program, mv_policy);
        placement.insert_missing_steps(program);
        placement
    }

    fn from_existing_nops(program: &Program, mv_policy: MvHazardPolicy) -> NopPlacement {
        let slots = program.statements().iter().map(|statement| {
            let idle_steps = if let StatementKind::Nop { count, .. } = statement.kind { count } else { 0 };
            NopSlot { idle_steps, binding_constraint: None }
        });
        NopPlacement { constraints: collect_latency_constraints(program, mv_policy), slots: slots.collect() }
    }

    /// For a `nop`, the number of retained steps. For any other statement, the number of steps to insert
    /// before it.
    pub fn get_idle_steps(&self, statement: usize) -> u32 {
        self.slots[statement].idle_steps
    }

    /// The constraint that would be violated if the statement at index `statement` took one step less.
    pub fn get_binding_constraint(&self, statement: usize) -> Option<&DistanceConstraint> {
        Some(&self.constraints[self.slots[statement].binding_constraint? as usize])
    }

    /// Returns the step at which each statement starts after the insertions.
    fn insert_missing_steps(&mut self, program: &Program) -> Vec<u64> {
        let mut start_steps = Vec::with_capacity(self.slots.len());
        let mut inserted_steps = 0;
        let mut constraints = self.constraints.iter().peekable();
        for (index, statement) in program.statements().iter().enumerate() {
            start_steps.push(statement.step.0 + inserted_steps);
            while let Some(constraint) = constraints.next_if(|constraint| constraint.end == index) {
                let actual_steps = constraint.count_actual_steps(program, &start_steps);
                let missing_steps = constraint.min_steps.saturating_sub(actual_steps);
                if missing_steps > 0
                    && let Some(position) = find_nop_position(program, constraint.start - 1, index)
                {
                    self.slots[position].idle_steps += missing_steps as u32;
                    for step in &mut start_steps[position..] {
                        *step += missing_steps;
                    }
                    inserted_steps += missing_steps;
                }
            }
        }
        start_steps
    }

    /// Returns the remaining slack of each constraint, in steps.
    fn remove_needless_steps(&mut self, program: &Program, start_steps: &[u64]) -> Vec<u64> {
        self.constraints.sort_by_key(|constraint| constraint.start);
        let mut upcoming = self.constraints.iter().enumerate().peekable();
        // The indices of the constraints that cover the current statement.
        let mut active: Vec<usize> = Vec::new();
        let mut slacks = vec![0; self.constraints.len()];
        for (statement_index, (slot, statement)) in
            self.slots.iter_mut().zip(program.statements()).enumerate()
        {
            while let Some((index, constraint)) = upcoming.next_if(|(_, next)| next.start <= statement_index)
            {
                slacks[index] =
                    constraint.count_actual_steps(program, start_steps).saturating_sub(constraint.min_steps);
                active.push(index);
            }
            active.retain(|&index| self.constraints[index].end >= statement_index);
            if matches!(statement.kind, StatementKind::Nop { wait: Some(_), .. }) {
                continue;
            }
            let removed_steps =
                active.iter().map(|&index| slacks[index]).fold(slot.idle_steps.into(), u64::min);
            slot.idle_steps -= removed_steps as u32;
            for &index in &active {
                slacks[index] -= removed_steps;
            }
        }
        slacks
    }

    /// If several zero-slack constraints cover a statement, chooses the shortest latency constraint, which is
    /// the easiest for the user to verify.
    fn assign_binding_constraints(&mut self, slacks: &[u64]) {
        let get_rank = |constraint: &DistanceConstraint| {
            (!matches!(constraint.reason, NopReason::Latency { .. }), constraint.min_steps)
        };
        for (index, constraint) in
            self.constraints.iter().enumerate().filter(|&(index, _)| slacks[index] == 0)
        {
            for slot in &mut self.slots[constraint.start..constraint.end] {
                let current = slot.binding_constraint.map(|current| &self.constraints[current as usize]);
                if current.is_none_or(|current| get_rank(constraint) < get_rank(current)) {
                    slot.binding_constraint = Some(index as u32);
                }
            }
        }
    }
}

impl DistanceConstraint {
    fn count_actual_steps(&self, program: &Program, start_steps: &[u64]) -> u64 {
        let first_step = match self.start.checked_sub(1) {
            Some(previous) => start_steps[previous] + program.statements()[previous].step_count(),
            None => 0,
        };
        start_steps[self.end] - first_step
    }
}

/// The latency constraints, sorted by reading statement. A read that is early only in cycles whose result is
/// never stored may remain early in those cycles. Every other read must satisfy its rule in all cycles.
fn collect_latency_constraints(program: &Program, mv_policy: MvHazardPolicy) -> Vec<DistanceConstraint> {
    let classifier = HazardClassifier::new(program, 0);
    let mut constraints = Vec::new();
    let mut last_write_before_mv = None;
    let mut has_missed_mv = false;
    scan_program(program, 0..program.statements().len(), |edges| {
        let class = classifier.find_hazard(edges).map(|hazard| hazard.class);
        let may_stay_early = match class {
            None | Some(HazardClass::Rejected) => false,
            Some(HazardClass::MissedAfterNop | HazardClass::MissedAfterMv) => {
                mv_policy == MvHazardPolicy::Keep
            }
            Some(HazardClass::Unstored) => true,
        };
        if may_stay_early && class == Some(HazardClass::MissedAfterNop) && !has_missed_mv {
            has_missed_mv = true;
            let read = edges[0].read;
            let min_steps = read.working_step + 1;
            constraints.push(DistanceConstraint {
                start: 0,
                end: read.statement,
                min_steps,
                reason: NopReason::MissedMv,
            });
        }
        for edge in edges {
            let (write, read) = (edge.write, edge.read);
            let cycles = if may_stay_early { classifier.get_stored_cycles(edge) } else { Cycles::ALL };
            let Some(slack_steps) = edge.get_slack_steps(cycles) else { continue };
            let min_steps = (read.step.0 - write.step.0 - 1).saturating_sub_signed(slack_steps);
            let working_steps = read.working_step - write.working_step - 1;
            if min_steps == 0 || min_steps < working_steps {
                continue;
            }
            // An idle step before the first MV also satisfies later MVs that read the same write.
            if read.accessor == Accessor::Mv
                && last_write_before_mv.replace(write.statement) == Some(write.statement)
            {
                continue;
            }
            let reason = NopReason::Latency { memory: read.access.memory, read: read.access.span };
            constraints.push(DistanceConstraint {
                start: write.statement + 1,
                end: read.statement,
                min_steps,
                reason,
            });
        }
    });
    constraints
}

/// Adds the constraints that retain existing `nop`s for reasons other than latency. These constraints never
/// insert a `nop`.
fn add_adjacency_constraints(program: &Program, constraints: &mut Vec<DistanceConstraint>) {
    let statements = program.statements();
    let working: Vec<usize> =
        (0..statements.len()).filter(|&index| is_working_step(&statements[index])).collect();
    for &[first, second] in working.array_windows() {
        let is_separated = statements[second].step.0 > statements[first].step.0 + 1;
        if is_separated
            && let Some(conflict) = find_adjacency_conflict(&statements[first], &statements[second])
        {
            let reason = NopReason::Adjacency(conflict);
            constraints.push(DistanceConstraint { start: first + 1, end: second, min_steps: 1, reason });
        }
    }
    let window = MAX_LATENCY_STEPS as usize;
    for (position, &unparsed) in working.iter().enumerate() {
        if !matches!(statements[unparsed].kind, StatementKind::Invalid) {
            continue;
        }
        let neighbors = &working[position.saturating_sub(window)..working.len().min(position + window + 1)];
        for &neighbor in neighbors.iter().filter(|&&neighbor| neighbor != unparsed) {
            let (start, end) = (neighbor.min(unparsed) + 1, neighbor.max(unparsed));
            let min_steps = (statements[end].step.0 - statements[start].step.0).min(MAX_LATENCY_STEPS);
            constraints.push(DistanceConstraint {
                start,
                end,
                min_steps,
                reason: NopReason::Unparsed(unparsed),
            });
        }
    }
}

/// The last index in `write_index + 1..=read_index` before which a `nop` changes no value. A `nop` between
/// two adjacent `l2bmdars` would split their load.
pub fn find_nop_position(program: &Program, write_index: usize, read_index: usize) -> Option<usize> {
    let statements = program.statements();
    let mut position = read_index;
    while position > write_index {
        let previous = program.index_of_step(Step(statements[position].step.0 - 1));
        if find_adjacency_conflict(&statements[previous], &statements[position])
            != Some(AdjacencyConflict::DarLoads)
        {
            return Some(position);
        }
        position = previous;
    }
    None
}
