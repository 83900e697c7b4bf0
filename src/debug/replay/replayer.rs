//! Restores boards lazily. Most queries need only static analysis, and never replay.

use crate::debug::error::{CommandError, CommandResult};
use crate::debug::program::debuggee::Debuggee;
use crate::debug::replay::cancellation::CancellationToken;
use crate::debug::replay::checkpoint_store::CheckpointStore;
use crate::isa::{Cell, Memory};
use crate::sim::{Board, Observer};
use std::ops::Range;
use std::sync::Arc;

/// A checkpoint replaces the cached board only if it is more than `MIN_CHECKPOINT_ADVANTAGE` statements
/// ahead, because writing to a checkpoint's board copies its pages.
const MIN_CHECKPOINT_ADVANTAGE: usize = 64;
/// The largest value of [`iter_batch_sizes`].
const MAX_BATCH_SIZE: usize = 4096;

/// Random access to the boards of a run. Access in ascending statement order is the cheapest.
pub struct Replay<'a> {
    checkpoint_store: &'a CheckpointStore,
    pub cancellation: &'a CancellationToken,
    /// A statement index and the board before that statement.
    cached: Option<(usize, Arc<Board>)>,
    is_static_only: bool,
}

impl<'a> Replay<'a> {
    /// Creates a replay. `cached` is a statement index and the board before that statement.
    pub fn new(
        checkpoint_store: &'a CheckpointStore,
        cancellation: &'a CancellationToken,
        cached: (usize, Arc<Board>),
    ) -> Replay<'a> {
        Replay { checkpoint_store, cancellation, cached: Some(cached), is_static_only: false }
    }

    /// A variant that never replays, and is therefore fast enough for every frame. It assumes that variable
    /// masks pass, and that T, the base registers and the DAR are zero.
    pub fn to_static_only(&self) -> Replay<'a> {
        Replay { cached: None, is_static_only: true, ..*self }
    }

    pub fn debuggee(&self) -> &'a Debuggee {
        self.checkpoint_store.debuggee()
    }

    /// Whether `statement` runs. Waits until the background run has reached it.
    pub fn is_reachable(&self, statement: usize) -> CommandResult<bool> {
        Ok(self.clamp_to_reachable(statement + 1)? > statement)
    }

    /// Returns `statement`, or the earlier index at which execution halts.
    pub fn clamp_to_reachable(&self, statement: usize) -> CommandResult<usize> {
        self.checkpoint_store.clamp_to_reachable(statement, self.cancellation)
    }

    /// The board before `statement`, which must be reachable.
    pub fn compute_board_before(&mut self, statement: usize) -> CommandResult<&Board> {
        if self.is_static_only {
            return Ok(&self.debuggee().initial_board);
        }
        let board = self.take_board(statement)?;
        Ok(&self.cached.insert((statement, board)).1)
    }

    /// The board before `statement`. Empties the cache, so that the board can be changed without a copy.
    fn take_board(&mut self, statement: usize) -> CommandResult<Arc<Board>> {
        let store = self.checkpoint_store;
        Ok(match self.cached.take() {
            Some((index, board)) if index == statement => board,
            Some((index, mut board))
                if index < statement
                    && store.find_checkpoint(statement).0 <= index + MIN_CHECKPOINT_ADVANTAGE =>
            {
                store.replay_range(Arc::make_mut(&mut board), index..statement, self.cancellation)?;
                board
            }
            _ => store.restore_board(statement, self.cancellation)?,
        })
    }

    /// Replays `statements`, which must be reachable, and reports each step to `observer`.
    pub fn run_observed(&mut self, statements: Range<usize>, observer: &dyn Observer) -> CommandResult<()> {
        let program = &self.debuggee().program;
        let mut board = self.take_board(statements.start)?;
        let result = Arc::make_mut(&mut board).run_observed(program, statements.clone(), observer);
        result.map_err(|halt| CommandError::from_halt(halt, program))?;
        self.cached = Some((statements.end, board));
        Ok(())
    }

    /// The greatest checkpoint statement index below `end`. `end` must be positive.
    pub fn find_checkpoint_before(&self, end: usize) -> usize {
        self.checkpoint_store.find_checkpoint(end - 1).0
    }

    /// The value of `cell` before `statement`.
    pub fn peek_cell(&mut self, statement: usize, cell: Cell) -> CommandResult<u64> {
        match cell.memory {
            Memory::Mask if self.is_static_only => Ok(u64::MAX),
            _ => Ok(self.compute_board_before(statement)?.read_cell(cell)),
        }
    }

    /// The first `Some` result of `test` over `candidates`, which must be in descending order.
    pub fn find_latest<T>(
        &mut self,
        mut candidates: impl Iterator<Item = usize>,
        mut test: impl FnMut(&mut Self, usize) -> CommandResult<Option<T>>,
    ) -> CommandResult<Option<T>> {
        // Replay only runs forward, so take growing batches and test each in ascending order.
        for size in iter_batch_sizes(1) {
            let batch: Vec<usize> = candidates.by_ref().take(size).collect();
            let mut latest = None;
            for &statement in batch.iter().rev() {
                self.cancellation.check_cancelled()?;
                latest = test(self, statement)?.or(latest);
            }
            if latest.is_some() || batch.len() < size {
                return Ok(latest);
            }
        }
        Ok(None)
    }
}

/// Yields batch sizes that double from `first`, so that nearby matches are fast and long searches amortized.
pub fn iter_batch_sizes(first: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(first), |size| Some((size * 2).min(MAX_BATCH_SIZE)))
}
