//! The JSON object that `judge --json` prints.

use super::diagnostic_json::serialize_diagnostic;
use super::mismatch_pattern::format_mismatch_pattern;
use crate::judge::{Comparison, Judgement, MismatchPattern, Outcome, Tensor, Tolerance};
use crate::source::SourceText;
use serde::{Serialize, Serializer};
use serde_json::Value as Json;
use std::io::{self, Write};

#[derive(Serialize)]
struct JudgementJson<'a> {
    verdict: Outcome,
    score: u64,
    j: u64,
    m: u64,
    bytes: usize,
    correct: Option<usize>,
    wrong: Option<usize>,
    atol: f64,
    rtol: f64,
    largest_error: Option<ComparisonJson>,
    patterns: Vec<String>,
    inexact_line: Option<u32>,
    diagnostics: Vec<Json>,
    mismatches: MismatchList<'a>,
}

#[derive(Serialize)]
struct ComparisonJson {
    index: Vec<usize>,
    #[serde(rename = "place")]
    location: String,
    actual: Json,
    expected: Option<Json>,
    error: Json,
}

/// Serializes `mismatches` lazily, since there may be millions.
struct MismatchList<'a> {
    output: &'a Tensor,
    mismatches: &'a [Comparison],
}

pub fn write_judgement_json(
    judgement: &Judgement,
    patterns: &[MismatchPattern],
    output: &Tensor,
    source: &SourceText,
    out: &mut impl Write,
) -> io::Result<()> {
    let (verdict, Tolerance { atol, rtol }) = (judgement.verdict.as_ref(), output.tolerance());
    let json = JudgementJson {
        verdict: judgement.outcome,
        score: judgement.score.total(),
        j: judgement.score.steps,
        m: judgement.score.mvs,
        bytes: judgement.bytes,
        correct: verdict.map(|verdict| verdict.correct),
        wrong: verdict.map(|verdict| verdict.wrong()),
        atol,
        rtol,
        largest_error: verdict.and_then(|verdict| Some(ComparisonJson::new(output, &verdict.largest_error?))),
        patterns: patterns.iter().map(|pattern| format_mismatch_pattern(pattern, output)).collect(),
        inexact_line: judgement.inexact,
        diagnostics: judgement
            .diagnostics
            .iter()
            .map(|diagnostic| serialize_diagnostic(diagnostic, source))
            .collect(),
        mismatches: MismatchList { output, mismatches: verdict.map_or(&[], |verdict| &verdict.mismatches) },
    };
    serde_json::to_writer(&mut *out, &json)?;
    writeln!(out)
}

impl ComparisonJson {
    fn new(output: &Tensor, comparison: &Comparison) -> ComparisonJson {
        let element = output.get_element(comparison.element);
        // A number keeps all its digits. A value that is not a JSON number, such as `inf`, is a string.
        let to_json = |text: String| text.parse().map_or(Json::String(text), Json::Number);
        ComparisonJson {
            index: element.compute_index().to_vec(),
            location: element.format_location(),
            actual: to_json(element.dtype().format_lane_exact(comparison.actual)),
            expected: element.format_value_exact().map(to_json),
            error: to_json(element.format_error(comparison.actual)),
        }
    }
}

impl Serialize for MismatchList<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer
            .collect_seq(self.mismatches.iter().map(|mismatch| ComparisonJson::new(self.output, mismatch)))
    }
}
