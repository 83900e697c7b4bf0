//! The element types that an opcode can name.

use super::float::Format;
use strum::{EnumCount, VariantArray};

/// The precision letter of an opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumCount, VariantArray)]
pub enum Precision {
    Long,
    Int,
    Short,
    Double,
    Single,
    /// Singles whose block-float form has a shortened mantissa.
    PseudoSingle,
    Half,
}

impl Precision {
    pub const ALL: [Self; Self::COUNT] = *Self::VARIANTS.as_array().unwrap();

    pub const fn to_letter(self) -> char {
        match self {
            Self::Long => 'l',
            Self::Int => 'i',
            Self::Short => 's',
            Self::Double => 'd',
            Self::Single => 'f',
            Self::PseudoSingle => 'g',
            Self::Half => 'h',
        }
    }

    pub fn from_letter(letter: char) -> Option<Self> {
        Self::ALL.into_iter().find(|precision| precision.to_letter() == letter)
    }

    /// The width of one lane, in bits.
    pub const fn get_bit_width(self) -> u32 {
        match self {
            Self::Long | Self::Double => 64,
            Self::Int | Self::Single | Self::PseudoSingle => 32,
            Self::Short | Self::Half => 16,
        }
    }

    /// The number of lanes in one long word.
    pub const fn get_lane_count(self) -> usize {
        (64 / self.get_bit_width()) as usize
    }

    /// The float format, or `None` for an integer precision.
    pub const fn try_get_float_format(self) -> Option<Format> {
        if matches!(self, Self::Long | Self::Int | Self::Short) {
            None
        } else {
            Some(self.get_float_format())
        }
    }

    /// The float format whose width equals the lane width.
    pub const fn get_float_format(self) -> Format {
        Format::from_width(self.get_bit_width())
    }

    /// The top bit of every lane of a long word.
    pub const fn get_sign_mask(self) -> u64 {
        (u64::MAX / (u64::MAX >> (64 - self.get_bit_width()))) << (self.get_bit_width() - 1)
    }
}
