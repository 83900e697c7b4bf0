//! Parsers for the single tokens of an expression: operands, literals and identifiers.

use super::ast::{Literal, Reference};
use super::scalar::{Scalar, ScalarType};
use crate::isa::{Cycle, FixedInput, Level, Memory, Scope};
use crate::number::ValueType;
use crate::source::truncate_for_message;
use crate::syntax::{
    Location, ParseResult, parse_immediate, parse_location_prefix, parse_region, parse_scope_suffix,
};
use itertools::Itertools;
use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{is_a, tag, take_till, take_while, take_while_m_n, take_while1};
use nom::character::complete::{char, digit1, one_of, satisfy};
use nom::combinator::{all_consuming, cond, eof, fail, not, opt, recognize, value};
use nom::multi::many1_count;
use nom::sequence::{delimited, preceded, terminated};

pub fn recognize_identifier(input: &str) -> ParseResult<'_, &str> {
    let first = satisfy(|character| character.is_alphabetic() || character == '_');
    recognize((first, take_while(is_identifier_character))).parse(input)
}

fn is_identifier_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Recognizes a token that starts with `$`, without validating it as an operand.
pub fn recognize_operand(input: &str) -> ParseResult<'_, &str> {
    let plain = take_while1(|character| is_identifier_character(character) || ".@".contains(character));
    let bracketed = recognize((char('['), take_till(|character| character == ']'), opt(char(']'))));
    recognize((char('$'), opt(many1_count(alt((plain, bracketed)))))).parse(input)
}

/// Recognizes the write mask suffix of a destination, such as `/1000` or `/$imr1`.
pub fn recognize_write_mask(input: &str) -> ParseResult<'_, &str> {
    let pattern = recognize((opt(tag("ll")), take_while_m_n(4, 4, |digit| digit == '0' || digit == '1')));
    let entry = recognize((char('$'), opt(tag("ll")), tag("imr"), digit1));
    let token_end = not(satisfy(|character| is_identifier_character(character) || character == '.'));
    recognize((char('/'), alt((pattern, entry)), opt(one_of("tp")), token_end)).parse(input)
}

/// Recognizes a numeric token, without validating it as a number.
pub fn recognize_number(input: &str) -> ParseResult<'_, &str> {
    let fraction = (char('.'), not(char('.')), opt(digit1));
    let mantissa = alt((recognize((digit1, opt(fraction))), recognize((char('.'), digit1))));
    let exponent = (one_of("eE"), opt(one_of("+-")), digit1);
    recognize((opt(char('-')), mantissa, opt(exponent), take_while(is_identifier_character))).parse(input)
}

/// Splits `PREFIX"TEXT"` into the prefix, which may be empty, and the text.
pub fn split_quoted(input: &str) -> ParseResult<'_, (&str, &str)> {
    let quoted = delimited(char('"'), take_till(|character| character == '"'), char('"'));
    (take_while(is_identifier_character), quoted).parse(input)
}

/// Parses a whole token from [`recognize_operand`].
pub fn parse_operand(token: &str) -> Result<Reference, String> {
    let parsers: [fn(&str) -> ParseResult<'_, Reference>; 4] =
        [parse_fixed_input, parse_physical_location, parse_addressed_operand, parse_whole_memory];
    if let Some((_, reference)) = parsers.iter().find_map(|parse| all_consuming(parse).parse(token).ok()) {
        return Ok(reference);
    }
    let has_operand_syntax = token.contains(['v', ',', 'j']) || token.contains("mt");
    let result =
        if has_operand_syntax { parse_addressed_operand(token) } else { parse_physical_location(token) };
    Err(match result {
        Err(nom::Err::Failure(ref error)) if let Some(message) = error.message() => message.to_owned(),
        Ok((rest, _)) => {
            let valid_part = &token[..token.len() - rest.len()];
            format!(
                "unexpected `{}` after `{}`",
                truncate_for_message(rest),
                truncate_for_message(valid_part)
            )
        }
        _ => format!(
            "expected a location such as `$lr0`, `$ln4m3p1`, `$lr0..16`, `$lm0v` or `$aluf`, found `{}`",
            truncate_for_message(token)
        ),
    })
}

fn parse_fixed_input(input: &str) -> ParseResult<'_, Reference> {
    let named =
        FixedInput::ALL.into_iter().find_map(|fixed| Some((input.strip_prefix(fixed.get_name())?, fixed)));
    let Some((rest, fixed)) = named else { return fail().parse(input) };
    parse_scope_suffix.map(|scope| Reference::Fixed(fixed, scope)).parse(rest)
}

fn parse_physical_location(input: &str) -> ParseResult<'_, Reference> {
    let base_register = alt((value(Memory::Lm0Base, tag("$lmb")), value(Memory::Lm1Base, tag("$lnb"))));
    let base_register = terminated(base_register, eof).map(Location::from_memory);
    let (rest, mut location) = alt((base_register, parse_location_prefix)).parse(input)?;
    // MV operands name their units as `@GROUP`, `@GROUP.L2B` or `@.L2B`.
    let units = (char('@'), opt(one_of("0123")), opt(preceded(char('.'), one_of("01"))));
    let (rest, units) = opt(units).parse(rest)?;
    if let Some((_, group, l2b)) = units {
        for (level, digit) in [(Level::Group, group), (Level::L2b, l2b)] {
            if let Some(coordinate) = digit.and_then(|digit| digit.to_digit(10)) {
                location.scope = location.scope.with_coordinate(level, coordinate as usize);
            }
        }
    }
    Ok((rest, Reference::Location(location)))
}

/// Parses a GRF or LM operand in assembly syntax. The suffixes `e` and `r` are ignored: they convert a unit's
/// input and do not affect the stored value.
fn parse_addressed_operand(input: &str) -> ParseResult<'_, Reference> {
    let cycle = delimited(char('['), one_of("0123"), char(']'))
        .map(|digit| Cycle::new(digit as usize - '0' as usize));
    let (rest, (region, _)) = (parse_region, opt(one_of("er"))).parse(input)?;
    let depends_on_cycle = region.t_indirect || !region.addresses.iter().all_equal();
    (cond(depends_on_cycle, opt(cycle)), parse_scope_suffix)
        .map(|(cycle, scope)| Reference::Operand { region, cycle: cycle.flatten(), scope })
        .parse(rest)
}

/// Parses a memory name without an address, such as `$r`, `$lm` or `$lbn0c1`.
fn parse_whole_memory(input: &str) -> ParseResult<'_, Reference> {
    let (letters, _) = (char('$'), opt(is_a("l"))).parse(input)?;
    let parse_scope =
        |suffix| -> Option<Scope> { Some(all_consuming(parse_scope_suffix).parse(suffix).ok()?.1) };
    let mut memories =
        Memory::ALL.into_iter().filter(|memory| !memory.is_per_cycle() && memory.cell_count() > 1);
    match memories.find_map(|memory| Some((memory, parse_scope(letters.strip_prefix(memory.letters())?)?))) {
        Some((memory, scope)) => {
            Ok(("", Reference::Location(Location { scope, ..Location::from_memory(memory) })))
        }
        None => fail().parse(input),
    }
}

/// Parses a whole token from [`recognize_number`]. A decimal number is a value. A hexadecimal, octal or
/// binary number is a bit pattern of 16, 32 or 64 bits, whichever its digits need.
pub fn parse_number(token: &str) -> Option<Literal> {
    let digits = token.replace('_', "");
    let magnitude = digits.trim_start_matches('-');
    let radix = [("0x", 16u32), ("0o", 8), ("0b", 2)]
        .into_iter()
        .find_map(|(prefix, radix)| Some((magnitude.strip_prefix(prefix)?, radix)));
    let scalar = match radix {
        Some((pattern, radix)) if magnitude.len() == digits.len() => {
            let width = (pattern.len() as u32 * radix.ilog2()).next_power_of_two().clamp(16, 64);
            Scalar {
                bits: u64::from_str_radix(pattern, radix).ok()?,
                scalar_type: ScalarType::from_width(width),
            }
        }
        Some((pattern, radix)) => Scalar::from_integer(-i128::from_str_radix(pattern, radix).ok()?)?,
        None => match digits.parse().ok().and_then(Scalar::from_integer) {
            Some(integer) => integer,
            None => Scalar::from_real(digits.parse().ok()?),
        },
    };
    Some(Literal::Untyped(scalar))
}

/// Parses `PREFIX"TEXT"`. The prefixes of `imm` are encoded as by the assembler. Any type name is also a
/// valid prefix.
pub fn parse_typed_literal(token: &str, prefix: &str, text: &str) -> Result<Literal, String> {
    let value_type = if prefix.is_empty() { ValueType::Text } else { prefix.parse()? };
    let scalar_type = ScalarType::from_value_type(value_type, u64::BITS);
    let bits = match prefix {
        "f" | "h" | "i" | "ui" | "s" | "us" => {
            let (word, ..) =
                parse_immediate(token).map_err(|error| error.message().unwrap_or_default().to_owned())?;
            u64::from(word) & scalar_type.get_bit_mask()
        }
        _ if value_type == ValueType::Text => value_type.parse_lane(&token[prefix.len()..])?,
        _ => value_type.parse_lane(text)?,
    };
    Ok(Literal::Typed(Scalar { bits, scalar_type }))
}
