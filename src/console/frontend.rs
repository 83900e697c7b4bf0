//! The interface between the console and a user interface.

use crate::console::command::Command;
use crate::console::commands::view::{ViewCommand, ViewOutput};
use crate::console::error::ConsoleError;
use crate::console::output::CommandOutput;
use crate::console::state::Console;
use crate::debug::CommandResult;

/// A user interface that holds the screen state. These methods draw only for `frame` and `screenshot`.
pub trait Frontend {
    /// Executes a view command. `console` is mutable because the `pane` command also moves the focus.
    fn execute_view_command(
        &mut self,
        command: &ViewCommand,
        console: &mut Console,
    ) -> CommandResult<ViewOutput>;

    /// Called after each successful command that is not a `ViewCommand`, to update the screens.
    fn observe_command(&mut self, command: &Command, output: &CommandOutput, console: &Console);
}

/// A front end without screens, which rejects the view commands.
pub struct NoFrontend;

impl Frontend for NoFrontend {
    fn execute_view_command(&mut self, _: &ViewCommand, _: &mut Console) -> CommandResult<ViewOutput> {
        Err(ConsoleError::NoFrontend.into())
    }

    fn observe_command(&mut self, _: &Command, _: &CommandOutput, _: &Console) {}
}
