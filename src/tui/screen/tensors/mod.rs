//! The Tensors screen: inputs and outputs in their logical shape, a heat map of the errors, and the patterns
//! among the mismatches.

mod grid;
mod heat_map;
mod list;
mod summary;
mod tensor_view;

use super::component::{Component, Effect};
use crate::console::{NavigationCommand, ViewCommand, Zoom};
use crate::debug::{DebugExpression, JumpTarget, TensorId};
use crate::isa::{Cell, Lanes, Memory};
use crate::judge::Tensor;
use crate::syntax::Location;
use crate::tui::action::Action;
use crate::tui::canvas::Canvas;
use crate::tui::geometry::{BORDER_HEIGHT, wrap_index};
use crate::tui::text::{create_dim_span, create_plain_span};
use crate::tui::view::View;
use grid::GridContent;
use heat_map::BlockSize;
use itertools::Itertools;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::Span;
use tensor_view::TensorView;

/// Maximum number of rows requested for a grid when the inputs are also shown.
const MAX_SHARED_GRID_ROWS: usize = 14;
const MIN_INPUT_GRID_WIDTH: u16 = 40;
const MIN_INPUT_GRID_HEIGHT: u16 = 7;
const MAX_TAB_COUNT: usize = 32;

#[derive(Default)]
pub struct TensorsScreen {
    /// The zoom level. `None` selects the list for a vector, and the grid for a higher-rank tensor.
    pub zoom: Option<Zoom>,
    /// The displayed tensor. `None` selects the output tensor.
    pub tensor_id: Option<TensorId>,
    /// The row-major index of the element that the user last selected.
    chosen_offset: Option<usize>,
    list_top_row: usize,
    /// The block size of the last focused heat map.
    block_size: BlockSize,
}

impl TensorsScreen {
    fn find_current_id(&self, view: &View) -> Option<TensorId> {
        let mut ids = self.tensor_id.into_iter().chain([
            TensorId::Output,
            TensorId::UserDefined,
            TensorId::Declared(0),
        ]);
        ids.find(|&id| view.get_tensor(id).is_some())
    }

    fn build_view<'a>(&self, view: &'a View) -> Option<TensorView<'a>> {
        TensorView::new(view, self.find_current_id(view)?, self.chosen_offset)
    }

    fn get_zoom(&self, tensor: &TensorView) -> Zoom {
        let is_vector = tensor.tensor.shape().iter().filter(|&&length| length > 1).count() < 2;
        self.zoom.unwrap_or(if is_vector { Zoom::Detail } else { Zoom::Part })
    }

    /// Returns the row-major index that `action` selects in `tensor`; `None` if `action` is not a movement.
    fn find_target_offset(&self, tensor: &TensorView, action: Action) -> Option<usize> {
        let (zoom, verdict, selected) =
            (self.get_zoom(tensor), &tensor.snapshot.verdict, tensor.selected_offset);
        let block = if zoom == Zoom::Whole { self.block_size } else { BlockSize::default() };
        let move_by = |count: i32, stride: usize| {
            let (min_count, max_count) =
                (-((selected / stride) as isize), ((tensor.size - 1 - selected) / stride) as isize);
            selected.saturating_add_signed((count as isize).clamp(min_count, max_count) * stride as isize)
        };
        let get_offset = |ordinal| tensor.tensor.get_element(ordinal).position();
        let mut mismatches = verdict.mismatches.iter().map(|mismatch| get_offset(mismatch.element));
        match action {
            Action::Vertical(count) if zoom == Zoom::Detail => Some(move_by(count, 1)),
            Action::Vertical(count) => Some(move_by(count, tensor.column_count * block.rows)),
            Action::Horizontal(count) => Some(move_by(count, block.columns)),
            Action::Select(offset) => Some(offset.min(tensor.size - 1)),
            Action::NextMismatch(1..) => {
                mismatches.clone().find(|&offset| offset > selected).or(mismatches.next())
            }
            Action::NextMismatch(_) => {
                mismatches.clone().rfind(|&offset| offset < selected).or(mismatches.next_back())
            }
            Action::LargestError => verdict.largest_error.map(|error| get_offset(error.element)),
            _ => None,
        }
    }

    /// Draws the actual and the expected values of `tensor`, and the inputs above them if `area` has unused
    /// rows.
    fn draw_grids(&self, tensor: &TensorView, canvas: &mut Canvas, area: Rect) {
        let measure_height =
            |tensor: &TensorView| tensor.row_count().min(MAX_SHARED_GRID_ROWS) as u16 + 1 + BORDER_HEIGHT;
        let mut contents = grid::list_contents(tensor);
        // Without a mismatch, the expected grid is omitted if `area` is too short for both grids.
        if tensor.snapshot.verdict.wrong() == 0 && area.height < 2 * measure_height(tensor) {
            contents = &contents[..1];
        }
        let surplus_height = area.height.saturating_sub(contents.len() as u16 * measure_height(tensor));
        let shows_inputs = tensor.is_output() && surplus_height >= MIN_INPUT_GRID_HEIGHT;
        let max_input_count = if shows_inputs { usize::from(area.width / MIN_INPUT_GRID_WIDTH) } else { 0 };
        let inputs: Vec<TensorView> = (0..max_input_count)
            .map_while(|index| TensorView::new(tensor.view, TensorId::Input(index), self.chosen_offset))
            .collect();
        let input_height = inputs.iter().map(measure_height).max().unwrap_or(0).min(surplus_height);
        let [input_area, area] = Layout::vertical([Length(input_height), Fill(1)]).areas(area);
        let input_areas = Layout::horizontal(vec![Fill(1); inputs.len()]).split(input_area);
        for (input, &input_area) in inputs.iter().zip(input_areas.iter()) {
            grid::draw_grid(input, canvas, input_area, input_height, GridContent::Actual, false);
        }

        let fits_side_by_side = contents.len() * grid::measure_width(tensor) <= area.width.into();
        let grid_count = contents.len() as u16;
        let layout = if fits_side_by_side {
            Layout::horizontal(vec![Fill(1); contents.len()])
        } else {
            Layout::vertical(vec![Fill(1); contents.len()])
        };
        // The grids may differ in height by a row, but must show the same page.
        let page_height = if fits_side_by_side { area.height } else { area.height / grid_count };
        for (&content, &grid_area) in contents.iter().zip(layout.split(area).iter()) {
            grid::draw_grid(tensor, canvas, grid_area, page_height, content, true);
        }
    }
}

impl Component for TensorsScreen {
    fn draw(&mut self, view: &View, canvas: &mut Canvas, area: Rect) {
        let Some(id) = self.find_current_id(view) else {
            let text = "There is no testcase; pass one with -t. Any memory can be shown as a tensor, as in \
                        :tensor $lm0 ((16_MAB:1), (4_PE:1, 2_W:1)) as float";
            return canvas.draw_notice(area, "Tensors", text);
        };
        let [tabs, area] = Layout::vertical([Length(1), Fill(1)]).areas(area);
        draw_tabs(view, canvas, tabs, id);
        let Some(tensor) = self.build_view(view) else {
            let text = "The run has not ended yet. Press m for the output at the cursor, or for an input.";
            return canvas.draw_notice(area, "Tensors", text);
        };
        let summary_height = summary::measure_height(&tensor).min(area.height / 3);
        let [main, summary] = Layout::vertical([Fill(1), Length(summary_height)]).areas(area);
        summary::draw_tensor_summary(&tensor, canvas, summary);
        let zoom = self.get_zoom(&tensor);
        if zoom == Zoom::Whole {
            self.block_size = heat_map::draw_heat_map(&tensor, canvas, main, true);
            return;
        }
        let [values, map] =
            Layout::horizontal([Fill(1), Length(heat_map::measure_width(&tensor, main))]).areas(main);
        if !map.is_empty() {
            heat_map::draw_heat_map(&tensor, canvas, map, false);
        }
        if zoom == Zoom::Detail {
            list::draw_list(&tensor, canvas, values, &mut self.list_top_row);
        } else {
            self.draw_grids(&tensor, canvas, values);
        }
    }

    fn handle_action(&mut self, view: &View, action: Action) -> Vec<Effect> {
        if let (Action::Mode(offset), Some(current_id)) = (action, self.find_current_id(view)) {
            let tensors = view.list_tensors();
            let index = tensors.iter().position(|&(id, _)| id == current_id).unwrap_or(0);
            self.tensor_id = Some(tensors[wrap_index(index, offset, tensors.len())].0);
            return Vec::new();
        }
        let Some(tensor) = self.build_view(view) else { return Vec::new() };
        let has_mismatch = tensor.snapshot.has_expected_values && tensor.snapshot.verdict.wrong() > 0;
        match action {
            Action::Zoom(offset) => self.zoom = Some(self.get_zoom(&tensor).offset_by(offset)),
            Action::Enter => return jump_to_selection(&tensor),
            Action::Select(offset) if offset == tensor.selected_offset => return jump_to_selection(&tensor),
            Action::NextMismatch(_) | Action::LargestError if !has_mismatch => {
                return vec![Effect::ShowStatus("no element of this tensor is wrong")];
            }
            _ => {}
        }
        let Some(offset) = self.find_target_offset(&tensor, action) else { return Vec::new() };
        self.chosen_offset = Some(offset);
        let focus = view.session.focus();
        let element = tensor.tensor.find_element_at(offset);
        vec![Effect::from_focus(element.map_or(focus, |element| element.scope().resolve_pe(focus)))]
    }

    fn format_status(&self, view: &View) -> Vec<Span<'static>> {
        let Some(tensor) = self.build_view(view) else { return Vec::new() };
        let mut text = format!("{} {}", tensor.tensor.dtype(), tensor.describe_position());
        let tolerance = tensor.tensor.tolerance();
        for (name, bound) in [("atol", tolerance.atol), ("rtol", tolerance.rtol)] {
            if bound > 0.0 {
                text += &format!(", {name} {bound:e}");
            }
        }
        vec![
            create_plain_span(text),
            create_dim_span(format!("   {}", tensor.tensor.layout().unwrap_or_default())),
        ]
    }

    fn get_selected_cell(&self, view: &View) -> Option<(Cell, Lanes)> {
        self.build_view(view)?.find_selected_cell()
    }
}

/// Goes to the last write of the selected element. For an input, goes to the start and shows its location.
fn jump_to_selection(tensor: &TensorView) -> Vec<Effect> {
    let Some((cell, lanes)) = tensor.find_selected_cell() else { return Vec::new() };
    let location = Location::from_cell(cell, lanes);
    if !matches!(tensor.id, TensorId::Input(_)) {
        let before_cursor = tensor.id.is_at_cursor();
        return vec![Effect::from_command(NavigationCommand::LastWrite { location, before_cursor })];
    }
    // Panes 0 to 2 show LM0, LM1 and GRF0 by default. Any other memory is shown in pane 3.
    let pane_index = [Memory::Lm0, Memory::Lm1, Memory::Grf0]
        .iter()
        .position(|&memory| memory == cell.memory)
        .unwrap_or(3);
    vec![
        Effect::from_command(NavigationCommand::Goto(JumpTarget::Start)),
        Effect::from_command(ViewCommand::Pane(pane_index, DebugExpression::from_location(location, None))),
    ]
}

fn draw_tabs(view: &View, canvas: &mut Canvas, area: Rect, current_id: TensorId) {
    let tensors = view.list_tensors();
    let current_index = tensors.iter().position(|&(id, _)| id == current_id).unwrap_or(0);
    let first_index = current_index.saturating_sub(2);
    let labels: Vec<String> = (tensors.iter().skip(first_index).take(MAX_TAB_COUNT))
        .map(|&(id, name)| match id {
            TensorId::OutputAtCursor => "out at the cursor".to_owned(),
            _ => format!("{name} {}", view.get_tensor(id).map_or(&[][..], Tensor::shape).iter().join("×")),
        })
        .collect();
    canvas.draw_tabs(
        Rect { x: area.x + 1, width: area.width - 1, ..area },
        &labels,
        current_index - first_index,
    );
}
