//! The commands that move the cursor or the focus.

use crate::console::spec::{ArgumentError, Arguments, CommandSpec, parse_number};
use crate::console::state::Console;
use crate::debug::TimeDirection::{self, Backward, Forward};
use crate::debug::{
    CommandResult, JumpTarget, LineSpec, Position, RunInterval, Session, StopEvent, Stride, get_first_cell,
};
use crate::format;
use crate::isa::{Pe, Scope, Time};
use crate::syntax::{Location, parse_scope};
use std::ops::RangeInclusive;
use std::str::FromStr;

/// Number of lines that `list` shows before and after the selected line.
const CONTEXT_LINES: u32 = 5;

#[rustfmt::skip]
pub static COMMANDS: &[CommandSpec<NavigationCommand>] = &[
    CommandSpec::new("cycle", "[N]", "Move N cycles forward", |arguments| parse_step(arguments, Forward, Stride::Cycle)),
    CommandSpec::new("rcycle", "[N]", "Move N cycles backward", |arguments| parse_step(arguments, Backward, Stride::Cycle)),
    CommandSpec::new("step", "[N]", "Move N steps forward, to cycle 0", |arguments| parse_step(arguments, Forward, Stride::Step))
        .with_aliases(&["s"]),
    CommandSpec::new("rstep", "[N]", "Move N steps backward, to cycle 0", |arguments| parse_step(arguments, Backward, Stride::Step))
        .with_aliases(&["rs"]),
    CommandSpec::new("next", "[N]", "Move N lines forward; a `nop/N` counts once", |arguments| parse_step(arguments, Forward, Stride::Statement))
        .with_aliases(&["n"]),
    CommandSpec::new("rnext", "[N]", "Move N lines backward", |arguments| parse_step(arguments, Backward, Stride::Statement))
        .with_aliases(&["rn"]),
    CommandSpec::new("continue", "", "Run to the next breakpoint, or the end", |arguments| arguments.expect_none(NavigationCommand::Continue(Forward)))
        .with_aliases(&["c"]),
    CommandSpec::new("rcontinue", "", "Run backward to the previous breakpoint, or the start", |arguments| arguments.expect_none(NavigationCommand::Continue(Backward)))
        .with_aliases(&["rc"]),
    CommandSpec::new("until", "[LINE]", "Run to a later line, or to a breakpoint before it", parse_until)
        .with_aliases(&["u"]),
    CommandSpec::new("run", "", "Run from the start to the first breakpoint", |arguments| arguments.expect_none(NavigationCommand::Restart))
        .with_aliases(&["r"]),
    CommandSpec::new("goto", "LINE | start | end | t=N", "Jump to a line or a time; LINE alone does the same", parse_goto)
        .with_aliases(&["g"]),
    CommandSpec::new("back", "", "Return from the last jump", |arguments| arguments.expect_none(NavigationCommand::Back)),
    CommandSpec::new("hazard", "", "Jump to the next read that comes too early", |arguments| arguments.expect_none(NavigationCommand::Hazard)),
    CommandSpec::new("mismatch", "", "Jump to the last write of the next wrong output", |arguments| arguments.expect_none(NavigationCommand::Mismatch))
        .with_aliases(&["x"]),
    CommandSpec::new("pe", "POSITION", "Move the focus, as in `pe n0c1b2m3p0` or `pe m3`", parse_focus),
    CommandSpec::new("list", "[LINE | FIRST,LAST]", "Print the source around a line, or a range of lines", parse_list)
        .with_aliases(&["l"]),
    CommandSpec::new("clock", "[mark]", "Measure from the mark to the cursor, or set the mark", parse_clock),
];

#[derive(Clone, Debug)]
pub enum NavigationCommand {
    Step(TimeDirection, Stride, u64),
    Continue(TimeDirection),
    Until(LineSpec),
    Restart,
    /// Moves forward by the given cycle count, stopping early at a breakpoint.
    Play(u64),
    Goto(JumpTarget),
    GotoLine(LineSpec),
    Back,
    Hazard,
    Mismatch,
    /// Jumps to the last write of `location`: before the cursor if `before_cursor`, otherwise in the whole
    /// run.
    LastWrite {
        location: Location,
        before_cursor: bool,
    },
    Focus(Scope),
    /// Lists the lines around the given line, or around the cursor's line if `None`.
    ListAround(Option<LineSpec>),
    ListRange {
        first: LineSpec,
        last_line: u32,
    },
    Clock,
    Mark,
}

pub enum NavigationOutput {
    Stop(StopEvent),
    NoHazard,
    NoMismatch,
    Focus(Pe),
    /// A source listing. `selected_line` is the line number that the command requested.
    Listing {
        lines: RangeInclusive<u32>,
        selected_line: u32,
    },
    Interval(RunInterval),
    Mark(Position),
}

impl NavigationCommand {
    /// Whether an empty command line repeats this command.
    pub fn is_repeatable(&self) -> bool {
        matches!(self, Self::Step(..) | Self::Continue(_) | Self::Hazard | Self::Mismatch)
    }

    pub fn execute(&self, console: &mut Console) -> CommandResult<NavigationOutput> {
        let session = &mut console.session;
        Ok(match self {
            Self::Step(direction, stride, count) => {
                NavigationOutput::Stop(session.step_cursor(*direction, *stride, *count)?)
            }
            Self::Continue(direction) => NavigationOutput::Stop(session.resume_execution(*direction)?),
            Self::Until(line) => {
                NavigationOutput::Stop(session.run_until_line(resolve_line(session, line)?)?)
            }
            Self::Restart => NavigationOutput::Stop(session.restart_execution()?),
            Self::Play(cycle_count) => NavigationOutput::Stop(session.play_cycles(*cycle_count)?),
            Self::Goto(target) => NavigationOutput::Stop(session.goto_target(*target)?),
            Self::GotoLine(line) => {
                NavigationOutput::Stop(session.goto_target(JumpTarget::Line(resolve_line(session, line)?))?)
            }
            Self::Back => NavigationOutput::Stop(session.jump_back()?),
            Self::Hazard => {
                session.goto_next_hazard()?.map_or(NavigationOutput::NoHazard, NavigationOutput::Stop)
            }
            Self::Mismatch => {
                session.goto_next_mismatch()?.map_or(NavigationOutput::NoMismatch, NavigationOutput::Stop)
            }
            Self::LastWrite { location, before_cursor } => {
                let (cell, lanes) = get_first_cell(session, location);
                let end =
                    if *before_cursor { session.position() } else { session.wait_for_end_position()? };
                NavigationOutput::Stop(session.goto_last_write(cell, lanes, end)?)
            }
            Self::Focus(scope) => {
                session.set_focus(*scope);
                NavigationOutput::Focus(session.focus())
            }
            Self::ListAround(spec) => {
                let line = match spec {
                    Some(spec) => resolve_line(session, spec)?,
                    None => session.get_cursor_line().unwrap_or(session.debuggee().source.line_count()),
                };
                let lines = line.saturating_sub(CONTEXT_LINES).max(1)..=line.saturating_add(CONTEXT_LINES);
                select_listing(session, lines, line)?
            }
            Self::ListRange { first, last_line } => {
                let line = resolve_line(session, first)?;
                select_listing(session, line..=line.saturating_add(last_line - first.line), line)?
            }
            Self::Clock => NavigationOutput::Interval(RunInterval::from_positions(
                session.debuggee(),
                session.mark(),
                session.position(),
            )),
            Self::Mark => {
                session.set_mark();
                NavigationOutput::Mark(session.mark())
            }
        })
    }
}

/// Resolves `spec` to a program line. A generator line resolves to its next execution after the cursor.
fn resolve_line(session: &Session, spec: &LineSpec) -> CommandResult<u32> {
    let cursor_line = session.get_cursor_line();
    Ok(spec.resolve_line(session.debuggee(), cursor_line)?.select_next_line(cursor_line))
}

/// Clamps `lines` to the file, which must contain `selected_line`.
fn select_listing(
    session: &Session,
    lines: RangeInclusive<u32>,
    selected_line: u32,
) -> CommandResult<NavigationOutput> {
    let debuggee = session.debuggee();
    debuggee.resolve_line(selected_line)?;
    let last_line = debuggee.source.line_count().min(*lines.end());
    Ok(NavigationOutput::Listing { lines: *lines.start()..=last_line, selected_line })
}

impl NavigationOutput {
    pub fn to_lines(&self, console: &Console) -> Vec<String> {
        let session = &console.session;
        let debuggee = session.debuggee();
        match self {
            Self::Stop(event) => format::format_stop_event(event, debuggee),
            Self::NoHazard => vec!["the program has no hazard".to_owned()],
            Self::NoMismatch => vec!["every output is right".to_owned()],
            Self::Focus(pe) => vec![format!("PE {pe}")],
            Self::Listing { lines, .. } => format::format_listing(session, lines.clone()),
            Self::Interval(interval) => format::format_interval(interval, debuggee),
            Self::Mark(position) => vec![format!("mark at {}", format::format_position(*position, debuggee))],
        }
    }
}

impl FromStr for JumpTarget {
    type Err = String;

    fn from_str(text: &str) -> Result<JumpTarget, String> {
        let target = match (text, text.strip_prefix("t=")) {
            ("start", _) => Ok(JumpTarget::Start),
            ("end", _) => Ok(JumpTarget::End),
            (_, Some(time)) => time.parse().map(Time).map(JumpTarget::Time),
            (line, None) => line.parse().map(JumpTarget::Line),
        };
        target.map_err(|_| format!("`{text}` is not a line number, `start`, `end` or `t=N`"))
    }
}

type NavigationParseResult = Result<NavigationCommand, ArgumentError>;

fn parse_step(arguments: &Arguments, direction: TimeDirection, stride: Stride) -> NavigationParseResult {
    let count = if arguments.words.is_empty() { 1 } else { parse_number(arguments.text)? };
    Ok(NavigationCommand::Step(direction, stride, count))
}

fn parse_until(arguments: &Arguments) -> NavigationParseResult {
    match arguments.words[..] {
        [] => Ok(NavigationCommand::Step(Forward, Stride::Statement, 1)),
        _ => Ok(NavigationCommand::Until(parse_number(arguments.text)?)),
    }
}

fn parse_goto(arguments: &Arguments) -> NavigationParseResult {
    let [target] = arguments.words[..] else { return Err(ArgumentError::Usage) };
    match target.parse() {
        Ok(line) => Ok(NavigationCommand::GotoLine(line)),
        Err(_) => Ok(NavigationCommand::Goto(target.parse()?)),
    }
}

fn parse_focus(arguments: &Arguments) -> NavigationParseResult {
    let [scope] = arguments.words[..] else { return Err(ArgumentError::Usage) };
    Ok(NavigationCommand::Focus(parse_scope(scope)?))
}

fn parse_list(arguments: &Arguments) -> NavigationParseResult {
    if arguments.words.is_empty() {
        return Ok(NavigationCommand::ListAround(None));
    }
    let Some((first, last)) = arguments.text.split_once(',') else {
        return Ok(NavigationCommand::ListAround(Some(parse_number(arguments.text)?)));
    };
    let first: LineSpec = parse_number(first.trim())?;
    let last_line = parse_number(last.trim())?;
    if first.line > last_line {
        return Err(format!("FIRST must not exceed LAST, got {first},{last_line}").into());
    }
    Ok(NavigationCommand::ListRange { first, last_line })
}

fn parse_clock(arguments: &Arguments) -> NavigationParseResult {
    match arguments.words[..] {
        [] => Ok(NavigationCommand::Clock),
        ["mark"] => Ok(NavigationCommand::Mark),
        _ => Err(ArgumentError::Usage),
    }
}
