//! Binary floating point with 256 significant bits, the reference for the error of MN-Core's formats.

use num_bigint::{BigInt, Sign};
use std::ops::{Add, Mul, Neg, Sub};

const PRECISION_BITS: u64 = 256;

/// The finite value `mantissa × 2^exponent`. Every operation truncates to [`PRECISION_BITS`].
#[derive(Clone, Debug, Default)]
pub struct WideFloat {
    mantissa: BigInt,
    exponent: i64,
}

impl WideFloat {
    /// Converts `value` exactly. `None` for an infinity or a NaN.
    pub fn from_f64(value: f64) -> Option<WideFloat> {
        if !value.is_finite() {
            return None;
        }
        let biased_exponent = (value.abs().to_bits() >> 52) as i64;
        let hidden_bit = i64::from(biased_exponent != 0) << 52;
        let magnitude = (value.to_bits() & ((1 << 52) - 1)) as i64 | hidden_bit;
        let mantissa = if value < 0.0 { -magnitude } else { magnitude };
        Some(WideFloat { mantissa: mantissa.into(), exponent: biased_exponent.max(1) - 1075 })
    }

    /// Converts to the nearest `f64`. Bits beyond the 64th are ignored when breaking a tie.
    pub fn to_f64(&self) -> f64 {
        let excess_bits = self.mantissa.bits().saturating_sub(64);
        let top_bits = (self.mantissa.magnitude() >> excess_bits).iter_u64_digits().next().unwrap_or(0);
        let exponent = (self.exponent + excess_bits as i64).clamp(-2000, 2000) as i32;
        // The scale is applied in two factors, because 2^exponent can overflow even if the product does not.
        let magnitude = top_bits as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2);
        if self.is_negative() { -magnitude } else { magnitude }
    }

    pub fn is_zero(&self) -> bool {
        self.mantissa.sign() == Sign::NoSign
    }

    pub fn is_negative(&self) -> bool {
        self.mantissa.sign() == Sign::Minus
    }

    /// `1 / sqrt(|self|)`; `None` for zero.
    pub fn compute_reciprocal_sqrt(&self) -> Option<WideFloat> {
        if self.is_zero() {
            return None;
        }
        let parity = self.exponent.rem_euclid(2);
        let radicand = self.mantissa.magnitude() << parity as u64;
        let scale_bits = PRECISION_BITS + radicand.bits().div_ceil(2);
        let root = ((num_bigint::BigUint::from(1u8) << (2 * scale_bits)) / radicand).sqrt();
        Some(WideFloat::from_truncated(root.into(), -(self.exponent - parity) / 2 - scale_bits as i64))
    }

    fn from_truncated(mantissa: BigInt, exponent: i64) -> WideFloat {
        if mantissa.sign() == Sign::NoSign {
            return WideFloat::default();
        }
        let excess_bits = mantissa.bits().saturating_sub(PRECISION_BITS);
        // A long chain of squarings must not overflow the exponent.
        let exponent = (exponent + excess_bits as i64).clamp(i32::MIN.into(), i32::MAX.into());
        WideFloat { mantissa: mantissa >> excess_bits, exponent }
    }

    /// The exponent of the power of two just above the magnitude.
    fn get_top_exponent(&self) -> i64 {
        self.exponent + self.mantissa.bits() as i64
    }

    /// Returns the mantissa rescaled to units of `2^exponent`.
    fn align_mantissa(&self, exponent: i64) -> BigInt {
        match self.exponent - exponent {
            shift @ 0.. => &self.mantissa << shift as u64,
            shift if shift.unsigned_abs() > self.mantissa.bits() => BigInt::ZERO,
            shift => &self.mantissa >> shift.unsigned_abs(),
        }
    }
}

impl Add for &WideFloat {
    type Output = WideFloat;
    fn add(self, other: &WideFloat) -> WideFloat {
        if self.is_zero() {
            return other.clone();
        }
        if other.is_zero() {
            return self.clone();
        }
        // Bits far below the larger operand cannot affect the result. Discarding them bounds the shift count.
        let lowest_exponent =
            self.get_top_exponent().max(other.get_top_exponent()) - 2 * PRECISION_BITS as i64;
        let exponent = self.exponent.min(other.exponent).max(lowest_exponent);
        WideFloat::from_truncated(self.align_mantissa(exponent) + other.align_mantissa(exponent), exponent)
    }
}

impl Sub for &WideFloat {
    type Output = WideFloat;
    fn sub(self, other: &WideFloat) -> WideFloat {
        self + &-other.clone()
    }
}

impl Mul for &WideFloat {
    type Output = WideFloat;
    fn mul(self, other: &WideFloat) -> WideFloat {
        WideFloat::from_truncated(&self.mantissa * &other.mantissa, self.exponent + other.exponent)
    }
}

impl Neg for WideFloat {
    type Output = WideFloat;
    fn neg(self) -> WideFloat {
        WideFloat { mantissa: -self.mantissa, exponent: self.exponent }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_wide_float(value: f64) -> WideFloat {
        WideFloat::from_f64(value).unwrap()
    }

    #[test]
    fn sums_and_products_round_to_the_ieee_result() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let [a, b] = [(); 2].map(|()| (rng.f64() - 0.5) * 2f64.powi(rng.i32(-400..400)));
            let product = &create_wide_float(a) * &create_wide_float(b);
            assert_eq!((&product - &create_wide_float(a * b)).to_f64(), a.mul_add(b, -(a * b)));
            assert!(
                ((&create_wide_float(a) + &create_wide_float(b)).to_f64() - (a + b)).abs()
                    <= (a + b).abs() * f64::EPSILON
            );
        }
    }

    #[test]
    fn reciprocal_square_root_has_over_200_correct_bits() {
        for value in [2.0, 3.0, -0.1, 1e300, 7e-300] {
            let root = create_wide_float(value).compute_reciprocal_sqrt().unwrap();
            let residual = &(&(&root * &root) * &create_wide_float(value.abs())) - &create_wide_float(1.0);
            assert!(residual.to_f64().abs() < 2f64.powi(-200), "{value}");
        }
        assert!(create_wide_float(0.0).compute_reciprocal_sqrt().is_none());
    }
}
