//! Moves data between L1BM, the turnaround register and the PEs, by the slots of [`L1bmPort`].

use crate::isa::{
    Address, Cycle, Gather, Instruction, L1bmLayout, L1bmPort, Memory, PES_PER_L1B, UpTransfer,
};
use crate::sim::kernel::{Buses, Operand, Row, reduce_mabs, vectorized};
use crate::sim::state::{BusRegister, L1b, PoisonSource, Validity};
use triomphe::Arc;

/// The data that an L2BM expression writes to one L1BM in a step.
#[derive(PartialEq)]
pub struct L1bmWrite<'a> {
    pub address: Address,
    /// The long words of each cycle, stored consecutively from `address`.
    pub data: [&'a [u64]; 4],
}

pub fn read_down_transfer(l1b: &L1b, port: &L1bmPort, out: &mut BusRegister) {
    if port.address.is_some() {
        let buses = out.begin_write(Validity::Valid);
        buses.has_low = port.double_long;
        for (long_word_index, rows) in buses.iter_long_words_mut().enumerate() {
            let get_address = |cycle| port.get_slot_address(cycle, 0, long_word_index).unwrap_or_default();
            distribute_slots(port, &Cycle::map_all(|cycle| l1b.l1bm.get_slice(get_address(cycle).0)), rows);
        }
        return;
    }
    let turnaround = l1b.turnaround.get_buses();
    let buses = out.begin_write(l1b.turnaround.validity);
    // The emulator delivers both long words, even if the last up transfer wrote only the high long word.
    buses.has_low = turnaround.has_low;
    for (long_word_index, rows) in buses.iter_long_words_mut().enumerate() {
        let slots = Cycle::map_all(|cycle| &turnaround.get_row(cycle, long_word_index).0[..]);
        distribute_slots(&l1b.turnaround_port, &slots, rows);
    }
}

vectorized! {
    /// Copies each PE's slot of `slots` to `out`, for each cycle.
    fn distribute_slots(port: &L1bmPort, slots: &[&[u64]; 4], out: &mut [Row; 4]) {
        for (Row(row), slots) in out.iter_mut().zip(slots) {
            match port.layout {
                L1bmLayout::Pe => row.fill(slots[0]),
                L1bmLayout::Distribute => copy_rotated(slots, port.get_down_slot(0), row),
                L1bmLayout::Mab16 | L1bmLayout::Mab4 => {
                    for (group, pes) in row.as_chunks_mut::<16>().0.iter_mut().enumerate() {
                        let group_slots = &slots[port.get_slot(16 * group)..][..4];
                        for mab in pes.as_chunks_mut::<4>().0 {
                            mab.copy_from_slice(group_slots);
                        }
                    }
                }
            }
        }
    }
}

/// Copies or reduces `source` into `out`, indexed by slot.
pub fn gather_slots(up: &UpTransfer, source: &Operand, out: &mut Buses) {
    if let Gather::Reduce { reduction, round } = up.gather {
        reduce_mabs(reduction, round, up.get_sender_mabs(0).len(), source, out);
        for Row(row) in out.iter_long_words_mut().flatten() {
            for (group, slot) in iter_slot_groups(&up.port).rev() {
                row.copy_within(4 * group..4 * group + 4, slot);
            }
        }
        return;
    }
    out.has_low = up.port.double_long;
    for (long_word_index, rows) in out.iter_long_words_mut().enumerate() {
        for (row, sent) in rows.iter_mut().zip(source.get_rows(long_word_index)) {
            if up.port.layout == L1bmLayout::Distribute {
                *row = *sent;
                continue;
            }
            for (group, slot) in iter_slot_groups(&up.port) {
                let first_sender = 4 * up.get_sender_mabs(4 * group).start;
                row.0[slot..][..4].copy_from_slice(&sent.0[first_sender..][..4]);
            }
        }
    }
}

/// Stores `sent` through `up_port`, and then `l2bm_write`, cycle by cycle. If both write the same address in
/// a cycle, `l2bm_write` takes precedence.
pub fn store_l1bm(
    l1b: &mut L1b,
    up_port: Option<&L1bmPort>,
    sent: &BusRegister,
    l2bm_write: Option<&L1bmWrite>,
    cycles: &[Cycle],
) -> Result<(), PoisonSource> {
    for &cycle in cycles {
        if let Some(port) = up_port {
            for long_word_index in 0..port.long_word_count() {
                let Some(address) = port.get_slot_address(cycle, 0, long_word_index) else { continue };
                let row = sent.get_valid_buses()?.get_row(cycle, long_word_index);
                store_slots(port, port.get_up_slot(0), row, l1b.l1bm.get_slice_mut(address.0));
            }
        }
        if let Some(L1bmWrite { address, data }) = l2bm_write {
            let data = data[cycle.index()];
            let address = address.wrapping_add((cycle.index() * data.len()) as u32, Memory::L1bm);
            l1b.l1bm.get_slice_mut(address.0)[..data.len()].copy_from_slice(data);
        }
    }
    Ok(())
}

/// Updates the turnaround register at the end of a step, while `$lbf` still has its old value.
#[inline]
pub fn update_turnaround(
    l1b: &mut L1b,
    instruction: &Instruction,
    up_port: Option<&L1bmPort>,
    sent: &BusRegister,
) {
    let (port, sent) = match up_port {
        Some(port) => (*port, sent),
        None if instruction.destroys_turnaround() => {
            (L1bmPort::DEFAULT_TURNAROUND, &l1b.forwarding[Memory::Lbf.get_forwarding_index()])
        }
        None => return,
    };
    let turnaround = Arc::make_mut(&mut l1b.turnaround.buses);
    for cycle in Cycle::ALL {
        for long_word_index in 0..port.long_word_count() {
            let row = sent.get_buses().get_row(cycle, long_word_index);
            store_slots(&port, 0, row, &mut turnaround.get_row_mut(cycle, long_word_index).0);
        }
    }
    l1b.turnaround_port = port;
    // Slots do not correspond to PEs, so one poisoned PE invalidates all PEs of that cycle.
    l1b.turnaround.validity = sent.validity.map_poisoned_pes(|pes| if pes == 0 { 0 } else { u64::MAX });
}

/// Copies the slots of `sent` that `port` uses to `out`. For `l1bmd`, PE 0 is stored at index `first_slot`.
fn store_slots(port: &L1bmPort, first_slot: usize, sent: &Row, out: &mut [u64]) {
    if port.layout == L1bmLayout::Distribute {
        copy_rotated(&sent.0, (PES_PER_L1B - first_slot) % PES_PER_L1B, out);
        return;
    }
    for (_, slot) in iter_slot_groups(port) {
        out[slot..][..4].copy_from_slice(&sent.0[slot..][..4]);
    }
}

/// Copies the first 64 long words of `from` to `to`, rotated left by `first` elements.
#[inline(always)]
fn copy_rotated(from: &[u64], first: usize, to: &mut [u64]) {
    let (from, to) = (&from[..PES_PER_L1B], &mut to[..PES_PER_L1B]);
    if first == 0 {
        to.copy_from_slice(from);
        return;
    }
    let (head, tail) = to.split_at_mut(PES_PER_L1B - first);
    head.copy_from_slice(&from[first..]);
    tail.copy_from_slice(&from[..first]);
}

/// Yields (group index, first slot) for each group of MABs that share four slots in the layout of `port`.
fn iter_slot_groups(port: &L1bmPort) -> impl DoubleEndedIterator<Item = (usize, usize)> {
    let group_count = if port.layout == L1bmLayout::Mab4 { 4 } else { 1 };
    (0..group_count).map(|group| (group, port.get_slot(16 * group)))
}
