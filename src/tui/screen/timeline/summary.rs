//! The panes beside the timeline: the utilization of each resource, and the constraints on the selected line.

use super::columns::format_utilization;
use super::overview::format_bar;
use crate::analysis::{self, ClockRegion, TimedDependency};
use crate::console::Zoom;
use crate::debug::{Position, Resource};
use crate::format::{format_merge_obstacle, format_nop_usage};
use crate::isa::StatementKind;
use crate::source::format_count;
use crate::tui::canvas::Canvas;
use crate::tui::geometry::BORDER_HEIGHT;
use crate::tui::text::{create_dim_span, create_plain_span, create_span, pad_text, wrap_with_marker};
use crate::tui::theme;
use crate::tui::view::View;
use itertools::Itertools;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

/// Maximum number of clock regions in the Busy pane.
const MAX_REGION_COUNT: usize = 16;

/// A note about a scheduling constraint, as (marker symbol, message).
type ConstraintNote = (Span<'static>, String);

pub fn measure_utilization_height(view: &View) -> u16 {
    let region_count = view.debuggee.profile.regions.len().min(MAX_REGION_COUNT);
    (Resource::ALL.len() + region_count + usize::from(region_count > 0)) as u16 + BORDER_HEIGHT
}

pub fn draw_utilization(view: &View, canvas: &mut Canvas, area: Rect, selected: Position) {
    let step_count = view.debuggee.program.score().steps;
    let title = vec![
        create_plain_span("Busy"),
        create_dim_span(format!(" · of {}", format_count(step_count, "step"))),
    ];
    let inner = canvas.draw_pane(area, title, false);
    let mut lines = Vec::new();
    for resource in Resource::ALL {
        let busy_count = view.debuggee.utilization().get_total(resource);
        let text =
            format!("{:<6} {busy_count:>6} {:>5} ", resource.get_name(), format_utilization(view, resource));
        let bar =
            format_bar(resource, busy_count, step_count, inner.width.saturating_sub(text.width() as u16));
        lines.push(Line::from(vec![
            create_span(text, if busy_count > 0 { theme::PLAIN } else { theme::DIM }),
            bar,
        ]));
    }
    let regions = &view.debuggee.profile.regions;
    if !regions.is_empty() {
        lines.push(Line::default());
    }
    let begun_count = regions.partition_point(|region| region.statements.start <= selected.statement);
    let first =
        begun_count.saturating_sub(MAX_REGION_COUNT / 2).min(regions.len().saturating_sub(MAX_REGION_COUNT));
    let region_lines = regions[first..].iter().map(|region| {
        let name = format!("{}{}", "  ".repeat(region.depth), region.name);
        let style =
            if region.statements.contains(&selected.statement) { theme::CLOCK.bold() } else { theme::PLAIN };
        let name = create_span(pad_text(&name, usize::from(inner.width).saturating_sub(18)), style);
        Line::from(vec![
            name,
            create_plain_span(format!("{:>11}", region.cost.count_cycles())),
            create_dim_span(" cycles"),
        ])
    });
    canvas.draw_lines(inner, lines.into_iter().chain(region_lines));
}

/// Draws the dependences, the merge obstacles and the clock regions of the `selected` statement.
pub fn draw_constraints(view: &View, canvas: &mut Canvas, area: Rect, selected: Position, zoom: Zoom) {
    let (debuggee, index) = (view.debuggee, selected.statement);
    let Some(statement) = debuggee.get_statement(index) else {
        let inner = canvas.draw_pane(area, "End", false);
        return canvas.draw_line(
            inner,
            0,
            create_dim_span("↑ selects a line, to show its dependences and merge obstacles."),
        );
    };
    let mut dependencies = analysis::find_dependencies(&debuggee.program, index..index + 1);
    dependencies.retain(|dependency| zoom != Zoom::Detail || dependency.read.1 == selected.cycle);
    dependencies.sort_by_key(|dependency| (dependency.memory, dependency.write.0, dependency.slack));
    dependencies.dedup_by_key(|dependency| (dependency.memory, dependency.write.0));
    dependencies.sort_by_key(|dependency| dependency.slack);
    let mut notes: Vec<ConstraintNote> =
        dependencies.iter().map(|dependency| describe_dependency(view, dependency)).collect();

    // Hazards, or else the tightest dependence, come before the merge obstacles.
    let critical_count =
        dependencies.partition_point(|dependency| dependency.slack < 0).max(1).min(notes.len());
    let line_note = match debuggee.nop_report.get_usage(index) {
        Some(usage) if matches!(statement.kind, StatementKind::Nop { .. }) => {
            Some((create_dim_span("·"), format_nop_usage(&debuggee.source, usage)))
        }
        _ => describe_merge(view, index),
    };
    notes.splice(critical_count..critical_count, line_note);

    let regions = debuggee.profile.regions.iter().rev().filter(|region| region.statements.contains(&index));
    let region_index = if zoom == Zoom::Whole { 0 } else { notes.len() };
    notes.splice(region_index..region_index, regions.map(describe_region));

    let inner = canvas.draw_pane(area, format!("Line {}", statement.line), false);
    let wrap_note =
        |(marker, text): ConstraintNote| wrap_with_marker(marker, &text, theme::PLAIN, inner.width.into());
    canvas.draw_lines(inner, notes.into_iter().flat_map(wrap_note));
}

fn describe_merge(view: &View, index: usize) -> Option<ConstraintNote> {
    let debuggee = view.debuggee;
    let next_line = debuggee.get_statement(index + 1)?.line;
    let obstacles = analysis::find_merge_obstacles(&debuggee.source, &debuggee.program, index);
    Some(if obstacles.is_empty() {
        (create_span("↓", theme::SUCCESS), format!("can be merged with line {next_line}"))
    } else {
        (
            create_dim_span("≠"),
            format!(
                "cannot be merged with line {next_line}: {}",
                obstacles.iter().map(|obstacle| format_merge_obstacle(&debuggee.source, obstacle)).join("; ")
            ),
        )
    })
}

fn describe_dependency(view: &View, dependency: &TimedDependency) -> ConstraintNote {
    let TimedDependency { memory, address, write, read, slack, .. } = *dependency;
    let statements = view.debuggee.program.statements();
    let [write_time, read_time] = [write, read].map(|(index, cycle)| statements[index].step.to_time(cycle));
    let write_line = statements[write.0].line;
    let location = address.map_or(memory.to_string(), |address| format!("{memory}[{address}]"));
    let cycles = format_count(slack.unsigned_abs(), "cycle");
    let (marker, timing) = match slack {
        ..0 => (create_span("!", theme::HAZARD.bold()), format!("{cycles} too early")),
        0 => (create_span("R", theme::READ), "just in time".to_owned()),
        _ => (create_span("R", theme::READ), format!("{cycles} to spare")),
    };
    (marker, format!("{location} at t={read_time}, written by line {write_line} at t={write_time}: {timing}"))
}

fn describe_region(ClockRegion { name, cost, .. }: &ClockRegion) -> ConstraintNote {
    let mut text =
        format!("{name}: {}, {}", format_count(cost.count_cycles(), "cycle"), format_count(cost.nops, "nop"));
    if cost.min_mv_cycles > 0 {
        text += &format!("; its MV statements need at least {}", format_count(cost.min_mv_cycles, "cycle"));
    }
    (create_span("╭", theme::CLOCK), text)
}
