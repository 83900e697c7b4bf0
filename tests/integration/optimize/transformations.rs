//! Removing and replacing expressions.

use super::{create_lm1_live_out, get_optimized_score, optimize_text, repeat_for_vectors};
use vsmdb::internal::analysis::dataflow::LiveOut;

#[test]
fn removes_dead_expressions_and_keeps_one_line() {
    let text = "linc $lm0v $lr0v\nldec $lm8v $ln0v $ls0v\n";
    assert_eq!(optimize_text(text, create_lm1_live_out()), "ldec $lm8v $ln0v\n");
    assert_eq!(optimize_text(text, LiveOut::none()), "nop\n");
}

#[test]
fn does_not_rely_on_zeroed_memory() {
    assert_eq!(get_optimized_score("zero $ln0v\nzero $ln8v\n", create_lm1_live_out()), 2);
}

#[test]
fn removes_redundant_store() {
    let text = repeat_for_vectors(3, "lpassa $mabid $t\nnop\nlinc $lmt@v $ln@v\n");
    assert_eq!(optimize_text(&text, LiveOut::all()).matches("$mabid").count(), 1);
}

#[test]
fn computes_a_repeated_expression_once() {
    let text = repeat_for_vectors(3, "lnot $ls0v $nowrite\nladd $lm@v $aluf $ln@v\n");
    assert_eq!(get_optimized_score(&text, create_lm1_live_out()), 4);
}

#[test]
fn reads_the_source_of_a_copy() {
    assert_eq!(
        optimize_text("lpassa $lm0v $lr0v\nnop\nlinc $lr0v $ln0v\n", create_lm1_live_out()),
        "linc $lm0v $ln0v\n"
    );
}

#[test]
fn keeps_a_copy_that_frees_a_port() {
    assert_eq!(
        get_optimized_score("lpassa $lm0v $lr0v\nnop\nladd $lr0v $lm8v $ln0v\n", create_lm1_live_out()),
        2
    );
}

#[test]
fn stores_a_result_at_the_destination_of_its_copy() {
    let text = "linc $lm0v $lr0v\nldec $lm8v $lr8v\nnop/2\nlpassa $llr0v $lln0v\n";
    assert_eq!(optimize_text(text, create_lm1_live_out()), "linc $lm0v $ln0v\nldec $lm8v $ln8v\n");
}

#[test]
fn reads_the_turnaround_register_instead_of_l1bm() {
    let text = "l1bmrliadd $lm0v $lb0\nnop/2\nl1bmm $lb0 $ln0v\n";
    assert_eq!(optimize_text(text, create_lm1_live_out()), "l1bmrliadd $lm0v $lbi\nl1bmm $lbi $ln0v\n");
}

#[test]
fn moves_copies_from_a_busy_alu_to_the_l1bm_unit() {
    let text = repeat_for_vectors(6, "linc $lr@v $lr@v\nldec $ls@v $ls@v\nlpassa $lm@v $ln@v\n");
    assert!(get_optimized_score(&text, LiveOut::all()) <= 13);
}

#[test]
fn renames_a_reused_l1bm_buffer() {
    let body = "l2bmb $lc@0 $lb0\nnop/2\nl1bmm $lb0 $lr0v\nl1bmm $lb48 $nowrite\nladd $lr0v $lbf $ln@v\n";
    let text = repeat_for_vectors(4, body);
    assert!(get_optimized_score(&text, create_lm1_live_out()) <= 11);
}
