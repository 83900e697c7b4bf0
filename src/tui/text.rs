//! Fits text and values into a number of terminal columns. Truncated text always ends with `…`.

use super::theme;
use crate::debug::Value;
use crate::isa::{Lanes, Memory};
use crate::number::{ValueType, format_significant_digits};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use std::borrow::Cow;
use std::ops::Range;
use unicode_truncate::{Alignment, UnicodeTruncateStr};
use unicode_width::UnicodeWidthStr;

/// Block characters, indexed by their filled quadrants: bit 0 is the upper left, bit 3 the lower right.
pub const QUADRANTS: [&str; 16] =
    [" ", "▘", "▝", "▀", "▖", "▌", "▞", "▛", "▗", "▚", "▐", "▜", "▄", "▙", "▟", "█"];

/// Maximum number of significant digits in a rounded number.
pub const MAX_ROUNDED_DIGITS: usize = 12;

pub fn create_span(text: impl Into<String>, style: Style) -> Span<'static> {
    Span::styled(text.into(), style)
}

pub fn create_dim_span(text: impl Into<String>) -> Span<'static> {
    create_span(text, theme::DIM)
}

pub fn create_plain_span(text: impl Into<String>) -> Span<'static> {
    create_span(text, theme::PLAIN)
}

pub fn make_padding(width: usize) -> Span<'static> {
    create_plain_span(" ".repeat(width))
}

pub fn measure_spans(spans: &[Span]) -> usize {
    spans.iter().map(Span::width).sum()
}

pub fn truncate_text(text: &str, width: usize) -> String {
    if text.unicode_truncate(width).0.len() == text.len() {
        return text.to_owned();
    }
    width.checked_sub(1).map_or(String::new(), |width| format!("{}…", text.unicode_truncate(width).0))
}

/// Truncates `line` to `width` columns, preserving the style of each span.
pub fn truncate_line(line: Line<'_>, width: usize) -> Line<'_> {
    if line.width() <= width {
        return line;
    }
    let mut available_width = width.saturating_sub(1);
    let mut spans = Vec::new();
    for span in line.spans {
        let (prefix, prefix_width) = span.content.unicode_truncate(available_width);
        spans.push(Span::styled(prefix.to_owned(), span.style));
        if prefix.len() < span.content.len() {
            break;
        }
        available_width -= prefix_width;
    }
    spans.push(create_dim_span("…"));
    Line { spans, ..line }
}

/// Left-aligns `text` in exactly `width` columns.
pub fn pad_text(text: &str, width: usize) -> String {
    truncate_text(text, width).unicode_pad(width, Alignment::Left, false).into_owned()
}

/// Left-aligns `spans` in exactly `width` columns.
pub fn pad_spans(spans: Vec<Span<'static>>, width: usize) -> Vec<Span<'static>> {
    let mut spans = truncate_line(spans.into(), width).spans;
    spans.push(make_padding(width.saturating_sub(measure_spans(&spans))));
    spans
}

pub fn wrap_text(text: &str, width: usize) -> Vec<String> {
    if text.is_empty() {
        return Vec::new();
    }
    // A hyphen is a sign or part of an option name, so lines do not break there.
    let options = textwrap::Options::new(width.max(2)).word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::wrap(text, options).into_iter().map(Cow::into_owned).collect()
}

pub fn wrap_paragraph(text: &str, style: Style, width: usize) -> Vec<Line<'static>> {
    wrap_text(text, width).into_iter().map(|row| create_span(row, style).into()).collect()
}

/// Wraps `text` with a hanging indent, and puts `marker` before its first row.
pub fn wrap_with_marker(marker: Span<'static>, text: &str, style: Style, width: usize) -> Vec<Line<'static>> {
    let indent = marker.width();
    let markers = std::iter::once(marker).chain(std::iter::repeat(make_padding(indent)));
    let rows = wrap_text(text, width.saturating_sub(indent + 1));
    markers
        .zip(rows)
        .map(|(marker, row)| Line::from(vec![marker, create_plain_span(" "), create_span(row, style)]))
        .collect()
}

/// Returns the part of `spans` within the byte `range` of their concatenated text.
pub fn slice_spans(spans: &[Span], range: Range<usize>) -> Vec<Span<'static>> {
    let mut slice = Vec::new();
    let mut offset = 0;
    for Span { content, style } in spans {
        let start = range.start.saturating_sub(offset);
        let end = range.end.saturating_sub(offset).min(content.len());
        if start < end {
            slice.push(create_span(&content[start..end], *style));
        }
        offset += content.len();
    }
    slice
}

/// The size of a table as `32×64`, or as `8×10 of 32×64` if only a page of it is visible.
pub fn format_page_size(visible: [&Range<usize>; 2], [row_count, column_count]: [usize; 2]) -> String {
    let total = format!("{row_count}×{column_count}");
    match visible.map(Range::len) {
        lengths if lengths == [row_count, column_count] => total,
        [rows, columns] => format!("{rows}×{columns} of {total}"),
    }
}

/// Formats `value` in at most `width` columns. If necessary, floats are rounded and marked `≈`, and leading
/// zeros of raw bits are omitted.
pub fn fit_value(value: &Value, width: usize) -> String {
    let full_text = value.to_string();
    if full_text.width() <= width || value.cell.memory == Memory::Mask {
        return truncate_text(&full_text, width);
    }
    let value_type = Value::fit_type(value.value_type, value.lanes);
    let lanes: Vec<u64> = Value::iter_lane_bits(value.word, value.lanes, value_type).collect();
    let short_text = match value_type {
        ValueType::Hex | ValueType::Bits if value.lanes == Lanes::ALL => Some(format!("{:#x}", value.word)),
        _ if value_type.is_float() => (1..=MAX_ROUNDED_DIGITS)
            .rev()
            .map(|digits| round_lanes(&lanes, value_type, digits))
            .find(|text| text.width() <= width),
        ValueType::Long | ValueType::ULong => {
            lanes.first().map(|&bits| fit_lane(full_text.clone(), value_type.to_f64(bits), width))
        }
        _ => Some(lanes.iter().map(|&bits| value_type.format_lane(bits)).collect::<Vec<_>>().join(",")),
    };
    truncate_text(&short_text.unwrap_or(full_text), width)
}

fn round_lanes(lanes: &[u64], value_type: ValueType, digits: usize) -> String {
    let texts: Vec<String> =
        lanes.iter().map(|&bits| format_significant_digits(value_type.to_f64(bits), digits)).collect();
    // A block float has several encodings per value, so a text is exact if its bits or its value match.
    let is_exact = lanes.iter().zip(&texts).all(|(&bits, text)| {
        value_type.parse_lane(text) == Ok(bits) || text.parse() == Ok(value_type.to_f64(bits))
    });
    let separator = if digits > 6 { ", " } else { "," };
    format!("{}{}", if is_exact { "" } else { "≈" }, texts.join(separator))
}

/// Returns `full_text` if it fits `width`, else `number` rounded to fit.
pub fn fit_lane(full_text: String, number: f64, width: usize) -> String {
    if full_text.width() <= width {
        return full_text;
    }
    (1..=MAX_ROUNDED_DIGITS)
        .rev()
        .map(|digits| format!("≈{}", format_significant_digits(number, digits)))
        .find(|text| text.width() <= width)
        .unwrap_or_else(|| truncate_text(&full_text, width))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::isa::{Cell, Pe};

    #[test]
    fn never_splits_wide_characters() {
        assert_eq!(truncate_text("足し算の結果", 6), "足し…");
        assert_eq!(pad_text("足し算の結果", 6), "足し… ");
        assert_eq!(truncate_text("abc", 3), "abc");
        assert_eq!(wrap_text("one two three", 8), ["one two", "three"]);
    }

    #[test]
    fn marks_rounded_values() {
        let word = u64::from(std::f32::consts::PI.to_bits()) << 32 | u64::from(0.5f32.to_bits());
        let value = Value {
            cell: Cell::new(Memory::Lm0, Pe::default(), 0),
            lanes: Lanes::ALL,
            word,
            value_type: ValueType::Float,
        };
        assert_eq!([fit_value(&value, 20), fit_value(&value, 11)], ["3.1415927, 0.5", "≈3.1416,0.5"]);
    }
}
