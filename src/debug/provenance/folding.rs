//! Orders the inputs of a value with the likely cause first, and folds repetitive ones into single rows.

use super::graph::{NodeResolver, ProvenanceGraph, ProvenanceNodeId};
use super::node::BaselineMatch;
use crate::debug::error::CommandResult;
use crate::isa::Program;
use itertools::Itertools;
use std::cmp::Reverse;

/// Minimum number of siblings with equal values that are folded into one row.
const MIN_EQUAL_SIBLINGS: usize = 3;
/// Minimum number of siblings with different values that are folded. It exceeds the four PEs of a MAB.
const MIN_DISTINCT_SIBLINGS: usize = 5;
/// Minimum and maximum number of consecutive copies in one group.
const MIN_COPIES: usize = 2;
const MAX_COPIES: usize = 64;

#[derive(Clone, Debug)]
pub enum TreeItem {
    Value(ProvenanceNodeId),
    /// A member of a `Copies` group. It cannot be opened, because its input is the next row.
    Link(ProvenanceNodeId),
    Group(GroupKind, Vec<ProvenanceNodeId>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GroupKind {
    /// A chain of consecutive copies, latest first.
    Copies,
    /// Siblings in several units with the same address, source and value.
    Equal,
    /// Siblings in several units with the same address and source, but different values.
    DistinctValues,
    /// All members but the first of an opened `Equal` or `DistinctValues` group.
    Remainder,
}

impl TreeItem {
    pub fn get_node_ids(&self) -> &[ProvenanceNodeId] {
        match self {
            TreeItem::Value(id) | TreeItem::Link(id) => std::slice::from_ref(id),
            TreeItem::Group(_, ids) => ids,
        }
    }
}

/// The children of each of `items`. All are resolved together, because that replays the run only once.
pub(super) fn list_children(
    graph: &mut ProvenanceGraph,
    items: &[&TreeItem],
    resolver: &mut NodeResolver,
) -> CommandResult<Vec<Vec<TreeItem>>> {
    let get_value_id = |item: &&TreeItem| if let TreeItem::Value(id) = item { Some(*id) } else { None };
    let mut ids: Vec<ProvenanceNodeId> = items.iter().filter_map(get_value_id).collect();
    for _ in 0..=MAX_COPIES {
        graph.expand_nodes(&ids, resolver)?;
        ids = ids.into_iter().filter_map(|id| find_previous_copy(graph, id)).collect();
    }
    let program = &resolver.replay.debuggee().program;
    let list_item_children = |item: &&TreeItem| match item {
        TreeItem::Value(id) => fold_inputs(graph, *id, program),
        TreeItem::Link(_) => Vec::new(),
        TreeItem::Group(GroupKind::Copies, ids) => ids.iter().copied().map(TreeItem::Link).collect(),
        TreeItem::Group(GroupKind::Remainder, ids) => ids.iter().copied().map(TreeItem::Value).collect(),
        TreeItem::Group(_, ids) => {
            vec![TreeItem::Value(ids[0]), TreeItem::Group(GroupKind::Remainder, ids[1..].to_vec())]
        }
    };
    Ok(items.iter().map(list_item_children).collect())
}

/// The input of the expanded copy `id`, if that input is also a copy. `None` if `id` is the first value that
/// differs from the baseline, so that a group never hides that value.
fn find_previous_copy(graph: &ProvenanceGraph, id: ProvenanceNodeId) -> Option<ProvenanceNodeId> {
    let node = graph.get_node(id);
    let input_id = *graph.get_inputs(id).filter(|_| node.is_copy())?.first()?;
    let input = graph.get_node(input_id);
    let is_first_difference =
        node.baseline == Some(BaselineMatch::Different) && input.baseline != node.baseline;
    (input.is_copy() && !is_first_difference).then_some(input_id)
}

fn fold_inputs(graph: &ProvenanceGraph, id: ProvenanceNodeId, program: &Program) -> Vec<TreeItem> {
    let chain = std::iter::successors(find_previous_copy(graph, id), |&copy| find_previous_copy(graph, copy));
    let mut copies: Vec<ProvenanceNodeId> = chain.take(MAX_COPIES).collect();
    let mut next_id = copies.last().and_then(|&last| graph.get_inputs(last)?.first().copied());
    if next_id.is_some_and(|next_id| graph.get_node(next_id).baseline != graph.get_node(id).baseline) {
        next_id = copies.pop();
    }
    if let Some(next_id) = next_id.filter(|_| copies.len() >= MIN_COPIES) {
        return vec![TreeItem::Group(GroupKind::Copies, copies), TreeItem::Value(next_id)];
    }

    let effective_inputs = graph.list_effective_inputs(id, program);
    let get_rank = |input: &ProvenanceNodeId| {
        let (node, suspicion) = (graph.get_node(*input), graph.get_suspicion(*input));
        // Operands sort before flags and addresses, unless the operand equals the baseline.
        let is_irrelevant = !effective_inputs.contains(input) || node.baseline == Some(BaselineMatch::Equal);
        (is_irrelevant, node.role, Reverse(suspicion))
    };
    let get_class = |input: &ProvenanceNodeId| {
        let node = graph.get_node(*input);
        // The address of an indirect access differs from unit to unit.
        (get_rank(input), node.value.cell.memory, node.value.lanes, node.source)
    };
    let inputs = graph.get_inputs(id).unwrap_or_default();
    let mut items = Vec::new();
    for class in inputs.iter().map(get_class).unique() {
        let members: Vec<ProvenanceNodeId> =
            inputs.iter().copied().filter(|input| get_class(input) == class).collect();
        items.extend(fold_siblings(graph, members));
    }
    // An outlier among equal siblings is a likely cause, so smaller groups come first.
    items.sort_by_key(|item| (get_rank(&item.get_node_ids()[0]), item.get_node_ids().len()));
    items
}

/// Folds `siblings`, which have the same source, by their values.
fn fold_siblings(graph: &ProvenanceGraph, siblings: Vec<ProvenanceNodeId>) -> Vec<TreeItem> {
    if !siblings.iter().map(|&id| graph.get_node(id).value.cell.pe).all_unique() {
        return siblings.into_iter().map(TreeItem::Value).collect();
    }
    let get_bits =
        |id: &ProvenanceNodeId| graph.get_node(*id).value.lanes.extract_bits(graph.get_node(*id).value.word);
    let counts = siblings.iter().map(get_bits).counts();
    let is_repeated = |id: &ProvenanceNodeId| counts[&get_bits(id)] >= MIN_EQUAL_SIBLINGS;
    let (repeated, distinct): (Vec<ProvenanceNodeId>, Vec<ProvenanceNodeId>) =
        siblings.into_iter().partition(is_repeated);
    let mut items = if distinct.len() >= MIN_DISTINCT_SIBLINGS {
        vec![TreeItem::Group(GroupKind::DistinctValues, distinct)]
    } else {
        distinct.into_iter().map(TreeItem::Value).collect()
    };
    for bits in repeated.iter().map(get_bits).unique() {
        items.push(TreeItem::Group(
            GroupKind::Equal,
            repeated.iter().copied().filter(|id| get_bits(id) == bits).collect(),
        ));
    }
    items
}
