//! MN-Core floats as a host float and a separate exponent. The host then does exact arithmetic on the
//! significands, and neither overflows nor underflows where the machine would not.

use crate::number::Format;
use bytemuck::Pod;
use std::num::Wrapping;
use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Not, Shl, Shr, Sub};

/// The exponent of a zero. Its magnitude exceeds [`INFINITE_EXPONENT`], so zero times infinity is zero, as in
/// the emulator.
pub const ZERO_EXPONENT: i64 = -(1 << 20);

/// The sentinel exponent of an infinite factor, large enough that a product with any finite factor overflows.
pub const INFINITE_EXPONENT: i64 = 1 << 14;

/// `f32` or `f64`, which have the fields of MN-Core's singles and doubles.
pub trait HostFloat: Pod + PartialOrd + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {
    /// The signed integer of the same width, for bit patterns and exponents. It wraps, because a
    /// branch-free loop also computes the lanes that it then discards.
    type Int: Pod
        + Ord
        + Add<Output = Self::Int>
        + Sub<Output = Self::Int>
        + BitAnd<Output = Self::Int>
        + BitOr<Output = Self::Int>
        + BitXor<Output = Self::Int>
        + Not<Output = Self::Int>
        + Shl<usize, Output = Self::Int>
        + Shr<usize, Output = Self::Int>;

    const FORMAT: Format;
    const ZERO: Self;
    const MANTISSA_BITS: usize = Self::FORMAT.mantissa_bits as usize;

    /// Truncates `value` to the width of `Self::Int`.
    fn to_int(value: i64) -> Self::Int;
    fn from_bits(bits: Self::Int) -> Self;
    fn to_bits(self) -> Self::Int;
    fn floor(self) -> Self;
    fn ceil(self) -> Self;
    /// `self × factor − subtrahend`, rounded once.
    fn mul_sub(self, factor: Self, subtrahend: Self) -> Self;

    #[inline(always)]
    fn sign_mask() -> Self::Int {
        Self::to_int(Self::FORMAT.get_sign_bit() as i64)
    }

    #[inline(always)]
    fn exponent_mask() -> Self::Int {
        Self::to_int(Self::FORMAT.encode_infinity() as i64)
    }

    /// Returns `2^exponent`, negated if `is_negative`.
    #[inline(always)]
    fn from_power_of_two(is_negative: bool, exponent: i64) -> Self {
        let field = i64::from(Self::FORMAT.get_bias()) + exponent;
        Self::from_bits(Self::to_int(Self::FORMAT.compose_bits(is_negative, field as u32, 0) as i64))
    }
}

macro_rules! impl_host_float {
    ($float:ty, $integer:ty, $format:expr) => {
        impl HostFloat for $float {
            type Int = Wrapping<$integer>;

            const FORMAT: Format = $format;
            const ZERO: Self = 0.0;

            #[inline(always)]
            fn to_int(value: i64) -> Self::Int {
                Wrapping(value as $integer)
            }

            #[inline(always)]
            fn from_bits(bits: Self::Int) -> Self {
                <$float>::from_bits(bits.0.cast_unsigned())
            }

            #[inline(always)]
            fn to_bits(self) -> Self::Int {
                Wrapping(<$float>::to_bits(self).cast_signed())
            }

            #[inline(always)]
            fn floor(self) -> Self {
                <$float>::floor(self)
            }

            #[inline(always)]
            fn ceil(self) -> Self {
                <$float>::ceil(self)
            }

            #[inline(always)]
            fn mul_sub(self, factor: Self, subtrahend: Self) -> Self {
                self.mul_add(factor, -subtrahend)
            }
        }
    };
}

impl_host_float!(f32, i32, Format::SINGLE);
impl_host_float!(f64, i64, Format::DOUBLE);

/// Splits `bits`, a float in `F`'s format, into (signed significand × `scale`, unbiased exponent). `scale` is
/// a signed power of two. The exponent of an infinity is `infinite_exponent`.
#[inline(always)]
pub fn unpack_float<F: HostFloat>(bits: F::Int, scale: F, infinite_exponent: F::Int) -> (F, F::Int) {
    let significand = F::from_bits(bits & !F::exponent_mask() ^ scale.to_bits());
    let field = bits & F::exponent_mask();
    let exponent = (field >> F::MANTISSA_BITS) - F::to_int(F::FORMAT.get_bias().into());
    let exponent = if field == F::to_int(0) { F::to_int(ZERO_EXPONENT) } else { exponent };
    (significand, if field == F::exponent_mask() { infinite_exponent } else { exponent })
}

/// Encodes `value × 2^exponent` in `format`, which is at most as wide as `F`, in the low bits of the result.
/// Rounding (ties to even) precedes the range check. A zero is always positive [SDM 4.1].
#[inline(always)]
pub fn pack_float<F: HostFloat>(format: Format, value: F, exponent: F::Int) -> F::Int {
    let mantissa_bits = format.mantissa_bits as usize;
    let dropped_bits = F::MANTISSA_BITS - mantissa_bits;
    let mut magnitude = value.to_bits() & !F::sign_mask();
    if dropped_bits > 0 {
        let last_retained_bit = magnitude >> dropped_bits & F::to_int(1);
        magnitude =
            (magnitude + F::to_int((1 << (dropped_bits - 1)) - 1) + last_retained_bit) >> dropped_bits;
    }
    let field_offset = exponent + F::to_int(i64::from(format.get_bias()) - i64::from(F::FORMAT.get_bias()));
    let field = (magnitude >> mantissa_bits) + field_offset;
    let is_finite = field < F::to_int(format.get_max_exponent().into());
    let magnitude = if is_finite {
        magnitude + (field_offset << mantissa_bits)
    } else {
        F::to_int(format.encode_infinity() as i64)
    };
    let sign = value.to_bits() >> (F::FORMAT.get_bit_width() - format.get_bit_width()) as usize
        & F::to_int(format.get_sign_bit() as i64);
    if (field > F::to_int(0)) & (value != F::ZERO) { sign | magnitude } else { F::to_int(0) }
}
