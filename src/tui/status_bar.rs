//! The two rows below every screen: the status line and the key hints.

use super::canvas::Canvas;
use super::keys::{BINDINGS, Binding};
use super::text::{
    create_plain_span, create_span, measure_spans, slice_spans, wrap_paragraph, wrap_text, wrap_with_marker,
};
use super::theme;
use crate::console::Screen;
use crate::source::escape_controls;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Widget};

pub const HEIGHT: u16 = 2;
/// Number of hints at the end of `BINDINGS` that are always shown: prompt, help and quit.
const PERMANENT_HINT_COUNT: usize = 3;
const HINT_GAP: &str = "  ";

/// A message that replaces the status line until the next key. A two-row message also replaces the hints.
pub struct StatusMessage {
    text: String,
    is_error: bool,
    /// An optional second row of the message, which reports the suspect source line.
    alert: Option<String>,
}

impl StatusMessage {
    pub fn new(text: &str, is_error: bool) -> StatusMessage {
        StatusMessage { text: escape_controls(text).into_owned(), is_error, alert: None }
    }

    /// Adds `alert` as the second row, and limits the message text to one row.
    pub fn with_alert(self, alert: &str) -> StatusMessage {
        StatusMessage { alert: Some(escape_controls(alert).into_owned()), ..self }
    }

    /// Whether the wrapped text fits the status bar on a screen of `width` columns.
    pub fn fits_width(&self, width: u16) -> bool {
        wrap_text(&self.text, usize::from(width).saturating_sub(4)).len() <= HEIGHT.into()
    }

    fn format_lines(&self, width: usize) -> Vec<Line<'static>> {
        if let Some(alert) = &self.alert {
            let rows = [(&self.text, theme::BOLD), (alert, theme::ERROR.bold())];
            return rows
                .into_iter()
                .filter(|(text, _)| !text.is_empty())
                .map(|(text, style)| create_span(text, style).into())
                .collect();
        }
        if self.is_error {
            return wrap_with_marker(create_span("✗", theme::ERROR), &self.text, theme::ERROR, width);
        }
        wrap_paragraph(&self.text, theme::BOLD, width)
    }
}

/// `status` describes the selection, and is shown if there is no message.
pub fn draw_status_bar(
    canvas: &mut Canvas,
    area: Rect,
    screen: Screen,
    message: Option<&StatusMessage>,
    status: Vec<Span<'static>>,
) {
    let area = get_text_area(area);
    let mut lines = message.map_or(vec![status.into()], |message| message.format_lines(area.width.into()));
    if lines.len() < HEIGHT.into() {
        lines.resize(1, Line::default());
        lines.push(format_hints(screen, area.width.into()).into());
    }
    canvas.draw_lines(area, lines);
}

/// Replaces the first rows of the status bar at `area` with `lines`.
pub fn overwrite_rows(canvas: &mut Canvas, area: Rect, lines: Vec<Line>) {
    let area = Rect { height: lines.len() as u16, ..area };
    Clear.render(area, canvas.buffer);
    canvas.draw_lines(get_text_area(area), lines);
}

fn get_text_area(area: Rect) -> Rect {
    Rect { x: area.x + 1, width: area.width - 1, ..area }
}

fn format_hints(screen: Screen, width: usize) -> Vec<Span<'static>> {
    let format_hint = |binding: &Binding| {
        vec![
            create_span(binding.format_keys(), theme::ACCENT.bold()),
            create_plain_span(format!(" {}{HINT_GAP}", binding.hint)),
        ]
    };
    let bindings = BINDINGS.iter().filter(|binding| !binding.hint.is_empty() && binding.is_active_on(screen));
    let mut hints: Vec<Vec<Span>> = bindings.map(format_hint).collect();
    while hints.len() > PERMANENT_HINT_COUNT
        && hints.iter().map(|hint| measure_spans(hint)).sum::<usize>() > width + HINT_GAP.len()
    {
        hints.remove(hints.len() - PERMANENT_HINT_COUNT - 1);
    }
    let spans = hints.concat();
    slice_spans(&spans, 0..spans.iter().map(|span| span.content.len()).sum::<usize>() - HINT_GAP.len())
}
