//! Reads `$lbi` instead of L1BM where the latest up transfer wrote exactly the words that a down transfer reads.
//! That is two steps sooner, and frees the L1BM slot for the next up transfer.

use super::line_editor::LineEditor;
use crate::analysis::dataflow::{BusWords, NodeId};
use crate::isa::{L1bmLayout, L1bmPort, Memory, Op};
use crate::optimize::analyzed_program::AnalyzedProgram;
use crate::source::Edit;

pub fn forward_through_turnaround(analyzed: &AnalyzedProgram) -> Vec<Edit> {
    let mut editor = LineEditor::new(analyzed);
    // The latest up transfer, if no expression reads its data from `$lbi`.
    let mut unread: Option<(NodeId, L1bmPort)> = None;
    for (index, statement) in analyzed.statements().iter().enumerate() {
        let is_noforward = statement.as_instruction().is_some_and(|instruction| instruction.noforward);
        for (node, expression) in analyzed.iter_expressions(index) {
            match expression.op {
                Op::Up(up) => {
                    let is_usable =
                        !is_noforward && editor.is_editable(node) && !has_turnaround_reader(analyzed, node);
                    unread = is_usable.then_some((node, up.port));
                }
                Op::Down(port)
                    if editor.is_editable(node)
                        && !is_noforward
                        && unread.is_some_and(|up| is_exact_readback(analyzed, (node, port), up)) =>
                {
                    unread = None;
                    editor.update_expression(node, |changed| {
                        changed.op = Op::Down(L1bmPort { address: None, ..port })
                    });
                }
                _ => {}
            }
        }
    }
    editor.into_edits()
}

fn has_turnaround_reader(analyzed: &AnalyzedProgram, up: NodeId) -> bool {
    let graph = &analyzed.graph;
    let mut writes = graph.iter_definitions(up).filter(|(_, write)| write.range.memory == Memory::Turnaround);
    writes.any(|(id, _)| graph.iter_readers(id).any(|input| analyzed.is_effective(input.node)))
}

fn is_exact_readback(
    analyzed: &AnalyzedProgram,
    (down, read): (NodeId, L1bmPort),
    (up, written): (NodeId, L1bmPort),
) -> bool {
    let graph = &analyzed.graph;
    let describe = |port: L1bmPort| (port.layout, port.address, port.double_long, port.shift);
    let mut inputs = graph.get_uses(down).iter().filter(|input| input.range.memory == Memory::L1bm);
    describe(read) == describe(written)
        && read.address.is_some()
        && read.layout != L1bmLayout::Pe
        && read.shift == 0
        // `$lbi` has stale data in the low long word, where L1BM gives zero.
        && (read.double_long || !analyzed.get_preserved_words(down).overlaps(BusWords::LOW))
        && inputs.all(|input| input.origin.as_definition().is_some_and(|id| graph.get_definition(id).node == up))
}
