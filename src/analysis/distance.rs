//! Computes the minimum distance in steps between a writer and a reader, independent of their positions.

use super::dependence::{DependenceEdge, TimedAccess};
use crate::isa::{Access, Accessor, Cycles, Direction, Expression, LatencyRule, Memory, Mv, Step};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MinDistance {
    pub rule: &'static LatencyRule,
    pub memory: Memory,
    /// The minimum of read step minus write step for which no cycle of the read is early.
    pub steps: u64,
}

/// The largest distance that any write of `writer` and read of `reader` require; `None` if no rule applies.
pub fn find_min_distance(writer: &Expression, reader: &Expression) -> Option<MinDistance> {
    let mut result = None;
    reader.visit_accesses(|access| {
        if access.direction == Direction::Read {
            update_max_distance(
                &mut result,
                find_distance_to_read(writer, &access, Accessor::from_op(&reader.op)),
            );
        }
    });
    result
}

/// Like [`find_min_distance`]. The step of an MV statement is the number of steps before it.
pub fn find_min_distance_to_mv(writer: &Expression, mv: &Mv) -> Option<MinDistance> {
    find_distance_to_read(writer, &mv.get_access(Direction::Read), Accessor::Mv)
}

/// The distance that one write and one read require. A variable write mask counts as enabled in every cycle.
pub fn find_access_distance(
    write: &Access,
    writer: Accessor,
    read: &Access,
    reader: Accessor,
) -> Option<MinDistance> {
    if write.memory.get_port_memory() != read.memory {
        return None;
    }
    let at_first_step = |access: &Access, accessor| TimedAccess {
        access: *access,
        accessor,
        live_cycles: Cycles::from_predicate(|cycle| {
            access.mask.is_none_or(|mask| mask.get_constant_flag(cycle) != Some(false))
        }),
        statement: 0,
        expression: 0,
        step: Step(0),
        working_step: 0,
    };
    // With `write` and `read` in the same step, the negated slack equals the required distance.
    let (write, read) = (at_first_step(write, writer), at_first_step(read, reader));
    let edge = DependenceEdge::new(&write, &read)?;
    let steps = edge.get_slack_steps(Cycles::ALL)?.unsigned_abs();
    Some(MinDistance { rule: edge.rule, memory: read.access.memory, steps })
}

fn find_distance_to_read(writer: &Expression, read: &Access, reader: Accessor) -> Option<MinDistance> {
    let mut result = None;
    writer.visit_accesses(|access| {
        if access.direction == Direction::Write {
            update_max_distance(
                &mut result,
                find_access_distance(&access, Accessor::from_op(&writer.op), read, reader),
            );
        }
    });
    result
}

fn update_max_distance(current: &mut Option<MinDistance>, candidate: Option<MinDistance>) {
    if candidate.map(|distance| distance.steps) > current.map(|distance| distance.steps) {
        *current = candidate;
    }
}
