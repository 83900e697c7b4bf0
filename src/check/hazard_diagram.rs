//! Draws a timing diagram from a write to the first cycle in which the written data is readable:
//!
//! ```text
//! line  3       │4
//!    t  8       │12
//! $lr0  W · · · │R · · ✓
//! ```

use crate::analysis::{DependenceEdge, Hazard, TimedAccess, find_common_address};
use crate::isa::{Accessor, Address, Cycle, Length, Memory, Program, SharedResource, Step, Time};
use itertools::Itertools;

pub fn draw_hazard_diagram(program: &Program, hazard: &Hazard, edge: &DependenceEdge) -> Vec<String> {
    let DependenceEdge { rule, write, read, .. } = *edge;
    let ready_time = rule.get_ready_time(write.step.to_time(hazard.write.cycle));
    let address = find_hazard_address(hazard, edge);
    let is_active = |timed: &TimedAccess, time: Time| {
        let accesses_address = |address| {
            timed.live_cycles.contains(time.get_cycle()) && timed.access.contains(time.get_cycle(), address)
        };
        time.get_step() == timed.step && address.is_none_or(accesses_address)
    };
    let get_symbol = |time: Time| match time {
        _ if time == ready_time => "✓",
        _ if time > ready_time => " ",
        _ if is_active(write, time) => "W",
        // An MV statement takes no cycles, so its read is drawn in the first cycle only.
        _ if is_active(read, time) && (read.accessor != Accessor::Mv || time.get_cycle() == Cycle::FIRST) => {
            "R"
        }
        _ => "·",
    };
    let format_line_number = |step: Step| match [write, read].into_iter().find(|timed| timed.step == step) {
        Some(timed) => program.statements()[timed.statement].line.to_string(),
        None => String::new(),
    };
    let location = format_hazard_location(hazard, edge);
    let title_width = location.len().max("line".len());
    let format_row = |title: &str, format_cell: &dyn Fn(Step) -> String| {
        let steps = write.step.0..=ready_time.get_step().0;
        let cells = steps.map(|step| format!("{:8}", format_cell(Step(step)))).join("│");
        format!("{title:>title_width$}  {cells}").trim_end().to_owned()
    };
    vec![
        format_row("line", &format_line_number),
        format_row("t", &|step| step.to_time(Cycle::FIRST).to_string()),
        format_row(&location, &|step| Cycle::ALL.map(|cycle| get_symbol(step.to_time(cycle))).join(" ")),
    ]
}

/// Formats the location of `hazard`, as in `$lr0` or `$t[1]`. For a port conflict, returns the memory name,
/// as in `LM1`.
pub fn format_hazard_location(hazard: &Hazard, edge: &DependenceEdge) -> String {
    let memory = edge.read.access.memory;
    let length = match edge.write.access.region.zip(edge.read.access.region) {
        Some((write, read)) => write.length.min(read.length),
        None => Length::Long,
    };
    match find_hazard_address(hazard, edge) {
        None => memory.name().to_owned(),
        Some(entry) if memory == Memory::T => format!("$t[{entry}]"),
        Some(address) => memory.format_operand(length, address),
    }
}

/// Returns the address that `hazard` reads too early, or `None` for a port conflict.
fn find_hazard_address(hazard: &Hazard, edge: &DependenceEdge) -> Option<Address> {
    if edge.rule.resource != SharedResource::Address {
        return None;
    }
    find_common_address(&edge.write.access, hazard.write.cycle, &edge.read.access, hazard.read.cycle)
}
