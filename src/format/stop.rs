//! Positions and stops as text.

use crate::debug::{BreakpointHit, Debuggee, HitCause, Position, RunInterval, StopEvent, StopReason};
use crate::format::run_verdict::format_verdict_line;
use crate::isa::Unit;
use itertools::Itertools;

pub fn format_position(position: Position, debuggee: &Debuggee) -> String {
    let time = position.to_time(&debuggee.program);
    match position.get_line(&debuggee.program) {
        Some(line) => format!("line {} cycle {} t={time}", debuggee.source.format_line(line), position.cycle),
        None => format!("end t={time}"),
    }
}

/// The generator line and the `#@clock` regions of `position`, if it has any.
pub fn format_position_context(position: Position, debuggee: &Debuggee) -> Option<String> {
    let line = position.get_line(&debuggee.program)?;
    let preposition = if debuggee.source.find_origin(line).is_some() { "from " } else { "" };
    Some(format!("{preposition}{}", debuggee.source.format_context(line)?))
}

/// Formats the position of `event`, each stop reason, and the generator line and clock regions.
pub fn format_stop_event(event: &StopEvent, debuggee: &Debuggee) -> Vec<String> {
    let mut lines = vec![format_position(event.position, debuggee)];
    for reason in &event.reasons {
        lines.push(format_stop_reason(reason, debuggee));
        if let StopReason::Hazard(diagnostic) | StopReason::Halted(diagnostic) = reason
            && !diagnostic.fixes.is_empty()
        {
            lines.push(format!("fix: {}", diagnostic.fixes.iter().map(|fix| &fix.title).join(", or ")));
        }
    }
    lines.extend(format_position_context(event.position, debuggee));
    lines
}

pub fn format_stop_reason(reason: &StopReason, debuggee: &Debuggee) -> String {
    match reason {
        StopReason::Breakpoints(hits) => hits.iter().map(|hit| format_hit(hit, debuggee)).join("; "),
        StopReason::Hazard(hazard) => format!("hazard: {}", hazard.message),
        StopReason::Mismatch { index, mismatch_count, comparison } => {
            let output = debuggee.testcase.as_ref().expect("only a testcase has mismatches").output();
            let element = output.get_element(comparison.element);
            format!(
                "wrong output {} of {mismatch_count}: {} at {} is {}, expected {}",
                index + 1,
                element.format_label(),
                element.format_location(),
                element.dtype().format_lane(comparison.actual),
                element.format_value().unwrap_or_default(),
            )
        }
        StopReason::NotWritten { cell, lanes, is_final: true } => {
            format!("nothing writes {} in {}", cell.format_operand(*lanes), cell.get_scope())
        }
        StopReason::NotWritten { cell, lanes, is_final: false } => {
            format!("nothing has written {} in {} yet", cell.format_operand(*lanes), cell.get_scope())
        }
        StopReason::WriteMasked => "a mask blocks this write, so the older value remains".to_owned(),
        StopReason::Halted(diagnostic) => format!("execution halts here: {}", diagnostic.message),
        StopReason::Finished(verdict) => format_verdict_line(verdict),
    }
}

fn format_hit(hit: &BreakpointHit, debuggee: &Debuggee) -> String {
    let number = hit.number;
    match &hit.cause {
        HitCause::Line => format!("breakpoint {number}"),
        HitCause::Condition { pe, value: None } => {
            format!("breakpoint {number}: the condition is true in {pe}")
        }
        HitCause::Infinity { span, value } => format!(
            "breakpoint {number}: `{}` makes an infinity from finite inputs in {}: {value}",
            debuggee.format_source_excerpt(*span),
            value.cell.get_scope()
        ),
        HitCause::Condition { value: Some(value), .. } => {
            format!(
                "breakpoint {number}: {} = {value} in {}",
                value.format_location(),
                value.cell.get_scope()
            )
        }
        HitCause::Hazard(hazard) => format!("breakpoint {number}: {}", hazard.message),
        HitCause::Write { old, new } => {
            format!(
                "watchpoint {number}: {} in {}: {old} → {new}",
                new.format_location(),
                new.cell.get_scope()
            )
        }
        HitCause::Read(value) => {
            format!(
                "watchpoint {number}: {} in {} is read: {value}",
                value.format_location(),
                value.cell.get_scope()
            )
        }
    }
}

pub fn format_interval(interval: &RunInterval, debuggee: &Debuggee) -> Vec<String> {
    let RunInterval { start, end, cycle_count, cost } = interval;
    let [start, end] = [start, end].map(|&position| format_position(position, debuggee));
    let used_units = Unit::ALL.into_iter().filter(|&unit| cost.get_busy_count(unit) > 0);
    let unit_counts =
        used_units.map(|unit| format!(", {} {}", unit.get_name(), cost.get_busy_count(unit))).join("");
    let mut lines = vec![
        format!("{cycle_count} cycles from {start} to {end}"),
        format!("  whole steps {}, nop {}{unit_counts}", cost.steps, cost.nops),
    ];
    if cost.min_mv_cycles > 0 {
        lines.push(format!("  the MV statements need at least {} cycles", cost.min_mv_cycles));
    }
    lines
}
