//! Finds the true, anti and output dependences between nodes.

use super::graph::DataflowGraph;
use super::node::{Addressing, DefinitionId, NodeId, NodeKind, Origin};
use super::origin_map::OriginMap;
use super::word_range::WordRange;
use crate::isa::Memory;

/// `to` must not take effect before `from`. With an anti dependence, both nodes may be in the same step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Dependence {
    pub from: NodeId,
    pub to: NodeId,
    pub kind: DependenceKind,
    pub memory: Memory,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DependenceKind {
    /// Read after write: `to` reads a word that `from` writes.
    True,
    /// Write after read: `to` overwrites a word that `from` reads.
    Anti,
    /// Write after write: `to` overwrites a word that `from` writes.
    Output,
}

/// The dependences through the memories that `is_selected` accepts, sorted and distinct. Together they imply the
/// order of every two conflicting accesses. They cover every word that is read, whether it is needed or not.
///
/// A `NodeKind::Snapshot` takes part in true dependences: it stands between the
/// stores before an indirect access and that access.
pub fn find_dependences(graph: &DataflowGraph, is_selected: impl Fn(Memory) -> bool) -> Vec<Dependence> {
    let mut finder = DependenceFinder {
        graph,
        next_writes: OriginMap::default(),
        writers: Vec::new(),
        dependences: Vec::new(),
    };
    let mut nodes = graph.iter_node_ids().rev().peekable();
    let mut statement_nodes = Vec::new();
    while let Some(last) = nodes.next() {
        let is_in_statement =
            |&node: &NodeId| graph.get_node(node).statement == graph.get_node(last).statement;
        statement_nodes.clear();
        statement_nodes.push(last);
        statement_nodes.extend(std::iter::from_fn(|| nodes.next_if(is_in_statement)));
        for &node in &statement_nodes {
            finder.add_writes(node, &is_selected);
        }
        for &node in &statement_nodes {
            finder.add_reads(node, &is_selected);
        }
    }
    finder.dependences.sort_unstable();
    finder.dependences.dedup();
    finder.dependences
}

/// The state of the reverse pass over the graph that collects dependences.
struct DependenceFinder<'a> {
    graph: &'a DataflowGraph,
    /// Maps each word to its next write, as an index in `writers`.
    next_writes: OriginMap,
    writers: Vec<NodeId>,
    dependences: Vec<Dependence>,
}

impl DependenceFinder<'_> {
    fn add_writes(&mut self, node: NodeId, is_selected: impl Fn(Memory) -> bool) {
        let graph = self.graph;
        for (id, definition) in
            graph.iter_definitions(node).rev().filter(|(_, write)| is_selected(write.range.memory))
        {
            for preserved in graph.get_preserved_uses(id) {
                self.add_true_dependence(preserved.origin, node, preserved.range.memory);
            }
            // A snapshot modifies no word, so it has no anti or output dependences.
            if matches!(graph.get_node(node).kind, NodeKind::Snapshot(_)) {
                continue;
            }
            self.add_next_write_dependences(node, definition.range, DependenceKind::Output);
            let index = DefinitionId(self.writers.len() as u32);
            self.writers.push(node);
            if definition.addressing == Addressing::Indirect {
                self.next_writes.write_whole_memory(definition.range.memory, index);
            } else {
                self.next_writes.record_write(definition.range, index);
            }
        }
    }

    fn add_reads(&mut self, node: NodeId, is_selected: impl Fn(Memory) -> bool) {
        let is_snapshot = matches!(self.graph.get_node(node).kind, NodeKind::Snapshot(_));
        let mut previous_range = None;
        for input in self.graph.get_uses(node).iter().filter(|input| is_selected(input.range.memory)) {
            self.add_true_dependence(input.origin, node, input.range.memory);
            if !is_snapshot && previous_range.replace(input.range) != Some(input.range) {
                self.add_next_write_dependences(node, input.range, DependenceKind::Anti);
            }
        }
    }

    fn add_true_dependence(&mut self, origin: Origin, to: NodeId, memory: Memory) {
        if let Some(from) = origin.as_definition().map(|id| self.graph.get_definition(id).node)
            && from != to
        {
            self.dependences.push(Dependence { from, to, kind: DependenceKind::True, memory });
        }
    }

    /// Adds a dependence of `kind` from `from` to the next write of each word of `range`. If `from` itself
    /// makes that write, its output dependence implies the order.
    fn add_next_write_dependences(&mut self, from: NodeId, range: WordRange, kind: DependenceKind) {
        self.next_writes.visit_origins(range, |_, origin| {
            if let Some(to) = origin.as_definition().map(|index| self.writers[index.index()])
                && from != to
            {
                self.dependences.push(Dependence { from, to, kind, memory: range.memory });
            }
        });
    }
}
