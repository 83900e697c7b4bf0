//! Shared test helpers: drivers for the binary and the TUI, and seeded random programs.
//!
//! The programs use every unit on a few addresses of each memory, so that most lines have data dependences.

pub mod console;
mod expression;
mod mutation;
pub mod process;
mod program;
pub mod random_session;
pub mod screen;
mod state;

pub use mutation::mutate_program;
pub use program::{Features, generate_random_program};
pub use state::{
    find_difference_in, find_first_difference, generate_random_inputs, get_writable_indices,
    iter_writable_cells,
};

use vsmdb::internal::isa::Program;
use vsmdb::internal::source::SourceText;
use vsmdb::internal::syntax::parse_source_text;

/// Parses a program that must have no syntax error.
pub fn parse_program(text: &str) -> Program {
    let parsed = parse_source_text(&SourceText::new("test.vsm", text));
    assert_eq!(parsed.diagnostics, [], "in:\n{text}");
    parsed.program
}
