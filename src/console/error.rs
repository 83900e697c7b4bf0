//! Errors of the script, file, help and view commands.

use crate::debug::CommandError;
use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum ConsoleError {
    #[error("{file}:{line}: {message}")]
    InvalidScript { file: String, line: u32, message: String },
    #[error("`source` is nested more than {limit} levels deep")]
    ScriptTooDeep { limit: usize },
    #[error("`{0}` is neither a command nor an opcode")]
    UnknownHelpTopic(String),
    #[error("this command needs a screen")]
    NoFrontend,
    #[error(
        "{} exists and this command did not write it; put `!` after the command's name to replace it",
        .0.display()
    )]
    FileExists(PathBuf),
    #[error("cannot write {}: {cause}", path.display())]
    WriteFailed { path: PathBuf, cause: io::Error },
    #[error("the memory panes are numbered 1 to {pane_count}")]
    UnknownPane { pane_count: usize },
    #[error("this command needs a terminal")]
    NoTerminal,
    #[error("there is no previous search; press / to start one")]
    NoSearchText,
    #[error("no line contains `{0}`")]
    TextNotFound(String),
}

impl From<ConsoleError> for CommandError {
    fn from(error: ConsoleError) -> CommandError {
        CommandError::External(Box::new(error))
    }
}
