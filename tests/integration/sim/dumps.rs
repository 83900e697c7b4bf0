//! Whole programs with known dumps. To add a case, put its two files in `testcases/dumps`.

use std::fs;
use vsmdb::internal::syntax::parse_source_text;
use vsmdb::{Board, SourceText, emulate};

#[test]
fn every_program_prints_its_dump() {
    let directory = concat!(env!("CARGO_MANIFEST_DIR"), "/testcases/dumps");
    let paths = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let program_paths: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|extension| extension == "vsm")).collect();
    assert!(program_paths.len() > 100);
    for path in program_paths {
        let name = path.display();
        let parsed = parse_source_text(&SourceText::read(&path).unwrap());
        assert_eq!(parsed.diagnostics, [], "{name}");
        let mut dump = Vec::new();
        assert_eq!(emulate(&mut Board::default(), &parsed.program, &mut dump).unwrap(), None, "{name}");
        let dump = String::from_utf8(dump).unwrap();
        let expected = fs::read_to_string(path.with_extension("dmp")).unwrap();
        for (line, expected_line) in dump.lines().zip(expected.lines()) {
            assert_eq!(line, expected_line, "{name}");
        }
        assert_eq!(dump.lines().count(), expected.lines().count(), "{name}");
    }
}
