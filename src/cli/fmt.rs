//! `vsmdb fmt`: aligns the expressions of a program by unit.

use super::generator::GeneratorArgs;
use crate::isa::StatementKind;
use crate::judge::Testcase;
use crate::source::{Edit, RuleId};
use crate::source::{SourceText, edit_file, format_count, splice_edits};
use crate::syntax::compute_format_edits;
use crate::syntax::parse_source_text;
use anyhow::ensure;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct FmtArgs {
    /// The programs; `-` is standard input
    #[arg(required = true, value_name = "PROGRAM")]
    programs: Vec<PathBuf>,
    /// Change each file instead of printing it
    #[arg(long, conflicts_with = "with")]
    write: bool,
    /// Only list the files that would change, and exit with 1 if there is one
    #[arg(long, conflicts_with = "write")]
    check: bool,
    #[command(flatten)]
    generator: GeneratorArgs,
}

pub fn run_fmt(args: FmtArgs) -> anyhow::Result<ExitCode> {
    if args.check {
        return list_unformatted_programs(&args);
    }
    if args.write {
        ensure!(!args.programs.iter().any(|path| path == "-"), "`--write` needs a file, not standard input");
        for path in &args.programs {
            let source = SourceText::read(path)?;
            let edits = compute_edits(&source)?;
            if !edits.is_empty() {
                edit_file(path, &source, &edits)?;
            }
        }
    } else {
        ensure!(
            args.programs.len() == 1,
            "`fmt` prints one program; add `--write` to format several in place"
        );
        let mut out = io::stdout().lock();
        // A file keeps its encoding, so that its comments stay intact.
        let (source, bytes) = args.generator.read_program_and_bytes(&args.programs[0])?;
        out.write_all(&splice_edits(&source, &bytes, &compute_edits(&source)?)?)?;
        out.flush()?;
    }
    Ok(ExitCode::SUCCESS)
}

fn list_unformatted_programs(args: &FmtArgs) -> anyhow::Result<ExitCode> {
    let mut status = ExitCode::SUCCESS;
    for path in &args.programs {
        let source = args.generator.read_program(path)?;
        let changed_lines = compute_edits(&source)?.len() as u64;
        if changed_lines > 0 {
            writeln!(
                io::stdout(),
                "{}: {} would change",
                source.name(),
                format_count(changed_lines, "line")
            )?;
            status = ExitCode::FAILURE;
        }
    }
    Ok(status)
}

/// Returns the formatting edits for `source`. A testcase, which the glob `*.vsm` also matches, gets no edits.
/// Fails if `source` is binary or at least half of its statements are invalid.
fn compute_edits(source: &SourceText) -> anyhow::Result<Vec<Edit>> {
    if Testcase::is_marked(source) {
        return Ok(Vec::new());
    }
    let output = parse_source_text(source);
    let statements = output.program.statements();
    let invalid_count =
        statements.iter().filter(|statement| statement.kind == StatementKind::Invalid).count();
    let is_foreign = output.diagnostics.iter().any(|diagnostic| diagnostic.rule == RuleId::NotAProgram);
    ensure!(
        !is_foreign && 2 * invalid_count < statements.len().max(1),
        "{} is not a VSM program; `vsmdb check` lists its errors",
        source.name()
    );
    Ok(compute_format_edits(source))
}
