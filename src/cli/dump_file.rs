//! Creates the dump file for `d get` output, and guards against overwriting other files.

use anyhow::{Context, ensure};
use same_file::Handle;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// The start of every line of a dump.
const DUMP_PREFIX: &[u8] = b"DEBUG-";

/// Fails if `path` is a non-empty file that is not a dump. `hint` is appended to the error message.
pub fn check_replaceable(path: &Path, hint: &str) -> anyhow::Result<()> {
    // Reading from a pipe or a device could block, and writing to one replaces nothing.
    if !path.is_file() {
        return Ok(());
    }
    let start = read_start(path).with_context(|| format!("cannot read {}", path.display()))?;
    ensure!(start.is_empty() || start == DUMP_PREFIX, "{} exists and is not a dump; {hint}", path.display());
    Ok(())
}

pub fn create_dump_file(path: &Path) -> anyhow::Result<File> {
    File::create(path).with_context(|| format!("cannot write {}", path.display()))
}

/// Whether `output` and `input` refer to the same file, following links. An `input` of `-` means the file
/// that standard input is redirected from.
pub fn is_same_file(output: &Path, input: &Path) -> bool {
    // Opening a pipe to compare it could block.
    let open = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
    let input = if input == "-" { Handle::stdin().ok() } else { open(input) };
    input.is_some() && input == open(output)
}

fn read_start(path: &Path) -> io::Result<Vec<u8>> {
    let mut start = Vec::new();
    File::open(path)?.take(DUMP_PREFIX.len() as u64).read_to_end(&mut start)?;
    Ok(start)
}

/// Fails if `path` is a non-empty `.vsm` file, which is a program or a testcase.
pub fn check_not_source(path: &Path) -> anyhow::Result<()> {
    let is_source = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("vsm"))
        && path.metadata().is_ok_and(|metadata| metadata.len() > 0);
    ensure!(!is_source, "{} is a program or a testcase; remove it, or name another file", path.display());
    Ok(())
}
