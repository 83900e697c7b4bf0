//! Positions in a run. A position denotes the state before a cycle.

use crate::isa::{Cycle, Program, Statement, Step, Time};

/// The start of a cycle in a run. MV and `d` statements take zero cycles, but each has a position, at cycle
/// 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    /// The statement index. The statement count denotes the end of the program.
    pub statement: usize,
    /// The index of the step within a `nop/N`.
    pub repeat: u32,
    pub cycle: Cycle,
}

/// The unit of a relative move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stride {
    Cycle,
    Step,
    /// Like `Step`, but a `nop/N` counts once.
    Statement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeDirection {
    Forward,
    Backward,
}

/// The destination of an absolute move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JumpTarget {
    Start,
    End,
    Line(u32),
    Time(Time),
}

impl Stride {
    /// The number of positions that moves of this stride visit in `statement`.
    fn count_positions(self, statement: &Statement) -> u64 {
        let count = match self {
            Stride::Cycle => statement.step_count() * Cycle::ALL.len() as u64,
            Stride::Step => statement.step_count(),
            Stride::Statement => 1,
        };
        count.max(1)
    }
}

impl Position {
    pub fn from_statement(statement: usize, cycle: Cycle) -> Position {
        Position { statement, repeat: 0, cycle }
    }

    pub fn from_statement_start(statement: usize) -> Position {
        Position::from_statement(statement, Cycle::FIRST)
    }

    pub fn from_program_end(program: &Program) -> Position {
        Position::from_statement_start(program.statements().len())
    }

    /// Returns the position of the cycle at `time`, clamped to the end of `program`.
    pub fn from_time(program: &Program, time: Time) -> Position {
        let statements = program.statements();
        let index = statements
            .partition_point(|statement| statement.step.0 + statement.step_count() <= time.get_step().0);
        statements.get(index).map_or(Position::from_program_end(program), |statement| Position {
            statement: index,
            repeat: (time.get_step().0 - statement.step.0) as u32,
            cycle: time.get_cycle(),
        })
    }

    pub fn to_time(self, program: &Program) -> Time {
        let statement = program.statements().get(self.statement);
        let first_step = statement.map_or(program.score().steps, |statement| statement.step.0);
        Step(first_step + u64::from(self.repeat)).to_time(self.cycle)
    }

    /// The source line of the statement at `self`. `None` at the end of `program`.
    pub fn get_line(self, program: &Program) -> Option<u32> {
        program.statements().get(self.statement).map(|statement| statement.line)
    }

    /// Returns the position `count` strides after `self`, clamped to the end of `program`.
    pub fn move_forward(self, program: &Program, stride: Stride, count: u64) -> Position {
        let mut offset = self.get_offset(stride).saturating_add(count);
        for (index, statement) in program.statements().iter().enumerate().skip(self.statement) {
            match offset.checked_sub(stride.count_positions(statement)) {
                Some(remainder) => offset = remainder,
                None => return Position::from_offset(index, stride, offset),
            }
        }
        Position::from_program_end(program)
    }

    /// Returns the position `count` strides before `self`, clamped to the start of `program`.
    pub fn move_backward(self, program: &Program, stride: Stride, count: u64) -> Position {
        let mut index = self.statement;
        let mut available = self.get_offset(stride);
        while available < count && index > 0 {
            index -= 1;
            available += stride.count_positions(&program.statements()[index]);
        }
        Position::from_offset(index, stride, available.saturating_sub(count))
    }

    /// Returns the number of whole `stride` units from the start of the statement to `self`.
    fn get_offset(self, stride: Stride) -> u64 {
        match stride {
            Stride::Cycle => Step(self.repeat.into()).to_time(self.cycle).0,
            Stride::Step => self.repeat.into(),
            Stride::Statement => 0,
        }
    }

    fn from_offset(statement: usize, stride: Stride, offset: u64) -> Position {
        let time = if stride == Stride::Cycle { Time(offset) } else { Step(offset).to_time(Cycle::FIRST) };
        Position { statement, repeat: time.get_step().0 as u32, cycle: time.get_cycle() }
    }
}
