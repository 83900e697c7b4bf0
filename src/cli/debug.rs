//! Starts the debugger in terminal UI mode or batch mode.

use super::spinner::Spinner;
use crate::cli::diagnostics::warn_if_empty;
use crate::cli::generator::GeneratorArgs;
use crate::cli::host::HostArgs;
use crate::console::{
    BatchError, Command, CommandParseError, CommandQueue, Console, ScriptCommand, run_batch,
};
use crate::debug::{DEFAULT_CHECKPOINT_BUDGET, Session, SessionConfig};
use crate::example::{EXAMPLES, Example};
use crate::format::format_testcase_origin;
use crate::judge::Testcase;
use crate::source::{SourceText, escape_controls};
use crate::tui::{self, App, Workspace};
use anyhow::{Context, anyhow, bail};
use clap::builder::PossibleValuesParser;
use std::io::{self, BufWriter, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

/// The file name of the default testcase in the program's directory.
const IMPLICIT_TESTCASE: &str = "testcase.vsm";

#[derive(clap::Args)]
pub struct DebugArgs {
    #[command(flatten)]
    debuggee: DebuggeeArgs,
    /// The version that `diff` compares with [default: the last accepted save]
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Run a debugger command first; may be repeated
    #[arg(short = 'x', long = "execute", value_name = "COMMAND")]
    commands: Vec<String>,
    /// Run the commands of a file, before those of -x; `-` is standard input
    #[arg(long, value_name = "FILE")]
    script: Option<PathBuf>,
    /// Print the output of the commands and exit, with no terminal
    #[arg(long)]
    batch: bool,
}

/// What to debug.
#[derive(clap::Args)]
pub struct DebuggeeArgs {
    /// The program; `-` is standard input. Several run in a row on one board. Without one, the Plus 2 example opens
    #[arg(value_name = "PROGRAM")]
    programs: Vec<PathBuf>,
    /// The testcase [default: testcase.vsm beside the program]
    #[arg(short, long, value_name = "FILE")]
    testcase: Option<PathBuf>,
    /// Ignore a testcase.vsm beside the program
    #[arg(long, conflicts_with = "testcase")]
    no_testcase: bool,
    /// Run the program's `d set` lines although there is a testcase
    #[arg(long)]
    enable_set: bool,
    #[command(flatten)]
    generator: GeneratorArgs,
    /// Open a built-in example
    #[arg(long, value_name = "NAME", conflicts_with = "programs", value_parser = PossibleValuesParser::new(EXAMPLES.iter().map(|example| example.name)))]
    example: Option<String>,
    /// The memory limit for checkpoints
    #[arg(long, value_name = "MIB", default_value_t = (DEFAULT_CHECKPOINT_BUDGET >> 20) as u32)]
    memory: u32,
    #[command(flatten)]
    host: HostArgs,
}

impl DebuggeeArgs {
    pub fn open_session(self) -> anyhow::Result<Session> {
        let checkpoint_budget = (self.memory as usize).saturating_mul(1 << 20);
        let mut config = SessionConfig { checkpoint_budget, ..SessionConfig::default() };
        config.inputs.enable_set = self.enable_set;
        config.files.generator = self.generator.to_generator();
        config.files.host = self.host.to_config();
        let mut testcase_source = None;
        match self.programs.first() {
            None if self.generator.is_given() => {
                bail!("--with needs the generator's file, as in `vsmdb gen.py --with python3`")
            }
            None => {
                let name = self.example.as_deref().unwrap_or(Example::DEFAULT);
                let example = Example::from_name(name).context("there is no such example")?;
                let (source, testcase) = example.generate_sources();
                config.files.host.raised_tags.extend(example.get_host_tags());
                config.source = Some(source);
                testcase_source = (!self.no_testcase).then_some(testcase);
            }
            Some(_) if !self.generator.is_given() && self.programs.iter().any(|path| is_stream(path)) => {
                config.source = Some(self.generator.read_programs(&self.programs)?);
            }
            Some(path) => {
                if self.testcase.is_none() && !self.no_testcase {
                    config.files.testcase = find_implicit_testcase(path);
                    config.files.is_testcase_implicit = config.files.testcase.is_some();
                }
                config.files.programs = self.programs;
            }
        }
        match self.testcase {
            Some(path) if is_stream(&path) => testcase_source = Some(SourceText::read(&path)?),
            Some(path) => config.files.testcase = Some(path),
            None => {}
        }
        config.inputs.testcase = testcase_source.as_ref().map(Testcase::parse).transpose()?.map(Arc::new);
        Ok(Session::open(config)?)
    }
}

/// Whether `path` is standard input, a pipe or a device, which can be read only once.
fn is_stream(path: &Path) -> bool {
    path == Path::new("-") || path.exists() && !path.is_file() && !path.is_dir()
}

pub(super) fn find_implicit_testcase(program: &Path) -> Option<PathBuf> {
    Some(program.with_file_name(IMPLICIT_TESTCASE)).filter(|path| path.is_file() && path != program)
}

impl DebugArgs {
    /// An error message if the first of several arguments is not a file but is similar to a subcommand name.
    pub fn describe_misspelled_subcommand(&self, command: impl FnOnce() -> clap::Command) -> Option<String> {
        let [first, _, ..] = &self.debuggee.programs[..] else { return None };
        let word = Some(first).filter(|path| !path.exists() && !is_stream(path))?.to_string_lossy();
        let command = command();
        let names = command.get_subcommands().map(clap::Command::get_name);
        let (distance, name) = names.map(|name| (strsim::osa_distance(name, &word), name)).min()?;
        (distance <= 2)
            .then(|| format!("there is no subcommand `{}`; did you mean `{name}`?", escape_controls(&word)))
    }
}

pub fn run_debugger(args: DebugArgs) -> anyhow::Result<ExitCode> {
    let mut commands = Vec::from_iter(args.script.map(|path| Command::from(ScriptCommand::Source(path))));
    for line in &args.commands {
        commands.push(line.parse().map_err(|error: CommandParseError| {
            anyhow!("in `{line}`: {}", error.format_with_marker(line))
        })?);
    }
    let is_default_example = args.debuggee.programs.is_empty() && args.debuggee.example.is_none();
    let mut session = args.debuggee.open_session()?;
    if let Some(path) = &args.baseline {
        session.pin_baseline(Arc::new(SourceText::read(path)?))?;
    }
    if args.batch {
        return run_commands(session, commands);
    }
    if !io::stdout().is_terminal() {
        bail!(
            "the debugger needs a terminal; without one, use --batch with commands, as in `--batch -x step -x frame`"
        );
    }
    let testcase_origin =
        format_testcase_origin(&session).filter(|_| session.source_files().is_testcase_implicit);
    let mut app = App::new(session);
    app.set_color_enabled(is_color_enabled());
    if is_default_example {
        app.show_status("Press → to run a cycle, ← to go back, and Enter to ask where a value came from.");
    } else if let Some(origin) = testcase_origin {
        app.show_status(escape_controls(&origin));
    }
    for command in commands {
        app.enqueue_command(command);
    }
    let exit_code = tui::run_terminal_ui(&mut app).context("cannot use the terminal")?;
    if exit_code == ExitCode::SUCCESS {
        // A command that was running at the exit has cancelled the session's token.
        let mut session = app.session().clone();
        session.renew_cancellation_token();
        session.write_host_outputs()?;
    }
    Ok(exit_code)
}

fn run_commands(session: Session, commands: Vec<Command>) -> anyhow::Result<ExitCode> {
    warn_if_empty(&session.debuggee().program, &session.debuggee().source)?;
    if let Some(warning) = format_testcase_origin(&session).filter(|_| session.testcase_error().is_some()) {
        eprintln!("warning: {}", escape_controls(&warning));
    }
    let mut queue = CommandQueue::default();
    for command in commands {
        queue.push(command);
    }
    let mut frontend = Workspace::new_batch(&session);
    frontend.set_color_enabled(is_color_enabled());
    let mut output = BufWriter::new(Spinner::start("running").into_stopping_writer(io::stdout().lock()));
    let mut console = Console::new(session);
    match run_batch(&mut console, &mut queue, &mut frontend, &mut output) {
        Ok(()) => console.session.write_host_outputs()?,
        // `main` downcasts to `io::Error` to detect a broken pipe.
        Err(BatchError::Output(error)) => return Err(error.into()),
        Err(error) => return Err(error.into()),
    }
    Ok(ExitCode::SUCCESS)
}

fn is_color_enabled() -> bool {
    std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}
