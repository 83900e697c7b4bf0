//! The command-line interface: argument parsing, dispatch and exit codes. Each subcommand has its own module.

mod check;
mod completions;
mod debug;
mod diagnostics;
mod diff;
mod dump_file;
mod example;
mod fmt;
mod generator;
mod host;
mod judge;
mod lsp;

mod live_out;
mod optimize;
mod profile;
mod run;
mod shims;
mod spinner;
mod testcase;
mod trace;

use crate::source::escape_controls;
use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};
use std::io::{self, Write};
use std::process::ExitCode;

/// A time-travel debugger, checker and judge for MN-Core 2 assembly (VSM).
#[derive(Parser)]
#[command(name = "vsmdb", version, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Option<CliCommand>,
    #[command(flatten)]
    debug: debug::DebugArgs,
}

const EXAMPLES: &str = "\
Examples:
  vsmdb                                  Try the debugger on Plus 2
  vsmdb answer.vsm -t testcase.vsm       Debug a solution; each save judges it again
  vsmdb gen.py --with python3            Debug what a generator prints
  vsmdb answer.vsm --batch -x mismatch -x why
                                         Print the cause of the first wrong output
  vsmdb judge testcase.vsm answer.vsm    Judge as the contest does
  vsmdb check --fix answer.vsm           Print the program with exactly the nops it needs";

#[derive(Subcommand)]
enum CliCommand {
    /// Assemble and run a program, and print what its `d get` lines ask for
    Run(run::RunArgs),
    /// Judge a program on a testcase, as the judge.py of the contest does
    // Abbreviated and repeated options work as in the argparse of judge.py.
    #[command(infer_long_args = true, args_override_self = true)]
    Judge(judge::JudgeArgs),
    /// Run two versions of a program, and name the line that makes their results differ
    Diff(diff::DiffArgs),
    /// Count the cycles, unit use and transfers of each `#@clock` region
    Profile(profile::ProfileArgs),
    /// Write a testcase from tensors
    Testcase(testcase::TestcaseArgs),
    /// Report every error and warning, and insert or remove `nop`s
    Check(check::CheckArgs),
    /// Shorten a program, and prove that its results are the same
    Optimize(optimize::OptimizeArgs),
    /// Align the expressions of a program by unit
    Fmt(fmt::FmtArgs),
    /// Run a language server for editors, on standard input and output
    Lsp(lsp::LspArgs),
    /// Print one JSON line for each cycle of one PE
    Trace(trace::TraceArgs),
    /// List the built-in examples, or save one as files
    Example(example::ExampleArgs),
    /// Create shims for assemble3, gpfn3_package_main and judge.py
    Shims(shims::InstallArgs),
    #[command(hide = true)]
    Shim(shims::ToolArgs),
    /// Print a completion script for a shell
    Completions(completions::CompletionsArgs),
}

pub fn main() -> ExitCode {
    let Cli { command, debug } = Cli::parse();
    if let Some(misuse) = debug.describe_misspelled_subcommand(Cli::command) {
        Cli::command().error(ErrorKind::UnknownArgument, misuse).exit();
    }
    let error_exit_code = match command {
        Some(CliCommand::Diff(_)) => ExitCode::from(diff::ERROR_EXIT_CODE),
        _ => ExitCode::FAILURE,
    };
    let result = match command {
        None => debug::run_debugger(debug),
        Some(CliCommand::Run(args)) => run::run_programs(args),
        Some(CliCommand::Judge(args)) => judge::run_judge(args),
        Some(CliCommand::Diff(args)) => diff::run_diff(args),
        Some(CliCommand::Profile(args)) => profile::run_profile(args),
        Some(CliCommand::Testcase(args)) => testcase::run_testcase(args),
        Some(CliCommand::Check(args)) => check::run_check(args),
        Some(CliCommand::Optimize(args)) => optimize::run_optimize(args),
        Some(CliCommand::Fmt(args)) => fmt::run_fmt(args),
        Some(CliCommand::Lsp(args)) => lsp::run_lsp(args),
        Some(CliCommand::Trace(args)) => trace::run_trace(args),
        Some(CliCommand::Example(args)) => example::run_example(args),
        Some(CliCommand::Shims(args)) => shims::install_shims(args),
        Some(CliCommand::Shim(args)) => shims::run_tool(args),
        Some(CliCommand::Completions(args)) => completions::run_completions(args),
    };
    result.unwrap_or_else(|error| {
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            // 128 + SIGPIPE, as a shell reports it. The exit code is nonzero because the output is
            // incomplete.
            return ExitCode::from(141);
        }
        let message = format!("{error:#}");
        let lines: Vec<_> = message.lines().map(escape_controls).collect();
        _ = writeln!(io::stderr(), "error: {}", lines.join("\n"));
        error_exit_code
    })
}
