//! The commands that set, change and list breakpoints.

use crate::console::commands::inspection::{parse_expression_prefix, parse_optional_expression};
use crate::console::spec::{ArgumentError, Arguments, CommandSpec, parse_number};
use crate::console::state::Console;
use crate::debug::{
    Breakpoint, CommandError, CommandResult, Condition, DebugExpression, LineSpec, ResolvedLine, Session,
    Trigger, Watch,
};
use crate::format::{format_breakpoint, format_breakpoint_command};
use crate::isa::{Direction, Scope};
use crate::syntax::{Location, parse_scope};
use itertools::Itertools;

#[rustfmt::skip]
pub static COMMANDS: &[CommandSpec<BreakpointCommand>] = &[
    CommandSpec::new("break", "LINE [if COND] | hazard | inf [in POSITION]", "Stop at a line, at each hazard, or where an infinity arises", |arguments| parse_break(arguments, false))
        .with_aliases(&["b"]),
    CommandSpec::new("tbreak", "LINE [if COND] | hazard | inf [in POSITION]", "Like `break`, and delete the breakpoint at its first stop", |arguments| parse_break(arguments, true)),
    CommandSpec::new("watch", "LOCATION [if COND]", "Stop at each cycle that writes a location, in any PE", |arguments| parse_watch(arguments, Direction::Write))
        .with_aliases(&["w"]),
    CommandSpec::new("rwatch", "LOCATION [if COND]", "Stop at each cycle that reads a location, in any PE", |arguments| parse_watch(arguments, Direction::Read)),
    CommandSpec::new("breaks", "", "List the breakpoints", |arguments| arguments.expect_none(BreakpointCommand::List)),
    CommandSpec::new("delete", "N… | all", "Delete breakpoints", parse_delete)
        .with_completer(list_breakpoint_numbers),
    CommandSpec::new("disable", "[N… | all]", "Keep breakpoints, but do not stop at them", |arguments| parse_set_enabled(arguments, false))
        .with_completer(list_breakpoint_numbers),
    CommandSpec::new("enable", "[N… | all]", "Stop at disabled breakpoints again", |arguments| parse_set_enabled(arguments, true))
        .with_completer(list_breakpoint_numbers),
    CommandSpec::new("ignore", "N COUNT", "Pass the next COUNT hits of a breakpoint", parse_ignore),
];

#[derive(Clone, Debug)]
pub enum BreakpointCommand {
    Add {
        trigger: TriggerSpec,
        condition: Option<Condition>,
        is_temporary: bool,
    },
    /// Deletes the breakpoint on the given line if there is one, and otherwise adds a breakpoint.
    ToggleLine(u32),
    /// Deletes the watchpoint on the given location if there is one, and otherwise adds a watchpoint.
    ToggleWatch(Location),
    List,
    Delete(BreakpointSelection),
    SetEnabled(BreakpointSelection, bool),
    Ignore(BreakpointSelection, u64),
}

/// A parsed trigger whose lines and names are not yet resolved.
#[derive(Clone, Debug)]
pub enum TriggerSpec {
    Line(LineSpec),
    Hazard,
    Infinity(Option<Scope>),
    Watch(Direction, DebugExpression),
}

#[derive(Clone, Debug)]
pub enum BreakpointSelection {
    All,
    /// The breakpoint that was added last. A saved script uses it, because numbers differ between sessions.
    Last,
    Numbers(Vec<u32>),
}

pub enum BreakpointOutput {
    /// Breakpoints that were listed, added or changed.
    Breakpoints(Vec<Breakpoint>),
    Deleted(Vec<Breakpoint>),
}

impl BreakpointCommand {
    pub fn execute(&self, console: &mut Console) -> CommandResult<BreakpointOutput> {
        let session = &mut console.session;
        match self {
            Self::Add { trigger, condition, is_temporary } => {
                let trigger = trigger.resolve(session)?;
                if let Some(condition) = condition {
                    trigger.validate_condition(condition, session)?;
                }
                let breakpoint = session.breakpoints_mut().add(trigger, condition.clone());
                breakpoint.is_temporary = *is_temporary;
                Ok(BreakpointOutput::Breakpoints(vec![breakpoint.clone()]))
            }
            Self::ToggleLine(line) => toggle_breakpoint(session, create_line_trigger(session, *line)?),
            Self::ToggleWatch(location) => {
                let watch = Watch::new(
                    Direction::Write,
                    DebugExpression::from_location(location.clone(), None),
                    session,
                )?;
                toggle_breakpoint(session, Trigger::Watch(watch))
            }
            Self::List => Ok(BreakpointOutput::Breakpoints(session.breakpoints().to_vec())),
            Self::Delete(selection) => delete_breakpoints(session, selection),
            Self::SetEnabled(selection, is_enabled) => {
                update_breakpoints(session, selection, |breakpoint| breakpoint.is_enabled = *is_enabled)
            }
            Self::Ignore(selection, count) => {
                update_breakpoints(session, selection, |breakpoint| breakpoint.ignore_count = *count)
            }
        }
    }
}

impl BreakpointSelection {
    /// Returns the numbers of the selected breakpoints. Fails if any does not exist in `session`.
    fn resolve_numbers(&self, session: &Session) -> CommandResult<Vec<u32>> {
        let breakpoints = session.breakpoints();
        let numbers = match self {
            Self::All => breakpoints.iter().map(|breakpoint| breakpoint.number).collect(),
            Self::Last => vec![breakpoints.last_number()],
            Self::Numbers(numbers) => numbers.iter().copied().unique().collect(),
        };
        for &number in &numbers {
            breakpoints.find_index(number)?;
        }
        Ok(numbers)
    }
}

/// Creates a trigger for `line`, or for the next statement if `line` has no statement.
fn create_line_trigger(session: &Session, line: u32) -> CommandResult<Trigger> {
    let debuggee = session.debuggee();
    match debuggee.get_statement(debuggee.resolve_line(line)?) {
        Some(statement) => Ok(Trigger::Line(statement.line)),
        None => Err(CommandError::NoStatementAtLine(debuggee.source.format_line(line))),
    }
}

impl TriggerSpec {
    fn resolve(&self, session: &Session) -> CommandResult<Trigger> {
        match self {
            Self::Line(spec) => match spec.resolve_line(session.debuggee(), session.get_cursor_line())? {
                ResolvedLine::Program(line) => create_line_trigger(session, line),
                ResolvedLine::Generator(generator_line) => Ok(Trigger::GeneratorLine(generator_line)),
            },
            Self::Hazard => Ok(Trigger::Hazard),
            Self::Infinity(scope) => Ok(Trigger::Infinity(*scope)),
            Self::Watch(direction, expression) => {
                Ok(Trigger::Watch(Watch::new(*direction, expression.clone(), session)?))
            }
        }
    }
}

fn toggle_breakpoint(session: &mut Session, trigger: Trigger) -> CommandResult<BreakpointOutput> {
    let is_same_trigger = |breakpoint: &&Breakpoint| match (&breakpoint.trigger, &trigger) {
        (Trigger::Watch(left), Trigger::Watch(right)) => {
            (left.direction, &left.locations) == (right.direction, &right.locations)
        }
        (left, right) => left == right,
    };
    let breakpoints = session.breakpoints_mut();
    Ok(match breakpoints.iter().find(is_same_trigger) {
        Some(&Breakpoint { number, .. }) => BreakpointOutput::Deleted(vec![breakpoints.remove(number)?]),
        None => BreakpointOutput::Breakpoints(vec![breakpoints.add(trigger, None).clone()]),
    })
}

fn delete_breakpoints(
    session: &mut Session,
    selection: &BreakpointSelection,
) -> CommandResult<BreakpointOutput> {
    let numbers = selection.resolve_numbers(session)?;
    let deleted = numbers.into_iter().map(|number| session.breakpoints_mut().remove(number));
    Ok(BreakpointOutput::Deleted(deleted.try_collect()?))
}

fn update_breakpoints(
    session: &mut Session,
    selection: &BreakpointSelection,
    update: impl Fn(&mut Breakpoint),
) -> CommandResult<BreakpointOutput> {
    let mut updated = Vec::new();
    for number in selection.resolve_numbers(session)? {
        let breakpoint = session.breakpoints_mut().get_mut(number)?;
        update(breakpoint);
        updated.push(breakpoint.clone());
    }
    Ok(BreakpointOutput::Breakpoints(updated))
}

impl BreakpointOutput {
    pub fn to_lines(&self, console: &Console) -> Vec<String> {
        let format_entry = |breakpoint| format_breakpoint(breakpoint, console.session.debuggee());
        match self {
            Self::Breakpoints(breakpoints) if breakpoints.is_empty() => vec!["no breakpoints".to_owned()],
            Self::Breakpoints(breakpoints) => breakpoints.iter().map(format_entry).collect(),
            Self::Deleted(breakpoints) => {
                breakpoints.iter().map(|breakpoint| format!("deleted {}", format_entry(breakpoint))).collect()
            }
        }
    }
}

/// The command lines that recreate the breakpoints in another session.
pub fn list_restoring_commands(console: &Console) -> Vec<String> {
    let mut lines = Vec::new();
    for breakpoint in console.session.breakpoints().iter() {
        lines.push(format_breakpoint_command(breakpoint, console.session.debuggee()));
        if !breakpoint.is_enabled {
            lines.push("disable last".to_owned());
        }
        if breakpoint.ignore_count > 0 {
            lines.push(format!("ignore last {}", breakpoint.ignore_count));
        }
    }
    lines
}

fn list_breakpoint_numbers(console: &Console, _: &[&str]) -> Vec<String> {
    let numbers = console.session.breakpoints().iter().map(|breakpoint| breakpoint.number.to_string());
    numbers.chain(["all".to_owned()]).collect()
}

type BreakpointParseResult = Result<BreakpointCommand, ArgumentError>;

fn parse_break(arguments: &Arguments, is_temporary: bool) -> BreakpointParseResult {
    let (head, rest) = split_before_condition(arguments.text);
    let trigger = match head.split_whitespace().collect::<Vec<_>>()[..] {
        ["hazard"] => TriggerSpec::Hazard,
        ["inf"] => TriggerSpec::Infinity(None),
        ["inf", "in", scope] | ["inf", scope] => TriggerSpec::Infinity(Some(parse_scope(scope)?)),
        _ => TriggerSpec::Line(parse_number(head)?),
    };
    Ok(BreakpointCommand::Add { trigger, condition: parse_condition(arguments, rest)?, is_temporary })
}

fn parse_watch(arguments: &Arguments, direction: Direction) -> BreakpointParseResult {
    let (expression, rest) = parse_expression_prefix(arguments, arguments.text)?;
    let trigger = TriggerSpec::Watch(direction, expression);
    Ok(BreakpointCommand::Add { trigger, condition: parse_condition(arguments, rest)?, is_temporary: false })
}

/// Splits `text` before the keyword `if`. The second part is empty if `text` has no `if`.
fn split_before_condition(text: &str) -> (&str, &str) {
    let is_keyword = |word: &&str| *word == "if" || word.starts_with("if(");
    let keyword = text.split_whitespace().find(is_keyword);
    let offset = keyword.and_then(|word| text.substr_range(word)).map_or(text.len(), |range| range.start);
    (text[..offset].trim_end(), &text[offset..])
}

/// Parses `[if COND]` from `text`, which is the end of `arguments`.
fn parse_condition(arguments: &Arguments, text: &str) -> Result<Option<Condition>, ArgumentError> {
    let expression = match split_before_condition(text) {
        ("", "") => return Ok(None),
        ("", condition) => parse_optional_expression(arguments, &condition["if".len()..])?,
        _ => None,
    };
    Ok(Some(expression.ok_or(ArgumentError::Usage)?.into()))
}

fn parse_selection(words: &[&str]) -> Result<BreakpointSelection, ArgumentError> {
    match words {
        [] => Err(ArgumentError::Usage),
        ["all"] => Ok(BreakpointSelection::All),
        ["last"] => Ok(BreakpointSelection::Last),
        numbers => {
            Ok(BreakpointSelection::Numbers(numbers.iter().map(|word| parse_number(word)).try_collect()?))
        }
    }
}

fn parse_delete(arguments: &Arguments) -> BreakpointParseResult {
    Ok(BreakpointCommand::Delete(parse_selection(&arguments.words)?))
}

fn parse_set_enabled(arguments: &Arguments, is_enabled: bool) -> BreakpointParseResult {
    let selection = if arguments.words.is_empty() {
        BreakpointSelection::All
    } else {
        parse_selection(&arguments.words)?
    };
    Ok(BreakpointCommand::SetEnabled(selection, is_enabled))
}

fn parse_ignore(arguments: &Arguments) -> BreakpointParseResult {
    let [number, count] = arguments.words[..] else { return Err(ArgumentError::Usage) };
    Ok(BreakpointCommand::Ignore(parse_selection(&[number])?, parse_number(count)?))
}
