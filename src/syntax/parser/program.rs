//! Parses a whole text, and carries the `mask` setting from line to line.

use super::error::SyntaxError;
use super::invalid_input::detect_non_program;
use super::statement::{LineResult, MaskSetting, ParsedLine, parse_line};
use crate::isa::{Program, Statement, StatementKind};
use crate::source::{Diagnostic, RuleId, Severity, SourceText, Span, locate_slice, strip_comment};
use rayon::prelude::{IntoParallelIterator, ParallelIterator};
use std::ops::{ControlFlow, Range};

/// The error count at which parsing stops, because the file is probably not VSM.
pub const MAX_ERRORS: usize = 10_000;
/// The maximum number of statements in a program.
pub const MAX_STATEMENTS: usize = 2_000_000;
/// The maximum number of expressions in a program. Each takes about 250 bytes.
const MAX_EXPRESSIONS: usize = 4_000_000;
/// Lines per parallel batch: large enough to amortize threading overhead, and small enough to limit wasted
/// parsing after `quit` or an exceeded limit.
const BATCH_LINES: u32 = 1 << 13;

#[derive(Clone, Debug, Default)]
pub struct ParseOutput {
    pub program: Program,
    /// Errors, and warnings about nonstandard syntax, in the order of their lines.
    pub diagnostics: Vec<Diagnostic>,
}

/// Parses `source` into a program. Each `SourcePart` starts without a `mask` setting, and `quit` ends only
/// the part that contains it.
pub fn parse_source_text(source: &SourceText) -> ParseOutput {
    let mut builder = ProgramBuilder {
        source,
        statements: Vec::with_capacity((source.line_count() as usize).min(MAX_STATEMENTS)),
        diagnostics: Vec::new(),
        expression_count: 0,
        error_count: 0,
    };
    _ = source.parts().iter().try_for_each(|part| builder.add_part(part.lines.clone()));
    ParseOutput { program: Program::new(builder.statements), diagnostics: builder.diagnostics }
}

struct ProgramBuilder<'a> {
    source: &'a SourceText,
    statements: Vec<Statement>,
    diagnostics: Vec<Diagnostic>,
    expression_count: usize,
    error_count: usize,
}

impl<'a> ProgramBuilder<'a> {
    /// Parses `lines`. Returns `Break` if the program exceeds a limit.
    fn add_part(&mut self, lines: Range<u32>) -> ControlFlow<()> {
        if let Some(diagnostic) = detect_non_program(self.source, lines.clone()) {
            self.statements.push(Statement::new(
                StatementKind::Invalid,
                diagnostic.line,
                diagnostic.primary.span,
            ));
            self.diagnostics.push(diagnostic);
            return ControlFlow::Continue(());
        }
        let mut mask_setting: Option<(MaskSetting, u32)> = None;
        for (line, span, result) in parse_lines(self.source, lines) {
            self.check_limits(line, span)?;
            let (parsed, warnings) = match result {
                Ok(parsed) => parsed,
                Err(errors) => {
                    self.error_count += errors.len();
                    self.add_diagnostics(Severity::Error, errors, line);
                    self.statements.push(Statement::new(StatementKind::Invalid, line, span));
                    continue;
                }
            };
            if self.diagnostics.len() < MAX_ERRORS {
                self.add_diagnostics(Severity::Warning, warnings, line);
            }
            match parsed {
                ParsedLine::Statement(mut kind) => {
                    if let StatementKind::Instruction(instruction) = &mut kind {
                        self.expression_count += instruction.expressions.len();
                        if let Some((setting, _)) = mask_setting {
                            setting.apply_to(instruction);
                        }
                    }
                    let mut statement = Statement::new(kind, line, span);
                    statement.mask_line = mask_setting.map(|(_, mask_line)| mask_line);
                    self.statements.push(statement);
                }
                ParsedLine::MaskSetting(setting) => mask_setting = setting.map(|setting| (setting, line)),
                ParsedLine::Quit => break,
            }
        }
        ControlFlow::Continue(())
    }

    fn add_diagnostics(&mut self, severity: Severity, errors: Vec<SyntaxError<'a>>, line: u32) {
        for error in errors {
            self.diagnostics.push(Diagnostic { severity, ..error.into_diagnostic(self.source.text(), line) });
        }
    }

    /// If a limit is reached, adds an error at `line` and returns `Break`.
    fn check_limits(&mut self, line: u32, span: Span) -> ControlFlow<()> {
        let message = if self.error_count >= MAX_ERRORS {
            format!("stopped reading here, after {MAX_ERRORS} errors")
        } else if self.statements.len() >= MAX_STATEMENTS || self.expression_count >= MAX_EXPRESSIONS {
            format!(
                "a program may have at most {MAX_STATEMENTS} statements and {MAX_EXPRESSIONS} expressions"
            )
        } else {
            return ControlFlow::Continue(());
        };
        self.diagnostics.push(Diagnostic::error(
            RuleId::Limit,
            line,
            Span { end: span.start, ..span },
            message,
        ));
        self.statements.push(Statement::new(StatementKind::Invalid, line, span));
        ControlFlow::Break(())
    }
}

/// Yields the line number, the code span and the parse result of each line that has code.
fn parse_lines(source: &SourceText, lines: Range<u32>) -> impl Iterator<Item = (u32, Span, LineResult<'_>)> {
    let text = source.text();
    let parse_numbered_line = move |line| {
        let code = strip_comment(source.line(line));
        (!code.is_empty()).then(|| (line, locate_slice(text, code), parse_line(text, code)))
    };
    let is_parallel = lines.len() >= BATCH_LINES as usize;
    let batches = lines.clone().step_by(BATCH_LINES as usize).map(move |first| -> Vec<_> {
        let batch = first..(first + BATCH_LINES).min(lines.end);
        if is_parallel {
            batch.into_par_iter().map(parse_numbered_line).collect()
        } else {
            batch.map(parse_numbered_line).collect()
        }
    });
    batches.flatten().flatten()
}
