//! Creates the operations of a model with their lines, their stores and their variants.

use super::access_order::{AccessOwner, AccessRank};
use super::builder::{ModelBuilder, ModelKind};
use super::id::{Line, OperationId, StoreId};
use super::resources::{FIRST_CYCLE, Resources};
use super::types::{AccessKind, ForwardingRequirement, ModelOperation, OperationKind, Path, Variant};
use crate::analysis::dataflow::{BusWords, NodeId, ValueNumber, WordRange};
use crate::analysis::has_fixed_address;
use crate::isa::MAX_LATENCY_STEPS;
use crate::isa::{
    AluFunction, AluOp, Cycle, Destination, Expression, Input, Length, MauForm, MauOp, Memory, Op, Output,
    StatementKind,
};
use crate::number::Precision;
use crate::optimize::occupancy::{OPERAND_MEMORIES, StatementPosition};
use smallvec::SmallVec;
use std::ops::Range;

pub fn add_operations(builder: &mut ModelBuilder) {
    let (analyzed, segment) = (builder.analyzed, builder.segment);
    let batches = if builder.kind == ModelKind::SingleMove { Vec::new() } else { find_batches(builder) };
    let mut batches = batches.iter().peekable();
    for index in segment.context.clone() {
        let statement = &analyzed.statements()[index];
        if index == segment.body.start {
            builder.model.body.start = builder.model.line_statements.len() as Line;
        }
        if let Some(tag) = statement.get_wait_tag() {
            let batch = batches.next_if(|batch| batch.end == index).cloned().unwrap_or(index..index);
            let nodes =
                batch.clone().flat_map(|member| analyzed.graph.iter_statement_nodes(member)).collect();
            add_operation(builder, index, OperationKind::Wait { tag, batch }, nodes, Resources::from_wait());
        }
        for (position, (node, expression)) in analyzed.iter_expressions(index).enumerate() {
            add_expression(builder, index, position, node, expression);
        }
        let takes_step = matches!(statement.kind, StatementKind::Instruction(_) | StatementKind::Nop { .. });
        if !takes_step && !batches.peek().is_some_and(|batch| batch.contains(&index)) {
            add_stepless_operation(builder, index);
        }
        let max_lines = if segment.body.contains(&index) { u64::MAX } else { MAX_LATENCY_STEPS };
        let line_count = statement.step_count().min(max_lines) as usize;
        builder.model.line_statements.extend(std::iter::repeat_n(index, line_count));
        if index + 1 == segment.body.end {
            builder.model.body.end = builder.model.line_statements.len() as Line;
        }
    }
}

/// The runs of MV statements that the `wait` at their end completes, with only `nop`s between them and no other
/// transfer in flight. A run moves as a unit with its `wait`, so runs can be reordered even if they share a tag.
fn find_batches(builder: &ModelBuilder) -> Vec<Range<usize>> {
    let (analyzed, body) = (builder.analyzed, &builder.segment.body);
    let statements = analyzed.statements();
    let get_completion = |index: usize| analyzed.completing_waits[index].unwrap_or(usize::MAX);
    let mut in_flight_until = analyzed.find_last_completion(body.start);
    let mut batches = Vec::new();
    for index in body.clone().filter(|&index| matches!(statements[index].kind, StatementKind::Mv(_))) {
        let wait = get_completion(index);
        let is_member = |member: usize| match statements[member].kind {
            StatementKind::Mv(_) => get_completion(member) == wait,
            StatementKind::Nop { wait, .. } => wait.is_none(),
            _ => false,
        };
        if in_flight_until.is_none_or(|end| end < index) && wait < body.end && (index..wait).all(is_member) {
            batches.push(index..wait);
        }
        in_flight_until = in_flight_until.max(Some(wait));
    }
    batches
}

fn add_operation(
    builder: &mut ModelBuilder,
    statement: usize,
    kind: OperationKind,
    nodes: SmallVec<NodeId, 1>,
    resources: Resources,
) -> OperationId {
    let id = builder.model.operations.push(ModelOperation {
        kind,
        statement,
        initial_line: builder.model.line_statements.len() as Line,
        is_pinned: !builder.segment.body.contains(&statement),
        forwarding: ForwardingRequirement::Any,
        turnaround: None,
        variants: SmallVec::from([Variant { resources, op: None, is_masked: false }]),
        reads: SmallVec::new(),
        stores: SmallVec::new(),
        readers: Vec::new(),
        predecessors: Vec::new(),
        successors: Vec::new(),
    });
    builder.operation_of_node.extend(nodes.iter().map(|&node| (node, id)));
    builder.nodes.push(nodes);
    id
}

fn add_stepless_operation(builder: &mut ModelBuilder, statement: usize) {
    let graph = &builder.analyzed.graph;
    let nodes: SmallVec<NodeId, 1> = graph.iter_statement_nodes(statement).collect();
    let id = add_operation(builder, statement, OperationKind::Stepless, nodes.clone(), Resources::default());
    let writes = nodes.iter().flat_map(|&node| graph.iter_definitions(node)).map(|(_, write)| write.range);
    let ranges: Vec<WordRange> = writes.filter(|range| OPERAND_MEMORIES.contains(&range.memory)).collect();
    if !ranges.is_empty() {
        let store = builder.add_store(id, None, false);
        builder.model.stores[store].is_required = true;
        for range in ranges {
            let rank = AccessRank { statement, store: Some(store) };
            builder.add_access(AccessOwner::Store(store), id, AccessKind::DebugWrite, range, rank);
        }
        nodes.iter().for_each(|&node| require_preserved_stores(builder, node));
    }
}

fn add_expression(
    builder: &mut ModelBuilder,
    statement: usize,
    position: usize,
    node: NodeId,
    expression: &Expression,
) {
    let analyzed = builder.analyzed;
    let resources = Resources::from_op(&expression.op, expression);
    let id = add_operation(
        builder,
        statement,
        OperationKind::Expression(position),
        SmallVec::from([node]),
        resources,
    );
    let is_pinned = builder.model.operations[id].is_pinned;
    let is_noforward =
        analyzed.statements()[statement].as_instruction().is_some_and(|instruction| instruction.noforward);
    builder.model.operations[id].forwarding = match expression.op {
        // `ModelKind::SingleMove` retains even an unnecessary `noforward`, so the line must still hold the
        // forwarding registers.
        _ if is_noforward && (is_pinned || builder.kind == ModelKind::SingleMove) => {
            ForwardingRequirement::Hold
        }
        _ if is_pinned => ForwardingRequirement::Update,
        Op::Up(_) if analyzed.has_turnaround_read => ForwardingRequirement::Update,
        Op::Down(port) if port.address.is_none() => ForwardingRequirement::Update,
        _ => ForwardingRequirement::Any,
    };

    let is_invariant = !is_pinned && analyzed.is_cycle_invariant(node);
    let is_candidate = |destination: &Destination| is_invariant && accepts_first_cycle_mask(destination);
    let is_masked =
        expression.destinations.iter().any(|output| is_candidate(output) && output.mask.is_some());
    builder.model.operations[id].variants[0].is_masked = is_masked;
    for destination in &expression.destinations {
        let is_maskable = is_candidate(destination) && destination.mask.is_some() == is_masked;
        let store = builder.add_store(id, Some(*destination), is_maskable);
        // An indirect access may read any word, and the other memories have no alternative routes.
        let is_optional = destination.get_memory().is_none_or(|memory| {
            OPERAND_MEMORIES.contains(&memory) && !analyzed.indirect_memories.contains(&memory)
        });
        let is_partial = destination.mask.is_some_and(|mask| mask.is_variable());
        builder.model.stores[store].is_required = is_pinned || !is_optional || is_partial;
    }
    for (_, write) in analyzed.graph.iter_definitions(node) {
        if let Some(store) = builder.find_store(write) {
            add_write(builder, store, write.range);
        }
    }
    require_preserved_stores(builder, node);
}

/// Marks as required the earlier stores whose contents a partial write by `node` preserves.
fn require_preserved_stores(builder: &mut ModelBuilder, node: NodeId) {
    let graph = &builder.analyzed.graph;
    let preserved = graph.iter_definitions(node).flat_map(|(id, _)| graph.get_preserved_uses(id));
    for write in preserved.filter_map(|input| input.origin.as_definition()) {
        if let Some(store) = builder.find_store(graph.get_definition(write)) {
            builder.model.stores[store].is_required = true;
        }
    }
}

fn add_write(builder: &mut ModelBuilder, store: StoreId, range: WordRange) {
    // A write to a base register offsets every address, so it counts as a write of the whole LM.
    let range = if range.memory.get_port_memory() == range.memory {
        range
    } else {
        WordRange::from_memory(range.memory.get_port_memory())
    };
    if !OPERAND_MEMORIES.contains(&range.memory) {
        return;
    }
    let producer = builder.model.stores[store].producer;
    let statement = builder.model.operations[producer].statement;
    let rank = AccessRank { statement, store: Some(store) };
    builder.add_access(AccessOwner::Store(store), producer, AccessKind::Write, range, rank);
    let is_read_after_body = |word| {
        let (interval, _) =
            builder.analyzed.occupancy().find_interval(range.memory, word, statement as StatementPosition);
        interval.end >= builder.segment.body.end as StatementPosition
    };
    if !builder.model.stores[store].is_required {
        builder.model.stores[store].is_required = range.to_range().any(is_read_after_body);
    }
}

/// Whether the search may add or remove the mask `/1000` on `destination` of a cycle-invariant result.
fn accepts_first_cycle_mask(destination: &Destination) -> bool {
    let Some(region) = destination.as_region() else { return false };
    let is_stationary = has_fixed_address(region);
    let is_grf = matches!(region.memory, Memory::Grf0 | Memory::Grf1);
    is_stationary
        && region.length != Length::DoubleLong
        && destination.mask.map_or(is_grf, |mask| mask == FIRST_CYCLE)
}

pub fn add_variants(builder: &mut ModelBuilder) {
    for id in builder.model.operations.iter_ids() {
        let Some((node, expression)) = builder.find_expression(id) else { continue };
        let other_copy = find_copy_on_other_unit(builder, id, node, expression);
        let model = &mut builder.model;
        let operation = &mut model.operations[id];
        if let Some(op) = other_copy {
            let resources = Resources::from_op(&op, expression);
            operation.variants.push(Variant { resources, op: Some(op), ..operation.variants[0] });
        }
        if operation.stores.iter().any(|&store| model.stores[store].is_maskable) {
            for variant in operation.variants.clone() {
                operation.variants.push(Variant { is_masked: !variant.is_masked, ..variant });
            }
        }
    }
}

/// The equivalent MAU copy of an ALU copy, or the reverse. `vpassa` normalizes its input, so it equals
/// `passa` only for normalized values.
fn find_copy_on_other_unit(
    builder: &ModelBuilder,
    id: OperationId,
    node: NodeId,
    expression: &Expression,
) -> Option<Op> {
    let (analyzed, model) = (builder.analyzed, &builder.model);
    let [source] = &expression.sources[..] else { return None };
    let words = analyzed.get_preserved_words(node);
    let is_plain = !source.negate && source.conversion.is_none() && !matches!(source.input, Input::Fixed(_));
    let stores_flags = expression.destinations.iter().any(|output| matches!(output.output, Output::Flags(_)));
    // Only the ALU can read `$mreadf`.
    let mut routes = model.operations[id].reads.iter().flat_map(|&read| &model.reads[read].routes);
    let reads_matrix = routes.any(|&route| match model.routes[route].path {
        Path::Forward(producer) => builder
            .find_expression(producer)
            .is_some_and(|(_, producer)| matches!(producer.op, Op::MatrixRead(_))),
        Path::Load(_) | Path::Fixed => false,
    });
    if model.operations[id].is_pinned
        || !is_plain
        || stores_flags
        || reads_matrix
        || words.overlaps(BusWords::LOW)
    {
        return None;
    }
    let inputs = Cycle::ALL
        .map(|cycle| analyzed.numbers.get_source_numbers(&analyzed.program, &analyzed.graph, node, 0, cycle));
    let is_normalized = |precision| {
        inputs.iter().all(|input| match precision {
            Precision::Single => words.iter().all(|word| input[word].is_normalized_single()),
            Precision::Double => {
                words == BusWords::HIGH && ValueNumber::is_normalized_double(input[0], input[1])
            }
            _ => false,
        })
    };
    match expression.op {
        Op::Alu(AluOp { function: AluFunction::Passa, .. }) => {
            let precision = [Precision::Single, Precision::Double]
                .into_iter()
                .find(|&precision| is_normalized(precision))?;
            Some(Op::Mau(MauOp { form: MauForm::Vpassa, precision, pair: None, round: false, matrix: None }))
        }
        Op::Mau(MauOp { form: MauForm::Vpassa, precision, round: false, .. }) if is_normalized(precision) => {
            Some(Op::Alu(AluOp { function: AluFunction::Passa, precision, unsigned: false }))
        }
        _ => None,
    }
}
