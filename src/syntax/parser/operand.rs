//! Parses PE operands: sources, destinations and masks [SDM 3.6.1, 3.6.2].

use super::error::{ParseResult, SyntaxError, get_consumed, parse_token};
use super::literal::{check_alignment, parse_bounded, parse_list, parse_natural};
use crate::isa::{
    Address, Conversion, Destination, FixedInput, Input, Length, Mask, Memory, Output, Region, Source,
};
use crate::source::truncate_for_message;
use crate::source::{RuleId, Span};
use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_while_m_n};
use nom::character::complete::{char, one_of, space0};
use nom::combinator::{fail, opt, value};

use nom::sequence::preceded;

/// A PE operand, classified by whether it can be a source, a destination or both.
#[derive(Clone, Copy)]
enum PeOperand {
    Both(Input, Output),
    Input(Input),
    Output(Output),
}

const fn make_register_operand(memory: Memory) -> PeOperand {
    PeOperand::Input(Input::Register(memory))
}

const fn make_base_operand(memory: Memory, length: Length) -> PeOperand {
    PeOperand::Output(Output::Base(memory, length))
}

const T_OPERAND: PeOperand = PeOperand::Both(Input::Register(Memory::T), Output::T);

const NAMED_OPERANDS: [(&str, PeOperand); 12] = [
    ("$aluf", make_register_operand(Memory::Aluf)),
    ("$mauf", make_register_operand(Memory::Mauf)),
    ("$nowrite", PeOperand::Output(Output::Nowrite)),
    ("$t", T_OPERAND),
    ("$lt", T_OPERAND),
    ("$llt", T_OPERAND),
    ("$lbf", make_register_operand(Memory::Lbf)),
    ("$mreadf", make_register_operand(Memory::Mreadf)),
    ("$mb", make_base_operand(Memory::Lm0Base, Length::Word)),
    ("$nb", make_base_operand(Memory::Lm1Base, Length::Word)),
    ("$lmb", make_base_operand(Memory::Lm0Base, Length::Long)),
    ("$lnb", make_base_operand(Memory::Lm1Base, Length::Long)),
];

pub fn parse_source(token: &str, span: Span) -> Result<Source, SyntaxError<'_>> {
    let suffix = alt((value(Conversion::Extend, char('e')), value(Conversion::Round, char('r'))));
    let (sign, operand, conversion, mask) = parse_token(
        token,
        "a source",
        (opt(char('-')), parse_operand, opt(suffix), opt(preceded((space0, char('/')), parse_mask))),
    )?;
    let (PeOperand::Both(input, _) | PeOperand::Input(input)) = operand else {
        return Err(SyntaxError::from_message(
            token,
            format!("`{}` can only be a destination", truncate_for_message(token)),
        ));
    };
    if mask.is_some() {
        let help = "a write mask goes on a destination, and a zero-flush mask on the opcode";
        return Err(SyntaxError::from_message(token, "a source takes no mask").with_help(help));
    }
    Ok(Source { input, negate: sign.is_some(), conversion, span })
}

pub fn parse_destination<'a>(
    token: &'a str,
    span: Span,
    warnings: &mut Vec<SyntaxError<'a>>,
) -> Result<Destination, SyntaxError<'a>> {
    let write_mask = preceded((space0, char('/')), (parse_mask, opt(one_of("tp"))));
    let (operand, write_mask) = parse_token(token, "a destination", (parse_operand, opt(write_mask)))?;
    let (PeOperand::Both(_, output) | PeOperand::Output(output)) = operand else {
        let message = format!("`{}` can only be a source", truncate_for_message(token));
        return Err(SyntaxError::from_message(token, message));
    };
    if let Some((mask, suffix)) = write_mask {
        warnings.extend(check_write_mask(token, output, mask, suffix)?);
    }
    Ok(Destination {
        output,
        mask: write_mask.map(|(mask, _)| mask),
        has_explicit_mask: write_mask.is_some(),
        span,
    })
}

/// Fails if the mask lacks the suffix that it needs. Returns a warning if a mask or suffix has no effect.
fn check_write_mask(
    token: &str,
    output: Output,
    mask: Mask,
    suffix: Option<char>,
) -> Result<Option<SyntaxError<'_>>, SyntaxError<'_>> {
    if output == Output::Nowrite {
        return Ok(Some(SyntaxError::from_nonstandard_form(token, "a mask on `$nowrite`")));
    }
    let needed_suffix = get_mask_suffix(output, mask);
    if suffix == needed_suffix {
        return Ok(None);
    }
    let mut corrected = token.strip_suffix(['t', 'p']).unwrap_or(token).to_owned();
    corrected.extend(needed_suffix);
    let message = match needed_suffix {
        None => {
            let warning =
                SyntaxError::from_nonstandard_form(token, "a suffix on a mask that fits its destination");
            return Ok(Some(warning.with_replacement(corrected)));
        }
        Some('p') => {
            "a long mask on a double long word needs the suffix `p`, and lets the low long word through"
        }
        Some(_) => "a double-long mask on a shorter destination needs the suffix `t`",
    };
    Err(SyntaxError::new(RuleId::MaskWordLength, token, message).with_replacement(corrected))
}

/// Parses the text after the slash of a write mask or a zero-flush mask.
pub fn parse_mask(input: &str) -> ParseResult<'_, Mask> {
    let bits = take_while_m_n(4, 4, |c| c == '0' || c == '1');
    let pattern = bits.map(|bits: &str| bits.bytes().fold(1, |entry, bit| 2 * entry + u32::from(bit - b'0')));
    let entry = preceded(tag("imr"), parse_bounded(32, RuleId::MaskEntryRange, "a mask entry"));
    match alt(((opt(tag("ll")), pattern), preceded(char('$'), (opt(tag("ll")), entry)))).parse(input) {
        Ok((rest, (length, entry))) => Ok((rest, Mask { entry: entry as u8, double_long: length.is_some() })),
        Err(nom::Err::Error(_)) => {
            let error = SyntaxError::from_message(
                input,
                "expected a mask: a bit for each cycle, as in `/1000`, or an entry, as in `/$imr1`",
            );
            let entry = input.trim_start_matches('$').strip_prefix("omr").or(input.strip_prefix("imr"));
            Err(match entry {
                Some(entry) => error.with_replacement(format!("$imr{entry}")).into(),
                None => error.into(),
            })
        }
        Err(failure) => Err(failure),
    }
}

/// Parses the prefix `$`, `$l` or `$ll` into an access length.
pub fn parse_length(input: &str) -> ParseResult<'_, Length> {
    match input.as_bytes() {
        [b'$', b'l', b'l', ..] => Ok((&input[3..], Length::DoubleLong)),
        [b'$', b'l', ..] => Ok((&input[2..], Length::Long)),
        [b'$', ..] => Ok((&input[1..], Length::Word)),
        _ => fail().parse(input),
    }
}

/// Parses the letter of a GRF or LM.
pub fn parse_pe_memory(input: &str) -> ParseResult<'_, Memory> {
    let memory = match input.as_bytes().first() {
        Some(b'r') => Memory::Grf0,
        Some(b's') => Memory::Grf1,
        Some(b'm') => Memory::Lm0,
        Some(b'n') => Memory::Lm1,
        _ => return fail().parse(input),
    };
    Ok((&input[1..], memory))
}

fn parse_operand(input: &str) -> ParseResult<'_, PeOperand> {
    let region = parse_region.map(|region| PeOperand::Both(Input::Region(region), Output::Region(region)));
    alt((region, parse_named_operand, parse_flags_operand, |input| {
        Err(diagnose_unknown_operand(input).into())
    }))
    .parse(input)
}

fn parse_named_operand(input: &str) -> ParseResult<'_, PeOperand> {
    let fixed =
        FixedInput::ALL.into_iter().map(|fixed| (fixed.get_name(), PeOperand::Input(Input::Fixed(fixed))));
    let matched = NAMED_OPERANDS
        .into_iter()
        .chain(fixed)
        .find_map(|(name, operand)| Some((input.strip_prefix(name)?, operand)));
    matched.map_or_else(|| fail().parse(input), Ok)
}

fn parse_flags_operand(input: &str) -> ParseResult<'_, PeOperand> {
    let (rest, entry) = preceded(tag("$omr"), parse_natural).parse(input)?;
    if !(1..16).contains(&entry) {
        let message = "only the mask entries `$omr1` to `$omr15` can be written";
        return Err(SyntaxError::new(RuleId::OmrRange, get_consumed(input, rest), message).into());
    }
    Ok((rest, PeOperand::Output(Output::Flags(entry as u8))))
}

pub fn parse_region(input: &str) -> ParseResult<'_, Region> {
    let (rest, (length, memory, indirect)) = (parse_length, parse_pe_memory, opt(char('t'))).parse(input)?;
    let (rest, addresses) = match parse_addresses(rest, memory, length) {
        Err(nom::Err::Error(_)) if indirect.is_some() => (rest, [0; 4]),
        other => other?,
    };
    let (rest, madpe) =
        opt(preceded(char('j'), parse_bounded(4, RuleId::MadpeRange, "the PE after `j`"))).parse(rest)?;
    let token = get_consumed(input, rest);
    if indirect.is_some() && memory != Memory::Lm0 {
        return Err(SyntaxError::from_message(
            token,
            "only LM0 (`$mt`, `$lmt`, `$llmt`) can be addressed through T",
        )
        .into());
    }
    if madpe.is_some() && (indirect.is_some() || memory.get_base_register().is_none()) {
        return Err(SyntaxError::from_message(
            token,
            "`j` works on LM0 and LM1 only, and not together with `t`",
        )
        .into());
    }
    for (cycle, address) in addresses.into_iter().enumerate() {
        let description = if cycle == 0 { "the address" } else { "each address" };
        check_alignment(RuleId::PeAlignment, token, description, address, length.word_count())?;
    }
    let addresses = addresses.map(|address| Address(0).wrapping_add(address, memory));
    Ok((
        rest,
        Region { memory, length, addresses, t_indirect: indirect.is_some(), madpe: madpe.map(|pe| pe as u8) },
    ))
}

fn parse_addresses(input: &str, memory: Memory, length: Length) -> ParseResult<'_, [u32; 4]> {
    let description = if memory.get_base_register().is_some() { "an LM address" } else { "a GRF address" };
    let address = parse_bounded(memory.address_count(), RuleId::PeAddressRange, description);
    if input.starts_with('[') {
        let error =
            |token| SyntaxError::from_message(token, "a flat address is four numbers, as in `[0,2,4,6]`");
        return match parse_list(address).parse(input) {
            Ok((rest, list)) => Ok((rest, list.try_into().map_err(|_| error(get_consumed(input, rest)))?)),
            Err(nom::Err::Error(_)) => Err(error(input).into()),
            Err(failure) => Err(failure),
        };
    }
    let stride = preceded(char('v'), opt(parse_bounded(1 << 16, RuleId::PeAddressRange, "a stride")));
    let (rest, (start, stride)) = (address, opt(stride)).parse(input)?;
    let stride = stride.map_or(0, |stride| stride.unwrap_or(length.word_count()));
    Ok((rest, [0, 1, 2, 3].map(|cycle| start + cycle * stride)))
}

#[cold]
fn diagnose_unknown_operand(token: &str) -> SyntaxError<'_> {
    let quoted = truncate_for_message(token);
    let error = |message: String| SyntaxError::from_message(token, message);
    let is_operand = |text: &str| {
        matches!(
            alt((parse_region.map(drop), parse_named_operand.map(drop), parse_flags_operand.map(drop)))
                .parse(text),
            Ok(("", ()))
        )
    };
    let (lower, with_dollar) = (token.to_ascii_lowercase(), format!("${token}"));
    let name = token.split('/').next().unwrap_or(token);
    match token {
        _ if lower != token && is_operand(&lower) => {
            error("operands are written in lower case".to_owned()).with_replacement(lower)
        }
        _ if is_operand(&with_dollar) => {
            error("an operand starts with `$`".to_owned()).with_replacement(with_dollar)
        }

        _ if token.starts_with('-') => error("only a source can be negated".to_owned()),
        _ if token.contains('"') || token.parse::<f64>().is_ok() => {
            error("a constant cannot be an operand".to_owned())
                .with_help("make it with `imm` a line earlier, and read `$aluf`")
        }
        _ if token.starts_with("$imr") => {
            error("flags are written to `$omrN`; `/$imrN` masks with them".to_owned())
        }
        _ if matches!(
            (parse_length, one_of("bcxy"), one_of("i0123456789")).parse(token),
            Ok((_, (Length::Long | Length::DoubleLong, ..)))
        ) =>
        {
            error(format!("`{quoted}` is not a memory of the PE, so it cannot be this operand"))
        }
        _ if matches!((parse_length, parse_pe_memory).parse(name), Ok(("" | "v", _))) => {
            error(format!("`{quoted}` has no address"))
        }
        _ => {
            let names =
                NAMED_OPERANDS.iter().map(|(name, _)| *name).chain(FixedInput::ALL.map(FixedInput::get_name));
            let nearest = names
                .filter(|known| known.len() > 4 && name.len() < 16)
                .min_by_key(|known| strsim::osa_distance(known, name));
            let error = error(format!("there is no operand `{quoted}`"));
            match nearest.filter(|known| strsim::osa_distance(known, name) <= 2) {
                Some(known) => error.with_replacement(known),
                None => error,
            }
        }
    }
}

/// Returns the suffix (`t` or `p`) that `mask` requires if its length differs from that of `output`.
pub fn get_mask_suffix(output: Output, mask: Mask) -> Option<char> {
    match output {
        Output::T | Output::Flags(_) | Output::Nowrite => None,
        Output::Region(Region { length: Length::DoubleLong, .. }) => (!mask.double_long).then_some('p'),
        Output::Region(_) | Output::Base(..) => mask.double_long.then_some('t'),
    }
}
