//! Prints operands, expressions and statements as VSM text that parses back to an equal value.
//!
//! A write mask from a `mask` statement is printed on its operand, so every line is self-contained. The
//! priority option of an MV statement is not printed, because the parser discards it.

use super::parser::{get_mask_suffix, parse_immediate};
use crate::isa::{
    ALU_FAMILIES, AluFunction, AluOp, Destination, Expression, Gather, Immediate, Input, Instruction, L1bSet,
    L1bmLayout, L1bmPort, Length, Level, MAU_FORMS, MatrixPort, MauOp, Memory, Mv, MvEndpoint, MvOperand, Op,
    Output, PePair, REDUCTIONS, Reduction, Region, Set, Source, StatementKind, UnitSelector, UpTransfer,
};
use crate::number::Precision;
use itertools::Itertools;

/// Formats `kind` as VSM text. Returns `None` for `StatementKind::Invalid`.
pub fn format_statement(kind: &StatementKind) -> Option<String> {
    Some(match kind {
        StatementKind::Instruction(instruction) => format_instruction(instruction),
        StatementKind::Nop { count: 1, wait: None } => "nop".to_owned(),
        StatementKind::Nop { wait: Some(tag), .. } => format!("nop; wait {tag}"),
        StatementKind::Nop { count, wait: None } => format!("nop/{count}"),
        StatementKind::Mv(mv) => format_mv(mv),
        StatementKind::MvNop => "mvnop".to_owned(),
        StatementKind::Get(get) => get.to_string(),
        StatementKind::Set(set) => format_set(set),
        // The meaning of the fields other than `tag` is unknown, so they get the values that PFN's compiler
        // emits.
        StatementKind::HostCommand(tag) => format!("c 0 0 {tag} i00 0 000022000 001 0000000000000000"),
        StatementKind::Invalid => return None,
    })
}

pub fn format_instruction(instruction: &Instruction) -> String {
    let mut parts: Vec<String> = instruction.expressions.iter().map(format_expression).collect();
    if instruction.noforward {
        parts.push("noforward".to_owned());
    }
    if let Some(tag) = instruction.wait {
        parts.push(format!("wait {tag}"));
    }
    parts.join("; ")
}

pub fn format_expression(expression: &Expression) -> String {
    let (mut leading, mut trailing) = (Vec::new(), Vec::new());
    match &expression.op {
        Op::Alu(op) => {
            if let AluFunction::Imm(immediate) = op.function {
                leading.push(format_immediate(immediate.word, op.precision, op.unsigned));
            }
        }
        Op::Mau(op) => leading.extend(op.matrix.map(|(side, _)| format!("$l{}", side.to_memory().letters()))),
        Op::MatrixWrite(port) => trailing.push(format_matrix_port(port)),
        Op::MatrixRead(port) => leading.push(format_matrix_port(port)),
        Op::Down(port) => leading.push(format_l1bm_port(port)),
        Op::Up(transfer) => trailing.push(format_l1bm_port(&transfer.port)),
        Op::L2bm(transfer) => {
            leading.extend([format!("$lb{}", transfer.l1bm), format!("$lc{}", transfer.l2bm)]);
            if transfer.form.down {
                leading.reverse();
            }
        }
        Op::Multicast(multicast) => leading.push(format!("$lb{} $lb{}", multicast.from, multicast.to)),
        Op::DarLoad(load) => leading.push(format!("$lc{}@.{} $dar{}", load.l2bm, load.l2b, load.dar)),
        Op::DarWrite => {}
    }
    let mut tokens = vec![format_opcode(expression)];
    tokens.extend(leading);
    tokens.extend(expression.sources.iter().map(format_source));
    tokens.extend(expression.destinations.iter().map(format_destination));
    tokens.extend(trailing);
    tokens.join(" ")
}

/// The first token of an expression: the mnemonic, its parameters and the zero-flush mask.
pub fn format_opcode(expression: &Expression) -> String {
    let opcode = format_op(&expression.op);
    match expression.flush {
        Some(mask) => format!("{opcode}{mask}"),
        None => opcode,
    }
}

/// Formats the mnemonic of `op` with its parameters, as in `hbfn/9` or `l1bmd+1`.
pub fn format_op(op: &Op) -> String {
    match op {
        Op::Alu(op) => format_alu_op(op),
        Op::Mau(op) => format_mau_op(op),
        Op::MatrixWrite(port) => format!("{}mwrite", port.precision.to_letter()),
        Op::MatrixRead(port) => format!("{}mread", port.precision.to_letter()),
        Op::Down(port) => format_l1bm_copy(port),
        Op::Up(transfer) => format_up_transfer(transfer),
        Op::L2bm(transfer) => {
            let set = if transfer.set == L1bSet::ALL { String::new() } else { format_l1b_set(transfer.set) };
            let reduction = transfer.reduction.map(format_reduction).unwrap_or_default();
            format!("{}{reduction}{set}", transfer.form.name)
        }
        Op::Multicast(multicast) => format!("l2bmi{}", format_l1b_set(multicast.senders)),
        Op::DarLoad(_) => "l2bmdars".to_owned(),
        Op::DarWrite => "l2bmdarw".to_owned(),
    }
}

pub fn format_source(source: &Source) -> String {
    source.format_with_modifiers(&match &source.input {
        Input::Region(region) => format_region(region),
        Input::Register(memory) => format!("${}", memory.letters()),
        Input::Fixed(input) => input.get_name().to_owned(),
    })
}

/// Formats `destination` with its effective write mask and the suffix that the mask requires.
pub fn format_destination(destination: &Destination) -> String {
    let mut text = match &destination.output {
        Output::Region(region) => format_region(region),
        Output::T => "$t".to_owned(),
        Output::Base(memory, length) => memory.format_operand(*length, ""),
        Output::Flags(entry) => format!("$omr{entry}"),
        Output::Nowrite => "$nowrite".to_owned(),
    };
    if let Some(mask) = destination.mask {
        text += &mask.to_string();
        text.extend(get_mask_suffix(destination.output, mask));
    }
    text
}

/// Formats `region` in the shortest of the forms `$lr0`, `$lr0v`, `$lr0v4` and `$lr[0,4,2,6]`.
pub fn format_region(region: &Region) -> String {
    let address_count = region.memory.address_count();
    let addresses = region.addresses.map(|address| address.0);
    let mut strides = addresses.array_windows().map(|[from, to]| (to + address_count - from) % address_count);
    let first = addresses[0];
    let address = match strides.all_equal_value() {
        Ok(0) => first.to_string(),
        Ok(stride) if stride == region.length.word_count() => format!("{first}v"),
        // A larger stride is a descending sequence, which reads better as a list.
        Ok(stride) if stride <= address_count / 2 => format!("{first}v{stride}"),
        _ => format!("[{}]", addresses.iter().join(",")),
    };
    let indirect = if region.t_indirect { "t" } else { "" };
    let madpe = region.madpe.map(|pe| format!("j{pe}")).unwrap_or_default();
    region.memory.format_operand(region.length, format_args!("{indirect}{address}{madpe}"))
}

pub fn format_mv(mv: &Mv) -> String {
    let reduction = mv.reduction.map(format_reduction).unwrap_or_default();
    let chunks = mv.chunks_per_entry.map(|count| format!("nd{count}")).unwrap_or_default();
    let tag = mv.tag.map(|tag| tag.to_string()).unwrap_or_default();
    let (from, to) = (format_mv_operand(&mv.from, &mv.mode.from), format_mv_operand(&mv.to, &mv.mode.to));
    format!("{}{reduction}/n{}{chunks}{tag} {from} {to}", mv.mode.name, mv.size)
}

/// Formats `word` as a literal of the type given by `precision` and `unsigned`. Falls back to `ui` if that
/// type cannot represent `word`, as for a NaN with a payload.
pub fn format_immediate(word: u32, precision: Precision, unsigned: bool) -> String {
    let literal = match (precision, unsigned) {
        (Precision::Single, _) => format!("f\"{}\"", format_float(f32::from_bits(word))),
        (Precision::Half, _) => {
            // Zero and infinity are rebiased like any other exponent: rounding keeps their mantissa bits.
            let magnitude = ((word & 0x7fff) << 14) + ((127 - 31) << 23);
            let value = match word & 0x7fff {
                0 => 0.0,
                0x7e00 => f32::INFINITY,
                _ => f32::from_bits(magnitude),
            };
            format!("h\"{}\"", format_float(if word & 0x8000 == 0 { value } else { -value }))
        }
        (Precision::Short, false) => format!("s\"{}\"", word as i16),
        (Precision::Short, true) => format!("us\"{:#x}\"", word as u16),
        (_, false) => format!("i\"{}\"", word.cast_signed()),
        (_, true) => format!("ui\"{word:#x}\""),
    };
    match parse_immediate(&literal) {
        Ok((parsed, ..)) if parsed == word => literal,
        _ => format!("ui\"{word:#x}\""),
    }
}

fn format_float(value: f32) -> String {
    match (value.is_nan(), value.is_sign_negative()) {
        (true, true) => "-nan".to_owned(),
        (true, false) => "nan".to_owned(),
        (false, _) => format!("{value:?}"),
    }
}

fn format_alu_op(op: &AluOp) -> String {
    // The table has a placeholder for each parameter that is not part of the mnemonic.
    let (function, mantissa_length) = match op.function {
        AluFunction::Imm(immediate) => (AluFunction::Imm(Immediate { word: 0, ..immediate }), None),
        AluFunction::Bfn(length) => (AluFunction::Bfn(9), Some(length)),
        AluFunction::Bfe(length) => (AluFunction::Bfe(9), Some(length)),
        function => (function, None),
    };
    let family = ALU_FAMILIES.iter().find(|family| family.function == function);
    let family = family.expect("every ALU function has a row in ALU_FAMILIES");
    if family.letters.is_empty() {
        return family.name.to_owned();
    }
    let mnemonic =
        format!("{}{}{}", if op.unsigned { "u" } else { "" }, op.precision.to_letter(), family.name);
    match mantissa_length.filter(|_| op.precision == Precision::Half) {
        Some(length) => format!("{mnemonic}/{length}"),
        None => mnemonic,
    }
}

fn format_mau_op(op: &MauOp) -> String {
    let (_, name, _) = MAU_FORMS[op.form as usize];
    let pair = match op.pair {
        Some(PePair::Upper) => "u",
        Some(PePair::Lower) => "d",
        None => "",
    };
    format!("{}{name}{pair}{}", op.precision.to_letter(), if op.round { "r" } else { "" })
}

fn format_reduction(reduction: Reduction) -> String {
    let row = REDUCTIONS.iter().find(|(operation, ..)| *operation == reduction.operation);
    let (_, name, _) = row.expect("every reduction has a row in REDUCTIONS");
    format!("{}{name}", reduction.precision.to_letter())
}

fn format_l1bm_copy(port: &L1bmPort) -> String {
    match (port.layout, port.shift) {
        (L1bmLayout::Pe, _) => "l1bmp".to_owned(),
        (L1bmLayout::Mab16, _) => "l1bmm".to_owned(),
        (L1bmLayout::Mab4, _) => "l1bmm4".to_owned(),
        (L1bmLayout::Distribute, 0) => "l1bmd".to_owned(),
        (L1bmLayout::Distribute, shift @ ..=8) => format!("l1bmd+{shift}"),
        (L1bmLayout::Distribute, shift) => format!("l1bmd-{}", 16 - shift),
    }
}

fn format_up_transfer(UpTransfer { port, gather }: &UpTransfer) -> String {
    match *gather {
        Gather::Copy(_) if port.layout == L1bmLayout::Distribute => format_l1bm_copy(port),
        Gather::Copy(sender) => format!("{}@{sender}", format_l1bm_copy(port)),
        Gather::Reduce { reduction, round } => {
            let name = if port.layout == L1bmLayout::Mab4 { "l1bmr4" } else { "l1bmr" };
            format!("{name}{}{}", format_reduction(reduction), if round { "r" } else { "" })
        }
    }
}

fn get_port_length(double_long: bool) -> Length {
    if double_long { Length::DoubleLong } else { Length::Long }
}

fn format_l1bm_port(port: &L1bmPort) -> String {
    let length = get_port_length(port.double_long);
    match port.address {
        Some(address) => Memory::L1bm.format_operand(length, address),
        None => Memory::L1bm.format_operand(length, "i"),
    }
}

fn format_matrix_port(port: &MatrixPort) -> String {
    port.side.to_memory().format_operand(get_port_length(port.double_long), port.start)
}

fn format_l1b_set(L1bSet { base, free }: L1bSet) -> String {
    if free == 0 { format!("@{base}") } else { format!("@{base}/{free}") }
}

fn format_mv_operand(operand: &MvOperand, endpoint: &MvEndpoint) -> String {
    let prefix = match endpoint.memory {
        _ if operand.indirect => "di",
        Memory::L2bm => "lc",
        memory => memory.letters(),
    };
    let unit = match (endpoint.group, endpoint.l2b) {
        (UnitSelector::Named, UnitSelector::Named) => format!("@{}.{}", operand.group, operand.l2b),
        (UnitSelector::Named, _) => format!("@{}", operand.group),
        (_, UnitSelector::Named) => format!("@.{}", operand.l2b),
        _ => String::new(),
    };
    format!("${prefix}{}{unit}", operand.address)
}

fn format_set(Set { target, payload }: &Set) -> String {
    let digits = payload.iter().format_with("", |word, write| write(&format_args!("{word:016x}")));
    match (target.memory, target.scope.get_coordinate(Level::Group)) {
        (Memory::Dram, Some(group)) => {
            format!("r {group} {:09x} {:03x} {digits}", target.address.0, payload.len())
        }
        _ => {
            let count = if target.length == Length::DoubleLong { payload.len() / 2 } else { payload.len() };
            format!("d set {target} {count} {digits}")
        }
    }
}
