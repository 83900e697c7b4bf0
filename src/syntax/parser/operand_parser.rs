//! Collects the operands on the PE side of one expression.

use super::error::{SyntaxError, get_end, parse_token};
use super::operand::{parse_destination, parse_mask, parse_source};
use super::token::TokenCursor;
use crate::isa::{Conversion, Destination, Expression, Input, Mask, Memory, Op, Output, Source};
use crate::source::{RuleId, Span, locate_slice, truncate_for_message};
use nom::character::complete::char;
use nom::sequence::preceded;
use smallvec::SmallVec;

/// The maximum number of destinations that are parsed. Only six memories are writable, so an expression that
/// exceeds this limit is invalid.
const MAX_DESTINATIONS: usize = 16;

pub struct OperandParser<'a> {
    /// The whole source text. Spans are relative to its start.
    text: &'a str,
    pub tokens: TokenCursor<'a>,
    sources: SmallVec<Source, 2>,
    destinations: SmallVec<Destination, 1>,
    flush: Option<Mask>,
}

/// The modifiers and inputs that are valid for a source at one operand position.
#[derive(Clone, Copy, Default)]
pub struct AllowedModifiers {
    pub negate: bool,
    pub conversion: Option<Conversion>,
    /// Whether the source may be a fixed input or `$mreadf`.
    pub first_alu_source: bool,
}

impl<'a> OperandParser<'a> {
    /// Creates a parser for `code`, a slice of `text` without leading or trailing whitespace.
    pub fn new(text: &'a str, code: &'a str) -> OperandParser<'a> {
        let tokens = TokenCursor::new(code);
        OperandParser { text, tokens, sources: SmallVec::new(), destinations: SmallVec::new(), flush: None }
    }

    pub fn destinations(&self) -> &[Destination] {
        &self.destinations
    }

    pub fn get_span(&self, token: &str) -> Span {
        locate_slice(self.text, token)
    }

    pub fn get_text(&self, span: Span) -> &'a str {
        &self.text[span.to_range()]
    }

    pub fn parse_source(&mut self, allowed: AllowedModifiers) -> Result<(), SyntaxError<'a>> {
        let token = self.tokens.next_token("a source")?;
        let source = parse_source(token, self.get_span(token))?;
        if matches!(source.input, Input::Fixed(_) | Input::Register(Memory::Mreadf))
            && !allowed.first_alu_source
        {
            let message = format!("`{token}` can only be the first source of an ALU opcode");
            return Err(SyntaxError::new(RuleId::AluFirstInputOnly, token, message));
        }
        if source.negate && !allowed.negate {
            return Err(SyntaxError::from_message(&token[..1], "only the MAU can negate a source"));
        }
        let allowed_conversion = allowed.conversion.filter(|_| !matches!(source.input, Input::Fixed(_)));
        if source.conversion.is_some() && source.conversion != allowed_conversion {
            let message = match allowed_conversion {
                Some(Conversion::Extend) => "this source can be extended with `e`, but not rounded",
                Some(Conversion::Round) => "this source can be rounded with `r`, but not extended",
                None => "this source takes neither `e` nor `r`",
            };
            return Err(SyntaxError::from_message(&token[token.len() - 1..], message));
        }
        self.sources.push(source);
        Ok(())
    }

    /// Parses the remaining operands as one or more destinations. `$omrN` is valid only if `has_flags`.
    pub fn parse_destinations(&mut self, has_flags: bool) -> Result<(), SyntaxError<'a>> {
        if self.tokens.rest().is_empty() {
            let opcode = truncate_for_message(self.tokens.opcode);
            let sources = ["no source", "one source", "two sources", "three sources"][self.sources.len()];
            let message = format!("`{opcode}` takes {sources} and then needs a destination");
            let error = SyntaxError::from_message(get_end(self.tokens.code), message);
            return Err(error.with_help("`$nowrite` keeps a result for forwarding only"));
        }
        while !self.tokens.rest().is_empty() {
            let token = self.tokens.next_token("a destination")?;
            let destination = parse_destination(token, self.get_span(token), &mut self.tokens.warnings)?;
            if matches!(destination.output, Output::Flags(_)) && !has_flags {
                return Err(SyntaxError::from_message(
                    token,
                    "only the ALU and the MAU's arithmetic produce flags",
                ));
            }
            if self.destinations.len() == MAX_DESTINATIONS {
                let message = "each memory can be a destination only once";
                return Err(SyntaxError::new(RuleId::DuplicateOutput, token, message));
            }
            self.destinations.push(destination);
        }
        Ok(())
    }

    /// Parses the `suffix` of the opcode, if there is one, as its zero-flush mask.
    pub fn parse_flush(&mut self, suffix: &'a str) -> Result<(), SyntaxError<'a>> {
        if !suffix.is_empty() {
            let expected = "a blank or a zero-flush mask after the opcode";
            self.flush =
                Some(parse_token(suffix.trim_ascii_start(), expected, preceded(char('/'), parse_mask))?);
        }
        Ok(())
    }

    /// Builds an `Expression` from `op` and the parsed operands, which are moved out of `self`.
    pub fn take_expression(&mut self, op: Op) -> Expression {
        Expression {
            op,
            flush: self.flush,
            sources: std::mem::take(&mut self.sources),
            destinations: std::mem::take(&mut self.destinations),
            opcode_span: self.get_span(self.tokens.opcode),
            span: self.get_span(self.tokens.code),
        }
    }
}

/// Fails unless the `suffix` of an opcode is empty.
pub fn reject_suffix(suffix: &str) -> Result<(), SyntaxError<'_>> {
    if suffix.is_empty() {
        return Ok(());
    }
    let message = format!("unexpected `{}` after this opcode", truncate_for_message(suffix));
    Err(SyntaxError::from_message(suffix, message))
}
