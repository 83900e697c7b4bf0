//! Parses numbers, tags and immediates [SDM 3.2].

use super::error::{ParseResult, SyntaxError, get_consumed, parse_token};
use crate::isa::Tag;
use crate::number::{Precision, narrow_to_half};
use crate::source::{RuleId, truncate_for_message};
use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_while_m_n};
use nom::character::complete::{alpha1, char, hex_digit0, i32 as signed, one_of, space0};
use nom::combinator::{fail, opt};
use nom::multi::separated_list1;
use nom::sequence::{delimited, preceded};

/// Parses digits in `radix`. A value beyond `u64` saturates, so that the caller's range check fails.
#[inline]
pub fn parse_digits(input: &str, radix: u32) -> ParseResult<'_, u64> {
    let (mut value, mut length) = (0u64, 0);
    while let Some(digit) = input.as_bytes().get(length).and_then(|&byte| char::from(byte).to_digit(radix)) {
        value = value.saturating_mul(radix.into()).saturating_add(digit.into());
        length += 1;
    }
    if length == 0 { fail().parse(input) } else { Ok((&input[length..], value)) }
}

pub fn parse_decimal(input: &str) -> ParseResult<'_, u64> {
    parse_digits(input, 10)
}

#[inline]
pub fn parse_natural(input: &str) -> ParseResult<'_, u64> {
    match input.as_bytes() {
        [b'0', b'x', ..] => parse_digits(&input[2..], 16),
        [b'0', b'o', ..] => parse_digits(&input[2..], 8),
        [b'0', b'b', ..] => parse_digits(&input[2..], 2),
        _ => parse_decimal(input),
    }
}

/// Returns a parser for a natural number. A value of `limit` or more is an error with `rule`.
pub fn parse_bounded<'a>(
    limit: u32,
    rule: RuleId,
    description: &'static str,
) -> impl Fn(&'a str) -> ParseResult<'a, u32> + Copy {
    move |input| {
        let (rest, value) = parse_natural(input)?;
        if value >= limit.into() {
            let text = get_consumed(input, rest);
            let message =
                format!("{description} must be 0 to {}, not {}", limit - 1, truncate_for_message(text));
            return Err(SyntaxError::new(rule, text, message).into());
        }
        Ok((rest, value as u32))
    }
}

/// Parses a non-empty, comma-separated list in brackets.
pub fn parse_list<'a, T>(
    item: impl Parser<&'a str, Output = T, Error = SyntaxError<'a>>,
) -> impl Parser<&'a str, Output = Vec<T>, Error = SyntaxError<'a>> {
    delimited(char('['), separated_list1(char(','), delimited(space0, item, space0)), char(']'))
}

pub fn check_alignment<'a>(
    rule: RuleId,
    token: &'a str,
    description: &str,
    value: u32,
    alignment: u32,
) -> Result<(), SyntaxError<'a>> {
    if value.is_multiple_of(alignment) {
        return Ok(());
    }
    let below = value - value % alignment;
    let error = SyntaxError::new(
        rule,
        token,
        format!("{description} must be a multiple of {alignment}, not {value}"),
    );
    Err(error.with_help(format!("the nearest are {below} and {}", below + alignment)))
}

pub fn parse_tag(input: &str) -> ParseResult<'_, Tag> {
    let (rest, hex) =
        preceded(char('i'), take_while_m_n(2, 2, |c: char| c.is_ascii_hexdigit())).parse(input)?;
    Ok((rest, Tag(parse_digits(hex, 16)?.1 as u8)))
}

/// Parses an immediate into its 32-bit word, its precision, and whether its type is unsigned.
pub fn parse_immediate(token: &str) -> Result<(u32, Precision, bool), SyntaxError<'_>> {
    let quoted = (alpha1, delimited(char('"'), take_till(|c| c == '"'), char('"')));
    let (prefix, text) =
        parse_token(token, "an immediate such as `i\"5\"` or `f\"1.5\"`", quoted).map_err(|error| {
            let number = token.trim_start_matches(['i', 'f']).trim_matches(['"', '\'']);
            match (number.parse::<i32>(), number.parse::<f32>()) {
                (Ok(_), _) if !token.starts_with('f') => error.with_replacement(format!("i\"{number}\"")),
                (_, Ok(_)) => error.with_replacement(format!("f\"{number}\"")),
                _ => error,
            }
        })?;
    let replicate = |half: u32| (half & 0xffff) * 0x1_0001;
    match prefix {
        "f" => Ok((parse_float(text)?.to_bits(), Precision::Single, false)),
        "h" => Ok((replicate(narrow_to_half(parse_float(text)?.to_bits()).into()), Precision::Half, false)),
        "i" | "ui" => Ok((parse_integer(token, text, 32, prefix == "ui")?, Precision::Int, prefix == "ui")),
        "s" | "us" => {
            Ok((replicate(parse_integer(token, text, 16, prefix == "us")?), Precision::Short, prefix == "us"))
        }
        "d" | "l" | "ul" => Err(SyntaxError::from_message(prefix, "there are no 64-bit immediates")
            .with_help("write the two words with two `imm`, or the upper one alone with `immu`")),
        _ => Err(SyntaxError::from_message(
            prefix,
            "an immediate starts with `i`, `ui`, `s`, `us`, `f` or `h`",
        )),
    }
}

fn parse_integer<'a>(
    token: &'a str,
    text: &'a str,
    bits: u32,
    unsigned: bool,
) -> Result<u32, SyntaxError<'a>> {
    let (sign, magnitude) = parse_token(text, "an integer", (opt(one_of("+-")), parse_natural))?;
    let value = if sign == Some('-') { -i128::from(magnitude) } else { magnitude.into() };
    let range = if unsigned { 0..1 << bits } else { -(1 << (bits - 1))..1 << (bits - 1) };
    if unsigned && sign == Some('-') {
        return Err(SyntaxError::new(
            RuleId::ImmediateRange,
            token,
            "an unsigned immediate cannot be negative",
        )
        .with_replacement(&token[1..]));
    }
    if range.contains(&value) {
        return Ok(value as u32);
    }
    let message = format!(
        "this immediate must be {} to {}, not {}",
        range.start,
        range.end - 1,
        truncate_for_message(text)
    );
    let error = SyntaxError::new(RuleId::ImmediateRange, token, message);
    Err(if !unsigned && (0..1 << bits).contains(&value) {
        error.with_replacement(format!("u{token}"))
    } else {
        error
    })
}

/// Parses `text` as a float in the syntax of C's `strtof`.
fn parse_float(text: &str) -> Result<f32, SyntaxError<'_>> {
    text.parse().or_else(|_| parse_token(text, "a floating-point number", parse_hexadecimal_float))
}

fn parse_hexadecimal_float(input: &str) -> ParseResult<'_, f32> {
    let mantissa = preceded(alt((tag("0x"), tag("0X"))), (hex_digit0, opt(preceded(char('.'), hex_digit0))));
    let (rest, (sign, (integer, fraction), exponent)) =
        (opt(one_of("+-")), mantissa, opt(preceded(one_of("pP"), signed))).parse(input)?;
    let fraction = fraction.unwrap_or_default();
    if integer.is_empty() && fraction.is_empty() {
        return fail().parse(input);
    }
    // Digits that do not fit a double only set a sticky bit, so that the value is rounded once.
    let (mut significand, mut scale) = (0u64, i64::from(exponent.unwrap_or(0)) - 4 * fraction.len() as i64);
    for digit in integer.chars().chain(fraction.chars()).filter_map(|digit| digit.to_digit(16)) {
        match significand >> 48 {
            0 => significand = significand << 4 | u64::from(digit),
            _ => (significand, scale) = (significand | u64::from(digit != 0), scale + 4),
        }
    }
    let magnitude = (significand as f64 * 2f64.powi(scale.clamp(-500, 500) as i32)) as f32;
    Ok((rest, if sign == Some('-') { -magnitude } else { magnitude }))
}
