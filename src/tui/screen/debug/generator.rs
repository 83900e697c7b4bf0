//! The generator's source, around the line that printed the selected line of the program.

use crate::source::{SourceText, escape_controls};
use crate::tui::canvas::Canvas;
use crate::tui::geometry::scroll_into_view;
use crate::tui::text::{create_dim_span, create_plain_span, create_span};
use crate::tui::theme;
use crate::tui::view::View;
use ratatui::layout::Rect;

/// Preferred width of the generator pane beside the Source pane, borders included.
pub const WIDTH: u16 = 56;
/// Maximum number of lines, from the selected line on, that are searched for an origin.
const MAX_LOOKAHEAD: u32 = 8;
const TAB: &str = "    ";

/// The readable source of a generator, and the line to highlight.
pub struct GeneratorPane<'a> {
    name: &'a str,
    text: &'a SourceText,
    line: u32,
}

impl<'a> GeneratorPane<'a> {
    /// Finds the generator line of the selected line, or else of the next line within `MAX_LOOKAHEAD`.
    pub fn find(view: &View<'a>) -> Option<Self> {
        let source = &view.debuggee.source;
        let origin = (view.selected_line..view.selected_line + MAX_LOOKAHEAD)
            .find_map(|line| source.find_origin(line))?;
        Some(GeneratorPane { name: origin.file.name(), text: origin.file.load_text()?, line: origin.line })
    }

    /// `top_row` is the scroll position, which persists between frames.
    pub fn draw(&self, canvas: &mut Canvas, area: Rect, top_row: &mut usize) {
        let title = vec![
            create_plain_span(escape_controls(self.name)),
            create_dim_span(format!(":{} · o hides", self.line)),
        ];
        let inner = canvas.draw_pane(area, title, false);
        let line_count = self.text.line_count();
        let current_row = self.line.saturating_sub(1) as usize;
        *top_row = scroll_into_view(*top_row, current_row, inner.height.into(), line_count as usize);
        let number_width = line_count.to_string().len();
        // Extends `inner` into the pane's left padding, where the line marker is drawn.
        let inner = Rect { x: inner.x - 1, width: inner.width + 1, ..inner };
        for (row, line) in (*top_row as u32 + 1..=line_count).take(inner.height.into()).enumerate() {
            let is_current = line == self.line;
            let code = escape_controls(&self.text.line(line).replace('\t', TAB)).into_owned();
            let spans = vec![
                create_span(if is_current { "▷" } else { " " }, theme::ACCENT.bold()),
                create_span(format!("{line:>number_width$}  "), theme::get_heading_style(is_current)),
                create_span(code, if is_current { theme::BOLD } else { theme::PLAIN }),
            ];
            canvas.draw_line(inner, row, spans);
        }
    }
}
