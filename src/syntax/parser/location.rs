//! Parses a [`Location`].

use super::debug::{check_address, parse_address, parse_memory_with_length, parse_scope_suffix};
use super::error::{ParseResult, SyntaxError, parse_token};
use super::literal::parse_bounded;
use super::operand::parse_length;
use crate::isa::{Cycle, Length, Memory, Scope};
use crate::source::RuleId;
use crate::syntax::location::Location;
use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::character::complete::char;
use nom::combinator::{opt, value};
use nom::sequence::{delimited, preceded};

pub fn parse_location(text: &str) -> Result<Location, String> {
    let expected = "a location such as `$lr0`, `$ln4m3p1`, `$lr0..16` or `$aluf`";
    parse_token(text, expected, parse_location_prefix).map_err(SyntaxError::into_message)
}

/// Parses a scope such as `n0c1b2m3p0`. Each level is optional, and the order is fixed.
pub fn parse_scope(text: &str) -> Result<Scope, String> {
    parse_token(text, "a position such as `n0c1b2m3p0` or `m3p1`", parse_scope_suffix)
        .map_err(SyntaxError::into_message)
}

pub fn parse_location_prefix(input: &str) -> ParseResult<'_, Location> {
    let (rest, (memory, length, start, end)) =
        alt((parse_address_range, parse_register_name)).parse(input)?;
    check_address(input, memory, start)?;
    let stride = Location::get_address_stride(memory, length);
    let end = end.unwrap_or(start + u64::from(stride));
    if !start.is_multiple_of(stride.min(2).into()) {
        return Err(SyntaxError::from_message(
            input,
            format!("a {} starts at an even address", length.get_name()),
        )
        .into());
    }
    if end <= start {
        return Err(SyntaxError::from_message(input, "a range excludes its end, so this one is empty").into());
    }
    check_address(input, memory, end - 1)?;
    let cycle = opt(delimited(char('['), parse_bounded(4, RuleId::Syntax, "a cycle"), char(']')));
    let (rest, (cycle, low, scope)) = (cycle, opt(tag(".lo")), parse_scope_suffix).parse(rest)?;
    if !memory.is_per_cycle() && (low.is_some() || cycle.is_some() && memory != Memory::Mask) {
        return Err(SyntaxError::from_message(
            input,
            format!("{memory} does not hold a value for each cycle"),
        )
        .into());
    }
    let length = if memory == Memory::L1bm || low.is_some() { Length::Long } else { length };
    let addresses = start as u32..(end as u32).next_multiple_of(stride.min(2));
    let cycle = cycle.map(|cycle| Cycle::new(cycle as usize));
    Ok((rest, Location { memory, length, addresses, cycle, low: low.is_some(), scope }))
}

fn parse_address_range(input: &str) -> ParseResult<'_, (Memory, Length, u64, Option<u64>)> {
    let long = |prefix, memory| value((memory, Length::Long), tag(prefix));
    let memory = alt((
        long("$darbuf", Memory::DarBuffer),
        long("$dar", Memory::Dar),
        long("$imr", Memory::Mask),
        parse_memory_with_length,
    ));
    let (rest, ((memory, length), start, end)) =
        (memory, parse_address, opt(preceded(tag(".."), parse_address))).parse(input)?;
    Ok((rest, (memory, length, start, end)))
}

fn parse_register_name(input: &str) -> ParseResult<'_, (Memory, Length, u64, Option<u64>)> {
    let registers =
        Memory::ALL.into_iter().filter(|memory| memory.is_per_cycle() || memory.cell_count() == 1);
    let mut matches = registers
        .filter_map(|memory| Some((input.strip_prefix('$')?.strip_prefix(memory.letters())?, memory)));
    match matches.next() {
        Some((rest, memory)) => Ok((rest, (memory, Length::Long, 0, None))),
        None => (parse_length, char('t')).map(|(length, _)| (Memory::T, length, 0, None)).parse(input),
    }
}
