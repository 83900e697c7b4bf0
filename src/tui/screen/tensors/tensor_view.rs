//! A tensor as a 2D grid: the last dimension indexes the columns, and all other dimensions index the rows.

use crate::debug::{Position, TensorId, TensorSnapshot};
use crate::format::format_run_end;
use crate::isa::{Cell, Lanes, Pe};
use crate::judge::{Element, Tensor};
use crate::tui::text::{create_dim_span, create_plain_span};
use crate::tui::view::View;
use ratatui::text::Span;
use std::rc::Rc;

/// A tensor's values and selection. An `offset` is an element's row-major index in the tensor's shape.
pub struct TensorView<'a> {
    pub view: &'a View<'a>,
    pub id: TensorId,
    pub tensor: &'a Tensor,
    pub snapshot: Rc<TensorSnapshot>,
    pub size: usize,
    pub column_count: usize,
    pub selected_offset: usize,
}

impl<'a> TensorView<'a> {
    /// `chosen_offset` is the user's last selection. Returns `None` if the tensor's values are unavailable
    /// until the run finishes.
    pub fn new(view: &'a View, id: TensorId, chosen_offset: Option<usize>) -> Option<Self> {
        let (tensor, snapshot) = (view.get_tensor(id)?, view.get_tensor_snapshot(id)?);
        let size = tensor.position_count();
        let column_count = match tensor.shape() {
            [_, .., last] => *last,
            // A vector is wrapped into an approximately square grid.
            _ => size.isqrt().next_power_of_two().max(8).min(size),
        };
        let chosen_offset = chosen_offset.filter(|&offset| offset < size);
        let selected_offset = resolve_selection(view, tensor, &snapshot, chosen_offset);
        Some(TensorView { view, id, tensor, snapshot, size, column_count, selected_offset })
    }

    pub fn row_count(&self) -> usize {
        self.size.div_ceil(self.column_count)
    }

    pub fn is_output(&self) -> bool {
        matches!(self.id, TensorId::Output | TensorId::OutputAtCursor)
    }

    pub fn find_selected_element(&self) -> Option<Element<'a>> {
        self.tensor.find_element_at(self.selected_offset)
    }

    pub fn find_selected_cell(&self) -> Option<(Cell, Lanes)> {
        let element = self.find_selected_element()?;
        let Cell { memory, index, .. } = element.cell();
        Some((
            Cell::new(memory, element.scope().resolve_pe(self.view.session.focus()), index),
            element.get_half_words(),
        ))
    }

    pub fn get_actual_bits(&self, element: Element) -> u64 {
        self.snapshot.verdict.actual[element.ordinal()]
    }

    pub fn is_mismatch(&self, element: Element) -> bool {
        self.snapshot.has_expected_values && self.snapshot.verdict.mismatch(element.ordinal()).is_some()
    }

    /// Returns the execution position before which the tensor's values are read.
    pub fn get_position(&self) -> Position {
        let session = self.view.session;
        match self.id {
            TensorId::Input(_) => Position::default(),
            TensorId::Output => {
                Position::from_statement_start(session.outcome().map_or(0, |outcome| outcome.end))
            }
            TensorId::OutputAtCursor | TensorId::Declared(_) | TensorId::UserDefined => session.position(),
        }
    }

    pub fn describe_position(&self) -> String {
        match self.id {
            TensorId::Input(_) => "at the start".to_owned(),
            TensorId::Output => format_run_end(self.view.session),
            TensorId::OutputAtCursor | TensorId::Declared(_) | TensorId::UserDefined => {
                "at the cursor".to_owned()
            }
        }
    }

    pub fn format_title(&self) -> Vec<Span<'static>> {
        vec![
            create_plain_span(self.tensor.name()),
            create_dim_span(format!(" · {}", self.describe_position())),
        ]
    }
}

/// Selects the element of the last stop, or else `chosen_offset` if that element is in the focused PE, or
/// else another element of the focused PE.
fn resolve_selection(
    view: &View,
    tensor: &Tensor,
    snapshot: &TensorSnapshot,
    chosen_offset: Option<usize>,
) -> usize {
    let focus = view.session.focus();
    let stop_element = view.session.selection().and_then(|(cell, lanes)| {
        tensor.find_elements_in(cell).find(|element| element.get_half_words().overlaps(lanes))
    });
    let is_in_focus = |&offset: &usize| {
        tensor.find_element_at(offset).is_none_or(|element| element.scope().contains(focus))
    };
    let first_mismatch = snapshot.verdict.mismatches.first().filter(|_| snapshot.has_expected_values);
    let default_ordinal = match (snapshot.get_pe_stats(focus), first_mismatch) {
        (Some(stats), _) if stats.mismatch_count > 0 || focus != Pe::default() => Some(stats.element),
        // Until the user moves the focus or the selection, the first mismatch is selected.
        (_, Some(mismatch)) if chosen_offset.is_none() => Some(mismatch.element),
        (stats, _) => stats.map(|stats| stats.element),
    };
    (stop_element.map(Element::position))
        .or(chosen_offset.filter(is_in_focus))
        .or(default_ordinal.map(|ordinal| tensor.get_element(ordinal).position()))
        .or(chosen_offset)
        .unwrap_or(0)
}
