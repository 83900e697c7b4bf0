//! Loops that apply one operation to every lane of a row.

use super::instruction_set::vectorized;
use super::row::{Row, Rows};
use bytemuck::{Pod, cast_slice, cast_slice_mut};

/// Applies `operation` to the corresponding lanes of `x` and `y`.
#[inline(always)]
pub fn map_lanes<Lane: Pod>(x: Rows, y: Rows, out: &mut [Row; 4], operation: impl Fn(Lane, Lane) -> Lane) {
    map_lanes_vectorized(&x, &y, out, operation);
}

vectorized! {
    fn map_lanes_vectorized<Lane: Pod>(x: &Rows, y: &Rows, out: &mut [Row; 4], operation: impl Fn(Lane, Lane) -> Lane) {
        for cycle in 0..4 {
            let (x, y): (&[Lane], &[Lane]) = (cast_slice(&x[cycle].0), cast_slice(&y[cycle].0));
            for ((out, &a), &b) in cast_slice_mut(&mut out[cycle].0).iter_mut().zip(x).zip(y) {
                *out = operation(a, b);
            }
        }
    }
}

/// Evaluates an expression with these names in scope: the unsigned `Lane` and the `Signed` integer of a
/// precision's width, the float `FORMAT` of that width, and the masks `SIGN`, `EXPONENT` and `MANTISSA`.
macro_rules! with_lane {
    ($precision:expr, $body:expr) => {
        match $precision.get_bit_width() {
            64 => $crate::sim::kernel::lanewise::with_lane!(@ u64, i64, DOUBLE, $body),
            32 => $crate::sim::kernel::lanewise::with_lane!(@ u32, i32, SINGLE, $body),
            _ => $crate::sim::kernel::lanewise::with_lane!(@ u16, i16, HALF, $body),
        }
    };
    (@ $lane:ty, $signed:ty, $format:ident, $body:expr) => {{
        // No `$body` uses all of these items, and a cast that is redundant at one width is needed at the
        // others.
        #[allow(dead_code, clippy::unnecessary_cast)]
        {
            type Lane = $lane;
            type Signed = $signed;
            const FORMAT: $crate::number::Format = $crate::number::Format::$format;
            const SIGN: Lane = FORMAT.get_sign_bit() as Lane;
            const EXPONENT: Lane = FORMAT.encode_infinity() as Lane;
            const MANTISSA: Lane = FORMAT.get_mantissa_mask() as Lane;
            $body
        }
    }};
}
pub(super) use with_lane;

/// [`map_lanes`] at a precision's width, with the names of [`with_lane`] in scope.
macro_rules! lanewise {
    ($precision:expr, $x:expr, $y:expr, $out:expr, |$a:pat_param, $b:pat_param| $body:expr) => {
        $crate::sim::kernel::lanewise::with_lane!($precision, {
            $crate::sim::kernel::lanewise::map_lanes::<Lane>(
                $x,
                $y,
                $out,
                #[inline(always)]
                move |$a, $b| $body,
            )
        })
    };
}
pub(super) use lanewise;

pub fn copy_rows(from: Rows, out: &mut [Row; 4]) {
    for (out, from) in out.iter_mut().zip(from) {
        *out = *from;
    }
}

vectorized! {
    /// Sends each long word to the PE whose index in the MAB is `DISTANCE` higher, modulo 4.
    pub fn rotate_pes<const DISTANCE: usize>(from: Rows, out: &mut [Row; 4]) {
        for (Row(out), Row(from)) in out.iter_mut().zip(from) {
            for (out, mab) in out.as_chunks_mut::<4>().0.iter_mut().zip(from.as_chunks::<4>().0) {
                for (pe, &long_word) in mab.iter().enumerate() {
                    out[(pe + DISTANCE) % 4] = long_word;
                }
            }
        }
    }
}

/// In a loop over MABs, makes the compiler fill a vector from the four PEs of one MAB. It would otherwise
/// vectorize across iterations, which needs a transposition for each load and store.
#[inline(always)]
pub fn prevent_loop_vectorization() {
    std::hint::black_box(());
}
