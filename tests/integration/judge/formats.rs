//! Files that released versions read or wrote must keep opening.

use super::{judge_text, parse_testcase, write_testcase};
use vsmdb::SourceText;
use vsmdb::internal::number::ValueType;
use vsmdb::internal::syntax::{DirectiveKind, parse_directives, parse_location};

const SPEC: &str = include_str!("../../../testcases/formats/v1/spec.json");
const TESTCASE: &str = include_str!("../../../testcases/formats/v1/testcase.vsm");
const PROGRAM: &str = include_str!("../../../testcases/formats/v1/program.vsm");

#[test]
fn converts_v1_spec_to_v1_testcase() {
    assert_eq!(write_testcase(SPEC).unwrap(), TESTCASE);
}

#[test]
fn accepts_v1_program_on_v1_testcase() {
    assert!(judge_text(&parse_testcase(TESTCASE).unwrap(), PROGRAM).is_accepted());
}

#[test]
fn reads_v1_directives() {
    let source = SourceText::new("program.vsm", PROGRAM);
    let (directives, warnings) = parse_directives(&source);
    let location = parse_location("$lr0..8").unwrap();
    let name = DirectiveKind::Name { location, name: "doubled".into(), value_type: Some(ValueType::Double) };
    assert_eq!((&directives[0].kind, warnings), (&name, vec![]));
    assert_eq!(
        source.find_region(3).map(|region| (region.name.as_str(), region.lines.clone())),
        Some(("add", 2..=4))
    );
}
