//! Recognizes text that is not VSM: other kinds of file, other assembly languages, and pasted characters.

use super::error::SyntaxError;
use crate::source::{
    Diagnostic, RuleId, SourceText, Span, locate_slice, strip_comment, truncate_for_message,
};
use std::ops::Range;

/// The number of leading lines that are examined to detect the file type.
const SAMPLED_LINE_COUNT: usize = 50;

/// Returns a single error if `lines` are binary data or assembler output, instead of one error per line.
pub fn detect_non_program(source: &SourceText, lines: Range<u32>) -> Option<Diagnostic> {
    // The assembler copies debug statements to its output, so they do not identify a file.
    let mut sampled_lines =
        lines.filter(|&line| !source.line(line).starts_with("d ")).take(SAMPLED_LINE_COUNT);
    sampled_lines.find_map(|line| {
        let code = strip_comment(source.line(line));
        let is_machine_word = matches!(code.as_bytes(), [b'i' | b'j' | b'm', b' ', bits @ ..]
            if bits.len() > 64 && bits.iter().all(|bit| matches!(bit, b'0' | b'1')));
        let (length, message) = if code.contains('\0') {
            (0, "this is a binary file, or UTF-16 without a byte order mark; save the program as UTF-8")
        } else if is_machine_word {
            (1, "this is the assembler's output (.asm); give the .vsm file that it was made from")
        } else {
            return None;
        };
        let start = locate_slice(source.text(), code).start;
        Some(Diagnostic::error(RuleId::NotAProgram, line, Span { start, end: start + length }, message))
    })
}

/// The error for a line that belongs to another assembly language, or to the input of the SDK's linker.
pub fn detect_foreign_syntax(code: &str) -> Option<SyntaxError<'_>> {
    let token = code.split_ascii_whitespace().next()?;
    let quoted = truncate_for_message(token);
    let is_identifier = |name: &str| {
        !name.is_empty()
            && name.chars().all(|character| character.is_ascii_alphanumeric() || "_.".contains(character))
    };
    let (message, help) = if token.split_once(':').is_some_and(|(name, _)| is_identifier(name)) {
        (format!("`{quoted}` is a label, but VSM has no labels or branches"), "make it a comment with `#`")
    } else if token.strip_prefix('.').is_some_and(is_identifier) {
        (
            format!("`{quoted}` is an assembler directive, but VSM has no sections or symbols"),
            "make it a comment with `#`",
        )
    } else if token.strip_prefix('@').is_some_and(is_identifier) {
        let help = "run vsmlink on this file, and give vsmdb the .vsm file that it writes";
        (format!("`{quoted}` is a directive of the SDK's vsmlink, not VSM"), help)
    } else {
        return None;
    };
    Some(SyntaxError::from_message(token, message).with_help(help))
}

/// The error for the first character of `code` that VSM never uses.
pub fn find_invalid_character(code: &str) -> Option<SyntaxError<'_>> {
    if let Some(start) = code.find("//") {
        return Some(
            SyntaxError::from_message(&code[start..start + 2], "comments start with `#`")
                .with_replacement("#"),
        );
    }
    let is_invalid = |character: char| !character.is_ascii_graphic() && character != ' ' && character != '\t';
    let (start, character) = code.char_indices().find(|&(_, character)| is_invalid(character))?;
    let token = &code[start..start + character.len_utf8()];
    let error = |message: &str| SyntaxError::from_message(token, message);
    let code_point = u32::from(character);
    Some(match character {
        '\u{3000}' => error("a full-width space (U+3000) is not a blank in VSM").with_replacement(" "),
        _ if character.is_whitespace() => {
            error(&format!("the space U+{code_point:04X} is not a blank in VSM")).with_replacement(" ")
        }
        '“' | '”' | '‘' | '’' => {
            error("curly quotes do not delimit an immediate").with_replacement("\"")
        }
        '−' | '–' => error("this dash is not a minus sign").with_replacement("-"),
        '！'..='～' => {
            let ascii = char::from((code_point - u32::from('！')) as u8 + b'!');
            error(&format!("`{character}` is a full-width character")).with_replacement(ascii)
        }
        char::REPLACEMENT_CHARACTER => error("bytes that are not UTF-8 are allowed only in comments")
            .with_help("is it a full-width space in Shift_JIS?"),
        _ => error(&format!("the character U+{code_point:04X} is allowed only in comments")),
    })
}
