//! The interface between a screen and the rest of the application.

use crate::console::{Command, NavigationCommand, Screen};
use crate::isa::{Cell, Lanes, Level, Pe, Scope};
use crate::tui::action::Action;
use crate::tui::canvas::Canvas;
use crate::tui::view::View;
use ratatui::layout::Rect;
use ratatui::text::Span;

/// A screen owns its state, reads everything else from the view, and requests changes as effects.
pub trait Component {
    fn draw(&mut self, view: &View, canvas: &mut Canvas, area: Rect);

    fn handle_action(&mut self, view: &View, action: Action) -> Vec<Effect>;

    /// Describes the selection, for the status line.
    fn format_status(&self, view: &View) -> Vec<Span<'static>>;

    /// Returns the cell and lanes of the selected value, the target of the `w`, `u`, `H` and `d` keys.
    fn get_selected_cell(&self, view: &View) -> Option<(Cell, Lanes)>;
}

/// A screen's request to change application state that the screen does not own.
pub enum Effect {
    Run(Command),
    /// Returns to the previous screen, or to the position before the last jump.
    Return,
    ShowScreen(Screen),
    ShowStatus(&'static str),
    SelectLine(u32),
    /// Moves the selected line back to the cursor, and clears the search.
    ResetSelection,
}

impl Effect {
    pub fn from_command(command: impl Into<Command>) -> Effect {
        Effect::Run(command.into())
    }

    pub fn from_focus(pe: Pe) -> Effect {
        Effect::from_command(NavigationCommand::Focus(Scope::from_unit(pe, Level::Pe)))
    }
}
