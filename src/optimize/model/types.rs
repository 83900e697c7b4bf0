//! The scheduling problem of one segment: operations, and the alternatives for each value that they read.

use super::id::{IdTable, Line, OperationId, ReadId, RouteId, StoreId};
use super::resources::Resources;
use crate::isa::{Destination, Input, Memory, Op, Tag};
use smallvec::SmallVec;
use std::ops::Range;

#[derive(Default)]
pub struct Model {
    /// The operations to schedule, in program order.
    pub operations: IdTable<OperationId, ModelOperation>,
    pub reads: IdTable<ReadId, Read>,
    pub routes: IdTable<RouteId, Route>,
    pub stores: IdTable<StoreId, Store>,
    /// One list for each run of PE memory words, in the order that active accesses must keep.
    /// A `None` precedes and follows each list.
    pub accesses: Vec<Option<OrderedAccess>>,
    /// For each line of the input, the index of its statement.
    pub line_statements: Vec<usize>,
    /// The lines that the scheduler may modify. Lines outside this range are read-only context.
    pub body: Range<Line>,
    /// The index of the first statement that the scheduler may modify.
    pub first_statement: usize,
}

pub struct ModelOperation {
    pub kind: OperationKind,
    pub statement: usize,
    pub initial_line: Line,
    /// Whether the operation is outside the body, so that its line, routes and stores cannot change.
    pub is_pinned: bool,
    pub forwarding: ForwardingRequirement,
    /// `None` if the operation does not access the turnaround register, or if fixed edges order those
    /// accesses.
    pub turnaround: Option<TurnaroundRole>,
    /// The alternative encodings of the operation. Index 0 is the encoding in the input program.
    pub variants: SmallVec<Variant, 1>,
    pub reads: SmallVec<ReadId, 3>,
    /// The input's destinations, in order, then the temporaries.
    pub stores: SmallVec<StoreId, 6>,
    /// The reads that have a route which depends on this operation.
    pub readers: Vec<ReadId>,
    /// The incoming dependence edges that are independent of the selected routes.
    pub predecessors: Vec<Edge>,
    pub successors: Vec<Edge>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OperationKind {
    /// The expression with this index in its statement.
    Expression(usize),
    /// A `wait`. The MV statements in `batch` complete with it, and are issued directly before its line.
    Wait { tag: Tag, batch: Range<usize> },
    /// An MV or debug statement. It takes no step, and runs before the line to which it is assigned.
    Stepless,
}

/// Whether the line of an operation may have `noforward`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ForwardingRequirement {
    Any,
    Update,
    Hold,
}

/// Pairs an up transfer (`Write`) with the turnaround read of its data (`Read`). No other up transfer may be
/// scheduled between the two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TurnaroundRole {
    Write { reader: Option<OperationId> },
    Read { writer: OperationId },
}

impl TurnaroundRole {
    pub fn get_paired_operation(self) -> Option<OperationId> {
        match self {
            TurnaroundRole::Write { reader } => reader,
            TurnaroundRole::Read { writer } => Some(writer),
        }
    }
}

/// One way to encode an operation.
#[derive(Clone, Copy)]
pub struct Variant {
    pub resources: Resources,
    /// The replacement opcode, for a copy that moves between the ALU and the MAU.
    pub op: Option<Op>,
    /// The stores that are [maskable](Store::is_maskable) have the mask `/1000`.
    pub is_masked: bool,
}

/// The operation at the other end of a dependence, and the minimum distance in steps.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub operation: OperationId,
    pub latency: Line,
    /// The memory that causes the dependence; `None` for an edge that orders waits or debug statements.
    pub memory: Option<Memory>,
}

/// One value that an operation takes from a GRF, an LM, T or a forwarding register.
pub struct Read {
    pub consumer: OperationId,
    /// The index among the expression's sources; `None` for an address or a `d get`.
    pub source: Option<usize>,
    /// The alternative routes of the value. Index 0 is the route in the input program.
    pub routes: SmallVec<RouteId, 7>,
}

/// One alternative source of the value of a [`Read`].
pub struct Route {
    pub path: Path,
    /// The dependences on the operations that produce the value on this route.
    pub dependences: SmallVec<RouteDependence, 1>,
    pub resources: Resources,
    /// Indices into [`Model::accesses`].
    pub accesses: SmallVec<u32, 2>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Path {
    /// The value is read from the forwarding register that the given producer wrote.
    Forward(OperationId),
    Load(Input),
    /// The route cannot change: the read is not a source operand, or is forwarded from outside the model.
    Fixed,
}

#[derive(Clone, Copy, Debug)]
pub struct RouteDependence {
    pub producer: OperationId,
    /// The store from which the value is loaded; `None` if the value is forwarded.
    pub store: Option<StoreId>,
    /// The latency in steps, indexed by the producer's `Variant::is_masked`.
    pub latencies: [Line; 2],
}

/// A destination. It is emitted if it is required, or if a chosen route depends on it.
pub struct Store {
    pub producer: OperationId,
    /// The destination operand; `None` for a write by `d set`.
    pub destination: Option<Destination>,
    pub is_required: bool,
    /// Whether all four cycles write the same value to one GRF address, so that `/1000` only reduces the
    /// latency.
    pub is_maskable: bool,
    /// The resources of the store, excluding the mask if `is_maskable`.
    pub resources: Resources,
    /// Indices into [`Model::accesses`].
    pub accesses: SmallVec<u32, 2>,
}

#[derive(Clone, Copy, Debug)]
pub struct OrderedAccess {
    pub operation: OperationId,
    pub kind: AccessKind,
    pub memory: Memory,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    Read,
    Write,
    /// A read that may access any word. It is ordered like a write, so that it follows every earlier write.
    IndirectRead,
    /// A read by `d get`, which runs before the step.
    DebugRead,
    /// A write by `d set`, which runs before the step.
    DebugWrite,
}

impl AccessKind {
    pub const fn is_write(self) -> bool {
        matches!(self, AccessKind::Write | AccessKind::DebugWrite | AccessKind::IndirectRead)
    }

    /// The minimum distance in steps to a later `write` of the same word.
    pub const fn get_distance_to(self, write: AccessKind) -> Line {
        match (self, write) {
            // Readers of a `d set` have no latency, but the hazard of the earlier write still applies to
            // them, so the `d set` must follow that write by its full latency.
            (AccessKind::Write, AccessKind::DebugWrite) => 3,
            (AccessKind::Write, _)
            | (AccessKind::Read | AccessKind::IndirectRead, AccessKind::DebugWrite) => 1,
            _ => 0,
        }
    }
}

impl ModelOperation {
    pub fn is_stepless(&self) -> bool {
        self.kind == OperationKind::Stepless
    }
}
