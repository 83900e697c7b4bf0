//! Parses text into statements. An invalid line yields an invalid statement and a diagnostic, and parsing
//! continues, so that all errors are reported and the valid lines remain available.
//!
//! The limits of single operands are checked here. Rules that involve several operands belong to `check`.

mod debug;
mod error;
mod expression;
mod invalid_input;
mod literal;
mod location;
mod mv;
mod opcode;
mod operand;
mod operand_parser;
mod program;
mod statement;

mod token;
mod transfer;

pub use debug::{parse_debug_statement, parse_scope_suffix};
pub use error::{ParseResult, SyntaxError};
pub use literal::parse_immediate;
pub use location::{parse_location, parse_location_prefix, parse_scope};
pub use opcode::{Opcode, find_opcode, list_mnemonics};
pub use operand::{get_mask_suffix, parse_region};
pub use program::{MAX_ERRORS, MAX_STATEMENTS, ParseOutput, parse_source_text};
pub use token::split_token;
