//! The terminal interface.
//!
//! [`run_terminal_ui`] feeds terminal events to an [`App`], which maps keys to actions and runs commands on a
//! worker thread. Its [`Workspace`] holds the screens. A screen owns its state, draws from a read-only view,
//! and requests every other change as an effect.

mod action;
mod app;
mod canvas;
mod comparison;
mod editor;
mod geometry;
mod header;
mod highlight;
mod keys;
mod lower_bound;
mod overlay;
mod playback;
mod program_metrics;
mod prompt;
mod screen;
mod shared_state;
mod signals;
mod status_bar;
mod svg;
mod terminal;
mod text;
mod text_export;
mod theme;
mod view;
mod widget;
mod worker;
mod workspace;

pub use app::App;
pub use keys::BINDINGS;
pub use terminal::run_terminal_ui;
pub use workspace::Workspace;
