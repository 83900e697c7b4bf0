//! The options, results and errors of the optimizer.

use super::spelling::{get_line_end, get_whole_lines};
use super::verify::VerificationFailure;
use crate::analysis::LowerBound;
use crate::analysis::dataflow::LiveOut;
use crate::judge::Testcase;
use crate::source::{Diagnostic, Edit, SourceText};
use std::ops::RangeInclusive;
use std::time::Duration;

#[derive(Clone, Debug)]
pub struct OptimizeOptions {
    pub live_out: LiveOut,
    /// Whether the results must also be preserved without the `d set` lines, which the judge skips.
    pub is_judged: bool,
    /// The source lines that the optimizer may modify; `None` for the whole program.
    pub lines: Option<RangeInclusive<u32>>,
    pub effort: Effort,
}

impl OptimizeOptions {
    /// Options for the whole program at the default effort. The outputs of `testcase` are live-out; without a
    /// testcase, all memory is.
    pub fn new(testcase: Option<&Testcase>) -> OptimizeOptions {
        OptimizeOptions {
            live_out: testcase.map_or_else(LiveOut::all, Testcase::live_out),
            is_judged: testcase.is_some(),
            lines: None,
            effort: Effort::Default,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// A small fraction of the default search. Deterministic.
    Quick,
    /// The standard search budget. Deterministic.
    Default,
    /// Searches on all cores until the given timeout. The transformations and the verification always finish.
    Timed(Duration),
}

/// Connects a running optimization to its caller. The methods are called from any thread.
pub trait Monitor: Sync {
    /// Returns true to stop the search. The optimizer then verifies and returns the best program so far.
    fn is_cancelled(&self) -> bool;

    /// Reports the score of the best program so far.
    fn report_score(&self, _score: u64) {}
}

impl<F: Fn() -> bool + Sync> Monitor for F {
    fn is_cancelled(&self) -> bool {
        self()
    }
}

#[derive(Clone, Debug)]
pub struct Optimization {
    /// The resulting program, with LF line ends. It has the lines of the input if no shorter program was
    /// found.
    pub text: String,
    pub score_before: u64,
    pub score_after: u64,
    /// The lower bound on the score of any schedule of the operations in `text`.
    pub lower_bound: LowerBound,
    /// The verification failure of a discarded candidate, if any. `text` is always verified.
    pub failure: Option<VerificationFailure>,
    /// False if the input halts from every initial state that was tried, so that nothing could be compared.
    pub was_simulated: bool,
    pub was_cancelled: bool,
}

impl Optimization {
    pub fn is_shorter(&self) -> bool {
        self.score_after < self.score_before
    }

    /// The edit that turns `source`, the input, into the result. It keeps the line ends of `source`.
    pub fn to_edits(&self, source: &SourceText) -> Vec<Edit> {
        if !self.is_shorter() {
            return Vec::new();
        }
        let old: Vec<&str> = (1..=source.line_count()).map(|line| source.line(line)).collect();
        let new: Vec<&str> = self.text.lines().collect();
        let is_equal = |(old, new): &(&&str, &&str)| old == new;
        let prefix = old.iter().zip(&new).take_while(is_equal).count();
        let suffix = old[prefix..].iter().rev().zip(new[prefix..].iter().rev()).take_while(is_equal).count();
        let line_end = get_line_end(source);
        let replacement = new[prefix..new.len() - suffix].iter().flat_map(|line| [line, line_end]).collect();
        vec![Edit {
            span: get_whole_lines(source, prefix as u32 + 1, (old.len() - suffix) as u32),
            replacement,
        }]
    }
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum OptimizeError {
    #[error("the program has errors, the first on line {}; `vsmdb check --fix` inserts missing `nop`s", .0[0].line)]
    InvalidProgram(Vec<Diagnostic>),
    #[error("there is no statement in lines {} to {}", .0.start(), .0.end())]
    EmptyRange(RangeInclusive<u32>),
    #[error("several programs run in a row; optimize each file by itself")]
    SeveralPrograms,
}
