//! The integration tests. Their modules mirror `src/`.

mod analysis;
mod check;
mod cli;
mod common;
mod console;
mod debug;
mod docs;
mod example;
mod format;
mod isa;
mod judge;
mod layering;
mod lsp;
mod optimize;
mod sim;
mod source;
mod syntax;
mod tui;
