//! Splits a program into segments that are scheduled independently, which keeps the work linear in the program
//! and lets it run on all cores.

use super::analyzed_program::AnalyzedProgram;
use crate::analysis::dataflow::{DefinitionRole, NodeId, NodeKind, Origin, UseRole};
use crate::isa::MAX_LATENCY_STEPS;
use crate::isa::{Memory, Op, Statement};
use std::ops::Range;

/// An independently scheduled part of a program, as ranges of statement indices.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScheduleSegment {
    /// The indices of the statements that the scheduler may modify.
    pub body: Range<usize>,
    /// `body` and the adjacent statements that latency rules or forwarding connect to `body`.
    pub context: Range<usize>,
}

impl ScheduleSegment {
    pub fn new(statements: &[Statement], body: Range<usize>) -> ScheduleSegment {
        let start = body.start - count_context_statements(statements[..body.start].iter().rev());
        let end = body.end + count_context_statements(statements[body.end..].iter());
        ScheduleSegment { body, context: start..end }
    }
}

/// The number of leading `statements` that cover the maximum latency and overwrite the forwarding registers.
fn count_context_statements<'a>(statements: impl Iterator<Item = &'a Statement>) -> usize {
    let (mut count, mut step_count, mut replaces_forwarding) = (0, 0, false);
    for statement in statements {
        if step_count >= MAX_LATENCY_STEPS && replaces_forwarding {
            break;
        }
        count += 1;
        step_count += statement.step_count();
        replaces_forwarding |= statement.as_instruction().is_some_and(|instruction| !instruction.noforward);
    }
    count
}

/// Splits the editable statements into segments whose `body` has at most `max_length` statements. No
/// segment's `context` overlaps another segment's `body`.
pub fn split_into_segments(analyzed: &AnalyzedProgram, max_length: usize) -> Vec<ScheduleSegment> {
    let statements = analyzed.statements();
    let is_fixed = find_fixed_statements(analyzed);
    let editable = analyzed.get_editable_statements();
    let mut segments = Vec::new();
    let mut start = editable.start;
    while start < editable.end {
        let run_length = is_fixed[start..editable.end]
            .iter()
            .take(2 * max_length)
            .take_while(|&&is_fixed| !is_fixed)
            .count();
        if run_length == 0 {
            start += 1;
            continue;
        }
        let length = run_length.div_ceil(run_length.div_ceil(max_length));
        let segment = ScheduleSegment::new(statements, start..start + length);
        start = segment.context.end;
        segments.push(segment);
    }
    segments
}

/// Marks the statements that cannot change, because their behavior depends on the other expressions of their
/// line or on adjacent lines.
pub fn find_fixed_statements(analyzed: &AnalyzedProgram) -> Vec<bool> {
    let statements = analyzed.statements();
    let mut is_fixed = vec![false; statements.len()];
    for (index, statement) in statements.iter().enumerate() {
        let Some(instruction) = statement.as_instruction() else { continue };
        for (node, expression) in analyzed.iter_expressions(index) {
            if let Some(first) = find_implicit_producer(analyzed, node) {
                is_fixed[first..=index].fill(true);
            }
            match expression.op {
                // The DAR's cursor depends on which steps are consecutive.
                Op::DarLoad(_) | Op::DarWrite => {
                    let next_step = statements[index + 1..].iter().position(|next| next.step_count() > 0);
                    is_fixed[index..=index + next_step.map_or(0, |offset| offset + 1)].fill(true);
                }
                // `noforward` changes the effect of up and down transfers on the turnaround register.
                Op::Up(_) => is_fixed[index] |= instruction.noforward && analyzed.has_turnaround_read,
                Op::Down(port) => is_fixed[index] |= instruction.noforward && port.address.is_none(),
                _ => {}
            }
        }
        is_fixed[index] |= has_overlapping_l1bm_writes(analyzed, index);
    }
    is_fixed
}

/// If `node` reads a register that no explicit expression wrote, the index of the statement that determined
/// its contents.
fn find_implicit_producer(analyzed: &AnalyzedProgram, node: NodeId) -> Option<usize> {
    let graph = &analyzed.graph;
    let statement = &analyzed.statements()[analyzed.get_statement_index(node)];
    let mut producers = graph.get_uses(node).iter().filter_map(|input| {
        let is_forwarded = input.range.memory.is_forwarding() && matches!(input.role, UseRole::Source(_));
        match input.origin {
            Origin::Definition(id) => {
                let producer = graph.get_node(graph.get_definition(id).node);
                matches!(producer.kind, NodeKind::Implicit(_)).then_some(producer.statement as usize)
            }
            _ => is_forwarded.then(|| statement.producer.unwrap_or(0) as usize),
        }
    });
    producers.next().map(|first| producers.fold(first, usize::min))
}

/// Whether two expressions of `statement` write the same L1BM word. Such writes interleave by cycle, so
/// separate lines cannot reproduce them.
fn has_overlapping_l1bm_writes(analyzed: &AnalyzedProgram, statement: usize) -> bool {
    let iter_writes = |node| {
        let definitions = analyzed.graph.iter_definitions(node).map(|(_, write)| write);
        definitions
            .filter(|write| write.role == DefinitionRole::Operation && write.range.memory == Memory::L1bm)
    };
    let nodes = analyzed.graph.iter_statement_nodes(statement);
    nodes.clone().flat_map(iter_writes).any(|write| {
        let mut others = nodes.clone().filter(|&other| other != write.node).flat_map(iter_writes);
        others.any(|other| other.range.overlaps(write.range))
    })
}
