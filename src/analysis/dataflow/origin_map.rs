//! The reaching definition of every word, at one point of the program.

use super::node::{DefinitionId, Origin};
use super::word_range::WordRange;
use crate::isa::Memory;
use std::collections::BTreeMap;

const UNIT_COUNT: usize = 8;

#[derive(Clone, Debug)]
pub(super) struct OriginMap {
    memories: Vec<MemoryOrigins>,
}

#[derive(Clone, Debug)]
struct MemoryOrigins {
    /// The latest write of the whole memory. It supersedes every earlier entry of `words`, so that such a
    /// write takes constant time.
    default_origin: Origin,
    /// The origin of each word of a PE memory. Empty for a shared memory.
    words: Vec<Origin>,
    /// For a shared memory, which is too large for `words`: disjoint segments, keyed by their first word.
    segments: BTreeMap<u32, OriginSegment>,
}

#[derive(Clone, Copy, Debug)]
struct OriginSegment {
    end: u32,
    origins: [Origin; UNIT_COUNT],
}

impl Default for OriginMap {
    fn default() -> OriginMap {
        let create = |memory| {
            let range = WordRange::from_memory(memory);
            let word_count = if range.is_shared() { 0 } else { range.len as usize };
            let is_idle = matches!(memory, Memory::Aluf | Memory::Mauf);
            MemoryOrigins {
                default_origin: Origin::Initial,
                words: vec![if is_idle { Origin::Idle } else { Origin::Initial }; word_count],
                segments: BTreeMap::new(),
            }
        };
        OriginMap { memories: Memory::ALL.into_iter().map(create).collect() }
    }
}

impl OriginMap {
    /// `memory` must be a PE memory, not a shared memory.
    #[inline]
    pub fn get_word_origin(&self, memory: Memory, word: u32) -> Origin {
        let memory = &self.memories[memory as usize];
        memory.words[word as usize].max(memory.default_origin)
    }

    /// Visits the parts of `range` in ascending order, each with its origin.
    #[inline]
    pub fn visit_origins(&self, range: WordRange, mut visit: impl FnMut(WordRange, Origin)) {
        let memory = &self.memories[range.memory as usize];
        if range.is_shared() {
            return memory.read_segments(range, &mut visit);
        }
        let mut start = range.start;
        let entries = &memory.words[range.start as usize..range.end() as usize];
        for run in entries.chunk_by(|a, b| a.max(&memory.default_origin) == b.max(&memory.default_origin)) {
            let len = run.len() as u32;
            visit(WordRange { start, len, ..range }, run[0].max(memory.default_origin));
            start += len;
        }
    }

    #[inline]
    pub fn record_write(&mut self, range: WordRange, id: DefinitionId) {
        let (memory, origin) = (&mut self.memories[range.memory as usize], Origin::Definition(id));
        if range.is_shared() {
            memory.write_segments(range, origin);
        } else {
            memory.words[range.start as usize..range.end() as usize].fill(origin);
        }
    }

    pub fn write_whole_memory(&mut self, memory: Memory, id: DefinitionId) {
        let memory = &mut self.memories[memory as usize];
        memory.default_origin = Origin::Definition(id);
        memory.segments.clear();
    }

    pub fn reset_forwarding(&mut self, register: Memory, origin: Origin) {
        self.memories[register as usize].words.fill(origin);
    }
}

impl MemoryOrigins {
    fn read_segments(&self, range: WordRange, visit: &mut dyn FnMut(WordRange, Origin)) {
        let mut start = range.start;
        let first = self.segments.range(..=start).next_back().filter(|(_, segment)| segment.end > start);
        let is_covered = first.is_some_and(|(_, segment)| segment.end >= range.end());
        let rest = (!is_covered).then(|| self.segments.range(range.start + 1..range.end().max(start + 1)));
        for (&segment_start, segment) in first.into_iter().chain(rest.into_iter().flatten()) {
            if start < segment_start {
                visit(WordRange { start, len: segment_start - start, ..range }, self.default_origin);
                start = segment_start;
            }
            let len = segment.end.min(range.end()) - start;
            let mut remaining_units = range.units;
            while remaining_units != 0 {
                let origin = segment.origins[remaining_units.trailing_zeros() as usize];
                let matching = (0..UNIT_COUNT).filter(|&unit| segment.origins[unit] == origin);
                let units = matching.fold(0, |units, unit| units | 1 << unit) & remaining_units;
                visit(WordRange { units, start, len, ..range }, origin);
                remaining_units &= !units;
            }
            start += len;
        }
        if start < range.end() {
            visit(WordRange { start, len: range.end() - start, ..range }, self.default_origin);
        }
    }

    fn write_segments(&mut self, range: WordRange, origin: Origin) {
        let assign = |segment: &mut OriginSegment| {
            for unit in (0..UNIT_COUNT).filter(|unit| range.units >> unit & 1 == 1) {
                segment.origins[unit] = origin;
            }
        };
        if let Some(segment) = self.segments.get_mut(&range.start)
            && segment.end == range.end()
        {
            return assign(segment);
        }
        self.split_segment(range.start);
        self.split_segment(range.end());
        if range.units == WordRange::from_memory(range.memory).units {
            self.segments.extract_if(range.to_range(), |_, _| true).for_each(drop);
        }
        let mut start = range.start;
        while start < range.end() {
            let next_start = self.segments.range(start..range.end()).next().map(|(&start, _)| start);
            let gap = OriginSegment {
                end: next_start.unwrap_or(range.end()),
                origins: [self.default_origin; UNIT_COUNT],
            };
            let segment = self.segments.entry(start).or_insert(gap);
            assign(segment);
            start = segment.end;
        }
    }

    /// Splits the segment that contains `word`, if any, so that a segment starts at `word`.
    fn split_segment(&mut self, word: u32) {
        if let Some((_, segment)) = self.segments.range_mut(..word).next_back()
            && segment.end > word
        {
            let tail = *segment;
            segment.end = word;
            self.segments.insert(word, tail);
        }
    }
}
