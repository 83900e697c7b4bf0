//! The commands that locate the line which causes a mismatch or a difference from the baseline.

use crate::console::spec::{ArgumentError, Arguments, CommandSpec, parse_number};
use crate::console::state::Console;
use crate::debug::{
    BaselineDiff, Cause, CommandError, CommandResult, EvidenceSubject, JumpDestination, Position, Session,
    StopEvent, Suspect, rank_suspects,
};
use crate::format;
use crate::isa::Cycle;
use std::sync::Arc;

/// Maximum numbers of causes and suspects that one command prints.
const MAX_PRINTED_CAUSES: usize = 3;
const MAX_PRINTED_SUSPECTS: usize = 10;

#[rustfmt::skip]
pub static COMMANDS: &[CommandSpec<DiffCommand>] = &[
    CommandSpec::new("diff", "", "Compare the run with the baseline, and name the lines that differ", |arguments| arguments.expect_none(DiffCommand::Compare)),
    CommandSpec::new("cause", "[N]", "Go to the next cause of the difference; without a baseline, to the next suspect", parse_cause),
    CommandSpec::new("suspects", "", "Rank the lines that may be wrong, from the testcase alone", |arguments| arguments.expect_none(DiffCommand::ListSuspects)),
];

#[derive(Clone, Debug)]
pub enum DiffCommand {
    Compare,
    /// The one-based number of a cause or suspect; `None` selects the next cause or suspect.
    GoToCause(Option<usize>),
    ListSuspects,
}

pub enum DiffOutput {
    Comparison(Arc<BaselineDiff>),
    Cause { diff: Arc<BaselineDiff>, index: usize, stop: StopEvent },
    Suspects(Arc<[Suspect]>),
    Suspect { suspects: Arc<[Suspect]>, index: usize, stop: StopEvent },
}

impl DiffCommand {
    pub fn execute(&self, console: &mut Console) -> CommandResult<DiffOutput> {
        match *self {
            Self::Compare => compare_with_baseline(console).map(DiffOutput::Comparison),
            Self::ListSuspects => list_suspects(console).map(DiffOutput::Suspects),
            Self::GoToCause(number) if console.session.get_baseline().is_some() => {
                let diff = compare_with_baseline(console)?;
                let causes = &diff.comparison.diff().causes;
                if causes.is_empty() {
                    return Ok(DiffOutput::Comparison(diff));
                }
                let index = select_index(number, console.cause_index, causes.len())?;
                let stop = go_to_cause(&mut console.session, &causes[index])?;
                console.cause_index = Some(index);
                Ok(DiffOutput::Cause { diff, index, stop })
            }
            Self::GoToCause(number) => {
                let suspects = list_suspects(console)?;
                if suspects.is_empty() {
                    return Ok(DiffOutput::Suspects(suspects));
                }
                let index = select_index(number, console.cause_index, suspects.len())?;
                let stop = console
                    .session
                    .jump_to(Position::from_statement_start(suspects[index].statement).into())?;
                console.cause_index = Some(index);
                Ok(DiffOutput::Suspect { suspects, index, stop })
            }
        }
    }
}

/// The comparison of the run with the baseline. It is computed once for each pair of runs.
pub fn compare_with_baseline(console: &mut Console) -> CommandResult<Arc<BaselineDiff>> {
    if let Some(diff) = console.get_diff() {
        return Ok(Arc::clone(diff));
    }
    let baseline = console.session.get_baseline().ok_or(CommandError::NoBaseline)?;
    let diff = Arc::new(BaselineDiff::new(&baseline.view, &console.session)?);
    console.set_diff(Arc::clone(&diff));
    Ok(diff)
}

fn list_suspects(console: &mut Console) -> CommandResult<Arc<[Suspect]>> {
    if let Some(suspects) = &console.suspects {
        return Ok(Arc::clone(suspects));
    }
    let (session, debuggee) = (&console.session, console.session.debuggee());
    let testcase = debuggee.testcase.as_ref().ok_or(CommandError::NoTestcase)?;
    let outcome = session.wait_for_outcome()?;
    if let Some(statement) = debuggee.get_statement(outcome.end) {
        return Err(CommandError::NoFinalOutputs { halt_line: statement.line });
    }
    let verdict = outcome.verdict.as_ref().ok_or(CommandError::NoTestcase)?;
    let suspects: Arc<[Suspect]> = rank_suspects(&debuggee.program, testcase, verdict).into();
    Ok(Arc::clone(console.suspects.insert(suspects)))
}

/// Converts the one-based `number` to an index below `count`. If `number` is `None`, returns the index after
/// `current`, wrapping around.
fn select_index(number: Option<usize>, current: Option<usize>, count: usize) -> CommandResult<usize> {
    match number {
        Some(number) if (1..=count).contains(&number) => Ok(number - 1),
        Some(number) => Err(CommandError::CauseOutOfRange { number, count }),
        None => Ok(current.map_or(0, |index| (index + 1) % count)),
    }
}

/// Moves to the cause's line, in the cycle and the PE where the first value differs.
fn go_to_cause(session: &mut Session, cause: &Cause) -> CommandResult<StopEvent> {
    let is_in_line = |subject| match subject {
        EvidenceSubject::Result | EvidenceSubject::Stored => true,
        EvidenceSubject::Read { line, .. } => line == cause.location.line,
        EvidenceSubject::Final => false,
    };
    let has_cycles = session
        .debuggee()
        .get_statement(cause.location.statement)
        .is_some_and(|statement| statement.as_instruction().is_some());
    let evidence = cause.evidence.as_ref().filter(|evidence| has_cycles && is_in_line(evidence.subject));
    let position = Position::from_statement(
        cause.location.statement,
        evidence.map_or(Cycle::FIRST, |evidence| evidence.cycle),
    );
    let stop = session.jump_to(JumpDestination::from(position))?;
    if let Some(evidence) = &cause.evidence {
        session.set_focus(evidence.new.cell.get_scope());
    }
    Ok(stop)
}

impl DiffOutput {
    pub fn as_stop_event(&self) -> Option<&StopEvent> {
        match self {
            Self::Cause { stop, .. } | Self::Suspect { stop, .. } => Some(stop),
            Self::Comparison(_) | Self::Suspects(_) => None,
        }
    }

    pub fn to_lines(&self, console: &Console) -> Vec<String> {
        let debuggee = console.session.debuggee();
        let mut lines =
            self.as_stop_event().map(|stop| format::format_stop_event(stop, debuggee)).unwrap_or_default();
        lines.extend(match self {
            Self::Comparison(diff) => format::format_diff_report(&diff.comparison, MAX_PRINTED_CAUSES),
            Self::Cause { diff, index, .. } => format::format_cause(&diff.comparison, *index),
            Self::Suspects(suspects) => {
                format::format_suspects(suspects, &debuggee.source, MAX_PRINTED_SUSPECTS)
            }
            Self::Suspect { suspects, index, .. } => {
                vec![format!(
                    "suspect {}: {}",
                    index + 1,
                    format::format_suspect(&suspects[*index], &debuggee.source)
                )]
            }
        });
        lines
    }
}

fn parse_cause(arguments: &Arguments) -> Result<DiffCommand, ArgumentError> {
    match arguments.words[..] {
        [] => Ok(DiffCommand::GoToCause(None)),
        [number] => Ok(DiffCommand::GoToCause(Some(parse_number(number)?))),
        _ => Err(ArgumentError::Usage),
    }
}
