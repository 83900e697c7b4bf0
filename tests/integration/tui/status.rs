//! The status indicators of a run: verdict, staleness and origins.

use crate::common::screen::{Driver, TERMINAL_SIZES, make_testcase, open_files};
use std::fs;

#[test]
fn marks_skipped_set_lines_and_gives_the_judges_verdict() {
    let mut driver = Driver::new("nop\nd set $ln0 1 l7", Some(&make_testcase(&[], &[7])));
    driver.assert_shows("✗ 1 of 1 wrong").assert_shows("⊘ 2 d set $ln0 1 l7 skipped");
    driver.press_keys("↓").assert_shows("--enable-set");
}

#[test]
fn names_the_testcase_at_every_size() {
    let directory = tempfile::tempdir().unwrap();
    let mut driver = open_files(directory.path(), "linc $lm0 $ln0", &make_testcase(&[1], &[2]), None);
    for (columns, rows) in TERMINAL_SIZES {
        driver.resize_terminal(columns, rows).assert_shows("judged by testcase.vsm");
    }
}

#[test]
fn hides_verdict_while_stale() {
    let directory = tempfile::tempdir().unwrap();
    let mut driver = open_files(directory.path(), "linc $lm0 $ln0", &make_testcase(&[1], &[2]), None);
    driver.assert_shows("✓ all 1 right");
    fs::write(directory.path().join("answer.vsm"), "linc $lm0 $l").unwrap();
    driver.wait_for_reload();
    for key in ["1", "2", "3", "4"] {
        driver.press_keys(key).assert_shows("✗ stale").assert_hides("all 1 right");
    }
}

#[test]
fn reports_absence_of_mismatches_and_hazards_without_error_mark() {
    let mut driver = Driver::from_example("plus2");
    driver.press_keys("x").assert_shows("every output is right").assert_hides("✗");
    driver.press_keys("!").assert_hides("✗");
}

#[test]
fn omits_check_mark_for_rejected_program() {
    Driver::from_example("plus2-hazard").assert_shows("✗ 1 hazard all 20 right");
}

#[test]
fn shows_generator_line_beside_its_output() {
    let directory = tempfile::tempdir().unwrap();
    let script = directory.path().join("gen.py");
    fs::write(&script, "for i in range(2):\n    emit_increment(i)\nemit_padding()\n").unwrap();
    let program = format!(
        "linc $lm0 $ln0 #@loc {0}:2\nlinc $lm2 $ln2 #@loc {0}:2\nnop #@loc {0}:3\n",
        script.display()
    );
    let mut driver = open_files(directory.path(), &program, &make_testcase(&[1], &[2]), None);
    driver
        .resize_terminal(200, 55)
        .assert_shows("▷2 emit_increment(i)")
        .press_keys("↓↓")
        .assert_shows("▷3 emit_padding()");
    driver.press_keys("o").assert_hides("emit_padding()").assert_shows("from ");
    driver.resize_terminal(80, 24).press_keys("o").assert_shows("▷3 emit_padding()");
}

#[test]
fn plots_history_of_selected_location() {
    let mut driver = Driver::new(&"linc $lr0 $lr0/1000\nnop/2\n".repeat(12), None);
    driver
        .press_keys("H")
        .assert_shows("History")
        .assert_shows("is written 12 times")
        .assert_snapshots("history");
    driver.press_keys("⎋").assert_hides("History");
}

#[test]
fn dims_result_that_nothing_reads() {
    let mut driver = Driver::new("ldec $lm0v $nowrite\nlinc $lm0v $ln0v", None);
    let text = driver.render_text();
    let buffer = driver.app.render((100, 30));
    let get_color = |opcode: &str| {
        let (row, prefix) =
            text.lines().enumerate().find_map(|(row, line)| Some((row, line.split_once(opcode)?.0))).unwrap();
        buffer[(prefix.chars().count() as u16, row as u16)].fg
    };
    assert_eq!(get_color("ldec $lm0v"), get_color("$nowrite"));
    assert_ne!(get_color("linc $lm0v"), get_color("$nowrite"));
}
