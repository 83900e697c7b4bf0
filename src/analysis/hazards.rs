//! Reads that violate a latency rule, and whether the official assembler rejects each.

use super::dependence::{DependenceEdge, find_common_address, scan_program, scan_statement_range};
use super::forwarding_liveness::{ForwardingLiveness, Taint};
use crate::isa::{Accessor, Cycle, Cycles, LatencyRule, Program, Statement};
use crate::source::{SourceText, Span};
use std::cell::OnceCell;

/// The most severe of the early reads that one statement makes of one memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hazard {
    pub rule: &'static LatencyRule,
    pub class: HazardClass,
    /// The early read, at the cycle with the minimum slack.
    pub read: AccessSite,
    /// The write, at the last cycle that `read` depends on.
    pub write: AccessSite,
    /// The first cycle in which the statement reads this memory too early.
    pub first_early_cycle: Cycle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AccessSite {
    pub statement: usize,
    pub cycle: Cycle,
    /// The span of the operand.
    pub span: Span,
}

/// How the assembler treats an early read, most severe first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum HazardClass {
    Rejected,
    /// An early MV near the start of a program. The assembler accepts it if any `nop` precedes it.
    MissedAfterNop,
    /// An early MV that the assembler accepts because another MV precedes the write.
    MissedAfterMv,
    /// An early read that the assembler accepts because the value is never stored.
    Unstored,
}

/// The edges from which a hazard was computed.
#[derive(Clone, Copy)]
pub struct HazardEdges<'a> {
    /// The dependence edge whose latency rule the hazard violates.
    pub violated: DependenceEdge<'a>,
    /// All edges into the statement's reads of that memory, latest write first.
    pub all: &'a [DependenceEdge<'a>],
}

/// Every hazard, in the order of the reading statements. Each part of `source` is assembled separately, so no
/// hazard spans two parts.
pub fn find_hazards(source: &SourceText, program: &Program) -> Vec<Hazard> {
    let mut hazards = Vec::new();
    visit_hazards(source, program, |hazard| hazards.push(hazard));
    hazards
}

/// Calls `visit` for each hazard that `find_hazards` would return, without collecting the hazards.
pub fn visit_hazards(source: &SourceText, program: &Program, mut visit: impl FnMut(Hazard)) {
    for part in source.parts() {
        let statements = program.index_of_line(part.lines.start)..program.index_of_line(part.lines.end);
        let classifier = HazardClassifier::new(program, statements.start);
        scan_program(program, statements, |edges| {
            if let Some(hazard) = classifier.find_hazard(edges) {
                visit(hazard);
            }
        });
    }
}

impl Hazard {
    /// Recomputes the hazard's edges, at a cost that is independent of the program's length. `None` if the
    /// hazard is not from `program`.
    pub fn inspect_edges<T>(&self, program: &Program, inspect: impl Fn(HazardEdges) -> T) -> Option<T> {
        let mut result = None;
        scan_statement_range(program, self.read.statement..self.read.statement + 1, |all| {
            let is_violated = |edge: &&DependenceEdge| {
                (edge.rule.id, edge.read.access.span, edge.write.access.span)
                    == (self.rule.id, self.read.span, self.write.span)
            };
            if let Some(&violated) = all.iter().find(is_violated) {
                result = Some(inspect(HazardEdges { violated, all }));
            }
        });
        result
    }
}

/// Classifies early reads as the official assembler does.
pub struct HazardClassifier<'a> {
    program: &'a Program,
    /// The index of the first statement of the separately assembled source part.
    start_index: usize,
    liveness: ForwardingLiveness<'a>,
    first_mv_offset: OnceCell<Option<usize>>,
}

impl<'a> HazardClassifier<'a> {
    pub fn new(program: &'a Program, start_index: usize) -> HazardClassifier<'a> {
        let liveness = ForwardingLiveness::new(program, Taint::Early);
        HazardClassifier { program, start_index, liveness, first_mv_offset: OnceCell::new() }
    }

    /// `edges` must come from [`scan_program`], since the class of an MV depends on its working step.
    pub fn find_hazard(&self, edges: &[DependenceEdge]) -> Option<Hazard> {
        let early_cycles = edges.iter().fold(Cycles::NONE, |cycles, edge| cycles | edge.get_early_cycles());
        let first_early_cycle = early_cycles.iter().next()?;
        let candidates = edges.iter().filter(|edge| edge.is_early()).filter_map(|edge| {
            let (class, cycles) = self.classify_edge(edge);
            let (cycle, slack) = edge.find_min_slack(cycles)?;
            Some((class, slack, cycle, edge))
        });
        let (class, _, read_cycle, edge) = candidates.min_by_key(|&(class, slack, ..)| (class, slack))?;
        let DependenceEdge { rule, write, read, write_cycles } = *edge;
        let write_cycle = write_cycles[read_cycle.index()]?;
        Some(Hazard {
            rule,
            class,
            read: AccessSite { statement: read.statement, cycle: read_cycle, span: read.access.span },
            write: AccessSite { statement: write.statement, cycle: write_cycle, span: write.access.span },
            first_early_cycle,
        })
    }

    /// The cycles of the read whose value is eventually stored. Empty for an MV.
    pub fn get_stored_cycles(&self, edge: &DependenceEdge) -> Cycles {
        let statement = &self.program.statements()[edge.read.statement];
        let Some(instruction) = statement.as_instruction() else { return Cycles::NONE };
        let expression = &instruction.expressions[edge.read.expression];
        // A read of T for the address of a destination affects only that destination.
        match expression.destinations.iter().find(|destination| destination.span == edge.read.access.span) {
            Some(destination) => statement.get_live_cycles(destination.mask),
            None => self.liveness.get_stored_cycles(edge.read.statement, expression),
        }
    }

    /// Returns the `HazardClass` of the early `edge`, and the read cycles to which that class applies.
    fn classify_edge(&self, edge: &DependenceEdge) -> (HazardClass, Cycles) {
        let early_cycles = edge.get_early_cycles();
        if edge.read.accessor == Accessor::Mv {
            return (self.classify_mv_hazard(edge), early_cycles);
        }
        match early_cycles & self.get_stored_cycles(edge) {
            Cycles::NONE => (HazardClass::Unstored, early_cycles),
            stored_cycles => (HazardClass::Rejected, stored_cycles),
        }
    }

    /// Classifies the early MV of `edge`. The assembler's exact condition is unknown; this approximation
    /// matches every published verdict.
    fn classify_mv_hazard(&self, edge: &DependenceEdge) -> HazardClass {
        /// The maximum `read.working_step` at which the assembler accepts an early MV after a `nop`, indexed
        /// by the first cycle that writes a word which the MV reads.
        const MAX_WORKING_STEPS: [u64; 4] = [4, 6, 6, 7];
        let DependenceEdge { write, read, .. } = *edge;
        let statements = &self.program.statements()[self.start_index..];
        let first_mv_offset =
            self.first_mv_offset.get_or_init(|| statements.iter().position(Statement::is_mv));
        if first_mv_offset.is_some_and(|offset| self.start_index + offset < write.statement) {
            return HazardClass::MissedAfterMv;
        }
        let overlaps =
            |&cycle: &Cycle| find_common_address(&write.access, cycle, &read.access, Cycle::FIRST).is_some();
        let first_overlap = Cycle::ALL.into_iter().find(overlaps).unwrap_or_default();
        let follows_nop = read.step.0 - statements[0].step.0 > read.working_step;
        if follows_nop && read.working_step <= MAX_WORKING_STEPS[first_overlap.index()] {
            HazardClass::MissedAfterNop
        } else {
            HazardClass::Rejected
        }
    }
}
