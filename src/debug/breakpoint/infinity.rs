//! Finds the operations that produce an infinity from finite inputs.

use crate::debug::breakpoint::hit::HitCause;
use crate::debug::breakpoint::pe_mask::PeMask;
use crate::debug::error::CommandResult;
use crate::debug::program::debuggee::Debuggee;
use crate::debug::query::access_values::read_access_values;
use crate::debug::query::dependency::{CellDependency, DependencyKind, find_dependencies};
use crate::debug::query::resolved_access::{AccessQuery, ResolvedAccess};
use crate::debug::query::value::Value;
use crate::debug::replay::replayer::Replay;
use crate::debug::replay::view::RunView;
use crate::isa::{
    AluFunction, BusLanes, Cell, Cycle, Direction, Expression, Instruction, L2bmTransfer, Lanes, Level,
    Memory, Op, Pe, Reduction, Scope, Statement, StatementKind, UpTransfer,
};
use crate::number::{Format, ValueType};
use crate::sim::StepPreview;
use crate::source::Span;
use crate::syntax::Location;
use itertools::{Itertools, iproduct};
use std::sync::Arc;

/// The floating-point result of an ALU or MAU expression.
#[derive(Clone, Copy)]
pub struct FloatOutput {
    /// The forwarding register that receives the result of the ALU or MAU.
    register: Memory,
    value_type: ValueType,
    lanes: BusLanes,
    span: Span,
}

/// A floating-point reduction.
struct FloatReduction {
    destination: Memory,
    value_type: ValueType,
    span: Span,
}

pub struct InfinityMatcher {
    /// The PEs to examine: the focused PE first, and the rest grouped by L1B.
    pes: Vec<Pe>,
    examined_pes: Arc<PeMask>,
}

impl FloatOutput {
    pub fn iter_in_statement(statement: &Statement) -> impl Iterator<Item = FloatOutput> {
        statement.iter_expressions().filter_map(|expression| {
            let signature = expression.get_result_signature();
            let has_inputs = match expression.op {
                Op::Alu(op) => !matches!(op.function, AluFunction::Imm(..)),
                Op::Mau(_) => true,
                _ => false,
            };
            Some(FloatOutput {
                value_type: signature
                    .value_type
                    .filter(|&value_type| has_inputs && is_plain_float(value_type))?,
                register: expression.op.get_forwarding_register()?,
                lanes: signature.lanes,
                span: expression.span,
            })
        })
    }

    /// Returns the bit set of the PEs whose result in `outputs` has an infinity in any cycle.
    pub fn find_infinite_pes(&self, outputs: &StepPreview) -> u64 {
        let width = self.value_type.get_lane_bits();
        let mut pes = 0;
        for (cycle, element) in iproduct!(Cycle::ALL, self.lanes.iter_elements(width)) {
            let elements_per_long_word = self.value_type.get_lane_count();
            let lanes = Lanes::from_element(width, element % elements_per_long_word);
            let exponent_bits =
                Format::from_width(width).encode_infinity() << lanes.to_bit_mask().trailing_zeros();
            let row = outputs.get_row(self.register, cycle, element / elements_per_long_word);
            for (pe, word) in row.iter().enumerate() {
                pes |= u64::from(word & exponent_bits == exponent_bits) << pe;
            }
        }
        pes
    }
}

impl FloatReduction {
    fn list_in_statement(statement: &Statement) -> Vec<FloatReduction> {
        let create = |destination, value_type: Option<ValueType>, span| {
            Some(FloatReduction {
                destination,
                value_type: value_type.filter(|&value_type| is_plain_float(value_type))?,
                span,
            })
        };
        let from_expression = |expression: &Expression| {
            let destination = match expression.op {
                Op::Up(UpTransfer { port, .. }) if port.address.is_none() => Memory::Turnaround,
                Op::Up(_) => Memory::L1bm,
                Op::L2bm(L2bmTransfer { reduction: Some(_), .. }) => Memory::L2bm,
                _ => return None,
            };
            create(destination, expression.get_result_signature().value_type, expression.span)
        };
        match &statement.kind {
            StatementKind::Mv(mv) => Vec::from_iter(create(
                mv.mode.to.memory,
                mv.reduction.and_then(Reduction::get_value_type),
                statement.span,
            )),
            _ => statement.iter_expressions().filter_map(from_expression).collect(),
        }
    }
}

impl InfinityMatcher {
    pub fn new(view: &RunView, pes: impl IntoIterator<Item = Pe>) -> InfinityMatcher {
        let examined_pes: PeMask = pes.into_iter().collect();
        let mut pes: Vec<Pe> = Pe::iter_all().filter(|&pe| examined_pes.contains(pe)).collect();
        pes.sort_by_key(|&pe| pe != view.focus());
        if let Some(outcome) = view.outcome() {
            // PEs in the same equivalence class at the end of the run had equal state throughout the run.
            pes = pes.into_iter().unique_by(|&pe| outcome.board.representative_pe(pe)).collect();
        }
        InfinityMatcher { pes, examined_pes: Arc::new(examined_pes) }
    }

    pub fn examined_pes(&self) -> &Arc<PeMask> {
        &self.examined_pes
    }

    /// Whether `statement` computes floating-point values.
    pub fn may_trigger(statement: &Statement) -> bool {
        FloatOutput::iter_in_statement(statement).next().is_some()
            || InfinityMatcher::has_reduction(statement)
    }

    /// Whether `statement` has a floating-point reduction, which is not a [`FloatOutput`].
    pub fn has_reduction(statement: &Statement) -> bool {
        !FloatReduction::list_in_statement(statement).is_empty()
    }

    /// The first cycle of the statement at `index` that produces an infinity.
    pub fn find_hit(&self, replay: &mut Replay, index: usize) -> CommandResult<Option<(Cycle, HitCause)>> {
        let statement = &replay.debuggee().program.statements()[index];
        let mut hits = Vec::new();
        if let Some(instruction) = statement.as_instruction() {
            for output in FloatOutput::iter_in_statement(statement) {
                hits.extend(self.find_output_hit(replay, index, instruction, output)?);
            }
        }
        for reduction in FloatReduction::list_in_statement(statement) {
            hits.extend(self.find_reduction_hit(replay, index, &reduction)?);
        }
        Ok(hits.into_iter().min_by_key(|&(cycle, _)| cycle))
    }

    fn find_output_hit<'a>(
        &self,
        replay: &mut Replay<'a>,
        statement: usize,
        instruction: &'a Instruction,
        output: FloatOutput,
    ) -> CommandResult<Option<(Cycle, HitCause)>> {
        let program = &replay.debuggee().program;
        let mut preview = StepPreview::default();
        let mut hit = None;
        let mut cycles = &Cycle::ALL[..];
        for l1b_pes in self.pes.chunk_by(|left, right| left.with_id(0) == right.with_id(0)) {
            replay.compute_board_before(statement)?.preview_statement(
                program,
                statement,
                l1b_pes[0],
                &mut preview,
            );
            for (&cycle, &pe, long_word_index) in iproduct!(cycles, l1b_pes, 0..2) {
                let value = Value {
                    cell: Cell::from_cycle(output.register, pe, cycle, long_word_index as u32),
                    lanes: output.lanes.get_long_word(long_word_index),
                    word: preview.get_row(output.register, cycle, long_word_index)[pe.get_peid()],
                    value_type: output.value_type,
                };
                if has_infinity(value)
                    && preview.is_valid(output.register, pe, cycle)
                    && is_new_infinity(
                        replay,
                        statement,
                        &ResolvedAccess::from_register_write(value.cell, instruction),
                        value,
                    )?
                {
                    hit = Some((cycle, HitCause::Infinity { span: output.span, value }));
                    // In the remaining L1Bs, only an earlier cycle can replace this hit.
                    cycles = &Cycle::ALL[..cycle.index()];
                    break;
                }
            }
            if cycles.is_empty() {
                break;
            }
        }
        Ok(hit)
    }

    fn find_reduction_hit(
        &self,
        replay: &mut Replay,
        statement: usize,
        reduction: &FloatReduction,
    ) -> CommandResult<Option<(Cycle, HitCause)>> {
        let FloatReduction { destination, value_type, span } = *reduction;
        let owner = destination.owner();
        // A reduction combines whole units, and an MV statement may write its result to any unit.
        let is_mv = replay.debuggee().program.statements()[statement].is_mv();
        let level = if owner == Level::Pe { Level::L1b } else { owner };
        let contains_examined_pe = |pe: &Pe| {
            is_mv
                || Scope::from_unit(*pe, level).iter_units(Level::Pe).any(|pe| self.examined_pes.contains(pe))
        };
        let units: Vec<Pe> = (Scope::BOARD.iter_units(level).filter(contains_examined_pe))
            .flat_map(|pe| Scope::from_unit(pe, level).iter_units(owner))
            .collect();
        let query = AccessQuery {
            statement,
            direction: Direction::Write,
            location: &Location::from_memory(destination),
        };
        let mut writes = read_access_values(replay, query, &units)?;
        writes.retain(|write| write.access.expression.is_none_or(|expression| expression.span == span));
        writes.sort_by_key(|write| write.access.cycle);
        for write in writes {
            let value =
                Value { cell: write.access.cell, lanes: write.access.lanes, word: write.new, value_type };
            if is_new_infinity(replay, statement, &write.access, value)? {
                return Ok(Some((write.access.cycle, HitCause::Infinity { span, value })));
            }
        }
        Ok(None)
    }
}

/// The PEs that receive PE-specific data from `d set`, the testcase or the host. `None` if there are none, or
/// if data is loaded into a shared memory, from which any PE can receive it.
pub fn list_pes_with_data(debuggee: &Debuggee) -> Option<Vec<Pe>> {
    let file_sets = debuggee.program.statements().iter().enumerate().filter_map(|(index, statement)| {
        match &statement.kind {
            StatementKind::Set(set) if debuggee.get_patch(index).is_none() => Some(set),
            _ => None,
        }
    });
    let sets = file_sets.chain(debuggee.host().loads().iter().map(|load| load.as_set()));
    let inputs = debuggee
        .testcase
        .iter()
        .flat_map(|testcase| testcase.inputs())
        .flat_map(|tensor| tensor.iter_elements());
    let targets = (sets.map(|set| (set.target.memory, set.target.scope)))
        .chain(inputs.map(|element| (element.cell().memory, element.scope())));
    let mut pes = Vec::new();
    for (memory, scope) in targets.dedup().unique() {
        if memory.owner() != Level::Pe {
            return None;
        }
        // Data for the whole board is usually a constant, and distinguishes no PE.
        if scope != Scope::BOARD {
            pes.extend(scope.iter_units(Level::Pe));
        }
    }
    (!pes.is_empty()).then_some(pes)
}

fn is_plain_float(value_type: ValueType) -> bool {
    matches!(value_type, ValueType::Half | ValueType::Float | ValueType::Double)
}

fn has_infinity(value: Value) -> bool {
    Value::iter_lane_bits(value.word, value.lanes, value.value_type)
        .any(|bits| value.value_type.to_f64(bits).is_infinite())
}

/// Whether a lane of `value`, the result of `write`, is infinite although all of its operands are finite.
fn is_new_infinity<'a>(
    replay: &mut Replay<'a>,
    statement: usize,
    write: &ResolvedAccess<'a>,
    value: Value,
) -> CommandResult<bool> {
    for index in 0..value.value_type.get_lane_count() {
        let lanes = Lanes::from_element(value.value_type.get_lane_bits(), index) & value.lanes;
        if !has_infinity(Value { lanes, ..value }) {
            continue;
        }
        let dependencies = find_dependencies(replay, statement, write, lanes)?;
        let board = replay.compute_board_before(statement)?;
        let is_infinite_operand = |&CellDependency { cell, lanes, role, read_as }: &CellDependency| {
            let value_type = read_as.filter(|read_as| read_as.is_float()).unwrap_or(value.value_type);
            role == DependencyKind::Operand
                && has_infinity(Value { cell, lanes, word: board.read_cell(cell), value_type })
        };
        if !dependencies.iter().any(is_infinite_operand) {
            return Ok(true);
        }
    }
    Ok(false)
}
