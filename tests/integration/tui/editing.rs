//! Previewing, applying and undoing changes to the program.

use crate::common::screen::{Driver, make_testcase, open_files};
use std::fs;

const HAZARD: &str = "linc $lm0v $lr0v\r\nlinc $lr0v $ln0v # keep this\r\n";
/// Line 2 uses only the MAU, and nothing that line 1 or 3 uses.
const SEPARATE: &str = "linc $lm0v $nowrite\ndvadd $lr0v $lr0v $ls0v\nldec $lm0v $ln0v\n";

#[test]
fn applies_previewed_fix_to_the_file_and_undoes_it() {
    let directory = tempfile::tempdir().unwrap();
    let read_program = || fs::read_to_string(directory.path().join("answer.vsm")).unwrap();
    let mut driver = open_files(directory.path(), HAZARD, &make_testcase(&[1], &[3]), None);
    driver
        .assert_shows("f previews the fix")
        .press_keys("a")
        .press_keys("f")
        .assert_shows("+ 2 linc $aluf $ln0v");
    assert_eq!(read_program(), HAZARD);
    driver
        .press_keys("f")
        .assert_shows("Fix 2 of 2")
        .assert_shows("+ 2 nop")
        .press_keys("fa")
        .assert_shows("✓ all 1 right");
    assert_eq!(read_program(), HAZARD.replace("linc $lr0v", "linc $aluf"));
    driver.press_keys("U").assert_shows("✗ 1 hazard");
    assert_eq!(read_program(), HAZARD);
}

#[test]
fn applies_nothing_after_the_preview_is_closed() {
    let mut driver = Driver::new(HAZARD, None);
    driver.press_keys("f⎋a").assert_shows("a applies a previewed change").assert_shows("✗ 1 hazard");
}

#[cfg(unix)]
#[test]
fn never_changes_a_generator() {
    let directory = tempfile::tempdir().unwrap();
    let script = "echo 'linc $lm0v $lr0v'; echo 'linc $lr0v $ln0v'";
    let mut driver = open_files(directory.path(), script, &make_testcase(&[1], &[3]), Some("sh"));
    driver
        .press_keys("f")
        .assert_shows("generator")
        .assert_hides("applies it")
        .press_keys("a")
        .assert_shows("✗ 1 hazard");
    assert_eq!(fs::read_to_string(directory.path().join("answer.vsm")).unwrap(), script);
}

#[test]
fn previews_and_applies_optimization() {
    let mut driver = Driver::from_example("plus2-lm");
    driver
        .press_keys("2")
        .assert_shows("20 lines; lower bound 10")
        .press_keys("1O")
        .assert_snapshots("optimize");
    driver.press_keys("a").assert_shows("✓ all 20 right score 10").press_keys("U").assert_shows("score 20");
}

#[test]
fn previews_and_applies_merge() {
    let mut driver = Driver::new(SEPARATE, None);
    driver.press_keys("↓J").assert_shows("- 2 dvadd").press_keys("a").assert_shows("score 2");
}

#[test]
fn marks_legal_moves_and_names_the_obstacle_of_a_near_miss() {
    let mut driver = Driver::new("linc $lm0v $lr8v\ndvadd $ln0v $ln0v $ls0v\nldec $lm0v $lr16v\n", None);
    driver.resize_terminal(200, 55).press_keys("v").assert_shows("→ 2").assert_shows("× 3");
    driver.press_keys("↓↓").assert_shows("ALU opcode").press_keys("↑⏎").assert_shows("- 1 linc");
    driver.press_keys("a").assert_shows("score 2").assert_hides("near miss");
}
