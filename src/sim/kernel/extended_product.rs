//! The terms of a product of half blocks that have an extended factor, which `hbfe` produces.
//!
//! Such a term is shifted right by 6 bits for each extended factor, and the manual does not say how it is
//! rounded [SDM 4.5]. These rules model a multiplier that truncates its partial products. They reproduce all
//! 600 results of the official emulator that wogikaze/mncore records.

use super::instruction_set::vectorized;
use super::row::Row;
use bytemuck::cast_slice;

/// The sum of one MAB's terms that have an extended factor.
#[derive(Clone, Copy, Default)]
pub struct ExtendedSum {
    /// The sum, in units of the least significant bit of a product of non-extended halves.
    pub value: i32,
    /// Whether the recorded results leave the rounding of a term undetermined.
    pub is_inexact: bool,
}

const SIGN_MASK: u16 = 0x8000;
const EXPONENT_MASK: u16 = 0x7e00;
const MANTISSA_MASK: u16 = 0x01ff;

vectorized! {
    /// For each MAB, multiplies its block in `row` by its block in `vector`.
    pub fn sum_extended_terms(row: &Row, vector: &Row) -> [ExtendedSum; 16] {
        let (row, vector): (&[u16], &[u16]) = (cast_slice(&row.0), cast_slice(&vector.0));
        let (mut terms, mut undetermined) = ([0i16; 256], [0u16; 256]);
        for lane in 0..256 {
            let (a, b) = (row[lane], vector[lane]);
            let (is_a_extended, is_b_extended) = (a & EXPONENT_MASK == 0, b & EXPONENT_MASK == 0);
            let product = PartialProducts { a: a & MANTISSA_MASK, b: b & MANTISSA_MASK };
            let (doubly_shifted, is_undetermined) = product.shift_by_12();
            let magnitude = if is_a_extended & is_b_extended { doubly_shifted } else { product.shift_by_6() };
            let magnitude = if is_a_extended | is_b_extended { magnitude.cast_signed() } else { 0 };
            terms[lane] = if (a ^ b) & SIGN_MASK == 0 { magnitude } else { -magnitude };
            undetermined[lane] = u16::from(is_a_extended & is_b_extended & is_undetermined);
        }
        let mut sums = [ExtendedSum::default(); 16];
        for (mab, sum) in sums.iter_mut().enumerate() {
            sum.value = terms.as_chunks::<16>().0[mab].iter().map(|&term| i32::from(term)).sum();
            sum.is_inexact = undetermined.as_chunks::<16>().0[mab] != [0; 16];
        }
        sums
    }
}

/// The product of two 9-bit mantissas, as nine partial products. Partial product `m` sums the products of bit
/// pairs whose higher index is `m`.
#[derive(Clone, Copy)]
struct PartialProducts {
    a: u16,
    b: u16,
}

impl PartialProducts {
    /// Returns the low 16 bits of partial product `m`, shifted right by `shift` bits.
    #[inline(always)]
    fn get_shifted(self, m: u32, shift: u32) -> u16 {
        let from_a = if self.a & 1 << m == 0 { 0 } else { self.b & ((2 << m) - 1) };
        let from_b = if self.b & 1 << m == 0 { 0 } else { self.a & ((1 << m) - 1) };
        if m >= shift { (from_a + from_b) << (m - shift) } else { (from_a + from_b) >> (shift - m) }
    }

    /// Returns the sum of the first `count` partial products, each shifted right by `shift` bits.
    #[inline(always)]
    fn sum_shifted(self, count: u32, shift: u32) -> u16 {
        let mut sum = 0;
        for m in 0..count {
            sum += self.get_shifted(m, shift);
        }
        sum
    }

    #[inline(always)]
    fn has_sticky_bit(self) -> bool {
        self.get_shifted(0, 0)
            | self.get_shifted(1, 0) & 2
            | self.get_shifted(2, 0) & 12
            | self.get_shifted(3, 0) & 8
            != 0
    }

    /// The rounded product, shifted right by 6 bits, for a term with one extended factor.
    #[inline(always)]
    fn shift_by_6(self) -> u16 {
        let quarters = self.sum_shifted(9, 4);
        let rounds_up = (quarters & 2 != 0) & ((quarters & 4 != 0) | self.has_sticky_bit());
        (quarters >> 2) + u16::from(rounds_up)
    }

    /// Returns the rounded product shifted right by 12 bits, for a term with two extended factors, and
    /// whether the result depends on a sticky bit that the recorded emulator results do not determine.
    #[inline(always)]
    fn shift_by_12(self) -> (u16, bool) {
        let (sum, carry) =
            add_carry_save(self.get_shifted(6, 5), self.get_shifted(7, 5), self.get_shifted(8, 5));
        let (sum, carry) = add_carry_save(sum, carry, self.get_shifted(5, 5));
        let eighths = (sum >> 4) + (carry >> 4) + self.sum_shifted(5, 9);

        let (mut truncated_bits, mut bit_7_sum) = (0, 0);
        for m in 0..9 {
            truncated_bits |= self.get_shifted(m, 0) & 511;
            bit_7_sum += self.get_shifted(m, 0) & 128;
        }
        let guessed_sticky_bit =
            (self.a.wrapping_mul(self.b) & 96 != 0) | (self.get_shifted(4, 0) & 128 != 0) | (bit_7_sum > 128);
        let is_tie = (eighths & 14 == 4) & !self.has_sticky_bit();
        let rounds_up = (eighths & 4 != 0) & (!is_tie | guessed_sticky_bit);
        ((eighths >> 3) + u16::from(rounds_up), is_tie & (truncated_bits != 0))
    }
}

/// Returns two values with the sum `x + y + z`, computed without carry propagation (a carry-save adder).
#[inline(always)]
fn add_carry_save(x: u16, y: u16, z: u16) -> (u16, u16) {
    (x ^ y ^ z, (x & y | y & z | z & x) << 1)
}
