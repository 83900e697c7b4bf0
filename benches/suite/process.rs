//! Whole runs of the `vsmdb` binary, from its start to its exit.

use crate::common::{Process, measure_min_time, programs};

pub fn print_report() {
    let (plus_2_testcase, plus_2_solution) = programs::generate_plus_2();
    let large_testcase = programs::generate_large_testcase(13.0);
    let cases = [
        ("judge, Plus 2", 200, Process::new("judge", &[&plus_2_testcase, &plus_2_solution])),
        (
            "run, 100 steps on the whole board",
            50,
            Process::new("run", &[&programs::generate_whole_board_program(100)]),
        ),
        (
            "run, 100,000 lines in one PE",
            5,
            Process::new("run", &[&programs::generate_one_pe_program(100_000)]),
        ),
        ("judge, 13 MB of testcase and no program", 10, Process::new("judge", &[&large_testcase, ""])),
        (
            "judge, that and a training step",
            10,
            Process::new("judge", &[&large_testcase, &programs::generate_training_step()]),
        ),
        (
            "check, 100,000 lines",
            5,
            Process::new("check", &[&programs::generate_whole_board_program(100_000)]),
        ),
    ];
    for (name, run_count, mut process) in cases {
        println!("{name:48}{:>12.2?}", measure_min_time(run_count, || process.run()));
    }
}
