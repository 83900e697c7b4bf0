//! One expression of a PE instruction: an opcode and its operands [SDM 3.6].

use super::error::{ParseResult, SyntaxError, parse_token};
use super::literal::{parse_bounded, parse_immediate, parse_natural};
use super::opcode::Opcode;
use super::operand::parse_length;
use super::operand_parser::{AllowedModifiers, OperandParser, reject_suffix};
use super::transfer::parse_transfer;
use crate::isa::{AluFunction, AluOp, Conversion, Expression, Length, MatrixPort, MatrixRegister, MauOp, Op};
use crate::number::Precision;
use crate::source::RuleId;
use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::tag;
use nom::character::complete::char;
use nom::combinator::value;
use nom::sequence::preceded;

/// Parses the operands of an opcode that executes on a unit. `suffix` is the rest of the opcode token after
/// the mnemonic.
pub fn parse_expression<'a>(
    parser: &mut OperandParser<'a>,
    opcode: Opcode,
    suffix: &'a str,
) -> Result<Expression, SyntaxError<'a>> {
    let op = match opcode {
        Opcode::Alu { op, sources } => Op::Alu(parse_alu(parser, op, sources, suffix)?),
        Opcode::Mau(op) => Op::Mau(parse_mau(parser, op, suffix)?),
        Opcode::MatrixWrite(precision) => Op::MatrixWrite(parse_matrix_write(parser, precision, suffix)?),
        Opcode::MatrixRead(precision) => Op::MatrixRead(parse_matrix_read(parser, precision, suffix)?),
        _ => parse_transfer(parser, opcode, suffix)?,
    };
    Ok(parser.take_expression(op))
}

fn parse_alu<'a>(
    parser: &mut OperandParser<'a>,
    mut op: AluOp,
    source_count: usize,
    suffix: &'a str,
) -> Result<AluOp, SyntaxError<'a>> {
    match &mut op.function {
        AluFunction::Bfn(length) | AluFunction::Bfe(length) if op.precision == Precision::Half => {
            *length = parse_mantissa_length(suffix)?;
        }
        AluFunction::Bfn(_) => reject_suffix(suffix)?,
        AluFunction::Imm(immediate) => {
            parser.parse_flush(suffix)?;
            let token = parser.tokens.next_immediate_token()?;
            (immediate.word, op.precision, op.unsigned) = parse_immediate(token)?;
            if op.unsigned && token.contains('+') {
                let warning = SyntaxError::from_nonstandard_form(token, "a sign in an unsigned immediate");
                parser.tokens.warnings.push(warning.with_replacement(token.replace('+', "")));
            }
        }
        _ => parser.parse_flush(suffix)?,
    }
    for index in 0..source_count {
        let conversion = Some(Conversion::Round);
        parser.parse_source(AllowedModifiers { negate: false, conversion, first_alu_source: index == 0 })?;
    }
    parser.parse_destinations(true)?;
    Ok(op)
}

fn parse_mantissa_length(suffix: &str) -> Result<u8, SyntaxError<'_>> {
    let expected = "the mantissa length to keep, `/6` to `/9`";
    match parse_token(suffix, expected, preceded(char('/'), parse_natural))? {
        length @ 6..=9 => Ok(length as u8),
        _ => Err(SyntaxError::from_message(suffix, "the mantissa length to keep must be 6 to 9")),
    }
}

fn parse_mau<'a>(
    parser: &mut OperandParser<'a>,
    mut op: MauOp,
    suffix: &'a str,
) -> Result<MauOp, SyntaxError<'a>> {
    parser.parse_flush(suffix)?;
    if op.form.uses_matrix() {
        let token = parser.tokens.next_token("a matrix register")?;
        let expected = "the matrix register `$lx` or `$ly`";
        let register = parse_token(token, expected, preceded(tag("$l"), parse_matrix_register))?;
        op.matrix = Some((register, parser.get_span(token)));
    }
    for &port in op.form.get_ports() {
        let conversion = op.get_allowed_conversion(port);
        parser.parse_source(AllowedModifiers { negate: true, conversion, first_alu_source: false })?;
    }
    parser.parse_destinations(true)?;
    Ok(op)
}

fn parse_matrix_write<'a>(
    parser: &mut OperandParser<'a>,
    precision: Precision,
    suffix: &'a str,
) -> Result<MatrixPort, SyntaxError<'a>> {
    reject_suffix(suffix)?;
    let conversion = Some(if precision == Precision::Half { Conversion::Round } else { Conversion::Extend });
    parser.parse_source(AllowedModifiers { negate: true, conversion, first_alu_source: false })?;
    parse_matrix_port(parser, precision)
}

fn parse_matrix_read<'a>(
    parser: &mut OperandParser<'a>,
    precision: Precision,
    suffix: &'a str,
) -> Result<MatrixPort, SyntaxError<'a>> {
    parser.parse_flush(suffix)?;
    let port = parse_matrix_port(parser, precision)?;
    if precision == Precision::Half && !port.double_long {
        let token = parser.get_text(port.span);
        let error = SyntaxError::from_message(token, "`hmread` reads two columns in each cycle");
        return Err(error.with_replacement(token.replacen('$', "$l", 1)));
    }
    parser.parse_destinations(false)?;
    Ok(port)
}

fn parse_matrix_port<'a>(
    parser: &mut OperandParser<'a>,
    precision: Precision,
) -> Result<MatrixPort, SyntaxError<'a>> {
    let token = parser.tokens.next_token("a matrix register")?;
    let start = parse_bounded(16, RuleId::MatrixAddressRange, "a matrix row or column");
    let (length, side, start) =
        parse_token(token, "a matrix operand such as `$lx0`", (parse_length, parse_matrix_register, start))?;
    let double_long = length == Length::DoubleLong;
    if length == Length::Word || double_long && precision != Precision::Half {
        let message = "a matrix operand is `$lx` or `$ly`, or for halves `$llx` or `$lly`";
        return Err(SyntaxError::from_message(token, message));
    }
    Ok(MatrixPort { side, precision, start: start as u8, double_long, span: parser.get_span(token) })
}

fn parse_matrix_register(input: &str) -> ParseResult<'_, MatrixRegister> {
    alt((value(MatrixRegister::X, char('x')), value(MatrixRegister::Y, char('y')))).parse(input)
}
