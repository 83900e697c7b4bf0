//! Formatting helpers shared by several diagnostic messages.

use crate::isa::Cycles;
use crate::number::Precision;
use crate::source::format_list;

/// Formats `cycles` as "cycle 0", "cycles 0 and 1" or "every cycle".
pub fn format_cycles(cycles: Cycles) -> String {
    match cycles.iter().count() {
        0 => "no cycle".to_owned(),
        1 => format!("cycle {}", format_list(cycles.iter())),
        4 => "every cycle".to_owned(),
        _ => format!("cycles {}", format_list(cycles.iter())),
    }
}

/// Formats the `nop` statement for `step_count` idle steps: `nop` or `nop/N`.
pub fn format_nop(step_count: u64) -> String {
    if step_count == 1 { "nop".to_owned() } else { format!("nop/{step_count}") }
}

/// Returns the plural name of the element type of `precision`, such as "doubles".
pub const fn describe_elements(precision: Precision) -> &'static str {
    match precision {
        Precision::Long => "64-bit integers",
        Precision::Int => "32-bit integers",
        Precision::Short => "16-bit integers",
        Precision::Double => "doubles",
        Precision::Single => "singles",
        Precision::PseudoSingle => "pseudo-singles",
        Precision::Half => "halves",
    }
}
