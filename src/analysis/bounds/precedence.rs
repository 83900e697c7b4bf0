//! Builds the graph of true dependences with minimum latencies, and computes each vertex's head and tail.

use super::resources::Bottleneck;
use super::unit_schedule::{Job, get_schedule_length};
use crate::analysis::dataflow::{Addressing, DataflowGraph, NodeId, NodeKind, Use, UseRole};
use crate::analysis::demanded_lanes::has_fixed_address;
use crate::analysis::transfer_completion::find_completing_waits;
use crate::isa::{Accessor, Cycle, Op, Program, get_latency_steps};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The maximum total number of ancestors that one call of `compute_distances` examines.
const ANCESTOR_BUDGET: usize = 1 << 20;

/// For each edge, the adjacent vertex and the latency in steps.
type Edges = SmallVec<(usize, u64), 3>;

/// The vertices are the nodes of the dataflow graph and the waits, in program order.
pub struct PrecedenceGraph {
    pub units: Vec<Option<Bottleneck>>,
    takes_step: Vec<bool>,
    predecessors: Vec<Edges>,
    vertex_of_node: Vec<usize>,
}

impl PrecedenceGraph {
    pub fn build(
        program: &Program,
        graph: &DataflowGraph,
        find_unit: impl Fn(NodeId) -> Option<Bottleneck>,
    ) -> PrecedenceGraph {
        let (statements, completing_waits) = (program.statements(), find_completing_waits(program));
        let mut result = PrecedenceGraph {
            units: Vec::new(),
            takes_step: Vec::new(),
            predecessors: Vec::new(),
            vertex_of_node: Vec::new(),
        };
        // Both maps are keyed by the index of the `wait` statement.
        let mut awaited_mvs: FxHashMap<usize, Edges> = FxHashMap::default();
        let mut wait_vertices: FxHashMap<usize, usize> = FxHashMap::default();
        let mut nodes = graph.iter_node_ids().peekable();
        for (index, statement) in statements.iter().enumerate() {
            if statement.get_wait_tag().is_some() {
                wait_vertices.insert(index, result.units.len());
                result.add_vertex(
                    Some(Bottleneck::Waits),
                    true,
                    awaited_mvs.remove(&index).unwrap_or_default(),
                );
            }
            while let Some(node) = nodes.next_if(|&node| graph.get_node(node).statement as usize == index) {
                let kind = graph.get_node(node).kind;
                let takes_step = matches!(kind, NodeKind::Expression(_));
                let preserved = graph.iter_definitions(node).flat_map(|(id, _)| graph.get_preserved_uses(id));
                let mut edges = Edges::new();
                for input in graph
                    .get_uses(node)
                    .iter()
                    .chain(preserved)
                    .filter(|_| !matches!(kind, NodeKind::Implicit(_)))
                {
                    let writer = input.origin.as_definition().map(|id| graph.get_definition(id).node);
                    let Some(writer) = writer.filter(|&writer| writer < node) else { continue };
                    let writer_statement = graph.get_node(writer).statement as usize;
                    // An early read whose value is not stored is legal, so `distance` can be less than the
                    // latency.
                    let distance = statement.step.0 - statements[writer_statement].step.0;
                    let edge = match completing_waits[writer_statement]
                        .and_then(|wait| wait_vertices.get(&wait))
                    {
                        Some(&wait) => (wait, u64::from(matches!(kind, NodeKind::Mv | NodeKind::Get))),
                        None => {
                            (result.get_vertex(writer), find_min_latency(program, graph, input).min(distance))
                        }
                    };
                    match edges.iter_mut().rev().take(4).find(|known| known.0 == edge.0) {
                        Some(known) => known.1 = known.1.max(edge.1),
                        None => edges.push(edge),
                    }
                }
                if let Some(wait) = completing_waits[index] {
                    awaited_mvs.entry(wait).or_default().push((result.units.len(), 0));
                }
                result.vertex_of_node.push(result.units.len());
                result.add_vertex(find_unit(node), takes_step, edges);
            }
        }
        result
    }

    pub fn get_vertex(&self, node: NodeId) -> usize {
        self.vertex_of_node[node.index()]
    }

    /// Returns a `Job` for each vertex, with its earliest start (`head`) and distance to the end (`tail`).
    pub fn compute_jobs(&self) -> Vec<Job> {
        let heads = compute_distances(&self.predecessors, &self.units, vec![0; self.units.len()]);
        let reverse = |vertex: usize| self.units.len() - 1 - vertex;
        let mut successors = vec![Edges::new(); self.units.len()];
        for (vertex, edges) in self.predecessors.iter().enumerate() {
            for &(predecessor, latency) in edges {
                successors[reverse(predecessor)].push((reverse(vertex), latency));
            }
        }
        let units: Vec<_> = self.units.iter().rev().copied().collect();
        let min_tails = self.takes_step.iter().rev().map(|&takes_step| u64::from(takes_step)).collect();
        let tails = compute_distances(&successors, &units, min_tails);
        heads.into_iter().zip(tails.into_iter().rev()).map(|(head, tail)| Job { head, tail }).collect()
    }

    fn add_vertex(&mut self, unit: Option<Bottleneck>, takes_step: bool, predecessors: Edges) {
        self.units.push(unit);
        self.takes_step.push(takes_step);
        self.predecessors.push(predecessors);
    }
}

/// Raises each entry of `distances` to the earliest start step of its vertex. For a vertex with several
/// predecessors, that step includes the serial execution of the recent ancestors that share a unit.
fn compute_distances(
    predecessors: &[Edges],
    units: &[Option<Bottleneck>],
    mut distances: Vec<u64>,
) -> Vec<u64> {
    let window = ANCESTOR_BUDGET / predecessors.iter().filter(|edges| edges.len() > 1).count().max(1);
    let mut latencies: Vec<Option<u64>> = vec![None; predecessors.len()];
    let mut groups: Vec<(Bottleneck, Vec<Job>)> = Vec::new();
    for (vertex, edges) in predecessors.iter().enumerate() {
        let path_distances = edges.iter().map(|&(predecessor, latency)| distances[predecessor] + latency);
        distances[vertex] = path_distances.fold(distances[vertex], u64::max);
        if edges.len() < 2 {
            continue;
        }
        let first = vertex.saturating_sub(window);
        latencies[vertex] = Some(0);
        for ancestor in (first..=vertex).rev() {
            let Some(latency) = latencies[ancestor].take() else { continue };
            for &(predecessor, edge_latency) in predecessors[ancestor].iter().filter(|edge| edge.0 >= first) {
                latencies[predecessor] = latencies[predecessor].max(Some(latency + edge_latency));
            }
            let Some(unit) = units[ancestor].filter(|_| ancestor < vertex) else { continue };
            let job = Job { head: distances[ancestor], tail: latency };
            match groups.iter_mut().find(|(known, _)| *known == unit) {
                Some((_, jobs)) => jobs.push(job),
                None => groups.push((unit, vec![job])),
            }
        }
        for (_, jobs) in &mut groups {
            distances[vertex] = distances[vertex].max(get_schedule_length(jobs));
            jobs.clear();
        }
    }
    distances
}

/// The minimum latency in steps, over all routes, from the definition that `input` reads to `input.node`.
fn find_min_latency(program: &Program, graph: &DataflowGraph, input: &Use) -> u64 {
    let Some(write) = input.origin.as_definition().map(|id| graph.get_definition(id)) else { return 0 };
    let Some(writer) = graph.get_node(write.node).get_expression(program) else { return 0 };
    let reader = graph.get_node(input.node).get_expression(program).map(|reader| reader.op);
    let accessor = match (graph.get_node(input.node).kind, reader) {
        _ if input.role == UseRole::Preserved => return 1,
        (NodeKind::Mv, _) => Accessor::Mv,
        (NodeKind::Snapshot(_), _) => Accessor::Pe,
        (_, Some(reader)) => Accessor::from_op(&reader),
        (_, None) => return 1,
    };
    let can_forward = match (writer.op, reader) {
        (Op::Up(up), Some(Op::Down(port))) => up.port.layout == port.layout,
        _ => matches!(input.role, UseRole::Source(_)) && input.addressing == Addressing::Direct,
    };
    if can_forward && has_one_producer(graph, input) {
        return 1;
    }
    let memory = input.range.memory.get_port_memory();
    // `/1000` can move the last write of a fixed address to the first cycle.
    let may_be_masked =
        writer.iter_regions().any(|(region, _)| region.memory == memory && has_fixed_address(region));
    let write_cycle = if may_be_masked { Cycle::FIRST } else { write.cycle };
    get_latency_steps(memory, (Accessor::from_op(&writer.op), write_cycle), (accessor, input.cycle))
}

/// Whether the producer of `input` supplies word 0 of the operand in every cycle. Always true if
/// `input.offset > 0`, since the later words may be unused.
fn has_one_producer(graph: &DataflowGraph, input: &Use) -> bool {
    let find_producer = |input: &Use| input.origin.as_definition().map(|id| graph.get_definition(id).node);
    let mut first_words =
        graph.get_uses(input.node).iter().filter(|other| other.role == input.role && other.offset == 0);
    input.offset > 0 || first_words.all(|other| find_producer(other) == find_producer(input))
}
