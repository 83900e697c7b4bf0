//! The output of `list`, `info` and `baseline`.

use super::statement::format_statement_line;
use crate::debug::{Baseline, BaselineOrigin, Debuggee, Session};
use crate::format::run_verdict::{format_skipped_sets, format_testcase_origin};
use crate::format::stop::{format_position, format_position_context};
use crate::source::format_count;
use std::ops::RangeInclusive;

/// Formats the source `lines` with line numbers. `●` marks a breakpoint and `▶` the cursor.
pub fn format_listing(session: &Session, lines: RangeInclusive<u32>) -> Vec<String> {
    let debuggee = session.debuggee();
    let cursor_line = session.get_cursor_line();
    let width = debuggee.source.format_line(*lines.end()).len();
    let format_line = |line: u32| {
        let has_breakpoint =
            session.breakpoints().iter().any(|breakpoint| breakpoint.get_lines().contains(&line));
        let breakpoint_mark = if has_breakpoint { '●' } else { ' ' };
        let cursor_mark = if cursor_line == Some(line) { '▶' } else { ' ' };
        let note = if debuggee.is_skipped_line(line) { "  (skipped)" } else { "" };
        let number = debuggee.source.format_line(line);
        let text = debuggee.source.line(line).trim_end();
        format!("{breakpoint_mark}{cursor_mark}{number:>width$}  {text}{note}").trim_end().to_owned()
    };
    lines.map(format_line).collect()
}

/// Formats the cursor position, the focused PE and the current statement of `session`.
pub fn format_line_info(session: &Session) -> Vec<String> {
    let debuggee = session.debuggee();
    let position = session.position();
    let mut lines = vec![format!("{}, PE {}", format_position(position, debuggee), session.focus())];
    if debuggee.get_statement(position.statement).is_some() {
        lines.push(format_statement_line(debuggee, position.statement));
    }
    lines.extend(format_position_context(position, debuggee));
    lines
}

pub fn format_file_info(session: &Session) -> Vec<String> {
    let debuggee = session.debuggee();
    let line_count = format_count(debuggee.source.line_count().into(), "line");
    let score = debuggee.program.score().total();
    let mut lines = vec![format!("program: {}, {line_count}, score {score}", debuggee.source.name())];
    lines.push(format_testcase_origin(session).unwrap_or_else(|| match debuggee.testcase {
        Some(_) => "testcase: not from a file".to_owned(),
        None => "no testcase".to_owned(),
    }));
    lines.extend(format_skipped_sets(debuggee));
    let host = &session.source_files().host;
    lines.extend(host.loads.iter().map(|load| format!("host: --load {load}")));
    lines.extend(host.raised_tags.iter().map(|tag| format!("host: --raise {tag}")));
    lines.extend(host.saves.iter().map(|save| format!("host: --save {save}")));
    lines.push(format_baseline(session.get_baseline().as_ref()));
    lines.extend(session.stale_reason().map(|reason| format!("stale: {reason}")));
    lines
}

/// Formats the patches (what-if changes) of `debuggee`, oldest first.
pub fn format_patches(debuggee: &Debuggee) -> Vec<String> {
    if debuggee.patches.is_empty() {
        return vec!["no what-ifs".to_owned()];
    }
    let format_line = |line: u32| match line > debuggee.source.line_count() {
        true => "at the end".to_owned(),
        false => format!("at line {}", debuggee.source.format_line(line)),
    };
    debuggee
        .patches
        .iter()
        .map(|patch| format!("{}: {}", format_line(patch.line), patch.command_text))
        .collect()
}

pub fn format_baseline(baseline: Option<&Baseline>) -> String {
    let Some(baseline) = baseline else {
        return "no baseline; an accepted version becomes the baseline when it is changed".to_owned();
    };
    let debuggee = baseline.view.debuggee();
    let origin = match baseline.origin {
        BaselineOrigin::LastAccepted => "the last accepted version of ",
        BaselineOrigin::Pinned => "",
    };
    format!("baseline: {origin}{}, score {}", debuggee.source.name(), debuggee.program.score().total())
}
