//! The parser's error type, and the combinators that use it.

use crate::source::{Diagnostic, Edit, Fix, RuleId, locate_slice, truncate_for_message};
use nom::Parser;
use nom::error::{ErrorKind, ParseError};

pub type ParseResult<'a, T> = nom::IResult<&'a str, T, SyntaxError<'a>>;

/// An error or a warning about a token. An error that only makes a parser backtrack has no detail, and
/// allocates nothing.
#[derive(Debug)]
pub struct SyntaxError<'a> {
    token: &'a str,
    detail: Option<Box<ErrorDetail>>,
}

#[derive(Debug)]
struct ErrorDetail {
    rule: RuleId,
    message: String,
    help: Option<String>,
    /// The text that would replace the token.
    replacement: Option<String>,
}

impl<'a> SyntaxError<'a> {
    #[cold]
    pub fn new(rule: RuleId, token: &'a str, message: impl Into<String>) -> SyntaxError<'a> {
        let detail = ErrorDetail { rule, message: message.into(), help: None, replacement: None };
        SyntaxError { token, detail: Some(Box::new(detail)) }
    }

    pub fn from_message(token: &'a str, message: impl Into<String>) -> SyntaxError<'a> {
        SyntaxError::new(RuleId::Syntax, token, message)
    }

    /// A warning about a form that has a clear meaning, but is outside the grammar of the manual.
    pub fn from_nonstandard_form(token: &'a str, form: &str) -> SyntaxError<'a> {
        SyntaxError::new(
            RuleId::NonstandardSyntax,
            token,
            format!("the official assembler may reject {form}"),
        )
    }

    /// The offending text, as a slice of the parser's input.
    pub fn token(&self) -> &'a str {
        self.token
    }

    /// Returns the error message, or `None` if the error only causes backtracking.
    pub fn message(&self) -> Option<&str> {
        Some(&self.detail.as_ref()?.message)
    }

    pub fn with_help(mut self, help: impl Into<String>) -> SyntaxError<'a> {
        if let Some(detail) = &mut self.detail {
            detail.help = Some(help.into());
        }
        self
    }

    /// Adds a fix that replaces the token with `replacement`.
    pub fn with_replacement(mut self, replacement: impl Into<String>) -> SyntaxError<'a> {
        let replacement = replacement.into();
        let help = match replacement.as_str() {
            "" => "remove it".to_owned(),
            " " => "use an ordinary space".to_owned(),
            text => format!("did you mean `{}`?", truncate_for_message(text)),
        };
        if let Some(detail) = &mut self.detail {
            detail.replacement = Some(replacement);
        }
        self.with_help(help)
    }

    pub fn into_message(self) -> String {
        match self.detail {
            Some(detail) => detail.message,
            None => format!("unexpected `{}`", truncate_for_message(self.token)),
        }
    }

    /// Converts to a diagnostic with spans relative to the start of `text`, which must contain the token.
    pub fn into_diagnostic(self, text: &str, line: u32) -> Diagnostic {
        let span = locate_slice(text, self.token);
        let Some(detail) = self.detail else {
            return Diagnostic::error(RuleId::Syntax, line, span, self.into_message());
        };
        let ErrorDetail { rule, message, help, replacement } = *detail;
        let edits = replacement.map(|replacement| Edit { span, replacement }).into_iter().collect();
        Diagnostic::error(rule, line, span, message).with_fixes(help.map(|title| Fix { title, edits }))
    }
}

impl<'a> ParseError<&'a str> for SyntaxError<'a> {
    fn from_error_kind(token: &'a str, _: ErrorKind) -> Self {
        SyntaxError { token, detail: None }
    }

    fn append(_: &'a str, _: ErrorKind, other: Self) -> Self {
        other
    }
}

/// Converts to `nom::Err::Failure`, which stops backtracking.
impl<'a> From<SyntaxError<'a>> for nom::Err<SyntaxError<'a>> {
    fn from(error: SyntaxError<'a>) -> Self {
        nom::Err::Failure(error)
    }
}

/// Runs `parser` over all of `token`. `expected` describes a valid token, for the error message.
pub fn parse_token<'a, T>(
    token: &'a str,
    expected: &str,
    mut parser: impl Parser<&'a str, Output = T, Error = SyntaxError<'a>>,
) -> Result<T, SyntaxError<'a>> {
    match parser.parse(token) {
        Ok(("", value)) => Ok(value),
        Ok((rest, _)) => Err(diagnose_unparsed_text(token, rest, expected)),
        Err(nom::Err::Failure(error)) if error.detail.is_some() => Err(error),
        Err(_) => Err(diagnose_unparsed_text(token, token, expected)),
    }
}

#[cold]
fn diagnose_unparsed_text<'a>(token: &'a str, rest: &'a str, expected: &str) -> SyntaxError<'a> {
    let (consumed, unparsed) = (truncate_for_message(get_consumed(token, rest)), truncate_for_message(rest));
    let message = match (consumed.is_empty(), unparsed.is_empty()) {
        (false, _) => format!("unexpected `{unparsed}` after `{consumed}`"),
        (true, false) => format!("expected {expected}, found `{unparsed}`"),
        (true, true) => format!("expected {expected}"),
    };
    SyntaxError::from_message(rest, message)
}

/// The part of `input` that precedes its suffix `rest`.
pub fn get_consumed<'a>(input: &'a str, rest: &str) -> &'a str {
    &input[..input.len() - rest.len()]
}

/// Returns the empty slice at the end of `text`, for use as the token of an error about missing input.
pub fn get_end(text: &str) -> &str {
    &text[text.len()..]
}
