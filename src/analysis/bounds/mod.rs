//! A lower bound on the score of any schedule of a program's operations.
//!
//! Each operation has a head, the steps that must precede it, and a tail, the steps from it to the end. They
//! follow from the true dependences alone, with every value on its fastest route. The operations that share a
//! unit or a port are then scheduled optimally under their heads and tails, and the longest such schedule is
//! the bound.

mod precedence;
mod resources;
mod unit_schedule;

use crate::analysis::dataflow::{DataflowGraph, LiveOut};
use crate::isa::Program;
use precedence::PrecedenceGraph;
use resources::{find_unit, list_port_uses};
use unit_schedule::{Job, get_schedule_length};

pub use resources::Bottleneck;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LowerBound {
    pub step_count: u64,
    /// The number of MV statements. Each takes no step but counts in the score.
    pub mv_count: u64,
    pub bottleneck: Bottleneck,
    /// The number of steps in which `bottleneck` is in use. The rest of `step_count` is latency.
    pub busy_step_count: u64,
}

impl LowerBound {
    pub fn get_score(&self) -> u64 {
        self.step_count + self.mv_count
    }
}

/// `graph` must be built from `program`. Takes O(n log n) time in the number of nodes.
pub fn compute_lower_bound(program: &Program, graph: &DataflowGraph, live_out: &LiveOut) -> LowerBound {
    let precedence = PrecedenceGraph::build(program, graph, |node| find_unit(program, graph, node));
    let jobs = precedence.compute_jobs();
    let unit_uses = precedence.units.iter().zip(&jobs).filter_map(|(unit, &job)| Some(((*unit)?, job)));
    let port_uses = list_port_uses(program, graph, live_out).into_iter();
    let port_uses = port_uses.map(|(port, node)| (port, jobs[precedence.get_vertex(node)]));
    let mut groups: Vec<(Bottleneck, Vec<Job>)> = Vec::new();
    for (resource, job) in unit_uses.chain(port_uses) {
        match groups.iter_mut().find(|(known, _)| *known == resource) {
            Some((_, jobs)) => jobs.push(job),
            None => groups.push((resource, vec![job])),
        }
    }

    let mv_count = program.score().mvs;
    let create_bound = |bottleneck, step_count, busy_step_count| LowerBound {
        step_count,
        mv_count,
        bottleneck,
        busy_step_count,
    };
    let path_length = jobs.iter().map(|job| job.head + job.tail).max().unwrap_or(0);
    let path_bound = create_bound(Bottleneck::CriticalPath, path_length, path_length);
    let resource_bounds = groups.into_iter().rev().map(|(resource, mut jobs)| {
        create_bound(resource, get_schedule_length(&mut jobs), jobs.len() as u64)
    });
    // A resource is the bottleneck only if its bound exceeds `path_length`, or if it is busy for more than
    // half of the critical path.
    resource_bounds
        .filter(|bound| bound.step_count > path_length || 2 * bound.busy_step_count > path_length)
        .filter(|bound| bound.step_count >= path_length)
        .max_by_key(|bound| (bound.step_count, bound.busy_step_count))
        .unwrap_or(path_bound)
}
