//! The Diff screen: the baseline and the current program aligned by dataflow, the cause of the difference,
//! and the values of the selected line in both runs.

mod table;
mod values;

use super::component::{Component, Effect};
use crate::console::{NavigationCommand, Screen};
use crate::debug::{AlignedRow, BaselineDiff, JumpTarget};
use crate::format::{format_baseline, format_cause_details, format_cause_message, format_diff_summary};
use crate::isa::{Cell, Lanes};
use crate::tui::action::Action;
use crate::tui::canvas::Canvas;
use crate::tui::geometry::{BORDER_HEIGHT, BORDER_WIDTH};
use crate::tui::text::{create_dim_span, create_plain_span, create_span, wrap_paragraph, wrap_with_marker};
use crate::tui::theme;
use crate::tui::view::View;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::{Line, Span};
use values::ValueTable;

/// Minimum width at which the cause and the values are side by side.
const MIN_WIDTH_FOR_TWO_PANES: u16 = 120;

#[derive(Default)]
pub struct DiffScreen {
    /// The error message of a failed comparison.
    pub error: Option<String>,
    /// Index of the selected row if that row exists only in the baseline. If `None`, `View::selected_line`
    /// determines the selection.
    selected_removed_row: Option<usize>,
    top_row: usize,
    values: ValueTable,
}

impl DiffScreen {
    pub fn follow_cursor(&mut self) {
        self.selected_removed_row = None;
    }

    fn find_selected_row(&self, view: &View, rows: &[AlignedRow]) -> usize {
        let line_row = || rows.iter().position(|row| row.line.is_some_and(|line| line >= view.selected_line));
        self.selected_removed_row.or_else(line_row).unwrap_or(usize::MAX).min(rows.len().saturating_sub(1))
    }

    fn select_row(&mut self, rows: &[AlignedRow], index: usize) -> Vec<Effect> {
        let index = index.min(rows.len() - 1);
        self.selected_removed_row = rows[index].line.is_none().then_some(index);
        rows[index].line.map(Effect::SelectLine).into_iter().collect()
    }

    fn format_notice(&self, view: &View) -> String {
        match (&self.error, view.session.get_baseline()) {
            (_, None) => "There is no baseline to compare with. The last accepted save becomes one when you edit the \
                          program; --baseline FILE and :baseline FILE name another. Without one, D goes to the most \
                          suspect line."
                .to_owned(),
            (Some(error), _) => format!("The runs cannot be compared: {error}"),
            (None, _) => "Comparing the run with the baseline…".to_owned(),
        }
    }
}

impl Component for DiffScreen {
    fn draw(&mut self, view: &View, canvas: &mut Canvas, area: Rect) {
        let Some(diff) = view.console.get_diff() else {
            return canvas.draw_notice(area, "Diff", &self.format_notice(view));
        };
        let selected_row = self.find_selected_row(view, &diff.rows);
        let is_wide = area.width >= MIN_WIDTH_FOR_TWO_PANES;
        let pane_width = if is_wide { area.width * 11 / 20 } else { area.width };
        let (cause_title, cause_lines) = format_verdict(view, diff, usize::from(pane_width - BORDER_WIDTH));
        self.values.update(view, diff, diff.rows.get(selected_row).and_then(|row| row.line));

        let max_height = if is_wide { area.height / 3 } else { area.height * 3 / 10 };
        let cause_height = (cause_lines.len() as u16 + BORDER_HEIGHT).min(max_height);
        let values_height = values::get_height(view).min(max_height);
        let bottom_height =
            if is_wide { cause_height.max(values_height) } else { cause_height + values_height };
        let [top, bottom] = Layout::vertical([Fill(1), Length(bottom_height)]).areas(area);
        let [values_area, cause_area] = if is_wide {
            Layout::horizontal([Fill(1), Length(pane_width)]).areas(bottom)
        } else {
            Layout::vertical([Length(values_height), Fill(1)]).areas(bottom)
        };
        table::draw_diff_table(view, diff, canvas, top, selected_row, &mut self.top_row);
        self.values.draw(view, canvas, values_area);
        let inner = canvas.draw_pane(cause_area, cause_title, false);
        canvas.draw_lines(inner, cause_lines);
    }

    fn handle_action(&mut self, view: &View, action: Action) -> Vec<Effect> {
        let Some(rows) = view.console.get_diff().map(|diff| &diff.rows).filter(|rows| !rows.is_empty())
        else {
            return Vec::new();
        };
        let selected_row = self.find_selected_row(view, rows);
        match action {
            Action::Vertical(offset) => {
                self.select_row(rows, selected_row.saturating_add_signed(offset as isize))
            }
            Action::Select(index) => self.select_row(rows, index),
            Action::NextMismatch(offset) => {
                let is_changed = |&index: &usize| table::is_edited(&rows[index]);
                let (before, after) = (0..selected_row, selected_row + 1..rows.len());
                let mut indices = after.chain(before);
                match if offset > 0 { indices.find(is_changed) } else { indices.rfind(is_changed) } {
                    Some(index) => self.select_row(rows, index),
                    None => vec![Effect::ShowStatus("no other line differs from the baseline")],
                }
            }
            Action::Enter => match rows[selected_row..].iter().find_map(|row| row.line) {
                Some(line) if Some(line) == view.get_cursor_line() => vec![Effect::ShowScreen(Screen::Debug)],
                Some(line) => vec![Effect::from_command(NavigationCommand::Goto(JumpTarget::Line(line)))],
                None => vec![Effect::from_command(NavigationCommand::Goto(JumpTarget::End))],
            },
            Action::Escape => {
                self.follow_cursor();
                vec![Effect::ResetSelection]
            }
            _ => Vec::new(),
        }
    }

    fn format_status(&self, view: &View) -> Vec<Span<'static>> {
        match view.console.get_diff() {
            Some(diff) => vec![create_plain_span(format_diff_summary(&diff.comparison))],
            None => vec![create_dim_span(format_baseline(view.session.get_baseline().as_ref()))],
        }
    }

    fn get_selected_cell(&self, _: &View) -> Option<(Cell, Lanes)> {
        None
    }
}

/// Returns the title and the lines of the pane that describes the current cause, or states that no cause
/// exists.
fn format_verdict(
    view: &View,
    diff: &BaselineDiff,
    width: usize,
) -> (Vec<Span<'static>>, Vec<Line<'static>>) {
    let cause_count = diff.comparison.diff().causes.len();
    if cause_count == 0 {
        let lines = wrap_paragraph(&format_diff_summary(&diff.comparison), theme::SUCCESS, width);
        return (vec![create_span("✓ Equal results", theme::SUCCESS)], lines);
    }
    let index = view.console.cause_index.filter(|&index| index < cause_count);
    let hint = if index.is_some() && cause_count > 1 { " · D goes to the next" } else { " · D goes there" };
    let index = index.unwrap_or(0);
    let cause = &diff.comparison.diff().causes[index];
    let title = vec![
        create_span(format!("Cause {} of {cause_count}", index + 1), theme::ERROR),
        create_dim_span(hint),
    ];
    let mut lines = wrap_paragraph(&format_cause_message(&diff.comparison, cause), theme::BOLD, width);
    for detail in format_cause_details(&diff.comparison, cause) {
        lines.extend(wrap_with_marker(create_dim_span("·"), detail.trim_start(), theme::PLAIN, width));
    }
    (title, lines)
}
