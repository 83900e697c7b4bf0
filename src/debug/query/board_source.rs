//! Supplies the run-time values that static analysis cannot determine.

use crate::debug::error::CommandResult;
use crate::debug::program::debuggee::Debuggee;
use crate::debug::replay::replayer::Replay;
use crate::isa::Cell;
use crate::sim::Board;

/// Supplies the board before a statement. It is consulted only for variable masks, T, base registers and
/// the DAR.
pub trait BoardSource<'a> {
    fn debuggee(&self) -> &'a Debuggee;

    fn compute_board_before(&mut self, statement: usize) -> CommandResult<&Board>;

    fn read_cell(&mut self, statement: usize, cell: Cell) -> CommandResult<u64> {
        Ok(self.compute_board_before(statement)?.read_cell(cell))
    }
}

/// A `BoardSource` for queries about one statement whose board is already available.
pub struct KnownBoard<'a, 'b> {
    pub debuggee: &'a Debuggee,
    pub board: &'b Board,
}

impl<'a> BoardSource<'a> for KnownBoard<'a, '_> {
    fn debuggee(&self) -> &'a Debuggee {
        self.debuggee
    }

    fn compute_board_before(&mut self, _statement: usize) -> CommandResult<&Board> {
        Ok(self.board)
    }
}

impl<'a> BoardSource<'a> for Replay<'a> {
    fn debuggee(&self) -> &'a Debuggee {
        Replay::debuggee(self)
    }

    fn compute_board_before(&mut self, statement: usize) -> CommandResult<&Board> {
        Replay::compute_board_before(self, statement)
    }

    fn read_cell(&mut self, statement: usize, cell: Cell) -> CommandResult<u64> {
        self.peek_cell(statement, cell)
    }
}
