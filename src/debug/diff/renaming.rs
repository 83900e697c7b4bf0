//! Distinguishes an intentional change of an operand from a bug.
//!
//! A refactoring moves a value with all its readers and writers, so several operands have the same shift of
//! memory and address. A bug changes a single operand.

use super::alignment::Alignment;
use super::operand::{DiffOperand, OperandInfo, OperandPlacement};
use super::run::RecordedRun;
use crate::isa::{Mask, Memory};
use rustc_hash::FxHashMap;

/// Scores for the likelihood that a change is a bug. They are ordinal, not probabilities.
pub(super) mod suspicion {
    pub const NONE: i32 = 0;
    /// An unchanged operand in a program that has several changes.
    pub const UNCHANGED: i32 = 3;
    /// Maximum score of a store that an indirect read may alias.
    pub const ALIASED_STORE: i32 = 12;
    /// An operand changed between a forwarding register and a memory, which is a common refactoring.
    pub const FORWARDING_CHANGED: i32 = 10;
    pub const MOVED: i32 = 15;
    /// An unchanged operand whose corresponding reader or writer was part of a renaming.
    pub const MISSED_RENAMING: i32 = 16;
    /// A change of address that no other operand shares.
    pub const UNSHARED_SHIFT: i32 = 20;
    /// An address that is no longer a multiple of the operand's extent.
    pub const MISALIGNED_BONUS: i32 = 4;
    /// Subtracted for a destination from which another operand still reads the expected value.
    pub const CORRECT_READER_PENALTY: i32 = 12;
    pub const COPY_LOST: i32 = 22;
    pub const ADDED: i32 = 25;
    pub const LOST: i32 = 28;
    /// A change of opcode, length, stride or mask.
    pub const SHAPE_CHANGED: i32 = 30;
}

/// The old memory, the new memory, and the distance between the addresses.
type Shift = (Memory, Memory, u32);

pub(super) struct Renaming {
    /// For each shift, the number of reading and of writing operands that have it.
    shift_counts: FxHashMap<Shift, [i32; 2]>,
}

impl Renaming {
    pub fn from_alignment(old: &RecordedRun, new: &RecordedRun, alignment: &Alignment) -> Renaming {
        let mut shift_counts: FxHashMap<Shift, [i32; 2]> = FxHashMap::default();
        for (old_node, new_node) in alignment.iter_changed_pairs() {
            let (old_operands, new_operands) = (old.list_operands(old_node), new.list_operands(new_node));
            for info in &new_operands {
                if let Some(old_info) = find_old_operand(&old_operands, &new_operands, info)
                    && old_info.placement != info.placement
                    && let Some(shift) = get_shift(&old_info.placement, &info.placement)
                {
                    shift_counts.entry(shift).or_default()[usize::from(info.operand.is_destination())] += 1;
                }
            }
        }
        Renaming { shift_counts }
    }

    /// Whether `old` and `new` have the same shape, and another operand has the same shift.
    pub fn is_shared_shift(&self, old: &OperandPlacement, new: &OperandPlacement) -> bool {
        old.has_same_shape(new)
            && get_shift(old, new).is_some_and(|shift| self.count_shifted_operands(shift) > 1)
    }

    /// The number of operands that moved by `shift`. If they are all readers or all writers, the count is 1:
    /// that indicates one bug in a generator's loop or a `mask` statement, not a renaming.
    fn count_shifted_operands(&self, shift: Shift) -> i32 {
        match self.shift_counts.get(&shift) {
            Some(&[reader_count, writer_count]) if reader_count > 0 && writer_count > 0 => {
                reader_count + writer_count
            }
            _ => 1,
        }
    }

    /// Returns the `suspicion` score of the destination `new`, which the old node does not have.
    pub fn rate_new_store(new: &OperandPlacement) -> i32 {
        suspicion::FORWARDING_CHANGED + if new.is_aligned() { 0 } else { suspicion::MISALIGNED_BONUS }
    }

    pub fn rate_placement(&self, old: &OperandPlacement, new: &OperandPlacement) -> i32 {
        if old == new {
            return suspicion::NONE;
        }
        let Some(shift @ (old_memory, new_memory, _)) = get_shift(old, new) else {
            return suspicion::SHAPE_CHANGED;
        };
        let misalignment =
            if old.is_aligned() && !new.is_aligned() { suspicion::MISALIGNED_BONUS } else { 0 };
        let is_forwarded = |memory: Memory| memory.is_forwarding() || memory == Memory::Turnaround;
        if is_forwarded(old_memory) != is_forwarded(new_memory) {
            return suspicion::FORWARDING_CHANGED + misalignment;
        }
        // T has its own length and stride.
        if !old.has_same_shape(new) && old_memory != Memory::T && new_memory != Memory::T {
            return suspicion::SHAPE_CHANGED;
        }
        let count = self.count_shifted_operands(shift);
        (suspicion::UNSHARED_SHIFT + misalignment) / count + 1
    }
}

/// Whether the masks `old` and `new` differ. Variable masks that differ only in `entry` count as equal,
/// because their flags are traced as an input.
pub(super) fn is_mask_changed(old: Option<Mask>, new: Option<Mask>) -> bool {
    match (old, new) {
        (Some(old), Some(new)) if old.is_variable() && new.is_variable() => {
            old.double_long != new.double_long
        }
        _ => old != new,
    }
}

fn get_shift(old: &OperandPlacement, new: &OperandPlacement) -> Option<Shift> {
    Some((old.memory?, new.memory?, new.starts[0].wrapping_sub(old.starts[0])))
}

/// The operand in `old_operands` that corresponds to `info`, which is one of `new_operands`.
pub(super) fn find_old_operand<'a>(
    old_operands: &'a [OperandInfo],
    new_operands: &[OperandInfo],
    info: &OperandInfo,
) -> Option<&'a OperandInfo> {
    if !matches!(info.operand, DiffOperand::Destination(_)) {
        return old_operands.iter().find(|old| old.operand == info.operand);
    }
    // Destinations can be added, removed and reordered. Skip an old destination that exactly matches a
    // different new destination.
    let is_destination = |other: &&OperandInfo| matches!(other.operand, DiffOperand::Destination(_));
    let old_destinations = old_operands.iter().filter(is_destination);
    let is_retained = |old: &OperandInfo| {
        new_operands.iter().filter(is_destination).any(|new| new.placement == old.placement)
    };
    let is_flags = |other: &OperandInfo| other.placement.memory == Some(Memory::Mask);
    let candidates = old_destinations.filter(|old| old.placement == info.placement || !is_retained(old));
    candidates.max_by_key(|old| {
        (old.placement == info.placement, is_flags(old) == is_flags(info), old.operand == info.operand)
    })
}
