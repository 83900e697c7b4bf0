//! The algorithms that improve a [`Schedule`](super::schedule::Schedule).

mod annealing;
mod cleanup;
mod compaction;
mod elimination;
mod iterated;
mod routing;

pub use cleanup::restore_original_routes;
pub use compaction::{can_delete_line, compact_schedule, delete_empty_lines, legalize_schedule};
pub use elimination::eliminate_redundant_operations;
pub use iterated::{SearchLimits, search_schedule};
pub use routing::move_operations;
