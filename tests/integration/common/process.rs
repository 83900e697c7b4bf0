//! Runs the `vsmdb` binary as a user does.

use std::fs;
use std::io::{Read, Seek};
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

pub fn create_directory_with<T: AsRef<[u8]>>(files: &[(&str, T)]) -> TempDir {
    let directory = TempDir::new().unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(directory.path().join(name), bytes).unwrap());
    directory
}

/// `arguments` are split as a shell would.
pub fn build_command(directory: impl AsRef<Path>, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_vsmdb"));
    command
        .args(shlex::split(arguments).unwrap())
        .current_dir(directory)
        .env_remove("NO_COLOR")
        .env_remove("CLICOLOR_FORCE");
    command
}

/// The exit code, standard output and standard error.
pub fn capture_output(command: &mut Command) -> (i32, String, String) {
    let output = command.output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), out, errors)
}

/// The exit code, and both streams as a terminal would show them.
pub fn run_vsmdb(directory: impl AsRef<Path>, arguments: &str) -> (i32, String) {
    let (mut screen, mut text) = (tempfile::tempfile().unwrap(), String::new());
    let status = build_command(&directory, arguments)
        .stdout(screen.try_clone().unwrap())
        .stderr(screen.try_clone().unwrap())
        .status();
    screen.rewind().and_then(|()| screen.read_to_string(&mut text)).unwrap();
    (status.unwrap().code().unwrap(), text)
}
