//! The condition of a breakpoint or watchpoint.

use super::ast::Reference;
use super::compiled_expression::{CompiledExpression, ExpressionInput};
use super::compiler::{CompileContext, TypeOracle, WatchedWord, compile_condition};
use super::debug_expression::DebugExpression;
use super::error::{ExpressionError, ExpressionErrorKind};
use super::symbol_table::{SymbolTable, WordReference};
use super::variant_cache::VariantCache;
use crate::debug::error::CommandResult;
use crate::debug::query::cell_view::find_display_type;
use crate::debug::query::type_inference::TypeInference;
use crate::debug::query::value::Value;
use crate::debug::replay::position::Position;
use crate::debug::replay::replayer::Replay;
use crate::debug::replay::view::RunView;
use crate::isa::{Cycle, Lanes, Memory, Pe};
use crate::number::ValueType;
use crate::sim::Board;
use crate::syntax::Location;
use std::fmt;
use std::str::FromStr;

/// A boolean expression, which is true if any of its lanes is true.
#[derive(Clone, Debug, PartialEq)]
pub struct Condition(DebugExpression);

/// The cycle and the PE in which the condition of a line breakpoint is true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ConditionMatch {
    pub cycle: Cycle,
    pub pe: Pe,
    /// The first word that the condition reads.
    pub value: Option<Value>,
}

impl Condition {
    /// Returns the type of the condition's trailing `as TYPE`, if any.
    pub fn default_type(&self) -> Option<ValueType> {
        self.0.default_type()
    }

    /// Whether the condition of a watchpoint reads anything but `old` and `new`. If not, its compiled form
    /// depends only on the [`WatchedWord`].
    pub fn reads_board(&self) -> bool {
        let is_watched_value = |reference: &&Reference| matches!(reference, Reference::Name { name, .. } if ExpressionInput::from_keyword(name).is_some());
        !self.0.root().collect_references().iter().all(is_watched_value)
    }

    /// Validates the condition of a breakpoint at `statement`. Fails if the condition uses a location as a
    /// real number and that location has no type in any PE.
    pub fn validate_for_line(&self, view: &RunView, statement: usize) -> Result<(), ExpressionError> {
        self.require_reference()?;
        let mut inference = TypeInference::new_static_only(view);
        let mut cache = VariantCache::default();
        let mut error = None;
        for pe in Pe::iter_all() {
            let site = InferenceSite { view, board: &view.cursor().before_step, statement, pe };
            let compile =
                |infer_type: &mut TypeOracle| self.compile_in_context(view, Cycle::FIRST, None, infer_type);
            error = cache
                .get_or_compile(&mut |word| site.infer_type(&mut inference, word), compile)?
                .find_strict_type_error();
            if error.is_none() || !inference.depends_on_pe() {
                break;
            }
        }
        error.map_or(Ok(()), Err)
    }

    /// Checks the condition of a watchpoint on `locations`.
    pub fn validate_for_watch(&self, view: &RunView, locations: &[Location]) -> Result<(), ExpressionError> {
        self.require_reference()?;
        let Some(location) = locations.first() else { return Ok(()) };
        // Types vary between accesses, so the condition is accepted if it compiles for 64-bit or 16-bit
        // lanes.
        let compile_as = |value_type| {
            let word = WatchedWord {
                memory: location.memory,
                watched_lanes: Lanes::ALL,
                accessed_lanes: Lanes::ALL,
                value_type: Some(value_type),
            };
            self.compile_in_context(view, Cycle::FIRST, Some(word), &mut |_| Some(value_type))
        };
        compile_as(ValueType::Long).or_else(|_| compile_as(ValueType::Short)).map(drop)
    }

    fn require_reference(&self) -> Result<(), ExpressionError> {
        let root = self.0.root();
        match root.collect_references()[..] {
            [] => Err(self.0.make_error(&root.span, ExpressionErrorKind::ConstantCondition)),
            _ => Ok(()),
        }
    }

    /// Evaluates the condition of a line breakpoint on the state before `statement`. Returns the first cycle
    /// in which it is true, with the first such PE of `pes`.
    pub fn find_match(
        &self,
        view: &RunView,
        replay: &mut Replay,
        statement: usize,
        pes: &[Pe],
    ) -> CommandResult<Option<ConditionMatch>> {
        let board = replay.compute_board_before(statement)?;
        let mut inference = TypeInference::new(view).with_board(statement, board);
        let cycles = if self.depends_on_cycle(view) { &Cycle::ALL[..] } else { &[Cycle::FIRST] };
        for &cycle in cycles {
            let mut cache = VariantCache::default();
            let mut compiled = None;
            for &pe in pes {
                let site = InferenceSite { view, board, statement, pe };
                let code = match compiled {
                    Some(code) if !inference.depends_on_pe() => code,
                    _ => {
                        let compile = |infer_type: &mut TypeOracle| {
                            self.compile_in_context(view, cycle, None, infer_type)
                        };
                        cache.get_or_compile(&mut |word| site.infer_type(&mut inference, word), compile)?
                    }
                };
                compiled = Some(code);
                if code.is_true(board, pe, 0, 0)? {
                    let value = code.first_word.map(|(reference, value_type)| {
                        let (cell, lanes) = reference.locate_cell(board, pe);
                        let word = board.read_cell(cell);
                        Value {
                            cell,
                            lanes,
                            word,
                            value_type: value_type
                                .unwrap_or(Value::infer_type_from_bits(lanes.extract_bits(word))),
                        }
                    });
                    let takes_time = view.debuggee().program.statements()[statement].step_count() > 0;
                    return Ok(Some(ConditionMatch {
                        cycle: if takes_time { cycle } else { Cycle::FIRST },
                        pe,
                        value,
                    }));
                }
            }
        }
        view.cancellation().check_cancelled()?;
        Ok(None)
    }

    /// Compiles the condition of a watchpoint for an access to `word` at `position` in `pe`. The result must
    /// be evaluated on the board before the statement.
    pub fn compile_for_access(
        &self,
        view: &RunView,
        position: Position,
        pe: Pe,
        word: WatchedWord,
    ) -> Result<CompiledExpression, ExpressionError> {
        let mut inference = TypeInference::new_static_only(view);
        let site =
            InferenceSite { view, board: &view.cursor().before_step, statement: position.statement, pe };
        self.compile_in_context(view, position.cycle, Some(word), &mut |word| {
            site.infer_type(&mut inference, word)
        })
    }

    fn compile_in_context(
        &self,
        view: &RunView,
        cycle: Cycle,
        watched_word: Option<WatchedWord>,
        infer_type: &mut TypeOracle,
    ) -> Result<CompiledExpression, ExpressionError> {
        compile_condition(
            &self.0,
            CompileContext { symbols: SymbolTable::new(view), cycle, watched_word },
            infer_type,
        )
    }

    fn depends_on_cycle(&self, view: &RunView) -> bool {
        let has_cycles = |location: &Location| {
            location.cycle.is_none() && (location.memory.is_per_cycle() || location.memory == Memory::Mask)
        };
        self.0.root().collect_references().into_iter().any(|reference| match reference {
            Reference::Location(location) => has_cycles(location),
            Reference::Operand { region, cycle, .. } => {
                reference.is_vector_operand() || region.t_indirect && cycle.is_none()
            }
            Reference::Name { name, .. } => {
                SymbolTable::new(view).find_label(name).is_some_and(|label| has_cycles(&label.location))
            }
            Reference::Fixed(..) => false,
        })
    }
}

/// The statement and the PE for which the types of an expression are inferred.
pub struct InferenceSite<'a> {
    pub view: &'a RunView,
    /// The board from which base registers and T are read.
    pub board: &'a Board,
    pub statement: usize,
    pub pe: Pe,
}

impl InferenceSite<'_> {
    pub fn infer_type(&self, inference: &mut TypeInference, word: &WordReference) -> Option<ValueType> {
        let (cell, lanes) = word.locate_cell(self.board, self.pe);
        find_display_type(self.view, cell)
            .or_else(|| inference.infer_type(cell, lanes, Position::from_statement_start(self.statement)))
    }
}

impl From<DebugExpression> for Condition {
    fn from(expression: DebugExpression) -> Condition {
        Condition(expression)
    }
}

impl FromStr for Condition {
    type Err = ExpressionError;

    fn from_str(text: &str) -> Result<Condition, ExpressionError> {
        text.parse().map(Condition)
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
