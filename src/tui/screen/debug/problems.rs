//! The Problems pane: the diagnostic on or after the selected line, with its cycle diagram and fixes, or
//! otherwise the verdict on the outputs.

use crate::debug::LoadError;
use crate::format::{
    format_mismatch_pattern, format_skipped_sets, format_testcase_origin, format_verdict_line,
};
use crate::source::{Diagnostic, Severity, escape_controls, format_count};
use crate::tui::canvas::Canvas;
use crate::tui::geometry::BORDER_HEIGHT;
use crate::tui::text::{
    create_dim_span, create_plain_span, create_span, pad_text, wrap_text, wrap_with_marker,
};
use crate::tui::theme;
use crate::tui::view::View;
use crate::tui::widget::listing::get_diagnostic_style;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use std::borrow::Cow;
use unicode_width::UnicodeWidthStr;

/// Minimum pane height at which the subsequent diagnostics are also listed.
const MIN_HEIGHT_FOR_LIST: usize = 12;

/// The content of the Problems pane.
pub enum Problem<'a> {
    /// Reloading the files failed with the given error.
    Stale(&'a LoadError),
    /// A diagnostic and its index in `Debuggee::diagnostics`; `None` for a run-time halt.
    Diagnostic(Cow<'a, Diagnostic>, Option<usize>),
    Mismatch,
    /// The implicit testcase in the program's directory failed to load.
    UnusableTestcase,
    None,
}

impl<'a> Problem<'a> {
    pub fn select(view: &View<'a>) -> Self {
        let (session, diagnostics) = (view.session, &view.debuggee.diagnostics);
        if let Some(reason) = session.stale_reason() {
            return Problem::Stale(reason);
        }
        let from_index = |index: usize| Problem::Diagnostic(Cow::Borrowed(&diagnostics[index]), Some(index));
        let is_serious = |index: &usize| diagnostics[*index].severity != Severity::Note;
        let start = diagnostics.partition_point(|diagnostic| diagnostic.line < view.selected_line);
        let selected_index =
            diagnostics.get(start).filter(|diagnostic| diagnostic.line == view.selected_line).map(|_| start);
        if let Some(index) = selected_index.filter(is_serious) {
            return from_index(index);
        }
        let has_halted = session.outcome().is_some_and(|outcome| outcome.halt.is_some());
        if let Some(halt) = session.get_halt_diagnostic().filter(|_| has_halted) {
            return Problem::Diagnostic(Cow::Owned(halt), None);
        }
        let verdict = session.outcome().and_then(|outcome| outcome.verdict.as_ref());
        let has_mismatch = verdict.is_some_and(|verdict| !verdict.is_correct());
        let following = (start..diagnostics.len()).chain(0..start);
        // Output mismatches take priority over a warning on another line, but not over an error.
        let next_error = following.clone().find(|&index| diagnostics[index].is_error());
        match selected_index.or(next_error) {
            Some(index) if is_serious(&index) || !has_mismatch && next_error.is_none() => from_index(index),
            _ if let Some(index) = next_error => from_index(index),
            _ if has_mismatch => Problem::Mismatch,
            _ if session.testcase_error().is_some() => Problem::UnusableTestcase,
            _ => following.clone().find(is_serious).map_or(Problem::None, from_index),
        }
    }

    pub fn into_diagnostic(self) -> Option<Cow<'a, Diagnostic>> {
        let Problem::Diagnostic(diagnostic, _) = self else { return None };
        Some(diagnostic)
    }

    /// Whether this problem requires the Problems pane to be shown even on a small terminal.
    pub fn is_serious(&self) -> bool {
        match self {
            Problem::Stale(_) | Problem::Mismatch | Problem::UnusableTestcase => true,
            Problem::Diagnostic(diagnostic, _) => diagnostic.severity != Severity::Note,
            Problem::None => false,
        }
    }

    /// The height of the untruncated text at `width`, borders included.
    pub fn measure_height(&self, view: &View, width: usize) -> u16 {
        self.format_lines(view, width, MIN_HEIGHT_FOR_LIST - 1).len() as u16 + BORDER_HEIGHT
    }

    pub fn draw(&self, view: &View, canvas: &mut Canvas, area: Rect, is_focused: bool) {
        let diagnostics = &view.debuggee.diagnostics;
        let mut title = vec![create_plain_span("Problems")];
        if let Problem::Diagnostic(_, Some(index)) = self
            && diagnostics.len() > 1
        {
            title.push(create_dim_span(format!(" · {} of {}", index + 1, diagnostics.len())));
        }
        if let Problem::Diagnostic(diagnostic, _) = self
            && diagnostic.fixes.iter().any(|fix| !fix.edits.is_empty())
        {
            title.push(create_dim_span(" · f previews the fix"));
        }
        let inner = canvas.draw_pane(area, title, is_focused);
        let (width, height) = (usize::from(inner.width), usize::from(inner.height));
        let mut lines = self.format_lines(view, width, height);
        if let Problem::Diagnostic(_, Some(index)) = self
            && height >= MIN_HEIGHT_FOR_LIST
        {
            for diagnostic in diagnostics.iter().skip(index + 1).take(height) {
                lines.push(Line::default());
                lines.extend(format_diagnostic(diagnostic, width, height));
            }
        }
        canvas.draw_lines(inner, lines);
    }

    fn format_lines(&self, view: &View, width: usize, height: usize) -> Vec<Line<'static>> {
        match self {
            Problem::Stale(reason) => format_stale_reason(reason, width, height),
            Problem::Diagnostic(diagnostic, _) => format_diagnostic(diagnostic, width, height),
            Problem::Mismatch => format_mismatch(view, width),
            Problem::UnusableTestcase => format_item(
                "!",
                &format_testcase_origin(view.session).unwrap_or_default(),
                theme::IN_FLIGHT,
                width,
            ),
            Problem::None => format_success(view, width),
        }
    }
}

fn format_item(marker: &str, text: &str, style: Style, width: usize) -> Vec<Line<'static>> {
    wrap_with_marker(create_span(marker, style.bold()), &escape_controls(text), style, width)
}

/// Formats `reason` in `height` rows. Truncation keeps the end of a generator error, and the start of any
/// other error.
fn format_stale_reason(reason: &LoadError, width: usize, height: usize) -> Vec<Line<'static>> {
    let mut lines =
        format_item("✗", "The saved file cannot be used, so this is the last good run.", theme::ERROR, width);
    let details: Vec<Line> =
        reason.to_string().lines().flat_map(|line| format_item(" ", line, theme::PLAIN, width)).collect();
    let excess = if matches!(reason, LoadError::Generator(_)) {
        (lines.len() + details.len()).saturating_sub(height)
    } else {
        0
    };
    lines.extend(details.into_iter().skip(excess));
    lines
}

/// Formats the message of `diagnostic`, above its cycle diagram and fixes, in `width` by `height` cells.
fn format_diagnostic(diagnostic: &Diagnostic, width: usize, height: usize) -> Vec<Line<'static>> {
    let (marker, _) = theme::get_severity_mark(diagnostic.severity);
    let style =
        if diagnostic.severity == Severity::Note { theme::PLAIN } else { get_diagnostic_style(diagnostic) };
    // A hazard's message already contains the line numbers of the write and the read.
    let message = if diagnostic.diagram.is_empty() {
        format!("line {}: {}", diagnostic.line, diagnostic.message)
    } else {
        diagnostic.message.clone()
    };
    let mut lines = format_item(marker, &message, style, width);
    let available_height = height.saturating_sub(lines.len());
    // A diagram taller than `available_height` is truncated from the top.
    let diagram = &diagnostic.diagram[diagnostic.diagram.len().saturating_sub(available_height)..];
    let indent = diagram.iter().map(|row| row.width() + 6).max().unwrap_or(2);
    let advice = format_advice(diagnostic, width.saturating_sub(indent), available_height);
    for row in 0..diagram.len().max(advice.len()) {
        let drawing = pad_text(&format!("  {}", diagram.get(row).map_or("", String::as_str)), indent);
        let is_heading = row + 1 < diagram.len();
        let symbols = drawing.chars().map(|symbol| {
            create_span(symbol, if is_heading { theme::DIM } else { get_diagram_style(symbol) })
        });
        lines.push(symbols.chain(advice.get(row).cloned()).collect());
    }
    lines
}

/// Formats the fixes of `diagnostic`, and its first note if the whole note fits `height` rows.
fn format_advice(diagnostic: &Diagnostic, width: usize, height: usize) -> Vec<Span<'static>> {
    let mut rows = Vec::new();
    for (index, fix) in diagnostic.fixes.iter().enumerate() {
        let text = format!("{} {}", if index == 0 { "fix:" } else { " or:" }, escape_controls(&fix.title));
        rows.extend(wrap_text(&text, width).into_iter().map(|row| create_span(row, theme::SUCCESS)));
    }
    let note = diagnostic.notes.first().map_or(Vec::new(), |note| wrap_text(&escape_controls(note), width));
    if rows.len() + note.len() <= height {
        rows.extend(note.into_iter().map(create_dim_span));
    }
    rows
}

fn get_diagram_style(symbol: char) -> Style {
    match symbol {
        'W' => theme::WRITTEN.bold(),
        'R' => theme::HAZARD.bold(),
        '✓' => theme::SUCCESS,
        '·' | '│' => theme::DIM,
        _ => theme::PLAIN,
    }
}

fn format_mismatch(view: &View, width: usize) -> Vec<Line<'static>> {
    let session = view.session;
    let verdict = session.outcome().and_then(|outcome| outcome.verdict.as_ref());
    let first = verdict
        .filter(|verdict| verdict.suffix_abort.is_none())
        .and_then(|verdict| verdict.mismatches.first());
    let Some((first, testcase)) = first.zip(view.debuggee.testcase.as_ref()) else {
        return format_item(
            "✗",
            &session.get_verdict().as_ref().map(format_verdict_line).unwrap_or_default(),
            theme::ERROR,
            width,
        );
    };
    let element = testcase.output().get_element(first.element);
    let text = format!(
        "{} is {}, not {}. x goes to its write, D to a suspect line.",
        element.format_label(),
        element.dtype().format_lane(first.actual),
        element.format_value().unwrap_or_default()
    );
    let mut lines = format_item("✗", &text, theme::ERROR, width);
    if let Some(suspect) = view.describe_suspect() {
        lines.extend(format_item("?", &suspect, theme::ERROR, width));
    }
    if let Some(note) = format_skipped_sets(view.debuggee) {
        lines.extend(format_item("⊘", &note, theme::IN_FLIGHT, width));
    }
    for pattern in session.get_mismatch_patterns() {
        lines.extend(format_item(
            "·",
            &format_mismatch_pattern(pattern, testcase.output()),
            theme::PLAIN,
            width,
        ));
    }
    lines
}

fn format_success(view: &View, width: usize) -> Vec<Line<'static>> {
    let debuggee = view.debuggee;
    let has_verdict = view.session.outcome().is_some_and(|outcome| outcome.verdict.is_some());
    let mut text = if debuggee.program.statements().is_empty() {
        "The program is empty."
    } else if has_verdict {
        "No errors or hazards, and every output is right."
    } else if debuggee.testcase.is_some() {
        "No errors or hazards."
    } else {
        "No errors or hazards. There is no testcase; pass one with -t."
    }
    .to_owned();
    if !debuggee.diagnostics.is_empty() {
        text +=
            &format!(" {}, marked · in the source.", format_count(debuggee.diagnostics.len() as u64, "note"));
    }
    format_item("✓", &text, theme::SUCCESS, width)
}
