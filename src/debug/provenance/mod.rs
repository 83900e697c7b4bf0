//! Value provenance (the `why` command) and rounding error attribution (the `error` command).

mod error_analysis;
mod folding;
mod graph;
mod node;
mod summary;
mod tree;

pub use error_analysis::{ErrorCause, ErrorReport, analyze_error};
pub use folding::{GroupKind, TreeItem};
pub use graph::ProvenanceNodeId;
pub use node::{BaselineMatch, ProvenanceNode, ValueSource, WriteSite};
pub use tree::{ProvenanceTree, TreeRow};
