//! The queue of pending commands.

use crate::console::command::Command;
use crate::console::commands::navigation::NavigationCommand;
use crate::console::commands::script::ScriptOutput;
use crate::console::error::ConsoleError;
use crate::console::output::CommandOutput;
use crate::console::parser::{CommandParseError, parse_script};
use crate::debug::CommandResult;
use std::collections::VecDeque;

/// Maximum nesting depth of `source` commands.
const MAX_SOURCE_DEPTH: usize = 8;

#[derive(Default)]
pub struct CommandQueue {
    /// The queued commands, as (command, `source` nesting depth).
    pending: VecDeque<(Command, usize)>,
    /// The nesting depth of the last popped command.
    current_depth: usize,
    /// The last repeatable navigation command, which an empty command line repeats.
    last_move: Option<NavigationCommand>,
}

impl CommandQueue {
    pub fn push(&mut self, command: impl Into<Command>) {
        self.pending.push_back((command.into(), 0));
    }

    /// Pushes `command` ahead of the pending ones, as a continuation of the last popped command.
    pub fn push_front(&mut self, command: impl Into<Command>) {
        self.pending.push_front((command.into(), self.current_depth));
    }

    /// Parses and pushes `line`. An empty line repeats the last relative move, if there was one.
    pub fn push_line(&mut self, line: &str) -> Result<(), CommandParseError> {
        if !line.trim().is_empty() {
            self.push(line.parse::<Command>()?);
        } else if let Some(command) = self.last_move.clone() {
            self.push(command);
        }
        Ok(())
    }

    /// Removes the next command. The caller must pass its execution result to `finish_command`.
    pub fn pop(&mut self) -> Option<Command> {
        let (command, depth) = self.pending.pop_front()?;
        self.current_depth = depth;
        if let Command::Navigation(navigation) = &command
            && navigation.is_repeatable()
        {
            self.last_move = Some(navigation.clone());
        }
        Some(command)
    }

    /// Applies the result of the last popped command: the commands of a script go to the front, and an
    /// error or `quit` drops all pending commands.
    pub fn finish_command(&mut self, result: CommandResult<CommandOutput>) -> CommandResult<CommandOutput> {
        let result = result.and_then(|output| self.expand_script(output));
        if result.as_ref().is_ok_and(|output| !output.is_quit()) {
            return result;
        }
        self.clear();
        result
    }

    /// Queues the commands of `output` if it is a script. A parse error in any line rejects the whole script.
    fn expand_script(&mut self, output: CommandOutput) -> CommandResult<CommandOutput> {
        if let CommandOutput::Script(ScriptOutput::Script(script)) = &output {
            if self.current_depth == MAX_SOURCE_DEPTH {
                return Err(ConsoleError::ScriptTooDeep { limit: MAX_SOURCE_DEPTH }.into());
            }
            for command in parse_script(script)?.into_iter().rev() {
                self.pending.push_front((command, self.current_depth + 1));
            }
        }
        Ok(output)
    }

    pub fn clear(&mut self) {
        self.pending.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.pending.is_empty()
    }
}
