//! The actions that key and mouse events map to.

use crate::console::Screen;
use crate::debug::Stride;
use crate::isa::{Level, Time};

/// A user action. An `i8` or `i32` field is a signed offset: positive means next, down or right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Forward(Stride),
    Backward(Stride),
    /// Runs the given console command line.
    Run(&'static str),
    /// Opens the command prompt with the given text as its initial input.
    Prompt(&'static str),
    Quit,
    Play,
    Speed(i8),
    /// Moves the focused PE by the given number of units of the `Level`.
    Focus(Level, i8),
    Screen(Screen),
    Return,
    Escape,
    Help,
    Search,
    SearchAgain(i8),
    NextType(i8),
    ToggleBreak,
    ToggleWatch,
    Uses,
    History,
    Dump,
    PreviewFix,
    PreviewMerge,
    /// Applies the change that the overlay previews.
    Apply,
    Page(i8),
    HalfPage(i8),

    // The active screen interprets the following variants.
    Vertical(i32),
    Horizontal(i32),
    Enter,
    Zoom(i8),
    Mode(i8),
    NextMismatch(i8),
    LargestError,
    NextPane(i8),
    Maximize,
    ToggleGenerator,
    ListMoves,

    // Only mouse events produce the following variants.
    Seek(Time),
    Pane(Pane),
    SelectLine(u32),
    BreakAt(u32),
    SelectCell {
        pane_index: usize,
        cell_index: u32,
    },
    /// Selects the row or item with the given index on the active screen.
    Select(usize),
}

/// A pane of the Debug screen that can have the keyboard focus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pane {
    Source,
    Datapath,
    Memory(usize),
    Problems,
}
