//! `vsmdb optimize`.

use super::diagnostics::print_diagnostics;
use super::generator::GeneratorArgs;
use super::live_out::LiveOutArgs;
use crate::format::{format_optimization_report, serialize_optimization};
use crate::isa::Program;
use crate::judge::{Options, Testcase, judge};
use crate::optimize::{Effort, Monitor, Optimization, OptimizeError, OptimizeOptions, optimize};
use crate::source::{SourceText, edit_file, splice_edits};
use crate::syntax::parse_source_text;
use anyhow::ensure;
use indicatif::{ProgressBar, ProgressStyle};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// Whether the user has pressed Ctrl-C. The signal handler sets this flag.
static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);

/// The maximum value of `--time`, in seconds (one week).
const MAX_SECONDS: f64 = 604_800.0;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  vsmdb optimize answer.vsm -t testcase.vsm
  vsmdb optimize kernel.vsm --live-out '$ln0..64' --time 30 --write")]
pub struct OptimizeArgs {
    /// The program; `-` is standard input
    program: PathBuf,
    /// Preserve only the outputs of this testcase, instead of all memory
    #[arg(short, long, value_name = "FILE")]
    testcase: Option<PathBuf>,
    #[command(flatten)]
    live_out: LiveOutArgs,
    /// Search for this long on all cores; Ctrl-C keeps the best program so far
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    time: Option<Duration>,
    /// Replace the program's file instead of printing the result
    #[arg(long, conflicts_with = "with")]
    write: bool,
    /// Print the program and the scores as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    generator: GeneratorArgs,
}

pub fn run_optimize(args: OptimizeArgs) -> anyhow::Result<ExitCode> {
    ensure!(!(args.write && args.program == Path::new("-")), "--write needs a file, not standard input");
    let (source, bytes) = args.generator.read_program_and_bytes(&args.program)?;
    let read_testcase = |path: &PathBuf| anyhow::Ok(Testcase::parse(&SourceText::read(path)?)?);
    let testcase = args.testcase.as_ref().map(read_testcase).transpose()?;
    let options = build_options(&args, testcase.as_ref())?;
    ctrlc::set_handler(|| {
        // A second Ctrl-C exits immediately, without waiting for verification.
        if IS_INTERRUPTED.swap(true, Ordering::Relaxed) {
            std::process::exit(130);
        }
    })?;
    let progress = ProgressMonitor::start(args.time)?;
    let result = optimize(&source, &options, &progress);
    progress.bar.finish_and_clear();
    if let Err(OptimizeError::InvalidProgram(errors)) = &result {
        print_diagnostics(errors, &source)?;
    }
    let optimization = result?;
    if let Some(reason) = find_live_out_mistake(&source, testcase.as_ref(), &optimization) {
        ensure!(!args.write, "{reason}; omit `--write` to print the result");
        writeln!(io::stderr(), "warning: {reason}")?;
    }
    let edits = optimization.to_edits(&source);
    if args.write && optimization.is_shorter() {
        edit_file(&args.program, &source, &edits)?;
    }
    if args.json {
        writeln!(io::stdout(), "{}", serialize_optimization(&optimization))?;
        return Ok(ExitCode::SUCCESS);
    }
    if !args.write {
        // Splicing into the original `bytes` preserves the encoding, including comments that are not UTF-8.
        match splice_edits(&source, &bytes, &edits) {
            Ok(optimized_bytes) => io::stdout().write_all(&optimized_bytes)?,
            Err(_) => {
                writeln!(io::stderr(), "warning: characters that are not UTF-8 are printed as U+FFFD")?;
                io::stdout().write_all(optimization.text.as_bytes())?;
            }
        }
    }
    for line in format_optimization_report(&optimization) {
        writeln!(io::stderr(), "{line}")?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Returns a warning if the testcase or `--live-out` probably does not match `source`. In that case the
/// optimizer removes the code that computes the intended results as dead code.
fn find_live_out_mistake(
    source: &SourceText,
    testcase: Option<&Testcase>,
    optimization: &Optimization,
) -> Option<String> {
    if !optimization.is_shorter() {
        return None;
    }
    if testcase.is_some_and(|testcase| !judge(testcase, source, Options::default()).is_accepted()) {
        return Some(format!(
            "{} fails the testcase, and code that reaches none of its outputs is removed",
            source.name()
        ));
    }
    let has_code = |program: &Program| {
        program.iter_expressions().next().is_some()
            || program.statements().iter().any(|statement| statement.is_mv())
    };
    let result = parse_source_text(&SourceText::new(source.name(), optimization.text.as_str())).program;
    (has_code(&parse_source_text(source).program) && !has_code(&result)).then(|| {
        format!("no instruction of {} reaches a live-out location, so all are removed", source.name())
    })
}

fn build_options(args: &OptimizeArgs, testcase: Option<&Testcase>) -> anyhow::Result<OptimizeOptions> {
    let mut options = OptimizeOptions::new(testcase);
    if let Some(live_out) = args.live_out.parse_live_out()? {
        options.live_out = live_out;
    }
    if let Some(duration) = args.time {
        options.effort = Effort::Timed(duration);
    }
    Ok(options)
}

fn parse_seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().filter(|seconds| (0.0..=MAX_SECONDS).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or_else(|| format!("expected seconds from 0 to {MAX_SECONDS}"))
}

/// A progress bar on standard error, hidden unless that is a terminal.
struct ProgressMonitor {
    bar: ProgressBar,
}

impl ProgressMonitor {
    fn start(time_limit: Option<Duration>) -> anyhow::Result<ProgressMonitor> {
        let bar = ProgressBar::new(time_limit.unwrap_or_default().as_millis() as u64);
        let template =
            if time_limit.is_some() { "{bar:30} {elapsed} {msg}" } else { "{spinner} {elapsed} {msg}" };
        bar.set_style(ProgressStyle::with_template(template)?);
        bar.enable_steady_tick(PROGRESS_INTERVAL);
        Ok(ProgressMonitor { bar })
    }
}

impl Monitor for ProgressMonitor {
    fn is_cancelled(&self) -> bool {
        self.bar.set_position(self.bar.elapsed().as_millis() as u64);
        IS_INTERRUPTED.load(Ordering::Relaxed)
    }

    fn report_score(&self, score: u64) {
        self.bar.set_message(format!("score {score}"));
    }
}
