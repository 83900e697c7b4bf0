//! The Diff screen and the suspect line.

use crate::common::screen::{Driver, TERMINAL_SIZES, make_testcase, open_files};
use std::fs;

const ACCEPTED: &str = "linc $lm0v $lr0v\nldec $lm8v $ls0v\nnop\nladd $lr0v $ls0v $ln0v\n";
/// Reordered and with a renamed register, and line 3 reads the wrong address.
const BROKEN: &str = "# faster\nldec $lm8v $ls16v\nlinc $lm2v $lr0v\nnop\nladd $lr0v $ls16v $ln0v\n";

fn make_sum_testcase() -> String {
    make_testcase(&[1, 20, 300, 4000, 5, 60, 700, 8000], &[6, 80, 1000, 12000])
}

/// Opens the accepted program, and saves `program` over it.
fn save_over_accepted(directory: &tempfile::TempDir, program: &str) -> Driver {
    let mut driver = open_files(directory.path(), ACCEPTED, &make_sum_testcase(), None);
    driver.assert_shows("✓ all 4 right");
    fs::write(directory.path().join("answer.vsm"), program).unwrap();
    driver.wait_for_reload();
    driver
}

#[test]
fn reports_and_jumps_to_suspect_after_breaking_save() {
    for (columns, rows) in TERMINAL_SIZES {
        let directory = tempfile::tempdir().unwrap();
        let mut driver = save_over_accepted(&directory, BROKEN);
        driver.resize_terminal(columns, rows).assert_shows("saved: ");
        driver.assert_shows("D goes to the suspect: line 3 reads `$lm2v` instead of `$lm0v`");
        driver.press_keys("D").assert_shows("▶? 3 A linc $lm2v").assert_shows("cause 1 of");
    }
}

#[test]
fn draws_diff_screen_at_three_sizes() {
    let mut driver = Driver::new(BROKEN, Some(&make_sum_testcase()));
    driver.pin_baseline(ACCEPTED).press_keys("6D").assert_snapshots("diff");
    driver.assert_shows("in $lm2v 1 ≠ 20").press_keys("→").assert_shows("in $lm2v 20 ≠ 300");
    driver.press_keys("N⏎").assert_shows("line 2 · cycle 0").press_keys("⏎").assert_shows("Datapath");
}

#[test]
fn reports_equal_results_on_diff_screen() {
    let directory = tempfile::tempdir().unwrap();
    let mut driver = save_over_accepted(&directory, &ACCEPTED.replace("$ls0v", "$ls16v"));
    driver.assert_hides("suspect:").press_keys("6").assert_shows("✓ Equal results");
}

#[test]
fn selects_line_that_only_the_baseline_has() {
    let directory = tempfile::tempdir().unwrap();
    let mut driver = save_over_accepted(&directory, &ACCEPTED.replace("ldec $lm8v $ls0v\n", "nop\n"));
    driver.press_keys("6").assert_shows("ldec $lm8v $ls0v │-").assert_shows("is missing");
}

#[test]
fn goes_to_suspect_without_baseline() {
    let mut driver =
        Driver::new(&ACCEPTED.replace("$lm8v $ls0v", "$lm8v $ls16v"), Some(&make_sum_testcase()));
    driver.press_keys("6").assert_shows("There is no baseline").press_keys("D").assert_shows("suspect 1 of");
}

#[test]
fn marks_rows_of_why_against_the_baseline() {
    let mut driver = Driver::new(BROKEN, Some(&make_sum_testcase()));
    driver.pin_baseline(ACCEPTED).press_keys("x⏎").assert_shows("≠ $lr0 = 21").assert_shows("= $ls16 = 4");
}
