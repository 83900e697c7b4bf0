//! A debugging session: the cursor, the focus and the breakpoints.

use crate::debug::baseline::{Baseline, BaselineOrigin};
use crate::debug::breakpoint::list::BreakpointList;
use crate::debug::breakpoint::search::{BreakpointSearch, BreakpointStop, SearchRange};
use crate::debug::error::{CommandError, CommandResult};
use crate::debug::navigation::{self, JumpDestination};
use crate::debug::program::debuggee::{Debuggee, RunInputs};
use crate::debug::program::edit::{FileBackup, ProgramEdit};
use crate::debug::program::error::LoadError;
use crate::debug::program::label::LocationLabel;
use crate::debug::program::line_map::LineMap;
use crate::debug::program::loader::{Loader, build_next_version};
use crate::debug::program::patch::{Patch, PatchKind};
use crate::debug::program::source_files::SourceFiles;
use crate::debug::reload_summary::{PreviousRun, ReloadSummary, RerunCause};
use crate::debug::replay::anchor::{LineAnchor, map_position};
use crate::debug::replay::cancellation::CancellationToken;
use crate::debug::replay::checkpoint_store::DEFAULT_CHECKPOINT_BUDGET;
use crate::debug::replay::position::{JumpTarget, Position, Stride, TimeDirection};
use crate::debug::replay::view::RunView;
use crate::debug::stop::{MoveKind, StopEvent, StopReason};
use crate::debug::verdict::RunVerdict;
use crate::isa::{Cell, Cycle, Direction, Lanes, Pe, Scope, Tag};
use crate::judge::Testcase;
use crate::source::{SourceText, escape_controls};
use crate::syntax::parse_source_text;
use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;

/// The files and options with which a session is opened.
#[derive(Clone)]
pub struct SessionConfig {
    pub files: SourceFiles,
    /// The program's source text, used if `files` has no program path.
    pub source: Option<SourceText>,
    /// `inputs.testcase` is used if `files.testcase` is `None`.
    pub inputs: RunInputs,
    /// The limit on the memory of checkpoints, in bytes.
    pub checkpoint_budget: usize,
}

impl Default for SessionConfig {
    fn default() -> SessionConfig {
        SessionConfig {
            files: SourceFiles::default(),
            source: None,
            inputs: RunInputs::default(),
            checkpoint_budget: DEFAULT_CHECKPOINT_BUDGET,
        }
    }
}

/// A debugging session. Cloning is cheap, so a slow command can run on a copy while the UI renders the
/// original. Dereferences to the read-only `RunView`.
#[derive(Clone)]
pub struct Session {
    view: RunView,
    loader: Loader,
    breakpoints: BreakpointList,
    /// The cursor and the focus before each jump.
    jump_stack: Vec<(Position, Pe)>,
    /// Whether a breakpoint caused the last stop.
    is_at_breakpoint: bool,
    watched_access: Option<Direction>,
    /// The ordinal of the output element that the `mismatch` command last selected.
    last_mismatch: Option<usize>,
    /// The position from which `clock` measures.
    mark: Position,
    previous_run: Option<PreviousRun>,
    baseline: Option<Baseline>,
    undo_stack: Vec<UndoEntry>,
}

/// A change that `undo` can revert.
#[derive(Clone)]
enum UndoEntry {
    /// A what-if, which is the last entry in the debuggee's patch list.
    Patch,
    FileEdit(FileBackup),
    /// An edit of an in-memory program. Holds the source text from before the edit.
    TextEdit(Arc<SourceText>),
}

impl Deref for Session {
    type Target = RunView;

    fn deref(&self) -> &RunView {
        &self.view
    }
}

/// Construction and state.
impl Session {
    /// Creates a session for the in-memory program `source`, with an optional `testcase`.
    pub fn new(source: SourceText, testcase: Option<Testcase>) -> CommandResult<Session> {
        let inputs = RunInputs { testcase: testcase.map(Arc::new), ..RunInputs::default() };
        Session::open(SessionConfig { source: Some(source), inputs, ..SessionConfig::default() })
    }

    pub fn open(config: SessionConfig) -> CommandResult<Session> {
        let (loader, debuggee) = Loader::load(config.files, config.source, config.inputs)?;
        Ok(Session {
            view: RunView::start_run(debuggee, config.checkpoint_budget)?,
            loader,
            breakpoints: BreakpointList::default(),
            jump_stack: Vec::new(),
            is_at_breakpoint: false,
            watched_access: None,
            last_mismatch: None,
            mark: Position::default(),
            previous_run: None,
            baseline: None,
            undo_stack: Vec::new(),
        })
    }

    pub fn view(&self) -> &RunView {
        &self.view
    }

    /// The kind of access at which a watchpoint stopped the cursor, if one did.
    pub fn watched_access(&self) -> Option<Direction> {
        self.watched_access.filter(|_| self.is_at_breakpoint)
    }

    pub fn source_files(&self) -> &SourceFiles {
        self.loader.files()
    }

    /// The error of the last reload, if it failed and the run is therefore stale.
    pub fn stale_reason(&self) -> Option<&LoadError> {
        self.loader.stale_reason()
    }

    /// The error of loading the implicit testcase, which was found next to the program.
    pub fn testcase_error(&self) -> Option<&LoadError> {
        self.loader.testcase_error()
    }

    /// Whether a file has been modified since it was last read.
    pub fn is_outdated(&self) -> bool {
        self.loader.is_outdated()
    }

    /// Returns the verdict. `None` without a testcase, before the background run ends, or if the run is
    /// stale.
    pub fn get_verdict(&self) -> Option<RunVerdict> {
        RunVerdict::from_run(&self.view).filter(|_| self.stale_reason().is_none())
    }

    pub fn breakpoints(&self) -> &BreakpointList {
        &self.breakpoints
    }

    pub fn breakpoints_mut(&mut self) -> &mut BreakpointList {
        &mut self.breakpoints
    }

    pub fn displays_mut(&mut self) -> &mut Vec<LocationLabel> {
        &mut self.view.displays
    }

    /// The position from which `clock` measures.
    pub fn mark(&self) -> Position {
        self.mark
    }

    /// Moves the mark to the cursor.
    pub fn set_mark(&mut self) {
        self.mark = self.position();
    }

    /// Moves the focus to `scope`. Levels that `scope` omits keep their current coordinates.
    pub fn set_focus(&mut self, scope: Scope) {
        self.view = self.view.with_focus(scope.resolve_pe(self.focus()));
    }

    /// Replaces the session's cancellation token, and returns a clone that cancels the running command.
    pub fn renew_cancellation_token(&mut self) -> CancellationToken {
        self.view.cancellation = CancellationToken::default();
        self.view.cancellation.clone()
    }

    /// Returns the baseline, whose view shares the session's cancellation token.
    pub fn get_baseline(&self) -> Option<Baseline> {
        let Baseline { view, origin } = self.baseline.as_ref()?;
        Some(Baseline { view: view.with_cancellation(self.cancellation()), origin: *origin })
    }

    /// Makes `source` the baseline until [`clear_baseline`](Self::clear_baseline).
    pub fn pin_baseline(&mut self, source: Arc<SourceText>) -> CommandResult<()> {
        self.baseline = Some(Baseline::from_source(source, BaselineOrigin::Pinned, &self.view)?);
        Ok(())
    }

    /// Drops the baseline. The next change of an accepted version makes that version the baseline.
    pub fn clear_baseline(&mut self) {
        self.baseline = None;
    }
}

/// Cursor movement. Each method stops early if execution halts.
impl Session {
    /// Moves by `count` strides, ignoring breakpoints.
    pub fn step_cursor(
        &mut self,
        direction: TimeDirection,
        stride: Stride,
        count: u64,
    ) -> CommandResult<StopEvent> {
        let program = &self.debuggee().program;
        let position = match direction {
            TimeDirection::Forward => self.position().move_forward(program, stride, count),
            TimeDirection::Backward => self.position().move_backward(program, stride, count),
        };
        self.seek_position(position)?;
        Ok(self.report_stop(MoveKind::Step, Vec::new()))
    }

    /// Moves to the nearest breakpoint in `direction`, or else to the end or the start.
    pub fn resume_execution(&mut self, direction: TimeDirection) -> CommandResult<StopEvent> {
        let end = Position::from_program_end(&self.debuggee().program);
        let (range, fallback) = match direction {
            TimeDirection::Forward => (self.get_forward_range(end), end),
            TimeDirection::Backward => {
                (SearchRange::Backward { before: self.position() }, Position::default())
            }
        };
        self.run_to_breakpoint(range, fallback)
    }

    /// Moves to the first breakpoint of the run, or else to the end.
    pub fn restart_execution(&mut self) -> CommandResult<StopEvent> {
        let end = Position::from_program_end(&self.debuggee().program);
        let range = SearchRange::Forward { after: None, limit: end };
        self.run_to_breakpoint(range, end)
    }

    /// Moves forward to `line`, or to a breakpoint before it.
    pub fn run_until_line(&mut self, line: u32) -> CommandResult<StopEvent> {
        let limit = navigation::resolve_target(self.debuggee(), JumpTarget::Line(line))?;
        if limit <= self.position() {
            return Err(CommandError::LineNotAhead(self.debuggee().source.format_line(line)));
        }
        self.run_to_breakpoint(self.get_forward_range(limit), limit)
    }

    /// Moves the cursor `cycle_count` cycles forward, stopping early at a breakpoint.
    pub fn play_cycles(&mut self, cycle_count: u64) -> CommandResult<StopEvent> {
        let limit = self.position().move_forward(&self.debuggee().program, Stride::Cycle, cycle_count);
        let stop = self.stop_at_breakpoint(self.get_forward_range(limit))?;
        stop.map_or_else(|| self.step_cursor(TimeDirection::Forward, Stride::Cycle, cycle_count), Ok)
    }

    pub fn goto_target(&mut self, target: JumpTarget) -> CommandResult<StopEvent> {
        self.jump_to(navigation::resolve_target(self.debuggee(), target)?.into())
    }

    /// Moves the cursor to the next hazard. Returns `None` if the program has no hazard.
    pub fn goto_next_hazard(&mut self) -> CommandResult<Option<StopEvent>> {
        navigation::find_next_hazard(&self.view).map(|destination| self.jump_to(destination)).transpose()
    }

    /// Moves to the last write of the next mismatched output. `None` if every output matches.
    pub fn goto_next_mismatch(&mut self) -> CommandResult<Option<StopEvent>> {
        let Some((destination, element)) = navigation::find_next_mismatch(&self.view, self.last_mismatch)?
        else {
            return Ok(None);
        };
        let stop = self.jump_to(destination)?;
        self.last_mismatch = Some(element);
        Ok(Some(stop))
    }

    /// Moves to the last write to `lanes` of `cell` before `end`.
    pub fn goto_last_write(&mut self, cell: Cell, lanes: Lanes, end: Position) -> CommandResult<StopEvent> {
        self.jump_to(navigation::find_last_write(&self.view, cell, lanes, end)?)
    }

    /// Moves to `destination`, and pushes the current position for [`jump_back`](Self::jump_back).
    pub fn jump_to(&mut self, destination: JumpDestination) -> CommandResult<StopEvent> {
        self.jump_with_focus(destination, None)
    }

    /// Jumps to `destination` and sets `focus`, if given. `destination.selection` overrides `focus` at the
    /// hierarchy levels of the selected memory.
    fn jump_with_focus(
        &mut self,
        destination: JumpDestination,
        focus: Option<Pe>,
    ) -> CommandResult<StopEvent> {
        let origin = (self.position(), self.focus());
        self.seek_position(destination.position)?;
        self.view.focus = focus.unwrap_or(self.focus());
        if let Some((cell, _)) = destination.selection {
            self.set_focus(cell.get_scope());
            self.view.selection = destination.selection;
        }
        if origin == (self.position(), self.focus()) {
            return Ok(self.report_stop(MoveKind::Step, destination.reasons));
        }
        self.jump_stack.push(origin);
        Ok(self.report_stop(MoveKind::Jump, destination.reasons))
    }

    /// Restores the cursor and the focus from before the last jump.
    pub fn jump_back(&mut self) -> CommandResult<StopEvent> {
        let &(position, focus) = self.jump_stack.last().ok_or(CommandError::EmptyJumpStack)?;
        self.seek_position(position)?;
        self.jump_stack.pop();
        self.view.focus = focus;
        Ok(self.report_stop(MoveKind::Return, Vec::new()))
    }

    /// Clears the selected value, which caused the last stop.
    pub fn clear_selection(&mut self) {
        self.view.selection = None;
    }

    fn seek_position(&mut self, position: Position) -> CommandResult<()> {
        self.view = self.view.with_position(position)?;
        self.is_at_breakpoint = false;
        Ok(())
    }

    /// Returns the search range from the cursor to `limit`. The initial position has had no breakpoint check,
    /// so it is included unless a breakpoint has already stopped there.
    fn get_forward_range(&self, limit: Position) -> SearchRange {
        let is_checked = self.position() != Position::default() || self.is_at_breakpoint;
        SearchRange::Forward { after: is_checked.then_some(self.position()), limit }
    }

    /// Moves the cursor to the first breakpoint stop in `range`, or to `fallback` if there is none.
    fn run_to_breakpoint(&mut self, range: SearchRange, fallback: Position) -> CommandResult<StopEvent> {
        self.stop_at_breakpoint(range)?.map_or_else(|| self.jump_to(fallback.into()), Ok)
    }

    /// Jumps to the nearest stop in `range`, if there is one.
    fn stop_at_breakpoint(&mut self, range: SearchRange) -> CommandResult<Option<StopEvent>> {
        // The counts are updated in a copy, so that a cancelled search changes nothing.
        let mut breakpoints = self.breakpoints.clone();
        let stop =
            BreakpointSearch::new(&self.view, &self.breakpoints)?.find_stop(range, &mut breakpoints)?;
        let event = stop.map(|stop| self.jump_to_stop(stop)).transpose()?;
        self.breakpoints = breakpoints;
        Ok(event)
    }

    fn jump_to_stop(
        &mut self,
        BreakpointStop { position, hits }: BreakpointStop,
    ) -> CommandResult<StopEvent> {
        let selected =
            hits.iter().find_map(|hit| Some((hit.cause.get_value()?, hit.cause.get_access_direction())));
        let selection = selected.map(|(value, _)| (value.cell, value.lanes));
        let focus = hits.iter().find_map(|hit| hit.cause.get_condition_pe());
        let reasons = vec![StopReason::Breakpoints(hits)];
        let event = self.jump_with_focus(JumpDestination { position, selection, reasons }, focus)?;
        self.is_at_breakpoint = true;
        self.watched_access = selected.and_then(|(_, direction)| direction);
        Ok(event)
    }

    /// Appends the halt or the verdict to `reasons` if the cursor cannot advance.
    fn report_stop(&self, kind: MoveKind, mut reasons: Vec<StopReason>) -> StopEvent {
        if !self.cursor().can_advance {
            match self.get_halt_diagnostic() {
                Some(diagnostic) => reasons.push(StopReason::Halted(Box::new(diagnostic))),
                None => reasons.extend(self.get_verdict().map(StopReason::Finished)),
            }
        }
        StopEvent { position: self.position(), kind, reasons }
    }
}

/// Changes of the program. Each starts a new run, in which positions and breakpoints keep their lines.
impl Session {
    /// Reads the files again. On failure the current run stays, marked as stale.
    pub fn reload(&mut self) -> CommandResult<StopEvent> {
        let files = self.source_files();
        if files.programs.is_empty() && files.testcase.is_none() && files.host.loads.is_empty() {
            return Err(CommandError::NoSourceFile);
        }
        self.reload_files(RerunCause::Save)
    }

    /// Runs the program at `path` after the current ones, on the same board.
    pub fn append_program(&mut self, path: PathBuf) -> CommandResult<StopEvent> {
        if self.source_files().programs.is_empty() {
            return Err(CommandError::NoSourceFile);
        }
        self.reconfigure_loader(|loader| loader.append_program(path))
    }

    /// Makes the host raise `tag` whenever a `wait` for it would stall.
    pub fn add_host_tag(&mut self, tag: Tag) -> CommandResult<StopEvent> {
        self.reconfigure_loader(|loader| loader.add_host_tag(tag))
    }

    /// Applies `change` to the loader and reloads. On failure the session is unchanged.
    fn reconfigure_loader(&mut self, change: impl FnOnce(&mut Loader)) -> CommandResult<StopEvent> {
        let mut session = self.clone();
        change(&mut session.loader);
        let stop = session.reload_files(RerunCause::Options).map_err(|error| match error {
            CommandError::Reload(reason) => CommandError::Load(reason),
            error => error,
        })?;
        *self = session;
        Ok(stop)
    }

    /// Writes the files of `--save` from the end of the run, which must be current and complete.
    pub fn write_host_outputs(&self) -> CommandResult<()> {
        let host = self.debuggee().host();
        if host.saves().is_empty() {
            return Ok(());
        }
        let outcome = self.wait_for_outcome()?;
        match (self.stale_reason(), self.get_halt_diagnostic()) {
            (Some(reason), _) => Err(CommandError::OutputsNotSaved(reason.to_string())),
            (None, Some(diagnostic)) => Err(CommandError::OutputsNotSaved(diagnostic.message)),
            (None, None) => Ok(host.write_outputs(&outcome.board)?),
        }
    }

    fn reload_files(&mut self, cause: RerunCause) -> CommandResult<StopEvent> {
        let reason = match self.loader.reload(self.view.debuggee(), self.view.cancellation()) {
            Ok((debuggee, line_map)) => {
                self.loader.set_stale_reason(None);
                match self.replace_run(debuggee, &line_map, cause) {
                    Err(CommandError::Cancelled) => LoadError::Cancelled,
                    result => return result,
                }
            }
            Err(reason) => reason,
        };
        self.loader.set_stale_reason(Some(reason.clone()));
        self.previous_run = None;
        Err(CommandError::Reload(reason))
    }

    /// Inserts a patch before the current step, and moves the cursor to the start of that step.
    pub fn insert_patch(&mut self, kind: PatchKind, command_text: &str) -> CommandResult<StopEvent> {
        let debuggee = self.debuggee();
        let (line, step_offset) = match LineAnchor::from_position(debuggee, self.position()) {
            Some(anchor) => (anchor.line, anchor.step_offset),
            None => (debuggee.source.line_count() + 1, 0),
        };
        let mut session = self.clone();
        session.seek_position(Position { cycle: Cycle::FIRST, ..self.position() })?;
        let stop = session.add_patch(line, step_offset, kind, command_text)?;
        *self = session;
        Ok(stop)
    }

    /// Releases the next `wait` for `tag` as a what-if.
    pub fn raise_tag(&mut self, tag: Tag) -> CommandResult<StopEvent> {
        let statements = &self.debuggee().program.statements()[self.position().statement..];
        let waiting = statements.iter().find(|statement| statement.get_wait_tag() == Some(tag));
        let line = waiting.ok_or(CommandError::NoWaitAhead(tag))?.line;
        self.add_patch(line, 0, PatchKind::ReleaseWait, &format!("raise {tag}"))
    }

    /// Fails if [`apply_edit`](Self::apply_edit) would refuse every edit.
    pub fn check_editable(&self) -> CommandResult<()> {
        let source = &self.debuggee().source;
        if source.is_generated() {
            Err(CommandError::EditOfGeneratedProgram)
        } else if source.parts().len() > 1 {
            Err(CommandError::EditOfSeveralPrograms)
        } else {
            Ok(())
        }
    }

    /// Writes `edit` to the program's file, and reloads it. A program without a file changes only in memory.
    pub fn apply_edit(&mut self, edit: &ProgramEdit) -> CommandResult<StopEvent> {
        self.check_editable()?;
        let source = Arc::clone(&self.debuggee().source);
        if edit.source.text() != source.text() {
            return Err(CommandError::EditOutdated);
        }
        if let Some(path) = self.source_files().programs.first() {
            // Push the entry before the reload, so that the edit can be undone even if the reload fails.
            self.undo_stack.push(UndoEntry::FileEdit(edit.write_to_file(path)?));
            return self.reload_files(RerunCause::Edit);
        }
        let stop = self.replace_source(Arc::new(edit.to_new_source()), RerunCause::Edit)?;
        self.undo_stack.push(UndoEntry::TextEdit(source));
        Ok(stop)
    }

    /// Reverts the last what-if or edit. An edit whose file has changed since is dropped instead.
    pub fn undo_change(&mut self) -> CommandResult<StopEvent> {
        let stop = match self.undo_stack.last().cloned().ok_or(CommandError::NothingToUndo)? {
            UndoEntry::Patch => {
                let mut patches = self.debuggee().patches.clone();
                patches.pop();
                self.replace_patches(patches, RerunCause::Undo)?
            }
            UndoEntry::TextEdit(source) => self.replace_source(source, RerunCause::Undo)?,
            UndoEntry::FileEdit(backup) => {
                self.undo_stack.pop();
                backup.restore_file()?;
                return self.reload_files(RerunCause::Undo);
            }
        };
        self.undo_stack.pop();
        Ok(stop)
    }

    /// Whether [`take_reload_summary`](Self::take_reload_summary) has a result, now or when the run ends.
    pub fn has_reload_summary(&self) -> bool {
        self.previous_run.is_some()
    }

    /// The summary of the last program change. It is returned once, after the new run has ended.
    pub fn take_reload_summary(&mut self) -> Option<ReloadSummary> {
        self.outcome()?;
        Some(self.previous_run.take()?.compare_with(&self.view))
    }

    fn add_patch(
        &mut self,
        line: u32,
        step_offset: u32,
        kind: PatchKind,
        command_text: &str,
    ) -> CommandResult<StopEvent> {
        let mut patches = self.debuggee().patches.clone();
        patches.push(Patch {
            line,
            step_offset,
            kind,
            command_text: escape_controls(command_text).into_owned(),
        });
        let stop = self.replace_patches(patches, RerunCause::Patch)?;
        self.undo_stack.push(UndoEntry::Patch);
        Ok(stop)
    }

    fn replace_patches(&mut self, patches: Vec<Patch>, cause: RerunCause) -> CommandResult<StopEvent> {
        self.replace_run(self.debuggee().with_patches(patches), &LineMap::default(), cause)
    }

    fn replace_source(&mut self, source: Arc<SourceText>, cause: RerunCause) -> CommandResult<StopEvent> {
        let parsed = parse_source_text(&source);
        let (debuggee, line_map) =
            build_next_version(self.debuggee(), source, parsed, self.debuggee().clone_inputs());
        self.replace_run(debuggee, &line_map, cause)
    }

    /// Replaces the run with a run of `debuggee`. On failure the session is unchanged.
    fn replace_run(
        &mut self,
        debuggee: Debuggee,
        line_map: &LineMap,
        cause: RerunCause,
    ) -> CommandResult<StopEvent> {
        self.cancellation().check_cancelled()?;
        let old = self.view.clone();
        let position = map_position(old.position(), old.debuggee(), &debuggee, line_map);
        let new = old.start_derived_run(debuggee, position)?;
        self.baseline = Baseline::select_next(self.baseline.as_ref(), &old, &new)?;
        let jump_origins = self.jump_stack.iter_mut().map(|(position, _)| position);
        for position in jump_origins.chain([&mut self.mark]) {
            *position = map_position(*position, old.debuggee(), new.debuggee(), line_map);
        }
        self.breakpoints.move_to_run(old.debuggee(), &new, line_map);
        self.previous_run = Some(PreviousRun::new(cause, &old, &new));
        self.last_mismatch = None;
        self.view = new;
        Ok(self.report_stop(MoveKind::NewRun, Vec::new()))
    }
}

#[cfg(test)]
mod tests;
