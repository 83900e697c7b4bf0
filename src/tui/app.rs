//! The interactive debugger: turns terminal events into actions and commands, and runs the commands in order.

use super::action::Action;
use super::canvas::Canvas;
use super::comparison::BackgroundComparison;
use super::editor::EditTarget;
use super::geometry::offset_pe;
use super::keys::find_action;
use super::prompt::{Prompt, PromptMode};
use super::text::{create_dim_span, create_span};
use super::worker::{FinishedCommand, RunningCommand};
use super::workspace::Workspace;
use super::{status_bar, text_export, theme};
use crate::console::{
    BreakpointCommand, Command, CommandOutput, CommandParseError, CommandQueue, Console, Frontend,
    InspectionCommand, NavigationCommand, OptimizationCommand, ProgramCommand, ScriptCommand, ViewCommand,
};
use crate::debug::{CommandError, CommandResult, JumpTarget, Session, TimeDirection, resolve_default_cell};
use crate::format::{format_command_error, format_reload_summary};
use crate::isa::{Cell, Lanes, Level, Memory, Scope};
use crate::source::escape_controls;
use crate::syntax::Location;
use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use std::sync::Arc;
use std::time::Duration;
use unicode_width::UnicodeWidthStr;

/// A command that runs longer than this is reported in the status line.
const PROGRESS_DELAY: Duration = Duration::from_millis(100);
/// Polling intervals for the files and the background run: normally, and while a reload is pending.
const POLL_INTERVAL: Duration = Duration::from_millis(20);
const RELOAD_POLL_INTERVAL: Duration = Duration::from_millis(2);
const ROWS_PER_WHEEL_STEP: i32 = 2;

/// The output of a command, or its error message.
pub type CommandReply = Result<CommandOutput, String>;

/// A request that the event loop must perform, because the event loop owns the terminal.
pub enum TerminalRequest {
    Quit,
    Suspend,
    Edit(EditTarget),
}

pub struct App {
    console: Console,
    workspace: Workspace,
    prompt: Prompt,
    queue: CommandQueue,
    running_command: Option<RunningCommand>,
    comparison: BackgroundComparison,
    terminal_request: Option<TerminalRequest>,
    /// Whether the last frame showed a background computation as unfinished.
    shows_progress: bool,
}

impl App {
    pub fn new(session: Session) -> App {
        App {
            workspace: Workspace::new(&session),
            console: Console::new(session),
            prompt: Prompt::default(),
            queue: CommandQueue::default(),
            running_command: None,
            comparison: BackgroundComparison::default(),
            terminal_request: None,
            shows_progress: true,
        }
    }

    pub fn set_color_enabled(&mut self, has_color: bool) {
        self.workspace.set_color_enabled(has_color);
    }

    pub fn console(&self) -> &Console {
        &self.console
    }

    pub fn session(&self) -> &Session {
        &self.console.session
    }

    /// Shows `text` in the status line until the next key.
    pub fn show_status(&mut self, text: impl AsRef<str>) {
        self.workspace.show_message(text.as_ref(), false);
    }

    pub(super) fn show_error(&mut self, text: impl AsRef<str>) {
        self.workspace.show_message(text.as_ref(), true);
    }

    pub fn is_idle(&self) -> bool {
        self.running_command.is_none() && self.queue.is_empty()
    }

    pub fn has_terminal_request(&self) -> bool {
        self.terminal_request.is_some()
    }

    pub(super) fn take_terminal_request(&mut self) -> Option<TerminalRequest> {
        self.terminal_request.take()
    }

    pub fn enqueue_command(&mut self, command: impl Into<Command>) {
        self.queue.push(command);
    }

    /// Starts or polls the next command. Returns `None` if the queue is empty or `timeout` expires first.
    pub fn poll_command(&mut self, timeout: Duration) -> Option<CommandReply> {
        if self.running_command.is_none() {
            if self.has_terminal_request() {
                return None;
            }
            match self.queue.pop()? {
                Command::View(command) => {
                    let result = self.workspace.execute_view_command(&command, &mut self.console);
                    self.terminal_request = self.workspace.edit_target.take().map(TerminalRequest::Edit);
                    return Some(self.finish_command(result.map(CommandOutput::View)));
                }
                command => self.running_command = Some(RunningCommand::spawn(command, self.console.clone())),
            }
        }
        let FinishedCommand { command, console, result } =
            self.running_command.as_ref()?.wait_for_result(timeout)?;
        self.running_command = None;
        self.console = console;
        if let Ok(output) = &result {
            self.workspace.observe_command(&command, output, &self.console);
            if let Some(command) = self.workspace.follow_up.take() {
                self.queue.push_front(command);
            }
        }
        Some(self.finish_command(result))
    }

    /// Finishes every command and the background run, so that the next frame is complete.
    pub fn wait_until_idle(&mut self) -> Vec<CommandReply> {
        let replies = std::iter::from_fn(|| self.poll_command(Duration::MAX)).collect();
        _ = self.console.session.wait_for_outcome();
        self.show_reload_summary();
        self.poll_comparison(Duration::MAX);
        self.workspace.wait_for_lower_bound(&self.console);
        replies
    }

    pub fn handle_event(&mut self, event: &Event) {
        match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => self.handle_key(*key),
            Event::Mouse(mouse) => self.handle_mouse(*mouse),
            Event::Resize(columns, rows) => self.workspace.size = (*columns, *rows),
            Event::Paste(text) => self.prompt.paste_text(text),
            _ => {}
        }
    }

    /// Polls the files and advances playback. Returns whether the screen may have changed.
    pub fn handle_tick(&mut self) -> bool {
        if !self.is_idle() {
            return true;
        }
        if self.console.session.is_outdated() {
            self.enqueue_command(ProgramCommand::Reload);
        } else if let Some(cycle_count) = self.workspace.playback.take_due_cycles() {
            self.enqueue_command(NavigationCommand::Play(cycle_count));
        }
        let has_summary = self.show_reload_summary();
        let has_comparison = self.poll_comparison(Duration::ZERO);
        has_summary || has_comparison || self.shows_progress
    }

    /// The event loop's input timeout before the next [tick](Self::handle_tick).
    pub(super) fn get_poll_timeout(&self) -> Duration {
        if !self.is_idle() {
            Duration::ZERO
        } else if self.console.session.has_reload_summary() || self.comparison.is_running() {
            RELOAD_POLL_INTERVAL
        } else {
            POLL_INTERVAL
        }
    }

    /// Draws a frame, and returns the position of the text cursor if the prompt is open.
    pub fn draw(&mut self, buffer: &mut Buffer) -> Option<Position> {
        self.workspace.size = (buffer.area.width, buffer.area.height);
        let was_running = self.console.session.outcome().is_none();
        let mut canvas = Canvas::new(buffer);
        if let Some(status_area) = self.workspace.draw(&self.console, &mut canvas) {
            self.draw_progress(&mut canvas, status_area);
            self.prompt.draw(&mut canvas, status_area);
        }
        self.workspace.frame_layout = canvas.layout;
        self.shows_progress = was_running || self.workspace.frame_layout.is_incomplete;
        self.workspace.apply_color_preference(buffer);
        self.workspace.frame_layout.cursor
    }

    /// Draws a frame of `columns` by `rows` cells into a new buffer.
    pub fn render(&mut self, (columns, rows): (u16, u16)) -> Buffer {
        let mut buffer = Buffer::empty(Rect::new(0, 0, columns, rows));
        self.draw(&mut buffer);
        buffer
    }

    pub fn render_text(&mut self, size: (u16, u16)) -> Vec<String> {
        text_export::export_text(&self.render(size))
    }

    fn draw_progress(&self, canvas: &mut Canvas, status_area: Rect) {
        let elapsed_time = self.running_command.as_ref().map(RunningCommand::get_elapsed_time);
        let Some(elapsed_time) = elapsed_time.filter(|&time| time > PROGRESS_DELAY) else { return };
        let spinner = ["◐", "◓", "◑", "◒"][(elapsed_time.as_millis() / 150 % 4) as usize];
        let text =
            create_span(format!("{spinner} working for {:.1} s", elapsed_time.as_secs_f64()), theme::ACCENT);
        status_bar::overwrite_rows(
            canvas,
            status_area,
            vec![vec![text, create_dim_span("   Esc interrupts")].into()],
        );
    }

    fn finish_command(&mut self, result: CommandResult<CommandOutput>) -> CommandReply {
        let error = match self.queue.finish_command(result) {
            Ok(output) => {
                if output.is_quit() {
                    self.terminal_request = Some(TerminalRequest::Quit);
                }
                return Ok(output);
            }
            Err(error) => error,
        };
        self.workspace.playback.pause();
        let lines: Vec<String> =
            format_command_error(&error).lines().map(|line| escape_controls(line).into_owned()).collect();
        match &error {
            // The Problems pane has the details of a failed reload, and an overlay would cover them.
            CommandError::Reload(_) => self.show_error(lines.first().map_or("", String::as_str)),
            CommandError::Cancelled => self.workspace.show_output(lines.clone(), false),
            _ => self.workspace.show_output(lines.clone(), true),
        }
        Err(lines.join("\n"))
    }

    /// Shows the pending reload summary. Returns whether a summary was shown.
    fn show_reload_summary(&mut self) -> bool {
        // A running command's clone of the session still has the summary, which would then be shown twice.
        if self.running_command.is_some() {
            return false;
        }
        let Some(summary) = self.console.session.take_reload_summary() else { return false };
        self.show_status(format_reload_summary(&summary, self.console.session.debuggee()));
        true
    }

    /// Starts the baseline comparison if the workspace needs it, and returns whether it finished within
    /// `timeout`. Requires that no command is running, because the command's clone of the console would
    /// discard the result.
    fn poll_comparison(&mut self, timeout: Duration) -> bool {
        self.comparison.update(&self.console, self.workspace.needs_comparison(&self.console));
        let Some(result) = self.comparison.wait_for_result(timeout) else { return false };
        if let Ok(diff) = &result {
            self.console.set_diff(Arc::clone(diff));
        }
        self.workspace.show_comparison(&self.console, result.err().map(|error| error.to_string()));
        true
    }

    fn cancel_commands(&mut self) {
        self.workspace.playback.pause();
        self.queue.clear();
        if let Some(command) = &self.running_command {
            command.cancel();
        }
    }

    fn handle_key(&mut self, key: KeyEvent) {
        match (key.code, key.modifiers) {
            (KeyCode::Char('c'), KeyModifiers::CONTROL) if self.is_idle() && !self.prompt.is_open() => {
                self.terminal_request = Some(TerminalRequest::Quit);
            }
            (KeyCode::Char('c'), KeyModifiers::CONTROL) => self.handle_key(KeyCode::Esc.into()),
            (KeyCode::Char('z'), KeyModifiers::CONTROL) => {
                self.terminal_request = Some(TerminalRequest::Suspend)
            }
            _ if self.prompt.is_open() => match self.prompt.handle_key(key, &self.console) {
                Some((PromptMode::Command, line)) => self.run_command_line(&line),
                Some((PromptMode::Search, text)) if text.is_empty() => {
                    self.handle_action(Action::SearchAgain(1))
                }
                Some((PromptMode::Search, text)) => self.enqueue_command(ViewCommand::Find(text)),
                None => {}
            },
            _ => {
                if let Some(action) = find_action(key, self.workspace.active_screen()) {
                    self.handle_action(action);
                }
            }
        }
    }

    fn handle_mouse(&mut self, mouse: MouseEvent) {
        let position = Position::new(mouse.column, mouse.row);
        let click_action = self.workspace.frame_layout.find_click_action(position);
        let wheel_action =
            self.workspace.frame_layout.find_wheel_action(position).filter(|_| !self.workspace.has_overlay());
        let actions = match mouse.kind {
            MouseEventKind::Down(MouseButton::Left) => [click_action, None],
            MouseEventKind::Drag(MouseButton::Left) if self.is_idle() => {
                [click_action.filter(|action| matches!(action, Action::Seek(_))), None]
            }
            MouseEventKind::ScrollUp => [wheel_action, Some(Action::Vertical(-ROWS_PER_WHEEL_STEP))],
            MouseEventKind::ScrollDown => [wheel_action, Some(Action::Vertical(ROWS_PER_WHEEL_STEP))],
            _ => return,
        };
        for action in actions.into_iter().flatten() {
            self.handle_action(action);
        }
    }

    fn run_command_line(&mut self, line: &str) {
        // `quit` does not wait for the running command.
        if let Ok(Command::Script(ScriptCommand::Quit)) = line.parse() {
            self.handle_action(Action::Quit);
        } else if let Err(error) = self.queue.push_line(line) {
            self.workspace.show_output(format_parse_error(&error, line), true);
        }
    }

    fn handle_action(&mut self, action: Action) {
        if self.workspace.intercept_action(action) {
            return;
        }
        match action {
            Action::Forward(stride) => {
                self.enqueue_command(NavigationCommand::Step(TimeDirection::Forward, stride, 1))
            }
            Action::Backward(stride) => {
                self.enqueue_command(NavigationCommand::Step(TimeDirection::Backward, stride, 1))
            }
            Action::Seek(time) => self.enqueue_command(NavigationCommand::Goto(JumpTarget::Time(time))),
            Action::Focus(level, offset) => {
                let pe = offset_pe(self.console.session.focus(), level, offset.into());
                self.enqueue_command(NavigationCommand::Focus(Scope::from_unit(pe, Level::Pe)));
            }
            Action::Run(line) => self.run_command_line(line),
            Action::Prompt(text) => self.prompt.open(PromptMode::Command, text),
            Action::Search => self.prompt.open(PromptMode::Search, ""),
            Action::Quit => {
                self.cancel_commands();
                self.terminal_request = Some(TerminalRequest::Quit);
            }
            Action::Escape if !self.is_idle() || self.workspace.playback.is_playing() => {
                self.cancel_commands()
            }
            Action::Play => self.workspace.playback.toggle(),
            Action::Speed(offset) => {
                let playback = &mut self.workspace.playback;
                playback.set_speed(if offset > 0 { playback.speed() * 2 } else { playback.speed() / 2 });
                self.show_status(format!(
                    "Space plays at {} cycles a second",
                    self.workspace.playback.speed()
                ));
            }
            Action::ToggleBreak => {
                self.enqueue_command(BreakpointCommand::ToggleLine(
                    self.workspace.get_selected_line(&self.console),
                ));
            }
            Action::PreviewMerge => {
                self.enqueue_command(OptimizationCommand::Merge(Some(
                    self.workspace.get_selected_line(&self.console),
                )));
            }
            Action::BreakAt(line) => self.enqueue_command(BreakpointCommand::ToggleLine(line)),
            Action::ToggleWatch | Action::Uses | Action::History | Action::Dump => {
                if let Err(error) = self.handle_value_action(action) {
                    self.show_error(error.to_string());
                }
            }
            _ => {
                for command in self.workspace.handle_action(action, &self.console) {
                    self.enqueue_command(command);
                }
            }
        }
    }

    /// Applies `action` to the selected cell. Without a selection, uses the cell of the last stop, or else
    /// the cell that this cycle writes.
    fn handle_value_action(&mut self, action: Action) -> CommandResult<()> {
        let selected_cell = self.workspace.get_selected_cell(&self.console);
        let (cell, lanes) = selected_cell.map_or_else(|| resolve_default_cell(&self.console.session), Ok)?;
        let location = Location::from_cell(cell, lanes);
        match action {
            Action::ToggleWatch => {
                self.enqueue_command(BreakpointCommand::ToggleWatch(Location {
                    scope: Scope::BOARD,
                    cycle: None,
                    ..location
                }));
            }
            Action::Uses => {
                self.enqueue_command(InspectionCommand::from_uses(selected_cell.map(|_| location)))
            }
            Action::History => {
                self.enqueue_command(InspectionCommand::from_history(location, self.workspace.value_type()));
            }
            _ => self.prompt.open(PromptMode::Command, &format_dump_command(cell, lanes)),
        }
        Ok(())
    }
}

/// The message of `error`, followed by `line` with the invalid token underlined if `error` has a span.
fn format_parse_error(error: &CommandParseError, line: &str) -> Vec<String> {
    let mut lines = vec![escape_controls(&error.to_string()).into_owned()];
    if let CommandParseError::InvalidArgument { span: Some(span), .. } = error
        && let (Some(prefix), Some(token)) = (line.get(..span.start), line.get(span.clone()))
    {
        lines.push(escape_controls(line).into_owned());
        lines.push(" ".repeat(prefix.width()) + &"^".repeat(token.width().max(1)));
    }
    lines
}

/// A `d get` command for `cell`, or a `print` command if `d get` cannot read the cell's memory.
fn format_dump_command(cell: Cell, lanes: Lanes) -> String {
    let location = Location::from_cell(cell, lanes);
    let is_long_word = lanes == Lanes::ALL && !matches!(cell.memory, Memory::MatrixX | Memory::MatrixY);
    let target = Location { cycle: None, low: false, ..location.clone() };
    let get = format!("d {} {target} 1", if is_long_word { "get" } else { "getf" });
    if get.parse::<Command>().is_ok() { get } else { format!("print {location}") }
}
