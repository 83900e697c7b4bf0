//! The passes that schedule a whole program, segment by segment.

use super::analyzed_program::AnalyzedProgram;
use super::emit::emit_segment;
use super::model::{ModelKind, build_model};
use super::options::Monitor;
use super::schedule::Schedule;
use super::search::{
    SearchLimits, compact_schedule, delete_empty_lines, eliminate_redundant_operations, legalize_schedule,
    restore_original_routes, search_schedule,
};
use super::segment::{ScheduleSegment, split_into_segments};
use crate::source::Edit;
use fastrand::Rng;
use rayon::prelude::*;

/// The maximum number of statements in one segment for list scheduling.
const COMPACTION_SEGMENT_LENGTH: usize = 4000;

/// The maximum number of statements in one search segment. Smaller than for list scheduling, because the
/// search clones the schedule for each attempt.
const SEARCH_SEGMENT_LENGTH: usize = 2000;

/// Runs `improve` on a valid schedule of each segment, and emits an edit if `improve` returns true.
fn edit_segments(
    analyzed: &AnalyzedProgram,
    segments: &[ScheduleSegment],
    kind: ModelKind,
    improve: impl Fn(&mut Schedule) -> bool + Sync,
) -> Vec<Edit> {
    let edit_segment = |segment| {
        let model = build_model(analyzed, segment, kind);
        let mut schedule = Schedule::new(&model);
        (legalize_schedule(&mut schedule) && improve(&mut schedule))
            .then(|| emit_segment(analyzed, segment, &schedule))
    };
    // Initializes the lazy analyses first, so that no worker thread blocks on them.
    analyzed.prepare_scheduling();
    segments.par_iter().filter_map(edit_segment).collect()
}

fn is_shorter(schedule: &Schedule) -> bool {
    schedule.step_count() < schedule.model.body.len()
}

/// Removes copies and repeated expressions. The result may have more lines.
pub fn remove_redundant_expressions(analyzed: &AnalyzedProgram) -> Vec<Edit> {
    let segments = split_into_segments(analyzed, COMPACTION_SEGMENT_LENGTH);
    edit_segments(analyzed, &segments, ModelKind::Elimination, |schedule| {
        let has_removed = eliminate_redundant_operations(schedule);
        if has_removed {
            delete_empty_lines(schedule);
        }
        has_removed
    })
}

/// Returns the edits of list scheduling. If `has_hazards`, a segment is replaced even if it becomes longer.
pub fn compact_program(analyzed: &AnalyzedProgram, has_hazards: bool, monitor: &dyn Monitor) -> Vec<Edit> {
    let segments = split_into_segments(analyzed, COMPACTION_SEGMENT_LENGTH);
    edit_segments(analyzed, &segments, ModelKind::Scheduling, |schedule| {
        if monitor.is_cancelled() {
            return false;
        }
        compact_schedule(schedule, &mut Rng::with_seed(0));
        restore_original_routes(schedule);
        has_hazards || is_shorter(schedule)
    })
}

pub struct SearchRound<'a> {
    /// The move budget of each of the `walker_count` searches, summed over all segments.
    pub move_count: u64,
    /// The number of independent searches, which is divided among the segments. Each segment gets at least
    /// one.
    pub walker_count: usize,
    pub seed: u64,
    /// An upper bound on the number of steps that can be removed from the whole program.
    pub max_saving: u64,
    /// Whether a schedule of equal length is also accepted, as the starting point of the next round.
    pub accepts_equal: bool,
    pub should_stop: &'a (dyn Fn() -> bool + Sync),
}

pub fn search_program(analyzed: &AnalyzedProgram, round: &SearchRound) -> Vec<Edit> {
    // Operations cannot cross a segment boundary, so each round uses a different segment length.
    let max_length = Rng::with_seed(round.seed).usize(SEARCH_SEGMENT_LENGTH * 3 / 4..=SEARCH_SEGMENT_LENGTH);
    let segments = split_into_segments(analyzed, max_length);
    let walker_count = round.walker_count.div_ceil(segments.len().max(1)) as u64;
    let total_step_count = analyzed.statements()[analyzed.get_editable_statements()]
        .iter()
        .map(|statement| statement.step_count())
        .sum::<u64>();
    edit_segments(analyzed, &segments, ModelKind::Scheduling, |schedule| {
        let initial_count = schedule.model.body.len();
        let limits = SearchLimits {
            move_count: round.move_count * initial_count as u64 / total_step_count.max(1),
            min_step_count: initial_count.saturating_sub(round.max_saving as usize),
            should_stop: round.should_stop,
        };
        delete_empty_lines(schedule);
        let walks = (0..walker_count).into_par_iter().map(|walker| {
            let mut walk = schedule.clone();
            search_schedule(&mut walk, &limits, round.seed * walker_count + walker);
            walk
        });
        if let Some(best) = walks.min_by_key(Schedule::step_count) {
            *schedule = best;
        }
        restore_original_routes(schedule);
        is_shorter(schedule) || (round.accepts_equal && schedule.step_count() == initial_count)
    })
}
