//! A heat map of a tensor's errors, or of its values if the tensor has no expected values.

use super::tensor_view::TensorView;
use crate::debug::MapClass;
use crate::tui::action::Action;
use crate::tui::canvas::Canvas;
use crate::tui::geometry::{BORDER_HEIGHT, BORDER_WIDTH};
use crate::tui::text::{create_dim_span, create_plain_span};
use crate::tui::widget::legend::{format_legend, format_selection_marker, format_swatch};
use itertools::iproduct;
use ratatui::layout::Rect;
use ratatui::text::Line;

/// Minimum width of the heat map, which fits the legend.
const MIN_WIDTH: usize = 24;

/// The number of tensor rows and columns that one cell of the map represents.
#[derive(Clone, Copy)]
pub struct BlockSize {
    pub rows: usize,
    pub columns: usize,
}

impl Default for BlockSize {
    fn default() -> Self {
        BlockSize { rows: 1, columns: 1 }
    }
}

/// The width of the map beside the values in `area`. Zero for a small tensor.
pub fn measure_width(tensor: &TensorView, area: Rect) -> u16 {
    if tensor.size < area.height.into() || tensor.size <= 32 && area.width < 120 {
        return 0;
    }
    let (max_width, border_width) = (usize::from(area.width) * 3 / 10, usize::from(BORDER_WIDTH));
    let cell_width = if 2 * tensor.column_count + border_width <= max_width { 2 } else { 1 };
    (tensor.column_count * cell_width + border_width).clamp(MIN_WIDTH, max_width.max(MIN_WIDTH)) as u16
}

/// Draws the legend in the border if `is_focused`, and otherwise below the cells.
pub fn draw_heat_map(tensor: &TensorView, canvas: &mut Canvas, area: Rect, is_focused: bool) -> BlockSize {
    let (view, legend) = (tensor.view, &crate::format::format_legend(&tensor.snapshot.legend));
    let legend_entries = legend.split_inclusive(|(_, label)| !label.is_empty()).filter(|_| !is_focused);
    let legend_lines: Vec<Line> = legend_entries.map(|entry| format_legend(view, entry).into()).collect();
    let width = usize::from(area.width - BORDER_WIDTH);
    let height = usize::from(area.height - BORDER_HEIGHT).saturating_sub(legend_lines.len()).max(1);
    let block =
        BlockSize { rows: tensor.row_count().div_ceil(height), columns: tensor.column_count.div_ceil(width) };
    let row_count = tensor.row_count().div_ceil(block.rows);
    let column_count = tensor.column_count.div_ceil(block.columns);
    // A character is about twice as tall as it is wide.
    let cell_height =
        (height / row_count).min(width / column_count / 2).clamp(1, if is_focused { 3 } else { 1 });
    let cell_width = (width / column_count).min(2 * cell_height);

    let mut title =
        vec![create_plain_span(if tensor.snapshot.has_expected_values { "Errors" } else { "Values" })];
    if block.rows * block.columns > 1 {
        title.push(create_dim_span(format!(" · {}×{} per cell", block.rows, block.columns)));
    }
    let inner = canvas.draw_pane(area, title, is_focused);
    let selected_row = tensor.selected_offset / tensor.column_count / block.rows;
    let selected_column = tensor.selected_offset % tensor.column_count / block.columns;
    for (row, column) in iproduct!(0..row_count, 0..column_count) {
        let Some((class, offset)) = classify_block(tensor, block, row, column) else { continue };
        let (x, y) = (inner.x + (column * cell_width) as u16, inner.y + (row * cell_height) as u16);
        let cell = Rect::new(x, y, cell_width as u16, cell_height as u16);
        let swatch = format_swatch(view, class);
        for position in cell.positions().take(if class == MapClass::Blank { 1 } else { usize::MAX }) {
            canvas.buffer.set_span(position.x, position.y, &swatch, 1);
        }
        if (row, column) == (selected_row, selected_column) {
            canvas.buffer.set_span(x, y, &format_selection_marker(view, class), 1);
        }
        canvas.add_click_target(cell, Action::Select(offset));
    }
    if is_focused {
        canvas.layout.page_height = row_count;
        canvas.draw_footer(area, format_legend(view, legend));
    }
    for (row, line) in legend_lines.into_iter().enumerate() {
        canvas.draw_line(inner, (row_count + 1).min(height) + row, line);
    }
    block
}

/// The class of a block and the offset of its representative: the element with the largest error, or the
/// first element if there are no expected values.
fn classify_block(
    tensor: &TensorView,
    block: BlockSize,
    row: usize,
    column: usize,
) -> Option<(MapClass, usize)> {
    let rows = row * block.rows..(row + 1) * block.rows;
    let columns = column * block.columns..((column + 1) * block.columns).min(tensor.column_count);
    let offsets = iproduct!(rows, columns).map(|(row, column)| row * tensor.column_count + column);
    let mut classes = offsets.map_while(|offset| Some((*tensor.snapshot.classes.get(offset)?, offset)));
    if !tensor.snapshot.has_expected_values {
        return classes.next();
    }
    classes.reduce(|worst, other| if other.0 > worst.0 { other } else { worst })
}
