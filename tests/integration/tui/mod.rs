//! The screens, driven by keys.

mod baseline;
mod debug_screen;
mod edge_cases;
mod editing;
mod keys;
mod layout;
mod screens;
mod status;
mod terminal;
