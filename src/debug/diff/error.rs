//! Errors that prevent the comparison of two runs.

use crate::source::Diagnostic;

/// Selects the old or the new program of a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Version {
    Old,
    New,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum DiffError {
    #[error("the {version} program halts at line {}: {}", diagnostic.line, diagnostic.message)]
    Halted { version: Version, diagnostic: Box<Diagnostic> },
    #[error("the testcase's suffix program aborts after the {version} program: {message}")]
    SuffixHalted { version: Version, message: String },
    #[error("interrupted")]
    Cancelled,
}
