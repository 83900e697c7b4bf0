//! The reduction network, which works lane by lane [SDM 4.2].

use super::bus::{Buses, Operand};
use super::convert::{extend_halves, join_halves, narrow_bus};
use super::host_float::{HostFloat, pack_float};
use super::instruction_set::vectorized;
use super::lanewise::with_lane;
use super::row::{Row, Rows};
use crate::isa::{Conversion, PES_PER_L1B, Reduction, ReductionOperation};
use crate::number::{Format, Precision, compute_power_of_two, shift_right_rounded};
use bytemuck::{Pod, cast_slice, cast_slice_mut};

/// Reduces up to eight `inputs` lane by lane into `out`, as one stage of the network. All slices have the
/// same length, which is a multiple of 16.
pub fn reduce_stage(reduction: Reduction, inputs: &[&[u64]], out: &mut [u64]) {
    let precision = reduction.precision;
    macro_rules! lanes {
        (|$a:ident, $b:ident| $body:expr) => {
            with_lane!(precision, fold_lanes::<Lane>(inputs, out, move |$a, $b| $body))
        };
    }
    match reduction.operation {
        ReductionOperation::Fadd => match precision.get_bit_width() {
            64 => sum_floats::<64, 64>(inputs, out),
            32 => sum_floats::<32, 32>(inputs, out),
            _ => sum_floats::<16, 16>(inputs, out),
        },
        ReductionOperation::Max | ReductionOperation::Min => {
            let is_min = reduction.operation == ReductionOperation::Min;
            lanes!(|a, b| {
                // Lanes are compared as sign-magnitude integers, with no special case for zeros or
                // infinities.
                let rank = |lane: Lane| (if lane >= SIGN { lane ^ !SIGN } else { lane }) as Signed;
                if (rank(a) < rank(b)) == is_min { a } else { b }
            })
        }
        ReductionOperation::Iadd => lanes!(|a, b| a.wrapping_add(b)),
        ReductionOperation::Band => fold_lanes::<u64>(inputs, out, |a, b| a & b),
        ReductionOperation::Bor => fold_lanes::<u64>(inputs, out, |a, b| a | b),
        ReductionOperation::And => lanes!(|a, b| Lane::from((a != 0) & (b != 0))),
        ReductionOperation::Or => lanes!(|a, b| Lane::from(a | b != 0)),
    }
}

/// Executes `l1bmr4` (`mab_count` = 4) or `l1bmr` (16) [SDM 3.6.8.5]. `round` is the opcode suffix `r`. The
/// result for PE `p` of MAB group `k` is element `4k + p` of each row of `out`.
pub fn reduce_mabs(reduction: Reduction, round: bool, mab_count: usize, source: &Operand, out: &mut Buses) {
    let is_sum = reduction.operation == ReductionOperation::Fadd;
    // The L1BM reduction has no half adder: halves are extended to singles, and the sum is rounded to a half.
    let adds_halves = is_sum && reduction.precision == Precision::Half;
    let reduction =
        if adds_halves { Reduction { precision: Precision::Single, ..reduction } } else { reduction };
    let are_singles = reduction.precision == Precision::Single;
    let round = are_singles && (round || adds_halves);
    let extends = adds_halves || are_singles && source.conversion == Some(Conversion::Extend);
    let has_low =
        extends || source.has_low() && (are_singles || reduction.operation == ReductionOperation::Bor);

    let results_per_cycle = PES_PER_L1B / mab_count;
    let result_count = 4 * results_per_cycle;
    let mut results = [[0; PES_PER_L1B]; 2];
    for (long_word_index, results) in results.iter_mut().enumerate().take(1 + usize::from(has_low)) {
        if extends {
            let mut singles = [Row::ZERO; 4];
            extend_halves(source.high, long_word_index, &mut singles);
            reduce_rows(reduction, round, singles.each_ref(), &mut results[..result_count]);
        } else {
            reduce_rows(reduction, round, source.get_rows(long_word_index), &mut results[..result_count]);
        }
    }
    let [high, low] = &mut results;
    match (round, is_sum) {
        (false, _) => {}
        // The last stage has already rounded the sums to halves.
        (true, true) => join_halves(&mut high[..result_count], low),
        (true, false) => narrow_bus(&mut high[..result_count], low),
    }
    out.has_low = has_low && !round;
    for (rows, results) in out.iter_long_words_mut().zip(&results) {
        for (row, results) in rows.iter_mut().zip(results.chunks(results_per_cycle)) {
            row.0[..results_per_cycle].copy_from_slice(results);
        }
    }
}

/// Reduces each group of four MABs of `rows`. If `results` has only four long words per cycle, a second stage
/// reduces the four groups.
fn reduce_rows(reduction: Reduction, round: bool, rows: Rows, results: &mut [u64]) {
    let run_stage = |is_last: bool, rows: &[&[u64]], out: &mut [u64]| {
        let mut inputs = [[0; PES_PER_L1B]; 4];
        deinterleave_mabs(rows, &mut inputs);
        let inputs = inputs.each_ref().map(|input| &input[..out.len()]);
        if is_last && round && reduction.operation == ReductionOperation::Fadd {
            sum_floats::<32, 16>(&inputs, out);
        } else {
            reduce_stage(reduction, &inputs, out);
        }
    };
    let rows = rows.map(|row| &row.0[..]);
    if results.len() == PES_PER_L1B {
        run_stage(true, &rows, results);
    } else {
        let mut partial_results = [0; PES_PER_L1B];
        run_stage(false, &rows, &mut partial_results);
        run_stage(true, &[&partial_results], results);
    }
}

vectorized! {
    /// Copies the long words of MAB `m` of each of `rows` to `inputs[m % 4]`.
    fn deinterleave_mabs(rows: &[&[u64]], inputs: &mut [[u64; PES_PER_L1B]; 4]) {
        for (index, row) in rows.iter().enumerate().take(4) {
            for (mab, long_words) in row[..PES_PER_L1B].as_chunks::<4>().0.iter().enumerate() {
                inputs[mab % 4][16 * index + mab / 4 * 4..][..4].copy_from_slice(long_words);
            }
        }
    }
}

vectorized! {
    fn fold_lanes<Lane: Pod>(inputs: &[&[u64]], out: &mut [u64], operation: impl Fn(Lane, Lane) -> Lane) {
        out.copy_from_slice(inputs[0]);
        for input in &inputs[1..] {
            for (out, &lane) in cast_slice_mut(out).iter_mut().zip(cast_slice(input)) {
                *out = operation(*out, lane);
            }
        }
    }
}

/// The number of bits that each input retains below the least significant bit of the largest input.
const GUARD_BITS: u32 = 3;

/// The number of long words that are summed per batch.
const BATCH_LENGTH: usize = 16;

vectorized! {
    /// Sums `inputs`, which are floats of width `BITS`, in one operation. Each input is rounded separately,
    /// without a sticky bit [SDM 4.2.1]. A narrower result is stored in the low bits of its lane.
    fn sum_floats<const BITS: u32, const RESULT_BITS: u32>(inputs: &[&[u64]], out: &mut [u64]) {
        let (format, result_format) = (Format::from_width(BITS), Format::from_width(RESULT_BITS));
        let infinite = i64::from(format.get_max_exponent());
        for (batch, out) in out.as_chunks_mut::<BATCH_LENGTH>().0.iter_mut().enumerate() {
            let inputs = || inputs.iter().map(|input| &input.as_chunks::<BATCH_LENGTH>().0[batch]);
            *out = [0; BATCH_LENGTH];
            for shift in (0..64).step_by(BITS as usize) {
                let exponent =
                    |long_word: u64| (long_word >> shift >> format.mantissa_bits) as i64 & infinite;
                let is_negative = |long_word: u64| format.is_negative(long_word >> shift);
                // Twice the maximum exponent field, plus 1 if a positive input has that exponent.
                let mut max_key = [0; BATCH_LENGTH];
                for input in inputs() {
                    for (max_key, &long_word) in max_key.iter_mut().zip(input) {
                        *max_key = (2 * exponent(long_word) + i64::from(!is_negative(long_word))).max(*max_key);
                    }
                }
                let mut sums = [0i64; BATCH_LENGTH];
                for input in inputs() {
                    for ((sum, &long_word), max_key) in sums.iter_mut().zip(input).zip(&max_key) {
                        let significand = format.extract_mantissa(long_word >> shift) | 1 << format.mantissa_bits;
                        let significand =
                            if exponent(long_word) == 0 { 0 } else { significand << GUARD_BITS };
                        let distance = ((max_key >> 1) - exponent(long_word)).min(63);
                        let magnitude = shift_right_rounded(significand, distance as u32) as i64;
                        *sum += if is_negative(long_word) { -magnitude } else { magnitude };
                    }
                }
                for ((out, &sum), max_key) in out.iter_mut().zip(&sums).zip(&max_key) {
                    let scale = (max_key >> 1) - i64::from(format.get_bias() + format.mantissa_bits + GUARD_BITS);
                    let infinity = result_format.compose_bits(max_key & 1 == 0, result_format.get_max_exponent(), 0);
                    let finite = pack_float(result_format, to_double(sum), f64::to_int(scale)).0.cast_unsigned();
                    *out |= if max_key >> 1 == infinite { infinity } else { finite } << shift;
                }
            }
        }
    }
}

/// Returns `integer as f64`, in a form that vectorizes without a packed `i64` conversion instruction.
#[inline(always)]
fn to_double(integer: i64) -> f64 {
    const OFFSET: f64 = 1.5 * compute_power_of_two(52);
    let convert_exactly = |small: i64| f64::from_bits(OFFSET.to_bits().wrapping_add_signed(small)) - OFFSET;
    convert_exactly(integer >> 32) * compute_power_of_two(32) + convert_exactly(integer & 0xffff_ffff)
}
