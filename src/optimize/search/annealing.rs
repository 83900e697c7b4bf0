//! Shortens a schedule by one line at a time: deletes a line, then repairs the violations by simulated
//! annealing. Most moves involve an operation near a violation.

use super::routing::{Moves, find_forwarding_group, move_operations};
use crate::optimize::model::{Line, OperationId};
use crate::optimize::schedule::{DependenceOrigin, Schedule};
use fastrand::Rng;

/// The maximum number of operations that one move may displace.
const MAX_DISPLACED: usize = 12;

/// A move that adds one violation is accepted with probability e^(-1 / TEMPERATURE).
const TEMPERATURE: f64 = 0.25;

/// The probability that a move tries routes in random order instead of keeping the current routes.
const SHUFFLE_PROBABILITY: f64 = 0.3;

pub struct Annealer {
    rng: Rng,
    /// The operations that may be in a violated constraint. Refilled by a full scan when empty.
    candidates: Vec<OperationId>,
    /// The number of moves tried so far.
    pub move_count: u64,
}

impl Annealer {
    pub fn new(seed: u64) -> Annealer {
        Annealer { rng: Rng::with_seed(seed), candidates: Vec::new(), move_count: 0 }
    }

    /// Searches for a valid schedule one line shorter than `schedule`; `None` after `max_moves` moves.
    pub fn shorten_schedule<'m>(&mut self, schedule: &Schedule<'m>, max_moves: u64) -> Option<Schedule<'m>> {
        let line = self.choose_line_to_delete(schedule);
        let mut trial = schedule.clone();
        trial.delete_line(line, self.rng.bool());
        self.candidates.clear();
        let end = self.move_count + max_moves;
        while trial.violation_count() > 0 {
            if self.move_count >= end {
                return None;
            }
            self.move_count += 1;
            self.try_random_move(&mut trial);
        }
        Some(trial)
    }

    /// Samples 1, 2, 4 or 8 random lines, and returns the line with the fewest operations.
    fn choose_line_to_delete(&mut self, schedule: &Schedule) -> Line {
        let sample_count = 1 << self.rng.u32(0..4);
        let samples = (0..sample_count).map(|_| self.rng.i32(schedule.body()));
        samples.min_by_key(|&line| schedule.get_line_state(line).operations.len()).unwrap_or_default()
    }

    fn try_random_move(&mut self, schedule: &mut Schedule) {
        let Some(operation) = self.choose_operation(schedule) else { return };
        let Some(moves) = self.propose_moves(schedule, operation) else { return };
        // Drawing the Metropolis threshold first lets a bad move fail before its routes are chosen.
        let tolerance = (-TEMPERATURE * self.rng.f64().ln()).min(8.0) as i32;
        let limit = schedule.violation_count() + tolerance;
        let checkpoint = schedule.create_checkpoint();
        let variant_count = schedule.model.operations[operation].variants.len();
        if variant_count > 1 && self.rng.u8(..3) == 0 {
            schedule.set_variant(operation, self.rng.usize(..variant_count));
        }
        let shuffles = moves[0].1 == schedule.get_line(operation) || self.rng.f64() < SHUFFLE_PROBABILITY;
        if move_operations(schedule, &moves, limit, shuffles.then_some(&mut self.rng)) {
            schedule.commit();
            for (moved, _) in moves {
                if !self.candidates.contains(&moved) {
                    self.candidates.push(moved);
                }
            }
        } else {
            schedule.roll_back(checkpoint);
        }
    }

    fn choose_violating_operation(&mut self, schedule: &Schedule) -> Option<OperationId> {
        while !self.candidates.is_empty() {
            let index = self.rng.usize(..self.candidates.len());
            if schedule.is_violating(self.candidates[index]) {
                return Some(self.candidates[index]);
            }
            self.candidates.swap_remove(index);
        }
        self.candidates.extend(
            schedule.model.operations.iter_ids().filter(|&operation| schedule.is_violating(operation)),
        );
        self.rng.choice(&self.candidates).copied()
    }

    /// Selects the operation to move: one that violates a constraint, the other endpoint of a violated
    /// dependence, or an operation on a nearby line.
    fn choose_operation(&mut self, schedule: &Schedule) -> Option<OperationId> {
        let mut operation = self.choose_violating_operation(schedule)?;
        if self.rng.bool() {
            let radius = 1 << self.rng.u32(0..5);
            let line = schedule.get_line(operation) + self.rng.i32(-radius..=radius);
            let state = schedule.get_line_states(line..line + 1).first()?;
            operation = *self.rng.choice(&state.operations)?;
        } else if self.rng.bool() {
            let (violating, mut candidate_count) = (operation, 0);
            let mut sample = |candidate| {
                candidate_count += 1;
                if self.rng.u32(..candidate_count) == 0 {
                    operation = candidate;
                }
            };
            schedule.visit_dependences(violating, |dependence| {
                if schedule.get_latency_violation(dependence.from, dependence.to, dependence.latency) > 0 {
                    sample(if dependence.from == violating { dependence.to } else { dependence.from });
                }
            });
            schedule.get_line_state(schedule.get_line(violating)).operations.iter().copied().for_each(sample);
        }
        schedule.is_movable(operation).then_some(operation)
    }

    fn propose_moves(&mut self, schedule: &Schedule, operation: OperationId) -> Option<Moves> {
        let line = schedule.get_line(operation);
        let mut moves = Moves::new();
        let kind = self.rng.u8(..16);
        if kind == 0 {
            moves.push((operation, line));
            return Some(moves);
        }
        let max_distance = 1 << self.rng.u32(0..5);
        let distance = self.rng.i32(1..=max_distance) * if self.rng.bool() { 1 } else { -1 };
        let target = line + distance;
        if !schedule.get_allowed_lines(operation).contains(&target) {
            return None;
        }
        moves.push((operation, target));
        let find_occupant = |line: Line| find_unit_occupant(schedule, operation, line);
        match kind {
            // Swap `operation` with the operation that uses the same unit on `target`.
            1..=5 => moves.extend(find_occupant(target).map(|occupant| (occupant, line))),
            // Insert `operation` at `target`, and shift the operations on the same unit towards `line`.
            6..=9 => {
                let mut current = target;
                while let Some(occupant) = find_occupant(current).filter(|_| current != line) {
                    current -= distance.signum();
                    moves.push((occupant, current));
                }
            }
            10..=11 => {
                let group = find_forwarding_group(schedule, operation, self.rng.usize(2..=6));
                moves.extend(group[1..].iter().map(|&member| (member, schedule.get_line(member) + distance)));
            }
            _ => {}
        }
        let keeps_routes = self.rng.bool();
        displace_dependents(schedule, &mut moves, keeps_routes).then_some(moves)
    }
}

/// The movable operation on `line` that uses the unit of `operation`.
fn find_unit_occupant(schedule: &Schedule, operation: OperationId, line: Line) -> Option<OperationId> {
    let resources = schedule.get_resources(operation);
    let mut operations = schedule.get_line_state(line).operations.iter().copied();
    operations.find(|&other| {
        other != operation
            && schedule.is_movable(other)
            && resources.shares_unit(schedule.get_resources(other))
    })
}

/// Extends `moves` with the operations whose dependences the moves would violate. Unless `keeps_routes`, a
/// value with alternative routes is assumed to be forwarded. Returns false if `moves` exceeds
/// [`MAX_DISPLACED`] or an operation cannot move to its new line.
fn displace_dependents(schedule: &Schedule, moves: &mut Moves, keeps_routes: bool) -> bool {
    let mut next = 0;
    while let Some(&(operation, line)) = moves.get(next) {
        if moves.len() > MAX_DISPLACED
            || !schedule.is_movable(operation)
            || !schedule.get_allowed_lines(operation).contains(&line)
        {
            return false;
        }
        let is_later = line > schedule.get_line(operation);
        schedule.visit_dependences(operation, |dependence| {
            let latency = match dependence.origin {
                DependenceOrigin::Value(read)
                    if !keeps_routes && schedule.model.reads[read].routes.len() > 1 =>
                {
                    1
                }
                DependenceOrigin::Overwrite(_) if !keeps_routes => return,
                _ => dependence.latency,
            };
            let (other, limit) = match (is_later, dependence.from == operation) {
                (true, true) => (dependence.to, line + latency),
                (false, false) => (dependence.from, line - latency),
                _ => return,
            };
            let other_line = schedule.get_line(other);
            let violates_limit = if is_later { other_line < limit } else { other_line > limit };
            if violates_limit
                && moves.len() <= MAX_DISPLACED
                && moves.iter().all(|(moved, _)| *moved != other)
            {
                moves.push((other, limit));
            }
        });
        next += 1;
    }
    true
}
