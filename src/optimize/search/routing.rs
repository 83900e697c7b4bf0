//! Moves operations and chooses the routes of their values again, so that forwarding, the choice of memory
//! and the schedule are decided together.

use crate::optimize::model::{Line, OperationId, Path, ReadId, RouteId, TurnaroundRole};
use crate::optimize::schedule::{MAX_LATENCY, Schedule, UNPLACED};
use fastrand::Rng;
use smallvec::SmallVec;

/// When a producer with more than `MAX_REROUTED_READERS` readers moves, only its nearby and forwarded readers
/// are rerouted.
const MAX_REROUTED_READERS: usize = 8;

/// A list of `(operation, target_line)` pairs.
pub type Moves = SmallVec<(OperationId, Line), 8>;

/// Applies `moves` and reroutes the affected reads. With `shuffle`, routes are tried in random order instead
/// of the previous route first. If the violation count would exceed `limit`, returns false and leaves the
/// schedule to be rolled back.
pub fn move_operations(
    schedule: &mut Schedule,
    moves: &[(OperationId, Line)],
    limit: i32,
    mut shuffle: Option<&mut Rng>,
) -> bool {
    let mut affected = SmallVec::<(ReadId, Option<RouteId>), 16>::new();
    for &(operation, line) in moves {
        for read in find_affected_reads(schedule, operation, line) {
            if let Some(route) = schedule.get_route(read) {
                affected.push((read, Some(route)));
                schedule.set_route(read, None);
            }
        }
    }
    for &(operation, line) in moves {
        schedule.set_line(operation, line);
    }
    if let Some(rng) = &mut shuffle {
        rng.shuffle(&mut affected);
    }
    for (read, previous) in affected {
        let (preferred, rotation) = match &mut shuffle {
            Some(rng) => (None, rng.usize(..60)),
            None => (previous, 0),
        };
        if schedule.violation_count() > limit
            || !choose_route(schedule, read, preferred, rotation, limit, |_| true)
        {
            return false;
        }
    }
    schedule.violation_count() <= limit
}

/// The reads to reroute when operation `id` moves to `new_line`: those with more than one route whose
/// consumer or current producer is `id`. `MAX_REROUTED_READERS` limits the latter.
fn find_affected_reads(schedule: &Schedule, id: OperationId, new_line: Line) -> SmallVec<ReadId, 8> {
    let model = schedule.model;
    let operation = &model.operations[id];
    let is_affected = |read: ReadId| {
        let is_near = || schedule.get_line(model.reads[read].consumer) - new_line < MAX_LATENCY;
        schedule.find_latency(read, id).is_some()
            && (operation.readers.len() <= MAX_REROUTED_READERS
                || is_near()
                || schedule.find_forwarder(read).is_some())
    };
    let readers = operation.readers.iter().copied().filter(|&read| is_affected(read));
    operation
        .reads
        .iter()
        .copied()
        .chain(readers)
        .filter(|&read| model.reads[read].routes.len() > 1)
        .collect()
}

/// Assigns to the unrouted `read` the route with the fewest violations among those that `is_allowed` accepts.
/// Ties are broken by `Preference`, where `preferred` is `Previous`, then by route index rotated by
/// `rotation`. Returns false if every route would raise the violation count above `limit`.
pub fn choose_route(
    schedule: &mut Schedule,
    read: ReadId,
    preferred: Option<RouteId>,
    rotation: usize,
    limit: i32,
    is_allowed: impl Fn(RouteId) -> bool,
) -> bool {
    let routes = &schedule.model.reads[read].routes;
    let mut candidates = SmallVec::<(i32, Preference, usize, RouteId), 8>::new();
    let base_count = schedule.violation_count();
    for (index, &route) in routes.iter().enumerate().filter(|(_, route)| is_allowed(**route)) {
        if let Some((latency_violation, preference)) = assess_route(schedule, read, route, preferred)
            && base_count + latency_violation <= limit
        {
            candidates.push((latency_violation, preference, (index + rotation) % routes.len(), route));
        }
    }
    candidates.sort_unstable();
    let checkpoint = schedule.create_checkpoint();
    let (mut best_count, mut best_route) = (limit.saturating_add(1), None);
    for (latency_violation, _, _, route) in candidates {
        if base_count + latency_violation >= best_count {
            break;
        }
        schedule.set_route(read, Some(route));
        if schedule.violation_count() <= base_count + latency_violation {
            return true;
        }
        if schedule.violation_count() < best_count {
            best_count = schedule.violation_count();
            best_route = Some(route);
        }
        schedule.roll_back(checkpoint);
    }
    schedule.set_route(read, best_route);
    best_route.is_some()
}

/// The priority of a route that causes no violation. Variants are ordered from highest to lowest priority.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Preference {
    /// Forwarded from the previous step, which uses no memory port.
    ForwardedToNextStep,
    Previous,
    /// Loaded from a store that is already active.
    AlreadyStored,
    NewStore,
    /// Forwarded across several steps, which prevents forwarding from the intervening lines.
    ForwardedAcrossSteps,
}

/// A lower bound on the violations that `route` adds, and its preference. `None` if a producer was removed.
fn assess_route(
    schedule: &Schedule,
    read: ReadId,
    id: RouteId,
    preferred: Option<RouteId>,
) -> Option<(i32, Preference)> {
    let consumer = schedule.model.reads[read].consumer;
    let route = &schedule.model.routes[id];
    let line = schedule.get_line(consumer);
    let mut violation_count =
        schedule.get_resources(consumer).count_setting_conflicts(&route.resources).min(1);
    let mut is_stored = true;
    for dependence in &route.dependences {
        if schedule.get_line(dependence.producer) == UNPLACED {
            return None;
        }
        let latency = schedule.select_latency(dependence.producer, dependence.latencies);
        violation_count += schedule.get_latency_violation(dependence.producer, consumer, latency);
        is_stored &= dependence.store.is_some_and(|store| schedule.is_store_active(store));
    }
    let preference = match route.path {
        Path::Forward(producer) if line - schedule.get_line(producer) <= 1 => Preference::ForwardedToNextStep,
        Path::Forward(_) => Preference::ForwardedAcrossSteps,
        _ if preferred == Some(id) => Preference::Previous,
        _ if is_stored => Preference::AlreadyStored,
        _ => Preference::NewStore,
    };
    Some((violation_count, preference))
}

/// The movable operations that are connected to `operation` by forwarding, at most `max_size` of them.
pub fn find_forwarding_group(
    schedule: &Schedule,
    operation: OperationId,
    max_size: usize,
) -> SmallVec<OperationId, 8> {
    let model = schedule.model;
    let mut group = SmallVec::from([operation]);
    let mut next = 0;
    while let Some(&member) = group.get(next) {
        let member_data = &model.operations[member];
        let producers = member_data.reads.iter().filter_map(|&read| schedule.find_forwarder(read));
        let readers =
            member_data.readers.iter().filter(|&&read| schedule.find_forwarder(read) == Some(member));
        let partner = member_data.turnaround.and_then(TurnaroundRole::get_paired_operation);
        for neighbor in producers.chain(readers.map(|&read| model.reads[read].consumer)).chain(partner) {
            if group.len() < max_size && schedule.is_movable(neighbor) && !group.contains(&neighbor) {
                group.push(neighbor);
            }
        }
        next += 1;
    }
    group
}
