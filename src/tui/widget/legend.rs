//! The symbols and colors of a map, and its legend.

use crate::debug::MapClass;
use crate::tui::text::{create_plain_span, create_span};
use crate::tui::theme;
use crate::tui::view::View;
use ratatui::style::Style;
use ratatui::text::Span;

pub const SOLID: &str = "█";

/// Returns the symbol and style of `class`. Classes in one map have distinct symbols, for use without color.
pub fn get_symbol(view: &View, class: MapClass) -> (&'static str, Style) {
    match class {
        MapClass::Blank => ("·", theme::DIM),
        MapClass::Match => ("░", theme::SUCCESS),
        MapClass::WithinTolerance => ("≈", theme::TOLERATED),
        MapClass::Value(level) if view.has_color => (SOLID, theme::VALUE_SCALE[usize::from(level)]),
        MapClass::Value(level) => {
            (["▁", "▂", "▃", "▄", "▅", "▆", "▇", SOLID][usize::from(level)], theme::PLAIN)
        }
        MapClass::Masked => ("░", theme::MASK),
        MapClass::Partial => ("▒", theme::IN_FLIGHT),
        MapClass::Flagged => (SOLID, theme::MASK),
        MapClass::Written => (SOLID, theme::WRITTEN),
        MapClass::Receives => ("░", theme::WRITTEN),
        MapClass::Sends => ("▒", theme::READ),
        MapClass::SendsAndReceives => ("▓", theme::MASK),
        MapClass::FocusedWord => (SOLID, theme::IN_FLIGHT),
        MapClass::Mismatch(severity) => {
            (["▒", "▓", SOLID][usize::from(severity)], theme::ERROR_SCALE[usize::from(severity)])
        }
    }
}

pub fn format_swatch(view: &View, class: MapClass) -> Span<'static> {
    let (symbol, style) = get_symbol(view, class);
    create_span(symbol, style)
}

/// Returns the color swatch of `class`. It is less than one row tall, so that adjacent swatches do not merge.
pub fn format_legend_key(view: &View, class: MapClass) -> Span<'static> {
    match get_symbol(view, class) {
        (SOLID, style) if view.has_color => create_span("▇", style),
        (symbol, style) => create_span(symbol, style),
    }
}

/// The selection marker, drawn over a map cell of `class`.
pub fn format_selection_marker(view: &View, class: MapClass) -> Span<'static> {
    let (_, style) = get_symbol(view, class);
    create_span("◆", if class > MapClass::WithinTolerance { style.reversed() } else { theme::BOLD })
}

/// Formats `entries` on one line. An entry with an empty label is a step of a scale.
pub fn format_legend(view: &View, entries: &[(MapClass, String)]) -> Vec<Span<'static>> {
    let mut spans = Vec::new();
    for (index, (class, label)) in entries.iter().enumerate() {
        spans.push(format_legend_key(view, *class));
        if !label.is_empty() {
            let gap = if index + 1 < entries.len() { "  " } else { "" };
            spans.push(create_plain_span(format!(" {label}{gap}")));
        }
    }
    spans
}
