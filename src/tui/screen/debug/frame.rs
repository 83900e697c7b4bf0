//! Session query results that are computed once per frame of the Debug screen.

use super::memory_state::CycleAccesses;
use super::problems::Problem;
use super::watches;
use crate::debug::{UnitView, build_datapath};
use crate::tui::geometry::{BORDER_HEIGHT, BORDER_WIDTH};
use crate::tui::view::View;
use ratatui::layout::Rect;
use ratatui::text::Line;

/// The query results that both the layout and the panes of one frame need.
pub struct FrameQueries<'a> {
    pub view: &'a View<'a>,
    pub accesses: CycleAccesses<'a>,
    pub units: Vec<UnitView>,
    pub problem: Problem<'a>,
    pub watches: Vec<Line<'static>>,
}

impl<'a> FrameQueries<'a> {
    pub fn new(view: &'a View) -> Self {
        FrameQueries {
            view,
            accesses: CycleAccesses::new(view),
            units: build_datapath(view.session, view.value_type),
            problem: Problem::select(view),
            watches: watches::format_watches(view),
        }
    }

    /// The width and height of the Watched pane within `area`; zero if nothing is watched.
    pub fn measure_watches(&self, area: Rect) -> (u16, u16) {
        let Some(text_width) = self.watches.iter().map(Line::width).max() else { return (0, 0) };
        let max_width = if self.problem.is_serious() { area.width * 2 / 5 } else { area.width * 2 / 3 };
        let width = (text_width.min(max_width.into()) as u16 + BORDER_WIDTH).clamp(16, max_width);
        (width, self.watches.len().min(100) as u16 + BORDER_HEIGHT)
    }
}
