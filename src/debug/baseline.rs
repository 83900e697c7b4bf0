//! The known-good version of the program, with which `diff` compares the current version.

use crate::debug::error::CommandResult;
use crate::debug::program::debuggee::Debuggee;
use crate::debug::replay::position::Position;
use crate::debug::replay::view::RunView;
use crate::debug::verdict::RunVerdict;
use crate::judge::Outcome;
use crate::source::SourceText;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BaselineOrigin {
    /// The last accepted version before the current run. Replaced when a later version is accepted.
    LastAccepted,
    /// A baseline that the user selected. It is never replaced automatically.
    Pinned,
}

#[derive(Clone)]
pub struct Baseline {
    /// The run of the baseline program, on the same inputs as the current run.
    pub view: RunView,
    pub origin: BaselineOrigin,
}

impl Baseline {
    /// Runs `source` on the inputs of `current`.
    pub fn from_source(
        source: Arc<SourceText>,
        origin: BaselineOrigin,
        current: &RunView,
    ) -> CommandResult<Baseline> {
        let debuggee = Debuggee::new(source, current.debuggee().clone_inputs());
        Ok(Baseline { view: current.start_derived_run(debuggee, Position::default())?, origin })
    }

    /// The baseline that applies after the run `new` has replaced the run `old`.
    pub(in crate::debug) fn select_next(
        baseline: Option<&Baseline>,
        old: &RunView,
        new: &RunView,
    ) -> CommandResult<Option<Baseline>> {
        let is_pinned = baseline.is_some_and(|baseline| baseline.origin == BaselineOrigin::Pinned);
        let is_changed = old.debuggee().source.text() != new.debuggee().source.text()
            || !new.debuggee().patches.is_empty();
        let next = if !is_pinned && is_changed && has_correct_outputs(old)? {
            Baseline { view: old.clone(), origin: BaselineOrigin::LastAccepted }
        } else if let Some(baseline) = baseline {
            baseline.clone()
        } else {
            return Ok(None);
        };
        if next.view.debuggee().has_same_inputs(new.debuggee()) {
            return Ok(Some(next));
        }
        Baseline::from_source(Arc::clone(&next.view.debuggee().source), next.origin, new).map(Some)
    }
}

/// Whether the judge accepts the program, ignoring host options and enabled `d set` lines. Blocks until the
/// run ends, unless static checks already rule out acceptance.
fn has_correct_outputs(view: &RunView) -> CommandResult<bool> {
    let debuggee = view.debuggee();
    if debuggee.testcase.is_none() || debuggee.error_count() > 0 || !debuggee.patches.is_empty() {
        return Ok(false);
    }
    view.wait_for_outcome()?;
    Ok(RunVerdict::from_run(view)
        .is_some_and(|verdict| matches!(verdict.outcome, Outcome::Accepted | Outcome::Void)))
}
