//! The mask register: a row for each entry in use, with its four flags in each of the four cycles.

use super::memory::{PaneContext, format_access_mark};
use super::memory_state::{CycleAccesses, MemoryPane};
use crate::debug::Value;
use crate::isa::{Cell, Cycle};
use crate::tui::action::Action;
use crate::tui::canvas::Canvas;
use crate::tui::geometry::{BORDER_HEIGHT, BORDER_WIDTH, get_row_area, scroll_into_view};
use crate::tui::text::{create_dim_span, create_plain_span, create_span};
use crate::tui::theme;
use crate::tui::view::View;
use ratatui::layout::{Rect, Size};

const WIDTH: u16 = "$omr15 W 0000 0000 0000 0000".len() as u16 + BORDER_WIDTH;

pub fn measure_size(pane: &MemoryPane, view: &View, accesses: &CycleAccesses) -> Size {
    let row_count = pane.list_rows(view, accesses, pane.get_current_item(view, accesses), 1).len();
    Size::new(WIDTH, row_count as u16 + BORDER_HEIGHT)
}

pub fn draw_mask_pane(pane: &mut MemoryPane, context: PaneContext, canvas: &mut Canvas, area: Rect) {
    let PaneContext { view, accesses, pane_index, is_focused } = context;
    let title = vec![create_plain_span("Mask"), create_dim_span(" · flags of cycles 0 to 3")];
    let inner = canvas.draw_pane(area, title, is_focused);
    let current_entry = pane.get_current_item(view, accesses);
    let rows = pane.list_rows(view, accesses, current_entry, 1);
    pane.top_row =
        scroll_into_view(pane.top_row, rows.find_index(current_entry), inner.height.into(), rows.len());
    pane.column_count = 1;
    let current_cycle = view.session.position().cycle;
    for (row, index) in (pane.top_row..rows.len()).take(inner.height.into()).enumerate() {
        let entry = rows.get_row(index);
        let inspected = accesses.inspect_cell(view, pane.to_cell(view, entry), None);
        let is_selected = entry == current_entry && (is_focused || pane.selected_item.is_some());
        let mut spans = vec![
            create_span(
                format!("{:<6}", format!("$omr{entry}")),
                if is_selected { theme::SELECTED } else { theme::DIM },
            ),
            create_plain_span(" "),
            format_access_mark(&inspected),
        ];
        for cycle in Cycle::ALL {
            let cell = Cell::from_flags(view.session.focus(), entry as u8, cycle);
            let word = view.session.cursor().after_cycle.read_cell(cell);
            let style = match cycle == current_cycle {
                true if inspected.new.is_some() => theme::WRITTEN.bold(),
                true if !inspected.read.is_empty() => theme::READ.bold(),
                _ if word == 0 => theme::DIM,
                _ => theme::MASK,
            };
            spans.push(create_span(format!(" {}", Value { cell, word, ..inspected.value }), style));
        }
        canvas.draw_line(inner, row, spans);
        canvas
            .add_click_target(get_row_area(inner, row), Action::SelectCell { pane_index, cell_index: entry });
    }
}
