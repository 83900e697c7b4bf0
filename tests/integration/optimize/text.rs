//! Preservation of spelling, comments and line endings in the optimized program.

use super::{collapse_blanks, create_options, optimize_text, optimize_with};
use vsmdb::internal::analysis::dataflow::LiveOut;
use vsmdb::internal::optimize::{OptimizeError, OptimizeOptions, optimize};
use vsmdb::internal::source::{SourceText, apply_edits};

#[test]
fn keeps_spelling_and_moves_comments_with_their_code() {
    let text = "# header\nimm f\"1.50\" $lr[0,2,4,6] # one and a half\nnop/2 # gap\n#@name out $ln0\nfvmul $lr0v $ls0x10v $ln0v\n# footer\n";
    let expected = "# header\nimm f\"1.50\" $lr[0,2,4,6] # one and a half\n# gap\n#@name out $ln0\nfvmul $aluf $ls0x10v $ln0v\n# footer\n";
    assert_eq!(optimize_text(text, LiveOut::all()), expected);
}

#[test]
fn moves_the_masks_of_mask_statements_to_their_operands() {
    let text =
        "lsub $lm0v $lr0v $omr1\n  maskn 1 # select\nlinc $lm0v $ln0v\nnop\nmask 0\nldec $lm0v $ln8v\n";
    let optimized = optimize_text(text, LiveOut::all());
    assert!(
        optimized.contains("# select\nlinc $lm0v $ln0v/$imr1\n") && !optimized.contains("mask"),
        "{optimized}"
    );
}

#[test]
fn changes_only_the_lines_of_a_range() {
    let text = "maskn 24\nlinc  $lm0v $ln0v\nnop/3\nlinc $lm8v $lr0v\nnop\nldec $lr0v $ln8v\nnop/3\nlnot  $lm0v $ln16v\n";
    let options = OptimizeOptions { lines: Some(4..=6), ..create_options(LiveOut::all()) };
    let optimized = optimize_with(text, &options).text;
    let middle = optimized.strip_prefix("maskn 24\nlinc  $lm0v $ln0v\nnop/3\n").unwrap();
    let middle = middle.strip_suffix("nop/3\nlnot  $lm0v $ln16v\n").unwrap();
    assert_eq!(collapse_blanks(middle), "mask 0\nlinc $lm8v $lr0v\nldec $aluf $ln8v/1000\nmaskn 24\n");
}

#[test]
fn keeps_the_latencies_at_the_ends_of_a_range() {
    let text = "linc $lm0v $ln0v\nnop/5\nlinc $ln8v $lm8v\nnop/5\nlinc $lm16v $lr0v\n";
    let options = OptimizeOptions { lines: Some(2..=4), ..create_options(LiveOut::all()) };
    assert_eq!(collapse_blanks(&optimize_with(text, &options).text), text.replace("nop/5", "nop/2"));
}

#[test]
fn edits_preserve_line_endings() {
    let text = "# first\r\nlinc $lm0v $ln0v\r\nnop/2\r\nlinc $ln0v $ln0v\r\n# last";
    let edits =
        optimize_with(text, &create_options(LiveOut::all())).to_edits(&SourceText::new("test.vsm", text));
    assert_eq!(apply_edits(text, &edits), "# first\r\nlinc $lm0v $nowrite\r\nlinc $aluf $ln0v\r\n# last");
}

#[test]
fn rejects_invalid_programs_and_empty_ranges() {
    let run = |text, lines| {
        optimize(
            &SourceText::new("test.vsm", text),
            &OptimizeOptions { lines, ..create_options(LiveOut::all()) },
            &|| false,
        )
    };
    assert!(matches!(
        run("linc $lm0v $ln0v\nlinc $ln0v $ln0v\n", None),
        Err(OptimizeError::InvalidProgram(_))
    ));
    assert!(matches!(run("nop\n# comment\n", Some(2..=9)), Err(OptimizeError::EmptyRange(_))));
    assert_eq!(run("", None).unwrap().score_after, 0);
}
