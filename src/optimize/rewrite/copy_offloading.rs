//! Moves copies from the ALU to the L1BM unit. The store happens one step later, which can cause hazards for
//! the scheduler to resolve.

use super::line_editor::LineEditor;
use super::turnaround_copy::{find_live_registers, insert_lines, split_copy};
use crate::analysis::dataflow::{BusWords, DefinitionRole, NodeId, UseRole};
use crate::isa::{Expression, Input, IssueSlot, Memory, Output};
use crate::optimize::analyzed_program::AnalyzedProgram;
use crate::optimize::operand_rules::is_alu_copy;
use crate::source::Edit;

/// Offloads copies until the ALU and the L1BM unit have about the same number of expressions.
pub fn offload_copies(analyzed: &AnalyzedProgram) -> Vec<Edit> {
    let count_slot = |slot| {
        let expressions = analyzed.statements()[analyzed.get_editable_statements()]
            .iter()
            .flat_map(|statement| statement.iter_expressions());
        expressions.filter(|expression| IssueSlot::from_op(&expression.op) == slot).count()
    };
    let other_load = count_slot(IssueSlot::L1bm).max(count_slot(IssueSlot::Turnaround));
    let max_count = count_slot(IssueSlot::Alu).saturating_sub(other_load) / 2;
    let mut editor = LineEditor::new(analyzed);
    let is_turnaround_live = find_live_registers(analyzed, |memory| memory == Memory::Turnaround);
    let mut copies: Vec<(NodeId, &Expression)> = (analyzed.get_editable_statements())
        .filter(|&index| !is_turnaround_live[index] && has_single_expression(analyzed, index))
        .flat_map(|index| analyzed.iter_expressions(index))
        .filter(|&(node, copy)| {
            is_transferable(analyzed, node, copy)
                && editor.is_editable(node)
                && iter_forwarded_readers(analyzed, node).all(|(reader, _)| editor.is_editable(reader))
        })
        .collect();
    // Selects evenly spaced copies, which balances both units across the program.
    let (total_count, mut index) = (copies.len(), 0);
    copies.retain(|_| {
        index += 1;
        index * max_count / total_count > (index - 1) * max_count / total_count
    });
    for &(node, _) in &copies {
        for (reader, source) in iter_forwarded_readers(analyzed, node) {
            editor.update_expression(reader, |changed| {
                changed.sources[source].input = Input::Register(Memory::Lbf)
            });
        }
    }
    let mut edits = Vec::new();
    for (node, _) in copies {
        let line = analyzed.statements()[analyzed.get_statement_index(node)].line;
        editor.update_expression(node, |copy| {
            let [up, down] = split_copy(copy);
            edits.push(insert_lines(analyzed, line + 1, line, &[down]));
            *copy = up;
        });
    }
    edits.extend(editor.into_edits());
    edits
}

fn has_single_expression(analyzed: &AnalyzedProgram, statement: usize) -> bool {
    let instruction = analyzed.statements()[statement].as_instruction();
    instruction.is_some_and(|instruction| instruction.expressions.len() == 1 && !instruction.noforward)
}

fn is_transferable(analyzed: &AnalyzedProgram, node: NodeId, copy: &Expression) -> bool {
    is_alu_copy(copy)
        && copy.sources[0].get_memory().is_some_and(|memory| memory != Memory::Mreadf)
        && copy
            .destinations
            .iter()
            .all(|output| matches!(output.output, Output::Region(_) | Output::T | Output::Nowrite))
        && !analyzed.get_preserved_words(node).overlaps(BusWords::LOW)
}

/// The nodes that read the result of `node` from its forwarding register, each with the index of that source.
fn iter_forwarded_readers<'a>(
    analyzed: &'a AnalyzedProgram,
    node: NodeId,
) -> impl Iterator<Item = (NodeId, usize)> + 'a {
    let writes =
        analyzed.graph.iter_definitions(node).filter(|(_, write)| write.role == DefinitionRole::Forwarding);
    writes.flat_map(|(id, _)| analyzed.graph.iter_readers(id)).filter_map(|input| match input.role {
        UseRole::Source(index) => Some((input.node, index.into())),
        _ => None,
    })
}
