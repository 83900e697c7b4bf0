//! The locations whose final contents are observable.

use super::word_range::WordRange;
use crate::isa::{Cell, Lanes, Memory};
use itertools::Itertools;
use rustc_hash::FxHashSet;

/// The set of words that are live at the end of the program. The output of `d get` is always observable.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LiveOut {
    /// Sorted. Ranges with equal `memory` and `units` neither overlap nor adjoin.
    ranges: Vec<WordRange>,
}

impl LiveOut {
    /// Every memory and register, except the forwarding registers and `$lbi`.
    pub fn all() -> LiveOut {
        let is_observable = |memory: &Memory| {
            !memory.is_forwarding() && !matches!(memory, Memory::Turnaround | Memory::DarBuffer)
        };
        LiveOut::from_ranges(Memory::ALL.into_iter().filter(is_observable).map(WordRange::from_memory))
    }

    pub fn none() -> LiveOut {
        LiveOut::default()
    }

    pub fn from_cells(cells: impl IntoIterator<Item = (Cell, Lanes)>) -> LiveOut {
        // The cells of a tensor repeat each word in up to 4,096 PEs.
        let distinct: FxHashSet<WordRange> =
            cells.into_iter().map(|(cell, lanes)| WordRange::from_cell(cell, lanes)).dedup().collect();
        LiveOut::from_ranges(distinct)
    }

    pub fn from_ranges(ranges: impl IntoIterator<Item = WordRange>) -> LiveOut {
        let mut ranges: Vec<WordRange> =
            ranges.into_iter().flat_map(WordRange::split_at_wraparound).map(|(part, _)| part).collect();
        ranges.sort_unstable();
        ranges.dedup_by(|next, merged| {
            let is_mergeable =
                (next.memory, next.units) == (merged.memory, merged.units) && next.start <= merged.end();
            if is_mergeable {
                merged.len = merged.end().max(next.end()) - merged.start;
            }
            is_mergeable
        });
        LiveOut { ranges }
    }

    pub fn ranges(&self) -> &[WordRange] {
        &self.ranges
    }

    /// Whether `word` of `memory` is in the set, in any unit.
    pub fn contains(&self, memory: Memory, word: u32) -> bool {
        let first = self.ranges.partition_point(|range| range.memory < memory);
        let mut ranges = self.ranges[first..].iter().take_while(|range| range.memory == memory);
        ranges.any(|range| range.to_range().contains(&word))
    }
}
