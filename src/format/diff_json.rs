//! The comparison of two runs as JSON.

use super::diff::{format_cause_message, format_evidence_units, format_output};
use crate::debug::{Cause, CauseKind, Certainty, EvidenceSubject, RunComparison};
use serde::Serialize;

#[derive(Serialize)]
pub struct DiffJson {
    equal: bool,
    equivalent: bool,
    /// The number of observable results that differ.
    differing_outputs: usize,
    causes: Vec<CauseJson>,
}

#[derive(Serialize)]
struct CauseJson {
    line: u32,
    old_line: Option<u32>,
    message: String,
    kind: CauseKind,
    certainty: Certainty,
    /// The generator source location that emitted the line.
    origin: Option<String>,
    region: Option<String>,
    value: Option<ValueJson>,
    output_count: usize,
    /// The labels of `Cause::first_outputs`.
    outputs: Vec<String>,
}

#[derive(Serialize)]
struct ValueJson {
    /// The line that computes, stores or reads the value; `None` for a final value.
    line: Option<u32>,
    cycle: u32,
    location: String,
    unit: String,
    old: String,
    new: String,
    units: String,
    pe_count: usize,
}

impl DiffJson {
    pub fn new(comparison: &RunComparison) -> DiffJson {
        let diff = comparison.diff();
        DiffJson {
            equal: diff.is_equal(),
            equivalent: diff.is_equivalent,
            differing_outputs: diff.outputs.len(),
            causes: diff.causes.iter().map(|cause| convert_cause(comparison, cause)).collect(),
        }
    }
}

fn convert_cause(comparison: &RunComparison, cause: &Cause) -> CauseJson {
    let (version, line) = cause.location.get_code_line();
    let source = comparison.get_source(version);
    let value = cause.evidence.as_ref().map(|evidence| ValueJson {
        line: match evidence.subject {
            EvidenceSubject::Result | EvidenceSubject::Stored => Some(cause.location.line),
            EvidenceSubject::Read { line, .. } => Some(line),
            EvidenceSubject::Final => None,
        },
        cycle: evidence.cycle.as_u32(),
        location: evidence.new.format_location(),
        unit: evidence.new.cell.get_scope().to_string(),
        old: evidence.old.to_string(),
        new: evidence.new.to_string(),
        units: format_evidence_units(evidence),
        pe_count: evidence.pes.count(),
    });
    CauseJson {
        line: cause.location.line,
        old_line: cause.location.old_line,
        message: format_cause_message(comparison, cause),
        kind: cause.location.kind,
        certainty: cause.certainty,
        origin: source.find_origin(line).map(|origin| origin.to_string()),
        region: source.format_region_path(line),
        value,
        output_count: cause.output_count,
        outputs: cause
            .first_outputs
            .iter()
            .map(|&index| format_output(comparison, &comparison.diff().outputs[index]))
            .collect(),
    }
}
