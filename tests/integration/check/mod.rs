//! Diagnostics and fixes.

mod dead_code;
mod hazards;
mod lints;
mod nops;
mod properties;
mod random_case;
mod rules;

use crate::common::screen::assert_snapshot;
use vsmdb::internal::check::check_program;
use vsmdb::internal::source::{Diagnostic, Severity, SourceText};
use vsmdb::internal::syntax::parse_source_text;

/// The diagnostics of the parser and of every pass except dead code.
fn collect_diagnostics(text: &str) -> Vec<Diagnostic> {
    let source = SourceText::new("test.vsm", text);
    let parsed = parse_source_text(&source);
    check_program(&source, &parsed.program, Severity::Note)
        .with_parse_diagnostics(parsed.diagnostics)
        .diagnostics
}
