//! Eliminates breakpoint candidates during one observed run at full simulator speed.
//!
//! Stopping the whole board at each candidate would evict every L1B from the CPU cache. Instead the simulator
//! runs the whole range and passes the rows to an `Observer`. The tests can have false positives, but no
//! false negatives.

use crate::debug::breakpoint::infinity::{FloatOutput, InfinityMatcher};
use crate::debug::breakpoint::matcher::Matcher;
use crate::debug::breakpoint::pe_mask::PeMask;
use crate::debug::breakpoint::watch_prefilter::{PrefilterRow, RowPredicate, build_row_predicates};
use crate::debug::error::CommandResult;
use crate::debug::replay::replayer::Replay;
use crate::isa::Cell;
use crate::sim::{Observer, StepPreview};
use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Minimum number of testable candidates for an observed run. Below it, exact evaluation is cheaper.
const MIN_CANDIDATES: usize = 4;

/// A statement at which a matcher may have a hit.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub statement: usize,
    pub matcher_index: usize,
}

#[derive(Default)]
struct Prefilter {
    first_statement: usize,
    /// The tests of each statement, indexed by statement index minus `first_statement`.
    statements: Vec<StatementTests>,
    /// Pairs of a candidate index and a predicate.
    row_tests: Vec<(usize, RowPredicate)>,
    /// `cells[i]` is the cell that `row_tests[i]` tests.
    cells: Vec<Cell>,
    output_tests: Vec<(usize, FloatOutput, Arc<PeMask>)>,
    /// Indexed by candidate. True if the candidate has no test, or one of its tests has passed.
    is_retained: Vec<AtomicBool>,
}

/// Index ranges into the tests of a [`Prefilter`].
#[derive(Clone, Default)]
struct StatementTests {
    rows: Range<usize>,
    outputs: Range<usize>,
}

/// The unit outputs of one step, saved by `observe_outputs` for `observe_row`.
#[derive(Default)]
struct StepOutputs {
    l1bs: u64,
    bus_rows: Vec<PrefilterRow>,
    consumed_count: usize,
}

thread_local! {
    /// The simulator reports the outputs and then the rows of one step on the same thread.
    static STEP_OUTPUTS: RefCell<StepOutputs> = RefCell::default();
}

/// Removes the `candidates` that cannot have a hit. `candidates` must be reachable and sorted by statement.
pub fn filter_candidates<'a>(
    candidates: &mut Vec<Candidate>,
    matchers: &mut [Matcher<'a>],
    replay: &mut Replay<'a>,
) -> CommandResult<()> {
    let (Some(first), Some(last)) = (candidates.first(), candidates.last()) else { return Ok(()) };
    let statements = first.statement..last.statement + 1;
    let mut prefilter = Prefilter {
        first_statement: statements.start,
        statements: vec![StatementTests::default(); statements.len()],
        ..Prefilter::default()
    };
    let mut static_replay = replay.to_static_only();
    let mut tested_count = 0;
    for group in candidates.chunk_by(|left, right| left.statement == right.statement) {
        let (row_start, output_start) = (prefilter.row_tests.len(), prefilter.output_tests.len());
        for &Candidate { statement, matcher_index } in group {
            let is_tested = prefilter.add_tests(&mut matchers[matcher_index], &mut static_replay, statement);
            prefilter.is_retained.push(AtomicBool::new(!is_tested));
            tested_count += usize::from(is_tested);
        }
        prefilter.statements[group[0].statement - statements.start] = StatementTests {
            rows: row_start..prefilter.row_tests.len(),
            outputs: output_start..prefilter.output_tests.len(),
        };
    }
    if tested_count >= MIN_CANDIDATES {
        replay.run_observed(statements, &prefilter)?;
        let mut is_retained = prefilter.is_retained.into_iter().map(AtomicBool::into_inner);
        candidates.retain(|_| is_retained.next() == Some(true));
    }
    Ok(())
}

impl Prefilter {
    /// Adds the tests of the next candidate. Returns false if the candidate cannot be tested during a run.
    fn add_tests<'a>(
        &mut self,
        matcher: &mut Matcher<'a>,
        static_replay: &mut Replay<'a>,
        index: usize,
    ) -> bool {
        let candidate = self.is_retained.len();
        let statement = &static_replay.debuggee().program.statements()[index];
        match matcher {
            Matcher::Watch(matcher) => {
                let Some(predicates) = build_row_predicates(matcher, static_replay, index) else {
                    return false;
                };
                for predicate in predicates {
                    self.cells.push(predicate.cell);
                    self.row_tests.push((candidate, predicate));
                }
            }
            Matcher::Infinity(matcher) if !InfinityMatcher::has_reduction(statement) => {
                for output in FloatOutput::iter_in_statement(statement) {
                    self.output_tests.push((candidate, output, Arc::clone(matcher.examined_pes())));
                }
            }
            _ => return false,
        }
        true
    }

    fn get_tests(&self, statement: usize) -> StatementTests {
        self.statements[statement - self.first_statement].clone()
    }
}

impl Observer for Prefilter {
    fn observed_cells(&self, statement: usize) -> &[Cell] {
        &self.cells[self.get_tests(statement).rows]
    }

    fn observe_outputs(&self, statement: usize, l1bs: u64, outputs: &StepPreview) {
        let tests = self.get_tests(statement);
        for (candidate, output, examined_pes) in &self.output_tests[tests.outputs] {
            if examined_pes.intersects(l1bs, u64::MAX)
                && examined_pes.intersects(l1bs, output.find_infinite_pes(outputs))
            {
                self.is_retained[*candidate].store(true, Ordering::Relaxed);
            }
        }
        if tests.rows.is_empty() {
            return;
        }
        STEP_OUTPUTS.with_borrow_mut(|step| {
            step.l1bs = l1bs;
            step.consumed_count = 0;
            step.bus_rows.clear();
            for (_, predicate) in &self.row_tests[tests.rows] {
                predicate.copy_bus_rows(outputs, &mut step.bus_rows);
            }
        });
    }

    fn observe_row(&self, statement: usize, index: usize, old: &[u64], new: &[u64]) {
        let (candidate, predicate) = &self.row_tests[self.get_tests(statement).rows][index];
        let [old, new] =
            [old, new].map(|row| row.as_array().expect("a row has a word for each PE of an L1B"));
        let may_match = STEP_OUTPUTS.with_borrow_mut(|step| {
            let mut bus_rows = step.bus_rows[step.consumed_count..].iter();
            let may_match = predicate.may_match(step.l1bs, old, new, &mut bus_rows);
            step.consumed_count = step.bus_rows.len() - bus_rows.len();
            may_match
        });
        if may_match {
            self.is_retained[*candidate].store(true, Ordering::Relaxed);
        }
    }
}
