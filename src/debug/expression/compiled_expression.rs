//! Runs a compiled expression for one PE, or for a row of 64.

use super::bytecode::{Bytecode, BytecodeRegister, RegisterRow};
use super::debug_expression::DebugExpression;
use super::error::{ExpressionError, ExpressionErrorKind};
use super::lane_builder::TypeCheck;
use super::scalar::{Scalar, ScalarType};
use super::symbol_table::WordReference;
use crate::isa::{Cell, FixedInput, PES_PER_L1B, Pe, Scope};
use crate::number::ValueType;
use crate::sim::Board;
use crate::sim::vectorized;
use smallvec::SmallVec;
use std::cell::RefCell;

type WordRow = [u64; PES_PER_L1B];

/// The lanes of a value. A lane is `None` if it reads an invalid forwarding register or divides an integer
/// by zero.
pub type LaneValues = SmallVec<Option<Scalar>, 2>;

/// A lane of the result.
#[derive(Clone, Copy, Debug)]
pub struct ResultLane {
    pub register: BytecodeRegister,
    pub scalar_type: ScalarType,
    /// Whether the lane is an untyped word, whose display type is guessed from its value.
    pub is_untyped: bool,
}

/// A value that the bytecode loads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ExpressionInput {
    /// The watched long word before the access.
    Old,
    /// The watched long word after the access.
    New,
    Fixed(FixedInput, Scope),
    /// The bits of a memory word, right-aligned.
    Word(WordReference),
}

/// The state that an expression is evaluated in.
#[derive(Clone, Copy)]
pub struct EvaluationState<'a> {
    pub board: &'a Board,
    pub pe: Pe,
    /// The values of `old` and `new`.
    pub watched: [u64; 2],
}

#[derive(Clone, Debug)]
pub struct CompiledExpression {
    pub(super) expression: DebugExpression,
    pub(super) bytecode: Bytecode,
    pub(super) inputs: Vec<ExpressionInput>,
    pub(super) results: Vec<ResultLane>,
    pub(super) type_checks: Vec<TypeCheck>,
    /// The inferred type of each word. The bytecode is valid only where the words have these types.
    pub(super) inferred_types: Vec<(WordReference, Option<ValueType>)>,
    /// The first word of the expression, with the type in which it is read.
    pub(super) first_word: Option<(WordReference, Option<ValueType>)>,
}

thread_local! {
    /// Scratch registers, reused because allocating them for each row would cost more than the evaluation.
    static ROW_REGISTERS: RefCell<Vec<RegisterRow<PES_PER_L1B>>> = const { RefCell::new(Vec::new()) };
}

impl ExpressionInput {
    pub fn from_keyword(name: &str) -> Option<ExpressionInput> {
        match name {
            "old" => Some(ExpressionInput::Old),
            "new" | "value" => Some(ExpressionInput::New),
            _ => None,
        }
    }
}

impl CompiledExpression {
    /// Maximum bytecode length for row evaluation. It limits the registers of each thread to 2 MiB.
    const MAX_ROW_OPERATIONS: usize = 4096;

    pub(super) fn evaluate(&self, state: EvaluationState) -> Result<LaneValues, ExpressionError> {
        self.evaluate_with(state, |cell| state.board.is_valid(cell).then(|| state.board.read_cell(cell)))
    }

    /// Like [`evaluate`](Self::evaluate), with the cells supplied by `read_cell`.
    pub(super) fn evaluate_with(
        &self,
        state: EvaluationState,
        read_cell: impl Fn(Cell) -> Option<u64>,
    ) -> Result<LaneValues, ExpressionError> {
        let mut registers: SmallVec<RegisterRow<1>, 32> =
            std::iter::repeat_n(RegisterRow::UNDEFINED, self.bytecode.len()).collect();
        self.bytecode.execute(&mut registers, |input, register| {
            let value = match self.inputs[input] {
                ExpressionInput::Old => Some(state.watched[0]),
                ExpressionInput::New => Some(state.watched[1]),
                ExpressionInput::Fixed(fixed, scope) => {
                    Some(fixed.to_long_word(scope.resolve_pe(state.pe), u64::BITS))
                }
                ExpressionInput::Word(reference) => {
                    let (cell, lanes) = reference.locate_cell(state.board, state.pe);
                    read_cell(cell).map(|word| lanes.extract_bits(word))
                }
            };
            *register = RegisterRow { values: [value.unwrap_or(0)], undefined: value.is_none().into() };
        });
        let read_register = |register: BytecodeRegister| {
            let RegisterRow { values: [bits], undefined } = registers[register.index()];
            (undefined == 0).then_some(bits)
        };
        if let Some(check) =
            self.type_checks.iter().find(|check| read_register(check.register).is_some_and(|bits| bits != 0))
        {
            return Err(self.make_type_error(check));
        }
        let read_result = |lane: &ResultLane| {
            let scalar = Scalar { bits: read_register(lane.register)?, scalar_type: lane.scalar_type };
            Some(if lane.is_untyped { scalar.with_guessed_type() } else { scalar })
        };
        Ok(self.results.iter().map(read_result).collect())
    }

    /// Whether the condition is true in `pe`. `old` and `new` are the watched long word before and after
    /// the access.
    pub fn is_true(&self, board: &Board, pe: Pe, old: u64, new: u64) -> Result<bool, ExpressionError> {
        let lanes = self.evaluate(EvaluationState { board, pe, watched: [old, new] })?;
        Ok(lanes.iter().flatten().any(|lane| lane.bits != 0))
    }

    /// Evaluates a condition on the watched long words of the 64 PEs of an L1B. Returns one bit for each PE
    /// in which [`is_true`](Self::is_true) may return true or an error. Other locations count as unknown.
    pub fn find_candidates(&self, old: &WordRow, new: &WordRow) -> u64 {
        if self.bytecode.len() > Self::MAX_ROW_OPERATIONS {
            return u64::MAX;
        }
        ROW_REGISTERS.with_borrow_mut(|registers| {
            if registers.len() < self.bytecode.len() {
                registers.resize(self.bytecode.len(), RegisterRow::UNDEFINED);
            }
            evaluate_row(self, registers, old, new)
        })
    }

    /// The error of the first strict type check, which fails for every nonzero value.
    pub(super) fn find_strict_type_error(&self) -> Option<ExpressionError> {
        self.type_checks.iter().find(|check| check.is_strict).map(|check| self.make_type_error(check))
    }

    fn make_type_error(&self, check: &TypeCheck) -> ExpressionError {
        self.expression.make_error(
            &check.span,
            ExpressionErrorKind::UnknownType(self.expression.quote_text(&check.span)),
        )
    }
}

vectorized! {
    fn evaluate_row(
        compiled: &CompiledExpression,
        registers: &mut [RegisterRow<PES_PER_L1B>],
        old: &WordRow,
        new: &WordRow,
    ) -> u64 {
        compiled.bytecode.execute(registers, |input, register| {
            *register = match compiled.inputs[input] {
                ExpressionInput::Old => RegisterRow { values: *old, undefined: 0 },
                ExpressionInput::New => RegisterRow { values: *new, undefined: 0 },
                ExpressionInput::Fixed(..) | ExpressionInput::Word(_) => RegisterRow::UNDEFINED,
            };
        });
        let results = compiled.results.iter().map(|lane| lane.register);
        let mut candidates = 0;
        for register in results.chain(compiled.type_checks.iter().map(|check| check.register)) {
            let row = &registers[register.index()];
            candidates |= row.find_nonzero() | row.undefined;
        }
        candidates
    }
}
