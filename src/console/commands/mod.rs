//! The commands, by group. Each file declares its commands in a table, and parses and executes them.

pub mod breakpoint;
pub mod diff;
pub mod inspection;
pub mod navigation;
pub mod optimization;
pub mod program;
pub mod provenance;
pub mod script;
pub mod view;
