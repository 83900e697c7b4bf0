//! The datapath of every cycle in a range of the run.

use super::datapath::builder::{StepRequest, build_units};
use super::datapath::context::DatapathDetail;
use super::datapath::unit_view::UnitView;
use super::l1b_replay::L1bReplay;
use crate::debug::error::CommandError;
use crate::debug::replay::position::{Position, Stride};
use crate::debug::replay::view::RunView;
use crate::sim::StepPreview;
use std::ops::Range;

pub struct TracedCycle {
    pub position: Position,
    pub units: Vec<UnitView>,
}

/// Calls `visit` for each cycle of `range` in the focused PE. Returns the end of `range`, or the earlier
/// position at which execution halts.
pub fn trace_cycles<E: From<CommandError>>(
    view: &RunView,
    range: Range<Position>,
    mut visit: impl FnMut(TracedCycle) -> Result<(), E>,
) -> Result<Position, E> {
    let program = &view.debuggee().program;
    let mut replay = L1bReplay::new(view.start_replay(), Some(view.focus()));
    let mut preview = StepPreview::default();
    let mut position = range.start;
    while position < range.end && replay.is_reachable(position.statement)? {
        let statement = position.statement;
        let step = StepRequest {
            statement,
            before_step: replay.compute_board_before(statement)?,
            is_executed: true,
            value_type: None,
            detail: DatapathDetail::ValuesOnly,
        };
        step.with_context(view, &mut preview, |context| {
            while position < range.end && position.statement == statement {
                visit(TracedCycle { position, units: build_units(context, position) })?;
                position = position.move_forward(program, Stride::Cycle, 1);
            }
            Ok::<(), E>(())
        })?;
    }
    Ok(position)
}
