//! `vsmdb check`.

use super::generator::GeneratorArgs;
use super::spinner::run_with_spinner;
use crate::analysis::NopReport;
use crate::analysis::dataflow::LiveOut;
use crate::check::{CheckOptions, CheckedProgram, FixOutcome};
use crate::format::{CheckJson, CheckOutput};
use crate::judge::Testcase;
use crate::source::{RuleId, Severity, SourceText, edit_file, escape_controls, splice_edits};
use anyhow::ensure;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use strum::VariantArray;

/// The statement count above which dead-code analysis runs only with `--notes`.
const MAX_STATEMENTS_FOR_HIDDEN_NOTES: usize = 5000;

#[derive(clap::Args)]
pub struct CheckArgs {
    /// The programs; `-` is standard input
    #[arg(required = true, value_name = "PROGRAM")]
    programs: Vec<PathBuf>,
    #[command(flatten)]
    generator: GeneratorArgs,
    /// Also note code that affects no output of this testcase
    #[arg(short, long, value_name = "FILE")]
    testcase: Option<PathBuf>,
    /// How to print the diagnostics
    #[arg(long, value_enum, default_value_t = CheckFormat::Human)]
    format: CheckFormat,
    /// The same as `--format json`
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Also show notes: needless `nop`s, dead code, and legal code that is probably unintended
    #[arg(long)]
    notes: bool,
    /// List each `nop` with the reason that it is needed
    #[arg(long)]
    nops: bool,
    #[command(flatten)]
    allow: AllowArgs,
    /// Print the program with missing `nop`s inserted and needless ones removed
    #[arg(long)]
    fix: bool,
    /// Like `--fix`, but modify each file instead of printing it
    #[arg(long, conflicts_with = "with")]
    write: bool,
}

#[derive(clap::Args)]
pub struct AllowArgs {
    /// Neither report nor fix the warnings and notes of this rule
    #[arg(long = "allow", value_name = "RULE", value_delimiter = ',', value_parser = create_rule_parser(), hide_possible_values = true)]
    pub rules: Vec<RuleId>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum CheckFormat {
    /// With the source, a diagram of the cycles, and fixes
    Human,
    /// One `file:line:column` line each, for editors
    Short,
    /// One object for all programs
    Json,
}

fn create_rule_parser() -> impl TypedValueParser<Value = RuleId> {
    PossibleValuesParser::new(RuleId::VARIANTS.iter().map(|rule| rule.as_str()))
        .try_map(|name| name.parse::<RuleId>())
}

pub fn run_check(args: CheckArgs) -> anyhow::Result<ExitCode> {
    let format = if args.json { CheckFormat::Json } else { args.format };
    let prints_program = args.fix && !args.write;
    ensure!(
        !prints_program || args.programs.len() == 1,
        "`--fix` prints one program; add `--write` to fix several in place"
    );
    // The summary of the human format counts the notes that it hides.
    let needs_notes = args.notes || format == CheckFormat::Human;
    let options = CheckOptions {
        min_severity: if needs_notes { Severity::Note } else { Severity::Warning },
        allowed_rules: args.allow.rules.clone(),
        outputs: args.testcase.as_deref().map(read_outputs).transpose()?,
        max_dead_code_statements: if args.notes { usize::MAX } else { MAX_STATEMENTS_FOR_HIDDEN_NOTES },
    };
    let stream: Box<dyn Write> =
        if prints_program { Box::new(anstream::stderr()) } else { Box::new(anstream::stdout()) };
    let mut stream = BufWriter::with_capacity(1 << 16, stream);
    let mut json = CheckJson::default();
    let mut exit_code = ExitCode::SUCCESS;
    for path in &args.programs {
        let (checked, fix_outcome) = match check_file(path, &args, &options) {
            Ok(result) => result,
            Err(error) if args.programs.len() == 1 => return Err(error),
            Err(error) => {
                stream.flush()?;
                writeln!(io::stderr(), "error: {}", escape_controls(&format!("{error:#}")))?;
                exit_code = ExitCode::FAILURE;
                continue;
            }
        };
        if checked.report.count_severity(Severity::Error) > 0 {
            exit_code = ExitCode::FAILURE;
        }
        let nop_report = args.nops.then(|| NopReport::new(&checked.program));
        let output = CheckOutput {
            checked: &checked,
            fix_outcome: fix_outcome.as_ref(),
            shows_notes: args.notes,
            nop_report: nop_report.as_ref(),
        };
        match format {
            CheckFormat::Human => output.write_human_report(&mut stream)?,
            CheckFormat::Short => output.write_short_report(&mut stream)?,
            CheckFormat::Json => output.append_json(&mut json),
        }
    }
    if format == CheckFormat::Json {
        writeln!(stream, "{}", serde_json::to_string(&json)?)?;
    }
    stream.flush()?;
    Ok(exit_code)
}

fn read_outputs(testcase_path: &Path) -> anyhow::Result<LiveOut> {
    Ok(Testcase::parse(&SourceText::read(testcase_path)?)?.live_out())
}

/// Checks the program at `path`. With `--fix` or `--write`, also prints or writes the fixed program, and
/// returns the check result of the fixed program with the `FixOutcome`.
fn check_file(
    path: &Path,
    args: &CheckArgs,
    options: &CheckOptions,
) -> anyhow::Result<(CheckedProgram, Option<FixOutcome>)> {
    if !args.fix && !args.write {
        let source = args.generator.read_program(path)?;
        return Ok((run_with_spinner("checking", || CheckedProgram::new(source, options)), None));
    }
    ensure!(!args.write || path != Path::new("-"), "`--write` needs a file; for standard input use `--fix`");
    let (source, bytes) = args.generator.read_program_and_bytes(path)?;
    let (checked, outcome) =
        run_with_spinner("checking", || CheckedProgram::with_fixed_nops(source, options));
    if let FixOutcome::Fixed { original, edits } = &outcome {
        if args.write {
            edit_file(path, original, &edits.edits)?;
        } else {
            let mut stdout = io::stdout().lock();
            stdout.write_all(&splice_edits(original, &bytes, &edits.edits)?)?;
            stdout.flush()?;
        }
    }
    Ok((checked, Some(outcome)))
}
