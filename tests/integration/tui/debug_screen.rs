//! End-to-end tests of the Debug screen: they send keys and check the rendered frames.

use crate::common::console::run_transcript;
use crate::common::screen::{Driver, assert_snapshot, make_testcase, open_files};
use std::fs;

const PLUS2: &str = include_str!("../../../testcases/plus2.vsm");

#[test]
fn draws_debug_screen_at_three_sizes() {
    let mut driver = Driver::from_example("plus2-hazard");
    driver
        .press_keys("s→↓↓b")
        .assert_color_snapshot("debug_colors")
        .press_keys("!")
        .assert_snapshots("debug_hazard");
    driver.resize_terminal(79, 24).assert_shows("vsmdb needs 80×24, and this terminal is 79×24");
}

#[test]
fn draws_debug_and_why_screens_for_dram_gather() {
    let mut driver = Driver::from_example("gather-adds");
    driver.type_command("pe n1c1b2m3p1").press_keys("⇲SS→").assert_snapshots("debug_gather");
    driver.press_keys("⏎").assert_snapshots("why_gather");
}

#[test]
fn keeps_all_marks_without_color() {
    let mut driver = Driver::from_example("plus2-hazard");
    let colored_text = driver.press_keys("!").render_text();
    driver.app.set_color_enabled(false);
    assert!(driver.app.render((100, 30)).content.iter().all(|cell| cell.fg == ratatui::style::Color::Reset));
    assert_eq!(driver.render_text(), colored_text);
}

#[test]
fn shows_every_unit_of_a_line() {
    let program = "d set $lm0 2 3ff80000000000004000000000000000\n\
                   dbfn $lm0v $lr0v $omr1\n\
                   dmwrite $aluf $lx0; l1bmm@0 $lm0v $lb0; isub $subpeid $aluf $omr2\n\
                   nop/2\n\
                   dmmulu $lx $lr0v $ls0v/$imr2; l1bmm $lb0 $lr8v; ipassa $peid $t; l2bmb $lc0 $lb64\n\
                   mvp/n64i01 $lc0@.0 $d0\n\
                   d getd $ls0p0 2\n";
    let mut driver = Driver::new(program, None);
    driver
        .resize_terminal(140, 50)
        .type_command("goto 5")
        .type_command("pane 1 $lx0")
        .type_command("pane 2 $omr0")
        .type_command("pane 3 $lb0")
        .assert_snapshot("units");
    driver
        .press_keys("s")
        .assert_shows("from L2BM 0..64 of c0 of each group")
        .press_keys("s")
        .assert_shows("GREG1(n0c0b0m0p0,2)");
}

#[test]
fn shows_full_128_bit_output() {
    let mut driver = Driver::new("d set $m0 1 s29_0\nlinc $m0 $lln0", None);
    driver.press_keys("s").assert_shows("00000029_00000001");
    let words = run_transcript("d set $m0 1 s29_0\nlinc $m0 $lln0", &["goto end", "print $n0..4 as uint"]);
    assert_eq!(
        words.lines().skip(3).map(|line| line.split(' ').nth(2).unwrap()).collect::<Vec<_>>(),
        ["41", "1", "0", "0"]
    );
}

#[test]
fn stores_high_word_in_word_destination() {
    let mut driver = Driver::new("d set $lm0 1 s7_9\nlpassa $lm0 $r0", None);
    driver
        .press_keys("s")
        .assert_shows("to $r0 0 → 7 ━━━━━━━━ ········")
        .assert_shows("0 → 7")
        .press_keys("⇲")
        .type_command("print $r0")
        .assert_shows("$r0n0c0b0m0p0 = 7 ");
}

#[test]
fn reports_read_five_cycles_after_write_as_hazard() {
    let program = |destination| format!("imm i\"2\" {destination}\nnop\nladd $lm0v $lr0 $ln0v");
    Driver::new(&program("$r1"), None)
        .assert_shows("✗ 1 hazard")
        .assert_shows("5 cycles after line 1 writes it; GRF0 needs 7");
    Driver::new(&program("$r1v"), None).assert_shows("No errors or hazards");
}

#[test]
fn navigates_from_mismatch_to_cause_and_back() {
    let mut driver = Driver::from_example("plus2-wrong");
    driver.assert_shows("all off by the same amount").press_keys("x").assert_shows("written as int 2, 2");
    driver.press_keys("⏎").resize_terminal(120, 35);
    driver.press_keys("↓⏎").assert_shows("line 2 · cycle 3").assert_shows("Datapath");
    driver
        .press_keys("⌫")
        .assert_shows("Why is $ln0")
        .press_keys("⌫")
        .assert_shows("line 4 · cycle 0")
        .assert_shows("Datapath")
        .press_keys("⌫")
        .assert_shows("line 2 · cycle 0");
}

#[test]
fn shows_new_aluf_source_after_merging_lines() {
    let directory = tempfile::tempdir().unwrap();
    let eights = make_testcase(&[], &[0x4100_0000_4100_0000; 4]);
    let apart = "imm f\"1.0\" $nowrite\nimm f\"8.0\" $lr8v\nfvadd $aluf $ls0v $ln0v\n";
    let mut driver = open_files(directory.path(), apart, &eights, None);
    driver.assert_shows("✓ all 4 right").press_keys("s");
    fs::write(directory.path().join("answer.vsm"), apart.replace("v\nfvadd", "v; fvadd")).unwrap();
    driver
        .resize_terminal(140, 40)
        .assert_shows("saved: score 3 → 2 · wrong outputs 0 → 4 · 4 changed: out[0]");
    driver.assert_shows("1.0, 1.0").assert_shows("forwarded from line 1, cycle 0");
}

#[test]
fn finds_use_through_strided_operand() {
    let mut driver = Driver::new("imm i\"9\" $r42/1000\nnop\niadd $s0v $r36v2 $n0v", None);
    driver
        .press_keys("u")
        .assert_shows("$r42 in n0c0b0m0p0 = 9")
        .assert_shows("read at line 3 cycle 3 t=11 by $r36v2 (36, 38, 40, 42)");
}

#[test]
fn traces_misplaced_value_to_its_input() {
    let mut driver =
        Driver::new("lpassa $lm[0,4,2,6] $ln0v", Some(&make_testcase(&[10, 11, 12, 13], &[10, 11, 12, 13])));
    driver
        .assert_shows("right value, wrong place")
        .press_keys("x")
        .assert_shows("line 1 · cycle 1")
        .press_keys("⏎")
        .assert_shows("$lm4 = 12 input in[2]");
}

#[test]
fn marks_uninitialized_operands() {
    let mut driver = Driver::new(
        "lpassa $lm0 $lr0/1000\nnop\nladd $lr0v $lm8v $ln0v",
        Some(&make_testcase(&[1; 8], &[2; 4])),
    );
    assert!(!driver.press_keys("ss").render_text().contains("never written"));
    driver
        .press_keys("→")
        .assert_shows("in $lr2 0 00000000_00000000 00000000_00000000")
        .assert_shows("never written");
}

#[test]
fn runs_breakpoints_with_d_get_and_quit() {
    let mut driver = Driver::new(
        "linc $lm0v $ln0v\nlinc $lm8v $ln8v\nd getd $ln0n0c0b0m0p0 1\nquit\nnonsense",
        Some(PLUS2),
    );
    driver
        .press_keys("↓bc")
        .assert_shows("line 2 · cycle 0")
        .assert_shows("breakpoint 1")
        .press_keys("d⏎")
        .assert_shows("DEBUG-LM1(n0c0b0m0p0,8)");
    driver
        .press_keys("s")
        .assert_shows("LM1(n0c0b0m0p0,0):(0) (0x000000000000000d)")
        .press_keys("c")
        .assert_shows("end · t=8")
        .press_keys("C")
        .assert_shows("line 2");
}

#[test]
fn keeps_cursor_and_breakpoints_on_reload() {
    let directory = tempfile::tempdir().unwrap();
    let (program, path) =
        ("linc $lm0v $nowrite\nlinc $aluf $ln0v\nldec $lm8v $ln8v\n", directory.path().join("answer.vsm"));
    let mut driver = open_files(directory.path(), program, PLUS2, None);
    driver.type_command("break 3").press_keys("]s→");
    fs::write(&path, format!("# one\r\n# two\r\n{program}")).unwrap();
    driver
        .press_keys("⎋")
        .assert_shows("line 4 · cycle 1")
        .assert_shows("n0c0b0m0p1")
        .assert_shows("no output changed")
        .type_command("breaks")
        .assert_shows("1: break 5");
    for half_written in ["", "linc $lm0v $nowr"] {
        fs::write(&path, half_written).unwrap();
        driver
            .press_keys("⎋")
            .assert_shows("✗ stale")
            .assert_shows("this is the last good run")
            .assert_shows("ldec $lm8v $ln8v");
    }
    fs::remove_file(&path).unwrap();
    driver.press_keys("⎋").assert_shows("cannot read").assert_shows("line 4 · cycle 1");
    fs::write(&path, program).unwrap();
    assert!(!driver.press_keys("⎋").assert_shows("line 2 · cycle 1").render_text().contains("stale"));
    fs::write(directory.path().join("testcase.vsm"), make_testcase(&[1], &[3])).unwrap();
    driver.press_keys("⎋").assert_shows("✓ all 1 right");
}

#[cfg(unix)]
#[test]
fn reruns_generator_on_save_and_shows_its_errors() {
    let directory = tempfile::tempdir().unwrap();
    let mut driver =
        open_files(directory.path(), "echo 'linc $lm0 $ln0'", &make_testcase(&[1], &[2]), Some("sh"));
    driver.assert_shows("✓ all 1 right");
    fs::write(directory.path().join("answer.vsm"), "echo 'NameError: x' >&2; exit 3").unwrap();
    driver.press_keys("⎋").assert_shows("NameError: x").assert_shows("linc $lm0 $ln0");
}

#[test]
fn applies_and_undoes_patch() {
    let mut driver = Driver::from_example("plus2");
    driver
        .type_command("d set $lm2 1 l5")
        .assert_shows("✎ edited")
        .assert_shows("out[1] 2 → 7")
        .assert_shows("✗ 1 of 20 wrong");
    driver
        .press_keys("x⏎")
        .assert_shows("what-if: d set $lm2 1 l5")
        .type_command("undo")
        .assert_shows("✓ all 20 right");
}

#[test]
fn completes_and_recalls_commands() {
    let mut driver = Driver::from_example("plus2");
    driver
        .press_keys(":pri⇥")
        .assert_shows("print ")
        .press_keys("⇥ as uin⇥⏎")
        .assert_shows("$lm0n0c0b0m0p0 = 0, 12 (uint");
    driver
        .type_command("step")
        .press_keys(":p↑")
        .assert_shows(":print $lm0 as uint")
        .press_keys("⎋")
        .type_command("stpe")
        .assert_shows("did you mean `step`?");
}

#[test]
fn explains_selected_operand_and_shows_help() {
    let mut driver = Driver::from_example("plus2-stride");
    driver
        .press_keys("sll")
        .assert_shows("1, 3, 5")
        .press_keys("⏎")
        .assert_shows("Why is $m1")
        .press_keys("⌫?")
        .assert_snapshot("help");
}

#[test]
fn handles_clicks_on_gutter_position_bar_and_memory() {
    let mut driver = Driver::from_example("plus2");
    driver
        .click_at(3, 7)
        .assert_shows("1: break 5")
        .click_at(98, 1)
        .assert_shows("end · t=40")
        .click_at(60, 1)
        .assert_shows("line 3");
    let text = driver.render_text();
    let mut memory_rows = text.lines().enumerate().skip_while(|(_, line)| !line.contains("LM0 $m"));
    let (row, prefix) = memory_rows.find_map(|(row, line)| Some((row, line.split_once(" 25 ")?.0))).unwrap();
    driver
        .click_at(prefix.chars().count() as u16 + 1, row as u16)
        .assert_shows("$lm4n0c0b0m0p0 = 25")
        .press_keys("w")
        .assert_shows("watch $lm4");
}

#[test]
fn triggers_watchpoints_on_dynamic_accesses() {
    let program = "d set $lm8m2p3 1 l6\n\
                   lpassa $lm8 $t $omr1\n\
                   imm i\"7\" $lr0v/$imr1\n\
                   lpassa $aluf $lmt100v\n\
                   imm i\"0\" $nowrite\n\
                   lpassa $peid $lnb\n\
                   linc $aluf $ln0j1\n\
                   l1bmrliadd $aluf $lb0\n\
                   nop/3\n\
                   l2bmrliadd $lb0 $lc0\n\
                   nop\n\
                   mvrliadd/n64 $lc0 $d0\n\
                   nop; wait i07\n\
                   zero $lr0\n";
    let commands = [
        "watch $lr2m2p3",
        "watch $lm112",
        "watch $ln62 if new == 61",
        "rwatch $lc1",
        "watch $d0..4n0 if new > 1000",
        "continue",
        "print $t",
        "why",
        "continue",
        "why $ln62",
        "continue",
        "continue",
        "why $d0n0 depth 2",
        "continue",
        "raise i07",
        "continue",
        "rcontinue",
        "delete all",
        "history $lr0m0p0",
        "break 4 if $t == 6",
        "rcontinue",
        "why $lr0",
        "uses $t",
        "display $lm106 as int x",
        "step",
        "clock",
        "breaks",
        "delete 9",
        "watch $lr0 if $ls0 == 1",
    ];
    assert_snapshot("commands", &run_transcript(program, &commands));
}

#[test]
fn halts_at_syntax_error_and_at_abort() {
    Driver::new("linc $lm0v $ln0v\nlinc $lm1 $ln0\nzero $ln0", None)
        .press_keys("⇲")
        .assert_shows("line 2 · cycle 0")
        .assert_shows("Execution halts here: the address must be");
    let mut driver = Driver::new("fpassa $lm0v $nowrite\nfvadd $ln0v $mauf $lr0v", None);
    driver
        .assert_shows("✗ aborts")
        .press_keys("c→")
        .assert_shows("line 2 · cycle 0")
        .assert_shows("the emulator aborts")
        .assert_shows("its unit was idle in line 1");
}

#[test]
fn shows_names_and_aligns_wide_characters() {
    let mut driver = Driver::new(
        "#@name $lr0..8 sums double\nimmu i\"0x40080000\" $lr0v # 三を書く。とても長いコメントです。\nnop",
        None,
    );
    driver.press_keys("s").assert_shows("3.0").assert_shows("sums[3]");
    let widths: Vec<usize> =
        driver.render_text().lines().skip(2).take(8).map(unicode_width::UnicodeWidthStr::width).collect();
    assert_eq!(widths, [100; 8]);
}

#[test]
fn round_trips_save_and_source_without_overwriting_files() {
    let directory = tempfile::tempdir().unwrap();
    let (saved, other) = (directory.path().join("my breaks"), directory.path().join("answer.vsm"));
    fs::write(&other, "nop").unwrap();
    let mut driver = Driver::from_example("plus2");
    driver
        .type_command("watch $ln0..8p1 if new<5")
        .type_command("display $lm2 as float x")
        .type_command(&format!("save {}", saved.display()));
    driver
        .type_command(&format!("save {}", other.display()))
        .assert_shows("exists")
        .type_command(&format!("screenshot {}", other.display()))
        .assert_shows("exists");
    assert_eq!(fs::read_to_string(&other).unwrap(), "nop");
    Driver::from_example("plus2")
        .type_command(&format!("source {}", saved.display()))
        .assert_shows("x = 0.0, 0.0")
        .assert_shows("watch $ln0..8p1 if new<5");
}
