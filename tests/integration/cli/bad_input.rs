//! Encodings and line ends, files of the wrong kind, and input beyond the limits.

use crate::common::process::{build_command, capture_output, create_directory_with, run_vsmdb};
use crate::common::{Features, generate_random_program};
use fastrand::Rng;
use std::process::Stdio;
use vsmdb::internal::console::{Console, execute_command};
use vsmdb::internal::debug::Session;
use vsmdb::internal::format::render;
use vsmdb::internal::source::SourceText;

const TESTCASE: &str = include_str!("../../../testcases/plus2.vsm");
const PROGRAM: &str = "# 足す表\nlinc $lm0v $nowrite # 一つ\nlinc $aluf $ln0v\nd getd $ln0n0c0b0m0p0 1\n";
/// Every command that reads a program, which is `a.vsm`.
const PROGRAM_COMMANDS: [&str; 6] = [
    "run a.vsm",
    "check a.vsm",
    "judge testcase.vsm a.vsm",
    "profile a.vsm",
    "trace a.vsm",
    "a.vsm --batch -x continue -x verdict",
];

#[test]
fn ignores_encoding_and_whitespace_variants() {
    let encoders: [fn(&str) -> Vec<u8>; 8] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| {
            format!("\u{feff}{}", text.replace('\n', "\r\n"))
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
        |text| encoding_rs::SHIFT_JIS.encode(text).0.into(),
        |text| text.replace(" $", "\t$").into(),
        |text| text.replace('\n', " \t\n").into(),
        |text| text.trim_end().into(),
    ];
    let run_commands = |encode: fn(&str) -> Vec<u8>| {
        let directory =
            create_directory_with(&[("a.vsm", encode(PROGRAM)), ("testcase.vsm", encode(TESTCASE))]);
        PROGRAM_COMMANDS.map(|arguments| run_vsmdb(&directory, arguments))
    };
    let clean = run_commands(|text| text.into());
    assert!(clean[2].1.contains("4 value(s) correct"));
    encoders
        .into_iter()
        .enumerate()
        .for_each(|(variant, encode)| assert_eq!(run_commands(encode), clean, "variant {variant}"));
}

#[test]
fn diagnoses_non_program_files_in_every_command() {
    let cases: [(Vec<u8>, &str); 6] = [
        ("linc\u{3000}$lm0 $ln0".into(), "full-width space"),
        ("imm i“1” $r0".into(), "curly quotes"),
        ("LINC $lm0 $ln0".into(), "lower case"),
        (format!("j {}\n", "01".repeat(213)).into(), "assembler's output"),
        (b"\x7fELF\x02\x01\x01\0\0\0\xff\xfe".into(), "binary file"),
        (
            "linc $lm0 $ln0".encode_utf16().flat_map(u16::to_le_bytes).collect(),
            "UTF-16 without a byte order mark",
        ),
    ];
    for (bytes, cause) in cases {
        let directory = create_directory_with(&[("a.vsm", bytes), ("testcase.vsm", TESTCASE.into())]);
        for arguments in PROGRAM_COMMANDS {
            let (status, text) = run_vsmdb(&directory, arguments);
            assert!(
                text.contains(cause) && (status == 1 || arguments.contains("--batch")),
                "{arguments}: {text}"
            );
        }
    }
}

#[test]
fn diagnoses_invalid_file_arguments() {
    let directory = create_directory_with(&[
        ("a.vsm", PROGRAM),
        ("t.vsm", TESTCASE),
        ("none.vsm", ""),
        ("bare.vsm", &TESTCASE.replace("YOUR", "MY")),
    ]);
    let cases = [
        ("judge a.vsm t.vsm", "swapped"),
        ("t.vsm -t a.vsm --batch", "swapped"),
        ("judge bare.vsm a.vsm", "YOUR VSM WILL BE INSERTED HERE"),
        ("a.vsm -t bare.vsm --batch", "YOUR VSM WILL BE INSERTED HERE"),
        ("judge none.vsm a.vsm", "empty"),
        ("judge t.vsm none.vsm", "empty"),
        ("check none.vsm", "empty"),
        ("run none.vsm", "empty"),
        ("none.vsm --batch -x frame", "empty"),
        ("profile none.vsm", "empty"),
        ("trace none.vsm", "empty"),
        ("judge t.vsm t.vsm", "the program is a testcase"),
        ("t.vsm a.vsm --batch", "is a testcase; give it with -t"),
        ("chek a.vsm", "did you mean `check`?"),
        ("run .", "directory"),
        (". --batch", "directory"),
        ("missing.vsm", "cannot read missing.vsm"),
        ("a.vsm", "--batch"),
        ("a.vsm --with no-such-generator --batch", "cannot run `no-such-generator`"),
    ];
    for (arguments, cause) in cases {
        let text = run_vsmdb(&directory, arguments).1;
        assert!(text.contains(cause), "{arguments}: {text}");
    }
}

#[test]
fn enforces_input_limits() {
    let cases = [
        (
            "nop/4000000000\nzero $lr0".to_owned(),
            "a.vsm --batch -x 'goto t=15999999999' -x cycle -x 'rstep 2'",
            "line 1 cycle 0 t=15999999992",
        ),
        ("nop/4000000000".to_owned(), "judge testcase.vsm a.vsm", "20 value(s) mismatch"),
        ("nop/99999999999999999999".to_owned(), "run a.vsm", "must be 0 to"),
        ("d get $d0 536870912".to_owned(), "run a.vsm", "at most 16777216 lines"),
        (format!("linc {}", "$lr0 ".repeat(1 << 20)), "check a.vsm", "a line may have at most"),
        ("oops\n".repeat(1_000_000), "check a.vsm --format short", "stopped reading here"),
        ("source a.vsm".to_owned(), "--batch --script a.vsm", "nested more than"),
    ];
    for (program, arguments, expected) in cases {
        let text = run_vsmdb(
            create_directory_with(&[("a.vsm", program.as_str()), ("testcase.vsm", TESTCASE)]),
            arguments,
        )
        .1;
        assert!(text.contains(expected), "{arguments}: {}", &text[..text.len().min(500)]);
    }
}

#[test]
fn fails_run_but_not_judge_on_unprintable_get() {
    for get in ["d get $r0n0c0b0m0p0 1", "d get $lx0n0c0b0m0 1", "d getf $m0 4097"] {
        let directory = create_directory_with(&[
            ("a.vsm", format!("{}{get}\n", include_str!("../../../assets/examples/plus2.vsm")).as_str()),
            ("t.vsm", TESTCASE),
        ]);
        let statuses = [
            "judge t.vsm a.vsm",
            "check a.vsm",
            "a.vsm --batch -x 'goto end' -x rstep -x frame",
            "run a.vsm",
            &format!("a.vsm --batch -x '{get}'"),
        ]
        .map(|arguments| run_vsmdb(&directory, arguments).0);
        assert_eq!(statuses, [0, 0, 0, 1, 1], "{get}");
    }
}

#[test]
fn exits_batch_on_failing_command() {
    let (status, out, errors) =
        capture_output(&mut build_command(".", "--batch -x step -x 'delete 7' -x step"));
    assert_eq!(
        (status, out.as_str(), errors.as_str()),
        (1, "line 4 cycle 0 t=4\n", "error: there is no breakpoint 7\n")
    );
}

#[test]
fn ignores_closed_pipe_and_reports_full_disk() {
    let directory = create_directory_with(&[("a.vsm", PROGRAM), ("testcase.vsm", TESTCASE)]);
    for arguments in PROGRAM_COMMANDS.into_iter().chain([
        "check --json a.vsm",
        "check --fix a.vsm",
        "completions fish",
        "example",
    ]) {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let (_, _, errors) = capture_output(build_command(&directory, arguments).stdout(writer));
        assert!(!errors.contains("error:") && !errors.contains("panic"), "{arguments}: {errors}");
        if let Ok(full) = std::fs::File::options().write(true).open("/dev/full") {
            let (status, _, errors) =
                capture_output(build_command(&directory, arguments).stdout(Stdio::from(full)));
            assert!(status == 1 && errors.contains("No space left"), "{arguments}: {errors}");
        }
    }
}

#[cfg(unix)]
#[test]
fn escapes_control_characters_in_files_and_names() {
    let (name, program) =
        ("a\x1b[2J<&.vsm", "#@clock \x1b]0;x\x07\nnop # \x1b[31m</text><script>\u{9b}\nlinc \x1b[1m $ln0");
    let directory = create_directory_with(&[(name, program), ("testcase.vsm", TESTCASE)]);
    for arguments in PROGRAM_COMMANDS.into_iter().chain([
        "check --json a.vsm",
        "check --format short a.vsm",
        "a.vsm --batch -x frame -x 'screenshot s.svg'",
    ]) {
        let text = run_vsmdb(&directory, &arguments.replace("a.vsm", &format!("'{name}'"))).1;
        assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{arguments}: {text:?}");
    }
    let picture = std::fs::read_to_string(directory.path().join("s.svg")).unwrap();
    assert!(picture.contains("&lt;/text&gt;") && !picture.contains("<script") && !picture.contains('\x1b'));
}

#[test]
fn handles_mutated_programs_without_panic() {
    let (mut rng, mut runnable) = (Rng::with_seed(9), 0);
    let alphabet: Vec<char> = "$0123456789lrsmntvbcdeijpx@/;[],.+- \"#\n\té　".chars().collect();
    for _ in 0..400 {
        let mut text: Vec<char> =
            generate_random_program(&mut rng, 5, Features { board_positions: false, ..Features::ALL })
                .chars()
                .collect();
        for _ in 0..rng.u32(1..3) {
            let (index, length) = (rng.usize(..text.len()), rng.usize(..2));
            text.splice(index..index + length, rng.choice(&alphabet).copied().filter(|_| rng.u8(..4) > 0));
        }
        let source = SourceText::new("mutated.vsm", text.into_iter().collect::<String>());
        let mut console = Console::new(Session::new(source.clone(), None).unwrap());
        assert!(
            console
                .session
                .debuggee()
                .diagnostics
                .iter()
                .all(|diagnostic| !render(diagnostic, &source).is_empty())
        );
        while console.session.cursor().can_advance && console.session.position().repeat < 3 {
            assert!(!vsmdb::internal::debug::build_datapath(&console.session, None).is_empty());
            _ = execute_command(&"why".parse().unwrap(), &mut console);
            execute_command(&"step".parse().unwrap(), &mut console).unwrap();
        }
        runnable += usize::from(console.session.get_halt_diagnostic().is_none());
    }
    assert!(runnable > 25, "only {runnable} programs ran to their end");
}
