//! Formats long words so that the decimal points of their lanes line up in a column.

use crate::debug::Value;
use crate::number::{ValueType, format_significant_digits};
use itertools::Itertools;
use std::collections::BTreeMap;
use unicode_width::UnicodeWidthStr;

/// The limits on significant digits that are tried, in order, until the values fit. `None` is no limit.
pub const DIGIT_LIMITS: [Option<usize>; 8] =
    [None, Some(12), Some(9), Some(7), Some(6), Some(5), Some(4), Some(3)];

/// The lanes of a long word as text, most significant first.
#[derive(Clone, Debug, Default)]
pub struct WordText {
    lanes: Vec<String>,
    is_float: bool,
    pub is_rounded: bool,
}

impl WordText {
    pub fn new(value: &Value, max_digits: Option<usize>) -> WordText {
        let value_type = Value::fit_type(value.value_type, value.lanes);
        if value_type == ValueType::Hex {
            // With `max_digits`, a hexadecimal value is shown without leading zeros if that is shorter.
            let short_text = max_digits.map(|_| format!("{:#x}", value.lanes.extract_bits(value.word)));
            let texts = short_text.into_iter().chain([value.to_string()]);
            return WordText {
                lanes: texts.min_by_key(String::len).into_iter().collect(),
                ..WordText::default()
            };
        }
        let lanes = Value::iter_lane_bits(value.word, value.lanes, value_type)
            .map(|bits| (value_type.format_lane(bits), value_type.to_f64(bits)));
        WordText::from_lanes(lanes, value_type.is_float(), max_digits)
    }

    /// Each item of `lanes` is (full text, numeric value). Only floats are rounded to `max_digits`.
    pub fn from_lanes(
        lanes: impl IntoIterator<Item = (String, f64)>,
        is_float: bool,
        max_digits: Option<usize>,
    ) -> WordText {
        let mut word = WordText { is_float, ..WordText::default() };
        for (full_text, number) in lanes {
            let rounded_text = max_digits
                .filter(|&digits| is_float && count_significant_digits(&full_text) > digits)
                .map(|digits| format_significant_digits(number, digits));
            word.is_rounded |= rounded_text.is_some();
            word.lanes.push(rounded_text.unwrap_or(full_text));
        }
        word
    }

    pub fn lane_count(&self) -> usize {
        self.lanes.len()
    }

    /// Joins the lane texts with `separator`, without alignment padding.
    pub fn join_lanes(&self, separator: &str) -> String {
        self.lanes.join(separator)
    }

    /// Returns (lane count, `is_float`). Words with the same shape are aligned with each other.
    fn get_shape(&self) -> (usize, bool) {
        (self.lanes.len(), self.is_float)
    }
}

fn count_significant_digits(text: &str) -> usize {
    let mantissa = text.split('e').next().unwrap_or(text);
    mantissa.replace(['-', '.'], "").trim_matches('0').len()
}

/// The widths of a lane's integer part and of its fraction, which includes the decimal point.
#[derive(Clone, Copy, Default)]
struct LaneWidths {
    integer: usize,
    fraction: usize,
}

impl LaneWidths {
    fn from_text(lane: &str, is_float: bool) -> LaneWidths {
        let point = lane.find(['.', 'e']).filter(|_| is_float).unwrap_or(lane.len());
        LaneWidths { integer: lane[..point].width(), fraction: lane[point..].width() }
    }
}

/// The width of a word whose lanes have `lane_widths`.
fn sum_widths(lane_widths: &[LaneWidths]) -> usize {
    lane_widths.iter().map(|widths| widths.integer + widths.fraction + 1).sum::<usize>().saturating_sub(1)
}

/// The lane widths that align the decimal points of a column of long words.
pub struct NumberColumn {
    /// The maximum `LaneWidths` of each lane, keyed by `WordText::get_shape`.
    widths_by_shape: BTreeMap<(usize, bool), Vec<LaneWidths>>,
    pub width: usize,
}

impl NumberColumn {
    pub fn new<'a>(words: impl IntoIterator<Item = &'a WordText>) -> NumberColumn {
        let mut widths_by_shape = BTreeMap::new();
        for word in words {
            let lane_widths = widths_by_shape
                .entry(word.get_shape())
                .or_insert_with(|| vec![LaneWidths::default(); word.lanes.len()]);
            for (lane, max_widths) in word.lanes.iter().zip(lane_widths) {
                let widths = LaneWidths::from_text(lane, word.is_float);
                max_widths.integer = max_widths.integer.max(widths.integer);
                max_widths.fraction = max_widths.fraction.max(widths.fraction);
            }
        }
        let width = widths_by_shape.values().map(|lane_widths| sum_widths(lane_widths)).fold(1, usize::max);
        NumberColumn { widths_by_shape, width }
    }

    /// Formats `word` in exactly `self.width` columns. `word` must be one of the words passed to `new`.
    pub fn align_word(&self, word: &WordText) -> String {
        let lane_widths = &self.widths_by_shape[&word.get_shape()];
        let mut lanes = word.lanes.iter().zip(lane_widths).map(|(lane, max_widths)| {
            let widths = LaneWidths::from_text(lane, word.is_float);
            let (left, right) = (max_widths.integer - widths.integer, max_widths.fraction - widths.fraction);
            format!("{:left$}{lane}{:right$}", "", "")
        });
        // Indent a narrower shape to align its first lane with that of the widest shape, within `self.width`.
        let indent = self
            .get_integer_width()
            .saturating_sub(lane_widths[0].integer)
            .min(self.width - sum_widths(lane_widths));
        format!("{:indent$}{:<2$}", "", lanes.join(" "), self.width - indent)
    }

    /// The columns before the decimal point in the first lane of the widest words.
    pub fn get_integer_width(&self) -> usize {
        let widest = self.widths_by_shape.values().find(|lane_widths| sum_widths(lane_widths) == self.width);
        widest.map_or(1, |lane_widths| lane_widths[0].integer)
    }

    /// Formats a single `0`, aligned with the last integer digit of the first lane.
    pub fn align_zero(&self) -> String {
        format!("{:<1$}", format!("{:>1$}", 0, self.get_integer_width()), self.width)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn make_word(numbers: &[f64], max_digits: Option<usize>) -> WordText {
        WordText::from_lanes(numbers.iter().map(|&number| (format!("{number:?}"), number)), true, max_digits)
    }

    #[test]
    fn aligns_decimal_points_of_every_lane() {
        let words = [make_word(&[1.5, -20.25], None), make_word(&[100.0, 0.125], None)];
        let column = NumberColumn::new(&words);
        assert_eq!(column.align_word(&words[0]), "  1.5 -20.25 ");
        assert_eq!(column.align_word(&words[1]), "100.0   0.125");
        assert_eq!(column.align_zero(), "  0          ");
    }

    #[test]
    fn rounds_only_lanes_with_more_digits_than_the_limit() {
        assert!(!make_word(&[1000.0, 0.00125], Some(3)).is_rounded);
        let word = make_word(&[1.0, 1.23456], Some(3));
        assert_eq!((word.join_lanes(", ").as_str(), word.is_rounded), ("1.0, 1.23", true));
    }
}
