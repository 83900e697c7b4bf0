//! Writes the files that commands create.

use crate::console::error::ConsoleError;
use crate::debug::CommandResult;
use std::fs;
use std::path::Path;

/// Replaces a non-empty file only if `may_replace` accepts its text, because a mistyped command such as
/// `save answer.vsm` would otherwise destroy the program.
pub fn write_output_file(
    path: &Path,
    contents: impl AsRef<[u8]>,
    may_replace: impl Fn(&str) -> bool,
) -> CommandResult<()> {
    let has_contents = path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > 0);
    if has_contents && !may_replace(&fs::read_to_string(path).unwrap_or_default()) {
        return Err(ConsoleError::FileExists(path.to_owned()).into());
    }
    fs::write(path, contents)
        .map_err(|cause| ConsoleError::WriteFailed { path: path.to_owned(), cause }.into())
}
