//! Summarizes the effect of a reload, an edit or a patch, by comparing the new run with the previous run.

use crate::debug::replay::view::RunView;
use crate::debug::verdict::RunVerdict;
use crate::source::Diagnostic;

/// Maximum number of changed outputs that a summary lists.
const MAX_LISTED_OUTPUTS: usize = 3;

/// The event that started a new run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RerunCause {
    Save,
    Edit,
    Patch,
    /// A command added a program or a host option.
    Options,
    Undo,
}

/// A count before and after the change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CountChange {
    pub old: u64,
    pub new: u64,
}

#[derive(Clone, Debug)]
pub struct ReloadSummary {
    pub cause: RerunCause,
    pub score: CountChange,
    pub error_count: CountChange,
    pub result: RerunResult,
}

#[derive(Clone, Debug)]
pub enum RerunResult {
    /// The new run does not reach the end of the program.
    Halted(Box<Diagnostic>),
    /// Both runs reach the end of the program, and their output tensors are comparable.
    Compared(OutputChanges),
    /// The verdict of the new run, if the previous run has no comparable outputs.
    Judged(RunVerdict),
    /// The new run reaches the end, and there is no testcase.
    Completed,
}

#[derive(Clone, Debug)]
pub struct OutputChanges {
    pub mismatch_count: CountChange,
    pub changed_count: usize,
    /// The first `MAX_LISTED_OUTPUTS` changed outputs.
    pub first_changes: Vec<OutputChange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OutputChange {
    /// The element's ordinal in the output tensor.
    pub element: usize,
    pub old_bits: u64,
    pub new_bits: u64,
}

/// The results of a replaced run, retained until the new run ends.
#[derive(Clone)]
pub struct PreviousRun {
    cause: RerunCause,
    score: u64,
    error_count: u64,
    /// The bits of each output and the mismatch count, if they are comparable with those of the new run.
    outputs: Option<(Vec<u64>, u64)>,
}

impl PreviousRun {
    /// Records the results of the run `old`, which the run `new` replaces.
    pub fn new(cause: RerunCause, old: &RunView, new: &RunView) -> PreviousRun {
        let debuggee = old.debuggee();
        let is_comparable = debuggee.has_same_inputs(new.debuggee()) && old.get_halt_diagnostic().is_none();
        let verdict = old.outcome().and_then(|outcome| outcome.verdict.as_ref());
        let verdict = verdict.filter(|verdict| is_comparable && verdict.suffix_abort.is_none());
        PreviousRun {
            cause,
            score: debuggee.program.score().total(),
            error_count: debuggee.error_count(),
            outputs: verdict.map(|verdict| (verdict.actual.clone(), verdict.wrong() as u64)),
        }
    }

    /// Compares the recorded results with the run `new`, which must have ended.
    pub fn compare_with(&self, new: &RunView) -> ReloadSummary {
        let debuggee = new.debuggee();
        let result = if let Some(diagnostic) = new.get_halt_diagnostic() {
            RerunResult::Halted(Box::new(diagnostic))
        } else if let Some(changes) = self.compare_outputs(new) {
            RerunResult::Compared(changes)
        } else {
            RunVerdict::from_run(new).map_or(RerunResult::Completed, RerunResult::Judged)
        };
        ReloadSummary {
            cause: self.cause,
            score: CountChange { old: self.score, new: debuggee.program.score().total() },
            error_count: CountChange { old: self.error_count, new: debuggee.error_count() },
            result,
        }
    }

    fn compare_outputs(&self, new: &RunView) -> Option<OutputChanges> {
        let (old_outputs, old_mismatch_count) = self.outputs.as_ref()?;
        let verdict = new.outcome()?.verdict.as_ref().filter(|verdict| verdict.suffix_abort.is_none())?;
        let changes = (old_outputs.iter().zip(&verdict.actual).enumerate())
            .map(|(element, (&old_bits, &new_bits))| OutputChange { element, old_bits, new_bits })
            .filter(|change| change.old_bits != change.new_bits);
        Some(OutputChanges {
            mismatch_count: CountChange { old: *old_mismatch_count, new: verdict.wrong() as u64 },
            changed_count: changes.clone().count(),
            first_changes: changes.take(MAX_LISTED_OUTPUTS).collect(),
        })
    }
}
