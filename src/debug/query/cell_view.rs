//! The state of a cell at the cursor. This module never replays, so it is fast enough for every frame.

use super::last_write::find_static_write;
use super::resolved_access::{ResolvedAccess, resolve_statement_accesses};
use super::type_inference::TypeInference;
use super::value::Value;
use crate::debug::program::debuggee::Debuggee;
use crate::debug::replay::position::Position;
use crate::debug::replay::view::RunView;
use crate::isa::{Cell, Direction, Lanes, Pe, Time, get_ready_time};
use crate::number::ValueType;
use crate::sim::Board;

#[derive(Clone, Debug)]
pub struct CellView {
    pub value: Value,
    /// The value after this cycle, if the cycle stores to the cell.
    pub new: Option<Value>,
    /// The lanes that this cycle reads.
    pub read: Lanes,
    /// The lanes that a mask prevents this cycle from storing.
    pub masked: Lanes,
    /// The first time at which the value can be read, if its write is still in flight.
    pub ready_time: Option<Time>,
    /// Whether the cell is zero and has never been written.
    pub is_uninitialized: bool,
    /// The user-defined name of the cell, or the label of the input element that the cell still holds.
    pub name: Option<String>,
}

/// The accesses of the cycle at the cursor, in the units that contain the focused PE.
pub fn list_accesses(view: &RunView, direction: Direction) -> Vec<ResolvedAccess<'_>> {
    list_accesses_in_pe(view, view.focus(), direction)
}

/// The accesses of the cycle at the cursor, in the units that contain `pe`.
pub fn list_accesses_in_pe(view: &RunView, pe: Pe, direction: Direction) -> Vec<ResolvedAccess<'_>> {
    if !view.cursor().can_advance {
        return Vec::new();
    }
    let Position { statement, cycle, .. } = view.position();
    // The replay starts with the board of this statement, so it cannot fail.
    let mut accesses =
        resolve_statement_accesses(&mut view.start_replay(), statement, direction, pe).unwrap_or_default();
    accesses.retain(|access| access.cycle == cycle);
    accesses
}

/// The value at the cursor, in `value_type` or else in its inferred type.
pub fn read_value(view: &RunView, cell: Cell, lanes: Lanes, value_type: Option<ValueType>) -> Value {
    read_typed_value(view, (cell, lanes), value_type, &view.cursor().before_cycle, view.position())
}

/// The value that the cycle at the cursor reads, or for `Direction::Write` the value after the cycle.
pub fn read_value_in_cycle(
    view: &RunView,
    cell: Cell,
    lanes: Lanes,
    value_type: Option<ValueType>,
    direction: Direction,
) -> Value {
    let (board, position) = match direction {
        Direction::Read => {
            (&view.cursor().before_step, Position::from_statement_start(view.position().statement))
        }
        Direction::Write => (&view.cursor().after_cycle, view.get_next_position()),
    };
    read_typed_value(view, (cell, lanes), value_type, board, position)
}

/// Reads `lanes` of `cell` from `board` as a typed `Value`. `board` is the state before `position`.
fn read_typed_value(
    view: &RunView,
    (cell, lanes): (Cell, Lanes),
    value_type: Option<ValueType>,
    board: &Board,
    position: Position,
) -> Value {
    let word = board.read_cell(cell);
    let value_type = value_type.or_else(|| find_display_type(view, cell)).unwrap_or_else(|| {
        TypeInference::new_static_only(view).infer_display_type(cell, lanes, word, position)
    });
    Value { cell, lanes, word, value_type }
}

/// The type that a `display` command gives `cell`.
pub fn find_display_type(view: &RunView, cell: Cell) -> Option<ValueType> {
    view.displays().iter().filter(|label| label.covers_cell(cell)).find_map(|label| label.value_type)
}

/// The name that `display`, `#@name` or `#@tensor` gives `cell`, with its index.
pub fn find_name(view: &RunView, cell: Cell) -> Option<String> {
    let mut labels =
        view.displays().iter().chain(&view.debuggee().labels).filter(|label| label.covers_cell(cell));
    let mut elements =
        view.debuggee().declared_tensors().iter().flat_map(|tensor| tensor.find_elements_in(cell));
    labels
        .find_map(|label| label.format_word_name(label.get_word_index(cell)))
        .or_else(|| Some(elements.next()?.format_label()))
}

/// Returns the state of `cell` at the cursor. `reads` and `writes` are results of `list_accesses`.
pub fn inspect_cell(
    view: &RunView,
    cell: Cell,
    value_type: Option<ValueType>,
    reads: &[ResolvedAccess],
    writes: &[ResolvedAccess],
) -> CellView {
    let debuggee = view.debuggee();
    let join_lanes = |accesses: &[ResolvedAccess], get_lanes: fn(&ResolvedAccess) -> Lanes| {
        accesses
            .iter()
            .filter(|access| access.cell == cell)
            .fold(Lanes::NONE, |lanes, access| lanes | get_lanes(access))
    };
    let mut value = read_value(view, cell, Lanes::ALL, value_type);
    let is_stored = cell.memory.is_stored_by_cycle() && !join_lanes(writes, |write| write.lanes).is_empty();
    let new = is_stored.then(|| read_value_in_cycle(view, cell, Lanes::ALL, value_type, Direction::Write));
    if let Some(new) = new.filter(|_| value.word == 0) {
        value.value_type = new.value_type;
    }
    let last_write = find_static_write(&view.start_replay(), cell, Lanes::ALL, view.position());
    let is_input = last_write.is_none()
        && debuggee.has_input_at(cell)
        && value.word == debuggee.initial_board.read_cell(cell);
    let find_input_name =
        || Some(debuggee.testcase.as_ref().filter(|_| is_input)?.find_inputs_at(cell).next()?.format_label());
    CellView {
        value,
        new,
        read: join_lanes(reads, |read| read.lanes),
        masked: join_lanes(writes, |write| write.masked),
        ready_time: last_write
            .and_then(|(statement, write)| compute_ready_time(debuggee, statement, &write))
            .filter(|&ready_time| ready_time > view.position().to_time(&debuggee.program)),
        is_uninitialized: last_write.is_none() && !is_input && value.word == 0,
        name: find_name(view, cell).or_else(find_input_name),
    }
}

fn compute_ready_time(debuggee: &Debuggee, statement: usize, write: &ResolvedAccess) -> Option<Time> {
    let expression = write.expression.filter(|_| write.cell.memory.is_stored_by_cycle())?;
    let write_time = debuggee.get_statement(statement)?.step.to_time(write.cycle);
    let mut ready_time = None;
    expression.visit_accesses(|access| {
        if Some(access.operand) == write.operand && access.direction == Direction::Write {
            ready_time = Some(get_ready_time(&expression.op, &access, write_time));
        }
    });
    ready_time
}
