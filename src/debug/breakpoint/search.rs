//! Finds the next or the previous cycle at which a breakpoint triggers.

use crate::debug::breakpoint::definition::{Breakpoint, Trigger};
use crate::debug::breakpoint::hit::BreakpointHit;
use crate::debug::breakpoint::infinity::{InfinityMatcher, list_pes_with_data};
use crate::debug::breakpoint::list::BreakpointList;
use crate::debug::breakpoint::matcher::Matcher;
use crate::debug::breakpoint::prefilter::{Candidate, filter_candidates};
use crate::debug::breakpoint::watch::WatchMatcher;
use crate::debug::error::CommandResult;
use crate::debug::replay::position::Position;
use crate::debug::replay::replayer::{Replay, iter_batch_sizes};
use crate::debug::replay::view::RunView;
use crate::isa::{Cycle, Level, Pe};
use std::ops::Range;

/// Maximum number of statements in one observed run. Cancellation is checked between runs.
const MAX_CHUNK_STATEMENTS: usize = 1024;

#[derive(Clone, Copy, Debug)]
pub enum SearchRange {
    /// The positions after `after`, up to and including `limit`. `None` includes the first cycle of the run.
    Forward { after: Option<Position>, limit: Position },
    /// The positions before `before`, latest first.
    Backward { before: Position },
}

/// A cycle, with all breakpoints that trigger in it.
pub struct BreakpointStop {
    pub position: Position,
    pub hits: Vec<BreakpointHit>,
}

pub struct BreakpointSearch<'a> {
    view: &'a RunView,
    replay: Replay<'a>,
    matchers: Vec<Matcher<'a>>,
    /// The breakpoint number of each matcher, ascending. A watchpoint has one matcher per location.
    numbers: Vec<u32>,
}

impl<'a> BreakpointSearch<'a> {
    pub fn new(view: &'a RunView, breakpoints: &'a [Breakpoint]) -> CommandResult<BreakpointSearch<'a>> {
        let mut matchers = Vec::new();
        let mut numbers = Vec::new();
        for breakpoint in breakpoints.iter().filter(|breakpoint| breakpoint.is_enabled) {
            match &breakpoint.trigger {
                Trigger::Line(_) | Trigger::GeneratorLine(_) => matchers.push(Matcher::Line(breakpoint)),
                Trigger::Hazard => matchers.push(Matcher::Hazard),
                Trigger::Infinity(Some(scope)) => {
                    matchers.push(Matcher::Infinity(InfinityMatcher::new(view, scope.iter_units(Level::Pe))));
                }
                Trigger::Infinity(None) => {
                    matchers.push(Matcher::Infinity(InfinityMatcher::new(view, select_preferred_pes(view)?)));
                }
                Trigger::Watch(watch) => {
                    for location in &watch.locations {
                        matchers.push(Matcher::Watch(WatchMatcher::new(
                            view,
                            watch,
                            location,
                            breakpoint.condition.as_ref(),
                        )));
                    }
                }
            }
            numbers.resize(matchers.len(), breakpoint.number);
        }
        Ok(BreakpointSearch { view, replay: view.start_replay(), matchers, numbers })
    }

    /// Returns the nearest stop in `range`. Each hit up to that stop is recorded in `counts`, which applies
    /// the ignore counts.
    pub fn find_stop(
        &mut self,
        range: SearchRange,
        counts: &mut BreakpointList,
    ) -> CommandResult<Option<BreakpointStop>> {
        if self.matchers.is_empty() {
            return Ok(None);
        }
        let accept = |mut stop: BreakpointStop| {
            stop.hits.retain(|hit| counts.record_hit(hit.number));
            (!stop.hits.is_empty()).then_some(stop)
        };
        match range {
            SearchRange::Forward { after, limit } => self.search_forward(after, limit, accept),
            SearchRange::Backward { before } => self.search_backward(before, accept),
        }
    }

    fn search_forward(
        &mut self,
        after: Option<Position>,
        limit: Position,
        mut accept: impl FnMut(BreakpointStop) -> Option<BreakpointStop>,
    ) -> CommandResult<Option<BreakpointStop>> {
        let mut start = after.unwrap_or_default().statement;
        let end = self.view.debuggee().runnable_end.min(limit.statement + 1);
        for size in iter_batch_sizes(2) {
            let batch = start..self.replay.clamp_to_reachable(end.min(start + size))?;
            if batch.is_empty() {
                break;
            }
            start = batch.end;
            for candidates in self.find_candidates(batch)?.chunk_by(has_same_statement) {
                let stops = self.find_stops(candidates)?.into_iter();
                let mut stops = stops.filter(|stop| after < Some(stop.position) && stop.position <= limit);
                if let Some(stop) = stops.find_map(&mut accept) {
                    return Ok(Some(stop));
                }
            }
        }
        Ok(None)
    }

    /// Replay only runs forward, so the search iterates backward over the checkpoints, and replays each
    /// segment once to find its candidates.
    fn search_backward(
        &mut self,
        before: Position,
        mut accept: impl FnMut(BreakpointStop) -> Option<BreakpointStop>,
    ) -> CommandResult<Option<BreakpointStop>> {
        let mut end =
            before.statement + usize::from(before != Position::from_statement_start(before.statement));
        while end > 0 {
            let start = self.replay.find_checkpoint_before(end);
            let candidates = self.find_candidates(start..end)?;
            end = start;
            let mut groups: Vec<&[Candidate]> = candidates.chunk_by(has_same_statement).collect();
            // The candidates are evaluated in growing batches from the end, each in ascending order.
            for size in iter_batch_sizes(1) {
                if groups.is_empty() {
                    break;
                }
                let mut stops = Vec::new();
                for group in groups.split_off(groups.len().saturating_sub(size)) {
                    stops.extend(self.find_stops(group)?);
                }
                if let Some(stop) =
                    stops.into_iter().rev().filter(|stop| stop.position < before).find_map(&mut accept)
                {
                    return Ok(Some(stop));
                }
            }
        }
        Ok(None)
    }

    /// The candidates in `statements`, which must be reachable, in ascending order.
    fn find_candidates(&mut self, statements: Range<usize>) -> CommandResult<Vec<Candidate>> {
        let mut candidates = Vec::new();
        for start in statements.clone().step_by(MAX_CHUNK_STATEMENTS) {
            self.view.cancellation().check_cancelled()?;
            let mut chunk = Vec::new();
            for statement in start..statements.end.min(start + MAX_CHUNK_STATEMENTS) {
                for (matcher_index, matcher) in self.matchers.iter().enumerate() {
                    if matcher.may_trigger(self.view.debuggee(), statement) {
                        chunk.push(Candidate { statement, matcher_index });
                    }
                }
            }
            filter_candidates(&mut chunk, &mut self.matchers, &mut self.replay)?;
            candidates.append(&mut chunk);
        }
        Ok(candidates)
    }

    /// Evaluates `candidates`, which share one statement, and returns their stops in cycle order.
    fn find_stops(&mut self, candidates: &[Candidate]) -> CommandResult<Vec<BreakpointStop>> {
        self.view.cancellation().check_cancelled()?;
        let mut stops = Cycle::ALL.map(|cycle| BreakpointStop {
            position: Position::from_statement(candidates[0].statement, cycle),
            hits: Vec::new(),
        });
        for &Candidate { statement, matcher_index } in candidates {
            let number = self.numbers[matcher_index];
            for (cycle, cause) in
                self.matchers[matcher_index].find_hits(self.view, &mut self.replay, statement)?
            {
                let hits = &mut stops[cycle.index()].hits;
                if hits.last().is_none_or(|hit| hit.number != number) {
                    hits.push(BreakpointHit { number, cause });
                }
            }
        }
        Ok(stops.into_iter().filter(|stop| !stop.hits.is_empty()).collect())
    }
}

fn has_same_statement(left: &Candidate, right: &Candidate) -> bool {
    left.statement == right.statement
}

/// The PEs that `break inf` examines by default: the PEs with input data if one of them produces an infinity
/// during the run, and otherwise all PEs.
fn select_preferred_pes(view: &RunView) -> CommandResult<Vec<Pe>> {
    let Some(pes) = list_pes_with_data(view.debuggee()) else { return Ok(Pe::iter_all().collect()) };
    let cached_result = &view.wait_for_outcome()?.has_infinity_in_data_pes;
    if cached_result.get().is_none() {
        let matchers = vec![Matcher::Infinity(InfinityMatcher::new(view, pes.iter().copied()))];
        let mut search = BreakpointSearch { view, replay: view.start_replay(), matchers, numbers: vec![0] };
        let has_infinity = search.search_forward(None, view.wait_for_end_position()?, Some)?.is_some();
        cached_result.get_or_init(|| has_infinity);
    }
    Ok(if cached_result.get() == Some(&true) { pes } else { Pe::iter_all().collect() })
}
