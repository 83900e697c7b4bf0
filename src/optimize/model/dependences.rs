//! The dependences that no choice of routes removes: through the shared memories, the mask, matrix, base and
//! turnaround registers, and among MV statements, waits and debug statements.

use super::builder::ModelBuilder;
use super::id::{Line, OperationId};
use super::turnaround::assign_turnaround_roles;
use super::types::{Edge, ForwardingRequirement, Model, OperationKind, TurnaroundRole};
use crate::analysis::dataflow::{Dependence, DependenceKind, NodeId, NodeKind};
use crate::isa::{Accessor, MAX_LATENCY_STEPS, get_latency_steps};
use crate::isa::{Memory, Op, StatementKind};
use rustc_hash::FxHashMap;

pub fn add_dependences(builder: &mut ModelBuilder) {
    let has_turnaround_roles = assign_turnaround_roles(builder);
    let mut edges = EdgeList { builder, edges: Vec::new() };
    edges.add_memory_dependences();
    if has_turnaround_roles {
        edges.add_turnaround_pairs();
    } else if edges.builder.analyzed.has_turnaround_read {
        edges.add_turnaround_order();
    }
    edges.add_transfer_order();
    edges.add_dump_order();
    let mut edges = edges.edges;
    edges.sort_by_key(|(from, to)| (*from, to.operation, -to.latency));
    edges.dedup_by_key(|(from, to)| (*from, to.operation));
    for (from, to) in edges {
        builder.model.operations[from].successors.push(to);
        builder.model.operations[to.operation].predecessors.push(Edge { operation: from, ..to });
    }
}

struct EdgeList<'a> {
    builder: &'a ModelBuilder<'a>,
    edges: Vec<(OperationId, Edge)>,
}

impl<'a> EdgeList<'a> {
    fn model(&self) -> &'a Model {
        &self.builder.model
    }

    fn add_edge(&mut self, from: OperationId, to: OperationId, latency: Line, memory: Option<Memory>) {
        if from != to && self.builder.can_change_distance(from, to) {
            self.edges.push((from, Edge { operation: to, latency, memory }));
        }
    }

    /// Keeps `to` after `from`. Within a line, stepless statements come first, then the `wait`, then the expressions.
    fn add_order(&mut self, from: OperationId, to: OperationId, memory: Option<Memory>) {
        let operations = &self.model().operations;
        let can_share_line = match (&operations[from].kind, &operations[to].kind) {
            (OperationKind::Stepless, _) => true,
            (from, to) => matches!((from, to), (OperationKind::Wait { .. }, OperationKind::Expression(_))),
        };
        self.add_edge(from, to, Line::from(!can_share_line), memory);
    }

    fn find_op(&self, operation: OperationId) -> Option<Op> {
        self.builder.find_expression(operation).map(|(_, expression)| expression.op)
    }

    fn add_memory_dependences(&mut self) {
        let (analyzed, model) = (self.builder.analyzed, self.model());
        let waits = model
            .operations
            .iter()
            .filter(|(_, operation)| matches!(operation.kind, OperationKind::Wait { .. }));
        let wait_of_statement: FxHashMap<usize, OperationId> =
            waits.map(|(id, wait)| (wait.statement, id)).collect();
        for dependence in analyzed.select_fixed_dependences(self.builder.segment.context.clone()) {
            let find_operation = |node| self.builder.operation_of_node.get(&node).copied();
            let (Some(from), Some(to)) = (find_operation(dependence.from), find_operation(dependence.to))
            else {
                continue;
            };
            let memory = Some(dependence.memory);
            match self.find_latency(dependence, from, to) {
                Some(latency) => self.add_edge(from, to, latency, memory),
                None => self.add_order(from, to, memory),
            }
            // On the chip, an MV accesses its memories until its `wait`.
            if let Some(wait) = analyzed.completing_waits[analyzed.get_statement_index(dependence.from)]
                && wait <= analyzed.get_statement_index(dependence.to)
                && let Some(&wait) = wait_of_statement.get(&wait)
            {
                self.add_order(wait, to, memory);
            }
        }
    }

    /// The latency of `dependence` in steps; `None` if `add_order` is sufficient.
    fn find_latency(&self, dependence: &Dependence, from: OperationId, to: OperationId) -> Option<Line> {
        let (from_op, to_op) = (self.find_op(from)?, self.find_op(to));
        match dependence.kind {
            DependenceKind::Anti => to_op.map(|_| 0),
            // If `keeps_hazard`, the write by `from` can still cause a hazard after `to` overwrites it.
            // Otherwise the latency of the write by `to` covers that hazard.
            DependenceKind::Output => {
                let is_l1bm = dependence.memory == Memory::L1bm;
                let keeps_hazard =
                    to_op.is_none() || matches!((from_op, to_op), (Op::Multicast(_), Some(Op::L2bm(_))));
                keeps_hazard.then_some(if is_l1bm { MAX_LATENCY_STEPS as Line } else { 2 })
            }
            DependenceKind::True => {
                let graph = &self.builder.analyzed.graph;
                let reader = match graph.get_node(dependence.to).kind {
                    NodeKind::Mv => Accessor::Mv,
                    _ => Accessor::from_op(&to_op?),
                };
                let latencies = graph.get_uses(dependence.to).iter().filter_map(|input| {
                    let write = graph.get_definition(input.origin.as_definition()?);
                    let (memory, writer) =
                        (write.range.memory.get_port_memory(), Accessor::from_op(&from_op));
                    (write.node == dependence.from && write.range.memory == dependence.memory).then(|| {
                        get_latency_steps(memory, (writer, write.cycle), (reader, input.cycle)) as Line
                    })
                });
                latencies.max()
            }
        }
    }

    fn add_turnaround_pairs(&mut self) {
        for (id, operation) in self.model().operations.iter() {
            if let Some(TurnaroundRole::Read { writer }) = operation.turnaround {
                self.add_edge(writer, id, 1, Some(Memory::Turnaround));
            }
        }
    }

    /// Preserves the input order of each up transfer relative to the turnaround reads.
    fn add_turnaround_order(&mut self) {
        let memory = Some(Memory::Turnaround);
        let is_read = |op| matches!(op, Op::Down(port) if port.address.is_none());
        let mut transfers: Vec<(usize, bool, OperationId)> = (self.model().operations.iter())
            .filter_map(|(id, operation)| {
                let op = self.find_op(id)?;
                let is_write = matches!(op, Op::Up(_)) && operation.forwarding != ForwardingRequirement::Hold;
                (is_read(op) || is_write).then(|| (operation.statement, !is_read(op), id))
            })
            .collect();
        transfers.sort_unstable();
        let (mut last_read, mut writes) = (None, Vec::new());
        for (_, is_write, id) in transfers {
            if let Some(last_read) = last_read {
                self.add_edge(last_read, id, Line::from(!is_write), memory);
            }
            if is_write {
                writes.push(id);
            } else {
                self.order_before_last(&writes, memory);
                if let Some(&write) = writes.last() {
                    self.add_edge(write, id, 1, memory);
                }
                writes.clear();
                last_read = Some(id);
            }
        }
        let body_write_count = writes
            .partition_point(|&id| self.model().operations[id].statement < self.builder.segment.body.end);
        if self.builder.segment.body.end < self.builder.analyzed.statements().len() {
            self.order_before_last(&writes[..body_write_count], memory);
        }
    }

    fn order_before_last(&mut self, operations: &[OperationId], memory: Option<Memory>) {
        if let Some((&last, earlier)) = operations.split_last() {
            earlier.iter().for_each(|&operation| self.add_edge(operation, last, 1, memory));
        }
    }

    /// Preserves the order of MV statements and waits, because an untagged MV completes with a later tagged
    /// MV. Batches may be reordered among themselves unless they write PDM, where the host can observe the
    /// order.
    fn add_transfer_order(&mut self) {
        let (analyzed, model) = (self.builder.analyzed, self.model());
        let statements = analyzed.statements();
        let (mut last_ordered, mut last_pdm_batch, mut batches) = (None, None, Vec::new());
        let mut barriers = Vec::new();
        let mut completed_waits = Vec::new();
        let last_outside = analyzed.find_last_completion(self.builder.segment.context.start);
        for (id, operation) in model.operations.iter() {
            let is_batch = match &operation.kind {
                OperationKind::Expression(_) => continue,
                OperationKind::Wait { batch, .. } => !batch.is_empty(),
                OperationKind::Stepless => match statements[operation.statement].kind {
                    StatementKind::Get(_) | StatementKind::Set(_) => continue,
                    _ => false,
                },
            };
            if let Some(earlier) = last_ordered {
                self.add_order(earlier, id, None);
            }
            if is_batch {
                if self.writes_pdm(&self.builder.nodes[id])
                    && let Some(earlier) = last_pdm_batch.replace(id)
                {
                    self.add_order(earlier, id, Some(Memory::Pdm));
                }
                batches.push(id);
                continue;
            }
            batches.drain(..).for_each(|batch| self.add_order(batch, id, None));
            last_ordered = Some(id);
            if operation.is_stepless() {
                completed_waits.extend(analyzed.completing_waits[operation.statement]);
            } else if !completed_waits.contains(&operation.statement)
                || last_outside >= Some(operation.statement)
            {
                barriers.push(id);
            } else {
                completed_waits.retain(|&wait| wait != operation.statement);
            }
        }
        self.add_barriers(&barriers);
    }

    fn writes_pdm(&self, nodes: &[NodeId]) -> bool {
        let mut writes = nodes.iter().flat_map(|&node| self.builder.analyzed.graph.iter_definitions(node));
        writes.any(|(_, write)| write.range.memory == Memory::Pdm)
    }

    /// Orders every operation relative to `barriers`: the waits for the host or for an MV outside the model,
    /// whose accesses are unknown.
    fn add_barriers(&mut self, barriers: &[OperationId]) {
        for id in self.model().operations.iter_ids() {
            let next = barriers.partition_point(|&barrier| barrier <= id);
            if let Some(&barrier) = barriers[..next].last() {
                self.add_order(barrier, id, None);
            }
            if let Some(&barrier) = barriers.get(next) {
                self.add_order(id, barrier, None);
            }
        }
    }

    fn add_dump_order(&mut self) {
        let statements = self.builder.analyzed.statements();
        let mut last_get = None;
        for (id, operation) in self.model().operations.iter() {
            if matches!(statements[operation.statement].kind, StatementKind::Get(_))
                && let Some(earlier) = last_get.replace(id)
            {
                self.add_order(earlier, id, None);
            }
        }
    }
}
