//! Builds the source map of an unmodified Python generator from the trace that `trace_hook.py` records in the
//! generator's process.

use crate::source::lines::split_lines;
use crate::source::source_map::{SourceMap, SourceMapBuilder};
use serde::Deserialize;
use std::borrow::Cow;
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};
use tempfile::TempDir;

/// A temporary directory for the hook and its trace file. A generator in another language ignores both.
pub struct PythonTracer {
    directory: TempDir,
}

/// The output lines of one Python process, with their origins.
#[derive(Deserialize)]
struct ProcessTrace<'a> {
    files: Vec<PathBuf>,
    #[serde(borrow)]
    lines: Vec<TracedLine<'a>>,
}

#[derive(Deserialize)]
struct TracedLine<'a> {
    /// The line's text without its `#` comment and surrounding whitespace; never empty.
    #[serde(borrow)]
    code: Cow<'a, str>,
    file_index: usize,
    line: u32,
    /// Whether the same call also wrote the previous line.
    is_continuation: bool,
}

impl PythonTracer {
    /// Makes `command` load the hook, which traces writes to `generated_file`, or else to standard output.
    pub fn install_hook(command: &mut Command, generated_file: Option<&Path>) -> io::Result<PythonTracer> {
        let tracer = PythonTracer { directory: TempDir::with_prefix("vsmdb-")? };
        let directory = tracer.directory.path();
        fs::write(directory.join("sitecustomize.py"), include_str!("trace_hook.py"))?;
        let mut search_path = vec![directory.to_owned()];
        if let Some(inherited) = env::var_os("PYTHONPATH").filter(|paths| !paths.is_empty()) {
            search_path.extend(env::split_paths(&inherited));
        }
        command.env("PYTHONPATH", env::join_paths(search_path).map_err(io::Error::other)?);

        match generated_file {
            Some(file) => command.env("VSMDB_GENERATED_FILE", path::absolute(file)?),
            None => command.env_remove("VSMDB_GENERATED_FILE"),
        };
        Ok(tracer)
    }

    pub fn directory(&self) -> &Path {
        self.directory.path()
    }

    /// Maps the lines of `output` to their origins. Lines are matched to the trace by text, because a wrapper
    /// script or a subprocess may have written untraced lines.
    pub fn build_source_map(&self, output: &str) -> SourceMap {
        let trace = fs::read_to_string(self.directory.path().join("trace.jsonl")).unwrap_or_default();
        let processes: Vec<ProcessTrace> =
            trace.lines().filter_map(|record| serde_json::from_str(record).ok()).collect();
        let mut builder = SourceMapBuilder::default();
        let working_directory = env::current_dir().unwrap_or_default();
        let mut output_lines = split_lines(output).zip(1..);
        for ProcessTrace { files, lines } in &processes {
            let file_ids: Vec<_> = files
                .iter()
                .map(|file| builder.add_file(file.strip_prefix(&working_directory).unwrap_or(file)))
                .collect();
            let mut remaining_lines = output_lines.clone();
            for traced in lines {
                let has_traced_code =
                    |(text, _): &(&str, u32)| text.split('#').next().map(str::trim) == Some(&traced.code);
                let Some((_, output_line)) = remaining_lines.find(has_traced_code) else { break };
                output_lines = remaining_lines.clone();
                if let Some(&file) = file_ids.get(traced.file_index) {
                    builder.add_lines(
                        output_line..output_line + 1,
                        file,
                        traced.line,
                        traced.is_continuation,
                    );
                }
            }
        }
        builder.build()
    }
}
