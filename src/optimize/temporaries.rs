//! Allocates a candidate address for a value in each operand memory. Addresses are reused as late as
//! possible, since the lifetimes of two values at one address cannot overlap.

use crate::analysis::dataflow::WordRange;
use crate::isa::Memory;
use crate::optimize::occupancy::{
    BEFORE_PROGRAM, LiveInterval, OPERAND_MEMORIES, Occupancy, StatementPosition,
};

/// The minimum distance, in statements, from other uses of an address at which the search accepts that
/// address immediately.
const SUFFICIENT_DISTANCE: StatementPosition = 48;

/// The maximum number of addresses to examine for one value in one memory.
const MAX_PROBES: usize = 64;

/// The size in words of the largest temporary: a double long word in each cycle.
const BLOCK_WORDS: u32 = 16;

pub struct TemporaryAllocator<'a> {
    occupancy: &'a Occupancy,
    memories: [MemoryState; OPERAND_MEMORIES.len()],
}

struct MemoryState {
    /// The start addresses of the blocks that contain a word which is free at some point.
    blocks: Vec<u32>,
    /// The start of the next search, as a word offset into the concatenation of `blocks`.
    cursor: u32,
    /// For each word, the statement that last reads a temporary stored in the word.
    reserved_until: Vec<StatementPosition>,
}

impl<'a> TemporaryAllocator<'a> {
    pub fn new(occupancy: &'a Occupancy) -> TemporaryAllocator<'a> {
        let memories = std::array::from_fn(|index| {
            let memory = Memory::ALL[index];
            let word_count = WordRange::from_memory(memory).len;
            let has_free_word = |&block: &u32| {
                (block..block + BLOCK_WORDS).any(|word| !occupancy.is_always_occupied(memory, word))
            };
            MemoryState {
                blocks: (0..word_count).step_by(BLOCK_WORDS as usize).filter(has_free_word).collect(),
                cursor: 0,
                reserved_until: vec![BEFORE_PROGRAM; word_count as usize],
            }
        });
        TemporaryAllocator { occupancy, memories }
    }

    /// Returns the address of `word_count` aligned words that are dead at `lifetime.start`. The schedule must
    /// end the temporary's lifetime before the next write of those words. `word_count` must be a power of
    /// two, at most 16.
    pub fn allocate_words(&mut self, memory: Memory, word_count: u32, lifetime: LiveInterval) -> Option<u32> {
        self.allocate_with_distance(memory, word_count, lifetime, StatementPosition::MIN)
    }

    /// Like [`Self::allocate_words`], but no other value may use the words during `lifetime`.
    pub fn allocate_exclusively(
        &mut self,
        memory: Memory,
        word_count: u32,
        lifetime: LiveInterval,
    ) -> Option<u32> {
        self.allocate_with_distance(memory, word_count, lifetime, 1)
    }

    fn allocate_with_distance(
        &mut self,
        memory: Memory,
        word_count: u32,
        lifetime: LiveInterval,
        min_distance: StatementPosition,
    ) -> Option<u32> {
        let state = &mut self.memories[memory as usize];
        let capacity = state.blocks.len() as u32 * BLOCK_WORDS;
        let first = state.cursor.next_multiple_of(word_count);
        let mut best: Option<(StatementPosition, u32, u32)> = None;
        for cursor in (first..first + capacity).step_by(word_count as usize).take(MAX_PROBES) {
            let address = state.blocks[(cursor % capacity / BLOCK_WORDS) as usize] + cursor % BLOCK_WORDS;
            let distance = (address..address + word_count).try_fold(SUFFICIENT_DISTANCE, |distance, word| {
                let (previous, next_start) = self.occupancy.find_interval(memory, word, lifetime.start);
                let previous_end = previous.end.max(state.reserved_until[word as usize]);
                (previous.end <= lifetime.start && previous.start < lifetime.start)
                    .then(|| distance.min(lifetime.start - previous_end).min(next_start - lifetime.end))
            });
            if let Some(distance) = distance.filter(|&distance| distance >= min_distance)
                && best.is_none_or(|(best_distance, ..)| distance > best_distance)
            {
                best = Some((distance, address, cursor));
                if distance == SUFFICIENT_DISTANCE {
                    break;
                }
            }
        }
        let Some((_, address, cursor)) = best else {
            state.cursor = (first + MAX_PROBES as u32 * word_count) % capacity.max(1);
            return None;
        };
        state.cursor = (cursor + word_count) % capacity;
        for reserved_until in &mut state.reserved_until[address as usize..(address + word_count) as usize] {
            *reserved_until = lifetime.end.max(*reserved_until);
        }
        Some(address)
    }
}
