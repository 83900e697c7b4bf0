//! Builds the graph of floating-point operations that compute one element, omitting copies.

use crate::debug::error::CommandResult;
use crate::debug::provenance::node::{WriteSite, is_copied_from};
use crate::debug::query::dependency::{
    DependencyKind, find_dependencies, get_written_bus_lanes, locate_source,
};
use crate::debug::query::last_write::find_last_write;
use crate::debug::query::resolved_access::ResolvedAccess;
use crate::debug::replay::position::Position;
use crate::debug::replay::replayer::Replay;
use crate::isa::{
    AluFunction, AluOp, BusLanes, Cell, Expression, Lanes, Level, MauOp, Op, Pe, Port, Reduction,
    ReductionOperation, SourceUsage,
};
use crate::number::ValueType;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::BinaryHeap;

/// Maximum number of operations in one graph. Earlier operations are treated as exact.
const MAX_OPERATIONS: usize = 500_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ErrorCause {
    Rounding,
    BlockConversion,
    RsqrtEstimate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Formula {
    /// The sum of the terms.
    Sum(ErrorCause),
    /// One of the terms or its negation. The run-time values determine which.
    Selection,
    /// The single term times a power of two, which is determined from the run-time values.
    Scaling,
    /// The reciprocal square root of the only term.
    Rsqrt,
    /// Not a floating-point operation. The result is taken as exact.
    BitOperation,
    /// Beyond [`MAX_OPERATIONS`]. The result is taken as exact.
    Unexplored,
}

/// An input element of a floating-point operation.
#[derive(Clone, Copy, Debug)]
pub(super) struct Factor {
    pub cell: Cell,
    pub lanes: Lanes,
    pub value_type: ValueType,
    /// The index of the operation that computed the element; `None` for an input or a constant.
    pub producer: Option<usize>,
    /// The element's value in the run. Set during evaluation.
    pub actual: f64,
}

/// `coefficient` times the product of one or two factors.
#[derive(Clone, Debug)]
pub(super) struct ProductTerm {
    pub coefficient: f64,
    pub factors: SmallVec<Factor, 2>,
}

#[derive(Clone, Debug)]
pub(super) struct FloatOperation {
    pub site: WriteSite,
    pub formula: Formula,
    pub terms: Vec<ProductTerm>,
}

/// The operations that compute `element` before `before`, and the index of the final operation.
pub(super) fn build_computation(
    replay: &mut Replay,
    element: Factor,
    before: Position,
) -> CommandResult<(Vec<FloatOperation>, Option<usize>)> {
    let mut builder = ComputationBuilder {
        replay,
        operations: Vec::new(),
        writes: Vec::new(),
        producers: FxHashMap::default(),
        pending: BinaryHeap::new(),
    };
    let root = builder.find_producer(element, before)?;
    // Process the latest statement first, so that the replay moves backward in small steps.
    while let Some((_, index)) = builder.pending.pop() {
        builder.replay.cancellation.check_cancelled()?;
        if builder.operations.len() < MAX_OPERATIONS {
            builder.define_operation(index)?;
        }
    }
    Ok((builder.operations, root))
}

struct ComputationBuilder<'r, 'a> {
    replay: &'r mut Replay<'a>,
    operations: Vec<FloatOperation>,
    /// For each operation, its write and the result element that a later operation reads.
    writes: Vec<(ResolvedAccess<'a>, Factor)>,
    /// Caches the producing operation of each written element, looking through copies.
    producers: FxHashMap<(Cell, Lanes, ValueType, Position), Option<usize>>,
    /// The statement and the index of each operation whose formula is not yet defined.
    pending: BinaryHeap<(usize, usize)>,
}

impl<'a> ComputationBuilder<'_, 'a> {
    /// Follows `element` back through copies and blocked writes to the operation that computed it.
    fn find_producer(&mut self, mut element: Factor, mut before: Position) -> CommandResult<Option<usize>> {
        let mut keys = Vec::new();
        let producer = loop {
            let Some((statement, write)) = find_last_write(self.replay, element.cell, element.lanes, before)?
            else {
                break None;
            };
            let position = Position::from_statement(statement, write.cycle);
            let key = (element.cell, element.lanes, element.value_type, position);
            if let Some(&producer) = self.producers.get(&key) {
                break producer;
            }
            keys.push(key);
            if !write.lanes.overlaps(element.lanes) {
                before = position;
                continue;
            }
            let mut operands =
                find_dependencies(self.replay, statement, &write, element.lanes & write.lanes)?;
            operands.retain(|dependency| dependency.role == DependencyKind::Operand);
            match operands[..] {
                [] => break None,
                [operand] if is_copied_from(&write, element.lanes, operand) => {
                    element = Factor { cell: operand.cell, lanes: operand.lanes, ..element };
                    before = Position::from_statement_start(statement);
                }
                _ => break Some(self.add_operation(statement, write, element)),
            }
        };
        self.producers.extend(keys.into_iter().map(|key| (key, producer)));
        Ok(producer)
    }

    fn add_operation(&mut self, statement: usize, write: ResolvedAccess<'a>, element: Factor) -> usize {
        let site = WriteSite::new(statement, &write);
        self.pending.push((statement, self.operations.len()));
        self.operations.push(FloatOperation { site, formula: Formula::Unexplored, terms: Vec::new() });
        self.writes.push((write, element));
        self.operations.len() - 1
    }

    fn define_operation(&mut self, index: usize) -> CommandResult<()> {
        let (site, (write, element)) = (self.operations[index].site, self.writes[index]);
        let mut reader = FormulaReader { replay: self.replay, site, write, element };
        let (formula, mut terms) = reader.read_formula()?.unwrap_or((Formula::BitOperation, Vec::new()));
        for factor in terms.iter_mut().flat_map(|term| &mut term.factors) {
            factor.producer =
                self.find_producer(*factor, Position::from_statement_start(site.position.statement))?;
        }
        self.operations[index] = FloatOperation { site, formula, terms };
        Ok(())
    }
}

type FormulaDefinition = Option<(Formula, Vec<ProductTerm>)>;

/// Derives the formula of one written element from its statement.
struct FormulaReader<'r, 'a> {
    replay: &'r mut Replay<'a>,
    site: WriteSite,
    write: ResolvedAccess<'a>,
    element: Factor,
}

impl FormulaReader<'_, '_> {
    /// Returns the element's formula, or `None` unless a floating-point operation of its type computed it.
    fn read_formula(&mut self) -> CommandResult<FormulaDefinition> {
        if self.write.lanes & self.element.lanes != self.element.lanes {
            return Ok(None);
        }
        if let Some(reduction) = self.site.find_reduction(&self.replay.debuggee().program) {
            return self.read_reduction(reduction);
        }
        let Some(expression) = self.write.expression else { return Ok(None) };
        let has_result_type = expression.get_result_signature().value_type == Some(self.element.value_type);
        match &expression.op {
            Op::Alu(op) => self.read_alu_formula(expression, op, has_result_type),
            Op::Mau(op) if has_result_type => self.read_mau_formula(expression, op),
            Op::MatrixWrite(_) => self.read_unary_formula(expression, Formula::Sum(ErrorCause::Rounding), 0),
            _ => Ok(None),
        }
    }

    fn read_reduction(&mut self, reduction: Reduction) -> CommandResult<FormulaDefinition> {
        let result_type = match self.write.expression {
            Some(expression) => expression.get_result_signature().value_type,
            None => reduction.get_value_type(),
        };
        let formula = match reduction.operation {
            ReductionOperation::Fadd if result_type == Some(self.element.value_type) => {
                Formula::Sum(ErrorCause::Rounding)
            }
            ReductionOperation::Fadd | ReductionOperation::And | ReductionOperation::Or => return Ok(None),
            _ => Formula::Selection,
        };
        let dependencies =
            find_dependencies(self.replay, self.site.position.statement, &self.write, self.element.lanes)?;
        let mut terms = Vec::new();
        for operand in
            dependencies.into_iter().filter(|dependency| dependency.role == DependencyKind::Operand)
        {
            let value_type =
                operand.read_as.filter(|value_type| value_type.is_float()).unwrap_or(self.element.value_type);
            let Some(factor) = Factor::new(operand.cell, operand.lanes, value_type) else { return Ok(None) };
            terms.push(ProductTerm::new(false, [factor]));
        }
        Ok(Some((formula, terms)))
    }

    fn read_alu_formula(
        &mut self,
        expression: &Expression,
        op: &AluOp,
        has_result_type: bool,
    ) -> CommandResult<FormulaDefinition> {
        use AluFunction as F;
        match op.function {
            F::Rsqrt if has_result_type => self.read_unary_formula(expression, Formula::Rsqrt, 0),
            F::Passa if has_result_type => {
                self.read_unary_formula(expression, Formula::Sum(ErrorCause::Rounding), 0)
            }
            F::Bfn(_) | F::Bfe(_) if has_result_type => {
                self.read_unary_formula(expression, Formula::Sum(ErrorCause::BlockConversion), 0)
            }
            F::Relu(_) | F::Lrelud | F::Lreluo | F::Ilrelud if has_result_type => {
                self.read_unary_formula(expression, Formula::Scaling, 1)
            }
            // The bitwise idioms for a copy, a negation, an absolute value and a select.
            F::Max | F::Min | F::And | F::Or | F::Xor => {
                let mut terms = Vec::new();
                for source_index in 0..expression.sources.len() {
                    let factor = self.locate_element(
                        expression,
                        source_index,
                        self.write.cell.pe,
                        self.get_element_index(),
                    )?;
                    terms.extend(factor.map(|factor| ProductTerm::new(false, [factor])));
                }
                Ok(Some((Formula::Selection, terms)))
            }
            _ => Ok(None),
        }
    }

    fn read_unary_formula(
        &mut self,
        expression: &Expression,
        formula: Formula,
        source_index: usize,
    ) -> CommandResult<FormulaDefinition> {
        let factor =
            self.locate_element(expression, source_index, self.write.cell.pe, self.get_element_index())?;
        Ok(factor.map(|factor| {
            (formula, vec![ProductTerm::new(expression.sources[source_index].negate, [factor])])
        }))
    }

    fn read_mau_formula(&mut self, expression: &Expression, op: &MauOp) -> CommandResult<FormulaDefinition> {
        let (pe, element_index) = (self.write.cell.pe, self.get_element_index());
        let mut terms = Vec::new();
        if op.is_multiplying_pe(pe.get_coordinate(Level::Pe)) {
            match op.matrix {
                // The bits of a rounded vector are reinterpreted as a block.
                Some(_) if expression.sources[0].conversion.is_some() => return Ok(None),
                Some(_) => terms = self.read_matrix_terms(expression, op)?,
                None => {
                    terms.extend(self.read_product(expression, op, &[Port::A, Port::B], element_index)?)
                }
            }
        }
        if op.form.get_ports().contains(&Port::C) {
            terms.extend(self.read_product(expression, op, &[Port::C], element_index)?);
        }
        Ok(Some((Formula::Sum(ErrorCause::Rounding), terms)))
    }

    /// The product of the sources on `ports`; `None` if a factor is the zero padding of a short operand.
    fn read_product(
        &mut self,
        expression: &Expression,
        op: &MauOp,
        ports: &[Port],
        element_index: usize,
    ) -> CommandResult<Option<ProductTerm>> {
        let mut is_negated = false;
        let mut factors = SmallVec::<Factor, 2>::new();
        for (source_index, _) in
            op.form.get_ports().iter().enumerate().filter(|(_, port)| ports.contains(port))
        {
            let Some(factor) =
                self.locate_element(expression, source_index, self.write.cell.pe, element_index)?
            else {
                return Ok(None);
            };
            is_negated ^= expression.sources[source_index].negate;
            factors.push(factor);
        }
        Ok(Some(ProductTerm::new(is_negated, factors)))
    }

    fn read_matrix_terms(&mut self, expression: &Expression, op: &MauOp) -> CommandResult<Vec<ProductTerm>> {
        let Some((register, _)) = op.matrix else { return Ok(Vec::new()) };
        let pe = self.write.cell.pe;
        let row = op.get_matrix_row(pe.get_coordinate(Level::Pe), self.get_element_index()) as u32;
        let (element_bits, block_type) =
            (op.precision.get_bit_width(), ValueType::from_block_precision(op.precision));
        let mut terms = Vec::new();
        for owner in (0..4).map(|position| pe.with_coordinate(Level::Pe, position)) {
            for index in BusLanes::from_long_word(0, op.get_matrix_lanes()).iter_elements(element_bits) {
                let cell = Cell::new(register.to_memory(), owner, row);
                let matrix_element = Factor::new(cell, Lanes::from_element(element_bits, index), block_type);
                if let Some((left, right)) =
                    matrix_element.zip(self.locate_element(expression, 0, owner, index)?)
                {
                    terms.push(ProductTerm::new(expression.sources[0].negate, [left, right]));
                }
            }
        }
        Ok(terms)
    }

    /// The index on the result bus of the written element.
    fn get_element_index(&self) -> usize {
        let lanes = get_written_bus_lanes(&self.write, self.element.lanes);
        lanes.iter_elements(self.element.value_type.get_lane_bits()).next().unwrap_or_default()
    }

    /// Element `element_index` of a source in `pe`; `None` if memory does not supply all of it.
    fn locate_element(
        &mut self,
        expression: &Expression,
        source_index: usize,
        pe: Pe,
        element_index: usize,
    ) -> CommandResult<Option<Factor>> {
        let source = &expression.sources[source_index];
        let signature = expression.get_source_signature(source_index);
        let is_converting = source.conversion.is_some()
            || expression.get_result_signature().value_type == Some(self.element.value_type);
        let float_type = signature
            .value_type
            .filter(|value_type| value_type.is_float() && signature.usage == SourceUsage::Number);
        let value_type = float_type.filter(|_| is_converting).unwrap_or(self.element.value_type);
        let bus_lanes = BusLanes::from_element(value_type.get_lane_bits(), element_index);
        let Position { statement, cycle, .. } = self.site.position;
        let cells = locate_source(self.replay, statement, cycle, source, pe, bus_lanes)?;
        Ok(cells.first().and_then(|&(cell, lanes)| Factor::new(cell, lanes, value_type)))
    }
}

impl Factor {
    /// `None` unless `lanes` lie within one element of `value_type`. They may be its high word only, which a
    /// word operand pads with zeros.
    pub fn new(cell: Cell, lanes: Lanes, value_type: ValueType) -> Option<Factor> {
        let bit_count = 16 * lanes.0.count_ones();
        (bit_count <= value_type.get_lane_bits()).then_some(Factor {
            cell,
            lanes,
            value_type,
            producer: None,
            actual: 0.0,
        })
    }
}

impl ProductTerm {
    fn new(is_negated: bool, factors: impl IntoIterator<Item = Factor>) -> ProductTerm {
        ProductTerm {
            coefficient: if is_negated { -1.0 } else { 1.0 },
            factors: factors.into_iter().collect(),
        }
    }
}
