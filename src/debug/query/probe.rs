//! `Probe` reads the same location in any PE.

use super::cell_view::{list_accesses, read_value, read_value_in_cycle};
use super::resolved_access::resolve_address;
use super::value::Value;
use crate::debug::replay::position::Position;
use crate::debug::replay::view::RunView;
use crate::isa::{Cell, Direction, Lanes, Pe, Region};
use crate::number::ValueType;

#[derive(Clone, Copy)]
pub struct Probe<'a> {
    /// The value in the focused PE.
    pub sample: Value,
    /// Whether `read_value` reads the board after the cycle at the cursor, rather than before.
    pub is_after_cycle: bool,
    /// The operand that the location comes from, if each PE computes its own address.
    pub computed_operand: Option<Region>,
    view: &'a RunView,
}

impl<'a> Probe<'a> {
    /// Creates a probe that reads `lanes` of `cell` before the cycle at the cursor.
    pub fn new(view: &'a RunView, cell: Cell, lanes: Lanes, value_type: Option<ValueType>) -> Probe<'a> {
        Probe {
            sample: read_value(view, cell, lanes, value_type),
            is_after_cycle: false,
            computed_operand: None,
            view,
        }
    }

    /// Reads the values after the cycle at the cursor if that cycle writes `cell`; otherwise like `new`.
    pub fn with_lookahead(
        view: &'a RunView,
        cell: Cell,
        lanes: Lanes,
        value_type: Option<ValueType>,
    ) -> Probe<'a> {
        let is_written = list_accesses(view, Direction::Write).iter().any(|write| write.cell == cell);
        if !is_written || !cell.memory.is_stored_by_cycle() {
            return Probe::new(view, cell, lanes, value_type);
        }
        let sample = read_value_in_cycle(view, cell, lanes, value_type, Direction::Write);
        Probe { sample, is_after_cycle: true, computed_operand: None, view }
    }

    /// Returns a probe whose cell index is shifted by `offset`.
    pub fn with_offset(self, offset: i32) -> Probe<'a> {
        let Cell { memory, pe, index } = self.sample.cell;
        let cell = Cell::new(memory, pe, index.wrapping_add_signed(offset));
        Probe { sample: Value { cell, ..self.sample }, computed_operand: None, ..self }
    }

    pub fn read_value(&self, pe: Pe) -> Value {
        let locate_operand = |region: Region| {
            let Position { statement, cycle, .. } = self.view.position();
            let address =
                resolve_address(&mut self.view.start_replay(), statement, &region, pe, cycle).ok()?;
            Some((region.get_cell(pe, address, 0), region.get_cell_lanes(address, Lanes::ALL)))
        };
        let Cell { memory, index, .. } = self.sample.cell;
        let (cell, lanes) = self
            .computed_operand
            .and_then(locate_operand)
            .unwrap_or((Cell::new(memory, pe, index), self.sample.lanes));
        let cursor = self.view.cursor();
        let board = if self.is_after_cycle { &cursor.after_cycle } else { &cursor.before_cycle };
        Value { cell, lanes, word: board.read_cell(cell), ..self.sample }
    }
}
