//! Adds alternative routes to each read: forwarding, other stores of its producer, and temporaries.

use super::access_order::{AccessOwner, AccessRank};
use super::builder::{ModelBuilder, ModelKind};
use super::id::{IdTable, OperationId, ReadId, StoreId};
use super::original_routes::add_forwarding_route;
use super::types::{AccessKind, Path, Read, RouteDependence};
use super::values::{BusContents, locate_selection};
use crate::analysis::dataflow::{Addressing, NodeId, UseRole, ValueNumber, WordRange};
use crate::isa::{
    Address, Cycle, Cycles, Destination, Expression, Input, Length, Memory, Op, Output, Region,
};
use crate::optimize::occupancy::{LiveInterval, OPERAND_MEMORIES, StatementPosition};
use crate::optimize::operand_rules::{get_min_destination_length, get_min_source_length, is_alu_copy};
use crate::optimize::temporaries::TemporaryAllocator;
use crate::source::Span;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Limits the alternative producers of a value to the first equivalent operation and the latest
/// `MAX_RECENT_EQUIVALENTS + 1` equivalent operations.
const MAX_RECENT_EQUIVALENTS: usize = 2;

/// A read whose value the result of one operation can supply.
#[derive(Clone, Copy)]
struct ValueRequest {
    read: ReadId,
    value: BusContents,
    length: Length,
}

pub fn add_alternative_routes(builder: &mut ModelBuilder) {
    let requests = collect_requests(builder);
    let can_add_store = find_storable_results(builder);
    let mut allocator = TemporaryAllocator::new(builder.analyzed.occupancy());
    for producer in builder.model.operations.iter_ids() {
        let (Some(requests), Some((node, expression))) =
            (requests.get(&producer), builder.find_expression(producer))
        else {
            continue;
        };
        let result = BusContents::from_result(builder.analyzed, node);
        if !builder.model.operations[producer].is_pinned && can_add_store[producer] {
            add_temporaries(builder, &mut allocator, producer, (node, expression), requests);
        }
        for request in requests {
            if request.value.matches_register(&result) && can_forward(builder, producer, request.read) {
                add_forwarding_route(builder, request.read, producer);
            }
            for store in builder.model.operations[producer].stores.clone() {
                add_load_route(builder, request, store, &result);
            }
            if builder.kind == ModelKind::Elimination {
                add_copy_source_route(builder, request, producer, &result);
            }
        }
    }
}

fn collect_requests(builder: &ModelBuilder) -> FxHashMap<OperationId, Vec<ValueRequest>> {
    let (analyzed, model) = (builder.analyzed, &builder.model);
    let mut requests: FxHashMap<OperationId, Vec<ValueRequest>> = FxHashMap::default();
    let mut producers_of_number: FxHashMap<ValueNumber, Vec<OperationId>> = FxHashMap::default();
    for (id, operation) in model.operations.iter() {
        let Some((node, expression)) = builder.find_expression(id) else { continue };
        for &read in operation.reads.iter().filter(|_| !operation.is_pinned) {
            let Some(source) = model.reads[read].source else { continue };
            let value = BusContents::from_source(analyzed, node, source);
            let Some(number) = value.get_first_number() else { continue };
            let min_length = value.get_min_length().max(get_min_source_length(expression, source));
            let length = expression.sources[source].as_region().map_or(min_length, |region| region.length);
            let dependences = &model.routes[model.reads[read].routes[0]].dependences;
            let mut producers: SmallVec<OperationId, 4> =
                dependences.iter().map(|dependence| dependence.producer).collect();
            if let Some(equivalents) = producers_of_number.get(&number) {
                let earlier = &equivalents[..equivalents
                    .partition_point(|&other| model.operations[other].statement < operation.statement)];
                producers.extend(
                    earlier
                        .iter()
                        .take(1)
                        .chain(earlier.iter().rev().take(MAX_RECENT_EQUIVALENTS + 1))
                        .copied(),
                );
            }
            producers.sort_unstable();
            producers.dedup();
            for producer in producers {
                let Some((producer_node, _)) = builder.find_expression(producer) else { continue };
                let result = BusContents::from_result(analyzed, producer_node);
                if value.find_selection(length, &result, Cycles::ALL, Length::DoubleLong).is_some() {
                    requests.entry(producer).or_default().push(ValueRequest { read, value, length });
                }
            }
        }
        if builder.kind == ModelKind::Elimination && expression.op.get_forwarding_register().is_some() {
            for number in BusContents::from_result(analyzed, node).iter_numbers() {
                let producers = producers_of_number.entry(number).or_default();
                if producers.last() != Some(&id) {
                    producers.push(id);
                }
            }
        }
    }
    requests
}

/// For each operation, whether a store may be added to it. Storing the matrix product of an invalid block
/// aborts the emulator, even after forwarding, so such a result is storable only if the input stores it
/// unmasked.
fn find_storable_results(builder: &ModelBuilder) -> IdTable<OperationId, bool> {
    let model = &builder.model;
    let iter_forwarders = |id: OperationId| {
        model.operations[id].reads.iter().filter_map(|&read| {
            match model.routes[model.reads[read].routes[0]].path {
                Path::Forward(producer) => Some(producer),
                Path::Load(_) | Path::Fixed => None,
            }
        })
    };
    let mut is_storable = model.operations.map(|_| true);
    for id in model.operations.iter_ids() {
        let is_product = builder
            .find_expression(id)
            .is_some_and(|(_, expression)| matches!(expression.op, Op::Mau(op) if op.matrix.is_some()));
        is_storable[id] = !is_product
            && !model.operations[id].is_pinned
            && iter_forwarders(id).all(|producer| is_storable[producer]);
    }
    let mut is_stored = model.operations.map(|_| false);
    for id in model.operations.iter_ids().rev() {
        let Some((_, expression)) = builder.find_expression(id) else { continue };
        let stores_all = |output: &Destination| {
            output.mask.is_none() && matches!(output.output, Output::Region(_) | Output::T)
        };
        is_stored[id] |=
            matches!(expression.op, Op::MatrixWrite(_)) || expression.destinations.iter().any(stores_all);
        if is_stored[id] {
            is_storable[id] = true;
            iter_forwarders(id).for_each(|producer| is_stored[producer] = true);
        }
    }
    is_storable
}

fn can_forward(builder: &ModelBuilder, producer: OperationId, read: ReadId) -> bool {
    let Read { consumer, source, ref routes } = builder.model.reads[read];
    let find_op = |operation| builder.find_expression(operation).map(|(_, expression)| expression.op);
    let accepts_register = !matches!(find_op(producer), Some(Op::MatrixRead(_)))
        || (matches!(find_op(consumer), Some(Op::Alu(_))) && source == Some(0));
    accepts_register && builder.model.routes[routes[0]].path != Path::Forward(producer)
}

/// Adds an optional store of `producer` to a temporary in each operand memory.
fn add_temporaries(
    builder: &mut ModelBuilder,
    allocator: &mut TemporaryAllocator,
    producer: OperationId,
    (node, expression): (NodeId, &Expression),
    requests: &[ValueRequest],
) {
    let result = BusContents::from_result(builder.analyzed, node);
    let operations = &builder.model.operations;
    let statement = operations[producer].statement;
    let last_use =
        requests.iter().map(|request| operations[builder.model.reads[request.read].consumer].statement).max();
    let lifetime = LiveInterval {
        start: statement as StatementPosition,
        end: last_use.unwrap_or(statement) as StatementPosition,
    };
    let is_long_enough = |&length: &Length| {
        requests.iter().all(|request| {
            request.value.find_selection(request.length, &result, Cycles::ALL, length).is_some()
        })
    };
    let length = [Length::Word, Length::Long].into_iter().find(is_long_enough).unwrap_or(Length::DoubleLong);
    let length = length.max(get_min_destination_length(&expression.op));
    let is_invariant = builder.analyzed.is_cycle_invariant(node);
    for memory in
        OPERAND_MEMORIES.into_iter().filter(|memory| !builder.analyzed.indirect_memories.contains(memory))
    {
        let word_count = if memory == Memory::T { 4 } else { length.word_count() };
        // Prefers one address per cycle, which makes cycle 0 readable earliest. A cycle-invariant value can
        // fall back to a single address (stride 0).
        let mut allocate =
            |stride| Some((allocator.allocate_words(memory, word_count + 3 * stride, lifetime)?, stride));
        let allocation =
            allocate(word_count).or_else(|| allocate(0).filter(|_| is_invariant && memory != Memory::T));
        let Some((address, stride)) = allocation else { continue };
        let addresses = Cycle::ALL.map(|cycle| Address(address + cycle.as_u32() * stride));
        let output = match memory {
            Memory::T => Output::T,
            _ => Output::Region(Region { memory, length, addresses, t_indirect: false, madpe: None }),
        };
        let is_maskable =
            stride == 0 && length != Length::DoubleLong && matches!(memory, Memory::Grf0 | Memory::Grf1);
        let destination = Destination { output, mask: None, has_explicit_mask: false, span: Span::default() };
        let store = builder.add_store(producer, Some(destination), is_maskable);
        let range = WordRange::new(memory, address, word_count + 3 * stride);
        builder.add_access(
            AccessOwner::Store(store),
            producer,
            AccessKind::Write,
            range,
            AccessRank { statement, store: Some(store) },
        );
    }
}

/// Adds a route that loads `request` from `store`, if `store` writes every requested word.
fn add_load_route(builder: &mut ModelBuilder, request: &ValueRequest, store: StoreId, result: &BusContents) {
    let Some(destination) = builder.model.stores[store].destination else { return };
    let is_written = |cycle| destination.mask.is_none_or(|mask| mask.get_constant_flag(cycle) == Some(true));
    let (input, selection) = match destination.output {
        Output::T if destination.mask.is_none() && request.value.matches_register(result) => {
            (Input::Register(Memory::T), Cycle::ALL.map(|cycle| (cycle, 0)))
        }
        Output::Region(stored) if !builder.analyzed.indirect_memories.contains(&stored.memory) => {
            // A long-word mask does not block the low long word of a double long destination.
            if stored.length == Length::DoubleLong && destination.mask.is_some_and(|mask| !mask.double_long) {
                return;
            }
            let is_overwritten = |cycle: Cycle| {
                let mut later = Cycle::ALL[cycle.index() + 1..].iter();
                later
                    .any(|&later| is_written(later) && stored.get_address(later) == stored.get_address(cycle))
            };
            let cycles = Cycles::from_predicate(|cycle| is_written(cycle) && !is_overwritten(cycle));
            let Some(selection) = request.value.find_selection(request.length, result, cycles, stored.length)
            else {
                return;
            };
            (Input::Region(locate_selection(&stored, selection, request.length)), selection)
        }
        _ => return,
    };
    let original = &builder.model.routes[builder.model.reads[request.read].routes[0]];
    if original.path == Path::Load(input)
        && original.dependences.iter().all(|known| known.store == Some(store))
        && !original.dependences.is_empty()
    {
        return;
    }
    let Some(memory) = destination.get_memory() else { return };
    let mut dependences = SmallVec::new();
    for (cycle, (write_cycle, _)) in Cycle::ALL.into_iter().zip(selection) {
        builder.add_store_dependence(&mut dependences, store, memory, write_cycle, cycle);
    }
    let statement = builder.model.operations[builder.model.stores[store].producer].statement;
    add_route_with_accesses(
        builder,
        request.read,
        input,
        dependences,
        AccessRank { statement, store: Some(store) },
    );
}

/// If `producer` is a copy from memory, adds the route that reads its source instead of its result.
fn add_copy_source_route(
    builder: &mut ModelBuilder,
    request: &ValueRequest,
    producer: OperationId,
    result: &BusContents,
) {
    let Some((node, copy)) = builder.find_expression(producer) else { return };
    let graph = &builder.analyzed.graph;
    let is_copy = is_alu_copy(copy) && copy.flush.is_none();
    let Some(region) = copy.sources.first().filter(|_| is_copy).and_then(|source| source.as_region()) else {
        return;
    };
    if builder.model.operations[producer].is_pinned || region.t_indirect || region.madpe.is_some() {
        return;
    }
    let uses = graph.get_uses(node).iter().filter(|input| input.role == UseRole::Source(0));
    if uses.clone().any(|input| input.addressing != Addressing::Direct) {
        return;
    }
    let selection = request.value.find_selection(request.length, result, Cycles::ALL, region.length);
    let Some(located) = selection.map(|selection| locate_selection(region, selection, request.length)) else {
        return;
    };
    let mut dependences = SmallVec::new();
    for cycle in Cycle::ALL {
        let range = WordRange::new(located.memory, located.get_address(cycle).0, located.length.word_count());
        let origins = uses
            .clone()
            .filter(|input| input.range.overlaps(range))
            .filter_map(|input| input.origin.as_definition());
        for write in origins.map(|id| graph.get_definition(id)) {
            if let Some(store) = builder.find_store(write) {
                builder.add_store_dependence(&mut dependences, store, located.memory, write.cycle, cycle);
            }
        }
    }
    let rank = AccessRank { statement: builder.model.operations[producer].statement, store: None };
    add_route_with_accesses(builder, request.read, Input::Region(located), dependences, rank);
}

fn add_route_with_accesses(
    builder: &mut ModelBuilder,
    read: ReadId,
    input: Input,
    dependences: SmallVec<RouteDependence, 1>,
    rank: AccessRank,
) {
    let route = builder.add_route(read, Path::Load(input), dependences);
    let consumer = builder.model.reads[read].consumer;
    for cycle in Cycle::ALL {
        let range = match input {
            Input::Region(region) => {
                WordRange::new(region.memory, region.get_address(cycle).0, region.length.word_count())
            }
            _ => WordRange::from_memory(Memory::T),
        };
        builder.add_access(AccessOwner::Route(route), consumer, AccessKind::Read, range, rank);
    }
}
