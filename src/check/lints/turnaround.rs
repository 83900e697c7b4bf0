//! Reads of the turnaround register `$lbi` that do not match the transfer which filled it [SDM 3.6.8.2].

use crate::analysis::find_turnaround_read;
use crate::check::diagnostic_sink::DiagnosticSink;
use crate::isa::{L1bmLayout, L1bmPort, Program, StatementKind, Step};
use crate::source::{RuleId, Severity, Span};

#[derive(Clone, Copy)]
enum TurnaroundState {
    Empty,
    /// The contents of `$lbi` are unknown, because a preceding line does not parse.
    Unknown,
    Filled(L1bmPort),
    /// The span and the step of the read that consumed the contents.
    Consumed(Span, Step),
}

pub fn check_turnaround(program: &Program, sink: &mut DiagnosticSink) {
    let mut state = TurnaroundState::Empty;
    for statement in program.statements() {
        if matches!(statement.kind, StatementKind::Invalid) {
            state = TurnaroundState::Unknown;
        }
        let Some(instruction) = statement.as_instruction() else { continue };
        if let Some(read) = find_turnaround_read(instruction) {
            check_read(state, read, statement.step, sink);
            if instruction.destroys_turnaround() {
                state = TurnaroundState::Consumed(read.span, statement.step);
            }
        }
        if !instruction.noforward
            && let Some(transfer) = instruction.find_up_transfer()
        {
            state = TurnaroundState::Filled(transfer.port);
        }
    }
}

fn check_read(state: TurnaroundState, read: &L1bmPort, step: Step, sink: &mut DiagnosticSink) {
    let operand = get_operand_name(read);
    match state {
        TurnaroundState::Empty => {
            sink.add_diagnostic(Severity::Error, RuleId::TurnaroundNoSource, read.span, |diagnostic| {
                diagnostic
                    .with_message(format!(
                        "`{operand}` is read before any transfer from the PEs has filled it"
                    ))
                    .with_note("that transfer must be in an earlier step, without `noforward` [SDM 3.6.8.2]")
            });
        }
        TurnaroundState::Consumed(first_span, first_step) => {
            let severity = if step.0 == first_step.0 + 1 { Severity::Error } else { Severity::Warning };
            sink.add_diagnostic(severity, RuleId::TurnaroundNoSource, read.span, |diagnostic| {
                diagnostic
                    .with_message(format!(
                        "`{operand}` is read a second time, with no transfer from the PEs since"
                    ))
                    .with_primary_label("the data is no longer there")
                    .with_label(first_span, "this read consumed it")
                    .with_advice("give the first read a second destination, or read `$lbf` after it")
            });
        }
        TurnaroundState::Filled(write) => check_matching_ports(&write, read, sink),
        TurnaroundState::Unknown => {}
    }
}

fn check_matching_ports(write: &L1bmPort, read: &L1bmPort, sink: &mut DiagnosticSink) {
    if write.layout != read.layout {
        let (write_opcode, read_opcode) = (get_opcode_name(write), get_opcode_name(read));
        sink.add_diagnostic(Severity::Error, RuleId::TurnaroundLayout, read.span, |diagnostic| {
            diagnostic
                .with_message(format!("`{read_opcode}` reads a turnaround that was filled for `{write_opcode}`"))
                .with_primary_label(format!("read by `{read_opcode}`"))
                .with_label(write.span, format!("filled for `{write_opcode}`"))
                .with_note("`l1bmm` follows `l1bmm@` and `l1bmr`, `l1bmm4` their `4` forms, and `l1bmd` itself [SDM 3.6.8.2]")
        });
    } else if write.double_long != read.double_long {
        let (write_operand, read_operand) = (get_operand_name(write), get_operand_name(read));
        sink.add_diagnostic(Severity::Error, RuleId::TurnaroundWordLength, read.span, |diagnostic| {
            diagnostic
                .with_message(format!(
                    "the turnaround was filled as `{write_operand}` and is read as `{read_operand}`"
                ))
                .with_primary_label("read at another length")
                .with_label(write.span, "filled here")
        });
    } else if write.shift != read.shift {
        sink.add_diagnostic(Severity::Warning, RuleId::TurnaroundShift, read.span, |diagnostic| {
            diagnostic
                .with_message("the turnaround is read with another shift than it was filled with")
                .with_primary_label(format!("read with a shift of {}", read.shift))
                .with_label(write.span, format!("filled with a shift of {}", write.shift))
                .with_note("the two must be equal [SDM 3.6.8.20]; the emulator applies the first")
        });
    }
}

const fn get_opcode_name(port: &L1bmPort) -> &'static str {
    match port.layout {
        L1bmLayout::Pe => "l1bmp",
        L1bmLayout::Mab16 => "l1bmm",
        L1bmLayout::Mab4 => "l1bmm4",
        L1bmLayout::Distribute => "l1bmd",
    }
}

const fn get_operand_name(port: &L1bmPort) -> &'static str {
    if port.double_long { "$llbi" } else { "$lbi" }
}
