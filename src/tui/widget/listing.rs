//! The source listing: the cursor, breakpoints, the units of each line, and both ends of each hazard.

use crate::check;
use crate::format::format_obstacle;
use crate::isa::{StatementKind, Unit};
use crate::source::{Diagnostic, Severity, Span as SourceSpan, strip_comment};
use crate::tui::action::Action;
use crate::tui::canvas::Canvas;
use crate::tui::geometry::{get_row_area, scroll_into_view};
use crate::tui::highlight::highlight_line;
use crate::tui::program_metrics::list_units;
use crate::tui::text::{
    create_dim_span, create_plain_span, create_span, make_padding, measure_spans, pad_text, slice_spans,
    wrap_text,
};
use crate::tui::theme;
use crate::tui::view::View;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use std::ops::Range;
use unicode_width::UnicodeWidthStr;

/// Maximum number of lines below the visible range that are searched for hazards with a visible write.
const MAX_LOOKAHEAD: u32 = 64;
/// Minimum pane height at which every line wraps. In a shorter pane, only the current line wraps.
const MIN_WRAPPING_HEIGHT: u16 = 14;
/// Maximum number of highlighted search matches on one line.
const MAX_MATCHES: usize = 100;

pub struct Listing<'a> {
    view: &'a View<'a>,
    /// The drawing area, including the pane's left padding, which holds the cursor mark.
    area: Rect,
    selected_line: u32,
    /// An operand or expression to highlight.
    selected_span: Option<SourceSpan>,
}

/// Returns the number of columns between the pane's left border and the code.
pub fn get_gutter_width(view: &View) -> u16 {
    get_number_width(view) as u16 + view.metrics.max_unit_count + 6
}

fn get_number_width(view: &View) -> usize {
    view.debuggee.source.line_count().max(10).ilog10() as usize + 1
}

/// Draws a Source pane that is centered on `line`.
pub fn draw_context(view: &View, canvas: &mut Canvas, area: Rect, line: u32, span: Option<SourceSpan>) {
    let inner = canvas.draw_pane(area, "Source", false);
    let listing = Listing::new(view, inner, line, span);
    let last_first_line = (view.debuggee.source.line_count() + 2).saturating_sub(inner.height.into());
    let centered_line = line.saturating_sub(u32::from(inner.height / 2)).min(last_first_line).max(1);
    listing.draw(canvas, listing.reveal_selection(centered_line));
}

impl<'a> Listing<'a> {
    /// Creates a listing that draws into `inner`, the pane's area without its borders.
    pub fn new(view: &'a View, inner: Rect, selected_line: u32, selected_span: Option<SourceSpan>) -> Self {
        let area = Rect { x: inner.x.saturating_sub(1), width: inner.width + 1, ..inner };
        Listing { view, area, selected_line, selected_span }
    }

    /// Returns the first visible line: `first_line`, adjusted by the minimum that shows `selected_line`.
    pub fn scroll_from(&self, first_line: u32) -> u32 {
        // The extra row shows the cursor at the end of the program.
        let row_count = self.view.debuggee.source.line_count() as usize + 1;
        let [top, selected] = [first_line, self.selected_line].map(|line| line.saturating_sub(1) as usize);
        self.reveal_selection(scroll_into_view(top, selected, self.area.height.into(), row_count) as u32 + 1)
    }

    /// Increases `first_line` until the wrapped lines `first_line..=selected_line + 1` fit in `area`.
    fn reveal_selection(&self, mut first_line: u32) -> u32 {
        let last_line = (self.selected_line + 1).min(self.view.debuggee.source.line_count() + 1);
        let mut row_count: usize = (first_line..=last_line).map(|line| self.count_rows(line)).sum();
        while first_line < self.selected_line && row_count > self.area.height.into() {
            row_count -= self.count_rows(first_line);
            first_line += 1;
        }
        first_line
    }

    pub fn count_rows(&self, line: u32) -> usize {
        self.format_code(line, &[]).len()
    }

    /// Draws the listing from `first_line`, and returns the source line number of each drawn row.
    pub fn draw(&self, canvas: &mut Canvas, first_line: u32) -> Vec<u32> {
        let debuggee = self.view.debuggee;
        let height = usize::from(self.area.height);
        let lines = first_line..(first_line + height as u32).min(debuggee.source.line_count() + 1);
        let diagnostics: Vec<&Diagnostic> = (lines.start..lines.end + MAX_LOOKAHEAD)
            .flat_map(|line| debuggee.get_diagnostics_at_line(line))
            .collect();
        let indent = usize::from(get_gutter_width(self.view));
        let mut rows: Vec<(u32, Line)> = Vec::new();
        for line in lines.clone() {
            if rows.len() >= height {
                break;
            }
            let mut gutter = self.format_gutter(line, &diagnostics);
            for code in self.format_code(line, &self.list_marks(line, &diagnostics)) {
                let prefix = std::mem::replace(&mut gutter, vec![make_padding(indent)]);
                rows.push((line, [prefix, code].concat().into()));
            }
        }
        if self.view.get_cursor_line().is_none() && lines.end > debuggee.source.line_count() {
            let end_row =
                vec![create_span(pad_text("▶", indent), theme::ACCENT.bold()), create_dim_span("end")];
            canvas.draw_line(self.area, rows.len(), end_row);
        }
        // Only a line that continues past the last row is marked as truncated.
        if rows.len() > height && height > 0 && rows[height].0 != rows[height - 1].0 {
            rows.truncate(height);
        }
        let (row_lines, rows): (Vec<u32>, Vec<Line>) = rows.into_iter().unzip();
        canvas.draw_lines(self.area, rows);
        row_lines
    }

    /// Adds click targets for `row_lines`: a row selects its line, and a line number toggles a breakpoint.
    pub fn add_click_targets(&self, canvas: &mut Canvas, row_lines: &[u32]) {
        for (row, &line) in row_lines.iter().enumerate().take(self.area.height.into()) {
            let row_area = get_row_area(self.area, row);
            canvas.add_click_target(row_area, Action::SelectLine(line));
            let number_area = Rect { width: get_number_width(self.view) as u16 + 3, ..row_area };
            canvas.add_click_target(number_area, Action::BreakAt(line));
        }
    }

    /// Formats `line` as rows. The cursor's line and the selected line are fully wrapped, including comments.
    fn format_code(&self, line: u32, marks: &[(Range<usize>, Style)]) -> Vec<Vec<Span<'static>>> {
        let width = usize::from(self.area.width.saturating_sub(get_gutter_width(self.view)));
        let source_text = self.view.debuggee.source.line(line).trim_end();
        let is_current = line == self.selected_line || Some(line) == self.view.get_cursor_line();
        let visible_length = width * if is_current { usize::from(self.area.height) } else { 8 };
        let source_text = &source_text[..source_text.floor_char_boundary(4 * visible_length)];
        let mut spans = highlight_line(source_text, marks, source_text.width() > width);
        if let Some(annotation) = self.format_annotation(line)
            && measure_spans(&spans) + 4 < width
        {
            spans.push(annotation);
            return vec![spans];
        }
        let text = join_spans(&spans);
        let is_instruction =
            self.view.find_statement(line).is_some_and(|(_, statement)| statement.as_instruction().is_some());
        let wrapped_text = if is_current {
            &text
        } else if is_instruction && self.area.height >= MIN_WRAPPING_HEIGHT {
            strip_comment(&text).trim_end()
        } else {
            ""
        };
        split_rows(&spans, &text, wrapped_text.len(), width)
    }

    /// Formats the annotation that follows the code of `line`, if there is one.
    fn format_annotation(&self, line: u32) -> Option<Span<'static>> {
        if let Some(target) = self.view.find_move_target(line) {
            return match target.obstacle {
                Some(obstacle) => {
                    Some(create_span(format!("  {}", format_obstacle(obstacle)), theme::IN_FLIGHT))
                }
                None => target.saves_line.then(|| create_span("  saves a line", theme::SUCCESS)),
            };
        }
        if self.view.debuggee.is_skipped_line(line) {
            return Some(create_span("  skipped", theme::IN_FLIGHT));
        }
        let (index, statement) = self.view.find_statement(line)?;
        let StatementKind::Nop { .. } = statement.kind else { return None };
        let usage = self.view.debuggee.nop_report.get_usage(index)?;
        let style = if usage.count_needless_steps() > 0 { theme::IN_FLIGHT } else { theme::DIM };
        Some(create_span(
            format!("  {}", crate::format::format_nop_label(&self.view.debuggee.source, usage)),
            style,
        ))
    }

    fn format_gutter(&self, line: u32, diagnostics: &[&Diagnostic]) -> Vec<Span<'static>> {
        let view = self.view;
        let is_cursor = view.get_cursor_line() == Some(line);
        let breakpoint =
            view.session.breakpoints().iter().find(|breakpoint| breakpoint.get_lines().contains(&line));
        let line_mark = match breakpoint {
            _ if let Some(target) = view.find_move_target(line) => match target.obstacle {
                None => create_span("→", theme::SUCCESS.bold()),
                Some(_) => create_span("×", theme::IN_FLIGHT),
            },
            Some(breakpoint) if !breakpoint.is_enabled => create_span("○", theme::BREAKPOINT),
            Some(breakpoint) if breakpoint.condition.is_some() => create_span("◐", theme::BREAKPOINT),
            Some(_) => create_span("●", theme::BREAKPOINT),
            None if view.debuggee.patches.iter().any(|patch| patch.line == line) => {
                create_span("✎", theme::MASK)
            }
            None if view.find_cause().is_some_and(|cause| cause.location.line == line) => {
                create_span("?", theme::ERROR.bold())
            }
            None if view.debuggee.is_skipped_line(line) => create_span("⊘", theme::IN_FLIGHT),
            None => create_plain_span(" "),
        };
        let number_style = theme::get_row_style(is_cursor, line == self.selected_line).unwrap_or(theme::DIM);
        let units = view.find_statement(line).into_iter().flat_map(|(_, statement)| list_units(statement));
        let letters: String = units.map(get_unit_letter).collect();
        vec![
            create_span(if is_cursor { "▶" } else { " " }, theme::ACCENT.bold()),
            line_mark,
            create_span(format!("{line:>0$}", get_number_width(view)), number_style),
            create_dim_span(format!(" {}", pad_text(&letters, view.metrics.max_unit_count.into()))),
            self.format_diagnostic_mark(line, diagnostics),
            create_plain_span(" "),
        ]
    }

    /// Two columns: a part of the bracket from a hazard's write to its read, or the mark of another diagnostic.
    fn format_diagnostic_mark(&self, line: u32, diagnostics: &[&Diagnostic]) -> Span<'static> {
        let source = &self.view.debuggee.source;
        let (hazards, others): (Vec<&Diagnostic>, Vec<&Diagnostic>) =
            diagnostics.iter().partition(|diagnostic| check::is_hazard(diagnostic));
        // The hazards whose bracket covers `line`, each with the line of its write.
        let brackets: Vec<(u32, &Diagnostic)> = (hazards.into_iter())
            .filter_map(|hazard| Some((source.find_line(hazard.related.first()?.span.start), hazard)))
            .filter(|(write_line, hazard)| (*write_line..=hazard.line).contains(&line))
            .collect();
        let hazard_severity = brackets.iter().map(|(_, hazard)| hazard.severity).min();
        let other_severity = others.iter().find(|other| other.line == line).map(|other| other.severity);
        let Some(severity) = hazard_severity.filter(|_| other_severity != Some(Severity::Error)) else {
            let (symbol, style) = other_severity.map_or((" ", theme::PLAIN), theme::get_severity_mark);
            return create_span(format!(" {symbol}"), style);
        };
        let is_write = brackets.iter().any(|&(write_line, _)| write_line == line);
        let is_read = brackets.iter().any(|(_, hazard)| hazard.line == line);
        let continues_up = brackets.iter().any(|&(write_line, _)| write_line < line);
        let continues_down = brackets.iter().any(|(_, hazard)| hazard.line > line);
        let bracket = match (continues_up, continues_down) {
            (false, false) => ' ',
            (false, true) => '╭',
            (true, false) => '╰',
            (true, true) if is_write || is_read => '├',
            (true, true) => '│',
        };
        let end = match (is_read, is_write) {
            (true, _) => '!',
            (false, true) => 'w',
            (false, false) => ' ',
        };
        let style = if severity == Severity::Error { theme::HAZARD.bold() } else { theme::IN_FLIGHT };
        create_span(format!("{bracket}{end}"), style)
    }

    /// The byte ranges of `line` that override syntax highlighting, in increasing priority.
    fn list_marks(&self, line: u32, diagnostics: &[&Diagnostic]) -> Vec<(Range<usize>, Style)> {
        let source = &self.view.debuggee.source;
        let line_start = source.line_span(line).start;
        let to_range = |span: SourceSpan| {
            span.start.saturating_sub(line_start) as usize..span.end.saturating_sub(line_start) as usize
        };
        let mut marks = Vec::new();
        if self.view.debuggee.is_skipped_line(line) {
            marks.push((0..usize::MAX, theme::DIM));
        }
        let dead_code = diagnostics.iter().filter(|diagnostic| diagnostic.rule.is_dead_code());
        marks.extend(dead_code.map(|diagnostic| (to_range(diagnostic.primary.span), theme::DIM)));
        for diagnostic in diagnostics.iter().filter(|diagnostic| diagnostic.severity != Severity::Note) {
            let style = get_diagnostic_style(diagnostic).underlined();
            let labels = std::iter::once(&diagnostic.primary).chain(&diagnostic.related);
            marks.extend(labels.map(|label| (to_range(label.span), style)));
        }
        let cause_span = self.view.find_cause().and_then(|cause| cause.location.span);
        marks.extend(cause_span.map(|span| (to_range(span), theme::ERROR.bold().underlined())));
        if let Some(moves) = self.view.moves.filter(|moves| moves.expression.line == line)
            && let Some((_, statement)) = self.view.find_statement(line)
            && let Some(expression) = statement.iter_expressions().nth(moves.expression.index)
        {
            marks.push((to_range(expression.span), theme::SUCCESS.bold().underlined()));
        }
        if let Some(search_text) = self.view.search_text {
            let matches = source.line(line).match_indices(search_text).take(MAX_MATCHES);
            marks.extend(
                matches.map(|(start, text)| (start..start + text.len(), theme::IN_FLIGHT.reversed())),
            );
        }
        marks.extend(self.selected_span.map(|span| (to_range(span), theme::SELECTED)));
        marks
    }
}

pub fn get_diagnostic_style(diagnostic: &Diagnostic) -> Style {
    if diagnostic.is_error() && check::is_hazard(diagnostic) {
        return theme::HAZARD;
    }
    theme::get_severity_mark(diagnostic.severity).1
}

fn get_unit_letter(unit: Unit) -> char {
    match unit {
        Unit::Alu => 'A',
        Unit::Mau => 'M',
        Unit::Matrix => 'X',
        Unit::L1bm => '1',
        Unit::L2bm => '2',
        Unit::Mv => 'V',
    }
}

/// The byte offset at which each row of `text` starts. Rows break between expressions or before the comment,
/// and between words only inside a part that is wider than `width`.
fn find_row_starts(text: &str, width: usize) -> Vec<usize> {
    let (code, comment) = text.split_at(strip_comment(text).len());
    let mut starts = vec![0];
    let mut offset = 0;
    for part in code.split_inclusive(';').chain([comment]) {
        let end = offset + part.len();
        let row_start = starts[starts.len() - 1];
        if text[row_start..end].trim_end().width() > width {
            let mut search_start = offset;
            for row in wrap_text(part.trim(), width) {
                let start = search_start + text[search_start..].find(&row).unwrap_or(0);
                if start > row_start {
                    starts.push(start);
                }
                search_start = start + row.len();
            }
        }
        offset = end;
    }
    starts
}

fn join_spans(spans: &[Span]) -> String {
    spans.iter().map(|span| span.content.as_ref()).collect()
}

/// Wraps a highlighted line of VSM into rows of `width`. There is at least one row.
pub fn wrap_code(spans: &[Span], width: usize) -> Vec<Vec<Span<'static>>> {
    let text = join_spans(spans);
    split_rows(spans, &text, text.len(), width)
}

/// Wraps the first `wrapped_length` bytes of `spans`, whose text is `text`. The rest stays on the last row.
fn split_rows(spans: &[Span], text: &str, wrapped_length: usize, width: usize) -> Vec<Vec<Span<'static>>> {
    let mut bounds = find_row_starts(&text[..wrapped_length], width);
    bounds.push(text.len());
    // Trailing blanks must not count toward the width of a row.
    let ranges = bounds.array_windows().map(|&[start, end]| start..start + text[start..end].trim_end().len());
    ranges.map(|range| slice_spans(spans, range)).collect()
}
