//! Splits the code of an expression or statement into tokens.

use super::error::{SyntaxError, get_end};
use crate::source::truncate_for_message;

/// Returns the tokens of one expression from left to right.
pub struct TokenCursor<'a> {
    /// The whole expression, without leading or trailing whitespace.
    pub code: &'a str,
    /// The first token.
    pub opcode: &'a str,
    /// The remaining text, from the start of the next token.
    rest: &'a str,
    pub warnings: Vec<SyntaxError<'a>>,
}

impl<'a> TokenCursor<'a> {
    /// Creates a cursor over `code`, which must not have leading or trailing whitespace.
    pub fn new(code: &'a str) -> TokenCursor<'a> {
        let mut cursor = TokenCursor { code, opcode: code, rest: code, warnings: Vec::new() };
        cursor.opcode = cursor.take_token();
        cursor
    }

    /// The text from the next token on; empty after the last token.
    pub fn rest(&self) -> &'a str {
        self.rest
    }

    /// Returns the next operand. `expected` describes the operand in the error message if none remains.
    pub fn next_token(&mut self, expected: &str) -> Result<&'a str, SyntaxError<'a>> {
        if self.rest.is_empty() {
            let message = format!("`{}` needs {expected} here", truncate_for_message(self.opcode));
            return Err(SyntaxError::from_message(get_end(self.code), message));
        }
        let token = self.take_token();
        if token.ends_with(',') {
            let message = "operands are separated by blanks, not commas";
            return Err(SyntaxError::from_message(&token[token.len() - 1..], message).with_replacement(""));
        }
        Ok(token)
    }

    /// Like [`next_token`](Self::next_token), but a destination may follow the closing quote without a blank.
    pub fn next_immediate_token(&mut self) -> Result<&'a str, SyntaxError<'a>> {
        let (token, _) = split_token(self.rest);
        let Some(quote) = token.find("\"$") else { return self.next_token("an immediate") };
        let (literal, rest) = self.rest.split_at(quote + 1);
        self.rest = rest;
        let warning = SyntaxError::from_nonstandard_form(literal, "an immediate without a blank after it");
        self.warnings.push(warning.with_replacement(format!("{literal} ")).with_help("insert a blank"));
        Ok(literal)
    }

    pub fn expect_end(&self) -> Result<(), SyntaxError<'a>> {
        if self.rest.is_empty() {
            return Ok(());
        }
        let message = format!("`{}` takes no further operand", truncate_for_message(self.opcode));
        Err(SyntaxError::from_message(split_token(self.rest).0, message))
    }

    fn take_token(&mut self) -> &'a str {
        let (length, has_blank) = measure_token(self.rest);
        let (token, rest) = self.rest.split_at(length);
        self.rest = rest.trim_ascii_start();
        if has_blank {
            let warning = SyntaxError::from_nonstandard_form(token, "a blank inside a list or before `/`");
            self.warnings.push(warning.with_replacement(token.split_ascii_whitespace().collect::<String>()));
        }
        token
    }
}

/// Splits `code`, which has no leading whitespace, into its first token and the remaining tokens.
pub fn split_token(code: &str) -> (&str, &str) {
    let (token, rest) = code.split_at(measure_token(code).0);
    (token, rest.trim_ascii_start())
}

/// The length of the first token of `code`, and whether it contains a blank. A blank ends a token, except
/// between brackets and before the `/` of a mask.
fn measure_token(code: &str) -> (usize, bool) {
    let bytes = code.as_bytes();
    let (mut length, mut is_in_list, mut has_blank) = (0, false, false);
    while let Some(&byte) = bytes.get(length) {
        if byte.is_ascii_whitespace() {
            let after_blanks = bytes[length..].trim_ascii_start();
            let continues_token = match after_blanks.first() {
                Some(b'/') => true,
                Some(b'0'..=b'9' | b',' | b']') => is_in_list,
                _ => false,
            };
            if !continues_token {
                break;
            }
            has_blank = true;
            length = bytes.len() - after_blanks.len();
        } else {
            is_in_list = byte == b'[' || is_in_list && byte != b']';
            length += 1;
        }
    }
    (length, has_blank)
}
