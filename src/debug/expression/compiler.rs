//! Compiles an expression to [`Bytecode`](super::bytecode::Bytecode), given the types of its locations.
//!
//! A value is a vector of lanes. Operators apply lane by lane, and repeat an operand that has one lane.

use super::ast::{
    ArithmeticOperator, BitwiseOperator, ComparisonOperator, Function, Literal, LogicalOperator,
    ReductionFunction, Reference, Term, TermKind, UnaryOperator,
};
use super::bytecode::{BytecodeRegister, UnaryOperation};
use super::compiled_expression::{CompiledExpression, ExpressionInput, ResultLane};
use super::debug_expression::DebugExpression;
use super::error::{ExpressionError, ExpressionErrorKind};
use super::lane_builder::{Lane, LaneBuilder, LaneOrigin};
use super::scalar::{Scalar, ScalarType};
use super::symbol_table::{MAX_VALUES, ResolvedWord, Symbol, SymbolTable, WordReference};
use crate::debug::query::value::Value;
use crate::isa::{Cycle, Lanes, Memory};
use crate::number::ValueType;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// Maximum number of bytecode operations, which bounds the time and memory of one compilation.
const MAX_OPERATIONS: usize = 32 * MAX_VALUES;

/// The layout of the word that `old` and `new` denote.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WatchedWord {
    pub memory: Memory,
    /// The lanes that the watchpoint covers.
    pub watched_lanes: Lanes,
    /// The subset of `watched_lanes` that the access reads or stores.
    pub accessed_lanes: Lanes,
    pub value_type: Option<ValueType>,
}

#[derive(Clone, Copy)]
pub struct CompileContext<'a> {
    pub symbols: SymbolTable<'a>,
    /// The default cycle for operands and per-cycle registers without an explicit cycle.
    pub cycle: Cycle,
    pub watched_word: Option<WatchedWord>,
}

/// Infers the type of a word that has no explicit type in the expression.
pub type TypeOracle<'a> = dyn FnMut(&WordReference) -> Option<ValueType> + 'a;

/// The value of a term.
#[derive(Default)]
struct LaneVector<'e> {
    lanes: Vec<Lane<'e>>,
    /// The inputs on which `lanes` depend. `old` and `new` are both recorded as `ExpressionInput::New`.
    sources: FxHashSet<ExpressionInput>,
}

struct Compiler<'e, 'c> {
    expression: &'e DebugExpression,
    context: CompileContext<'c>,
    infer_type: &'c mut TypeOracle<'c>,
    builder: LaneBuilder<'e>,
    inputs: Vec<ExpressionInput>,
    input_registers: FxHashMap<ExpressionInput, BytecodeRegister>,
    inferred_types: Vec<(WordReference, Option<ValueType>)>,
    first_word: Option<(WordReference, Option<ValueType>)>,
}

type CompileResult<T> = Result<T, ExpressionError>;

/// Compiles an expression whose result has the lanes of all four cycles of a vector operand. Literals and
/// results of arithmetic are converted to `target_type`, if it is given.
pub fn compile_value(
    expression: &DebugExpression,
    context: CompileContext,
    infer_type: &mut TypeOracle,
    target_type: Option<ValueType>,
) -> CompileResult<CompiledExpression> {
    let mut compiler = Compiler::new(expression, context, infer_type);
    let root = expression.root();
    let mut value = compiler.compile_all_cycles(root)?;
    // A trailing `as TYPE` also applies to an untyped result.
    let has_no_type = value.lanes.iter().all(|lane| lane.scalar_type.is_raw() || lane.is_literal());
    if let Some(value_type) =
        expression.default_type().filter(|_| has_no_type && expression.as_reference().is_none())
    {
        value = compiler.cast_vector(value, value_type, &root.span)?;
    }
    if let Some(value_type) = target_type {
        for lane in std::mem::take(&mut value.lanes) {
            match lane.origin {
                LaneOrigin::Bits => value.lanes.push(lane),
                LaneOrigin::Arithmetic => {
                    value.lanes.push(compiler.builder.emit_conversion(lane, value_type))
                }
                LaneOrigin::Literal(_) => {
                    value.lanes.extend(compiler.builder.emit_cast(lane, value_type, &root.span)?)
                }
            }
        }
    }
    Ok(compiler.into_compiled_expression(&value.lanes))
}

/// Compiles an expression to one boolean, which is true if any lane is.
pub fn compile_condition(
    expression: &DebugExpression,
    context: CompileContext,
    infer_type: &mut TypeOracle,
) -> CompileResult<CompiledExpression> {
    let mut compiler = Compiler::new(expression, context, infer_type);
    let value = compiler.compile_term(expression.root())?;
    let result = compiler.reduce_lanes(ReductionFunction::Any, &value.lanes);
    Ok(compiler.into_compiled_expression(&[result]))
}

impl<'e> LaneVector<'e> {
    fn from_lane(lane: Lane<'e>) -> LaneVector<'e> {
        LaneVector { lanes: vec![lane], sources: FxHashSet::default() }
    }

    fn append(&mut self, other: LaneVector<'e>) {
        self.lanes.extend(other.lanes);
        self.sources.extend(other.sources);
    }
}

impl<'e, 'c> Compiler<'e, 'c> {
    fn new(
        expression: &'e DebugExpression,
        context: CompileContext<'c>,
        infer_type: &'c mut TypeOracle<'c>,
    ) -> Self {
        Compiler {
            expression,
            context,
            infer_type,
            builder: LaneBuilder::new(expression),
            inputs: Vec::new(),
            input_registers: FxHashMap::default(),
            inferred_types: Vec::new(),
            first_word: None,
        }
    }

    fn into_compiled_expression(self, results: &[Lane]) -> CompiledExpression {
        let to_result = |lane: &Lane| ResultLane {
            register: lane.register,
            scalar_type: lane.scalar_type,
            is_untyped: lane.untyped_source.is_some() && lane.scalar_type.is_raw(),
        };
        CompiledExpression {
            expression: self.expression.clone(),
            bytecode: self.builder.bytecode,
            inputs: self.inputs,
            results: results.iter().map(to_result).collect(),
            type_checks: self.builder.type_checks,
            inferred_types: self.inferred_types,
            first_word: self.first_word,
        }
    }

    fn compile_term(&mut self, term: &'e Term) -> CompileResult<LaneVector<'e>> {
        let value = self.compile_kind(term)?;
        if value.lanes.len() > 4 * MAX_VALUES || self.builder.bytecode.len() > MAX_OPERATIONS {
            return Err(self
                .expression
                .make_error(&term.span, ExpressionErrorKind::TooManyValues(MAX_VALUES)));
        }
        Ok(value)
    }

    fn compile_kind(&mut self, term: &'e Term) -> CompileResult<LaneVector<'e>> {
        let span = &term.span;
        match &term.kind {
            TermKind::Literal(literal) => {
                let (scalar, origin) = match *literal {
                    Literal::Untyped(scalar) => {
                        (scalar, LaneOrigin::Literal(Some(self.expression.get_text(span))))
                    }
                    Literal::Typed(scalar) => (scalar, LaneOrigin::Bits),
                };
                Ok(LaneVector::from_lane(self.builder.emit_constant(scalar, origin)))
            }
            TermKind::Reference(reference) => {
                self.compile_reference(reference, span, self.expression.default_type())
            }
            TermKind::Cast(operand, value_type) => match &operand.kind {
                TermKind::Reference(reference) => {
                    self.compile_reference(reference, &operand.span, Some(*value_type))
                }
                _ => {
                    let value = self.compile_term(operand)?;
                    self.cast_vector(value, *value_type, &operand.span)
                }
            },
            TermKind::Conversion(operand, value_type) => {
                self.map_lanes(operand, |builder, lane| builder.emit_conversion(lane, *value_type))
            }
            TermKind::Unary(UnaryOperator::Negate, operand) => {
                self.map_lanes(operand, LaneBuilder::emit_negation)
            }
            TermKind::Unary(UnaryOperator::Not, operand) => self.map_lanes(operand, |builder, lane| {
                builder.compare_with_zero(ComparisonOperator::Equal, lane)
            }),
            TermKind::Unary(UnaryOperator::Complement, operand) => {
                let all_ones = Scalar { bits: u64::MAX, scalar_type: ScalarType::from_width(u64::BITS) };
                let all_ones =
                    LaneVector::from_lane(self.builder.emit_constant(all_ones, LaneOrigin::Literal(None)));
                let value = self.compile_term(operand)?;
                self.zip_lanes(value, all_ones, span, |builder, left, right| {
                    builder.emit_bitwise(BitwiseOperator::Xor, left, right, [&operand.span, span])
                })
            }
            TermKind::Arithmetic(operator, operands) => {
                let [left, right] = self.compile_operands(operands)?;
                self.zip_lanes(left, right, span, |builder, left, right| {
                    Ok(builder.emit_arithmetic(*operator, left, right))
                })
            }
            TermKind::Bitwise(operator, operands) => {
                let [mut left, mut right] =
                    [self.compile_term(&operands[0])?, self.compile_term(&operands[1])?];
                match operator {
                    BitwiseOperator::ShiftLeft | BitwiseOperator::ShiftRight => {
                        self.widen_for_shift(&mut left, &right)
                    }
                    _ => self.widen_for_patterns(&mut left, &mut right),
                }
                self.zip_lanes(left, right, span, |builder, left, right| {
                    builder.emit_bitwise(*operator, left, right, [&operands[0].span, &operands[1].span])
                })
            }
            TermKind::Comparison(operator, operands) => {
                let [mut left, mut right] = self.compile_operands(operands)?;
                self.widen_for_patterns(&mut left, &mut right);
                self.zip_lanes(left, right, span, |builder, left, right| {
                    builder.emit_comparison(*operator, left, right, [&operands[0].span, &operands[1].span])
                })
            }
            TermKind::Logical(operator, operands) => self.compile_logical(*operator, operands, span),
            TermKind::Call(Function::Abs, operand) => {
                self.map_lanes(operand, LaneBuilder::emit_absolute_value)
            }
            TermKind::Call(Function::IsInf, operand) => {
                self.map_lanes(operand, LaneBuilder::emit_infinity_test)
            }
            TermKind::Call(Function::Sqrt, operand) => self.map_lanes(operand, LaneBuilder::emit_square_root),
            TermKind::Call(Function::Expected, operand) => self.compile_expected(operand),
            TermKind::Reduction(function, operands) => {
                let mut value = LaneVector::default();
                for operand in operands {
                    value.append(self.compile_all_cycles(operand)?);
                }
                self.adopt_common_type(&mut value)?;
                Ok(LaneVector { lanes: vec![self.reduce_lanes(*function, &value.lanes)], ..value })
            }
            TermKind::Lane(operand, index) => {
                let value = self.compile_all_cycles(operand)?;
                let lane = select_lanes(&value.lanes, &(*index..index.saturating_add(1)));
                Ok(LaneVector {
                    lanes: lane.map_err(|kind| self.expression.make_error(span, kind))?,
                    ..value
                })
            }
        }
    }

    /// Concatenates the values of the four cycles if `term` has a vector operand.
    fn compile_all_cycles(&mut self, term: &'e Term) -> CompileResult<LaneVector<'e>> {
        if !term.has_vector_operand() {
            return self.compile_term(term);
        }
        let current_cycle = self.context.cycle;
        let mut value = LaneVector::default();
        for cycle in Cycle::ALL {
            self.context.cycle = cycle;
            value.append(self.compile_term(term)?);
        }
        self.context.cycle = current_cycle;
        Ok(value)
    }

    /// Compiles both `operands`. An untyped word takes the type of the opposite operand.
    fn compile_operands(&mut self, operands: &'e [Term; 2]) -> CompileResult<[LaneVector<'e>; 2]> {
        let mut left = self.compile_term(&operands[0])?;
        let mut right = self.compile_term(&operands[1])?;
        self.adopt_type(&mut left, find_stored_type(&right.lanes))?;
        self.adopt_type(&mut right, find_stored_type(&left.lanes))?;
        Ok([left, right])
    }

    fn adopt_common_type(&mut self, value: &mut LaneVector<'e>) -> CompileResult<()> {
        let value_type = find_stored_type(&value.lanes);
        self.adopt_type(value, value_type)
    }

    fn adopt_type(&mut self, value: &mut LaneVector<'e>, value_type: Option<ValueType>) -> CompileResult<()> {
        let Some(value_type) = value_type else { return Ok(()) };
        for lane in std::mem::take(&mut value.lanes) {
            match lane.untyped_source {
                Some(span)
                    if lane.origin == LaneOrigin::Bits
                        && lane.scalar_type.get_bit_width() >= value_type.get_lane_bits() =>
                {
                    value.lanes.extend(self.builder.emit_cast(lane, value_type, span)?);
                }
                _ => value.lanes.push(lane),
            }
        }
        Ok(())
    }

    /// If `left` or `right` is a bit pattern literal, concatenates the other operand's lanes to its width.
    fn widen_for_patterns(&mut self, left: &mut LaneVector<'e>, right: &mut LaneVector<'e>) {
        let get_pattern_width = |value: &LaneVector| match value.lanes[..] {
            [lane] if lane.is_literal() && lane.scalar_type.is_raw() => lane.scalar_type.get_bit_width(),
            _ => 0,
        };
        self.widen_lanes(left, get_pattern_width(right));
        self.widen_lanes(right, get_pattern_width(left));
    }

    /// Concatenates the lanes of `value` if `count` is a literal that is at least the lane width.
    fn widen_for_shift(&mut self, value: &mut LaneVector<'e>, count: &LaneVector<'e>) {
        if let Some(count) = self.builder.get_literal(&count.lanes[0]).filter(|count| count.bits < 64) {
            self.widen_lanes(value, (count.bits as u32 + 1).next_power_of_two());
        }
    }

    fn widen_lanes(&mut self, value: &mut LaneVector<'e>, width: u32) {
        let lane_width = value.lanes[0].scalar_type.get_bit_width();
        let group_size = (width / lane_width) as usize;
        let is_uniform = value.lanes.iter().all(|lane| {
            lane.origin == LaneOrigin::Bits
                && lane.scalar_type.get_bit_width() == lane_width
                && lane.scalar_type != ScalarType::Flags
        });
        if group_size > 1 && is_uniform && value.lanes.len().is_multiple_of(group_size) {
            value.lanes =
                value.lanes.chunks(group_size).map(|group| self.builder.concatenate_lanes(group)).collect();
        }
    }

    fn map_lanes(
        &mut self,
        operand: &'e Term,
        emit: impl Fn(&mut LaneBuilder<'e>, Lane<'e>) -> Lane<'e>,
    ) -> CompileResult<LaneVector<'e>> {
        let mut value = self.compile_term(operand)?;
        for lane in &mut value.lanes {
            *lane = emit(&mut self.builder, *lane);
        }
        Ok(value)
    }

    fn zip_lanes(
        &mut self,
        mut left: LaneVector<'e>,
        right: LaneVector<'e>,
        span: &Range<usize>,
        emit: impl Fn(&mut LaneBuilder<'e>, Lane<'e>, Lane<'e>) -> CompileResult<Lane<'e>>,
    ) -> CompileResult<LaneVector<'e>> {
        let (left_count, right_count) = (left.lanes.len(), right.lanes.len());
        if left_count != right_count && left_count.min(right_count) > 1 {
            let kind = ExpressionErrorKind::LaneCountMismatch { left: left_count, right: right_count };
            return Err(self.expression.make_error(span, kind));
        }
        let pairs =
            left.lanes.iter().cycle().zip(right.lanes.iter().cycle()).take(left_count.max(right_count));
        left.lanes = pairs
            .map(|(&left, &right)| emit(&mut self.builder, left, right))
            .collect::<CompileResult<_>>()?;
        left.sources.extend(right.sources);
        Ok(left)
    }

    fn cast_vector(
        &mut self,
        mut value: LaneVector<'e>,
        value_type: ValueType,
        span: &Range<usize>,
    ) -> CompileResult<LaneVector<'e>> {
        for lane in std::mem::take(&mut value.lanes) {
            value.lanes.extend(self.builder.emit_cast(lane, value_type, span)?);
        }
        Ok(value)
    }

    /// Operands that read the same location are matched lane by lane, as in `new > 1 and new < 2`. The lanes
    /// of unrelated locations do not correspond, so each of those groups is true if any of its lanes is.
    fn compile_logical(
        &mut self,
        operator: LogicalOperator,
        operands: &'e [Term],
        span: &Range<usize>,
    ) -> CompileResult<LaneVector<'e>> {
        let emit =
            |builder: &mut LaneBuilder<'e>, left, right| Ok(builder.emit_logical(operator, left, right));
        let mut groups: Vec<LaneVector<'e>> = Vec::new();
        for operand in operands {
            let mut value = self.compile_term(operand)?;
            while let Some(index) = groups.iter().position(|group| {
                group.lanes.len() == value.lanes.len() && !group.sources.is_disjoint(&value.sources)
            }) {
                value = self.zip_lanes(groups.remove(index), value, span, emit)?;
            }
            groups.push(value);
        }
        if groups.iter().filter(|group| group.lanes.len() > 1).count() > 1 {
            for group in &mut groups {
                group.lanes = vec![self.reduce_lanes(ReductionFunction::Any, &group.lanes)];
            }
        }
        let first = groups.remove(0);
        groups.into_iter().try_fold(first, |left, right| self.zip_lanes(left, right, span, emit))
    }

    fn reduce_lanes(&mut self, function: ReductionFunction, lanes: &[Lane<'e>]) -> Lane<'e> {
        let is_logical = matches!(function, ReductionFunction::Any | ReductionFunction::All);
        let builder = &mut self.builder;
        let first = if is_logical { builder.emit_boolean_conversion(lanes[0]) } else { lanes[0] };
        lanes[1..].iter().fold(first, |left, &right| match function {
            ReductionFunction::Sum => builder.emit_arithmetic(ArithmeticOperator::Add, left, right),
            ReductionFunction::Min => builder.emit_arithmetic(ArithmeticOperator::Minimum, left, right),
            ReductionFunction::Max => builder.emit_arithmetic(ArithmeticOperator::Maximum, left, right),
            ReductionFunction::Any => builder.emit_logical(LogicalOperator::Or, left, right),
            ReductionFunction::All => builder.emit_logical(LogicalOperator::And, left, right),
        })
    }

    fn compile_expected(&mut self, operand: &'e Term) -> CompileResult<LaneVector<'e>> {
        let reject = || self.expression.make_error(&operand.span, ExpressionErrorKind::NoExpectedValue);
        let TermKind::Reference(reference @ Reference::Name { .. }) = &operand.kind else {
            return Err(reject());
        };
        let mut value = LaneVector::default();
        for word in self.resolve_words(reference, &operand.span)? {
            let Some(Symbol::Element(element)) = word.symbol else { return Err(reject()) };
            let scalar = match element.as_bits() {
                Some(bits) => Scalar { bits, scalar_type: ScalarType::Number(element.dtype()) },
                None => Scalar::from_real(element.get_value().ok_or_else(reject)?),
            };
            value.lanes.push(self.builder.emit_constant(scalar, LaneOrigin::Bits));
        }
        Ok(value)
    }

    fn resolve_words(
        &self,
        reference: &Reference,
        span: &Range<usize>,
    ) -> CompileResult<Vec<ResolvedWord<'c>>> {
        let words = self.context.symbols.resolve_words(reference, self.context.cycle);
        words.map_err(|kind| self.expression.make_error(span, kind))
    }

    fn compile_reference(
        &mut self,
        reference: &Reference,
        span: &'e Range<usize>,
        explicit_type: Option<ValueType>,
    ) -> CompileResult<LaneVector<'e>> {
        if let Reference::Fixed(fixed, scope) = *reference {
            let input = ExpressionInput::Fixed(fixed, scope);
            let lane = Lane::new(self.load_input(input), ScalarType::LONG, LaneOrigin::Arithmetic);
            return Ok(LaneVector { lanes: vec![lane], sources: FxHashSet::from_iter([input]) });
        }
        if let Reference::Name { name, indices } = reference
            && let Some(word) = self.context.watched_word
            && let Some(input) = ExpressionInput::from_keyword(name)
        {
            let register = self.load_input(input);
            let mut lanes = self.split_word(
                register,
                WatchedWord { value_type: explicit_type.or(word.value_type), ..word },
                span,
            );
            for range in indices {
                lanes = select_lanes(&lanes, range).map_err(|kind| self.expression.make_error(span, kind))?;
            }
            return Ok(LaneVector { lanes, sources: FxHashSet::from_iter([ExpressionInput::New]) });
        }
        let mut value = LaneVector::default();
        for word in self.resolve_words(reference, span)? {
            value.sources.insert(ExpressionInput::Word(word.reference));
            value.lanes.extend(self.compile_word(word, span, explicit_type));
        }
        self.adopt_common_type(&mut value)?;
        Ok(value)
    }

    fn compile_word(
        &mut self,
        word: ResolvedWord,
        span: &'e Range<usize>,
        explicit_type: Option<ValueType>,
    ) -> Vec<Lane<'e>> {
        let ResolvedWord { reference, symbol } = word;
        let register = self.load_input(ExpressionInput::Word(reference));
        // A byte shares its half word with the next or the previous element.
        if let Some(Symbol::Element(element)) = symbol
            && element.dtype().get_lane_bits() == 8
        {
            let shift = if element.lane().is_multiple_of(2) { 8 } else { 0 };
            return vec![self.builder.extract_lane(register, shift, ScalarType::Number(element.dtype()))];
        }
        let value_type = explicit_type.or(symbol.and_then(Symbol::get_declared_type)).or_else(|| {
            let inferred_type = (self.infer_type)(&reference);
            self.inferred_types.push((reference, inferred_type));
            inferred_type
        });
        self.first_word.get_or_insert((reference, value_type));
        // The loaded input is right-aligned in `register`.
        let lanes = Lanes::from_nonzero_bits(u64::MAX >> (u64::BITS - reference.get_bit_width()));
        let layout = WatchedWord {
            memory: reference.get_memory(),
            watched_lanes: lanes,
            accessed_lanes: lanes,
            value_type,
        };
        self.split_word(register, layout, span)
    }

    /// Splits the long word in `register` into lanes according to `layout`.
    fn split_word(
        &mut self,
        register: BytecodeRegister,
        layout: WatchedWord,
        span: &'e Range<usize>,
    ) -> Vec<Lane<'e>> {
        if layout.memory == Memory::Mask {
            let register = self.builder.bytecode.push_unary(UnaryOperation::PackFlags, register);
            return vec![Lane::new(register, ScalarType::Flags, LaneOrigin::Bits)];
        }
        let watched_bits = layout.watched_lanes.to_bit_mask();
        let (shift, width) = (watched_bits.trailing_zeros(), watched_bits.count_ones());
        let fitted_type =
            layout.value_type.and_then(|value_type| match ScalarType::from_value_type(value_type, width) {
                raw_type @ ScalarType::Raw { .. } => Some(raw_type),
                _ => Some(Value::fit_type(value_type, layout.watched_lanes))
                    .filter(|&fitted| fitted != ValueType::Hex)
                    .map(|fitted| ScalarType::from_value_type(fitted, width)),
            });
        match fitted_type {
            Some(scalar_type @ ScalarType::Number(dtype)) => (0..dtype.lane_count())
                .map(|index| Lanes::from_element(dtype.get_lane_bits(), index))
                .filter(|lane| lane.overlaps(layout.accessed_lanes))
                .map(|lane| {
                    self.builder.extract_lane(register, lane.to_bit_mask().trailing_zeros(), scalar_type)
                })
                .collect(),
            Some(raw_type) => vec![self.builder.extract_lane(register, shift, raw_type)],
            None => {
                let lane = self.builder.extract_lane(register, shift, ScalarType::from_width(width));
                vec![Lane { untyped_source: Some(span), ..lane }]
            }
        }
    }

    fn load_input(&mut self, input: ExpressionInput) -> BytecodeRegister {
        *self.input_registers.entry(input).or_insert_with(|| {
            self.inputs.push(input);
            self.builder.bytecode.push_load(self.inputs.len() - 1)
        })
    }
}

/// Returns the type of the first of `lanes` that is a stored number.
fn find_stored_type(lanes: &[Lane]) -> Option<ValueType> {
    lanes
        .iter()
        .filter(|lane| lane.origin == LaneOrigin::Bits)
        .find_map(|lane| lane.scalar_type.to_value_type())
}

fn select_lanes<'e>(lanes: &[Lane<'e>], range: &Range<usize>) -> Result<Vec<Lane<'e>>, ExpressionErrorKind> {
    let out_of_range =
        ExpressionErrorKind::IndexOutOfRange { index: range.start.max(range.end - 1), length: lanes.len() };
    lanes.get(range.clone()).filter(|selected| !selected.is_empty()).map(<[Lane]>::to_vec).ok_or(out_of_range)
}
