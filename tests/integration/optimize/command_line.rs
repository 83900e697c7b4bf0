//! `vsmdb optimize`.

use crate::common::process::{build_command, capture_output, create_directory_with, run_vsmdb};
use serde_json::{Value, json};
use std::fs;

const PROGRAM: &str = "linc $lm0v $lr0v\nnop\nlinc $lr0v $ln0v\nzero $ls0v\n";

fn run_json(arguments: &str) -> Value {
    let directory = create_directory_with(&[("a.vsm", PROGRAM)]);
    let (code, stdout, stderr) =
        capture_output(&mut build_command(&directory, &format!("optimize a.vsm --json {arguments}")));
    assert!(code == 0 && stderr.lines().all(|line| line.starts_with("warning: ")), "{stderr}");
    serde_json::from_str(&stdout).unwrap()
}

#[test]
fn prints_the_program_and_the_report_on_separate_streams() {
    let directory = create_directory_with(&[("a.vsm", PROGRAM)]);
    let (code, stdout, stderr) = capture_output(&mut build_command(&directory, "optimize a.vsm"));
    assert_eq!((code, stdout.as_str()), (0, "linc $lm0v $lr0v\nlinc $aluf $ln0v\nzero $ls0v\n"));
    assert!(
        stderr.starts_with("score 4 → 3, verified") && stderr.contains("3 steps with one ALU opcode each"),
        "{stderr}"
    );
}

#[test]
fn reports_as_json_for_the_live_out_locations() {
    let expected = json!({
        "program": "linc $lm0v $nowrite\nlinc $aluf $ln0v\n",
        "score_before": 4,
        "score_after": 2,
        "lower_bound": 2,
        "verification_failure": null,
    });
    assert_eq!(run_json("--live-out '$ln0..8' '$p0..64'"), expected);
    assert_eq!(run_json("--live-out none --time 0.5")["score_after"], 1);
}

#[test]
fn keeps_a_solution_accepted_and_writes_it_with_its_line_ends() {
    let directory = create_directory_with::<&str>(&[]);
    run_vsmdb(&directory, "example plus2-lm .");
    let path = directory.path().join("plus2-lm.vsm");
    fs::write(&path, fs::read_to_string(&path).unwrap().replace('\n', "\r\n")).unwrap();
    let (code, report) = run_vsmdb(&directory, "optimize plus2-lm.vsm -t testcase.vsm --write");
    assert!(code == 0 && report.starts_with("score 20 → 10"), "{report}");
    let text = fs::read_to_string(&path).unwrap();
    assert_eq!(text.matches("\r\n").count(), text.matches('\n').count());
    assert!(run_vsmdb(&directory, "judge testcase.vsm plus2-lm.vsm").1.contains("ACCEPTED!! score=10"));
}

#[test]
fn rejects_invalid_input_without_modifying_file() {
    let hazard = "linc $lm0v $ln0v\nlinc $ln0v $ln0v\n";
    let directory = create_directory_with(&[("a.vsm", PROGRAM), ("hazard.vsm", hazard)]);
    for (arguments, expected) in [
        ("hazard.vsm --write", "the first on line 2"),
        ("a.vsm --live-out '$aluf'", "cannot be live-out"),
        ("a.vsm --live-out lm0", "--live-out lm0"),
        ("a.vsm --time=-1", "expected seconds"),
        ("a.vsm --write --with cat", "cannot be used with"),
        ("- --write", "needs a file"),
    ] {
        let (code, output) = run_vsmdb(&directory, &format!("optimize {arguments}"));
        assert!(code != 0 && output.contains(expected), "{arguments}: {output}");
    }
    assert_eq!(fs::read_to_string(directory.path().join("hazard.vsm")).unwrap(), hazard);
}

#[test]
fn previews_applies_and_reverts_in_the_debugger() {
    let directory = create_directory_with(&[("a.vsm", PROGRAM)]);
    let read_program = || fs::read_to_string(directory.path().join("a.vsm")).unwrap();
    let (_, preview) = run_vsmdb(&directory, "a.vsm --batch -x 'optimize 1 3' -x 'moves 3'");
    assert!(preview.contains("-nop\n-linc $lr0v $ln0v\n+linc $aluf $ln0v\n"), "{preview}");
    assert!(preview.contains("can move to line 2, which saves a line"), "{preview}");
    assert_eq!(run_vsmdb(&directory, "a.vsm --batch -x 'move 3 2' -x apply -x undo").0, 0);
    assert_eq!(read_program(), PROGRAM);
    assert_eq!(run_vsmdb(&directory, "a.vsm --batch -x optimize -x apply").0, 0);
    assert_eq!(read_program(), "linc $lm0v $lr0v\nlinc $aluf $ln0v\nzero $ls0v\n");
    assert!(run_vsmdb(&directory, "a.vsm --batch -x apply").1.contains("no preview"));
    assert!(run_vsmdb(&directory, "a.vsm --batch -x 'merge 1'").1.contains("only one ALU opcode"));
}

#[test]
fn writes_no_result_for_mismatched_testcase_or_live_out_location() {
    let program = "linc $lm0v $ls0v\nnop/2\nlinc $ls0v $ln0v\n";
    let directory =
        create_directory_with(&[("a.vsm", program), ("t.vsm", include_str!("../../../testcases/plus2.vsm"))]);
    for (option, expected) in [("-t t.vsm", "fails the testcase"), ("--live-out '$ln100'", "all are removed")]
    {
        let (code, output) = run_vsmdb(&directory, &format!("optimize a.vsm {option} --write"));
        assert!(code == 1 && output.contains(expected), "{output}");
        let (code, output) = run_vsmdb(&directory, &format!("optimize a.vsm {option}"));
        assert!(code == 0 && output.starts_with("warning: "), "{output}");
    }
    assert_eq!(fs::read_to_string(directory.path().join("a.vsm")).unwrap(), program);
}

#[test]
fn prints_a_shift_jis_comment_unchanged() {
    let header = b"# \x93\xfa\x96\x7b\n";
    let directory =
        create_directory_with(&[("a.vsm", [header.as_slice(), b"nop\nnop\nlinc $lm0v $ln0v\n"].concat())]);
    let output = build_command(&directory, "optimize a.vsm").output().unwrap();
    assert_eq!(output.stdout, [header.as_slice(), b"linc $lm0v $ln0v\n"].concat());
}
