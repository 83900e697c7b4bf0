//! The zoomed-out timeline: a row for each range of steps, with a utilization bar for each resource.

use super::columns::Columns;
use crate::debug::{Position, Resource};
use crate::isa::{Cycle, Step, Unit};
use crate::tui::canvas::Canvas;
use crate::tui::text::{create_dim_span, create_span};
use crate::tui::theme;
use crate::tui::view::View;
use ratatui::text::Span;

pub fn draw_overview(
    view: &View,
    canvas: &mut Canvas,
    columns: &Columns,
    steps_per_row: u64,
    rows: &[Position],
) {
    let program = &view.debuggee.program;
    for (row, position) in rows.iter().enumerate() {
        let first_step = position.to_time(program).get_step().0;
        let end = Position::from_time(program, Step(first_step + steps_per_row).to_time(Cycle::FIRST));
        let step_count = steps_per_row.min(program.score().steps - first_step).max(1);
        for (resource, column) in columns.resources {
            let busy_count = view
                .debuggee
                .utilization()
                .count_busy_statements(resource, position.statement..end.statement);
            let cell = match resource {
                // MV statements take no steps, so their count is shown instead of a utilization bar.
                Resource::Unit(Unit::Mv) if busy_count > 0 => {
                    create_span(format!("×{busy_count}"), theme::ACCENT)
                }
                _ => format_bar(resource, busy_count, step_count, column.width),
            };
            canvas.draw_line(column, row, cell);
        }
        columns.draw_code(view, canvas, row, position.statement);
    }
}

pub fn format_overview_legend() -> Vec<Span<'static>> {
    vec![create_span("█▌", theme::ACCENT), create_dim_span(" the share of them that use a unit or a port")]
}

/// Formats `busy_count / step_count` as a bar in `width` columns, rounded up so that any use is visible.
pub fn format_bar(resource: Resource, busy_count: u64, step_count: u64, width: u16) -> Span<'static> {
    let eighths = (busy_count.min(step_count) * 8 * u64::from(width)).div_ceil(step_count.max(1)) as usize;
    let text = "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8];
    create_span(text, if matches!(resource, Resource::Unit(_)) { theme::ACCENT } else { theme::READ })
}
