//! The text of the Board screen: the legend and the status line.

use super::board_view::BoardView;
use crate::console::BoardMode;
use crate::debug::{LegendEntry, MapClass};
use crate::format::format_pe_set;
use crate::format::{self, format_pe_map_note, format_transfer, format_transfer_word};
use crate::isa::Scope;
use crate::source::format_list;
use crate::tui::text::{create_dim_span, create_plain_span, create_span, wrap_with_marker};
use crate::tui::theme;
use crate::tui::widget::legend::{format_legend, format_legend_key};
use ratatui::text::{Line, Span};

const MAX_NAMED_UNITS: usize = 6;

/// Whether the legend of `board` is a numeric scale, whose levels have no individual labels.
fn is_scale(board: &BoardView) -> bool {
    board.map.legend.iter().any(LegendEntry::is_scale)
}

/// Lists the units of `class` by name, or summarizes the set of units if it is large.
fn describe_units(board: &BoardView, class: MapClass) -> String {
    let (pes, level) = (board.map.find_pes(class), board.map.level);
    if (1..=MAX_NAMED_UNITS * level.pe_count()).contains(&pes.count()) {
        let units = Scope::BOARD.iter_units(level).filter(|&pe| pes.contains(pe));
        return format_list(units.map(|pe| Scope::from_unit(pe, level)));
    }
    format_pe_set(&pes, level)
}

/// A one-line summary of the legend, for a terminal too small for the Legend pane.
pub fn format_headline(board: &BoardView) -> Vec<Span<'static>> {
    let map = &board.map;
    if let (BoardMode::Transfer, Some(transfer)) = (&board.mode, map.transfers.first()) {
        return vec![create_plain_span(format_transfer(transfer))];
    }
    match format::format_legend(&map.legend).first().filter(|_| !is_scale(board)) {
        Some((class, label)) => {
            vec![
                format_legend_key(board.view, *class),
                create_plain_span(format!(" {label}: {}", describe_units(board, *class))),
            ]
        }
        None => format_pe_map_note(board.view.session, map).iter().map(create_plain_span).collect(),
    }
}

pub fn format_legend_pane(board: &BoardView, width: usize) -> Vec<Line<'static>> {
    let (view, map) = (board.view, &board.map);
    let wrap_item = |marker, text: &str| wrap_with_marker(marker, text, theme::PLAIN, width);
    let mut lines = Vec::new();
    if is_scale(board) || board.mode == BoardMode::Transfer && !map.legend.is_empty() {
        lines.push(format_legend(view, &format::format_legend(&map.legend)).into());
    } else {
        for (class, label) in &format::format_legend(&map.legend) {
            let is_remainder = *class == MapClass::Blank && map.legend.len() > 1;
            let units = if is_remainder { "the rest".to_owned() } else { describe_units(board, *class) };
            lines.extend(wrap_item(format_legend_key(view, *class), &format!("{label}: {units}")));
        }
    }
    lines.extend(
        format_pe_map_note(view.session, map).iter().flat_map(|note| wrap_item(create_dim_span("·"), note)),
    );
    for transfer in &map.transfers {
        lines.extend(wrap_item(create_span("→", theme::READ), &format_transfer(transfer)));
        lines.extend(wrap_item(create_plain_span("◆"), &format_transfer_word(transfer, board.get_focus())));
    }
    lines
}

/// Formats the status line, which describes the focused PE of `board`.
pub fn format_status(board: &BoardView) -> Span<'static> {
    let focus = board.get_focus();
    if let Some(output) = &board.output {
        let Some((stats, (element, bits))) = output.get_pe_stats(focus).zip(board.find_output(focus)) else {
            return create_dim_span(format!("{focus} holds no output"));
        };
        let mut text = format!(
            "{} of {} wrong here: {} at {} is {}",
            stats.mismatch_count,
            stats.element_count,
            element.format_label(),
            element.format_location(),
            element.dtype().format_lane(bits)
        );
        if stats.mismatch_count > 0 {
            text += &format!(", not {}", element.format_value().unwrap_or_default());
        }
        return create_plain_span(text);
    }
    if let (BoardMode::Transfer, Some(transfer)) = (&board.mode, board.map.transfers.first()) {
        return create_plain_span(format_transfer_word(transfer, focus));
    }
    let value = board.map.probe.sample;
    create_plain_span(format!("{}{} = {value}", value.format_location(), value.cell.get_scope()))
}
