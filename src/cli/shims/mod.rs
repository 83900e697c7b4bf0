//! `vsmdb shims`: replacements for the official tools, for scripts that call them by name.
//!
//! Each shim is a small script that calls vsmdb: `judge.py` calls `judge`, and the others the hidden
//! subcommand `shim`.

mod asm;
mod assembler;
mod emulator;
mod install;
mod memory_file;
mod tool;

pub use install::{InstallArgs, install_shims};

use clap::Parser;
use std::ffi::OsString;
use std::process::ExitCode;
use tool::Tool;

#[derive(clap::Args)]
pub struct ToolArgs {
    tool: Tool,
    /// The tool's own command line
    #[arg(last = true)]
    arguments: Vec<OsString>,
}

pub fn run_tool(ToolArgs { tool, arguments }: ToolArgs) -> anyhow::Result<ExitCode> {
    let command_line = [OsString::from(tool.get_name())].into_iter().chain(arguments);
    match tool {
        Tool::Assembler => assembler::run_assembler(assembler::AssemblerArgs::parse_from(command_line)),
        Tool::Emulator => emulator::run_emulator(emulator::EmulatorArgs::parse_from(command_line)),
    }
}
