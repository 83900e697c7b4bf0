//! Runs commands without a terminal, and prints their output.

use crate::console::command::Command;
use crate::console::commands::inspection::InspectionCommand;
use crate::console::frontend::Frontend;
use crate::console::interpreter::execute_command;
use crate::console::output::CommandOutput;
use crate::console::queue::CommandQueue;
use crate::console::state::Console;
use crate::debug::{CommandError, CommandResult};
use crate::format::{format_command_error, format_halt, format_reload_summary};
use crate::source::escape_controls;
use std::io::{self, Write};

#[derive(Debug, thiserror::Error)]
pub enum BatchError {
    #[error("{}", format_command_error(.0))]
    Command(CommandError),
    /// A cursor move stopped at a halt, and no later command removed the cause of the halt.
    #[error("{0}")]
    Halted(String),
    #[error(transparent)]
    Output(#[from] io::Error),
}

impl From<CommandError> for BatchError {
    fn from(error: CommandError) -> BatchError {
        BatchError::Command(error)
    }
}

/// Runs the commands of `queue` until one fails. After a halt the remaining commands still run, so that a
/// script can inspect the state there or release a `wait`.
pub fn run_batch(
    console: &mut Console,
    queue: &mut CommandQueue,
    frontend: &mut dyn Frontend,
    output_stream: &mut dyn Write,
) -> Result<(), BatchError> {
    let mut halt_line = None;
    while let Some(command) = queue.pop() {
        let output = queue.finish_command(execute_with_frontend(&command, console, frontend))?;
        let mut lines = output.to_lines(console);
        if let Some(stop) = output.as_stop_event() {
            if stop.is_halted() {
                halt_line = stop.position.get_line(&console.session.debuggee().program);
            }
            lines.extend(format_move_report(console)?);
        }
        for line in lines {
            writeln!(output_stream, "{line}")?;
        }
        output_stream.flush()?;
    }
    let Some(line) = halt_line else { return Ok(()) };
    let end = console.session.wait_for_end_position()?;
    match console.session.get_halt_diagnostic() {
        Some(diagnostic) if end.get_line(&console.session.debuggee().program) == Some(line) => {
            Err(BatchError::Halted(format_halt(&diagnostic, console.session.debuggee())))
        }
        _ => Ok(()),
    }
}

fn execute_with_frontend(
    command: &Command,
    console: &mut Console,
    frontend: &mut dyn Frontend,
) -> CommandResult<CommandOutput> {
    if let Command::View(command) = command {
        return frontend.execute_view_command(command, console).map(CommandOutput::View);
    }
    let output = execute_command(command, console)?;
    frontend.observe_command(command, &output, console);
    Ok(output)
}

/// The lines printed after a move in batch mode: the reload summary, if any, and the displays.
fn format_move_report(console: &mut Console) -> CommandResult<Vec<String>> {
    let mut lines = Vec::new();
    if console.session.has_reload_summary() {
        console.session.wait_for_outcome()?;
    }
    if let Some(summary) = console.session.take_reload_summary() {
        lines
            .push(escape_controls(&format_reload_summary(&summary, console.session.debuggee())).into_owned());
    }
    lines.extend(execute_command(&InspectionCommand::Display(None).into(), console)?.to_lines(console));
    Ok(lines)
}
