//! Splits a line into classified tokens. The analysis is lexical, so it also works on lines that do not
//! parse.

use crate::isa::{FixedInput, Memory};
use crate::source::{locate_slice, strip_comment};
use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    /// The byte range within the line.
    pub range: Range<usize>,
    pub kind: TokenKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// An opcode with its suffixes, but without a zero-flush mask.
    Opcode,
    /// `nop`, `wait`, `noforward`, `mask`, `quit` and the debug statements.
    Keyword,
    /// An operand in a memory, or T.
    Memory,
    /// A forwarding register, or `$nowrite`.
    Forwarding,
    /// An operand such as `$peid`.
    FixedInput,
    /// A mask with its slash, or `$omrN`.
    Mask,
    /// An immediate, a count, a tag or a payload.
    Literal,
    Comment,
    /// A comment that starts with `#@`.
    Directive,
}

/// Returns the tokens of `line` from left to right. Whitespace and semicolons are not part of any token.
pub fn tokenize_line(line: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    let mut add_token =
        |text: &str, kind| tokens.push(Token { range: locate_slice(line, text).to_range(), kind });
    for expression in strip_comment(line).split(';') {
        let is_debug_statement = expression.split_ascii_whitespace().next() == Some("d");
        for (index, word) in expression.split_ascii_whitespace().enumerate() {
            let (head, mask) = word.split_at(find_mask_start(word).unwrap_or(word.len()));
            let kind = match index {
                0 => classify_opcode(head),
                1 if is_debug_statement => TokenKind::Keyword,
                _ => classify_operand(head),
            };
            for (text, kind) in [(head, kind), (mask, TokenKind::Mask)] {
                if !text.is_empty() {
                    add_token(text, kind);
                }
            }
        }
    }
    if let Some(start) = line.find(['#', '!']) {
        let comment = &line[start..];
        add_token(comment, if comment.starts_with("#@") { TokenKind::Directive } else { TokenKind::Comment });
    }
    tokens
}

/// Returns the offset in `word` of the slash that starts a mask. Other slashes start a count or options.
fn find_mask_start(word: &str) -> Option<usize> {
    let slash = word.rfind('/').filter(|_| !word.starts_with("nop"))?;
    let suffix = &word[slash + 1..];
    let bit_count =
        suffix.trim_start_matches("ll").bytes().take_while(|bit| matches!(bit, b'0' | b'1')).count();
    (suffix.starts_with('$') || bit_count == 4).then_some(slash)
}

fn classify_opcode(word: &str) -> TokenKind {
    match word.split('/').next() {
        Some("nop" | "wait" | "noforward" | "quit" | "d" | "r" | "c") => TokenKind::Keyword,
        _ if word.starts_with("mask") => TokenKind::Keyword,
        _ => TokenKind::Opcode,
    }
}

fn classify_operand(word: &str) -> TokenKind {
    let operand = word.trim_start_matches('-');
    let is_forwarding = Memory::FORWARDING.iter().any(|register| operand.starts_with(register.name()));
    match operand {
        _ if is_forwarding || operand == "$nowrite" => TokenKind::Forwarding,
        _ if FixedInput::ALL.iter().any(|input| operand.starts_with(input.get_name())) => {
            TokenKind::FixedInput
        }
        _ if operand.starts_with("$omr") => TokenKind::Mask,
        _ if operand.starts_with('$') => TokenKind::Memory,
        _ => TokenKind::Literal,
    }
}
