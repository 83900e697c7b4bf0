//! The live intervals of each word of the GRFs, the LMs and T. Between its intervals a word can hold a
//! temporary, even if all memory is live-out.

use crate::analysis::dataflow::{Addressing, DataflowGraph, LiveOut, NodeKind, WordRange};
use crate::isa::Memory;

/// The memories that can hold an operand, in the order of preference for a temporary.
pub const OPERAND_MEMORIES: [Memory; 5] = [Memory::Grf0, Memory::Grf1, Memory::T, Memory::Lm1, Memory::Lm0];

/// A statement index, [`BEFORE_PROGRAM`] or [`AFTER_PROGRAM`].
pub type StatementPosition = i64;
pub const BEFORE_PROGRAM: StatementPosition = -(1 << 32);
pub const AFTER_PROGRAM: StatementPosition = 1 << 32;

/// The live range of a value in a word: `start` is the writing statement and `end` the last reading
/// statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LiveInterval {
    pub start: StatementPosition,
    pub end: StatementPosition,
}

pub struct Occupancy {
    /// Indexed by memory and word, and sorted by start. The first interval belongs to the initial value.
    intervals: [Vec<Vec<LiveInterval>>; OPERAND_MEMORIES.len()],
}

impl Occupancy {
    /// Computes the live intervals from `graph` and `live_out`. The caller must handle indirect accesses.
    pub fn compute(graph: &DataflowGraph, live_out: &LiveOut) -> Occupancy {
        let initial = LiveInterval { start: BEFORE_PROGRAM, end: BEFORE_PROGRAM };
        let intervals = std::array::from_fn(|memory| {
            vec![vec![initial]; WordRange::from_memory(Memory::ALL[memory]).len as usize]
        });
        let mut occupancy = Occupancy { intervals };
        for node in
            graph.iter_node_ids().filter(|&node| !matches!(graph.get_node(node).kind, NodeKind::Snapshot(_)))
        {
            let position = StatementPosition::from(graph.get_node(node).statement);
            for input in graph.get_uses(node).iter().filter(|input| input.addressing == Addressing::Direct) {
                occupancy.record_read(input.range, position);
            }
            for (id, write) in
                graph.iter_definitions(node).filter(|(_, write)| write.addressing == Addressing::Direct)
            {
                for preserved in graph.get_preserved_uses(id) {
                    occupancy.record_read(preserved.range, position);
                }
                for intervals in occupancy.get_intervals_mut(write.range) {
                    if intervals.last().is_none_or(|last| last.start != position) {
                        intervals.push(LiveInterval { start: position, end: position });
                    }
                }
            }
        }
        for &range in live_out.ranges() {
            occupancy.record_read(range, AFTER_PROGRAM);
        }
        occupancy
    }

    /// The latest interval of `word` that starts at or before `position`, and the start of the next one.
    pub fn find_interval(
        &self,
        memory: Memory,
        word: u32,
        position: StatementPosition,
    ) -> (LiveInterval, StatementPosition) {
        let intervals = &self.intervals[memory as usize][word as usize];
        let next = intervals.partition_point(|interval| interval.start <= position);
        (intervals[next - 1], intervals.get(next).map_or(AFTER_PROGRAM, |interval| interval.start))
    }

    /// Whether the initial value of `word` is live-out, so that it can never hold a temporary.
    pub fn is_always_occupied(&self, memory: Memory, word: u32) -> bool {
        self.intervals[memory as usize][word as usize][0].end == AFTER_PROGRAM
    }

    /// Records a read of `range` at `position`. The read precedes any write by the same statement.
    fn record_read(&mut self, range: WordRange, position: StatementPosition) {
        for intervals in self.get_intervals_mut(range) {
            if let Some(interval) = intervals.iter_mut().rfind(|interval| interval.start < position) {
                interval.end = position;
            }
        }
    }

    fn get_intervals_mut(&mut self, range: WordRange) -> &mut [Vec<LiveInterval>] {
        match self.intervals.get_mut(range.memory as usize) {
            Some(words) => &mut words[range.start as usize..range.end() as usize],
            None => &mut [],
        }
    }
}
