//! The time of `vsmdb optimize` at its default effort, and the scores that it reaches.

use crate::common::{Process, measure_min_time};
use std::fmt::Write;
use std::process::Stdio;

/// Makes a program of about this many lines.
type Generator = fn(usize) -> String;

const PROGRAMS: [(&str, Generator); 3] = [
    ("vector loop", generate_vector_loop),
    ("scalar chains", generate_scalar_chains),
    ("transfers", generate_transfers),
];

pub fn print_report() {
    println!("{:16}{:>10}{:>10}{:>10}{:>10}{:>12}", "Program", "lines", "before", "after", "bound", "time");
    for (name, generate) in PROGRAMS {
        for line_count in [400, 4000, 100_000] {
            let mut process = Process::new("optimize", &[&generate(line_count)]);
            process.command.arg("--json").stdout(Stdio::piped());
            let mut report = serde_json::Value::Null;
            let time = measure_min_time(if line_count > 4000 { 1 } else { 3 }, || {
                report = serde_json::from_slice(&process.command.output().unwrap().stdout).unwrap();
            });
            assert!(report["verification_failure"].is_null());
            let [before, after, bound] =
                ["score_before", "score_after", "lower_bound"].map(|field| report[field].to_string());
            println!("{name:16}{line_count:>10}{before:>10}{after:>10}{bound:>10}{time:>12.2?}");
        }
    }
}

/// Repeats the lines that `write_iteration` appends until there are `line_count`.
fn repeat_iterations(
    line_count: usize,
    write_iteration: impl Fn(&mut String, usize) -> std::fmt::Result,
) -> String {
    let mut text = String::new();
    write_iteration(&mut text, 0).unwrap();
    for iteration in 1..line_count / text.lines().count() {
        write_iteration(&mut text, iteration).unwrap();
    }
    text
}

/// Updates vectors in place on the ALU and the MAU, through reused temporaries.
fn generate_vector_loop(line_count: usize) -> String {
    repeat_iterations(line_count, |text, iteration| {
        let address = 8 * (iteration % 64);
        writeln!(text, "fvmul $lm{address}v $ls0v $lr0v\nnop\nffloor $lr0v $lr8v\nnop")?;
        writeln!(text, "fvfma $lr8v $ls8v $lm{address}v $lr0v\nfmax $mauf $ln{address}v $lr8v\nnop")?;
        writeln!(text, "fvadd $lr8v -$ls0v $nowrite\nfmin $mauf $ls16v $ln{address}v\nnop/2")
    })
}

/// Integrates eight oscillators in double precision, and prints their positions.
fn generate_scalar_chains(line_count: usize) -> String {
    repeat_iterations(line_count, |text, iteration| {
        let (position, velocity) =
            (format!("$lr{}", 2 * (iteration % 8)), format!("$ls{}", 2 * (iteration % 8)));
        writeln!(text, "dvmulu {position} $lm0 $lr16\nnop/2\ndvadd {velocity} -$lr16 {velocity}\nnop/2")?;
        writeln!(text, "dvmulu {velocity} $lm2 $ls16\nnop/2\ndvadd {position} $ls16 {position}\nnop/2")?;
        writeln!(text, "d getd {position}n0c0b0m0p0 1")
    })
}

/// Loads blocks from DRAM through reused buffers, accumulates them and stores the sums.
fn generate_transfers(line_count: usize) -> String {
    repeat_iterations(line_count, |text, iteration| {
        let address = 64 * iteration;
        writeln!(
            text,
            "mvb2/n64i01 $d{address} $lc0\nnop; wait i01\nnop/3\nl2bmb $lc0 $lb0\nnop/2\nl1bmm $lb0 $lm0v\nnop/2"
        )?;
        writeln!(
            text,
            "fvadd $lm0v $lr0v $lr0v\nnop\nl1bmrffadd $lr0v $lb64\nnop/3\nl2bm@0 $lb64 $lc64\nnop"
        )?;
        writeln!(text, "mvp/n64i02 $lc64@.0 $d{}\nnop; wait i02", address + (1 << 24))
    })
}
