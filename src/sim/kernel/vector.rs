//! The products of the MAU's vector forms, element by element [SDM 3.6.9.10 to 3.6.9.21].

use super::adder::{Products, Window};
use super::host_float::{HostFloat, INFINITE_EXPONENT, ZERO_EXPONENT, unpack_float};
use super::instruction_set::vectorized;
use super::multiplier::Multiplier;
use super::row::{Row, Rows};
use crate::isa::PePair;
use crate::number::Precision;
use bytemuck::{cast_slice, cast_slice_mut};

vectorized! {
    /// Multiplies `a` by `b` element by element into `products`. With `ARE_HALVES`, the inputs are halves
    /// extended to singles, whose products are exact and have no low part.
    pub fn multiply_elements<F: HostFloat, const ARE_HALVES: bool>(
        a: &Rows,
        b: &Rows,
        negate: bool,
        products: &mut Products,
    ) {
        let precision = match F::FORMAT.get_bit_width() {
            64 => Precision::Double,
            _ if ARE_HALVES => Precision::Half,
            _ => Precision::Single,
        };
        let bits_below = Window::new(precision, false).bits_below;
        let multiplier = Multiplier::<F>::new(precision, bits_below - 2 * F::MANTISSA_BITS as i64);
        let (a_scale, b_scale) = (F::from_power_of_two(negate, bits_below), F::from_power_of_two(false, 0));
        for cycle in 0..4 {
            let (a, b): (&[F::Int], &[F::Int]) = (cast_slice(&a[cycle].0), cast_slice(&b[cycle].0));
            let highs: &mut [F] = cast_slice_mut(&mut products.high[cycle].0);
            let lows: &mut [F] = cast_slice_mut(&mut products.low[cycle].0);
            let exponents: &mut [F::Int] = cast_slice_mut(&mut products.exponent[cycle].0);
            for lane in 0..a.len() {
                let (a, a_exponent) = unpack_float(a[lane], a_scale, F::to_int(INFINITE_EXPONENT));
                let (b, b_exponent) = unpack_float(b[lane], b_scale, F::to_int(INFINITE_EXPONENT));
                highs[lane] = a * b;
                exponents[lane] = a_exponent + b_exponent - F::to_int(bits_below);
                if !ARE_HALVES {
                    let deviation =
                        multiplier.compute_deviation(multiplier.extract_low_part(a), multiplier.extract_low_part(b));
                    lows[lane] = a.mul_sub(b, a * b) + deviation;
                }
            }
        }
    }
}

vectorized! {
    /// Stores `a × 1` in `products`, for the forms without a multiplication. The low parts are not written.
    pub fn unpack_as_products<F: HostFloat>(a: &Rows, negate: bool, window: Window, products: &mut Products) {
        let scale = F::from_power_of_two(negate, window.bits_below);
        for (cycle, row) in a.iter().enumerate() {
            let highs: &mut [F] = cast_slice_mut(&mut products.high[cycle].0);
            let exponents: &mut [F::Int] = cast_slice_mut(&mut products.exponent[cycle].0);
            for (lane, &bits) in cast_slice(&row.0).iter().enumerate() {
                let (significand, exponent) = unpack_float(bits, scale, F::to_int(INFINITE_EXPONENT));
                highs[lane] = significand;
                exponents[lane] = exponent - F::to_int(window.bits_below);
            }
        }
    }
}

/// Sets the products of doubles to zero in the two PEs of each MAB that are not in `pair`.
pub fn clear_idle_products(pair: PePair, products: &mut Products) {
    for Row(exponents) in &mut products.exponent {
        for pairs in exponents.as_chunks_mut::<2>().0.as_chunks_mut::<2>().0 {
            pairs[1 - pair as usize] = [ZERO_EXPONENT.cast_unsigned(); 2];
        }
    }
}
