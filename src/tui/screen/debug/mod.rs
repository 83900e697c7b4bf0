//! The Debug screen: the source, the datapath, the memories in use and the problems.

mod datapath;
mod expectation;
mod frame;
mod generator;
mod layout;
mod mask;
mod matrix;
mod memory;
mod memory_layout;
mod memory_panes;
mod memory_state;
mod problems;
mod registers;
mod source;
mod watches;

pub use problems::Problem;

use super::component::{Component, Effect};
use crate::console::{NavigationCommand, OptimizationCommand, ProvenanceCommand};
use crate::debug::JumpTarget;
use crate::format::format_cell_value;
use crate::isa::{Cell, Lanes};
use crate::number::ValueType;
use crate::syntax::Location;
use crate::tui::action::{Action, Pane};
use crate::tui::canvas::Canvas;
use crate::tui::geometry::{BORDER_HEIGHT, BORDER_WIDTH, wrap_index};
use crate::tui::text::{create_dim_span, create_plain_span};
use crate::tui::view::View;
use datapath::DatapathTable;
use frame::FrameQueries;
use layout::{PaneAreas, PaneDemands};
use memory::PaneContext;
use memory_layout::MemoryPlacement;
use memory_panes::MemoryPanes;
use memory_state::CycleAccesses;
use ratatui::layout::{Rect, Size};
use ratatui::text::Span;
use source::SourcePane;

/// Minimum body height at which the Problems pane is shown even if there is no problem to report.
const MIN_HEIGHT_FOR_SUCCESS: u16 = 26;

pub struct DebugScreen {
    focused_pane: Pane,
    is_maximized: bool,
    source: SourcePane,
    memories: MemoryPanes,
    datapath_top_row: usize,
    /// The panes of the last unmaximized frame, in Tab order, and the areas of its memory panes.
    visible_panes: Vec<Pane>,
    memory_placement: MemoryPlacement,
}

impl Default for DebugScreen {
    fn default() -> Self {
        DebugScreen {
            focused_pane: Pane::Source,
            is_maximized: false,
            source: SourcePane::default(),
            memories: MemoryPanes::default(),
            datapath_top_row: 0,
            visible_panes: vec![Pane::Source, Pane::Datapath],
            memory_placement: MemoryPlacement::new(),
        }
    }
}

impl DebugScreen {
    /// Resets the selections after the cursor has moved. `stop_cell` is the cell that the stop selected.
    pub fn follow_cursor(&mut self, stop_cell: Option<Cell>) {
        self.source.clear_operand_selection();
        self.datapath_top_row = 0;
        if let Some(cell) = stop_cell {
            self.focused_pane = Pane::Source;
            self.memories.clear_selections(Some(cell.memory));
        }
    }

    pub fn focus_source(&mut self) {
        self.focused_pane = Pane::Source;
    }

    /// Shows `cell` in a numbered pane. Returns false if `pane_index` is out of range.
    pub fn pin_cell(&mut self, pane_index: usize, cell: Cell, value_type: Option<ValueType>) -> bool {
        self.memories.pin_cell(pane_index, cell, value_type)
    }

    /// The display type of the focused pane, if that is a memory pane.
    pub fn get_pane_type_mut(&mut self) -> Option<&mut Option<ValueType>> {
        let Pane::Memory(index) = self.focused_pane else { return None };
        Some(&mut self.memories.panes[index].value_type)
    }

    fn move_vertically(&mut self, view: &View, offset: i32) -> Option<Effect> {
        match self.focused_pane {
            Pane::Source => {
                let last_line = view.debuggee.source.line_count().max(1);
                return Some(Effect::SelectLine(
                    view.selected_line.saturating_add_signed(offset).clamp(1, last_line),
                ));
            }
            Pane::Problems => {
                let mut lines = view.debuggee.diagnostics.iter().map(|diagnostic| diagnostic.line);
                let line = if offset > 0 {
                    lines.find(|&line| line > view.selected_line)
                } else {
                    lines.rfind(|&line| line < view.selected_line)
                };
                return line.map(Effect::SelectLine);
            }
            Pane::Datapath => {
                self.datapath_top_row = self.datapath_top_row.saturating_add_signed(offset as isize)
            }
            Pane::Memory(index) => {
                let pane = &mut self.memories.panes[index];
                pane.move_selection(view, offset.saturating_mul(pane.column_count as i32));
            }
        }
        None
    }

    /// Jumps to the selected line if the cursor is on another line, or else runs `why` on the selected value.
    fn activate_selection(&self, view: &View) -> Effect {
        let is_at_cursor =
            view.debuggee.find_statement_at_line(view.selected_line) == view.session.position().statement;
        // A stop at the end of the program has no line, but still has a value to explain.
        let is_at_stop = view.session.selection().is_some()
            && view.get_cursor_line().is_none()
            && view.selected_line >= view.debuggee.source.line_count();
        if self.focused_pane == Pane::Problems
            || self.focused_pane == Pane::Source && !is_at_cursor && !is_at_stop
        {
            return Effect::from_command(NavigationCommand::Goto(JumpTarget::Line(view.selected_line)));
        }
        let location = self.get_selected_cell(view).map(|(cell, lanes)| Location::from_cell(cell, lanes));
        Effect::from_command(ProvenanceCommand::from_location(location))
    }

    fn compute_layout(&self, frame: &FrameQueries, area: Rect) -> PaneAreas {
        let view = frame.view;
        let problem_width = area.width - frame.measure_watches(area).0 - BORDER_WIDTH;
        let shows_problem = frame.problem.is_serious()
            || area.height >= MIN_HEIGHT_FOR_SUCCESS
            || self.focused_pane == Pane::Problems
            || !frame.watches.is_empty();
        let problem_height =
            if shows_problem { frame.problem.measure_height(view, problem_width.into()) } else { 0 };

        let source_size = self.source.measure_size(view, area.height);
        let demands = PaneDemands {
            source_min_width: source::measure_code_width(view),
            source_width: source_size.width,
            source_height: source_size.height,
            current_line_height: &|width| {
                source::measure_current_line_height(view, Size::new(width, area.height))
            },
            datapath_heights: &|width| {
                let table = DatapathTable::new(view, &frame.units, width);
                let typical_height = view.metrics.typical_datapath_height + BORDER_HEIGHT;
                (table.get_min_height(), table.get_full_height().max(typical_height))
            },
            registers_height: registers::measure_height(view),
            problems_height: problem_height.max(frame.measure_watches(area).1),
            memories: self.memories.list_demands(frame, self.focused_pane),
        };
        layout::compute_layout(demands, area, &self.memory_placement)
    }

    fn draw_pane(&mut self, frame: &FrameQueries, canvas: &mut Canvas, pane: Pane, area: Rect) {
        let view = frame.view;
        let is_focused = pane == self.focused_pane;
        canvas.on_click_or_wheel(area, Action::Pane(pane));
        if is_focused {
            canvas.layout.page_height = area.height.saturating_sub(BORDER_HEIGHT).into();
        }
        match pane {
            Pane::Source => self.source.draw(view, canvas, area, is_focused),
            Pane::Datapath => {
                let table = DatapathTable::new(view, &frame.units, area.width);
                table.draw(canvas, area, &mut self.datapath_top_row, is_focused);
            }
            Pane::Memory(pane_index) => {
                let context = PaneContext { view, accesses: &frame.accesses, pane_index, is_focused };
                self.memories.draw_pane(context, canvas, area);
            }
            Pane::Problems => {
                let (watch_width, _) = frame.measure_watches(area);
                let overlap = u16::from(canvas.has_shared_borders && watch_width > 0);
                frame.problem.draw(
                    view,
                    canvas,
                    Rect { width: area.width - watch_width + overlap, ..area },
                    is_focused,
                );
                if watch_width > 0 {
                    let watch_area = Rect { x: area.right() - watch_width, width: watch_width, ..area };
                    let inner = canvas.draw_pane(watch_area, "Watched", false);
                    canvas.draw_lines(inner, frame.watches.iter().cloned());
                }
            }
        }
    }
}

impl Component for DebugScreen {
    fn draw(&mut self, view: &View, canvas: &mut Canvas, area: Rect) {
        let frame = FrameQueries::new(view);
        if self.is_maximized {
            return self.draw_pane(&frame, canvas, self.focused_pane, area);
        }
        let areas = self.compute_layout(&frame, area);
        canvas.has_shared_borders = layout::has_shared_borders(area);
        let mut panes = vec![(Pane::Source, areas.source), (Pane::Datapath, areas.datapath)];
        panes.extend(
            areas
                .memory_under_source
                .iter()
                .chain(&areas.memories)
                .map(|&(index, area)| (Pane::Memory(index), area)),
        );
        panes.push((Pane::Problems, areas.problems));
        panes.retain(|(_, area)| !area.is_empty());
        self.visible_panes = panes.iter().map(|&(pane, _)| pane).collect();
        for (pane, pane_area) in panes {
            self.draw_pane(&frame, canvas, pane, pane_area);
            // A pane's title overlaps the bottom border of the pane above, so upper panes are drawn first.
            if pane == Pane::Datapath && !areas.registers.is_empty() {
                registers::draw_registers(view, &frame.accesses, canvas, areas.registers);
            }
        }
        canvas.has_shared_borders = false;
        self.memory_placement = areas.memories;
    }

    fn handle_action(&mut self, view: &View, action: Action) -> Vec<Effect> {
        match (action, self.focused_pane) {
            (Action::Pane(pane), _) => self.focused_pane = pane,
            (Action::NextPane(offset), pane) => {
                let index = self.visible_panes.iter().position(|&other| other == pane).unwrap_or(0);
                self.focused_pane = self.visible_panes[wrap_index(index, offset, self.visible_panes.len())];
            }
            (Action::Maximize, _) => self.is_maximized = !self.is_maximized,
            (Action::ToggleGenerator, _) if !self.source.toggle_generator(view) => {
                return vec![Effect::ShowStatus(
                    "this line has no readable generator; see --with and `#@loc`",
                )];
            }
            (Action::Escape, _) => {
                self.memories.clear_selections(None);
                self.focused_pane = Pane::Source;
                self.is_maximized = false;
                self.follow_cursor(None);
                return vec![Effect::ResetSelection];
            }
            (Action::SelectLine(line), _) => {
                self.focused_pane = Pane::Source;
                return vec![Effect::SelectLine(line)];
            }
            (Action::SelectCell { pane_index, cell_index }, _) => {
                self.focused_pane = Pane::Memory(pane_index);
                self.memories.panes[pane_index].selected_item = Some(cell_index);
            }
            (Action::Vertical(offset), _) => return self.move_vertically(view, offset).into_iter().collect(),
            (Action::Horizontal(offset), Pane::Source | Pane::Datapath) => {
                self.source.move_operand_selection(view, offset)
            }
            (Action::Horizontal(offset), Pane::Memory(index)) => {
                self.memories.panes[index].move_selection(view, offset)
            }
            (Action::Mode(offset), Pane::Memory(index)) => self.memories.panes[index].cycle_memory(offset),
            (Action::Mode(_), _) => {
                return vec![Effect::ShowStatus(
                    "m changes the memory of a memory pane; select one with Tab",
                )];
            }
            (Action::ListMoves, _) => {
                return vec![Effect::from_command(OptimizationCommand::ListMoves(Some(
                    self.source.choose_expression(view),
                )))];
            }
            (Action::Enter, Pane::Source)
                if let Some(moves) = view.moves
                    && view.find_move_target(view.selected_line).is_some() =>
            {
                return vec![Effect::from_command(OptimizationCommand::Move(
                    moves.expression,
                    view.selected_line,
                ))];
            }
            (Action::Enter, _) => return vec![self.activate_selection(view)],
            _ => {}
        }
        Vec::new()
    }

    fn format_status(&self, view: &View) -> Vec<Span<'static>> {
        let session = view.session;
        if let (Pane::Memory(index), Some((cell, lanes))) = (self.focused_pane, self.get_selected_cell(view))
        {
            let value_type = self.memories.panes[index].value_type.or(view.value_type);
            let mut lines = format_cell_value(session, cell, lanes, value_type).into_iter();
            return lines
                .next()
                .map(create_plain_span)
                .into_iter()
                .chain(lines.map(create_dim_span))
                .collect();
        }
        self.source.format_status(view)
    }

    fn get_selected_cell(&self, view: &View) -> Option<(Cell, Lanes)> {
        let accesses = CycleAccesses::new(view);
        if let Pane::Memory(index) = self.focused_pane {
            let pane = &self.memories.panes[index];
            return Some((pane.to_cell(view, pane.get_current_item(view, &accesses)), Lanes::ALL));
        }
        let (operand_span, _) = self.source.find_selected_operand(view)?;
        let access = accesses.iter().find(|access| access.span == operand_span)?;
        Some((access.cell, access.lanes | access.masked))
    }
}
