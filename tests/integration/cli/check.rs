//! `vsmdb check` as a process: its formats, exit codes and files.

use crate::common::process::{build_command, capture_output, create_directory_with};
use std::fs;
use std::path::Path;
use tempfile::TempDir;

const HAZARD: &str = "linc $lm0v $lr0v\nlinc $lr0v $ln0v\n";
const FIXED: &str = "linc $lm0v $lr0v\nnop\nlinc $lr0v $ln0v\n";

fn create_directory() -> TempDir {
    create_directory_with(&[
        ("hazard.vsm", HAZARD),
        ("needless.vsm", &FIXED.replace("nop", "nop/3")),
        ("conflict.vsm", "nop\nzero $lr0 $lr2\n"),
        ("empty.vsm", ""),
    ])
}

/// The exit code, standard output and standard error.
fn run_check(directory: impl AsRef<Path>, arguments: &str) -> (i32, String, String) {
    capture_output(&mut build_command(&directory, &format!("check {arguments}")))
}

#[test]
fn hides_notes_by_default() {
    assert_eq!(
        run_check(create_directory(), "needless.vsm"),
        (0, "needless.vsm: ok, score 5, 1 note (see --notes)\n".into(), "".into())
    );
    assert_eq!(run_check(create_directory(), "--format short needless.vsm").1, "");
    assert!(
        run_check(create_directory(), "--format short --notes needless.vsm")
            .1
            .starts_with("needless.vsm:2:1: note: only 1 of 3")
    );
    assert!(run_check(create_directory(), "empty.vsm").1.contains("the program is empty"));
}

#[test]
fn searches_a_long_program_for_dead_code_only_with_notes() {
    let text = format!("linc $lm0v $nowrite\n{}nop\n", "mvnop\n".repeat(5000));
    let directory = create_directory_with(&[("long.vsm", text)]);
    assert_eq!(
        run_check(&directory, "long.vsm").1,
        "long.vsm: ok, score 5002, at least 1 note (see --notes)\n"
    );
    assert!(run_check(&directory, "--notes long.vsm").1.ends_with("score 5002, 2 notes\n"));
}

#[test]
fn prints_one_json_object_for_all_readable_programs() {
    let (code, output, errors) =
        run_check(create_directory(), "--json --nops hazard.vsm missing.vsm needless.vsm");
    let json: serde_json::Value = serde_json::from_str(&output).unwrap();
    let [hazard] = &json["diagnostics"].as_array().unwrap()[..] else { panic!("{output}") };
    assert_eq!(
        ["file", "severity", "rule"].map(|key| hazard[key].as_str().unwrap()),
        ["hazard.vsm", "error", "grf-race"]
    );
    assert_eq!(
        [&hazard["line"], &hazard["column"], &hazard["related"][0]["line"]],
        [2, 6, 1].map(serde_json::Value::from).each_ref()
    );
    assert_eq!(hazard["fixes"][0]["edits"][0]["replacement"], "$aluf");
    assert_eq!(json["programs"][1]["nops"][0]["needed"], 1);
    assert!(code == 1 && errors.starts_with("error: cannot read missing.vsm"), "{errors}");
}

#[test]
fn fix_prints_the_program_without_modifying_the_file() {
    let directory = create_directory();
    let summary = "hazard.vsm: inserted 1 nop, removed 0, score 2 → 3\n";
    assert_eq!(run_check(&directory, "--fix hazard.vsm"), (0, FIXED.into(), summary.into()));
    assert_eq!(fs::read_to_string(directory.path().join("hazard.vsm")).unwrap(), HAZARD);
    let (code, output, errors) = run_check(&directory, "--fix conflict.vsm");
    assert!(code == 1 && output.is_empty() && errors.contains("not fixed"), "{errors}");
}

#[test]
fn write_modifies_only_fixable_files() {
    let directory = create_directory();
    assert_eq!(run_check(&directory, "--fix --write hazard.vsm conflict.vsm needless.vsm").0, 1);
    let texts = ["hazard.vsm", "conflict.vsm", "needless.vsm"]
        .map(|name| fs::read_to_string(directory.path().join(name)).unwrap());
    assert_eq!(texts, [FIXED, "nop\nzero $lr0 $lr2\n", FIXED]);
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 4);
}

#[cfg(unix)]
#[test]
fn write_preserves_symlinks_and_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let directory = create_directory();
    let [file, link] = ["hazard.vsm", "link.vsm"].map(|name| directory.path().join(name));
    symlink("hazard.vsm", &link).unwrap();
    fs::set_permissions(&file, PermissionsExt::from_mode(0o444)).unwrap();
    assert_eq!(
        run_check(&directory, "--write link.vsm").2,
        "error: cannot write link.vsm: it is read-only\n"
    );
    fs::set_permissions(&file, PermissionsExt::from_mode(0o664)).unwrap();
    assert_eq!(run_check(&directory, "--write link.vsm").0, 0);
    assert!(link.is_symlink());
    assert_eq!(
        (fs::read_to_string(&file).unwrap(), fs::metadata(&file).unwrap().permissions().mode() & 0o777),
        (FIXED.into(), 0o664)
    );
}

#[cfg(unix)]
#[test]
fn write_preserves_hard_links_and_the_inode() {
    use std::os::unix::fs::MetadataExt;
    let directory = create_directory();
    let get_identity = |path: &Path| {
        fs::metadata(path).map(|metadata| (metadata.ino(), metadata.uid(), metadata.gid())).unwrap()
    };
    // The first file grows and the second shrinks.
    for name in ["hazard.vsm", "needless.vsm"] {
        let (file, link) = (directory.path().join(name), directory.path().join(format!("link-{name}")));
        fs::hard_link(&file, &link).unwrap();
        let identity = get_identity(&file);
        assert_eq!(run_check(&directory, &format!("--write {name}")).0, 0);
        assert_eq!((fs::read_to_string(&link).unwrap(), get_identity(&file)), (FIXED.to_owned(), identity));
    }
}

#[test]
fn allow_suppresses_warnings_and_their_fixes_but_not_errors() {
    let text = "mvnop\nl2bm@0 $lb0 $lc0\nmvp/n64 $lc0@.0 $d0\n";
    let directory = create_directory_with(&[("mv.vsm", text), ("hazard.vsm", HAZARD)]);
    assert!(run_check(&directory, "mv.vsm").1.ends_with("1 warning; try `--fix`, which inserts `nop`s\n"));
    assert_eq!(run_check(&directory, "--fix mv.vsm").1, text.replace("mvp", "nop\nmvp"));
    let expected = (0, text.to_owned(), "mv.vsm: nothing to fix, score 3\n".to_owned());
    assert_eq!(run_check(&directory, "--fix --allow l2bm-write-to-mv mv.vsm"), expected);
    assert_eq!(run_check(&directory, "--allow grf-race hazard.vsm").0, 1);
    let (code, _, errors) = run_check(&directory, "--allow l2bm-write-mv mv.vsm");
    assert!(code == 2 && errors.contains("l2bm-write-to-mv"), "{errors}");
}

#[cfg(unix)]
#[test]
fn groups_the_diagnostics_of_a_generator_loop_and_never_writes_the_generator() {
    let script = "for i in 1 2 3 4; do echo '#@loc gen.sh:1'; echo 'linc $lr0v $lr0v'; done\n";
    let directory = create_directory_with(&[("gen.sh", script)]);
    let (code, output, _) = run_check(&directory, "--format short --with sh gen.sh");
    assert!(
        code == 1 && output.starts_with("gen.sh:1:1: error:") && output.ends_with("(3 times) [grf-race]\n"),
        "{output}"
    );
    assert_eq!(run_check(&directory, "--write --with sh gen.sh").0, 2);
    assert_eq!(fs::read_to_string(directory.path().join("gen.sh")).unwrap(), script);
}
