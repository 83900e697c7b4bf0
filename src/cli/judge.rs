//! `vsmdb judge`: the contest's judge, with hints.

use super::diagnostics::print_diagnostics;
use super::generator::GeneratorArgs;
use super::run::write_inexact_note;
use super::spinner::Spinner;
use super::spinner::run_with_spinner;
use crate::debug::{Suspect, rank_suspects};
use crate::format::{
    format_mismatch_pattern, format_suspect, write_judgement_json, write_section_heading,
    write_tensor_sections, write_verdict_lines,
};
use crate::isa::Program;
use crate::judge::{
    Judgement, MismatchPattern, Options, Tensor, Testcase, analyze_mismatches, judge_program,
};
use crate::source::{SourceText, escape_controls};
use anyhow::bail;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  vsmdb judge testcase.vsm solution.vsm
  vsmdb judge --json testcase.vsm gen.py --with python3")]
pub struct JudgeArgs {
    /// A testcase in the format of the contest
    testcase: PathBuf,
    /// The program; `-` is standard input
    program: PathBuf,
    /// Also print the inputs, and the expected and actual output
    #[arg(short, long)]
    verbose: bool,
    /// Keep the program's `d get` statements, which print to standard error
    #[arg(long)]
    enable_get: bool,
    /// Keep its `d set` statements; with one, a correct result still fails
    #[arg(long)]
    enable_set: bool,
    /// Start with random values in memory, to expose reliance on zeros
    #[arg(long)]
    dirty: bool,
    /// The seed of those values
    #[arg(long, default_value_t = 0, requires = "dirty", value_name = "N")]
    seed: u64,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    generator: GeneratorArgs,
    #[command(flatten)]
    _compatibility: CompatibilityArgs,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Taken from judge.py, without effect")]
struct CompatibilityArgs {
    #[arg(long, value_name = "PATH")]
    assembler: Option<PathBuf>,
    #[arg(long, value_name = "PATH")]
    emulator: Option<PathBuf>,
    #[arg(long, value_name = "NAME", value_parser = ["noto"])]
    device: Option<String>,
    #[arg(long)]
    seccomp: bool,
    #[arg(long)]
    seccomp_log: bool,
}

pub fn run_judge(args: JudgeArgs) -> anyhow::Result<ExitCode> {
    anyhow::ensure!(args.testcase != *"-" || args.program != *"-", "only one file can be standard input");
    let testcase_text = SourceText::read(&args.testcase)?;
    let source = args.generator.read_program(&args.program)?;
    let testcase = match Testcase::parse(&testcase_text) {
        Err(_) if !Testcase::is_marked(&testcase_text) && Testcase::is_marked(&source) => {
            bail!("the arguments are swapped: the testcase, {}, comes first, then the program", source.name())
        }
        result => result?,
    };
    let testcase_name = testcase_text.name().to_owned();
    drop(testcase_text);
    let (mut out, mut errors) = (BufWriter::new(io::stdout().lock()), BufWriter::new(io::stderr()));
    for warning in testcase.warnings() {
        writeln!(errors, "warning: {warning}")?;
    }
    let (judgement, program) = judge_with_args(&args, &testcase, &source, &mut errors)?;
    let mut patterns = Vec::new();
    if let Some(verdict) = &judgement.verdict {
        if let Some(abort) = &verdict.suffix_abort {
            bail!("{testcase_name}:{}: the suffix program aborts: {}", abort.line, abort.message);
        }
        if args.verbose {
            write_tensor_sections(&testcase, verdict, &mut errors)?;
        }
        patterns = analyze_mismatches(verdict, &testcase, Some(&program));
    }
    errors.flush()?;
    if args.json {
        write_judgement_json(&judgement, &patterns, testcase.output(), &source, &mut out)?;
    } else {
        write_verdict_lines(&judgement, testcase.output(), &mut out, &mut errors)?;
        errors.flush()?;
        out.flush()?;
        print_diagnostics(&judgement.diagnostics, &source)?;
        write_inexact_note(judgement.inexact, &mut errors)?;
        let suspects = judgement.verdict.as_ref().map(|verdict| rank_suspects(&program, &testcase, verdict));
        let suspect = suspects.iter().flatten().find(|suspect| suspect.is_strong);
        write_hints(&args, &judgement, &patterns, suspect, testcase.output(), &source, &mut errors)?;
    }
    errors.flush()?;
    out.flush()?;
    Ok(if judgement.is_accepted() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn judge_with_args(
    args: &JudgeArgs,
    testcase: &Testcase,
    source: &SourceText,
    errors: &mut impl Write,
) -> io::Result<(Judgement, Program)> {
    let options = Options { enable_set: args.enable_set, dirty: args.dirty.then_some(args.seed) };
    if !args.enable_get {
        return run_with_spinner("judging", || judge_program(testcase, source, options, None));
    }
    let mut dump =
        UserDump { out: Spinner::start("judging").into_stopping_writer(errors), has_heading: false };
    let result = judge_program(testcase, source, options, Some(&mut dump))?;
    if dump.has_heading {
        writeln!(dump.out)?;
    }
    Ok(result)
}

/// A writer for `d get` output that emits the "user dump" section heading before the first write.
struct UserDump<W> {
    out: W,
    has_heading: bool,
}

impl<W: Write> Write for UserDump<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !self.has_heading {
            self.has_heading = true;
            write_section_heading("user dump", &mut self.out)?;
        }
        self.out.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

fn write_hints(
    args: &JudgeArgs,
    judgement: &Judgement,
    patterns: &[MismatchPattern],
    suspect: Option<&Suspect>,
    output: &Tensor,
    source: &SourceText,
    errors: &mut impl Write,
) -> io::Result<()> {
    let Some(first) = judgement.verdict.as_ref().and_then(|verdict| verdict.mismatches.first()) else {
        return Ok(());
    };
    if judgement.score.total() == 0 {
        let description =
            if Testcase::is_marked(source) { "a testcase" } else { "empty: it has no instruction" };
        return writeln!(errors, "hint: the program is {description}");
    }
    let first = output.get_element(first.element);
    writeln!(
        errors,
        "hint: the first wrong value is {}, at {}",
        first.format_label(),
        first.format_location()
    )?;
    for pattern in patterns {
        writeln!(errors, "hint: {}", format_mismatch_pattern(pattern, output))?;
    }
    if let Some(suspect) = suspect {
        writeln!(errors, "hint: look at {}", escape_controls(&format_suspect(suspect, source)))?;
    }
    let (program, testcase) = (quote_path(&args.program, "PROGRAM"), quote_path(&args.testcase, "TESTCASE"));
    let command = format!("vsmdb {program}{} -t {testcase} -x mismatch", args.generator.format_options());
    writeln!(errors, "hint: to see where it comes from: {}", escape_controls(&command))
}

/// Shell-quotes `path`. Returns `placeholder` for `-`, since standard input cannot be read again.
fn quote_path(path: &Path, placeholder: &str) -> String {
    let name = path.to_string_lossy();
    shlex::try_quote(&name).ok().filter(|_| name != "-").as_deref().unwrap_or(placeholder).to_owned()
}
