//! Reports operands that the manual forbids or leaves undefined, but that the assembler may accept.

use crate::check::diagnostic_sink::DiagnosticSink;
use crate::isa::{
    Conversion, Direction, Expression, Gather, L1bmLayout, L1bmPort, Length, MatrixPort, Memory, Multicast,
    Mv, Op, Program, ReductionOperation, Source, StatementKind, UpTransfer,
};
use crate::number::Precision;
use crate::source::RuleId;
use crate::source::Severity::Warning;

pub fn check_operands(program: &Program, sink: &mut DiagnosticSink) {
    for statement in program.statements() {
        if let StatementKind::Mv(mv) = &statement.kind {
            check_pdm_alignment(mv, sink);
        }
        for expression in statement.iter_expressions() {
            check_expression(expression, sink);
        }
    }
}

fn check_expression(expression: &Expression, sink: &mut DiagnosticSink) {
    match (&expression.op, expression.sources.first()) {
        (Op::Down(port), _) => check_broadcast_row(port, sink),
        (Op::Up(transfer), Some(operand)) => check_reduction_length(transfer, operand, sink),
        (Op::Multicast(multicast), _) => check_multicast_range(multicast, sink),
        (Op::MatrixRead(port), _) => check_matrix_alignment(port, Direction::Read, sink),
        (Op::MatrixWrite(port), Some(operand)) => {
            check_matrix_alignment(port, Direction::Write, sink);
            check_matrix_write_length(port, operand, sink);
        }
        _ => {}
    }
}

fn check_broadcast_row(port: &L1bmPort, sink: &mut DiagnosticSink) {
    if let L1bmPort { layout: L1bmLayout::Pe, double_long: true, address: Some(address), span, .. } = *port
        && address.0 % 64 > 56
    {
        sink.add_diagnostic(Warning, RuleId::L1bmpRow, span, |diagnostic| {
            diagnostic
                .with_message("the eight long words of `l1bmp $llb` must lie within one aligned block of 64")
                .with_primary_label(format!("reads {address} to {}", address.0 + 7))
                .with_note("the manual forbids this [SDM 3.6.8.7]; the assembler's behavior is unknown")
        });
    }
}

fn check_reduction_length(transfer: &UpTransfer, operand: &Source, sink: &mut DiagnosticSink) {
    let Gather::Reduce { reduction, round } = transfer.gather else { return };
    let gives_singles = reduction.precision == Precision::Single && !round;
    let (message, label) = if transfer.port.double_long {
        if gives_singles || reduction.operation == ReductionOperation::Bor {
            return;
        }
        ("a reduction to `$llb` must produce singles or be a `bor`", "two long words for each PE")
    } else if gives_singles && operand.conversion == Some(Conversion::Extend) {
        ("a reduction of four extended halves needs `$llb`", "has room for two of the four singles")
    } else {
        return;
    };
    sink.add_diagnostic(Warning, RuleId::ReductionLength, transfer.port.span, |diagnostic| {
        diagnostic
            .with_message(message)
            .with_primary_label(label)
            .with_note("the manual allows no other form [SDM 3.6.8.13]; the assembler's behavior is unknown")
    });
}

fn check_multicast_range(multicast: &Multicast, sink: &mut DiagnosticSink) {
    if multicast.to.0 + 4 * Multicast::STRIDE > Memory::L1bm.address_count() {
        sink.add_diagnostic(Warning, RuleId::MulticastWrap, multicast.to_span, |diagnostic| {
            diagnostic
                .with_message("`l2bmi` writes past the end of L1BM")
                .with_note("vsmdb wraps around to address 0; the emulator may not")
        });
    }
}

fn check_matrix_alignment(port: &MatrixPort, direction: Direction, sink: &mut DiagnosticSink) {
    if !port.double_long || port.start.is_multiple_of(2) {
        return;
    }
    let (opcode, axis, section) = match direction {
        Direction::Read => ("hmread", "column", "3.6.11.3"),
        Direction::Write => ("hmwrite", "row", "3.6.10"),
    };
    sink.add_diagnostic(Warning, RuleId::MatrixAlignment, port.span, |diagnostic| {
        diagnostic
            .with_message(format!("`{opcode}` with `$ll` needs an even {axis}, got {}", port.start))
            .with_primary_label(format!("the emulator starts at {axis} {}", port.start - 1))
            .with_note(format!("the manual forbids an odd {axis} [SDM {section}]"))
    });
}

fn check_matrix_write_length(port: &MatrixPort, operand: &Source, sink: &mut DiagnosticSink) {
    if port.precision != Precision::Half {
        return;
    }
    let source_length = match (operand.conversion, operand.as_region()) {
        (Some(Conversion::Round), _) => Length::Long,
        (_, Some(region)) => region.length,
        // T and the forwarding registers have no operand length.
        (_, None) => return,
    };
    let matrix_length = if port.double_long { Length::DoubleLong } else { Length::Long };
    if source_length != matrix_length {
        sink.add_diagnostic(Warning, RuleId::MwriteLength, operand.span, |diagnostic| {
            diagnostic
                .with_message("the source and the matrix operand of `hmwrite` must have the same length")
                .with_primary_label(format!("gives a {}", source_length.get_name()))
                .with_label(port.span, format!("takes a {}", matrix_length.get_name()))
                .with_note("the manual requires this [SDM 3.6.10]; the assembler's behavior is unknown")
        });
    }
}

fn check_pdm_alignment(mv: &Mv, sink: &mut DiagnosticSink) {
    for (endpoint, operand) in [mv.get_endpoint(Direction::Read), mv.get_endpoint(Direction::Write)] {
        if endpoint.memory == Memory::Pdm && !operand.address.0.is_multiple_of(64) {
            sink.add_diagnostic(Warning, RuleId::PdmAlignment, operand.span, |diagnostic| {
                diagnostic.with_message("this PDM address is not a multiple of 64").with_note(
                    "the emulator accepts multiples of 16, but only those of 64 are known to assemble",
                )
            });
        }
    }
}
