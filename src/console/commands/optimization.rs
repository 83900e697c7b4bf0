//! The commands that propose a change to the program, and `apply`, which writes the change.

use crate::console::proposal::Proposal;
use crate::console::spec::{ArgumentError, Arguments, CommandSpec, parse_number};
use crate::console::state::Console;
use crate::debug::{CommandError, CommandResult, ProgramEdit, StopEvent, TextChange};
use crate::format::{
    format_move_error, format_move_targets, format_optimization_report, format_stop_event, format_text_diff,
};
use crate::optimize::{MoveError, MovePlanner, MoveTarget, OptimizeOptions, optimize};
use crate::source::{Edit, apply_edits};
use std::ops::RangeInclusive;
use std::sync::Arc;

#[rustfmt::skip]
pub static COMMANDS: &[CommandSpec<OptimizationCommand>] = &[
    CommandSpec::new("optimize", "[FIRST LAST]", "Preview a shorter version of the program, or of a range of lines", parse_optimize),
    CommandSpec::new("moves", "[LINE[.N]]", "List the lines to which expression N of a line could move", parse_moves),
    CommandSpec::new("move", "LINE[.N] TARGET", "Preview the move of an expression to another line", parse_move),
    CommandSpec::new("merge", "[LINE]", "Preview the merge of a line with the next step", parse_merge),
    CommandSpec::new("apply", "", "Write the last preview to the file; `undo` reverts it", |arguments| arguments.expect_none(OptimizationCommand::Apply)),
];

/// The position of an expression in the source: a line and an index within that line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExpressionPosition {
    pub line: u32,
    /// Zero-based index among the expressions of `line`.
    pub index: usize,
}

/// `None` selects the whole program in `Optimize`, and the cursor's line in `ListMoves` and `Merge`.
#[derive(Clone, Debug)]
pub enum OptimizationCommand {
    Optimize(Option<RangeInclusive<u32>>),
    ListMoves(Option<ExpressionPosition>),
    Move(ExpressionPosition, u32),
    Merge(Option<u32>),
    Apply,
}

pub enum OptimizationOutput {
    /// A previewed edit. It is also stored in `Console::proposal`, unless the proposal has no edits.
    Preview(Arc<Proposal>),
    Moves(ExpressionPosition, Vec<MoveTarget>),
    Applied(StopEvent),
}

impl OptimizationCommand {
    pub fn execute(&self, console: &mut Console) -> CommandResult<OptimizationOutput> {
        let session = &console.session;
        let source = Arc::clone(&session.debuggee().source);
        let options = OptimizeOptions::new(session.debuggee().testcase.as_deref());
        let create_planner = || MovePlanner::new(&source, &options.live_out);
        let get_cursor_line = || {
            session
                .get_cursor_line()
                .ok_or_else(|| CommandError::NoStatementAtLine((source.line_count() + 1).to_string()))
        };
        let propose = |edits: Vec<Edit>, optimization| {
            let text = apply_edits(source.text(), &edits);
            Proposal { source: Arc::clone(&source), edits, text, optimization }
        };
        let proposal = match self {
            Self::Optimize(lines) => {
                let options = OptimizeOptions { lines: lines.clone(), ..options.clone() };
                let cancellation = session.cancellation();
                let optimization = optimize(&source, &options, &|| cancellation.is_cancelled())?;
                propose(optimization.to_edits(&source), Some(optimization))
            }
            Self::ListMoves(position) => {
                let position = position.map_or_else(
                    || get_cursor_line().map(|line| ExpressionPosition { line, index: 0 }),
                    Ok,
                )?;
                let targets =
                    create_planner().and_then(|planner| planner.find_targets(position.line, position.index));
                return Ok(OptimizationOutput::Moves(position, targets.map_err(to_command_error)?));
            }
            Self::Move(ExpressionPosition { line, index }, target) => {
                let edits = create_planner().and_then(|planner| planner.plan_move(*line, *index, *target));
                propose(edits.map_err(to_command_error)?, None)
            }
            Self::Merge(line) => {
                let line = line.map_or_else(get_cursor_line, Ok)?;
                let edits = create_planner().and_then(|planner| planner.plan_merge(line));
                propose(edits.map_err(to_command_error)?, None)
            }
            Self::Apply => return apply_proposal(console),
        };
        let proposal = Arc::new(proposal);
        console.proposal = (!proposal.edits.is_empty()).then(|| Arc::clone(&proposal));
        Ok(OptimizationOutput::Preview(proposal))
    }
}

fn apply_proposal(console: &mut Console) -> CommandResult<OptimizationOutput> {
    let proposal = console.proposal.as_ref().ok_or(CommandError::NothingToApply)?;
    let edit = ProgramEdit {
        source: Arc::clone(&proposal.source),
        change: TextChange::Edits(proposal.edits.clone()),
    };
    let event = console.session.apply_edit(&edit)?;
    console.proposal = None;
    Ok(OptimizationOutput::Applied(event))
}

fn to_command_error(error: MoveError) -> CommandError {
    CommandError::MoveRefused(format_move_error(&error))
}

impl OptimizationOutput {
    pub fn to_lines(&self, console: &Console) -> Vec<String> {
        match self {
            Self::Preview(proposal) => {
                let mut lines = format_text_diff(proposal.source.text(), &proposal.text);
                lines.extend(proposal.optimization.iter().flat_map(format_optimization_report));
                lines
            }
            Self::Moves(position, targets) => format_move_targets(position.line, targets),
            Self::Applied(event) => format_stop_event(event, console.session.debuggee()),
        }
    }
}

type OptimizationParseResult = Result<OptimizationCommand, ArgumentError>;

fn parse_optimize(arguments: &Arguments) -> OptimizationParseResult {
    let (first, last): (u32, u32) = match arguments.words[..] {
        [] => return Ok(OptimizationCommand::Optimize(None)),
        [first, last] => (parse_number(first)?, parse_number(last)?),
        _ => return Err(ArgumentError::Usage),
    };
    if first > last {
        return Err(format!("the first line, {first}, is after the last, {last}").into());
    }
    Ok(OptimizationCommand::Optimize(Some(first..=last)))
}

fn parse_moves(arguments: &Arguments) -> OptimizationParseResult {
    match arguments.words[..] {
        [] => Ok(OptimizationCommand::ListMoves(None)),
        [position] => Ok(OptimizationCommand::ListMoves(Some(parse_position(position)?))),
        _ => Err(ArgumentError::Usage),
    }
}

fn parse_move(arguments: &Arguments) -> OptimizationParseResult {
    let [position, target] = arguments.words[..] else { return Err(ArgumentError::Usage) };
    Ok(OptimizationCommand::Move(parse_position(position)?, parse_number(target)?))
}

fn parse_merge(arguments: &Arguments) -> OptimizationParseResult {
    match arguments.words[..] {
        [] => Ok(OptimizationCommand::Merge(None)),
        [line] => Ok(OptimizationCommand::Merge(Some(parse_number(line)?))),
        _ => Err(ArgumentError::Usage),
    }
}

/// Parses `text` as `LINE[.N]`: `12` is the first expression of line 12, and `12.2` is the second.
fn parse_position(text: &str) -> Result<ExpressionPosition, ArgumentError> {
    let (line, ordinal) = text.split_once('.').unwrap_or((text, "1"));
    let index = parse_number::<usize>(ordinal)?
        .checked_sub(1)
        .ok_or("the expressions of a line are counted from 1")?;
    Ok(ExpressionPosition { line: parse_number(line)?, index })
}
