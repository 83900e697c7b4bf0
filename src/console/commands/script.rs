//! The commands for scripts, help and session information. `interpreter.rs` executes them.

use crate::console::spec::{ArgumentError, Arguments, CommandSpec};
use crate::console::state::Console;
use crate::format;
use crate::sim::SaveSpec;
use crate::source::SourceText;
use std::path::PathBuf;

#[rustfmt::skip]
pub static COMMANDS: &[CommandSpec<ScriptCommand>] = &[
    CommandSpec::new("info", "breakpoints | display | line | files | what-ifs", "Describe a part of the session", parse_info)
        .with_aliases(&["i"]),
    CommandSpec::new("save", "FILE | RANGE:TYPE=FILE", "Write the breakpoints and displays as a script, or memory at the cursor as `--save` does", parse_save)
        .with_force(),
    CommandSpec::new("source", "FILE", "Run the commands of a script", |arguments| arguments.parse_path().map(ScriptCommand::Source)),
    CommandSpec::new("help", "[COMMAND]", "List the commands, or describe a command or an opcode", parse_help)
        .with_aliases(&["h"]),
    CommandSpec::new("quit", "", "Exit the debugger", |arguments| arguments.expect_none(ScriptCommand::Quit))
        .with_aliases(&["q", "exit"])
        .with_force(),
];

/// The topic names of `info`, with gdb's synonyms. An abbreviation selects the first name with that prefix.
const INFO_TOPICS: [(&str, InfoTopic); 9] = [
    ("breakpoints", InfoTopic::Breakpoints),
    ("displays", InfoTopic::Displays),
    ("line", InfoTopic::Line),
    ("files", InfoTopic::Files),
    ("what-ifs", InfoTopic::Patches),
    ("watchpoints", InfoTopic::Breakpoints),
    ("frame", InfoTopic::Line),
    ("program", InfoTopic::Line),
    ("sources", InfoTopic::Files),
];

#[derive(Clone, Debug)]
pub enum ScriptCommand {
    Info(InfoTopic),
    Save { path: PathBuf, force: bool },
    SaveMemory(SaveSpec),
    Source(PathBuf),
    Help(Option<String>),
    Quit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InfoTopic {
    Breakpoints,
    Displays,
    Line,
    Files,
    Patches,
}

pub enum ScriptOutput {
    /// Prints the session's cursor position and focused PE.
    LineInfo,
    /// Prints the files that the session has loaded.
    FileInfo,
    /// Prints the session's patches (what-if changes).
    PatchInfo,
    Saved(PathBuf),
    /// The text of a script whose commands are queued ahead of the pending commands.
    Script(Box<SourceText>),
    Help(Vec<String>),
    Quit,
}

impl ScriptOutput {
    pub fn to_lines(&self, console: &Console) -> Vec<String> {
        match self {
            Self::LineInfo => format::format_line_info(&console.session),
            Self::FileInfo => format::format_file_info(&console.session),
            Self::PatchInfo => format::format_patches(console.session.debuggee()),
            Self::Saved(path) => vec![format!("wrote {}", path.display())],
            Self::Help(lines) => lines.clone(),
            Self::Script(_) | Self::Quit => Vec::new(),
        }
    }
}

type ScriptParseResult = Result<ScriptCommand, ArgumentError>;

fn parse_info(arguments: &Arguments) -> ScriptParseResult {
    let [word] = arguments.words[..] else { return Err(ArgumentError::Usage) };
    if "registers".starts_with(word) {
        return Err("`print` shows registers, as in `print $lr0..16` or `print $aluf`".into());
    }
    let topic = INFO_TOPICS.iter().find(|(name, _)| name.starts_with(word));
    topic.map(|&(_, topic)| ScriptCommand::Info(topic)).ok_or(ArgumentError::Usage)
}

fn parse_save(arguments: &Arguments) -> ScriptParseResult {
    let text = arguments.get_unquoted_text()?;
    if text.starts_with('$') {
        return Ok(ScriptCommand::SaveMemory(text.parse()?));
    }
    Ok(ScriptCommand::Save { path: text.into(), force: arguments.force })
}

fn parse_help(arguments: &Arguments) -> ScriptParseResult {
    match arguments.words[..] {
        [] => Ok(ScriptCommand::Help(None)),
        [topic] => Ok(ScriptCommand::Help(Some(topic.to_owned()))),
        _ => Err(ArgumentError::Usage),
    }
}
