//! One version of the program under optimization, with the analyses that every pass reads.

use super::occupancy::{OPERAND_MEMORIES, Occupancy};
use crate::analysis::dataflow::{
    Addressing, BusWords, DataflowGraph, Dependence, LiveOut, Liveness, NodeId, NodeKind, ValueNumbers,
    find_dependences,
};
use crate::analysis::find_completing_waits;
use crate::isa::IssueSlot;
use crate::isa::{Cycle, Expression, Memory, Program, Statement, StatementKind};
use crate::source::{Edit, SourceText, Span, apply_edits};
use crate::syntax;
use std::ops::Range;
use std::sync::OnceLock;

/// The number of bytes at each end of the source text that must not change.
#[derive(Clone, Copy, Debug, Default)]
pub struct Margins {
    pub prefix_bytes: usize,
    pub suffix_bytes: usize,
}

pub struct AnalyzedProgram<'a> {
    pub source: SourceText,
    pub program: Program,
    pub graph: DataflowGraph,
    pub numbers: ValueNumbers,
    pub live_out: &'a LiveOut,
    pub margins: Margins,
    /// For each MV statement, the index of the `wait` statement at which it is known to be complete.
    pub completing_waits: Vec<Option<usize>>,
    /// The memories that are accessed through T, a base register or `j`.
    pub indirect_memories: Vec<Memory>,
    pub has_turnaround_read: bool,
    liveness: OnceLock<Liveness>,
    occupancy: OnceLock<Occupancy>,
    fixed_dependences: OnceLock<Vec<Dependence>>,
}

impl<'a> AnalyzedProgram<'a> {
    pub fn new(source: SourceText, live_out: &'a LiveOut, margins: Margins) -> AnalyzedProgram<'a> {
        let program = syntax::parse_source_text(&source).program;
        let graph = DataflowGraph::build(&program);
        let has_turnaround_read = program
            .iter_expressions()
            .any(|(_, expression)| IssueSlot::from_op(&expression.op) == IssueSlot::Turnaround);
        AnalyzedProgram {
            has_turnaround_read,
            numbers: ValueNumbers::compute(&program, &graph),
            completing_waits: find_completing_waits(&program),
            indirect_memories: find_indirect_memories(&graph),
            liveness: OnceLock::new(),
            occupancy: OnceLock::new(),
            fixed_dependences: OnceLock::new(),
            source,
            program,
            graph,
            live_out,
            margins,
        }
    }

    /// Applies `edits` to the source text, and analyzes the result.
    pub fn apply_edits(&self, edits: &[Edit]) -> AnalyzedProgram<'a> {
        let source = SourceText::new(self.source.name(), apply_edits(self.source.text(), edits));
        AnalyzedProgram::new(source, self.live_out, self.margins)
    }

    pub fn get_score(&self) -> u64 {
        self.program.score().total()
    }

    pub fn statements(&self) -> &[Statement] {
        self.program.statements()
    }

    pub fn liveness(&self) -> &Liveness {
        self.liveness.get_or_init(|| Liveness::compute(&self.graph, self.live_out))
    }

    pub fn occupancy(&self) -> &Occupancy {
        self.occupancy.get_or_init(|| Occupancy::compute(&self.graph, self.live_out))
    }

    /// The dependences from `statements` through the memories for which a read has no other route.
    pub fn select_fixed_dependences(&self, statements: Range<usize>) -> &[Dependence] {
        let dependences = self.fixed_dependences.get_or_init(|| {
            find_dependences(&self.graph, |memory| {
                !OPERAND_MEMORIES.contains(&memory) && !memory.is_forwarding() && memory != Memory::Turnaround
            })
        });
        let count_before = |statement| {
            dependences.partition_point(|dependence| self.get_statement_index(dependence.from) < statement)
        };
        &dependences[count_before(statements.start)..count_before(statements.end)]
    }

    /// Computes the analyses that scheduling needs.
    pub fn prepare_scheduling(&self) {
        rayon::join(|| self.liveness(), || (self.occupancy(), self.select_fixed_dependences(0..0)));
    }

    /// The largest index of a `wait` that completes an MV issued before `statement`; `usize::MAX` if such an
    /// MV is never awaited, and `None` if there is no such MV.
    pub fn find_last_completion(&self, statement: usize) -> Option<usize> {
        let earlier = self.statements()[..statement].iter().zip(&self.completing_waits);
        let transfers = earlier.filter(|(statement, _)| matches!(statement.kind, StatementKind::Mv(_)));
        transfers.map(|(_, wait)| wait.unwrap_or(usize::MAX)).max()
    }

    /// The span of the source text that may change.
    pub fn get_editable_span(&self) -> Span {
        Span::from(self.margins.prefix_bytes..self.source.text().len() - self.margins.suffix_bytes)
    }

    /// The indices of the statements that may change.
    pub fn get_editable_statements(&self) -> Range<usize> {
        let span = self.get_editable_span();
        let count_before =
            |offset| self.statements().partition_point(|statement| statement.span.start < offset);
        count_before(span.start)..count_before(span.end)
    }

    /// The expressions of a statement, each with its node.
    pub fn iter_expressions(
        &self,
        statement: usize,
    ) -> impl DoubleEndedIterator<Item = (NodeId, &Expression)> {
        let nodes = self.graph.iter_statement_nodes(statement);
        nodes.filter_map(|node| Some((node, self.graph.get_node(node).get_expression(&self.program)?)))
    }

    pub fn get_statement_index(&self, node: NodeId) -> usize {
        self.graph.get_node(node).statement as usize
    }

    /// False if `node` is an implicit write whose result is dead. Callers ignore the reads of such a node.
    pub fn is_effective(&self, node: NodeId) -> bool {
        !matches!(self.graph.get_node(node).kind, NodeKind::Implicit(_))
            || self.liveness().is_node_live(&self.graph, node)
    }

    /// The result words of `node` that are live in any cycle. Scheduling preserves them in all four cycles,
    /// so that cycles with equal values are interchangeable.
    pub fn get_preserved_words(&self, node: NodeId) -> BusWords {
        let live_words =
            Cycle::ALL.into_iter().map(|cycle| self.liveness().get_live_result(node, cycle).words);
        live_words.fold(BusWords::NONE, |all, words| all | words)
    }

    /// The bus words of operand `source` of `node` that are live in any cycle.
    pub fn get_needed_words(&self, node: NodeId, source: usize) -> BusWords {
        let get_words = |cycle| self.liveness().get_needed_source_words(&self.graph, node, source, cycle);
        Cycle::ALL.into_iter().map(get_words).fold(BusWords::NONE, |all, words| all | words)
    }

    /// Whether the preserved result words of `node` are equal in all four cycles.
    pub fn is_cycle_invariant(&self, node: NodeId) -> bool {
        let get_word = |cycle, word: usize| self.numbers.get_result_numbers(node, cycle).words[word];
        let mut words = self.get_preserved_words(node).iter();
        words.all(|word| {
            Cycle::ALL.into_iter().all(|cycle| get_word(cycle, word) == get_word(Cycle::FIRST, word))
        })
    }
}

fn find_indirect_memories(graph: &DataflowGraph) -> Vec<Memory> {
    let mut memories = Vec::new();
    for node in graph.iter_node_ids() {
        let reads = graph.get_uses(node).iter().map(|input| (input.range.memory, input.addressing));
        let writes = graph.iter_definitions(node).map(|(_, write)| (write.range.memory, write.addressing));
        for (memory, addressing) in reads.chain(writes) {
            let is_base_register = memory.get_port_memory() != memory;
            if (addressing != Addressing::Direct || is_base_register)
                && !memories.contains(&memory.get_port_memory())
            {
                memories.push(memory.get_port_memory());
            }
        }
    }
    memories
}
