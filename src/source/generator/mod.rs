//! Runs a generator: a command that prints a program, or writes it to a file.

mod process;
mod python_trace;

use super::command_line::split_command;
use super::text::{SourceText, TextError};
use process::ProcessTree;
use python_trace::PythonTracer;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, SystemTime};

/// The interval between checks of the exit status, the output size and cancellation.
const POLL_INTERVAL: Duration = Duration::from_millis(2);
/// The maximum number of trailing bytes of standard error in the message for a failed generator.
const MAX_QUOTED_BYTES: u64 = 4096;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Generator {
    command: String,
    generated_file: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
pub enum GeneratorError {
    #[error("`{command}` is not a command: it is empty or has an unclosed quote")]
    InvalidCommand { command: String },
    #[error("cannot run `{command}`: {error}")]
    Io { command: String, error: io::Error },
    #[error("`{command} {}` failed ({status}){}{stderr}", script.display(), if stderr.is_empty() { "" } else { "\n" })]
    Failed { command: String, script: PathBuf, status: ExitStatus, stderr: String },
    #[error("`{command}` wrote more than the limit of {} MiB", SourceText::MAX_BYTES >> 20)]
    OutputTooLarge { command: String },
    #[error("`{command}` did not write {}, which --generates names", path.display())]
    FileNotWritten { command: String, path: PathBuf },
    #[error(transparent)]
    Text(#[from] TextError),
    #[error("the generator was cancelled")]
    Cancelled,
}

impl Generator {
    /// The program is read from `generated_file` after `command` exits, or else from its standard output.
    pub fn new(command: impl Into<String>, generated_file: Option<PathBuf>) -> Generator {
        Generator { command: command.into(), generated_file }
    }

    /// Runs the command with `script` as its last argument. All descendant processes are killed on return.
    pub fn run_script(
        &self,
        script: &Path,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<SourceText, GeneratorError> {
        let words = split_command(&self.command)
            .ok_or_else(|| GeneratorError::InvalidCommand { command: self.command.clone() })?;
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).arg(script).stdin(Stdio::null());
        let io_error = |error| self.wrap_io_error(error);
        let tracer =
            PythonTracer::install_hook(&mut command, self.generated_file.as_deref()).map_err(io_error)?;
        let streams = CapturedStreams::attach_to_command(&mut command).map_err(io_error)?;
        let previous_modification = self.get_modification_time();

        let processes = ProcessTree::spawn(command, tracer.directory()).map_err(io_error)?;
        let status = self.wait_for_exit(processes, &streams, previous_modification, is_cancelled)?;
        if !status.success() {
            let stderr = read_tail(&streams.stderr, MAX_QUOTED_BYTES).map_err(io_error)?;
            let stderr = String::from_utf8_lossy(&stderr).trim_end().to_owned();
            let command = self.command.clone();
            return Err(GeneratorError::Failed { command, script: script.to_owned(), status, stderr });
        }
        let source = match &self.generated_file {
            Some(path) if self.get_modification_time() == previous_modification => {
                return Err(GeneratorError::FileNotWritten {
                    command: self.command.clone(),
                    path: path.clone(),
                });
            }
            Some(path) => SourceText::read(path)?,
            None => {
                let stdout = read_tail(&streams.stdout, u64::MAX).map_err(io_error)?;
                SourceText::decode(&format!("<output of {}>", script.display()), &stdout)?
            }
        };
        let source_map = tracer.build_source_map(source.text());
        Ok(source.into_generated(script, source_map))
    }

    /// `previous_modification` is the modification time of the generated file before the run.
    fn wait_for_exit(
        &self,
        mut processes: ProcessTree,
        streams: &CapturedStreams,
        previous_modification: Option<SystemTime>,
        is_cancelled: &dyn Fn() -> bool,
    ) -> Result<ExitStatus, GeneratorError> {
        loop {
            let status = processes.try_wait().map_err(|error| self.wrap_io_error(error))?;
            if is_cancelled() {
                return Err(GeneratorError::Cancelled);
            }
            // An oversized file from an earlier run must not stop the run that replaces it.
            let rewritten_file = self
                .generated_file
                .as_ref()
                .filter(|_| self.get_modification_time() != previous_modification);
            let outputs = [streams.stdout.metadata(), streams.stderr.metadata()];
            let mut outputs = outputs.into_iter().chain(rewritten_file.map(fs::metadata)).flatten();
            if outputs.any(|metadata| metadata.len() > SourceText::MAX_BYTES as u64) {
                return Err(GeneratorError::OutputTooLarge { command: self.command.clone() });
            }
            match status {
                Some(status) => return Ok(status),
                None => std::thread::sleep(POLL_INTERVAL),
            }
        }
    }

    fn get_modification_time(&self) -> Option<SystemTime> {
        fs::metadata(self.generated_file.as_ref()?).ok()?.modified().ok()
    }

    fn wrap_io_error(&self, error: io::Error) -> GeneratorError {
        GeneratorError::Io { command: self.command.clone(), error }
    }
}

/// The generator's output streams. They are temporary files, not pipes, so that one thread can poll and kill
/// the generator without blocking on a read.
struct CapturedStreams {
    stdout: File,
    stderr: File,
}

impl CapturedStreams {
    fn attach_to_command(command: &mut Command) -> io::Result<CapturedStreams> {
        let streams = CapturedStreams { stdout: tempfile::tempfile()?, stderr: tempfile::tempfile()? };
        command.stdout(streams.stdout.try_clone()?).stderr(streams.stderr.try_clone()?);
        Ok(streams)
    }
}

/// Reads up to `max_bytes` bytes from the end of `file`.
fn read_tail(mut file: &File, max_bytes: u64) -> io::Result<Vec<u8>> {
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(max_bytes)))?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}
