//! List scheduling by justification: each operation in turn moves to its earliest valid line, or its latest.
//! The schedule is valid after every move. Alternating the direction sorts operations by their slack.

use super::routing::{Moves, find_forwarding_group, move_operations};
use crate::optimize::model::{Line, OperationId};
use crate::optimize::schedule::{DependenceOrigin, MAX_LATENCY, Schedule};
use fastrand::Rng;

const MAX_PASS_PAIRS: usize = 6;
const MAX_GROUP_SIZE: usize = 24;

/// The number of failed placements after which `shift_group` starts to skip candidate lines.
const MAX_CONSECUTIVE_ATTEMPTS: Line = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ShiftDirection {
    Earlier = -1,
    Later = 1,
}

/// Inserts empty lines to remove violations. Returns whether `schedule` is then valid.
pub fn legalize_schedule(schedule: &mut Schedule) -> bool {
    if schedule.violation_count() > 0 {
        separate_lines(schedule);
    }
    if schedule.violation_count() > 0 {
        schedule.insert_gaps(|_, _| true);
    }
    schedule.violation_count() == 0
}

/// Inserts empty lines before every line that neither reads nor holds a forwarded value.
pub fn separate_lines(schedule: &mut Schedule) {
    schedule.insert_gaps(|schedule, line| {
        let state = schedule.get_line_state(line);
        let mut reads =
            state.operations.iter().flat_map(|&operation| &schedule.model.operations[operation].reads);
        !state.holds_forwarding() && reads.all(|&read| schedule.find_forwarder(read).is_none())
    });
}

/// Justifies the valid `schedule` in alternating directions until its length stops decreasing.
pub fn compact_schedule(schedule: &mut Schedule, rng: &mut Rng) {
    justify_schedule(schedule, ShiftDirection::Earlier, 0, rng);
    for _ in 0..MAX_PASS_PAIRS {
        let step_count = schedule.step_count();
        justify_schedule(schedule, ShiftDirection::Later, 0, rng);
        justify_schedule(schedule, ShiftDirection::Earlier, 0, rng);
        if schedule.step_count() == step_count {
            break;
        }
    }
}

/// Moves every operation as far as possible in `direction`, then deletes the lines that became unnecessary.
/// The order of operations within `jitter` lines of each other is random.
pub fn justify_schedule(schedule: &mut Schedule, direction: ShiftDirection, jitter: Line, rng: &mut Rng) {
    let sign = direction as Line;
    let mut order: Vec<OperationId> =
        schedule.model.operations.iter_ids().filter(|&operation| schedule.is_movable(operation)).collect();
    if direction == ShiftDirection::Later {
        order.reverse();
    }
    order.sort_by_cached_key(|&operation| -sign * schedule.get_line(operation) + rng.i32(0..=jitter));
    let mut is_group_visited = schedule.model.operations.map(|_| false);
    for operation in order {
        if !is_group_visited[operation] {
            let group = find_forwarding_group(schedule, operation, MAX_GROUP_SIZE);
            for &member in &group {
                is_group_visited[member] = true;
            }
            if group.len() > 1 {
                shift_group(schedule, &group, sign);
            }
        }
        shift_group(schedule, &[operation], sign);
    }
    delete_empty_lines(schedule);
}

/// Shifts `group` by the largest valid distance in the direction of `sign`.
fn shift_group(schedule: &mut Schedule, group: &[OperationId], sign: Line) {
    let max_distance =
        group.iter().map(|&member| get_slack(schedule, member, group, sign)).min().unwrap_or(0);
    let mut distance = max_distance;
    let mut failure_count = 0;
    while distance > 0 {
        let moves: Moves =
            group.iter().map(|&member| (member, schedule.get_line(member) + sign * distance)).collect();
        if !moves.iter().all(|&(member, line)| has_free_unit(schedule, member, line, group)) {
            distance -= 1;
            continue;
        }
        if try_moves(schedule, &moves) {
            return;
        }
        failure_count += 1;
        distance -= if failure_count < MAX_CONSECUTIVE_ATTEMPTS { 1 } else { (distance / 8).max(1) };
    }
}

/// Applies `moves` if the schedule stays valid, with another variant of a single operation if necessary.
fn try_moves(schedule: &mut Schedule, moves: &[(OperationId, Line)]) -> bool {
    let checkpoint = schedule.create_checkpoint();
    let (operation, _) = moves[0];
    let variant_count =
        if moves.len() == 1 { schedule.model.operations[operation].variants.len() } else { 1 };
    let current_variant = schedule.get_variant(operation);
    for offset in 0..variant_count {
        if offset > 0 {
            schedule.set_variant(operation, (current_variant + offset) % variant_count);
        }
        if move_operations(schedule, moves, 0, None) {
            schedule.commit();
            return true;
        }
        schedule.roll_back(checkpoint);
    }
    false
}

/// Whether some variant of `operation` can issue beside the operations of `line` that are not in `group`.
fn has_free_unit(schedule: &Schedule, operation: OperationId, line: Line, group: &[OperationId]) -> bool {
    let others = &schedule.get_line_state(line).operations;
    schedule.model.operations[operation].variants.iter().any(|variant| {
        others.iter().all(|other| {
            !variant.resources.shares_unit(schedule.get_resources(*other)) || group.contains(other)
        })
    })
}

/// An upper bound on the distance that `operation` can move, whichever routes are chosen.
fn get_slack(schedule: &Schedule, operation: OperationId, group: &[OperationId], sign: Line) -> Line {
    let model = schedule.model;
    let line = schedule.get_line(operation);
    let allowed = schedule.get_allowed_lines(operation);
    let mut slack = if sign < 0 { line - allowed.start } else { allowed.end - 1 - line };
    let mut limit_by = |from: OperationId, to: OperationId, latency: Line| {
        let (fixed_operation, moved) = if sign < 0 { (from, to) } else { (to, from) };
        if moved == operation && !group.contains(&fixed_operation) {
            slack = slack.min(schedule.get_line(to) - schedule.get_line(from) - latency);
        }
    };
    schedule.visit_dependences(operation, |dependence| match dependence.origin {
        DependenceOrigin::Edge(_) => limit_by(dependence.from, dependence.to, dependence.latency),
        DependenceOrigin::Value(_) => limit_by(dependence.from, dependence.to, dependence.latency.min(1)),
        DependenceOrigin::Overwrite(_) => {}
    });
    // An overwrite is unavoidable only for accesses that have no alternative.
    let data = &model.operations[operation];
    let stores = data.stores.iter().map(|&store| &model.stores[store]).filter(|store| store.is_required);
    let reads = data.reads.iter().map(|&read| &model.reads[read]).filter(|read| read.routes.len() == 1);
    let store_accesses = stores.flat_map(|store| &store.accesses);
    for &access in store_accesses.chain(reads.flat_map(|read| &model.routes[read.routes[0]].accesses)) {
        schedule.visit_overwrites(access, |dependence| {
            limit_by(dependence.from, dependence.to, dependence.latency)
        });
    }
    slack
}

/// Deletes each line that has only stepless operations, unless a latency requires the line.
pub fn delete_empty_lines(schedule: &mut Schedule) {
    let mut line = schedule.body().end;
    while line > schedule.body().start {
        line -= 1;
        if can_delete_line(schedule, line) {
            schedule.delete_line(line, false);
        }
    }
}

/// Whether `line` has only stepless operations, and no latency requires it.
pub fn can_delete_line(schedule: &Schedule, line: Line) -> bool {
    let mut operations = schedule.get_line_state(line).operations.iter();
    operations.all(|&id| schedule.model.operations[id].is_stepless()) && can_delete_empty_line(schedule, line)
}

/// Whether every constraint that spans the empty `line` has at least one step of slack.
fn can_delete_empty_line(schedule: &Schedule, line: Line) -> bool {
    let mut has_slack = true;
    for state in schedule.get_line_states(line - MAX_LATENCY..line + 1) {
        for &operation in &state.operations {
            let from_line = schedule.get_line(operation);
            schedule.visit_dependences(operation, |dependence| {
                if dependence.from == operation && schedule.get_line(dependence.to) > line {
                    has_slack &=
                        schedule.get_latency_violation(operation, dependence.to, dependence.latency + 1) == 0;
                }
            });
            let resources = schedule.get_resources(operation);
            for distance in (line - from_line).max(1)..MAX_LATENCY {
                let later = schedule.get_line_states(from_line + distance + 1..from_line + distance + 2);
                let mut later = later.iter().flat_map(|state| &state.operations);
                has_slack &= later
                    .all(|&other| resources.count_port_hazards(schedule.get_resources(other), distance) == 0);
            }
        }
    }
    has_slack
}
