//! How the Debug screen uses its space, at each of the three reference sizes.

use crate::common::screen::{Driver, TERMINAL_SIZES, make_testcase};
use itertools::Itertools;

const LONG_LINE: &str = "dmmulu $lx $lr[100,102,104,106] $ls[200,202,204,206]/$imr2; l1bmm $lb1024 $lr[8,10,12,14]; \
                         ipassa $peid $t; l2bmb $lc4096 $lb2048 # the comment ends here";

#[test]
fn shows_current_line_whole_at_every_size() {
    let mut driver = Driver::new(&format!("{}{LONG_LINE}\n{}", "nop\n".repeat(40), "nop\n".repeat(40)), None);
    driver.type_command("41");
    for (columns, rows) in TERMINAL_SIZES {
        driver.resize_terminal(columns, rows);
        let source = driver.read_pane("Source");
        let words = source.split_whitespace().collect_vec();
        assert!(LONG_LINE.split(' ').all(|word| words.contains(&word)), "{source}");
    }
}

#[test]
fn keeps_destinations_of_other_lines_at_80_columns() {
    let line = "fvfma $lm[0,4,8,12] $ln[100,104,108,112] $ls200v $lr256v/$imr1";
    Driver::new(&format!("nop\n{line}"), None).resize_terminal(80, 24).assert_shows(line);
}

#[test]
fn widens_source_pane_on_wide_terminal() {
    let line = "linc $lm0v $lr0v; dvadd $ln0v $ln0v $ls0v; l1bmd $lb0 $ls8v # three units share this line";
    Driver::new(&format!("nop\n{line}"), None).resize_terminal(220, 55).assert_shows(line);
}

#[test]
fn leaves_hazard_fix_visible_after_jumping_to_it() {
    let mut driver = Driver::from_example("plus2-hazard");
    driver.resize_terminal(80, 24).press_keys("!").assert_shows("fix: read $aluf").assert_hides("Esc closes");
}

#[test]
fn hides_unused_memories_and_shows_busy_one_as_grid() {
    let program = (0..16).map(|index| format!("linc $lm{0}v $ln{0}v", 8 * index)).join("\n");
    let inputs = (1000..1064).collect_vec();
    let mut driver = Driver::new(&program, Some(&make_testcase(&inputs, &[1001])));
    driver.resize_terminal(160, 45).assert_hides("GRF0").assert_hides("GRF1");
    let memory = driver.read_pane("LM0");
    assert!(inputs.iter().all(|input| memory.contains(&input.to_string())), "{memory}");
    assert!(memory.lines().any(|row| row.contains("1000") && row.contains("1001")), "{memory}");
}

#[test]
fn lists_only_rows_in_use_until_the_user_selects_another() {
    let mut driver = Driver::new("linc $lr0 $lr256\nnop/2\nlinc $lr256 $lr500", None);
    let addresses = |driver: &mut Driver| {
        driver.read_pane("GRF0").lines().filter_map(|row| row.split_whitespace().next()).join(" ")
    };
    assert_eq!(addresses(&mut driver), "0 256 500");
    assert_eq!(addresses(driver.press_keys("⇥⇥↓")), "0 256 258 500");
}

#[test]
fn aligns_decimal_points() {
    let program = "d set $lm0 3 3ff8000000000000c05ee0000000000040c3880000000000\ndvpassa $lm0v $ln0v";
    let mut driver = Driver::new(program, None);
    let memory = driver.press_keys("s").resize_terminal(80, 24).read_pane("LM0");
    let points = memory.lines().filter_map(|row| row.chars().position(|symbol| symbol == '.'));
    assert!(memory.contains("-123.5") && points.dedup().count() == 1, "{memory}");
}

#[test]
fn separates_access_marks_from_addresses() {
    Driver::new("linc $lr256 $ls300", None).assert_shows("256 R 0").assert_shows("300 W 1");
}

#[test]
fn puts_decoded_value_next_to_its_operand() {
    let mut driver = Driver::new("d set $lm0 1 l3039\nlinc $lm0 $ln0", None);
    let datapath = driver.press_keys("s").resize_terminal(200, 55).read_pane("Datapath");
    assert!(datapath.contains("in  $lm0      12345 "), "{datapath}");
}

#[test]
fn shows_masks_matrices_and_transfer_words_while_the_line_uses_them() {
    let program = "d set $lm0 1 3ff8000000000000\n\
                   dbfn $lm0 $nowrite\n\
                   dmwrite $aluf $lx0\n\
                   linc $peid $lr0v $omr3\n\
                   linc $peid $ls0v/$imr3\n\
                   dmmulu $lx $lm0 $nowrite\n\
                   l1bmd $lr0v $lb0\n\
                   nop/3\n\
                   l2bm@0 $lb0 $lc64";
    for (columns, rows) in TERMINAL_SIZES {
        let mut driver = Driver::new(program, None);
        driver
            .resize_terminal(columns, rows)
            .assert_hides("Mask")
            .assert_hides("matrix x")
            .assert_hides("L1BM n0");
        driver.type_command("5").assert_shows("$omr3 R 1111 1111 1111 1111");
        assert!(driver.type_command("6").read_pane("matrix x").contains("1.5 1.5 1.5 1.5"));
        assert!(driver.type_command("7").read_pane("L1BM n0c0b0").contains("W"));
        assert!(driver.type_command("9").read_pane("L2BM n0c0").contains("64"));
    }
}

#[test]
fn shows_mismatch_only_for_final_value() {
    let mut driver = Driver::new("zero $ln0v\nlinc $lm0v $ln0v", Some(&make_testcase(&[5, 6], &[6, 9])));
    driver.press_keys("→").assert_hides("≠").press_keys("s→");
    for (columns, rows) in TERMINAL_SIZES {
        driver.resize_terminal(columns, rows).assert_shows("$ln2 0 → 7 ≠ 9");
        let memory = driver.read_pane("LM1");
        assert!(memory.contains("7 ≠ 9") && memory.contains("6 ✓"), "{memory}");
    }
}

#[test]
fn labels_flags_that_a_write_mask_clears() {
    let mut driver = Driver::new("linc $peid $omr2/$imr1", None);
    driver
        .assert_shows("$omr2 flags 0000, were 0000")
        .assert_shows("computed flags 1111 AND write mask /$imr1 (0000)");
}

#[test]
fn marks_truncated_lines_and_panes() {
    let mut driver = Driver::new(&format!("nop\n{LONG_LINE}\nnop"), None);
    driver.resize_terminal(80, 24).assert_shows("…").press_keys("s").assert_shows("more: Tab, then ↓ or z");
    driver
        .press_keys("⇲")
        .type_command("tensor $lm0 ((16_MAB:1, 4_PE:1), (64:1)) as long")
        .assert_shows("of 64×64");
}
