//! `vsmdb diff`: compare the runs of two programs.

use super::diagnostics::print_diagnostics;
use super::generator::GeneratorArgs;
use super::host::HostArgs;
use super::live_out::LiveOutArgs;
use super::spinner::run_with_spinner;
use crate::analysis::dataflow::LiveOut;
use crate::check::assemble;
use crate::debug::{CancellationToken, DiffError, Observables, ProgramVersion, RunComparison};
use crate::format::{DiffJson, format_diff_report};
use crate::isa::Program;
use crate::judge::{Options, Testcase};
use crate::sim::Board;
use crate::source::{Diagnostic, Severity, SourceText, escape_controls};
use anyhow::{bail, ensure};
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

/// The exit code if the programs cannot be compared. 1 means that they differ, as with diff(1).
pub const ERROR_EXIT_CODE: u8 = 2;

#[derive(clap::Args)]
#[command(
    after_help = "Exit code: 0 if the results are equal, 1 if they differ, 2 if they cannot be compared

Examples:
  vsmdb diff accepted.vsm answer.vsm -t testcase.vsm
  git show HEAD:kernel.vsm | vsmdb diff - kernel.vsm --load '$p0n0=a.npy' --raise i10"
)]
pub struct DiffArgs {
    /// The version that works; `-` is standard input
    old: PathBuf,
    /// The changed version
    new: PathBuf,
    /// Run on this testcase and compare its outputs, instead of the `d get` lines and the final memory
    #[arg(short, long, value_name = "FILE", conflicts_with = "live_out")]
    testcase: Option<PathBuf>,
    #[command(flatten)]
    live_out: LiveOutArgs,
    /// Start from the random GRF and LM contents that this seed gives, instead of zeros
    #[arg(long, value_name = "SEED", num_args = 0..=1, default_missing_value = "0", require_equals = true)]
    dirty: Option<u64>,
    /// Print at most this many causes as text
    #[arg(long, value_name = "N", default_value_t = 3)]
    max_causes: usize,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    generator: GeneratorArgs,
    #[command(flatten)]
    host: HostArgs,
}

pub fn run_diff(args: DiffArgs) -> anyhow::Result<ExitCode> {
    let stdin_count =
        [&args.old, &args.new].into_iter().chain(&args.testcase).filter(|path| **path == *"-").count();
    ensure!(stdin_count <= 1, "only one file can be standard input");
    let (old, new) = (args.generator.read_program(&args.old)?, args.generator.read_program(&args.new)?);
    let (old_assembly, new_assembly) = rayon::join(|| assemble(&old), || assemble(&new));
    let versions = [prepare_version(&args, old, old_assembly)?, prepare_version(&args, new, new_assembly)?];
    let sources = versions.each_ref().map(|version| Arc::clone(&version.source));
    let host = args.host.to_config().read_files()?;
    let mut board = args.dirty.map_or_else(Board::default, Board::dirty);
    let observables = match &args.testcase {
        Some(path) => {
            let testcase = Testcase::parse(&SourceText::read(path)?)?;
            board = testcase.load(board);
            Observables::Testcase(Arc::new(testcase))
        }
        None => Observables::Memory(args.live_out.parse_live_out()?.unwrap_or_else(LiveOut::all)),
    };
    host.prepare_board(&mut board);

    let compare = || RunComparison::new(versions, &board, observables, &CancellationToken::default());
    let comparison = match run_with_spinner("comparing", compare) {
        Err(DiffError::Halted { version, diagnostic }) => {
            let source = &sources[version as usize];
            print_diagnostics(&[Diagnostic { severity: Severity::Error, ..*diagnostic }], source)?;
            bail!("cannot compare: {} does not run to its end", source.name());
        }
        result => result?,
    };
    host.write_outputs(comparison.final_board())?;
    let mut out = io::stdout().lock();
    if args.json {
        writeln!(out, "{}", serde_json::to_string_pretty(&DiffJson::new(&comparison))?)?;
    } else {
        for line in format_diff_report(&comparison, args.max_causes) {
            writeln!(out, "{}", escape_controls(&line))?;
        }
    }
    let exit_code = if comparison.diff().is_equal() { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    // The process is about to exit, so the cost of dropping two graphs and boards is avoided.
    std::mem::forget(comparison);
    Ok(exit_code)
}

/// Builds a `ProgramVersion`, or fails if `errors` is not empty. With `--testcase`, removes the statements
/// that the judge skips.
fn prepare_version(
    args: &DiffArgs,
    source: SourceText,
    (mut program, errors): (Program, Vec<Diagnostic>),
) -> anyhow::Result<ProgramVersion> {
    if !errors.is_empty() {
        print_diagnostics(&errors, &source)?;
        bail!("cannot compare: the assembler rejects {}", source.name());
    }
    if args.testcase.is_some() {
        let mut statements = program.into_statements();
        statements.retain(|statement| Options::default().keeps_statement(&statement.kind));
        program = Program::new(statements);
    }
    Ok(ProgramVersion { source: Arc::new(source), program })
}
