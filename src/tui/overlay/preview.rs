//! A proposed change to the program, as a diff.

use crate::console::{Command, OptimizationCommand, ProgramCommand, Proposal};
use crate::debug::{ProgramEdit, Session, TextChange};
use crate::format::format_optimization_report;
use crate::source::{Diagnostic, Fix, escape_controls};
use crate::tui::highlight::highlight_code;
use crate::tui::text::{
    create_dim_span, create_plain_span, create_span, make_padding, measure_spans, pad_spans, wrap_paragraph,
};
use crate::tui::theme;
use crate::tui::widget::listing::wrap_code;
use itertools::Itertools;
use ratatui::text::{Line, Span};
use similar::{Change, ChangeTag, TextDiff};
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;
use unicode_width::UnicodeWidthStr;

/// Number of unchanged lines shown before and after each change.
const CONTEXT_LINE_COUNT: usize = 2;
/// Timeout of the diff algorithm. After the timeout, the diff is valid but may not be minimal.
const DIFF_TIMEOUT: Duration = Duration::from_millis(10);
/// Maximum number of formatted lines for each `ChangeTag`. Further lines are only counted.
const MAX_LINE_COUNT: usize = 500;
/// Maximum line count of a replacement in unified format. A larger replacement is shown side by side.
const MAX_UNIFIED_LINE_COUNT: usize = 8;
const DIVIDER: &str = " │ ";

pub struct EditPreview {
    pub title: String,
    /// The summary lines that are drawn above the diff.
    summary: Vec<String>,
    /// The command that applies the change, or the error message if the program is not editable.
    pub apply: Result<Command, String>,
    /// The index of the previewed fix in its diagnostic; `None` for a proposal.
    pub fix_index: Option<usize>,
    lines: Vec<DiffLine>,
}

/// One line of the diff, from the old or the new program text.
struct DiffLine {
    tag: ChangeTag,
    /// The diff marker and the line number, drawn before the line's text.
    label: Span<'static>,
    code: Vec<Span<'static>>,
}

impl DiffLine {
    fn new(change: &Change<&str>, number_width: usize) -> DiffLine {
        let (marker, style, line_index) = match change.tag() {
            ChangeTag::Equal => (' ', theme::DIM, change.old_index()),
            ChangeTag::Delete => ('-', theme::ERROR, change.old_index()),
            ChangeTag::Insert => ('+', theme::SUCCESS, change.new_index()),
        };
        let code = highlight_code(change.value().trim_end());
        DiffLine {
            tag: change.tag(),
            label: create_span(format!("{marker} {:>number_width$}  ", line_index.unwrap_or(0) + 1), style),
            code: code.into_iter().map(|span| span.patch_style(style)).collect(),
        }
    }

    /// Creates a placeholder row that shows `text` instead of omitted lines.
    fn from_gap(text: String) -> DiffLine {
        DiffLine { tag: ChangeTag::Equal, label: create_dim_span(text), code: Vec::new() }
    }

    fn wrap_rows(&self, width: usize) -> Vec<Vec<Span<'static>>> {
        let indent = self.label.width();
        let labels = std::iter::once(self.label.clone()).chain(std::iter::repeat(make_padding(indent)));
        let rows = wrap_code(&self.code, width.saturating_sub(indent));
        labels.zip(rows).map(|(label, row)| [vec![label], row].concat()).collect()
    }
}

impl EditPreview {
    /// `apply` is the command that replaces the session's program with `new_text`.
    fn new(title: String, session: &Session, new_text: &str, apply: Command) -> EditPreview {
        let apply = session.check_editable().map(|()| apply).map_err(|error| error.to_string());
        let diff = TextDiff::configure()
            .timeout(DIFF_TIMEOUT)
            .diff_lines(session.debuggee().source.text(), new_text);
        let number_width = diff.old_len().max(diff.new_len()).to_string().len();
        let mut lines = Vec::new();
        // Each tag has a separate limit, so that a long deletion does not hide the inserted lines.
        let mut tag_counts = BTreeMap::new();
        let mut omitted_count = 0;
        for (index, group) in diff.grouped_ops(CONTEXT_LINE_COUNT).iter().enumerate() {
            if index > 0 && omitted_count == 0 {
                lines.push(DiffLine::from_gap(format!("  {:>number_width$}", "⋮")));
            }
            for change in group.iter().flat_map(|operation| diff.iter_changes(operation)) {
                let count = tag_counts.entry(change.tag()).or_insert(0);
                *count += 1;
                if *count <= MAX_LINE_COUNT {
                    lines.push(DiffLine::new(&change, number_width));
                } else {
                    omitted_count += 1;
                }
            }
        }
        if omitted_count > 0 {
            lines.push(DiffLine::from_gap(format!("… {omitted_count} more lines")));
        }
        EditPreview { title, summary: Vec::new(), apply, fix_index: None, lines }
    }

    /// Previews the fix at `fix_index` among the fixes of `diagnostic` that have edits, wrapping around.
    /// `None` if no fix has edits.
    pub fn from_fix(session: &Session, diagnostic: &Diagnostic, fix_index: usize) -> Option<EditPreview> {
        let fixes: Vec<&Fix> = diagnostic.fixes.iter().filter(|fix| !fix.edits.is_empty()).collect();
        let fix_index = fix_index.checked_rem(fixes.len())?;
        let source = &session.debuggee().source;
        let edit = ProgramEdit {
            source: Arc::clone(source),
            change: TextChange::Edits(fixes[fix_index].edits.clone()),
        };
        let new_source = edit.to_new_source();
        let title = match fixes.len() {
            1 => "Fix".to_owned(),
            count => format!("Fix {} of {count} · f shows the next", fix_index + 1),
        };
        let apply = ProgramCommand::ApplyEdit(edit).into();
        let preview = EditPreview::new(title, session, new_source.text(), apply);
        Some(EditPreview {
            summary: vec![fixes[fix_index].title.clone()],
            fix_index: Some(fix_index),
            ..preview
        })
    }

    /// Creates the preview of `proposal`, the result of `optimize`, `merge` or `move`.
    pub fn from_proposal(session: &Session, proposal: &Proposal) -> EditPreview {
        let title = if proposal.optimization.is_some() { "Optimized program" } else { "Move" };
        let preview =
            EditPreview::new(title.to_owned(), session, &proposal.text, OptimizationCommand::Apply.into());
        EditPreview {
            summary: proposal.optimization.iter().flat_map(format_optimization_report).collect(),
            ..preview
        }
    }

    pub fn format_footer(&self) -> Vec<Span<'static>> {
        match &self.apply {
            Ok(_) => vec![
                create_span("a", theme::ACCENT.bold()),
                create_plain_span(" applies it; "),
                create_span("U", theme::ACCENT.bold()),
                create_plain_span(" undoes it afterward"),
            ],
            Err(reason) => vec![create_span(reason, theme::IN_FLIGHT)],
        }
    }

    /// Formats the summary and the diff as rows, wrapped to `width` columns.
    pub fn format_rows(&self, width: usize) -> Vec<Line<'static>> {
        let sentences = self.summary.iter().map(|text| escape_controls(text));
        let mut rows: Vec<Line> =
            sentences.flat_map(|text| wrap_paragraph(&text, theme::BOLD, width)).collect();
        for hunk in self
            .lines
            .chunk_by(|left, right| (left.tag == ChangeTag::Equal) == (right.tag == ChangeTag::Equal))
        {
            let (deleted, inserted) =
                hunk.split_at(hunk.partition_point(|line| line.tag == ChangeTag::Delete));
            if deleted.is_empty() || inserted.is_empty() || hunk.len() <= MAX_UNIFIED_LINE_COUNT {
                rows.extend(hunk.iter().flat_map(|line| line.wrap_rows(width)).map(Line::from));
                continue;
            }
            let longest_deleted =
                deleted.iter().map(|line| line.label.width() + measure_spans(&line.code)).max();
            let left_width = longest_deleted.unwrap_or(0).min(width / 2);
            let left_rows = deleted.iter().flat_map(|line| line.wrap_rows(left_width));
            let right_rows =
                inserted.iter().flat_map(|line| line.wrap_rows(width - left_width - DIVIDER.width()));
            for (left, right) in left_rows.zip_longest(right_rows).map(|sides| sides.or_default()) {
                rows.push(
                    [pad_spans(left, left_width), vec![create_span(DIVIDER, theme::RULE)], right]
                        .concat()
                        .into(),
                );
            }
        }
        rows
    }
}
