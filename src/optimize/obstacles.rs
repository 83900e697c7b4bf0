//! Converts the constraint violations of a requested move into obstacles that can be shown to the user.

use super::analyzed_program::AnalyzedProgram;
use super::emit::{find_original_expression, resolve_expression};
use super::model::{Line, OperationId, PORT_HAZARD_STEPS, Path};
use super::schedule::{DependenceOrigin, Schedule};
use crate::analysis::{ConflictKind, find_issue_conflicts};
use crate::isa::{Expression, Input, Memory};

/// A constraint that prevents a move. Each `line` is the source line, before the move, of the other
/// operation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Obstacle {
    /// The expression has an issue conflict on the target line.
    IssueConflict(ConflictKind),
    /// The expression must be at least `min_steps` after `line` or, if `is_before`, before `line`.
    Order { line: u32, is_before: bool, min_steps: u32, reason: OrderReason },
    /// A value would have to stay in a forwarding register across `line`, whose own result is forwarded.
    Forwarding { line: u32 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OrderReason {
    /// The later operation reads the earlier operation's result from this memory; `None` for forwarding.
    Value(Option<Memory>),
    /// Both operations access a word of this memory, and at least one writes the word.
    SharedWord(Memory),
    /// The earlier operation's write blocks the port that the later operation reads.
    Port(Memory),
    /// One of the operations is a `wait`.
    Wait,
}

/// The distinct obstacles that involve the operations in `moved`, which are all on one line.
pub fn find_obstacles(
    analyzed: &AnalyzedProgram,
    schedule: &Schedule,
    moved: &[OperationId],
) -> Vec<Obstacle> {
    let get_source_line =
        |id: OperationId| analyzed.statements()[schedule.model.operations[id].statement].line;
    let line = schedule.get_line(moved[0]);
    let mut obstacles = Vec::new();
    obstacles.extend(find_conflict(analyzed, schedule, line).map(Obstacle::IssueConflict));
    let mut add_order = |other: OperationId, is_before, min_steps: Line, reason| {
        let line = get_source_line(other);
        let is_known =
            |known: &Obstacle| matches!(*known, Obstacle::Order { line: known, .. } if known == line);
        if !obstacles.iter().any(is_known) {
            obstacles.push(Obstacle::Order { line, is_before, min_steps: min_steps as u32, reason });
        }
    };
    for &id in moved {
        schedule.visit_dependences(id, |dependence| {
            if schedule.get_latency_violation(dependence.from, dependence.to, dependence.latency) > 0 {
                let is_before = dependence.from == id;
                let other = if is_before { dependence.to } else { dependence.from };
                add_order(other, is_before, dependence.latency, describe_origin(schedule, dependence.origin));
            }
        });
        for distance in 1..=PORT_HAZARD_STEPS {
            for (other_line, is_before) in [(line - distance, false), (line + distance, true)] {
                for &other in schedule
                    .get_line_states(other_line..other_line + 1)
                    .iter()
                    .flat_map(|state| &state.operations)
                {
                    let (earlier, later) = if is_before { (id, other) } else { (other, id) };
                    let (earlier, later) = (schedule.get_resources(earlier), schedule.get_resources(later));
                    if let Some(memory) = earlier.find_blocked_memory(later, distance) {
                        let blocked_steps = (1..=PORT_HAZARD_STEPS)
                            .filter(|&steps| earlier.count_port_hazards(later, steps) > 0);
                        add_order(
                            other,
                            is_before,
                            blocked_steps.count() as Line + 1,
                            OrderReason::Port(memory),
                        );
                    }
                }
            }
        }
    }
    let mut lines = schedule.body();
    if let Some(line) = lines.find(|&line| schedule.get_line_state(line).has_forwarding_conflict()) {
        obstacles.push(Obstacle::Forwarding {
            line: analyzed.statements()[schedule.model.line_statements[line as usize]].line,
        });
    }
    obstacles
}

fn find_conflict(analyzed: &AnalyzedProgram, schedule: &Schedule, line: Line) -> Option<ConflictKind> {
    let operations = schedule.get_line_state(line).operations.iter();
    let expressions: Vec<Expression> = operations
        .filter_map(|&id| {
            Some(resolve_expression(
                analyzed,
                schedule,
                id,
                find_original_expression(analyzed, schedule, id)?,
            ))
        })
        .collect();
    find_issue_conflicts(&expressions).first().map(|conflict| conflict.kind)
}

fn describe_origin(schedule: &Schedule, origin: DependenceOrigin) -> OrderReason {
    match origin {
        DependenceOrigin::Edge(None) => OrderReason::Wait,
        DependenceOrigin::Edge(Some(memory)) | DependenceOrigin::Overwrite(memory) => {
            OrderReason::SharedWord(memory)
        }
        DependenceOrigin::Value(read) => OrderReason::Value(
            match schedule.get_route(read).map(|route| schedule.model.routes[route].path) {
                Some(Path::Load(Input::Region(region))) => Some(region.memory),
                Some(Path::Load(Input::Register(memory))) => Some(memory),
                _ => None,
            },
        ),
    }
}
