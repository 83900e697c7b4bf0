//! Pairs each node of the new program with the corresponding node of the old program.
//!
//! The common prefix and suffix are paired first, then the nodes with a unique value number. The rest are
//! paired greedily by a similarity score. Each new pair enqueues its neighbors in the graph and in the text
//! as candidates, so the time is linear in the program size.

use super::run::RecordedRun;
use super::structure::{have_same_structure, is_unwritten_zero};
use crate::analysis::dataflow::{LiveOut, NodeId, NodeKind, NumberHasher, UseRole, ValueNumber, WordRange};
use crate::isa::{Cycle, Op, StatementKind, Unit};
use fixedbitset::FixedBitSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::mem::{Discriminant, discriminant};

/// Maximum number of producers or consumers compared per node. A constant can have any number of consumers.
const MAX_NEIGHBORS: usize = 8;

/// The weight of each feature in the similarity score of two nodes.
mod weight {
    pub const OPERATION: i32 = 30;
    pub const OTHER_UNIT: i32 = -20;
    pub const SYMBOLIC_RESULT: i32 = 20;
    pub const MEASURED_RESULT: i32 = 20;
    /// Scaled by the fraction of inputs that match.
    pub const INPUTS: i32 = 30;
    /// Scaled by the fraction of consumers that are paired.
    pub const CONSUMERS: i32 = 40;
    pub const OUTPUT: i32 = 40;
    /// Scaled by the fraction of operands that are equal.
    pub const OPERANDS: i32 = 30;
    /// Added once for each entry of `NodeFeatures::adjacent` that matches.
    pub const ADJACENT_NODE: i32 = 12;
    /// Minimum score of a pair.
    pub const THRESHOLD: i32 = 45;
}

#[derive(Clone, Debug)]
pub(super) struct Alignment {
    /// The paired old node of each new node, indexed by new `NodeId`.
    old_nodes: Vec<Option<NodeId>>,
    /// The paired new node of each old node, indexed by old `NodeId`.
    new_nodes: Vec<Option<NodeId>>,
    /// The new nodes outside the longest sequence of pairs that both programs have in the same order.
    moved_nodes: FixedBitSet,
    /// The pairs whose text differs, as old and new node.
    changed_pairs: Vec<(NodeId, NodeId)>,
}

impl Alignment {
    pub fn compute(old: &RecordedRun, new: &RecordedRun, live_out: &LiveOut) -> Alignment {
        let mut alignment = Alignment {
            old_nodes: vec![None; new.graph.node_count()],
            new_nodes: vec![None; old.graph.node_count()],
            moved_nodes: FixedBitSet::with_capacity(new.graph.node_count()),
            changed_pairs: Vec::new(),
        };
        alignment.pair_common_ends(old, new);
        let (old_table, new_table) = rayon::join(
            || FeatureTable::new(old, &alignment.new_nodes, live_out),
            || FeatureTable::new(new, &alignment.old_nodes, live_out),
        );
        let mut matcher =
            NodeMatcher { old: &old_table, new: &new_table, alignment, queue: BinaryHeap::new() };
        matcher.pair_remaining_nodes();
        let mut alignment = matcher.alignment;
        let get_text = |table: &FeatureTable, node| table.get(node).map(|features| features.text);
        let pairs = new_table.unpaired.iter().filter_map(|&node| Some((alignment.get_old_node(node)?, node)));
        let is_changed = |&(old_node, node): &(NodeId, NodeId)| {
            get_text(&old_table, old_node) != get_text(&new_table, node)
        };
        let changed_pairs: Vec<(NodeId, NodeId)> = pairs.filter(is_changed).collect();
        alignment.changed_pairs.extend(changed_pairs);
        alignment.mark_moved_nodes(old, new);
        alignment
    }

    /// Pairs nodes in order from both ends, while they have the same text or structure. Pairing by value
    /// would misalign a counter that a bug has offset by some iterations.
    fn pair_common_ends(&mut self, old: &RecordedRun, new: &RecordedRun) {
        let pairs = old.graph.iter_node_ids().zip(new.graph.iter_node_ids());
        self.pair_in_order([old, new], pairs, |alignment, _, old_writer, writer| {
            alignment.get_old_node(writer) == Some(old_writer)
        });
        // In reverse order a writer may not be paired yet. Accept the writer if its distance from the reader
        // is equal in both programs.
        let pairs = old.graph.iter_node_ids().rev().zip(new.graph.iter_node_ids().rev());
        self.pair_in_order([old, new], pairs, |alignment, (old_node, node), old_writer, writer| {
            match alignment.get_old_node(writer) {
                Some(paired_writer) => paired_writer == old_writer,
                None => old_node.index() - old_writer.index() == node.index() - writer.index(),
            }
        });
    }

    /// Inserts `pairs` up to the first mismatch. `are_writers_paired` receives the alignment, the current
    /// `(old, new)` pair, and the old and new writer of one input.
    fn pair_in_order(
        &mut self,
        [old, new]: [&RecordedRun; 2],
        pairs: impl Iterator<Item = (NodeId, NodeId)>,
        are_writers_paired: impl Fn(&Alignment, (NodeId, NodeId), NodeId, NodeId) -> bool,
    ) {
        for pair @ (old_node, node) in pairs {
            if !self.are_unpaired(old_node, node) {
                return;
            }
            if hash_text(old, old_node) != hash_text(new, node) {
                let are_paired = |old_writer, writer| are_writers_paired(self, pair, old_writer, writer);
                // Nodes without inputs, such as two equal constants, cannot be distinguished by structure.
                let has_inputs = !new.graph.get_uses(node).is_empty();
                if !has_inputs || !have_same_structure([old, new], old_node, node, are_paired) {
                    return;
                }
                self.changed_pairs.push(pair);
            }
            self.insert_pair(old_node, node);
        }
    }

    /// Finds a longest non-decreasing subsequence of the old statements, in the order of the new program.
    fn mark_moved_nodes(&mut self, old: &RecordedRun, new: &RecordedRun) {
        let describe_pair = |node| {
            Some((
                new.graph.get_node(node).statement,
                old.graph.get_node(self.get_old_node(node)?).statement,
                node,
            ))
        };
        let pairs: Vec<(u32, u32, NodeId)> =
            new.graph.iter_node_ids().filter_map(describe_pair).sorted().collect();
        // `tails[n]` is the index in `pairs` of the smallest tail of any subsequence of length n + 1.
        let (mut tails, mut predecessors) = (Vec::<usize>::new(), Vec::with_capacity(pairs.len()));
        for (index, &(_, old_statement, node)) in pairs.iter().enumerate() {
            let length = tails.partition_point(|&tail| pairs[tail].1 <= old_statement);
            predecessors.push(length.checked_sub(1).map(|length| tails[length]));
            match tails.get_mut(length) {
                Some(tail) => *tail = index,
                None => tails.push(index),
            }
            self.moved_nodes.insert(node.index());
        }
        for index in std::iter::successors(tails.last().copied(), |&index| predecessors[index]) {
            self.moved_nodes.remove(pairs[index].2.index());
        }
    }

    pub fn is_moved(&self, new_node: NodeId) -> bool {
        self.moved_nodes.contains(new_node.index())
    }

    pub fn iter_changed_pairs(&self) -> impl Iterator<Item = (NodeId, NodeId)> {
        self.changed_pairs.iter().copied()
    }

    pub fn get_old_node(&self, new_node: NodeId) -> Option<NodeId> {
        self.old_nodes[new_node.index()]
    }

    pub fn get_new_node(&self, old_node: NodeId) -> Option<NodeId> {
        self.new_nodes[old_node.index()]
    }

    fn are_unpaired(&self, old_node: NodeId, new_node: NodeId) -> bool {
        self.get_new_node(old_node).is_none() && self.get_old_node(new_node).is_none()
    }

    fn insert_pair(&mut self, old_node: NodeId, new_node: NodeId) {
        self.old_nodes[new_node.index()] = Some(old_node);
        self.new_nodes[old_node.index()] = Some(new_node);
    }
}

/// A hash of the opcode and operands of `node`, independent of their spelling.
pub(super) fn hash_text(run: &RecordedRun, node: NodeId) -> u64 {
    let (operation, operands) = (run.graph.get_operation(node), run.list_operands(node));
    let operand_hash =
        operands.iter().fold(0, |hash, info| NumberHasher::hash_key((hash, info.operand, info.placement)));
    NumberHasher::hash_key((operation.key, operation.flush, operand_hash, hash_payload(run, node)))
}

fn hash_payload(run: &RecordedRun, node: NodeId) -> u64 {
    match &run.get_statement(node).kind {
        StatementKind::Set(set) => {
            set.payload.iter().fold(0, |hash, bits| NumberHasher::hash_key((hash, bits)))
        }
        _ => 0,
    }
}

/// Nodes of different classes are never paired.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum NodeClass {
    /// An ALU or MAU expression.
    Arithmetic,
    Transfer(Discriminant<Op>),
    Other(NodeKind),
}

type Neighbors = SmallVec<NodeId, 4>;

/// The features of an unpaired node, from which its similarity score is computed.
struct NodeFeatures {
    class: NodeClass,
    unit: Option<Unit>,
    key: u64,
    /// Whether the node is a copy. Two copies can be paired even if their units differ.
    is_copy: bool,
    text: u64,
    symbolic_result: u64,
    /// `None` if the result is all zeros, which is too common to identify a node.
    measured_result: Option<u64>,
    inputs: SmallVec<InputFeatures, 3>,
    operands: SmallVec<u64, 4>,
    /// A hash of the location of the first live-out range whose final writer is this node.
    output: Option<u64>,
    producers: Neighbors,
    consumers: Neighbors,
    /// The previous and the next node of the same class and unit.
    adjacent: [Option<NodeId>; 2],
}

struct InputFeatures {
    role: UseRole,
    /// A hash of the value number of the input's first word.
    value: u64,
    producer: Option<NodeId>,
}

struct FeatureTable {
    /// Indexed by node. `None` for a snapshot and for a node that `pair_common_ends` has paired.
    features: Vec<Option<Box<NodeFeatures>>>,
    unpaired: Vec<NodeId>,
}

impl FeatureTable {
    fn new(run: &RecordedRun, partners: &[Option<NodeId>], live_out: &LiveOut) -> FeatureTable {
        let graph = &run.graph;
        let is_alignable = |&node: &NodeId| {
            partners[node.index()].is_none() && !matches!(graph.get_node(node).kind, NodeKind::Snapshot(_))
        };
        let features = graph
            .iter_node_ids()
            .map(|node| is_alignable(&node).then(|| Box::new(NodeFeatures::new(run, node))))
            .collect();
        let mut table =
            FeatureTable { features, unpaired: graph.iter_node_ids().filter(is_alignable).collect() };

        let mut last_nodes: FxHashMap<(NodeClass, Option<Unit>), NodeId> = FxHashMap::default();
        for node in graph.iter_node_ids() {
            if let Some(previous) = last_nodes.insert(classify_node(run, node), node) {
                table.update_features(node, |features| features.adjacent[0] = Some(previous));
                table.update_features(previous, |features| features.adjacent[1] = Some(node));
            }
            for producer in iter_producers(run, node) {
                table.update_features(producer, |features| push_neighbor(&mut features.consumers, node));
            }
        }
        for (range, origin) in live_out.ranges().iter().flat_map(|&range| graph.list_final_origins(range)) {
            if let Some(id) = origin.as_definition() {
                let output = NumberHasher::hash_key((range.memory, range.units, range.start));
                table.update_features(graph.get_definition(id).node, |features| {
                    features.output = features.output.or(Some(output))
                });
            }
        }
        table
    }

    fn update_features(&mut self, node: NodeId, update: impl FnOnce(&mut NodeFeatures)) {
        if let Some(features) = &mut self.features[node.index()] {
            update(features);
        }
    }

    fn get(&self, node: NodeId) -> Option<&NodeFeatures> {
        self.features[node.index()].as_deref()
    }
}

impl NodeFeatures {
    fn new(run: &RecordedRun, node: NodeId) -> NodeFeatures {
        let graph = &run.graph;
        let ((class, unit), key) = (classify_node(run, node), graph.get_operation(node).key);
        // Use only word 0: words 1 to 3 are often unused, and then differ between a forwarded and a stored
        // operand.
        let symbolic = Cycle::ALL.map(|cycle| run.symbolic.get_result_numbers(node, cycle).words[0]);
        // Word 0 of a small long integer is zero, so word 1 is the fallback.
        let measured_words = [0, 1]
            .map(|word| Cycle::ALL.map(|cycle| run.measured.get_result_numbers(node, cycle).words[word]));
        let measured = measured_words.into_iter().find(|words| *words != [ValueNumber::ZERO; 4]);
        let (is_copy, source_node) = (run.is_copy(node), run.find_source_node(node, Cycle::FIRST));
        let control_uses = graph
            .get_uses(node)
            .iter()
            .filter(|input| source_node != node && input.role != UseRole::Operation);
        let first_uses = (graph.get_uses(source_node).iter().chain(control_uses))
            .filter(|input| input.cycle == Cycle::FIRST)
            .dedup_by(|a, b| a.role == b.role);
        let inputs = first_uses.map(|input| {
            let first_word = WordRange { len: 1, ..input.range };
            let numbers = if is_unwritten_zero(run, input) { &run.measured } else { &run.symbolic };
            InputFeatures {
                role: input.role,
                value: numbers.hash_range(graph, first_word, input.origin, 0),
                producer: input.origin.as_definition().map(|id| graph.get_definition(id).node),
            }
        });
        let mut producers = Neighbors::new();
        iter_producers(run, node).for_each(|producer| push_neighbor(&mut producers, producer));
        NodeFeatures {
            class,
            unit,
            key,
            is_copy,
            text: hash_text(run, node),
            symbolic_result: NumberHasher::hash_key((
                (!is_copy).then_some(key),
                hash_payload(run, node),
                symbolic,
            )),
            measured_result: measured
                .filter(|_| graph.get_node(node).kind != NodeKind::Set)
                .map(NumberHasher::hash_key),
            inputs: inputs.collect(),
            operands: run
                .list_operands(node)
                .iter()
                .map(|info| NumberHasher::hash_key((info.operand, info.placement)))
                .collect(),
            output: None,
            producers,
            consumers: Neighbors::new(),
            adjacent: [None; 2],
        }
    }
}

fn classify_node(run: &RecordedRun, node: NodeId) -> (NodeClass, Option<Unit>) {
    let node = run.graph.get_node(node);
    match node.get_expression(&run.program).map(|expression| &expression.op) {
        Some(op @ (Op::Alu(_) | Op::Mau(_))) => (NodeClass::Arithmetic, Some(op.get_unit())),
        Some(op) => (NodeClass::Transfer(discriminant(op)), Some(op.get_unit())),
        None => (NodeClass::Other(node.kind), None),
    }
}

fn iter_producers(run: &RecordedRun, node: NodeId) -> impl Iterator<Item = NodeId> {
    let graph = &run.graph;
    let preserved = graph.iter_definitions(node).flat_map(|(id, _)| graph.get_preserved_uses(id));
    let source_node =
        Some(run.find_source_node(node, Cycle::FIRST)).filter(|&source_node| source_node != node);
    let sent = source_node.into_iter().flat_map(|source_node| graph.get_uses(source_node));
    let definitions = graph
        .get_uses(node)
        .iter()
        .chain(sent)
        .chain(preserved)
        .filter_map(|input| input.origin.as_definition());
    definitions.map(|id| graph.get_definition(id).node).filter(move |&producer| producer != node).dedup()
}

fn push_neighbor(neighbors: &mut Neighbors, node: NodeId) {
    if neighbors.len() < MAX_NEIGHBORS && !neighbors.contains(&node) {
        neighbors.push(node);
    }
}

struct NodeMatcher<'a> {
    old: &'a FeatureTable,
    new: &'a FeatureTable,
    alignment: Alignment,
    /// Max-heap of `(score, Reverse((new_node, old_node)))`, so ties pop in program order. A pair is queued
    /// again when its score rises.
    queue: BinaryHeap<(i32, Reverse<(NodeId, NodeId)>)>,
}

impl NodeMatcher<'_> {
    fn pair_remaining_nodes(&mut self) {
        for [old_nodes, new_nodes] in self
            .group_nodes(|features| Some(NumberHasher::hash_key((features.symbolic_result, features.text))))
        {
            if let ([old_node], [new_node]) = (&old_nodes[..], &new_nodes[..]) {
                self.alignment.insert_pair(*old_node, *new_node);
            }
        }
        let groupings: [fn(&NodeFeatures) -> Option<u64>; 4] = [
            |features| Some(features.symbolic_result),
            |features| features.measured_result,
            |features| features.output,
            |features| Some(features.text),
        ];
        for get_key in groupings {
            for [old_nodes, new_nodes] in self.group_nodes(get_key) {
                self.enqueue_pairs(&old_nodes, &new_nodes);
            }
        }
        self.enqueue_pairs_with_shared_neighbors();
        while let Some((_, Reverse((new_node, old_node)))) = self.queue.pop() {
            if self.alignment.are_unpaired(old_node, new_node) {
                self.alignment.insert_pair(old_node, new_node);
                self.enqueue_neighbor_pairs(old_node, new_node);
            }
        }
    }

    /// The unpaired old and new nodes that have the same key, in program order.
    fn group_nodes(&self, get_key: impl Fn(&NodeFeatures) -> Option<u64>) -> Vec<[Neighbors; 2]> {
        let mut groups: FxHashMap<u64, [Neighbors; 2]> = FxHashMap::default();
        let sides = [(self.old, &self.alignment.new_nodes), (self.new, &self.alignment.old_nodes)];
        for (side, (table, partners)) in sides.into_iter().enumerate() {
            for &node in table.unpaired.iter().filter(|node| partners[node.index()].is_none()) {
                if let Some(key) = table.get(node).and_then(&get_key) {
                    groups.entry(key).or_default()[side].push(node);
                }
            }
        }
        groups
            .into_values()
            .filter(|[old_nodes, new_nodes]| !old_nodes.is_empty() && !new_nodes.is_empty())
            .collect()
    }

    /// Enqueues the unpaired nodes that share a paired neighbor, or that are both the first or last of their
    /// unit.
    fn enqueue_pairs_with_shared_neighbors(&mut self) {
        // The unpaired old nodes, by each of their paired neighbors.
        let mut old_nodes: FxHashMap<Option<NodeId>, Neighbors> = FxHashMap::default();
        let list_neighbors = |features: &NodeFeatures| {
            let in_graph = features.producers.iter().chain(&features.consumers).copied().map(Some);
            in_graph.chain(features.adjacent).collect::<SmallVec<_, 8>>()
        };
        for &node in self.old.unpaired.iter().filter(|&&node| self.alignment.get_new_node(node).is_none()) {
            for neighbor in self.old.get(node).into_iter().flat_map(list_neighbors) {
                if neighbor.is_none_or(|neighbor| self.alignment.get_new_node(neighbor).is_some()) {
                    push_neighbor(old_nodes.entry(neighbor).or_default(), node);
                }
            }
        }
        for &node in &self.new.unpaired {
            for neighbor in self.new.get(node).into_iter().flat_map(list_neighbors) {
                let key =
                    neighbor.map_or(Some(None), |neighbor| self.alignment.get_old_node(neighbor).map(Some));
                let candidates = key.and_then(|key| old_nodes.get(&key));
                // A list of `MAX_NEIGHBORS` nodes is skipped: their shared neighbor does not distinguish
                // them.
                for &old_node in candidates.filter(|nodes| nodes.len() < MAX_NEIGHBORS).into_iter().flatten()
                {
                    self.enqueue_pair(old_node, node);
                }
            }
        }
    }

    fn enqueue_neighbor_pairs(&mut self, old_node: NodeId, new_node: NodeId) {
        let (Some(old), Some(new)) = (self.old.get(old_node), self.new.get(new_node)) else { return };
        self.enqueue_pairs(&old.producers, &new.producers);
        self.enqueue_pairs(&old.consumers, &new.consumers);
        for (old_adjacent, new_adjacent) in old.adjacent.into_iter().zip(new.adjacent) {
            self.enqueue_pairs(old_adjacent.as_slice(), new_adjacent.as_slice());
        }
    }

    /// Enqueues the Cartesian product of short lists. Long lists are zipped from both ends instead.
    fn enqueue_pairs(&mut self, old_nodes: &[NodeId], new_nodes: &[NodeId]) {
        if old_nodes.len().min(new_nodes.len()) <= MAX_NEIGHBORS / 2
            || old_nodes.len().max(new_nodes.len()) <= MAX_NEIGHBORS
        {
            for (&old_node, &new_node) in old_nodes.iter().cartesian_product(new_nodes) {
                self.enqueue_pair(old_node, new_node);
            }
            return;
        }
        let from_end =
            old_nodes.iter().rev().zip(new_nodes.iter().rev()).filter(|_| old_nodes.len() != new_nodes.len());
        for (&old_node, &new_node) in old_nodes.iter().zip(new_nodes).chain(from_end) {
            self.enqueue_pair(old_node, new_node);
        }
    }

    fn enqueue_pair(&mut self, old_node: NodeId, new_node: NodeId) {
        if !self.alignment.are_unpaired(old_node, new_node) {
            return;
        }
        let (Some(old), Some(new)) = (self.old.get(old_node), self.new.get(new_node)) else { return };
        if old.class == new.class || old.is_copy && new.is_copy {
            let score = self.compute_similarity(old, new);
            if score >= weight::THRESHOLD {
                self.queue.push((score, Reverse((new_node, old_node))));
            }
        }
    }

    fn compute_similarity(&self, old: &NodeFeatures, new: &NodeFeatures) -> i32 {
        let share = |weight: i32, count: usize, total: usize| weight * count as i32 / total.max(1) as i32;
        let weigh = |weight: i32, is_present: bool| if is_present { weight } else { 0 };
        let are_paired = |old_node: Option<NodeId>, new_node: Option<NodeId>| {
            old_node.is_some() && old_node == new_node.and_then(|node| self.alignment.get_old_node(node))
        };
        let has_equal_input = |input: &&InputFeatures| {
            old.inputs.iter().any(|other| {
                discriminant(&other.role) == discriminant(&input.role)
                    && (other.value == input.value || are_paired(other.producer, input.producer))
            })
        };
        let has_paired_consumer = |&&consumer: &&NodeId| {
            self.alignment.get_old_node(consumer).is_some_and(|other| old.consumers.contains(&other))
        };
        let equal_input_count = new.inputs.iter().filter(has_equal_input).count();
        let paired_consumer_count = new.consumers.iter().filter(has_paired_consumer).count();
        let equal_operand_count =
            new.operands.iter().filter(|operand| old.operands.contains(operand)).count();
        let adjacent_count = (old.adjacent.into_iter().zip(new.adjacent))
            .filter(|&(old_node, new_node)| are_paired(old_node, new_node) || old_node.or(new_node).is_none())
            .count();
        let are_copies = old.is_copy && new.is_copy;
        weigh(weight::OPERATION, old.key == new.key || are_copies)
            + weigh(weight::OTHER_UNIT, old.unit != new.unit && !are_copies)
            + weigh(weight::SYMBOLIC_RESULT, old.symbolic_result == new.symbolic_result)
            + weigh(
                weight::MEASURED_RESULT,
                old.measured_result.is_some() && old.measured_result == new.measured_result,
            )
            + weigh(weight::OUTPUT, old.output.is_some() && old.output == new.output)
            + share(weight::INPUTS, equal_input_count, old.inputs.len().max(new.inputs.len()))
            + share(weight::CONSUMERS, paired_consumer_count, old.consumers.len().max(new.consumers.len()))
            + share(weight::OPERANDS, equal_operand_count, old.operands.len().max(new.operands.len()))
            + weight::ADJACENT_NODE * adjacent_count as i32
    }
}
