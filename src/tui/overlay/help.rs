//! The text of the help overlay.

use crate::console::{Screen, format_help_lines};
use crate::tui::keys::BINDINGS;
use crate::tui::text::{create_dim_span, create_plain_span, create_span, pad_text, wrap_paragraph};
use crate::tui::theme;
use ratatui::text::{Line, Span};

const KEY_WIDTH: usize = 15;
/// Width of one column of keys and descriptions. A wide terminal shows several columns.
const COLUMN_WIDTH: usize = 78;

pub fn format_help(screen: Screen, width: usize) -> Vec<Line<'static>> {
    let format_heading = |text: &str| Line::from(create_span(text, theme::BOLD));
    let description_width = COLUMN_WIDTH.min(width) - KEY_WIDTH;
    let keys: Vec<[Span; 2]> = (BINDINGS.iter().filter(|binding| binding.is_active_on(screen)))
        .map(|binding| {
            let keys = create_span(pad_text(&binding.format_keys(), KEY_WIDTH), theme::ACCENT);
            [keys, create_plain_span(pad_text(binding.help, description_width))]
        })
        .collect();
    let row_count = keys.len().div_ceil((width / COLUMN_WIDTH).max(1));
    let mut lines = vec![format_heading(&format!("Keys on the {} screen", screen.get_name()))];
    lines.extend(
        (0..row_count)
            .map(|row| keys.iter().skip(row).step_by(row_count).flatten().cloned().collect::<Line>()),
    );
    lines.extend([
        Line::default(),
        format_heading("Marks"),
        Line::from(vec![
            create_span("R read  ", theme::READ),
            create_span("W written  ", theme::WRITTEN),
            create_span("⊘ masked off  ", theme::MASK),
            create_span("~ in flight  ", theme::IN_FLIGHT),
            create_span("╭w ╰! hazard  ", theme::HAZARD),
            create_dim_span("0 never written"),
        ]),
        Line::from(vec![
            create_span("✓ right  ", theme::SUCCESS),
            create_span("≠ wrong, with the expected value  ", theme::ERROR),
            create_plain_span("≈ rounded to fit  … truncated"),
        ]),
        Line::from("Units: A ALU  M MAU  X matrix  1 L1BM  2 L2BM  V MV"),
        Line::default(),
        format_heading("Commands, after :"),
    ]);
    lines.extend(format_help_lines().iter().flat_map(|line| wrap_paragraph(line, theme::PLAIN, width)));
    lines
}
