//! The memories above the L2Bs: PDM, DRAM and the DAR.

use super::pages::{LONG_WORDS_PER_PAGE, PAGE_BYTES, SparseMemory};
use crate::isa::{Address, Memory, Set};
use rustc_hash::FxHashSet;

/// The maximum number of DRAM bytes, in whole pages, that a run may modify. It bounds memory use, since the
/// debugger holds several boards.
pub const DRAM_LIMIT: usize = 256 << 20;

#[derive(Clone, Default)]
pub struct Group {
    pub pdm: SparseMemory,
    pub dram: SparseMemory,
    pub dar: SparseMemory,
    pub dar_buffer: SparseMemory,
}

impl Group {
    pub fn get_memory(&self, memory: Memory) -> &SparseMemory {
        match memory {
            Memory::Pdm => &self.pdm,
            Memory::Dram => &self.dram,
            Memory::Dar => &self.dar,
            _ => &self.dar_buffer,
        }
    }

    pub fn get_memory_mut(&mut self, memory: Memory) -> &mut SparseMemory {
        match memory {
            Memory::Pdm => &mut self.pdm,
            Memory::Dram => &mut self.dram,
            Memory::Dar => &mut self.dar,
            _ => &mut self.dar_buffer,
        }
    }

    /// Stores `data` from `address` on, wrapping at the end of the memory.
    pub fn write(&mut self, memory: Memory, mut address: Address, mut data: &[u64]) {
        while !data.is_empty() {
            let length = data.len().min(LONG_WORDS_PER_PAGE - address.0 as usize % LONG_WORDS_PER_PAGE);
            self.get_memory_mut(memory).write(address.0, &data[..length]);
            address = address.wrapping_add(length as u32, memory);
            data = &data[length..];
        }
    }

    pub fn count_unshared_bytes(&self, other: &Group) -> usize {
        [Memory::Pdm, Memory::Dram, Memory::Dar, Memory::DarBuffer]
            .into_iter()
            .map(|memory| self.get_memory(memory).count_unshared_bytes(other.get_memory(memory)))
            .sum()
    }
}

/// The source and destination addresses of the next `l2bmdarw`, which are the same in all groups.
#[derive(Clone, Copy, Debug, Default)]
pub struct DarCursor {
    pub buffer: Address,
    pub dar: Address,
    /// The L2B of each group that fills the buffer.
    pub l2b: usize,
}

/// Whether the DRAM pages that `sets` write add up to more than [`DRAM_LIMIT`].
pub fn exceeds_dram_limit<'a>(sets: impl IntoIterator<Item = &'a Set>) -> bool {
    let mut pages = FxHashSet::default();
    for Set { target, payload } in sets.into_iter().filter(|set| set.target.memory == Memory::Dram) {
        let start = target.address.0 as usize;
        let page_numbers = start / LONG_WORDS_PER_PAGE..(start + payload.len()).div_ceil(LONG_WORDS_PER_PAGE);
        for group in target.scope.iter_units(Memory::Dram.owner()) {
            pages.extend(page_numbers.clone().map(|page_number| (group, page_number)));
        }
        if pages.len() > DRAM_LIMIT / PAGE_BYTES {
            return true;
        }
    }
    false
}
