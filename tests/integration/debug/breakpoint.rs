//! Where breakpoints and watchpoints stop, and what they report.

use crate::common::console::{assert_prints, execute_line, execute_move, open_console, run_lines};
use crate::common::screen::make_testcase;
use vsmdb::internal::console::Console;

/// Line N increments `$lr0` in cycle 0, for N of 1, 3, 5 and 7.
fn open_counter() -> Console {
    open_console(&"linc $lr0 $lr0/1000\nnop/2\n".repeat(4), None)
}

#[test]
fn breakpoint_triggers_once_in_first_cycle() {
    let mut console = open_console("linc $peid $lr0v\nnop", None);
    let hit = "line 1 cycle 0 t=0\nwatchpoint 1: $lr0 in n0c0b0m0p0: 0 → 1\n";
    assert_prints(&mut console, &["watch $lr0", "continue"], hit);
    assert_eq!(run_lines(&mut console, &["c", "rc", "c"]), format!("end t=8\n{hit}end t=8\n"));
    assert_prints(&mut console, &["goto start", "continue"], hit);
    assert_eq!(run_lines(&mut console, &["run", "run"]), hit.repeat(2));
}

#[test]
fn stop_reports_every_breakpoint_in_cycle() {
    let mut console = open_console("nop\nlinc $peid $lr0v", None);
    assert_prints(&mut console, &["break 2", "watch $lr0", "continue"], "breakpoint 1; watchpoint 2: $lr0");
}

#[test]
fn numbers_are_not_reused_after_delete() {
    let mut console = open_counter();
    assert_prints(&mut console, &["break 1", "break 3", "delete 2", "break 5"], "\n3: break 5\n");
    assert_prints(&mut console, &["delete all", "break 7"], "\n4: break 7\n");
}

#[test]
fn delete_with_unknown_number_deletes_nothing() {
    let mut console = open_counter();
    run_lines(&mut console, &["break 1", "break 3"]);
    assert_eq!(run_lines(&mut console, &["delete 1 9"]), "error: there is no breakpoint 9\n");
    assert_eq!(console.session.breakpoints().len(), 2);
}

#[test]
fn temporary_breakpoint_stops_once() {
    let mut console = open_counter();
    assert_prints(&mut console, &["tbreak 3", "continue"], "line 3 cycle 0 t=12\nbreakpoint 1\n");
    assert_eq!(run_lines(&mut console, &["breaks", "run"]), "no breakpoints\nend t=48\n");
}

#[test]
fn disabled_breakpoint_does_not_stop() {
    let mut console = open_counter();
    assert_prints(&mut console, &["break 3", "break 5", "disable 1", "run"], "1: break 3 (disabled)\nline 5");
    assert_prints(&mut console, &["enable", "run"], "line 3");
}

#[test]
fn ignore_count_applies_in_both_directions() {
    let mut console = open_counter();
    assert_prints(&mut console, &["watch $lr0", "ignore 1 2", "continue"], "2 → 3");
    assert_prints(&mut console, &["goto end", "ignore 1 1", "rcontinue"], "2 → 3");
    assert_prints(
        &mut console,
        &["ignore 1 5", "continue", "breaks"],
        "end t=48\n1: watch $lr0 (ignores 4 more hits)",
    );
}

#[test]
fn until_stops_at_an_earlier_breakpoint() {
    let mut console = open_counter();
    assert_prints(&mut console, &["break 3", "until 7"], "line 3 cycle 0 t=12\nbreakpoint 1\n");
    assert_eq!(run_lines(&mut console, &["until 7"]), "line 7 cycle 0 t=36\n");
    assert_prints(&mut console, &["until 2"], "error: line 2 is not after the cursor");
}

#[test]
fn stops_at_every_hazard_past_the_diagnostic_limit() {
    let mut console = open_console(&"linc $lr0 $lr0\n".repeat(1501), None);
    assert_eq!(console.session.debuggee().error_count(), 1500);
    assert_prints(
        &mut console,
        &["break hazard", "goto 1400", "continue"],
        "line 1401 cycle 0 t=5600\nbreakpoint 1: ",
    );
    assert_prints(&mut console, &["hazard"], "line 1402 cycle 0 t=5604\nhazard: ");
    assert_prints(&mut console, &["ignore 1 1400", "rcontinue"], "line 1 cycle 0 t=0\n");
    assert_eq!(console.session.breakpoints()[0].ignore_count, 0);
}

#[test]
fn hazard_command_wraps_around_and_reports_absence() {
    let mut console = open_console("linc $lr0 $lr0\nlinc $lr0 $lr0\nnop", None);
    assert_prints(&mut console, &["goto end", "hazard"], "line 2 cycle 0");
    assert_eq!(run_lines(&mut open_counter(), &["hazard"]), "the program has no hazard\n");
}

#[test]
fn every_access_to_an_lm_reads_its_base_register() {
    let program = "imm i\"8\" $nowrite\nlpassa $aluf $nb\nnop/3\nlpassa $peid $ln0v\n";
    assert_prints(
        &mut open_console(program, None),
        &["rwatch $nb", "continue"],
        "$nb in n0c0b0m0p0 is read: 8",
    );
    assert_prints(&mut open_console(program, None), &["watch $nb if new != 8", "continue"], "end t=24");
}

#[test]
fn rwatch_ignores_undistributed_turnaround_entries() {
    let mut console = open_console("lpassa $peid $lr0v\nnop/2\nl1bmm@2 $lr0v $lbi\nl1bmm $lbi $ln8v", None);
    assert_prints(&mut console, &["rwatch $lbim3p1", "continue"], "end t=20");
    assert_prints(&mut console, &["rwatch $lbip1", "run"], "n0c0b0m0p1 is read: 9");
}

#[test]
fn condition_compares_in_printed_type() {
    let testcase = make_testcase(&[0], &[0]).replace("values=[0] / Long", "values=[0.0] / Double");
    let mut console = open_console("nop\nnop", Some(&testcase));
    let commands = ["d set $lm0 1 4024000000000000", "break 2 if $lm0 == 10", "continue"];
    assert_prints(&mut console, &commands, "breakpoint 1: $lm0 = 10.0");

    let mut console = open_console("#@name $lr0 sum double\nimm f\"1.5\" $lr0\nnop", None);
    execute_line(&mut console, "break 3 if $lr0 > 1");
    execute_line(&mut console, "watch $lr0 if new > 1");
    assert!(execute_move(&mut console, "continue").get_breakpoint_hits().is_empty());
}

#[test]
fn rejects_invalid_breakpoints() {
    for (command, expected) in [
        ("break 9", "line 9 is out of range: the program has 2 lines"),
        ("break 2", "there is no statement on or after line 2"),
        ("break gen.py:1", "no line comes from a file `gen.py`"),
        ("break hazard if $lr0 == 1", "take no condition"),
        ("watch $omr1 if new == 1111", "1111 is 15"),
        ("break 1 if $omr1 == 1010", "1111 is 15"),
        ("watch $lr0 iffy", "usage: watch"),
        ("break 1 if", "usage: break"),
        ("ignore 1", "usage: ignore N COUNT"),
    ] {
        let mut console = open_console("nop\n# comment", None);
        assert_prints(&mut console, &[command], expected);
        assert!(console.session.breakpoints().is_empty());
    }
}

/// Two iterations of the generator's lines 12 and 14.
const GENERATED_PROGRAM: &str = "#@clock loop\n\
    #@loc src/gen.py:12\nlinc $lr0 $lr0\n#@loc src/gen.py:14\nnop\nnop\n\
    #@loc src/gen.py:12\nlinc $lr0 $lr0\n#@loc src/gen.py:14\nnop\nnop\n\
    #@clock end\n";

#[test]
fn generator_breakpoint_stops_at_each_iteration_and_names_its_context() {
    let mut console = open_console(GENERATED_PROGRAM, None);
    assert_eq!(run_lines(&mut console, &["break gen.py:13"]), "1: break gen.py:14 (2 executions)\n");
    assert_prints(
        &mut console,
        &["continue"],
        "line 5 cycle 0 t=4\nbreakpoint 1\nfrom src/gen.py:14, in loop\n",
    );
    assert_prints(&mut console, &["continue"], "line 10 cycle 0 t=16\n");
    assert_prints(&mut console, &["continue"], "end t=24\n");
    assert_prints(&mut console, &["break gen.py:15"], "there is no statement on or after line gen.py:15");
}

#[test]
fn goto_generator_line_visits_its_iterations_in_turn() {
    let mut console = open_console(GENERATED_PROGRAM, None);
    for expected_line in [8, 3, 8] {
        execute_line(&mut console, "goto gen.py:12");
        assert_eq!(console.session.get_cursor_line(), Some(expected_line));
    }
}

#[test]
fn infers_type_and_lanes_per_comparison() {
    let mut console = open_console("imm i\"7\" $r1\nnop/2\nzero $ls0", None);
    assert_prints(
        &mut console,
        &["break 3 if $ls0 == 0 and $r1 == 7", "continue"],
        "line 3 cycle 0 t=12\nbreakpoint 1",
    );
}

#[test]
fn untyped_word_compares_in_the_type_of_its_reader() {
    let mut console = open_console("d set $lm0 1 3fc000003fc00000\nfvadd $lm0 $lm0 $lr0", None);
    assert_prints(&mut console, &["break 2 if $lm0 == 1.5", "continue"], "breakpoint 1: $lm0 = 1.5, 1.5");
    let mut console = open_console("d set $lm0 1 3fc000003fc00000\nnop", None);
    assert_prints(&mut console, &["break 2 if $lm0 == 1.5"], "error: ");
}

/// `$lr0` is a float in the PEs p1 to p3, in which the mask blocks the second write, and an int in p0.
const MIXED_TYPES: &str = "lpassa $subpeid $omr1\nimm f\"1.5\" $lr0\nimm i\"7\" $lr0/$imr1\nnop/2\n";

#[test]
fn blocked_write_does_not_change_the_type_of_a_condition() {
    let program = format!("{MIXED_TYPES}{}", "lpassa $lr0 $ln0/1000\n".repeat(40));
    for command in ["break 30 if $lr0 == 1.5", "rwatch $lr0 if new == 1.5", "watch $ln0 if new == 1.5"] {
        let mut console = open_console(&program, None);
        assert_prints(&mut console, &[command, "goto end", "rcontinue"], "1.5, 1.5");
        assert_eq!(console.session.focus().to_string(), "n0c0b0m0p1", "{command}");
    }
}

#[test]
fn condition_on_a_pe_coordinate_moves_the_focus() {
    let mut console = open_console("nop\nzero $lr0", None);
    assert_prints(
        &mut console,
        &["break 2 if($mabid == 3)", "continue"],
        "the condition is true in n0c0b0m3p0",
    );
    assert_eq!(console.session.focus().to_string(), "n0c0b0m3p0");
    assert_prints(&mut console, &["delete 1", "watch $lr0 if $l1bid == 5", "run"], "$lr0 in n0c0b5m0p0");
}

#[test]
fn watches_whole_memories_names_and_tensor_elements() {
    let program = "#@name $ls4..8 sums\nzero $lr8\nlinc $lm0v $ls0v\nnop/2\nlinc $ls0v $ln0v";
    for (location, expected) in
        [("$r", "line 2 cycle 0"), ("sums", "line 3 cycle 2"), ("out[3]", "line 5 cycle 3")]
    {
        let mut console = open_console(program, Some(&make_testcase(&[0; 4], &[2; 4])));
        assert_prints(&mut console, &[&format!("watch {location}"), "continue"], expected);
    }
}

#[test]
fn watchpoint_detects_value_overwritten_within_step() {
    let quiet_lines = "linc $ls0v $lr0\nlinc $ls0v $r1\n".repeat(20);
    for (data, destination, watch) in
        [("l7", "$lr0", "watch $lr0 if new == 8"), ("s7_0", "$r1", "watch $r1 if new == 7 as int")]
    {
        let program = format!("d set $lm2 1 {data}\n{quiet_lines}linc $lm0v {destination}\n{quiet_lines}");
        let mut console = open_console(&program, None);
        assert_prints(&mut console, &[watch, "continue"], "line 42 cycle 1");
        assert_prints(&mut console, &["continue", "rcontinue"], "end t=324\nline 42 cycle 1");
    }
}

/// Only p1 has data. Line 4 overflows in the other PEs, and from line 6 on p1 squares its data. Nothing is stored.
fn build_overflowing_program(data: &str) -> String {
    let squares = "fvmul $mauf $mauf $nowrite\n".repeat(8);
    format!(
        "d set $lm0p1 1 {data}\nfrsqrt $lm0 $nowrite\nfvmul $aluf $aluf $nowrite\nfvmul $mauf $mauf $nowrite\nfvpassa $lm0 $nowrite\n{squares}"
    )
}

#[test]
fn infinity_breakpoint_prefers_pes_with_data_and_ignores_propagation() {
    // Repeated squaring of 2^16 passes 2^128 at the third product.
    let mut console = open_console(&build_overflowing_program("478000003f800000"), None);
    let hit = "line 8 cycle 0 t=24\nbreakpoint 1: `fvmul $mauf $mauf $nowrite` makes an infinity from finite inputs in n0c0b0m0p1: inf, 1.0\n";
    assert_prints(&mut console, &["break inf", "continue"], hit);
    assert_eq!(run_lines(&mut console, &["continue", "rcontinue"]), format!("end t=48\n{hit}"));
    assert_prints(&mut console, &["why"], "inf");
    assert_prints(&mut console, &["break inf in m2p3", "run"], "line 4 cycle 0 t=8\nbreakpoint 2: ");
    assert_eq!(console.session.focus().to_string(), "n0c0b0m2p3");
}

#[test]
fn infinity_breakpoint_falls_back_to_all_pes() {
    let mut console = open_console(&build_overflowing_program("3f8000003f800000"), None);
    assert_prints(&mut console, &["break inf", "continue"], "line 4 cycle 0 t=8\nbreakpoint 1: ");
}

#[test]
fn infinity_breakpoint_covers_reductions_but_not_constants() {
    let constants = "imm f\"inf\" $lr8\nimm f\"1e38\" $lr0v\nnop/2\nfvadd $lr8 $lr8 $ls0\n";
    for (reduction, expected) in [
        ("l1bmrffadd $lr0v $lb0", "line 5 cycle 0"),
        ("l1bmrffadd $lr0v $lbi", "line 5 cycle 0"),
        ("l1bmd $lr0v $lb0\nnop/3\nl2bmrffadd $lb0 $lc0", "line 7 cycle 0"),
        ("l1bmd $lr0v $lb0\nnop/3\nl2bm@0 $lb0 $lc0\nnop\nmvrffadd/n64 $lc0 $d0", "line 9 cycle 0"),
        ("l1bmrffadd $lr8 $lb0", "end t="),
    ] {
        let mut console = open_console(&format!("{constants}{reduction}"), None);
        assert_prints(&mut console, &["break inf in n0c0b0", "continue"], &format!("n0c0b0\n{expected}"));
    }
}

#[test]
fn read_watchpoint_uses_the_type_from_before_many_blocked_writes() {
    let blocked_writes = "imm i\"7\" $lr0/$imr1\n".repeat(10);
    let mut console =
        open_console(&format!("imm f\"1.5\" $lr0\n{blocked_writes}nop/2\nlpassa $lr0 $ln0"), None);
    assert_prints(&mut console, &["rwatch $lr0 if new == 1.5", "continue"], "line 13 cycle 0");
}
