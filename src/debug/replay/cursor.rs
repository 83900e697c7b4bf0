//! The board states before the step, before the cycle and after the cycle at the cursor.

use crate::debug::error::{CommandError, CommandResult};
use crate::debug::replay::cancellation::CancellationToken;
use crate::debug::replay::checkpoint_store::CheckpointStore;
use crate::debug::replay::position::Position;
use crate::isa::Cycle;
use crate::sim::Board;
use std::sync::Arc;

pub struct CursorState {
    pub position: Position,
    /// The state that all reads of the step see.
    pub before_step: Arc<Board>,
    /// The state after the writes of the step's earlier cycles, which `d get` shows.
    pub before_cycle: Arc<Board>,
    /// The state after the writes of this cycle.
    pub after_cycle: Arc<Board>,
    /// False at the end of the program, and where execution halts.
    pub can_advance: bool,
}

impl CursorState {
    /// Clamps `position` to where execution halts. `previous` is a cursor of the same run, whose board is
    /// reused within one statement.
    pub fn from_position(
        store: &CheckpointStore,
        position: Position,
        previous: Option<&CursorState>,
        cancellation: &CancellationToken,
    ) -> CommandResult<CursorState> {
        let program = &store.debuggee().program;
        let end = store.clamp_to_reachable(position.statement.saturating_add(1), cancellation)?;
        let can_advance = position.statement < end;
        let position = if can_advance { position } else { Position::from_statement_start(end) };
        let before_step = match previous.filter(|previous| previous.position.statement == position.statement)
        {
            Some(previous) => Arc::clone(&previous.before_step),
            None => store.restore_board(position.statement, cancellation)?,
        };
        let run_cycles = |cycle_count: usize| {
            let mut board = Arc::clone(&before_step);
            if can_advance && cycle_count > 0 {
                let result = Arc::make_mut(&mut board).run_cycles(program, position.statement, cycle_count);
                result.map_err(|halt| CommandError::from_halt(halt, program))?;
            }
            CommandResult::Ok(board)
        };
        let takes_time = can_advance && program.statements()[position.statement].step_count() > 0;
        let before_cycle = run_cycles(position.cycle.index())?;
        let after_cycle = run_cycles(if takes_time { position.cycle.index() + 1 } else { Cycle::ALL.len() })?;
        Ok(CursorState { position, before_step, before_cycle, after_cycle, can_advance })
    }
}
