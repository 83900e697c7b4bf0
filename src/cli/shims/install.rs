//! Writes the shim scripts.

use super::tool::Tool;
use crate::judge::{OUTPUT_MARKER, PROGRAM_MARKER};
use crate::source::escape_controls;
use anyhow::{Context, ensure};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// The second line of every shim script. `is_shim` uses this line to identify files that may be replaced.
const MARKER: &str = "# A stand-in written by `vsmdb shims`.";

/// The subdirectory in which the contest's `judge.py` has the assembler and the emulator.
const TOOL_SUBDIRECTORY: &str = "mncore2_emuenv";

#[derive(clap::Args)]
#[command(after_help = "Examples:
  vsmdb shims ~/.local/bin       For Makefiles that find the tools on PATH
  vsmdb shims judge/judge-py     For scripts that expect the contest's unpacked judge")]
pub struct InstallArgs {
    /// Where to create assemble3, gpfn3_package_main and judge.py
    directory: PathBuf,
    /// Replace files of those names that are not shims, such as the official tools
    #[arg(long)]
    force: bool,
}

pub fn install_shims(args: InstallArgs) -> anyhow::Result<ExitCode> {
    let executable = std::env::current_exe().context("cannot find the path of vsmdb")?;
    let executable = executable.to_str().context("the path of vsmdb is not UTF-8")?;
    let mut scripts = vec![
        (args.directory.join("judge.py"), format_judge_script(executable)),
        (args.directory.join("vsm_here.py"), format_marker_module()),
    ];
    for directory in [args.directory.clone(), args.directory.join(TOOL_SUBDIRECTORY)] {
        for tool in [Tool::Assembler, Tool::Emulator] {
            scripts.push((directory.join(tool.get_name()), format_tool_script(executable, tool)?));
        }
    }
    for (path, _) in &scripts {
        let is_replaceable = args.force || path.symlink_metadata().is_err() || is_shim(path);
        ensure!(is_replaceable, "{} exists and is not a shim; pass --force to replace it", path.display());
    }
    for (path, script) in &scripts {
        write_executable(path, script).with_context(|| format!("cannot write {}", path.display()))?;
        writeln!(io::stdout(), "wrote {}", escape_controls(&path.to_string_lossy()))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Returns the `judge.py` shim that runs `executable`. It is in Python, as callers run `python3 judge.py`.
fn format_judge_script(executable: &str) -> String {
    // A JSON string is also a Python string.
    let executable = serde_json::Value::from(executable);
    format!(
        "#!/usr/bin/env python3\n{MARKER}\nimport os\nimport sys\n\n\
         VSMDB: str = {executable}\nos.execv(VSMDB, [VSMDB, \"judge\", *sys.argv[1:]])\n"
    )
}

/// Returns the source of `vsm_here.py`, the contest's Python module that defines the testcase marker lines.
fn format_marker_module() -> String {
    format!(
        "#!/usr/bin/env python3\n{MARKER}\n\
         VSM_HERE_COMMENT: str = {PROGRAM_MARKER:?}\nGET_OUTPUT_COMMENT: str = {OUTPUT_MARKER:?}\n"
    )
}

fn format_tool_script(executable: &str, tool: Tool) -> anyhow::Result<String> {
    let (executable, name) = (shlex::try_quote(executable)?, tool.get_name());
    Ok(format!(
        "#!/bin/sh\n{MARKER}\n\
         ulimit -c 0 # Like the official tool, it reports an error by SIGABRT. No core file is needed.\n\
         exec {executable} shim {name} -- \"$@\"\n"
    ))
}

fn is_shim(path: &Path) -> bool {
    let mut start = Vec::new();
    let is_read =
        path.is_file() && File::open(path).and_then(|file| file.take(256).read_to_end(&mut start)).is_ok();
    is_read && String::from_utf8_lossy(&start).lines().nth(1) == Some(MARKER)
}

fn write_executable(path: &Path, script: &str) -> io::Result<()> {
    if let Some(directory) = path.parent() {
        fs::create_dir_all(directory)?;
    }
    // `path` is removed first, so that writing cannot follow a link and overwrite the official tool.
    if path.symlink_metadata().is_ok() {
        fs::remove_file(path)?;
    }
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o777);
    options.write(true).create_new(true).open(path)?.write_all(script.as_bytes())
}
