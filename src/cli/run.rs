//! `vsmdb run`: assemble and run programs, and print their dump.

use super::diagnostics::{print_diagnostics, warn_if_empty};
use super::dump_file::{check_replaceable, create_dump_file, is_same_file};
use super::generator::GeneratorArgs;
use super::host::HostArgs;
use super::spinner::Spinner;
use crate::check::assemble_with_warnings;
use crate::sim::{Board, emulate};
use crate::source::{Diagnostic, Severity};
use anyhow::{Context, ensure};
use std::fmt::Display;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  vsmdb run experiment.vsm
  vsmdb run kernel.vsm --load '$p0n0=a.npy' --raise i10 --save '$p4096..8192n0:double=out.npy'")]
pub struct RunArgs {
    /// The program; `-` is standard input. Several run in a row on one board
    #[arg(required = true, value_name = "PROGRAM")]
    programs: Vec<PathBuf>,
    /// Write the dump to this file instead of to standard output. It may replace an earlier dump
    #[arg(short, long, value_name = "FILE")]
    dump: Option<PathBuf>,
    /// Let the dump replace a file with other contents
    #[arg(long, requires = "dump")]
    force: bool,
    #[command(flatten)]
    generator: GeneratorArgs,
    #[command(flatten)]
    host: HostArgs,
}

pub fn run_programs(args: RunArgs) -> anyhow::Result<ExitCode> {
    let dump_path = args.dump.as_deref().filter(|&path| path != "-");
    if let Some(path) = dump_path {
        check_dump_path(path, &args)?;
    }
    let source = args.generator.read_programs(&args.programs)?;
    let (program, diagnostics) = assemble_with_warnings(&source);
    print_diagnostics(&diagnostics, &source)?;
    if diagnostics.iter().any(Diagnostic::is_error) {
        return Ok(ExitCode::FAILURE);
    }
    warn_if_empty(&program, &source)?;
    let host = args.host.to_config().read_files()?;
    let mut board = Board::default();
    host.prepare_board(&mut board);

    let dump: Box<dyn Write> = match dump_path {
        Some(path) => Box::new(create_dump_file(path)?),
        None => Box::new(io::stdout().lock()),
    };
    let mut dump = BufWriter::with_capacity(1 << 16, Spinner::start("running").into_stopping_writer(dump));
    let halt = emulate(&mut board, &program, &mut dump).context("cannot write the dump")?;
    dump.flush().context("cannot write the dump")?;
    if let Some(halt) = halt {
        // A stall is an error here, although the judge treats it as a warning because the outputs may be
        // correct.
        print_diagnostics(&[Diagnostic { severity: Severity::Error, ..halt.diagnostic(&program) }], &source)?;
        return Ok(ExitCode::FAILURE);
    }
    write_inexact_note(board.inexact().map(|line| source.format_line(line)), &mut io::stderr())?;
    host.write_outputs(&board)?;
    // The process is about to exit, and dropping every page would take longer than a short run.
    std::mem::forget((board, program));
    Ok(ExitCode::SUCCESS)
}

/// Writes a rounding note to `out` if `line`, the first line with an inexact `hbfe` product, is `Some`.
pub fn write_inexact_note(line: Option<impl Display>, out: &mut impl Write) -> io::Result<()> {
    let Some(line) = line else { return Ok(()) };
    writeln!(
        out,
        "note: line {line} multiplies `hbfe` values with a term that the official emulator may round differently"
    )
}

fn check_dump_path(path: &Path, args: &RunArgs) -> anyhow::Result<()> {
    let is_program = args.programs.iter().any(|program| is_same_file(path, program));
    ensure!(!is_program, "the dump would replace the program, {}", path.display());
    if args.force { Ok(()) } else { check_replaceable(path, "pass --force to replace it") }
}
