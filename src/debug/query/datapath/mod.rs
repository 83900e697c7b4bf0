//! The activity of each unit in one cycle of the focused PE: its inputs, its output, and the part of the
//! output that each destination stores.

pub(crate) mod builder;
mod bus_value;
pub(crate) mod context;
mod notes;
pub(crate) mod unit_view;
