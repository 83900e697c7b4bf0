//! The left columns of the timeline: the cursor, breakpoints and errors, the line, the time and clock regions.

use super::scale::{TimeScale, Viewport};
use crate::analysis::ClockRegion;
use crate::check;
use crate::debug::{Position, Stride};
use crate::isa::Cycle;
use crate::tui::action::Action;
use crate::tui::canvas::Canvas;
use crate::tui::geometry::get_row_area;
use crate::tui::text::{create_dim_span, create_plain_span, create_span, pad_text};
use crate::tui::theme;
use crate::tui::view::View;
use ratatui::layout::Rect;
use ratatui::text::Span;
use std::ops::Range;
use unicode_width::UnicodeWidthStr;

/// Maximum nesting depth of the clock regions that are drawn with a bracket.
const MAX_DEPTH: usize = 4;

/// `area` is the table's body, with two heading rows above it. Returns the width used.
pub fn draw_gutter(view: &View, viewport: &Viewport, canvas: &mut Canvas, area: Rect) -> u16 {
    let (program, Viewport { scale, rows, .. }) = (&view.debuggee.program, viewport);
    let line_width = view.debuggee.source.line_count().to_string().len().max("end".len());
    let time_width = rows[rows.len() - 1].to_time(program).0.to_string().len().max(3);
    let regions = RegionBrackets::new(view, usize::from(area.width / 14) + 1);
    let heading = format!("{:>1$} {2:>time_width$}", "line", line_width + 2, "t");
    let width = (heading.len() + regions.get_width()) as u16;
    canvas.draw_line(Rect { y: area.y - 2, height: 1, ..area }, 0, create_dim_span(heading));
    let [cursor_row, selected_row] =
        [view.session.position(), viewport.selected].map(|position| scale.offset_row(program, position, 0));
    for (row, &position) in rows.iter().enumerate() {
        let next_row = Some(scale.offset_row(program, position, 1)).filter(|&next| next > position);
        let row_end = next_row.unwrap_or(Position::from_program_end(program));
        let line = position.get_line(program);
        let is_continuation =
            *scale == TimeScale::Single(Stride::Cycle) && position.cycle != Cycle::FIRST && row > 0;
        let (mark, label) = match (line, scale) {
            _ if is_continuation => (create_plain_span(" "), String::new()),
            (None, _) => (create_plain_span(" "), "end".to_owned()),
            (Some(line), TimeScale::Single(_)) => (format_line_mark(view, line..line + 1), line.to_string()),
            (Some(line), TimeScale::Steps(_)) => (
                format_line_mark(view, line..row_end.get_line(program).unwrap_or(u32::MAX)),
                line.to_string(),
            ),
        };
        let style = theme::get_row_style(position == cursor_row, position == selected_row);
        let spans = vec![
            create_span(if position == cursor_row { "▶" } else { " " }, theme::ACCENT.bold()),
            mark,
            create_span(format!("{label:>line_width$}"), style.unwrap_or(theme::PLAIN)),
            create_span(
                format!(" {:>time_width$}", position.to_time(program).0),
                style.unwrap_or(theme::DIM),
            ),
            create_plain_span(" "),
            regions.format_row(position..row_end, row == 0),
        ];
        canvas.draw_line(area, row, spans);
        if let Some(line) = line {
            canvas.add_click_target(Rect { width: 2, ..get_row_area(area, row) }, Action::BreakAt(line));
        }
    }
    width
}

/// Formats the gutter marker for a breakpoint in `lines`, or else for the first error in `lines`.
fn format_line_mark(view: &View, lines: Range<u32>) -> Span<'static> {
    let breakpoints = view.session.breakpoints().iter().filter(|breakpoint| breakpoint.is_enabled);
    if breakpoints.flat_map(|breakpoint| breakpoint.get_lines()).any(|line| lines.contains(line)) {
        return create_span("●", theme::BREAKPOINT);
    }
    let diagnostics = &view.debuggee.diagnostics;
    let [start, end] =
        [lines.start, lines.end].map(|line| diagnostics.partition_point(|diagnostic| diagnostic.line < line));
    match diagnostics[start..end.max(start)].iter().find(|diagnostic| diagnostic.is_error()) {
        Some(error) if check::is_hazard(error) => create_span("!", theme::HAZARD.bold()),
        Some(_) => create_span("✗", theme::ERROR),
        None => create_plain_span(" "),
    }
}

struct RegionBrackets<'a> {
    /// The non-empty clock regions of each nesting depth, in program order.
    regions_by_depth: Vec<Vec<&'a ClockRegion>>,
    name_width: usize,
}

impl<'a> RegionBrackets<'a> {
    fn new(view: &View<'a>, max_name_width: usize) -> Self {
        let mut regions_by_depth = vec![Vec::new(); MAX_DEPTH];
        let mut name_width = 0;
        for region in &view.debuggee.profile.regions {
            if region.depth < MAX_DEPTH && !region.statements.is_empty() {
                regions_by_depth[region.depth].push(region);
                name_width = name_width.max(region.name.width().min(max_name_width));
            }
        }
        regions_by_depth.retain(|regions| !regions.is_empty());
        RegionBrackets { regions_by_depth, name_width }
    }

    fn get_width(&self) -> usize {
        if self.regions_by_depth.is_empty() { 0 } else { self.regions_by_depth.len() + self.name_width + 1 }
    }

    /// Formats the brackets of `row`. A region's name is shown where it begins, and if `is_first_row`.
    fn format_row(&self, row: Range<Position>, is_first_row: bool) -> Span<'static> {
        let get_start = |region: &ClockRegion| Position::from_statement_start(region.statements.start);
        let get_end = |region: &ClockRegion| Position::from_statement_start(region.statements.end);
        let mut brackets = String::new();
        let mut name = "";
        for regions in &self.regions_by_depth {
            let begun = &regions[..regions.partition_point(|region| get_start(region) < row.end)];
            let Some(region) = begun.last().filter(|region| get_end(region) > row.start) else {
                brackets.push(' ');
                continue;
            };
            let (begins, ends) = (get_start(region) >= row.start, get_end(region) <= row.end);
            brackets.push(match (begins, ends) {
                (true, true) => '╶',
                (true, false) => '╭',
                (false, true) => '╰',
                (false, false) => '│',
            });
            // If two regions begin in the same row, the outer region's name is shown.
            if begins && name.is_empty() || is_first_row && !begins {
                name = &region.name;
            }
        }
        create_span(brackets + &pad_text(name, self.name_width), theme::CLOCK)
    }
}
