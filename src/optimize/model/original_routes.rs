//! Creates the reads of a model, each with the route that it has in the input.

use super::access_order::{AccessOwner, AccessRank};
use super::builder::{ModelBuilder, ModelKind};
use super::id::{OperationId, ReadId};
use super::types::{AccessKind, Path, Read, RouteDependence};
use crate::analysis::dataflow::{Addressing, Use, UseRole};
use crate::isa::Input;
use crate::optimize::occupancy::OPERAND_MEMORIES;
use smallvec::SmallVec;

pub fn add_original_routes(builder: &mut ModelBuilder) {
    let graph = &builder.analyzed.graph;
    for id in builder.model.operations.iter_ids() {
        let &[node] = &builder.nodes[id][..] else { continue };
        let sources = builder.find_expression(id).map_or(&[][..], |(_, expression)| &expression.sources);
        for (index, source) in sources.iter().enumerate().filter(|(_, source)| source.get_memory().is_some())
        {
            let uses = graph.get_uses(node).iter().filter(|input| input.role == UseRole::Source(index as u8));
            add_read(builder, id, Some((index, source.input)), uses);
        }
        let other_uses = graph.get_uses(node).iter().filter(|input| {
            !matches!(input.role, UseRole::Source(_)) && OPERAND_MEMORIES.contains(&input.range.memory)
        });
        if other_uses.clone().next().is_some() {
            add_read(builder, id, None, other_uses);
        }
    }
    if builder.kind == ModelKind::SingleMove {
        require_unread_stores(builder);
    }
}

/// Marks unread stores as required. `ModelKind::SingleMove` retains them, so their constraints apply.
fn require_unread_stores(builder: &mut ModelBuilder) {
    let model = &mut builder.model;
    let mut is_read = model.stores.map(|_| false);
    for store in model
        .routes
        .iter()
        .flat_map(|(_, route)| &route.dependences)
        .filter_map(|dependence| dependence.store)
    {
        is_read[store] = true;
    }
    for store in model.stores.iter_ids() {
        model.stores[store].is_required |= !is_read[store];
    }
}

fn add_read<'a>(
    builder: &mut ModelBuilder,
    consumer: OperationId,
    source: Option<(usize, Input)>,
    uses: impl Iterator<Item = &'a Use> + Clone,
) {
    let graph = &builder.analyzed.graph;
    let read = Read { consumer, source: source.map(|(index, _)| index), routes: SmallVec::new() };
    let read = builder.model.reads.push(read);
    builder.model.operations[consumer].reads.push(read);
    let mut writes =
        uses.clone().filter_map(|input| Some((input, graph.get_definition(input.origin.as_definition()?))));
    if matches!(source, Some((_, Input::Register(register))) if register.is_forwarding()) {
        match writes.next().and_then(|(_, write)| builder.operation_of_node.get(&write.node)) {
            Some(&producer) => add_forwarding_route(builder, read, producer),
            None => _ = builder.add_route(read, Path::Fixed, SmallVec::new()),
        }
        return;
    }

    let operation = &builder.model.operations[consumer];
    let (is_debug, statement) = (operation.is_stepless(), operation.statement);
    let mut dependences = SmallVec::new();
    for (input, write) in writes {
        if let Some(store) = builder.find_store(write)
            && builder.can_change_distance(builder.model.stores[store].producer, consumer)
        {
            builder.add_store_dependence(
                &mut dependences,
                store,
                write.range.memory,
                write.cycle,
                input.cycle,
            );
        }
    }
    if is_debug {
        // `d get` is not subject to hazards.
        for dependence in &mut dependences {
            dependence.latencies = dependence.latencies.map(|latency| latency.min(1));
        }
    }
    let route =
        builder.add_route(read, source.map_or(Path::Fixed, |(_, input)| Path::Load(input)), dependences);
    for input in uses {
        let kind = match input.addressing {
            Addressing::Indirect => AccessKind::IndirectRead,
            _ if is_debug => AccessKind::DebugRead,
            _ => AccessKind::Read,
        };
        builder.add_access(
            AccessOwner::Route(route),
            consumer,
            kind,
            input.range,
            AccessRank { statement, store: None },
        );
    }
}

pub fn add_forwarding_route(builder: &mut ModelBuilder, read: ReadId, producer: OperationId) {
    let dependences = SmallVec::from([RouteDependence { producer, store: None, latencies: [1; 2] }]);
    builder.add_route(read, Path::Forward(producer), dependences);
}
