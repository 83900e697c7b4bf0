//! The registers that hold one value for each cycle, with the four cycles side by side.

use super::memory_state::CycleAccesses;
use crate::debug::read_value;
use crate::isa::{Cell, Cycle, Lanes, Memory};
use crate::tui::canvas::Canvas;
use crate::tui::geometry::BORDER_HEIGHT;
use crate::tui::text::{create_dim_span, create_plain_span, create_span, fit_value};
use crate::tui::theme;
use crate::tui::view::View;
use ratatui::layout::Rect;

const REGISTERS: [Memory; 6] =
    [Memory::Aluf, Memory::Mauf, Memory::Lbf, Memory::Mreadf, Memory::Turnaround, Memory::T];
/// Width of a row label: the register name and the access mark.
const LABEL_WIDTH: usize = "$mreadf R".len();
const MAX_COLUMN_WIDTH: usize = 34;

/// The registers that the program uses.
fn list_registers(view: &View) -> impl Iterator<Item = Memory> {
    REGISTERS.into_iter().filter(|&register| view.metrics.is_used(register))
}

/// Returns the height of the Registers pane, or zero if the program uses none of `REGISTERS`.
pub fn measure_height(view: &View) -> u16 {
    match list_registers(view).count() as u16 {
        0 => 0,
        count => count + BORDER_HEIGHT,
    }
}

pub fn draw_registers(view: &View, accesses: &CycleAccesses, canvas: &mut Canvas, area: Rect) {
    let session = view.session;
    let title = vec![create_plain_span("Registers"), create_dim_span(" · high long words of cycles 0 to 3")];
    let inner = canvas.draw_pane(area, title, false);
    let column_width = (usize::from(inner.width).saturating_sub(LABEL_WIDTH) / 4).min(MAX_COLUMN_WIDTH);
    for (row, register) in list_registers(view).enumerate() {
        let is_read = accesses.reads.iter().any(|read| read.cell.memory == register);
        let mut spans = vec![
            create_dim_span(format!("${:<7}", register.letters())),
            create_span(if is_read { "R" } else { " " }, theme::READ.bold()),
        ];
        for cycle in Cycle::ALL {
            let cell = Cell::from_cycle(register, session.focus(), cycle, 0);
            let value = read_value(session, cell, Lanes::ALL, view.value_type);
            let (text, style) = if session.cursor().before_cycle.is_valid(cell) {
                (fit_value(&value, column_width.saturating_sub(2)), theme::PLAIN)
            } else {
                ("idle".to_owned(), theme::DIM)
            };
            let style = match value.word {
                _ if accesses.reads.iter().any(|read| read.cell == cell) => theme::READ.bold(),
                0 => theme::DIM,
                _ => style,
            };
            spans.push(create_span(format!("{text:>column_width$}"), style));
        }
        canvas.draw_line(inner, row, spans);
    }
}
