//! MN-Core floats. They have no subnormals and no NaN, and the half is 1-6-9 [SDM 1.3].

/// The widths of a float's fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    pub exponent_bits: u32,
    pub mantissa_bits: u32,
}

impl Format {
    pub const HALF: Self = Self { exponent_bits: 6, mantissa_bits: 9 };
    pub const SINGLE: Self = Self { exponent_bits: 8, mantissa_bits: 23 };
    pub const DOUBLE: Self = Self { exponent_bits: 11, mantissa_bits: 52 };

    /// Returns the MN-Core float format of width `bits`: 64, 32 or 16.
    #[inline(always)]
    pub const fn from_width(bits: u32) -> Self {
        match bits {
            64 => Self::DOUBLE,
            32 => Self::SINGLE,
            _ => Self::HALF,
        }
    }

    /// Returns the MN-Core float format that is half as wide as `self`.
    #[inline(always)]
    pub const fn to_narrower(self) -> Self {
        Self::from_width(self.get_bit_width() / 2)
    }

    #[inline(always)]
    pub const fn get_bit_width(self) -> u32 {
        1 + self.exponent_bits + self.mantissa_bits
    }

    #[inline(always)]
    pub const fn get_bias(self) -> u32 {
        self.get_max_exponent() / 2
    }

    /// The exponent field of the infinities.
    #[inline(always)]
    pub const fn get_max_exponent(self) -> u32 {
        (1 << self.exponent_bits) - 1
    }

    #[inline(always)]
    pub const fn get_sign_bit(self) -> u64 {
        1 << (self.get_bit_width() - 1)
    }

    #[inline(always)]
    pub const fn get_mantissa_mask(self) -> u64 {
        (1 << self.mantissa_bits) - 1
    }

    #[inline(always)]
    pub const fn encode_one(self) -> u64 {
        self.compose_bits(false, self.get_bias(), 0)
    }

    #[inline(always)]
    pub const fn encode_infinity(self) -> u64 {
        self.compose_bits(false, self.get_max_exponent(), 0)
    }

    #[inline(always)]
    pub const fn is_negative(self, bits: u64) -> bool {
        bits & self.get_sign_bit() != 0
    }

    /// Returns the biased exponent field of the float `bits`.
    #[inline(always)]
    pub const fn extract_exponent(self, bits: u64) -> u32 {
        (bits >> self.mantissa_bits) as u32 & self.get_max_exponent()
    }

    #[inline(always)]
    pub const fn extract_mantissa(self, bits: u64) -> u64 {
        bits & self.get_mantissa_mask()
    }

    #[inline(always)]
    pub const fn compose_bits(self, negative: bool, exponent: u32, mantissa: u64) -> u64 {
        (negative as u64) << (self.get_bit_width() - 1) | (exponent as u64) << self.mantissa_bits | mantissa
    }

    /// Converts `bits` to `wider`, a format of at least this width. A zero or an infinity keeps its mantissa.
    #[inline(always)]
    pub const fn extend_to(self, wider: Format, bits: u64) -> u64 {
        let exponent = match self.extract_exponent(bits) {
            0 => 0,
            exponent if exponent == self.get_max_exponent() => wider.get_max_exponent(),
            exponent => exponent + wider.get_bias() - self.get_bias(),
        };
        let mantissa = self.extract_mantissa(bits) << (wider.mantissa_bits - self.mantissa_bits);
        wider.compose_bits(self.is_negative(bits), exponent, mantissa)
    }

    /// Returns `bits` with the mantissa cleared if the value is a zero or an infinity.
    #[inline(always)]
    pub const fn canonicalize(self, bits: u64) -> u64 {
        let exponent = self.extract_exponent(bits);
        if exponent == 0 || exponent == self.get_max_exponent() {
            bits & !self.get_mantissa_mask()
        } else {
            bits
        }
    }

    /// Returns the exact value of `bits`. Bits above the format's width are ignored.
    #[inline(always)]
    pub const fn to_f64(self, bits: u64) -> f64 {
        f64::from_bits(self.extend_to(Self::DOUBLE, self.canonicalize(bits)))
    }

    /// Rounds `value` to the nearest float, ties to even. Underflow gives a zero of the same sign. Overflow
    /// and NaN give an infinity of the same sign.
    pub fn from_f64(self, value: f64) -> u64 {
        let rounded =
            shift_right_rounded(value.abs().to_bits(), Self::DOUBLE.mantissa_bits - self.mantissa_bits);
        let exponent = (rounded >> self.mantissa_bits) as u32;
        let exponent =
            (exponent + self.get_bias()).saturating_sub(Self::DOUBLE.get_bias()).min(self.get_max_exponent());
        self.canonicalize(self.compose_bits(
            value.is_sign_negative(),
            exponent,
            self.extract_mantissa(rounded),
        ))
    }
}

/// `value / 2^shift` to the nearest integer, ties to even. `value` is below 2^63 and `shift` below 64.
#[inline(always)]
pub const fn shift_right_rounded(value: u64, shift: u32) -> u64 {
    (value + (((1 << shift) - 1 + (value >> shift & 1)) >> 1)) >> shift
}

/// Returns `2^exponent`, for `exponent` from -1022 to 1023.
#[inline(always)]
pub const fn compute_power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

/// Rounds `single` to a half, as the source suffix `r` does. Zeros and infinities get no special handling:
/// the exponent is clamped, and the sign and the rounded mantissa are preserved.
#[inline(always)]
pub fn narrow_to_half(single: u32) -> u16 {
    let mantissa = single & 0x7f_ffff;
    let rounded = (mantissa + 0x1fff + (mantissa >> 14 & 1)) >> 14;
    let exponent = ((single >> 23 & 0xff) + (rounded >> 9)).saturating_sub(96).min(63);
    (single >> 31 << 15 | exponent << 9 | rounded & 0x1ff) as u16
}
