//! The focused L1B: a row for each MAB, and a value for each PE.

use super::board_view::BoardView;
use crate::debug::MapClass;
use crate::isa::{Level, Pe};
use crate::tui::action::Action;
use crate::tui::canvas::Canvas;
use crate::tui::geometry::{BORDER_HEIGHT, get_row_area};
use crate::tui::text::{create_plain_span, create_span, fit_lane, fit_value, pad_text};
use crate::tui::theme;
use crate::tui::widget::legend::format_swatch;
use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

/// Height of the L1B pane, including the heading and the borders.
pub const HEIGHT: u16 = Level::Mab.get_units_per_parent() as u16 + 1 + BORDER_HEIGHT;

pub fn draw_l1b(board: &BoardView, canvas: &mut Canvas, area: Rect) {
    let focus = board.get_focus();
    let columns = draw_pe_headings(canvas, area, "m15".len() as u16, focus);
    for mab in 0..Level::Mab.get_units_per_parent() {
        let heading_style = theme::get_heading_style(mab == focus.get_coordinate(Level::Mab));
        canvas.draw_line(area, mab + 1, create_span(format!("m{mab}"), heading_style));
        for (position, &column) in columns.iter().enumerate() {
            let pe = focus.with_id(4 * mab + position);
            let class = board.map.classes[pe.index()];
            let style = match class {
                _ if pe == focus => theme::SELECTED,
                MapClass::Mismatch(_) => theme::ERROR,
                MapClass::Blank | MapClass::Masked => theme::DIM,
                _ => theme::PLAIN,
            };
            let width = usize::from(column.width.saturating_sub(2));
            let value = create_span(pad_text(&format_pe_value(board, pe, width), width), style);
            canvas.draw_line(
                column,
                mab + 1,
                vec![format_swatch(board.view, class), create_plain_span(" "), value],
            );
            canvas.add_click_target(get_row_area(column, mab + 1), Action::Select(pe.index()));
        }
    }
}

/// Draws a heading for each PE of a MAB, to the right of `margin` columns. Returns the columns' areas.
pub fn draw_pe_headings(canvas: &mut Canvas, area: Rect, margin: u16, focus: Pe) -> [Rect; 4] {
    let pitch = area.width.saturating_sub(margin) / 4;
    std::array::from_fn(|position| {
        let column =
            Rect { x: area.x + margin + 1 + pitch * position as u16, width: pitch.saturating_sub(1), ..area };
        let style = theme::get_heading_style(position == focus.get_coordinate(Level::Pe));
        canvas.draw_line(column, 0, create_span(format!("p{position}"), style));
        column
    })
}

fn format_pe_value(board: &BoardView, pe: Pe, width: usize) -> String {
    if board.output.is_none() {
        return fit_value(&board.map.probe.read_value(pe), width);
    }
    let Some((element, bits)) = board.find_output(pe) else { return String::new() };
    let dtype = element.dtype();
    let fit_actual = |width| fit_lane(dtype.format_lane(bits), dtype.to_f64(bits), width);
    if matches!(board.map.classes[pe.index()], MapClass::Match | MapClass::WithinTolerance) {
        return fit_actual(width);
    }
    let available_width = width.saturating_sub(" ≠ ".width());
    let actual = fit_actual(available_width / 2);
    let expected_text = element.format_value().unwrap_or_default();
    let expected =
        fit_lane(expected_text, element.get_value().unwrap_or(0.0), available_width - actual.width());
    format!("{actual} ≠ {expected}")
}
