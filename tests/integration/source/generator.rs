//! These tests need `sh` and `python3`.

use crate::common::process::{build_command, create_directory_with, run_vsmdb};
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use tempfile::TempDir;
use vsmdb::SourceText;
use vsmdb::internal::source::{Generator, GeneratorError};

/// Runs `gen.py` with `command`, where `{directory}` in `script` stands for its directory.
fn run_generator(
    command: &str,
    script: &str,
    generated_file: Option<&str>,
) -> Result<SourceText, GeneratorError> {
    let directory = TempDir::new().unwrap();
    let path = directory.path().join("gen.py");
    fs::write(&path, script.replace("{directory}", directory.path().to_str().unwrap())).unwrap();
    Generator::new(command, generated_file.map(|name| directory.path().join(name)))
        .run_script(&path, &|| false)
}

/// The generator line of each output line; 0 if it has none.
fn list_origin_lines(source: &SourceText) -> Vec<u32> {
    (1..=source.line_count()).map(|line| source.find_origin(line).map_or(0, |origin| origin.line)).collect()
}

/// A generator whose grandchild keeps the FIFO `alive` open until it is killed.
fn create_endless_generator() -> TempDir {
    let directory =
        create_directory_with(&[("gen.sh", "cd \"$(dirname \"$0\")\"\nsleep 1000 > alive &\nwait\n")]);
    assert!(Command::new("mkfifo").arg(directory.path().join("alive")).status().unwrap().success());
    directory
}

/// Calls `on_start` once the grandchild runs, and returns once it has exited.
fn wait_for_grandchild(directory: &Path, on_start: impl FnOnce()) {
    let mut fifo = File::open(directory.join("alive")).unwrap();
    on_start();
    assert_eq!(fifo.read(&mut [0]).unwrap(), 0);
}

#[test]
fn maps_printed_lines_to_their_string_literals() {
    let script = r##"import os, sys
def emit(code):
    print(code)
for i in range(2):
    print("linc", f"$lm{8 * i}v", "$lr0v")
    emit("nop")
print("nop\nnop  # two")
sys.stdout.flush()
os.system("echo mvnop")
lines = [f"zero $lr{2 * i}" for i in range(2)]
lines.append("lpassa %s $t" % "$lr0")
print("\n".join(lines))
print("#@loc other.c:9\nnop")
"##;
    let source = run_generator("python3", script, None).unwrap();
    assert_eq!(list_origin_lines(&source), [5, 6, 5, 6, 7, 7, 0, 10, 10, 11, 9, 9]);
    assert_eq!(
        [5, 7, 10].map(|line| source.find_generated_lines("gen.py", line)),
        [vec![1, 3], vec![5], vec![8, 9]]
    );
}

#[test]
fn maps_a_written_file_behind_a_wrapper_and_ignores_progress_messages() {
    let script = "with open('{directory}/out.vsm', 'w') as file:\n    file.write('nop\\n')\n    print('mvnop', file=file)\nprint('done')";
    let source = run_generator("sh -c 'python3 \"$0\"'", script, Some("out.vsm")).unwrap();
    assert_eq!((source.text(), list_origin_lines(&source)), ("nop\nmvnop\n", vec![2, 3]));
}

#[test]
fn reports_failing_generators() {
    let cases = [
        ("sh", "echo nop; echo broken >&2; exit 3", None, "failed (exit status: 3)\nbroken"),
        ("sh", "echo done", Some("out.vsm"), "did not write"),
        ("sh", "echo done", Some("gen.py"), "did not write"),
        ("sh", "dd if=/dev/zero bs=1 count=1 seek=300000000; sleep 1000", None, "more than the limit"),
        ("sh 'open", "", None, "is not a command"),
        ("no-such-generator", "", None, "cannot run `no-such-generator`"),
    ];
    for (command, script, generated_file, expected) in cases {
        let error = run_generator(command, script, generated_file).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn kills_grandchildren_when_cancelled() {
    let (directory, is_cancelled) = (create_endless_generator(), AtomicBool::new(false));
    std::thread::scope(|scope| {
        scope.spawn(|| wait_for_grandchild(directory.path(), || is_cancelled.store(true, Ordering::Relaxed)));
        let result = Generator::new("sh", None)
            .run_script(&directory.path().join("gen.sh"), &|| is_cancelled.load(Ordering::Relaxed));
        assert!(matches!(result, Err(GeneratorError::Cancelled)));
    });
}

#[test]
fn kills_grandchildren_when_vsmdb_is_terminated() {
    for signal in ["-TERM", "-KILL"] {
        let directory = create_endless_generator();
        let mut vsmdb = build_command(&directory, "fmt gen.sh --with sh")
            .env("TMPDIR", directory.path())
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        let send_signal = || {
            assert!(
                Command::new("sh")
                    .args(["-c", &format!("kill {signal} {}", vsmdb.id())])
                    .status()
                    .unwrap()
                    .success()
            )
        };
        wait_for_grandchild(directory.path(), send_signal);
        assert!(!vsmdb.wait().unwrap().success());
        assert_eq!(fs::read_dir(&directory).unwrap().count(), 2, "only gen.sh and the FIFO remain");
    }
}

#[test]
fn judge_accepts_generator_and_names_it_in_hint() {
    let testcase = include_str!("../../../testcases/plus2.vsm");
    let directory =
        create_directory_with(&[("gen.sh", "echo 'linc $lm0v $ln0v' > out.vsm"), ("t.vsm", testcase)]);
    let (status, text) = run_vsmdb(&directory, "judge t.vsm gen.sh --with 'sh -e' --generates out.vsm");
    assert!(
        status == 1 && text.contains("vsmdb gen.sh --with 'sh -e' --generates out.vsm -t t.vsm"),
        "{text}"
    );
}
