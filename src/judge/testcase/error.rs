use crate::source::{SourceText, escape_controls};

/// An error or warning from parsing a testcase. Control characters in its message are escaped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{file}{}: {message}", line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct TestcaseError {
    file: String,
    line: Option<u32>,
    message: String,
}

impl TestcaseError {
    pub(super) fn new(source: &SourceText, line: Option<u32>, message: impl AsRef<str>) -> TestcaseError {
        let message = escape_controls(message.as_ref()).into_owned();
        TestcaseError { file: source.name().to_owned(), line, message }
    }
}
