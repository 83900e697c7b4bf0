//! The conversions of matrix register writes, and the transposition of reads [SDM 3.6.10, 3.6.11].

use super::bus::{Buses, Operand};
use super::convert::{apply_rounding, extend_halves};
use super::lanewise::map_lanes;
use super::matrix::MatrixRows;
use super::row::{Row, Rows};
use crate::isa::{Conversion, Cycle, MatrixPort};
use crate::number::{Format, Precision};

/// Computes the rows that `mwrite` stores: applies the `e` or `r` of `source`, and then its negation.
pub fn convert_matrix_input(precision: Precision, source: &Operand, out: &mut Buses) {
    let signs = if source.negate { precision.get_sign_mask() } else { 0 };
    let apply_signs =
        |from: Rows, out: &mut [Row; 4]| map_lanes(from, from, out, move |bits: u64, _| bits ^ signs);
    // Only `hmwrite` can write two rows per cycle.
    out.has_low =
        precision == Precision::Half && source.conversion.is_none() && (source.has_low() || source.negate);
    if out.has_low {
        apply_signs(source.get_rows(1), &mut out.low);
    }
    let high = source.high;
    match (source.conversion, precision) {
        (Some(Conversion::Extend), Precision::Double) => {
            map_lanes(high, high, &mut out.high, move |bits: u64, _| {
                Format::SINGLE.to_f64(bits >> 32).to_bits() ^ signs
            });
        }
        (Some(Conversion::Extend), _) => {
            map_lanes(high, high, &mut out.high, |half: u16, _| {
                Format::HALF.canonicalize(half.into()) as u16
            });
            extend_halves(out.high.each_ref(), 0, &mut out.low);
            apply_signs(out.low.each_ref(), &mut out.high);
        }
        _ => apply_signs(apply_rounding(source, &mut None).high, &mut out.high),
    }
}

/// Executes `mread`: in each cycle, each PE receives consecutive rows of one column of `matrix`, or of two
/// columns with `$ll`.
pub fn read_matrix_columns(port: &MatrixPort, matrix: &MatrixRows, out: &mut Buses) {
    let read = match port.precision.get_lane_count() {
        1 => read_column::<1>,
        2 => read_column::<2>,
        _ => read_column::<4>,
    };
    out.has_low = port.double_long;
    for (long_word_index, rows) in out.iter_long_words_mut().enumerate() {
        for cycle in Cycle::ALL {
            read(matrix, port.get_row_or_column(cycle, long_word_index), &mut rows[cycle.index()]);
        }
    }
}

fn read_column<const LANE_COUNT: usize>(matrix: &MatrixRows, column: usize, out: &mut Row) {
    let lane_bits = 64 / LANE_COUNT;
    let top_lane_mask = u64::MAX << (64 - lane_bits);
    // The PE that wrote the column, and the column's position in its long word.
    let (writer, bit_offset) = (column / LANE_COUNT % 4, column % LANE_COUNT * lane_bits);
    for (mab, out) in out.0.as_chunks_mut::<4>().0.iter_mut().enumerate() {
        for (pe, out) in out.iter_mut().enumerate() {
            let mut long_word = 0;
            for lane in 0..LANE_COUNT {
                let stored = matrix[4 * pe + 4 / LANE_COUNT * lane].0[4 * mab + writer];
                long_word |= (stored << bit_offset & top_lane_mask) >> (lane * lane_bits);
            }
            *out = long_word;
        }
    }
}
