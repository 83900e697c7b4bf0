//! The debugger's verdicts and reload summaries as text.

use super::tensor::format_largest_error;
use crate::debug::{
    CountChange, Debuggee, OutputChanges, ReloadSummary, RerunCause, RerunResult, RunVerdict, Session,
};
use crate::format::mismatch_pattern::format_mismatch_pattern;
use crate::judge::{Outcome, Tensor};
use crate::source::{Diagnostic, format_count};
use itertools::Itertools;

pub fn format_verdict_line(verdict: &RunVerdict) -> String {
    let RunVerdict { output_count, mismatch_count, score, .. } = verdict;
    let errors = format_count(verdict.error_count, "error");
    let outputs = match mismatch_count {
        0 => format!("all {output_count} outputs are right"),
        _ => format!("{mismatch_count} of {output_count} outputs are wrong"),
    };
    let conjunction = if *mismatch_count == 0 { "but" } else { "and" };
    match (verdict.outcome, &verdict.suffix_abort) {
        (Outcome::Rejected, _) if verdict.halt_line.is_some() => {
            format!("the assembler rejects the program: {errors}")
        }
        (Outcome::Rejected, _) => {
            format!("{outputs}, {conjunction} the assembler rejects the program: {errors}")
        }
        (Outcome::Aborted, _) => "the emulator aborts, so the judge reads no output".to_owned(),
        (_, Some(abort)) => {
            format!("the testcase's suffix program aborts at its line {}: {}", abort.line, abort.message)
        }
        (Outcome::WrongAnswer, _) => format!("{outputs}, score {score}"),
        (Outcome::Void, _) => {
            format!("{outputs}, with a `d set`, what-if or host option that the judge would not run")
        }
        (Outcome::Accepted, _) => format!("accepted: {outputs}, score {score}"),
    }
}

/// Formats the output of the `verdict` command. `verdict` must belong to `session`.
pub fn format_verdict_report(verdict: &RunVerdict, session: &Session) -> Vec<String> {
    let debuggee = session.debuggee();
    let mut lines = vec![format_verdict_line(verdict)];
    if session.source_files().is_testcase_implicit {
        lines.extend(format_testcase_origin(session));
    }
    lines.extend(format_skipped_sets(debuggee));
    if let Some(diagnostic) = session.get_halt_diagnostic() {
        lines.push(format_halt(&diagnostic, debuggee));
    }
    let (Some(outcome), Some(testcase)) = (session.outcome(), &debuggee.testcase) else { return lines };
    let are_outputs_final = verdict.halt_line.is_none() || verdict.outcome == Outcome::WrongAnswer;
    if let Some(comparison) = outcome.verdict.as_ref().filter(|_| are_outputs_final) {
        lines.extend(format_largest_error(comparison, testcase.output()));
        lines.extend(
            session
                .get_mismatch_patterns()
                .iter()
                .map(|pattern| format_mismatch_pattern(pattern, testcase.output())),
        );
    }
    if let Some(line) = outcome.board.inexact().map(|line| debuggee.source.format_line(line)) {
        lines.push(format!(
            "line {line} multiplies hbfe values, whose last bit may differ from the emulator's"
        ));
    }
    lines
}

/// Formats `diagnostic`, the reason why the run of `debuggee` halts.
pub fn format_halt(diagnostic: &Diagnostic, debuggee: &Debuggee) -> String {
    format!(
        "execution halts at line {}: {}",
        debuggee.source.format_line(diagnostic.line),
        diagnostic.message
    )
}

/// The path of the testcase in use, or the reason why the implicit testcase is not used.
pub fn format_testcase_origin(session: &Session) -> Option<String> {
    let files = session.source_files();
    let path = files.testcase.as_ref()?.display();
    Some(match session.testcase_error() {
        Some(error) => format!("the testcase beside the program is not used: {error}"),
        None if files.is_testcase_implicit => {
            format!("testcase: {path}, found beside the program; --no-testcase ignores it")
        }
        None => format!("testcase: {path}"),
    })
}

/// Describes the `d set` statements that the run skips. `None` if no statement is skipped.
pub fn format_skipped_sets(debuggee: &Debuggee) -> Option<String> {
    let skipped_lines = debuggee.skipped_lines();
    let subject = match skipped_lines {
        [] => return None,
        [line] => format!("the `d set` of line {line} is"),
        [line, ..] => format!("{} `d set` lines, from line {line} on, are", skipped_lines.len()),
    };
    let hint = if debuggee.clone_inputs().enable_set { "" } else { "; --enable-set runs `d set`" };
    Some(format!("{subject} skipped, as by the judge{hint}"))
}

/// Formats `summary` as a message. `debuggee` is the program after the reload.
pub fn format_reload_summary(summary: &ReloadSummary, debuggee: &Debuggee) -> String {
    let cause = match summary.cause {
        RerunCause::Save => "saved",
        RerunCause::Edit => "edited",
        RerunCause::Patch => "what-if",
        RerunCause::Options => "reloaded",
        RerunCause::Undo => "undone",
    };
    let mut parts = Vec::from_iter(format_count_change("score", summary.score));
    parts.extend(format_count_change("errors", summary.error_count));
    match (&summary.result, &debuggee.testcase) {
        (RerunResult::Halted(diagnostic), _) => {
            parts.push(format_halt(diagnostic, debuggee));
        }
        (RerunResult::Compared(changes), Some(testcase)) => {
            parts.extend(format_count_change("wrong outputs", changes.mismatch_count));
            parts.push(format_output_changes(changes, testcase.output()));
        }
        (RerunResult::Judged(verdict), _) => parts.push(format_verdict_line(verdict)),
        _ if parts.is_empty() => parts.push("the run is recomputed".to_owned()),
        _ => {}
    }
    format!("{cause}: {}", parts.join(" · "))
}

fn format_count_change(name: &str, CountChange { old, new }: CountChange) -> Option<String> {
    (old != new).then(|| format!("{name} {old} → {new}"))
}

fn format_output_changes(changes: &OutputChanges, output: &Tensor) -> String {
    if changes.changed_count == 0 {
        return "no output changed".to_owned();
    }
    let mut entries = changes.first_changes.iter().map(|change| {
        let element = output.get_element(change.element);
        let [old, new] = [change.old_bits, change.new_bits].map(|bits| element.dtype().format_lane(bits));
        format!("{} {old} → {new}", element.format_label())
    });
    let ellipsis = if changes.changed_count > changes.first_changes.len() { ", …" } else { "" };
    format!("{} changed: {}{ellipsis}", changes.changed_count, entries.join(", "))
}
