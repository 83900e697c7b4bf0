//! Verdicts, what-ifs, reloads, the baseline and applied edits.

use crate::common::console::{assert_prints, execute_line, open_console, run_lines};
use crate::common::process::create_directory_with;
use crate::common::screen::make_testcase;
use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use tempfile::TempDir;
use vsmdb::internal::console::Console;
use vsmdb::internal::debug::{
    BaselineOrigin, CommandError, LoadError, ProgramEdit, RunInputs, Session, SessionConfig, SourceFiles,
    TextChange,
};
use vsmdb::internal::source::Edit;
use vsmdb::{Options, Outcome, SourceText, Testcase, judge};

const ACCEPTED_PROGRAM: &str = "linc $lm0 $ln0\n";
const MISMATCHING_PROGRAM: &str = "ldec $lm0 $ln0\n";

/// A session on a program file, with a testcase file that expects `$ln0` to be `$lm0` plus 1.
struct FileSession {
    console: Console,
    program_path: PathBuf,
    directory: TempDir,
}

impl FileSession {
    fn open(program: impl AsRef<[u8]>) -> FileSession {
        let testcase = make_testcase(&[41], &[42]);
        let directory =
            create_directory_with(&[("answer.vsm", program.as_ref()), ("testcase.vsm", testcase.as_bytes())]);
        let program_path = directory.path().join("answer.vsm");
        let testcase = Some(directory.path().join("testcase.vsm"));
        let files = SourceFiles { programs: vec![program_path.clone()], testcase, ..SourceFiles::default() };
        let session = Session::open(SessionConfig { files, ..SessionConfig::default() }).unwrap();
        session.wait_for_outcome().unwrap();
        FileSession { console: Console::new(session), program_path, directory }
    }

    /// Returns the output of `reload`.
    fn save_program(&mut self, text: &str) -> String {
        fs::write(&self.program_path, text).unwrap();
        run_lines(&mut self.console, &["reload"])
    }

    fn get_baseline_text(&self) -> Option<String> {
        Some(self.console.session.get_baseline()?.view.debuggee().source.text().to_owned())
    }

    /// An edit that replaces `old` in the current program.
    fn create_edit(&self, old: &str, new: &str) -> ProgramEdit {
        let source = Arc::clone(&self.console.session.debuggee().source);
        let start = source.text().find(old).unwrap();
        let edit = Edit { span: (start..start + old.len()).into(), replacement: new.to_owned() };
        ProgramEdit { source, change: TextChange::Edits(vec![edit]) }
    }
}

fn build_testcase_with_suffix(suffix: &str) -> String {
    make_testcase(&[41], &[42]).replace("d getd", &format!("{suffix}\n# ======= Output =======\nd getd"))
}

#[test]
fn verdict_equals_that_of_the_judge() {
    let programs = [
        ACCEPTED_PROGRAM,
        MISMATCHING_PROGRAM,
        "d set $ln0 1 l2a\nnop",
        "d set $lm0 1 l0\nlinc $lm0 $ln0",
        "d set $lm0 1 l29\nlinc $lm0 $ln0",
        "linc $lm0 $ln0\nd get $r0 1",
        "linc $lm0 $ln0\nnop; wait i01\nzero $ln0",
        "nop; wait i01\nlinc $lm0 $ln0",
        "linc $lm0 $ln0\nlpassa $ln0 $lr0",
        "linc $lm0 $ln0\nnonsense",
        "linc $lm0 $ln0\niinc $mauf $lr0",
        "nop",
    ];
    let testcases = [
        make_testcase(&[41], &[42]),
        build_testcase_with_suffix("linc $lm0 $ln0"),
        build_testcase_with_suffix("nop\niinc $mauf $lr0"),
    ];
    let mut outcomes = Vec::new();
    for (program, testcase, enable_set) in itertools::iproduct!(programs, &testcases, [false, true]) {
        let source = SourceText::new("test.vsm", program);
        let testcase = Arc::new(Testcase::parse(&SourceText::new("testcase.vsm", testcase)).unwrap());
        let expected = judge(&testcase, &source, Options { enable_set, ..Options::default() }).outcome;
        let inputs = RunInputs { testcase: Some(testcase), enable_set, ..RunInputs::default() };
        let session =
            Session::open(SessionConfig { source: Some(source), inputs, ..SessionConfig::default() })
                .unwrap();
        session.wait_for_outcome().unwrap();
        assert_eq!(session.get_verdict().unwrap().outcome, expected, "enable_set = {enable_set}:\n{program}");
        outcomes.push(expected);
    }
    for outcome in
        [Outcome::Accepted, Outcome::WrongAnswer, Outcome::Void, Outcome::Rejected, Outcome::Aborted]
    {
        assert!(outcomes.contains(&outcome), "no program has the outcome {outcome:?}");
    }
}

#[test]
fn marks_skipped_sets_and_runs_them_without_a_testcase() {
    let program = "d set $ln0 1 l2a\nnop";
    let mut console = open_console(program, Some(&make_testcase(&[41], &[42])));
    assert_prints(&mut console, &["list"], "1  d set $ln0 1 l2a  (skipped)\n");
    assert_prints(
        &mut console,
        &["verdict"],
        "the `d set` of line 1 is skipped, as by the judge; --enable-set",
    );
    assert_prints(&mut open_console(program, None), &["goto end", "print $ln0"], "= 42");
}

#[test]
fn verdict_names_an_aborting_suffix_program() {
    let mut console =
        open_console(ACCEPTED_PROGRAM, Some(&build_testcase_with_suffix("nop\niinc $mauf $lr0")));
    assert_prints(&mut console, &["verdict"], "the testcase's suffix program aborts at its line 4");
}

#[test]
fn mismatch_command_succeeds_without_mismatches() {
    let mut console = open_console(ACCEPTED_PROGRAM, Some(&make_testcase(&[41], &[42])));
    assert_eq!(run_lines(&mut console, &["mismatch"]), "every output is right\n");
}

#[test]
fn patch_inside_nop_preserves_earlier_cycles() {
    let mut console = open_console("nop/4\nnop", None);
    assert_prints(&mut console, &["goto t=8", "d set $lr0 1 l5"], "line 1 cycle 0 t=8\nwhat-if: ");
    assert_prints(&mut console, &["goto t=6", "d set $lr0 1 l3"], "line 1 cycle 0 t=4\nwhat-if: ");
    assert_prints(&mut console, &["goto t=8", "d set $lr0 1 l6"], "line 1 cycle 0 t=8\nwhat-if: ");
    for (time, expected) in [(0, "= 0 "), (3, "= 0 "), (4, "= 3 "), (7, "= 3 "), (8, "= 6 "), (16, "= 6 ")] {
        assert_prints(&mut console, &[&format!("goto t={time}"), "print $lr0 as long"], expected);
    }
    assert_prints(&mut console, &["undo", "undo", "print $lr0 as long"], "= 5 ");
    assert_prints(&mut console, &["undo", "goto end", "undo"], "end t=20\nerror: there is no what-if");
}

#[test]
fn save_that_cannot_run_reports_the_halt_instead_of_changed_outputs() {
    let mut files = FileSession::open(ACCEPTED_PROGRAM);
    for program in
        ["iinc $mauf $lr0\nlinc $lm0 $ln0", "linc $lm0 $ln0; ldec $lm0 $lr0", "nop; wait i01\nlinc $lm0 $ln0"]
    {
        let output = files.save_program(program);
        assert!(output.contains("execution halts at line 1") && !output.contains("changed"), "{output}");
        let output = files.save_program(ACCEPTED_PROGRAM);
        assert!(
            output.contains("accepted: all 1 outputs are right") && !output.contains("changed"),
            "{output}"
        );
    }
    assert!(
        files.save_program(MISMATCHING_PROGRAM).contains("wrong outputs 0 → 1 · 1 changed: out[0] 42 → 40")
    );
}

#[test]
fn new_testcase_is_judged_without_comparing_outputs() {
    let mut files = FileSession::open(ACCEPTED_PROGRAM);
    fs::write(files.directory.path().join("testcase.vsm"), make_testcase(&[100], &[101])).unwrap();
    assert_prints(&mut files.console, &["reload"], "saved: accepted: all 1 outputs are right");
}

#[test]
fn stale_run_has_no_verdict() {
    let mut files = FileSession::open(ACCEPTED_PROGRAM);
    assert!(files.save_program("linc $lm0 $l").starts_with("error: keeping the last good run"));
    assert_eq!(files.console.session.get_verdict(), None);
    assert_prints(&mut files.console, &["verdict"], "error: the run is stale and has no verdict");
    assert_eq!(run_lines(&mut files.console, &["continue"]), "end t=4\n");
}

#[test]
fn cancelled_reload_marks_the_run_stale() {
    let mut files = FileSession::open(ACCEPTED_PROGRAM);
    files.console.session.renew_cancellation_token().cancel();
    files.save_program(MISMATCHING_PROGRAM);
    assert!(matches!(files.console.session.stale_reason(), Some(LoadError::Cancelled)));
    files.console.session.renew_cancellation_token();
    assert_prints(&mut files.console, &["reload"], "1 changed");
    assert!(files.console.session.stale_reason().is_none());
}

#[test]
fn breakpoints_track_code_across_edits_and_partial_writes() {
    let code = "zero $lr0\nzero $lr2\nzero $lr4\n";
    let mut files = FileSession::open(code);
    execute_line(&mut files.console, "break 3");
    let commented = format!("nop\n{}", code.replace('\n', " # x\n"));
    for text in [&commented, "nop\n", &commented] {
        files.save_program(text);
        assert_eq!(run_lines(&mut files.console, &["breaks"]), "1: break 4\n", "after {text}");
    }
}

#[test]
fn baseline_is_the_last_accepted_save() {
    let mut files = FileSession::open(MISMATCHING_PROGRAM);
    files.save_program(ACCEPTED_PROGRAM);
    assert_eq!(files.get_baseline_text(), None);
    for text in [MISMATCHING_PROGRAM, "nop\n", "linc $lm0 $ln0 # again\n"] {
        files.save_program(text);
        assert_eq!(files.get_baseline_text().as_deref(), Some(ACCEPTED_PROGRAM));
    }
    files.save_program(MISMATCHING_PROGRAM);
    assert_eq!(files.get_baseline_text().as_deref(), Some("linc $lm0 $ln0 # again\n"));
}

#[test]
fn pinned_baseline_stays_and_follows_the_testcase() {
    let mut files = FileSession::open(MISMATCHING_PROGRAM);
    execute_line(&mut files.console, "baseline here");
    files.save_program(ACCEPTED_PROGRAM);
    fs::write(files.directory.path().join("testcase.vsm"), make_testcase(&[100], &[99])).unwrap();
    files.save_program("nop\n");
    let baseline = files.console.session.get_baseline().unwrap();
    assert_eq!(baseline.origin, BaselineOrigin::Pinned);
    assert_eq!(baseline.view.wait_for_outcome().unwrap().verdict.as_ref().unwrap().actual, [99]);
    assert_prints(&mut files.console, &["baseline auto"], "no baseline");
}

#[test]
fn edit_and_undo_preserve_the_bytes_of_the_file() {
    let original = b"\xef\xbb\xbf# \x93\xfa\x96\x7b\r\nldec $lm0 $ln0\r\n";
    let mut files = FileSession::open(original);
    let edit = files.create_edit("ldec", "linc");
    files.console.session.apply_edit(&edit).unwrap();
    assert_eq!(
        fs::read(&files.program_path).unwrap(),
        b"\xef\xbb\xbf# \x93\xfa\x96\x7b\r\nlinc $lm0 $ln0\r\n"
    );
    assert!(!files.console.session.is_outdated());
    assert!(matches!(files.console.session.apply_edit(&edit), Err(CommandError::EditOutdated)));
    assert_prints(&mut files.console, &["verdict", "d set $lm0 1 l1", "undo"], "accepted");
    assert_prints(&mut files.console, &["undo"], "undone: wrong outputs 0 → 1");
    assert_eq!(fs::read(&files.program_path).unwrap(), original);
}

#[test]
fn edit_and_undo_never_overwrite_a_later_save() {
    let mut files = FileSession::open(MISMATCHING_PROGRAM);
    files.console.session.apply_edit(&files.create_edit("ldec", "linc")).unwrap();
    fs::write(&files.program_path, "nop\n").unwrap();
    assert!(matches!(
        files.console.session.apply_edit(&files.create_edit("linc", "ldec")),
        Err(CommandError::Edit(_))
    ));
    assert_prints(&mut files.console, &["undo"], "has changed since the edit");
    assert_eq!(fs::read_to_string(&files.program_path).unwrap(), "nop\n");
}

#[test]
fn program_without_a_file_is_edited_in_memory() {
    let mut console = open_console(MISMATCHING_PROGRAM, Some(&make_testcase(&[41], &[42])));
    let source = Arc::clone(&console.session.debuggee().source);
    console
        .session
        .apply_edit(&ProgramEdit { source, change: TextChange::Rewrite(ACCEPTED_PROGRAM.to_owned()) })
        .unwrap();
    assert_prints(&mut console, &["verdict"], "accepted");
    assert_prints(&mut console, &["undo", "verdict"], "1 of 1 outputs are wrong");
}

#[cfg(unix)]
#[test]
fn output_of_a_generator_is_never_edited() {
    let directory = create_directory_with(&[("gen.sh", "echo nop")]);
    let script = directory.path().join("gen.sh");
    let generator = Some(vsmdb::internal::source::Generator::new("sh", None));
    let files = SourceFiles { programs: vec![script.clone()], generator, ..SourceFiles::default() };
    let mut session = Session::open(SessionConfig { files, ..SessionConfig::default() }).unwrap();
    let source = Arc::clone(&session.debuggee().source);
    let result =
        session.apply_edit(&ProgramEdit { source, change: TextChange::Rewrite(ACCEPTED_PROGRAM.to_owned()) });
    assert!(matches!(result, Err(CommandError::EditOfGeneratedProgram)));
    assert_eq!(fs::read_to_string(script).unwrap(), "echo nop");
}

#[test]
fn set_converts_a_number_to_the_type_of_its_location() {
    let program = "imm f\"2.0\" $lr0\nnop/2\nnop";
    for (assignment, location, expected) in [
        ("$lr0 = 1.5", "$lr0", "= 1.5, 1.5 (float"),
        ("var $r1 = $r0 + 1", "$lr0", "= 2.0, 3.0 (float"),
        ("$ls0 = -3", "$ls0", "= -3 (long"),
        ("$ls0 as double = 3", "$ls0 as double", "= 3.0 (double"),
        ("$s1 = 0.5", "$ls0 as float", "= 0.0, 0.5 (float"),
        ("$lm0..8 = 7", "$lm6", "= 7 (long"),
        ("$p64 = 0x10", "$p64", "= 16 (long"),
    ] {
        let mut console = open_console(program, None);
        assert_prints(
            &mut console,
            &["goto 3", &format!("set {assignment}"), &format!("print {location}")],
            expected,
        );
    }
}

#[test]
fn set_changes_only_the_pe_in_focus() {
    let mut console = open_console("nop", None);
    assert_prints(&mut console, &["pe p2", "set $lr0 = 5", "print $lr0p2"], "p2 = 5 ");
    assert_prints(&mut console, &["print $lr0p1"], "p1 = 0 ");
    assert_prints(&mut console, &["set $aluf = 1"], "error: `set` cannot store to `$aluf`");
    assert_prints(&mut console, &["set $r0 = $lr0"], "error: the value has 64 bits");
}

#[test]
fn patch_can_store_to_pdm() {
    let mut console = open_console("mvp/n64 $p0@0 $lc0@0.0", None);
    assert_prints(&mut console, &["d set $p3n0 1 l9", "goto end", "print $lc3"], "= 9 ");
}

#[test]
fn diagnostics_include_dead_code() {
    let console = open_console("linc $lm0 $lr0\nlinc $lm0 $ln0", Some(&make_testcase(&[41], &[42])));
    let debuggee = console.session.debuggee();
    let has_dead_code =
        |line| debuggee.get_diagnostics_at_line(line).iter().any(|diagnostic| diagnostic.rule.is_dead_code());
    assert_eq!([1, 2].map(has_dead_code), [true, false]);
}

#[test]
fn generator_breakpoint_follows_its_line_through_an_edit() {
    let mut files = FileSession::open("nop\n");
    let generator_path = files.directory.path().join("gen.py");
    let save_version = |files: &mut FileSession, header: &str, iteration_count| {
        fs::write(&generator_path, format!("{header}for _ in range(n):\n    print('nop')\n")).unwrap();
        let line = header.lines().count() + 2;
        files.save_program(
            &format!("#@loc {}:{line}\nnop\n", generator_path.display()).repeat(iteration_count),
        );
    };
    save_version(&mut files, "n = 2\n", 2);
    assert_eq!(run_lines(&mut files.console, &["break gen.py:3"]), "1: break gen.py:3 (2 executions)\n");
    save_version(&mut files, "import sys\nn = 2\nn += 1\n", 3);
    assert_eq!(run_lines(&mut files.console, &["breaks"]), "1: break gen.py:5 (3 executions)\n");
}

#[test]
fn watchpoint_on_a_name_follows_its_directive() {
    let mut files = FileSession::open("#@name $lr0 sum\nzero $lr0\nzero $lr2\n");
    execute_line(&mut files.console, "watch sum");
    files.save_program("#@name $lr2 sum\nzero $lr0\nzero $lr2\n");
    assert_prints(&mut files.console, &["run"], "line 3 cycle 0 t=4\nwatchpoint 1: $lr2");
}

#[test]
fn watchpoint_triggers_only_on_words_of_multiword_set() {
    let payload = "l1".repeat(8);
    for (target, location, is_hit) in [
        ("$lm8", "$m7", false),
        ("$lm8", "$m9", true),
        ("$lm8", "$m23", true),
        ("$lm8", "$m24", false),
        ("$lm4090", "$m9", true),
        ("$lb8", "$lb15", true),
        ("$lb8", "$lb16", false),
    ] {
        let mut console = open_console(&format!("nop\nd set {target} 8 {payload}"), None);
        let output = run_lines(&mut console, &[&format!("watch {location}"), "continue"]);
        assert_eq!(output.contains("watchpoint 1"), is_hit, "{target}, {location}:\n{output}");
    }
}
