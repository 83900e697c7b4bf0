//! Maps positions between two versions of a program.

use crate::debug::program::debuggee::Debuggee;
use crate::debug::program::line_map::LineMap;
use crate::debug::replay::position::Position;
use crate::isa::{Cycle, Step};

/// A position relative to a source line, independent of statement indices and patches.
#[derive(Clone, Copy, Debug)]
pub struct LineAnchor {
    pub line: u32,
    /// The number of steps from the start of the line's statement. Nonzero only inside a `nop/N`.
    pub step_offset: u32,
    cycle: Cycle,
}

impl LineAnchor {
    /// Returns the anchor of `position` in `debuggee`. `None` at the end of the program.
    pub fn from_position(debuggee: &Debuggee, position: Position) -> Option<LineAnchor> {
        let program = &debuggee.program;
        let line = position.get_line(program)?;
        let line_start = Position::from_statement_start(program.index_of_line(line)).to_time(program);
        let step_offset = (position.to_time(program).get_step().0 - line_start.get_step().0) as u32;
        Some(LineAnchor { line, step_offset, cycle: position.cycle })
    }

    /// Resolves the anchor in `debuggee`, to the start of the line's statement if `step_offset` is out of
    /// range.
    fn to_position(self, debuggee: &Debuggee) -> Position {
        let program = &debuggee.program;
        let line_start = Position::from_statement_start(debuggee.find_statement_at_line(self.line));
        let Some(statement) =
            debuggee.get_statement(line_start.statement).filter(|first| first.step_count() > 0)
        else {
            return line_start;
        };
        let step = Step(statement.step.0 + u64::from(self.step_offset));
        let position = Position::from_time(program, step.to_time(self.cycle));
        if position.get_line(program) == Some(statement.line) { position } else { line_start }
    }
}

/// The position in `new` that corresponds to `position` in `old`.
pub fn map_position(position: Position, old: &Debuggee, new: &Debuggee, line_map: &LineMap) -> Position {
    match LineAnchor::from_position(old, position) {
        Some(anchor) => LineAnchor { line: line_map.map_line(anchor.line), ..anchor }.to_position(new),
        None => Position::from_program_end(&new.program),
    }
}
