//! The commands that change, reload or judge the program.

use crate::console::commands::inspection::parse_optional_expression;
use crate::console::spec::{ArgumentError, Arguments, CommandSpec};
use crate::console::state::Console;
use crate::debug::{
    CommandError, CommandResult, DebugExpression, LoadError, PatchKind, ProgramEdit, RunVerdict, Session,
    StopEvent, build_assignment, format_dump_lines,
};
use crate::format;
use crate::isa::{Get, Set, StatementKind, Tag};
use crate::sim::{LoadSpec, parse_tag};
use crate::source::{SourceText, strip_comment};
use crate::syntax::parse_debug_statement;
use itertools::Itertools;
use std::path::PathBuf;
use std::sync::Arc;

#[rustfmt::skip]
pub static COMMANDS: &[CommandSpec<ProgramCommand>] = &[
    CommandSpec::new("d", "get LOCATION COUNT | set LOCATION COUNT DATA", "As in a program; `d set` is a what-if before the current step", parse_debug_command)
        .with_completer(list_debug_verbs),
    CommandSpec::new("set", "LOCATION = EXPR", "Store a value in the PE in focus, as a what-if before the current step", parse_assignment),
    CommandSpec::new("load", "LOCATION[:TYPE]=FILE", "Store a file as `--load` does, as a what-if before the current step", |arguments| Ok(ProgramCommand::Load(arguments.get_unquoted_text()?.parse()?))),
    CommandSpec::new("raise", "TAG [all]", "Release the next `wait` for a tag, as a what-if; with `all`, each one that would stall", parse_raise),
    CommandSpec::new("append", "FILE", "Run another program after the current ones, on the same board", |arguments| arguments.parse_path().map(ProgramCommand::Append)),
    CommandSpec::new("undo", "", "Revert the last what-if or applied edit", |arguments| arguments.expect_none(ProgramCommand::Undo)),
    CommandSpec::new("verdict", "", "Judge the run, and describe the wrong outputs", |arguments| arguments.expect_none(ProgramCommand::Verdict)),
    CommandSpec::new("baseline", "[FILE | here | auto]", "Show or choose the version that `diff` compares with", parse_baseline),
    CommandSpec::new("reload", "", "Read the program and the testcase again", |arguments| arguments.expect_none(ProgramCommand::Reload)),
];

#[derive(Clone, Debug)]
pub enum ProgramCommand {
    Get(Get),
    /// Applies a `d set`, given as (parsed statement, command text).
    Set(Set, String),
    Assign {
        target: DebugExpression,
        value: DebugExpression,
    },
    Load(LoadSpec),
    Raise(Tag),
    RaiseAll(Tag),
    Append(PathBuf),
    ApplyEdit(ProgramEdit),
    Undo,
    Verdict,
    ShowBaseline,
    /// Uses the program at the given path as the baseline, or the current program if `None`.
    PinBaseline(Option<PathBuf>),
    ClearBaseline,
    Reload,
}

pub enum ProgramOutput {
    Stop(StopEvent),
    /// Lines in the emulator's dump format.
    Dump(Vec<String>),
    Verdict(RunVerdict),
    /// Prints the session's baseline, or that no baseline exists.
    Baseline,
}

impl ProgramCommand {
    pub fn execute(&self, console: &mut Console) -> CommandResult<ProgramOutput> {
        let session = &mut console.session;
        Ok(match self {
            Self::Get(get) => ProgramOutput::Dump(format_dump_lines(session, get)?),
            Self::Set(set, command_text) => {
                ProgramOutput::Stop(session.insert_patch(PatchKind::Set(set.clone()), command_text)?)
            }
            Self::Assign { target, value } => {
                let set = build_assignment(session, target, value)?;
                let command_text = format!("set {target} = {value} in {}", set.target.scope);
                ProgramOutput::Stop(session.insert_patch(PatchKind::Set(set), &command_text)?)
            }
            Self::Load(spec) => ProgramOutput::Stop(
                session.insert_patch(PatchKind::Load(spec.read_file()?), &format!("load {spec}"))?,
            ),
            Self::RaiseAll(tag) => ProgramOutput::Stop(session.add_host_tag(*tag)?),
            Self::Append(path) => ProgramOutput::Stop(session.append_program(path.clone())?),
            Self::Raise(tag) => ProgramOutput::Stop(session.raise_tag(*tag)?),
            Self::ApplyEdit(edit) => ProgramOutput::Stop(session.apply_edit(edit)?),
            Self::Undo => ProgramOutput::Stop(session.undo_change()?),
            Self::Verdict => ProgramOutput::Verdict(wait_for_verdict(session)?),
            Self::ShowBaseline => ProgramOutput::Baseline,
            Self::PinBaseline(path) => {
                let source = match path {
                    Some(path) => Arc::new(SourceText::read(path).map_err(LoadError::from)?),
                    None => Arc::clone(&session.debuggee().source),
                };
                session.pin_baseline(source)?;
                ProgramOutput::Baseline
            }
            Self::ClearBaseline => {
                session.clear_baseline();
                ProgramOutput::Baseline
            }
            Self::Reload => ProgramOutput::Stop(session.reload()?),
        })
    }
}

fn wait_for_verdict(session: &Session) -> CommandResult<RunVerdict> {
    if let Some(reason) = session.stale_reason() {
        return Err(CommandError::StaleRun(reason.clone()));
    }
    if let Some(error) = session.testcase_error() {
        return Err(error.clone().into());
    }
    session.debuggee().testcase.as_ref().ok_or(CommandError::NoTestcase)?;
    session.wait_for_outcome()?;
    session.get_verdict().ok_or(CommandError::NoTestcase)
}

impl ProgramOutput {
    pub fn to_lines(&self, console: &Console) -> Vec<String> {
        let session = &console.session;
        match self {
            Self::Stop(event) => format::format_stop_event(event, session.debuggee()),
            Self::Dump(lines) => lines.clone(),
            Self::Verdict(verdict) => format::format_verdict_report(verdict, session),
            Self::Baseline => vec![format::format_baseline(session.get_baseline().as_ref())],
        }
    }
}

fn list_debug_verbs(_: &Console, arguments: &[&str]) -> Vec<String> {
    match arguments {
        [] => ["get", "getd", "getf", "geth", "set"].map(str::to_owned).to_vec(),
        _ => Vec::new(),
    }
}

type ProgramParseResult = Result<ProgramCommand, ArgumentError>;

fn parse_debug_command(arguments: &Arguments) -> ProgramParseResult {
    if arguments.words.is_empty() {
        return Err(ArgumentError::Usage);
    }
    let code = format!("d {}", strip_comment(arguments.text));
    match parse_debug_statement(&code) {
        Ok(StatementKind::Get(get)) => Ok(ProgramCommand::Get(get)),
        Ok(StatementKind::Set(set)) => Ok(ProgramCommand::Set(set, code)),
        Ok(_) => Err(ArgumentError::Usage),
        Err(diagnostic) => {
            let fix_titles = diagnostic.fixes.iter().map(|fix| &fix.title);
            Err([&diagnostic.message].into_iter().chain(fix_titles).join("; ").into())
        }
    }
}

/// Parses `arguments` as an assignment. Also accepts gdb's `set var LOCATION = EXPR`.
fn parse_assignment(arguments: &Arguments) -> ProgramParseResult {
    let text = ["var ", "variable "].iter().find_map(|keyword| arguments.text.strip_prefix(keyword));
    let (target, value) = text.unwrap_or(arguments.text).split_once('=').ok_or(ArgumentError::Usage)?;
    let parse_side = |text| parse_optional_expression(arguments, text)?.ok_or(ArgumentError::Usage);
    Ok(ProgramCommand::Assign { target: parse_side(target)?, value: parse_side(value)? })
}

fn parse_raise(arguments: &Arguments) -> ProgramParseResult {
    match arguments.words[..] {
        [tag] => Ok(ProgramCommand::Raise(parse_tag(tag)?)),
        [tag, "all"] => Ok(ProgramCommand::RaiseAll(parse_tag(tag)?)),
        _ => Err(ArgumentError::Usage),
    }
}

fn parse_baseline(arguments: &Arguments) -> ProgramParseResult {
    Ok(match arguments.words[..] {
        [] => ProgramCommand::ShowBaseline,
        ["here"] => ProgramCommand::PinBaseline(None),
        ["auto"] => ProgramCommand::ClearBaseline,
        _ => ProgramCommand::PinBaseline(Some(arguments.parse_path()?)),
    })
}
