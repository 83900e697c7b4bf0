//! The typed result of a command.

use crate::console::commands::breakpoint::BreakpointOutput;
use crate::console::commands::diff::DiffOutput;
use crate::console::commands::inspection::InspectionOutput;
use crate::console::commands::navigation::NavigationOutput;
use crate::console::commands::optimization::OptimizationOutput;
use crate::console::commands::program::ProgramOutput;
use crate::console::commands::provenance::ProvenanceOutput;
use crate::console::commands::script::ScriptOutput;
use crate::console::commands::view::ViewOutput;
use crate::console::state::Console;
use crate::debug::StopEvent;
use crate::source::escape_controls;

pub enum CommandOutput {
    Navigation(NavigationOutput),
    Breakpoint(BreakpointOutput),
    Inspection(InspectionOutput),
    Provenance(ProvenanceOutput),
    Diff(DiffOutput),
    Optimization(OptimizationOutput),
    Program(ProgramOutput),
    View(ViewOutput),
    Script(ScriptOutput),
}

impl CommandOutput {
    /// Returns the `StopEvent` of a command that moved the cursor or started a new run.
    pub fn as_stop_event(&self) -> Option<&StopEvent> {
        match self {
            CommandOutput::Navigation(NavigationOutput::Stop(event))
            | CommandOutput::Provenance(ProvenanceOutput::Stop(event))
            | CommandOutput::Program(ProgramOutput::Stop(event)) => Some(event),
            CommandOutput::Optimization(OptimizationOutput::Applied(event)) => Some(event),
            CommandOutput::Diff(output) => output.as_stop_event(),
            _ => None,
        }
    }

    pub fn is_quit(&self) -> bool {
        matches!(self, CommandOutput::Script(ScriptOutput::Quit))
    }

    /// The output as text, with control characters escaped. `console` is the state after the command.
    pub fn to_lines(&self, console: &Console) -> Vec<String> {
        let lines = match self {
            CommandOutput::Navigation(output) => output.to_lines(console),
            CommandOutput::Breakpoint(output) => output.to_lines(console),
            CommandOutput::Inspection(output) => output.to_lines(console),
            CommandOutput::Provenance(output) => output.to_lines(console),
            CommandOutput::Diff(output) => output.to_lines(console),
            CommandOutput::Optimization(output) => output.to_lines(console),
            CommandOutput::Program(output) => output.to_lines(console),
            CommandOutput::View(output) => output.to_lines(console),
            CommandOutput::Script(output) => output.to_lines(console),
        };
        lines.iter().map(|line| escape_controls(line).into_owned()).collect()
    }
}
