//! The scripts of `vsmdb shims`, called as Makefiles call the official tools.

use crate::common::process::{create_directory_with, run_vsmdb};
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Output};
use tempfile::TempDir;

const SIGABRT: i32 = 6;

/// A directory with `files`, and the shims in a subdirectory whose name needs quoting.
fn install_shims<T: AsRef<[u8]>>(files: &[(&str, T)]) -> TempDir {
    let directory = create_directory_with(files);
    let (status, output) = run_vsmdb(&directory, "shims 'my tools'");
    assert_eq!(status, 0, "{output}");
    directory
}

/// Runs a shell command with the shims on `PATH`.
fn run_shell(directory: &TempDir, command: &str) -> Output {
    let script = format!("PATH=\"$PWD/my tools:$PATH\"; {command}");
    Command::new("sh").args(["-c", &script]).current_dir(directory).output().unwrap()
}

fn to_text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap()
}

#[test]
fn assembler_writes_one_line_per_machine_word() {
    let program = "d set $lr0 1 l5 # input\nmaskn 24\nlinc $lr0 $ln0v\nnop/2\nmvnop\nquit\nnop\n";
    let directory = install_shims(&[("a.vsm", program)]);
    let output = run_shell(&directory, "'my tools/mncore2_emuenv/assemble3' --instruction-mode flat < a.vsm");
    let lines: Vec<&str> = to_text(&output.stdout).lines().collect();
    assert!(lines[0].starts_with("d set $lr0 1 "), "{lines:?}");
    assert_eq!(lines[1..], ["j linc $lr0 $ln0v/1000", "j nop", "j nop", "m mvnop"]);
}

#[test]
fn emulator_prints_dump_of_assembled_program() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/testcases/dumps/mask-statement");
    let [program, expected] =
        ["vsm", "dmp"].map(|extension| fs::read_to_string(format!("{path}.{extension}")).unwrap());
    let directory = install_shims(&[("a.vsm", program)]);
    let output = run_shell(
        &directory,
        "assemble3 a.vsm --instruction-mode flat --output-file a.asm && gpfn3_package_main -i a.asm -d a.dmp \
         && gpfn3_package_main --offchip-memory-init zero < a.asm",
    );
    assert_eq!(
        (output.status.code(), to_text(&output.stdout), to_text(&output.stderr)),
        (Some(0), "", &*expected)
    );
    assert_eq!(fs::read_to_string(directory.path().join("a.dmp")).unwrap(), expected);
}

#[test]
fn errors_have_the_exit_status_of_the_official_tools() {
    let machine_word = format!("r 0 0 1 l1\nj {}\n", "01".repeat(213));
    let directory = install_shims(&[
        ("hazard.vsm", "linc $lm0v $lr0v\nlinc $lr0v $ls0v\n"),
        ("list.vsm", "linc $lm[0,4,2,6] $lr0v\n"),
        ("abort.asm", "j linc $aluf $lr0\n"),
        ("stall.asm", "j nop; wait i10\n"),
        ("real.asm", &machine_word),
    ]);
    for (command, exit_code, signal, message) in [
        ("assemble3 hazard.vsm -o out.asm", None, Some(SIGABRT), "hazard.vsm:2"),
        ("assemble3 list.vsm", None, Some(SIGABRT), "needs `--instruction-mode flat`"),
        ("assemble3 --instruction-mode flat list.vsm", Some(0), None, ""),
        ("assemble3 --loader list.vsm", Some(1), None, "--loader needs machine words"),
        ("assemble3 list.vsm -o list.vsm", Some(1), None, "would replace the program"),
        ("gpfn3_package_main -i hazard.vsm", Some(0), None, ""),
        ("gpfn3_package_main -i abort.asm", None, Some(SIGABRT), "the emulator aborts"),
        ("gpfn3_package_main -i stall.asm", Some(0), None, "# warning: stall.asm:1: `wait i10` never ends"),
        ("gpfn3_package_main -i real.asm", Some(1), None, "real.asm:2 is a machine word"),
        ("gpfn3_package_main -i stall.asm -d list.vsm", Some(1), None, "is not a dump"),
    ] {
        let output = run_shell(&directory, &format!("exec {command}"));
        let stderr = to_text(&output.stderr);
        assert_eq!(
            (output.status.code(), output.status.signal()),
            (exit_code, signal),
            "{command}: {stderr}"
        );
        assert!(stderr.contains(message), "{command}: {stderr}");
    }
    assert!(!directory.path().join("out.asm").exists());
}

#[test]
fn memory_files_hold_the_regions_of_the_config_in_order() {
    let config = r#"{"load": [{"region": "pdm1", "offset": 2, "length": 1}, {"region": "pdm0", "offset": 0, "length": 1}],
                     "save": [{"region": "dram2", "offset": 66, "length": 2}, {"region": "pdm0", "offset": 0, "length": 1}]}"#;
    let directory = install_shims(&[
        ("config.json", config.into()),
        ("in.bin", [7u64, 9].map(u64::to_be_bytes).concat()),
        ("a.vsm", "mvp/n64 $p0@1 $d64@2\n".into()),
    ]);
    let command = "assemble3 a.vsm | gpfn3_package_main -c config.json --load-memory-file in.bin --save-memory-file out.bin";
    assert_eq!(to_text(&run_shell(&directory, command).stderr), "");
    assert_eq!(
        fs::read(directory.path().join("out.bin")).unwrap(),
        [7u64, 0, 9].map(u64::to_be_bytes).concat()
    );
}

#[test]
fn judge_accepts_abbreviated_and_repeated_options() {
    let testcase = "# ======= YOUR VSM WILL BE INSERTED HERE =======\nd getd $ln0n0c0b0m0p0 1 # expect=[0] / Long @[0]\n";
    let directory = install_shims(&[("t.vsm", testcase), ("a.vsm", "zero $ln0\n")]);
    let options = "--dir --dirty --enable-g --device noto --dev=noto --seccomp";
    let output = run_shell(&directory, &format!("python3 'my tools/judge.py' t.vsm a.vsm {options}"));
    assert_eq!(
        to_text(&output.stdout),
        "ACCEPTED!! score=1 j=1 m=0 bytes=9\n",
        "{}",
        to_text(&output.stderr)
    );
    assert_eq!(run_shell(&directory, "judge.py t.vsm a.vsm --enable").status.code(), Some(2));
}

#[test]
fn scripts_can_import_the_marker_lines() {
    let directory = install_shims::<&str>(&[]);
    let command = "cd 'my tools' && python3 -c 'import vsm_here; print(vsm_here.VSM_HERE_COMMENT)'";
    assert_eq!(
        to_text(&run_shell(&directory, command).stdout),
        "# ======= YOUR VSM WILL BE INSERTED HERE =======\n"
    );
}

#[test]
fn replaces_only_shims_unless_forced() {
    let directory = create_directory_with(&[("official", "binary")]);
    std::os::unix::fs::symlink("official", directory.path().join("assemble3")).unwrap();
    let (status, output) = run_vsmdb(&directory, "shims .");
    assert!(status == 1 && output.contains("assemble3 exists and is not a shim"), "{output}");
    assert!(!directory.path().join("judge.py").exists());
    assert_eq!(run_vsmdb(&directory, "shims . --force").0, 0);
    assert_eq!(run_vsmdb(&directory, "shims .").0, 0);
    assert_eq!(fs::read_to_string(directory.path().join("official")).unwrap(), "binary");
}

#[test]
fn does_not_replace_a_program_with_an_output() {
    let directory =
        install_shims(&[("a.vsm", "nop\n"), ("b.vsm", "zero $lr0\n"), ("c.json", r#"{"save": []}"#)]);
    for command in
        ["assemble3 a.vsm -o b.vsm", "gpfn3_package_main -i a.vsm -c c.json --save-memory-file b.vsm"]
    {
        let output = run_shell(&directory, command);
        assert!(to_text(&output.stderr).contains("b.vsm is a program or a testcase"), "{output:?}");
    }
    assert_eq!(fs::read_to_string(directory.path().join("b.vsm")).unwrap(), "zero $lr0\n");
}
