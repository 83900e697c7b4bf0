//! `bfn` and `bfe`: ordinary floats to blocks that span the four PEs of a MAB [SDM 4.4].

use super::instruction_set::vectorized;
use super::lanewise::{lanewise, prevent_loop_vectorization};
use super::row::{Row, Rows};
use crate::isa::{AluFunction, AluOp};
use crate::number::{BlockFormat, Precision};
use bytemuck::{Pod, cast_slice_mut};

/// Converts `x` by `op`, a `bfn` or `bfe`. `mantissa_length` is the number of bits that halves keep.
pub fn convert_to_blocks(op: AluOp, mantissa_length: u8, x: Rows, out: &mut [Row; 4]) {
    let precision = op.precision;
    // The low mantissa bits of a pseudo-single become 0.
    let BlockFormat { format, ignored_bits: cleared_bits } = BlockFormat::from_precision(precision);
    // The amount by which a shortened mantissa raises the common exponent.
    let headroom =
        if precision == Precision::Half { format.mantissa_bits - u32::from(mantissa_length) } else { 0 };
    let allows_extension = matches!(op.function, AluFunction::Bfe(_));
    // An element whose retained bits are all ones would overflow its mantissa when rounded, so it is treated
    // as having the next exponent.
    let dropped_mask: u16 = (1 << (headroom + cleared_bits)) - 1;

    let mut exponents = [Row::ZERO; 4];
    lanewise!(precision, x, x, &mut exponents, |a, _| {
        if a & EXPONENT == 0 { 0 } else { ((a & !SIGN | dropped_mask as Lane) + 1) >> FORMAT.mantissa_bits }
    });
    match precision {
        Precision::Half => broadcast_max_exponent::<u16, 1>(&mut exponents),
        Precision::PseudoSingle => broadcast_max_exponent::<u32, 1>(&mut exponents),
        Precision::Single => broadcast_max_exponent::<u32, 2>(&mut exponents),
        _ => broadcast_max_exponent::<i64, 1>(&mut exponents),
    }
    lanewise!(precision, x, exponents.each_ref(), out, |a, max_exponent| {
        const MANTISSA_BITS: Lane = FORMAT.mantissa_bits as Lane;
        const EXTENSION: Lane = BlockFormat::EXTENSION as Lane;
        let exponent = (a & EXPONENT) >> MANTISSA_BITS;
        let common_exponent = max_exponent + headroom as Lane;
        let rounded_exponent = ((a & !SIGN | dropped_mask as Lane) + 1) >> MANTISSA_BITS;
        let is_extended = allows_extension & (max_exponent >= rounded_exponent + EXTENSION);
        let shift =
            common_exponent - exponent + 1 + cleared_bits as Lane - if is_extended { EXTENSION } else { 0 };
        let shift = shift.min(MANTISSA_BITS + 2);
        let significand = if exponent == 0 { 0 } else { a & MANTISSA | (MANTISSA + 1) };
        let rounding_increment = ((1 << shift) - 1 + (significand >> shift & 1)) >> 1;
        let mantissa = (significand + rounding_increment) >> shift << cleared_bits;
        let has_exponent = (max_exponent != 0) & !is_extended & !(allows_extension & (mantissa == 0));
        let magnitude = if has_exponent { common_exponent << MANTISSA_BITS | mantissa } else { mantissa };
        a & SIGN | if common_exponent >= FORMAT.get_max_exponent() as Lane { EXPONENT } else { magnitude }
    });
}

vectorized! {
    /// Replaces each exponent by the maximum of its block. Lane `i` of a MAB belongs to block
    /// `i % BLOCK_COUNT`, because the two singles of a long word are in different blocks.
    fn broadcast_max_exponent<Lane: Exponent, const BLOCK_COUNT: usize>(exponents: &mut [Row; 4]) {
        for mab in cast_slice_mut::<_, Lane>(exponents).chunks_exact_mut(4 * size_of::<u64>() / size_of::<Lane>()) {
            prevent_loop_vectorization();
            let mut maxima = [Lane::zeroed(); BLOCK_COUNT];
            for (lane, &exponent) in mab.iter().enumerate() {
                maxima[lane % BLOCK_COUNT] = maxima[lane % BLOCK_COUNT].max(exponent);
            }
            for (lane, exponent) in mab.iter_mut().enumerate() {
                *exponent = maxima[lane % BLOCK_COUNT];
            }
        }
    }
}

trait Exponent: Pod + Ord {}

impl<T: Pod + Ord> Exponent for T {}
