//! The query results that all panes of the Board screen draw from.

use crate::console::BoardMode;
use crate::debug::{PeMap, TensorId, TensorSnapshot, build_pe_map};
use crate::isa::{Cell, Lanes, Pe};
use crate::judge::Element;
use crate::tui::view::View;
use std::rc::Rc;

pub struct BoardView<'a> {
    pub view: &'a View<'a>,
    pub mode: BoardMode,
    pub map: PeMap<'a>,
    /// The output tensor at the end of the run. `None` unless `mode` is `BoardMode::Mismatch`.
    pub output: Option<Rc<TensorSnapshot>>,
    /// Scroll offset of the MAB's memory table, in cells.
    scroll_offset: i32,
}

impl<'a> BoardView<'a> {
    pub fn new(view: &'a View, mode: BoardMode, scroll_offset: i32) -> Self {
        let output =
            if mode == BoardMode::Mismatch { view.get_tensor_snapshot(TensorId::Output) } else { None };
        let map = build_pe_map(view.session, &mode.to_map_mode(), view.value_type, output.as_deref());
        BoardView { view, mode, map, output, scroll_offset }
    }

    pub fn get_focus(&self) -> Pe {
        self.view.session.focus()
    }

    pub fn get_selected_cell(&self) -> (Cell, Lanes) {
        let sample = self.map.probe.sample;
        let output =
            self.find_output(self.get_focus()).map(|(element, _)| (element.cell(), element.get_half_words()));
        let (cell, lanes) = output.unwrap_or((sample.cell, sample.lanes));
        (Cell::new(cell.memory, cell.pe, cell.index.wrapping_add_signed(self.scroll_offset)), lanes)
    }

    /// The first mismatching output element of `pe`, or else its first output element, with the actual bits.
    pub fn find_output(&self, pe: Pe) -> Option<(Element<'a>, u64)> {
        let (output, tensor) = (self.output.as_ref()?, self.view.get_tensor(TensorId::Output)?);
        let ordinal = output.get_pe_stats(pe)?.element;
        Some((tensor.get_element(ordinal), output.verdict.actual[ordinal]))
    }
}
