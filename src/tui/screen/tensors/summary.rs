//! The pane below the tensor: the selected element, the patterns among the mismatches, and the largest error.

use super::list::format_bits;
use super::tensor_view::TensorView;
use crate::debug::find_static_origin;
use crate::format::{format_largest_error, format_mismatch_pattern, format_static_origin};
use crate::judge::Element;
use crate::tui::canvas::Canvas;
use crate::tui::geometry::BORDER_HEIGHT;
use crate::tui::text::{create_dim_span, create_plain_span, create_span, wrap_with_marker};
use crate::tui::theme;
use ratatui::layout::Rect;

/// Returns the summary pane height for `tensor`. It is independent of the selection, for a stable layout.
pub fn measure_height(tensor: &TensorView) -> u16 {
    let snapshot = &tensor.snapshot;
    let has_mismatch = snapshot.has_expected_values && snapshot.verdict.wrong() > 0;
    2 + BORDER_HEIGHT + if has_mismatch { snapshot.patterns.len() as u16 + 1 } else { 0 }
}

pub fn draw_tensor_summary(tensor: &TensorView, canvas: &mut Canvas, area: Rect) {
    let (snapshot, verdict) = (&tensor.snapshot, &tensor.snapshot.verdict);
    let title = match (verdict.wrong(), verdict.actual.len()) {
        _ if !snapshot.has_expected_values => create_plain_span("Element"),
        _ if tensor.view.session.stale_reason().is_some() => create_dim_span("The last good run"),
        (0, count) => create_span(format!("✓ all {count} right"), theme::SUCCESS),
        (mismatch_count, count) => create_span(format!("✗ {mismatch_count} of {count} wrong"), theme::ERROR),
    };
    let inner = canvas.draw_pane(area, title, false);
    let width = usize::from(inner.width);
    let mut lines = Vec::new();
    if let Some(element) = tensor.find_selected_element() {
        lines.extend(wrap_with_marker(
            create_plain_span("◆"),
            &describe_value(tensor, element),
            theme::PLAIN,
            width,
        ));
        lines.extend(wrap_with_marker(
            create_plain_span(" "),
            &describe_origin(tensor, element),
            theme::DIM,
            width,
        ));
    }
    let largest_error = format_largest_error(verdict, tensor.tensor).filter(|_| snapshot.has_expected_values);
    let patterns: Vec<String> =
        snapshot.patterns.iter().map(|pattern| format_mismatch_pattern(pattern, tensor.tensor)).collect();
    lines.extend(
        patterns
            .iter()
            .flat_map(|pattern| wrap_with_marker(create_dim_span("·"), pattern, theme::BOLD, width)),
    );
    canvas.draw_lines(inner, lines);
    canvas.draw_footer(area, largest_error.iter().map(create_plain_span).collect());
}

fn describe_value(tensor: &TensorView, element: Element) -> String {
    let bits = tensor.get_actual_bits(element);
    let text = format!(
        "{} at {} is {} ({})",
        element.format_label(),
        element.format_location(),
        element.dtype().format_lane(bits),
        format_bits(element, bits)
    );
    match element.format_value().filter(|_| tensor.is_mismatch(element)) {
        Some(expected) => format!("{text}, not {expected}"),
        None => text,
    }
}

fn describe_origin(tensor: &TensorView, element: Element) -> String {
    let mut parts = Vec::new();
    if let Some(other) = tensor.snapshot.find_element_expecting_value(element) {
        let is_same_unit = other.scope() == element.scope();
        let location = if is_same_unit {
            other.cell().format_operand(other.get_half_words())
        } else {
            other.format_location()
        };
        parts.push(format!("that is the value expected at {location}"));
    }
    parts.extend(
        find_static_origin(tensor.view.session, element, tensor.get_position())
            .map(|origin| format_static_origin(&origin, tensor.view.debuggee)),
    );
    parts.join("; ")
}
