//! `why` and `error`, from the end of a finished run, in plain runs of the same program.

use crate::common::measure_min_time;
use std::fmt::Write;
use vsmdb::internal::console::{Console, execute_command};
use vsmdb::internal::debug::Session;
use vsmdb::internal::sim::Board;
use vsmdb::internal::source::SourceText;
use vsmdb::internal::syntax::parse_source_text;

pub fn print_report() {
    println!("{:44}{:>10}{:>12}{:>12}{:>12}", "Command", "lines", "time", "plain run", "plain runs");
    for line_count in [1500, 6000, 60_000] {
        for command in ["why $lr0", "why $lr0 depth 6", "why $lr0 depth 24"] {
            measure_command(&generate_masked_reductions(line_count), command);
        }
    }
    for line_count in [1000, 10_000, 100_000] {
        measure_command(&generate_float_chain(line_count), "error $r0");
    }
}

/// Each iteration updates four accumulators in every PE under a data-dependent mask, from a sum over the MABs.
fn generate_masked_reductions(line_count: usize) -> String {
    let mut text = "lpassa $l1bid $ls0v\nlpassa $l2bid $ls8v\nlpassa $peid $lm0v\nnop/2\n".to_owned();
    text += "ladd $ls0v $lm0v $lr0v\nladd $ls8v $lm0v $lr8v\nnop/2\n";
    for iteration in 0..line_count / 6 {
        let (target, other) = (8 * (iteration % 2), 8 * ((iteration + 1) % 2));
        writeln!(text, "l1bmrliadd $lr{other}v $lbi; lsub $lr{other}v $ls{target}v $omr1").unwrap();
        writeln!(text, "l1bmm $lbi $nowrite\nlxor $lbf $lm0v $nowrite").unwrap();
        writeln!(text, "ladd $aluf $lr{target}v $lr{target}v/$imr1\nnop\nnop").unwrap();
    }
    text
}

/// An oscillator in single precision, in which every line contributes to the error.
fn generate_float_chain(line_count: usize) -> String {
    let constants = "imm f\"0.01\" $ln0\nimm f\"1.0\" $lr0\nnop/2\n".to_owned();
    constants
        + &"fvfma -$lr0 $ln0 $ls0 $ls0\nnop/2\nfvfma $ls0 $ln0 $lr0 $lr0\nnop/2\n".repeat(line_count / 4)
}

fn measure_command(text: &str, command: &str) {
    let source = SourceText::new("long.vsm", text);
    let program = parse_source_text(&source).program;
    let plain_time =
        measure_min_time(3, || Board::default().run(&program, 0..program.statements().len()).unwrap());
    let mut console = Console::new(Session::new(source, None).unwrap());
    execute_command(&"goto end".parse().unwrap(), &mut console).unwrap();
    // One run only: a second one would find the checkpoints that the first has added.
    let time = measure_min_time(1, || {
        _ = execute_command(&command.parse().unwrap(), &mut console).unwrap().to_lines(&console)
    });
    let line_count = program.statements().len();
    println!(
        "{command:44}{line_count:>10}{time:>12.2?}{plain_time:>12.2?}{:>12.2}",
        time.div_duration_f64(plain_time)
    );
}
