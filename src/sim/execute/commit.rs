//! The commit phase of a step, which stores the outputs cycle by cycle.

use super::compute::StepContext;
use super::l1bm::{L1bmWrite, store_l1bm, update_turnaround};
use super::preview::StepPreview;
use super::row_access::{self, get_uniform_addresses, to_row_index};
use crate::isa::{
    Cycle, Destination, Lanes, Length, Mask, MatrixPort, Memory, Op, Output, PES_PER_L1B, Region,
};
use crate::sim::halt::HaltReason;
use crate::sim::kernel::{Buses, Flags, Row};
use crate::sim::state::{BaseRegister, L1b, Validity};
use triomphe::Arc;

/// Stores the writes of `cycles`, a prefix of the step's cycles. The forwarding registers are updated only if
/// `cycles` is the whole step.
#[inline]
pub fn commit_step(
    l1b: &mut L1b,
    context: &StepContext,
    outputs: &mut StepPreview,
    l1bm_write: Option<&L1bmWrite>,
    cycles: &[Cycle],
) -> Result<(), HaltReason> {
    let instruction = context.instruction;
    let mut up_port = None;
    // T and the flags are stored last, because the other writes use the old T for addresses and the old flags
    // for masks.
    let (mut t_write, mut flags_write) = (None, None);
    for expression in &instruction.expressions {
        match &expression.op {
            Op::Up(transfer) => up_port = Some(&transfer.port),
            Op::MatrixWrite(port) => {
                let rows = outputs.matrix_rows.get_valid_buses().map_err(HaltReason::InvalidStored)?;
                store_matrix(l1b, port, rows, cycles);
            }
            _ => {}
        }
        let Some(unit) = expression.op.get_forwarding_register().map(Memory::get_forwarding_index) else {
            continue;
        };
        let result = &outputs.units[unit];
        for destination in &expression.destinations {
            if let Validity::Poisoned(source, pes) = &result.validity
                && stores_in_any_pe(l1b, destination, pes)
            {
                return Err(HaltReason::InvalidStored(*source));
            }
            match &destination.output {
                Output::Region(region) => store_region(l1b, destination, region, &result.buses, cycles),
                Output::Base(register, _) => {
                    store_base_register(l1b, destination, *register, &result.buses, cycles)
                }
                Output::T => t_write = Some((destination, &result.buses)),
                Output::Flags(entry) => flags_write = Some((destination.mask, *entry, &outputs.flags[unit])),
                Output::Nowrite => {}
            }
        }
    }
    if let Some((destination, result)) = t_write {
        store_t(l1b, destination, result, cycles);
    }
    if let Some((mask, entry, flags)) = flags_write {
        store_flags(l1b, mask, entry, flags, cycles);
    }
    if up_port.is_some() || l1bm_write.is_some() {
        store_l1bm(l1b, up_port, &outputs.sent, l1bm_write, cycles).map_err(HaltReason::InvalidStored)?;
    }
    if outputs.is_inexact {
        l1b.first_inexact_line.get_or_insert(context.statement.line);
    }
    if cycles.len() == Cycle::ALL.len() && !instruction.noforward {
        update_turnaround(l1b, instruction, up_port, &outputs.sent);
        for (register, output) in l1b.forwarding.iter_mut().zip(&mut outputs.units) {
            if output.validity.is_idle() {
                register.validity = Validity::Idle;
            } else {
                std::mem::swap(register, output);
            }
        }
    }
    Ok(())
}

/// Whether `destination` stores any lane in a PE whose bit is set in `pes[cycle]`. The emulator aborts if any
/// part of an invalid value would be stored.
#[cold]
fn stores_in_any_pe(l1b: &L1b, destination: &Destination, pes: &[u64; 4]) -> bool {
    let stores_in_pe = |cycle: Cycle, pe_id: usize| {
        let flags = destination.mask.map_or(Lanes::ALL, |mask| Lanes(l1b.get_flags(mask, cycle)[pe_id]));
        pes[cycle.index()] >> pe_id & 1 == 1
            && (0..2).any(|long_word_index| !destination.get_stored_lanes(flags, long_word_index).is_empty())
    };
    Cycle::ALL.into_iter().any(|cycle| (0..PES_PER_L1B).any(|pe_id| stores_in_pe(cycle, pe_id)))
}

/// Returns the mask of the bits that `destination` stores from one long word of the bus in `cycle`, or `None`
/// if it stores nothing. A mask that depends on the PE is built in `buffer`.
fn get_write_mask<'a>(
    l1b: &L1b,
    destination: &Destination,
    cycle: Cycle,
    long_word_index: usize,
    buffer: &'a mut Option<Row>,
) -> Option<&'a Row> {
    let get_lanes = |flags| destination.get_stored_lanes(flags, long_word_index);
    let flags = match destination.mask.map(|mask| (mask, mask.get_constant_flag(cycle))) {
        None | Some((_, Some(true))) => Lanes::ALL,
        Some((_, Some(false))) => Lanes::NONE,
        Some((mask, None)) => {
            let bits = buffer.get_or_insert(Row::ZERO);
            row_access::expand_flags(l1b.get_flags(mask, cycle), get_lanes, bits);
            return Some(bits);
        }
    };
    let lanes = get_lanes(flags);
    (!lanes.is_empty()).then(|| row_access::get_uniform_bit_mask(lanes))
}

#[inline(always)]
fn store_region(l1b: &mut L1b, destination: &Destination, region: &Region, result: &Buses, cycles: &[Cycle]) {
    let stores_whole_rows = destination.mask.is_none() && region.length != Length::Word;
    let Some(addresses) = get_uniform_addresses(l1b, region).filter(|_| stores_whole_rows) else {
        return merge_region(l1b, destination, region, result, cycles);
    };
    let bank = &mut l1b.banks[region.memory as usize];
    if cycles.len() == Cycle::ALL.len()
        && region.length == Length::Long
        && let Some(rows) = bank.get_consecutive_rows_mut(addresses.map(|address| to_row_index(address, 0)))
    {
        *rows = result.high;
        return;
    }
    for &cycle in cycles {
        for long_word_index in 0..region.length.long_word_count() {
            let row_index = to_row_index(addresses[cycle.index()], long_word_index);
            *bank.get_row_mut(row_index) = *result.get_row(cycle, long_word_index);
        }
    }
}

/// Stores `result` with a read-modify-write of each row, for masked, word-sized or per-PE accesses.
#[inline(never)]
fn merge_region(l1b: &mut L1b, destination: &Destination, region: &Region, result: &Buses, cycles: &[Cycle]) {
    let uniform_addresses = get_uniform_addresses(l1b, region);
    let mut buffer = None;
    for &cycle in cycles {
        for long_word_index in 0..region.length.long_word_count() {
            let Some(bits) = get_write_mask(l1b, destination, cycle, long_word_index, &mut buffer) else {
                continue;
            };
            let data = result.get_row(cycle, long_word_index);
            if let Some(address) = uniform_addresses.map(|addresses| addresses[cycle.index()]) {
                let row =
                    l1b.banks[region.memory as usize].get_row_mut(to_row_index(address, long_word_index));
                row_access::merge_row(row, address, data, bits);
            } else {
                let addresses = row_access::get_pe_addresses(l1b, region, cycle);
                row_access::scatter_row(
                    &mut l1b.banks[region.memory as usize],
                    &addresses,
                    long_word_index,
                    data,
                    bits,
                );
            }
        }
    }
}

#[inline(never)]
fn store_t(l1b: &mut L1b, destination: &Destination, result: &Buses, cycles: &[Cycle]) {
    let long_word_count = if result.has_low || l1b.t.has_low { 2 } else { 1 };
    let mut buffer = None;
    for &cycle in cycles {
        for long_word_index in 0..long_word_count {
            let Some(bits) = get_write_mask(l1b, destination, cycle, long_word_index, &mut buffer) else {
                continue;
            };
            let row = Arc::make_mut(&mut l1b.t).get_row_mut(cycle, long_word_index);
            row_access::merge_row(row, 0, result.get_row(cycle, long_word_index), bits);
        }
    }
}

#[inline(never)]
fn store_base_register(
    l1b: &mut L1b,
    destination: &Destination,
    register: Memory,
    result: &Buses,
    cycles: &[Cycle],
) {
    let bank = register.get_port_memory();
    // The old values are shifted to the bus lanes that `register` stores, so that the write mask applies.
    let shift = destination.get_bus_lanes(0).to_bit_mask().trailing_zeros();
    let mut long_words = Row(l1b.get_base_register(bank).to_row().0.map(|base| base << shift));
    let mut buffer = None;
    for &cycle in cycles {
        if let Some(bits) = get_write_mask(l1b, destination, cycle, 0, &mut buffer) {
            row_access::merge_row(&mut long_words, 0, &result.high[cycle.index()], bits);
        }
    }
    let address_mask = u64::from(bank.address_count() - 1);
    let bases = Row(long_words.0.map(|long_word| long_word >> shift & address_mask));
    l1b.base_registers[usize::from(bank == Memory::Lm1)] = BaseRegister::from_row(bases);
}

/// Stores `flags` in mask register `entry` for `cycles`. As in the emulator, a flag that `mask` disables is
/// cleared, although the SDM specifies that it is preserved.
fn store_flags(l1b: &mut L1b, mask: Option<Mask>, entry: u8, flags: &[Flags; 4], cycles: &[Cycle]) {
    for &cycle in cycles {
        let mut new_flags = flags[cycle.index()];
        if let Some(mask) = mask {
            for (flags, enabled) in new_flags.iter_mut().zip(l1b.get_flags(mask, cycle)) {
                *flags &= enabled;
            }
        }
        Arc::make_mut(&mut l1b.masks)[usize::from(entry)][cycle.index()] = new_flags;
    }
}

fn store_matrix(l1b: &mut L1b, port: &MatrixPort, rows: &Buses, cycles: &[Cycle]) {
    let matrix = Arc::make_mut(&mut l1b.matrices[port.side as usize]);
    for &cycle in cycles {
        for long_word_index in 0..port.long_word_count() {
            let row = port.get_row_or_column(cycle, long_word_index);
            matrix[MatrixPort::get_physical_row(port.precision, row)] = *rows.get_row(cycle, long_word_index);
        }
    }
}
