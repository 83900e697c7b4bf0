//! One lane of the value of an expression.

use crate::debug::query::value::Value;
use crate::isa::Lanes;
use crate::judge::Dtype;
use crate::number::ValueType;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    /// The bits of the lane, right-aligned and zero-extended.
    pub bits: u64,
    pub scalar_type: ScalarType,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScalarType {
    Boolean,
    /// The four flags of a mask entry, as the number 0 to 15 that `d get` prints.
    Flags,
    /// A bit pattern. `notation` is `Hex`, `Bits` or `Text`.
    Raw {
        width: u32,
        notation: ValueType,
    },
    /// A number in a format of the machine or of a testcase.
    Number(Dtype),
    /// The result of floating-point arithmetic: an IEEE 754 double, which can be NaN, unlike an MN-Core 2
    /// double.
    Real,
}

impl ScalarType {
    pub const LONG: ScalarType = ScalarType::Number(Dtype::Wide(ValueType::Long));
    pub const ULONG: ScalarType = ScalarType::Number(Dtype::Wide(ValueType::ULong));
    pub const POSIT: ScalarType = ScalarType::Number(Dtype::POSIT64);

    pub fn from_width(width: u32) -> ScalarType {
        ScalarType::Raw { width, notation: ValueType::Hex }
    }

    /// The scalar type for `value_type`. A bit pattern has no intrinsic lane width, and uses `raw_width`.
    pub fn from_value_type(value_type: ValueType, raw_width: u32) -> ScalarType {
        match value_type {
            ValueType::Hex | ValueType::Bits | ValueType::Text => {
                ScalarType::Raw { width: raw_width, notation: value_type }
            }
            _ => ScalarType::Number(Dtype::Wide(value_type)),
        }
    }

    pub fn get_bit_width(self) -> u32 {
        match self {
            ScalarType::Boolean => 1,
            ScalarType::Flags => 4,
            ScalarType::Raw { width, .. } => width,
            ScalarType::Number(dtype) => dtype.get_lane_bits(),
            ScalarType::Real => u64::BITS,
        }
    }

    /// A mask with the low `bit_width` bits set.
    pub fn get_bit_mask(self) -> u64 {
        u64::MAX >> (u64::BITS - self.get_bit_width())
    }

    pub fn is_raw(self) -> bool {
        matches!(self, ScalarType::Raw { .. })
    }

    pub fn is_float(self) -> bool {
        match self {
            ScalarType::Number(dtype) => dtype.is_float(),
            _ => self == ScalarType::Real,
        }
    }

    pub fn is_signed_integer(self) -> bool {
        use ValueType::{Int, Long, Short};
        matches!(self, ScalarType::Number(Dtype::Byte | Dtype::Wide(Long | Int | Short)))
    }

    /// The value type with the same bits and meaning, if there is one.
    pub fn to_value_type(self) -> Option<ValueType> {
        match self {
            ScalarType::Number(Dtype::Wide(value_type)) => Some(value_type),
            ScalarType::Real => Some(ValueType::Double),
            _ => None,
        }
    }
}

impl Scalar {
    pub fn from_real(value: f64) -> Scalar {
        Scalar { bits: value.to_bits(), scalar_type: ScalarType::Real }
    }

    /// Converts `value` to an integer scalar. `None` if `value` needs more than 64 bits.
    pub fn from_integer(value: i128) -> Option<Scalar> {
        match i64::try_from(value) {
            Ok(signed) => Some(Scalar { bits: signed.cast_unsigned(), scalar_type: ScalarType::LONG }),
            Err(_) => Some(Scalar { bits: value.try_into().ok()?, scalar_type: ScalarType::ULONG }),
        }
    }

    /// Converts `word`, a cell of the mask register, to a `Flags` scalar.
    pub fn from_mask_word(word: u64) -> Scalar {
        Scalar { bits: Lanes::from_nonzero_bits(word).0.into(), scalar_type: ScalarType::Flags }
    }

    /// Types a bit pattern as a signed integer if it fits `i32`, as `print` does for an untyped word.
    pub fn with_guessed_type(self) -> Scalar {
        let lanes = Lanes::from_nonzero_bits(self.scalar_type.get_bit_mask());
        let value_type = Value::fit_type(Value::infer_type_from_bits(self.bits), lanes);
        Scalar {
            scalar_type: ScalarType::from_value_type(value_type, self.scalar_type.get_bit_width()),
            ..self
        }
    }

    /// Returns the exact integer value, or `None` for a float type.
    pub fn to_integer(self) -> Option<i128> {
        let unused = u64::BITS - self.scalar_type.get_bit_width();
        match self.scalar_type {
            scalar_type if scalar_type.is_float() => None,
            scalar_type if scalar_type.is_signed_integer() => {
                Some(((self.bits << unused).cast_signed() >> unused).into())
            }
            _ => Some(self.bits.into()),
        }
    }

    /// Converts the value to the nearest `f64`.
    pub fn to_f64(self) -> f64 {
        match self.scalar_type {
            ScalarType::Number(dtype) => dtype.to_f64(self.bits),
            ScalarType::Real => f64::from_bits(self.bits),
            ScalarType::Boolean | ScalarType::Flags | ScalarType::Raw { .. } => self.bits as f64,
        }
    }
}
