//! Reports reads of a forwarding register whose unit produced no result [SDM 3.6.1.15].

use crate::analysis::{ForwardingLiveness, Taint};
use crate::check::diagnostic_sink::DiagnosticSink;
use crate::isa::{Expression, Input, Instruction, Memory, Program, Source, Statement, StatementKind, Unit};
use crate::source::{Diagnostic, Edit, Fix, RuleId, Severity, SourceText};

pub fn check_forwarding(program: &Program, sink: &mut DiagnosticSink) {
    let liveness = ForwardingLiveness::new(program, Taint::Invalid);
    for (index, statement) in program.statements().iter().enumerate() {
        let producer = statement.producer.map(|producer| &program.statements()[producer as usize]);
        if producer.is_some_and(|producer| matches!(producer.kind, StatementKind::Invalid)) {
            continue;
        }
        for expression in statement.iter_expressions() {
            for (position, operand) in expression.sources.iter().enumerate() {
                if let Input::Register(register) = operand.input
                    && register.is_forwarding()
                    && expression.sources[..position].iter().all(|earlier| earlier.input != operand.input)
                {
                    let read = ForwardedRead { register, operand, expression, producer };
                    read.check_producer(|| !liveness.get_stored_cycles(index, expression).is_empty(), sink);
                }
            }
        }
    }
}

struct ForwardedRead<'a> {
    register: Memory,
    operand: &'a Source,
    expression: &'a Expression,
    /// The statement whose results the forwarding registers hold.
    producer: Option<&'a Statement>,
}

impl ForwardedRead<'_> {
    fn check_producer(&self, is_stored: impl FnOnce() -> bool, sink: &mut DiagnosticSink) {
        let producer = self.producer.and_then(Statement::as_instruction);
        if producer.is_some_and(|producer| producer.find_producer(self.register).is_some()) {
            return;
        }
        let rule = if self.register == Memory::Lbf { RuleId::LbfNoProducer } else { RuleId::IdleForwarding };
        let (severity, consequence) = match (self.register, producer.and_then(Instruction::find_up_transfer))
        {
            (Memory::Lbf, None) => (
                Severity::Error,
                "`$lbf` is valid only until the next step that is neither `nop` nor `noforward`",
            ),
            (Memory::Lbf, Some(transfer)) if transfer.port.address.is_none() => return,
            (Memory::Lbf, Some(_)) => (
                Severity::Warning,
                "after a transfer to L1BM, the emulator returns the previous contents of `$lbi`",
            ),
            // This avoids the liveness analysis when only errors are requested.
            _ if !sink.is_enabled(Severity::Warning) => return,
            (Memory::Mreadf, _) => {
                (Severity::Note, "the emulator reads a matrix register in every step, and returns that value")
            }
            _ if is_stored() => {
                (Severity::Warning, "it assembles, but the emulator aborts when the result is stored")
            }
            _ => (Severity::Note, "the emulator continues only because the result is never stored"),
        };
        let source = sink.source;
        sink.add_diagnostic(severity, rule, self.operand.span, |diagnostic| {
            self.describe_missing_producer(source, diagnostic).with_note(consequence)
        });
    }

    fn describe_missing_producer(&self, source: &SourceText, diagnostic: Diagnostic) -> Diagnostic {
        let register = self.register;
        let Some(producer) = self.producer else {
            return diagnostic.with_message(format!("`{register}` is read before any step has produced it"));
        };
        let cause = match register {
            Memory::Aluf => "the ALU was idle",
            Memory::Mauf => "the MAU was idle",
            Memory::Lbf => "nothing came from L1BM",
            _ => "there was no `mread`",
        };
        let producer_line = source.format_line(producer.line);
        let mut diagnostic = diagnostic
            .with_message(format!("`{register}` holds no result: {cause} on line {producer_line}"))
            .with_primary_label(format!("comes from line {producer_line}"));
        for candidate in producer.iter_expressions() {
            let Some(filled_register) = candidate.op.get_forwarding_register() else { continue };
            let opcode = source.slice(candidate.opcode_span);
            diagnostic = diagnostic
                .with_label(
                    candidate.opcode_span,
                    format!("`{opcode}` leaves its result in `{filled_register}`"),
                )
                .with_fixes(self.suggest_register(filled_register));
        }
        if diagnostic.related.is_empty() { diagnostic.with_label(producer.span, cause) } else { diagnostic }
    }

    /// Returns a fix that replaces each read of `self.register` in the expression with `register`, or `None`
    /// if `register` is not a valid source there.
    fn suggest_register(&self, register: Memory) -> Option<Fix> {
        let mut edits = Vec::new();
        for (position, operand) in self.expression.sources.iter().enumerate() {
            if operand.input != self.operand.input {
                continue;
            }
            let is_first_alu_source = position == 0 && self.expression.op.get_unit() == Unit::Alu;
            if register == Memory::Mreadf && !is_first_alu_source {
                return None;
            }
            edits.push(Edit {
                span: operand.span,
                replacement: operand.format_with_modifiers(register.name()),
            });
        }
        Some(Fix { title: format!("did you mean `{register}`?"), edits })
    }
}
