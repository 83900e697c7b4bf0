//! `vsmdb diff` against plain runs of both programs, at the usual size and ten times it.

use crate::common::{Process, measure_min_time};
use std::fmt::Write;

const RUN_COUNT: usize = 3;

/// Writes different data to every PE of the board.
const WHOLE_BOARD_INPUT: &str = "\
imm i\"7\" $nowrite\nilsl $l2bid $aluf $nowrite\nibsl $aluf $aluf $nowrite\nixor $l1bid $aluf $nowrite
ibsl $aluf $aluf $nowrite\nixor $peid $aluf $lm0v $ln0v\nnop/2\n";
const ONE_PE_INPUT: &str = "d set $lm0n0c0b0m0p0 2 l3f8000003f000000l3f9234003f004321\n";

pub fn print_report() {
    println!("| Data | Change | Lines | Both runs | `diff` | Ratio |\n|---|---|---|---|---|---|");
    for (data, input) in [("one PE", ONE_PE_INPUT), ("whole board", WHOLE_BOARD_INPUT)] {
        for line_count in [10_000, 100_000] {
            let old = generate_chain(input, line_count, 0, None);
            let changes = [
                ("none", old.clone(), 0),
                ("one opcode", generate_chain(input, line_count, 0, Some(line_count / 10)), 1),
                (
                    "one opcode, registers renamed",
                    generate_chain(input, line_count, 256, Some(line_count / 10)),
                    1,
                ),
            ];
            // Both programs take the same time.
            let mut plain_run = Process::new("run", &[&old]);
            let run_time = 2 * measure_min_time(RUN_COUNT, || plain_run.run());
            for (change, new, exit_code) in changes {
                let mut process = Process::new("diff", &[&old, &new]);
                let diff_time = measure_min_time(RUN_COUNT, || {
                    assert_eq!(process.command.status().unwrap().code(), Some(exit_code))
                });
                let ratio = diff_time.div_duration_f64(run_time);
                println!(
                    "| {data} | {change} | {line_count} | {run_time:.2?} | {diff_time:.2?} | {ratio:.1} |"
                );
            }
        }
    }
}

/// Generates iterations of four lines. Each depends on the 16th previous iteration, so that the change at
/// `mutated_line` propagates to the end. `first_register` is the GRF0 address of the first temporary.
fn generate_chain(
    input: &str,
    line_count: usize,
    first_register: usize,
    mutated_line: Option<usize>,
) -> String {
    let mut text = input.to_owned();
    for iteration in 0..line_count / 4 {
        let [current, earlier] = [iteration, iteration + 16].map(|index| index % 32 * 8);
        let opcode = if mutated_line.map(|line| line / 4) == Some(iteration) { "ior" } else { "iadd" };
        writeln!(text, "ixor $lm0v $ls{earlier}v $lr{}v", first_register + current).unwrap();
        writeln!(text, "{opcode} $aluf $lm0v $nowrite\nfvadd $aluf -$lm0v $nowrite").unwrap();
        writeln!(text, "isub $mauf $lr{}v $ls{current}v", first_register + earlier).unwrap();
    }
    text + "d getf $ls0n0c0b0m0p0 256\n"
}
