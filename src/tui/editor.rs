//! Runs the user's text editor.

use super::signals::wait_for_foreground_child;
use crate::source::split_command;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The editors that accept `+LINE`. Other editors would interpret that argument as a file name.
const EDITORS_WITH_LINE_ARGUMENT: [&str; 9] =
    ["vi", "vim", "nvim", "nano", "emacs", "emacsclient", "micro", "kak", "hx"];
const DEFAULT_EDITOR: &str = if cfg!(windows) { "notepad" } else { "vi" };

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EditTarget {
    pub path: PathBuf,
    pub line: Option<u32>,
}

/// Opens `target` in `$VISUAL` or `$EDITOR`, and waits for the editor to exit.
pub fn run_editor(target: &EditTarget) -> io::Result<()> {
    let words = ["VISUAL", "EDITOR"]
        .into_iter()
        .filter_map(|name| split_command(&std::env::var(name).ok()?))
        .find(|words| !words.is_empty())
        .unwrap_or_else(|| vec![DEFAULT_EDITOR.to_owned()]);
    let (program, arguments) = (&words[0], &words[1..]);
    let name = Path::new(program).file_stem().and_then(|name| name.to_str()).unwrap_or_default();
    let line = target.line.filter(|_| EDITORS_WITH_LINE_ARGUMENT.contains(&name));
    let child = Command::new(program)
        .args(arguments)
        .args(line.map(|line| format!("+{line}")))
        .arg(&target.path)
        .spawn();
    let child =
        child.map_err(|error| io::Error::other(format!("cannot run the editor `{program}`: {error}")))?;
    wait_for_foreground_child(child)
}
