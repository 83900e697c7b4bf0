//! Generated programs and testcases, and a way to time the `vsmdb` binary on them.

pub mod programs;
pub mod step_timer;

use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use tempfile::TempDir;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The argument after the name of the report.
pub fn get_filter() -> Option<String> {
    std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).nth(1)
}

/// Returns the minimum time of `run_count` runs of `action`, which has the least noise from other processes.
pub fn measure_min_time(run_count: usize, mut action: impl FnMut()) -> Duration {
    let measure = |_| {
        let start = Instant::now();
        action();
        start.elapsed()
    };
    (0..run_count).map(measure).min().unwrap()
}

/// One command line of `vsmdb`, with its files.
pub struct Process {
    pub command: Command,
    pub directory: TempDir,
}

impl Process {
    /// Each of `texts` becomes a file, and an argument after `subcommand`.
    pub fn new(subcommand: &str, texts: &[&str]) -> Process {
        let (directory, mut command) = (TempDir::new().unwrap(), Command::new(env!("CARGO_BIN_EXE_vsmdb")));
        command.arg(subcommand).stdout(Stdio::null());
        for (index, text) in texts.iter().enumerate() {
            let path = directory.path().join(format!("{index}.vsm"));
            fs::write(&path, text).unwrap();
            command.arg(path);
        }
        Process { command, directory }
    }

    /// Panics if the command fails, so that an early error is never timed.
    pub fn run(&mut self) {
        assert!(self.command.status().unwrap().success(), "{:?}", self.command);
    }
}
