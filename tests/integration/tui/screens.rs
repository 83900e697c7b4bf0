//! The Timeline, Board and Tensors screens, by their keys.

use crate::common::screen::{Driver, TERMINAL_SIZES, make_testcase};
use vsmdb::internal::tui::App;

const SCREENS: [(&str, &str); 5] =
    [("1", "debug"), ("2", "timeline"), ("3", "board"), ("4", "tensors"), ("⏎", "why")];

/// `$lm0` is 3.0 in every PE, and each PE of the first two MABs must leave its square at `$ln0`.
fn make_squares_testcase() -> String {
    let get =
        |pe| format!("d getd $ln0n0c0b0m{0}p{1} 1 # expect=[9.0] / Double @[{0},{1}]\n", pe / 4, pe % 4);
    "d set $lm0 1 4008000000000000 # values=[3.0] / Double @[0]\n\
     # ======= YOUR VSM WILL BE INSERTED HERE =======\n"
        .to_owned()
        + &(0..8).map(get).collect::<String>()
}

#[test]
fn draws_every_screen_for_one_pe_and_whole_board() {
    for (example, moves, kind) in
        [("plus2-wrong", "x→", "one_pe"), ("posit-gemm", ":goto t=560⏎]]}", "board")]
    {
        let mut driver = Driver::from_example(example);
        for (key, name) in SCREENS {
            driver.press_keys("1⇱").type_command("pe n0c0b0m0p0").press_keys(moves).press_keys(key);
            driver.assert_snapshots(&format!("{name}_{kind}"));
        }
    }
}

#[test]
fn fills_every_size_in_every_zoom_and_mode() {
    let session = Driver::from_example("posit-gemm").type_command("goto t=200").app.session().clone();
    for has_color in [true, false] {
        let mut app = App::new(session.clone());
        app.set_color_enabled(has_color);
        let mut driver = Driver::from_app(app);
        for keys in ["2--", "+", "+", "3--", "m", "m", "m", "m", "m+", "+", "4--", "+", "+", "m", "m"] {
            driver.press_keys(keys);
            for (columns, rows) in [(80, 24), (81, 70), (250, 24), (180, 50)] {
                let frame = driver.app.render_text((columns, rows));
                let border = frame[usize::from(rows) - 3].chars().collect::<Vec<_>>();
                assert!(
                    border.len() == usize::from(columns) && "╯┛".contains(border[border.len() - 1]),
                    "{}",
                    frame.join("\n")
                );
            }
        }
    }
}

#[test]
fn reports_constant_offset_from_repeated_immediate() {
    let program = "imm i\"3\" $nowrite\nladd $lm0v $aluf $ln0v";
    let mut driver = Driver::new(program, Some(&make_testcase(&[1, 5, 2, 8], &[4, 8, 5, 11])));
    driver.press_keys("s").assert_shows("$aluf 12884901891 00000003_00000003");
    driver.press_keys("4").assert_shows("all off by the same amount: +12884901888");
}

#[test]
fn shows_expected_location_and_input_of_misplaced_value() {
    let values = [10, 20, 30, 40];
    let mut driver = Driver::new("lpassa $lm[0,4,2,6] $ln0v", Some(&make_testcase(&values, &values)));
    driver
        .press_keys("4")
        .assert_shows("right value, wrong place")
        .assert_shows("out[1] at $ln2n0c0b0m0p0 is 30");
    driver.assert_shows("that is the value expected at $ln4; written by line 1, cycle 1, from in[2]");
    driver
        .press_keys("n")
        .assert_shows("out[2] at $ln4")
        .press_keys("⏎")
        .assert_shows("line 1 · cycle 2")
        .assert_shows("Datapath");
    driver.press_keys("⌫").assert_shows("out · at the end");
}

#[test]
fn locates_mismatches_of_half_double_product() {
    let mut driver = Driver::new("dvmulu $lm0 $lm0 $ln0", Some(&make_squares_testcase()));
    driver
        .press_keys("3")
        .assert_shows("wrong: n0c0b0m0p2, n0c0b0m0p3, n0c0b0m1p2")
        .assert_color_snapshot("board_wrong_colors");
    driver.press_keys("4").assert_shows("wrong only in p2 and p3 of m0 and m1 of n0c0b0");
    driver.type_command("board $ln0 as double").press_keys("⇲").assert_shows("9.0: p0 and p1 of every MAB");
}

#[test]
fn marks_uninitialized_operand_without_testcase() {
    let mut driver = Driver::new("lpassa $lm0 $lr0/1000\nnop\nladd $lr0v $lm8v $ln0v", None);
    driver.press_keys("ss→").assert_shows("never written");
}

#[test]
fn shows_masks_and_blocked_writes_on_board() {
    let program = "imm i\"2\" $lr0/1000\nnop\nisub $subpeid $lr0 $omr1\nlinc $peid $ln0v/$imr1";
    let mut driver = Driver::new(program, None);
    driver
        .type_command("goto 4")
        .type_command("board mask")
        .assert_shows("the flags of $omr1[0]")
        .assert_shows("on: p2 and p3 of every MAB");
    driver
        .press_keys("m")
        .assert_shows("written: p2 and p3 of every MAB")
        .assert_shows("masked off: p0 and p1 of every MAB");
    driver.press_keys("MM").assert_shows("the value depends on the MAB and PE");
}

#[test]
fn zooms_board_and_moves_focus() {
    let mut driver = Driver::new("lpassa $peid $lr0\nnop", None);
    driver
        .press_keys("s3lj")
        .assert_shows("PE n0c1b1m0p0")
        .press_keys("+jjl")
        .assert_shows("L1B n0c1b1")
        .assert_shows("$lr0n0c1b1m2p1 = 9");
    driver.press_keys("+").assert_shows("MAB n0c1b1m2").assert_shows("$lr0 8 9 10 11");
    driver.press_keys("⏎").assert_shows("lpassa $peid $lr0").assert_shows("$lr0 n0c1b1m2p1 = 9");
}

#[test]
fn shows_transfer_sources_and_destinations_on_board() {
    let mut driver =
        Driver::new("l1bmm@3 $lr0v $lb0\nnop/3\nl2bm@5 $lb0 $lc0\nmvp/n64 $lc0@1.0 $d64@2", None);
    driver
        .resize_terminal(140, 40)
        .type_command("board transfer")
        .assert_shows("$lr0v in m3 of every L1B → L1BM in every L1B");
    driver
        .assert_shows("n0c0b0m0p0 takes no part")
        .type_command("pe m3p2")
        .assert_shows("$lr0v in n0c0b0m3p2 → $lb2 in n0c0b0");
    driver.type_command("goto 3").assert_shows("L1BM in b5 of every L2B → L2BM in every L2B");
    driver.type_command("goto 4").assert_shows("L2BM in n1c0 → DRAM in n2");
}

#[test]
fn shows_slack_bound_and_merge_obstacles_in_timeline() {
    let program = "#@clock all\nlinc $lm0v $lr0v\ndvadd $ln0v $ln0v $ls0v\nlinc $lr0v $lr8v\nlinc $lr8v $ls8v\n#@clock end";
    let mut driver = Driver::new(program, None);
    driver.press_keys("2").assert_shows("4 lines; lower bound 3 (3 steps");
    driver.assert_shows("cannot be merged with line 3: line 4 would read GRF0 too soon after line 2");
    driver
        .assert_shows("all: 16 cycles")
        .press_keys("↓↓")
        .assert_shows("GRF0[0] at t=8, written by line 2 at t=0: 1 cycle to spare");
    driver.assert_shows("cannot be merged with line 5: a line can have only one ALU opcode");
    driver
        .press_keys("↓")
        .assert_shows("R-3")
        .assert_shows("3 cycles too early")
        .assert_color_snapshot("timeline_colors");
    driver.press_keys("+↓⏎").assert_shows("row: a cycle").assert_shows("line 5 · cycle 1 · t=13");
    Driver::new("linc $lm0v $lr0v\ndvadd $ln0v $ln0v $ls0v", None)
        .press_keys("2")
        .assert_shows("can be merged with line 2");
}

#[test]
fn zooms_timeline_out_to_whole_program() {
    let mut driver = Driver::new(&"linc $lm0v $nowrite\nnop/999\n".repeat(16), None);
    driver
        .resize_terminal(100, 29)
        .type_command("screen timeline all")
        .assert_shows("row: 1000 steps")
        .press_keys("↓↓⏎")
        .assert_shows("t=8000");
    driver.press_keys("+").assert_shows("row: 250 steps").press_keys("++++").assert_shows("row: a step");
}

#[test]
fn shows_memory_as_tensor_at_any_cycle() {
    let mut driver = Driver::new("lpassa $peid $lr0\nnop\nlinc $peid $lr0", None);
    driver.press_keys("4").assert_shows("There is no testcase");
    driver
        .press_keys("s")
        .type_command("tensor $lr0 ((16_MAB:1), (4_PE:1)) as long")
        .assert_shows("2 8 9 10 11");
    driver.press_keys("↓↓→").assert_shows("PE n0c0b0m2p1").press_keys("⇲").assert_shows("2 9 10 11 12");
    driver.press_keys("⏎").assert_shows("line 3 · cycle 3");
}

#[test]
fn jumps_from_input_element_to_its_location() {
    let mut driver = Driver::from_example("plus2");
    driver
        .type_command("tensor in")
        .press_keys("↓↓")
        .assert_shows("in[2] at $lm4")
        .press_keys("⏎")
        .assert_shows("LM0 $m")
        .assert_shows("t=0");
    driver.type_command("tensor nothing").assert_shows("the tensors are in, out");
}

#[test]
fn resolves_indirect_address_in_each_pe() {
    let program =
        "lpassa $peid $nowrite\nladd $aluf $aluf $t\nnop\nlpassa $peid $lmt0\nnop/2\nlpassa $lmt0 $nowrite";
    let mut driver = Driver::new(program, None);
    driver.type_command("goto 4").type_command("screen board l1b").assert_shows("each PE's own address");
    driver.assert_shows("m2 █ 8 █ 9 █ 10 █ 11");
    driver.type_command("goto 6").type_command("screen timeline cycles").assert_shows("R*");
}

#[test]
fn shows_sent_values_and_negative_transfer_slack() {
    let mut driver = Driver::new("lpassa $peid $lr0\nnop/2\nl1bmd $lr0 $lb0\nl2bm@0 $lb0 $lc0", None);
    driver
        .type_command("goto 3")
        .type_command("board transfer")
        .press_keys("+")
        .assert_shows("with $lr0")
        .assert_shows("m5 ▒ 20 ▒ 21");
    driver.press_keys("h").assert_shows("PE n0c0b0m0p3").press_keys("2").assert_shows("l2bm R-7");
}

#[test]
fn labels_outputs_of_halted_run() {
    let mut driver = Driver::new("oops\nlpassa $lm0 $ln0", Some(&make_testcase(&[1], &[1])));
    driver.press_keys("4").assert_shows("out · at line 1, where execution halts");
    driver.press_keys("3").assert_shows("the outputs at line 1, where execution halts");
}

#[test]
fn rejects_expected_file_of_different_size() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("host.npy");
    npyz::to_file_1d(&path, [0.0, 1.0, 2.0, 4.0].map(npyz::half::f16::from_f32)).unwrap();
    let format_command =
        |location, layout| format!("tensor {location} (({layout}_PE:1)) as long expect {}", path.display());
    let mut driver = Driver::new("lpassa $peid $lr0", None);
    driver
        .press_keys("⇲")
        .type_command(&format_command("$lr0", "4"))
        .assert_shows("1 of 4 wrong")
        .assert_shows("tensor[3] at $lr0n0c0b0m0p3 is 3");
    driver
        .type_command(&format_command("$lr0", "2_MAB:1, 4"))
        .assert_shows("the file has the shape [4], and the layout [8]");
    driver.type_command(&format_command("$r1", "4")).assert_shows("a tensor starts at a long word");
}

#[test]
fn separates_transfer_slack_from_opcode() {
    let mut driver = Driver::new("l1bmd $lr0v $lb0\nnop/3\nl1bmd $lb0 $ls0v", None);
    for (columns, rows) in TERMINAL_SIZES {
        driver.resize_terminal(columns, rows).press_keys("2").assert_hides("l1bmd+").assert_hides("d+");
    }
    driver.assert_shows("l1bmd R+");
}

#[test]
fn keeps_board_mode_tabs_under_a_long_title() {
    let mut driver = Driver::new("lpassa $peid $t\nnop\niadd $peid $lm0 $lmt100", None);
    driver.resize_terminal(80, 24).type_command("3").type_command("board written").press_keys("+");
    driver.assert_shows("… ━ value mask written transfer wrong");
}

#[test]
fn lists_a_few_pes_by_name() {
    let program = "d set $lr0n0c0b1m2p3 1 l7\nd set $lr0n2c1b5m9p0 1 l7\nd set $lr0n3c0b0m0p1 1 l7\nd set $lr0n1c1b7m15p2 1 l7";
    let mut driver = Driver::new(program, None);
    driver.press_keys("⇲").type_command("board $lr0").resize_terminal(200, 55);
    driver.assert_shows("7: n0c0b1m2p3, n1c1b7m15p2, n2c1b5m9p0 and n3c0b0m0p1");
}

#[test]
fn shows_mab_shifts_as_transfers() {
    let mut driver = Driver::new("msl $peid $lr0", None);
    driver.type_command("board transfer").assert_hides("has no").assert_shows("→");
}

#[test]
fn distinguishes_exact_and_tolerated_outputs_without_color() {
    let testcase = "# ======= YOUR VSM WILL BE INSERTED HERE =======\n\
                    d getd $ln0n0c0b0m0p0 1 # expect=[0.0] / Double @[0] atol=0.5\n\
                    d getd $ln2n0c0b0m0p0 1 # expect=[0.25] / Double @[1] atol=0.5\n";
    let mut driver = Driver::new("nop", Some(testcase));
    driver.app.set_color_enabled(false);
    driver.press_keys("4").assert_shows("0.0 0.0 ✓").assert_shows("0.25 0.0 ≈");
    driver.press_keys("--").assert_shows("≈ within tolerance ░ right");
}

#[test]
fn shows_declared_tensor_without_testcase() {
    let mut driver = Driver::new("#@tensor ids $lr0 ((16_MAB:1), (4_PE:1)) long\nlpassa $peid $lr0", None);
    driver.press_keys("⇲4").assert_shows("ids 16×4").assert_shows("2 8 9 10 11");
}
