//! The actual value, the exact value, the local error and the sensitivity of each operation.

use super::computation::{Factor, FloatOperation, Formula, ProductTerm};
use super::wide_float::WideFloat;
use crate::debug::error::CommandResult;
use crate::debug::replay::replayer::Replay;
use crate::isa::{Cell, Lanes, Level};
use crate::number::{Format, Precision, ValueType, decode_block_element};
use crate::sim::Board;
use itertools::Itertools;

#[derive(Clone, Debug, Default)]
pub(super) struct OperationEvaluation {
    /// The result in the run.
    pub actual: f64,
    /// The result if this and all earlier operations were exact.
    pub exact: WideFloat,
    /// `actual - exact`.
    pub total_error: f64,
    /// `actual` minus the exact result for the actual inputs.
    pub local_error: f64,
    /// The derivative of the final value with respect to this result.
    pub sensitivity: f64,
}

/// Evaluates `operations`, whose last one, `root`, has the result `root_value`. Selections are reduced to the
/// selected term, and operations without a finite result become bit operations.
pub(super) fn evaluate_computation(
    replay: &mut Replay,
    operations: &mut [FloatOperation],
    root: usize,
    root_value: f64,
) -> CommandResult<Vec<OperationEvaluation>> {
    let order: Vec<usize> =
        (0..operations.len()).sorted_by_key(|&index| operations[index].site.position).collect();
    let mut evaluations = vec![OperationEvaluation::default(); operations.len()];
    evaluations[root].actual = root_value;
    for &index in &order {
        let statement = operations[index].site.position.statement;
        for factor in operations[index].terms.iter_mut().flat_map(|term| &mut term.factors) {
            factor.actual = read_element(replay.compute_board_before(statement)?, factor);
            if let Some(producer) = factor.producer {
                evaluations[producer].actual = factor.actual;
            }
        }
    }
    for &index in &order {
        replay.cancellation.check_cancelled()?;
        let (operation, actual) = (&mut operations[index], evaluations[index].actual);
        resolve_selection(operation, actual);
        evaluations[index] = evaluate_operation(operation, actual, &evaluations).unwrap_or_else(|| {
            operation.terms.clear();
            if operation.formula != Formula::Unexplored {
                operation.formula = Formula::BitOperation;
            }
            OperationEvaluation {
                actual,
                exact: WideFloat::from_f64(actual).unwrap_or_default(),
                ..OperationEvaluation::default()
            }
        });
    }
    evaluations[root].sensitivity = 1.0;
    for &index in order.iter().rev() {
        propagate_sensitivity(&operations[index], index, &mut evaluations);
    }
    Ok(evaluations)
}

pub(super) fn read_element(board: &Board, factor: &Factor) -> f64 {
    let padding_bits = factor.value_type.get_lane_bits() - 16 * factor.lanes.0.count_ones();
    let bits = factor.lanes.extract_bits(board.read_cell(factor.cell)) << padding_bits;
    if factor.value_type != ValueType::BlockHalf {
        return factor.value_type.to_f64(bits);
    }
    // An extended half takes its exponent from the other elements of its block, in the four PEs of the MAB.
    let read_word = |position| {
        board.read_cell(Cell { pe: factor.cell.pe.with_coordinate(Level::Pe, position), ..factor.cell })
    };
    let halves = (0..4)
        .map(read_word)
        .flat_map(|word| (0..4).map(move |index| Lanes::from_element(16, index).extract_bits(word)));
    decode_block_element(Precision::Half, bits, halves.map(|half| Format::HALF.extract_exponent(half)).max())
}

/// Replaces the candidates of a selection or scaling by the term that gives `actual`.
fn resolve_selection(operation: &mut FloatOperation, actual: f64) {
    if !matches!(operation.formula, Formula::Selection | Formula::Scaling) {
        return;
    }
    let candidates = std::mem::take(&mut operation.terms);
    if actual == 0.0 {
        return;
    }
    let get_ratio = |term: &ProductTerm| actual / term.factors[0].actual;
    let is_match =
        |term: &&ProductTerm| operation.formula == Formula::Scaling || get_ratio(term).abs() == 1.0;
    let exact_match = candidates.iter().find(|term| get_ratio(term) == 1.0);
    match exact_match.or_else(|| candidates.iter().find(is_match)) {
        Some(term) => operation.terms.push(ProductTerm { coefficient: get_ratio(term), ..term.clone() }),
        None => operation.formula = Formula::BitOperation,
    }
}

/// Evaluates one operation. `None` for a bit operation, or if the result or an input is not finite.
fn evaluate_operation(
    operation: &FloatOperation,
    actual: f64,
    evaluations: &[OperationEvaluation],
) -> Option<OperationEvaluation> {
    let get_actual = |factor: &Factor| WideFloat::from_f64(factor.actual);
    let get_exact = |factor: &Factor| match factor.producer {
        Some(producer) => Some(evaluations[producer].exact.clone()),
        None => get_actual(factor),
    };
    let wide_actual = WideFloat::from_f64(actual)?;
    let local_error = (&wide_actual - &apply_formula(operation, get_actual)?).to_f64();
    let exact = apply_formula(operation, get_exact)?;
    Some(OperationEvaluation {
        actual,
        total_error: (&wide_actual - &exact).to_f64(),
        exact,
        local_error,
        sensitivity: 0.0,
    })
}

fn apply_formula(
    operation: &FloatOperation,
    get_value: impl Fn(&Factor) -> Option<WideFloat>,
) -> Option<WideFloat> {
    let mut sum = WideFloat::default();
    for term in &operation.terms {
        let mut product = WideFloat::from_f64(term.coefficient)?;
        for factor in &term.factors {
            product = &product * &get_value(factor)?;
        }
        sum = &sum + &product;
    }
    match operation.formula {
        Formula::Sum(_) | Formula::Selection | Formula::Scaling => Some(sum),
        Formula::Rsqrt => sum.compute_reciprocal_sqrt(),
        Formula::BitOperation | Formula::Unexplored => None,
    }
}

/// Adds the contribution of `operation` to the sensitivities of its inputs. Derivatives are evaluated at the
/// midpoint of the actual and exact values, so that for sums and products the attributed errors add up to the
/// total error.
fn propagate_sensitivity(operation: &FloatOperation, index: usize, evaluations: &mut [OperationEvaluation]) {
    let sensitivity = evaluations[index].sensitivity;
    for term in &operation.terms {
        let get_midpoint = |factor: &Factor| factor.actual - get_input_error(factor, evaluations) / 2.0;
        let midpoints: smallvec::SmallVec<f64, 2> = term.factors.iter().map(get_midpoint).collect();
        for (position, factor) in term.factors.iter().enumerate() {
            let Some(producer) = factor.producer else { continue };
            let derivative = match (operation.formula, &midpoints[..]) {
                (Formula::Rsqrt, [input]) => -0.5 / (input * input.abs().sqrt()),
                (_, [_, _]) => term.coefficient * midpoints[1 - position],
                _ => term.coefficient,
            };
            evaluations[producer].sensitivity += sensitivity * derivative;
        }
    }
}

pub(super) fn get_input_error(factor: &Factor, evaluations: &[OperationEvaluation]) -> f64 {
    factor.producer.map_or(0.0, |producer| evaluations[producer].total_error)
}
