//! A dependence that holds under the routes that a schedule has chosen.

use crate::isa::Memory;
use crate::optimize::model::{Line, OperationId, ReadId};

/// `to` must be at least `latency` steps after `from`.
#[derive(Clone, Copy, Debug)]
pub struct ActiveDependence {
    pub from: OperationId,
    pub to: OperationId,
    pub latency: Line,
    pub origin: DependenceOrigin,
}

#[derive(Clone, Copy, Debug)]
pub enum DependenceOrigin {
    /// A route-independent `Edge` of the model, with the memory that causes the dependence, if any.
    Edge(Option<Memory>),
    /// `to` reads the result of `from`.
    Value(ReadId),
    /// `to` overwrites a word that `from` accesses.
    Overwrite(Memory),
}
