//! Makes the producers of a copied value store it at the copy's destination, which leaves the copy dead.
//! The earlier store can cause hazards, which the scheduler resolves.

use super::line_editor::LineEditor;
use crate::analysis::dataflow::{Addressing, DefinitionRole, NodeId, UseRole};
use crate::isa::{Address, Cycle, Destination, Length, Mask, Memory, Output, Region};
use crate::optimize::analyzed_program::AnalyzedProgram;
use crate::optimize::occupancy::StatementPosition;
use crate::optimize::operand_rules::{get_covering_length, get_min_destination_length, is_alu_copy};
use crate::optimize::spelling::set_destinations;
use crate::source::{Edit, Span};
use std::collections::BTreeMap;

/// For each cycle and bus position of a producer's result, the address at which the copy stores the word.
type WordAddresses = [[Option<u32>; 4]; 4];

pub fn coalesce_copies(analyzed: &AnalyzedProgram) -> Vec<Edit> {
    let graph = &analyzed.graph;
    let mut editor = LineEditor::new(analyzed);
    let mut last_indirect_access = None;
    for index in 0..analyzed.statements().len() {
        if graph.iter_statement_nodes(index).any(|node| has_indirect_access(analyzed, node)) {
            last_indirect_access = Some(index);
        }
        for (node, copy) in analyzed.iter_expressions(index) {
            if !is_alu_copy(copy) || copy.flush.is_some() || !editor.is_editable(node) {
                continue;
            }
            for (position, destination) in copy.destinations.iter().enumerate() {
                let Some(memory) = destination.as_region().map(|region| region.memory) else { continue };
                let barrier = last_indirect_access.filter(|_| analyzed.indirect_memories.contains(&memory));
                let Some(stores) = plan_stores(analyzed, node, position, memory) else { continue };
                let can_store = |&(producer, _): &(NodeId, Destination)| {
                    editor.is_editable(producer) && barrier < Some(analyzed.get_statement_index(producer))
                };
                if stores.iter().all(can_store) && try_add_stores(&mut editor, &stores) {
                    editor.update_expression(node, |changed| {
                        let others =
                            changed.destinations.clone().into_iter().filter(|other| other != destination);
                        set_destinations(changed, others);
                    });
                }
            }
        }
    }
    editor.into_edits()
}

fn has_indirect_access(analyzed: &AnalyzedProgram, node: NodeId) -> bool {
    let reads = analyzed.graph.get_uses(node).iter().map(|input| input.addressing);
    let writes = analyzed.graph.iter_definitions(node).map(|(_, write)| write.addressing);
    reads.chain(writes).any(|addressing| addressing != Addressing::Direct)
}

/// The destinations that the producers need in order to replace destination `index` of `copy`.
fn plan_stores(
    analyzed: &AnalyzedProgram,
    copy: NodeId,
    index: usize,
    memory: Memory,
) -> Option<Vec<(NodeId, Destination)>> {
    if has_indirect_access(analyzed, copy) {
        return None;
    }
    let plan_store = |(producer, addresses): (NodeId, WordAddresses)| {
        let op = analyzed.graph.get_node(producer).get_expression(&analyzed.program)?.op;
        let destination = build_destination(memory, &addresses, get_min_destination_length(&op))?;
        is_unused_between(analyzed, memory, &addresses, producer, copy).then_some((producer, destination))
    };
    trace_words(analyzed, copy, index)?.into_iter().map(plan_store).collect()
}

/// The producers of the live words that `copy` stores at its destination `index`. `None` if a word has none.
fn trace_words(
    analyzed: &AnalyzedProgram,
    copy: NodeId,
    index: usize,
) -> Option<BTreeMap<NodeId, WordAddresses>> {
    let graph = &analyzed.graph;
    let mut producers: BTreeMap<NodeId, WordAddresses> = BTreeMap::new();
    for (id, write) in graph
        .iter_definitions(copy)
        .filter(|(_, write)| write.role == DefinitionRole::Destination(index as u8))
    {
        if !graph.get_preserved_uses(id).is_empty() {
            return None;
        }
        for address in write.range.to_range() {
            let position = write.find_bus_position(address) as u32;
            if !analyzed.liveness().get_live_words(id).contains(position as usize) {
                continue;
            }
            let input = graph.get_uses(copy).iter().find(|input| {
                (input.role, input.cycle) == (UseRole::Source(0), write.cycle)
                    && (input.offset..input.offset + input.range.len).contains(&position)
            })?;
            let origin_id = input.origin.as_definition()?;
            let origin = graph.get_definition(origin_id);
            if !origin.is_wordwise() || !graph.get_preserved_uses(origin_id).is_empty() {
                return None;
            }
            graph.get_node(origin.node).get_expression(&analyzed.program)?;
            let origin_position = origin.find_bus_position(input.range.start + position - input.offset);
            let slot = &mut producers.entry(origin.node).or_default()[origin.cycle.index()][origin_position];
            if slot.replace(address).is_some() {
                return None;
            }
        }
    }
    Some(producers)
}

/// Whether nothing accesses `addresses` after the line of `producer`, up to the write by `copy`.
fn is_unused_between(
    analyzed: &AnalyzedProgram,
    memory: Memory,
    addresses: &WordAddresses,
    producer: NodeId,
    copy: NodeId,
) -> bool {
    let [start, end] = [producer, copy].map(|node| analyzed.get_statement_index(node) as StatementPosition);
    addresses.as_flattened().iter().flatten().all(|&address| {
        let (previous, _) = analyzed.occupancy().find_interval(memory, address, end - 1);
        previous.start < start && previous.end <= start
    })
}

/// The destination in `memory` that stores exactly `addresses`; `None` if no operand of at least `min_length`
/// can encode them.
fn build_destination(memory: Memory, addresses: &WordAddresses, min_length: Length) -> Option<Destination> {
    let word_count = addresses.iter().map(|words| words.iter().flatten().count()).max()?;
    let length = get_covering_length(word_count as u32);
    let is_operand = |words: &[Option<u32>; 4]| match words[0] {
        Some(first) => {
            first.is_multiple_of(word_count as u32)
                && (0..word_count).all(|word| words[word] == Some(first + word as u32))
        }
        None => *words == [None; 4],
    };
    if length < min_length || length.word_count() as usize != word_count || !addresses.iter().all(is_operand)
    {
        return None;
    }
    // A cycle without an address uses the address of a later cycle, which overwrites it. Only the cycles
    // after `last_cycle` need a mask.
    let last_cycle = addresses.iter().rposition(|words| words[0].is_some())?;
    let get_address =
        |cycle: Cycle| addresses[cycle.index().min(last_cycle)..].iter().find_map(|words| words[0]);
    let region = Region {
        memory,
        length,
        addresses: Cycle::ALL.map(|cycle| Address(get_address(cycle).unwrap_or_default())),
        t_indirect: false,
        madpe: None,
    };
    let entry = 0b1_0000 | (0b1111_0000 >> (last_cycle + 1) & 0b1111);
    let mask = (last_cycle < 3).then_some(Mask { entry, double_long: length == Length::DoubleLong });
    Some(Destination {
        output: Output::Region(region),
        mask,
        has_explicit_mask: mask.is_some(),
        span: Span::default(),
    })
}

/// Adds each destination of `stores` to its producer. Changes nothing and returns false if that causes an
/// issue conflict.
fn try_add_stores(editor: &mut LineEditor, stores: &[(NodeId, Destination)]) -> bool {
    let originals: Vec<_> =
        stores.iter().map(|&(producer, _)| editor.get_line_mut(producer).0.clone()).collect();
    let can_issue = stores.iter().all(|&(producer, store)| {
        editor.update_expression(producer, |changed| {
            set_destinations(changed, changed.destinations.clone().into_iter().chain([store]))
        });
        editor.can_issue(producer)
    });
    if !can_issue {
        for (&(producer, _), original) in stores.iter().zip(originals) {
            *editor.get_line_mut(producer).0 = original;
        }
    }
    can_issue
}
