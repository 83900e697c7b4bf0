//! The text of a statement in listings, with patches marked as what-ifs.

use crate::debug::{Debuggee, UnitView};
use std::borrow::Cow;

/// Returns the text of the statement at `index` on one line.
pub fn format_statement_line(debuggee: &Debuggee, index: usize) -> String {
    let text = debuggee.get_statement_text(index);
    if debuggee.get_patch(index).is_some() { format_patch(&text) } else { text }
}

pub fn format_unit_opcode(unit: &UnitView) -> Cow<'_, str> {
    if unit.is_patch { format_patch(&unit.opcode).into() } else { unit.opcode.as_str().into() }
}

fn format_patch(command_text: &str) -> String {
    format!("what-if: {command_text}")
}
