//! The units and ports that an operation needs in every schedule.

use crate::analysis::dataflow::{
    DataflowGraph, DefinitionRole, LiveOut, NodeId, Origin, UseRole, ValueNumber,
};
use crate::isa::{AluFunction, AluOp, IssueSlot, MauForm, MauOp, Memory, Op, Program};
use rustc_hash::FxHashSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bottleneck {
    /// The longest dependence chain, including unit contention among the ancestors of each operation.
    CriticalPath,
    Unit(IssueSlot),
    /// The path from L1BM and `$lbi` to the PEs.
    DownTransfers,
    /// The read port of this memory, occupied by the reads of its initial contents.
    ReadPort(Memory),
    /// The write port of this memory, occupied by the writes of its live-out contents.
    WritePort(Memory),
    /// The `wait` slot, of which each line has one.
    Waits,
}

/// The issue slot that `node` requires. `None` if several slots are possible: a copy of a normalized value
/// runs on the ALU or the MAU, and a load of an up transfer's data reads L1BM or `$lbi`.
pub fn find_unit(program: &Program, graph: &DataflowGraph, node: NodeId) -> Option<Bottleneck> {
    let op = graph.get_node(node).get_expression(program)?.op;
    let inputs = graph
        .get_uses(node)
        .iter()
        .filter(|input| matches!(input.role, UseRole::Source(_) | UseRole::Operation));
    let mut producers = inputs.map(|input| {
        let producer = graph.get_node(graph.get_definition(input.origin.as_definition()?).node);
        Some(producer.get_expression(program)?.op)
    });
    let is_normalized = |producer| match producer {
        Some(Op::Alu(AluOp { function: AluFunction::Imm(immediate), .. })) => {
            ValueNumber::from_constant(immediate.word).is_normalized_single()
        }
        _ => matches!(producer, Some(Op::Mau(_))),
    };
    let has_choice = match op {
        Op::Alu(AluOp { function: AluFunction::Passa, .. })
        | Op::Mau(MauOp { form: MauForm::Vpassa, .. }) => {
            producers.next().is_some_and(is_normalized) && producers.all(is_normalized)
        }
        Op::Down(port) if port.address.is_some() => {
            producers.all(|producer| matches!(producer, Some(Op::Up(up)) if up.port.layout == port.layout))
        }
        _ => false,
    };
    (!has_choice).then(|| Bottleneck::Unit(IssueSlot::from_op(&op)))
}

/// The port accesses that neither renaming nor forwarding can eliminate, as pairs of port and node.
pub fn list_port_uses(
    program: &Program,
    graph: &DataflowGraph,
    live_out: &LiveOut,
) -> Vec<(Bottleneck, NodeId)> {
    let mut uses = Vec::new();
    // Reads of one region can share a line.
    let mut read_regions = FxHashSet::default();
    for node in graph.iter_node_ids() {
        let Some(expression) = graph.get_node(node).get_expression(program) else { continue };
        if matches!(expression.op, Op::Down(_)) {
            uses.push((Bottleneck::DownTransfers, node));
        }
        for (index, source) in (0..).zip(&expression.sources) {
            let mut inputs = graph.get_uses(node).iter().filter(|input| input.role == UseRole::Source(index));
            if let Some(region) = source.as_region()
                && inputs.all(|input| input.origin == Origin::Initial)
                && read_regions.insert(*region)
            {
                uses.push((Bottleneck::ReadPort(region.memory), node));
            }
        }
    }
    let mut final_writers = FxHashSet::default();
    for &range in live_out.ranges().iter().filter(|range| range.memory.is_word_addressed()) {
        for write in
            graph.list_final_origins(range).into_iter().filter_map(|(_, origin)| origin.as_definition())
        {
            let write = graph.get_definition(write);
            if matches!(write.role, DefinitionRole::Destination(_))
                && final_writers.insert((range.memory, write.node))
            {
                uses.push((Bottleneck::WritePort(range.memory), write.node));
            }
        }
    }
    uses
}
