//! The list view of a tensor: one row per element, with its value, location and same-index inputs.

use super::tensor_view::TensorView;
use crate::debug::{MapClass, Value};
use crate::isa::Lanes;
use crate::judge::Element;
use crate::number::{ValueType, format_significant_digits};
use crate::tui::action::Action;
use crate::tui::canvas::Canvas;
use crate::tui::geometry::{get_row_area, scroll_into_view};
use crate::tui::text::{create_dim_span, create_plain_span, create_span, fit_lane};
use crate::tui::theme;
use ratatui::layout::Rect;
use ratatui::text::Span;

const COLUMN_GAP: usize = 2;
const MAX_INPUT_COLUMNS: usize = 3;
/// Minimum width to which numbers are rounded to keep the location column visible.
const ROUNDED_WIDTH: usize = 12;

/// The priority of a list column. If the pane is too narrow, columns are dropped in variant order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ColumnPriority {
    Bits,
    Input,
    Location,
    Essential,
}

/// A table cell, as (text, numeric value to round if the text exceeds the column width).
type ListEntry = (Span<'static>, Option<f64>);

struct ListColumn {
    heading: String,
    priority: ColumnPriority,
    entries: Vec<ListEntry>,
}

impl ListColumn {
    fn measure_width(&self) -> usize {
        self.entries.iter().map(|(text, _)| text.width()).fold(self.heading.len(), usize::max)
    }
}

/// Draws the elements of `tensor` in `area`. `top_row` is the scroll position, kept between frames.
pub fn draw_list(tensor: &TensorView, canvas: &mut Canvas, area: Rect, top_row: &mut usize) {
    let inner = canvas.draw_pane(area, tensor.format_title(), true);
    let (height, element_count) = (usize::from(inner.height.max(2) - 1), tensor.tensor.iter_elements().len());
    let selected_row = tensor.find_selected_element().map_or(0, Element::ordinal);
    *top_row = scroll_into_view(*top_row, selected_row, height, element_count);
    canvas.layout.page_height = height;
    let ordinals = *top_row..element_count.min(*top_row + height);
    let elements: Vec<Element> = ordinals.map(|ordinal| tensor.tensor.get_element(ordinal)).collect();

    let mut columns = build_columns(tensor, &elements);
    let available_width = usize::from(inner.width) + COLUMN_GAP;
    let fits = |columns: &[ListColumn], max_width: usize| {
        columns.iter().map(|column| column.measure_width().min(max_width) + COLUMN_GAP).sum::<usize>()
            <= available_width
    };
    for (priority, max_width) in [
        (ColumnPriority::Bits, usize::MAX),
        (ColumnPriority::Input, usize::MAX),
        (ColumnPriority::Location, ROUNDED_WIDTH),
    ] {
        if !fits(&columns, max_width) {
            columns.retain(|column| column.priority > priority);
        }
    }
    let max_width = (4..=available_width).rev().find(|&max_width| fits(&columns, max_width)).unwrap_or(4);

    let mut x = inner.x;
    for column in &columns {
        let width = column.measure_width().min(max_width);
        let column_area = Rect { x, width: width as u16, ..inner }.intersection(inner);
        canvas.draw_line(column_area, 0, create_dim_span(format!("{:>width$}", column.heading)));
        for (row, (Span { content, style }, number)) in column.entries.iter().enumerate() {
            let text =
                number.map_or(content.to_string(), |number| fit_lane(content.to_string(), number, width));
            canvas.draw_line(column_area, row + 1, create_span(format!("{text:>width$}"), *style));
        }
        x += (width + COLUMN_GAP) as u16;
    }
    for (row, element) in elements.iter().enumerate() {
        canvas.add_click_target(get_row_area(inner, row + 1), Action::Select(element.position()));
    }
}

fn build_columns(tensor: &TensorView, elements: &[Element]) -> Vec<ListColumn> {
    let mut columns = Vec::new();
    let mut add_column = |heading: &str, priority, format_entry: &dyn Fn(Element) -> ListEntry| {
        let entries = elements.iter().map(|&element| format_entry(element)).collect();
        columns.push(ListColumn { heading: heading.to_owned(), priority, entries });
    };
    let format_given = |element: Element| {
        (create_plain_span(element.format_value().unwrap_or_default()), element.get_value())
    };
    let format_actual = |element: Element| {
        let (dtype, bits) = (element.dtype(), tensor.get_actual_bits(element));
        let style = if tensor.is_mismatch(element) { theme::ERROR } else { theme::PLAIN };
        (create_span(dtype.format_lane(bits), style), Some(dtype.to_f64(bits)))
    };
    add_column("index", ColumnPriority::Essential, &|element| {
        let is_selected = element.position() == tensor.selected_offset;
        (
            create_span(
                element.format_index(","),
                if is_selected { theme::ACCENT.reversed().bold() } else { theme::DIM },
            ),
            None,
        )
    });
    add_column("location", ColumnPriority::Location, &|element| {
        (create_dim_span(element.format_location()), None)
    });
    let inputs = tensor.view.debuggee.testcase.iter().flat_map(|testcase| testcase.inputs());
    for input in inputs
        .filter(|input| tensor.is_output() && input.shape() == tensor.tensor.shape())
        .take(MAX_INPUT_COLUMNS)
    {
        add_column(input.name(), ColumnPriority::Input, &|element| {
            input.find_element_at(element.position()).map(format_given).unwrap_or_default()
        });
    }
    if tensor.snapshot.has_expected_values {
        add_column("expected", ColumnPriority::Essential, &format_given);
        add_column("actual", ColumnPriority::Essential, &format_actual);
        add_column("", ColumnPriority::Essential, &|element| (format_verdict_mark(tensor, element), None));
        add_column("error", ColumnPriority::Essential, &|element| {
            format_error(element, tensor.get_actual_bits(element))
        });
    } else {
        add_column("value", ColumnPriority::Essential, &format_actual);
    }
    add_column("bits", ColumnPriority::Bits, &|element| {
        (create_dim_span(format_bits(element, tensor.get_actual_bits(element))), None)
    });
    columns
}

fn format_verdict_mark(tensor: &TensorView, element: Element) -> Span<'static> {
    match tensor.snapshot.classes[element.position()] {
        MapClass::Mismatch(_) => create_span("✗", theme::ERROR),
        MapClass::WithinTolerance => create_span("≈", theme::TOLERATED),
        _ => create_span("✓", theme::SUCCESS),
    }
}

fn format_error(element: Element, bits: u64) -> ListEntry {
    match element.compute_error(bits) {
        0.0 => ListEntry::default(),
        error if element.dtype().is_float() => {
            (create_dim_span(format_significant_digits(error, 3)), Some(error))
        }
        error => (create_dim_span(element.format_error(bits)), Some(error)),
    }
}

pub fn format_bits(element: Element, bits: u64) -> String {
    match element.dtype().get_lane_bits() as usize {
        64 => Value::format_lanes(bits, Lanes::ALL, ValueType::Hex),
        bit_count => format!("0x{bits:0digit_count$x}", digit_count = bit_count / 4),
    }
}
