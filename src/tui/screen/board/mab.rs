//! The focused MAB: the reads and writes of its four PEs in this cycle, and their memories side by side.

use super::board_view::BoardView;
use super::l1b::draw_pe_headings;
use crate::debug::{ResolvedAccess, Value, list_accesses_in_pe, read_value_in_cycle};
use crate::isa::{Cell, Direction, Lanes, Level, Pe};
use crate::tui::action::Action;
use crate::tui::canvas::Canvas;
use crate::tui::text::{create_dim_span, create_span, fit_value};
use crate::tui::theme;
use crate::tui::view::View;
use ratatui::layout::Rect;
use ratatui::text::Span;

const LABEL_WIDTH: u16 = "W $aluf[0]".len() as u16;

/// A table row, as (label, value of each of the MAB's four PEs).
type ValueRow = (Span<'static>, [Span<'static>; 4]);

pub fn draw_mab(board: &BoardView, canvas: &mut Canvas, area: Rect) {
    let focus = board.get_focus();
    let columns = draw_pe_headings(canvas, area, LABEL_WIDTH, focus);
    let pes: [Pe; 4] = std::array::from_fn(|position| focus.with_coordinate(Level::Pe, position));
    let width = usize::from(columns[0].width);
    let mut rows = Vec::new();
    if board.output.is_none() {
        rows.extend(format_accesses(board.view, pes, Direction::Read, width));
        rows.extend(format_accesses(board.view, pes, Direction::Write, width));
        let max_row_count = usize::from(area.height / 2).max(1);
        if rows.len() > max_row_count {
            let hidden_count = rows.drain(max_row_count - 1..).count();
            rows.push((create_dim_span(format!("… {hidden_count} more")), Default::default()));
        }
    }
    if !rows.is_empty() {
        rows.push(ValueRow::default());
    }
    let (first_cell, _) = board.get_selected_cell();
    let cell_count = usize::from(area.height).saturating_sub(rows.len() + 1) as u32;
    for offset in 0..cell_count.min(first_cell.memory.cell_count()) {
        let get_cell = |pe| Cell::new(first_cell.memory, pe, first_cell.index + offset);
        let values = pes.map(|pe| {
            let value = format_cell(board, get_cell(pe), width);
            if offset == 0 && pe == focus { value.patch_style(theme::SELECTED) } else { value }
        });
        rows.push((create_dim_span(format!("  {}", get_cell(focus).format_operand(Lanes::ALL))), values));
    }
    for (row, (label, values)) in rows.into_iter().enumerate() {
        canvas.draw_line(Rect { width: LABEL_WIDTH, ..area }, row + 1, label);
        columns.into_iter().zip(values).for_each(|(column, value)| canvas.draw_line(column, row + 1, value));
    }
    columns
        .into_iter()
        .zip(pes)
        .for_each(|(column, pe)| canvas.add_click_target(column, Action::Select(pe.index())));
}

/// The value of `cell` at the end of the run if the outputs are shown, and otherwise at the cursor.
fn format_cell(board: &BoardView, cell: Cell, width: usize) -> Span<'static> {
    let (view, probe) = (board.view, board.map.probe);
    let run_end =
        view.session.outcome().zip(view.debuggee.testcase.as_ref()).filter(|_| board.output.is_some());
    let Some((outcome, testcase)) = run_end else {
        let value =
            probe.with_offset(cell.index.wrapping_sub(probe.sample.cell.index) as i32).read_value(cell.pe);
        return create_span(
            fit_value(&value, width),
            if value.word == 0 { theme::DIM } else { theme::PLAIN },
        );
    };
    let word = outcome.board.read_cell(cell);
    let (mark, style) = match testcase.find_outputs_at(cell).map(|output| output.is_match(word)).min() {
        Some(true) => ('✓', theme::SUCCESS),
        Some(false) => ('✗', theme::ERROR),
        None => (' ', theme::DIM),
    };
    let value_type = view.value_type.unwrap_or(testcase.output().dtype().to_value_type());
    let value = Value { cell, lanes: Lanes::ALL, word, value_type };
    create_span(format!("{mark} {}", fit_value(&value, width.saturating_sub(2))), style)
}

/// Formats one row per location in `pes` that the current cycle accesses in `direction`.
fn format_accesses(view: &View, pes: [Pe; 4], direction: Direction, width: usize) -> Vec<ValueRow> {
    let session = view.session;
    let (letter, style, board) = match direction {
        Direction::Read => ('R', theme::READ, &session.cursor().before_step),
        Direction::Write => ('W', theme::WRITTEN, &session.cursor().after_cycle),
    };
    let accesses_by_pe = pes.map(|pe| {
        let mut accesses = list_accesses_in_pe(session, pe, direction);
        accesses.retain(|access| {
            let memory = access.cell.memory;
            memory.owner() == Level::Pe && (direction == Direction::Read || memory.is_stored_by_cycle())
        });
        accesses
    });
    let format_row = |(index, sample): (usize, &ResolvedAccess)| {
        let sample_value = read_value_in_cycle(
            session,
            sample.cell,
            sample.lanes | sample.masked,
            view.value_type,
            direction,
        );
        let values = accesses_by_pe.each_ref().map(|accesses| match accesses.get(index) {
            None => Span::default(),
            Some(access) if access.lanes.is_empty() => create_span("⊘ masked off", theme::MASK),
            Some(&ResolvedAccess { cell, lanes, masked, .. }) => {
                let value =
                    Value { cell, lanes: lanes | masked, word: board.read_cell(cell), ..sample_value };
                // A computed address can differ among the PEs.
                let prefix = if cell.index == sample.cell.index {
                    String::new()
                } else {
                    value.format_location() + " "
                };
                create_span(
                    format!("{prefix}{}", fit_value(&value, width.saturating_sub(prefix.len()))),
                    style,
                )
            }
        });
        (create_span(format!("{letter} {}", sample_value.format_location()), style), values)
    };
    accesses_by_pe[session.focus().get_coordinate(Level::Pe)].iter().enumerate().map(format_row).collect()
}
