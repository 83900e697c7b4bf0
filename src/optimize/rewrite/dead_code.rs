//! Removes the expressions, destinations and MV statements that no observable result depends on.

use super::line_editor::LineEditor;
use crate::analysis::dataflow::{NodeId, NodeKind, UseRole};
use crate::isa::{AluFunction, Expression, Memory, Op, Output, StatementKind};
use crate::optimize::analyzed_program::AnalyzedProgram;
use crate::optimize::spelling::{delete_code, set_destinations};
use crate::source::Edit;

/// The parts of a node that are retained even if its result is dead.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Protection {
    None,
    /// Retains the expression, since a retained node reads its forwarding or turnaround register.
    Register,
    /// Retains the expression and its stores, which pass a block-float value to a matrix product.
    Block,
}

pub fn remove_dead_code(analyzed: &AnalyzedProgram) -> Vec<Edit> {
    let (graph, liveness) = (&analyzed.graph, analyzed.liveness());
    let mut editor = LineEditor::new(analyzed);
    let mut edits = Vec::new();
    // Even if its result is dead, an expression that remains must not read the register of an idle unit, and a
    // matrix product must not read an invalid block.
    let mut protections = vec![Protection::None; graph.node_count()];
    for node in graph.iter_node_ids().rev() {
        let is_removable = editor.is_editable(node)
            && protections[node.index()] == Protection::None
            && !liveness.is_node_live(graph, node);
        let statement = &analyzed.statements()[analyzed.get_statement_index(node)];
        match (graph.get_node(node).kind, &statement.kind) {
            (NodeKind::Mv, StatementKind::Mv(mv)) if is_removable && mv.tag.is_none() => {
                edits.push(delete_code(&analyzed.source, statement.line));
            }
            (NodeKind::Expression(_), _) if is_removable => editor.remove_expression(node),
            _ => {}
        }
        let Some(expression) =
            graph.get_node(node).get_expression(&analyzed.program).filter(|_| !is_removable)
        else {
            continue;
        };
        let carries_block = protections[node.index()] == Protection::Block;
        let needs_block = match expression.op {
            Op::Mau(op) => op.matrix.is_some(),
            Op::Alu(op) => carries_block && !matches!(op.function, AluFunction::Bfn(_) | AluFunction::Bfe(_)),
            _ => carries_block,
        };
        for input in graph.get_uses(node) {
            let Some(producer) = input.origin.as_definition().map(|id| graph.get_definition(id).node) else {
                continue;
            };
            let protection = match input.role {
                UseRole::Source(0) | UseRole::Operation if needs_block => Protection::Block,
                _ if input.range.memory.is_forwarding() || input.range.memory == Memory::Turnaround => {
                    Protection::Register
                }
                _ => Protection::None,
            };
            protections[producer.index()] = protections[producer.index()].max(protection);
        }
        if editor.is_editable(node) && !carries_block {
            remove_dead_destinations(analyzed, &mut editor, node, expression);
        }
    }
    edits.extend(editor.into_edits());
    edits
}

fn remove_dead_destinations(
    analyzed: &AnalyzedProgram,
    editor: &mut LineEditor,
    node: NodeId,
    expression: &Expression,
) {
    let (graph, liveness) = (&analyzed.graph, analyzed.liveness());
    let is_retained = |index: usize| {
        expression.destinations[index].output == Output::Nowrite
            || liveness.is_destination_live(graph, node, index)
    };
    let indices = 0..expression.destinations.len();
    if !indices.clone().all(is_retained) {
        let retained =
            indices.filter(|&index| is_retained(index)).map(|index| expression.destinations[index]);
        editor.update_expression(node, |changed| set_destinations(changed, retained));
    }
    if let Op::Up(mut transfer) = expression.op {
        let mut writes = graph.iter_definitions(node).filter(|(_, write)| write.range.memory == Memory::L1bm);
        if writes.all(|(id, _)| !liveness.is_definition_live(id)) && transfer.port.address.take().is_some() {
            editor.update_expression(node, |changed| changed.op = Op::Up(transfer));
        }
    }
}
