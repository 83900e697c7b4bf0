//! Reports code that assembles, but aborts the emulator or has no effect.

use crate::check::diagnostic_sink::DiagnosticSink;
use crate::isa::{Expression, Op, Program, StatementKind};
use crate::source::Severity::Warning;
use crate::source::{RuleId, Span};

pub fn check_emulator_limits(program: &Program, sink: &mut DiagnosticSink) {
    if program.statements().is_empty() {
        sink.add_diagnostic(Warning, RuleId::EmptyProgram, Span::default(), |diagnostic| {
            diagnostic.with_message("the program is empty: it has no statement to run")
        });
    }
    for statement in program.statements() {
        match &statement.kind {
            StatementKind::Instruction(instruction) => {
                for expression in &instruction.expressions {
                    check_alu_rounding(expression, sink);
                }
            }
            StatementKind::Mv(mv) if mv.size == 0 => {
                sink.add_diagnostic(Warning, RuleId::MvEmpty, statement.span, |diagnostic| {
                    diagnostic
                        .with_message("the emulator aborts here: the MV has the size `n0`")
                        .with_note("the smallest size is `n64`")
                });
            }
            StatementKind::Get(get) if let Some(error) = get.find_error() => {
                sink.add_diagnostic(Warning, RuleId::UnprintableGet, statement.span, |diagnostic| {
                    diagnostic
                        .with_message(format!("`run` stops here: {error}"))
                        .with_note("the judge drops every `d get`")
                });
            }
            _ => {}
        }
    }
}

fn check_alu_rounding(expression: &Expression, sink: &mut DiagnosticSink) {
    let source = sink.source;
    if let Op::Alu(op) = expression.op
        && op.precision.get_bit_width() != 16
        && let Some(operand) = expression.sources.iter().find(|operand| operand.conversion.is_some())
    {
        sink.add_diagnostic(Warning, RuleId::AluRoundPrecision, operand.span, |diagnostic| {
            let opcode = source.slice(expression.opcode_span);
            diagnostic
                .with_message(format!(
                    "the emulator aborts here: `r` produces halves, which `{opcode}` does not take"
                ))
                .with_primary_label("rounded to four halves")
                .with_label(
                    expression.opcode_span,
                    format!("operates on {} bits", op.precision.get_bit_width()),
                )
                .with_note("on the ALU, `r` needs the precision `h` or `s` [SDM 3.6.12.19]")
        });
    }
}
