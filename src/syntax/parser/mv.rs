//! Parses MV statements [SDM 3.5].

use super::error::{ParseResult, SyntaxError, get_end, parse_token};
use super::literal::{check_alignment, parse_bounded, parse_tag};
use super::operand_parser::OperandParser;
use super::transfer::parse_l2bm_address;
use crate::isa::{
    Address, CHUNK_LONG_WORDS, MV_MODES, Memory, Mv, MvEndpoint, MvOperand, Reduction, Tag, UnitSelector,
};
use crate::source::RuleId;
use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::character::complete::char;
use nom::combinator::opt;
use nom::multi::many1;
use nom::sequence::preceded;

/// The largest value of the size field: 64 long words less than a whole L2BM.
const MAX_SIZE: u32 = 32704;

#[derive(Clone, Copy)]
enum MvOption {
    Size(u32),
    Tag(Tag),
    ChunksPerEntry(u32),
    /// The priority affects only timing, so its value is discarded.
    Priority,
}

/// A parsed MV operand, before the transfer mode is determined.
struct UnresolvedOperand {
    memory: Memory,
    has_group: bool,
    has_l2b: bool,
    operand: MvOperand,
}

pub fn parse_statement<'a>(
    parser: &mut OperandParser<'a>,
    name: &'static str,
    reduction: Option<Reduction>,
    suffix: &'a str,
) -> Result<Mv, SyntaxError<'a>> {
    let (mut size, mut tag, mut chunks_per_entry) = (None, None, None);
    for option in
        parse_token(suffix, "options with a size, such as `/n64`", preceded(char('/'), many1(parse_option)))?
    {
        match option {
            MvOption::Size(value) => size = Some(value),
            // A value of zero has the same encoding as an absent option.
            MvOption::Tag(value) => tag = Some(value).filter(|tag| tag.0 != 0),
            MvOption::ChunksPerEntry(value) => {
                chunks_per_entry = Some(value as u8).filter(|&chunks| chunks != 0)
            }
            MvOption::Priority => {}
        }
    }
    let size = size.ok_or_else(|| {
        SyntaxError::new(RuleId::MvSize, get_end(suffix), "an MV statement needs a size, such as `n64`")
    })?;
    check_alignment(RuleId::MvSize, suffix, "the size", size, 64)?;
    let (from, to) = (parse_operand(parser)?, parse_operand(parser)?);
    parser.tokens.expect_end()?;
    let operands = parser.get_text(from.operand.span.extend_to(to.operand.span));
    let modes = MV_MODES.iter().filter(|mode| mode.name == name);
    let Some(mode) =
        modes.clone().find(|mode| from.matches_endpoint(&mode.from) && to.matches_endpoint(&mode.to))
    else {
        let signatures: Vec<String> = modes
            .map(|mode| format!("`{} {}`", format_endpoint(&mode.from), format_endpoint(&mode.to)))
            .collect();
        let error =
            SyntaxError::new(RuleId::MvMode, operands, format!("`{name}` has no mode with these operands"));
        return Err(error.with_help(format!("it takes {}", signatures.join(", "))));
    };
    if reduction.is_some() && from.has_group && from.operand.group != to.operand.group {
        return Err(SyntaxError::new(RuleId::MvMode, operands, "this reduction stays within one group"));
    }
    Ok(Mv { mode, reduction, size, tag, chunks_per_entry, from: from.operand, to: to.operand })
}

fn parse_option(input: &str) -> ParseResult<'_, MvOption> {
    alt((
        preceded(tag("nd"), parse_bounded(32, RuleId::Syntax, "the chunks for each DAR entry"))
            .map(MvOption::ChunksPerEntry),
        preceded(char('n'), parse_bounded(MAX_SIZE + 1, RuleId::MvSize, "the size")).map(MvOption::Size),
        parse_tag.map(MvOption::Tag),
        preceded(char('p'), parse_bounded(4, RuleId::Syntax, "the priority")).map(|_| MvOption::Priority),
    ))
    .parse(input)
}

fn parse_operand<'a>(parser: &mut OperandParser<'a>) -> Result<UnresolvedOperand, SyntaxError<'a>> {
    let token = parser.tokens.next_token("an operand")?;
    let address = |prefix, memory: Memory, description| {
        preceded(tag(prefix), parse_bounded(memory.address_count(), RuleId::MvAddressRange, description))
            .map(move |address| (memory, address))
    };
    let memory_address = alt((
        parse_l2bm_address.map(|address| (Memory::L2bm, address)),
        address("$p", Memory::Pdm, "a PDM address"),
        address("$di", Memory::Dar, "an entry of the DAR"),
        address("$d", Memory::Dram, "a DRAM address"),
    ));
    let unit = (
        opt(parse_bounded(4, RuleId::Syntax, "the group")),
        opt(preceded(char('.'), parse_bounded(2, RuleId::Syntax, "the L2B"))),
    );
    let ((memory, address), unit) = parse_token(
        token,
        "an operand such as `$p0@0`, `$d0` or `$lc0@.1`",
        (memory_address, opt(preceded(char('@'), unit))),
    )?;
    match memory {
        Memory::L2bm => check_alignment(RuleId::L2bmAlignment, token, "this L2BM address", address, 64)?,
        Memory::Dar => {}
        _ => check_alignment(RuleId::MvAlignment, token, "this address", address, CHUNK_LONG_WORDS)?,
    }
    if unit == Some((None, None)) {
        return Err(SyntaxError::from_message(get_end(token), "expected a group or `.L2B` after `@`"));
    }
    let (group, l2b) = unit.unwrap_or_default();
    let indirect = memory == Memory::Dar;
    let (address, span) = (Address(address), parser.get_span(token));
    Ok(UnresolvedOperand {
        memory: if indirect { Memory::Dram } else { memory },
        has_group: group.is_some(),
        has_l2b: l2b.is_some(),
        operand: MvOperand {
            address,
            indirect,
            group: group.unwrap_or(0) as u8,
            l2b: l2b.unwrap_or(0) as u8,
            span,
        },
    })
}

impl UnresolvedOperand {
    fn matches_endpoint(&self, endpoint: &MvEndpoint) -> bool {
        // The official assembler interprets a bare `$lc` as `$lc@.0`.
        let may_omit_l2b = !self.has_group && !self.has_l2b;
        self.memory == endpoint.memory
            && self.has_group == (endpoint.group == UnitSelector::Named)
            && (self.has_l2b == (endpoint.l2b == UnitSelector::Named) || may_omit_l2b)
    }
}

fn format_endpoint(endpoint: &MvEndpoint) -> String {
    let unit = match (endpoint.group, endpoint.l2b) {
        (UnitSelector::Named, UnitSelector::Named) => "@g.l",
        (UnitSelector::Named, _) => "@g",
        (_, UnitSelector::Named) => "@.l",
        _ => "",
    };
    format!("${}{}{unit}", if endpoint.memory == Memory::L2bm { "l" } else { "" }, endpoint.memory.letters())
}
