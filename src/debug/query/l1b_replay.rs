//! A forward replay for queries that visit most statements and read only one L1B.
//!
//! Between two transfers, an L1B is independent of the rest of the board, so it is simulated in isolation, up
//! to 64 times as fast. The whole board advances to the next transfer at normal simulator speed.

use crate::debug::error::{CommandError, CommandResult};
use crate::debug::replay::replayer::Replay;
use crate::isa::{FixedInput, Input, Pe, Statement, StatementKind, Unit};
use crate::sim::Board;

/// Minimum number of consecutive local statements for which an L1B is simulated in isolation.
const MIN_LOCAL_STATEMENTS: usize = 4;
/// Maximum number of statements by which the isolated board is advanced. For longer distances, a checkpoint
/// is usually nearer.
const MAX_ADVANCE: usize = 4096;

pub struct L1bReplay<'a> {
    replay: Replay<'a>,
    /// Any PE of the L1B to isolate. `None` disables isolation, for a query that also reads other units.
    pe: Option<Pe>,
    /// A statement index, and a board in which every L1B has the state of the L1B of `pe` before that
    /// statement.
    isolated: Option<(usize, Board)>,
}

impl<'a> L1bReplay<'a> {
    pub fn new(replay: Replay<'a>, pe: Option<Pe>) -> L1bReplay<'a> {
        L1bReplay { replay, pe, isolated: None }
    }

    pub fn is_reachable(&self, statement: usize) -> CommandResult<bool> {
        self.replay.is_reachable(statement)
    }

    /// The board before `statement`, which must be reachable. Only the L1B of `pe` and the memories that
    /// `statement` accesses are exact.
    pub fn compute_board_before(&mut self, statement: usize) -> CommandResult<&Board> {
        let program = &self.replay.debuggee().program;
        let is_local_range = |start: usize, end: usize| {
            program.statements().get(start..end).is_some_and(|statements| statements.iter().all(is_local))
        };
        let board = match (self.isolated.take(), self.pe) {
            (Some((start, mut board)), _)
                if (start..start + MAX_ADVANCE).contains(&statement)
                    && is_local_range(start, statement + 1) =>
            {
                board
                    .run(program, start..statement)
                    .map_err(|halt| CommandError::from_halt(halt, program))?;
                board
            }
            (_, Some(pe)) if is_local_range(statement, statement + MIN_LOCAL_STATEMENTS) => {
                self.replay.compute_board_before(statement)?.replicate_l1b(pe)
            }
            _ => return self.replay.compute_board_before(statement),
        };
        Ok(&self.isolated.insert((statement, board)).1)
    }
}

/// Whether `statement` accesses no memory above the L1B level and behaves identically in every L1B.
fn is_local(statement: &Statement) -> bool {
    let is_local_kind = match &statement.kind {
        StatementKind::Instruction(instruction) => {
            let is_position = |input| matches!(input, Input::Fixed(FixedInput::L1bId | FixedInput::L2bId));
            instruction.expressions.iter().all(|expression| expression.op.get_unit() != Unit::L2bm)
                && !instruction.iter_sources().any(|source| is_position(source.input))
        }
        StatementKind::Nop { .. } => true,
        _ => false,
    };
    is_local_kind && statement.get_wait_tag().is_none()
}
