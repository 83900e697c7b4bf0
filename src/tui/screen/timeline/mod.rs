//! The Timeline screen: rows are time, from single cycles to the whole program, and columns are units and
//! memory ports.

mod columns;
mod gutter;
mod overview;
mod scale;
mod schedule;
mod summary;

use super::component::{Component, Effect};
use crate::console::{NavigationCommand, Screen, Zoom};
use crate::debug::{JumpTarget, Position, Stride};
use crate::format::{format_lower_bound, format_statement_line};
use crate::isa::{Cell, Lanes};
use crate::source::format_count;
use crate::tui::action::Action;
use crate::tui::canvas::Canvas;
use crate::tui::geometry::{BORDER_HEIGHT, get_row_area};
use crate::tui::highlight::highlight_code;
use crate::tui::text::{create_dim_span, create_plain_span};
use crate::tui::view::View;
use columns::Columns;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::Span;
use scale::{TimeScale, Viewport};

/// Factor by which the steps per row change between adjacent zoom levels of the overview.
const ZOOM_FACTOR: u64 = 4;
/// Minimum width at which the summary panes are beside the table instead of below it.
const MIN_WIDTH_FOR_SIDE_PANES: u16 = 180;
const HEADING_HEIGHT: u16 = 2;

pub struct TimelineScreen {
    zoom: Zoom,
    /// The zoom level of the overview; 0 shows the whole program.
    overview_level: u32,
    /// The position of the selected row. `None` while the selection follows the cursor.
    selected: Option<Position>,
    /// The position of the first row, and the row count, in the last frame.
    top: Position,
    height: usize,
}

impl Default for TimelineScreen {
    fn default() -> Self {
        TimelineScreen {
            zoom: Zoom::Part,
            overview_level: 0,
            selected: None,
            top: Position::default(),
            height: 1,
        }
    }
}

impl TimelineScreen {
    pub fn set_zoom(&mut self, zoom: Zoom) {
        self.zoom = zoom;
        self.overview_level = 0;
    }

    pub fn has_selection(&self) -> bool {
        self.selected.is_some()
    }

    /// Sets the selected position to `selected`. `None` makes the selection follow the cursor.
    pub fn set_selection(&mut self, selected: Option<Position>) {
        self.selected = selected;
    }

    fn get_selected_position(&self, view: &View) -> Position {
        self.selected.unwrap_or(view.session.position())
    }

    fn get_steps_per_row(&self, view: &View, overview_level: u32) -> u64 {
        let row_count = (self.height as u64).saturating_mul(ZOOM_FACTOR.saturating_pow(overview_level));
        view.debuggee.program.score().steps.div_ceil(row_count).max(1)
    }

    fn get_scale(&self, view: &View) -> TimeScale {
        match self.zoom {
            Zoom::Whole => TimeScale::Steps(self.get_steps_per_row(view, self.overview_level)),
            Zoom::Part => TimeScale::Single(Stride::Step),
            Zoom::Detail => TimeScale::Single(Stride::Cycle),
        }
    }

    fn change_zoom(&mut self, view: &View, offset: i8) {
        // `max_level` is the highest overview level with more than one step per row.
        let max_level = (1..).take_while(|&level| self.get_steps_per_row(view, level) > 1).count() as u32;
        match self.zoom {
            Zoom::Whole if offset < 0 => self.overview_level = self.overview_level.saturating_sub(1),
            Zoom::Whole if self.overview_level < max_level => self.overview_level += 1,
            zoom => {
                self.zoom = zoom.offset_by(offset);
                self.overview_level = max_level;
            }
        }
    }

    /// Selects `position`, and returns the effect that selects its source line on every screen.
    fn select_position(&mut self, view: &View, position: Position) -> Option<Effect> {
        self.selected = Some(position);
        position.get_line(&view.debuggee.program).map(Effect::SelectLine)
    }

    fn activate_selection(&self, view: &View) -> Effect {
        let position = self.get_selected_position(view);
        if position == view.session.position() {
            return Effect::ShowScreen(Screen::Debug);
        }
        Effect::from_command(NavigationCommand::Goto(match view.debuggee.get_statement(position.statement) {
            None => JumpTarget::End,
            Some(statement) if statement.step_count() == 0 => JumpTarget::Line(statement.line),
            Some(_) => JumpTarget::Time(position.to_time(&view.debuggee.program)),
        }))
    }

    fn draw_table(&mut self, view: &View, canvas: &mut Canvas, area: Rect) {
        self.height = usize::from(area.height - BORDER_HEIGHT - HEADING_HEIGHT);
        let (scale, selected) = (self.get_scale(view), self.get_selected_position(view));
        let rows = scale.list_rows(&view.debuggee.program, self.top, selected, self.height);
        let viewport = Viewport { scale, rows, selected };
        self.top = viewport.rows[0];
        canvas.layout.page_height = self.height;

        let bound = view.lower_bound.get_or_start(view.session);
        canvas.layout.is_incomplete = bound.is_none();
        let bound = bound.map_or("being computed".to_owned(), format_lower_bound);
        let score = format_count(view.debuggee.program.score().total(), "line");
        let title = vec![
            create_plain_span("Timeline"),
            create_plain_span(format!(" · {score}; lower bound {bound}")),
        ];
        let inner = canvas.draw_pane(area, title, true);
        // `body` includes the pane's left padding, where the cursor marker is drawn.
        let body = Rect::new(inner.x - 1, inner.y + HEADING_HEIGHT, inner.width + 1, self.height as u16);
        (0..viewport.rows.len())
            .for_each(|row| canvas.add_click_target(get_row_area(body, row), Action::Select(row)));
        let gutter_width = gutter::draw_gutter(view, &viewport, canvas, body);
        let body = Rect { x: body.x + gutter_width, width: body.width.saturating_sub(gutter_width), ..body };
        let columns = Columns::new(view, body, scale);
        columns.draw_headings(view, canvas, inner, viewport.rows.len());
        let key = match scale {
            TimeScale::Single(stride) => {
                schedule::draw_schedule(view, canvas, &columns, stride, &viewport);
                schedule::format_schedule_legend()
            }
            TimeScale::Steps(steps_per_row) => {
                overview::draw_overview(view, canvas, &columns, steps_per_row, &viewport.rows);
                overview::format_overview_legend()
            }
        };
        let row_unit = match scale {
            TimeScale::Single(Stride::Cycle) => "a cycle".to_owned(),
            TimeScale::Single(_) | TimeScale::Steps(1) => "a step".to_owned(),
            TimeScale::Steps(steps_per_row) => format_count(steps_per_row, "step"),
        };
        canvas.draw_footer(area, [vec![create_dim_span(format!("row: {row_unit} · "))], key].concat());
    }
}

impl Component for TimelineScreen {
    fn draw(&mut self, view: &View, canvas: &mut Canvas, area: Rect) {
        let selected = self.get_selected_position(view);
        let utilization_height = summary::measure_utilization_height(view);
        let [table, constraints] =
            if area.width >= MIN_WIDTH_FOR_SIDE_PANES && area.height >= utilization_height + 8 {
                let [table, side] = Layout::horizontal([Fill(1), Length(area.width / 4 + 6)]).areas(area);
                let [utilization, constraints] =
                    Layout::vertical([Length(utilization_height), Fill(1)]).areas(side);
                summary::draw_utilization(view, canvas, utilization, selected);
                [table, constraints]
            } else {
                Layout::vertical([Fill(1), Length((area.height / 5).clamp(5, 9))]).areas(area)
            };
        summary::draw_constraints(view, canvas, constraints, selected, self.zoom);
        self.draw_table(view, canvas, table);
    }

    fn handle_action(&mut self, view: &View, action: Action) -> Vec<Effect> {
        let (program, scale) = (&view.debuggee.program, self.get_scale(view));
        let selected = self.get_selected_position(view);
        let effect = match action {
            Action::Zoom(offset) => {
                self.change_zoom(view, offset);
                None
            }
            Action::Vertical(offset) => {
                self.select_position(view, scale.offset_row(program, selected, offset.into()))
            }
            Action::Select(row) => match scale.offset_row(program, self.top, row as i64) {
                clicked if clicked == scale.offset_row(program, selected, 0) => {
                    Some(self.activate_selection(view))
                }
                clicked => self.select_position(view, clicked),
            },
            Action::Enter => Some(self.activate_selection(view)),
            Action::Escape => {
                self.selected = None;
                Some(Effect::ResetSelection)
            }
            _ => None,
        };
        effect.into_iter().collect()
    }

    fn format_status(&self, view: &View) -> Vec<Span<'static>> {
        let index = self.get_selected_position(view).statement;
        let Some(statement) = view.debuggee.get_statement(index) else {
            return vec![create_dim_span("the end of the program")];
        };
        [
            vec![create_dim_span(format!("line {}  ", statement.line))],
            highlight_code(&format_statement_line(view.debuggee, index)),
        ]
        .concat()
    }

    fn get_selected_cell(&self, _: &View) -> Option<(Cell, Lanes)> {
        None
    }
}
