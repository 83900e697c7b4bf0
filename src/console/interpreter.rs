//! Executes a [`Command`].

use crate::console::command::Command;
use crate::console::commands::breakpoint::{self, BreakpointCommand};
use crate::console::commands::inspection::{self, InspectionCommand};
use crate::console::commands::script::{InfoTopic, ScriptCommand, ScriptOutput};
use crate::console::error::ConsoleError;
use crate::console::help::{describe_topic, format_help_lines};
use crate::console::output::CommandOutput;
use crate::console::output_file::write_output_file;
use crate::console::state::Console;
use crate::debug::{CommandResult, LoadError};
use crate::source::SourceText;
use std::path::Path;

/// The first line of a file that `save` wrote.
const SAVE_HEADER: &str = "# vsmdb commands\n";

/// Runs `command` to completion, on any thread. A [`Command::View`] needs a front end instead.
pub fn execute_command(command: &Command, console: &mut Console) -> CommandResult<CommandOutput> {
    let previous_run = console.session.view().clone();
    let output = match command {
        Command::Navigation(command) => CommandOutput::Navigation(command.execute(console)?),
        Command::Breakpoint(command) => CommandOutput::Breakpoint(command.execute(console)?),
        Command::Inspection(command) => CommandOutput::Inspection(command.execute(console)?),
        Command::Provenance(command) => CommandOutput::Provenance(command.execute(console)?),
        Command::Optimization(command) => CommandOutput::Optimization(command.execute(console)?),
        Command::Diff(command) => CommandOutput::Diff(command.execute(console)?),
        Command::Program(command) => CommandOutput::Program(command.execute(console)?),
        Command::Script(command) => execute_script_command(command, console)?,
        Command::View(_) => return Err(ConsoleError::NoFrontend.into()),
    };
    if !console.session.is_same_run(&previous_run) {
        console.invalidate_results();
    }
    Ok(output)
}

/// Script commands are executed here, not in `commands/script.rs`, because they depend on the other groups.
fn execute_script_command(command: &ScriptCommand, console: &mut Console) -> CommandResult<CommandOutput> {
    let output = match command {
        ScriptCommand::Info(InfoTopic::Breakpoints) => {
            return execute_command(&BreakpointCommand::List.into(), console);
        }
        ScriptCommand::Info(InfoTopic::Displays) => {
            return execute_command(&InspectionCommand::Display(None).into(), console);
        }
        ScriptCommand::Info(InfoTopic::Line) => ScriptOutput::LineInfo,
        ScriptCommand::Info(InfoTopic::Files) => ScriptOutput::FileInfo,
        ScriptCommand::Info(InfoTopic::Patches) => ScriptOutput::PatchInfo,
        ScriptCommand::Save { path, force } => {
            save_commands(console, path, *force)?;
            ScriptOutput::Saved(path.clone())
        }
        ScriptCommand::SaveMemory(spec) => {
            spec.write_file(&console.session.cursor().before_cycle)?;
            ScriptOutput::Saved(spec.path().to_owned())
        }
        ScriptCommand::Source(path) => {
            ScriptOutput::Script(Box::new(SourceText::read(path).map_err(LoadError::from)?))
        }
        ScriptCommand::Help(None) => ScriptOutput::Help(format_help_lines()),
        ScriptCommand::Help(Some(topic)) => ScriptOutput::Help(describe_topic(topic)?),
        ScriptCommand::Quit => ScriptOutput::Quit,
    };
    Ok(CommandOutput::Script(output))
}

fn save_commands(console: &Console, path: &Path, force: bool) -> CommandResult<()> {
    let mut text = SAVE_HEADER.to_owned();
    for line in breakpoint::list_restoring_commands(console)
        .into_iter()
        .chain(inspection::list_restoring_commands(console))
    {
        text += &line;
        text.push('\n');
    }
    write_output_file(path, text, |old_text| force || is_saved_script(old_text))
}

/// Whether `text` consists only of the header and the commands that `save` writes.
fn is_saved_script(text: &str) -> bool {
    let is_saved_line = |line: &str| {
        let is_restoring = matches!(
            line.parse(),
            Ok(Command::Breakpoint(_) | Command::Inspection(InspectionCommand::Display(Some(_))))
        );
        is_restoring && !line.contains('#')
    };
    text.strip_prefix(SAVE_HEADER).is_some_and(|body| body.lines().all(is_saved_line))
}
