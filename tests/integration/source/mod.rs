//! Source text and files.

mod edit;
#[cfg(unix)]
mod generator;
mod source_map;
