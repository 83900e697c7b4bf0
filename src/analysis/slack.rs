//! Finds the write-to-read pairs with the minimum slack in a range of statements.

use super::dependence::{DependenceEdge, RANGE_SCAN_STEPS, find_common_address, scan_statement_range};
use crate::isa::{Address, Cycle, Memory, Program};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimedDependency {
    pub memory: Memory,
    /// The address that `write` and `read` share; `None` if they share only a port.
    pub address: Option<Address>,
    /// The statement index and the cycle of the write.
    pub write: (usize, Cycle),
    pub read: (usize, Cycle),
    /// The slack of the read in cycles; negative if the read is early.
    pub slack: i64,
}

/// For each memory and cycle that `statements` read, the recent write with the minimum slack. A rule that
/// counts steps gives one pair, from the write's last cycle to the read's first.
pub fn find_dependencies(program: &Program, statements: Range<usize>) -> Vec<TimedDependency> {
    let mut dependencies = Vec::new();
    scan_statement_range(program, statements, |edges| {
        for cycle in Cycle::ALL {
            let recent = edges.iter().filter(|edge| edge.read.step.0 - edge.write.step.0 <= RANGE_SCAN_STEPS);
            let candidates = recent.filter_map(|edge| TimedDependency::from_edge(edge, cycle));
            dependencies.extend(candidates.min_by_key(|dependency| dependency.slack));
        }
    });
    dependencies
}

impl TimedDependency {
    fn from_edge(edge: &DependenceEdge, read_cycle: Cycle) -> Option<TimedDependency> {
        let write_cycle = edge.write_cycles[read_cycle.index()]?;
        let address = match (edge.rule.counts_steps(), read_cycle) {
            (false, _) => find_common_address(&edge.write.access, write_cycle, &edge.read.access, read_cycle),
            (true, Cycle::FIRST) => None,
            (true, _) => return None,
        };
        Some(TimedDependency {
            memory: edge.read.access.memory,
            address,
            write: (edge.write.statement, write_cycle),
            read: (edge.read.statement, read_cycle),
            slack: edge.get_slack(read_cycle)?,
        })
    }
}
