//! `d get`, `d set` [SDM 3.4.3, 3.4.4], and the emulator's `r` lines, which preload DRAM.

use super::error::{ParseResult, SyntaxError, get_consumed, parse_token};
use super::literal::{parse_bounded, parse_decimal, parse_digits, parse_natural};
use super::operand::{parse_length, parse_pe_memory};
use super::token::TokenCursor;
use crate::isa::{Address, DebugTarget, DumpType, Get, Length, Level, Memory, Scope, Set, StatementKind};
use crate::number::Precision;
use crate::source::truncate_for_message;
use crate::source::{Diagnostic, RuleId, format_count};
use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::character::complete::{char, one_of};
use nom::combinator::{fail, opt, value};
use smallvec::SmallVec;

/// Selects the set of memories that `d set` can write.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// The memories that the official emulator allows.
    Official,
    /// Also PDM and DRAM, for the debugger's prompt and for testcases.
    Extended,
}

/// Parses a `d get`, `d set` or `r` line that is not part of a program, without its comment. Spans count from
/// the start of `code`, and the diagnostic's line is 1.
pub fn parse_debug_statement(code: &str) -> Result<StatementKind, Box<Diagnostic>> {
    let mut tokens = TokenCursor::new(code.trim_ascii());
    let result =
        parse_statement(&mut tokens, Dialect::Extended).and_then(|kind| tokens.expect_end().map(|()| kind));
    result.map_err(|error| Box::new(error.into_diagnostic(code, 1)))
}

pub fn parse_statement<'a>(
    tokens: &mut TokenCursor<'a>,
    dialect: Dialect,
) -> Result<StatementKind, SyntaxError<'a>> {
    match tokens.opcode {
        "r" => parse_preload(tokens).map(StatementKind::Set),
        "d" => match tokens.next_token("`get` or `set`")? {
            "set" => parse_set(tokens, dialect).map(StatementKind::Set),
            verb => parse_get(tokens, verb).map(StatementKind::Get),
        },
        other => Err(SyntaxError::from_message(other, "expected `d get`, `d set` or an `r` line")),
    }
}

fn parse_get<'a>(tokens: &mut TokenCursor<'a>, verb: &'a str) -> Result<Get, SyntaxError<'a>> {
    let block = (char('b'), one_of("dfgh")).map(|(_, letter)| (true, letter));
    let letters = opt(alt((block, one_of("dfh").map(|letter| (false, letter)))));
    let (_, letters) = parse_token(verb, "`get`, `getd`, `getf`, `geth` or `set`", (tag("get"), letters))?;
    let dump_type = letters
        .and_then(|(block, letter)| Some(DumpType { precision: Precision::from_letter(letter)?, block }));
    let target = parse_target(tokens)?.0;
    Ok(Get { dump_type, target, count: parse_count(tokens)?.try_into().unwrap_or(u32::MAX) })
}

fn parse_set<'a>(tokens: &mut TokenCursor<'a>, dialect: Dialect) -> Result<Set, SyntaxError<'a>> {
    let (target, token) = parse_target(tokens)?;
    let error = || SyntaxError::from_message(token, format!("`d set` cannot write {}", target.memory));
    match target.memory {
        Memory::Dram if dialect == Dialect::Official => {
            return Err(error().with_help("an `r GROUP ADDRESS 001 PAYLOAD` line can"));
        }
        Memory::Pdm if dialect == Dialect::Official => {
            return Err(error().with_help("the option `--load` can"));
        }
        Memory::Mask | Memory::MatrixX | Memory::MatrixY => return Err(error()),
        _ => {}
    }
    let long_words_per_unit = if target.length == Length::DoubleLong { 2 } else { 1 };
    let expected_count = parse_count(tokens)?.saturating_mul(long_words_per_unit);
    Ok(Set { target, payload: parse_payload(tokens, expected_count)? })
}

fn parse_preload<'a>(tokens: &mut TokenCursor<'a>) -> Result<Set, SyntaxError<'a>> {
    let group =
        parse_token(tokens.next_token("a group")?, "a group", parse_bounded(4, RuleId::Syntax, "the group"))?;
    let token = tokens.next_token("a hexadecimal address")?;
    let address = parse_token(token, "a hexadecimal address", |input| parse_digits(input, 16))?;
    check_address(token, Memory::Dram, address)?;
    let count =
        parse_token(tokens.next_token("a count")?, "a hexadecimal count", |input| parse_digits(input, 16))?;
    let scope = Scope::BOARD.with_coordinate(Level::Group, group as usize);
    let target =
        DebugTarget { memory: Memory::Dram, length: Length::Long, address: Address(address as u32), scope };
    Ok(Set { target, payload: parse_payload(tokens, count)? })
}

fn parse_count<'a>(tokens: &mut TokenCursor<'a>) -> Result<u64, SyntaxError<'a>> {
    parse_token(tokens.next_token("a count")?, "a count", parse_decimal)
}

fn parse_target<'a>(tokens: &mut TokenCursor<'a>) -> Result<(DebugTarget, &'a str), SyntaxError<'a>> {
    let token = tokens.next_token("a location such as `$lr0`")?;
    let addressed = (parse_memory_with_length, parse_address)
        .map(|((memory, length), address)| (memory, length, address));
    let t_register = (parse_length, char('t')).map(|(length, _)| (Memory::T, length.max(Length::Long), 0));
    let ((memory, length, address), scope) = parse_token(
        token,
        "a location such as `$lr0n0c0b0m0p0`",
        (alt((addressed, t_register)), parse_scope_suffix),
    )?;
    check_address(token, memory, address)?;
    if scope.get_coordinate(Level::Group).is_none() && scope.truncate_to(Level::L1b) != Scope::BOARD {
        return Err(SyntaxError::from_message(token, "`c` and `b` need a group `n` before them"));
    }
    Ok((DebugTarget { memory, length, address: Address(address as u32), scope }, token))
}

/// Parses a decimal or hexadecimal address. Binary is excluded because a scope may follow: in `$lc0b1` and
/// `$lm0b1`, `b1` is the L1B.
pub fn parse_address(input: &str) -> ParseResult<'_, u64> {
    if input.starts_with("0x") { parse_natural(input) } else { parse_decimal(input) }
}

/// Parses the memory and the access length of a debug statement's target.
pub fn parse_memory_with_length(input: &str) -> ParseResult<'_, (Memory, Length)> {
    let long = |prefix, memory| value((memory, Length::Long), tag(prefix));
    alt((
        (parse_length, parse_pe_memory).map(|(length, memory)| (memory, length)),
        value((Memory::L1bm, Length::DoubleLong), tag("$llb")),
        long("$d", Memory::Dram),
        long("$lb", Memory::L1bm),
        long("$lc", Memory::L2bm),
        long("$p", Memory::Pdm),
        long("$omr", Memory::Mask),
        long("$lx", Memory::MatrixX),
        long("$ly", Memory::MatrixY),
    ))
    .parse(input)
}

pub fn check_address(token: &str, memory: Memory, address: u64) -> Result<(), SyntaxError<'_>> {
    if address < memory.address_count().into() {
        return Ok(());
    }
    Err(SyntaxError::new(
        RuleId::DebugRange,
        token,
        format!("the addresses of {memory} end at {}", memory.address_count() - 1),
    ))
}

/// Parses the optional coordinates `n`, `c`, `b`, `m` and `p`, in that order.
pub fn parse_scope_suffix(mut input: &str) -> ParseResult<'_, Scope> {
    let mut scope = Scope::BOARD;
    for level in Level::ALL {
        let Ok((rest, (_, coordinate))) = (char(level.get_letter()), parse_decimal).parse(input) else {
            continue;
        };
        if coordinate >= level.get_units_per_parent() as u64 {
            let message = format!(
                "the {} `{}` must be 0 to {}",
                level.get_name(),
                level.get_letter(),
                level.get_units_per_parent() - 1
            );
            return Err(SyntaxError::new(RuleId::DebugRange, get_consumed(input, rest), message).into());
        }
        input = rest;
        scope = scope.with_coordinate(level, coordinate as usize);
    }
    Ok((input, scope))
}

fn parse_payload<'a>(
    tokens: &mut TokenCursor<'a>,
    expected_count: u64,
) -> Result<SmallVec<u64, 2>, SyntaxError<'a>> {
    let token = tokens.next_token("the data")?;
    let is_plain = !token.starts_with(['l', 's', 'h']);
    let (mut rest, mut words) = (token, SmallVec::new());
    while !rest.is_empty() {
        let (after, word) = if is_plain { parse_plain_word(rest) } else { parse_grouped_word(rest) }
            .map_err(|_| {
                let help = "write each as 16 hexadecimal digits, or as in `l1f`, `s0_1f` or `h0_0_0_1f`";
                SyntaxError::from_message(
                    rest,
                    format!("`{}` is not a long word", truncate_for_message(rest)),
                )
                .with_help(help)
            })?;
        words.push(word);
        rest = after;
    }
    if words.len() as u64 != expected_count {
        return Err(SyntaxError::from_message(
            token,
            format!(
                "the count requires {}, but the payload has {}",
                format_count(expected_count, "long word"),
                words.len()
            ),
        ));
    }
    Ok(words)
}

fn parse_plain_word(input: &str) -> ParseResult<'_, u64> {
    match input.split_at_checked(16).map(|(word, rest)| (parse_digits(word, 16), rest)) {
        Some((Ok(("", word)), rest)) => Ok((rest, word)),
        _ => fail().parse(input),
    }
}

fn parse_grouped_word(input: &str) -> ParseResult<'_, u64> {
    let (mut rest, groups) =
        alt((value(1, char('l')), value(2, char('s')), value(4, char('h')))).parse(input)?;
    let mut word = 0u64;
    for group in 0..groups {
        let start = if group == 0 { rest } else { char('_')(rest)?.0 };
        let (after, bits) = parse_digits(start, 16)?;
        if get_consumed(start, after).len() > 16 / groups {
            return fail().parse(input);
        }
        (rest, word) = (after, word.unbounded_shl(64 / groups as u32) | bits);
    }
    Ok((rest, word))
}
