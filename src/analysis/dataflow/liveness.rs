//! Liveness analysis: computes the words that can affect an observable result.

use super::graph::DataflowGraph;
use super::live_out::LiveOut;
use super::node::{Definition, DefinitionId, DefinitionRole, NodeId, NodeKind, Origin, Use, UseRole};
use super::word_range::{BusWords, ResultParts, WordRange};
use crate::isa::{Cycle, Cycles};

/// The liveness of every word, for one set of observable locations. It is transitive: a word that only dead
/// code reads is dead. No value number of a live word depends on a dead one.
#[derive(Clone, Debug)]
pub struct Liveness {
    /// The live bus positions, indexed by `DefinitionId`. All or none for a definition that is not wordwise.
    live_words: Vec<BusWords>,
    /// The live parts of each result, indexed by `NodeId` and cycle.
    live_parts: Vec<[ResultParts; 4]>,
}

impl Liveness {
    pub fn compute(graph: &DataflowGraph, live_out: &LiveOut) -> Liveness {
        Liveness::propagate_liveness(graph, live_out, |_| {})
    }

    /// The words whose initial contents can affect an observable result.
    pub fn find_live_in(graph: &DataflowGraph, live_out: &LiveOut) -> LiveOut {
        let mut ranges = Vec::new();
        Liveness::propagate_liveness(graph, live_out, |range| ranges.push(range));
        LiveOut::from_ranges(ranges)
    }

    fn propagate_liveness(
        graph: &DataflowGraph,
        live_out: &LiveOut,
        mut visit_live_in: impl FnMut(WordRange),
    ) -> Liveness {
        let mut liveness = Liveness {
            live_words: vec![BusWords::NONE; graph.definition_count()],
            live_parts: vec![[ResultParts::NONE; 4]; graph.node_count()],
        };
        for (range, origin) in live_out.ranges().iter().flat_map(|&range| graph.list_final_origins(range)) {
            match origin {
                Origin::Definition(id) => liveness.mark_words(graph, id, range.to_range()),
                Origin::Initial => visit_live_in(range),
                Origin::Idle => {}
            }
        }
        for node in graph.iter_node_ids().rev() {
            liveness.propagate_node(graph, node, &mut visit_live_in);
        }
        liveness
    }

    fn propagate_node(
        &mut self,
        graph: &DataflowGraph,
        node: NodeId,
        visit_live_in: &mut impl FnMut(WordRange),
    ) {
        let mut parts = [ResultParts::NONE; 4];
        let mut has_live_definition = false;
        if graph.get_node(node).kind == NodeKind::Get {
            parts[0].words = BusWords::ALL;
            has_live_definition = true;
        }
        if graph.get_operation(node).is_host_output {
            for (id, _) in graph.iter_definitions(node) {
                self.live_words[id.index()] = BusWords::ALL;
            }
        }
        // In reverse, since a partial write can preserve what an earlier cycle of the same node wrote.
        for (id, definition) in graph.iter_definitions(node).rev() {
            let words = self.get_live_words(id);
            if words.is_empty() {
                continue;
            }
            has_live_definition = true;
            parts[definition.cycle.index()] |=
                ResultParts { words: definition.parts.words & words, ..definition.parts };
            for preserved in graph.get_preserved_uses(id) {
                self.mark_use(graph, preserved, words, visit_live_in);
            }
        }
        if !has_live_definition {
            return;
        }
        self.live_parts[node.index()] = parts;
        for input in graph.get_uses(node) {
            let words = self.get_needed_words(graph, input);
            if !words.is_empty() {
                self.mark_use(graph, input, words, visit_live_in);
            }
        }
    }

    fn mark_use(
        &mut self,
        graph: &DataflowGraph,
        input: &Use,
        words: BusWords,
        visit_live_in: &mut impl FnMut(WordRange),
    ) {
        match input.origin {
            Origin::Definition(id) => self.mark_words(graph, id, input.select_words(words)),
            Origin::Initial if input.is_on_bus() => {
                input
                    .select_words(words)
                    .for_each(|start| visit_live_in(WordRange { start, len: 1, ..input.range }));
            }
            Origin::Initial => visit_live_in(input.range),
            Origin::Idle => {}
        }
    }

    #[inline]
    fn mark_words(&mut self, graph: &DataflowGraph, id: DefinitionId, mut words: impl Iterator<Item = u32>) {
        let definition = graph.get_definition(id);
        if definition.is_wordwise() {
            self.live_words[id.index()] |= words.map(|word| definition.find_bus_position(word)).collect();
        } else if words.next().is_some() {
            self.live_words[id.index()] = BusWords::ALL;
        }
    }

    /// The bus positions of `input` that can affect an observable result: all or none if `input` is not on
    /// the bus. `input` must come from `DataflowGraph::get_uses`.
    pub fn get_needed_words(&self, graph: &DataflowGraph, input: &Use) -> BusWords {
        if let UseRole::WriteMask(index) | UseRole::DestinationAddress(index) = input.role {
            let is_governed = |definition: &Definition| {
                definition.role == DefinitionRole::Destination(index) && definition.cycle == input.cycle
            };
            let mut definitions = graph.iter_definitions(input.node);
            let is_live =
                definitions.any(|(id, definition)| is_governed(definition) && self.is_definition_live(id));
            return if is_live { BusWords::ALL } else { BusWords::NONE };
        }
        let (operation, parts) = (graph.get_operation(input.node), &self.live_parts[input.node.index()]);
        let cycles = Cycle::ALL.into_iter().filter(|&cycle| input.applies_to(cycle));
        cycles.fold(BusWords::NONE, |words, cycle| {
            words | operation.get_needed_words(input, cycle, parts[cycle.index()])
        })
    }

    /// Whether `node` is a `d get` or has a live definition.
    pub fn is_node_live(&self, graph: &DataflowGraph, node: NodeId) -> bool {
        graph.get_node(node).kind == NodeKind::Get
            || graph.iter_definitions(node).any(|(id, _)| self.is_definition_live(id))
    }

    /// The cycles in which any part of the result of `node` is live.
    pub fn get_live_cycles(&self, node: NodeId) -> Cycles {
        Cycles::from_predicate(|cycle| !self.get_live_result(node, cycle).is_empty())
    }

    pub fn get_live_result(&self, node: NodeId, cycle: Cycle) -> ResultParts {
        self.live_parts[node.index()][cycle.index()]
    }

    pub fn is_definition_live(&self, id: DefinitionId) -> bool {
        !self.get_live_words(id).is_empty()
    }

    /// The live bus positions of definition `id`: all or none if the definition is not wordwise.
    pub fn get_live_words(&self, id: DefinitionId) -> BusWords {
        self.live_words[id.index()]
    }

    /// The bus positions of a source that are live, including those that a short operand fills with zeros.
    pub fn get_needed_source_words(
        &self,
        graph: &DataflowGraph,
        node: NodeId,
        source: usize,
        cycle: Cycle,
    ) -> BusWords {
        graph.get_operation(node).get_needed_source_words(source, cycle, self.get_live_result(node, cycle))
    }

    pub fn is_destination_live(&self, graph: &DataflowGraph, node: NodeId, destination: usize) -> bool {
        let role = DefinitionRole::Destination(destination as u8);
        graph
            .iter_definitions(node)
            .any(|(id, definition)| definition.role == role && self.is_definition_live(id))
    }
}
