//! Sums the errors of the operations by line.

use super::computation::{ErrorCause, Factor, FloatOperation, Formula, build_computation};
use super::evaluation::{OperationEvaluation, evaluate_computation, get_input_error};
use crate::debug::error::{CommandError, CommandResult};
use crate::debug::program::debuggee::Debuggee;
use crate::debug::provenance::graph::{NodeResolver, ProvenanceGraph};
use crate::debug::provenance::node::{NodeRequest, ProvenanceNode, ValueSource, WriteSite};
use crate::debug::query::value::Value;
use crate::debug::replay::position::Position;
use crate::debug::replay::view::RunView;
use crate::isa::{Lanes, ReductionOperation, Unit};
use crate::number::{BlockFormat, Format, Precision, ValueType};
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// Minimum amplification of the relative error, in bits, for a sum to be reported as a cancellation.
const MIN_CANCELLED_BITS: f64 = 2.0;
/// Minimum fraction of the final error that the amplified error of a reported cancellation accounts for.
const MIN_CANCELLATION_SHARE: f64 = 0.05;

/// The error of one floating-point element.
#[derive(Clone, Debug)]
pub struct ErrorReport {
    pub value: Value,
    /// The write of `value`, if the queried location is not a float but was derived from `value`.
    pub derived_from: Option<WriteSite>,
    /// The value with exact arithmetic, rounded to a double.
    pub exact: f64,
    /// The actual minus the exact value.
    pub absolute_error: f64,
    /// The significant bits of the value's format.
    pub precision_bits: u32,
    pub operation_count: usize,
    /// The error contributions by line, sorted by descending magnitude.
    pub contributions: Vec<ErrorContribution>,
    /// Sorted by descending `lost_bits`.
    pub cancellations: Vec<Cancellation>,
    /// The bit operations whose results are treated as exact, latest first.
    pub boundaries: Vec<WriteSite>,
    /// Whether the earliest operations were omitted because of `MAX_OPERATIONS`.
    pub is_truncated: bool,
}

/// The effect on the final value of all operations of one line, or of one line of a generator.
#[derive(Clone, Copy, Debug)]
pub struct ErrorContribution {
    pub site: WriteSite,
    pub cause: ErrorCause,
    pub error: f64,
    pub operation_count: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Cancellation {
    pub site: WriteSite,
    pub lost_bits: f64,
}

impl ErrorReport {
    /// Returns the relative error. Infinite if `exact` is zero and the actual value is nonzero.
    pub fn compute_relative_error(&self) -> f64 {
        if self.absolute_error == 0.0 { 0.0 } else { (self.absolute_error / self.exact).abs() }
    }

    /// The number of correct significant bits, at most `precision_bits`.
    pub fn count_correct_bits(&self) -> f64 {
        (-self.compute_relative_error().log2()).clamp(0.0, self.precision_bits.into())
    }
}

/// One report for each element of `value`, which its location holds before `before`. If the value is not a
/// float, the reports are about the latest floating-point result that it was derived from.
pub fn analyze_error(view: &RunView, value: Value, before: Position) -> CommandResult<Vec<ErrorReport>> {
    if get_precision_bits(value.value_type).is_some() {
        return analyze_elements(view, value, before, None);
    }
    let ancestor =
        find_float_ancestor(view, value, before)?.ok_or(CommandError::NotFloatingPoint(value.value_type))?;
    analyze_elements(view, ancestor.value, ancestor.before, ancestor.get_write_site())
}

fn get_precision_bits(value_type: ValueType) -> Option<u32> {
    let get_block_bits = |precision| BlockFormat::from_precision(precision).get_fraction_bits() + 1;
    match value_type {
        ValueType::Double | ValueType::Float | ValueType::Half => {
            Some(Format::from_width(value_type.get_lane_bits()).mantissa_bits + 1)
        }
        ValueType::BlockDouble => Some(get_block_bits(Precision::Double)),
        ValueType::BlockFloat => Some(get_block_bits(Precision::Single)),
        ValueType::BlockPseudo => Some(get_block_bits(Precision::PseudoSingle)),
        ValueType::BlockHalf => Some(get_block_bits(Precision::Half)),
        _ => None,
    }
}

/// The latest result of the MAU or of a floating-point sum among the ancestors of `value`, in its own type.
fn find_float_ancestor(
    view: &RunView,
    value: Value,
    before: Position,
) -> CommandResult<Option<ProvenanceNode>> {
    let program = &view.debuggee().program;
    let resolver = &mut NodeResolver::new(view, None);
    let mut graph = ProvenanceGraph::new(NodeRequest::from_value(value, before), resolver)?;
    graph.explore_ancestors(resolver)?;
    let to_float_node = |node: &ProvenanceNode| {
        let ValueSource::Written { site, .. } = node.source else { return None };
        let expression = site.expression.map(|id| program.get_expression(id));
        let sum =
            site.find_reduction(program).filter(|reduction| reduction.operation == ReductionOperation::Fadd);
        let value_type = match expression {
            Some(expression) if sum.is_some() || expression.op.get_unit() == Unit::Mau => {
                expression.get_result_signature().value_type?
            }
            _ => sum?.get_value_type()?,
        };
        let lanes = node.value.lanes.widen_to_elements(value_type.get_lane_bits());
        Some(ProvenanceNode { value: Value { lanes, value_type, ..node.value }, ..node.clone() })
    };
    let Some(mut node) =
        graph.iter_nodes().filter_map(to_float_node).max_by_key(ProvenanceNode::get_position)
    else {
        return Ok(None);
    };
    // A copy carries only the lanes that were read.
    node.value.word = resolver.replay.peek_cell(node.get_position().statement + 1, node.value.cell)?;
    node.before = Position::from_statement_start(node.get_position().statement + 1);
    Ok(Some(node))
}

fn analyze_elements(
    view: &RunView,
    value: Value,
    before: Position,
    derived_from: Option<WriteSite>,
) -> CommandResult<Vec<ErrorReport>> {
    let Value { cell, value_type, .. } = value;
    let all_lanes =
        (0..value_type.get_lane_count()).map(|index| Lanes::from_element(value_type.get_lane_bits(), index));
    let mut replay = view.start_replay();
    let mut reports = Vec::new();
    for lanes in all_lanes.filter(|lanes| lanes.overlaps(value.lanes)) {
        let actual = value_type.to_f64(lanes.extract_bits(value.word));
        if !actual.is_finite() {
            return Err(CommandError::InfiniteValue);
        }
        let element = Factor { cell, lanes, value_type, producer: None, actual };
        let (mut operations, root) = build_computation(&mut replay, element, before)?;
        let mut report = ErrorReport {
            value: Value { lanes, ..value },
            derived_from,
            exact: actual,
            absolute_error: 0.0,
            precision_bits: get_precision_bits(value_type).unwrap_or_default(),
            operation_count: 0,
            contributions: Vec::new(),
            cancellations: Vec::new(),
            boundaries: Vec::new(),
            is_truncated: false,
        };
        if let Some(root) = root {
            let evaluations = evaluate_computation(&mut replay, &mut operations, root, actual)?;
            report.exact = evaluations[root].exact.to_f64();
            report.absolute_error = evaluations[root].total_error;
            attribute_errors(&mut report, view.debuggee(), &operations, &evaluations);
        }
        reports.push(report);
    }
    Ok(reports)
}

fn attribute_errors(
    report: &mut ErrorReport,
    debuggee: &Debuggee,
    operations: &[FloatOperation],
    evaluations: &[OperationEvaluation],
) {
    // The iterations of a generator's loop count as one line.
    let get_line_key = |site: WriteSite| {
        let line = debuggee.program.statements()[site.position.statement].line;
        match debuggee.source.find_origin(line) {
            Some(origin) => (Some(origin.file.name()), origin.line),
            None => (None, line),
        }
    };
    let mut contributions: FxHashMap<_, ErrorContribution> = FxHashMap::default();
    for (operation, evaluation) in
        operations.iter().zip(evaluations).filter(|(_, evaluation)| evaluation.sensitivity != 0.0)
    {
        let site = operation.site;
        let cause = match operation.formula {
            Formula::Sum(cause) => cause,
            Formula::Rsqrt => ErrorCause::RsqrtEstimate,
            Formula::Selection | Formula::Scaling => continue,
            Formula::BitOperation => {
                report.boundaries.push(site);
                continue;
            }
            Formula::Unexplored => {
                report.is_truncated = true;
                continue;
            }
        };
        report.operation_count += 1;
        let empty = ErrorContribution { site, cause, error: 0.0, operation_count: 0 };
        let contribution = contributions.entry((get_line_key(site), cause)).or_insert(empty);
        contribution.error += evaluation.local_error * evaluation.sensitivity;
        contribution.operation_count += 1;
        let inherited_error = (evaluation.total_error - evaluation.local_error) * evaluation.sensitivity;
        if inherited_error.abs() >= MIN_CANCELLATION_SHARE * report.absolute_error.abs()
            && let Some(lost_bits) = measure_cancellation(operation, evaluation, evaluations)
        {
            report.cancellations.push(Cancellation { site, lost_bits });
        }
    }
    report.contributions =
        contributions.into_values().filter(|contribution| contribution.error != 0.0).collect();
    report
        .contributions
        .sort_by(|a, b| b.error.abs().total_cmp(&a.error.abs()).then(a.site.position.cmp(&b.site.position)));
    report.cancellations.sort_by(|a, b| b.lost_bits.total_cmp(&a.lost_bits));
    report.cancellations = report
        .cancellations
        .iter()
        .copied()
        .unique_by(|cancellation| get_line_key(cancellation.site))
        .collect();
    report.boundaries.sort_by_key(|site| std::cmp::Reverse(site.position));
    report.boundaries = report.boundaries.iter().copied().unique_by(|&site| get_line_key(site)).collect();
}

/// Returns the bits lost to cancellation in the sum `operation`: log2 of its inherited relative error over
/// the maximum relative error of its factors. `None` below `MIN_CANCELLED_BITS`.
fn measure_cancellation(
    operation: &FloatOperation,
    evaluation: &OperationEvaluation,
    evaluations: &[OperationEvaluation],
) -> Option<f64> {
    let factors = operation.terms.iter().flat_map(|term| &term.factors).filter(|factor| factor.actual != 0.0);
    let input_error = factors
        .map(|factor| (get_input_error(factor, evaluations) / factor.actual).abs())
        .fold(0.0, f64::max);
    let inherited_error =
        ((evaluation.total_error - evaluation.local_error) / evaluation.exact.to_f64()).abs();
    let lost_bits = (inherited_error / input_error).log2();
    (operation.terms.len() > 1 && lost_bits.is_finite() && lost_bits >= MIN_CANCELLED_BITS)
        .then_some(lost_bits)
}
