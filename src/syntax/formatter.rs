//! `vsmdb fmt`: aligns the expressions of neighboring lines in one column for each unit.
//!
//! Tokens keep their spelling, and no line is added, removed or moved. The order of the expressions on a line
//! has no effect [SDM 3.6.4], so the program keeps its meaning.

use super::parser::{parse_source_text, split_token};
use crate::isa::{Instruction, Statement, StatementKind, Unit};
use crate::source::{Edit, SourceText, Span, apply_edits, locate_slice, strip_comment};
use enum_map::{Enum, EnumMap};
use itertools::Itertools;

/// The number of spaces between the longest code of a paragraph and its comments.
const COMMENT_GAP: usize = 2;
/// Code wider than this, such as the payload of a `d set`, is excluded from comment alignment.
const MAX_ALIGNED_WIDTH: usize = 160;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Enum)]
enum FormatColumn {
    Unit(Unit),
    /// The column for `noforward` and `wait`.
    Control,
}

/// The code of a line, with single blanks between its tokens.
enum LineCode {
    /// The expressions of each column.
    Columns(EnumMap<FormatColumn, String>),
    /// A statement that is not a PE instruction.
    Plain(String),
}

struct CodeLine {
    line: u32,
    code: LineCode,
}

/// The formatted text of `source`.
pub fn format_program(source: &SourceText) -> String {
    apply_edits(source.text(), &compute_format_edits(source))
}

/// The edits that format `source`, in order, each within one line. Comments, lines that do not parse and the
/// text after `quit` are not changed.
pub fn compute_format_edits(source: &SourceText) -> Vec<Edit> {
    let program = parse_source_text(source).program;
    let mut statements = program.statements().iter().peekable();
    let (mut edits, mut paragraph) = (Vec::new(), Vec::new());
    for line in 1..=source.line_count() {
        let text = source.line(line);
        let code = strip_comment(text);
        if text.trim_ascii().is_empty() {
            format_paragraph(source, &std::mem::take(&mut paragraph), &mut edits);
        }
        let code = match statements.next_if(|statement| statement.line == line) {
            Some(Statement { kind: StatementKind::Invalid, .. }) => continue,
            Some(Statement { kind: StatementKind::Instruction(instruction), .. }) => {
                LineCode::Columns(split_into_columns(source, instruction))
            }
            Some(_) => LineCode::Plain(normalize_blanks(code)),
            None if code.starts_with("mask") => LineCode::Plain(normalize_blanks(code)),
            None if code.is_empty() => continue,
            // `quit`, or a line that the parser did not reach.
            None => break,
        };
        paragraph.push(CodeLine { line, code });
    }
    format_paragraph(source, &paragraph, &mut edits);
    edits
}

fn split_into_columns(source: &SourceText, instruction: &Instruction) -> EnumMap<FormatColumn, String> {
    let mut columns: EnumMap<FormatColumn, String> = EnumMap::default();
    let mut append = |column: FormatColumn, text: &str| {
        if !columns[column].is_empty() {
            columns[column] += "; ";
        }
        columns[column] += text;
    };
    for expression in &instruction.expressions {
        append(
            FormatColumn::Unit(expression.op.get_unit()),
            &normalize_blanks(source.slice(expression.span)),
        );
    }
    if instruction.noforward {
        append(FormatColumn::Control, "noforward");
    }
    if let Some(tag) = instruction.wait {
        append(FormatColumn::Control, &format!("wait {tag}"));
    }
    columns
}

/// Returns `code` with one space between tokens and after each `;`, no whitespace inside a token, and no
/// empty expression.
fn normalize_blanks(code: &str) -> String {
    let mut text = String::with_capacity(code.len());
    for expression in code.split(';').map(str::trim_ascii).filter(|expression| !expression.is_empty()) {
        let mut rest = expression;
        if !text.is_empty() {
            text += "; ";
        }
        while !rest.is_empty() {
            let token;
            (token, rest) = split_token(rest);
            text.extend(token.split_ascii_whitespace());
            if !rest.is_empty() {
                text.push(' ');
            }
        }
    }
    text.replace("\"$", "\" $")
}

/// Appends to `edits` the edits that align `lines`, a run of lines without an empty line.
fn format_paragraph(source: &SourceText, lines: &[CodeLine], edits: &mut Vec<Edit>) {
    let offsets = compute_column_offsets(lines);
    let texts = lines.iter().map(|line| join_columns(&line.code, &offsets)).collect_vec();
    let has_comment = |line: &CodeLine| source.line(line.line).contains(['#', '!']);
    let commented_widths =
        lines.iter().zip(&texts).filter(|(line, _)| has_comment(line)).map(|(_, text)| text.len());
    let code_width = commented_widths.filter(|&width| width <= MAX_ALIGNED_WIDTH).max().unwrap_or(0);
    for (line, mut replacement) in lines.iter().zip(texts) {
        let text = source.line(line.line);
        let before_comment = &text[..text.find(['#', '!']).unwrap_or(text.len())];
        if has_comment(line) {
            let padding = code_width.saturating_sub(replacement.len()) + COMMENT_GAP;
            replacement.extend(std::iter::repeat_n(' ', padding));
        }
        if replacement != before_comment {
            let span: Span = locate_slice(source.text(), before_comment);
            edits.push(Edit { span, replacement });
        }
    }
}

/// Computes the start offset of each column. A column starts after the expressions that precede it on any
/// line, so units that never share a line can have the same offset.
fn compute_column_offsets(lines: &[CodeLine]) -> EnumMap<FormatColumn, usize> {
    let rows = lines.iter().filter_map(|line| match &line.code {
        LineCode::Columns(columns) => Some(columns),
        LineCode::Plain(_) => None,
    });
    let mut offsets: EnumMap<FormatColumn, usize> = EnumMap::default();
    for (index, (column, _)) in offsets.into_iter().enumerate() {
        for row in rows.clone().filter(|row| !row[column].is_empty()) {
            if let Some((previous, text)) = row.iter().take(index).rfind(|(_, text)| !text.is_empty()) {
                offsets[column] = offsets[column].max(offsets[previous] + text.len() + "; ".len());
            }
        }
    }
    offsets
}

fn join_columns(code: &LineCode, offsets: &EnumMap<FormatColumn, usize>) -> String {
    let columns = match code {
        LineCode::Columns(columns) => columns,
        LineCode::Plain(text) => return text.clone(),
    };
    let mut joined = String::new();
    for (column, text) in columns.iter().filter(|(_, text)| !text.is_empty()) {
        if !joined.is_empty() {
            joined.push(';');
        }
        joined.extend(std::iter::repeat_n(' ', offsets[column] - joined.len()));
        joined += text;
    }
    joined
}
