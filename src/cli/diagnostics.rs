//! Prints diagnostics to standard error, for subcommands that reserve standard output for their results.

use crate::check::find_diagnostics;
use crate::format::{MAX_RENDERED_DIAGNOSTICS, render};
use crate::isa::Program;
use crate::source::{Diagnostic, RuleId, SourceText, group_by_origin};
use std::io::{self, Write};

pub fn print_diagnostics(diagnostics: &[Diagnostic], source: &SourceText) -> io::Result<()> {
    let groups = group_by_origin(diagnostics, source);
    let mut stderr = anstream::stderr();
    for group in groups.iter().take(MAX_RENDERED_DIAGNOSTICS) {
        writeln!(stderr, "{}\n", render(&group.to_diagnostic(), source))?;
    }
    if groups.len() > MAX_RENDERED_DIAGNOSTICS {
        writeln!(
            stderr,
            "only the first {MAX_RENDERED_DIAGNOSTICS} are shown; `vsmdb check --format short` lists more"
        )?;
    }
    Ok(())
}

/// Warns if `program` has no statements, since it would otherwise run successfully with no output.
pub fn warn_if_empty(program: &Program, source: &SourceText) -> io::Result<()> {
    if !program.statements().is_empty() {
        return Ok(());
    }
    let mut diagnostics = find_diagnostics(source, program);
    diagnostics.retain(|diagnostic| diagnostic.rule == RuleId::EmptyProgram);
    print_diagnostics(&diagnostics, source)
}
