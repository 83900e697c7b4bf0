//! The part of a value's provenance that has been resolved, with each value stored once.

use super::node::{BaselineMatch, NodeRequest, ProvenanceNode, ValueSource};
use crate::debug::diff::{BaselineDiff, ValueSite};
use crate::debug::error::CommandResult;
use crate::debug::program::debuggee::Debuggee;
use crate::debug::query::dependency::DependencyKind;
use crate::debug::query::value::Value;
use crate::debug::replay::position::Position;
use crate::debug::replay::replayer::Replay;
use crate::debug::replay::view::RunView;
use crate::isa::{Cell, Lanes, Program};
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// Maximum number of nodes that [`ProvenanceGraph::explore_ancestors`] resolves.
const MAX_EXPLORED_NODES: usize = 3000;
/// Maximum number of explored levels. Each level may replay a part of the run.
const MAX_EXPLORED_LEVELS: usize = 96;
/// Maximum distance, in statements, from the root's write to an explored write.
const MAX_EXPLORED_DISTANCE: usize = 3000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProvenanceNodeId(u32);

/// The strongest indication of a bug in a value or its ancestors. Variants are in ascending order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Suspicion {
    /// The baseline has the same value, so its ancestors are irrelevant.
    EqualsBaseline,
    None,
    Reinterpreted,
    Uninitialized,
    DiffersFromBaseline,
}

/// The runs in which values are resolved.
pub(super) struct NodeResolver<'a> {
    pub replay: Replay<'a>,
    baseline: Option<(&'a BaselineDiff, Replay<'a>)>,
}

impl<'a> NodeResolver<'a> {
    pub fn new(view: &'a RunView, diff: Option<&'a BaselineDiff>) -> NodeResolver<'a> {
        NodeResolver {
            replay: view.start_replay(),
            baseline: diff.map(|diff| (diff, diff.baseline.start_replay())),
        }
    }

    fn resolve_node(&mut self, request: NodeRequest) -> CommandResult<ProvenanceNode> {
        self.replay.cancellation.check_cancelled()?;
        let mut node = ProvenanceNode::from_request(&mut self.replay, request)?;
        if let Some((diff, replay)) = &mut self.baseline {
            let Value { cell, lanes, word, .. } = node.value;
            let writer = node.get_write_site().map(|site| site.position.statement);
            // A position inside a step comes from the cursor, not from a statement, and has no counterpart in
            // the baseline.
            let is_at_step_start = node.before == Position::from_statement_start(node.before.statement);
            let site = ValueSite { cell, lanes, reader: node.before.statement, writer };
            let old_word = if is_at_step_start { diff.find_baseline_word(replay, site)? } else { None };
            node.baseline =
                old_word.map(|old_word| match lanes.extract_bits(old_word) == lanes.extract_bits(word) {
                    true => BaselineMatch::Equal,
                    false => BaselineMatch::Different,
                });
        }
        Ok(node)
    }
}

#[derive(Clone, Debug)]
struct GraphEntry {
    node: ProvenanceNode,
    /// The first node with the same write. Only that node stores the resolved `inputs`.
    canonical: ProvenanceNodeId,
    inputs: Option<Vec<ProvenanceNodeId>>,
    suspicion: Suspicion,
}

#[derive(Clone, Debug, Default)]
pub(super) struct ProvenanceGraph {
    entries: Vec<GraphEntry>,
    by_request: FxHashMap<NodeRequest, ProvenanceNodeId>,
    by_write: FxHashMap<(Cell, Lanes, ValueSource), ProvenanceNodeId>,
}

impl ProvenanceGraph {
    pub const ROOT: ProvenanceNodeId = ProvenanceNodeId(0);

    pub fn new(root: NodeRequest, resolver: &mut NodeResolver) -> CommandResult<ProvenanceGraph> {
        let mut graph = ProvenanceGraph::default();
        graph.add_node(root, resolver)?;
        // The user has chosen the type of the root.
        graph.entries[0].node.written_as = None;
        Ok(graph)
    }

    pub fn iter_nodes(&self) -> impl Iterator<Item = &ProvenanceNode> {
        self.entries.iter().map(|entry| &entry.node)
    }

    pub fn get_node(&self, id: ProvenanceNodeId) -> &ProvenanceNode {
        &self.get_entry(id).node
    }

    /// Returns the canonical node of `id`, which all reads of the same written value share.
    pub fn get_canonical_id(&self, id: ProvenanceNodeId) -> ProvenanceNodeId {
        self.get_entry(id).canonical
    }

    pub fn get_suspicion(&self, id: ProvenanceNodeId) -> Suspicion {
        self.get_entry(id).suspicion
    }

    /// Returns the inputs of `id`, or `None` if `expand_nodes` has not expanded `id` yet.
    pub fn get_inputs(&self, id: ProvenanceNodeId) -> Option<&[ProvenanceNodeId]> {
        self.get_entry(self.get_canonical_id(id)).inputs.as_deref()
    }

    /// The inputs that affect the value. Identity operands of a bitwise reduction are excluded, because such
    /// a reduction typically selects one value among many identity elements.
    pub fn list_effective_inputs(&self, id: ProvenanceNodeId, program: &Program) -> Vec<ProvenanceNodeId> {
        let inputs = self.get_inputs(id).unwrap_or_default();
        let reduction = self.get_node(id).get_write_site().and_then(|site| site.find_reduction(program));
        let Some(reduction) = reduction.filter(|reduction| reduction.get_value_type().is_none()) else {
            return inputs.to_vec();
        };
        let is_identity = |node: &ProvenanceNode| {
            (node.value.word ^ reduction.get_identity_element()) & node.value.lanes.to_bit_mask() == 0
        };
        let is_operand = |input: &ProvenanceNodeId| self.get_node(*input).role == DependencyKind::Operand;
        let is_ineffective =
            |input: &ProvenanceNodeId| is_operand(input) && is_identity(self.get_node(*input));
        if inputs.iter().filter(|input| is_operand(input)).all(is_ineffective) {
            return inputs.to_vec();
        }
        inputs.iter().copied().filter(|input| !is_ineffective(input)).collect()
    }

    /// Resolves the inputs of all `ids` in one forward pass over the run.
    pub fn expand_nodes(
        &mut self,
        ids: &[ProvenanceNodeId],
        resolver: &mut NodeResolver,
    ) -> CommandResult<()> {
        let unexpanded = ids.iter().filter(|&&id| self.get_inputs(id).is_none());
        let ids: Vec<ProvenanceNodeId> = unexpanded.map(|&id| self.get_canonical_id(id)).unique().collect();
        let mut requests: Vec<NodeRequest> =
            ids.iter().flat_map(|&id| self.get_node(id).inputs.clone()).collect();
        let debuggee = resolver.replay.debuggee();
        requests.sort_by_cached_key(|request| estimate_last_writer(debuggee, request));
        for request in requests {
            if !self.by_request.contains_key(&request) {
                self.add_node(request, resolver)?;
            }
        }
        for id in ids {
            let inputs = self.get_node(id).inputs.iter().map(|request| self.by_request[request]).collect();
            self.entries[id.0 as usize].inputs = Some(inputs);
        }
        Ok(())
    }

    /// Expands the nearest ancestors of the root, breadth first and within the limits above, and propagates
    /// their suspicion to the values that were computed from them.
    pub fn explore_ancestors(&mut self, resolver: &mut NodeResolver) -> CommandResult<()> {
        let program = &resolver.replay.debuggee().program;
        let first_statement =
            self.get_node(Self::ROOT).get_position().statement.saturating_sub(MAX_EXPLORED_DISTANCE);
        let mut level = vec![Self::ROOT];
        for _ in 0..MAX_EXPLORED_LEVELS {
            level.retain(|&id| {
                self.get_inputs(id).is_none() && self.get_node(id).get_position().statement >= first_statement
            });
            level.sort_by_key(|&id| std::cmp::Reverse(self.get_suspicion(id)));
            let mut node_count = self.entries.len();
            level.retain(|&id| {
                node_count += self.get_node(id).inputs.len();
                // Nodes that differ from the baseline are few and most relevant, so their limit is doubled.
                let limit_factor =
                    if self.get_suspicion(id) == Suspicion::DiffersFromBaseline { 2 } else { 1 };
                node_count <= limit_factor * MAX_EXPLORED_NODES
            });
            self.expand_nodes(&level, resolver)?;
            level = level.iter().flat_map(|&id| self.list_effective_inputs(id, program)).unique().collect();
        }
        self.propagate_suspicion(program);
        Ok(())
    }

    pub fn propagate_suspicion(&mut self, program: &Program) {
        let mut ids: Vec<ProvenanceNodeId> = (0..self.entries.len() as u32).map(ProvenanceNodeId).collect();
        // Sort topologically: inputs precede their readers, and a `Parts` input has fewer lanes than its
        // parent.
        ids.sort_by_key(|&id| (self.get_node(id).before, self.get_node(id).value.lanes.0.count_ones()));
        for id in ids {
            if self.get_suspicion(id) != Suspicion::EqualsBaseline {
                let inputs = self.list_effective_inputs(id, program);
                let inherited = inputs.into_iter().map(|input| self.get_suspicion(input));
                self.entries[id.0 as usize].suspicion =
                    inherited.fold(self.get_suspicion(id), Suspicion::max);
            }
        }
    }

    fn get_entry(&self, id: ProvenanceNodeId) -> &GraphEntry {
        &self.entries[id.0 as usize]
    }

    fn add_node(&mut self, request: NodeRequest, resolver: &mut NodeResolver) -> CommandResult<()> {
        let node = resolver.resolve_node(request)?;
        let id = ProvenanceNodeId(self.entries.len() as u32);
        let canonical = match node.get_write_site() {
            Some(_) => *self.by_write.entry((node.value.cell, node.value.lanes, node.source)).or_insert(id),
            None => id,
        };
        let suspicion = match (node.baseline, node.source) {
            (Some(BaselineMatch::Equal), _) => Suspicion::EqualsBaseline,
            (Some(BaselineMatch::Different), _) => Suspicion::DiffersFromBaseline,
            (_, ValueSource::NeverWritten | ValueSource::IdleUnit) => Suspicion::Uninitialized,
            _ if node.is_misread() => Suspicion::Reinterpreted,
            _ => Suspicion::None,
        };
        let inputs = (!node.has_inputs()).then(Vec::new);
        self.entries.push(GraphEntry { node, canonical, inputs, suspicion });
        self.by_request.insert(request, id);
        Ok(())
    }
}

/// The statement whose board is needed to resolve `request`, unless the write has a computed address.
fn estimate_last_writer(debuggee: &Debuggee, request: &NodeRequest) -> Option<usize> {
    let (cell, statement) = (request.dependency.cell, request.before.statement);
    if cell.memory.is_forwarding() {
        return debuggee.find_producer(statement);
    }
    debuggee.write_index.iter_candidates(cell, statement).next()
}
