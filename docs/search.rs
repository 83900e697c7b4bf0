//! A search script: finds every pair of one-source ALU opcodes that solves Plus 2, judging each in-process.
//!
//! Run it with `cargo run --release --example search`.

use vsmdb::{Options, SourceText, Testcase, judge};

const OPCODES: [&str; 9] = ["lpassa", "linc", "ldec", "lnot", "llnot", "iinc", "idec", "sinc", "msl"];

fn generate_candidate(first: &str, second: &str) -> SourceText {
    let pair = |address| format!("{first} $lm{address}v $nowrite\n{second} $aluf $ln{address}v\n");
    SourceText::new("candidate", (0..40).step_by(8).map(pair).collect::<String>())
}

fn find_solutions() -> Vec<(&'static str, &'static str)> {
    // The testcase is parsed once; each candidate then costs only its own run.
    let text = SourceText::new("plus2.vsm", include_str!("../testcases/plus2.vsm"));
    let testcase = Testcase::parse(&text).expect("the testcase is well-formed");
    let pairs = OPCODES.into_iter().flat_map(|first| OPCODES.map(|second| (first, second)));
    pairs
        .filter(|(first, second)| {
            judge(&testcase, &generate_candidate(first, second), Options::default()).is_accepted()
        })
        .collect()
}

fn main() {
    find_solutions().into_iter().for_each(|(first, second)| println!("{first}, then {second}"));
}

#[test]
fn finds_only_two_linc_opcodes() {
    assert_eq!(find_solutions(), [("linc", "linc")]);
}
