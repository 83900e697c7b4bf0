//! Finds the obstacles to merging two consecutive statements into one line.

use super::dependence::scan_statement_range;
use super::issue_constraints::{
    AdjacencyConflict, ConflictKind, find_adjacency_conflict, find_issue_conflicts,
};
use crate::isa::{
    Access, Cycle, Cycles, Direction, Expression, Instruction, MAX_LATENCY_STEPS, Memory, Op, Program,
    Statement, StatementKind, Step,
};
use crate::source::{SourceText, Span, strip_comment};

/// The maximum number of statements, and of lines, to examine after the first statement of a merge.
const MAX_LOOKAHEAD: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MergeObstacle {
    NoNextStatement,
    Nop {
        line: u32,
    },
    Mv {
        line: u32,
    },
    DebugStatement {
        line: u32,
    },
    Unparsed {
        line: u32,
    },
    Conflict(ConflictKind),
    TwoWaits,
    /// Exactly one of the two statements has `noforward`.
    NoforwardMismatch,
    MaskStatementBetween,
    /// One statement has an explicit mask, which would disable the `mask` statement that applies to the
    /// other.
    SuspendsMaskStatement,
    /// `operand`, on `second_line`, depends on an effect of `first_line`.
    Dependence {
        operand: Span,
        first_line: u32,
        second_line: u32,
    },
    /// The merge would put `first_line` and `second_line` in adjacent steps, which causes `conflict`.
    Adjacency {
        conflict: AdjacencyConflict,
        first_line: u32,
        second_line: u32,
    },
    /// The read of `memory` on `read_line` would be early.
    Hazard {
        memory: Memory,
        write_line: u32,
        read_line: u32,
    },
}

/// The obstacles to merging statement `first_index` with the next statement. Empty if the merge is legal and
/// preserves all results.
pub fn find_merge_obstacles(
    source: &SourceText,
    program: &Program,
    first_index: usize,
) -> Vec<MergeObstacle> {
    let Some([first, second, ..]) = program.statements().get(first_index..) else {
        return vec![MergeObstacle::NoNextStatement];
    };
    let Some((earlier, later)) = first.as_instruction().zip(second.as_instruction()) else {
        return [first, second].into_iter().filter_map(classify_non_instruction).collect();
    };
    let expressions: Vec<&Expression> = earlier.expressions.iter().chain(&later.expressions).collect();
    let conflicts = find_issue_conflicts(&expressions);
    let mut obstacles: Vec<_> =
        conflicts.iter().map(|conflict| MergeObstacle::Conflict(conflict.kind)).collect();
    if earlier.wait.is_some() && later.wait.is_some() {
        obstacles.push(MergeObstacle::TwoWaits);
    }
    if earlier.noforward != later.noforward {
        obstacles.push(MergeObstacle::NoforwardMismatch);
    }
    let destinations = || earlier.iter_destinations().chain(later.iter_destinations());

    if (first.line..second.line).take(MAX_LOOKAHEAD).any(|line| is_mask_statement(source, line)) {
        obstacles.push(MergeObstacle::MaskStatementBetween);
    } else if destinations().any(|destination| destination.has_explicit_mask)
        && destinations().any(|destination| destination.mask.is_some() && !destination.has_explicit_mask)
    {
        obstacles.push(MergeObstacle::SuspendsMaskStatement);
    }
    for operand in find_dependent_operands(earlier, later) {
        obstacles.push(MergeObstacle::Dependence {
            operand,
            first_line: first.line,
            second_line: second.line,
        });
    }
    obstacles.extend(find_new_adjacencies(program, first, second));
    obstacles.extend(find_new_hazards(program, first_index));
    obstacles.dedup();
    obstacles
}

fn classify_non_instruction(statement: &Statement) -> Option<MergeObstacle> {
    let line = statement.line;
    Some(match statement.kind {
        StatementKind::Instruction(_) => return None,
        StatementKind::Nop { .. } => MergeObstacle::Nop { line },
        StatementKind::Invalid => MergeObstacle::Unparsed { line },
        _ if statement.is_mv() => MergeObstacle::Mv { line },
        _ => MergeObstacle::DebugStatement { line },
    })
}

/// The spans of the operands of `later` that depend on `earlier`. All reads of a step see the state before
/// the step, so these operands prevent a merge.
fn find_dependent_operands(earlier: &Instruction, later: &Instruction) -> Vec<Span> {
    let mut writes = Vec::new();
    earlier.visit_accesses(|access| {
        if access.direction == Direction::Write {
            writes.push(access);
        }
    });
    let mut operands = Vec::new();
    later.visit_accesses(|access| {
        let is_dependent = match (access.direction, access.memory) {
            (Direction::Read, Memory::Turnaround) => earlier.find_up_transfer().is_some(),
            (Direction::Read, memory) if memory.is_forwarding() => !earlier.noforward,
            // Within a step, `l2bmdarw` executes after `l2bmdars`.
            (Direction::Read, Memory::DarBuffer) => false,
            (Direction::Write, Memory::DarBuffer) => {
                earlier.expressions.iter().any(|expression| expression.op == Op::DarWrite)
            }
            (Direction::Read, _) | (Direction::Write, Memory::L1bm) => {
                writes.iter().any(|write| may_alias(write, &access))
            }
            (Direction::Write, _) => false,
        };
        if is_dependent {
            operands.push(access.span);
        }
    });
    operands
}

fn may_alias(write: &Access, access: &Access) -> bool {
    let has_computed_address =
        |access: &Access| access.region.is_some_and(|region| region.t_indirect || region.madpe.is_some());
    let is_written = |address| Cycle::ALL.into_iter().any(|cycle| write.contains(cycle, address));
    write.memory == access.memory
        && (has_computed_address(write)
            || has_computed_address(access)
            || Cycle::ALL.into_iter().flat_map(|cycle| access.iter_addresses(cycle)).any(is_written))
}

/// After the merge, `second` follows the step before `first`, and `first` precedes the step after `second`.
fn find_new_adjacencies(program: &Program, first: &Statement, second: &Statement) -> Vec<MergeObstacle> {
    let find_statement_at = |step: u64| {
        let statement = &program.statements()[program.index_of_step(Step(step))];
        (statement.step.0 == step).then_some(statement)
    };
    let previous = first.step.0.checked_sub(1).and_then(find_statement_at);
    let next = find_statement_at(second.step.0 + 1);
    let pairs = [previous.zip(Some(second)), Some(first).zip(next)].into_iter().flatten();
    let to_obstacle = |(first, second): (&Statement, &Statement)| {
        let conflict = find_adjacency_conflict(first, second)?;
        Some(MergeObstacle::Adjacency { conflict, first_line: first.line, second_line: second.line })
    };
    pairs.filter_map(to_obstacle).collect()
}

/// The hazards that the merge would cause. It reduces by one step the distance from each write at or before
/// `first_index` to each later read.
fn find_new_hazards(program: &Program, first_index: usize) -> Vec<MergeObstacle> {
    let statements = program.statements();
    let last_step = statements[first_index].step.0 + MAX_LATENCY_STEPS + 1;
    let end = statements.partition_point(|statement| statement.step.0 <= last_step);
    let mut hazards = Vec::new();
    scan_statement_range(program, first_index + 1..end.min(first_index + MAX_LOOKAHEAD), |edges| {
        let violated = edges.iter().find(|edge| {
            let is_within_pair =
                (edge.write.statement, edge.read.statement) == (first_index, first_index + 1);
            let is_shortened = edge.write.statement <= first_index && !is_within_pair;
            is_shortened && edge.get_slack_steps(Cycles::ALL).is_some_and(|slack| slack <= 0)
        });
        if let Some(edge) = violated {
            hazards.push(MergeObstacle::Hazard {
                memory: edge.read.access.memory,
                write_line: statements[edge.write.statement].line,
                read_line: statements[edge.read.statement].line,
            });
        }
    });
    hazards
}

pub fn is_mask_statement(source: &SourceText, line: u32) -> bool {
    strip_comment(source.line(line)).starts_with("mask")
}
