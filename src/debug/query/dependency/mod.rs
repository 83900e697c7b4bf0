//! Finds the direct dependencies of a write: for each lane, the stored bits from which it is computed.
//!
//! The semantics tables of `isa` are evaluated backward, from the result to the sources, with the run-time
//! masks and addresses.

mod collector;
mod transfer;
mod write;

pub use collector::{CellDependency, DependencyKind, locate_source};
pub use write::{find_dependencies, find_governing_flags, get_written_bus_lanes};
