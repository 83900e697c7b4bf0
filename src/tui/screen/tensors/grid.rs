//! Draws a tensor's values as a 2D grid, showing the page that contains the selected element.

use super::tensor_view::TensorView;
use crate::judge::Element;
use crate::tui::action::Action;
use crate::tui::canvas::Canvas;
use crate::tui::geometry::{BORDER_HEIGHT, BORDER_WIDTH, find_page};
use crate::tui::text::{
    create_dim_span, create_plain_span, create_span, fit_lane, format_page_size, make_padding,
};
use crate::tui::theme;
use itertools::Itertools;
use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

/// Maximum column width of a float. The summary pane shows the selected element unrounded.
const MAX_FLOAT_WIDTH: usize = 8;
const MAX_INTEGER_WIDTH: usize = 20;
/// The number of elements that are measured for the column width.
const SAMPLE_SIZE: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum GridContent {
    Actual,
    Expected,
}

/// The width of the whole grid, borders included.
pub fn measure_width(tensor: &TensorView) -> usize {
    measure_label_width(tensor) + tensor.column_count * measure_pitch(tensor) + usize::from(BORDER_WIDTH)
}

/// Draws the `content` values of `tensor` in `height` rows of `area`, borders included. `is_current` is false
/// for an input that is shown beside the selected tensor.
pub fn draw_grid(
    tensor: &TensorView,
    canvas: &mut Canvas,
    area: Rect,
    height: u16,
    content: GridContent,
    is_current: bool,
) {
    let mut title = match content {
        GridContent::Actual => tensor.format_title(),
        GridContent::Expected => vec![create_plain_span("expected")],
    };
    let (label_width, pitch) = (measure_label_width(tensor), measure_pitch(tensor));
    let selected_row = tensor.selected_offset / tensor.column_count;
    let selected_column = tensor.selected_offset % tensor.column_count;
    let height = usize::from(height.saturating_sub(BORDER_HEIGHT + 1)).max(1);
    let rows = find_page(selected_row, height, tensor.row_count());
    let columns = find_page(
        selected_column,
        usize::from(area.width - BORDER_WIDTH).saturating_sub(label_width) / pitch,
        tensor.column_count,
    );
    if rows.len() * columns.len() < tensor.size {
        title.push(create_dim_span(format!(
            " · {}",
            format_page_size([&rows, &columns], [tensor.row_count(), tensor.column_count])
        )));
    }
    let inner = canvas.draw_pane(area, title, is_current && content == GridContent::Actual);
    if is_current {
        canvas.layout.page_height = height;
    }

    let sign = if tensor.tensor.shape().len() == 1 { "+" } else { "" };
    let mut heading = vec![make_padding(label_width)];
    heading.extend(columns.clone().map(|column| {
        let style = theme::get_heading_style(is_current && column == selected_column);
        create_span(format!("{:>pitch$}", format!("{sign}{column}")), style)
    }));
    canvas.draw_line(inner, 0, heading);

    for (y, row) in rows.enumerate() {
        let label_style = theme::get_heading_style(is_current && row == selected_row);
        let mut spans =
            vec![create_span(format!("{:>label_width$}", format_row_label(tensor, row)), label_style)];
        for (x, offset) in columns.clone().map(|column| row * tensor.column_count + column).enumerate() {
            let element = tensor.tensor.find_element_at(offset);
            let text =
                element.map_or(String::new(), |element| format_element(tensor, element, content, pitch - 2));
            let (mark, mut style) = match (element, content) {
                (Some(element), GridContent::Actual) if tensor.is_mismatch(element) => ("✗", theme::ERROR),
                (Some(element), GridContent::Expected) if tensor.is_mismatch(element) => ("", theme::BOLD),
                (Some(element), GridContent::Actual) if tensor.get_actual_bits(element) == 0 => {
                    ("", theme::DIM)
                }
                (Some(_), GridContent::Expected) => ("", theme::DIM),
                _ => ("", theme::PLAIN),
            };
            if is_current && offset == tensor.selected_offset {
                style = style.patch(theme::SELECTED);
            }
            spans.extend([
                create_plain_span(" "),
                create_span(format!("{:>1$}", format!("{mark}{text}"), pitch - 1), style),
            ]);
            if is_current && element.is_some() {
                let target = Rect::new(
                    inner.x + (label_width + x * pitch) as u16,
                    inner.y + 1 + y as u16,
                    pitch as u16,
                    1,
                );
                canvas.add_click_target(target, Action::Select(offset));
            }
        }
        canvas.draw_line(inner, y + 1, spans);
    }
}

fn format_element(tensor: &TensorView, element: Element, content: GridContent, width: usize) -> String {
    let (dtype, bits) = (element.dtype(), tensor.get_actual_bits(element));
    let number = match content {
        GridContent::Actual => dtype.to_f64(bits),
        GridContent::Expected => element.get_value().unwrap_or(0.0),
    };
    match content {
        _ if dtype.is_float() => round_float(number, width),
        GridContent::Actual => fit_lane(dtype.format_lane(bits), number, width),
        GridContent::Expected => fit_lane(element.format_value().unwrap_or_default(), number, width),
    }
}

/// Formats `number` with four significant digits, or fewer if needed to fit `width`.
fn round_float(number: f64, width: usize) -> String {
    let decimal_count = (3.0 - number.abs().log10().floor()).clamp(0.0, width as f64) as usize;
    let fixed_text = format!("{number:.*}", decimal_count.min(width.saturating_sub(3)));
    match number.abs() {
        _ if number.fract() == 0.0 && fixed_text.len() <= width => format!("{number}"),
        0.001..1e6 if fixed_text.len() <= width => fixed_text,
        _ => {
            let mut scientific_texts = (0..3).rev().map(|decimal_count| format!("{number:.decimal_count$e}"));
            scientific_texts.find(|text| text.len() <= width).unwrap_or("…".into())
        }
    }
}

/// The column width: a value, its mismatch mark and a separator.
fn measure_pitch(tensor: &TensorView) -> usize {
    let max_width = if tensor.tensor.dtype().is_float() { MAX_FLOAT_WIDTH } else { MAX_INTEGER_WIDTH };
    // An odd stride avoids sampling the same column of every row.
    let sample = tensor.tensor.iter_elements().step_by(tensor.size.div_ceil(SAMPLE_SIZE) | 1);
    let contents = list_contents(tensor);
    let widths = (sample.chain(tensor.find_selected_element()).cartesian_product(contents))
        .map(|(element, &content)| format_element(tensor, element, content, max_width).width());
    widths.fold(tensor.column_count.to_string().len().max(3), usize::max) + 2
}

/// Returns the grids to draw for `tensor`: the actual values, and the expected values if present.
pub fn list_contents(tensor: &TensorView) -> &'static [GridContent] {
    if tensor.snapshot.has_expected_values {
        &[GridContent::Actual, GridContent::Expected]
    } else {
        &[GridContent::Actual]
    }
}

/// Formats the coordinates of `row` without the last dimension; for a vector, its first element's index.
fn format_row_label(tensor: &TensorView, row: usize) -> String {
    let [outer @ .., _] = tensor.tensor.shape() else { return String::new() };
    if outer.is_empty() {
        return (row * tensor.column_count).to_string();
    }
    (0..outer.len()).map(|axis| row / outer[axis + 1..].iter().product::<usize>() % outer[axis]).join(",")
}

fn measure_label_width(tensor: &TensorView) -> usize {
    format_row_label(tensor, tensor.row_count() - 1).len()
}
