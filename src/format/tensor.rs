//! Text for the tensors of a debugging session.

use super::mismatch_pattern::format_mismatch_pattern;
use crate::debug::{Debuggee, RunView, StaticOrigin, TensorId, TensorSnapshot};
use crate::judge::{Tensor, Verdict};
use crate::source::format_list;
use itertools::Itertools;

const MAX_COLUMNS: usize = 16;
const MAX_ROWS: usize = 32;
/// Maximum number of input elements that `format_static_origin` names.
const MAX_ORIGIN_INPUTS: usize = 3;

/// The output of the `tensor` command: the first values, and their differences from the expected values.
pub fn format_tensor(id: TensorId, tensor: &Tensor, snapshot: &TensorSnapshot) -> Vec<String> {
    let verdict = &snapshot.verdict;
    let mut heading = format!("{} {:?} of {}", tensor.name(), tensor.shape(), tensor.dtype());
    if let (TensorId::UserDefined, Some(first)) = (id, tensor.iter_elements().next()) {
        heading += &format!(" at {}", first.cell());
    }
    let mut lines = vec![heading];
    lines.extend(format_tensor_rows(tensor, &verdict.actual));
    if snapshot.has_expected_values {
        if id == TensorId::UserDefined {
            lines.push(format!(
                "{} of {} differ from the expected values",
                verdict.wrong(),
                verdict.actual.len()
            ));
        }
        lines.extend(format_largest_error(verdict, tensor));
        lines.extend(snapshot.patterns.iter().map(|pattern| format_mismatch_pattern(pattern, tensor)));
    }
    lines
}

/// Formats `values` with the last dimension of `tensor` as columns. A position without an element is `.`.
fn format_tensor_rows(tensor: &Tensor, values: &[u64]) -> Vec<String> {
    let column_count = tensor.shape().last().copied().unwrap_or(1).max(1);
    let row_count = tensor.position_count() / column_count;
    let format_element = |position| {
        tensor
            .find_element_at(position)
            .map_or("·".to_owned(), |element| element.dtype().format_lane(values[element.ordinal()]))
    };
    let format_row = |row: usize| {
        let elements = (row * column_count..).take(column_count.min(MAX_COLUMNS)).map(format_element);
        format!("  [{}{}]", elements.format(", "), if column_count > MAX_COLUMNS { ", …" } else { "" })
    };
    let mut lines = (0..row_count.min(MAX_ROWS)).map(format_row).collect_vec();
    if row_count > MAX_ROWS {
        lines.push("  …".to_owned());
    }
    lines
}

pub fn format_largest_error(verdict: &Verdict, tensor: &Tensor) -> Option<String> {
    let largest = verdict.largest_error.filter(|largest| largest.error != 0.0)?;
    let element = tensor.get_element(largest.element);
    Some(format!(
        "largest error {} at {}, {}",
        element.format_error(largest.actual),
        element.format_label(),
        element.format_location()
    ))
}

/// The position at which the outputs are read: the end of the program, or the line where execution halts.
pub fn format_run_end(view: &RunView) -> String {
    let debuggee = view.debuggee();
    match view.outcome().and_then(|outcome| debuggee.get_statement(outcome.end)) {
        Some(statement) => {
            format!("at line {}, where execution halts", debuggee.source.format_line(statement.line))
        }
        None => "at the end".to_owned(),
    }
}

pub fn format_static_origin(origin: &StaticOrigin, debuggee: &Debuggee) -> String {
    let line = debuggee.source.format_line(debuggee.program.statements()[origin.position.statement].line);
    let mut text = format!("written by line {line}, cycle {}", origin.position.cycle);
    if (1..=MAX_ORIGIN_INPUTS).contains(&origin.inputs.len()) {
        text += &format!(", from {}", format_list(origin.inputs.iter().map(|input| input.format_label())));
    }
    text
}
