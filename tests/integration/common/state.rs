//! The part of the board that random programs use: its initial values, and a comparison of two boards.

use fastrand::Rng;
use itertools::Itertools;
use std::ops::Range;
use vsmdb::internal::isa::{Cell, Level, Memory, PES_PER_L1B, Pe, Scope};
use vsmdb::internal::number::Format;
use vsmdb::internal::sim::Board;

/// Operands in GRFs and LMs start below this word.
pub const PE_ADDRESS_LIMIT: u32 = 16;
/// T and the base registers add at most this to an address.
pub const MAX_ADDRESS_OFFSET: u32 = 15;
/// Operands in L1BM and above start below this long word.
pub const UPPER_ADDRESS_LIMIT: u32 = 128;
/// The L2BM address of a table of small integers for the DAR. No generated instruction writes there.
pub const DAR_TABLE: u32 = 1024;
/// The mask entries in use.
pub const MASK_ENTRIES: Range<u32> = 1..4;

/// The cells of `memory` that [`generate_random_program`](super::generate_random_program) and
/// [`generate_random_inputs`] can write.
pub fn get_writable_indices(memory: Memory) -> Range<u32> {
    match memory {
        Memory::Grf0 | Memory::Grf1 => 0..PE_ADDRESS_LIMIT,
        Memory::Lm0 | Memory::Lm1 => 0..PE_ADDRESS_LIMIT + MAX_ADDRESS_OFFSET + 1,
        Memory::Mask => 4 * MASK_ENTRIES.start..4 * MASK_ENTRIES.end,
        Memory::L1bm | Memory::Dram => 0..3 * UPPER_ADDRESS_LIMIT,
        Memory::L2bm | Memory::Pdm => 0..DAR_TABLE + UPPER_ADDRESS_LIMIT,
        _ => 0..memory.cell_count(),
    }
}

/// The writable cells of all units.
pub fn iter_writable_cells() -> impl Iterator<Item = Cell> {
    Memory::ALL.into_iter().flat_map(|memory| {
        let owners = Scope::BOARD.iter_units(memory.owner());
        owners.flat_map(move |pe| get_writable_indices(memory).map(move |index| Cell::new(memory, pe, index)))
    })
}

/// A writable cell in which two boards differ, with both values.
pub fn find_first_difference(left: &Board, right: &Board) -> Option<String> {
    find_difference_in(left, right, Memory::ALL)
}

/// Like [`find_first_difference`], restricted to `memories`.
pub fn find_difference_in(
    left: &Board,
    right: &Board,
    memories: impl IntoIterator<Item = Memory>,
) -> Option<String> {
    // Compare each distinct pair of representative L1Bs only once.
    let l1bs = Scope::BOARD.iter_units(Level::L1b);
    let l1bs: Vec<Pe> =
        l1bs.unique_by(|&pe| (left.representative_pe(pe), right.representative_pe(pe))).collect();
    let read = |board: &Board, cell| (board.read_cell(cell), board.is_valid(cell));
    for memory in memories {
        let units = if memory.owner() < Level::L1b {
            Scope::BOARD.iter_units(memory.owner()).collect()
        } else {
            l1bs.clone()
        };
        for (first_pe, index) in units.into_iter().cartesian_product(get_writable_indices(memory)) {
            let cell = Cell::new(memory, first_pe, index);
            // Comparing rows is much faster, but does not cover validity, which is the same for both long words.
            let pe_count = match memory.owner() {
                Level::Pe if memory.is_forwarding() && index % 2 == 0 => PES_PER_L1B,
                Level::Pe if left.read_row(cell) == right.read_row(cell) => 0,
                Level::Pe => PES_PER_L1B,
                _ => 1,
            };
            let mut cells = (0..pe_count).map(|pe_id| Cell::new(memory, first_pe.with_id(pe_id), index));
            if let Some(cell) = cells.find(|&cell| read(left, cell) != read(right, cell)) {
                return Some(format!("{cell}: {:x?} and {:x?}", read(left, cell), read(right, cell)));
            }
        }
    }
    None
}

/// `d set` and `r` lines: first for the whole board, then for a few PEs, MABs and L1Bs.
pub fn generate_random_inputs(rng: &mut Rng) -> Vec<String> {
    let mut lines = Vec::new();
    for location in ["$lr0", "$ls0", "$lm0", "$ln0"] {
        lines
            .push(format!("d set {location} {PE_ADDRESS_LIMIT} {}", generate_payload(rng, PE_ADDRESS_LIMIT)));
        lines.push(format!("d set {location}p{} 4 {}", rng.u8(..4), generate_payload(rng, 4)));
        lines.push(format!("d set {location}m{} 4 {}", rng.u8(..16), generate_payload(rng, 4)));
    }
    for location in ["$lb0", "$lc0"] {
        lines.push(format!(
            "d set {location} {UPPER_ADDRESS_LIMIT} {}",
            generate_payload(rng, UPPER_ADDRESS_LIMIT)
        ));
    }
    let chunks: String =
        (0..UPPER_ADDRESS_LIMIT).map(|_| format!("s{:x}_{:x}", rng.u8(..16), rng.u8(..16))).collect();
    lines.push(format!("d set $lc{DAR_TABLE} {UPPER_ADDRESS_LIMIT} {chunks}"));
    for group in (0..4).take(rng.usize(..=4)) {
        lines.push(format!(
            "r {group} 0 {UPPER_ADDRESS_LIMIT:x} {}",
            generate_payload(rng, UPPER_ADDRESS_LIMIT)
        ));
    }
    lines.extend((0..rng.usize(..6)).map(|_| generate_scoped_set(rng)));
    lines
}

/// A `d set` of a few words in some group, or in a part of it.
pub fn generate_scoped_set(rng: &mut Rng) -> String {
    let levels = Level::ALL.map(|level| match level == Level::Group || rng.u8(..4) > 0 {
        true => format!("{}{}", level.get_letter(), rng.usize(..level.get_units_per_parent())),
        false => String::new(),
    });
    let scope = levels.concat();
    let (location, long_words) = super::expression::choose_one(
        rng,
        &[("$r", 1), ("$lr", 1), ("$lls", 2), ("$lm", 1), ("$n", 1), ("$ln", 1), ("$lb", 1), ("$lc", 1)],
    );
    let count = rng.u32(1..=4);
    format!(
        "d set {location}{}{scope} {count} {}",
        4 * rng.u32(..PE_ADDRESS_LIMIT / 4),
        generate_payload(rng, count * long_words)
    )
}

fn generate_payload(rng: &mut Rng, long_words: u32) -> String {
    (0..long_words).map(|_| format!("l{:x}", generate_long_word(rng))).collect()
}

/// A small integer, any bits, or floats of one format that are near 1.
fn generate_long_word(rng: &mut Rng) -> u64 {
    let format = match rng.u8(..6) {
        0 => return rng.u64(..32),
        1 => return rng.u64(..),
        2 => Format::DOUBLE,
        3 => Format::HALF,
        _ => Format::SINGLE,
    };
    (0..64 / format.get_bit_width()).fold(0, |word: u64, _| {
        let float = format.compose_bits(
            rng.bool(),
            format.get_bias() + rng.u32(..4) - 2,
            format.extract_mantissa(rng.u64(..)),
        );
        word.unbounded_shl(format.get_bit_width()) | float
    })
}
