//! The lower bound on the score.

use crate::common::parse_program;
use vsmdb::internal::analysis::dataflow::{DataflowGraph, LiveOut};
use vsmdb::internal::analysis::{Bottleneck, LowerBound, compute_lower_bound, find_completing_waits};
use vsmdb::internal::isa::{IssueSlot, Memory};

fn compute_bound(text: &str) -> LowerBound {
    let program = parse_program(text);
    compute_lower_bound(&program, &DataflowGraph::build(&program), &LiveOut::all())
}

#[track_caller]
fn assert_bound(text: &str, score: u64, bottleneck: Bottleneck) {
    let bound = compute_bound(text);
    assert_eq!((bound.get_score(), bound.bottleneck), (score, bottleneck));
}

#[test]
fn counts_the_busiest_unit_with_the_steps_before_it() {
    let text = "linc $lm0v $lr0v\nnop\nfvmul $lr0v $lr0v $ls0v\nfvadd $lr0v $lr0v $ln0v\nfvfma $lr0v $lr0v $lr0v $t\n";
    assert_bound(text, 4, Bottleneck::Unit(IssueSlot::Mau));
    assert_eq!(compute_bound(text).busy_step_count, 3);
}

#[test]
fn counts_the_ports_of_initial_and_live_out_values() {
    assert_bound(
        "linc $lm0v $lr0v\nfvmul $lm8v $lm8v $ls0v\nl1bmd $lm16v $lb0\n",
        3,
        Bottleneck::ReadPort(Memory::Lm0),
    );
    assert_bound(
        "linc $lr0v $ln0v\nfvmul $ls0v $ls0v $ln8v\nl1bmd $lb0 $ln16v\n",
        3,
        Bottleneck::WritePort(Memory::Lm1),
    );
}

#[test]
fn assumes_forwarding_but_keeps_the_latency_of_transfers() {
    assert_eq!(compute_bound("linc $lm0v $ln0v\nnop/2\nfvmul $ln0v $ln0v $lr0v\n").get_score(), 2);
    let transfers =
        "l1bmd $lm0v $lb0\nnop/3\nl2bmd $lb0 $lc0\nnop\nmvp/n64i01 $lc0@0.0 $p0@0\nnop; wait i01\n";
    assert_bound(transfers, 7, Bottleneck::CriticalPath);
}

#[test]
fn adds_the_phases_that_a_join_separates() {
    let up: String = (0..4).map(|part| format!("l2bmd $lb{} $lc{}\n", 32 * part, 256 * part)).collect();
    let down: String =
        (0..4).map(|part| format!("l2bmd $lc{} $lb{}\n", 2048 + 256 * part, 256 + 32 * part)).collect();
    let text = format!("{up}nop\nmvp/n1024 $lc0@.0 $d0\nmvp/n1024 $d0 $lc2048@.0\nnop/2\n{down}");
    assert_eq!(compute_bound(&text).step_count, 9);
}

#[test]
fn completes_an_untagged_mv_with_the_next_awaited_one() {
    let mv = |tag| format!("mvp/n64{tag} $p0@0 $lc0@0.0\n");
    let text = [&mv(""), &mv("i01"), &mv("i02"), "nop; wait i02\nnop; wait i01\n", &mv("")].concat();
    assert_eq!(find_completing_waits(&parse_program(&text)), [Some(3), Some(4), Some(3), None, None, None]);
}
