//! The MAU's adder, which the vector and matrix forms share.
//!
//! The manual specifies unlimited width [SDM 4.3]. Like the emulator, this adder has a finite window around
//! the product's nominal exponent. Values are in *quanta*, the weight of the window's least significant bit.

use super::bus::{Buses, Flags};
use super::host_float::{HostFloat, INFINITE_EXPONENT, pack_float, unpack_float};
use super::instruction_set::vectorized;
use super::row::{Row, Rows};
use crate::isa::{Lanes, MauOp};
use crate::number::Precision;
use bytemuck::{Zeroable, cast_slice, cast_slice_mut};

/// One product for each lane of the result's high or low long words. The lanes are `f64` for doubles, and
/// otherwise `f32`.
///
/// A product is exactly `(high + low) × 2^exponent`, and both parts are whole numbers of quanta. `low` has at
/// least two bits fewer than the lane's significand.
#[derive(Zeroable)]
pub struct Products {
    pub high: [Row; 4],
    /// The low parts of the products. If `has_low` is false, they are stale and treated as zero.
    pub low: [Row; 4],
    pub has_low: bool,
    /// The exponents, as signed integers of the lane's width.
    pub exponent: [Row; 4],
    /// Set by `align_addends`: zero in lanes where the addend is above the window and replaces the product,
    /// and all ones elsewhere.
    masks: [Row; 4],
}

/// The bit range of the adder, relative to the product's nominal exponent (the sum of the factors'
/// exponents).
#[derive(Clone, Copy)]
pub struct Window {
    /// Addend bits more than `bits_below` positions below the nominal exponent contribute only a sticky bit.
    pub bits_below: i64,
    /// If the addend's exponent exceeds the nominal exponent by `bits_above` or more, the result is the
    /// addend.
    bits_above: i64,
}

impl Window {
    pub const fn new(precision: Precision, uses_matrix: bool) -> Window {
        let (bits_below, bits_above) = match (uses_matrix, precision) {
            (false, Precision::Double) => (88, 55),
            (false, Precision::Half) => (28, 26),
            (false, _) => (41, 26),
            (true, Precision::Double) => (86, 57),
            (true, Precision::Half) => (26, 30),
            (true, Precision::PseudoSingle) => (34, 29),
            (true, _) => (39, 28),
        };
        Window { bits_below, bits_above }
    }
}

/// The addends of one set of [`Products`], in the format of their lanes.
#[derive(Clone, Copy)]
pub struct Addends<'a> {
    pub rows: Rows<'a>,
    pub negate: bool,
}

/// Stores the rounded sums of `products` and `addends` in `out`. With `op.round`, each sum is in the low half
/// of its lane.
pub fn accumulate_products<F: HostFloat>(
    op: &MauOp,
    products: &mut Products,
    addends: Option<Addends>,
    out: &mut [Row; 4],
) {
    // Alignment and addition are separate loops, because a fused loop's dependency chain is too long for the
    // CPU to overlap iterations.
    if let Some(addends) = &addends {
        align_addends::<F>(Window::new(op.precision, op.form.uses_matrix()), addends, products, out);
    }
    let add = match (addends.is_some(), products.has_low, op.round) {
        (false, false, false) => add_products::<F, false, false, false>,
        (false, false, true) => add_products::<F, false, false, true>,
        (false, true, false) => add_products::<F, false, true, false>,
        (false, true, true) => add_products::<F, false, true, true>,
        (true, false, false) => add_products::<F, true, false, false>,
        (true, false, true) => add_products::<F, true, false, true>,
        (true, true, false) => add_products::<F, true, true, false>,
        (true, true, true) => add_products::<F, true, true, true>,
    };
    add(products, out);
}

/// Sentinel exponents that reproduce the emulator's precedence, from lowest to highest: a finite product, a
/// negative infinite addend, an infinite product, a positive infinite addend.
const NEGATIVE_INFINITE_ADDEND: i64 = INFINITE_EXPONENT / 2;
const POSITIVE_INFINITE_ADDEND: i64 = INFINITE_EXPONENT * 4;

vectorized! {
    /// Stores the addends in `out`, in the quanta of their products. For an addend above the window, the
    /// quantum is changed so that all bits of the addend are preserved.
    fn align_addends<F: HostFloat>(window: Window, addends: &Addends, products: &mut Products, out: &mut [Row; 4]) {
        let sign = F::from_power_of_two(addends.negate, 0);
        let window_width = F::to_int(window.bits_below + window.bits_above);
        for (cycle, out) in out.iter_mut().enumerate() {
            let masks: &mut [F::Int] = cast_slice_mut(&mut products.masks[cycle].0);
            let exponents: &mut [F::Int] = cast_slice_mut(&mut products.exponent[cycle].0);
            let addends: &[F::Int] = cast_slice(&addends.rows[cycle].0);
            for (lane, out) in cast_slice_mut(&mut out.0).iter_mut().enumerate() {
                let is_negative = addends[lane] ^ sign.to_bits() < F::to_int(0);
                let infinite = if is_negative { NEGATIVE_INFINITE_ADDEND } else { POSITIVE_INFINITE_ADDEND };
                let (significand, exponent) = unpack_float(addends[lane], sign, F::to_int(infinite));
                let distance = exponent - exponents[lane];
                let is_in_window = distance < window_width;
                masks[lane] = F::to_int(-i64::from(is_in_window));
                let distance = if is_in_window { distance } else { F::to_int(F::MANTISSA_BITS as i64 + 1) };
                exponents[lane] = exponent - distance;
                *out = align_addend(significand, distance);
            }
        }
    }
}

vectorized! {
    /// Adds `products` to the aligned addends in `sums` (if `HAS_ADDENDS`), and packs the results into
    /// `sums`.
    fn add_products<F: HostFloat, const HAS_ADDENDS: bool, const HAS_LOW: bool, const NARROWS: bool>(
        products: &Products,
        sums: &mut [Row; 4],
    ) {
        let [highs, lows, exponents, masks]: [&[F::Int]; 4] =
            [&products.high, &products.low, &products.exponent, &products.masks].map(|rows| cast_slice(rows));
        let format = if NARROWS { F::FORMAT.to_narrower() } else { F::FORMAT };
        for (lane, sum) in cast_slice_mut(sums).iter_mut().enumerate() {
            let mask = if HAS_ADDENDS { masks[lane] } else { F::to_int(-1) };
            let (high, low) = (F::from_bits(highs[lane] & mask), F::from_bits(lows[lane] & mask));
            let addend = F::from_bits(*sum);
            let value = match (HAS_ADDENDS, HAS_LOW) {
                (true, true) => add_three::<F, NARROWS>(addend, high, low),
                (true, false) => add_final::<F, NARROWS>(addend, high),
                (false, true) => add_final::<F, NARROWS>(high, low),
                (false, false) => high,
            };
            *sum = pack_float(format, value, exponents[lane]);
        }
    }
}

/// Returns `significand × 2^distance` as a whole number of quanta. If any bit is discarded, the least
/// significant bit is set. An addend below half a quantum becomes 0.
#[inline(always)]
fn align_addend<F: HostFloat>(significand: F, distance: F::Int) -> F {
    let halved = F::from_bits(significand.to_bits() + ((distance - F::to_int(1)) << F::MANTISSA_BITS));
    let halved = if distance < F::to_int(-1) { F::ZERO } else { halved };
    halved.floor() + halved.ceil()
}

/// Returns `addend + high + low` with a single rounding (Boldo and Melquiond, "Emulation of FMA and correctly
/// rounded sums").
#[inline(always)]
fn add_three<F: HostFloat, const NARROWS: bool>(addend: F, high: F, low: F) -> F {
    let (head, error) = compute_two_sum(addend, high);
    // `error` and `low` are integer multiples of the quantum, so `tail` is inexact only if `|error| > |low|`.
    // That is the precondition of Fast2Sum, so `low - (tail - error)` is the exact rounding error of `tail`.
    let tail = error + low;
    add_final::<F, NARROWS>(head, round_to_odd(tail, low - (tail - error)))
}

/// Returns `a + b`, rounded to nearest. With `NARROWS`, rounds to odd instead, so that the later rounding to
/// a narrower format is correct.
#[inline(always)]
fn add_final<F: HostFloat, const NARROWS: bool>(a: F, b: F) -> F {
    let (sum, error) = compute_two_sum(a, b);
    if NARROWS { round_to_odd(sum, error) } else { sum }
}

/// Returns the rounded sum `a + b` and its exact rounding error (the 2Sum algorithm).
#[inline(always)]
fn compute_two_sum<F: HostFloat>(a: F, b: F) -> (F, F) {
    let sum = a + b;
    let rounded_b = sum - a;
    (sum, (a - (sum - rounded_b)) + (b - rounded_b))
}

/// Returns `sum` if `error` is zero, and otherwise the float adjacent to `sum + error` that has an odd
/// mantissa.
#[inline(always)]
fn round_to_odd<F: HostFloat>(sum: F, error: F) -> F {
    let was_rounded_away_from_zero = sum.to_bits() ^ error.to_bits() < F::to_int(0);
    let truncated = sum.to_bits() - F::to_int(was_rounded_away_from_zero.into());
    if error == F::ZERO { sum } else { F::from_bits(truncated | F::to_int(1)) }
}

/// Sets each flag in `flags` to 1 if its element of `result` is not negative, and otherwise to 0
/// [SDM 3.6.9.26].
pub fn compute_sign_flags(op: &MauOp, result: &Buses, flags: &mut [Flags; 4]) {
    let bits = op.get_result_precision().get_bit_width();
    flags.as_flattened_mut().fill(0);
    for index in 0..op.precision.get_lane_count() {
        let offset = index as u32 * bits;
        let rows = if offset < 64 { &result.high } else { &result.low };
        let lanes = Lanes::from_element(bits.min(op.precision.get_bit_width()), index);
        set_flags_where_clear(rows, 1 << (63 - offset % 64), lanes, flags);
    }
}

vectorized! {
    fn set_flags_where_clear(rows: &[Row; 4], bit: u64, lanes: Lanes, flags: &mut [Flags; 4]) {
        for (flags, long_word) in flags.as_flattened_mut().iter_mut().zip(cast_slice::<_, u64>(rows)) {
            *flags |= if long_word & bit == 0 { lanes.0 } else { 0 };
        }
    }
}
