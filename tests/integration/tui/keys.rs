//! The keys that users of gdb and vim expect, and what a reload keeps.

use crate::common::screen::{Driver, make_testcase, open_files};
use itertools::Itertools;
use std::fs;

fn make_numbered_program(line_count: u32) -> String {
    (1..=line_count).map(|line| format!("linc $lm{} $nowrite", 2 * line)).join("\n")
}

#[test]
fn selects_last_line_with_capital_g() {
    Driver::new(&make_numbered_program(100), None).press_keys("G⏎").assert_shows("line 100 · cycle 0");
}

#[test]
fn scrolls_half_a_page_with_control_d_and_control_u() {
    let mut driver = Driver::new(&make_numbered_program(100), None);
    let half_page = driver.read_pane("Source").lines().count() / 2;
    driver.press_control('d').press_control('d').press_control('d').press_control('u').press_keys("⏎");
    driver.assert_shows(&format!("line {} · cycle 0", 1 + 2 * half_page));
}

#[test]
fn repeats_last_move_on_empty_prompt() {
    let mut driver = Driver::new(&make_numbered_program(10), None);
    driver
        .type_command("step 2")
        .type_command("print $lm0")
        .type_command("")
        .assert_shows("line 5 · cycle 0");
}

#[test]
fn goes_to_a_line_number_and_selects_a_listed_line() {
    let mut driver = Driver::new(&make_numbered_program(100), None);
    driver.type_command("5").assert_shows("line 5 · cycle 0");
    driver
        .type_command("list 80")
        .assert_shows("line 5 · cycle 0")
        .press_keys("b")
        .assert_shows("1: break 80");
}

#[test]
fn quits_with_forced_quit() {
    assert!(Driver::new("nop", None).type_command("q!").app.has_terminal_request());
}

#[test]
fn repeats_search_on_empty_search_prompt() {
    let mut driver = Driver::new("zero $lr0\nnop\nzero $lr2\nnop", None);
    driver.press_keys("/nop⏎").assert_shows("2: nop").press_keys("/⏎").assert_shows("4: nop");
}

#[test]
fn keeps_selections_on_reload() {
    let directory = tempfile::tempdir().unwrap();
    let program = "linc $lm0v $ln0v\nldec $lm8v $ln8v\nlnot $lm16v $ln16v\n";
    let mut driver = open_files(directory.path(), program, &make_testcase(&[1, 2, 3], &[2]), None);
    let save = |driver: &mut Driver, comment_count: usize| {
        fs::write(directory.path().join("answer.vsm"), "# comment\n".repeat(comment_count) + program)
            .unwrap();
        driver.wait_for_reload().assert_shows("saved");
    };
    save(driver.press_keys("↓↓"), 2);
    driver.press_keys("b").assert_shows("1: break 5");
    save(driver.press_keys("⇥⇥ll"), 3);
    driver.press_keys("w").assert_shows("watch $lm4");
    save(driver.press_keys("⎋2↓"), 4);
    driver.assert_shows("Line 6");
    save(driver.press_keys("⎋1⏎↓"), 5);
    driver.assert_shows("Why is $ln0").press_keys("w").assert_shows("watch $lm0");
}
