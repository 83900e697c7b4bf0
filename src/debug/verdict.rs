//! The judge's verdict on a run of the debugger.

use crate::debug::replay::view::RunView;
use crate::judge::Outcome;
use crate::source::Diagnostic;

#[derive(Clone, Debug, PartialEq)]
pub struct RunVerdict {
    /// The outcome that `vsmdb judge` reports for the program. A what-if or a host option counts as a
    /// `d set`.
    pub outcome: Outcome,
    pub output_count: usize,
    /// The number of mismatched output elements at the position where execution ends or halts.
    pub mismatch_count: usize,
    pub score: u64,
    /// The number of errors for which the assembler rejects the program.
    pub error_count: u64,
    /// The line at which execution halts, if it does not reach the end of the program.
    pub halt_line: Option<u32>,
    /// The diagnostic if the testcase's suffix program aborts. Its lines and spans refer to the testcase.
    pub suffix_abort: Option<Diagnostic>,
}

impl RunVerdict {
    /// Returns the verdict on the run of `view`. `None` without a testcase or before the background run ends.
    pub fn from_run(view: &RunView) -> Option<RunVerdict> {
        let debuggee = view.debuggee();
        let run_outcome = view.outcome()?;
        let verdict = run_outcome.verdict.as_ref()?;
        let outcome = if debuggee.error_count() > 0 {
            Outcome::Rejected
        } else if run_outcome.halt.is_some_and(|halt| halt.is_abort()) {
            Outcome::Aborted
        } else if !verdict.is_correct() {
            Outcome::WrongAnswer
        } else if debuggee.has_enabled_set() || debuggee.has_external_changes() {
            Outcome::Void
        } else {
            Outcome::Accepted
        };
        Some(RunVerdict {
            outcome,
            output_count: verdict.correct + verdict.wrong(),
            mismatch_count: verdict.wrong(),
            score: debuggee.program.score().total(),
            error_count: debuggee.error_count(),
            halt_line: debuggee.get_statement(run_outcome.end).map(|statement| statement.line),
            suffix_abort: verdict.suffix_abort.clone(),
        })
    }

    pub fn is_accepted(&self) -> bool {
        self.outcome == Outcome::Accepted
    }
}
