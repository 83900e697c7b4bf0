//! The products of the MAU's matrix forms: exact dot products of block floats [SDM 3.6.9.2 to 3.6.9.9, 4.5].

use super::adder::{Products, Window};
use super::blocks::{BlockKind, BlockLanes, Blocks, Doubles, Halves, PseudoSingles, Singles};
use super::bus::Operand;
use super::extended_product::sum_extended_terms;
use super::host_float::INFINITE_EXPONENT;
use super::instruction_set::vectorized;
use super::lanewise::prevent_loop_vectorization;
use super::row::{Row, Rows};
use crate::isa::{MatrixPort, PES_PER_L1B, PePair};
use crate::number::{Precision, compute_power_of_two};
use bytemuck::{Zeroable, cast_slice_mut};

const MAB_COUNT: usize = PES_PER_L1B / 4;

/// A matrix register in all MABs, indexed by physical row. Each PE's long word is a quarter of the matrix
/// row.
pub type MatrixRows = [Row; 16];

/// The results of a matrix product that are unreliable. For each cycle, there is one bit for each `$peid`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ProductStatus {
    /// Results with a factor block whose exponents differ. The emulator aborts when such a result is stored.
    pub invalid: [u64; 4],
    /// Results with a product of two extended halves whose rounding is unknown.
    pub inexact: [u64; 4],
}

impl ProductStatus {
    /// Clears the `invalid` bits of the PEs outside `pair`. Returns `self` unchanged if `pair` is `None`.
    pub fn restrict_to_pair(self, pair: Option<PePair>) -> ProductStatus {
        let Some(pair) = pair else { return self };
        let pes = 0x3333_3333_3333_3333 << (2 * pair as u32);
        ProductStatus { invalid: self.invalid.map(|invalid| invalid & pes), ..self }
    }
}

/// The dot products that yield one result element for each PE and cycle.
#[derive(Zeroable)]
#[repr(C, align(64))]
struct DotProducts {
    /// The high part of the sum for doubles, and the exact sum for other precisions.
    high: [BlockLanes<f64>; 4],
    /// The low part of the sum. Used only for doubles.
    low: [BlockLanes<f64>; 4],
    /// The sum of the common exponents.
    exponents: [BlockLanes<i64>; 4],
}

/// The scratch buffers of a matrix product.
#[derive(Zeroable)]
pub struct MatrixMultiplier {
    /// The decoded vector operand of each cycle.
    vectors: Blocks,
    /// The matrix row that each PE needs for one element of its result.
    rows: Blocks,
    /// The dot products for the one or two elements in a long word of the result.
    sums: [DotProducts; 2],
}

impl MatrixMultiplier {
    /// Decodes the vector operand `x`. Must be called before [`multiply_matrix`](Self::multiply_matrix).
    pub fn decode_vectors(&mut self, precision: Precision, x: &Operand) {
        let decode = match precision {
            Precision::Double => Blocks::decode::<Doubles>,
            Precision::PseudoSingle => Blocks::decode::<PseudoSingles>,
            Precision::Half => Blocks::decode::<Halves>,
            _ => Blocks::decode::<Singles>,
        };
        decode(&mut self.vectors, &x.high, x.negate);
    }

    /// Computes the products for the high (`long_word_index` = 0) or low long word of the result.
    pub fn multiply_matrix(
        &mut self,
        precision: Precision,
        matrix: &MatrixRows,
        x: &Operand,
        long_word_index: usize,
        products: &mut Products,
        status: &mut ProductStatus,
    ) {
        let compute_sums = match precision {
            Precision::Double => Self::compute_sums::<Doubles>,
            Precision::PseudoSingle => Self::compute_sums::<PseudoSingles>,
            Precision::Half => Self::compute_sums::<Halves>,
            _ => Self::compute_sums::<Singles>,
        };
        let lane_count = precision.get_lane_count();
        for lane in 0..lane_count.min(2) {
            let element = 2 * long_word_index + lane;
            let rows = [0, 1, 2, 3]
                .map(|pe| &matrix[MatrixPort::get_physical_row(precision, lane_count * pe + element)]);
            compute_sums(self, &rows, x, lane, status);
        }
        let window = Window::new(precision, true);
        products.has_low = true;
        match precision {
            Precision::Double => convert_double_sums(&self.sums[0], window, products),
            _ => convert_single_sums(&self.sums, window, products),
        }
    }

    fn compute_sums<K: BlockKind>(
        &mut self,
        rows: &Rows,
        x: &Operand,
        lane: usize,
        status: &mut ProductStatus,
    ) {
        self.rows.decode::<K>(rows, false);
        compute_dot_products::<K>(&self.rows, &self.vectors, &mut self.sums[lane]);
        if self.rows.has_extended_element || self.vectors.has_extended_element {
            self.add_extended_terms(rows, x, lane, status);
        }
        if self.rows.has_invalid_block || self.vectors.has_invalid_block {
            self.mark_invalid_results(status);
        }
    }

    fn add_extended_terms(&mut self, rows: &Rows, x: &Operand, lane: usize, status: &mut ProductStatus) {
        let last_bit = compute_power_of_two(-2 * Halves::FORMAT.get_fraction_bits() as i32);
        let last_bit = if x.negate { -last_bit } else { last_bit };
        for (cycle, vector) in x.high.into_iter().enumerate() {
            for (pe, row) in rows.iter().enumerate() {
                for (mab, sum) in sum_extended_terms(row, vector).into_iter().enumerate() {
                    let pe_id = 4 * mab + pe;
                    self.sums[lane].high[cycle][pe_id] += f64::from(sum.value) * last_bit;
                    if sum.is_inexact && self.has_finite_factors(cycle, pe_id) {
                        status.inexact[cycle] |= 1 << pe_id;
                    }
                }
            }
        }
    }

    #[cold]
    fn mark_invalid_results(&self, status: &mut ProductStatus) {
        for (cycle, invalid) in status.invalid.iter_mut().enumerate() {
            for pe_id in 0..PES_PER_L1B {
                let is_invalid =
                    self.rows.is_invalid(pe_id) || self.vectors.is_invalid(pe_id / 4 * 4 + cycle);
                *invalid |= u64::from(is_invalid && self.has_finite_factors(cycle, pe_id)) << pe_id;
            }
        }
    }

    /// Whether the row block and the vector block of `pe_id` in `cycle` are both nonzero and finite.
    /// Otherwise their elements do not affect the result.
    fn has_finite_factors(&self, cycle: usize, pe_id: usize) -> bool {
        self.rows.is_finite(pe_id) && self.vectors.is_finite(pe_id / 4 * 4 + cycle)
    }
}

vectorized! {
    fn compute_dot_products<K: BlockKind>(rows: &Blocks, vectors: &Blocks, out: &mut DotProducts) {
        let multiplier = K::create_multiplier();
        for mab in 0..MAB_COUNT {
            prevent_loop_vectorization();
            let first = 4 * mab;
            let (mut high, mut low) = ([[0.0; 4]; 4], [[0.0; 4]; 4]);
            for element in 0..K::ELEMENT_COUNT {
                for cycle in 0..4 {
                    for pe in 0..4 {
                        let (a, b) = (rows.values[element][first + pe], vectors.values[element][first + cycle]);
                        if !K::HAS_LOW_PARTS {
                            high[cycle][pe] = a.mul_add(b, high[cycle][pe]);
                            continue;
                        }
                        let deviation = multiplier.compute_deviation(
                            rows.low_parts[element][first + pe],
                            vectors.low_parts[element][first + cycle],
                        );
                        if K::PRECISION == Precision::Double {
                            // `|a × b| < 4`, so adding and subtracting 12 rounds every product to a multiple
                            // of the same power of two. Sums of the `coarse` values are therefore exact.
                            let coarse = a.mul_add(b, 12.0) - 12.0;
                            high[cycle][pe] += coarse;
                            low[cycle][pe] += a.mul_add(b, -coarse) + deviation;
                        } else {
                            high[cycle][pe] += a.mul_add(b, deviation);
                        }
                    }
                }
            }
            for cycle in 0..4 {
                out.high[cycle][first..first + 4].copy_from_slice(&high[cycle]);
                if K::PRECISION == Precision::Double {
                    out.low[cycle][first..first + 4].copy_from_slice(&low[cycle]);
                }
                for pe in 0..4 {
                    out.exponents[cycle][first + pe] = rows.exponents[first + pe] + vectors.exponents[first + cycle];
                }
            }
        }
    }
}

/// An exponent sum above `MIN_INFINITE_EXPONENT` indicates an infinite factor. The result is then positive
/// infinity regardless of the elements, so the dot product is replaced by 1.
const MIN_INFINITE_EXPONENT: i64 = INFINITE_EXPONENT / 2;

vectorized! {
    fn convert_double_sums(sums: &DotProducts, window: Window, products: &mut Products) {
        let quanta_per_unit = compute_power_of_two(window.bits_below as i32);
        let highs: &mut [f64] = cast_slice_mut(&mut products.high);
        let lows: &mut [f64] = cast_slice_mut(&mut products.low);
        for (lane, out) in cast_slice_mut::<_, i64>(&mut products.exponent).iter_mut().enumerate() {
            let exponent = sums.exponents.as_flattened()[lane];
            let high = if exponent > MIN_INFINITE_EXPONENT { 1.0 } else { sums.high.as_flattened()[lane] };
            highs[lane] = high * quanta_per_unit;
            lows[lane] = sums.low.as_flattened()[lane] * quanta_per_unit;
            *out = exponent - window.bits_below;
        }
    }
}

/// The number of bits in the low part of a sum. A sum has at most 44 bits, so two `f32` hold it exactly.
const LOW_PART_BITS: u32 = 22;

vectorized! {
    /// Interleaves the two elements of each long word, and splits each sum into two `f32`.
    fn convert_single_sums(sums: &[DotProducts; 2], window: Window, products: &mut Products) {
        // Adding `offset` puts the number of quanta in the low mantissa bits, in two's complement.
        let offset = 1.5 * compute_power_of_two(52 - window.bits_below as i32);
        let join = |[first, second]: [u64; 2]| first << 32 | second & 0xffff_ffff;
        let highs: &mut [u64] = cast_slice_mut(&mut products.high);
        let lows: &mut [u64] = cast_slice_mut(&mut products.low);
        let exponents: &mut [u64] = cast_slice_mut(&mut products.exponent);
        for lane in 0..exponents.len() {
            let [first, second] = sums.each_ref().map(|sums| {
                (sums.high.as_flattened()[lane] + offset).to_bits().wrapping_sub(offset.to_bits())
            });
            highs[lane] = join([first >> LOW_PART_BITS, second >> LOW_PART_BITS]);
            lows[lane] = join([first, second]);
            exponents[lane] = join(sums.each_ref().map(|sums| sums.exponents.as_flattened()[lane].cast_unsigned()));
        }
        let highs: &mut [i32] = cast_slice_mut(highs);
        let lows: &mut [i32] = cast_slice_mut(lows);
        for (lane, exponent) in cast_slice_mut::<_, i32>(exponents).iter_mut().enumerate() {
            let high = if *exponent > MIN_INFINITE_EXPONENT as i32 { 1 } else { highs[lane] };
            highs[lane] = (high as f32 * (1 << LOW_PART_BITS) as f32).to_bits().cast_signed();
            lows[lane] = ((lows[lane] & ((1 << LOW_PART_BITS) - 1)) as f32).to_bits().cast_signed();
            *exponent -= window.bits_below as i32;
        }
    }
}
