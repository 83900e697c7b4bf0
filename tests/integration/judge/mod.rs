//! Testcases, specs, verdicts and mismatch patterns.

mod formats;
mod judgement;
mod mismatch_analysis;
mod reader;
mod spec;

use serde_json::{Value as Json, json};
use std::path::Path;
use vsmdb::internal::isa::Cell;
use vsmdb::internal::judge::{OUTPUT_MARKER, PROGRAM_MARKER, Spec, format_testcase};
use vsmdb::internal::syntax::parse_location;
use vsmdb::{Judgement, Options, SourceText, Testcase, TestcaseError, judge};

const PAIR_TESTCASE: &str = "# ======= In(0):  ((2_PE:1, 2_W:1))@LM0 / Int =======
d set $lm0p0 1 00000003FFFFFFFF # values=[3, -1] / Int @[0],[1]
d set $lm0p1 1 0000000A00000000 # values=[10, 0] / Int @[2],[3]

=====
d getd $ln0n0c0b0m0p1 1 # expect=[11, 1] / Int @[2],[3]
d getd $ln0n0c0b0m0p0 1 # expect=[4, 0] / Int @[0],[1]
";

/// `=====` and `-----` stand for the two markers.
fn parse_testcase(text: &str) -> Result<Testcase, TestcaseError> {
    let text = text.replace("\n=====\n", &format!("\n{PROGRAM_MARKER}\n"));
    Testcase::parse(&SourceText::new("t.vsm", text.replace("\n-----\n", &format!("\n{OUTPUT_MARKER}\n"))))
}

fn write_testcase(spec: impl ToString) -> Result<String, String> {
    let (inputs, output) = Spec::parse(&spec.to_string())?.build_tensors(Path::new(""))?;
    format_testcase(&inputs, &output)
}

fn make_tensor_spec(location: &str, layout: &str, dtype: &str, values: Json) -> Json {
    json!({ "place": location, "layout": layout, "dtype": dtype, "values": values })
}

fn judge_text(testcase: &Testcase, program: &str) -> Judgement {
    judge(testcase, &SourceText::new("p.vsm", program), Options::default())
}

fn parse_cell(location: &str) -> Cell {
    parse_location(location).unwrap().get_first_cell()
}
