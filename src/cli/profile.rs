//! `vsmdb profile`.

use super::diagnostics::{print_diagnostics, warn_if_empty};
use super::generator::GeneratorArgs;
use crate::analysis::{ClockRegion, Profile};
use crate::format::{write_profile, write_profile_json};
use crate::source::Diagnostic;
use crate::syntax::{ParseOutput, parse_directives, parse_source_text};
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(after_help = "The comments `#@clock NAME` and `#@clock end` mark a region. Regions may nest.")]
pub struct ProfileArgs {
    /// The program; `-` is standard input
    program: PathBuf,
    #[command(flatten)]
    generator: GeneratorArgs,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run_profile(args: ProfileArgs) -> anyhow::Result<ExitCode> {
    let source = args.generator.read_program(&args.program)?;
    let ParseOutput { program, diagnostics: mut errors } = parse_source_text(&source);
    errors.retain(Diagnostic::is_error);
    if !errors.is_empty() {
        print_diagnostics(&errors, &source)?;
        return Ok(ExitCode::FAILURE);
    }
    warn_if_empty(&program, &source)?;
    let (_, directive_warnings) = parse_directives(&source);
    print_diagnostics(&directive_warnings, &source)?;
    let profile = Profile::new(&source, &program);
    let total = ClockRegion::from_program(&source, &program);
    let mut stdout = BufWriter::new(io::stdout().lock());
    if args.json {
        write_profile_json(&mut stdout, &profile, &total)?;
    } else {
        write_profile(&mut stdout, &profile, &total)?;
    }
    stdout.flush()?;
    Ok(ExitCode::SUCCESS)
}
