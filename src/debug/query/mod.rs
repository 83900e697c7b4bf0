//! Read-only queries about a run. They return typed data; `format` turns it into text.

pub(crate) mod access_values;
pub(crate) mod board_source;
pub(crate) mod cell_view;
pub(crate) mod datapath;
pub(crate) mod def_use;
pub(crate) mod dependency;
pub(crate) mod error;
pub(crate) mod l1b_replay;
pub(crate) mod last_write;
pub(crate) mod map_class;
pub(crate) mod operand_values;
pub(crate) mod pe_map;
pub(crate) mod probe;
pub(crate) mod resolved_access;
pub(crate) mod static_origin;
pub(crate) mod step_simulator;
pub(crate) mod target;
pub(crate) mod tensor_catalog;
pub(crate) mod tensor_snapshot;
pub(crate) mod trace;
pub(crate) mod transfer;
pub(crate) mod type_inference;
pub(crate) mod value;

#[cfg(test)]
pub(crate) mod tests;
