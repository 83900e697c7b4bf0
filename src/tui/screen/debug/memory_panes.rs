//! The memory panes of the Debug screen, and the rules for their visibility.

use super::frame::FrameQueries;
use super::memory::{self, PaneContext};
use super::memory_layout::MemoryDemand;
use super::memory_state::MemoryPane;
use super::{mask, matrix};
use crate::isa::{Cell, Memory};
use crate::number::ValueType;
use crate::tui::action::Pane;
use crate::tui::canvas::Canvas;
use ratatui::layout::Rect;

/// The initial memories of the panes that the `pane` command numbers from 1.
const NUMBERED_MEMORIES: [Memory; 4] = [Memory::Lm0, Memory::Lm1, Memory::Grf0, Memory::Grf1];
/// The memories whose panes are hidden unless accessed at the cursor, focused, pinned or the stop target.
const ON_DEMAND_MEMORIES: [Memory; 7] =
    [Memory::Mask, Memory::MatrixX, Memory::MatrixY, Memory::L1bm, Memory::L2bm, Memory::Pdm, Memory::Dram];

/// The reason why a memory pane is visible, in decreasing priority.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Relevance {
    Focused,
    Pinned,
    StopTarget,
    UsedByLine,
    UsedByProgram,
}

pub struct MemoryPanes {
    /// The panes of `NUMBERED_MEMORIES`, followed by the panes of `ON_DEMAND_MEMORIES`.
    pub panes: Vec<MemoryPane>,
}

impl Default for MemoryPanes {
    fn default() -> Self {
        MemoryPanes {
            panes: NUMBERED_MEMORIES.into_iter().chain(ON_DEMAND_MEMORIES).map(MemoryPane::new).collect(),
        }
    }
}

impl MemoryPanes {
    /// Clears `selected_item` in the panes of `memory` (all panes if `None`), so that they scroll to the
    /// accesses.
    pub fn clear_selections(&mut self, memory: Option<Memory>) {
        for pane in self.panes.iter_mut().filter(|pane| memory.is_none_or(|memory| memory == pane.memory)) {
            pane.selected_item = None;
        }
    }

    pub fn draw_pane(&mut self, context: PaneContext, canvas: &mut Canvas, area: Rect) {
        match &mut self.panes[context.pane_index] {
            pane if pane.is_matrix() => matrix::draw_matrix_pane(pane, context, canvas, area),
            pane if pane.memory == Memory::Mask => mask::draw_mask_pane(pane, context, canvas, area),
            pane => memory::draw_memory_pane(pane, context, canvas, area),
        }
    }

    /// Shows `cell` in a numbered pane. Returns false if `pane_index` is out of range.
    pub fn pin_cell(&mut self, pane_index: usize, cell: Cell, value_type: Option<ValueType>) -> bool {
        let Some(pane) = self.panes[..NUMBERED_MEMORIES.len()].get_mut(pane_index) else {
            return false;
        };
        *pane = MemoryPane { value_type, ..MemoryPane::new_pinned(cell.memory) };
        pane.selected_item = Some(pane.to_item(cell)).filter(|&item| item > 0);
        true
    }

    /// The relevance of the pane at `pane_index`, or `None` if the pane is hidden.
    fn find_relevance(
        &self,
        frame: &FrameQueries,
        focused_pane: Pane,
        pane_index: usize,
    ) -> Option<Relevance> {
        let pane = &self.panes[pane_index];
        let numbered_panes = &self.panes[..NUMBERED_MEMORIES.len()];
        let is_numbered = pane_index < numbered_panes.len();
        let stop_memory = frame.view.session.selection().map(|(cell, _)| cell.memory);
        if focused_pane == Pane::Memory(pane_index) {
            Some(Relevance::Focused)
        } else if pane.is_pinned {
            Some(Relevance::Pinned)
        } else if !is_numbered && numbered_panes.iter().any(|other| other.memory == pane.memory) {
            None
        } else if stop_memory == Some(pane.memory) {
            Some(Relevance::StopTarget)
        } else if frame.accesses.iter_cells(pane.memory).next().is_some() {
            Some(Relevance::UsedByLine)
        } else if is_numbered && frame.view.metrics.is_used(pane.memory) {
            Some(Relevance::UsedByProgram)
        } else {
            None
        }
    }

    /// The size demands of the relevant memory panes, in decreasing priority.
    pub fn list_demands(&self, frame: &FrameQueries, focused_pane: Pane) -> Vec<MemoryDemand> {
        let (view, accesses) = (frame.view, &frame.accesses);
        let mut panes: Vec<(Relevance, usize)> = (0..self.panes.len())
            .filter_map(|index| Some((self.find_relevance(frame, focused_pane, index)?, index)))
            .collect();
        panes.sort_unstable();
        if panes.is_empty() {
            panes.push((Relevance::UsedByProgram, 0));
        }
        let measure_pane = |(relevance, pane_index): (Relevance, usize)| {
            let sizes = match &self.panes[pane_index] {
                pane if pane.is_matrix() => vec![matrix::measure_size(pane, view, accesses)],
                pane if pane.memory == Memory::Mask => vec![mask::measure_size(pane, view, accesses)],
                pane => memory::list_sizes(pane, view, accesses),
            };
            MemoryDemand { pane_index, is_relevant: relevance < Relevance::UsedByProgram, sizes }
        };
        panes.into_iter().map(measure_pane).collect()
    }
}
