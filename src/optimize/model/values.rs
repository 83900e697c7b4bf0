//! Uses value numbers to locate the words of a source operand within the result of an operation.

use crate::analysis::dataflow::{BusWords, NodeId, ValueNumber};
use crate::isa::{Address, Cycle, Cycles, Length, Region};
use crate::optimize::analyzed_program::AnalyzedProgram;
use crate::optimize::operand_rules::get_covering_length;

/// The value numbers of a bus in each cycle. Only the positions in `words` are significant.
#[derive(Clone, Copy)]
pub struct BusContents {
    numbers: [[ValueNumber; 4]; 4],
    words: BusWords,
}

/// For each cycle of a read, the cycle of the result that has its value, and the position of the first word.
pub type Selection = [(Cycle, u32); 4];

impl BusContents {
    pub fn from_result(analyzed: &AnalyzedProgram, node: NodeId) -> BusContents {
        let numbers = Cycle::ALL.map(|cycle| analyzed.numbers.get_result_numbers(node, cycle).words);
        BusContents { numbers, words: analyzed.get_preserved_words(node) }
    }

    pub fn from_source(analyzed: &AnalyzedProgram, node: NodeId, source: usize) -> BusContents {
        let get_numbers = |cycle| {
            analyzed.numbers.get_source_numbers(&analyzed.program, &analyzed.graph, node, source, cycle)
        };
        BusContents { numbers: Cycle::ALL.map(get_numbers), words: analyzed.get_needed_words(node, source) }
    }

    /// The shortest operand length that covers `self.words`.
    pub fn get_min_length(&self) -> Length {
        get_covering_length(self.words.iter().next_back().map_or(0, |word| word as u32 + 1))
    }

    pub fn get_first_number(&self) -> Option<ValueNumber> {
        self.words.iter().next().map(|word| self.numbers[0][word])
    }

    pub fn iter_numbers(&self) -> impl Iterator<Item = ValueNumber> {
        self.numbers.iter().flat_map(|numbers| self.words.iter().map(|word| numbers[word]))
    }

    /// Whether a forwarding register or T that holds `result` supplies the significant words of `self`.
    pub fn matches_register(&self, result: &BusContents) -> bool {
        Cycle::ALL.into_iter().all(|cycle| self.matches_words(cycle, result, cycle, 0, 4))
    }

    /// Locates the values of `self` in `result` for an operand of `length`. Searches only `cycles` and the
    /// first `stored_length` words; `None` if any cycle of `self` has no match.
    pub fn find_selection(
        &self,
        length: Length,
        result: &BusContents,
        cycles: Cycles,
        stored_length: Length,
    ) -> Option<Selection> {
        let word_count = length.word_count();
        let last_offset = stored_length.word_count().checked_sub(word_count)?;
        let find = |cycle: Cycle| {
            // Prefers the same cycle, which keeps a constant stride, then the earliest, which has the lowest
            // latency.
            let mut candidates =
                std::iter::once(cycle).filter(|&cycle| cycles.contains(cycle)).chain(cycles.iter());
            candidates.find_map(|candidate| {
                let mut offsets = (0..=last_offset).step_by(word_count as usize);
                let offset = offsets
                    .find(|&offset| self.matches_words(cycle, result, candidate, offset, word_count))?;
                Some((candidate, offset))
            })
        };
        let [first, second, third, fourth] = Cycle::ALL.map(find);
        Some([first?, second?, third?, fourth?])
    }

    fn matches_words(
        &self,
        cycle: Cycle,
        result: &BusContents,
        result_cycle: Cycle,
        offset: u32,
        word_count: u32,
    ) -> bool {
        self.words.iter().all(|word| {
            let number = self.numbers[cycle.index()][word];
            if word >= word_count as usize {
                return number == ValueNumber::ZERO;
            }
            let position = offset as usize + word;
            result.words.contains(position) && result.numbers[result_cycle.index()][position] == number
        })
    }
}

/// The operand that reads `selection` from a result that is stored in `stored`.
pub fn locate_selection(stored: &Region, selection: Selection, length: Length) -> Region {
    let addresses = selection.map(|(cycle, offset)| Address(stored.get_address(cycle).0 + offset));
    Region { length, addresses, ..*stored }
}
