//! Compares the run with the baseline on a worker thread, so that input handling does not block.

use super::worker::RunningCommand;
use crate::console::{CommandOutput, Console, DiffCommand, DiffOutput};
use crate::debug::{BaselineDiff, CommandResult, RunView};
use std::sync::Arc;
use std::time::Duration;

#[derive(Default)]
pub struct BackgroundComparison {
    /// The baseline and the current run of the last comparison that was started.
    runs: Option<[RunView; 2]>,
    command: Option<RunningCommand>,
}

impl BackgroundComparison {
    pub fn is_running(&self) -> bool {
        self.command.is_some()
    }

    /// Drops a comparison whose runs are no longer those of `console`, and starts one if `is_needed`. Each pair
    /// of runs is compared at most once.
    pub fn update(&mut self, console: &Console, is_needed: bool) {
        let runs =
            console.session.get_baseline().map(|baseline| [baseline.view, console.session.view().clone()]);
        if let (Some([old_baseline, old_run]), Some([baseline, run])) = (&self.runs, &runs)
            && old_baseline.is_same_run(baseline)
            && old_run.is_same_run(run)
        {
            return;
        }
        if let Some(command) = self.command.take() {
            command.cancel();
        }
        self.runs = runs.filter(|_| is_needed && console.get_diff().is_none());
        if self.runs.is_some() {
            self.command = Some(RunningCommand::spawn(DiffCommand::Compare.into(), console.clone()));
        }
    }

    /// Waits for the comparison's result. Returns `None` if no comparison finishes within `timeout`.
    pub fn wait_for_result(&mut self, timeout: Duration) -> Option<CommandResult<Arc<BaselineDiff>>> {
        let result = self.command.as_ref()?.wait_for_result(timeout)?.result;
        self.command = None;
        Some(result.map(|output| match output {
            CommandOutput::Diff(DiffOutput::Comparison(diff)) => diff,
            _ => unreachable!("`DiffCommand::Compare` returns a comparison"),
        }))
    }
}
