//! Transfers between L1BM and the PEs [SDM 3.6.8]. "Down" is towards the PEs.

use crate::isa::{Address, Cycle, Memory, Reduction};
use crate::source::Span;
use std::ops::Range;

/// How the long words of one cycle are distributed to the 64 PEs of an L1B.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum L1bmLayout {
    /// `l1bmp`: one long word, broadcast to all PEs.
    Pe,
    /// `l1bmm`: four long words, broadcast to all 16 MABs.
    Mab16,
    /// `l1bmm4`: four long words for each group of four MABs.
    Mab4,
    /// `l1bmd`: one long word for each PE.
    Distribute,
}

/// The L1BM operand of a transfer: its address, access length and data layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct L1bmPort {
    pub layout: L1bmLayout,
    /// The L1BM start address, or `None` for the turnaround register `$lbi`.
    pub address: Option<Address>,
    /// `$llb`: two long words for each PE and cycle, which lie four addresses apart.
    pub double_long: bool,
    /// The number of MABs by which `l1bmd` rotates the data upwards, modulo 16.
    pub shift: u8,
    pub span: Span,
}

impl L1bmPort {
    /// The port of `l1bmm@0 … $lbi`. The emulator decodes this port from an instruction that has no up
    /// transfer.
    pub const DEFAULT_TURNAROUND: L1bmPort = L1bmPort {
        layout: L1bmLayout::Mab16,
        address: None,
        double_long: false,
        shift: 0,
        span: Span { start: 0, end: 0 },
    };

    /// Returns the number of long words per PE and cycle.
    pub const fn long_word_count(&self) -> usize {
        1 + self.double_long as usize
    }

    /// The address increment per cycle.
    pub const fn get_stride(&self) -> u32 {
        match self.layout {
            L1bmLayout::Pe => 1,
            L1bmLayout::Mab16 => 4 * self.long_word_count() as u32,
            L1bmLayout::Mab4 => 16 * self.long_word_count() as u32,
            L1bmLayout::Distribute => 64,
        }
    }

    /// Returns the slot of the PE with `$peid` `id`, ignoring `shift`. A slot is the offset of a PE's high
    /// long word within the data of one cycle.
    #[inline(always)]
    pub const fn get_slot(&self, id: usize) -> usize {
        match self.layout {
            L1bmLayout::Pe => 0,
            L1bmLayout::Mab16 => id % 4,
            L1bmLayout::Mab4 => id / 16 * 4 * self.long_word_count() + id % 4,
            L1bmLayout::Distribute => id,
        }
    }

    /// Returns the lowest `$peid` whose slot is `slot`, if any.
    pub fn find_first_pe_in_slot(&self, slot: usize) -> Option<usize> {
        (0..64).find(|&id| self.get_slot(id) == slot)
    }

    /// The slot that the PE with `$peid` `id` receives from.
    #[inline(always)]
    pub const fn get_down_slot(&self, id: usize) -> usize {
        self.get_slot((id + 64 - 4 * self.shift as usize) % 64)
    }

    /// Returns the L1BM slot that the PE with `$peid` `id` writes. Writes to the turnaround register ignore
    /// `shift`.
    #[inline(always)]
    pub const fn get_up_slot(&self, id: usize) -> usize {
        self.get_slot((id + 4 * self.shift as usize) % 64)
    }

    /// Returns the L1BM address of the high (`long_word_index` = 0) or low long word of `slot` in `cycle`,
    /// or `None` if the port is the turnaround register.
    pub fn get_slot_address(&self, cycle: Cycle, slot: usize, long_word_index: usize) -> Option<Address> {
        let offset = cycle.as_u32() * self.get_stride() + (slot + 4 * long_word_index) as u32;
        Some(self.address?.wrapping_add(offset, Memory::L1bm))
    }

    /// Every address that `cycle` accesses.
    pub fn iter_addresses(&self, cycle: Cycle) -> impl Iterator<Item = Address> {
        let (count, gap) = match self.layout {
            L1bmLayout::Pe => (self.long_word_count(), 4),
            _ => (self.get_stride() as usize, 1),
        };
        (0..count).filter_map(move |word| self.get_slot_address(cycle, word * gap, 0))
    }
}

/// How an up transfer combines the MABs that share a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gather {
    /// Copies from the MAB at this index among the MABs that share a slot. With `l1bmd`, each MAB has its own
    /// slot.
    Copy(u8),
    /// Reduces the MABs. `round` is the opcode suffix `r`, which rounds four singles to four halves.
    Reduce { reduction: Reduction, round: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UpTransfer {
    pub port: L1bmPort,
    pub gather: Gather,
}

impl UpTransfer {
    /// Returns the indices of the MABs whose data is written to the slots of MAB `mab`.
    pub const fn get_sender_mabs(&self, mab: usize) -> Range<usize> {
        let sharing = match self.port.layout {
            L1bmLayout::Pe | L1bmLayout::Mab16 => 16,
            L1bmLayout::Mab4 => 4,
            L1bmLayout::Distribute => 1,
        };
        let first = mab / sharing * sharing;
        match self.gather {
            Gather::Copy(sender) => first + sender as usize % sharing..first + sender as usize % sharing + 1,
            Gather::Reduce { .. } => first..first + sharing,
        }
    }
}
