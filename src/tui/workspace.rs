//! All user interface state except the prompt. It observes console commands and executes view commands.

use super::action::Action;
use super::canvas::{Canvas, FrameLayout};
use super::editor::EditTarget;
use super::geometry::wrap_index;
use super::overlay::{EditPreview, HistoryChart, Overlay, OverlayContent};
use super::playback::Playback;
use super::screen::{Effect, Problem, Screens};
use super::shared_state::{SharedState, find_matching_line};
use super::status_bar::{self, StatusMessage};
use super::text::wrap_paragraph;
use super::view::MoveList;
use super::{header, svg, text_export, theme};
use crate::console::ConsoleError;
use crate::console::commands::diff::compare_with_baseline;
use crate::console::{
    BoardMode, Command, CommandOutput, Console, DiffOutput, Frontend, InspectionOutput, NavigationCommand,
    NavigationOutput, OptimizationOutput, ProvenanceCommand, ProvenanceOutput, Screen, ViewCommand,
    ViewOutput, write_output_file,
};
use crate::debug::{
    CommandError, CommandResult, LocationLabel, MoveKind, Position, RunVerdict, Session, StopEvent,
    StopReason, get_first_cell,
};
use crate::format::{format_history_list, format_stop_reason, format_suspect};
use crate::isa::{Cell, Lanes};
use crate::number::ValueType;
use crate::source::escape_controls;
use itertools::Itertools;
use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Modifier};

/// Minimum terminal size, as (columns, rows).
const MIN_SIZE: (u16, u16) = (80, 24);
const DEFAULT_SIZE: (u16, u16) = (100, 30);

pub struct Workspace {
    screens: Screens,
    shared: SharedState,
    message: Option<StatusMessage>,
    overlay: Option<Overlay>,
    pub(super) playback: Playback,
    /// The terminal size, as (columns, rows).
    pub(super) size: (u16, u16),
    /// The geometry of the last frame.
    pub(super) frame_layout: FrameLayout,
    /// The target of a pending `edit` command. The event loop takes the value and runs the editor.
    pub(super) edit_target: Option<EditTarget>,
    /// A command that recomputes a result which a reload discarded. `App` takes it and queues it.
    pub(super) follow_up: Option<Command>,
    /// Whether this is batch mode: output goes to a stream, not an overlay, and frames wait for the run to
    /// end.
    is_batch: bool,
}

impl Workspace {
    pub fn new(session: &Session) -> Workspace {
        Workspace {
            screens: Screens::default(),
            shared: SharedState::new(session),
            message: None,
            overlay: None,
            playback: Playback::default(),
            size: DEFAULT_SIZE,
            frame_layout: FrameLayout::default(),
            edit_target: None,
            follow_up: None,
            is_batch: false,
        }
    }

    pub fn new_batch(session: &Session) -> Workspace {
        Workspace { is_batch: true, ..Workspace::new(session) }
    }

    pub fn set_color_enabled(&mut self, has_color: bool) {
        self.shared.has_color = has_color;
    }

    pub(super) fn active_screen(&self) -> Screen {
        self.screens.active
    }

    pub(super) fn has_overlay(&self) -> bool {
        self.overlay.is_some()
    }

    pub(super) fn get_selected_line(&self, console: &Console) -> u32 {
        self.shared.to_view(console).selected_line
    }

    pub(super) fn get_selected_cell(&mut self, console: &Console) -> Option<(Cell, Lanes)> {
        self.screens.get_active_mut().get_selected_cell(&self.shared.to_view(console))
    }

    pub(super) fn value_type(&self) -> Option<ValueType> {
        self.shared.value_type
    }

    /// Shows `text` in the status bar until the next key.
    pub(super) fn show_message(&mut self, text: &str, is_error: bool) {
        self.message = Some(StatusMessage::new(text, is_error));
    }

    /// Shows `lines` in the status bar if they fit, and otherwise in an overlay.
    pub(super) fn show_output(&mut self, lines: Vec<String>, is_error: bool) {
        self.overlay = None;
        self.message = match &lines[..] {
            [line] => Some(StatusMessage::new(line, is_error))
                .filter(|message| self.is_batch || message.fits_width(self.size.0)),
            _ => None,
        };
        if self.message.is_none() && !lines.is_empty() && !self.is_batch {
            self.overlay = Some(Overlay::new(OverlayContent::Output { lines, is_error }));
        }
    }

    /// Finishes the computation of the lower bound, if the active screen shows it.
    pub(super) fn wait_for_lower_bound(&self, console: &Console) {
        if self.screens.active == Screen::Timeline {
            self.shared.lower_bound.wait_for_result(&console.session);
        }
    }

    /// Whether the baseline comparison is needed: on the Diff screen, or if a completed run has mismatches.
    pub(super) fn needs_comparison(&self, console: &Console) -> bool {
        let has_mismatch = |verdict: RunVerdict| verdict.mismatch_count > 0 && verdict.halt_line.is_none();
        self.screens.active == Screen::Diff || console.session.get_verdict().is_some_and(has_mismatch)
    }

    /// Shows the suspect line below the current message. `error` is the message of a failed comparison.
    pub(super) fn show_comparison(&mut self, console: &Console, error: Option<String>) {
        self.screens.diff.error = error;
        if let Some(suspect) = self.shared.to_view(console).describe_suspect()
            && self.screens.active != Screen::Diff
        {
            let message = self.message.take().unwrap_or_else(|| StatusMessage::new("", false));
            self.message = Some(message.with_alert(&format!("D goes to the suspect: {suspect}")));
        }
    }

    /// Clears the message, and scrolls or closes the overlay. Returns whether `action` was consumed.
    pub(super) fn intercept_action(&mut self, action: Action) -> bool {
        self.message = None;
        let scrolled_rows = self.count_scrolled_rows(action);
        let Some(overlay) = &mut self.overlay else { return false };
        if let Some(row_count) = scrolled_rows {
            overlay.scroll_by(row_count);
            return true;
        }
        if overlay.as_preview().is_some() && matches!(action, Action::Apply | Action::PreviewFix) {
            return false;
        }
        self.overlay = None;
        matches!(action, Action::Escape | Action::Enter | Action::Help | Action::Return | Action::Quit)
    }

    /// Dispatches `action` to the screens, and returns the console commands to queue.
    pub(super) fn handle_action(&mut self, action: Action, console: &Console) -> Vec<Command> {
        match action {
            Action::Screen(screen) => self.screens.active = screen,
            Action::Return if self.screens.pop_screen() => {}
            Action::Return => return vec![NavigationCommand::Back.into()],
            Action::Help => self.overlay = Some(Overlay::new(OverlayContent::Help(self.screens.active))),
            Action::PreviewFix => self.preview_next_fix(console),
            Action::Apply => {
                match self
                    .overlay
                    .take()
                    .as_ref()
                    .and_then(Overlay::as_preview)
                    .map(|preview| preview.apply.clone())
                {
                    Some(Ok(command)) => return vec![command],
                    Some(Err(reason)) => self.show_message(&reason, true),
                    None => {
                        self.show_message("a applies a previewed change; f, J, v and O preview one", false)
                    }
                }
            }
            Action::NextType(offset) => self.cycle_value_type(offset),
            Action::SearchAgain(offset) => match self.select_match(console, offset) {
                Ok(text) => self.show_message(&text, false),
                Err(error) => self.show_message(&error.to_string(), true),
            },
            _ => {
                let action = self.count_scrolled_rows(action).map_or(action, Action::Vertical);
                let effects =
                    self.screens.get_active_mut().handle_action(&self.shared.to_view(console), action);
                return effects.into_iter().flat_map(|effect| self.apply_effect(effect, console)).collect();
            }
        }
        Vec::new()
    }

    /// Draws into `canvas`, and returns the area of the status bar. `None` if the canvas is too small.
    pub(super) fn draw(&mut self, console: &Console, canvas: &mut Canvas) -> Option<Rect> {
        let area = canvas.buffer.area;
        if area.width < MIN_SIZE.0 || area.height < MIN_SIZE.1 {
            let text = format!(
                "vsmdb needs {}×{}, and this terminal is {}×{}. Enlarge it, or press q.",
                MIN_SIZE.0, MIN_SIZE.1, area.width, area.height
            );
            canvas.draw_lines(area, wrap_paragraph(&text, theme::PLAIN, area.width.into()));
            return None;
        }
        let [top, body, bottom] =
            Layout::vertical([Length(header::HEIGHT), Fill(1), Length(status_bar::HEIGHT)]).areas(area);
        let (view, active_screen) = (self.shared.to_view(console), self.screens.active);
        header::draw_header(&view, canvas, top, active_screen, &self.playback);
        let screen = self.screens.get_active_mut();
        screen.draw(&view, canvas, body);
        if let Some(overlay) = &mut self.overlay {
            overlay.draw(canvas, body);
        }
        let status = if self.message.is_none() { screen.format_status(&view) } else { Vec::new() };
        status_bar::draw_status_bar(canvas, bottom, active_screen, self.message.as_ref(), status);
        Some(bottom)
    }

    /// Removes the colors from `buffer` if `NO_COLOR` is non-empty. Gray text becomes dim.
    pub(super) fn apply_color_preference(&self, buffer: &mut Buffer) {
        if self.shared.has_color {
            return;
        }
        for cell in &mut buffer.content {
            cell.modifier.set(Modifier::DIM, cell.fg == theme::DIM_COLOR);
            cell.fg = Color::Reset;
            cell.bg = Color::Reset;
        }
    }

    fn count_scrolled_rows(&self, action: Action) -> Option<i32> {
        let page_height = self.frame_layout.page_height.max(1) as i32;
        match action {
            Action::Vertical(row_count) => Some(row_count),
            Action::Page(page_count) => Some(i32::from(page_count) * page_height),
            Action::HalfPage(count) => Some(i32::from(count) * (page_height / 2).max(1)),
            _ => None,
        }
    }

    fn apply_effect(&mut self, effect: Effect, console: &Console) -> Vec<Command> {
        match effect {
            Effect::Run(command) => return vec![command],
            Effect::Return => return self.handle_action(Action::Return, console),
            Effect::ShowScreen(screen) => self.screens.active = screen,
            Effect::ShowStatus(text) => self.show_message(text, false),
            Effect::SelectLine(line) => self.shared.selected_line = Some(line),
            Effect::ResetSelection => {
                self.shared.selected_line = None;
                self.shared.search_text = None;
                self.shared.moves = None;
                self.screens.timeline.set_selection(None);
            }
        }
        Vec::new()
    }

    /// Cycles the display type by `offset`, for the focused memory pane or else for all values.
    fn cycle_value_type(&mut self, offset: i8) {
        let choices: Vec<Option<ValueType>> = std::iter::once(None).chain(ValueType::ALL.map(Some)).collect();
        let pane_type =
            self.screens.debug.get_pane_type_mut().filter(|_| self.screens.active == Screen::Debug);
        let value_type = pane_type.unwrap_or(&mut self.shared.value_type);
        let index = choices.iter().position(|choice| choice == value_type).unwrap_or(0);
        *value_type = choices[wrap_index(index, offset, choices.len())];
        let name =
            value_type.map_or("the type that the writer or the testcase gave each word", ValueType::get_name);
        self.show_message(&format!("values are shown as {name}"), false);
    }

    /// Previews the first fix of the displayed problem, or the next fix if a fix preview is already open.
    fn preview_next_fix(&mut self, console: &Console) {
        let current_index =
            self.overlay.as_ref().and_then(Overlay::as_preview).and_then(|preview| preview.fix_index);
        let diagnostic = Problem::select(&self.shared.to_view(console)).into_diagnostic();
        let fix_index = current_index.map_or(0, |index| index + 1);
        let preview =
            diagnostic.and_then(|diagnostic| EditPreview::from_fix(&console.session, &diagnostic, fix_index));
        self.overlay = preview.map(|preview| Overlay::new(OverlayContent::Preview(preview)));
        if self.overlay.is_none() {
            self.show_message("there is no fix to preview", false);
        }
    }

    fn select_source_line(&mut self, line: u32) {
        self.screens.active = Screen::Debug;
        self.screens.debug.focus_source();
        self.shared.selected_line = Some(line);
    }

    /// Selects the next search match (the previous if `offset` is negative), and returns its line as text.
    fn select_match(&mut self, console: &Console, offset: i8) -> CommandResult<String> {
        let line = find_matching_line(&self.shared.to_view(console), offset)?;
        self.select_source_line(line);
        let debuggee = console.session.debuggee();
        Ok(format!("{line}: {}", debuggee.format_source_excerpt(debuggee.source.line_span(line))))
    }

    fn pin_location(
        &mut self,
        console: &mut Console,
        pane_index: usize,
        label: &LocationLabel,
    ) -> CommandResult<()> {
        let (cell, _) = get_first_cell(&console.session, &label.location);
        if !self.screens.debug.pin_cell(pane_index, cell, label.value_type) {
            return Err(ConsoleError::UnknownPane { pane_count: 4 }.into());
        }
        self.screens.active = Screen::Debug;
        console.session.set_focus(label.location.scope);
        Ok(())
    }

    fn find_edit_target(&self, console: &Console) -> CommandResult<EditTarget> {
        if self.is_batch {
            return Err(ConsoleError::NoTerminal.into());
        }
        let (files, source) = (console.session.source_files(), &console.session.debuggee().source);
        let selected_line = self.get_selected_line(console);
        let path = files.find_program_path(source, selected_line).ok_or(CommandError::NoSourceFile)?;
        let line = match files.generator {
            Some(_) => {
                let origin = source.find_origin(selected_line);
                origin
                    .filter(|origin| same_file::is_same_file(origin.file.path(), path).unwrap_or(false))
                    .map(|origin| origin.line)
            }
            None => Some(source.locate_line(selected_line).line),
        };
        Ok(EditTarget { path: path.to_owned(), line })
    }

    /// Renders a frame of `size` (default: the terminal size) for `frame` and `screenshot`.
    fn capture_frame(&mut self, console: &mut Console, size: Option<(u16, u16)>) -> CommandResult<Buffer> {
        if self.is_batch {
            console.session.wait_for_outcome()?;
            self.wait_for_lower_bound(console);
            if self.needs_comparison(console) && console.session.get_baseline().is_some() {
                self.screens.diff.error = compare_with_baseline(console).err().map(|error| error.to_string());
            }
        }
        let (columns, rows) = size.unwrap_or(self.size);
        let mut buffer = Buffer::empty(Rect::new(0, 0, columns, rows));
        self.draw(console, &mut Canvas::new(&mut buffer));
        self.apply_color_preference(&mut buffer);
        Ok(buffer)
    }

    /// Updates the screens for `stop`, after `command` has moved the cursor or rerun the program.
    fn follow_stop(&mut self, command: &Command, stop: &StopEvent, console: &Console) {
        let (session, debuggee) = (&console.session, console.session.debuggee());
        let opens_write = matches!(
            command,
            Command::Provenance(ProvenanceCommand::FollowRow(_))
                | Command::Navigation(NavigationCommand::LastWrite { .. })
        );
        match stop.kind {
            MoveKind::Jump => self.screens.record_jump(),
            MoveKind::Step if opens_write => self.screens.push_screen(Screen::Debug),
            MoveKind::Step | MoveKind::Return | MoveKind::NewRun => {}
        }
        if stop.kind == MoveKind::Return {
            self.screens.return_from_jump();
        } else if stop.kind == MoveKind::NewRun && self.screens.active == Screen::Why && !self.is_batch {
            self.follow_up = self.screens.why.request_refresh();
        } else if opens_write || self.screens.active == Screen::Why {
            self.screens.active = Screen::Debug;
        }
        if stop.kind == MoveKind::NewRun {
            self.screens.diff.error = None;
            let selected_line = self.shared.selected_line.filter(|_| self.screens.timeline.has_selection());
            let position = selected_line
                .map(|line| Position::from_statement_start(debuggee.find_statement_at_line(line)));
            self.screens.timeline.set_selection(position);
        } else {
            self.shared.selected_line = None;
            self.screens.timeline.set_selection(None);
            self.screens.diff.follow_cursor();
            self.screens.debug.follow_cursor(session.selection().map(|(cell, _)| cell));
        }
        if !stop.reasons.is_empty() || !session.cursor().can_advance {
            self.playback.pause();
        }
        // The stop reason never opens an overlay, which would cover the stop location. On the Debug screen,
        // the Problems pane explains a hazard.
        let is_debug_screen = self.screens.active == Screen::Debug;
        let reasons = stop
            .reasons
            .iter()
            .filter(|reason| !(is_debug_screen && matches!(reason, StopReason::Hazard(_))));
        let text = reasons.map(|reason| format_stop_reason(reason, debuggee)).join("; ");
        self.overlay = None;
        self.message = (!text.is_empty()).then(|| StatusMessage::new(&text, false));
    }
}

impl Frontend for Workspace {
    fn execute_view_command(
        &mut self,
        command: &ViewCommand,
        console: &mut Console,
    ) -> CommandResult<ViewOutput> {
        let mut lines = Vec::new();
        match command {
            ViewCommand::Screen(screen, zoom) => {
                self.screens.active = *screen;
                if let Some(zoom) = zoom {
                    self.screens.set_zoom(*zoom);
                }
            }
            ViewCommand::Pane(pane_index, location) => {
                let label = location.resolve_label(&console.session)?;
                self.pin_location(console, *pane_index, &label)?;
            }
            ViewCommand::BoardLocation(location) => {
                location.resolve_cell(&console.session)?;
                let mode = BoardMode::Value(Some(location.resolve_label(&console.session)?));
                return self.execute_view_command(&ViewCommand::Board(mode), console);
            }
            ViewCommand::Type(value_type) => self.shared.value_type = *value_type,
            ViewCommand::Board(mode) => {
                self.screens.board.set_mode(mode.clone());
                self.screens.active = Screen::Board;
            }
            ViewCommand::Find(text) => {
                self.shared.search_text = Some(text.clone());
                lines.push(self.select_match(console, 0)?);
            }
            ViewCommand::Speed(speed) => self.playback.set_speed(*speed),
            ViewCommand::Frame(size) => {
                lines = text_export::export_text(&self.capture_frame(console, *size)?);
                if self.is_batch {
                    return Ok(ViewOutput(lines));
                }
            }
            ViewCommand::Screenshot { path, size, force } => {
                let document = svg::export_svg(&self.capture_frame(console, *size)?);
                write_output_file(path, document, |old_contents| {
                    *force || old_contents.starts_with(svg::HEADER)
                })?;
                lines.push(format!("wrote {}", escape_controls(&path.to_string_lossy())));
                if self.is_batch {
                    return Ok(ViewOutput(lines));
                }
            }
            ViewCommand::Edit => self.edit_target = Some(self.find_edit_target(console)?),
        }
        self.show_output(lines.clone(), false);
        Ok(ViewOutput(lines))
    }

    fn observe_command(&mut self, command: &Command, output: &CommandOutput, console: &Console) {
        self.shared.update_run(&console.session);
        if let Some(stop) = output.as_stop_event() {
            self.follow_stop(command, stop, console);
        } else {
            self.show_output(Vec::new(), false);
        }
        match output {
            CommandOutput::Diff(DiffOutput::Cause { diff, index, .. })
                if self.screens.active != Screen::Diff =>
            {
                let cause_count = diff.comparison.diff().causes.len();
                let text = self.shared.to_view(console).describe_suspect().unwrap_or_default();
                self.show_message(&format!("cause {} of {cause_count}: {text}", index + 1), false);
            }
            CommandOutput::Diff(DiffOutput::Suspect { suspects, index, .. }) => {
                let text = format_suspect(&suspects[*index], &console.session.debuggee().source);
                self.show_message(&format!("suspect {} of {}: {text}", index + 1, suspects.len()), false);
            }
            _ if output.as_stop_event().is_some() => {}
            CommandOutput::Optimization(OptimizationOutput::Preview(proposal))
                if !self.is_batch && !proposal.edits.is_empty() =>
            {
                let preview = EditPreview::from_proposal(&console.session, proposal);
                self.overlay = Some(Overlay::new(OverlayContent::Preview(preview)));
            }
            CommandOutput::Optimization(OptimizationOutput::Moves(expression, targets)) => {
                self.shared.moves = Some(MoveList { expression: *expression, targets: targets.clone() });
                self.select_source_line(expression.line);
            }
            CommandOutput::Diff(DiffOutput::Comparison(_)) => self.screens.push_screen(Screen::Diff),
            CommandOutput::Provenance(ProvenanceOutput::Tree(tree)) => {
                self.screens.why.set_tree(tree);
                self.screens.push_screen(Screen::Why);
            }
            CommandOutput::Navigation(NavigationOutput::Focus(_)) => {}
            CommandOutput::Navigation(NavigationOutput::Listing { selected_line, .. }) => {
                self.select_source_line(*selected_line);
            }
            CommandOutput::Inspection(InspectionOutput::Tensor { id, .. }) => {
                self.screens.tensors.tensor_id = Some(*id);
                self.screens.active = Screen::Tensors;
            }
            CommandOutput::Inspection(InspectionOutput::History(history))
                if !self.is_batch
                    && let Some(chart) = HistoryChart::new(history.to_series()) =>
            {
                let lines = format_history_list(history, &console.session);
                self.overlay = Some(Overlay::new(OverlayContent::History { chart, lines }));
            }
            _ => self.show_output(output.to_lines(console), false),
        }
    }
}
