//! Removes copies and repeated expressions, by routing their readers to an operation with an equal result.

use super::compaction::separate_lines;
use super::routing::choose_route;
use crate::optimize::model::{OperationId, Path, ReadId};
use crate::optimize::schedule::{Schedule, UNPLACED};

/// Removes redundant operations from the valid `schedule`, and returns whether any was removed. May leave
/// empty lines in `schedule`.
pub fn eliminate_redundant_operations(schedule: &mut Schedule) -> bool {
    separate_lines(schedule);
    let mut has_removed = false;
    for operation in schedule.model.operations.iter_ids() {
        let checkpoint = schedule.create_checkpoint();
        if try_remove_operation(schedule, operation) {
            schedule.commit();
            has_removed = true;
        } else {
            schedule.roll_back(checkpoint);
        }
    }
    has_removed
}

fn try_remove_operation(schedule: &mut Schedule, id: OperationId) -> bool {
    let model = schedule.model;
    let operation = &model.operations[id];
    let readers: Vec<ReadId> =
        operation.readers.iter().copied().filter(|&read| schedule.find_latency(read, id).is_some()).collect();
    let has_required_store = operation.stores.iter().any(|&store| model.stores[store].is_required);
    if operation.is_pinned || has_required_store || readers.is_empty() {
        return false;
    }
    for &read in readers.iter().chain(&operation.reads) {
        schedule.set_route(read, None);
    }
    schedule.set_line(id, UNPLACED);
    readers.into_iter().all(|read| {
        // Forwards only from the previous two lines, since holding a register blocks all other forwarding.
        let line = schedule.get_line(model.reads[read].consumer);
        let recent = schedule.get_line_states(line - 2..line).iter().flat_map(|state| &state.operations);
        let recent: Vec<OperationId> = recent.copied().collect();
        choose_route(schedule, read, None, 0, 0, |route| match model.routes[route].path {
            Path::Forward(producer) => recent.contains(&producer),
            Path::Load(_) | Path::Fixed => true,
        })
    })
}
