//! Pairs each turnaround read with its up transfer, so that the pairs can be reordered.

use super::builder::{ModelBuilder, ModelKind};
use super::id::OperationId;
use super::types::{ForwardingRequirement, TurnaroundRole};
use crate::analysis::dataflow::{BusWords, NodeId, Use};
use crate::isa::{Memory, Op};

/// Returns false, and assigns no role, if the pairs do not capture all ordering constraints of the transfers.
pub fn assign_turnaround_roles(builder: &mut ModelBuilder) -> bool {
    let has_pairs = builder.analyzed.has_turnaround_read && builder.kind != ModelKind::SingleMove;
    let Some(roles) = has_pairs.then(|| find_roles(builder)).flatten() else { return false };
    for (id, role) in roles {
        builder.model.operations[id].turnaround = Some(role);
    }
    true
}

fn find_roles(builder: &ModelBuilder) -> Option<Vec<(OperationId, TurnaroundRole)>> {
    let (analyzed, graph) = (builder.analyzed, &builder.analyzed.graph);
    let find_operation = |node: NodeId| builder.operation_of_node.get(&node).copied();
    let is_turnaround = |input: &&Use| input.range.memory == Memory::Turnaround;
    let mut roles = Vec::new();
    for (id, operation) in builder.model.operations.iter() {
        let Some((node, expression)) = builder.find_expression(id) else { continue };
        match expression.op {
            Op::Down(port) if port.address.is_none() => {
                let write = graph.get_uses(node).iter().find(is_turnaround)?.origin.as_definition();
                match write.and_then(|write| find_operation(graph.get_definition(write).node)) {
                    Some(writer) => roles.push((id, TurnaroundRole::Read { writer })),
                    None if operation.statement < builder.segment.body.start => {}
                    None => return None,
                }
            }
            Op::Up(_) if operation.forwarding != ForwardingRequirement::Hold => {
                let writes = graph
                    .iter_definitions(node)
                    .filter(|(_, write)| write.range.memory == Memory::Turnaround);
                let mut reader = None;
                for input in writes.flat_map(|(write, _)| graph.iter_readers(write)) {
                    if input.range.start % 2 == 1 {
                        // An odd word of `$lbi` holds the stale low long words of an earlier transfer.
                        if analyzed.get_preserved_words(input.node).overlaps(BusWords::LOW) {
                            return None;
                        }
                    } else if analyzed.is_effective(input.node) {
                        let reading_operation = find_operation(input.node);
                        let is_after_body = operation.statement >= builder.segment.body.end;
                        if (reading_operation.is_none() && !is_after_body)
                            || reader.is_some_and(|known| Some(known) != reading_operation)
                        {
                            return None;
                        }
                        reader = reading_operation;
                    }
                }
                roles.push((id, TurnaroundRole::Write { reader }));
            }
            _ => {}
        }
    }
    Some(roles)
}
