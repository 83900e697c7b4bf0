//! The element types of testcase tensors, and their conversions.

use super::array::ArrayValue;
use crate::isa::Lanes;
use crate::number::{Format, ValueType, compute_power_of_two, posit, write_python_repr};
use crate::source::truncate_for_message;
use std::fmt;
use std::str::FromStr;

/// The element type of a tensor. Testcases also have 8-bit types, which no instruction supports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dtype {
    /// A type with lanes of 16 bits or more. Construct this variant with `Dtype::from`.
    Wide(ValueType),
    UByte,
    Byte,
    E5M2,
    E4M3,
    String,
}

const DTYPE_NAMES: [(&str, Dtype); 15] = [
    ("Float", Dtype::Wide(ValueType::Float)),
    ("Double", Dtype::Wide(ValueType::Double)),
    ("Half", Dtype::Wide(ValueType::Half)),
    ("Long", Dtype::Wide(ValueType::Long)),
    ("ULong", Dtype::Wide(ValueType::ULong)),
    ("Int", Dtype::Wide(ValueType::Int)),
    ("UInt", Dtype::Wide(ValueType::UInt)),
    ("Short", Dtype::Wide(ValueType::Short)),
    ("UShort", Dtype::Wide(ValueType::UShort)),
    ("Byte", Dtype::Byte),
    ("UByte", Dtype::UByte),
    ("E5M2", Dtype::E5M2),
    ("E4M3", Dtype::E4M3),
    ("String", Dtype::String),
    ("Posit64", Dtype::POSIT64),
];

impl Dtype {
    pub const POSIT64: Dtype = Dtype::Wide(ValueType::Posit64);

    pub fn get_name(self) -> &'static str {
        DTYPE_NAMES
            .iter()
            .find(|(_, dtype)| *dtype == self)
            .map_or(self.to_value_type().get_name(), |(name, _)| name)
    }

    /// The type in which a whole long word of the tensor is displayed.
    pub const fn to_value_type(self) -> ValueType {
        match self {
            Dtype::Wide(value_type) => value_type,
            Dtype::String => ValueType::Text,
            _ => ValueType::Hex,
        }
    }

    pub const fn get_lane_bits(self) -> u32 {
        if let Dtype::Wide(value_type) = self { value_type.get_lane_bits() } else { 8 }
    }

    /// The number of lanes in one long word.
    pub const fn lane_count(self) -> usize {
        64 >> self.get_lane_bits().ilog2()
    }

    /// Returns the bits of `lane` in `long_word`. Lane 0 is the most significant.
    pub const fn extract_lane(self, long_word: u64, lane: usize) -> u64 {
        long_word << (lane as u32 * self.get_lane_bits()) >> (64 - self.get_lane_bits())
    }

    /// The half words that contain `lane`.
    pub const fn get_half_words(self, lane: usize) -> Lanes {
        match self.get_lane_bits() {
            8 => Lanes::from_element(16, lane / 2),
            bits => Lanes::from_element(bits, lane),
        }
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Dtype::E5M2 | Dtype::E4M3) || self.to_value_type().is_float()
    }

    /// Converts the lane value `bits` to the nearest `f64`.
    pub fn to_f64(self, bits: u64) -> f64 {
        match self {
            Dtype::Wide(value_type) => value_type.to_f64(bits),
            Dtype::E5M2 if bits & 0x7c == 0x7c => f64::INFINITY.copysign(decode_float8(bits, 2)),
            Dtype::E5M2 => decode_float8(bits, 2),
            Dtype::E4M3 if bits & 0x7f == 0x7f => f64::NAN,
            Dtype::E4M3 => decode_float8(bits, 3),
            Dtype::UByte | Dtype::Byte | Dtype::String => self.to_integer(bits) as f64,
        }
    }

    /// Formats `bits` with the fewest digits that identify the value. Control characters are escaped.
    pub fn format_lane(self, bits: u64) -> String {
        if let Dtype::Wide(value_type) = self {
            value_type.format_lane(bits)
        } else {
            self.format_lane_exact(bits)
        }
    }

    /// Appends `bits` to `text` in the official judge's format, in which a float is widened to a double
    /// first.
    pub fn write_lane_exact(self, bits: u64, text: &mut String) {
        match (self, char::from(bits as u8)) {
            (Dtype::POSIT64, _) => *text += &posit::to_decimal(bits),
            (Dtype::String, control) if control.is_control() => {
                *text += &format!("'{}'", (bits as u8).escape_ascii())
            }
            (Dtype::String, character) => text.extend(['\'', character, '\'']),
            _ if self.is_float() => write_python_repr(self.to_f64(bits), text),
            _ => *text += self.to_integer(bits).format_into(&mut core::fmt::NumBuffer::new()),
        }
    }

    /// Formats `bits` in the official judge's format.
    pub fn format_lane_exact(self, bits: u64) -> String {
        let mut text = String::new();
        self.write_lane_exact(bits, &mut text);
        text
    }

    /// Converts `bits` of an integer or character lane to an integer, sign-extending signed types.
    pub(in crate::judge) fn to_integer(self, bits: u64) -> i128 {
        use ValueType::{Int, Long, Short};
        let unused_bits = 64 - self.get_lane_bits();
        match self {
            Dtype::Byte | Dtype::Wide(Long | Int | Short) => {
                ((bits << unused_bits) as i64 >> unused_bits).into()
            }
            _ => bits.into(),
        }
    }

    /// Encodes `value` as the bits of a lane. Floats are rounded to nearest. Fails if `value` is out of
    /// range.
    pub(super) fn encode_value(self, value: &ArrayValue) -> Result<u64, String> {
        let bits = match *value {
            ArrayValue::Bits(bits) => {
                Some(bits).filter(|&bits| self.extract_lane(bits, self.lane_count() - 1) == bits)
            }
            ArrayValue::Real(real) => self.encode_real(real),
            ArrayValue::Integer(integer) if !self.is_float() => self.encode_integer(integer),
            ArrayValue::Integer(integer) => self.encode_text(&integer.to_string()),
            ArrayValue::Decimal(ref text) => self.encode_text(text),
        };
        bits.ok_or_else(|| self.format_invalid_value(&value.to_string()))
    }

    pub(super) fn encode_text(self, text: &str) -> Option<u64> {
        if self == Dtype::POSIT64 {
            return posit::from_decimal(text);
        }
        if !self.is_float()
            && let Ok(integer) = text.parse()
        {
            return self.encode_integer(integer);
        }
        let real: f64 = text.parse().ok()?;
        let overflows_double = real.is_infinite() && has_digit(text);
        self.encode_real(real).filter(|_| !overflows_double)
    }

    fn encode_integer(self, integer: i128) -> Option<u64> {
        Some(self.extract_lane(integer as u64, self.lane_count() - 1))
            .filter(|&bits| self.to_integer(bits) == integer)
    }

    /// Encodes `real` as the bits of a lane. Returns `None` for a fraction in an integer type, a value
    /// outside the range of the type, or NaN in any type but posit64.
    pub(super) fn encode_real(self, real: f64) -> Option<u64> {
        match self {
            Dtype::POSIT64 => Some(posit::from_f64(real)),
            _ if real.is_nan() => None,
            _ if !self.is_float() => self.encode_integer(real as i128).filter(|_| real.fract() == 0.0),
            Dtype::Wide(_) => {
                let bits = Format::from_width(self.get_lane_bits()).from_f64(real);
                (self.to_f64(bits).is_finite() == real.is_finite()).then_some(bits)
            }
            Dtype::E5M2 if real.is_infinite() => Some(if real < 0.0 { 0xfc } else { 0x7c }),
            _ => self.encode_float8(real),
        }
    }

    fn encode_float8(self, real: f64) -> Option<u64> {
        // The largest finite value plus half a unit in its last place.
        let overflow_threshold = if self == Dtype::E5M2 { 61440.0 } else { 464.0 };
        // At the threshold, E4M3 rounds to the even 448 and E5M2 to infinity.
        if real.abs() > overflow_threshold || real.abs() == overflow_threshold && self == Dtype::E5M2 {
            return None;
        }
        // Non-negative floats sort like their bit patterns, and NaN sorts last.
        let get_distance = |bits| (self.to_f64(bits) - real.abs()).abs().to_bits();
        let nearest = (0..0x80).min_by_key(|&bits| (get_distance(bits), bits & 1))?;
        Some(u64::from(real.is_sign_negative()) << 7 | nearest)
    }

    pub(in crate::judge) fn format_invalid_value(self, text: &str) -> String {
        let quoted = truncate_for_message(text);
        match text.parse::<f64>() {
            Ok(real) if real.is_nan() => {
                format!("`{quoted}` is not a value of type {self}: MN-Core has no NaN")
            }
            Ok(real) if has_digit(text) && (self.is_float() || real.fract() == 0.0) => {
                format!("`{quoted}` is out of range for type {self}")
            }
            _ => format!("`{quoted}` is not a value of type {self}"),
        }
    }
}

/// Whether `text` contains a digit, which distinguishes a literal that overflows a double from `inf`.
fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

/// Decodes `bits` as an 8-bit float with `mantissa_bits` mantissa bits, including subnormals.
fn decode_float8(bits: u64, mantissa_bits: i32) -> f64 {
    let (exponent, mantissa) = ((bits as i32 & 0x7f) >> mantissa_bits, bits as i32 % (1 << mantissa_bits));
    let bias = (1 << (6 - mantissa_bits)) - 1;
    let significand = mantissa + (exponent.min(1) << mantissa_bits);
    let magnitude = f64::from(significand) * compute_power_of_two(exponent.max(1) - bias - mantissa_bits);
    if bits & 0x80 == 0 { magnitude } else { -magnitude }
}

impl From<ValueType> for Dtype {
    fn from(value_type: ValueType) -> Dtype {
        if value_type == ValueType::Text { Dtype::String } else { Dtype::Wide(value_type) }
    }
}

impl fmt::Display for Dtype {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.get_name())
    }
}

impl FromStr for Dtype {
    type Err = String;

    fn from_str(text: &str) -> Result<Dtype, String> {
        DTYPE_NAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)).map(|row| row.1).ok_or_else(
            || {
                format!(
                    "unknown dtype `{}`; the dtypes are {}",
                    truncate_for_message(text),
                    DTYPE_NAMES.map(|row| row.0).join(", ")
                )
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn converts_float8_subnormals_and_special_values() {
        let e5m2 = [0x01, 0x3c, 0xc1, 0x7b, 0x7d, 0xfc].map(|bits| Dtype::E5M2.format_lane(bits));
        assert_eq!(e5m2, ["1.52587890625e-05", "1.0", "-2.5", "57344.0", "inf", "-inf"]);
        let e4m3 = [0x01, 0x38, 0x80, 0x7e, 0x7f].map(|bits| Dtype::E4M3.format_lane(bits));
        assert_eq!(e4m3, ["0.001953125", "1.0", "-0.0", "448.0", "nan"]);
        assert_eq!(
            ["1.0625", "1.1875", "-460", "-1e9"].map(|text| Dtype::E4M3.encode_text(text)),
            [Some(0x38), Some(0x3a), Some(0xfe), None]
        );
    }

    #[test]
    fn round_trips_finite_lanes_through_text() {
        let mut random = fastrand::Rng::with_seed(1);
        for (_, dtype) in DTYPE_NAMES.into_iter().filter(|row| row.1 != Dtype::String) {
            for bits in (0..300)
                .map(|_| dtype.extract_lane(random.u64(..), 0))
                .filter(|&bits| dtype.to_f64(bits).is_normal())
            {
                assert_eq!(
                    dtype.encode_text(&dtype.format_lane_exact(bits)),
                    Some(bits),
                    "{dtype} {bits:#x}"
                );
            }
        }
    }

    #[test]
    fn rejects_out_of_range_integers() {
        let encoded = ["-128", "127.0", "128", "0.5", "inf"].map(|text| Dtype::Byte.encode_text(text));
        assert_eq!(encoded, [Some(0x80), Some(0x7f), None, None, None]);
    }
}
