use super::printer::normalize_statements;
use crate::common::process::{create_directory_with, run_vsmdb};
use crate::common::{Features, generate_random_program, parse_program};
use vsmdb::SourceText;
use vsmdb::internal::syntax::format_program;

fn format_text(text: &str) -> String {
    format_program(&SourceText::new("test.vsm", text))
}

#[test]
fn aligns_units_and_comments_within_each_paragraph() {
    let text = "  # heading\n\
                dvadd $lr0v  $ls0v $ln0v;imm f\"1.0\" $nowrite # both\n\
                \tdvpassa $lm0v $lr8v ! MAU\n\
                wait i0A ; zero $lr0v;\n\
                nop/2#idle\n\
                \n\
                ; l1bmd $lb0 $lm[0, 2,4,6]\n\
                linc  $lr0v   $ls0v\n";
    let expected = "  # heading\n\
                    imm f\"1.0\" $nowrite; dvadd $lr0v $ls0v $ln0v  # both\n\
                    \x20                    dvpassa $lm0v $lr8v      ! MAU\n\
                    zero $lr0v; wait i0a\n\
                    nop/2                                         #idle\n\
                    \n\
                    l1bmd $lb0 $lm[0,2,4,6]\n\
                    linc $lr0v $ls0v\n";
    assert_eq!(format_text(text), expected);
}

#[test]
fn keeps_invalid_lines_line_ends_and_the_text_after_quit() {
    let text = "linc   $lr0\r\n maskr   24 \r\nquit\r\n  zero   $lr0";
    assert_eq!(format_text(text), "linc   $lr0\r\nmaskr 24\r\nquit\r\n  zero   $lr0");
}

#[test]
fn preserves_meaning_and_is_idempotent_on_random_programs() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..10 {
        let text = generate_random_program(&mut random, 100, Features::ALL);
        let formatted = format_text(&text);
        assert_eq!(
            normalize_statements(&parse_program(&formatted)),
            normalize_statements(&parse_program(&text))
        );
        assert_eq!(format_text(&formatted), formatted);
    }
}

#[test]
fn checks_and_rewrites_files_in_their_own_encoding() {
    let encode = |text: &str| encoding_rs::SHIFT_JIS.encode(text).0.into_owned();
    let directory = create_directory_with(&[("a.vsm", encode(" zero  $lr0 # 零\r\n"))]);
    assert_eq!(run_vsmdb(&directory, "fmt --check a.vsm"), (1, "a.vsm: 1 line would change\n".to_owned()));
    assert_eq!(run_vsmdb(&directory, "fmt --write a.vsm"), (0, String::new()));
    assert_eq!(std::fs::read(directory.path().join("a.vsm")).unwrap(), encode("zero $lr0  # 零\r\n"));
    assert_eq!(run_vsmdb(&directory, "fmt --check a.vsm"), (0, String::new()));
    assert_eq!(run_vsmdb(&directory, "fmt --write a.vsm --with cat").0, 2);
}

#[test]
fn leaves_generators_and_testcases_unchanged() {
    let files = [
        ("gen.py", "def emit():\n    print(1)\n    nop\n"),
        ("testcase.vsm", include_str!("../../../testcases/plus2.vsm")),
    ];
    let directory = create_directory_with(&files);
    let (code, output) = run_vsmdb(&directory, "fmt --write testcase.vsm gen.py");
    assert!(code == 1 && output.contains("gen.py is not a VSM program"), "{output}");
    for (name, text) in files {
        assert_eq!(std::fs::read_to_string(directory.path().join(name)).unwrap(), text);
    }
}
