//! `trace`, `history` and `uses`, each beside a plain run of the same program.

use crate::common::{Process, measure_min_time, programs};

const CYCLES_PER_LINE: usize = 4;
const RUN_COUNT: usize = 3;

pub fn print_report() {
    println!("{:64}{:>12}{:>12}", "", "time", "plain runs");
    report_program("100,000 cycles in one PE", &programs::generate_one_pe_program(100_000 / CYCLES_PER_LINE));
    report_program(
        "1,000,000 cycles in one PE",
        &programs::generate_one_pe_program(1_000_000 / CYCLES_PER_LINE),
    );
    report_program(
        "100,000 cycles on the whole board",
        &programs::generate_whole_board_program(100_000 / CYCLES_PER_LINE),
    );
}

fn report_program(name: &str, program: &str) {
    let measure = |subcommand: &str, arguments: &[&str]| {
        let mut process = Process::new(subcommand, &[program]);
        process.command.args(arguments);
        measure_min_time(RUN_COUNT, || process.run())
    };
    let plain_time = measure("run", &[]);
    let report = |work: &str, time: std::time::Duration| {
        println!("{:64}{time:>12.2?}{:>12.2}", format!("{name}: {work}"), time.div_duration_f64(plain_time));
    };
    report("plain run", plain_time);
    report("trace", measure("trace", &[]));
    for command in ["history $ls8", "history sum($ls0..64) as float", "uses $lm8"] {
        report(command, measure("--batch", &["-x", command]));
    }
}
