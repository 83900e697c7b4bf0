//! The shim for `assemble3`.

use super::asm::write_asm;
use crate::check::assemble;
use crate::cli::diagnostics::print_diagnostics;
use crate::cli::dump_file::check_not_source;
use crate::cli::dump_file::is_same_file;
use crate::isa::{Expression, Program, Statement};
use crate::sim::OutputFile;
use crate::source::{Diagnostic, RuleId, SourceText};
use crate::syntax::MAX_STATEMENTS;
use anyhow::{bail, ensure};
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

const REFUSED_HEADING: &str = "Refused, because they need machine words";

/// Checks a VSM program, and writes it as text that the gpfn3_package_main of `vsmdb shims` runs.
#[derive(clap::Parser)]
#[command(args_override_self = true)]
pub struct AssemblerArgs {
    /// The program; standard input if absent
    #[arg(default_value = "-", hide_default_value = true)]
    file: PathBuf,
    /// `flat` allows address lists such as `$lr[0,4,2,6]`
    #[arg(long, value_name = "MODE", value_parser = ["flat", "auto-stride"])]
    instruction_mode: Option<String>,
    /// Write there instead of to standard output
    #[arg(short, long, value_name = "PATH")]
    output_file: Option<PathBuf>,
    /// Has no effect: nothing is packed
    #[arg(long)]
    disable_packer: bool,
    #[arg(long, help_heading = REFUSED_HEADING)]
    loader: bool,
    #[arg(long, help_heading = REFUSED_HEADING)]
    packer: bool,
    #[arg(long, help_heading = REFUSED_HEADING)]
    print_csv: bool,
}

pub fn run_assembler(args: AssemblerArgs) -> anyhow::Result<ExitCode> {
    let refused_options =
        [("--loader", args.loader), ("--packer", args.packer), ("--print-csv", args.print_csv)];
    if let Some((name, _)) = refused_options.iter().find(|(_, is_given)| *is_given) {
        bail!(
            "{name} needs machine words, which vsmdb's stand-in does not produce; use the official assemble3"
        );
    }
    if let Some(path) = &args.output_file {
        ensure!(!is_same_file(path, &args.file), "the output would replace the program, {}", path.display());
        check_not_source(path)?;
    }
    let source = SourceText::read(&args.file)?;
    let is_flat = args.instruction_mode.as_deref() == Some("flat");
    let (program, mut errors) = assemble(&source);
    if !is_flat {
        errors.extend(diagnose_address_list(&program, &source));
        errors.sort_by_key(|error| error.line);
    }
    if let Some(first_error) = errors.first() {
        print_diagnostics(&errors, &source)?;
        // The official assembler exits on this failed internal check, and aborts on the other errors.
        if first_error.rule == RuleId::LbfNoProducer {
            return Ok(ExitCode::FAILURE);
        }
        std::process::abort();
    }
    let word_count = program.score().total();
    ensure!(
        word_count <= MAX_STATEMENTS as u64,
        "the program has {word_count} instructions, and the emulator's stand-in reads at most {MAX_STATEMENTS}"
    );
    match &args.output_file {
        Some(path) => OutputFile::write(path, |out| write_asm(&program, is_flat, out))?.commit()?,
        None => {
            let mut out = BufWriter::new(io::stdout().lock());
            write_asm(&program, is_flat, &mut out)?;
            out.flush()?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Returns an error for the first address-list operand in `program`, which only flat mode can encode.
fn diagnose_address_list(program: &Program, source: &SourceText) -> Option<Diagnostic> {
    let expressions = program.statements().iter().flat_map(Statement::iter_expressions);
    let (_, span) =
        expressions.flat_map(Expression::iter_regions).find(|&(_, span)| source.slice(span).contains('['))?;
    let message = "an address list needs `--instruction-mode flat`";
    Some(Diagnostic::error(RuleId::Syntax, source.find_line(span.start), span, message))
}
