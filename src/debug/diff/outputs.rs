//! The observable results that differ between two runs.

use super::alignment::Alignment;
use super::cause::OutputDifference;
use super::run::{Piece, RecordedRun};
use crate::analysis::dataflow::{LiveOut, NodeId, WordRange};
use crate::isa::{Cell, Level, Memory, Pe, Scope};
use crate::judge::{Testcase, Verdict};
use crate::sim::Board;
use itertools::{EitherOrBoth, Itertools};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct DifferingOutputs {
    pub outputs: Vec<OutputDifference>,
    /// Indexed by output: its index in `roots`. `None` for an output that is not traced.
    pub root_indexes: Vec<Option<usize>>,
    /// The starting points of the trace. Many elements of a tensor can share one root.
    pub roots: Vec<Root>,
    pub mismatch_counts: Option<[usize; 2]>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Root {
    /// Words whose final contents differ.
    Memory(WordRange),
    /// The old and the new `d get` node. `None` if that program lacks the statement.
    Dump(Option<NodeId>, Option<NodeId>),
}

impl DifferingOutputs {
    /// Collects the differing output elements of `testcase`. If any are new mismatches, only those are
    /// traced.
    pub fn from_testcase(old: &RecordedRun, new: &RecordedRun, testcase: &Testcase) -> DifferingOutputs {
        let tensor = testcase.output();
        let [old_verdict, new_verdict] = [old, new].map(|run| Verdict::of(tensor, &run.final_board));
        let is_new_mismatch =
            |ordinal| new_verdict.mismatch(ordinal).is_some() && old_verdict.mismatch(ordinal).is_none();
        let has_new_mismatch =
            new_verdict.mismatches.iter().any(|mismatch| is_new_mismatch(mismatch.element));
        let mut differing = DifferingOutputs {
            mismatch_counts: Some([old_verdict.wrong(), new_verdict.wrong()]),
            ..Default::default()
        };
        let mut root_indexes: FxHashMap<WordRange, usize> = FxHashMap::default();
        for (element, (&old_bits, &new_bits)) in
            tensor.iter_elements().zip(old_verdict.actual.iter().zip(&new_verdict.actual))
        {
            if old_bits == new_bits {
                continue;
            }
            let mut range = WordRange::from_cell(element.cell(), element.get_half_words());
            // Narrow a 64-bit element to one word if only that word differs.
            if range.len == 2 && (old_bits ^ new_bits) >> 32 == 0 {
                range = WordRange { start: range.start + 1, len: 1, ..range };
            } else if range.len == 2 && (old_bits ^ new_bits) as u32 == 0 {
                range.len = 1;
            }
            let root_index = (!has_new_mismatch || is_new_mismatch(element.ordinal())).then(|| {
                *root_indexes.entry(range).or_insert_with(|| {
                    differing.roots.push(Root::Memory(range));
                    differing.roots.len() - 1
                })
            });
            differing.outputs.push(OutputDifference::Element {
                ordinal: element.ordinal(),
                old_bits,
                new_bits,
            });
            differing.root_indexes.push(root_index);
        }
        differing
    }

    /// The words of `live_out` whose final contents differ.
    pub fn from_memory(old: &RecordedRun, new: &RecordedRun, live_out: &LiveOut) -> DifferingOutputs {
        let mut differing = DifferingOutputs::default();
        let boards = BoardPair::new(&old.final_board, &new.final_board);
        for &range in live_out.ranges() {
            let is_unproved = |(old_piece, new_piece): &(Piece, Piece)| {
                let hash = |run: &RecordedRun, piece: &Piece| {
                    run.symbolic.hash_range(&run.graph, piece.range, piece.origin, 0)
                };
                hash(old, old_piece) != hash(new, new_piece)
            };
            let runs = pair_final_pieces(old, new, range).into_iter().filter(is_unproved).flat_map(
                |(old_piece, piece)| {
                    let writers = [(old, old_piece), (new, piece)]
                        .map(|(run, piece)| run.find_definition(piece).map(|write| write.node));
                    boards.find_differing_runs(piece.range).into_iter().map(move |words| (words, writers))
                },
            );
            // Adjacent words count as one output if the same lines write them.
            let merge = |(words, writers): (WordRange, _), (next, next_writers): (WordRange, _)| {
                if (words.end(), words.units, writers) == (next.start, next.units, next_writers) {
                    Ok((WordRange { len: words.len + next.len, ..words }, writers))
                } else {
                    Err(((words, writers), (next, next_writers)))
                }
            };
            for (words, _) in runs.coalesce(merge) {
                differing.add_output(OutputDifference::Memory(words), Root::Memory(words));
            }
        }
        differing
    }

    /// Puts the `d get` statements whose text differs before the other outputs.
    pub fn prepend_dumps(&mut self, old: &RecordedRun, new: &RecordedRun, alignment: &Alignment) {
        let rest = std::mem::take(self);
        let [old_hashes, new_hashes]: [FxHashMap<NodeId, u64>; 2] =
            [old, new].map(|run| run.dumps.iter().copied().collect());
        let mut pairs = Vec::new();
        for &(node, hash) in &new.dumps {
            let old_node = alignment.get_old_node(node);
            if old_node.is_none_or(|old_node| old_hashes[&old_node] != hash) {
                pairs.push((old_node, Some(node)));
            }
        }
        let lost = old.dumps.iter().filter(|(node, _)| {
            alignment.get_new_node(*node).is_none_or(|node| !new_hashes.contains_key(&node))
        });
        pairs.extend(lost.map(|&(node, _)| (Some(node), None)));
        if pairs.is_empty() {
            // The dumps have equal text but a different order: report the first moved dump.
            let first_moved =
                old.dumps.iter().zip(&new.dumps).find(|(old_dump, new_dump)| old_dump.1 != new_dump.1);
            pairs.extend(first_moved.map(|(_, &(node, _))| (alignment.get_old_node(node), Some(node))));
        }
        for (old_node, new_node) in pairs {
            let old_line = old_node.map(|node| old.get_statement(node).line);
            let line = new_node.map(|node| new.get_statement(node).line);
            self.add_output(OutputDifference::Dump { old_line, line }, Root::Dump(old_node, new_node));
        }
        for (output, root) in rest.outputs.into_iter().zip(rest.roots) {
            self.add_output(output, root);
        }
    }

    fn add_output(&mut self, output: OutputDifference, root: Root) {
        self.outputs.push(output);
        self.root_indexes.push(Some(self.roots.len()));
        self.roots.push(root);
    }
}

/// Whether the `d get` statements of two runs print the same text.
pub(super) fn have_equal_dumps(old: &RecordedRun, new: &RecordedRun) -> bool {
    let mut pairs = old.dumps.iter().zip_longest(&new.dumps);
    pairs.all(|pair| matches!(pair, EitherOrBoth::Both(old_dump, new_dump) if old_dump.1 == new_dump.1))
}

/// Splits `range` into pieces that have one final origin in each program.
pub(super) fn pair_final_pieces(
    old: &RecordedRun,
    new: &RecordedRun,
    range: WordRange,
) -> Vec<(Piece, Piece)> {
    let mut pairs = Vec::new();
    for (new_part, new_origin) in new.graph.list_final_origins(range) {
        for (part, old_origin) in old.graph.list_final_origins(new_part) {
            pairs.extend(
                Piece::split_range(part, old_origin).map(|old| (old, Piece { origin: new_origin, ..old })),
            );
        }
    }
    pairs
}

struct BoardPair<'a> {
    old: &'a Board,
    new: &'a Board,
    /// The first PE of one representative L1B for each distinct pair of old and new equivalence classes.
    distinct_l1bs: Vec<Pe>,
}

impl<'a> BoardPair<'a> {
    fn new(old: &'a Board, new: &'a Board) -> BoardPair<'a> {
        let l1bs = Scope::BOARD.iter_units(Level::L1b);
        let distinct_l1bs =
            l1bs.unique_by(|&pe| (old.representative_pe(pe), new.representative_pe(pe))).collect();
        BoardPair { old, new, distinct_l1bs }
    }

    /// The maximal runs of words in `range` that differ in some unit.
    fn find_differing_runs(&self, range: WordRange) -> Vec<WordRange> {
        let mut runs: Vec<WordRange> = Vec::new();
        for word in self.list_candidate_words(range).filter(|&word| self.does_word_differ(range, word)) {
            match runs.last_mut() {
                Some(run) if run.end() == word => run.len += 1,
                _ => runs.push(WordRange { start: word, len: 1, ..range }),
            }
        }
        runs
    }

    /// Returns the addresses in `range` that may differ. A write through the DAR defines all of DRAM, so a
    /// large DRAM range is restricted to the allocated pages.
    fn list_candidate_words(&self, range: WordRange) -> impl Iterator<Item = u32> {
        let mut spans = vec![range.to_range()];
        if range.memory == Memory::Dram && range.len > Memory::Pdm.cell_count() {
            let pages = self.old.iter_dram_pages().chain(self.new.iter_dram_pages());
            let pages = pages.sorted_by_key(|page| page.start).dedup();
            spans = pages.map(|page| page.start.max(range.start)..page.end.min(range.end())).collect();
        }
        spans.into_iter().flatten()
    }

    fn does_word_differ(&self, range: WordRange, word: u32) -> bool {
        let memory = range.memory;
        let does_cell_differ = |cell| self.old.read_cell(cell) != self.new.read_cell(cell);
        if range.is_shared() {
            return range.iter_owners().any(|pe| does_cell_differ(Cell::new(memory, pe, word)));
        }
        if memory == Memory::Dar {
            let mut entries = Scope::BOARD.iter_units(Level::Group).cartesian_product(0..memory.cell_count());
            return entries.any(|(pe, index)| does_cell_differ(Cell::new(memory, pe, index)));
        }
        self.distinct_l1bs.iter().any(|&pe| {
            let (cell, lanes) = WordRange { start: word, ..range }.locate_start(pe);
            let mut pairs = self.old.read_row(cell).into_iter().zip(self.new.read_row(cell));
            pairs.any(|(old, new)| (old ^ new) & lanes.to_bit_mask() != 0)
        })
    }
}
