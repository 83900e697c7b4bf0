//! A scrollable popup over the lower part of the screen, for the help and for long command output.

mod chart;
mod help;
mod preview;

pub use chart::HistoryChart;
pub use preview::EditPreview;

use super::action::Action;
use super::canvas::Canvas;
use super::geometry::{BORDER_HEIGHT, BORDER_WIDTH};
use super::text::{create_dim_span, create_plain_span, create_span, wrap_paragraph};
use super::theme;
use crate::console::Screen;
use ratatui::layout::Rect;
use ratatui::text::Line;
use ratatui::widgets::{Clear, Widget};

/// Maximum line count for wrapping. Longer output has its lines truncated to the width instead, so that a
/// frame formats only the visible rows.
const MAX_WRAPPED_LINE_COUNT: usize = 1000;
const MAX_CHART_HEIGHT: u16 = 24;

pub enum OverlayContent {
    Help(Screen),
    Output {
        lines: Vec<String>,
        is_error: bool,
    },
    Preview(EditPreview),
    /// A chart of a value's history, with the samples listed as text.
    History {
        chart: HistoryChart,
        lines: Vec<String>,
    },
}

pub struct Overlay {
    content: OverlayContent,
    top_row: usize,
}

impl Overlay {
    pub fn new(content: OverlayContent) -> Overlay {
        Overlay { content, top_row: 0 }
    }

    pub fn as_preview(&self) -> Option<&EditPreview> {
        let OverlayContent::Preview(preview) = &self.content else { return None };
        Some(preview)
    }

    /// Scrolls by `row_count` rows. `draw` later clamps `top_row` to the content.
    pub fn scroll_by(&mut self, row_count: i32) {
        self.top_row = self.top_row.saturating_add_signed(row_count as isize);
    }

    pub fn draw(&mut self, canvas: &mut Canvas, body: Rect) {
        let width = usize::from(body.width - BORDER_WIDTH);
        let output_height = body.height * 3 / 4;
        let top_row = &mut self.top_row;
        match &self.content {
            OverlayContent::Help(screen) => {
                draw_text(
                    canvas,
                    body,
                    body.height,
                    "Help",
                    top_row,
                    help::format_help(*screen, width).into_iter(),
                );
            }
            OverlayContent::Preview(preview) => {
                let area = draw_text(
                    canvas,
                    body,
                    body.height,
                    &preview.title,
                    top_row,
                    preview.format_rows(width).into_iter(),
                );
                canvas.draw_footer(area, preview.format_footer());
            }
            OverlayContent::History { chart, lines } => draw_history(canvas, body, chart, top_row, lines),
            OverlayContent::Output { lines, .. } if lines.len() > MAX_WRAPPED_LINE_COUNT => {
                draw_text(canvas, body, output_height, "Output", top_row, lines.iter().map(Line::raw));
            }
            OverlayContent::Output { lines, is_error } => {
                let style = if *is_error { theme::ERROR } else { theme::PLAIN };
                let wrap_line = |line: &String| {
                    if line.is_empty() {
                        vec![create_span("", style).into()]
                    } else {
                        wrap_paragraph(line, style, width)
                    }
                };
                let rows: Vec<Line> = lines.iter().flat_map(wrap_line).collect();
                draw_text(canvas, body, output_height, "Output", top_row, rows.into_iter());
            }
        }
    }
}

/// Draws the samples at the bottom of `body`, and the chart above them.
fn draw_history(
    canvas: &mut Canvas,
    body: Rect,
    chart: &HistoryChart,
    top_row: &mut usize,
    lines: &[String],
) {
    let list_area =
        draw_text(canvas, body, body.height * 2 / 5, "Samples", top_row, lines.iter().map(Line::raw));
    let height = (body.height - list_area.height).min(MAX_CHART_HEIGHT);
    let area = Rect { y: list_area.y - height, height, ..body };
    Clear.render(area, canvas.buffer);
    let inner =
        canvas.draw_pane(area, [vec![create_plain_span("History")], chart.format_legend()].concat(), true);
    chart.draw(canvas, inner);
}

/// Draws a pane at the bottom of `body` with the page of `rows` from `top_row` on, and returns its area.
fn draw_text<'a>(
    canvas: &mut Canvas,
    body: Rect,
    max_height: u16,
    title: &str,
    top_row: &mut usize,
    rows: impl ExactSizeIterator<Item = Line<'a>>,
) -> Rect {
    let row_count = rows.len();
    let page_height = row_count.min(usize::from(max_height - BORDER_HEIGHT));
    *top_row = (*top_row).min(row_count - page_height);
    let mut title = vec![create_plain_span(title)];
    if row_count > page_height {
        title.push(create_dim_span(format!(
            " · {}-{} of {row_count} · ↑ ↓ scroll",
            *top_row + 1,
            *top_row + page_height
        )));
    }
    title.push(create_dim_span(" · Esc closes"));
    let height = page_height as u16 + BORDER_HEIGHT;
    let area = Rect { y: body.bottom() - height, height, ..body };
    Clear.render(area, canvas.buffer);
    let inner = canvas.draw_pane(area, title, true);
    canvas.draw_lines(inner, rows.skip(*top_row).take(page_height));
    canvas.add_click_target(body, Action::Escape);
    canvas.layout.page_height = page_height;
    area
}
