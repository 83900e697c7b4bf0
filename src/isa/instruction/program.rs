//! Statements and programs, with the fields that are derived from statement order.

use crate::isa::{
    Cycles, Expression, ExpressionId, Get, Input, Instruction, Mask, Memory, Mv, Output, Set, Step, Tag,
};
use crate::source::Span;

/// A parsed source line. A `mask` line creates no `Statement`: its mask is stored in later instructions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statement {
    pub kind: StatementKind,
    /// The 1-based line number.
    pub line: u32,
    /// The source span of the statement, excluding surrounding white space and the trailing comment.
    pub span: Span,
    /// The line of the active `mask` statement, if any.
    pub mask_line: Option<u32>,
    /// The number of steps before this statement.
    pub step: Step,
    /// The index of the statement whose results are in the forwarding registers when this statement starts.
    pub producer: Option<u32>,
    /// For each of [`Memory::FORWARDING`], whether a later statement reads this statement's result from that
    /// register.
    pub forwarded: [bool; 4],
    /// The cycles in which the variable mask entry of this statement can be enabled.
    variable_mask: Cycles,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StatementKind {
    Instruction(Instruction),
    /// `nop`, `nop/N` and `nop; wait`.
    Nop {
        count: u32,
        wait: Option<Tag>,
    },
    Mv(Box<Mv>),
    MvNop,
    Get(Get),
    Set(Set),
    /// A `c` line: a host transfer that raises the `Tag`. Its data is not modeled, and it takes no step.
    HostCommand(Tag),
    /// A line that does not parse. It counts as one step, so that the lines after it can be checked.
    Invalid,
}

impl Statement {
    /// [`Program::new`] computes the fields that depend on other statements.
    pub fn new(kind: StatementKind, line: u32, span: Span) -> Statement {
        Statement {
            kind,
            line,
            span,
            mask_line: None,
            step: Step(0),
            producer: None,
            forwarded: [false; 4],
            variable_mask: Cycles::ALL,
        }
    }

    pub fn step_count(&self) -> u64 {
        match self.kind {
            StatementKind::Instruction(_) | StatementKind::Invalid => 1,
            StatementKind::Nop { count, .. } => count.into(),
            StatementKind::Mv(_)
            | StatementKind::MvNop
            | StatementKind::Get(_)
            | StatementKind::Set(_)
            | StatementKind::HostCommand(_) => 0,
        }
    }

    /// Yields the expressions of an instruction, and nothing for other statement kinds.
    pub fn iter_expressions(&self) -> impl Iterator<Item = &Expression> {
        self.as_instruction().into_iter().flat_map(|instruction| &instruction.expressions)
    }

    /// The tag that an MV statement or a `c` line raises.
    pub fn get_raised_tag(&self) -> Option<Tag> {
        match &self.kind {
            StatementKind::Mv(mv) => mv.tag,
            StatementKind::HostCommand(tag) => Some(*tag),
            _ => None,
        }
    }

    pub fn is_mv(&self) -> bool {
        matches!(self.kind, StatementKind::Mv(_) | StatementKind::MvNop)
    }

    pub fn as_instruction(&self) -> Option<&Instruction> {
        if let StatementKind::Instruction(instruction) = &self.kind { Some(instruction) } else { None }
    }

    /// Returns the cycles that `mask` can enable, by the assembler's static analysis. For example, an entry
    /// written as `$omr1/1000` is disabled in cycles 1 to 3.
    pub fn get_live_cycles(&self, mask: Option<Mask>) -> Cycles {
        match mask {
            None => Cycles::ALL,
            Some(mask) if mask.is_variable() => self.variable_mask,
            Some(mask) => Cycles::from_predicate(|cycle| mask.get_constant_flag(cycle) == Some(true)),
        }
    }

    /// Sets `self.variable_mask` from `entries`, the live cycles of each mask entry, and then updates the
    /// entries that the statement writes.
    fn track_mask_entries(&mut self, entries: &mut [Cycles; 16]) {
        let StatementKind::Instruction(instruction) = &self.kind else { return };
        let flushes = instruction.expressions.iter().map(|expression| expression.flush);
        let mut masks =
            instruction.iter_destinations().map(|destination| destination.mask).chain(flushes).flatten();
        if let Some(mask) = masks.find(|mask| mask.is_variable()) {
            self.variable_mask = entries[usize::from(mask.entry)];
        }
        for destination in instruction.iter_destinations() {
            if let Output::Flags(entry) = destination.output {
                entries[usize::from(entry)] = self.get_live_cycles(destination.mask);
            }
        }
    }

    pub fn get_wait_tag(&self) -> Option<Tag> {
        match self.kind {
            StatementKind::Instruction(Instruction { wait, .. }) | StatementKind::Nop { wait, .. } => wait,
            _ => None,
        }
    }
}

/// The numbers of PE and MV instructions in a program. The contest score is their sum.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Score {
    /// PE instructions: the judge's `j`.
    pub steps: u64,
    /// MV instructions: the judge's `m`.
    pub mvs: u64,
}

impl Score {
    pub fn total(self) -> u64 {
        self.steps + self.mvs
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Program {
    statements: Vec<Statement>,
    score: Score,
}

impl Program {
    #[doc(hidden)]
    pub fn new(mut statements: Vec<Statement>) -> Program {
        let mut score = Score::default();
        let mut producer = None;
        let mut mask_entries = [Cycles::ALL; 16];
        for index in 0..statements.len() {
            let (earlier, rest) = statements.split_at_mut(index);
            let statement = &mut rest[0];
            statement.step = Step(score.steps);
            statement.producer = producer;
            statement.forwarded = [false; 4];
            statement.track_mask_entries(&mut mask_entries);
            score.steps += statement.step_count();
            score.mvs += u64::from(statement.is_mv());
            if let (Some(instruction), Some(producer)) = (statement.as_instruction(), producer) {
                for (read, memory) in earlier[producer as usize].forwarded.iter_mut().zip(Memory::FORWARDING)
                {
                    *read |= instruction.iter_sources().any(|source| source.input == Input::Register(memory))
                        || memory == Memory::Lbf && instruction.destroys_turnaround();
                }
            }
            if matches!(
                statement.kind,
                StatementKind::Instruction(Instruction { noforward: false, .. }) | StatementKind::Invalid
            ) {
                producer = Some(index as u32);
            }
        }
        Program { statements, score }
    }

    #[doc(hidden)]
    pub fn statements(&self) -> &[Statement] {
        &self.statements
    }

    #[doc(hidden)]
    pub fn into_statements(self) -> Vec<Statement> {
        self.statements
    }

    /// Returns the expression identified by `id`. Panics if `id` is out of range for this program.
    #[doc(hidden)]
    pub fn get_expression(&self, id: ExpressionId) -> &Expression {
        let mut expressions = self.statements[id.statement_index()].iter_expressions();
        expressions.nth(id.index.into()).expect("the statement has an expression at `id.index`")
    }

    /// All expressions, in program order.
    #[doc(hidden)]
    pub fn iter_expressions(&self) -> impl Iterator<Item = (ExpressionId, &Expression)> {
        self.statements.iter().enumerate().flat_map(|(statement_index, statement)| {
            let expressions = statement.iter_expressions().enumerate();
            expressions
                .map(move |(index, expression)| (ExpressionId::new(statement_index, index), expression))
        })
    }

    pub fn score(&self) -> Score {
        self.score
    }

    /// The index of the statement that executes `step`; the last index if `step` is past the end.
    #[doc(hidden)]
    pub fn index_of_step(&self, step: Step) -> usize {
        self.statements.partition_point(|statement| statement.step <= step).saturating_sub(1)
    }

    /// The index of the first statement on or after `line`; the number of statements if there is none.
    #[doc(hidden)]
    pub fn index_of_line(&self, line: u32) -> usize {
        self.statements.partition_point(|statement| statement.line < line)
    }
}
