//! Reports expressions that cannot be issued in the same instruction [SDM 3.6.4].

use crate::analysis::{ConflictKind, find_issue_conflicts};
use crate::check::diagnostic_sink::DiagnosticSink;
use crate::isa::{Memory, Program, Statement};
use crate::source::{Fix, RuleId, Severity};

pub fn check_issue_conflicts(program: &Program, sink: &mut DiagnosticSink) {
    for instruction in program.statements().iter().filter_map(Statement::as_instruction) {
        for conflict in find_issue_conflicts(&instruction.expressions) {
            let kind = conflict.kind;
            sink.add_diagnostic(Severity::Error, get_rule(kind), conflict.second, |diagnostic| {
                let [first_label, second_label] = get_labels(kind);
                diagnostic
                    .with_message(format_issue_conflict(kind))
                    .with_primary_label(second_label)
                    .with_label(conflict.first, first_label)
                    .with_note(get_explanation(kind))
                    .with_fixes(get_advice(kind).map(Fix::from_advice))
            });
        }
    }
}

const fn get_rule(kind: ConflictKind) -> RuleId {
    match kind {
        ConflictKind::Slot(_) => RuleId::IssueGroup,
        ConflictKind::TwoDown => RuleId::IssueL1bmEmit,
        ConflictKind::MauThree => RuleId::IssueMauThree,
        ConflictKind::MauPrecision(..) => RuleId::IssueMauPrecision,
        ConflictKind::MauPortB => RuleId::IssueMauPortB,
        ConflictKind::MatrixSide(_) => RuleId::IssueMatrixSide,
        ConflictKind::TwoWriters(_) => RuleId::IssueOneWriter,
        ConflictKind::DuplicateOutput(_) => RuleId::DuplicateOutput,
        ConflictKind::Nowrite => RuleId::NowriteAlone,
        ConflictKind::TwoReads(_) => RuleId::IssueOneReadRegion,
        ConflictKind::ReadAndWrite(_) | ConflictKind::ReadAndBase(_) => RuleId::IssueLmReadWrite,
        ConflictKind::ImmediateAndLm0 => RuleId::IssueImmLm0,
        ConflictKind::TwoFlushes => RuleId::IssueOneFlush,
        ConflictKind::TwoMasks(..) => RuleId::IssueOneMask,
    }
}

pub fn format_issue_conflict(kind: ConflictKind) -> String {
    match kind {
        ConflictKind::Slot(slot) => format!("a line can have only one {}", slot.get_name()),
        ConflictKind::TwoDown => "a line can have only one transfer from L1BM or `$lbi` to the PEs".into(),
        ConflictKind::MauThree => "MAU arithmetic, `mwrite` and `mread` cannot all share a line".into(),
        ConflictKind::MauPrecision(first, second) => {
            format!(
                "the MAU cannot work in precisions `{}` and `{}` in one step",
                first.to_letter(),
                second.to_letter()
            )
        }
        ConflictKind::MauPortB => "`mwrite` must have the same source as the second factor beside it".into(),
        ConflictKind::MatrixSide(register) => format!("a line can use {} only once", register.to_memory()),
        ConflictKind::TwoWriters(Memory::Mask) => "only one expression of a line can write flags".into(),
        ConflictKind::TwoWriters(memory) => format!("only one expression of a line can write {memory}"),
        ConflictKind::DuplicateOutput(Memory::Mask) => "an expression can write only one mask entry".into(),
        ConflictKind::DuplicateOutput(memory) => {
            format!("an expression can have only one destination in {memory}")
        }
        ConflictKind::Nowrite => "`$nowrite` must be the only destination of its expression".into(),
        ConflictKind::TwoReads(memory) => format!("a line cannot read {memory} at two different addresses"),
        ConflictKind::ReadAndWrite(memory) => {
            format!("a line cannot read {memory} at one address and write it at another")
        }
        ConflictKind::ReadAndBase(memory) => {
            format!("a line cannot read {memory} while it writes its base register")
        }
        ConflictKind::ImmediateAndLm0 => "a line with an immediate cannot use LM0".into(),
        ConflictKind::TwoFlushes => "a line can have only one zero-flush mask".into(),
        ConflictKind::TwoMasks(first, second) => {
            format!("a line cannot use two masks, `{first}` and `{second}`")
        }
    }
}

/// Returns the label texts for the first and the second span of a conflict of `kind`.
const fn get_labels(kind: ConflictKind) -> [&'static str; 2] {
    match kind {
        ConflictKind::Slot(_) | ConflictKind::TwoDown | ConflictKind::TwoFlushes => ["the first", "a second"],
        ConflictKind::MauThree => ["`mwrite`", "`mread`"],
        ConflictKind::MauPrecision(..) => ["sets the precision", "another precision"],
        ConflictKind::MauPortB => ["the second factor", "another source"],
        ConflictKind::MatrixSide(_) => ["used here", "and here"],
        ConflictKind::TwoWriters(_) | ConflictKind::DuplicateOutput(_) => ["written here", "and here"],
        ConflictKind::Nowrite => ["another destination", "says that nothing is stored"],
        ConflictKind::TwoReads(_) => ["read here", "and here"],
        ConflictKind::ReadAndWrite(_) | ConflictKind::ReadAndBase(_) => ["read here", "written here"],
        ConflictKind::ImmediateAndLm0 => ["the immediate", "LM0"],
        ConflictKind::TwoMasks(..) => ["under one mask", "under another"],
    }
}

const fn get_advice(kind: ConflictKind) -> Option<&'static str> {
    Some(match kind {
        ConflictKind::MauPortB => return None,
        ConflictKind::MatrixSide(_) => "use the other matrix register, or split the line",
        ConflictKind::TwoWriters(Memory::Mask) | ConflictKind::DuplicateOutput(Memory::Mask) => {
            "write one mask entry on each line"
        }
        ConflictKind::TwoWriters(_) | ConflictKind::DuplicateOutput(_) => "send one result to another memory",
        ConflictKind::Nowrite => "remove `$nowrite`",
        ConflictKind::TwoReads(_) => {
            "keep one of the two in another memory, or take it from a forwarding register"
        }
        ConflictKind::ReadAndWrite(_) => "write to a GRF or to the other LM",
        ConflictKind::ImmediateAndLm0 => "make the constant a line earlier, and read `$aluf`",
        _ => "split the line",
    })
}

const fn get_explanation(kind: ConflictKind) -> &'static str {
    match kind {
        ConflictKind::Slot(_) => "each unit executes one expression in a step [SDM 3.6.4]",
        ConflictKind::TwoDown => {
            "a turnaround read can share its line with a transfer up to L1BM only [SDM 3.6.8.2]"
        }
        ConflictKind::MauThree => "any two of them can [SDM 3.6.4]",
        ConflictKind::MauPrecision(..) => {
            "arithmetic, `mwrite` and `mread` share one precision letter [SDM 3.6.4]"
        }
        ConflictKind::MauPortB => {
            "both arrive on one port of the MAU, so `-`, `e` and `r` must agree too [SDM 3.6.4]"
        }
        ConflictKind::MatrixSide(_) => "this applies even to different rows [SDM 3.6.4]",
        ConflictKind::TwoWriters(_) | ConflictKind::DuplicateOutput(_) => {
            "a memory takes one write in a step, whatever the addresses [SDM 3.6.4]"
        }
        ConflictKind::Nowrite => "a result is forwarded whether it is stored or not [SDM 3.6.1.19]",
        ConflictKind::TwoReads(_) => {
            "it has one read port: all its sources need the same length and addresses [SDM 3.6.4]"
        }
        ConflictKind::ReadAndWrite(_) | ConflictKind::ReadAndBase(_) => {
            "an LM has one port; only a GRF is read and written at different addresses [SDM 3.6.4]"
        }
        ConflictKind::ImmediateAndLm0 => {
            "the immediate occupies LM0's part of the instruction word [SDM 3.6.12.3]"
        }
        ConflictKind::TwoFlushes => "not even the same mask can flush two units [SDM 3.6.2.2]",
        ConflictKind::TwoMasks(..) => {
            "a step has one mask entry and length; that of a `mask` statement counts too [SDM 3.6.2]"
        }
    }
}
