//! The values of an operand as a table.

use crate::debug::OperandValue;
use crate::isa::Direction;

/// Limits the table size: a transfer has up to 64 words per cycle, and an MV has thousands.
const MAX_ROWS_PER_CYCLE: usize = 4;

/// Formats one row per word of `values`, such as `cycle 0  reads  $lm0  1.5  (double)`.
pub fn format_operand_values(values: &[OperandValue]) -> Vec<String> {
    let cycles = || values.chunk_by(|left, right| left.cycle == right.cycle);
    let shown = cycles().flat_map(|words| words.iter().take(MAX_ROWS_PER_CYCLE));
    let location_width = shown.map(|word| word.value.format_location().len()).max().unwrap_or(0);
    let format_row = |&OperandValue { cycle, direction, value, is_masked }: &OperandValue| {
        let verb = match direction {
            Direction::Read => "reads",
            Direction::Write if is_masked => "keeps",
            Direction::Write => "writes",
        };
        let (location, type_name) = (value.format_location(), value.value_type.get_name());
        format!("cycle {cycle}  {verb:6}  {location:location_width$} = {value}  ({type_name})")
    };
    let mut rows = Vec::new();
    for words in cycles() {
        rows.extend(words.iter().take(MAX_ROWS_PER_CYCLE).map(format_row));
        if words.len() > MAX_ROWS_PER_CYCLE {
            rows.push(format!("         and {} more", words.len() - MAX_ROWS_PER_CYCLE));
        }
    }
    rows
}
