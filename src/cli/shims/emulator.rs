//! The shim for `gpfn3_package_main`.

use super::asm::extract_vsm;
use super::memory_file::MemoryConfig;
use crate::check::{allows_execution, assemble};
use crate::cli::diagnostics::print_diagnostics;
use crate::cli::dump_file::check_not_source;
use crate::cli::dump_file::{check_replaceable, create_dump_file, is_same_file};
use crate::cli::run::write_inexact_note;
use crate::sim::{Board, emulate};
use crate::source::SourceText;
use anyhow::{Context, ensure};
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

/// Runs the output of the assemble3 of `vsmdb shims`, or VSM text.
#[derive(clap::Parser)]
#[command(args_override_self = true)]
pub struct EmulatorArgs {
    /// The assembled program; standard input if absent
    #[arg(short, value_name = "FILE", default_value = "-", hide_default_value = true)]
    input: PathBuf,
    /// Where `d get` prints; standard error if absent
    #[arg(short, value_name = "FILE")]
    dump: Option<PathBuf>,
    /// What PDM and DRAM start with: zeros, or random bits that depend on the address
    #[arg(long, value_name = "PATTERN", value_parser = ["zero", "unique"], default_value = "zero")]
    offchip_memory_init: String,
    /// Start with random bits in the GRFs and LMs
    #[arg(long)]
    dirty: bool,
    /// A JSON file that lists the regions of the memory files
    #[arg(short, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Before the run, fill the `load` regions from this file
    #[arg(long, value_name = "FILE", requires = "config")]
    load_memory_file: Option<PathBuf>,
    /// After the run, write the `save` regions to this file
    #[arg(long, value_name = "FILE", requires = "config")]
    save_memory_file: Option<PathBuf>,
}

pub fn run_emulator(args: EmulatorArgs) -> anyhow::Result<ExitCode> {
    if let Some(path) = &args.dump {
        check_replaceable(path, "remove it, or name another file")?;
    }
    if let Some(path) = &args.save_memory_file {
        let is_input = [&args.input].into_iter().chain(&args.config).any(|input| is_same_file(path, input));
        ensure!(!is_input, "the memory file would replace the input {}", path.display());
        check_not_source(path)?;
    }
    let config = args.config.as_deref().map(MemoryConfig::read).transpose()?.unwrap_or_default();
    let source = extract_vsm(&SourceText::read(&args.input)?)?;
    let (program, mut errors) = assemble(&source);
    // Only the assembler rejects hazards. They can also arise where assembler outputs were concatenated.
    errors.retain(|error| !allows_execution(error));
    if !errors.is_empty() {
        print_diagnostics(&errors, &source)?;
        std::process::abort();
    }
    let mut board = if args.dirty { Board::dirty(0) } else { Board::default() };
    if args.offchip_memory_init == "unique" {
        board.randomize_pdm_and_dram(0);
    }
    if let Some(path) = &args.load_memory_file {
        config.load_regions(path, &mut board)?;
    }

    let mut dump: BufWriter<Box<dyn Write>> = BufWriter::new(match &args.dump {
        Some(path) => Box::new(create_dump_file(path)?),
        None => Box::new(io::stderr()),
    });
    let halt = emulate(&mut board, &program, &mut dump).context("cannot write the dump")?;
    dump.flush().context("cannot write the dump")?;
    if let Some(halt) = halt.filter(|halt| halt.is_abort()) {
        print_diagnostics(&[halt.diagnostic(&program)], &source)?;
        std::process::abort();
    }
    // Scripts read the dump from standard error, and skip the lines that start with `#`.
    let mut stderr = io::stderr();
    if let Some(stall) = halt.map(|halt| halt.diagnostic(&program)) {
        writeln!(stderr, "# warning: {}:{}: {}", source.name(), stall.line, stall.message)?;
    }
    if let Some(line) = board.inexact() {
        write!(stderr, "# ")?;
        write_inexact_note(Some(line), &mut stderr)?;
    }
    if let Some(path) = &args.save_memory_file {
        config.save_regions(path, &board)?;
    }
    Ok(ExitCode::SUCCESS)
}
