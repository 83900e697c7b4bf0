//! The suffixes `r` and `e` of a source [SDM 3.6.9.23, 3.6.9.24].

use super::bus::Operand;
use super::instruction_set::vectorized;
use super::lanewise::map_lanes;
use super::row::{Row, Rows};
use crate::isa::Conversion;
use crate::number::{Format, narrow_to_half};
use bytemuck::cast_slice_mut;

/// Applies the suffix `r` of `source`, with the result in `buffer`. A source without `r` is returned
/// unchanged.
#[inline(always)]
pub fn apply_rounding<'a>(source: &Operand<'a>, buffer: &'a mut Option<[Row; 4]>) -> Operand<'a> {
    if source.conversion != Some(Conversion::Round) {
        return *source;
    }
    let halves = buffer.insert(round_to_halves(source));
    Operand { high: halves.each_ref(), negate: source.negate, ..Operand::ZERO }
}

#[inline(never)]
fn round_to_halves(source: &Operand) -> [Row; 4] {
    let mut halves = source.high.map(|row| *row);
    for (high, low) in halves.iter_mut().zip(source.get_rows(1)) {
        let mut low = *low;
        narrow_bus(&mut high.0, &mut low.0);
    }
    halves
}

vectorized! {
    /// Packs the four halves in the low 16 bits of each word of `high` and `low` into `high`.
    pub fn join_halves(high: &mut [u64], low: &[u64]) {
        let join_pair = |words: u64| (words | words >> 16) & 0xffff_ffff;
        for (high, &low) in high.iter_mut().zip(low) {
            *high = join_pair(*high) << 32 | join_pair(low);
        }
    }
}

vectorized! {
    /// Converts the four singles in `high` and `low` to four halves in `high`.
    pub fn narrow_bus(high: &mut [u64], low: &mut [u64]) {
        for singles in [&mut *high, &mut *low] {
            for single in cast_slice_mut::<_, u32>(singles) {
                *single = narrow_to_half(*single).into();
            }
        }
        join_halves(high, low);
    }
}

vectorized! {
    /// Extends the first two halves of each long word (`pair_index` = 0), or its last two, to singles.
    pub fn extend_halves(halves: Rows, pair_index: usize, singles: &mut [Row; 4]) {
        for (singles, halves) in singles.iter_mut().zip(halves) {
            for (words, long_word) in singles.0.iter_mut().zip(&halves.0) {
                let pair = long_word >> (32 - 32 * pair_index);
                *words = (pair & 0xffff_0000) << 16 | pair & 0xffff;
            }
        }
        // This loop is separate so that it uses 32-bit lanes, which doubles the elements per host vector.
        for word in cast_slice_mut::<_, u32>(singles) {
            *word = Format::HALF.extend_to(Format::SINGLE, (*word).into()) as u32;
        }
    }
}

/// Extends the first single of each long word to a double.
pub fn extend_singles(singles: Rows, doubles: &mut [Row; 4]) {
    map_lanes(singles, singles, doubles, |long_word: u64, _| {
        Format::SINGLE.extend_to(Format::DOUBLE, long_word >> 32)
    });
}
