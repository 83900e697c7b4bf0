//! The comment lines that divide a testcase into its sections.

use super::error::TestcaseError;
use crate::source::SourceText;
use std::ops::Range;

pub const PROGRAM_MARKER: &str = "# ======= YOUR VSM WILL BE INSERTED HERE =======";
/// Ends the suffix program. Testcases in the 2024 format have no suffix program and no such marker.
pub const OUTPUT_MARKER: &str = "# ======= Output =======";

/// The line range of each testcase section, excluding the marker lines.
pub struct Sections {
    pub inputs: Range<u32>,
    pub suffix: Range<u32>,
    pub outputs: Range<u32>,
}

impl Sections {
    pub fn find(source: &SourceText) -> Result<Sections, TestcaseError> {
        let end = source.line_count() + 1;
        let program =
            find_marker(source, PROGRAM_MARKER, 1..end)?.ok_or_else(|| diagnose_missing_marker(source))?;
        let output = find_marker(source, OUTPUT_MARKER, program..end)?.unwrap_or(program);
        Ok(Sections { inputs: 1..program, suffix: program + 1..output, outputs: output + 1..end })
    }
}

/// Returns the number of the line in `lines` that equals `marker`. Fails if several lines match.
pub fn find_marker(
    source: &SourceText,
    marker: &str,
    lines: Range<u32>,
) -> Result<Option<u32>, TestcaseError> {
    let mut matches = lines.filter(|&line| source.line(line).trim_ascii() == marker);
    match (matches.next(), matches.next()) {
        (_, Some(second)) => Err(TestcaseError::new(source, Some(second), "this marker may occur only once")),
        (first, None) => Ok(first),
    }
}

fn diagnose_missing_marker(source: &SourceText) -> TestcaseError {
    let message = if source.text().trim_ascii().is_empty() {
        "the testcase is empty".to_owned()
    } else if source.text().contains('\0') {
        "this is a binary file, or UTF-16 without a byte order mark; a testcase is text".to_owned()
    } else {
        format!("this is not a testcase: it lacks the marker line `{PROGRAM_MARKER}`")
    };
    TestcaseError::new(source, None, message)
}
