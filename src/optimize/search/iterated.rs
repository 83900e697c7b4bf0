//! Alternates annealing with randomized justification until a limit is reached.

use super::annealing::Annealer;
use super::compaction::{ShiftDirection, justify_schedule};
use crate::optimize::schedule::Schedule;
use fastrand::Rng;

/// The move budget of the shortest repair attempt.
const MIN_REPAIR_MOVES: u64 = 300;

/// The ratio of annealing effort to justification effort.
const ANNEALING_RATIO: u64 = 3;

pub struct SearchLimits<'a> {
    pub move_count: u64,
    /// A lower bound on the step count, at which the search stops.
    pub min_step_count: usize,
    pub should_stop: &'a (dyn Fn() -> bool + Sync),
}

/// Shortens the valid `schedule`. The result depends only on `seed`, unless `limits` ends the search early
/// through `should_stop`.
pub fn search_schedule(schedule: &mut Schedule, limits: &SearchLimits, seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let mut annealer = Annealer::new(rng.u64(..));
    let justification_cost = 4 * schedule.model.operations.len() as u64;
    let (mut spent, mut spent_annealing, mut spent_justifying) = (0, 0, 0);
    let mut failure_count = 0;
    while spent < limits.move_count
        && schedule.step_count() > limits.min_step_count.max(1)
        && !(limits.should_stop)()
    {
        if spent_annealing > ANNEALING_RATIO * spent_justifying {
            let jitter = 1 << rng.u32(0..4);
            justify_schedule(schedule, ShiftDirection::Later, jitter, &mut rng);
            justify_schedule(schedule, ShiftDirection::Earlier, jitter, &mut rng);
            spent_justifying += justification_cost;
        } else {
            let max_moves =
                (MIN_REPAIR_MOVES * get_luby_term(failure_count + 1)).min(limits.move_count - spent);
            match annealer.shorten_schedule(schedule, max_moves) {
                Some(shorter) => *schedule = shorter,
                None => failure_count += 1,
            }
            spent_annealing = annealer.move_count;
        }
        spent = spent_annealing + spent_justifying;
    }
}

/// Returns term `index` (from 1) of the Luby sequence 1, 1, 2, 1, 1, 2, 4, 1, …, whose restart lengths are
/// near-optimal when the required length is unknown.
fn get_luby_term(mut index: u64) -> u64 {
    while !(index + 1).is_power_of_two() {
        index -= (1 << index.ilog2()) - 1;
    }
    index.div_ceil(2)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn generates_the_luby_sequence() {
        let terms: Vec<u64> = (1..=15).map(get_luby_term).collect();
        assert_eq!(terms, [1, 1, 2, 1, 1, 2, 4, 1, 1, 2, 1, 1, 2, 4, 8]);
    }
}
