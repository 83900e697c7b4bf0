//! Runs the passes, and keeps the shortest program that passes verification.

use super::analyzed_program::{AnalyzedProgram, Margins};
use super::occupancy::StatementPosition;
use super::options::{Effort, Monitor, Optimization, OptimizeError, OptimizeOptions};
use super::passes::{SearchRound, compact_program, remove_redundant_expressions, search_program};
use super::rewrite::{
    cache_repeated_loads, coalesce_copies, forward_through_turnaround, normalize_program, offload_copies,
    remove_dead_code, remove_redundant_stores, rename_buffers,
};
use super::verify::{VerificationFailure, Verifier};
use crate::analysis::{LowerBound, compute_lower_bound};
use crate::check::{assemble, find_errors};
use crate::source::{Edit, SourceText};
use crate::syntax::compute_format_edits;
use std::rc::Rc;
use std::time::Instant;

type RewritePass = fn(&AnalyzedProgram) -> Vec<Edit>;

/// The condition for accepting a transformation, in terms of the score after list scheduling.
#[derive(Clone, Copy, PartialEq, Eq)]
enum AcceptancePolicy {
    /// Accepts an equal score too, since the search may benefit from fewer operations or shorter latencies.
    NotLonger,
    Shorter,
}

/// Transformations that usually lower the score, but can increase port or address pressure.
const SPECULATIVE_PASSES: [(RewritePass, AcceptancePolicy); 6] = [
    (forward_through_turnaround, AcceptancePolicy::NotLonger),
    (remove_redundant_expressions, AcceptancePolicy::NotLonger),
    (coalesce_copies, AcceptancePolicy::NotLonger),
    (offload_copies, AcceptancePolicy::Shorter),
    (cache_repeated_loads, AcceptancePolicy::Shorter),
    (|analyzed| rename_buffers(analyzed, RENAMING_DISTANCES[0]), AcceptancePolicy::Shorter),
];

/// The number of search rounds at the default effort. Each round reallocates the temporaries.
const DEFAULT_ROUND_COUNT: u64 = 3;

/// The `sufficient_distance` of each successive call of `rename_buffers`, in statements.
const RENAMING_DISTANCES: [StatementPosition; 4] = [64, 1024, 16, 256];

/// Above this statement count, fewer renamings are attempted and only one random state is simulated.
const MAX_SHORT_PROGRAM: usize = 5000;

/// Shortens a program without changing its observable results.
pub fn optimize(
    source: &SourceText,
    options: &OptimizeOptions,
    monitor: &dyn Monitor,
) -> Result<Optimization, OptimizeError> {
    let start_time = Instant::now();
    let input = Rc::new(analyze_input(source, options)?);
    let verifier = Verifier::new(&input, options.is_judged);
    let mut driver = Driver { verifier: &verifier, monitor, best: Rc::clone(&input), failure: None };
    let normalized = run_pass(&input, normalize_program);
    if driver.verify_version(&normalized) {
        driver.update_best_version(normalized);
        driver.apply_transformations();
        driver.run_search_rounds(options.effort, start_time);
    }
    let simulation = (driver.best.get_score() < input.get_score()).then(|| {
        driver.align_columns();
        let is_cheap = options.effort != Effort::Quick && input.statements().len() <= MAX_SHORT_PROGRAM;
        verifier.compare_simulations(&driver.best, if is_cheap { 2 } else { 1 })
    });
    let output = if matches!(simulation, Some(Ok(_))) { &driver.best } else { &input };
    Ok(Optimization {
        text: output.source.text().to_owned(),
        score_before: input.get_score(),
        score_after: output.get_score(),
        lower_bound: compute_bound(output),
        failure: simulation.and_then(Result::err).or(driver.failure),
        was_simulated: simulation == Some(Ok(true)),
        was_cancelled: monitor.is_cancelled(),
    })
}

/// Analyzes `source` with LF line ends.
fn analyze_input<'a>(
    source: &SourceText,
    options: &'a OptimizeOptions,
) -> Result<AnalyzedProgram<'a>, OptimizeError> {
    if source.parts().len() > 1 {
        return Err(OptimizeError::SeveralPrograms);
    }
    let (program, errors) = assemble(source);
    if !errors.is_empty() {
        return Err(OptimizeError::InvalidProgram(errors));
    }
    let text: String = (1..=source.line_count()).flat_map(|line| [source.line(line), "\n"]).collect();
    let source = SourceText::new(source.name(), text);
    let mut margins = Margins::default();
    if let Some(lines) = &options.lines {
        if !program.statements().iter().any(|statement| lines.contains(&statement.line)) {
            return Err(OptimizeError::EmptyRange(lines.clone()));
        }
        margins.prefix_bytes = source.line_span((*lines.start()).max(1)).start as usize;
        margins.suffix_bytes =
            source.text().len() - source.line_span(lines.end().saturating_add(1)).start as usize;
    }
    Ok(AnalyzedProgram::new(source, &options.live_out, margins))
}

fn compute_bound(analyzed: &AnalyzedProgram) -> LowerBound {
    compute_lower_bound(&analyzed.program, &analyzed.graph, analyzed.live_out)
}

fn has_errors(analyzed: &AnalyzedProgram) -> bool {
    !find_errors(&analyzed.source, &analyzed.program).is_empty()
}

type CandidateProgram<'a> = Rc<AnalyzedProgram<'a>>;

fn run_pass<'a>(
    version: &CandidateProgram<'a>,
    pass: impl Fn(&AnalyzedProgram) -> Vec<Edit>,
) -> CandidateProgram<'a> {
    let mut edits = pass(version);
    if edits.is_empty() {
        return Rc::clone(version);
    }
    let mut next = version.apply_edits(&edits);
    if next.statements().is_empty() {
        // An empty program would cause a new warning, which fails verification.
        edits[0].replacement.insert_str(0, "nop\n");
        next = version.apply_edits(&edits);
    }
    Rc::new(next)
}

struct Driver<'a> {
    verifier: &'a Verifier<'a>,
    monitor: &'a dyn Monitor,
    /// The shortest version so far that is proved equivalent to the input.
    best: CandidateProgram<'a>,
    failure: Option<VerificationFailure>,
}

impl<'a> Driver<'a> {
    /// Applies the transformations, each followed by list scheduling to measure its effect.
    fn apply_transformations(&mut self) {
        let simplified = run_pass(&run_pass(&self.best, remove_redundant_stores), remove_dead_code);
        let mut unscheduled =
            if self.verify_version(&simplified) { simplified } else { Rc::clone(&self.best) };
        let mut score = self.schedule_version(&unscheduled, u64::MAX).unwrap_or(u64::MAX);
        for (pass, keep_if) in SPECULATIVE_PASSES {
            if self.monitor.is_cancelled() {
                return;
            }
            let transformed = run_pass(&unscheduled, pass);
            if Rc::ptr_eq(&transformed, &unscheduled) {
                continue;
            }
            let transformed = run_pass(&transformed, remove_dead_code);
            let max_score = score.saturating_sub(u64::from(keep_if == AcceptancePolicy::Shorter));
            if let Some(new_score) = self.schedule_version(&transformed, max_score) {
                unscheduled = transformed;
                score = new_score;
            }
        }
        self.rename_and_reschedule();
    }

    /// Repeats renaming and list scheduling. Addresses are allocated in text order, so renaming the scheduled
    /// text can give a better allocation.
    fn rename_and_reschedule(&mut self) {
        for distance in RENAMING_DISTANCES {
            let score = self.best.get_score();
            if self.monitor.is_cancelled() || score == compute_bound(&self.best).get_score() {
                return;
            }
            let renamed = run_pass(&self.best, |analyzed| rename_buffers(analyzed, distance));
            if self.schedule_version(&renamed, score - 1).is_none()
                && self.best.statements().len() > MAX_SHORT_PROGRAM
            {
                return;
            }
        }
    }

    /// The score of `version` after list scheduling, if that is at most `max_score` and verified.
    fn schedule_version(&mut self, version: &CandidateProgram<'a>, max_score: u64) -> Option<u64> {
        let has_hazards = has_errors(version);
        let scheduled = run_pass(version, |analyzed| compact_program(analyzed, has_hazards, self.monitor));
        // A transformation can cause a hazard between two segments, where nothing is scheduled.
        let is_rejected = scheduled.get_score() > max_score || (has_hazards && has_errors(&scheduled));
        if is_rejected || !self.verify_version(&scheduled) {
            return None;
        }
        let score = scheduled.get_score();
        self.update_best_version(scheduled);
        Some(score)
    }

    fn run_search_rounds(&mut self, effort: Effort, start_time: Instant) {
        let monitor = self.monitor;
        let should_stop = || {
            monitor.is_cancelled() || matches!(effort, Effort::Timed(limit) if start_time.elapsed() >= limit)
        };
        let round_count = match effort {
            Effort::Quick => 1,
            Effort::Default => DEFAULT_ROUND_COUNT,
            Effort::Timed(_) => u64::MAX,
        };
        let mut current = Rc::clone(&self.best);
        for index in 0..round_count {
            let max_saving = current.get_score().saturating_sub(compute_bound(&current).get_score());
            if max_saving == 0 || should_stop() {
                return;
            }
            let is_extra = index >= DEFAULT_ROUND_COUNT;
            if is_extra && index % 2 == 1 {
                let distance = RENAMING_DISTANCES[index as usize / 2 % RENAMING_DISTANCES.len()];
                let renamed = run_pass(&current, |analyzed| rename_buffers(analyzed, distance));
                if !has_errors(&renamed) {
                    current = renamed;
                }
            }
            let statement_count = current.get_editable_statements().len() as u64;
            let round = SearchRound {
                move_count: get_move_count(statement_count, effort) * if is_extra { 4 } else { 1 },
                walker_count: if is_extra { rayon::current_num_threads() } else { 1 },
                seed: index,
                max_saving,
                accepts_equal: index + 1 < round_count,
                should_stop: &should_stop,
            };
            let next = run_pass(&current, |analyzed| search_program(analyzed, &round));
            if !self.verify_version(&next) {
                current = Rc::clone(&self.best);
                continue;
            }
            if next.get_score() < self.best.get_score() {
                self.update_best_version(Rc::clone(&next));
            }
            current = next;
        }
    }

    /// Aligns the expressions of the editable lines by unit.
    fn align_columns(&mut self) {
        let aligned = run_pass(&self.best, |analyzed| {
            let span = analyzed.get_editable_span();
            let mut edits = compute_format_edits(&analyzed.source);
            edits.retain(|edit| span.start <= edit.span.start && edit.span.end < span.end);
            edits
        });
        if self.verify_version(&aligned) {
            self.best = aligned;
        }
    }

    fn update_best_version(&mut self, version: CandidateProgram<'a>) {
        if version.get_score() <= self.best.get_score() {
            self.monitor.report_score(version.get_score());
            self.best = version;
        }
    }

    fn verify_version(&mut self, version: &CandidateProgram<'a>) -> bool {
        if Rc::ptr_eq(version, &self.best) {
            return true;
        }
        let failure = self.verifier.prove_equivalence(version).err();
        self.failure = self.failure.or(failure);
        failure.is_none()
    }
}

/// The number of moves in one search round. Small programs get more moves per statement, since one line is a
/// larger fraction of their score.
fn get_move_count(statement_count: u64, effort: Effort) -> u64 {
    let count = (400 * statement_count).clamp(10_000, 100_000).max(20 * statement_count);
    if effort == Effort::Quick { count / 16 } else { count }
}
