//! Resolves the target value of commands such as `why` and `uses`.

use super::cell_view::{find_display_type, list_accesses};
use super::error::QueryError;
use super::resolved_access::resolve_cell_accesses;
use super::step_simulator::StepSimulator;
use super::type_inference::TypeInference;
use super::value::Value;
use crate::debug::error::CommandResult;
use crate::debug::replay::position::Position;
use crate::debug::replay::view::RunView;
use crate::isa::{Cell, Direction, Lanes};
use crate::number::ValueType;
use crate::sim::StepPreview;
use crate::syntax::Location;

/// The first word of `location`, for the focused PE and the cycle at the cursor.
pub fn get_first_cell(view: &RunView, location: &Location) -> (Cell, Lanes) {
    let mut cells = location.iter_cells(location.scope.resolve_pe(view.focus()), view.position().cycle);
    cells.next().expect("a location has at least one cell")
}

/// The cell for a command without a location argument: `view.selection()`, or else the first cell that the
/// cycle at the cursor writes or reads.
pub fn resolve_default_cell(view: &RunView) -> Result<(Cell, Lanes), QueryError> {
    let find_first = |direction| {
        list_accesses(view, direction).first().map(|access| (access.cell, access.get_addressed_lanes()))
    };
    view.selection()
        .or_else(|| find_first(Direction::Write))
        .or_else(|| find_first(Direction::Read))
        .ok_or(QueryError::NoDefaultLocation)
}

/// Returns the value that the cycle at the cursor writes to `location`, or else the current value. The
/// returned position is the one before which `location` holds that value.
pub fn read_target_value(
    view: &RunView,
    location: Option<(Cell, Lanes)>,
) -> CommandResult<(Value, Position)> {
    let (cell, lanes) = location.map_or_else(|| resolve_default_cell(view), Ok)?;
    // For an explicit forwarding register, the target is the value being read, not the pending write.
    let is_being_read = cell.memory.is_forwarding() && location.is_some();
    if !is_being_read && let Some(pending) = read_pending_value(view, cell, lanes, None)? {
        return Ok(pending);
    }
    Ok((read_exact_value(view, &mut TypeInference::new(view), cell, lanes, None), view.position()))
}

/// Returns `lanes` of `cell` at the cursor. Unlike `cell_view::read_value`, may replay to infer the type.
pub fn read_exact_value(
    view: &RunView,
    inference: &mut TypeInference,
    cell: Cell,
    lanes: Lanes,
    value_type: Option<ValueType>,
) -> Value {
    let word = view.cursor().before_cycle.read_cell(cell);
    let value_type = value_type
        .or_else(|| find_display_type(view, cell))
        .unwrap_or_else(|| inference.infer_display_type(cell, lanes, word, view.position()));
    Value { cell, lanes, word, value_type }
}

/// Returns `lanes` of `cell` after the cycle at the cursor, and the first position at which `cell` holds that
/// value. `None` if the cycle does not write `cell`; a masked write counts as a write.
pub fn read_pending_value(
    view: &RunView,
    cell: Cell,
    lanes: Lanes,
    value_type: Option<ValueType>,
) -> CommandResult<Option<(Value, Position)>> {
    let Position { statement, cycle, .. } = view.position();
    if !view.cursor().can_advance {
        return Ok(None);
    }
    let writes = resolve_cell_accesses(&mut view.start_replay(), statement, Direction::Write, cell, lanes)?;
    if writes.iter().all(|write| write.cycle != cycle) {
        return Ok(None);
    }
    let (word, position) = if cell.memory.is_stored_by_cycle() {
        (view.cursor().after_cycle.read_cell(cell), view.get_next_position())
    } else {
        let mut preview = StepPreview::default();
        let before_step = &view.cursor().before_step;
        let simulator = StepSimulator::new(
            &view.debuggee().program,
            statement,
            before_step,
            cell.pe,
            &mut preview,
            &writes,
        );
        (simulator.read_after_cycle(cell, cycle), Position::from_statement_start(statement + 1))
    };
    let value_type = value_type
        .or_else(|| find_display_type(view, cell))
        .unwrap_or_else(|| TypeInference::new(view).infer_display_type(cell, lanes, word, position));
    Ok(Some((Value { cell, lanes, word, value_type }, position)))
}
