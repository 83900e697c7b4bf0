//! Command conventions from gdb and vim, completion, and robustness of the parser.

use crate::common::console::{assert_prints, open_console, run_lines};
use crate::common::screen::make_testcase;
use fastrand::Rng;
use vsmdb::internal::console::{
    Command, CommandQueue, NoFrontend, complete_line, execute_command, iter_commands, run_batch,
};

const PROGRAM: &str = "#@name $lr0..8 sums\nlinc $lm0v $lr0v\nnop/3\n\nlinc $lr0v $ln0v\n";

#[test]
fn next_counts_a_nop_once() {
    let output =
        run_lines(&mut open_console(PROGRAM, None), &["next", "step", "n", "rnext", "until", "3", "$"]);
    let times: Vec<&str> = output.lines().map(|line| line.rsplit_once("t=").unwrap().1).collect();
    assert_eq!(times, ["4", "8", "16", "4", "16", "4", "20"]);
}

#[test]
fn empty_line_repeats_the_last_relative_move() {
    let mut console = open_console(PROGRAM, None);
    let mut queue = CommandQueue::default();
    for line in ["", "cycle 3", "", "print $lr0", " ", "goto t=1", ""] {
        queue.push_line(line).unwrap();
        run_batch(&mut console, &mut queue, &mut NoFrontend, &mut std::io::sink()).unwrap();
    }
    assert_eq!(run_lines(&mut console, &["back"]), "line 3 cycle 1 t=9\n");
}

#[test]
fn forced_quit_drops_the_remaining_commands() {
    let mut console = open_console(PROGRAM, None);
    let (mut queue, mut output) = (CommandQueue::default(), Vec::new());
    for line in ["step", "q!", "step"] {
        queue.push_line(line).unwrap();
    }
    run_batch(&mut console, &mut queue, &mut NoFrontend, &mut output).unwrap();
    assert_eq!(output, b"line 3 cycle 0 t=4\n");
}

#[test]
fn list_marks_the_cursor_and_breakpoints() {
    let mut console = open_console(PROGRAM, None);
    assert_prints(&mut console, &["break 3", "list 2,4"], "\n ▶2  linc $lm0v $lr0v\n● 3  nop/3\n  4\n");
    assert_eq!(run_lines(&mut console, &["list"]).lines().count(), 5);
    assert_prints(&mut console, &["list 6"], "error: line 6 is out of range");
    assert_prints(&mut console, &["list 4,2"], "error: FIRST must not exceed LAST");
}

#[test]
fn info_describes_the_session() {
    let mut console = open_console(PROGRAM, None);
    run_lines(&mut console, &["break 3", "display $lr0", "d set $lm0 1 l5", "pe m3"]);
    for (command, expected) in [
        ("i b", "1: break 3\n"),
        ("info display", "$lr0"),
        ("info line", "line 2 cycle 0 t=0, PE n0c0b0m3p0\nlinc $lm0v $lr0v\n"),
        ("info files", "program: test.vsm, 5 lines, score 5\nno testcase\n"),
        ("info what-ifs", "at line 2: d set $lm0 1 l5\n"),
        ("info registers", "`print` shows registers"),
    ] {
        assert_prints(&mut console, &[command], expected);
    }
}

#[test]
fn every_command_has_help_and_completes() {
    let mut console = open_console(PROGRAM, None);
    for info in iter_commands() {
        assert_prints(&mut console, &[&format!("help {}", info.name)], info.help);
        assert!(complete_line(&info.name[..1], &console).contains(&info.name.to_owned()));
    }
}

#[test]
fn completes_arguments_from_the_usage() {
    let mut console = open_console(PROGRAM, None);
    run_lines(&mut console, &["break 3"]);
    for (line, expected) in [
        ("goto s", "start"),
        ("break h", "hazard"),
        ("watch ", "$lr0"),
        ("watch su", "sums"),
        ("watch $lr0 ", "if"),
        ("watch $lr0 if n", "new"),
        ("del ", "1"),
        ("d ", "get"),
        ("d getd ", "$lr0"),
        ("info w", "what-ifs"),
        ("help lin", "linc"),
        ("source Cargo.t", "Cargo.toml"),
    ] {
        assert_eq!(complete_line(line, &console).first().map(String::as_str), Some(expected), "`{line}`");
    }
}

#[test]
fn mutated_commands_never_panic() {
    let mut rng = Rng::with_seed(1);
    let mut console = open_console(PROGRAM, Some(&make_testcase(&[1, 2], &[3, 4])));
    let lines = [
        "watch $lr0..16m3p1 if new != old and new < 0.5 as float",
        "print $ln4n0c0b0m0p0 as int fields",
        "d getf $r5n0c0b0m0p0 1",
        "goto t=12",
        "tensor $lm0 ((2_PE:1, 4:1), (2_W:1)) as Int",
        "why $aluf[2].lo depth 3",
        "break 4 if $omr1 == 15",
        "history $d0n1 as text",
        "step 18446744073709551615",
        "list test.vsm:2,4294967295",
        "ignore 1 20",
        "until 5",
    ];
    let alphabet: Vec<char> = "$0123456789.[]():,_=<! lmrx€".chars().collect();
    let mut success_count = 0;
    for _ in 0..600 {
        let mut characters: Vec<char> = rng.choice(lines).unwrap().chars().collect();
        for _ in 0..rng.u32(0..3) {
            let index = rng.usize(..characters.len());
            let replacement = rng.choice(&alphabet).copied().filter(|_| rng.bool());
            characters.splice(index..index + rng.usize(..2), replacement);
        }
        let line = String::from_iter(characters);
        complete_line(&line, &console);
        if let Ok(command) = line.parse::<Command>()
            && let Ok(output) = execute_command(&command, &mut console)
        {
            output.to_lines(&console);
            success_count += 1;
        }
        if console.session.breakpoints().len() > 1 {
            run_lines(&mut console, &["delete all"]);
        }
    }
    assert!(success_count > 150, "only {success_count} commands ran");
}
