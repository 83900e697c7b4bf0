//! Reports the number of required steps of each `nop`, and the constraint that requires them.

use super::nop_placement::{DistanceConstraint, MvHazardPolicy, NopPlacement, NopReason};
use crate::isa::{Program, StatementKind, Tag};

#[derive(Clone, Debug, Default)]
pub struct NopReport {
    /// The `NopUsage` entries, sorted by statement index.
    usages: Vec<NopUsage>,
}

/// The usage of a `nop`, or of an instruction that fills a latency slot and whose removal would require a
/// `nop`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NopUsage {
    pub statement: usize,
    pub is_nop: bool,
    pub step_count: u32,
    /// The number of steps that cannot be removed.
    pub needed_steps: u32,
    /// The tag of the `wait` on the line of the `nop`, if any.
    pub wait_tag: Option<Tag>,
    pub cause: Option<NopCause>,
}

/// The constraint that prevents the removal of the `needed_steps` of a `NopUsage`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NopCause {
    pub reason: NopReason,
    /// The minimum number of steps between `first_line` and `second_line`.
    pub min_steps: u64,
    /// For [`NopReason::Unparsed`], the line that does not parse.
    pub first_line: u32,
    pub second_line: u32,
}

impl NopReport {
    /// Analyzes the `nop`s of `program`. Removing the steps reported as unnecessary never makes the assembler
    /// reject an MV that it accepted.
    pub fn new(program: &Program) -> NopReport {
        let placement = NopPlacement::new(program, MvHazardPolicy::Keep);
        let indices = 0..program.statements().len();
        NopReport { usages: indices.filter_map(|index| NopUsage::new(program, &placement, index)).collect() }
    }

    /// The usage of the statement at index `statement`; `None` unless it is a `nop` or fills a latency slot.
    pub fn get_usage(&self, statement: usize) -> Option<&NopUsage> {
        let position = self.usages.binary_search_by_key(&statement, |usage| usage.statement).ok()?;
        Some(&self.usages[position])
    }

    /// The usages of the `nop` statements, in program order.
    pub fn iter_nops(&self) -> impl Iterator<Item = &NopUsage> {
        self.usages.iter().filter(|usage| usage.is_nop)
    }
}

impl NopUsage {
    fn new(program: &Program, placement: &NopPlacement, statement: usize) -> Option<NopUsage> {
        let constraint = placement.get_binding_constraint(statement);
        let fills_latency =
            constraint.is_some_and(|constraint| matches!(constraint.reason, NopReason::Latency { .. }));
        let (is_nop, step_count, needed_steps, wait_tag) = match program.statements()[statement].kind {
            StatementKind::Nop { count, wait } => (true, count, placement.get_idle_steps(statement), wait),
            StatementKind::Instruction(_) if fills_latency => (false, 1, 1, None),
            _ => return None,
        };
        let cause =
            constraint.filter(|_| needed_steps > 0).map(|constraint| NopCause::new(program, constraint));
        Some(NopUsage { statement, is_nop, step_count, needed_steps, wait_tag, cause })
    }

    pub const fn count_needless_steps(&self) -> u32 {
        self.step_count.saturating_sub(self.needed_steps)
    }
}

impl NopCause {
    fn new(program: &Program, constraint: &DistanceConstraint) -> NopCause {
        let DistanceConstraint { start, end, min_steps, reason } = *constraint;
        let first =
            if let NopReason::Unparsed(unparsed) = reason { unparsed } else { start.saturating_sub(1) };
        let statements = program.statements();
        NopCause { reason, min_steps, first_line: statements[first].line, second_line: statements[end].line }
    }
}
