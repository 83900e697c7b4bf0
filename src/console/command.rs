//! Combines the command groups of `commands/` into the `Command` enum and the command table.

use crate::console::commands::breakpoint::{self, BreakpointCommand};
use crate::console::commands::diff::{self, DiffCommand};
use crate::console::commands::inspection::{self, InspectionCommand};
use crate::console::commands::navigation::{self, NavigationCommand};
use crate::console::commands::optimization::{self, OptimizationCommand};
use crate::console::commands::program::{self, ProgramCommand};
use crate::console::commands::provenance::{self, ProvenanceCommand};
use crate::console::commands::script::{self, ScriptCommand};
use crate::console::commands::view::{self, ViewCommand};
use crate::console::spec::{ArgumentError, Arguments, CommandInfo};

/// Defines [`Command`] and the functions on the table from one list of groups.
macro_rules! define_command_groups {
    ($($variant:ident($command:ty) = $table:path,)*) => {
        #[derive(Clone, Debug)]
        pub enum Command {
            $($variant($command),)*
        }

        $(impl From<$command> for Command {
            fn from(command: $command) -> Command {
                Command::$variant(command)
            }
        })*

        /// All commands, in the order of `help`.
        pub fn iter_commands() -> impl Iterator<Item = &'static CommandInfo> + Clone {
            std::iter::empty()$(.chain($table.iter().map(|spec| &spec.info)))*
        }

        /// Parses the arguments of `info`, which must come from [`iter_commands`].
        pub fn parse_arguments(info: &CommandInfo, arguments: &Arguments) -> Result<Command, ArgumentError> {
            $(if let Some(spec) = $table.iter().find(|spec| spec.info.name == info.name) {
                return (spec.parse)(arguments).map(Command::$variant);
            })*
            unreachable!("`{}` is not in the command table", info.name)
        }
    };
}

define_command_groups! {
    Navigation(NavigationCommand) = navigation::COMMANDS,
    Breakpoint(BreakpointCommand) = breakpoint::COMMANDS,
    Inspection(InspectionCommand) = inspection::COMMANDS,
    Provenance(ProvenanceCommand) = provenance::COMMANDS,
    Diff(DiffCommand) = diff::COMMANDS,
    Optimization(OptimizationCommand) = optimization::COMMANDS,
    Program(ProgramCommand) = program::COMMANDS,
    View(ViewCommand) = view::COMMANDS,
    Script(ScriptCommand) = script::COMMANDS,
}

/// Returns the command whose name or alias is `word`, or else all commands with the prefix `word`. A name
/// that starts with another matching name is excluded: `br` matches `break` but not `breaks`.
pub fn match_commands(word: &str) -> Vec<&'static CommandInfo> {
    if let Some(info) = iter_commands().find(|info| info.name == word || info.aliases.contains(&word)) {
        return vec![info];
    }
    let matches = iter_commands().filter(|info| !word.is_empty() && info.name.starts_with(word));
    let extends_other_match = |info: &CommandInfo| {
        matches.clone().any(|other| other.name != info.name && info.name.starts_with(other.name))
    };
    matches.clone().filter(|info| !extends_other_match(info)).collect()
}

/// Finds the command whose name, alias or unique prefix is `word`, ignoring a `!` or `/MODIFIER` suffix.
pub fn find_command(word: &str) -> Option<&'static CommandInfo> {
    match match_commands(word.split(['!', '/']).next()?)[..] {
        [info] => Some(info),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use itertools::Itertools;

    #[test]
    fn has_unique_names_and_aliases() {
        let words = iter_commands().flat_map(|info| info.aliases.iter().chain([&info.name]));
        assert_eq!(words.duplicates().collect::<Vec<_>>(), [&""; 0]);
    }
}
