//! The values that one operand reads or writes in each cycle of its statement.

use super::cell_view::{list_accesses, read_value_in_cycle};
use super::type_inference::TypeInference;
use super::value::Value;
use crate::debug::error::CommandResult;
use crate::debug::replay::position::Position;
use crate::debug::replay::view::RunView;
use crate::isa::{Cycle, Direction};
use crate::source::Span;

#[derive(Clone, Copy, Debug)]
pub struct OperandValue {
    pub cycle: Cycle,
    pub direction: Direction,
    /// The value read or written. For a masked write, the unchanged value of the cell.
    pub value: Value,
    /// Whether a mask blocks the whole write.
    pub is_masked: bool,
}

/// The values of the operand at `span` of `line`, in the units that contain the focused PE, in cycle order.
/// Empty if the line has no statement that executes.
pub fn read_operand_values(view: &RunView, line: u32, span: Span) -> CommandResult<Vec<OperandValue>> {
    let index = view.debuggee().find_statement_at_line(line);
    let Some(statement) = view.debuggee().get_statement(index).filter(|statement| statement.line == line)
    else {
        return Ok(Vec::new());
    };
    let cycles = if statement.step_count() == 0 { &Cycle::ALL[..1] } else { &Cycle::ALL };
    let mut values = Vec::new();
    let mut view = view.clone();
    for &cycle in cycles {
        let position = Position::from_statement(index, cycle);
        view = view.with_position(position)?;
        if view.position() != position {
            break;
        }
        for direction in [Direction::Read, Direction::Write] {
            for access in list_accesses(&view, direction).iter().filter(|access| access.span == span) {
                let lanes = access.get_addressed_lanes();
                let access_type = TypeInference::new(&view).infer_access_type(index, direction, access);
                let mut value = read_value_in_cycle(&view, access.cell, lanes, access_type, direction);
                value.value_type = Value::fit_type(value.value_type, lanes);
                values.push(OperandValue { cycle, direction, value, is_masked: access.lanes.is_empty() });
            }
        }
    }
    Ok(values)
}
