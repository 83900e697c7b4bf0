//! Evaluates a watchpoint at one statement.

use crate::debug::breakpoint::definition::Watch;
use crate::debug::breakpoint::hit::HitCause;
use crate::debug::breakpoint::pe_mask::PeMask;
use crate::debug::error::CommandResult;
use crate::debug::expression::compiled_expression::CompiledExpression;
use crate::debug::expression::compiler::WatchedWord;
use crate::debug::expression::condition::Condition;
use crate::debug::expression::error::ExpressionError;
use crate::debug::query::access_values::{AccessValues, read_access_values};
use crate::debug::query::cell_view::find_display_type;
use crate::debug::query::resolved_access::{AccessQuery, ResolvedAccess, may_access};
use crate::debug::query::type_inference::TypeInference;
use crate::debug::query::value::Value;
use crate::debug::replay::position::Position;
use crate::debug::replay::replayer::Replay;
use crate::debug::replay::view::RunView;
use crate::isa::{Cell, Cycle, Direction, Level, Pe};
use crate::number::ValueType;
use crate::sim::Board;
use crate::syntax::Location;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::hash_map::Entry;
use std::sync::Arc;

/// The types that one access has in the different PEs.
type AccessTypes = SmallVec<Option<ValueType>, 2>;

/// A condition, compiled for each type that an access can have.
pub type ConditionVariants = SmallVec<Arc<CompiledExpression>, 2>;

/// Evaluates a watchpoint on one of its locations.
pub struct WatchMatcher<'a> {
    view: &'a RunView,
    direction: Direction,
    location: &'a Location,
    condition: Option<&'a Condition>,
    /// The type from `as TYPE` in the watched expression.
    explicit_type: Option<ValueType>,
    /// Whether the condition reads anything but `old` and `new`.
    reads_board: bool,
    /// The first PE of each examined unit, starting with the unit nearest to the focus.
    units: Vec<Pe>,
    watched_pes: Arc<PeMask>,
    /// The declared types of the watched cells, keyed by cell index.
    declared_types: FxHashMap<u32, DeclaredTypes>,
    /// The result of `list_program_types`, computed on first use.
    program_types: Option<Vec<ValueType>>,
    /// Cache of the compiled condition for each watched word. Cleared for each cycle if `reads_board` is
    /// true.
    compiled_conditions: FxHashMap<WatchedWord, Arc<CompiledExpression>>,
}

/// The types that labels and tensors declare for one address in the examined units.
struct DeclaredTypes {
    types: AccessTypes,
    /// A unit in which the address has no declared type, so that its type is inferred.
    undeclared_unit: Option<Pe>,
}

impl<'a> WatchMatcher<'a> {
    pub fn new(
        view: &'a RunView,
        watch: &Watch,
        location: &'a Location,
        condition: Option<&'a Condition>,
    ) -> WatchMatcher<'a> {
        let reads_board = condition.is_some_and(Condition::reads_board);
        let owner = location.memory.owner();
        let nearest_unit = location.scope.resolve_pe(view.focus()).get_first_in_unit(owner);
        let mut units: Vec<Pe> = location.scope.iter_units(owner).collect();
        let watched_pes = Arc::new(units.iter().copied().collect());
        units.sort_by_key(|&pe| pe != nearest_unit);
        // Equivalence classes never merge, so PEs in one class at the end had equal state throughout.
        if let Some(outcome) = view.outcome().filter(|_| owner == Level::Pe && !reads_board) {
            units = units.into_iter().unique_by(|&pe| outcome.board.representative_pe(pe)).collect();
        }
        WatchMatcher {
            view,
            direction: watch.direction,
            location,
            condition,
            explicit_type: watch.expression.default_type(),
            reads_board,
            units,
            watched_pes,
            declared_types: FxHashMap::default(),
            program_types: None,
            compiled_conditions: FxHashMap::default(),
        }
    }

    pub fn watched_pes(&self) -> &Arc<PeMask> {
        &self.watched_pes
    }

    pub fn get_query(&self, statement: usize) -> AccessQuery<'a> {
        AccessQuery { statement, direction: self.direction, location: self.location }
    }

    /// Whether static analysis permits `statement` to access the watched location.
    pub fn may_trigger(&self, statement: usize) -> bool {
        may_access(self.view.debuggee(), self.get_query(statement))
    }

    /// Whether there is a condition, and it depends only on `old` and `new`.
    pub fn has_row_condition(&self) -> bool {
        self.condition.is_some() && !self.reads_board
    }

    /// Returns the watchpoint hits in `statement`, at most one per cycle.
    pub fn find_hits(
        &mut self,
        replay: &mut Replay<'a>,
        statement: usize,
    ) -> CommandResult<Vec<(Cycle, HitCause)>> {
        let board = replay.compute_board_before(statement)?.clone();
        let accesses = read_access_values(replay, self.get_query(statement), &self.units)?;
        let mut inference = TypeInference::new(self.view).with_board(statement, &board);
        let mut hits = Vec::new();
        for cycle in Cycle::ALL {
            if self.reads_board {
                self.compiled_conditions.clear();
            }
            let mut types_by_operand = FxHashMap::default();
            for values in accesses.iter().filter(|values| values.access.cycle == cycle) {
                // Per-PE inference is slow, so it runs only if the condition may hold for a possible type.
                let access = &values.access;
                let types = types_by_operand
                    .entry((access.expression_index, access.operand, access.cell.index))
                    .or_insert_with(|| self.list_possible_types(statement, access));
                let may_match = |&value_type: &Option<ValueType>| {
                    self.evaluate_condition(&board, statement, values, value_type).unwrap_or(true)
                };
                if !types.iter().any(may_match) {
                    continue;
                }
                let value_type = (self.explicit_type)
                    .or_else(|| find_display_type(self.view, access.cell))
                    .or_else(|| inference.infer_access_type(statement, self.direction, access));
                if self.evaluate_condition(&board, statement, values, value_type)? {
                    hits.push((cycle, self.create_hit_cause(values, value_type)));
                    break;
                }
            }
        }
        Ok(hits)
    }

    /// Compiles the condition for each possible type of `access`. `None` if there is no condition, or if
    /// compilation fails for any type.
    pub fn compile_variants(
        &mut self,
        statement: usize,
        access: &ResolvedAccess<'a>,
    ) -> Option<ConditionVariants> {
        let condition = self.condition?;
        let types = self.list_possible_types(statement, access);
        let compile =
            |value_type| self.compile_condition(condition, statement, access, value_type).ok().cloned();
        types.into_iter().map(compile).collect()
    }

    /// The possible types of `access` in all examined units, for any value of the variable masks.
    fn list_possible_types(&mut self, statement: usize, access: &ResolvedAccess<'a>) -> AccessTypes {
        if self.explicit_type.is_some() || self.condition.is_none() {
            return SmallVec::from([self.explicit_type]);
        }
        let declared = (self.declared_types.entry(access.cell.index))
            .or_insert_with(|| DeclaredTypes::from_units(self.view, access.cell, &self.units));
        let mut types = declared.types.clone();
        if let Some(pe) = declared.undeclared_unit {
            let access = ResolvedAccess { cell: Cell { pe, ..access.cell }, ..*access };
            let mut inference = TypeInference::new_static_only(self.view);
            let mut add_type = |value_type| {
                if !types.contains(&value_type) {
                    types.push(value_type);
                }
            };
            // If not all mask outcomes were enumerated, the access can have any type in the program.
            let is_complete =
                inference.visit_possible_access_types(statement, self.direction, &access, &mut add_type);
            if !is_complete {
                let program_types = self.program_types.get_or_insert_with(|| list_program_types(self.view));
                program_types.iter().copied().map(Some).for_each(add_type);
            }
        }
        types
    }

    /// Evaluates the watchpoint's condition for one access. `board` is the state before `statement`.
    fn evaluate_condition(
        &mut self,
        board: &Board,
        statement: usize,
        values: &AccessValues,
        value_type: Option<ValueType>,
    ) -> Result<bool, ExpressionError> {
        let Some(condition) = self.condition else { return Ok(true) };
        let pe = values.access.cell.get_scope().resolve_pe(self.view.focus());
        self.compile_condition(condition, statement, &values.access, value_type)?
            .is_true(board, pe, values.old, values.new)
    }

    fn compile_condition(
        &mut self,
        condition: &Condition,
        statement: usize,
        access: &ResolvedAccess,
        value_type: Option<ValueType>,
    ) -> Result<&Arc<CompiledExpression>, ExpressionError> {
        let watched_lanes = self.location.get_overlapping_lanes(access.cell);
        let word = WatchedWord {
            memory: access.cell.memory,
            watched_lanes,
            accessed_lanes: access.lanes,
            value_type,
        };
        Ok(match self.compiled_conditions.entry(word) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let position = Position::from_statement(statement, access.cycle);
                entry.insert(Arc::new(condition.compile_for_access(
                    self.view,
                    position,
                    access.cell.pe,
                    word,
                )?))
            }
        })
    }

    fn create_hit_cause(&self, values: &AccessValues, value_type: Option<ValueType>) -> HitCause {
        let cell = values.access.cell;
        let lanes = self.location.get_overlapping_lanes(cell);
        let value_type = (self.condition.and_then(Condition::default_type).or(value_type))
            .unwrap_or_else(|| Value::infer_type_from_bits(lanes.extract_bits(values.new)));
        let [old, new] = [values.old, values.new].map(|word| Value { cell, lanes, word, value_type });
        match self.direction {
            Direction::Write => HitCause::Write { old, new },
            Direction::Read => HitCause::Read(new),
        }
    }
}

impl DeclaredTypes {
    fn from_units(view: &RunView, cell: Cell, units: &[Pe]) -> DeclaredTypes {
        let mut declared = DeclaredTypes { types: AccessTypes::new(), undeclared_unit: None };
        for &pe in units {
            let cell = Cell { pe, ..cell };
            match find_display_type(view, cell).or_else(|| view.debuggee().find_declared_type(cell)) {
                None => declared.undeclared_unit = declared.undeclared_unit.or(Some(pe)),
                value_type if !declared.types.contains(&value_type) => declared.types.push(value_type),
                Some(_) => {}
            }
        }
        declared
    }
}

/// Every type that an expression of the program or a tensor gives to a value.
fn list_program_types(view: &RunView) -> Vec<ValueType> {
    let debuggee = view.debuggee();
    let signatures =
        debuggee.program.iter_expressions().map(|(_, expression)| expression.get_result_signature());
    let result_types = signatures.filter_map(|signature| signature.value_type.or(signature.type_hint));
    result_types
        .chain(debuggee.iter_tensors().map(|tensor| tensor.dtype().to_value_type()))
        .unique()
        .collect()
}
