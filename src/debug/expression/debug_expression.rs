//! A parsed expression together with its text.

use super::ast::{Reference, Term, TermKind};
use super::error::{ExpressionError, ExpressionErrorKind};
use super::parser::{create_trailing_text_error, parse_expression};
use crate::number::ValueType;
use crate::source::truncate_for_message;
use crate::syntax::Location;
use std::fmt;
use std::ops::Range;
use std::str::FromStr;
use std::sync::Arc;

/// An expression of the debugger's language. Names and types are resolved each time it is used, so it
/// remains valid when the program is reloaded.
#[derive(Clone, Debug, PartialEq)]
pub struct DebugExpression {
    text: String,
    root: Arc<Term>,
    default_type: Option<ValueType>,
}

impl DebugExpression {
    /// Parses the longest expression at the start of `text`, and returns the rest without leading whitespace.
    pub fn parse_prefix(text: &str) -> Result<(DebugExpression, &str), ExpressionError> {
        let text = text.trim();
        let parsed = parse_expression(text)?;
        let (expression_text, rest) = text.split_at(parsed.length);
        // Whitespace or a comma must separate the expression from the following text.
        if !rest.is_empty() && !rest.starts_with([' ', '\t', ',']) || rest.trim_start().starts_with('=') {
            return Err(create_trailing_text_error(text, parsed.length));
        }
        let expression = DebugExpression {
            text: expression_text.to_owned(),
            root: Arc::new(parsed.root),
            default_type: parsed.default_type,
        };
        Ok((expression, rest.trim_start()))
    }

    /// Parses one or more expressions, separated by commas or whitespace.
    pub fn parse_list(mut text: &str) -> Result<Vec<DebugExpression>, ExpressionError> {
        let mut expressions = Vec::new();
        loop {
            let (expression, rest) = DebugExpression::parse_prefix(text)?;
            expressions.push(expression);
            if rest.is_empty() {
                return Ok(expressions);
            }
            text = rest.strip_prefix(',').unwrap_or(rest);
        }
    }

    pub fn from_location(location: Location, value_type: Option<ValueType>) -> DebugExpression {
        let mut text = location.to_string();
        let root = Term { kind: TermKind::Reference(Reference::Location(location)), span: 0..text.len() };
        if let Some(value_type) = value_type {
            text = format!("{text} as {value_type}");
        }
        DebugExpression { text, root: Arc::new(root), default_type: value_type }
    }

    /// Returns the type of the expression's trailing `as TYPE`, if any.
    pub fn default_type(&self) -> Option<ValueType> {
        self.default_type
    }

    /// Whether `self` and `other` are equal, ignoring whitespace and the type of a location.
    pub fn is_equivalent_to(&self, other: &DebugExpression) -> bool {
        match (self.as_reference(), other.as_reference()) {
            (Some((reference, _)), Some((other_reference, _))) => reference == other_reference,
            _ => self
                .text
                .split_whitespace()
                .flat_map(str::chars)
                .eq(other.text.split_whitespace().flat_map(str::chars)),
        }
    }

    /// Whether the expression is a label or a tensor element, whose addresses can change on a reload.
    pub fn is_name(&self) -> bool {
        matches!(self.as_reference(), Some((Reference::Name { .. }, _)))
    }

    pub(super) fn root(&self) -> &Term {
        &self.root
    }

    /// The reference and its span, if the expression is a single reference, with or without `as TYPE`.
    pub(super) fn as_reference(&self) -> Option<(&Reference, &Range<usize>)> {
        let term = match &self.root.kind {
            TermKind::Cast(operand, _) if self.default_type.is_some() => operand,
            _ => &*self.root,
        };
        match &term.kind {
            TermKind::Reference(reference) => Some((reference, &term.span)),
            _ => None,
        }
    }

    pub(super) fn get_text(&self, span: &Range<usize>) -> &str {
        &self.text[span.clone()]
    }

    /// The text of `span`, shortened for an error message.
    pub(super) fn quote_text(&self, span: &Range<usize>) -> String {
        truncate_for_message(self.get_text(span))
    }

    pub(super) fn make_error(&self, span: &Range<usize>, kind: ExpressionErrorKind) -> ExpressionError {
        ExpressionError::new(&self.text, span, kind)
    }
}

impl FromStr for DebugExpression {
    type Err = ExpressionError;

    fn from_str(text: &str) -> Result<DebugExpression, ExpressionError> {
        match DebugExpression::parse_prefix(text)? {
            (expression, "") => Ok(expression),
            (expression, _) => Err(create_trailing_text_error(text.trim(), expression.text.len())),
        }
    }
}

impl fmt::Display for DebugExpression {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}
