//! The program being debugged: its source files, its patches and its static analysis results.

pub(crate) mod access_index;
pub(crate) mod base_registers;
pub(crate) mod debuggee;
pub(crate) mod edit;
pub(crate) mod error;
pub(crate) mod label;
pub(crate) mod line_map;
pub(crate) mod line_spec;
pub(crate) mod loader;
pub(crate) mod patch;
pub(crate) mod source_files;
pub(crate) mod utilization;
