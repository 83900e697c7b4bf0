//! The time scale and the visible rows of the timeline.

use crate::debug::{Position, Stride};
use crate::isa::{Cycle, Program, Step};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum TimeScale {
    /// Each row is one cycle or one step, as given by the `Stride`, and shows its statements.
    Single(Stride),
    /// Each row summarizes the given number of steps.
    Steps(u64),
}

impl TimeScale {
    /// Returns the start of the row `row_offset` rows from the row of `position`, clamped to the program.
    pub fn offset_row(self, program: &Program, position: Position, row_offset: i64) -> Position {
        match self {
            TimeScale::Single(stride) if row_offset < 0 => {
                position.move_backward(program, stride, row_offset.unsigned_abs())
            }
            TimeScale::Single(stride) => position.move_forward(program, stride, row_offset as u64),
            TimeScale::Steps(steps_per_row) => {
                let last_row = program.score().steps.saturating_sub(1) / steps_per_row;
                let current_row = (position.to_time(program).get_step().0 / steps_per_row).min(last_row);
                match current_row.saturating_add_signed(row_offset).min(last_row) {
                    0 => Position::default(),
                    row => Position::from_time(program, Step(row * steps_per_row).to_time(Cycle::FIRST)),
                }
            }
        }
    }

    /// Returns the start position of each visible row, scrolled from `top` by the minimum that shows
    /// `selected`.
    pub fn list_rows(
        self,
        program: &Program,
        top: Position,
        selected: Position,
        height: usize,
    ) -> Vec<Position> {
        let offset = |position, row_offset| self.offset_row(program, position, row_offset);
        let margin = height as i64 / 4;
        let min_top = offset(selected, margin + 1 - height as i64);
        let max_top =
            offset(selected, -margin).min(offset(Position::from_program_end(program), 1 - height as i64));
        let top = offset(top.max(min_top).min(max_top), 0);
        let next_row = |&row: &Position| Some(offset(row, 1)).filter(|&next| next > row);
        std::iter::successors(Some(top), next_row).take(height).collect()
    }
}

/// The visible part of the timeline.
pub struct Viewport {
    pub scale: TimeScale,
    /// The start position of each row. Never empty.
    pub rows: Vec<Position>,
    pub selected: Position,
}
