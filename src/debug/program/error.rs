//! Errors of loading the program, its testcase or the host's files.

use crate::judge::TestcaseError;
use crate::sim::HostError;
use crate::source::{Diagnostic, GeneratorError, TextError};
use itertools::Itertools;
use std::sync::Arc;

/// An error in loading an input file. After a failed reload, it is retained as the `stale_reason`.
#[derive(Clone, Debug, thiserror::Error)]
pub enum LoadError {
    #[error("the reload was interrupted")]
    Cancelled,
    #[error("there is no program")]
    NoProgram,
    #[error(transparent)]
    Unreadable(Arc<TextError>),
    #[error(transparent)]
    Generator(Arc<GeneratorError>),
    #[error(transparent)]
    Testcase(#[from] TestcaseError),
    #[error("{file} is a testcase, so the program and the testcase are swapped")]
    SwappedArguments { file: String },
    #[error("{file} is a testcase; give it with -t, as in `vsmdb PROGRAM -t TESTCASE`")]
    TestcaseAmongPrograms { file: String },
    #[error(transparent)]
    Host(Arc<HostError>),
    #[error("{file} is empty")]
    EmptyProgram { file: String },
    #[error("{}", list_syntax_errors(file, errors))]
    Syntax { file: String, errors: Vec<Diagnostic> },
}

impl From<TextError> for LoadError {
    fn from(error: TextError) -> LoadError {
        LoadError::Unreadable(Arc::new(error))
    }
}

impl From<HostError> for LoadError {
    fn from(error: HostError) -> LoadError {
        LoadError::Host(Arc::new(error))
    }
}

impl From<GeneratorError> for LoadError {
    fn from(error: GeneratorError) -> LoadError {
        match error {
            GeneratorError::Cancelled => LoadError::Cancelled,
            error => LoadError::Generator(Arc::new(error)),
        }
    }
}

fn list_syntax_errors(file: &str, errors: &[Diagnostic]) -> String {
    let format_error = |error: &Diagnostic| match error.fixes.first() {
        Some(fix) => format!("{file}:{}: {}; {}", error.line, error.message, fix.title),
        None => format!("{file}:{}: {}", error.line, error.message),
    };
    errors.iter().map(format_error).join("\n")
}
