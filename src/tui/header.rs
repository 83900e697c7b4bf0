//! The two rows above every screen: the position and the verdict, then the tabs and the position bar.

use super::action::Action;
use super::canvas::Canvas;
use super::geometry::get_row_area;
use super::playback::Playback;
use super::text::{create_dim_span, create_plain_span, create_span, measure_spans, truncate_text};
use super::theme;
use super::view::View;
use crate::check;
use crate::console::Screen;
use crate::debug::{Position, RunVerdict};
use crate::isa::Time;
use crate::judge::Outcome;
use crate::source::{FileLine, Severity, escape_controls, format_count};
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

pub const HEIGHT: u16 = 2;
/// Minimum terminal width at which the header fields have wide separators.
const MIN_SPACIOUS_WIDTH: u16 = 100;
/// Minimum column count for a truncated file name. With fewer columns, the name is omitted.
const MIN_NAME_WIDTH: usize = 6;
const PROGRESS_BAR_WIDTH: usize = 8;

pub fn draw_header(view: &View, canvas: &mut Canvas, area: Rect, active_screen: Screen, playback: &Playback) {
    draw_summary(view, canvas, get_row_area(area, 0), playback);
    let tab_row = get_row_area(area, 1);
    let tabs_width = draw_tabs(canvas, tab_row, active_screen);
    let bar_area = Rect { x: tabs_width + 2, width: area.width - tabs_width - 3, ..tab_row };
    draw_position_bar(view, canvas, bar_area, playback.is_playing());
}

/// Returns the file name of `path` without its directory.
fn get_base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

fn draw_summary(view: &View, canvas: &mut Canvas, area: Rect, playback: &Playback) {
    let (source, position) = (&view.debuggee.source, view.session.position());
    let is_spacious = area.width >= MIN_SPACIOUS_WIDTH;
    let (gap, separator) = if is_spacious { ("   ", " · ") } else { ("  ", " ") };
    let time = position.to_time(&view.debuggee.program);
    let (name, position_text) = match view.get_cursor_line().map(|line| source.locate_line(line)) {
        Some(FileLine { name, line }) => {
            (name, format!("line {line}{separator}cycle {}{separator}t={time}", position.cycle))
        }
        None => (source.name(), format!("end{separator}t={time}")),
    };
    let mut left = vec![
        create_plain_span(" "),
        create_span(position_text, theme::BOLD),
        create_plain_span(gap),
        create_dim_span(if is_spacious { "PE " } else { "" }),
        create_plain_span(view.session.focus().to_string()),
    ];
    let mut right: Vec<Span> =
        list_badges(view, playback).into_iter().flat_map(|badge| [create_plain_span("  "), badge]).collect();
    right.push(create_plain_span(" "));

    let name = escape_controls(get_base_name(name));
    let available_width =
        usize::from(area.width).saturating_sub(measure_spans(&left) + measure_spans(&right) + gap.len());
    if available_width >= MIN_NAME_WIDTH {
        left.splice(1..1, [create_plain_span(truncate_text(&name, available_width)), create_plain_span(gap)]);
    }
    if available_width >= name.width() + "vsmdb  ".len() {
        left.insert(1, create_span("vsmdb  ", theme::ACCENT.bold()));
    }
    let left_width = area.width.saturating_sub(measure_spans(&right) as u16);
    canvas.draw_line(area, 0, Line::from(right).right_aligned());
    canvas.draw_line(Rect { width: left_width, ..area }, 0, left);
}

/// The status badges: playback, diagnostic counts, verdict and score.
fn list_badges(view: &View, playback: &Playback) -> Vec<Span<'static>> {
    let (session, debuggee) = (view.session, view.debuggee);
    let diagnostics = debuggee.diagnostics.iter();
    let hazard_count = diagnostics
        .clone()
        .filter(|diagnostic| diagnostic.is_error() && check::is_hazard(diagnostic))
        .count() as u64;
    let other_error_count = debuggee.error_count().saturating_sub(hazard_count);
    let warning_count =
        diagnostics.filter(|diagnostic| diagnostic.severity == Severity::Warning).count() as u64;
    let mut badges = Vec::new();
    if playback.is_playing() {
        badges.push(create_span(format!("▶ {}/s", playback.speed()), theme::ACCENT));
    }
    if session.stale_reason().is_some() {
        badges.push(create_span("✗ stale", theme::ERROR.bold()));
    }
    if !debuggee.patches.is_empty() {
        badges.push(create_span("✎ edited", theme::MASK));
    }
    if other_error_count > 0 {
        badges.push(create_span(format!("✗ {}", format_count(other_error_count, "error")), theme::ERROR));
    }
    if hazard_count > 0 {
        badges.push(create_span(format!("✗ {}", format_count(hazard_count, "hazard")), theme::HAZARD));
    }
    if warning_count > 0 && debuggee.error_count() == 0 {
        badges.push(create_span(format!("! {}", format_count(warning_count, "warning")), theme::IN_FLIGHT));
    }
    if let Some(outcome) = session.outcome() {
        if let Some(halt) = outcome.halt {
            badges.push(create_span(if halt.is_abort() { "✗ aborts" } else { "! stalls" }, theme::ERROR));
        }
        if outcome.board.inexact().is_some() {
            badges.push(create_span("≈ hbfe", theme::IN_FLIGHT));
        }
        // The judge reads the outputs of a run that stalls, but not of one that aborts or cannot start.
        let is_stalled = outcome.halt.is_some_and(|halt| !halt.is_abort());
        let verdict = session.get_verdict().filter(|verdict| verdict.halt_line.is_none() || is_stalled);
        badges.extend(verdict.as_ref().map(format_verdict_badge));
    } else {
        badges.push(create_span(format_progress(session.get_run_progress()), theme::ACCENT));
    }
    badges.push(create_plain_span(format!("score {}", debuggee.program.score().total())));
    badges
}

fn format_verdict_badge(verdict: &RunVerdict) -> Span<'static> {
    let RunVerdict { mismatch_count, output_count, .. } = verdict;
    match verdict.outcome {
        _ if verdict.suffix_abort.is_some() => create_span("✗ suffix aborts", theme::ERROR),
        _ if *mismatch_count > 0 => {
            create_span(format!("✗ {mismatch_count} of {output_count} wrong"), theme::ERROR)
        }
        Outcome::Accepted => create_span(format!("✓ all {output_count} right"), theme::SUCCESS),
        // The judge would not accept this run, so its outputs get no check mark.
        _ => create_dim_span(format!("all {output_count} right")),
    }
}

/// Formats the progress of the run. `fraction` is in the range 0 to 1.
fn format_progress(fraction: f64) -> String {
    let filled_width = ((fraction * PROGRESS_BAR_WIDTH as f64) as usize).min(PROGRESS_BAR_WIDTH);
    let bar = "█".repeat(filled_width) + &"░".repeat(PROGRESS_BAR_WIDTH - filled_width);
    format!("running {bar} {:.0}%", fraction * 100.0)
}

/// Draws a tab for each screen. Returns the width used, in columns.
fn draw_tabs(canvas: &mut Canvas, area: Rect, active_screen: Screen) -> u16 {
    let mut x = area.x;
    for (index, screen) in Screen::ALL.into_iter().enumerate() {
        let (key_style, name_style) = if screen == active_screen {
            (theme::ACCENT.reversed().bold(), theme::ACCENT.reversed().bold())
        } else {
            (theme::ACCENT, theme::DIM)
        };
        let label = vec![
            create_span(format!(" {} ", index + 1), key_style),
            create_span(format!("{} ", screen.get_name()), name_style),
        ];
        let tab = Rect { x, width: measure_spans(&label) as u16, ..area };
        canvas.draw_line(tab, 0, label);
        canvas.add_click_target(tab, Action::Screen(screen));
        x = tab.right();
    }
    x
}

/// Draws the run as a horizontal bar with marks for the errors, the breakpoints and the cursor.
fn draw_position_bar(view: &View, canvas: &mut Canvas, area: Rect, is_playing: bool) {
    let (debuggee, program) = (view.debuggee, &view.debuggee.program);
    let last_column = u128::from(area.width - 1);
    let end_time = u128::from(Position::from_program_end(program).to_time(program).0.max(1));
    let get_column =
        |position: Position| (u128::from(position.to_time(program).0) * last_column / end_time) as usize;
    let get_line_column =
        |line| get_column(Position::from_statement_start(debuggee.find_statement_at_line(line)));
    let cursor_column = get_column(view.session.position());
    let mut cells = vec![create_dim_span("─"); area.width.into()];
    cells[..cursor_column].fill(create_span("━", theme::ACCENT));
    for error in debuggee.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()) {
        cells[get_line_column(error.line)] = if check::is_hazard(error) {
            create_span("!", theme::HAZARD.bold())
        } else {
            create_span("✗", theme::ERROR)
        };
    }
    for &line in view
        .session
        .breakpoints()
        .iter()
        .filter(|breakpoint| breakpoint.is_enabled)
        .flat_map(|breakpoint| breakpoint.get_lines())
    {
        cells[get_line_column(line)] = create_span("●", theme::BREAKPOINT);
    }
    cells[cursor_column] = create_span(if is_playing { "▶" } else { "◆" }, theme::ACCENT.bold());
    canvas.draw_line(area, 0, cells);
    for x in 0..area.width {
        let time = (u128::from(x) * end_time).div_ceil(last_column);
        canvas.add_click_target(Rect { x: area.x + x, width: 1, ..area }, Action::Seek(Time(time as u64)));
    }
}
