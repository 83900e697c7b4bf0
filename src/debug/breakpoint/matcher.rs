//! Evaluates a breakpoint at a single statement, without the false positives of the prefilter.

use crate::debug::breakpoint::definition::Breakpoint;
use crate::debug::breakpoint::hazard::{diagnose_first_hazard, get_hazards_at};
use crate::debug::breakpoint::hit::HitCause;
use crate::debug::breakpoint::infinity::InfinityMatcher;
use crate::debug::breakpoint::watch::WatchMatcher;
use crate::debug::error::CommandResult;
use crate::debug::expression::condition::ConditionMatch;
use crate::debug::program::debuggee::Debuggee;
use crate::debug::replay::replayer::Replay;
use crate::debug::replay::view::RunView;
use crate::isa::{Cycle, Pe};

pub enum Matcher<'a> {
    Line(&'a Breakpoint),
    Hazard,
    Infinity(InfinityMatcher),
    Watch(WatchMatcher<'a>),
}

impl<'a> Matcher<'a> {
    /// Whether static analysis permits a hit at the statement at `index`.
    pub fn may_trigger(&self, debuggee: &Debuggee, index: usize) -> bool {
        let statement = &debuggee.program.statements()[index];
        match self {
            Matcher::Line(breakpoint) => {
                breakpoint.get_lines().binary_search(&statement.line).is_ok()
                    && debuggee.find_statement_at_line(statement.line) == index
            }
            Matcher::Hazard => !get_hazards_at(debuggee, index).is_empty(),
            Matcher::Infinity(_) => InfinityMatcher::may_trigger(statement),
            Matcher::Watch(matcher) => matcher.may_trigger(index),
        }
    }

    /// Returns the hits in `statement`, at most one per cycle. `may_trigger` must be true for `statement`.
    pub fn find_hits(
        &mut self,
        view: &RunView,
        replay: &mut Replay<'a>,
        statement: usize,
    ) -> CommandResult<Vec<(Cycle, HitCause)>> {
        let hit = match self {
            Matcher::Line(Breakpoint { condition: None, .. }) => Some((Cycle::FIRST, HitCause::Line)),
            Matcher::Line(Breakpoint { condition: Some(condition), .. }) => {
                let other_pes = Pe::iter_all().filter(|&pe| pe != view.focus());
                let pes: Vec<Pe> = std::iter::once(view.focus()).chain(other_pes).collect();
                let condition_match = condition.find_match(view, replay, statement, &pes)?;
                condition_match
                    .map(|ConditionMatch { cycle, pe, value }| (cycle, HitCause::Condition { pe, value }))
            }
            Matcher::Hazard => diagnose_first_hazard(view.debuggee(), statement)
                .map(|(position, hazard)| (position.cycle, HitCause::Hazard(Box::new(hazard)))),
            Matcher::Infinity(matcher) => matcher.find_hit(replay, statement)?,
            Matcher::Watch(matcher) => return matcher.find_hits(replay, statement),
        };
        Ok(Vec::from_iter(hit))
    }
}
