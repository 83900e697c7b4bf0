//! Searches for breakpoints that never trigger, and what-ifs, each beside a plain run of the same program.

use crate::common::{Process, measure_min_time, programs};
use std::time::{Duration, Instant};
use vsmdb::internal::console::{Console, execute_command};
use vsmdb::internal::debug::Session;
use vsmdb::internal::source::SourceText;

const RUN_COUNT: usize = 3;

pub fn print_report() {
    println!("{:84}{:>12}{:>12}", "", "time", "plain runs");
    for line_count in [10_000, 100_000] {
        let searches = ["watch $lm0 if new > 1e30", "rwatch $lm if new > 1e30", "break inf"];
        report_program(
            &format!("{line_count} scalar lines"),
            &generate_scalar_program(line_count),
            &searches,
        );
    }
    for line_count in [6_000, 60_000] {
        let searches = ["watch $ls if new == 0.123", "rwatch $lm0..64 if new == -5"];
        report_program(
            &format!("{line_count} whole-board lines"),
            &programs::generate_whole_board_program(line_count),
            &searches,
        );
    }
}

/// An oscillator in one PE. Like compiled scalar code, each line writes one address in all four cycles.
fn generate_scalar_program(line_count: usize) -> String {
    let mut text = String::from("d set $lm0n0c0b0m0p0 1 3f8000003f000000\nimm f\"0.01\" $ls0\nnop/2\n");
    text += &"fvfma $lm0 -$ls0 $ln0 $ln0\nfvmul $mauf $ls0 $nowrite\nfvadd $mauf $lm0 $lm0\nnop/2\n"
        .repeat(line_count / 4);
    text
}

fn report_program(name: &str, program: &str, searches: &[&str]) {
    let mut plain_run = Process::new("run", &[program]);
    let plain_time = measure_min_time(RUN_COUNT, || plain_run.run());
    let report = |work: &str, time: Duration| {
        println!("{:84}{time:>12.2?}{:>12.2}", format!("{name}: {work}"), time.div_duration_f64(plain_time));
    };
    report("plain run", plain_time);
    let console = Console::new(Session::new(SourceText::new("benchmark.vsm", program), None).unwrap());
    console.session.wait_for_outcome().unwrap();
    for search in searches {
        report(&format!("`{search}`, continue"), measure_command(&console, &[search], "continue"));
        report(
            &format!("`{search}`, rcontinue"),
            measure_command(&console, &[search, "goto end"], "rcontinue"),
        );
    }
    report(
        "what-if 10 steps before the end",
        measure_command(&console, &["goto end", "rstep 10"], "set $lr0 = 1"),
    );
}

/// The time of `line` after `setup_lines`, including the rest of a run that it starts.
fn measure_command(console: &Console, setup_lines: &[&str], line: &str) -> Duration {
    let measure = |_| {
        let mut console = console.clone();
        for setup_line in setup_lines {
            execute_command(&setup_line.parse().unwrap(), &mut console).unwrap();
        }
        let start_time = Instant::now();
        let output = execute_command(&line.parse().unwrap(), &mut console).unwrap();
        console.session.wait_for_outcome().unwrap();
        let time = start_time.elapsed();
        assert!(output.as_stop_event().unwrap().get_breakpoint_hits().is_empty(), "`{line}` stopped early");
        time
    };
    (0..RUN_COUNT).map(measure).min().unwrap()
}
