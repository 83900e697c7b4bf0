//! `vsmdb run`: its exit codes, messages and dump file.

use crate::common::process::{build_command, capture_output, create_directory_with};
use std::fs::{self, File};
use tempfile::TempDir;
use vsmdb::internal::sim::DRAM_LIMIT;

const GET: &str = "d get $lr0n0c0b0m0p0 1\n";

/// A directory with the program as `program.vsm`.
fn create_directory(program: &str) -> TempDir {
    create_directory_with(&[("program.vsm", program)])
}

/// The exit code, standard output and standard error. The program is also on standard input.
fn run_with_program_on_stdin(directory: &TempDir, arguments: &str) -> (i32, String, String) {
    let program = File::open(directory.path().join("program.vsm")).unwrap();
    capture_output(build_command(directory, arguments).stdin(program))
}

/// Line 4 squares a block whose second half, `small_half`, becomes an extended element.
fn generate_extended_block_square(small_half: &str) -> String {
    format!(
        "d set $lr0 1 h3e00_{small_half}_0_0\nhbfe/9 $lr0 $nowrite\n\
         hmwrite $aluf $lx0; hbfe/9 $lr0 $nowrite\nhmmul $lx $aluf $ls0\n"
    )
}

#[test]
fn reports_exit_code_and_message_for_each_halt() {
    for (program, expected_status, dump_line_count, message) in [
        ("nop\n", 0, 1, ""),
        ("lad $lr0 $lr0\n", 1, 0, "`lad`"),
        ("linc $lm0v $lr0v\nlinc $lr0v $ls0v\n", 1, 0, "GRF0"),
        ("linc $aluf $lr0\n", 1, 0, "the emulator aborts"),
        ("nop; wait i10\n", 1, 1, "`wait i10` never ends"),
        (&generate_extended_block_square("3208"), 0, 1, "line 4 multiplies `hbfe` values"),
        (&generate_extended_block_square("2f55"), 0, 1, ""),
        ("d get $d0 536870912\n", 1, 0, "at most"),
    ] {
        let (status, stdout, stderr) =
            run_with_program_on_stdin(&create_directory(&format!("{program}{GET}")), "run program.vsm");
        assert_eq!((status, stdout.lines().count()), (expected_status, dump_line_count), "{program}{stderr}");
        assert!(stderr.contains(message) && stderr.is_empty() == message.is_empty(), "{program}{stderr}");
    }
}

#[test]
fn never_replaces_the_program_with_the_dump() {
    let directory = create_directory(GET);
    let program_path = directory.path().join("program.vsm");
    fs::hard_link(&program_path, directory.path().join("link")).unwrap();
    for arguments in
        ["run program.vsm -d ./program.vsm", "run program.vsm -d link --force", "run - -d program.vsm"]
    {
        let (status, _, stderr) = run_with_program_on_stdin(&directory, arguments);
        assert!(status == 1 && stderr.contains("would replace the program"), "{arguments}: {stderr}");
        assert_eq!(fs::read_to_string(&program_path).unwrap(), GET);
    }
}

#[test]
fn replaces_only_an_empty_file_or_a_dump_unless_forced() {
    let directory = create_directory(GET);
    let path = directory.path().join("out");
    let dump = run_with_program_on_stdin(&directory, "run -").1;
    for (contents, options, is_replaced) in [
        ("", "", true),
        ("DEBUG-LM0(n0c0b0m0p0,0):(0)\n", "", true),
        ("d set $lm0 1 l1\n", "", false),
        ("DEB", "", false),
        ("d set $lm0 1 l1\n", "--force", true),
    ] {
        fs::write(&path, contents).unwrap();
        let (status, _, stderr) =
            run_with_program_on_stdin(&directory, &format!("run program.vsm -d out {options}"));
        assert_eq!(
            (status == 0, stderr.contains("out exists and is not a dump")),
            (is_replaced, !is_replaced)
        );
        assert_eq!(fs::read_to_string(&path).unwrap(), if is_replaced { &dump } else { contents });
    }
}

#[test]
fn stops_at_the_dram_limit() {
    let write_page = |page: usize| format!("r {} {:x} 1 l1 # values=[1] / Long @[0]\n", page % 4, 512 * page);
    let preloads: String = (0..=DRAM_LIMIT / 4096).map(write_page).collect();
    let output =
        "# ======= YOUR VSM WILL BE INSERTED HERE =======\nd getd $d0n0 1 # expect=[1] / Long @[0]\n";
    let directory = create_directory(&format!("{preloads}{output}"));
    for arguments in ["run program.vsm", "judge program.vsm program.vsm"] {
        let (status, _, stderr) = run_with_program_on_stdin(&directory, arguments);
        assert!(status == 1 && stderr.contains("256 MiB of DRAM"), "{arguments}: {stderr}");
    }
}
