//! One line of help for each opcode and operand of a statement.

use super::opcode_help::describe_opcode;
use crate::check::{describe_elements, format_cycles};
use crate::isa::{
    Access, AluFunction, AluOp, Conversion, Cycle, DarLoad, DebugTarget, Destination, Direction, Expression,
    FixedInput, Input, Lanes, Length, Mask, MatrixPort, MauOp, Memory, Mv, Op, Output, Region, Scope, Source,
    Statement, StatementKind, UnitSelector,
};
use crate::number::ValueType;
use crate::source::{SourceText, Span, format_count, format_list, locate_slice};

/// Maximum number of opcodes explained per statement. No legal line reaches this limit.
const MAX_EXPLAINED_OPCODES: usize = 16;

/// The source span of an opcode or operand, and its help text.
type Explanation = (Span, String);

/// Returns the span and help text of each opcode and operand of `statement`, from left to right.
pub fn explain_statement(source: &SourceText, statement: &Statement) -> Vec<Explanation> {
    let mut explanations = explain_opcodes(source, statement.span);
    match &statement.kind {
        StatementKind::Instruction(instruction) => {
            for expression in &instruction.expressions {
                explain_expression(source, statement, expression, &mut explanations);
            }
        }
        StatementKind::Mv(mv) => explanations
            .extend([explain_mv_operand(mv, Direction::Read), explain_mv_operand(mv, Direction::Write)]),
        StatementKind::Get(get) => explanations
            .push((statement.span, format!("prints {}; takes no step", describe_target(&get.target)))),
        StatementKind::Set(set) => explanations
            .push((statement.span, format!("sets {}; takes no step", describe_target(&set.target)))),
        StatementKind::HostCommand(tag) => {
            explanations.push((statement.span, format!("the host raises `{tag}`; takes no step")))
        }
        StatementKind::Nop { .. } | StatementKind::MvNop | StatementKind::Invalid => {}
    }
    explanations.sort_by_key(|(span, _)| span.start);
    explanations
}

/// Explains the opcodes in the text at `code`, so that a line with a parse error also has help. The span of a
/// `wait` includes its tag.
fn explain_opcodes(source: &SourceText, code: Span) -> Vec<Explanation> {
    let explain_opcode = |expression: &str| {
        let token = expression.split_ascii_whitespace().next()?;
        let mnemonic = token.split(|letter: char| !letter.is_ascii_alphanumeric()).next()?;
        let opcode = if mnemonic == "wait" { expression.trim_ascii() } else { token };
        Some((locate_slice(source.text(), opcode), describe_opcode(mnemonic)?))
    };
    source.slice(code).split(';').take(MAX_EXPLAINED_OPCODES).filter_map(explain_opcode).collect()
}

fn explain_expression(
    source: &SourceText,
    statement: &Statement,
    expression: &Expression,
    explanations: &mut Vec<Explanation>,
) {
    if let Some(flush) = expression.flush
        && let Some((_, help)) = explanations.iter_mut().find(|(span, _)| *span == expression.opcode_span)
    {
        help.push_str(&format!("; gives zero except {}", describe_mask(statement, flush)));
    }
    for operand in &expression.sources {
        explanations.push((operand.span, describe_source(operand)));
    }
    for destination in &expression.destinations {
        explanations.push((destination.span, describe_destination(statement, expression, destination)));
    }
    let operands =
        source.slice(Span { start: expression.opcode_span.end, ..expression.span }).trim_ascii_start();
    match expression.op {
        Op::Alu(AluOp { function: AluFunction::Imm(immediate), precision, unsigned }) => {
            let literal = operands.split([' ', '\t']).next().unwrap_or(operands);
            let bits = immediate.to_long_word();
            let hex = ValueType::Hex.format_long_word(bits);
            let values = ValueType::from_precision(precision, unsigned).format_long_word(bits);
            let help = format!("each long word becomes {hex}; as {}: {values}", describe_elements(precision));
            explanations.push((locate_slice(source.text(), literal), help));
        }
        Op::Mau(MauOp { matrix: Some((register, span)), .. }) => {
            explanations
                .push((span, format!("multiplies by {}, the same in every cycle", register.to_memory())));
        }
        Op::MatrixWrite(port) => explanations.push(explain_matrix_port(&port, Direction::Write)),
        Op::MatrixRead(port) => explanations.push(explain_matrix_port(&port, Direction::Read)),
        Op::DarLoad(DarLoad { l2bm, l2b, dar }) => {
            let help = format!(
                "reads {} long words from {l2bm} in L2B {l2b} of each group, for the DAR from entry {dar}",
                DarLoad::LONG_WORDS
            );
            explanations.push((locate_slice(source.text(), operands), help));
        }
        _ => expression.visit_accesses(|access| {
            if matches!(access.memory, Memory::L1bm | Memory::L2bm | Memory::Turnaround) {
                explanations.push((access.span, describe_transfer_operand(&access)));
            }
        }),
    }
}

pub fn describe_input(input: Input) -> String {
    match input {
        Input::Region(region) => format!("reads {}", describe_region(&region)),
        Input::Register(Memory::T) => "reads T: 128 bits, from the entry of each cycle".to_owned(),
        Input::Register(register) => {
            let unit = match register {
                Memory::Aluf => "the ALU",
                Memory::Mauf => "the MAU",
                Memory::Lbf => "L1BM",
                _ => "`mread`",
            };
            format!(
                "the 128 bits that {unit} gave in the same cycle of the last step, `nop` and `noforward` aside"
            )
        }
        Input::Fixed(fixed) => {
            let value = match fixed {
                FixedInput::L2bId => "the number of the L2B on the board, 0 to 7",
                FixedInput::L1bId => "the number of the L1B in its L2B, 0 to 7",
                FixedInput::MabId => "the number of the MAB in its L1B, 0 to 15",
                FixedInput::PeId => "the number of the PE in its L1B, 0 to 63",
                FixedInput::SubPeId => "the number of the PE in its MAB, 0 to 3",
                FixedInput::Msb1 => "only the top bit set",
            };
            format!("in every lane: {value}")
        }
    }
}

fn describe_source(source: &Source) -> String {
    let mut text = describe_input(source.input);
    text.push_str(match source.conversion {
        Some(Conversion::Extend) => "; extended to the next wider float",
        Some(Conversion::Round) => "; four singles rounded to halves",
        None => "",
    });
    text + if source.negate { "; negated" } else { "" }
}

fn describe_destination(statement: &Statement, expression: &Expression, destination: &Destination) -> String {
    let text = match destination.output {
        Output::Region(region) => format!("writes {}", describe_region(&region)),
        Output::T => "writes T: all 128 bits, to the entry of each cycle".to_owned(),
        Output::Base(memory, length) => {
            let word = if length == Length::Word { "first" } else { "second" };
            format!(
                "sets what is added to every {} address, from the low 12 bits of the {word} word",
                memory.get_port_memory()
            )
        }
        Output::Flags(entry) => {
            format!("writes the flags of each cycle to mask entry {entry}, for use as `/$imr{entry}`")
        }
        Output::Nowrite => {
            return format!(
                "stores nothing; the next step can read `{}`",
                expression.op.get_forwarding_register().unwrap_or(Memory::Aluf)
            );
        }
    };
    let Some(mask) = destination.mask else { return text };
    let origin = if destination.has_explicit_mask { "" } else { " (a `mask` statement)" };
    let remark = match destination.output {
        Output::Flags(_) => "; the others are cleared",
        _ if !destination.get_stored_lanes(Lanes::NONE, 1).is_empty() => "; the low long word always",
        _ => "",
    };
    format!("{text}; only {}{origin}{remark}", describe_mask(statement, mask))
}

fn describe_mask(statement: &Statement, mask: Mask) -> String {
    if !mask.is_variable() {
        return format!("in {}", format_cycles(statement.get_live_cycles(Some(mask))));
    }
    format!("where mask entry {} is set{}", mask.entry, if mask.double_long { ", word by word" } else { "" })
}

fn describe_region(region: &Region) -> String {
    let (memory, length) = (region.memory, region.length.get_name());
    let mut text = match region.addresses {
        [first, ..] if region.addresses == [first; 4] => {
            format!("{memory}: the {length} at {first} in all four cycles")
        }
        addresses => format!("{memory}: the {length}s at {}, one in each cycle", format_list(addresses)),
    };
    if region.t_indirect {
        text.push_str(", plus the second word of T");
    }
    match region.madpe {
        Some(0) => text + "; the next one in PE 0 of each MAB",
        Some(last) => text + &format!("; the next one in PEs 0 to {last} of each MAB"),
        None => text,
    }
}

fn explain_matrix_port(port: &MatrixPort, direction: Direction) -> Explanation {
    let iter_indices = |cycle| {
        (0..port.long_word_count()).map(move |long_word_index| port.get_row_or_column(cycle, long_word_index))
    };
    let indices = format_list(Cycle::ALL.into_iter().flat_map(iter_indices));
    let axis = if direction == Direction::Read { "columns" } else { "rows" };
    let count_per_cycle = if port.double_long { "two" } else { "one" };
    let (verb, register) = (get_verb(direction), port.side.to_memory());
    (port.span, format!("{verb} {register}: {axis} {indices}, {count_per_cycle} in each cycle"))
}

const fn get_verb(direction: Direction) -> &'static str {
    if matches!(direction, Direction::Read) { "reads" } else { "writes" }
}

fn describe_transfer_operand(access: &Access) -> String {
    match (access.memory, access.direction) {
        (Memory::Turnaround, Direction::Read) => {
            return "reads what the last transfer from the PEs sent, and consumes it".to_owned();
        }
        (Memory::Turnaround, Direction::Write) => {
            return "fills only the turnaround register; L1BM is unchanged".to_owned();
        }
        _ => {}
    }
    let iter_l1bs = || (0..8).filter(|l1b| access.l1bs >> l1b & 1 == 1);
    let l1bs = match iter_l1bs().count() {
        8 => String::new(),
        count => format!(" of L1B{} {}", if count == 1 { "" } else { "s" }, format_list(iter_l1bs())),
    };
    let spacing =
        if access.gap > 1 && access.count > 1 { format!(", {} apart,", access.gap) } else { String::new() };
    let amount = format_count(access.count.into(), "long word");
    format!(
        "{} {}{l1bs}: {amount}{spacing} in each cycle, from {}",
        get_verb(access.direction),
        access.memory,
        format_list(access.addresses)
    )
}

fn explain_mv_operand(mv: &Mv, direction: Direction) -> Explanation {
    let (endpoint, operand) = mv.get_endpoint(direction);
    let group = match endpoint.group {
        UnitSelector::Named => format!("group {}", operand.group),
        UnitSelector::InTurn => "the groups in turn".to_owned(),
        UnitSelector::Each | UnitSelector::Absent => "every group".to_owned(),
    };
    let l2b = match endpoint.l2b {
        UnitSelector::Named => format!("L2B {} of ", operand.l2b),
        UnitSelector::Each | UnitSelector::InTurn => "both L2Bs of ".to_owned(),
        UnitSelector::Absent => String::new(),
    };
    let start = if operand.indirect { "the addresses in the DAR, starting at entry " } else { "" };
    let amount = format_count(mv.get_access(direction).count.into(), "long word");
    (
        operand.span,
        format!(
            "{} {} in {l2b}{group}: {amount} from {start}{}",
            get_verb(direction),
            endpoint.memory,
            operand.address
        ),
    )
}

fn describe_target(target: &DebugTarget) -> String {
    let units =
        if target.scope == Scope::BOARD { "the whole board".to_owned() } else { target.scope.to_string() };
    format!("{} from address {} in {units}", target.memory, target.address)
}
