//! `print`, `display`, `uses`, `history` and `tensor`.

use crate::common::console::{open_console, run_lines};
use crate::common::screen::{Driver, make_testcase};
use std::fs;

fn run_commands(program: &str, commands: &[&str]) -> String {
    run_lines(&mut open_console(program, None), commands)
}

#[track_caller]
fn assert_contains(output: &str, expected: &str) {
    assert!(output.contains(expected), "expected `{expected}` in:\n{output}");
}

#[test]
fn masked_write_changes_no_type() {
    let program = "imm f\"1.5\" $lr0\nimm i\"7\" $lr0/$imr1\nnop/2\nlpassa $lr0 $ln0";
    assert_contains(&run_commands(program, &["goto 4", "print $lr0"]), "= 1.5, 1.5 (float");
    assert_contains(&run_commands(program, &["goto end", "print $ln0"]), "= 1.5, 1.5 (float");
}

#[test]
fn masked_write_gives_its_type_only_where_flags_were_set() {
    // The last line overwrites the flags, so they have to be replayed.
    let program = "lpassa $subpeid $omr1\nimm f\"1.5\" $lr0\nimm i\"7\" $lr0/$imr1\nlpassa $msb1 $omr1";
    let output = run_commands(program, &["goto end", "print $lr0p0 $lr0p1"]);
    assert_contains(&output, "p0 = 7, 7 (int");
    assert_contains(&output, "p1 = 1.5, 1.5 (float");
}

#[test]
fn untyped_word_has_type_of_its_reader() {
    let set = "d set $lm0 1 3fc000003fc00000\n";
    for reader in [
        "fvadd $lm0 $lm0 $lr0",
        "lpassa $lm0 $lr0\nnop/2\nfvadd $lr0 $lr0 $ls0",
        "lpassa $lm0 $nowrite\nfvadd $aluf $aluf $lr0",
    ] {
        for target in ["goto 2", "goto end"] {
            assert_contains(
                &run_commands(&format!("{set}{reader}"), &[target, "print $lm0"]),
                "= 1.5, 1.5 (float",
            );
        }
    }
    let overwritten = format!("{set}zero $lm0\nnop/2\nfvadd $lm0 $lm0 $lr0");
    assert_contains(&run_commands(&overwritten, &["goto 2", "print $lm0"]), "= 3fc00000_3fc00000");
}

#[test]
fn print_shows_pending_value_at_watchpoint() {
    let output = run_commands(
        "imm i\"3\" $r0\nimm i\"5\" $r0",
        &["goto 2", "print $r0", "watch $r0", "continue", "print $r0", "print new - old"],
    );
    assert_contains(&output, "$r0n0c0b0m0p0 = 3 (int, 0x00000003)\n");
    assert_contains(&output, "= 5 (int, 0x00000005), about to become 5 (int, 0x00000005)\n");
    let output = run_commands(
        "imm i\"3\" $r0/1000\nimm i\"5\" $r0/1000",
        &["watch $r0", "continue", "continue", "print $r0 (new - old)"],
    );
    assert_contains(&output, "= 3 (int, 0x00000003), about to become 5 (int, 0x00000005)\n(new - old) = 2 ");
}

#[test]
fn display_of_idle_forwarding_register_has_no_value() {
    let program = "imm i\"3\" $nowrite\nfvpassa $lm0 $lr0\nnop";
    assert_contains(&run_commands(program, &["goto 3", "display $aluf"]), "has no value: its unit was idle");
    let mut driver = Driver::new(program, None);
    driver
        .resize_terminal(140, 40)
        .type_command("display $aluf")
        .type_command("display $aluf + 1 next")
        .type_command("goto 2");
    driver.assert_shows("$aluf = 3, 3").assert_shows("next = 4, 4");
    driver.type_command("goto 3").assert_shows("$aluf = idle").assert_shows("next = undefined");
}

#[test]
fn display_names_a_location_for_later_expressions() {
    let output = run_commands(
        "imm f\"2\" $lr0v",
        &[
            "display $lr0..4 as float xs",
            "display sum(xs) total",
            "goto end",
            "undisplay xs",
            "display",
            "undisplay sum( xs )",
            "display",
        ],
    );
    assert_contains(&output, "total: sum(xs) = 8.0 (double");
    assert!(output.lines().last().unwrap().starts_with("sum(xs): unknown name `xs`"), "{output}");
}

#[test]
fn base_register_is_scalar_and_read_by_writes() {
    let output = run_commands(
        "imm i\"8\" $nowrite\nlpassa $aluf $nb\nnop/3\nlpassa $peid $ln0v\n",
        &["goto 3", "print $nb", "uses $nb", "print $ln0v"],
    );
    assert_contains(&output, "= 8 (long");
    assert_contains(&output, "read at line 4 cycle 0 t=20 and in 3 later cycles by $ln0v");
    assert_contains(&output, "$ln14n0c0b0m0p0 = ");
}

#[test]
fn uses_lists_operand_once_and_mv_without_cycles() {
    let program = "dvfmau $lr0 $lr0 $lr0 $ls0\nmvb/n256 $d0 $lc0";
    assert_eq!(run_commands(program, &["uses $lr0"]).matches("read at").count(), 1);
    assert_contains(&run_commands(program, &["uses $d0"]), "read at line 2 cycle 0 t=4: mvb/n256 $d0 $lc0");
}

#[test]
fn history_lists_repeated_store_once_and_plots_every_lane_without_initial_zero() {
    let program = "imm f\"100\" $lr0\nimm f\"101\" $r0\nimm f\"98\" $r1\n";
    assert_eq!(
        run_commands(program, &["history $lr0"]),
        "$lr0 in n0c0b0m0p0 starts as 0.0, 0.0 and is written 3 times\n  \
         line 1 cycle 0 t=0                   100.0, 100.0  imm f\"100\" $lr0\n  \
         line 2 cycle 0 t=4                   101.0, 100.0  imm f\"101\" $r0\n  \
         line 3 cycle 0 t=8                    101.0, 98.0  imm f\"98\" $r1\n  \
         [0] ▁██  from 100.0 to 101.0\n  \
         [1] ██▁  from 98.0 to 100.0\n"
    );
}

#[test]
fn history_lists_each_distinct_store_of_a_step() {
    let output = run_commands("d set $lm0 4 l1l1l2l3\nlinc $lm0v $lr0", &["history $lr0"]);
    assert_contains(&output, "is written 3 times");
    assert_contains(&output, "from 2 to 4");
}

#[test]
fn history_plots_flags_as_numbers() {
    let output =
        run_commands("lpassa $subpeid $omr1\nlpassa $msb1 $omr1\nlpassa $subpeid $omr1", &["history $omr1"]);
    assert_contains(&output, "  █▁█  from 0 to 15");
}

const LOOP: &str = "#@loc loop.py:3\n#@clock step\nimm f\"1\" $r0\n#@loc loop.py:4\nimm f\"2\" $r1\n#@clock end\n\
                    #@loc loop.py:3\n#@clock step\nimm f\"3\" $r0\n#@loc loop.py:4\nimm f\"4\" $r1\n#@clock end\n";

#[test]
fn history_exports_expression_at_writes_and_at_visits() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("my history.csv");
    for (sampling, expected) in [
        ("", "0,3,0,0.0\n4,5,0,2.0\n8,9,0,6.0\n12,11,0,12.0\n"),
        ("at loop.py:4", "4,5,0,0.0\n12,11,0,6.0\n"),
        ("at step", "0,3,0,0.0\n8,9,0,2.0\n"),
    ] {
        let output = run_commands(LOOP, &[&format!("history! $r0 * $r1 {sampling} save {}", path.display())]);
        assert_contains(&output, "samples to ");
        assert_eq!(
            fs::read_to_string(&path).unwrap(),
            format!("t,line,cycle,value\n{expected}"),
            "{sampling}"
        );
    }
    assert_contains(&run_commands(LOOP, &[&format!("history $r0 save {}", path.display())]), "exists");
}

#[test]
fn history_exports_numpy_array_with_a_column_for_each_lane() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("lanes.npy");
    run_commands(LOOP, &[&format!("history $lr0 save {}", path.display())]);
    let bytes = fs::read(&path).unwrap();
    let file = npyz::NpyFile::new(&bytes[..]).unwrap();
    assert_eq!(file.shape(), [4, 2]);
    assert_eq!(file.into_vec::<f64>().unwrap(), [1.0, 0.0, 1.0, 2.0, 3.0, 2.0, 3.0, 4.0]);
}

#[test]
fn tensor_shows_focused_replica_and_missing_elements() {
    let output =
        run_commands("lpassa $peid $ln0v", &["goto end", "pe p2", "tensor $ln0 ((2:1); B@[PE]) as long"]);
    assert_contains(&output, "\n  [2, 2]\n");
    let sparse = make_testcase(&[], &[0, 1]).replace("@[0]", "@[0,1]").replace("@[1]", "@[1,0]");
    let output = run_lines(&mut open_console("linc $lm0 $ln2", Some(&sparse)), &["tensor out"]);
    assert_contains(&output, "\n  [·, 0]\n  [1, ·]\n");
}

#[test]
fn rejects_invalid_inspection_arguments() {
    for (command, expected) in [
        ("why $ln0..4", "`$ln0..4` has several values; name one, such as `$ln0`"),
        ("uses $lln0", "has several values"),
        ("history $r", "a history has at most 64 lanes"),
        ("history $mabid", "reads no memory"),
        ("history $r0 at nowhere", "is neither a line"),
        ("history $r0 save a.txt", "must end in `.csv` or `.npy`"),
        ("display $m", "a display has at most 256 values"),
        ("tensor $lr0 ((2:1)) as long expect a.npy atol nan", "`atol` must be non-negative"),
        ("display $lr0 a#b", "a name cannot have a `#`"),
    ] {
        assert_contains(&run_commands("nop", &[command]), expected);
    }
    Driver::new("nop", None).type_command("board $lr0..8").assert_shows("has several values");
}

#[test]
fn declared_tensor_gives_names_types_and_locations() {
    let program = "#@tensor hidden $ln0 ((4_PE:1), (2_W:1)) float\n\
                   d set $lm0p2 1 3fc0000040200000\nlpassa $lm0 $ln0\nnop";
    let mut console = open_console(program, None);
    let output = run_lines(
        &mut console,
        &[
            "watch hidden[2,1] if new > 2",
            "continue",
            "goto end",
            "print hidden[2] sum(hidden) $ln0p2",
            "tensor hidden",
        ],
    );
    assert_contains(&output, "watchpoint 1: $n1 in n0c0b0m0p2: 0.0 → 2.5\n");
    assert_contains(&output, "hidden[2,1]: $n1n0c0b0m0p2 = 2.5 (float, 0x40200000)\nsum(hidden) = 4.0 ");
    assert_contains(&output, "$ln0n0c0b0m0p2 = 1.5, 2.5 (float");
    assert_contains(&output, "hidden [4, 2] of Float\n  [0.0, 0.0]\n  [0.0, 0.0]\n  [1.5, 2.5]\n");
    let mut driver = Driver::from_session(console.session);
    driver.type_command("tensor hidden").assert_shows("hidden 4×2").assert_shows("1.5");
}
