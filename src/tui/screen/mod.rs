//! The screens, the active screen, and the navigation history.

mod board;
mod component;
mod debug;
mod diff;
mod tensors;
mod timeline;
mod why;

pub use component::{Component, Effect};
pub use debug::Problem;

use crate::console::{Screen, Zoom};

#[derive(Default)]
pub struct Screens {
    pub active: Screen,
    pub debug: debug::DebugScreen,
    pub timeline: timeline::TimelineScreen,
    pub board: board::BoardScreen,
    pub tensors: tensors::TensorsScreen,
    pub why: why::WhyScreen,
    pub diff: diff::DiffScreen,
    history: Vec<HistoryEntry>,
}

/// An entry of the screen navigation history, which Backspace pops.
struct HistoryEntry {
    screen: Screen,
    /// Whether the cursor jumped when this entry was pushed. If so, returning also restores the cursor.
    is_jump: bool,
}

impl Screens {
    pub fn get_active_mut(&mut self) -> &mut dyn Component {
        match self.active {
            Screen::Debug => &mut self.debug,
            Screen::Timeline => &mut self.timeline,
            Screen::Board => &mut self.board,
            Screen::Tensors => &mut self.tensors,
            Screen::Why => &mut self.why,
            Screen::Diff => &mut self.diff,
        }
    }

    /// Sets the active screen's zoom level to `zoom`, if that screen supports zooming.
    pub fn set_zoom(&mut self, zoom: Zoom) {
        match self.active {
            Screen::Timeline => self.timeline.set_zoom(zoom),
            Screen::Board => self.board.zoom = zoom,
            Screen::Tensors => self.tensors.zoom = Some(zoom),
            Screen::Debug | Screen::Why | Screen::Diff => {}
        }
    }

    /// Activates `screen`, and pushes the previously active screen onto the history.
    pub fn push_screen(&mut self, screen: Screen) {
        if screen != self.active {
            self.history.push(HistoryEntry { screen: self.active, is_jump: false });
            self.active = screen;
        }
    }

    /// Activates the previous screen, unless the last history entry is a jump. Returns whether it was
    /// activated.
    pub fn pop_screen(&mut self) -> bool {
        let Some(entry) = self.history.pop_if(|entry| !entry.is_jump) else { return false };
        self.active = entry.screen;
        true
    }

    pub fn record_jump(&mut self) {
        self.history.push(HistoryEntry { screen: self.active, is_jump: true });
    }

    /// Returns to the screen on which the last jump started.
    pub fn return_from_jump(&mut self) {
        let index = self.history.iter().rposition(|entry| entry.is_jump).unwrap_or(0);
        if let Some(entry) = self.history.drain(index..).next() {
            self.active = entry.screen;
        }
    }
}
