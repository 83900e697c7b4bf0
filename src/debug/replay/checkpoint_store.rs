//! Restores any state of a run from checkpoints.
//!
//! A background thread runs the program to its end and saves periodic checkpoints. Each restore also saves a
//! few local checkpoints shortly before its target, so that stepping backward seldom replays far.

use crate::debug::error::{CommandError, CommandResult};
use crate::debug::program::debuggee::Debuggee;
use crate::debug::replay::cancellation::CancellationToken;
use crate::debug::replay::checkpoints::Checkpoints;
use crate::isa::Program;
use crate::judge::{MismatchPattern, Verdict};
use crate::sim::{Board, Halt};
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

/// The default limit on the memory of checkpoints, in bytes.
pub const DEFAULT_CHECKPOINT_BUDGET: usize = 512 << 20;
/// Target duration of one batch of statements. Cancellation is checked between batches. Much shorter batches
/// would evict each L1B from the CPU cache too often.
const BATCH_DURATION: Duration = Duration::from_millis(20);
/// How often a command that waits for the background run checks for cancellation.
const POLL_INTERVAL: Duration = Duration::from_millis(4);
/// Maximum replay time between two periodic checkpoints, while the checkpoints fit the budget.
const CHECKPOINT_INTERVAL: Duration = Duration::from_millis(160);
/// The distances before a restored statement at which local checkpoints are saved.
const LOCAL_CHECKPOINT_DISTANCES: [usize; 10] = [1024, 128, 112, 96, 80, 64, 48, 32, 16, 0];
/// Minimum statement count for which the run gets a dedicated thread pool, so that commands never wait for a
/// background batch.
const MIN_STATEMENTS_FOR_POOL: usize = 2000;

/// The final state of a run.
pub struct RunOutcome {
    /// The index of the first statement that does not run, or the statement count.
    pub end: usize,
    pub halt: Option<Halt>,
    /// The board before the statement `end`.
    pub board: Board,
    /// The comparison of `board` with the testcase, if there is one.
    pub verdict: Option<Verdict>,
    /// Caches whether a PE with input data produces an infinity during the run, for `break inf`.
    pub(in crate::debug) has_infinity_in_data_pes: OnceLock<bool>,
    pub(in crate::debug) patterns: OnceLock<Vec<MismatchPattern>>,
}

/// The checkpoints of one run. Dropping the store stops the background thread that creates them.
pub struct CheckpointStore {
    run: Arc<BackgroundRun>,
}

struct BackgroundRun {
    debuggee: Arc<Debuggee>,
    budget: usize,
    state: Mutex<RunState>,
    /// Notified after each change of `state` or `outcome` by the background thread.
    progressed: Condvar,
    outcome: OnceLock<RunOutcome>,
    cancellation: CancellationToken,
}

struct RunState {
    checkpoints: Checkpoints,
    /// All statements before this index are known to run.
    reached: usize,
    has_panicked: bool,
}

impl CheckpointStore {
    /// Starts running `debuggee` in the background. `budget` limits the checkpoint memory, in bytes.
    pub fn start_run(debuggee: Arc<Debuggee>, budget: usize) -> CheckpointStore {
        let checkpoints = Checkpoints::new(debuggee.initial_board.clone());
        CheckpointStore::resume_run(debuggee, budget, checkpoints)
    }

    /// Starts running the changed program `debuggee`, reusing the checkpoints before the first change.
    pub fn start_derived_run(&self, debuggee: Arc<Debuggee>) -> CheckpointStore {
        if !debuggee.has_same_inputs(self.debuggee()) {
            return CheckpointStore::start_run(debuggee, self.run.budget);
        }
        let pairs = self.debuggee().program.statements().iter().zip(debuggee.program.statements());
        let common_length = pairs.take(debuggee.runnable_end).take_while(|(old, new)| old == new).count();
        let checkpoints = self.run.lock_state().checkpoints.clone_prefix(common_length);
        CheckpointStore::resume_run(debuggee, self.run.budget, checkpoints)
    }

    /// Runs in the background from the last of `checkpoints`.
    fn resume_run(debuggee: Arc<Debuggee>, budget: usize, checkpoints: Checkpoints) -> CheckpointStore {
        let (reached, _) = checkpoints.find_latest(usize::MAX);
        let run = Arc::new(BackgroundRun {
            debuggee,
            budget,
            state: Mutex::new(RunState { checkpoints, reached, has_panicked: false }),
            progressed: Condvar::new(),
            outcome: OnceLock::new(),
            cancellation: CancellationToken::default(),
        });
        let background = Arc::clone(&run);
        std::thread::spawn(move || background.run_thread(reached));
        CheckpointStore { run }
    }

    pub fn debuggee(&self) -> &Arc<Debuggee> {
        &self.run.debuggee
    }

    pub fn budget(&self) -> usize {
        self.run.budget
    }

    /// The memory usage of the checkpoints, in bytes.
    pub fn count_bytes(&self) -> usize {
        self.run.lock_state().checkpoints.count_bytes()
    }

    /// The final state of the run. `None` until the background run ends.
    pub fn outcome(&self) -> Option<&RunOutcome> {
        self.run.outcome.get()
    }

    /// The completed fraction of the background run, from 0 to 1.
    pub fn get_run_progress(&self) -> f64 {
        self.run.lock_state().reached as f64 / self.debuggee().runnable_end.max(1) as f64
    }

    pub fn wait_for_outcome(&self, cancellation: &CancellationToken) -> CommandResult<&RunOutcome> {
        self.wait_until_reached(usize::MAX, cancellation)?;
        Ok(self.run.outcome.wait())
    }

    /// Returns `statement`, or the earlier index at which execution halts.
    pub fn clamp_to_reachable(
        &self,
        statement: usize,
        cancellation: &CancellationToken,
    ) -> CommandResult<usize> {
        self.wait_until_reached(statement, cancellation)?;
        Ok(self.outcome().map_or(statement, |outcome| statement.min(outcome.end)))
    }

    fn wait_until_reached(&self, statement: usize, cancellation: &CancellationToken) -> CommandResult<()> {
        let mut state = self.run.lock_state();
        while state.reached < statement && self.outcome().is_none() {
            if state.has_panicked {
                return Err(CommandError::RunPanicked);
            }
            cancellation.check_cancelled()?;
            (state, _) = self
                .run
                .progressed
                .wait_timeout(state, POLL_INTERVAL)
                .unwrap_or_else(PoisonError::into_inner);
        }
        Ok(())
    }

    /// The latest checkpoint that is not after `statement`, with its statement index.
    pub fn find_checkpoint(&self, statement: usize) -> (usize, Arc<Board>) {
        self.run.lock_state().checkpoints.find_latest(statement)
    }

    /// The board before `statement`, which must be [reachable](Self::clamp_to_reachable).
    pub fn restore_board(
        &self,
        statement: usize,
        cancellation: &CancellationToken,
    ) -> CommandResult<Arc<Board>> {
        let (mut index, mut board) = self.find_checkpoint(statement);
        let targets =
            LOCAL_CHECKPOINT_DISTANCES.into_iter().filter_map(|distance| statement.checked_sub(distance));
        for target in targets {
            if target > index {
                self.replay_range(Arc::make_mut(&mut board), index..target, cancellation)?;
                let local_budget = self.run.budget - self.run.get_periodic_budget();
                self.run.lock_state().checkpoints.insert_local(target, Arc::clone(&board), local_budget);
                index = target;
            }
        }
        Ok(board)
    }

    /// Runs `statements`, which must be reachable, on `board`.
    pub fn replay_range(
        &self,
        board: &mut Board,
        mut statements: Range<usize>,
        cancellation: &CancellationToken,
    ) -> CommandResult<()> {
        let program = &self.debuggee().program;
        let mut batch_sizer = BatchSizer { statement_count: 512 };
        while !statements.is_empty() {
            cancellation.check_cancelled()?;
            let result = batch_sizer.run_batch(board, program, statements.clone());
            statements.start = result.map_err(|halt| CommandError::from_halt(halt, program))?;
        }
        Ok(())
    }
}

impl Drop for CheckpointStore {
    fn drop(&mut self) {
        self.run.cancellation.cancel();
    }
}

impl BackgroundRun {
    fn lock_state(&self) -> MutexGuard<'_, RunState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The part of the budget for periodic checkpoints. Local checkpoints have the remainder.
    fn get_periodic_budget(&self) -> usize {
        self.budget / 4 * 3
    }

    /// Runs from statement `start`. Records a panic, so that waiting commands fail instead of blocking.
    fn run_thread(&self, start: usize) {
        let is_long = self.debuggee.runnable_end - start >= MIN_STATEMENTS_FOR_POOL;
        let pool = if is_long { rayon::ThreadPoolBuilder::new().build().ok() } else { None };
        let result = panic::catch_unwind(AssertUnwindSafe(|| match pool {
            Some(pool) => pool.install(|| self.run_to_end(start)),
            None => self.run_to_end(start),
        }));
        let mut state = self.lock_state();
        match result {
            Ok(Some(outcome)) => _ = self.outcome.set(outcome),
            Ok(None) => {}
            Err(_) => state.has_panicked = true,
        }
        self.progressed.notify_all();
    }

    /// Runs from the checkpoint before the statement `start`. Returns `None` if the run is cancelled.
    fn run_to_end(&self, start: usize) -> Option<RunOutcome> {
        let debuggee = &self.debuggee;
        let (mut saved_index, mut saved_board) = self.lock_state().checkpoints.find_latest(start);
        let mut save_time = Instant::now();
        let mut save_interval = CHECKPOINT_INTERVAL;
        let mut board = Board::clone(&saved_board);
        let mut remaining = saved_index..debuggee.runnable_end;
        let mut halt = None;
        // The first batch is short, because the first frame waits for it.
        let mut batch_sizer = BatchSizer { statement_count: BatchSizer::MIN_STATEMENTS };
        while !remaining.is_empty() {
            if self.cancellation.is_cancelled() {
                return None;
            }
            match batch_sizer.run_batch(&mut board, &debuggee.program, remaining.clone()) {
                Ok(reached) => remaining.start = reached,
                Err(batch_halt) => {
                    // An abort leaves `board` partially updated, so rerun up to the halting statement.
                    board = Board::clone(&saved_board);
                    remaining = saved_index..batch_halt.statement;
                    halt = Some(batch_halt);
                }
            }
            let index = remaining.start;
            // Each statement has an equal share of the budget, which spreads the checkpoints evenly.
            let is_within_share = || {
                let share = (self.get_periodic_budget() / remaining.end).saturating_mul(index - saved_index);
                board.unshared_bytes(&saved_board) <= share
            };
            let elapsed = save_time.elapsed();
            let should_save = remaining.is_empty()
                || elapsed >= save_interval
                || elapsed >= BATCH_DURATION && is_within_share();
            let mut state = self.lock_state();
            state.reached = state.reached.max(index);
            if should_save {
                saved_index = index;
                saved_board = Arc::new(board.clone());
                let halving_count = state.checkpoints.insert_periodic(
                    index,
                    Arc::clone(&saved_board),
                    self.get_periodic_budget(),
                );
                save_interval = save_interval.saturating_mul(2u32.saturating_pow(halving_count));
                save_time = Instant::now();
            }
            self.progressed.notify_all();
        }
        let verdict = debuggee.testcase.as_ref().map(|testcase| testcase.verdict(&board, halt));
        Some(RunOutcome {
            end: remaining.end,
            halt,
            board,
            verdict,
            has_infinity_in_data_pes: OnceLock::new(),
            patterns: OnceLock::new(),
        })
    }
}

/// Adapts the size of a batch, so that it runs for about [`BATCH_DURATION`].
struct BatchSizer {
    statement_count: usize,
}

impl BatchSizer {
    const MIN_STATEMENTS: usize = 16;
    const MAX_STATEMENTS: usize = 4096;

    /// Runs a prefix of `statements`, and returns the index of the first statement after it.
    fn run_batch(
        &mut self,
        board: &mut Board,
        program: &Program,
        statements: Range<usize>,
    ) -> Result<usize, Halt> {
        let end = statements.end.min(statements.start + self.statement_count);
        let start_time = Instant::now();
        board.run(program, statements.start..end)?;
        self.statement_count = if start_time.elapsed() < BATCH_DURATION {
            (2 * self.statement_count).min(BatchSizer::MAX_STATEMENTS)
        } else {
            (self.statement_count * 3 / 4).max(BatchSizer::MIN_STATEMENTS)
        };
        Ok(end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::debug::program::debuggee::RunInputs;
    use crate::source::SourceText;

    fn load_program(text: &str) -> Debuggee {
        Debuggee::new(Arc::new(SourceText::new("test.vsm", text)), RunInputs::default())
    }

    #[test]
    fn panic_in_background_run_fails_waiting_command() {
        let mut debuggee = load_program("nop");
        debuggee.runnable_end = 2;
        let store = CheckpointStore::start_run(Arc::new(debuggee), DEFAULT_CHECKPOINT_BUDGET);
        let result = store.wait_for_outcome(&CancellationToken::default());
        assert!(matches!(result, Err(CommandError::RunPanicked)));
    }

    #[test]
    fn derived_run_reuses_only_checkpoints_before_first_difference() {
        let cancellation = CancellationToken::default();
        let prefix = "linc $lr0 $lr0\nnop/2\n".repeat(20);
        let debuggee = load_program(&format!("{prefix}zero $lr2\nnop"));
        let store = CheckpointStore::start_run(Arc::new(debuggee), DEFAULT_CHECKPOINT_BUDGET);
        store.wait_for_outcome(&cancellation).unwrap();
        let [before_change, after_change] =
            [40, 41].map(|index| store.restore_board(index, &cancellation).unwrap());

        let source = Arc::new(SourceText::new("test.vsm", format!("{prefix}zero $lr4\nnop")));
        let derived =
            store.start_derived_run(Arc::new(Debuggee::new(source, store.debuggee().clone_inputs())));
        derived.wait_for_outcome(&cancellation).unwrap();
        assert!(Arc::ptr_eq(&derived.find_checkpoint(40).1, &before_change));
        assert!(!Arc::ptr_eq(&derived.restore_board(41, &cancellation).unwrap(), &after_change));
    }
}
