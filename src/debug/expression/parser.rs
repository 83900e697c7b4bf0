//! Parses the operators of an expression by precedence, from the lowest: `or`, `and`, `not`, comparisons,
//! `|`, `^`, `&`, shifts, `+ -`, `* / %`, unary operators, `as`.

use super::ast::{
    ArithmeticOperator, BitwiseOperator, ComparisonOperator, Function, Literal, LogicalOperator,
    ReductionFunction, Reference, Term, TermKind, UnaryOperator,
};
use super::error::{ExpressionError, ExpressionErrorKind};
use super::scalar::Scalar;
use super::token;
use crate::number::ValueType;
use crate::source::truncate_for_message;
use crate::syntax::SyntaxError;
use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{is_not, tag};
use nom::character::complete::{char, one_of, usize as parse_usize};
use nom::combinator::{not, recognize, value, verify};
use nom::sequence::{preceded, terminated};
use std::ops::Range;
use strum::VariantNames;

/// Maximum operand count. It bounds the depth of the syntax tree, and so the recursion of every pass.
const MAX_OPERANDS: usize = 64;

type ParserResult<T> = Result<T, ExpressionError>;

/// The result of parsing the start of a text.
pub struct ParsedExpression {
    pub root: Term,
    /// The type of a trailing `as TYPE`. It applies to every location without an explicit type.
    pub default_type: Option<ValueType>,
    /// The length of the expression in bytes.
    pub length: usize,
}

#[derive(Clone, Copy)]
enum BinaryOperator {
    Arithmetic(ArithmeticOperator),
    Bitwise(BitwiseOperator),
}

/// The left-associative operators, by increasing precedence.
const BINARY_OPERATORS: [&[(&str, BinaryOperator)]; 6] = {
    use ArithmeticOperator::{Add, Divide, Multiply, Remainder, Subtract};
    use BinaryOperator::{Arithmetic, Bitwise};
    use BitwiseOperator::{And, Or, ShiftLeft, ShiftRight, Xor};
    [
        &[("|", Bitwise(Or))],
        &[("^", Bitwise(Xor))],
        &[("&", Bitwise(And))],
        &[("<<", Bitwise(ShiftLeft)), (">>", Bitwise(ShiftRight))],
        &[("+", Arithmetic(Add)), ("-", Arithmetic(Subtract))],
        &[("*", Arithmetic(Multiply)), ("/", Arithmetic(Divide)), ("%", Arithmetic(Remainder))],
    ]
};

/// Parses the longest expression at the start of `text`.
pub fn parse_expression(text: &str) -> ParserResult<ParsedExpression> {
    let mut parser = ExpressionParser::new(text, 0);
    let mut root = parser.parse_logical(LogicalOperator::Or)?;
    let length = parser.offset;
    // A write mask is accepted after a single operand, so that a destination can be pasted from the program.
    // In a compound expression the mask is ambiguous with a division.
    let operand = if let TermKind::Cast(operand, _) = &root.kind { operand } else { &root };
    if let Some(span) = parser.write_mask.filter(|_| !matches!(operand.kind, TermKind::Reference(_))) {
        return Err(ExpressionError::new(text, &span, ExpressionErrorKind::AmbiguousWriteMask));
    }
    let trailing_cast = parser.last_cast.filter(|&(_, end)| end == length).map(|(value_type, _)| value_type);
    let default_type = match &root.kind {
        // Parentheses restrict the cast to the result of the arithmetic inside them.
        TermKind::Cast(operand, _) if text.trim_start().starts_with('(') && !operand.is_boolean() => None,
        TermKind::Cast(..) => trailing_cast,
        _ => {
            remove_trailing_cast(&mut root, length);
            trailing_cast
        }
    };
    Ok(ParsedExpression { root, default_type, length })
}

/// Removes the cast that ends at `end`: in `new < 0.5 as int` the type applies to the locations, not to the
/// last operand. The cast of a bit pattern is retained, as in `$r0 + 0x3f800000 as float`.
fn remove_trailing_cast(term: &mut Term, end: usize) {
    match &mut term.kind {
        TermKind::Cast(operand, _) if term.span.end == end => {
            let is_bit_pattern = matches!(operand.kind, TermKind::Literal(Literal::Untyped(scalar)) if scalar.scalar_type.is_raw());
            if !is_bit_pattern {
                *term = (**operand).clone();
            }
        }
        TermKind::Unary(_, operand) => remove_trailing_cast(operand, end),
        TermKind::Arithmetic(_, operands)
        | TermKind::Bitwise(_, operands)
        | TermKind::Comparison(_, operands) => {
            remove_trailing_cast(&mut operands[1], end);
        }
        TermKind::Logical(_, operands) => {
            operands.iter_mut().for_each(|operand| remove_trailing_cast(operand, end))
        }
        _ => {}
    }
}

/// The error for text that follows a complete expression at `offset`.
pub fn create_trailing_text_error(text: &str, offset: usize) -> ExpressionError {
    let parser = ExpressionParser::new(text, offset);
    let span = parser.locate_next_token();
    let kind = match &text[span.clone()] {
        token if token.starts_with('=') => ExpressionErrorKind::Assignment,
        token => ExpressionErrorKind::UnexpectedToken(truncate_for_message(token)),
    };
    ExpressionError::new(text, &span, kind)
}

struct ExpressionParser<'a> {
    text: &'a str,
    /// The byte offset of the end of the last consumed token.
    offset: usize,
    operand_count: usize,
    /// The type and the end offset of the latest `as TYPE`.
    last_cast: Option<(ValueType, usize)>,
    /// The span of a write mask that follows an operand.
    write_mask: Option<Range<usize>>,
}

fn match_keyword<'a>(
    keyword: &'static str,
) -> impl Parser<&'a str, Output = &'a str, Error = SyntaxError<'a>> {
    verify(token::recognize_identifier, move |word: &str| word == keyword)
}

impl<'a> ExpressionParser<'a> {
    fn new(text: &'a str, offset: usize) -> ExpressionParser<'a> {
        ExpressionParser { text, offset, operand_count: 0, last_cast: None, write_mask: None }
    }

    fn parse_logical(&mut self, operator: LogicalOperator) -> ParserResult<Term> {
        let start = self.find_token_start();
        let (keyword, symbol) = match operator {
            LogicalOperator::Or => ("or", "||"),
            LogicalOperator::And => ("and", "&&"),
        };
        let mut operands = Vec::new();
        loop {
            let operand = match operator {
                LogicalOperator::Or => self.parse_logical(LogicalOperator::And)?,
                LogicalOperator::And => self.parse_negation()?,
            };
            operands.push(operand);
            if self.consume_token(alt((match_keyword(keyword), tag(symbol)))).is_none() {
                return Ok(self.join_operands(operator, operands, start));
            }
        }
    }

    /// Joins `operands` with `operator`, flattening nested chains of the same operator.
    fn join_operands(&self, operator: LogicalOperator, mut operands: Vec<Term>, start: usize) -> Term {
        if operands.len() == 1 {
            return operands.remove(0);
        }
        let flatten = |operand: Term| match operand.kind {
            TermKind::Logical(inner, operands) if inner == operator => operands,
            _ => vec![operand],
        };
        self.create_term(TermKind::Logical(operator, operands.into_iter().flat_map(flatten).collect()), start)
    }

    fn parse_negation(&mut self) -> ParserResult<Term> {
        let start = self.find_token_start();
        if self.consume_token(match_keyword("not")).is_none() {
            return self.parse_comparison();
        }
        self.count_operand()?;
        let operand = self.parse_negation()?;
        Ok(self.create_term(TermKind::Unary(UnaryOperator::Not, operand.into()), start))
    }

    /// Parses a comparison chain: `a < b < c` means `a < b and b < c`.
    fn parse_comparison(&mut self) -> ParserResult<Term> {
        use ComparisonOperator::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
        let start = self.find_token_start();
        let mut left = self.parse_binary(0)?;
        let mut comparisons = Vec::new();
        while let Some(operator) = self.consume_token(alt((
            value(Equal, tag("==")),
            value(NotEqual, tag("!=")),
            value(LessOrEqual, tag("<=")),
            value(GreaterOrEqual, tag(">=")),
            value(Less, tag("<")),
            value(Greater, tag(">")),
        ))) {
            if !comparisons.is_empty() {
                // The middle operand is copied, so nested chains would grow exponentially.
                self.operand_count += left.count_terms();
            }
            let right = self.parse_binary(0)?;
            let left = std::mem::replace(&mut left, right.clone());
            let left_start = left.span.start;
            comparisons
                .push(self.create_term(TermKind::Comparison(operator, Box::new([left, right])), left_start));
        }
        Ok(if comparisons.is_empty() {
            left
        } else {
            self.join_operands(LogicalOperator::And, comparisons, start)
        })
    }

    fn parse_binary(&mut self, precedence: usize) -> ParserResult<Term> {
        let Some(operators) = BINARY_OPERATORS.get(precedence) else { return self.parse_unary() };
        let start = self.find_token_start();
        let mut left = self.parse_binary(precedence + 1)?;
        // The lookahead leaves `&&` and `||` to `parse_logical`.
        while let Some(&(_, operator)) = operators
            .iter()
            .find(|(symbol, _)| self.consume_token(terminated(tag(*symbol), not(one_of("&|")))).is_some())
        {
            let operands = Box::new([left, self.parse_binary(precedence + 1)?]);
            let kind = match operator {
                BinaryOperator::Arithmetic(operator) => TermKind::Arithmetic(operator, operands),
                BinaryOperator::Bitwise(operator) => TermKind::Bitwise(operator, operands),
            };
            left = self.create_term(kind, start);
        }
        Ok(left)
    }

    fn parse_unary(&mut self) -> ParserResult<Term> {
        self.count_operand()?;
        let start = self.find_token_start();
        // The sign of a number is part of the literal, so that `-2147483648 as int` is in range.
        let Some(symbol) = self.consume_token(preceded(not(token::recognize_number), one_of("+-~!"))) else {
            return self.parse_casts();
        };
        let operand = self.parse_unary()?;
        let operator = match symbol {
            '-' => UnaryOperator::Negate,
            '~' => UnaryOperator::Complement,
            '!' => UnaryOperator::Not,
            _ => return Ok(operand),
        };
        Ok(self.create_term(TermKind::Unary(operator, operand.into()), start))
    }

    fn parse_casts(&mut self) -> ParserResult<Term> {
        let start = self.find_token_start();
        let mut term = self.parse_primary()?;
        while self.consume_token(match_keyword("as")).is_some() {
            self.count_operand()?;
            let name_start = self.find_token_start();
            let name = self.expect_token(token::recognize_identifier, "a type, such as `float`")?;
            let value_type =
                name.parse().map_err(|message| self.create_invalid_token_error(name_start, message))?;
            self.last_cast = Some((value_type, self.offset));
            term = self.create_term(TermKind::Cast(term.into(), value_type), start);
        }
        Ok(term)
    }

    fn parse_primary(&mut self) -> ParserResult<Term> {
        let start = self.find_token_start();
        if self.consume_token(char('(')).is_some() {
            let inner = self.parse_logical(LogicalOperator::Or)?;
            self.expect_token(char(')'), "`)`")?;
            return self.parse_lane_index(inner, start);
        }
        let kind = if let Some(operand) = self.consume_token(token::recognize_operand) {
            let reference = token::parse_operand(operand)
                .map_err(|message| self.create_invalid_token_error(start, message))?;
            if let Ok((_, mask)) = token::recognize_write_mask(&self.text[self.offset..]) {
                self.write_mask = Some(self.offset..self.offset + mask.len());
                self.offset += mask.len();
            }
            TermKind::Reference(reference)
        } else if let Some(number) = self.consume_token(token::recognize_number) {
            let message = || format!("`{}` is not a number of at most 64 bits", truncate_for_message(number));
            TermKind::Literal(
                token::parse_number(number)
                    .ok_or_else(|| self.create_invalid_token_error(start, message()))?,
            )
        } else if let Some((prefix, quoted)) = self.consume_token(token::split_quoted) {
            let literal = token::parse_typed_literal(&self.text[start..self.offset], prefix, quoted);
            TermKind::Literal(literal.map_err(|message| self.create_invalid_token_error(start, message))?)
        } else {
            let is_name = |word: &str| !["and", "or", "not", "as", "if"].contains(&word);
            let name = self.expect_token(
                verify(token::recognize_identifier, is_name),
                "a location, a name or a number",
            )?;
            self.parse_name_or_call(name, start)?
        };
        Ok(self.create_term(kind, start))
    }

    fn parse_lane_index(&mut self, term: Term, start: usize) -> ParserResult<Term> {
        if !self.consume_adjacent('[') {
            return Ok(term);
        }
        let index = self.expect_token(parse_usize, "a lane index")?;
        self.expect_token(char(']'), "`]`")?;
        Ok(self.create_term(TermKind::Lane(term.into(), index), start))
    }

    fn parse_name_or_call(&mut self, name: &str, start: usize) -> ParserResult<TermKind> {
        if name.eq_ignore_ascii_case("inf") || name.eq_ignore_ascii_case("infinity") {
            return Ok(TermKind::Literal(Literal::Untyped(Scalar::from_real(f64::INFINITY))));
        }
        if self.consume_adjacent('"') {
            self.offset = self.text.len();
            return Err(self.create_expected_error("a closing `\"`"));
        }
        if self.consume_token(char('(')).is_some() {
            return self.parse_call(name, start..start + name.len());
        }
        let mut indices = Vec::new();
        while self.consume_adjacent('[') {
            indices.extend(self.parse_list(Self::parse_index_range)?);
            self.expect_token(char(']'), "`,` or `]`")?;
        }
        Ok(TermKind::Reference(Reference::Name { name: name.to_owned(), indices }))
    }

    fn parse_index_range(&mut self) -> ParserResult<Range<usize>> {
        let first = self.expect_token(parse_usize, "an index")?;
        if self.consume_token(tag("..")).is_none() {
            return Ok(first..first.saturating_add(1));
        }
        Ok(first
            ..self.expect_token(verify(parse_usize, |&end| end > first), "an end greater than the start")?)
    }

    fn parse_call(&mut self, name: &str, name_span: Range<usize>) -> ParserResult<TermKind> {
        let arguments = self.parse_list(|parser| parser.parse_logical(LogicalOperator::Or))?;
        self.expect_token(char(')'), "`,` or `)`")?;
        if let Ok(function) = name.parse::<ReductionFunction>() {
            return Ok(TermKind::Reduction(function, arguments));
        }
        let reject = |kind| ExpressionError::new(self.text, &name_span, kind);
        let argument = <[Term; 1]>::try_from(arguments)
            .map(|[argument]| Box::new(argument))
            .map_err(|_| reject(ExpressionErrorKind::ArgumentCount(name.to_owned())));
        match (name.parse::<Function>(), name.parse::<ValueType>()) {
            (Ok(function), _) => Ok(TermKind::Call(function, argument?)),
            (_, Ok(value_type)) => Ok(TermKind::Conversion(argument?, value_type)),
            _ => Err(reject(ExpressionErrorKind::UnknownFunction {
                name: truncate_for_message(name),
                functions: [Function::VARIANTS, ReductionFunction::VARIANTS].concat(),
            })),
        }
    }

    fn parse_list<T>(&mut self, parse_item: impl Fn(&mut Self) -> ParserResult<T>) -> ParserResult<Vec<T>> {
        let mut items = vec![parse_item(self)?];
        while self.consume_token(char(',')).is_some() {
            items.push(parse_item(self)?);
        }
        Ok(items)
    }

    /// Skips whitespace and applies `parser`. Does not advance `offset` if `parser` fails.
    fn consume_token<T>(
        &mut self,
        mut parser: impl Parser<&'a str, Output = T, Error = SyntaxError<'a>>,
    ) -> Option<T> {
        let (rest, output) = parser.parse(&self.text[self.find_token_start()..]).ok()?;
        self.offset = self.text.len() - rest.len();
        Some(output)
    }

    /// Consumes `symbol` unless whitespace precedes it.
    fn consume_adjacent(&mut self, symbol: char) -> bool {
        self.offset == self.find_token_start() && self.consume_token(char(symbol)).is_some()
    }

    fn expect_token<T>(
        &mut self,
        parser: impl Parser<&'a str, Output = T, Error = SyntaxError<'a>>,
        expected: &'static str,
    ) -> ParserResult<T> {
        self.consume_token(parser).ok_or_else(|| self.create_expected_error(expected))
    }

    fn count_operand(&mut self) -> ParserResult<()> {
        self.operand_count += 1;
        if self.operand_count > MAX_OPERANDS {
            let kind = ExpressionErrorKind::TooComplex(MAX_OPERANDS);
            return Err(ExpressionError::new(self.text, &self.locate_next_token(), kind));
        }
        Ok(())
    }

    /// Returns the byte offset of the next token.
    fn find_token_start(&self) -> usize {
        self.text.len() - self.text[self.offset..].trim_start().len()
    }

    fn locate_next_token(&self) -> Range<usize> {
        let start = self.find_token_start();
        let mut parser = alt((
            token::recognize_operand,
            token::recognize_number,
            token::recognize_identifier,
            recognize(one_of("()[],")),
            is_not(" \t"),
        ));
        start..start + parser.parse(&self.text[start..]).map_or(0, |(_, token)| token.len())
    }

    fn create_term(&self, kind: TermKind, start: usize) -> Term {
        Term { kind, span: start..self.offset }
    }

    fn create_expected_error(&self, expected: &'static str) -> ExpressionError {
        ExpressionError::new(self.text, &self.locate_next_token(), ExpressionErrorKind::Expected(expected))
    }

    /// Creates an error with `message` for the last consumed token, which begins at offset `start`.
    fn create_invalid_token_error(&self, start: usize, message: String) -> ExpressionError {
        ExpressionError::new(self.text, &(start..self.offset), ExpressionErrorKind::InvalidToken(message))
    }
}
