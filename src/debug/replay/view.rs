//! A read-only view of a run at one position, which is all that queries and panes need.

use crate::debug::error::CommandResult;
use crate::debug::program::debuggee::Debuggee;
use crate::debug::program::label::LocationLabel;
use crate::debug::replay::cancellation::CancellationToken;
use crate::debug::replay::checkpoint_store::{CheckpointStore, RunOutcome};
use crate::debug::replay::cursor::CursorState;
use crate::debug::replay::position::{Position, Stride};
use crate::debug::replay::replayer::Replay;
use crate::isa::{Cell, Lanes, Pe};
use crate::judge::{MismatchPattern, analyze_mismatches};
use crate::source::Diagnostic;
use std::sync::Arc;

/// A read-only run and its cursor. Cheap to clone. The background run stops when its last view is dropped.
#[derive(Clone)]
pub struct RunView {
    pub(in crate::debug) checkpoint_store: Arc<CheckpointStore>,
    pub(in crate::debug) cursor: Arc<CursorState>,
    pub(in crate::debug) focus: Pe,
    pub(in crate::debug) selection: Option<(Cell, Lanes)>,
    pub(in crate::debug) displays: Vec<LocationLabel>,
    pub(in crate::debug) cancellation: CancellationToken,
}

impl RunView {
    /// Starts the run of `debuggee` in the background, with the cursor at its start. `checkpoint_budget` is
    /// in bytes.
    pub fn start_run(debuggee: Debuggee, checkpoint_budget: usize) -> CommandResult<RunView> {
        let store = CheckpointStore::start_run(Arc::new(debuggee), checkpoint_budget);
        let cancellation = CancellationToken::default();
        Ok(RunView {
            cursor: Arc::new(CursorState::from_position(&store, Position::default(), None, &cancellation)?),
            checkpoint_store: Arc::new(store),
            focus: Pe::default(),
            selection: None,
            displays: Vec::new(),
            cancellation,
        })
    }

    /// Starts the run of a changed program, with the same focus and displays and the cursor at `position`.
    pub fn start_derived_run(&self, debuggee: Debuggee, position: Position) -> CommandResult<RunView> {
        let store = self.checkpoint_store.start_derived_run(Arc::new(debuggee));
        let cursor = Arc::new(CursorState::from_position(&store, position, None, &self.cancellation)?);
        Ok(RunView { checkpoint_store: Arc::new(store), cursor, ..self.clone() })
    }

    /// Returns a view at `position`, clamped to the position where execution halts. Clears the selection.
    pub fn with_position(&self, position: Position) -> CommandResult<RunView> {
        let cursor = CursorState::from_position(
            &self.checkpoint_store,
            position,
            Some(&self.cursor),
            &self.cancellation,
        )?;
        Ok(RunView { cursor: Arc::new(cursor), selection: None, ..self.clone() })
    }

    /// Returns a view focused on the PE `focus`. Clears the selection.
    pub fn with_focus(&self, focus: Pe) -> RunView {
        RunView { focus, selection: None, ..self.clone() }
    }

    /// A copy of the view whose long operations check `cancellation`.
    pub fn with_cancellation(&self, cancellation: &CancellationToken) -> RunView {
        RunView { cancellation: cancellation.clone(), ..self.clone() }
    }

    /// Returns a view at the end of a run with the testcase's suffix program appended. `None` if there is no
    /// suffix program, or if execution halts before the suffix.
    pub fn with_suffix_program(&self) -> CommandResult<Option<RunView>> {
        let Some(debuggee) = self.debuggee().with_suffix_program()? else { return Ok(None) };
        if self.wait_for_end_position()? != Position::from_program_end(&self.debuggee().program) {
            return Ok(None);
        }
        let end = Position::from_program_end(&debuggee.program);
        self.start_derived_run(debuggee, end).map(Some)
    }

    pub fn is_same_run(&self, other: &RunView) -> bool {
        Arc::ptr_eq(&self.checkpoint_store, &other.checkpoint_store)
    }

    pub fn debuggee(&self) -> &Debuggee {
        self.checkpoint_store.debuggee()
    }

    pub fn cursor(&self) -> &CursorState {
        &self.cursor
    }

    pub fn position(&self) -> Position {
        self.cursor.position
    }

    /// The line at the cursor. `None` at the end of the program.
    pub fn get_cursor_line(&self) -> Option<u32> {
        self.position().get_line(&self.debuggee().program)
    }

    /// The position after the cycle at the cursor.
    pub fn get_next_position(&self) -> Position {
        self.position().move_forward(&self.debuggee().program, Stride::Cycle, self.cursor.can_advance.into())
    }

    /// The position at which execution ends or halts. Waits for the background run.
    pub fn wait_for_end_position(&self) -> CommandResult<Position> {
        Ok(Position::from_statement_start(self.wait_for_outcome()?.end))
    }

    pub fn focus(&self) -> Pe {
        self.focus
    }

    /// The cell and lanes that caused the last stop.
    pub fn selection(&self) -> Option<(Cell, Lanes)> {
        self.selection
    }

    /// The locations that the `display` command has labeled.
    pub fn displays(&self) -> &[LocationLabel] {
        &self.displays
    }

    pub fn cancellation(&self) -> &CancellationToken {
        &self.cancellation
    }

    /// The final state of the run. `None` until the background run ends.
    pub fn outcome(&self) -> Option<&RunOutcome> {
        self.checkpoint_store.outcome()
    }

    pub fn wait_for_outcome(&self) -> CommandResult<&RunOutcome> {
        self.checkpoint_store.wait_for_outcome(&self.cancellation)
    }

    /// The properties that the mismatched outputs share. Empty until the run ends.
    pub fn get_mismatch_patterns(&self) -> &[MismatchPattern] {
        let (Some(outcome), Some(testcase)) = (self.outcome(), &self.debuggee().testcase) else { return &[] };
        let Some(verdict) = &outcome.verdict else { return &[] };
        outcome.patterns.get_or_init(|| analyze_mismatches(verdict, testcase, Some(&self.debuggee().program)))
    }

    /// The completed fraction of the background run, from 0 to 1.
    pub fn get_run_progress(&self) -> f64 {
        self.checkpoint_store.get_run_progress()
    }

    pub fn count_checkpoint_bytes(&self) -> usize {
        self.checkpoint_store.count_bytes()
    }

    /// The diagnostic for a halt before the end of the program. `None` until the background run ends.
    pub fn get_halt_diagnostic(&self) -> Option<Diagnostic> {
        let debuggee = self.debuggee();
        match self.outcome()?.halt {
            Some(halt) => Some(halt.diagnostic(&debuggee.program)),
            None => debuggee.find_blocking_error().cloned(),
        }
    }

    /// A replay that starts with the board at the cursor.
    pub fn start_replay(&self) -> Replay<'_> {
        let cached = (self.position().statement, Arc::clone(&self.cursor.before_step));
        Replay::new(&self.checkpoint_store, &self.cancellation, cached)
    }
}
