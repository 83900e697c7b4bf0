//! Order, forwarding and the choice of memory.

use super::{
    create_lm1_live_out, create_options, get_optimized_score, optimize_text, optimize_with,
    repeat_for_vectors,
};
use std::time::Duration;
use vsmdb::internal::analysis::dataflow::LiveOut;
use vsmdb::internal::optimize::{Effort, OptimizeOptions, optimize};
use vsmdb::internal::source::SourceText;

#[test]
fn forwards_instead_of_storing_and_loading() {
    let text = repeat_for_vectors(2, "linc $lm@v $ln@v\nnop/2\nlinc $ln@v $ln@v\n");
    assert_eq!(
        optimize_text(&text, LiveOut::all()),
        repeat_for_vectors(2, "linc $lm@v $nowrite\nlinc $aluf $ln@v\n")
    );
}

#[test]
fn keeps_a_store_that_is_live_out() {
    let text = "linc $lm0v $lr0v\nnop\nldec $lr0v $ln0v\n";
    assert_eq!(optimize_text(text, LiveOut::all()), "linc $lm0v $lr0v\nldec $aluf $ln0v\n");
    assert_eq!(optimize_text(text, create_lm1_live_out()), "linc $lm0v $nowrite\nldec $aluf $ln0v\n");
}

#[test]
fn overlaps_iterations_by_storing_forwarded_values() {
    let body = "linc $lm@v $nowrite\nfvmul $aluf $aluf $nowrite\nfvadd $mauf $mauf $nowrite\nldec $mauf $nowrite\nlnot $aluf $ln@v\n";
    assert_eq!(get_optimized_score(&repeat_for_vectors(6, body), create_lm1_live_out()), 18);
}

#[test]
fn moves_a_temporary_to_a_memory_with_a_free_port() {
    let text = "linc $lm0v $lr0v\nldec $lm8v $lr8v\nlnot $lm16v $ln16v\nnop\nlinc $lr0v $ln0v\nfvmul $lr8v $lr8v $ls0v\nnop\nl1bmd $ls0v $lb0\nd get $lb0n0c0b0 1\n";
    assert_eq!(get_optimized_score(text, create_lm1_live_out()), 4);
}

#[test]
fn masks_a_constant_to_the_first_cycle() {
    let text = "imm i\"1\" $r0\nimm i\"2\" $r1\nnop/2\nladd $lm0v $lr0 $ln0v\n";
    let optimized = optimize_text(text, LiveOut::all());
    assert_eq!(optimized, "imm i\"1\" $r0\nimm i\"2\" $r1/1000\nnop\nladd $lm0v $lr0 $ln0v\n");
}

#[test]
fn copies_on_the_other_unit_only_if_the_bits_are_equal() {
    let body = |opcode| {
        format!(
            "{opcode} $lm0v $lm0v $lr0v\nnop\nfvpassa $lr0v $ln0v\nfvmul $ls0v $ls0v $t\nfvadd $ls0v $ls0v $ls8v\n"
        )
    };
    assert!(!optimize_text(&body("fvmul"), LiveOut::all()).contains("fvpassa"));
    assert!(optimize_text(&body("iadd"), LiveOut::all()).contains("fvpassa"));
}

#[test]
fn preserves_order_of_transfer_wait_and_reader() {
    let text = "mvp/n64i01 $p0@0 $lc0@0.0\nnop/3\nnop; wait i01\nnop/3\nl2bmb $lc0 $lb0\nlinc $lm0v $ln0v\n";
    let expected = "mvp/n64i01 $p0@0 $lc0@0.0\nlinc $lm0v $ln0v; l2bmb $lc0 $lb0; wait i01\n";
    assert_eq!(optimize_text(text, LiveOut::all()), expected);
}

#[test]
fn does_not_overwrite_the_source_of_a_transfer_before_its_wait() {
    let text =
        "mvp/n64i01 $lc0@0.0 $p0@0\nlinc $lm0v $ln0v\nlinc $lm8v $ln8v\nnop; wait i01\nl2bm@0 $lb0 $lc0\n";
    let optimized = optimize_text(text, LiveOut::all());
    let find_line = |part| optimized.lines().position(|line| line.contains(part)).unwrap();
    assert!(find_line("wait") <= find_line("l2bm@0"), "{optimized}");
}

#[test]
fn moves_nothing_across_a_wait_for_the_host() {
    let text = "linc $lm0v $ln0v\nnop\nnop; wait i10\nfvmul $lr0v $lr0v $ls0v\n";
    assert_eq!(optimize_text(text, LiveOut::all()), "linc $lm0v $ln0v\nfvmul $lr0v $lr0v $ls0v; wait i10\n");
}

#[test]
fn interleaves_scalar_chains_and_keeps_the_order_of_dumps() {
    let chain = |input, output| {
        format!(
            "dvadd {input} {input} $lr0\nnop/2\ndvadd $lr0 {input} $lr0\nnop/2\ndvadd $lr0 $lr0 {output}\nd getd {output}n0c0b0m0p0 1\n"
        )
    };
    let optimized = optimize_text(&(chain("$lm0", "$ln0") + &chain("$lm2", "$ln2")), LiveOut::none());
    assert_eq!(optimized.lines().filter(|line| !line.starts_with("d ")).count(), 6, "{optimized}");
    assert!(optimized.find("getd $ln0") < optimized.find("getd $ln2"));
}

#[test]
fn returns_the_input_if_nothing_is_shorter() {
    let text = "  linc   $lm0v $ln0v  # as it is\n";
    let result = optimize_with(text, &create_options(LiveOut::all()));
    assert_eq!((result.text.as_str(), result.score_after, result.lower_bound.get_score()), (text, 1, 1));
}

#[test]
fn stops_a_timed_search_at_the_lower_bound() {
    let options =
        OptimizeOptions { effort: Effort::Timed(Duration::from_hours(1)), ..create_options(LiveOut::all()) };
    assert_eq!(optimize_with("linc $lm0v $ln0v\nnop/2\nlinc $ln0v $ln0v\n", &options).score_after, 2);
}

#[test]
fn returns_a_verified_program_when_cancelled() {
    let source = SourceText::new("test.vsm", "linc $lm0v $ln0v\nnop/2\nlinc $ln0v $ln0v\n");
    let result = optimize(&source, &create_options(LiveOut::all()), &|| true).unwrap();
    assert!(result.was_cancelled && result.failure.is_none() && result.score_after <= result.score_before);
}
