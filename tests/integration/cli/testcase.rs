//! Runs `judge` and `testcase` as a user does, on the files of their page.

use crate::common::process::{create_directory_with, run_vsmdb};
use std::fs;
use tempfile::TempDir;

const PAGE: &str = include_str!("../../../docs/testcases.md");

/// The info string and the text of each fenced block.
fn iter_code_blocks() -> impl Iterator<Item = (&'static str, &'static str)> {
    PAGE.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'))
}

/// A directory with each file that the page names after a block's language.
fn create_page_directory() -> TempDir {
    let directory = TempDir::new().unwrap();
    for (name, text) in iter_code_blocks().filter_map(|(info, text)| Some((info.split_once(' ')?.1, text))) {
        fs::write(directory.path().join(name.trim()), text).unwrap();
    }
    directory
}

#[test]
fn supports_official_flags_and_exit_codes() {
    let directory = create_page_directory();
    let run = |arguments: &str| run_vsmdb(directory.path(), arguments);
    assert_eq!(run("testcase spec.json -o double.vsm").0, 1);
    assert_eq!(run("testcase spec.json -o square.vsm --force").0, 0);
    assert_eq!(
        run("judge --assembler a --emulator e --device noto --seccomp --seccomp-log square.vsm double.vsm").0,
        0
    );
    assert_eq!(run("judge --device lime square.vsm double.vsm").0, 2);
    fs::write(directory.path().join("idle.vsm"), "nop").unwrap();
    assert_eq!(run("judge square.vsm idle.vsm").0, 1);

    fs::write(
        directory.path().join("p.vsm"),
        "d set $lr0 1 l0\ndvadd $lm0v $lm0v $ln0v\nd getd $ln0n0c0b0m0p0 1",
    )
    .unwrap();
    let accepted = "ACCEPTED!! score=1 j=1 m=0 bytes=63\n";
    assert_eq!(run("judge square.vsm p.vsm"), (0, accepted.into()));
    let void = format!("{accepted}but 'd set' used. Score invalid. Remove and submit again.\n");
    assert_eq!(run("judge --enable-set square.vsm p.vsm"), (1, void));
    let dump = "------------------- user dump --------------------\n\
                DEBUG-LM1(n0c0b0m0p0,0):(3) (0x4008000000000000) #d getd $ln0n0c0b0m0p0 1\n\n";
    assert_eq!(run("judge --enable-get square.vsm p.vsm"), (0, format!("{dump}{accepted}")));
    assert!(run("judge -v square.vsm idle.vsm").1.contains("[0,0]  *0.0  *0.0\n[1,0]  *0.0  *0.0\n"));
}

#[test]
fn escapes_expected_control_characters() {
    let directory = create_page_directory();
    let spec =
        r#"{"output": {"place": "$d0", "layout": "(8_W:1)", "dtype": "String", "values": "\u001b\u009bé"}}"#;
    fs::write(directory.path().join("spec.json"), spec).unwrap();
    run_vsmdb(directory.path(), "testcase spec.json -o text.vsm");
    for flag in ["--json", "-v"] {
        let (_, text) = run_vsmdb(directory.path(), &format!("judge {flag} text.vsm double.vsm"));
        assert!(text.contains(r"\x1b'") && text.contains("'é'"), "{text}");
        assert!(!text.contains(|character: char| character.is_control() && character != '\n'));
    }
}

#[test]
fn notes_inexact_hbfe_products() {
    let directory = create_page_directory();
    run_vsmdb(directory.path(), "testcase spec.json -o testcase.vsm");
    // The smaller half is extended, and the rounding of its square is undetermined.
    let program = "imm ui\"0x3e003208\" $nowrite\nhbfe/9 $aluf $nowrite\n\
                   hmwrite $aluf $lx0; noforward\nhmmul $lx $aluf $lln0v";
    fs::write(directory.path().join("p.vsm"), program).unwrap();
    assert!(
        run_vsmdb(directory.path(), "judge testcase.vsm p.vsm")
            .1
            .contains("note: line 4 multiplies `hbfe` values")
    );
}

#[test]
fn writes_no_file_for_an_invalid_spec_and_warns_about_an_expected_infinity() {
    let make_spec = |value| {
        format!(
            r#"{{"output": {{"place": "$d0", "layout": "(1:1)", "dtype": "Float", "values": [{value}]}}}}"#
        )
    };
    let directory = create_directory_with(&[
        ("overflow.json", make_spec("1e39")),
        ("infinity.json", make_spec("\"inf\"")),
    ]);
    let expected = "error: overflow.json: out: value 0: `1e+39` is out of range for type Float\n";
    assert_eq!(run_vsmdb(&directory, "testcase overflow.json -o t.vsm"), (1, expected.into()));
    assert!(!directory.path().join("t.vsm").exists());
    let expected = "warning: out[0] expects an infinity, for which the judge accepts any value\n";
    assert_eq!(run_vsmdb(&directory, "testcase infinity.json -o t.vsm --with cat"), (0, expected.into()));
}
