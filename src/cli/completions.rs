use clap::CommandFactory;
use clap_complete::Shell;
use std::io::{self, Write};
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct CompletionsArgs {
    shell: Shell,
}

pub fn run_completions(args: CompletionsArgs) -> anyhow::Result<ExitCode> {
    // The script is buffered, because `clap_complete::generate` panics on a write error.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut super::Cli::command(), "vsmdb", &mut script);
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}
