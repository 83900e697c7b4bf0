//! The leaves of a value's provenance, by kind.

use super::graph::{ProvenanceGraph, ProvenanceNodeId, Suspicion};
use super::node::{BaselineMatch, ValueSource};
use crate::isa::Program;
use itertools::Itertools;
use rustc_hash::FxHashSet;
use std::collections::VecDeque;

/// Notable nodes of a provenance graph. Unless stated otherwise, lists are sorted by distance from the root.
#[derive(Clone, Debug, Default)]
pub struct LeafSummary {
    /// Values that differ from the baseline although none of their ancestors does, the earliest first.
    pub first_differences: Vec<ProvenanceNodeId>,
    /// Reads of uninitialized memory and of the results of idle units.
    pub uninitialized: Vec<ProvenanceNodeId>,
    /// Values whose read type differs from their write type.
    pub reinterpreted: Vec<ProvenanceNodeId>,
    /// Words of the testcase's inputs and of the host's files.
    pub inputs: Vec<ProvenanceNodeId>,
    /// One result of each write without inputs, such as `imm` and `d set`.
    pub constants: Vec<ProvenanceNodeId>,
    /// False if the traversal stopped at a node, depth or distance limit.
    pub is_complete: bool,
}

impl LeafSummary {
    pub(super) fn from_graph(graph: &ProvenanceGraph, program: &Program) -> LeafSummary {
        let mut summary = LeafSummary { is_complete: true, ..LeafSummary::default() };
        let mut visited = FxHashSet::default();
        let mut pending = VecDeque::from([ProvenanceGraph::ROOT]);
        let is_different =
            |id: &ProvenanceNodeId| graph.get_node(*id).baseline == Some(BaselineMatch::Different);
        let inherits_difference =
            |id: &ProvenanceNodeId| graph.get_suspicion(*id) == Suspicion::DiffersFromBaseline;
        while let Some(id) = pending.pop_front() {
            let node = graph.get_node(id);
            let parts_time = (node.source == ValueSource::Parts).then_some(node.before);
            if !visited.insert((node.value.cell, node.value.lanes, node.source, parts_time)) {
                continue;
            }
            if node.is_misread() {
                summary.reinterpreted.push(id);
            }
            match node.source {
                ValueSource::NeverWritten | ValueSource::IdleUnit => summary.uninitialized.push(id),
                ValueSource::Input | ValueSource::Loaded => summary.inputs.push(id),
                _ if !node.has_inputs() => summary.constants.push(id),
                _ => {}
            }
            let Some(all_inputs) = graph.get_inputs(id) else {
                summary.is_complete = false;
                continue;
            };
            if is_different(&id)
                && node.get_write_site().is_some()
                && !all_inputs.iter().any(inherits_difference)
            {
                summary.first_differences.push(id);
            }
            pending.extend(graph.list_effective_inputs(id, program));
        }
        summary.first_differences.sort_by_key(|&id| graph.get_node(id).get_position());
        let get_writer = |id: &ProvenanceNodeId| {
            graph.get_node(*id).get_write_site().map(|site| (site.position.statement, site.expression))
        };
        summary.constants = summary.constants.iter().copied().unique_by(get_writer).collect();
        summary
    }
}
