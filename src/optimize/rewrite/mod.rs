//! Source transformations that preserve the order of operations. Each returns a list of text edits.

mod coalescing;
mod copy_offloading;
mod dead_code;
mod line_editor;
mod load_caching;
mod normalization;
mod redundant_stores;
mod renaming;
mod turnaround;
mod turnaround_copy;

pub use coalescing::coalesce_copies;
pub use copy_offloading::offload_copies;
pub use dead_code::remove_dead_code;
pub use load_caching::cache_repeated_loads;
pub use normalization::normalize_program;
pub use redundant_stores::remove_redundant_stores;
pub use renaming::rename_buffers;
pub use turnaround::forward_through_turnaround;
