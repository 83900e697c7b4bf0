//! Reports `nop` statements that have removable steps.

use crate::analysis::{AdjacencyConflict, NopCause, NopReason, NopReport, NopUsage};
use crate::check::diagnostic_sink::DiagnosticSink;
use crate::check::fixes::create_nop_resize;
use crate::check::message::format_nop;
use crate::isa::{Program, StatementKind};
use crate::source::{Fix, RuleId, Severity, SourceText, format_count};

pub fn check_nops(program: &Program, sink: &mut DiagnosticSink) {
    if !program.statements().iter().any(|statement| matches!(statement.kind, StatementKind::Nop { .. })) {
        return;
    }
    let source = sink.source;
    for usage in NopReport::new(program).iter_nops().filter(|usage| usage.count_needless_steps() > 0) {
        let statement = &program.statements()[usage.statement];
        sink.add_diagnostic(Severity::Note, RuleId::NeedlessNop, statement.span, |diagnostic| {
            let needed_steps = u64::from(usage.needed_steps);
            let action = match needed_steps {
                0 => "remove it".to_owned(),
                _ => format!("write {}", format_nop(needed_steps)),
            };
            let title = format!("{action} (-{})", format_count(usage.count_needless_steps().into(), "line"));
            let fix = Fix { title, edits: vec![create_nop_resize(source, statement, needed_steps)] };
            diagnostic.with_message(format_nop_usage(source, usage)).with_fixes([fix])
        });
    }
}

/// Formats a sentence that states whether the steps of `usage` are needed, and the reason.
pub fn format_nop_usage(source: &SourceText, usage: &NopUsage) -> String {
    let cause = usage.cause.map(|cause| format_nop_cause(source, &cause));
    match (cause, usage.wait_tag) {
        (None, None) => "this `nop` is not needed".to_owned(),
        (None, Some(tag)) => format!("needed to carry `wait {tag}`, which cannot stand alone"),
        (Some(cause), Some(tag)) => format!("carries `wait {tag}`, and {cause}"),
        (Some(cause), None) if !usage.is_nop => format!("also fills a gap: {cause}"),
        (Some(cause), None) if usage.count_needless_steps() > 0 => {
            format!("only {} of {} needed: {cause}", usage.needed_steps, usage.step_count)
        }
        (Some(cause), None) => format!("needed: {cause}"),
    }
}

fn format_nop_cause(source: &SourceText, cause: &NopCause) -> String {
    let first = source.format_line(cause.first_line);
    let second = source.format_line(cause.second_line);
    match cause.reason {
        NopReason::Latency { read, .. } => {
            let (operand, steps) = (source.slice(read), format_count(cause.min_steps, "step"));
            format!("line {first} writes, line {second} reads `{operand}`, and {steps} must lie between")
        }
        NopReason::Adjacency(AdjacencyConflict::DarLoads) => {
            format!("the `l2bmdars` on lines {first} and {second} would otherwise act as one run")
        }
        NopReason::Adjacency(AdjacencyConflict::TurnaroundReads) => {
            format!("lines {first} and {second} both read `$lbi`, which adjacent steps must not")
        }
        NopReason::MissedMv => {
            format!("the assembler accepts the early MV on line {second} only after some `nop`")
        }
        NopReason::Unparsed(_) => format!("line {first} does not parse, and may depend on it"),
    }
}
