//! Syntax highlighting for a line of VSM. It is lexical, so it also works on lines that do not parse.

use super::text::create_span;
use super::theme;
use crate::source::escape_controls;
use crate::syntax::{TokenKind, tokenize_line};
use itertools::Itertools;
use ratatui::style::Style;
use ratatui::text::Span;
use std::ops::Range;

/// Maximum highlighted length of a line, in bytes. It exceeds the cell count of any pane.
const MAX_LINE_LENGTH: usize = 20_000;

/// Highlights `line` with runs of blanks collapsed.
pub fn highlight_code(line: &str) -> Vec<Span<'static>> {
    highlight_line(line, &[], true)
}

/// Highlights `line`. Each of `marks` overrides the style of a byte range; later marks take precedence.
pub fn highlight_line(
    line: &str,
    marks: &[(Range<usize>, Style)],
    collapse_blanks: bool,
) -> Vec<Span<'static>> {
    let line = &line[..line.floor_char_boundary(MAX_LINE_LENGTH)];
    let tokens = tokenize_line(line);
    let get_style = |offset: usize, character: char| {
        if let Some((_, style)) = marks.iter().rfind(|(range, _)| range.contains(&offset)) {
            return *style;
        }
        match tokens.get(tokens.partition_point(|token| token.range.end <= offset)) {
            Some(token) if token.range.start <= offset => {
                get_token_style(&line[token.range.clone()], token.kind)
            }
            _ if character == ';' => theme::DIM,
            _ => theme::PLAIN,
        }
    };
    let characters = (line.char_indices())
        .map(|(offset, character)| (offset, if character == '\t' { ' ' } else { character }))
        .dedup_by(|&(_, previous), &(_, next)| collapse_blanks && previous == ' ' && next == ' ');
    let runs = characters.chunk_by(|&(offset, character)| get_style(offset, character));
    runs.into_iter()
        .map(|(style, run)| {
            create_span(escape_controls(&run.map(|(_, character)| character).collect::<String>()), style)
        })
        .collect()
}

fn get_token_style(text: &str, kind: TokenKind) -> Style {
    match kind {
        TokenKind::Opcode => theme::BOLD,
        TokenKind::Keyword => theme::DIM.bold(),
        TokenKind::Forwarding if text == "$nowrite" => theme::DIM,
        TokenKind::Forwarding => theme::ACCENT,
        TokenKind::Mask => theme::MASK,
        TokenKind::Comment | TokenKind::Directive => theme::DIM,
        TokenKind::Memory | TokenKind::FixedInput | TokenKind::Literal => theme::PLAIN,
    }
}
