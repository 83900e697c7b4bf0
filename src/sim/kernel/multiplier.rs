//! The error of the MAU's multiplier, which omits the product of the factors' low bits [SDM 4.3].

use super::host_float::HostFloat;
use crate::number::Precision;

#[derive(Clone, Copy)]
pub struct Multiplier<F: HostFloat> {
    /// The mask of a factor's low bits.
    low_mask: F::Int,
    /// The value that replaces a nonzero product of low bits.
    substitute: F,
}

impl<F: HostFloat> Multiplier<F> {
    /// Creates a multiplier for doubles or singles whose mantissa is left-aligned in the mantissa of `F`. The
    /// least significant bit of the exact product has weight `2^last_bit_exponent`.
    #[inline(always)]
    pub fn new(precision: Precision, last_bit_exponent: i64) -> Self {
        let low_bit_count = if precision == Precision::Double { 16 } else { 5 };
        let padding = F::FORMAT.mantissa_bits - precision.get_float_format().mantissa_bits;
        Multiplier {
            low_mask: F::to_int(((1 << low_bit_count) - 1) << padding),
            substitute: F::from_power_of_two(false, last_bit_exponent + 2 * (low_bit_count - 1)),
        }
    }

    /// Returns the value of the mantissa bits of `factor` that `low_mask` selects, with the sign of `factor`.
    #[inline(always)]
    pub fn extract_low_part(self, factor: F) -> F {
        factor - F::from_bits(factor.to_bits() & !self.low_mask)
    }

    /// Returns the multiplier's result minus the exact product, given the factors' low parts `low_a` and
    /// `low_b`.
    #[inline(always)]
    pub fn compute_deviation(self, low_a: F, low_b: F) -> F {
        let omitted = low_a * low_b;
        let substitute = F::from_bits(omitted.to_bits() & F::sign_mask() | self.substitute.to_bits());
        if omitted == F::ZERO { F::ZERO } else { substitute - omitted }
    }
}
