//! The event loop. It owns the terminal, and restores it on every exit path.

use super::app::{App, TerminalRequest};
use super::editor::run_editor;
use super::signals::{SignalListener, suspend_process};
use crossterm::event::{
    self, DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture, Event,
    MouseEventKind,
};
use crossterm::terminal::{EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode};
use crossterm::{cursor, execute};
use ratatui::Terminal;
use ratatui::backend::CrosstermBackend;
use std::io::{self, BufWriter, Stdout};
use std::process::{self, ExitCode};
use std::time::{Duration, Instant};

/// Timeout for pending commands before a frame is drawn without their results.
const COMMAND_TIMEOUT: Duration = Duration::from_millis(15);
const PANIC_EXIT_CODE: i32 = 101;
/// Exit code after an interrupt: 128 + SIGINT, by shell convention.
const INTERRUPT_EXIT_CODE: u8 = 130;

/// Runs the debugger until the user quits or a signal ends it.
pub fn run_terminal_ui(app: &mut App) -> io::Result<ExitCode> {
    let report_panic = std::panic::take_hook();
    // A panic on any thread ends the process, because the other threads would block on the failed thread.
    std::panic::set_hook(Box::new(move |panic| exit_process(PANIC_EXIT_CODE, || report_panic(panic))));
    let signals = SignalListener::new(|exit_code| exit_process(exit_code, || ()))?;
    let result = run_event_loop(app, &signals);
    restore_terminal();
    result
}

fn open_terminal() -> io::Result<Terminal<CrosstermBackend<BufWriter<Stdout>>>> {
    // The stdout lock prevents `exit_process` from running between these terminal mode changes.
    let mut stdout = io::stdout().lock();
    enable_raw_mode()?;
    execute!(stdout, EnterAlternateScreen, EnableMouseCapture)?;
    // Some Windows consoles have no bracketed paste, and work without it.
    _ = execute!(stdout, EnableBracketedPaste);
    Terminal::new(CrosstermBackend::new(BufWriter::with_capacity(1 << 16, io::stdout())))
}

fn restore_terminal() {
    _ = execute!(io::stdout(), DisableBracketedPaste);
    _ = execute!(io::stdout(), DisableMouseCapture, LeaveAlternateScreen, cursor::Show);
    _ = disable_raw_mode();
}

/// Ends the process from any thread. The lock keeps the event loop from drawing on the restored terminal.
fn exit_process(exit_code: i32, report: impl FnOnce()) -> ! {
    let _stdout = io::stdout().lock();
    restore_terminal();
    report();
    process::exit(exit_code)
}

fn run_event_loop(app: &mut App, signals: &SignalListener) -> io::Result<ExitCode> {
    let mut terminal = open_terminal()?;
    let mut needs_redraw = true;
    loop {
        let start_time = Instant::now();
        while start_time.elapsed() < COMMAND_TIMEOUT && app.poll_command(COMMAND_TIMEOUT).is_some() {
            needs_redraw = true;
        }
        needs_redraw |= app.handle_tick();
        // Skip drawing while input is pending, so that all queued keys are handled before the next frame.
        if needs_redraw && !(app.is_idle() && event::poll(Duration::ZERO)?) {
            terminal.draw(|frame| {
                if let Some(position) = app.draw(frame.buffer_mut()) {
                    frame.set_cursor_position(position);
                }
            })?;
            needs_redraw = false;
        }
        if !app.has_terminal_request() && event::poll(app.get_poll_timeout())? {
            let event = event::read()?;
            needs_redraw |= !matches!(event, Event::Mouse(mouse) if mouse.kind == MouseEventKind::Moved);
            app.handle_event(&event);
        }
        if signals.take_interrupt() {
            return Ok(ExitCode::from(INTERRUPT_EXIT_CODE));
        }
        let suspend_request = signals.take_suspend().then_some(TerminalRequest::Suspend);
        let result = match app.take_terminal_request().or(suspend_request) {
            None => continue,
            Some(TerminalRequest::Quit) => return Ok(ExitCode::SUCCESS),
            Some(TerminalRequest::Suspend) => {
                restore_terminal();
                suspend_process()
            }
            Some(TerminalRequest::Edit(target)) => {
                restore_terminal();
                run_editor(&target)
            }
        };
        // Discards SIGINT and SIGTSTP, which Ctrl-C and Ctrl-Z in the editor send to the whole process group.
        signals.take_interrupt();
        signals.take_suspend();
        terminal = open_terminal()?;
        needs_redraw = true;
        if let Err(error) = result {
            app.show_error(error.to_string());
        }
    }
}
