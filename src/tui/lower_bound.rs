//! The lower bound on the program's score, computed on demand.

use crate::analysis::dataflow::{DataflowGraph, LiveOut};
use crate::analysis::{LowerBound, compute_lower_bound};
use crate::debug::{Debuggee, RunView};
use std::cell::Cell;
use std::sync::{Arc, OnceLock};

/// Maximum statement count for computing the bound on the UI thread. Larger programs exceed one frame time.
const MAX_SYNCHRONOUS_STATEMENTS: usize = 500;

#[derive(Default)]
pub struct LazyLowerBound {
    result: Arc<OnceLock<LowerBound>>,
    is_started: Cell<bool>,
}

impl LazyLowerBound {
    /// Returns the lower bound of `run`, or `None` while its computation is in progress.
    pub fn get_or_start(&self, run: &RunView) -> Option<&LowerBound> {
        if run.debuggee().program.statements().len() <= MAX_SYNCHRONOUS_STATEMENTS {
            return Some(self.wait_for_result(run));
        }
        if !self.is_started.replace(true) {
            let (result, run) = (Arc::clone(&self.result), run.clone());
            std::thread::spawn(move || _ = result.get_or_init(|| compute_bound(run.debuggee())));
        }
        self.result.get()
    }

    pub fn wait_for_result(&self, run: &RunView) -> &LowerBound {
        self.result.get_or_init(|| compute_bound(run.debuggee()))
    }
}

fn compute_bound(debuggee: &Debuggee) -> LowerBound {
    let live_out = debuggee.testcase.as_ref().map_or_else(LiveOut::all, |testcase| testcase.live_out());
    compute_lower_bound(&debuggee.program, &DataflowGraph::build(&debuggee.program), &live_out)
}
