//! Converts between text and statements: the parser, the printer, the formatter, and the notations of
//! locations, layouts and directives.

mod directive;
mod formatter;
mod layout;
mod location;
mod parser;
pub mod printer;
mod tokens;

pub use directive::{DirectiveKind, parse_directives, parse_tensor_start};
pub use formatter::{compute_format_edits, format_program};
pub use layout::{ElementAddress, Layout, MAX_TENSOR_ELEMENTS, MAX_TENSOR_RANK, count_elements};
pub use location::Location;
pub use parser::{
    MAX_STATEMENTS, Opcode, ParseOutput, ParseResult, SyntaxError, find_opcode, list_mnemonics,
    parse_debug_statement, parse_immediate, parse_location, parse_location_prefix, parse_region, parse_scope,
    parse_scope_suffix, parse_source_text,
};
pub use tokens::{TokenKind, tokenize_line};
