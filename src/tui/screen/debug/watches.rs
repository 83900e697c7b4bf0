//! The Watched pane: the displays, and the breakpoints that the source listing cannot show in full.

use crate::format::{format_breakpoint, format_display_value};
use crate::tui::text::{create_dim_span, create_plain_span, create_span};
use crate::tui::theme;
use crate::tui::view::View;
use ratatui::text::Line;

pub fn format_watches(view: &View) -> Vec<Line<'static>> {
    let session = view.session;
    let mut lines = Vec::new();
    for display in &view.console.displays {
        let (name, values) = format_display_value(session, display);
        lines.push(
            vec![create_span(name, theme::ACCENT), create_dim_span(" = "), create_plain_span(values)].into(),
        );
    }
    for breakpoint in session.breakpoints().iter() {
        if breakpoint.get_lines().len() != 1 || breakpoint.condition.is_some() {
            let description = create_dim_span(format_breakpoint(breakpoint, view.debuggee));
            lines.push(vec![create_span("● ", theme::BREAKPOINT), description].into());
        }
    }
    lines
}
