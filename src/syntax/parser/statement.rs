//! Parses one line of code. No state carries over, so lines can be parsed in any order.

use super::error::{SyntaxError, parse_token};
use super::expression::parse_expression;
use super::literal::{parse_bounded, parse_tag};
use super::opcode::{Opcode, parse_opcode};
use super::operand_parser::{OperandParser, reject_suffix};
use super::token::TokenCursor;
use super::{debug, invalid_input, mv};
use crate::isa::{Instruction, Mask, Memory, StatementKind, Tag};
use crate::source::RuleId;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_while};
use nom::character::complete::char;
use nom::combinator::opt;
use nom::sequence::preceded;
use smallvec::SmallVec;

/// The maximum length of the code on one line. A `d set` of a whole L2BM needs half of this length.
pub const MAX_LINE_BYTES: usize = 1 << 20;
/// The maximum number of expressions that are parsed on one line. There are only ten kinds of expression, so
/// a line that exceeds this limit is invalid.
const MAX_EXPRESSIONS_PER_LINE: usize = 16;

pub enum ParsedLine<'a> {
    Statement(StatementKind),
    /// A `mask` statement. `None` disables masking.
    MaskSetting(Option<MaskSetting<'a>>),
    Quit,
}

/// The parsed line and its warnings, or the errors of the line.
pub type LineResult<'a> = Result<(ParsedLine<'a>, Vec<SyntaxError<'a>>), Vec<SyntaxError<'a>>>;

/// The arguments of a `mask` statement.
#[derive(Clone, Copy)]
pub struct MaskSetting<'a> {
    mask: Mask,
    /// One letter for each memory that the mask applies to.
    letters: &'a str,
}

/// The expressions of a line that have been parsed so far.
#[derive(Default)]
struct LineBuilder<'a> {
    instruction: Instruction,
    /// The opcode token of a `nop`, and its count if it has one.
    nop: Option<(&'a str, Option<u32>)>,
    /// The opcode token of a `wait`.
    wait: Option<&'a str>,
    mv: Option<StatementKind>,
    warnings: Vec<SyntaxError<'a>>,
}

/// Parses `code`, a non-empty slice of `text` without a comment or surrounding whitespace.
pub fn parse_line<'a>(text: &'a str, code: &'a str) -> LineResult<'a> {
    if code.len() > MAX_LINE_BYTES {
        let message = format!("a line may have at most {MAX_LINE_BYTES} bytes of code");
        return Err(vec![SyntaxError::new(RuleId::Limit, &code[..0], message)]);
    }
    parse_statement(text, code).map_err(|errors| {
        let root_cause = invalid_input::detect_foreign_syntax(code)
            .or_else(|| invalid_input::find_invalid_character(code))
            .or_else(|| detect_upper_case(code));
        root_cause.map_or(errors, |error| vec![error])
    })
}

fn parse_statement<'a>(text: &'a str, code: &'a str) -> LineResult<'a> {
    let is_instruction = !matches!(
        code.as_bytes(),
        b"d" | [b'c' | b'd' | b'r', b' ' | b'\t', ..]
            | [b'm', b'a', b's', b'k', ..]
            | [b'q', b'u', b'i', b't', ..]
    );
    if is_instruction {
        return parse_instruction(text, code);
    }
    let mut tokens = TokenCursor::new(code.strip_suffix(';').unwrap_or(code).trim_ascii_end());
    let parsed = parse_control_statement(&mut tokens).map_err(|error| vec![error])?;
    if code.ends_with(';') {
        let warning =
            SyntaxError::from_nonstandard_form(&code[code.len() - 1..], "a `;` after this statement");
        tokens.warnings.push(warning.with_replacement(""));
    }
    Ok((parsed, tokens.warnings))
}

/// Parses a statement that emits no instruction.
fn parse_control_statement<'a>(tokens: &mut TokenCursor<'a>) -> Result<ParsedLine<'a>, SyntaxError<'a>> {
    let parsed = match tokens.opcode {
        "c" => ParsedLine::Statement(StatementKind::HostCommand(parse_host_command(tokens)?)),
        "d" | "r" => ParsedLine::Statement(debug::parse_statement(tokens, debug::Dialect::Official)?),
        opcode if opcode.starts_with("mask") => ParsedLine::MaskSetting(parse_mask_statement(tokens)?),
        opcode => parse_token(opcode, "an opcode", tag("quit")).map(|_| ParsedLine::Quit)?,
    };
    tokens.expect_end()?;
    Ok(parsed)
}

fn parse_mask_statement<'a>(
    tokens: &mut TokenCursor<'a>,
) -> Result<Option<MaskSetting<'a>>, SyntaxError<'a>> {
    let opcode =
        (tag("mask"), opt(alt((tag("ll"), tag("l")))), take_while(|letter| "rstmnk".contains(letter)));
    let (_, length, letters) = parse_token(tokens.opcode, "`mask`", opcode)?;
    let expected = "a mask entry";
    let entry = parse_token(
        tokens.next_token(expected)?,
        expected,
        parse_bounded(32, RuleId::MaskEntryRange, expected),
    )?;
    let mask = Mask { entry: entry as u8, double_long: length == Some("ll") };
    Ok((entry != 0).then_some(MaskSetting { mask, letters }))
}

/// Parses a line such as `c 0 0 i10 i00 0 000022000 001 0000000000000000`, which PFN's compiler emits.
/// Returns the third field, the raised tag. The meaning of the other fields is unknown.
fn parse_host_command<'a>(tokens: &mut TokenCursor<'a>) -> Result<Tag, SyntaxError<'a>> {
    let expected = "a tag as its third field";
    tokens.next_token(expected)?;
    tokens.next_token(expected)?;
    let raised_tag = parse_token(tokens.next_token(expected)?, "a tag such as `i10`", parse_tag)?;
    let mut payload = None;
    while !tokens.rest().is_empty() {
        payload = Some(tokens.next_token("a field")?);
    }
    if let Some(payload) =
        payload.filter(|field| field.len() >= 16 && field.bytes().any(|digit| digit != b'0'))
    {
        let message = "vsmdb only raises the tag of a `c` line, and does not store this payload";
        tokens.warnings.push(SyntaxError::new(RuleId::NonstandardSyntax, payload, message));
    }
    Ok(raised_tag)
}

fn parse_instruction<'a>(text: &'a str, code: &'a str) -> LineResult<'a> {
    let mut builder = LineBuilder::default();
    // The official assembler accepts one `;` before the first expression, and one after the last.
    let inner = code.strip_prefix(';').unwrap_or(code);
    let inner = inner.strip_suffix(';').unwrap_or(inner);
    let mut parts: SmallVec<&str, MAX_EXPRESSIONS_PER_LINE> = SmallVec::new();
    let mut has_empty_part = false;
    for part in inner.split(';').map(str::trim_ascii) {
        if part.is_empty() {
            has_empty_part = true;
        } else if parts.len() == MAX_EXPRESSIONS_PER_LINE {
            return Err(vec![SyntaxError::new(
                RuleId::IssueGroup,
                code,
                "a line can use each unit only once",
            )]);
        } else {
            parts.push(part);
        }
    }
    if parts.is_empty() {
        return Err(vec![SyntaxError::from_message(code, "expected an expression beside `;`")]);
    }
    if has_empty_part {
        let warning = SyntaxError::from_nonstandard_form(code, "an empty expression between two `;`");
        builder.warnings.push(warning.with_replacement(parts.join("; ")).with_help("remove the extra `;`"));
    }
    builder.instruction.expressions.reserve_exact(parts.len());
    let is_alone = parts.len() == 1;
    let errors: Vec<SyntaxError> = parts
        .iter()
        .filter_map(|part| builder.add_expression(OperandParser::new(text, part), is_alone).err())
        .collect();
    if !errors.is_empty() {
        return Err(errors);
    }
    let warnings = std::mem::take(&mut builder.warnings);
    let kind = builder.into_statement(is_alone).map_err(|error| vec![error])?;
    Ok((ParsedLine::Statement(kind), warnings))
}

impl<'a> LineBuilder<'a> {
    fn add_expression(
        &mut self,
        mut parser: OperandParser<'a>,
        is_alone: bool,
    ) -> Result<(), SyntaxError<'a>> {
        let token = parser.tokens.opcode;
        let (opcode, suffix) = parse_opcode(token)?;
        let is_repeated = match opcode {
            Opcode::Nop => self.nop.is_some(),
            Opcode::Noforward => self.instruction.noforward,
            Opcode::Wait => self.wait.is_some(),
            _ => false,
        };
        if is_repeated {
            return Err(SyntaxError::new(
                RuleId::IssueGroup,
                token,
                format!("a line can have only one `{token}`"),
            ));
        }
        match opcode {
            Opcode::Nop => {
                let count =
                    preceded(char('/'), parse_bounded(u32::MAX, RuleId::Limit, "the count of a `nop`"));
                self.nop = Some((token, parse_token(suffix, "a count such as `/2`", opt(count))?));
            }
            Opcode::Noforward => {
                reject_suffix(suffix)?;
                self.instruction.noforward = true;
            }
            Opcode::Wait => {
                reject_suffix(suffix)?;
                self.instruction.wait = Some(parse_wait_tag(parser.tokens.next_token("a tag")?)?);
                self.wait = Some(token);
            }
            Opcode::MvNop if is_alone => {
                reject_suffix(suffix)?;
                self.mv = Some(StatementKind::MvNop);
            }
            Opcode::Mv(name, reduction) if is_alone => {
                self.mv = Some(StatementKind::Mv(Box::new(mv::parse_statement(
                    &mut parser,
                    name,
                    reduction,
                    suffix,
                )?)));
            }
            _ => self.instruction.expressions.push(parse_expression(&mut parser, opcode, suffix)?),
        }
        parser.tokens.expect_end()?;
        self.warnings.append(&mut parser.tokens.warnings);
        Ok(())
    }

    fn into_statement(self, is_alone: bool) -> Result<StatementKind, SyntaxError<'a>> {
        let LineBuilder { instruction, nop, wait, mv, .. } = self;
        let has_work = instruction.noforward || !instruction.expressions.is_empty();
        match (mv, nop, wait) {
            (Some(mv), ..) => Ok(mv),
            (_, Some((token, Some(_))), _) if !is_alone => {
                Err(SyntaxError::new(RuleId::IssueNop, token, "`nop/N` must be alone on its line"))
            }
            (_, Some((token, _)), _) if has_work => {
                Err(SyntaxError::new(RuleId::IssueNop, token, "only `wait` can share a line with `nop`"))
            }
            (_, Some((_, count)), _) => {
                Ok(StatementKind::Nop { count: count.unwrap_or(1), wait: instruction.wait })
            }
            (_, None, Some(token)) if !has_work => {
                let error =
                    SyntaxError::new(RuleId::WaitAlone, token, "`wait` needs another expression on its line");
                Err(error.with_replacement("nop; wait"))
            }
            _ => Ok(StatementKind::Instruction(instruction)),
        }
    }
}

fn parse_wait_tag(token: &str) -> Result<Tag, SyntaxError<'_>> {
    let message = "a tag is `i` and two hexadecimal digits, from `i01` to `iff`";
    let tag = parse_token(token, "a tag", parse_tag).ok().filter(|tag| tag.0 != 0);
    tag.ok_or_else(|| SyntaxError::new(RuleId::WaitTag, token, message))
}

/// Returns an error if `code` would parse after conversion to lower case.
fn detect_upper_case(code: &str) -> Option<SyntaxError<'_>> {
    let is_upper = |character: char| character.is_ascii_uppercase();
    let token = &code[code.find(is_upper)?..=code.rfind(is_upper)?];
    let lower = code.to_ascii_lowercase();
    parse_statement(&lower, &lower).ok()?;
    Some(
        SyntaxError::from_message(token, "VSM is written in lower case")
            .with_replacement(token.to_ascii_lowercase()),
    )
}

impl MaskSetting<'_> {
    /// Sets the mask on the destinations of `instruction` that `self.letters` selects. An explicit write mask
    /// on any destination suspends the setting for the whole step [SDM 3.6.2.1].
    pub fn apply_to(self, instruction: &mut Instruction) {
        if instruction.iter_destinations().any(|destination| destination.has_explicit_mask) {
            return;
        }
        let get_letter =
            |memory: Memory| if memory == Memory::Mask { "k" } else { memory.get_port_memory().letters() };
        for destination in
            instruction.expressions.iter_mut().flat_map(|expression| &mut expression.destinations)
        {
            if destination.get_memory().is_some_and(|memory| self.letters.contains(get_letter(memory))) {
                destination.mask = Some(self.mask);
            }
        }
    }
}
