//! The two programs side by side, one row for each pair of aligned lines.

use crate::debug::{AlignedRow, BaselineDiff, RowStatus, Version};
use crate::format::format_baseline;
use crate::source::{SourceText, strip_comment};
use crate::tui::action::Action;
use crate::tui::canvas::Canvas;
use crate::tui::geometry::{get_row_area, scroll_into_view};
use crate::tui::highlight::highlight_line;
use crate::tui::text::{
    create_dim_span, create_plain_span, create_span, make_padding, measure_spans, pad_spans,
};
use crate::tui::theme;
use crate::tui::view::View;
use crate::tui::widget::listing::wrap_code;
use itertools::Itertools;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;

/// Width between the two sides: the vertical rule, the status mark, the value mark and padding.
const DIVIDER_WIDTH: usize = 4;

pub fn is_edited(row: &AlignedRow) -> bool {
    row.status != RowStatus::Same
}

/// Draws the aligned lines of both programs. `top_row` is the scroll position, kept between frames.
pub fn draw_diff_table(
    view: &View,
    diff: &BaselineDiff,
    canvas: &mut Canvas,
    area: Rect,
    selected_row: usize,
    top_row: &mut usize,
) {
    let title = vec![
        create_plain_span("Diff"),
        create_dim_span(format!(" · {}", format_baseline(view.session.get_baseline().as_ref()))),
    ];
    let inner = canvas.draw_pane(area, title, true);
    canvas.draw_footer(area, format_diff_legend());
    let height = usize::from(inner.height);
    canvas.layout.page_height = height;
    let sources = [Version::Old, Version::New].map(|version| diff.comparison.get_source(version));
    let line_count = sources.iter().map(|source| source.line_count()).max().unwrap_or(0);
    let table = DiffTable {
        view,
        diff,
        sources,
        number_width: line_count.to_string().len(),
        side_width: (usize::from(inner.width) - DIVIDER_WIDTH) / 2,
    };
    let selected_lines = diff.rows.get(selected_row).map_or(Vec::new(), |row| table.format_row(row, true));
    let unwrapped_height = (height + 1).saturating_sub(selected_lines.len()).max(1);
    *top_row = scroll_into_view(*top_row, selected_row, unwrapped_height, diff.rows.len());
    let lines = (diff.rows.iter().enumerate().skip(*top_row)).flat_map(|(index, row)| {
        table.format_row(row, index == selected_row).into_iter().map(move |line| (index, line))
    });
    for (y, (index, spans)) in lines.take(height).enumerate() {
        canvas.draw_line(inner, y, spans);
        canvas.add_click_target(get_row_area(inner, y), Action::Select(index));
    }
}

fn format_diff_legend() -> Vec<Span<'static>> {
    let statuses = [
        (RowStatus::Changed, "changed"),
        (RowStatus::Moved, "moved"),
        (RowStatus::Added, "added"),
        (RowStatus::Removed, "removed"),
    ];
    let entries = statuses
        .into_iter()
        .flat_map(|(status, label)| [format_status_mark(status), create_dim_span(format!(" {label}  "))]);
    entries
        .chain([
            create_span("≠", theme::ERROR),
            create_dim_span(" other values  "),
            create_span("?", theme::ERROR.bold()),
            create_dim_span(" cause"),
        ])
        .collect()
}

fn format_status_mark(status: RowStatus) -> Span<'static> {
    match status {
        RowStatus::Same => create_plain_span(" "),
        RowStatus::Moved => create_span("↕", theme::READ),
        RowStatus::Changed => create_span("~", theme::IN_FLIGHT.bold()),
        RowStatus::Added => create_span("+", theme::SUCCESS.bold()),
        RowStatus::Removed => create_span("-", theme::ERROR.bold()),
    }
}

struct DiffTable<'a> {
    view: &'a View<'a>,
    diff: &'a BaselineDiff,
    /// The source texts, as [baseline, current program].
    sources: [&'a SourceText; 2],
    number_width: usize,
    side_width: usize,
}

impl DiffTable<'_> {
    /// The screen lines of `row`: one line, or the fully wrapped code if `is_selected`.
    fn format_row(&self, row: &AlignedRow, is_selected: bool) -> Vec<Vec<Span<'static>>> {
        let [old_code, new_code] = [(self.sources[0], row.old_line), (self.sources[1], row.line)]
            .map(|(source, line)| line.map_or("", |line| strip_comment(source.line(line)).trim()));
        let is_cursor = row.line.is_some() && row.line == self.view.get_cursor_line();
        let is_cause = self.diff.comparison.diff().causes.iter().any(|cause| match row.line {
            Some(line) => cause.location.line == line && cause.location.old_line == row.old_line,
            None => cause.location.old_line == row.old_line,
        });
        let format_number = |line: Option<u32>, style: Option<Style>| {
            let text = line.map_or(String::new(), |line| line.to_string());
            create_span(format!("{text:>0$}", self.number_width), style.unwrap_or(theme::DIM))
        };
        let old_label = vec![
            format_number(row.old_line, theme::get_row_style(false, is_selected)),
            create_plain_span(" "),
        ];
        let new_label = vec![
            create_span(if is_cause { "?" } else { " " }, theme::ERROR.bold()),
            create_span(if is_cursor { "▶" } else { " " }, theme::ACCENT.bold()),
            format_number(row.line, theme::get_row_style(is_cursor, is_selected)),
            create_plain_span(" "),
        ];
        let is_changed = !matches!(row.status, RowStatus::Same | RowStatus::Moved);
        let old_side = self.format_side(
            old_label,
            old_code,
            is_changed.then_some((new_code, theme::IN_FLIGHT)),
            is_selected,
        );
        let new_side = self.format_side(
            new_label,
            new_code,
            is_changed.then_some((old_code, theme::IN_FLIGHT)),
            is_selected,
        );
        let mut marks = vec![
            format_status_mark(row.status),
            create_span(if row.has_different_values { "≠" } else { " " }, theme::ERROR),
        ];
        (old_side.into_iter().zip_longest(new_side))
            .map(|sides| {
                let (old_spans, new_spans) = sides.or_default();
                let divider = vec![create_span(" │", theme::RULE)];
                let marks = std::mem::replace(&mut marks, vec![make_padding(2)]);
                [pad_spans(old_spans, self.side_width), divider, marks, new_spans].concat()
            })
            .collect()
    }

    /// `contrast` holds the opposite side's code and the style for the words of `code` that are absent from
    /// it.
    fn format_side(
        &self,
        mut label: Vec<Span<'static>>,
        code: &str,
        contrast: Option<(&str, Style)>,
        is_wrapped: bool,
    ) -> Vec<Vec<Span<'static>>> {
        let mut marks = Vec::new();
        if let Some((other_code, style)) = contrast {
            let other_words = other_code.split([' ', '\t', ';']).collect_vec();
            let mut offset = 0;
            for word in code.split([' ', '\t', ';']) {
                if !other_words.contains(&word) {
                    marks.push((offset..offset + word.len(), style.bold().underlined()));
                }
                offset += word.len() + 1;
            }
        }
        let spans = highlight_line(code, &marks, true);
        let indent = measure_spans(&label);
        let rows = if is_wrapped { wrap_code(&spans, self.side_width - indent) } else { vec![spans] };
        rows.into_iter()
            .map(|row| [std::mem::replace(&mut label, vec![make_padding(indent)]), row].concat())
            .collect()
    }
}
