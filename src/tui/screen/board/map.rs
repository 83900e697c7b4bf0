//! The whole board: a row for each L2B, a tile for each L1B, and one, two or four PEs in each character.

use super::board_view::BoardView;
use crate::debug::MapClass;
use crate::isa::{Level, Pe, Scope};
use crate::tui::action::Action;
use crate::tui::canvas::Canvas;
use crate::tui::geometry::{BORDER_HEIGHT, BORDER_WIDTH};
use crate::tui::text::{QUADRANTS, create_span};
use crate::tui::theme;
use crate::tui::view::View;
use crate::tui::widget::legend::{SOLID, format_legend_key, format_selection_marker, get_symbol};
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;

/// The size of an L1B's tile in characters. MABs are laid out horizontally, and the PEs of a MAB vertically.
#[derive(Clone, Copy)]
pub struct Tiling {
    columns: u16,
    rows: u16,
    /// Whether each tile has a caption above it. If false, the unit names label the map's edges.
    has_captions: bool,
}

impl Tiling {
    pub const SMALLEST: Tiling = Tiling { columns: 8, rows: 2, has_captions: false };
    /// All tilings, in decreasing size.
    pub const ALL: [Tiling; 5] = [
        Tiling { columns: 16, rows: 4, has_captions: true },
        Tiling { columns: 16, rows: 2, has_captions: true },
        Tiling { columns: 8, rows: 4, has_captions: true },
        Tiling { columns: 8, rows: 2, has_captions: true },
        Tiling::SMALLEST,
    ];

    /// The width and height of the map, borders included.
    pub fn get_pane_size(self) -> (u16, u16) {
        let (x, y) = self.get_tile_origin(Pe::new(Pe::COUNT - 1));
        (x + self.columns + BORDER_WIDTH, y + self.rows + BORDER_HEIGHT)
    }

    fn get_tile_origin(self, pe: Pe) -> (u16, u16) {
        let margin = if self.has_captions { 0 } else { "n0c0 ".len() as u16 };
        let (column, row) = (pe.get_coordinate(Level::L1b) as u16, pe.get_unit_index(Level::L2b) as u16);
        (margin + column * (self.columns + 1), 1 + row * (self.rows + u16::from(self.has_captions)))
    }

    fn get_pes_per_character(self) -> usize {
        Level::L1b.pe_count() / usize::from(self.columns * self.rows)
    }
}

pub fn draw_map(board: &BoardView, canvas: &mut Canvas, area: Rect, tiling: Tiling) {
    let (view, focus) = (board.view, board.get_focus());
    let pes_per_character = tiling.get_pes_per_character();
    let (width, height) = tiling.get_pane_size();
    let left = area.x + (area.width + BORDER_WIDTH - width) / 2;
    let top = area.y + (area.height + BORDER_HEIGHT - height) / 2;
    // A click on `text` moves the focus to `pe`.
    let mut draw_span = |(x, y): (u16, u16), text: Span, pe: Pe| {
        let (end_x, y) = canvas.buffer.set_span(left + x, top + y, &text, tiling.columns);
        canvas.add_click_target(Rect::new(left + x, y, end_x - left - x, 1), Action::Select(pe.index()));
    };
    for l1b in Scope::BOARD.iter_units(Level::L1b) {
        let (tile_x, tile_y) = tiling.get_tile_origin(l1b);
        let (l1b_number, l2b) = (l1b.get_coordinate(Level::L1b), Scope::from_unit(l1b, Level::L2b));
        let is_in_focused = |level| l1b.get_unit_index(level) == focus.get_unit_index(level);
        let format_label =
            |text: String, level| create_span(text, theme::get_heading_style(is_in_focused(level)));
        let label_target = l1b.with_id(focus.get_peid());
        if tiling.has_captions {
            let prefix =
                if l1b_number == 0 || is_in_focused(Level::L1b) { l2b.to_string() } else { String::new() };
            draw_span(
                (tile_x, tile_y - 1),
                format_label(format!("{prefix}b{l1b_number}"), Level::L1b),
                label_target,
            );
        } else {
            if l1b_number == focus.get_coordinate(Level::L1b) {
                draw_span((0, tile_y), format_label(l2b.to_string(), Level::L2b), label_target);
            }
            if is_in_focused(Level::L2b) {
                draw_span((tile_x, 0), format_label(format!("b{l1b_number}"), Level::L1b), label_target);
            }
        }
        for id in (0..Level::L1b.pe_count()).step_by(pes_per_character) {
            let (first_pe, mab) = (l1b.with_id(id), id as u16 / 4);
            let pe_indices = first_pe.index()..first_pe.index() + pes_per_character;
            let classes = &board.map.classes[pe_indices.clone()];
            let row = (usize::from(mab / tiling.columns) * 4 + id % 4) / pes_per_character;
            let position = (tile_x + mab % tiling.columns, tile_y + row as u16);
            // The first PE with the greatest class determines the character's color.
            let dominant = (0..pes_per_character).rev().max_by_key(|&offset| classes[offset]).unwrap_or(0);
            if pe_indices.contains(&focus.index()) {
                draw_span(position, format_selection_marker(view, classes[dominant]), focus);
            } else if row == 0 && !tiling.has_captions && classes.iter().all(|&class| class == classes[0]) {
                // Without captions, a shorter symbol in the top row separates the L2Bs.
                draw_span(position, format_legend_key(view, classes[0]), first_pe);
            } else {
                draw_span(position, format_character(view, classes), l1b.with_id(id + dominant));
            }
        }
    }
}

/// Formats one character for the PEs with `classes`. A character has only two colors, so the PEs with greater
/// classes are drawn as foreground quadrants.
fn format_character(view: &View, classes: &[MapClass]) -> Span<'static> {
    let min_class = classes.iter().copied().fold(classes[0], MapClass::min);
    let max_class = classes.iter().copied().fold(classes[0], MapClass::max);
    let (symbol, style) = get_symbol(view, max_class);
    let threshold = match (min_class, max_class) {
        _ if min_class == max_class => return create_span(symbol, style),
        (MapClass::Value(_), _) if !view.has_color => return create_span(symbol, style),
        (MapClass::Value(low), MapClass::Value(high)) => MapClass::Value((low + high).div_ceil(2)),
        (_, MapClass::Value(_)) => MapClass::Value(0),
        _ => max_class,
    };
    let filled_quadrants = (0..4).filter(|quadrant| classes[quadrant * classes.len() / 4] >= threshold);
    let shape: usize = filled_quadrants.map(|quadrant| 1 << quadrant).sum();
    let (background_symbol, background_style) = get_symbol(view, min_class);
    create_span(
        QUADRANTS[shape],
        Style { bg: background_style.fg.filter(|_| background_symbol == SOLID), ..style },
    )
}
