//! Drives the debugger's console as `--batch` does, with no screen.

use vsmdb::internal::console::{
    BatchError, Command, CommandOutput, CommandQueue, Console, NoFrontend, execute_command, run_batch,
};
use vsmdb::internal::debug::{Session, StopEvent};
use vsmdb::internal::judge::Testcase;
use vsmdb::internal::source::SourceText;

pub fn open_console(program: &str, testcase: Option<&str>) -> Console {
    let testcase = testcase.map(|text| Testcase::parse(&SourceText::new("testcase.vsm", text)).unwrap());
    Console::new(Session::new(SourceText::new("test.vsm", program), testcase).unwrap())
}

/// Executes the command `line`, which must succeed, and returns its typed output.
#[track_caller]
pub fn execute_line(console: &mut Console, line: &str) -> CommandOutput {
    let command: Command = line.parse().unwrap_or_else(|error| panic!("`{line}`: {error}"));
    execute_command(&command, console).unwrap_or_else(|error| panic!("`{line}`: {error}"))
}

/// Executes the command `line`, which must move the cursor, and returns its stop event.
#[track_caller]
pub fn execute_move(console: &mut Console, line: &str) -> StopEvent {
    execute_line(console, line).as_stop_event().unwrap_or_else(|| panic!("`{line}` is not a move")).clone()
}

/// Executes `lines` and returns their `--batch` output, with `error: …` for each command that fails.
pub fn run_lines(console: &mut Console, lines: &[&str]) -> String {
    let mut output = Vec::new();
    for line in lines {
        let mut queue = CommandQueue::default();
        let error = match queue.push_line(line) {
            Err(error) => error.to_string(),
            Ok(()) => match run_batch(console, &mut queue, &mut NoFrontend, &mut output) {
                Ok(()) | Err(BatchError::Halted(_)) => continue,
                Err(error) => error.to_string(),
            },
        };
        output.extend(format!("error: {error}\n").bytes());
    }
    String::from_utf8(output).unwrap()
}

/// Asserts that the output of the commands contains `expected`.
#[track_caller]
pub fn assert_prints(console: &mut Console, lines: &[&str], expected: &str) {
    let output = run_lines(console, lines);
    assert!(output.contains(expected), "`{expected}` is not in the output of {lines:?}:\n{output}");
}

/// Executes `lines` on `program`, and returns each command followed by its `--batch` output.
pub fn run_transcript(program: &str, lines: &[&str]) -> String {
    let mut console = open_console(program, None);
    lines.iter().map(|line| format!("> {line}\n{}", run_lines(&mut console, &[line]))).collect()
}
