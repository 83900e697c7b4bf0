//! Manual moves: lists the lines to which an expression can move, and builds the edits for a move.

use super::analyzed_program::{AnalyzedProgram, Margins};
use super::emit::format_line;
use super::model::{Line, Model, ModelKind, OperationId, OperationKind, build_model};
use super::obstacles::{Obstacle, find_obstacles};
use super::schedule::Schedule;
use super::search::{can_delete_line, move_operations};
use super::segment::{ScheduleSegment, find_fixed_statements};
use super::spelling::{delete_code, get_indentation, get_line_end};
use super::verify::{VerificationFailure, Verifier};
use crate::analysis::dataflow::LiveOut;
use crate::check::format_nop;
use crate::check::{allows_execution, assemble};
use crate::source::{Edit, SourceText};
use std::ops::Range;

/// The maximum distance, in statements, between an expression and a move target.
const MAX_DISTANCE: usize = 500;

/// A `nop/N` with a larger count ends the search for targets.
const MAX_NOP_STEPS: u64 = 64;

/// A line to which an expression can move, or to which exactly one obstacle prevents the move.
#[derive(Clone, Debug, PartialEq)]
pub struct MoveTarget {
    pub line: u32,
    pub obstacle: Option<Obstacle>,
    /// Whether the move is legal and allows the expression's original line to be deleted.
    pub saves_line: bool,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum MoveError {
    #[error("line {0} has an error other than a hazard")]
    InvalidProgram(u32),
    #[error("several programs run in a row; open one file to change it")]
    SeveralPrograms,
    #[error("line {line} has no expression {}", .index + 1)]
    NoExpression { line: u32, index: usize },
    #[error(
        "line {0} cannot change: it depends on a `mask` statement, on the DAR or on an implicit register value"
    )]
    FixedLine(u32),
    #[error("line {0} is not a step that the expression can reach")]
    InvalidTarget(u32),
    /// The `format` module renders `obstacles` for the user.
    #[error("the expression cannot move to line {line}")]
    Blocked { line: u32, obstacles: Vec<Obstacle> },
    #[error("the lines can be merged only with a `nop` in their place")]
    NoSaving,
    #[error("the change could not be verified")]
    Unverified(VerificationFailure),
}

/// Plans moves in one version of a program. Construction takes time linear in the program's length.
pub struct MovePlanner<'a> {
    analyzed: AnalyzedProgram<'a>,
    is_fixed: Vec<bool>,
}

impl<'a> MovePlanner<'a> {
    pub fn new(source: &SourceText, live_out: &'a LiveOut) -> Result<MovePlanner<'a>, MoveError> {
        if source.parts().len() > 1 {
            return Err(MoveError::SeveralPrograms);
        }
        if let Some(error) = assemble(source).1.iter().find(|error| !allows_execution(error)) {
            return Err(MoveError::InvalidProgram(error.line));
        }
        let analyzed =
            AnalyzedProgram::new(SourceText::new(source.name(), source.text()), live_out, Margins::default());
        let mut is_fixed = find_fixed_statements(&analyzed);
        for (statement, is_fixed) in analyzed.statements().iter().zip(&mut is_fixed) {
            *is_fixed |= statement.mask_line.is_some() || statement.step_count() > MAX_NOP_STEPS;
        }
        Ok(MovePlanner { analyzed, is_fixed })
    }

    /// The lines with at most one obstacle for expression `index` of `line`, in line order. A move may change
    /// the operands of the expression, its producers and its readers, as `optimize` does.
    pub fn find_targets(&self, line: u32, index: usize) -> Result<Vec<MoveTarget>, MoveError> {
        let model = self.build_window(line)?;
        let moved = [self.find_operation(&model, line, index)?];
        let mut schedule = Schedule::new(&model);
        let (start, origin) = (schedule.create_checkpoint(), schedule.get_line(moved[0]));
        let mut targets: Vec<MoveTarget> = Vec::new();
        for target in schedule.body().filter(|&target| target != origin) {
            let line = self.get_source_line(&model, target);
            let candidate = match self.try_move(&mut schedule, &moved, target) {
                Ok(()) => {
                    Some(MoveTarget { line, obstacle: None, saves_line: can_delete_line(&schedule, origin) })
                }
                Err(obstacles) => match obstacles[..] {
                    [obstacle] => Some(MoveTarget { line, obstacle: Some(obstacle), saves_line: false }),
                    _ => None,
                },
            };
            schedule.roll_back(start);
            // The steps of a `nop/N` share one source line, so only the highest-ranked target is retained.
            let rank = |target: &MoveTarget| (target.obstacle.is_none(), target.saves_line);
            match (candidate, targets.last_mut().filter(|last| last.line == line)) {
                (Some(candidate), Some(last)) if rank(&candidate) > rank(last) => *last = candidate,
                (Some(candidate), None) => targets.push(candidate),
                _ => {}
            }
        }
        Ok(targets)
    }

    /// The verified edits that move expression `index` of `line` to `target_line`.
    pub fn plan_move(&self, line: u32, index: usize, target_line: u32) -> Result<Vec<Edit>, MoveError> {
        let model = self.build_window(line)?;
        let moved = [self.find_operation(&model, line, index)?];
        let initial = Schedule::new(&model);
        let origin = initial.get_line(moved[0]);
        let mut error = MoveError::InvalidTarget(target_line);
        let mut best: Option<Schedule> = None;
        for target in initial
            .body()
            .filter(|&target| target != origin && self.get_source_line(&model, target) == target_line)
        {
            let mut schedule = initial.clone();
            match self.try_move(&mut schedule, &moved, target) {
                Ok(())
                    if best.as_ref().is_none_or(|best| {
                        !can_delete_line(best, origin) && can_delete_line(&schedule, origin)
                    }) =>
                {
                    best = Some(schedule);
                }
                Ok(()) => {}
                Err(obstacles) => error = MoveError::Blocked { line: target_line, obstacles },
            }
        }
        self.create_edits(&initial, &best.ok_or(error)?, origin)
    }

    /// The verified edits that merge `line` and the next step into one.
    pub fn plan_merge(&self, line: u32) -> Result<Vec<Edit>, MoveError> {
        let model = self.build_window(line)?;
        let initial = Schedule::new(&model);
        let first = initial.get_line(self.find_operation(&model, line, 0)?);
        if first + 1 == initial.body().end {
            return Err(MoveError::InvalidTarget(line + 1));
        }
        let mut error = None;
        for (origin, target) in [(first + 1, first), (first, first + 1)] {
            let operations = initial.get_line_state(origin).operations.iter().copied();
            let moved: Vec<OperationId> =
                operations.filter(|&id| !model.operations[id].is_stepless()).collect();
            let mut schedule = initial.clone();
            let result = if moved.is_empty() { Ok(()) } else { self.try_move(&mut schedule, &moved, target) };
            error = error.or(Some(match result {
                Ok(()) if can_delete_line(&schedule, origin) => {
                    return self.create_edits(&initial, &schedule, origin);
                }
                Ok(()) => MoveError::NoSaving,
                Err(obstacles) => {
                    MoveError::Blocked { line: self.get_source_line(&model, target), obstacles }
                }
            }));
        }
        Err(error.unwrap_or(MoveError::NoSaving))
    }

    fn build_window(&self, line: u32) -> Result<Model, MoveError> {
        let index = self.analyzed.program.index_of_line(line);
        let statements = self.analyzed.statements();
        if statements.get(index).is_none_or(|statement| statement.line != line) {
            return Err(MoveError::NoExpression { line, index: 0 });
        }
        if self.is_fixed[index] {
            return Err(MoveError::FixedLine(line));
        }
        let before =
            self.is_fixed[..index].iter().rev().take(MAX_DISTANCE).take_while(|&&is_fixed| !is_fixed).count();
        let after =
            self.is_fixed[index..].iter().take(MAX_DISTANCE + 1).take_while(|&&is_fixed| !is_fixed).count();
        let body: Range<usize> = index - before..index + after;
        Ok(build_model(&self.analyzed, &ScheduleSegment::new(statements, body), ModelKind::SingleMove))
    }

    fn find_operation(&self, model: &Model, line: u32, index: usize) -> Result<OperationId, MoveError> {
        let statement = self.analyzed.program.index_of_line(line);
        let mut operations = model.operations.iter();
        let entry = operations.find(|(_, operation)| {
            operation.statement == statement && operation.kind == OperationKind::Expression(index)
        });
        entry.map(|(id, _)| id).ok_or(MoveError::NoExpression { line, index })
    }

    fn get_source_line(&self, model: &Model, line: Line) -> u32 {
        self.analyzed.statements()[model.line_statements[line as usize]].line
    }

    /// Moves the operations in `moved` to `target`, first with their current routes and then with rerouting.
    /// Existing hazards elsewhere may remain. After an error, the caller must roll back `schedule`.
    fn try_move(
        &self,
        schedule: &mut Schedule,
        moved: &[OperationId],
        target: Line,
    ) -> Result<(), Vec<Obstacle>> {
        let (start, limit) = (schedule.create_checkpoint(), schedule.violation_count());
        let moves: Vec<(OperationId, Line)> = moved.iter().map(|&id| (id, target)).collect();
        let mut best_obstacles: Option<Vec<Obstacle>> = None;
        for reroutes in [false, true] {
            schedule.roll_back(start);
            if reroutes {
                move_operations(schedule, &moves, i32::MAX / 2, None);
            } else {
                moved.iter().for_each(|&id| schedule.set_line(id, target));
            }
            if schedule.violation_count() <= limit && !moved.iter().any(|&id| schedule.is_violating(id)) {
                return Ok(());
            }
            let obstacles = find_obstacles(&self.analyzed, schedule, moved);
            if !obstacles.is_empty()
                && best_obstacles.as_ref().is_none_or(|best| obstacles.len() < best.len())
            {
                best_obstacles = Some(obstacles);
            }
        }
        Err(best_obstacles.unwrap_or_default())
    }

    /// Edits only the lines that differ. The line `origin` is deleted if it has become unnecessary.
    fn create_edits(
        &self,
        initial: &Schedule,
        schedule: &Schedule,
        origin: Line,
    ) -> Result<Vec<Edit>, MoveError> {
        let (analyzed, model) = (&self.analyzed, schedule.model);
        let source = &analyzed.source;
        let deleted = can_delete_line(schedule, origin).then_some(origin);
        let lines: Vec<Line> = schedule.body().collect();
        let mut edits = Vec::new();
        for steps in lines.chunk_by(|&left, &right| {
            model.line_statements[left as usize] == model.line_statements[right as usize]
        }) {
            let statement = &analyzed.statements()[model.line_statements[steps[0] as usize]];
            let format_steps = |schedule, deleted| {
                let retained_steps = steps.iter().filter(|&&line| Some(line) != deleted);
                let texts: Vec<String> =
                    retained_steps.map(|&line| format_line(analyzed, schedule, line)).collect();
                let runs = texts.chunk_by(|left, right| left == right);
                runs.map(|run| if run.len() > 1 { format_nop(run.len() as u64) } else { run[0].clone() })
                    .collect::<Vec<_>>()
            };
            let texts = format_steps(schedule, deleted);
            if texts == format_steps(initial, None) {
                continue;
            }
            edits.push(if texts.is_empty() {
                delete_code(source, statement.line)
            } else {
                let separator = [get_line_end(source), get_indentation(source.line(statement.line))].concat();
                Edit { span: statement.span, replacement: texts.join(&separator) }
            });
        }
        Verifier::new(analyzed, false)
            .prove_equivalence(&analyzed.apply_edits(&edits))
            .map_err(MoveError::Unverified)?;
        Ok(edits)
    }
}
