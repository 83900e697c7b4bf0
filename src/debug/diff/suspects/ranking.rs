//! Scores each expression by the evidence against it.

use super::irregularity::find_irregularities;
use super::reach::{OutputReach, OutputSet};
use crate::analysis::dataflow::{
    Addressing, DataflowGraph, DeadReason, LiveOut, NodeId, NodeKind, Origin, Use, WordRange, find_dead_code,
};
use crate::debug::diff::operand::{DiffOperand, OperandInfo, list_operands};
use crate::debug::diff::run::append_suffix;
use crate::isa::{Cycle, Memory, Program};
use crate::judge::{Testcase, Verdict};
use crate::source::Span;
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// Maximum number of listed suspects.
const MAX_SUSPECTS: usize = 20;
/// Minimum score of evidence that is rare in correct programs.
const MIN_SPECIFIC_SCORE: f64 = 1.0;
/// Minimum score margin over the second suspect for `is_strong`.
const STRONG_MARGIN: f64 = 0.5;

/// The weight of each kind of evidence. Affecting exactly the mismatched outputs scores 1.
mod weight {
    pub const DEAD_RESULT: f64 = 1.25;
    /// Multiplied by the correlation of the read with the mismatched outputs.
    pub const UNWRITTEN_READ: f64 = 0.4;
    /// Like `UNWRITTEN_READ`, for an uninitialized mask entry, which blocks every write.
    pub const UNWRITTEN_MASK: f64 = 1.4;
    pub const BLOCKED_STORE: f64 = 2.0;
    pub const ENCLOSED_IRREGULARITY: f64 = 1.5;
    pub const OUTER_IRREGULARITY: f64 = 0.3;
}

#[derive(Clone, Debug, PartialEq)]
pub struct Suspect {
    pub line: u32,
    pub statement: usize,
    /// The operand or expression that `reason` is about.
    pub span: Span,
    /// The evidence with the highest score.
    pub reason: SuspectReason,
    /// Whether `reason` is rare in correct programs.
    pub is_specific: bool,
    /// Whether `is_specific` holds and the score exceeds that of the second suspect by `STRONG_MARGIN`.
    pub is_strong: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SuspectReason {
    /// Nothing reads the result, and it is not an output.
    UnreadResult,
    /// The stored value is overwritten before any read. `line` is the last overwriting line.
    OverwrittenStore { line: u32 },
    /// The expression reads an uninitialized word, and affects a mismatched output.
    UnwrittenRead(WordRange),
    /// The mask blocks the only write of a word on which a mismatched output depends.
    BlockedStore(WordRange),
    /// One operand or the opcode deviates from the other iterations of an unrolled loop, such as `line`.
    Irregular { line: u32 },
    /// The expression affects mismatched outputs, and if `feeds_matches` is true, also matching ones.
    FeedsMismatches { feeds_matches: bool },
}

/// Returns the suspects, most likely first. `verdict` is the result of running `program` on `testcase`.
pub fn rank_suspects(program: &Program, testcase: &Testcase, verdict: &Verdict) -> Vec<Suspect> {
    if verdict.mismatches.is_empty() {
        return Vec::new();
    }
    let whole_program = append_suffix(program.clone(), Some(testcase));
    let graph = DataflowGraph::build(&whole_program);
    rank_suspects_in_graph(&whole_program, &graph, program.statements().len(), testcase, verdict)
}

/// Like `rank_suspects`, with a prebuilt `graph`. In `program`, the testcase's suffix program starts at index
/// `statement_count`.
pub(in crate::debug::diff) fn rank_suspects_in_graph(
    program: &Program,
    graph: &DataflowGraph,
    statement_count: usize,
    testcase: &Testcase,
    verdict: &Verdict,
) -> Vec<Suspect> {
    let sample = OutputSample::new(testcase, verdict);
    let reach = OutputReach::compute(graph, &sample.words);
    let mut table = ScoreTable { program, graph, entries: FxHashMap::default() };

    for node in graph.iter_node_ids().filter(|node| reach.nodes[node.index()] & sample.mismatches != 0) {
        let outputs = reach.nodes[node.index()];
        let reason = SuspectReason::FeedsMismatches { feeds_matches: outputs & !sample.mismatches != 0 };
        table.add_evidence(node, None, reason, sample.compute_correlation(outputs));
    }
    for dead in find_dead_code(graph, &sample.live_out) {
        let reason = match dead.reason {
            DeadReason::Unread => SuspectReason::UnreadResult,
            DeadReason::Overwritten { by } => SuspectReason::OverwrittenStore { line: table.get_line(by) },
            DeadReason::ReachesNoOutput => continue,
        };
        table.add_evidence(
            dead.node,
            dead.destination.map(DiffOperand::Destination),
            reason,
            weight::DEAD_RESULT,
        );
    }
    let unwritten_reads = list_unwritten_reads(&reach, testcase, sample.mismatches);
    for reads in unwritten_reads.chunk_by(|a, b| a.0.node == b.0.node) {
        let (input, word, _) = reads[0];
        let weight =
            if word.memory == Memory::Mask { weight::UNWRITTEN_MASK } else { weight::UNWRITTEN_READ };
        let score =
            weight * sample.compute_correlation(reads.iter().fold(0, |outputs, read| outputs | read.2));
        table.add_evidence(
            input.node,
            DiffOperand::from_use(input.role),
            SuspectReason::UnwrittenRead(word),
            score,
        );
    }
    let is_unwritten = |word: &&WordRange| {
        graph.list_final_origins(**word).iter().all(|(_, origin)| *origin == Origin::Initial)
    };
    let missing_outputs = sample.mismatched_words.iter().filter(is_unwritten).map(|&word| (word, None));
    let missing_words =
        unwritten_reads.iter().map(|&(input, word, _)| (word, Some(input.node))).chain(missing_outputs);
    for (node, operand, word) in find_blocked_stores(program, graph, missing_words) {
        table.add_evidence(node, Some(operand), SuspectReason::BlockedStore(word), weight::BLOCKED_STORE);
    }
    for irregularity in find_irregularities(program, graph, |node| table.entries.contains_key(&node)) {
        let score =
            if irregularity.is_enclosed { weight::ENCLOSED_IRREGULARITY } else { weight::OUTER_IRREGULARITY };
        table.add_evidence(
            irregularity.node,
            None,
            SuspectReason::Irregular { line: table.get_line(irregularity.reference_node) },
            score,
        );
    }
    table.list_suspects(statement_count)
}

/// The reads of uninitialized words that affect one of `mismatched_outputs`.
fn list_unwritten_reads(
    reach: &OutputReach,
    testcase: &Testcase,
    mismatched_outputs: OutputSet,
) -> Vec<(Use, WordRange, OutputSet)> {
    let elements = testcase.inputs().iter().flat_map(|tensor| tensor.iter_elements());
    let inputs = LiveOut::from_cells(elements.map(|element| (element.cell(), element.get_half_words())));
    let is_unwritten = |(input, word, outputs): &(Use, WordRange, OutputSet)| {
        let is_named = !word.memory.is_forwarding()
            && !matches!(word.memory, Memory::Turnaround | Memory::MatrixX | Memory::MatrixY);
        is_named
            && outputs & mismatched_outputs != 0
            && input.addressing != Addressing::Indirect
            && !inputs.contains(word.memory, word.start)
    };
    reach.initial_reads.iter().copied().filter(is_unwritten).collect()
}

/// Returns `(node, destination, word)` for each store whose constant mask blocks a write to `missing_words`.
/// Each missing word is paired with its reader, or with `None` if it is an output.
fn find_blocked_stores(
    program: &Program,
    graph: &DataflowGraph,
    missing_words: impl Iterator<Item = (WordRange, Option<NodeId>)>,
) -> Vec<(NodeId, DiffOperand, WordRange)> {
    let readers = missing_words.map(|(word, reader)| ((word.memory, word.start), reader)).into_group_map();
    let find_blocked_word = |node: NodeId, info: &OperandInfo| {
        let (mask, placement) = (info.mask?, info.placement);
        let memory = placement.memory.filter(|memory| memory.is_word_addressed() && placement.form == 0)?;
        let blocked_cycles =
            Cycle::ALL.into_iter().filter(|&cycle| mask.get_constant_flag(cycle) == Some(false));
        // A mask that is not double long never blocks the low long word.
        let len = if mask.double_long { placement.len } else { placement.len.min(2) };
        let mut words =
            blocked_cycles.flat_map(|cycle| (placement.starts[cycle.index()]..).take(len as usize));
        let is_read_later = |reader: &Option<NodeId>| reader.is_none_or(|reader| reader > node);
        let word = words.find(|&word| {
            readers.get(&(memory, word)).is_some_and(|readers| readers.iter().any(is_read_later))
        })?;
        Some((node, info.operand, WordRange::new(memory, word, 1)))
    };
    let find_in_node = |node| {
        list_operands(program, graph.get_node(node)).iter().find_map(|info| find_blocked_word(node, info))
    };
    graph.iter_node_ids().filter_map(find_in_node).collect()
}

/// Up to 64 words of the output, sampled evenly from the mismatched and from the matching words.
struct OutputSample {
    words: Vec<WordRange>,
    /// The subset of `words` that mismatch in some PE.
    mismatches: OutputSet,
    /// All mismatched words, including those outside the sample.
    mismatched_words: Vec<WordRange>,
    /// All words of the output.
    live_out: LiveOut,
}

impl OutputSample {
    fn new(testcase: &Testcase, verdict: &Verdict) -> OutputSample {
        let tensor = testcase.output();
        let locate = |ordinal| {
            let element = tensor.get_element(ordinal);
            WordRange::from_cell(element.cell(), element.get_half_words())
        };
        let mut words =
            (0..tensor.iter_elements().len()).map(|ordinal| (locate(ordinal), true)).collect_vec();
        for mismatch in &verdict.mismatches {
            words[mismatch.element].1 = false;
        }
        // Of the elements in one word, a mismatch sorts first and is retained.
        words.dedup();
        words.sort_unstable();
        words.dedup_by_key(|(word, _)| *word);
        let [mismatched_words, matching_words]: [Vec<WordRange>; 2] = [false, true].map(|selected| {
            words.iter().filter(|(_, is_match)| *is_match == selected).map(|&(word, _)| word).collect()
        });
        let capacity = OutputSet::BITS as usize;
        let mismatch_count =
            mismatched_words.len().min((capacity / 2).max(capacity.saturating_sub(matching_words.len())));
        let match_count = matching_words.len().min(capacity - mismatch_count);
        let spread = |words: &[WordRange], count: usize| {
            (0..count).map(|index| words[index * words.len() / count]).collect_vec()
        };
        OutputSample {
            words: [spread(&mismatched_words, mismatch_count), spread(&matching_words, match_count)].concat(),
            mismatches: OutputSet::MAX.unbounded_shr((capacity - mismatch_count) as u32),
            mismatched_words,
            live_out: LiveOut::from_ranges(words.into_iter().map(|(word, _)| word)),
        }
    }

    /// The Ochiai coefficient of `outputs` and `mismatches`: 1 if the sets are equal, 0 if they are disjoint.
    fn compute_correlation(&self, outputs: OutputSet) -> f64 {
        let product = outputs.count_ones() * self.mismatches.count_ones();
        f64::from((outputs & self.mismatches).count_ones()) / f64::from(product.max(1)).sqrt()
    }
}

struct ScoreTable<'a> {
    program: &'a Program,
    graph: &'a DataflowGraph,
    entries: FxHashMap<NodeId, ScoreEntry>,
}

struct ScoreEntry {
    score: f64,
    /// The strongest evidence and its score. `FeedsMismatches` counts as the weakest.
    reason: SuspectReason,
    reason_score: f64,
    operand: Option<DiffOperand>,
}

impl ScoreTable<'_> {
    fn add_evidence(
        &mut self,
        node: NodeId,
        operand: Option<DiffOperand>,
        reason: SuspectReason,
        score: f64,
    ) {
        if score == 0.0 || !matches!(self.graph.get_node(node).kind, NodeKind::Expression(_) | NodeKind::Mv) {
            return;
        }
        let reason_score = if matches!(reason, SuspectReason::FeedsMismatches { .. }) { 0.0 } else { score };
        let entry =
            self.entries.entry(node).or_insert(ScoreEntry { score: 0.0, reason, reason_score, operand });
        entry.score += score;
        if reason_score > entry.reason_score {
            entry.reason = reason;
            entry.reason_score = reason_score;
            entry.operand = operand;
        }
    }

    fn get_line(&self, node: NodeId) -> u32 {
        self.program.statements()[self.graph.get_node(node).statement as usize].line
    }

    /// One suspect for each of the first `statement_count` statements. Of equal scores the later line comes
    /// first, since it is nearer to the outputs.
    fn list_suspects(&self, statement_count: usize) -> Vec<Suspect> {
        let get_statement = |node: NodeId| self.graph.get_node(node).statement as usize;
        let ranked: Vec<(&NodeId, &ScoreEntry)> = (self.entries.iter())
            .filter(|(node, _)| get_statement(**node) < statement_count)
            .sorted_by(|a, b| b.1.score.total_cmp(&a.1.score).then(b.0.cmp(a.0)))
            .unique_by(|(node, _)| get_statement(**node))
            .take(MAX_SUSPECTS)
            .collect();
        let second_score = ranked.get(1).map_or(0.0, |(_, entry)| entry.score);
        let convert = |&(&id, entry): &(&NodeId, &ScoreEntry)| {
            let (node, statement) = (self.graph.get_node(id), &self.program.statements()[get_statement(id)]);
            let operand = list_operands(self.program, node)
                .into_iter()
                .find(|info| Some(info.operand) == entry.operand);
            let expression_span =
                node.get_expression(self.program).map_or(statement.span, |expression| expression.span);
            Suspect {
                line: statement.line,
                statement: get_statement(id),
                span: operand.map_or(expression_span, |info| info.span),
                reason: entry.reason,
                is_specific: entry.reason_score >= MIN_SPECIFIC_SCORE,
                is_strong: entry.reason_score >= MIN_SPECIFIC_SCORE
                    && entry.score >= second_score + STRONG_MARGIN,
            }
        };
        ranked.iter().map(convert).collect()
    }
}
