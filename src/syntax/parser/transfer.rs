//! Parses L1BM and L2BM transfer expressions [SDM 3.6.7, 3.6.8].

use super::error::{ParseResult, SyntaxError, get_consumed, parse_token};
use super::literal::{check_alignment, parse_bounded, parse_list};
use super::opcode::Opcode;
use super::operand::parse_length;
use super::operand_parser::{AllowedModifiers, OperandParser, reject_suffix};
use crate::isa::{
    Address, Conversion, DarLoad, Destination, Gather, L1bSet, L1bmLayout, L1bmPort, L2BM_FORMS,
    L2bmTransfer, Memory, Multicast, Op, Reduction, UpTransfer,
};
use crate::number::Precision;
use crate::source::{RuleId, Span};
use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::character::complete::{char, one_of};
use nom::combinator::{opt, rest};

use nom::sequence::preceded;

/// Parses the operands of any opcode that is not an ALU, MAU or matrix opcode.
pub fn parse_transfer<'a>(
    parser: &mut OperandParser<'a>,
    opcode: Opcode,
    suffix: &'a str,
) -> Result<Op, SyntaxError<'a>> {
    match opcode {
        Opcode::L1bm(layout) => parse_l1bm_copy(parser, layout, suffix),
        Opcode::L1bmReduce { layout, reduction, round } => {
            reject_suffix(suffix)?;
            let conversion = (reduction.precision == Precision::Single).then_some(Conversion::Extend);
            parser.parse_source(AllowedModifiers { conversion, ..AllowedModifiers::default() })?;
            Ok(Op::Up(UpTransfer {
                port: parse_l1bm_port(parser, layout, 0)?,
                gather: Gather::Reduce { reduction, round },
            }))
        }
        Opcode::L2bm(name, reduction) => parse_l2bm_transfer(parser, name, reduction, suffix).map(Op::L2bm),
        Opcode::Multicast => parse_multicast(parser, suffix).map(Op::Multicast),
        Opcode::DarLoad => reject_suffix(suffix).and_then(|()| parse_dar_load(parser)).map(Op::DarLoad),
        Opcode::DarWrite => reject_suffix(suffix).map(|()| Op::DarWrite),
        _ => Err(SyntaxError::new(
            RuleId::MvAlone,
            parser.tokens.opcode,
            "an MV statement must be alone on its line",
        )),
    }
}

fn parse_l1bm_copy<'a>(
    parser: &mut OperandParser<'a>,
    layout: L1bmLayout,
    suffix: &'a str,
) -> Result<Op, SyntaxError<'a>> {
    let sender = preceded(char('@'), parse_bounded(16, RuleId::MabRange, "the sending MAB"));
    let shift = (one_of("+-"), parse_bounded(256, RuleId::MabRange, "the shift"));
    let (sender, shift, suffix) = parse_token(suffix, "a suffix", (opt(sender), opt(shift), rest))?;
    let starts_in_l1bm = (parse_length, char('b'), one_of("i0123456789")).parse(parser.tokens.rest()).is_ok();
    let is_up = match layout {
        L1bmLayout::Distribute if sender.is_none() => !starts_in_l1bm,
        L1bmLayout::Mab16 | L1bmLayout::Mab4 if shift.is_none() => sender.is_some(),
        L1bmLayout::Pe if sender.is_none() && shift.is_none() => false,
        _ => {
            return Err(SyntaxError::from_message(
                parser.tokens.opcode,
                "only `l1bmm` and `l1bmm4` take `@MAB`, and only `l1bmd` takes a shift",
            ));
        }
    };
    let shift =
        shift.map_or(0, |(sign, amount)| if sign == '+' { amount % 16 } else { (256 - amount) % 16 }) as u8;
    if is_up {
        reject_suffix(suffix)?;
        parser.parse_source(AllowedModifiers::default())?;
        let gather = Gather::Copy(sender.unwrap_or(0) as u8);
        return Ok(Op::Up(UpTransfer { port: parse_l1bm_port(parser, layout, shift)?, gather }));
    }
    if !starts_in_l1bm && layout != L1bmLayout::Pe && !parser.tokens.rest().is_empty() {
        let error =
            SyntaxError::from_message(parser.tokens.opcode, "a transfer to L1BM must name the sending MAB");
        return Err(error.with_replacement(format!("{}@0", get_consumed(parser.tokens.opcode, suffix))));
    }
    parser.parse_flush(suffix)?;
    let port = parse_l1bm_port(parser, layout, shift)?;
    parser.parse_destinations(false)?;
    let is_narrow = |destination: &&Destination| {
        destination.get_memory().is_some() && destination.get_bus_lanes(1).is_empty()
    };
    match parser.destinations().iter().find(is_narrow) {
        Some(narrow) if port.double_long => Err(SyntaxError::from_message(
            parser.get_text(narrow.span),
            "a `$llb` transfer needs a double long destination, or T",
        )),
        _ => Ok(Op::Down(port)),
    }
}

fn parse_l1bm_address(input: &str) -> ParseResult<'_, u32> {
    parse_bounded(Memory::L1bm.address_count(), RuleId::L1bmAddressRange, "an L1BM address")(input)
}

pub fn parse_l2bm_address(input: &str) -> ParseResult<'_, u32> {
    preceded(
        tag("$lc"),
        parse_bounded(Memory::L2bm.address_count(), RuleId::L2bmAddressRange, "an L2BM address"),
    )
    .parse(input)
}

fn parse_l1bm_port<'a>(
    parser: &mut OperandParser<'a>,
    layout: L1bmLayout,
    shift: u8,
) -> Result<L1bmPort, SyntaxError<'a>> {
    let token = parser.tokens.next_token("an L1BM operand")?;
    let address = alt((parse_l1bm_address.map(Some), char('i').map(|_| None)));
    let (prefix, address) = parse_token(
        token,
        "an L1BM operand such as `$lb0` or `$lbi`",
        (alt((tag("$lb"), tag("$llb"))), address),
    )?;
    let span = parser.get_span(token);
    let port = L1bmPort { layout, address: address.map(Address), double_long: prefix == "$llb", shift, span };
    match (layout, address) {
        (L1bmLayout::Distribute, _) if port.double_long => {
            Err(SyntaxError::from_message(token, "`l1bmd` moves one long word for each PE"))
        }
        (L1bmLayout::Pe, None) => Err(SyntaxError::new(
            RuleId::TurnaroundLayout,
            token,
            "`l1bmp` cannot read the turnaround register",
        )),
        _ => check_alignment(
            RuleId::L1bmAlignment,
            token,
            "this L1BM address",
            address.unwrap_or(0),
            port.get_stride(),
        )
        .map(|()| port),
    }
}

/// The `$lb` operand of an L2BM expression.
fn parse_l1bm_operand<'a>(
    parser: &mut OperandParser<'a>,
    alignment: u32,
) -> Result<(Address, Span), SyntaxError<'a>> {
    let token = parser.tokens.next_token("an L1BM operand")?;
    let address =
        parse_token(token, "an L1BM operand such as `$lb0`", preceded(tag("$lb"), parse_l1bm_address))?;
    check_alignment(RuleId::L1bmAlignment, token, "this L1BM address", address, alignment)?;
    Ok((Address(address), parser.get_span(token)))
}

fn parse_l2bm_operand<'a>(
    parser: &mut OperandParser<'a>,
    alignment: u32,
) -> Result<(Address, Span), SyntaxError<'a>> {
    let token = parser.tokens.next_token("an L2BM operand")?;
    let address = parse_token(token, "an L2BM operand such as `$lc0`", parse_l2bm_address)?;
    check_alignment(RuleId::L2bmAlignment, token, "this L2BM address", address, alignment)?;
    Ok((Address(address), parser.get_span(token)))
}

fn parse_l2bm_transfer<'a>(
    parser: &mut OperandParser<'a>,
    name: &str,
    reduction: Option<Reduction>,
    suffix: &'a str,
) -> Result<L2bmTransfer, SyntaxError<'a>> {
    let is_down = parser.tokens.rest().starts_with("$lc");
    let forms = L2BM_FORMS.iter().filter(|form| form.name == name);
    let form =
        forms.max_by_key(|form| form.down == is_down).expect("every L2BM opcode has a row in L2BM_FORMS");
    let set = parse_token(suffix, "a set of L1Bs such as `@3`, `@0/1` or `@[0,1]`", opt(parse_l1b_set))?;
    if !form.takes_set && set.is_some_and(|set| set.free != 7) {
        return Err(SyntaxError::new(RuleId::L1bSet, suffix, "this transfer always involves all eight L1Bs")
            .with_replacement(""));
    }
    let set = set.unwrap_or(L1bSet::ALL);
    if !form.down && !form.reduces && form.takes_set && set.free != 0 {
        return Err(SyntaxError::new(RuleId::L1bSet, parser.tokens.opcode, "`l2bm` copies from one L1B")
            .with_replacement("l2bm@0"));
    }
    let source = if form.down { Some(parse_l2bm_operand(parser, form.get_l2bm_stride())?) } else { None };
    let (l1bm, l1bm_span) = parse_l1bm_operand(parser, form.l1bm_stride)?;
    let (l2bm, l2bm_span) = source.map_or_else(|| parse_l2bm_operand(parser, form.get_l2bm_stride()), Ok)?;
    Ok(L2bmTransfer { form, set, reduction, l1bm, l2bm, l1bm_span, l2bm_span })
}

fn parse_multicast<'a>(
    parser: &mut OperandParser<'a>,
    suffix: &'a str,
) -> Result<Multicast, SyntaxError<'a>> {
    let senders = parse_token(suffix, "the sending L1Bs, such as `@3`, `@0/1` or `@[0,1]`", parse_l1b_set)?;
    if senders.free == 7 {
        return Err(SyntaxError::new(
            RuleId::L1bSet,
            suffix,
            "if all eight L1Bs send, none is left to receive",
        ));
    }
    let (from, from_span) = parse_l1bm_operand(parser, Multicast::STRIDE)?;
    let (to, to_span) = parse_l1bm_operand(parser, Multicast::STRIDE)?;
    Ok(Multicast { senders, from, to, from_span, to_span })
}

fn parse_dar_load<'a>(parser: &mut OperandParser<'a>) -> Result<DarLoad, SyntaxError<'a>> {
    let token = parser.tokens.next_token("an L2BM operand")?;
    let l2b = preceded(tag("@."), parse_bounded(2, RuleId::Syntax, "the L2B"));
    let (l2bm, l2b) = parse_token(token, "an L2BM operand such as `$lc0@.0`", (parse_l2bm_address, l2b))?;
    check_alignment(RuleId::L2bmAlignment, token, "this L2BM address", l2bm, 64)?;
    let entry = preceded(
        tag("$dar"),
        parse_bounded(Memory::Dar.address_count(), RuleId::Syntax, "an entry of the DAR"),
    );
    let dar =
        parse_token(parser.tokens.next_token("an entry of the DAR")?, "an entry such as `$dar0`", entry)?;
    Ok(DarLoad { l2bm: Address(l2bm), l2b: l2b as u8, dar: Address(dar) })
}

fn parse_l1b_set(input: &str) -> ParseResult<'_, L1bSet> {
    let l1b = parse_bounded(8, RuleId::L1bSet, "an L1B");
    let (input, _) = char('@')(input)?;
    let (rest, list) = opt(parse_list(l1b)).parse(input)?;
    let Some(list) = list else {
        let (rest, (base, free)) = (l1b, opt(preceded(char('/'), l1b))).parse(input)?;
        return Ok((rest, L1bSet { base: base as u8, free: free.unwrap_or(0) as u8 }));
    };
    let set = L1bSet {
        base: list[0] as u8,
        free: list.iter().fold(0, |free, member| free | member ^ list[0]) as u8,
    };
    if set.iter().all(|member| list.contains(&(member as u32))) {
        return Ok((rest, set));
    }
    let members: Vec<String> = set.iter().map(|member| member.to_string()).collect();
    let error = SyntaxError::new(
        RuleId::L1bSet,
        get_consumed(input, rest),
        "a set of L1Bs must be all those that agree in some bits of their number",
    );
    Err(error.with_replacement(format!("[{}]", members.join(","))).into())
}
