//! The Board screen: a map of all 4,096 PEs, or one L1B or one MAB with values, and a legend.

mod board_view;
mod description;
mod l1b;
mod mab;
mod map;

use super::component::{Component, Effect};
use crate::console::{BoardMode, NavigationCommand, ProvenanceCommand, Zoom};
use crate::debug::LocationLabel;
use crate::format::{self, format_pe_map_title, format_probe_name};
use crate::isa::{Cell, Lanes, Level, Pe, Scope};
use crate::syntax::Location;
use crate::tui::action::Action;
use crate::tui::canvas::Canvas;
use crate::tui::geometry::{BORDER_HEIGHT, BORDER_WIDTH, offset_pe, wrap_index};
use crate::tui::text::{create_dim_span, create_plain_span, create_span, truncate_line};
use crate::tui::theme;
use crate::tui::view::View;
use crate::tui::widget::legend::format_legend;
use crate::tui::widget::listing::draw_context;
use board_view::BoardView;
use map::Tiling;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Clear, Widget};
use std::mem::discriminant;

/// Minimum width of a secondary pane beside the main pane, and minimum height of one below the main pane.
const MIN_SIDE_WIDTH: u16 = 40;
const MIN_SIDE_HEIGHT: u16 = 5;
/// Maximum useful width of the L1B and MAB tables.
const MAX_TABLE_WIDTH: u16 = 150;
const MIN_TABLE_WIDTH: u16 = 56;

pub struct BoardScreen {
    pub zoom: Zoom,
    /// `None` selects `BoardMode::Mismatch` if the run has mismatches, and otherwise `BoardMode::Value`.
    mode: Option<BoardMode>,
    /// The location that the user last selected for `BoardMode::Value`.
    location: Option<LocationLabel>,
    /// Scroll offset of the MAB's memory table, in cells.
    scroll_offset: i32,
}

impl Default for BoardScreen {
    fn default() -> Self {
        BoardScreen { zoom: Zoom::Whole, mode: None, location: None, scroll_offset: 0 }
    }
}

impl BoardScreen {
    pub fn set_mode(&mut self, mode: BoardMode) {
        if let BoardMode::Value(location) = &mode {
            self.location = location.clone();
        }
        self.mode = Some(mode);
        self.scroll_offset = 0;
    }

    fn get_mode(&self, view: &View) -> BoardMode {
        let verdict = view.session.outcome().and_then(|outcome| outcome.verdict.as_ref());
        let has_mismatch = verdict.is_some_and(|verdict| verdict.wrong() > 0);
        self.mode.clone().unwrap_or(if has_mismatch { BoardMode::Mismatch } else { BoardMode::Value(None) })
    }

    fn build_view<'a>(&self, view: &'a View) -> BoardView<'a> {
        BoardView::new(view, self.get_mode(view), self.scroll_offset)
    }

    fn cycle_mode(&mut self, view: &View, offset: i8) {
        let index = wrap_index(find_mode_index(&self.get_mode(view)), offset, BoardMode::ALL.len());
        self.set_mode(match &BoardMode::ALL[index] {
            BoardMode::Value(_) => BoardMode::Value(self.location.clone()),
            mode => mode.clone(),
        });
    }

    fn activate_selection(&self, view: &View) -> Effect {
        let board = self.build_view(view);
        let (cell, lanes) = board.get_selected_cell();
        let location = Location::from_cell(cell, lanes);
        match board.find_output(board.get_focus()) {
            Some(_) => Effect::from_command(NavigationCommand::LastWrite { location, before_cursor: false }),
            None => Effect::from_command(ProvenanceCommand::from_location(Some(location))),
        }
    }

    /// Draws the border of the main pane, with its title and the mode tabs. Returns the area inside.
    fn draw_main_pane(&self, board: &BoardView, canvas: &mut Canvas, area: Rect) -> Rect {
        let mut details = format!(" · {}", format_pe_map_title(board.view.session, &board.map));
        if matches!(board.mode, BoardMode::Written | BoardMode::Transfer) && self.zoom == Zoom::Part {
            details += &format!(", with {}", format_probe_name(&board.map.probe));
        }
        let title =
            Line::from(vec![create_plain_span(format_unit_name(board, self.zoom)), create_dim_span(details)]);
        let labels = BoardMode::ALL.map(|mode| mode.get_name().to_owned());
        let tabs_width = labels.iter().map(|label| label.len() as u16 + 2).sum::<u16>();
        let title = truncate_line(title, area.width.saturating_sub(BORDER_WIDTH + tabs_width + 1).into());
        let inner = canvas.draw_pane(area, title, true);
        let tabs = Rect { x: area.right() - 1 - tabs_width, width: tabs_width, height: 1, ..area };
        Clear.render(tabs, canvas.buffer);
        canvas.draw_tabs(tabs, &labels, find_mode_index(&board.mode));
        inner
    }

    /// Draws the legend, the L1B and MAB tables and the source in the areas `beside` and `below`.
    fn draw_secondary_panes(
        &self,
        board: &BoardView,
        canvas: &mut Canvas,
        mut beside: Rect,
        mut below: Rect,
    ) {
        let view = board.view;
        if beside.is_empty() && below.width >= 100 {
            [below, beside] = Layout::horizontal([Fill(1); 2]).areas(below);
            let inner = canvas.draw_pane(below, "Legend", false);
            canvas.draw_lines(inner, description::format_legend_pane(board, inner.width.into()));
            return draw_context(view, canvas, beside, view.selected_line, None);
        }
        let legend_area = if below.is_empty() { &mut beside } else { &mut below };
        let legend = description::format_legend_pane(board, usize::from(legend_area.width - BORDER_WIDTH));
        let legend_area = take_rows(legend_area, (legend.len() as u16 + BORDER_HEIGHT).max(8));
        let inner = canvas.draw_pane(legend_area, "Legend", false);
        canvas.draw_lines(inner, legend);
        if self.zoom == Zoom::Whole && beside.width >= MIN_TABLE_WIDTH && beside.height >= l1b::HEIGHT {
            let inner = canvas.draw_pane(
                take_rows(&mut beside, l1b::HEIGHT),
                format_unit_name(board, Zoom::Part),
                false,
            );
            l1b::draw_l1b(board, canvas, inner);
        }
        if !below.is_empty() && !beside.is_empty() && self.zoom != Zoom::Detail {
            let inner =
                canvas.draw_pane(std::mem::take(&mut beside), format_unit_name(board, Zoom::Detail), false);
            mab::draw_mab(board, canvas, inner);
        }
        if let Some(area) = [beside, below].into_iter().find(|area| !area.is_empty()) {
            draw_context(view, canvas, area, view.selected_line, None);
        }
    }
}

impl Component for BoardScreen {
    fn draw(&mut self, view: &View, canvas: &mut Canvas, area: Rect) {
        let board = self.build_view(view);
        canvas.layout.page_height = area.height.into();
        let mut tilings = Tiling::ALL.into_iter();
        let tiling = tilings
            .find(|tiling| split_area(area, tiling.get_pane_size()).is_some())
            .unwrap_or(Tiling::SMALLEST);
        let table_width = area.width.min(MAX_TABLE_WIDTH);
        let main_size = match self.zoom {
            Zoom::Whole => tiling.get_pane_size(),
            Zoom::Part => (table_width, l1b::HEIGHT),
            Zoom::Detail => (table_width, area.height.saturating_sub(MIN_SIDE_HEIGHT + 3).max(l1b::HEIGHT)),
        };
        let areas = split_area(area, main_size);
        let mut inner = self.draw_main_pane(&board, canvas, areas.map_or(area, |[main, ..]| main));
        if let Some([_, beside, below]) = areas {
            self.draw_secondary_panes(&board, canvas, beside, below);
        } else {
            inner.height -= 1;
            canvas.draw_line(Rect { y: inner.bottom(), ..inner }, 0, description::format_headline(&board));
            canvas.draw_footer(area, format_legend(view, &format::format_legend(&board.map.legend)));
        }
        match self.zoom {
            Zoom::Whole => map::draw_map(&board, canvas, inner, tiling),
            Zoom::Part => l1b::draw_l1b(&board, canvas, inner),
            Zoom::Detail => mab::draw_mab(&board, canvas, inner),
        }
    }

    fn handle_action(&mut self, view: &View, action: Action) -> Vec<Effect> {
        let focus = view.session.focus();
        // The focus wraps around within the parent unit of `level`.
        let move_focus = |level: Level, offset: i32| {
            let coordinate =
                wrap_index(focus.get_coordinate(level), offset.signum(), level.get_units_per_parent());
            vec![Effect::from_focus(focus.with_coordinate(level, coordinate))]
        };
        match (action, self.zoom) {
            (Action::Zoom(offset), zoom) => self.zoom = zoom.offset_by(offset),
            (Action::Mode(offset), _) => self.cycle_mode(view, offset),
            (Action::Select(pe_index), zoom) if pe_index == focus.index() => self.zoom = zoom.offset_by(1),
            (Action::Select(pe_index), _) => return vec![Effect::from_focus(Pe::new(pe_index))],
            (Action::Vertical(offset), Zoom::Whole) => {
                return vec![Effect::from_focus(offset_pe(focus, Level::L2b, offset.signum()))];
            }
            (Action::Vertical(offset), Zoom::Part) => return move_focus(Level::Mab, offset),
            (Action::Vertical(offset), Zoom::Detail) => {
                self.scroll_offset = self.scroll_offset.wrapping_add(offset)
            }
            (Action::Horizontal(offset), Zoom::Whole) => return move_focus(Level::L1b, offset),
            (Action::Horizontal(offset), _) => return move_focus(Level::Pe, offset),
            (Action::Escape, _) => *self = BoardScreen::default(),
            (Action::Enter, _) => return vec![self.activate_selection(view)],
            _ => {}
        }
        Vec::new()
    }

    fn format_status(&self, view: &View) -> Vec<Span<'static>> {
        vec![create_span("◆ ", theme::BOLD), description::format_status(&self.build_view(view))]
    }

    fn get_selected_cell(&self, view: &View) -> Option<(Cell, Lanes)> {
        Some(self.build_view(view).get_selected_cell())
    }
}

fn find_mode_index(mode: &BoardMode) -> usize {
    BoardMode::ALL.iter().position(|other| discriminant(other) == discriminant(mode)).unwrap_or(0)
}

fn format_unit_name(board: &BoardView, zoom: Zoom) -> String {
    let level = match zoom {
        Zoom::Whole => return "Board".to_owned(),
        Zoom::Part => Level::L1b,
        Zoom::Detail => Level::Mab,
    };
    format!("{} {}", level.get_name(), Scope::from_unit(board.get_focus(), level))
}

/// Splits `area` into the main pane of `width` by `height`, a side area and a bottom area. A side or bottom
/// area below its minimum size is merged into the main pane. Returns `None` if both are too small.
fn split_area(area: Rect, (width, height): (u16, u16)) -> Option<[Rect; 3]> {
    let has_side = area.width.checked_sub(width)? >= MIN_SIDE_WIDTH;
    let has_bottom = area.height.checked_sub(height)? >= MIN_SIDE_HEIGHT;
    let [left, beside] =
        Layout::horizontal([Length(if has_side { width } else { area.width }), Fill(1)]).areas(area);
    let [main, below] =
        Layout::vertical([Length(if has_bottom { height } else { area.height }), Fill(1)]).areas(left);
    (has_side || has_bottom).then_some([main, beside, below])
}

/// Removes and returns the top `height` rows of `area`, or all rows if fewer than `MIN_SIDE_HEIGHT` would
/// remain.
fn take_rows(area: &mut Rect, height: u16) -> Rect {
    let height = if area.height >= height + MIN_SIDE_HEIGHT { height } else { area.height };
    let [taken, rest] = Layout::vertical([Length(height), Fill(1)]).areas(*area);
    *area = rest;
    taken
}
