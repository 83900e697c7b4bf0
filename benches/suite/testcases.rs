//! `testcase`, `judge -v`, `fmt` and a Python generator, as whole processes, at the usual size and ten times it.

use crate::common::programs;
use itertools::Itertools;
use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use tempfile::TempDir;

const RUN_COUNT: usize = 3;

pub fn print_report() {
    println!("| Command | Size | Seconds |\n|---|---|---|");
    let directory = TempDir::new().unwrap();
    let write_file = |name: &str, text: &str| fs::write(directory.path().join(name), text).unwrap();
    let print_row = |size: &str, arguments: &[&str], expected_status: i32| {
        let seconds = time_command(directory.path(), arguments, expected_status);
        println!("| `{}` | {size} | {seconds:.3} |", arguments.join(" "));
    };
    write_file("wrong.vsm", "mvp/n64 $d0@0 $p0@0");
    for float_count in [130_000, 1_300_000] {
        write_file("spec.json", &generate_spec(float_count));
        let size = format!("{float_count} floats in and out");
        print_row(&size, &["testcase", "spec.json", "-o", "testcase.vsm", "--force"], 0);
        print_row(&format!("{size}, all wrong"), &["judge", "-v", "testcase.vsm", "wrong.vsm"], 1);
    }
    for line_count in [10_000, 100_000] {
        let size = format!("{line_count} lines");
        write_file("program.vsm", &programs::generate_whole_board_program(line_count));
        print_row(&size, &["fmt", "program.vsm"], 0);
        write_file(
            "gen.py",
            &format!("for i in range({line_count}):\n    print(f'linc $lm{{i % 512 * 8}}v $lr0v')\n"),
        );
        print_row(&size, &["profile", "gen.py", "--with", "python3"], 0);
    }
}

/// The output overlays the input and expects other random values, so every actual value is wrong and not 0.
fn generate_spec(float_count: usize) -> String {
    let mut random = fastrand::Rng::with_seed(1);
    let [input, output] = [(); 2].map(|()| {
        let values = (0..float_count).map(|_| 2.0 * random.f64() - 1.0).join(",");
        let layout = format!("(({}:500), (500:1, 2_W:1))", float_count / 1000);
        format!(r#"{{"place": "$d0", "layout": "{layout}", "dtype": "Float", "values": [{values}]}}"#)
    });
    format!(r#"{{"inputs": [{input}], "output": {output}}}"#)
}

/// The shortest wall time of several runs, in seconds.
fn time_command(directory: &Path, arguments: &[&str], expected_status: i32) -> f64 {
    let mut command = Command::new(env!("CARGO_BIN_EXE_vsmdb"));
    command.args(arguments).current_dir(directory).stdout(Stdio::null()).stderr(Stdio::null());
    let time_run = |_| {
        let start = Instant::now();
        assert_eq!(command.status().unwrap().code(), Some(expected_status), "{arguments:?}");
        start.elapsed().as_secs_f64()
    };
    (0..RUN_COUNT).map(time_run).fold(f64::INFINITY, f64::min)
}
