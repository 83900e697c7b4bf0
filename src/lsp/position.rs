//! Converts between byte offsets and the protocol's lines and columns.

use crate::source::{Edit, SourceText, Span};
use lsp_types::{Position, PositionEncodingKind, Range, TextEdit};
use std::ops::RangeInclusive;

/// The unit in which columns are counted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PositionEncoding {
    Utf8,
    /// The encoding that the protocol requires every client to support.
    #[default]
    Utf16,
}

impl PositionEncoding {
    pub fn to_kind(self) -> PositionEncodingKind {
        match self {
            PositionEncoding::Utf8 => PositionEncodingKind::UTF8,
            PositionEncoding::Utf16 => PositionEncodingKind::UTF16,
        }
    }

    pub fn count_units(self, text: &str) -> u32 {
        match self {
            PositionEncoding::Utf16 if !text.is_ascii() => text.encode_utf16().count() as u32,
            _ => text.len() as u32,
        }
    }

    /// Returns the byte offset of `column` in `line`, clamped and rounded down to a character boundary.
    fn find_column_offset(self, line: &str, column: u32) -> usize {
        if self == PositionEncoding::Utf8 {
            return line.floor_char_boundary(column as usize);
        }
        let mut unit_count = 0;
        for (offset, character) in line.char_indices() {
            unit_count += character.len_utf16();
            if unit_count > column as usize {
                return offset;
            }
        }
        line.len()
    }
}

#[derive(Clone, Copy)]
pub struct PositionMap<'a> {
    pub source: &'a SourceText,
    pub encoding: PositionEncoding,
}

impl PositionMap<'_> {
    /// Converts `position` to a byte offset. A position past the last line maps to the end of the text.
    pub fn to_offset(self, position: Position) -> u32 {
        let line = self.source.line_span(position.line.saturating_add(1));
        line.start + self.encoding.find_column_offset(self.source.slice(line), position.character) as u32
    }

    pub fn to_span(self, range: Range) -> Span {
        let (start, end) = (self.to_offset(range.start), self.to_offset(range.end));
        Span { start: start.min(end), end: start.max(end) }
    }

    /// The one-based source lines that `range` overlaps.
    pub fn to_lines(self, range: Range) -> RangeInclusive<u32> {
        range.start.line.saturating_add(1)..=range.end.line.saturating_add(1).min(self.source.line_count())
    }

    pub fn to_position(self, offset: u32) -> Position {
        let line = self.source.find_line(offset);
        let line_span = self.source.line_span(line);
        if offset > line_span.end {
            // The offset is at the end of the text, after the final line ending.
            return Position::new(line, 0);
        }
        Position::new(
            line - 1,
            self.encoding.count_units(self.source.slice(Span { end: offset, ..line_span })),
        )
    }

    pub fn to_range(self, span: Span) -> Range {
        Range::new(self.to_position(span.start), self.to_position(span.end))
    }

    pub fn to_text_edits(self, edits: &[Edit]) -> Vec<TextEdit> {
        edits.iter().map(|edit| TextEdit::new(self.to_range(edit.span), edit.replacement.clone())).collect()
    }
}
