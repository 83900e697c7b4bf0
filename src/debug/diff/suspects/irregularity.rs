//! Finds the expression that departs from the pattern of an unrolled loop.

use crate::analysis::dataflow::{DataflowGraph, NodeId, NumberHasher};
use crate::debug::diff::operand::list_operands;
use crate::isa::Program;
use itertools::Itertools;
use smallvec::SmallVec;

/// Maximum number of expressions of one unit in an iteration.
const MAX_PERIOD: isize = 16;
/// The iterations, relative to the examined one, that must agree on a pattern.
const WINDOWS: [[isize; 4]; 5] =
    [[-2, -1, 1, 2], [-3, -2, -1, 1], [-1, 1, 2, 3], [-4, -3, -2, -1], [1, 2, 3, 4]];

/// An expression in which one part deviates from the pattern of the neighboring iterations.
pub(super) struct Irregularity {
    pub node: NodeId,
    /// The nearest iteration that follows the pattern.
    pub reference_node: NodeId,
    /// Whether the pattern continues on both sides. The first and the last iteration often differ on purpose.
    pub is_enclosed: bool,
}

/// `(hash, address)` for the opcode and then for each operand. The hash excludes the address.
type Parts = SmallVec<(u64, i64), 5>;

pub(super) fn find_irregularities(
    program: &Program,
    graph: &DataflowGraph,
    is_examined: impl Fn(NodeId) -> bool,
) -> Vec<Irregularity> {
    let classify = |node: NodeId| Some((graph.get_node(node).get_expression(program)?.op.get_unit(), node));
    let mut irregularities = Vec::new();
    for (_, nodes) in graph.iter_node_ids().filter_map(classify).into_group_map() {
        let parts: Vec<Parts> = nodes.iter().map(|&node| list_parts(program, graph, node)).collect();
        for (index, &node) in nodes.iter().enumerate().filter(|&(_, &node)| is_examined(node)) {
            let compare = |(window, period): (&[isize; 4], isize)| {
                Some((count_deviations(&parts, index, window, period)?, *window, period))
            };
            // Report the first pattern with exactly one deviation, unless some pattern has no deviation.
            let mut patterns = WINDOWS.iter().cartesian_product(1..=MAX_PERIOD).filter_map(compare);
            let best = patterns.try_fold(None, |best, pattern| {
                (pattern.0 > 0).then(|| best.or((pattern.0 == 1).then_some(pattern)))
            });
            if let Some(Some((_, window, period))) = best {
                let model = nodes[index.wrapping_add_signed(if window[0] < 0 { -period } else { period })];
                irregularities.push(Irregularity {
                    node,
                    reference_node: model,
                    is_enclosed: window[0] < 0 && window[3] > 0,
                });
            }
        }
    }
    irregularities
}

fn list_parts(program: &Program, graph: &DataflowGraph, node: NodeId) -> Parts {
    let operation = graph.get_operation(node);
    let mut parts = Parts::from([(NumberHasher::hash_key((operation.key, operation.flush)), 0)]);
    for info in list_operands(program, graph.get_node(node)).iter().filter(|info| !info.operand.is_mask()) {
        let (placement, first) = (info.placement, info.placement.starts[0]);
        let offsets = placement.starts.map(|start| start.wrapping_sub(first));
        parts.push((
            NumberHasher::hash_key((placement.memory, placement.len, placement.form, offsets, info.mask)),
            first.into(),
        ));
    }
    parts
}

/// The number of parts in which the iteration at `index` deviates from the iterations in `window`. `None`
/// unless those are equal except for addresses with a constant stride.
fn count_deviations(parts: &[Parts], index: usize, window: &[isize; 4], period: isize) -> Option<usize> {
    let get_iteration = |iteration: isize| parts.get(index.checked_add_signed(iteration * period)?);
    let (first, second, examined) = (get_iteration(window[0])?, get_iteration(window[1])?, &parts[index]);
    let count_differences = |iteration: isize, actual: &Parts| {
        let predict = |(first, second): (&(u64, i64), &(u64, i64))| {
            (
                first.0,
                first.1
                    + (second.1 - first.1) * (iteration - window[0]) as i64 / (window[1] - window[0]) as i64,
            )
        };
        let pairs = first.iter().zip(second).map(predict).zip(actual);
        (first.len() == actual.len())
            .then(|| pairs.filter(|&(predicted, &actual)| predicted != actual).count())
    };
    for &iteration in &window[1..] {
        count_differences(iteration, get_iteration(iteration)?).filter(|&count| count == 0)?;
    }
    count_differences(0, examined)
}
