//! The language of `print`, `display`, `history`, conditions, and the locations that commands take.
//!
//! `parser` builds a tree. `compiler` resolves its names and types for one position of the run, and emits
//! `bytecode` that is evaluated for one PE or for a row of 64.

mod ast;
mod bytecode;
pub(crate) mod compiled_expression;
pub(crate) mod compiler;
pub(crate) mod condition;
pub(crate) mod debug_expression;
pub(crate) mod display;
pub(crate) mod error;
pub(crate) mod evaluation;
pub(crate) mod history;
mod lane_builder;
mod location;
mod parser;
pub(crate) mod scalar;
pub(crate) mod symbol_table;
mod token;
mod variant_cache;

#[cfg(test)]
mod tests;
