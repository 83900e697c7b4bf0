//! Computes the outputs that each node and each read can affect.

use crate::analysis::dataflow::{BusWords, DataflowGraph, NodeId, Origin, ResultParts, Use, WordRange};
use crate::debug::diff::operand::is_store_control;
use crate::isa::Cycle;

/// A set of sampled outputs, one bit each.
pub(super) type OutputSet = u64;

pub(super) struct OutputReach {
    /// The outputs that each node can affect, indexed by `NodeId`.
    pub nodes: Vec<OutputSet>,
    /// The words that are read before any write, with the outputs that each read affects.
    pub initial_reads: Vec<(Use, WordRange, OutputSet)>,
    /// The affected outputs, by definition and bus position. A non-wordwise definition uses position 0.
    definitions: Vec<[OutputSet; 4]>,
}

impl OutputReach {
    /// A backward liveness analysis with one bit for each of `outputs`, of which there are at most 64.
    pub fn compute(graph: &DataflowGraph, outputs: &[WordRange]) -> OutputReach {
        let mut reach = OutputReach {
            nodes: vec![0; graph.node_count()],
            initial_reads: Vec::new(),
            definitions: vec![[0; 4]; graph.definition_count()],
        };
        for (index, &output) in outputs.iter().enumerate() {
            for (range, origin) in graph.list_final_origins(output) {
                reach.mark_words(graph, origin, range.to_range(), 1 << index);
            }
        }
        for node in graph.iter_node_ids().rev() {
            reach.propagate_node(graph, node);
        }
        reach
    }

    fn propagate_node(&mut self, graph: &DataflowGraph, node: NodeId) {
        // Indexed by cycle: the four words of the result, then its flags.
        let mut results = [[0; 5]; 4];
        for (id, definition) in graph.iter_definitions(node).rev() {
            let sets = self.definitions[id.index()];
            let any_word = sets.iter().fold(0, |all, set| all | set);
            if any_word == 0 {
                continue;
            }
            self.nodes[node.index()] |= any_word;
            let result = &mut results[definition.cycle.index()];
            for word in definition.parts.words.iter() {
                result[word] |= if definition.is_wordwise() { sets[word] } else { any_word };
            }
            result[4] |= if definition.parts.flags { any_word } else { 0 };
            for preserved in graph.get_preserved_uses(id) {
                for word in if preserved.is_on_bus() { 0..4 } else { 0..1 } {
                    self.mark_words(
                        graph,
                        preserved.origin,
                        preserved.select_words(BusWords::from_word(word)),
                        sets[word],
                    );
                }
            }
            for input in graph.get_uses(node).iter().filter(|input| is_store_control(input, definition)) {
                self.mark_use(graph, input, BusWords::ALL, any_word);
            }
        }
        for cycle in Cycle::ALL {
            for (index, &outputs) in
                results[cycle.index()].iter().enumerate().filter(|&(_, &outputs)| outputs != 0)
            {
                let parts = if index < 4 {
                    ResultParts::from_words(BusWords::from_word(index))
                } else {
                    ResultParts::FLAGS
                };
                for input in graph.get_uses(node).iter().filter(|input| input.applies_to(cycle)) {
                    self.mark_use(
                        graph,
                        input,
                        graph.get_operation(node).get_needed_words(input, cycle, parts),
                        outputs,
                    );
                }
            }
        }
    }

    fn mark_use(&mut self, graph: &DataflowGraph, input: &Use, words: BusWords, outputs: OutputSet) {
        if words.is_empty() {
            return;
        }
        self.mark_words(graph, input.origin, input.select_words(words), outputs);
        if input.origin == Origin::Initial
            && let Some(start) = input.select_words(words).next()
        {
            self.initial_reads.push((*input, WordRange { start, len: 1, ..input.range }, outputs));
        }
    }

    fn mark_words(
        &mut self,
        graph: &DataflowGraph,
        origin: Origin,
        words: impl Iterator<Item = u32>,
        outputs: OutputSet,
    ) {
        let Some(id) = origin.as_definition() else { return };
        let (definition, sets) = (graph.get_definition(id), &mut self.definitions[id.index()]);
        if definition.is_wordwise() {
            words.for_each(|word| sets[definition.find_bus_position(word)] |= outputs);
        } else {
            sets[0] |= outputs;
        }
    }
}
