//! The state that the phases of building a [`Model`] share.

use super::access_order::{AccessOwner, AccessRank, UnorderedAccess};
use super::id::{IdTable, Line, OperationId, ReadId, RouteId, StoreId};
use super::resources::Resources;
use super::types::{AccessKind, Model, OrderedAccess, Path, Route, RouteDependence, Store};
use crate::analysis::dataflow::{Definition, DefinitionRole, NodeId, WordRange};
use crate::isa::{Accessor, Cycle, Destination, Expression, Input, Memory, Op, Port, get_latency_steps};
use crate::optimize::analyzed_program::AnalyzedProgram;
use crate::optimize::segment::ScheduleSegment;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The purpose of a model, which determines its routes and operations.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ModelKind {
    Scheduling,
    /// A value may also come from an earlier operation with an equal result, or from the source of a copy.
    Elimination,
    /// The model for a user-requested move. MV statements are not moved or batched with their `wait`.
    SingleMove,
}

pub struct ModelBuilder<'a> {
    pub analyzed: &'a AnalyzedProgram<'a>,
    pub segment: &'a ScheduleSegment,
    pub kind: ModelKind,
    pub model: Model,
    /// The graph nodes of each operation: one, or those of a batch of MV statements.
    pub nodes: IdTable<OperationId, SmallVec<NodeId, 1>>,
    pub operation_of_node: FxHashMap<NodeId, OperationId>,
    pub accesses: Vec<UnorderedAccess>,
}

impl<'a> ModelBuilder<'a> {
    pub fn new(
        analyzed: &'a AnalyzedProgram<'a>,
        segment: &'a ScheduleSegment,
        kind: ModelKind,
    ) -> ModelBuilder<'a> {
        ModelBuilder {
            analyzed,
            segment,
            kind,
            model: Model { first_statement: segment.body.start, ..Model::default() },
            nodes: IdTable::default(),
            operation_of_node: FxHashMap::default(),
            accesses: Vec::new(),
        }
    }

    pub fn find_expression(&self, operation: OperationId) -> Option<(NodeId, &'a Expression)> {
        let node = *self.nodes[operation].first()?;
        Some((node, self.analyzed.graph.get_node(node).get_expression(&self.analyzed.program)?))
    }

    /// False if `first` and `second` are both outside the body on the same side, so that no schedule changes
    /// their distance.
    pub fn can_change_distance(&self, first: OperationId, second: OperationId) -> bool {
        let [first, second] = [first, second].map(|id| self.model.operations[id].statement);
        first.max(second) >= self.segment.body.start && first.min(second) < self.segment.body.end
    }

    /// The store that performs the write `definition`; `None` if the model has no such store.
    pub fn find_store(&self, definition: &Definition) -> Option<StoreId> {
        let operation = &self.model.operations[*self.operation_of_node.get(&definition.node)?];
        match definition.role {
            DefinitionRole::Destination(index) => Some(operation.stores[usize::from(index)]),
            DefinitionRole::Operation => operation.stores.first().copied(),
            DefinitionRole::Forwarding => None,
        }
    }

    pub fn add_store(
        &mut self,
        producer: OperationId,
        destination: Option<Destination>,
        is_maskable: bool,
    ) -> StoreId {
        let resources = destination.map_or_else(Resources::default, |destination| {
            Resources::from_store(&Destination {
                mask: destination.mask.filter(|_| !is_maskable),
                ..destination
            })
        });
        let accesses = SmallVec::new();
        let store = Store { producer, destination, is_required: false, is_maskable, resources, accesses };
        let id = self.model.stores.push(store);
        self.model.operations[producer].stores.push(id);
        id
    }

    pub fn add_route(
        &mut self,
        read: ReadId,
        path: Path,
        dependences: SmallVec<RouteDependence, 1>,
    ) -> RouteId {
        let mut resources = match &path {
            Path::Load(Input::Region(region)) => Resources::from_load(region),
            _ => Resources::default(),
        };
        let consumer = self.model.reads[read].consumer;
        if let Some(((_, expression), index)) =
            self.find_expression(consumer).zip(self.model.reads[read].source)
        {
            let source = &expression.sources[index];
            let is_port_b = match expression.op {
                Op::Mau(op) => op.form.get_ports()[index] == Port::B,
                op => matches!(op, Op::MatrixWrite(_)),
            };
            if is_port_b {
                resources = resources.with_mau_port_b((path, source.negate, source.conversion));
            }
        }
        for dependence in &dependences {
            let mut known =
                self.model.reads[read].routes.iter().flat_map(|&route| &self.model.routes[route].dependences);
            if known.all(|known| known.producer != dependence.producer) {
                self.model.operations[dependence.producer].readers.push(read);
            }
        }
        let id = self.model.routes.push(Route { path, dependences, resources, accesses: SmallVec::new() });
        self.model.reads[read].routes.push(id);
        id
    }

    pub fn add_access(
        &mut self,
        owner: AccessOwner,
        operation: OperationId,
        kind: AccessKind,
        range: WordRange,
        rank: AccessRank,
    ) {
        let access = OrderedAccess { operation, kind, memory: range.memory };
        self.accesses.push(UnorderedAccess { owner, access, range, rank });
    }

    /// Makes a read in `read_cycle` depend on what `store` writes to `memory` in `write_cycle`.
    pub fn add_store_dependence(
        &self,
        dependences: &mut SmallVec<RouteDependence, 1>,
        store: StoreId,
        memory: Memory,
        write_cycle: Cycle,
        read_cycle: Cycle,
    ) {
        let Store { producer, is_maskable, .. } = self.model.stores[store];
        let write_cycles = if is_maskable { [Cycle::LAST, Cycle::FIRST] } else { [write_cycle; 2] };
        let latencies = write_cycles.map(|write_cycle| {
            if self.model.operations[producer].is_stepless() {
                return 0;
            }
            get_latency_steps(memory, (Accessor::Pe, write_cycle), (Accessor::Pe, read_cycle)) as Line
        });
        match dependences.iter_mut().find(|dependence| dependence.producer == producer) {
            Some(known) => known.latencies = [0, 1].map(|index| known.latencies[index].max(latencies[index])),
            None => dependences.push(RouteDependence { producer, store: Some(store), latencies }),
        }
    }
}
