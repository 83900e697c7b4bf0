//! Restores the original routes and variants where the schedule allows, to minimize the diff from the input.

use super::routing::choose_route;
use crate::optimize::model::{OperationId, ReadId};
use crate::optimize::schedule::Schedule;

pub fn restore_original_routes(schedule: &mut Schedule) {
    for operation in schedule.model.operations.iter_ids() {
        if !schedule.is_movable(operation) {
            continue;
        }
        if !try_change(schedule, |schedule| reroute_readers(schedule, operation, true)) {
            try_change(schedule, |schedule| reroute_readers(schedule, operation, false));
        }
        if schedule.get_variant(operation) != 0 {
            try_change(schedule, |schedule| {
                schedule.set_variant(operation, 0);
                true
            });
        }
    }
}

/// Applies `change` to `schedule`, and rolls back unless `change` returns true and `schedule` is valid.
fn try_change(schedule: &mut Schedule, change: impl FnOnce(&mut Schedule) -> bool) -> bool {
    let checkpoint = schedule.create_checkpoint();
    let is_accepted = change(schedule) && schedule.violation_count() == 0;
    if is_accepted {
        schedule.commit();
    } else {
        schedule.roll_back(checkpoint);
    }
    is_accepted
}

/// Reroutes the readers of `producer`: to their original routes if `uses_original`, and otherwise with as few
/// stores as possible.
fn reroute_readers(schedule: &mut Schedule, producer: OperationId, uses_original: bool) -> bool {
    let model = schedule.model;
    let readers = model.operations[producer].readers.iter().copied();
    let readers: Vec<ReadId> =
        readers.filter(|&read| schedule.find_latency(read, producer).is_some()).collect();
    for &read in &readers {
        schedule.set_route(read, None);
    }
    readers.into_iter().all(|read| {
        let original = model.reads[read].routes[0];
        if !uses_original {
            return choose_route(schedule, read, Some(original), 0, 0, |_| true);
        }
        schedule.set_route(read, Some(original));
        // Rejects a forwarding route that would require `noforward` on an intervening line.
        schedule.find_forwarder(read).is_none_or(|forwarder| {
            let between = schedule.get_line(forwarder) + 1..schedule.get_line(model.reads[read].consumer);
            schedule.get_line_states(between).iter().all(|state| state.operations.is_empty())
        })
    })
}
