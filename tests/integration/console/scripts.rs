//! `save` and `source`.

use crate::common::console::{assert_prints, open_console, run_lines};
use crate::common::process::create_directory_with;
use std::fs;

const PROGRAM: &str = "nop\nnop\ndvadd $lm0v $lm0v $lr0v\nnop\nnop\ndvpassa $lr0v $ln0v\n";

/// What `save` wrote in version 1.
const VERSION_1_SCRIPT: &str = "# vsmdb commands
break 6 if $lr0 > 1 and $lr2 < 0 as double
break hazard
watch $ln0..8p1 if new != old
rwatch $lm2
display $lr0 as double first
";

#[test]
fn version_1_script_opens_and_is_saved_unchanged() {
    let directory = create_directory_with(&[("breakpoints.txt", VERSION_1_SCRIPT)]);
    let path = directory.path().join("breakpoints.txt");
    let mut console = open_console(PROGRAM, None);
    assert_prints(&mut console, &[&format!("source {}", path.display())], "4: rwatch $lm2\nfirst: ");
    assert_prints(&mut console, &["continue"], "line 3 cycle 1 t=9\nwatchpoint 4");
    assert_prints(&mut console, &[&format!("save {}", path.display())], "wrote");
    assert_eq!(fs::read_to_string(path).unwrap(), VERSION_1_SCRIPT);
}

#[test]
fn saved_breakpoint_states_apply_to_new_numbers() {
    let directory = create_directory_with::<&str>(&[]);
    let path = directory.path().join("my script");
    let commands = ["tbreak 2", "break 3", "disable 2", "ignore 1 7", &format!("save {}", path.display())];
    assert_prints(&mut open_console(PROGRAM, None), &commands, "wrote");
    let commands = ["break 1", &format!("source \"{}\"", path.display()), "breaks"];
    let expected = "1: break 1\n2: tbreak 2 (ignores 7 more hits)\n3: break 3 (disabled)\n";
    assert_prints(&mut open_console(PROGRAM, None), &commands, expected);
}

#[test]
fn save_replaces_only_saved_scripts_unless_forced() {
    for contents in ["nop", "# vsmdb commands\nbreak 1 # mine\n", "# vsmdb commands\ncontinue\n"] {
        let directory = create_directory_with(&[("file", contents)]);
        let path = directory.path().join("file");
        let mut console = open_console(PROGRAM, None);
        assert_prints(
            &mut console,
            &[&format!("save {}", path.display())],
            "exists and this command did not write it",
        );
        assert_eq!(fs::read_to_string(&path).unwrap(), contents);
        assert_prints(&mut console, &[&format!("save! {}", path.display())], "wrote");
    }
}

#[test]
fn script_runs_only_if_every_line_parses() {
    let directory = create_directory_with(&[("script", "step\n\nstpe\n")]);
    let mut console = open_console(PROGRAM, None);
    let output = run_lines(&mut console, &[&format!("source {}", directory.path().join("script").display())]);
    assert!(
        output.starts_with("error: ") && output.contains("script:3: there is no command `stpe`"),
        "{output}"
    );
}

#[test]
fn recursive_script_fails_at_the_depth_limit() {
    let directory = create_directory_with::<&str>(&[]);
    let command = format!("source {}", directory.path().join("script").display());
    fs::write(directory.path().join("script"), &command).unwrap();
    assert_prints(&mut open_console(PROGRAM, None), &[&command], "nested more than 8 levels deep");
}
