//! The command language.

mod commands;
mod scripts;
