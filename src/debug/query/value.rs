//! `Value`: selected lanes of a cell, with the type in which to interpret the bits.

use crate::isa::{Cell, Lanes, Memory};
use crate::number::ValueType;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    pub cell: Cell,
    pub lanes: Lanes,
    /// The whole long word, of which only `lanes` are part of the value.
    pub word: u64,
    pub value_type: ValueType,
}

impl Value {
    /// The display type for untyped `bits`: decimal if they fit `i32`, and otherwise hexadecimal.
    pub fn infer_type_from_bits(bits: u64) -> ValueType {
        if i32::try_from(bits.cast_signed()).is_ok() { ValueType::Long } else { ValueType::Hex }
    }

    /// Returns the first type whose elements `lanes` covers exactly: `value_type`, a narrower integer type,
    /// or `Hex` as the fallback.
    pub fn fit_type(value_type: ValueType, lanes: Lanes) -> ValueType {
        let narrower_types: &[ValueType] = match value_type {
            ValueType::Long | ValueType::Int => &[ValueType::Int, ValueType::Short],
            ValueType::ULong | ValueType::UInt => &[ValueType::UInt, ValueType::UShort],
            _ => &[],
        };
        let mut candidates = std::iter::once(value_type).chain(narrower_types.iter().copied());
        candidates
            .find(|candidate| lanes.widen_to_elements(candidate.get_lane_bits()) == lanes)
            .unwrap_or(ValueType::Hex)
    }

    /// The bits of each lane of `value_type` that overlaps `lanes`, from the most significant.
    pub fn iter_lane_bits(word: u64, lanes: Lanes, value_type: ValueType) -> impl Iterator<Item = u64> {
        (0..value_type.get_lane_count())
            .map(move |index| Lanes::from_element(value_type.get_lane_bits(), index))
            .filter(move |lane| lane.overlaps(lanes))
            .map(move |lane| lane.extract_bits(word))
    }

    /// Formats the numbers in `lanes` of `word` as `value_type`, most significant lane first.
    pub fn format_lanes(word: u64, lanes: Lanes, value_type: ValueType) -> String {
        let value_type = Value::fit_type(value_type, lanes);
        if value_type == ValueType::Hex && lanes != Lanes::ALL {
            let half_words =
                lanes.iter_half_words().map(|index| Lanes::from_element(16, index).extract_bits(word));
            return half_words.fold("0x".to_owned(), |text, half_word| format!("{text}{half_word:04x}"));
        }
        let mut numbers =
            Value::iter_lane_bits(word, lanes, value_type).map(|bits| value_type.format_lane(bits));
        let first = numbers.next().unwrap_or_default();
        numbers.fold(first, |text, number| text + ", " + &number)
    }

    /// The location in command syntax, without its unit suffix.
    pub fn format_location(&self) -> String {
        self.cell.format_operand(self.lanes)
    }
}

/// Formats the lane values, or one digit per flag for a mask entry.
impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if self.cell.memory != Memory::Mask {
            return formatter.pad(&Value::format_lanes(self.word, self.lanes, self.value_type));
        }
        let format_flag = |flag: Lanes| match (self.lanes.overlaps(flag), flag.extract_bits(self.word)) {
            (false, _) => '·',
            (true, 0) => '0',
            (true, _) => '1',
        };
        formatter.pad(&(0..4).map(|index| format_flag(Lanes::from_element(16, index))).collect::<String>())
    }
}
