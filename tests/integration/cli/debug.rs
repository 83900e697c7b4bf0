//! The debugger's command line, with `--batch`.

use crate::common::process::{create_directory_with, run_vsmdb};
use crate::common::screen::make_testcase;
use std::fs;
use std::path::Path;

#[track_caller]
fn assert_batch(directory: impl AsRef<Path>, arguments: &str, expected_code: i32, expected_text: &str) {
    let (code, output) = run_vsmdb(directory, &format!("--batch {arguments}"));
    assert!(
        code == expected_code && output.contains(expected_text),
        "`{arguments}` exited with {code}:\n{output}"
    );
}

#[test]
fn halt_fails_the_batch_after_the_remaining_commands() {
    let directory = create_directory_with(&[
        ("syntax.vsm", "linc $lr0 $lr0\nnonsense\n"),
        ("abort.vsm", "nop\niinc $mauf $lr0\n"),
        ("stall.vsm", "nop\nnop; wait i01\n"),
    ]);
    for file in ["syntax.vsm", "abort.vsm", "stall.vsm"] {
        assert_batch(
            &directory,
            &format!("{file} -x continue -x 'pe p1'"),
            1,
            "PE n0c0b0m0p1\nerror: execution halts at line 2",
        );
        assert_batch(&directory, &format!("{file} -x cycle"), 0, "line 1 cycle 1");
    }
    assert_batch(&directory, "stall.vsm -x continue -x 'raise i01' -x continue", 0, "end t=8");
}

#[test]
fn names_the_testcase_beside_the_program() {
    let directory =
        create_directory_with(&[("a.vsm", "linc $lm0 $ln0"), ("testcase.vsm", &make_testcase(&[1], &[2]))]);
    assert_batch(&directory, "a.vsm -x verdict", 0, "testcase: testcase.vsm, found beside the program");
    assert_batch(&directory, "a.vsm --no-testcase -x verdict", 1, "there is no testcase");
}

#[test]
fn unusable_testcase_is_fatal_only_if_named() {
    let directory = create_directory_with(&[("a.vsm", "nop"), ("testcase.vsm", "nop")]);
    assert_batch(
        &directory,
        "a.vsm -x step",
        0,
        "warning: the testcase beside the program is not used: testcase.vsm",
    );
    assert_batch(&directory, "a.vsm -t testcase.vsm -x step", 1, "error: testcase.vsm");
}

#[test]
fn enable_set_runs_sets_and_voids_the_verdict() {
    let directory = create_directory_with(&[
        ("a.vsm", "d set $ln0 1 l2\nnop"),
        ("testcase.vsm", &make_testcase(&[1], &[2])),
    ]);
    assert_batch(&directory, "a.vsm -x verdict", 0, "1 of 1 outputs are wrong");
    assert_batch(&directory, "a.vsm --enable-set -x verdict", 0, "all 1 outputs are right, with a `d set`");
}

#[test]
fn script_can_search_for_a_directive() {
    let directory = create_directory_with(&[
        ("a.vsm", "nop\n#@clock main\nnop"),
        ("script", "find #@clock # the region\n"),
    ]);
    assert_batch(&directory, "a.vsm --script script", 0, "2: #@clock main");
}

#[test]
fn view_commands_run_in_order() {
    let directory = create_directory_with(&[("a.vsm", "nop")]);
    assert_batch(&directory, "a.vsm -x 'pane 1 $lm0p2' -x 'print $lm0'", 0, "$lm0n0c0b0m0p2 = ");
}

#[test]
fn baseline_option_names_a_file() {
    let directory = create_directory_with(&[("a.vsm", "nop"), ("old.vsm", "nop/3")]);
    assert_batch(&directory, "a.vsm --baseline old.vsm -x baseline", 0, "baseline: old.vsm, score 3");
    assert_batch(&directory, "a.vsm --baseline missing.vsm", 1, "cannot read missing.vsm");
}

/// Waits for the host, and then moves 64 long words within PDM by way of L2BM.
const KERNEL: &str = "nop; wait i10\nmvp/n64i01 $p0@0 $lc0@0.0\nnop; wait i01\nmvp/n64 $lc0@0.0 $p64@0\n";
const INPUT: [u8; 16] = [0, 0, 0, 0, 0, 0, 0, 5, 0, 0, 0, 0, 0, 0, 0, 6];

#[test]
fn host_options_and_commands_save_the_same_file() {
    let directory = create_directory_with(&[("kernel.vsm", KERNEL.as_bytes()), ("in.bin", &INPUT)]);
    let options = "kernel.vsm --load '$p0n0=in.bin' --raise i10 --save '$p64..66n0=options.bin'";
    assert_batch(&directory, &format!("{options} -x 'info files'"), 0, "host: --raise i10");
    let commands =
        "kernel.vsm -x 'load $p0n0=in.bin' -x 'raise i10 all' -x continue -x 'save $p64..66n0=commands.bin'";
    assert_batch(&directory, commands, 0, "wrote commands.bin");
    for name in ["options.bin", "commands.bin"] {
        assert_eq!(fs::read(directory.path().join(name)).unwrap(), INPUT);
    }
}

#[test]
fn stall_names_the_option_and_saves_nothing() {
    let directory = create_directory_with(&[("kernel.vsm", KERNEL)]);
    assert_batch(&directory, "kernel.vsm -x continue", 1, "`--raise i10`");
    assert_batch(&directory, "kernel.vsm --save '$p64n0=out.bin'", 1, "the files of --save are not written");
    assert_batch(&directory, "kernel.vsm -x 'load $p0n0=missing.npy'", 1, "cannot read missing.npy");
    assert!(!directory.path().join("out.bin").exists());
}

#[test]
fn concatenated_programs_keep_per_file_line_numbers() {
    let directory =
        create_directory_with(&[("a.vsm", "nop\nlinc $lr0 $lr0"), ("b.vsm", "nop\nlinc $lr0 $lr0\nnop")]);
    for programs in ["a.vsm b.vsm", "a.vsm -x 'append b.vsm'"] {
        let commands = "-x 'break b.vsm:2' -x continue -x 'goto 3' -x 'print $lr0'";
        let expected =
            "line b.vsm:2 cycle 0 t=12\nbreakpoint 1\nline b.vsm:3 cycle 0 t=16\n$lr0n0c0b0m0p0 = 2 ";
        assert_batch(&directory, &format!("{programs} {commands}"), 0, expected);
    }
}

#[test]
fn testcase_given_as_a_program_names_the_option() {
    let directory = create_directory_with(&[("a.vsm", "nop"), ("case.vsm", &make_testcase(&[1], &[2]))]);
    assert_batch(&directory, "a.vsm case.vsm", 1, "case.vsm is a testcase; give it with -t");
}

#[test]
fn error_marks_the_token_of_an_expression() {
    let directory = create_directory_with(&[("a.vsm", "nop")]);
    assert_batch(
        &directory,
        "a.vsm -x 'break 1 if $lr0 = 1'",
        1,
        "\n  break 1 if $lr0 = 1\n                  ^\n",
    );
    assert_batch(&directory, "a.vsm -x 'watch $lr0 if new > limit'", 1, "\n  new > limit\n        ^^^^^\n");
}
