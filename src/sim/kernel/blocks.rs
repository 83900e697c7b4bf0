//! Block floats, decoded for the loops of a matrix product [SDM 4.4].
//!
//! A block spans the four PEs of a MAB. Four blocks of each MAB are decoded together and transposed, so that
//! one host vector holds the same element of the four blocks, at lane `4 × mab + block`.

use super::host_float::{INFINITE_EXPONENT, ZERO_EXPONENT};
use super::instruction_set::vectorized;
use super::multiplier::Multiplier;
use super::row::{Row, Rows};
use crate::isa::PES_PER_L1B;
use crate::number::{BlockFormat, Precision};
use bytemuck::{Zeroable, cast_slice, cast_slice_mut};

/// One value for each of four blocks in each MAB.
pub type BlockLanes<T> = [T; PES_PER_L1B];

/// The constants of one block-float precision, as a type, so that the loops are monomorphized for each.
pub trait BlockKind {
    const PRECISION: Precision;
    /// The elements that each PE contributes to a block.
    const ELEMENTS_PER_PE: usize;

    const FORMAT: BlockFormat = BlockFormat::from_precision(Self::PRECISION);
    const ELEMENT_COUNT: usize = 4 * Self::ELEMENTS_PER_PE;
    /// Whether the multiplier omits the product of the low bits.
    const HAS_LOW_PARTS: bool = matches!(Self::PRECISION, Precision::Double | Precision::Single);

    #[inline(always)]
    fn create_multiplier() -> Multiplier<f64> {
        Multiplier::new(Self::PRECISION, -2 * i64::from(Self::FORMAT.get_fraction_bits()))
    }
}

pub enum Doubles {}
pub enum Singles {}
pub enum PseudoSingles {}
pub enum Halves {}

impl BlockKind for Doubles {
    const PRECISION: Precision = Precision::Double;
    const ELEMENTS_PER_PE: usize = 1;
}

/// A block of singles contains only the first 32-bit word of each PE's long word.
impl BlockKind for Singles {
    const PRECISION: Precision = Precision::Single;
    const ELEMENTS_PER_PE: usize = 1;
}

impl BlockKind for PseudoSingles {
    const PRECISION: Precision = Precision::PseudoSingle;
    const ELEMENTS_PER_PE: usize = 2;
}

impl BlockKind for Halves {
    const PRECISION: Precision = Precision::Half;
    const ELEMENTS_PER_PE: usize = 4;
}

#[derive(Zeroable)]
#[repr(C, align(64))]
pub struct Blocks {
    /// The encoded long words, indexed by the PE's position in the MAB.
    long_words: [Row; 4],
    /// For each element of a long word, the largest and smallest exponent field among the four PEs.
    max_fields: Row,
    min_fields: Row,
    /// The element values without the common exponent, so magnitudes are below 2. An extended half is stored
    /// as 0.
    pub values: [BlockLanes<f64>; 16],
    /// The low bits of each double or single, whose product the multiplier omits.
    pub low_parts: [BlockLanes<f64>; 4],
    /// The unbiased common exponents, [`ZERO_EXPONENT`] or [`INFINITE_EXPONENT`].
    pub exponents: BlockLanes<i64>,
    /// Nonzero for each block whose elements have different exponents.
    exponent_conflicts: BlockLanes<i64>,
    pub has_invalid_block: bool,
    /// Whether any extended half is not zero.
    pub has_extended_element: bool,
}

impl Blocks {
    /// Decodes the block that each MAB has in each of `rows`.
    pub fn decode<K: BlockKind>(&mut self, rows: &Rows, negate: bool) {
        transpose_mabs(rows, &mut self.long_words);
        decode_exponents::<K>(self);
        decode_elements::<K>(negate, self);
    }

    /// Whether the block at index `lane` is neither zero nor infinite.
    pub fn is_finite(&self, lane: usize) -> bool {
        ![ZERO_EXPONENT, INFINITE_EXPONENT].contains(&self.exponents[lane])
    }

    pub fn is_invalid(&self, lane: usize) -> bool {
        self.exponent_conflicts[lane] != 0
    }
}

vectorized! {
    /// Transposes the 4×4 long words of each MAB: `out[pe][4 × mab + row] = rows[row][4 × mab + pe]`.
    fn transpose_mabs(rows: &Rows, out: &mut [Row; 4]) {
        let [a, b, c, d] = rows.map(|row| &row.0);
        for first in (0..PES_PER_L1B).step_by(4) {
            for (pe, Row(out)) in out.iter_mut().enumerate() {
                out[first] = a[first + pe];
                out[first + 1] = b[first + pe];
                out[first + 2] = c[first + pe];
                out[first + 3] = d[first + pe];
            }
        }
    }
}

vectorized! {
    fn decode_exponents<K: BlockKind>(blocks: &mut Blocks) {
        let format = K::FORMAT.format;
        let field_shift = 15 - format.exponent_bits;
        // Subtracting 1 wraps an extended half's exponent field 0 to `u16::MAX`, which excludes it from the
        // minimum.
        let decrement = u16::from(K::PRECISION == Precision::Half);
        // An exponent lies in the top 16 bits of its element, so all precisions can use 16-bit lanes.
        let pes = blocks.long_words.each_ref().map(|row| cast_slice::<_, u16>(&row.0));
        let maxima: &mut [u16] = cast_slice_mut(&mut blocks.max_fields.0);
        let minima: &mut [u16] = cast_slice_mut(&mut blocks.min_fields.0);
        for lane in 0..maxima.len() {
            let (mut max, mut min) = (0, u16::MAX);
            for pe in pes {
                let field = pe[lane] & (format.get_max_exponent() as u16) << field_shift;
                max = max.max(field);
                min = min.min(field.wrapping_sub(decrement));
            }
            maxima[lane] = max;
            minima[lane] = min;
        }
        let mut any_conflict = 0;
        for lane in 0..PES_PER_L1B {
            let (mut max, mut min) = (0, i64::from(u16::MAX));
            for index in 0..K::ELEMENTS_PER_PE as u32 {
                let shift = 48 - index * format.get_bit_width();
                max = max.max((blocks.max_fields.0[lane] >> shift & 0xffff) as i64);
                min = min.min((blocks.min_fields.0[lane] >> shift & 0xffff) as i64);
            }
            let common = max >> field_shift;
            let exponent = if common == 0 { ZERO_EXPONENT } else { common - i64::from(format.get_bias()) };
            blocks.exponents[lane] = if common == i64::from(format.get_max_exponent()) { INFINITE_EXPONENT } else { exponent };
            blocks.exponent_conflicts[lane] = -i64::from(min + i64::from(decrement) < max);
            any_conflict |= blocks.exponent_conflicts[lane];
        }
        blocks.has_invalid_block = any_conflict != 0;
    }
}

vectorized! {
    fn decode_elements<K: BlockKind>(negate: bool, blocks: &mut Blocks) {
        let BlockFormat { format, ignored_bits } = K::FORMAT;
        let mantissa_mask = format.get_mantissa_mask() >> ignored_bits << (52 - format.mantissa_bits + ignored_bits);
        let two = if negate { -2f64 } else { 2.0 }.to_bits();
        let mut extended_mantissas = 0;
        for (pe, Row(long_words)) in blocks.long_words.iter().enumerate() {
            for (lane, long_word) in long_words.iter().enumerate() {
                for index in 0..K::ELEMENTS_PER_PE {
                    let aligned = long_word << (index as u32 * format.get_bit_width());
                    let mantissa = aligned >> (11 - format.exponent_bits) & mantissa_mask;
                    let is_extended = K::PRECISION == Precision::Half && format.extract_exponent(aligned >> 48) == 0;
                    extended_mantissas |= if is_extended { mantissa } else { 0 };
                    // With a hidden bit of weight 2, the top mantissa bit has weight 1.
                    let hidden_bit = aligned & 1 << 63 ^ two;
                    let padded = f64::from_bits(hidden_bit | if is_extended { 0 } else { mantissa });
                    blocks.values[K::ELEMENTS_PER_PE * pe + index][lane] = padded - f64::from_bits(hidden_bit);
                    if K::HAS_LOW_PARTS {
                        blocks.low_parts[pe][lane] = K::create_multiplier().extract_low_part(padded);
                    }
                }
            }
        }
        blocks.has_extended_element = extended_mantissas != 0;
    }
}
