//! Dead code analysis: finds the results and stores that affect no observable value.

use super::graph::DataflowGraph;
use super::live_out::LiveOut;
use super::liveness::Liveness;
use super::node::{Addressing, Definition, DefinitionId, DefinitionRole, NodeId, NodeKind};
use super::origin_map::OriginMap;
use super::word_range::WordRange;
use crate::isa::Memory;
use itertools::Itertools;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeadCode {
    /// The node of the expression or MV statement that contains the dead code.
    pub node: NodeId,
    /// The index of a dead destination of a live expression; `None` if the whole node is dead.
    pub destination: Option<u8>,
    pub reason: DeadReason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeadReason {
    /// The result has no reader, and is not in the live-out set.
    Unread,
    /// Every word is overwritten before any read. `by` is the last node that overwrites a word.
    Overwritten { by: NodeId },
    /// The result is read, but the words that are read affect no observable value.
    ReachesNoOutput,
}

/// The dead expressions, destinations and MV statements, in program order.
pub fn find_dead_code(graph: &DataflowGraph, live_out: &LiveOut) -> Vec<DeadCode> {
    let liveness = Liveness::compute(graph, live_out);
    let mut dead_parts = Vec::new();
    for node in graph
        .iter_node_ids()
        .filter(|&id| matches!(graph.get_node(id).kind, NodeKind::Expression(_) | NodeKind::Mv))
    {
        if !liveness.is_node_live(graph, node) {
            dead_parts.push((node, None));
            continue;
        }
        let destinations = graph.iter_definitions(node).filter_map(|(_, definition)| match definition.role {
            DefinitionRole::Destination(index) => Some(index),
            _ => None,
        });
        let dead_destinations =
            destinations.dedup().filter(|&index| !liveness.is_destination_live(graph, node, index.into()));
        dead_parts.extend(dead_destinations.map(|index| (node, Some(index))));
    }
    if dead_parts.is_empty() {
        return Vec::new();
    }
    let usages = compute_usages(graph);
    let explain = |(node, destination): (NodeId, Option<u8>)| {
        let is_included = |definition: &Definition| {
            destination.is_none_or(|index| definition.role == DefinitionRole::Destination(index))
        };
        let definitions = graph.iter_definitions(node).filter(|(_, definition)| is_included(definition));
        let reason =
            classify_dead_reason(node, definitions.map(|(id, definition)| (definition, usages[id.index()])));
        DeadCode { node, destination, reason }
    };
    dead_parts.into_iter().map(explain).collect()
}

/// Whether a definition is read, overwritten, or present at the end of the program.
#[derive(Clone, Copy, Default)]
struct DefinitionUsage {
    is_read: bool,
    /// Whether a word of the definition remains after the last statement.
    is_final: bool,
    /// The last node that overwrites a word of the definition.
    replaced_by: Option<NodeId>,
}

fn compute_usages(graph: &DataflowGraph) -> Vec<DefinitionUsage> {
    let mut usages = vec![DefinitionUsage::default(); graph.definition_count()];
    let mut origins = OriginMap::default();
    for node in graph.iter_node_ids() {
        let preserved_uses = graph.iter_definitions(node).flat_map(|(id, _)| graph.get_preserved_uses(id));
        for id in
            graph.get_uses(node).iter().chain(preserved_uses).filter_map(|input| input.origin.as_definition())
        {
            usages[id.index()].is_read |= graph.get_definition(id).node != node;
        }
        for (id, definition) in graph.iter_definitions(node) {
            if definition.addressing != Addressing::Indirect && !definition.range.memory.is_forwarding() {
                replace_range(&mut origins, &mut usages, id, definition);
            }
        }
    }
    for (_, origin) in
        Memory::ALL.into_iter().flat_map(|memory| graph.list_final_origins(WordRange::from_memory(memory)))
    {
        if let Some(id) = origin.as_definition() {
            usages[id.index()].is_final = true;
        }
    }
    usages
}

fn replace_range(
    origins: &mut OriginMap,
    usages: &mut [DefinitionUsage],
    id: DefinitionId,
    definition: &Definition,
) {
    origins.visit_origins(definition.range, |_, origin| {
        if let Some(replaced) = origin.as_definition() {
            usages[replaced.index()].replaced_by = Some(definition.node);
        }
    });
    origins.record_write(definition.range, id);
}

fn classify_dead_reason<'a>(
    node: NodeId,
    usages: impl Iterator<Item = (&'a Definition, DefinitionUsage)> + Clone,
) -> DeadReason {
    if usages.clone().any(|(_, usage)| usage.is_read) {
        return DeadReason::ReachesNoOutput;
    }
    // `$lbi` counts as a store only for a transfer that has no address in L1BM.
    let has_l1bm_store = usages.clone().any(|(definition, _)| definition.range.memory == Memory::L1bm);
    let stores = usages.filter(|(definition, _)| {
        let memory = definition.range.memory;
        !(memory.is_forwarding() || has_l1bm_store && memory == Memory::Turnaround)
    });
    let last_replacer =
        stores.clone().filter_map(|(_, usage)| usage.replaced_by).filter(|&by| by != node).max();
    match last_replacer {
        Some(by) if stores.clone().all(|(_, usage)| !usage.is_final) => DeadReason::Overwritten { by },
        _ => DeadReason::Unread,
    }
}
