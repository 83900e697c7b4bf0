//! A matrix register of the focused MAB, shown as a matrix of its element precision.

use super::memory::PaneContext;
use super::memory_state::{CycleAccesses, MemoryPane};
use crate::debug::{ResolvedAccess, Value};
use crate::isa::{Cell, Lanes, Level, MatrixPort};
use crate::number::{Precision, ValueType};
use crate::tui::canvas::Canvas;
use crate::tui::geometry::{BORDER_HEIGHT, BORDER_WIDTH, find_page};
use crate::tui::text::{create_dim_span, create_plain_span, create_span, format_page_size};
use crate::tui::theme;
use crate::tui::view::View;
use crate::tui::widget::number_column::{DIGIT_LIMITS, NumberColumn, WordText};
use ratatui::layout::{Rect, Size};

/// Width of a row label: the row number, a space and the access mark.
const LABEL_WIDTH: usize = 4;
/// Number of significant digits per element that `measure_size` assumes.
const DEMANDED_DIGITS: usize = 5;
/// Minimum content width, which fits the pane title.
const MIN_WIDTH: usize = 34;

/// The register's contents as a square matrix.
struct MatrixView<'a> {
    view: &'a View<'a>,
    pane: &'a MemoryPane,
    value_type: ValueType,
    precision: Precision,
    size: usize,
    current_row: usize,
}

impl<'a> MatrixView<'a> {
    fn new(pane: &'a MemoryPane, view: &'a View, accesses: &CycleAccesses) -> Self {
        let current_item = pane.get_current_item(view, accesses);
        let value_type = pane.value_type.or(view.value_type);
        let cell = accesses.inspect_cell(view, pane.to_cell(view, current_item), value_type);
        let value_type = match cell.new {
            None if cell.is_uninitialized => pane.value_type.unwrap_or(ValueType::Double),
            new => new.unwrap_or(cell.value).value_type,
        };
        let precision = [Precision::Single, Precision::Half]
            .into_iter()
            .find(|precision| precision.get_bit_width() == value_type.get_lane_bits())
            .unwrap_or(Precision::Double);
        let current_row = current_item as usize / MatrixPort::get_physical_row(precision, 1);
        MatrixView {
            view,
            pane,
            value_type,
            precision,
            size: MatrixPort::get_dimension(precision),
            current_row,
        }
    }

    /// Reads the element at `row`, `column` after this cycle's writes. Each PE holds a quarter of the
    /// columns.
    fn read_element(&self, row: usize, column: usize) -> Value {
        let lane_count = self.precision.get_lane_count();
        let pe = self.view.session.focus().with_coordinate(Level::Pe, column / lane_count);
        let cell = Cell::new(self.pane.memory, pe, MatrixPort::get_physical_row(self.precision, row) as u32);
        Value {
            cell,
            lanes: Lanes::from_element(self.precision.get_bit_width(), column % lane_count),
            word: self.view.session.cursor().after_cycle.read_cell(cell),
            value_type: self.value_type,
        }
    }

    fn format_elements(&self, max_digits: Option<usize>) -> Vec<WordText> {
        let elements =
            (0..self.size * self.size).map(|index| self.read_element(index / self.size, index % self.size));
        elements.map(|element| WordText::new(&element, max_digits)).collect()
    }
}

/// The size that shows the whole matrix, borders included.
pub fn measure_size(pane: &MemoryPane, view: &View, accesses: &CycleAccesses) -> Size {
    let matrix = MatrixView::new(pane, view, accesses);
    let pitch = NumberColumn::new(&matrix.format_elements(Some(DEMANDED_DIGITS))).width + 1;
    let width = (LABEL_WIDTH + matrix.size * pitch).max(MIN_WIDTH);
    Size::new(width as u16 + BORDER_WIDTH, matrix.size as u16 + BORDER_HEIGHT)
}

pub fn draw_matrix_pane(pane: &mut MemoryPane, context: PaneContext, canvas: &mut Canvas, area: Rect) {
    let PaneContext { view, accesses, is_focused, .. } = context;
    let matrix = MatrixView::new(pane, view, accesses);
    let (size, focus) = (matrix.size, view.session.focus());
    let available_width = usize::from(area.width.saturating_sub(BORDER_WIDTH)).saturating_sub(LABEL_WIDTH);
    let mut texts = Vec::new();
    for max_digits in DIGIT_LIMITS {
        texts = matrix.format_elements(max_digits);
        if size * (NumberColumn::new(&texts).width + 1) <= available_width {
            break;
        }
    }
    let numbers = NumberColumn::new(&texts);
    // If only some matrix columns fit, the columns of the focused PE stay visible.
    let column_count = (available_width / (numbers.width + 1)).clamp(1, size);
    let first_column =
        (focus.get_coordinate(Level::Pe) * matrix.precision.get_lane_count()).min(size - column_count);
    let columns = first_column..first_column + column_count;
    let rows = find_page(matrix.current_row, area.height.saturating_sub(BORDER_HEIGHT).into(), size);

    let rounding_mark = if texts.iter().any(|text| text.is_rounded) { "≈" } else { "" };
    let page_size = format_page_size([&rows, &columns], [size, size]);
    let details = format!(" · {page_size} {rounding_mark}{}", matrix.value_type);
    let inner = canvas.draw_pane(
        area,
        vec![create_plain_span(pane.memory.name()), create_dim_span(details)],
        is_focused,
    );
    for (y, row) in rows.enumerate() {
        let Cell { memory, index, .. } = matrix.read_element(row, 0).cell;
        let is_accessed = |accesses: &[ResolvedAccess]| {
            accesses.iter().any(|access| access.cell.memory == memory && access.cell.index == index)
        };
        let (mark, row_style) = match (is_accessed(&accesses.writes), is_accessed(&accesses.reads)) {
            (true, _) => ("W", theme::WRITTEN),
            (false, true) => ("R", theme::READ),
            (false, false) => (" ", theme::PLAIN),
        };
        let label_style = if is_focused && row == matrix.current_row { theme::SELECTED } else { theme::DIM };
        let mut spans = vec![
            create_span(format!("{row:>2}"), label_style),
            create_span(format!(" {mark}"), row_style.bold()),
        ];
        for column in columns.clone() {
            let element = matrix.read_element(row, column);
            let style = if element.lanes.extract_bits(element.word) == 0 { theme::DIM } else { row_style };
            let text = format!(" {}", numbers.align_word(&texts[row * size + column]));
            spans.push(create_span(text, if element.cell.pe == focus { style.bold() } else { style }));
        }
        canvas.draw_line(inner, y, spans);
    }
    // The Up and Down keys move the selection by one logical matrix row.
    pane.column_count = MatrixPort::get_physical_row(matrix.precision, 1) as u32;
}
