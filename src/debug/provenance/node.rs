//! A provenance node: one value of a run and its `ValueSource`.

use crate::debug::error::CommandResult;
use crate::debug::program::debuggee::Debuggee;
use crate::debug::query::dependency::{
    CellDependency, DependencyKind, find_dependencies, find_governing_flags,
};
use crate::debug::query::last_write::find_last_write;
use crate::debug::query::resolved_access::ResolvedAccess;
use crate::debug::query::type_inference::{TypeInference, is_type_mismatch};
use crate::debug::query::value::Value;
use crate::debug::replay::position::Position;
use crate::debug::replay::replayer::Replay;
use crate::isa::{
    Cell, ExpressionId, Gather, Lanes, Mask, Memory, Op, Program, Reduction, StatementKind, UpTransfer,
};
use crate::number::ValueType;

#[derive(Clone, Debug)]
pub struct ProvenanceNode {
    pub value: Value,
    /// The location holds `value` before this position.
    pub before: Position,
    /// The role of this value in the computation of its parent node.
    pub role: DependencyKind,
    /// The writer's type, if the reader interprets the bits differently.
    pub written_as: Option<ValueType>,
    pub source: ValueSource,
    /// `None` without a baseline, or if the baseline has no corresponding value.
    pub baseline: Option<BaselineMatch>,
    pub(super) inputs: Vec<NodeRequest>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ValueSource {
    /// A write produced the value. `is_copy` is true if it stored its only input unchanged.
    Written {
        site: WriteSite,
        is_copy: bool,
    },
    /// `mask` blocked the write, so the location kept its older value. `mask_line` is the line of the `mask`
    /// statement, unless the operand has its own mask.
    Blocked {
        site: WriteSite,
        mask: Mask,
        mask_line: Option<u32>,
    },
    /// The lanes were last written at different times.
    Parts,
    /// An element or the padding of an input tensor of the testcase.
    Input,
    /// The host loaded the value from a file.
    Loaded,
    NeverWritten,
    /// A forwarding register whose unit had no expression in the previous step.
    IdleUnit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WriteSite {
    pub position: Position,
    /// The writing expression. `None` for MV, `d set` and the implicit effects of a step.
    pub expression: Option<ExpressionId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BaselineMatch {
    Equal,
    Different,
}

/// A request to resolve the source of a value into a `ProvenanceNode`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct NodeRequest {
    pub dependency: CellDependency,
    /// The contents of the cell immediately before the position `before`.
    pub word: u64,
    pub before: Position,
}

impl NodeRequest {
    pub fn from_value(value: Value, before: Position) -> NodeRequest {
        let Value { cell, lanes, word, value_type } = value;
        let dependency =
            CellDependency { cell, lanes, role: DependencyKind::Operand, read_as: Some(value_type) };
        NodeRequest { dependency, word, before }
    }

    fn with_lanes(self, lanes: Lanes) -> NodeRequest {
        NodeRequest {
            dependency: CellDependency {
                lanes,
                role: DependencyKind::Operand,
                read_as: None,
                ..self.dependency
            },
            ..self
        }
    }
}

impl ProvenanceNode {
    /// Finds the source and the inputs of `request`. Only the board before the writing statement is needed,
    /// unless a write through T or a base register must be excluded.
    pub(super) fn from_request(replay: &mut Replay, request: NodeRequest) -> CommandResult<ProvenanceNode> {
        let NodeRequest { dependency: CellDependency { cell, lanes, role, .. }, word, before } = request;
        let (value_type, written_as) = choose_types(replay, request);
        let value = Value { cell, lanes, word, value_type };
        let (source, inputs) = match find_last_write(replay, cell, lanes, before)? {
            Some((statement, write)) => {
                resolve_write(replay, statement, &write, NodeRequest::from_value(value, before))?
            }
            None => (classify_unwritten(replay.debuggee(), cell, lanes, before), Vec::new()),
        };
        Ok(ProvenanceNode { value, before, role, written_as, source, baseline: None, inputs })
    }

    pub fn has_inputs(&self) -> bool {
        !self.inputs.is_empty()
    }

    /// Whether the value is read in a type other than `written_as`. An integer that reads as a nonzero float
    /// is exempt, because building a float with integer operations is an idiom; a small integer misread as a
    /// float is zero.
    pub(super) fn is_misread(&self) -> bool {
        let Value { word, lanes, value_type, .. } = self.value;
        let is_nonzero_float = value_type.is_float()
            && Value::iter_lane_bits(word, lanes, value_type).any(|bits| value_type.to_f64(bits) != 0.0);
        self.written_as.is_some_and(|written_as| written_as.is_float() || !is_nonzero_float)
    }

    pub fn is_copy(&self) -> bool {
        matches!(self.source, ValueSource::Written { is_copy: true, .. })
    }

    pub fn get_write_site(&self) -> Option<WriteSite> {
        match self.source {
            ValueSource::Written { site, .. } | ValueSource::Blocked { site, .. } => Some(site),
            _ => None,
        }
    }

    /// Returns the position of the value's write, or of its read if it has no write.
    pub fn get_position(&self) -> Position {
        self.get_write_site().map_or(self.before, |site| site.position)
    }
}

impl WriteSite {
    pub(super) fn new(statement: usize, write: &ResolvedAccess) -> WriteSite {
        let expression = write.expression.map(|_| ExpressionId::new(statement, write.expression_index));
        WriteSite { position: Position::from_statement(statement, write.cycle), expression }
    }

    pub fn find_reduction(self, program: &Program) -> Option<Reduction> {
        if let StatementKind::Mv(mv) = &program.statements()[self.position.statement].kind {
            return mv.reduction;
        }
        match program.get_expression(self.expression?).op {
            Op::Up(UpTransfer { gather: Gather::Reduce { reduction, .. }, .. }) => Some(reduction),
            Op::L2bm(transfer) => transfer.reduction,
            _ => None,
        }
    }
}

/// The display type of the value, and the writer's type if the value formats differently in that type.
fn choose_types(replay: &Replay, request: NodeRequest) -> (ValueType, Option<ValueType>) {
    let NodeRequest { dependency: CellDependency { cell, lanes, role, read_as }, word, before } = request;
    let written_type = TypeInference::from_replay(replay).infer_written_type(cell, lanes, before);
    let bits = lanes.extract_bits(word);
    if read_as == Some(ValueType::Hex) {
        // A float is displayed as a float even if a bitwise operation reads it.
        return (
            written_type
                .filter(|value_type| value_type.is_float())
                .unwrap_or(Value::infer_type_from_bits(bits)),
            None,
        );
    }
    let value_type = read_as.or(written_type).unwrap_or(Value::infer_type_from_bits(bits));
    let is_reinterpreted = |&written_type: &ValueType| {
        role == DependencyKind::Operand
            && bits != 0
            && is_type_mismatch(written_type, value_type)
            && Value::fit_type(written_type, lanes) != ValueType::Hex
            && Value::format_lanes(word, lanes, written_type) != Value::format_lanes(word, lanes, value_type)
    };
    (value_type, written_type.filter(is_reinterpreted))
}

fn classify_unwritten(debuggee: &Debuggee, cell: Cell, lanes: Lanes, before: Position) -> ValueSource {
    let is_after_first_step = debuggee.find_producer(before.statement).is_some();
    if matches!(cell.memory, Memory::Aluf | Memory::Mauf)
        || cell.memory.is_forwarding() && is_after_first_step
    {
        ValueSource::IdleUnit
    } else if debuggee.find_loaded_element(None, cell, lanes).is_some() {
        ValueSource::Loaded
    } else if debuggee.testcase.as_ref().is_some_and(|testcase| testcase.has_input_at(cell)) {
        ValueSource::Input
    } else {
        ValueSource::NeverWritten
    }
}

fn resolve_write(
    replay: &mut Replay,
    statement: usize,
    write: &ResolvedAccess,
    request: NodeRequest,
) -> CommandResult<(ValueSource, Vec<NodeRequest>)> {
    let program = &replay.debuggee().program;
    let (site, lanes) = (WriteSite::new(statement, write), request.dependency.lanes);
    let (stored_lanes, blocked_lanes) = (write.lanes & lanes, write.masked & lanes);
    if blocked_lanes == lanes
        && let Some(destination) = write.find_destination()
        && let Some(mask) = destination.mask
    {
        let mask_line = program.statements()[statement].mask_line.filter(|_| !destination.has_explicit_mask);
        let flags = find_governing_flags(replay, statement, write, lanes);
        let mut inputs = vec![NodeRequest { before: site.position, ..request }];
        inputs.extend(read_dependencies(replay, statement, flags)?);
        return Ok((ValueSource::Blocked { site, mask, mask_line }, inputs));
    }
    if stored_lanes != lanes {
        let latest_lanes = if stored_lanes.is_empty() { blocked_lanes } else { stored_lanes };
        let other_lanes = lanes & !latest_lanes;
        let parts = [latest_lanes.max(other_lanes), latest_lanes.min(other_lanes)];
        return Ok((ValueSource::Parts, parts.map(|lanes| request.with_lanes(lanes)).into()));
    }
    let dependencies = find_dependencies(replay, statement, write, lanes)?;
    if let [dependency] = dependencies[..]
        && is_copied_from(write, lanes, dependency)
    {
        // A copy's input has the bits of `request.word`, which avoids one replay per copy in a chain.
        let word = lanes.extract_bits(request.word) << dependency.lanes.to_bit_mask().trailing_zeros();
        let input = NodeRequest { dependency, word, before: Position::from_statement_start(statement) };
        return Ok((ValueSource::Written { site, is_copy: true }, vec![input]));
    }
    Ok((ValueSource::Written { site, is_copy: false }, read_dependencies(replay, statement, dependencies)?))
}

/// Whether `lanes` of the cell of `write` receive the bits of `dependency` unchanged.
pub(super) fn is_copied_from(write: &ResolvedAccess, lanes: Lanes, dependency: CellDependency) -> bool {
    write.cell.memory != Memory::Mask
        && !write.cell.memory.is_address_storage()
        && dependency.role == DependencyKind::Operand
        && dependency.read_as.is_none()
        && dependency.lanes.0.count_ones() == lanes.0.count_ones()
}

fn read_dependencies(
    replay: &mut Replay,
    statement: usize,
    dependencies: Vec<CellDependency>,
) -> CommandResult<Vec<NodeRequest>> {
    let read_dependency = |dependency: CellDependency| {
        let word = replay.peek_cell(statement, dependency.cell)?;
        Ok(NodeRequest { dependency, word, before: Position::from_statement_start(statement) })
    };
    dependencies.into_iter().map(read_dependency).collect()
}
