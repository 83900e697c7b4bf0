//! Breakpoints as text.

use crate::debug::{Breakpoint, Debuggee, GeneratorLine, Trigger, Watch};
use crate::isa::Direction;
use crate::source::format_count;

/// The number, the command and the state of `breakpoint`.
pub fn format_breakpoint(breakpoint: &Breakpoint, debuggee: &Debuggee) -> String {
    let mut text = format!("{}: {}", breakpoint.number, format_breakpoint_command(breakpoint, debuggee));
    if let Trigger::GeneratorLine(generator_line) = &breakpoint.trigger {
        text += &format!(" ({})", format_count(generator_line.generated_lines.len() as u64, "execution"));
    }
    if !breakpoint.is_enabled {
        text += " (disabled)";
    }
    if breakpoint.ignore_count > 0 {
        text += &format!(" (ignores {})", format_count(breakpoint.ignore_count, "more hit"));
    }
    text
}

/// The command that sets `breakpoint`.
pub fn format_breakpoint_command(breakpoint: &Breakpoint, debuggee: &Debuggee) -> String {
    let break_command = if breakpoint.is_temporary { "tbreak" } else { "break" };
    let command = match &breakpoint.trigger {
        Trigger::Line(line) => format!("{break_command} {}", debuggee.source.format_line(*line)),
        Trigger::GeneratorLine(GeneratorLine { file, line, .. }) => format!("{break_command} {file}:{line}"),
        Trigger::Hazard => format!("{break_command} hazard"),
        Trigger::Infinity(None) => format!("{break_command} inf"),
        Trigger::Infinity(Some(scope)) => format!("{break_command} inf in {scope}"),
        Trigger::Watch(Watch { direction: Direction::Write, expression, .. }) => {
            format!("watch {expression}")
        }
        Trigger::Watch(Watch { direction: Direction::Read, expression, .. }) => {
            format!("rwatch {expression}")
        }
    };
    match &breakpoint.condition {
        Some(condition) => format!("{command} if {condition}"),
        None => command,
    }
}
