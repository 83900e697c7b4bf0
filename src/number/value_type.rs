//! The types for interpreting a long word. Memories are untyped.

use super::decimal::format_shortest;
use super::{BlockFormat, Format, Precision, decode_block_element, posit};
use std::cmp::Ordering;
use strum::{Display, EnumCount, EnumString, IntoStaticStr, VariantArray};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumCount, EnumString, IntoStaticStr, VariantArray,
)]
#[strum(ascii_case_insensitive, const_into_str, parse_err_ty = String, parse_err_fn = describe_unknown_type)]
pub enum ValueType {
    #[strum(to_string = "hex", serialize = "x")]
    Hex,
    #[strum(to_string = "bits", serialize = "bin", serialize = "binary")]
    Bits,
    #[strum(to_string = "long", serialize = "i64", serialize = "l")]
    Long,
    #[strum(to_string = "ulong", serialize = "u64", serialize = "ul")]
    ULong,
    #[strum(to_string = "int", serialize = "i32", serialize = "i")]
    Int,
    #[strum(to_string = "uint", serialize = "u32", serialize = "ui")]
    UInt,
    #[strum(to_string = "short", serialize = "i16", serialize = "s")]
    Short,
    #[strum(to_string = "ushort", serialize = "u16", serialize = "us")]
    UShort,
    #[strum(to_string = "double", serialize = "f64", serialize = "d")]
    Double,
    #[strum(to_string = "float", serialize = "f32", serialize = "single", serialize = "f")]
    Float,
    #[strum(to_string = "half", serialize = "f16", serialize = "h")]
    Half,
    #[strum(to_string = "bdouble", serialize = "bd")]
    BlockDouble,
    #[strum(to_string = "bfloat", serialize = "bsingle", serialize = "bf")]
    BlockFloat,
    #[strum(to_string = "bpseudo", serialize = "bg")]
    BlockPseudo,
    #[strum(to_string = "bhalf", serialize = "bh")]
    BlockHalf,
    #[strum(to_string = "text", serialize = "string", serialize = "char")]
    Text,
    #[strum(to_string = "posit64", serialize = "posit")]
    Posit64,
}

/// The interpretation of a lane's bits.
#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    /// The whole long word, as a bit pattern.
    Raw,
    Signed,
    Unsigned,
    Float,
    Block,
    Posit,
}

impl ValueType {
    pub const ALL: [ValueType; Self::COUNT] = *Self::VARIANTS.as_array().unwrap();

    /// Returns the non-block type for `precision`. `unsigned` affects only integer precisions.
    pub const fn from_precision(precision: Precision, unsigned: bool) -> ValueType {
        match (precision, unsigned) {
            (Precision::Long, false) => Self::Long,
            (Precision::Long, true) => Self::ULong,
            (Precision::Int, false) => Self::Int,
            (Precision::Int, true) => Self::UInt,
            (Precision::Short, false) => Self::Short,
            (Precision::Short, true) => Self::UShort,
            (Precision::Double, _) => Self::Double,
            (Precision::Single | Precision::PseudoSingle, _) => Self::Float,
            (Precision::Half, _) => Self::Half,
        }
    }

    /// Returns the block-float type that corresponds to `precision`.
    pub const fn from_block_precision(precision: Precision) -> ValueType {
        match precision {
            Precision::Long | Precision::Double => Self::BlockDouble,
            Precision::Int | Precision::Single => Self::BlockFloat,
            Precision::PseudoSingle => Self::BlockPseudo,
            Precision::Short | Precision::Half => Self::BlockHalf,
        }
    }

    pub const fn get_name(self) -> &'static str {
        self.into_str()
    }

    pub const fn get_lane_bits(self) -> u32 {
        self.get_precision().get_bit_width()
    }

    /// The number of lanes in one long word.
    pub const fn get_lane_count(self) -> usize {
        self.get_precision().get_lane_count()
    }

    /// True for floats, block floats and posits.
    pub const fn is_float(self) -> bool {
        matches!(self.get_encoding(), Encoding::Float | Encoding::Block | Encoding::Posit)
    }

    /// Returns the bits of lane `index` of `long_word`. Lane 0 is the most significant.
    pub const fn extract_lane(self, long_word: u64, index: usize) -> u64 {
        long_word << (index as u32 * self.get_lane_bits()) >> (64 - self.get_lane_bits())
    }

    /// Formats all lanes of `long_word`, the most significant first.
    pub fn format_long_word(self, long_word: u64) -> String {
        let lanes: Vec<_> = (0..self.get_lane_count())
            .map(|lane| self.format_lane(self.extract_lane(long_word, lane)))
            .collect();
        lanes.join(", ")
    }

    /// Formats one lane as printable ASCII. A float gets the fewest digits that identify it in its format.
    pub fn format_lane(self, bits: u64) -> String {
        match (self.get_encoding(), self) {
            (Encoding::Raw, Self::Bits) => bits.to_be_bytes().map(|byte| format!("{byte:08b}")).join("_"),
            (Encoding::Raw, Self::Text) => format!("\"{}\"", bits.to_be_bytes().escape_ascii()),
            (Encoding::Raw, _) => format!("{:08x}_{:08x}", bits >> 32, bits as u32),
            (Encoding::Signed | Encoding::Unsigned, _) => self.to_integer(bits).to_string(),
            (Encoding::Float, _) => format_shortest(self.to_f64(bits), self.get_float_format().mantissa_bits),
            (Encoding::Block, _) => {
                format_shortest(self.to_f64(bits), self.get_block_format().get_fraction_bits())
            }
            (Encoding::Posit, _) => posit::to_decimal(bits),
        }
    }

    /// Converts a lane to the nearest double. A raw bit pattern converts as an unsigned integer, and NaR to
    /// NaN.
    pub fn to_f64(self, bits: u64) -> f64 {
        match self.get_encoding() {
            Encoding::Raw | Encoding::Signed | Encoding::Unsigned => self.to_integer(bits) as f64,
            Encoding::Float => self.get_float_format().to_f64(bits),
            Encoding::Block => decode_block_element(self.get_precision(), bits, None),
            Encoding::Posit => posit::to_f64(bits),
        }
    }

    /// Describes the bit fields of the lane `bits`, or returns `None` if the type has no bit fields.
    pub fn describe_fields(self, bits: u64) -> Option<String> {
        let sign = |negative| if negative { '-' } else { '+' };
        match self.get_encoding() {
            Encoding::Raw | Encoding::Signed | Encoding::Unsigned => None,
            Encoding::Float | Encoding::Block => {
                let format = self.get_float_format();
                let (sign, exponent) = (sign(format.is_negative(bits)), format.extract_exponent(bits));
                let meaning = match exponent {
                    0 if self == Self::BlockHalf => "zero or extended".into(),
                    0 => "zero".into(),
                    _ if exponent == format.get_max_exponent() => "infinity".into(),
                    _ => format!("2^{}", exponent as i32 - format.get_bias() as i32),
                };
                let mantissa = format.extract_mantissa(bits);
                Some(format!("sign {sign}, exponent {exponent} ({meaning}), mantissa {mantissa:#x}"))
            }
            Encoding::Posit => posit::decode_fields(bits).map(|fields| {
                let posit::PositFields { negative, regime, exponent, fraction, fraction_bits } = fields;
                let (sign, fraction) = (sign(negative), format!("{fraction:#x} / 2^{fraction_bits}"));
                format!("sign {sign}, regime {regime}, exponent {exponent}, fraction {fraction}")
            }),
        }
    }

    /// Parses a lane from a decimal value, or from a bit pattern with the prefix `0x`. The type `Text` also
    /// accepts up to eight characters in quotes.
    pub fn parse_lane(self, text: &str) -> Result<u64, String> {
        let max_bits = u64::MAX >> (64 - self.get_lane_bits());
        let parse_float = || text.parse::<f64>().ok().filter(|value| !value.is_nan());
        let bits = match (text.strip_prefix("0x"), self.get_encoding()) {
            (Some(digits), _) => {
                u64::from_str_radix(&digits.replace('_', ""), 16).ok().filter(|&bits| bits <= max_bits)
            }
            (None, Encoding::Raw) if self == Self::Text && text.starts_with('"') => {
                parse_quoted_characters(text)
            }
            (None, Encoding::Raw) => text.parse().ok().or(text.parse().ok().map(i64::cast_unsigned)),
            (None, Encoding::Signed | Encoding::Unsigned) => {
                text.parse().ok().and_then(|value| self.encode_integer(value))
            }
            (None, Encoding::Float) => parse_float().map(|value| self.get_float_format().from_f64(value)),
            (None, Encoding::Block) => parse_float().map(|value| self.get_block_format().encode_f64(value)),
            (None, Encoding::Posit) => posit::from_decimal(text),
        };
        bits.ok_or_else(|| format!("`{}` is not a value of type {self}", text.escape_debug()))
    }

    /// Encodes `value` as a lane of this integer type, or returns `None` if it is out of range.
    pub fn encode_integer(self, value: i128) -> Option<u64> {
        let bits = value as u64 & u64::MAX >> (64 - self.get_lane_bits());
        (self.to_integer(bits) == value).then_some(bits)
    }

    /// Compares the values of lanes `a` and `b`. All zeros are equal, and NaR is less than every other posit.
    pub fn compare_lanes(self, a: u64, b: u64) -> Ordering {
        match self.get_encoding() {
            Encoding::Float | Encoding::Block => (self.to_f64(a) + 0.0).total_cmp(&(self.to_f64(b) + 0.0)),
            _ => self.to_integer(a).cmp(&self.to_integer(b)),
        }
    }

    /// Sign-extends or zero-extends the lane `bits`. Posits are sign-extended, which preserves their order.
    fn to_integer(self, bits: u64) -> i128 {
        let unused_bits = 64 - self.get_lane_bits();
        match self.get_encoding() {
            Encoding::Signed | Encoding::Posit => i128::from((bits << unused_bits) as i64 >> unused_bits),
            _ => i128::from(bits << unused_bits >> unused_bits),
        }
    }

    const fn get_encoding(self) -> Encoding {
        match self {
            Self::Hex | Self::Bits | Self::Text => Encoding::Raw,
            Self::Long | Self::Int | Self::Short => Encoding::Signed,
            Self::ULong | Self::UInt | Self::UShort => Encoding::Unsigned,
            Self::Double | Self::Float | Self::Half => Encoding::Float,
            Self::BlockDouble | Self::BlockFloat | Self::BlockPseudo | Self::BlockHalf => Encoding::Block,
            Self::Posit64 => Encoding::Posit,
        }
    }

    const fn get_precision(self) -> Precision {
        match self {
            Self::Hex | Self::Bits | Self::Text | Self::Long | Self::ULong | Self::Posit64 => Precision::Long,
            Self::Int | Self::UInt => Precision::Int,
            Self::Short | Self::UShort => Precision::Short,
            Self::Double | Self::BlockDouble => Precision::Double,
            Self::Float | Self::BlockFloat => Precision::Single,
            Self::BlockPseudo => Precision::PseudoSingle,
            Self::Half | Self::BlockHalf => Precision::Half,
        }
    }

    const fn get_float_format(self) -> Format {
        self.get_precision().get_float_format()
    }

    const fn get_block_format(self) -> BlockFormat {
        BlockFormat::from_precision(self.get_precision())
    }
}

/// Packs the quoted characters into a long word, most significant byte first, padded with zeros.
fn parse_quoted_characters(text: &str) -> Option<u64> {
    let mut bytes = [0; 8];
    for (index, character) in text.strip_prefix('"')?.strip_suffix('"')?.chars().enumerate() {
        *bytes.get_mut(index)? = character.try_into().ok()?;
    }
    Some(u64::from_be_bytes(bytes))
}

fn describe_unknown_type(name: &str) -> String {
    format!(
        "unknown type `{}`; the types are {}",
        name.escape_debug(),
        ValueType::ALL.map(ValueType::get_name).join(", ")
    )
}
