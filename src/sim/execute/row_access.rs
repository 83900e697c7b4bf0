//! Copies rows between a GRF or LM bank and a bus, with support for write masks, odd word addresses and
//! per-PE addresses. Addresses are in 32-bit words.

use crate::isa::{Cycle, FixedInput, Lanes, PES_PER_L1B, Pe, Region};
use crate::sim::kernel::{Flags, Row, vectorized};
use crate::sim::state::{BaseRegister, L1b, PagedMemory};

/// Returns the address of `region` in each cycle, or `None` if it can differ among the PEs.
#[inline(always)]
pub fn get_uniform_addresses(l1b: &L1b, region: &Region) -> Option<[u64; 4]> {
    let &BaseRegister::Uniform(base) = l1b.get_base_register(region.memory) else { return None };
    if region.t_indirect || region.madpe.is_some() {
        return None;
    }
    // `PagedMemory` wraps row indices, so the addresses need no wrapping here.
    let alignment_mask = !u64::from(region.length.word_count() - 1);
    Some(region.addresses.map(|address| (u64::from(address.0) + base) & alignment_mask))
}

/// Returns the effective address of `region` in `cycle` for each PE of `l1b`.
pub fn get_pe_addresses(l1b: &L1b, region: &Region, cycle: Cycle) -> Row {
    let mut addresses = l1b.get_base_register(region.memory).to_row();
    add_pe_offsets(*region, cycle, &l1b.t.high[cycle.index()], &mut addresses);
    addresses
}

vectorized! {
    /// Replaces each PE's base address by its effective address.
    fn add_pe_offsets(region: Region, cycle: Cycle, t: &Row, addresses: &mut Row) {
        for (pe_id, address) in addresses.0.iter_mut().enumerate() {
            *address = region.get_effective_address(cycle, Pe::new(pe_id), *address, t.0[pe_id]).0.into();
        }
    }
}

/// Returns the bank row index of the high (`long_word_index` = 0) or low long word at word `address`.
#[inline(always)]
pub fn to_row_index(address: u64, long_word_index: usize) -> usize {
    address as usize / 2 + long_word_index
}

/// Returns a row with the bit mask of `lanes` in every PE.
pub fn get_uniform_bit_mask(lanes: Lanes) -> &'static Row {
    static MASKS: [Row; 16] = {
        let mut masks = [Row::ZERO; 16];
        let mut flags = 0;
        while flags < masks.len() {
            masks[flags] = Row::splat(Lanes(flags as u8).to_bit_mask());
            flags += 1;
        }
        masks
    };
    &MASKS[usize::from(lanes.0)]
}

/// Sets `out` to the bit mask of `get_lanes(flags[pe])` for each PE. In `get_lanes`, each flag must enable
/// its lanes independently of the other flags.
#[inline]
pub fn expand_flags(flags: &Flags, get_lanes: impl Fn(Lanes) -> Lanes, out: &mut Row) {
    let get_bits = |flags| get_lanes(Lanes(flags)).to_bit_mask();
    select_bits_by_flags(flags, get_bits(0), &[1, 2, 4, 8].map(get_bits), out);
}

vectorized! {
    fn select_bits_by_flags(flags: &Flags, constant_bits: u64, bits_by_flag: &[u64; 4], out: &mut Row) {
        for (out, &flags) in out.0.iter_mut().zip(flags) {
            let get_bits = |flag: usize| bits_by_flag[flag] & (u64::from(flags) >> flag & 1).wrapping_neg();
            *out = constant_bits | get_bits(0) | get_bits(1) | get_bits(2) | get_bits(3);
        }
    }
}

vectorized! {
    pub fn apply_bit_mask(bits: &Row, row: &mut Row) {
        for (long_word, bits) in row.0.iter_mut().zip(&bits.0) {
            *long_word &= bits;
        }
    }
}

vectorized! {
    pub fn fill_fixed_input(input: FixedInput, first_pe: Pe, lane_bits: u32, row: &mut Row) {
        for (pe_id, long_word) in row.0.iter_mut().enumerate() {
            *long_word = input.to_long_word(first_pe.with_id(pe_id), lane_bits);
        }
    }
}

vectorized! {
    /// Reads the 32-bit word at `addresses[cycle]` of `bank` into `out[cycle]`, for every PE.
    pub fn read_words(bank: &PagedMemory, addresses: [u64; 4], out: &mut [Row; 4]) {
        for (out, address) in out.iter_mut().zip(addresses) {
            for (out, &long_word) in out.0.iter_mut().zip(&bank.get_row(to_row_index(address, 0)).0) {
                *out = long_word << get_word_shift(address) & Lanes::HIGH_WORD.to_bit_mask();
            }
        }
    }
}

vectorized! {
    /// Reads `lanes` of the high (`long_word_index` = 0) or low long word of a bus from each PE's own address.
    pub fn gather_row(bank: &PagedMemory, addresses: &Row, long_word_index: usize, lanes: Lanes, out: &mut Row) {
        let get_row = |address| bank.get_row(to_row_index(address, long_word_index));
        if let Some([first, last]) = find_address_pair(addresses) {
            let (first_row, last_row) = (get_row(first), get_row(last));
            for (pe_id, out) in out.0.iter_mut().enumerate() {
                let is_first = to_equality_mask(addresses.0[pe_id], first);
                *out = first_row.0[pe_id] & is_first | last_row.0[pe_id] & !is_first;
            }
        } else {
            for (pe_id, out) in out.0.iter_mut().enumerate() {
                *out = get_row(addresses.0[pe_id]).0[pe_id];
            }
        }
        for (long_word, &address) in out.0.iter_mut().zip(&addresses.0) {
            *long_word = *long_word << get_word_shift(address) & lanes.to_bit_mask();
        }
    }
}

vectorized! {
    /// Stores `data`, masked by `bits`, in `bank` at the per-PE `addresses`. `long_word_index` selects the high
    /// (0) or low (1) long word of the bus.
    pub fn scatter_row(bank: &mut PagedMemory, addresses: &Row, long_word_index: usize, data: &Row, bits: &Row) {
        if let Some(pair) = find_address_pair(addresses) {
            for address in pair {
                let row = bank.get_row_mut(to_row_index(address, long_word_index));
                for (pe_id, long_word) in row.0.iter_mut().enumerate() {
                    let bits = bits.0[pe_id] & to_equality_mask(addresses.0[pe_id], address);
                    *long_word = merge_long_word(*long_word, data.0[pe_id], bits, address);
                }
            }
            return;
        }
        // The writing PEs are collected first, because a branch per PE would serialize the cache misses.
        let mut writing_pes = 0u64;
        for (pe_id, &bits) in bits.0.iter().enumerate() {
            writing_pes |= u64::from(bits != 0) << pe_id;
        }
        while writing_pes != 0 {
            let pe_id = writing_pes.trailing_zeros() as usize;
            let address = addresses.0[pe_id];
            let long_word = &mut bank.get_row_mut(to_row_index(address, long_word_index)).0[pe_id];
            *long_word = merge_long_word(*long_word, data.0[pe_id], bits.0[pe_id], address);
            writing_pes &= writing_pes - 1;
        }
    }
}

vectorized! {
    /// Stores the bits of `data` that the mask `bits` selects in `row`. An odd `address` selects the low
    /// word.
    pub fn merge_row(row: &mut Row, address: u64, data: &Row, bits: &Row) {
        for pe_id in 0..PES_PER_L1B {
            row.0[pe_id] = merge_long_word(row.0[pe_id], data.0[pe_id], bits.0[pe_id], address);
        }
    }
}

/// Returns the addresses of the first and the last PE if `addresses` contains no other value, so that whole
/// rows can be copied. This occurs with the suffix `j`, and when only one PE has data.
#[inline(always)]
fn find_address_pair(addresses: &Row) -> Option<[u64; 2]> {
    let [first, .., last] = addresses.0;
    let mut differing_bits = 0;
    for &address in &addresses.0 {
        differing_bits |= (address ^ first) & !to_equality_mask(address, last);
    }
    (differing_bits == 0).then_some([first, last])
}

/// All ones if `a` equals `b`, and otherwise zero.
#[inline(always)]
fn to_equality_mask(a: u64, b: u64) -> u64 {
    u64::from(a == b).wrapping_neg()
}

/// Returns the shift in bits between memory and bus: a word at an odd `address` is the low word in memory,
/// but the high word on the bus.
#[inline(always)]
fn get_word_shift(address: u64) -> u64 {
    address % 2 * 32
}

#[inline(always)]
fn merge_long_word(old: u64, new: u64, bits: u64, address: u64) -> u64 {
    old & !(bits >> get_word_shift(address)) | (new & bits) >> get_word_shift(address)
}
