//! `vsmdb lsp`.

use super::check::AllowArgs;
use super::debug::find_implicit_testcase;
use crate::lsp::{ServerConfig, run_server};
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct LspArgs {
    /// The testcase for every program [default: testcase.vsm beside each program]
    #[arg(short, long, value_name = "FILE")]
    testcase: Option<PathBuf>,
    /// Ignore a testcase.vsm beside a program
    #[arg(long, conflicts_with = "testcase")]
    no_testcase: bool,
    #[command(flatten)]
    allow: AllowArgs,
    /// Some clients pass this. Standard input and output are the only transport.
    #[arg(long, hide = true)]
    stdio: bool,
}

pub fn run_lsp(args: LspArgs) -> anyhow::Result<ExitCode> {
    let find_testcase = |program: Option<&Path>| {
        args.testcase.clone().or_else(|| find_implicit_testcase(program.filter(|_| !args.no_testcase)?))
    };
    let config = ServerConfig { find_testcase: &find_testcase, allowed_rules: &args.allow.rules };
    let was_shut_down = run_server(&config, io::stdin().lock(), BufWriter::new(io::stdout()))?;
    Ok(if was_shut_down { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
