//! Compares the dataflow structure of two nodes, independent of register allocation.

use super::run::{Piece, RecordedRun};
use crate::analysis::dataflow::{Addressing, NodeId, Origin, Use, UseRole, ValueNumber};
use crate::isa::Memory;

/// Whether two nodes apply the same operation, and each input comes from the same position of writers that
/// `are_paired` accepts. Their uses then correspond one by one. It is false for indirect and fixed inputs.
pub(super) fn have_same_structure(
    [old, new]: [&RecordedRun; 2],
    old_node: NodeId,
    node: NodeId,
    are_paired: impl Fn(NodeId, NodeId) -> bool,
) -> bool {
    let (old_operation, operation) = (old.graph.get_operation(old_node), new.graph.get_operation(node));
    let (old_uses, uses) = (old.graph.get_uses(old_node), new.graph.get_uses(node));
    let is_read = |source: usize| uses.iter().any(|input| input.role == UseRole::Source(source as u8));
    let have_same_origin = |old_use: &Use, input: &Use| {
        let [old_piece, piece] =
            [old_use, input].map(|input| Piece { range: input.range, origin: input.origin });
        match (old.find_definition(old_piece), new.find_definition(piece)) {
            (Some(old_write), Some(write)) => {
                are_paired(old_write.node, write.node)
                    && old.locate_in_node(old_piece) == new.locate_in_node(piece)
            }
            (None, None) => {
                old_piece == piece || is_unwritten_zero(old, old_use) && is_unwritten_zero(new, input)
            }
            _ => false,
        }
    };
    let describe_shape = |input: &Use| {
        (input.role, input.cycle, input.offset, input.range.len, input.range.units, input.addressing)
    };
    (old_operation.key, old_operation.flush, old_uses.len()) == (operation.key, operation.flush, uses.len())
        && (0..operation.source_count()).all(is_read)
        && old_uses.iter().zip(uses).all(|(old_use, input)| {
            input.addressing == Addressing::Direct
                && describe_shape(old_use) == describe_shape(input)
                && have_same_origin(old_use, input)
        })
}

/// Whether `input` reads uninitialized GRF words, which are zero and therefore interchangeable.
pub(super) fn is_unwritten_zero(run: &RecordedRun, input: &Use) -> bool {
    let memory = input.range.memory;
    input.origin == Origin::Initial
        && matches!(memory, Memory::Grf0 | Memory::Grf1)
        && input
            .range
            .to_range()
            .all(|word| run.measured.get_word(&run.graph, Origin::Initial, memory, word) == ValueNumber::ZERO)
}
