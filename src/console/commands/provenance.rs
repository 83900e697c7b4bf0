//! The commands that report the provenance of a value and the sources of its numerical error.

use crate::console::commands::diff::compare_with_baseline;
use crate::console::commands::inspection::parse_optional_expression;
use crate::console::spec::{ArgumentError, Arguments, CommandSpec, parse_number};
use crate::console::state::Console;
use crate::debug::{
    BaselineDiff, CommandError, CommandResult, DebugExpression, ErrorReport, JumpDestination, Position,
    ProvenanceTree, RunView, StopEvent, Value, analyze_error, read_target_value,
};
use crate::format::{format_error_report, format_stop_event, format_why_tree};
use crate::syntax::Location;
use std::sync::Arc;

pub static COMMANDS: &[CommandSpec<ProvenanceCommand>] = &[
    CommandSpec::new("why", "[LOCATION] [depth N]", "Show where a value came from", parse_why),
    CommandSpec::new(
        "error",
        "[LOCATION]",
        "Recompute a float in higher precision, and show the lines that lose the most bits",
        |arguments| Ok(ProvenanceCommand::Error(parse_optional_expression(arguments, arguments.text)?)),
    ),
];

#[derive(Clone, Debug)]
pub enum ProvenanceCommand {
    Why {
        location: Option<DebugExpression>,
        depth: Option<usize>,
    },
    Error(Option<DebugExpression>),
    /// `OpenRow`, `CloseRow` and `FollowRow` take a row index in the tree of the last `why`.
    OpenRow(usize),
    CloseRow(usize),
    FollowRow(usize),
}

pub enum ProvenanceOutput {
    Tree(Arc<ProvenanceTree>),
    TreeChanged,
    /// Numerical error reports, with the `RunView` that their positions refer to.
    Errors(RunView, Vec<ErrorReport>),
    Stop(StopEvent),
}

impl ProvenanceCommand {
    pub fn from_location(location: Option<Location>) -> ProvenanceCommand {
        let location = location.map(|location| DebugExpression::from_location(location, None));
        ProvenanceCommand::Why { location, depth: None }
    }

    pub fn execute(&self, console: &mut Console) -> CommandResult<ProvenanceOutput> {
        match self {
            Self::Why { location, depth } => {
                let (view, value, before) = resolve_target(&console.session, location.as_ref())?;
                let diff = find_baseline_diff(console, &view)?;
                let tree = Arc::new(ProvenanceTree::build(&view, value, before, *depth, diff)?);
                console.why = Some(Arc::clone(&tree));
                Ok(ProvenanceOutput::Tree(tree))
            }
            Self::Error(location) => {
                let (view, value, before) = resolve_target(&console.session, location.as_ref())?;
                let reports = analyze_error(&view, value, before)?;
                Ok(ProvenanceOutput::Errors(view, reports))
            }
            Self::OpenRow(row_index) => {
                let tree = console.why.as_mut().ok_or(CommandError::NoProvenanceTree)?;
                Arc::make_mut(tree).open_row(*row_index, console.session.cancellation())?;
                Ok(ProvenanceOutput::TreeChanged)
            }
            Self::CloseRow(row_index) => {
                Arc::make_mut(console.why.as_mut().ok_or(CommandError::NoProvenanceTree)?)
                    .close_row(*row_index);
                Ok(ProvenanceOutput::TreeChanged)
            }
            Self::FollowRow(row_index) => follow_row(console, *row_index).map(ProvenanceOutput::Stop),
        }
    }
}

/// Returns the run, the value at `location`, and the position before which the value is read. At the end of
/// the program, the run includes the testcase's suffix program.
fn resolve_target(
    view: &RunView,
    location: Option<&DebugExpression>,
) -> CommandResult<(RunView, Value, Position)> {
    let target = location.map(|location| location.resolve_cell(view)).transpose()?;
    let extended_view = if view.cursor().can_advance { None } else { view.with_suffix_program()? };
    let (view, target) = match extended_view {
        Some(extended_view) => (extended_view, target.or(view.selection())),
        None => (view.clone(), target),
    };
    let (mut value, before) = read_target_value(&view, target)?;
    value.value_type = location.and_then(DebugExpression::default_type).unwrap_or(value.value_type);
    Ok((view, value, before))
}

/// Compares `view` with the baseline. `None` unless `view` is the session's run and the baseline is another
/// run.
fn find_baseline_diff(console: &mut Console, view: &RunView) -> CommandResult<Option<Arc<BaselineDiff>>> {
    let has_other_run =
        console.session.get_baseline().is_some_and(|baseline| !baseline.view.is_same_run(view));
    if !has_other_run || !view.is_same_run(&console.session) {
        return Ok(None);
    }
    match compare_with_baseline(console) {
        Err(CommandError::Cancelled) => Err(CommandError::Cancelled),
        // A run that halts cannot be compared, but its values still have a provenance.
        result => Ok(result.ok()),
    }
}

fn follow_row(console: &mut Console, row_index: usize) -> CommandResult<StopEvent> {
    let tree = console.why.as_ref().filter(|tree| row_index < tree.rows().len());
    let node = tree.ok_or(CommandError::NoProvenanceTree)?.get_node(row_index);
    let position = node.get_position().min(Position::from_program_end(&console.session.debuggee().program));
    // A forwarding register is updated after its step, so the selection is cleared to show the cycle's
    // result.
    let is_forwarding_write = node.value.cell.memory.is_forwarding() && node.get_write_site().is_some();
    let selection = Some((node.value.cell, node.value.lanes));
    let stop = console.session.jump_to(JumpDestination { position, selection, reasons: Vec::new() })?;
    if is_forwarding_write {
        console.session.clear_selection();
    }
    Ok(stop)
}

impl ProvenanceOutput {
    pub fn to_lines(&self, console: &Console) -> Vec<String> {
        match self {
            Self::Tree(tree) => format_why_tree(tree),
            Self::TreeChanged => Vec::new(),
            Self::Errors(view, reports) => {
                reports.iter().flat_map(|report| format_error_report(report, view.debuggee())).collect()
            }
            Self::Stop(event) => format_stop_event(event, console.session.debuggee()),
        }
    }
}

fn parse_why(arguments: &Arguments) -> Result<ProvenanceCommand, ArgumentError> {
    let (words, depth) = match &arguments.words[..] {
        [words @ .., "depth", depth] => (words, Some(parse_number(depth)?)),
        words => (words, None),
    };
    Ok(ProvenanceCommand::Why { location: parse_optional_expression(arguments, &words.join(" "))?, depth })
}
