//! Ranks causes when a formula was rewritten.
//!
//! Every value inside a new formula differs from the old run, so tracing can only name its first line.
//! Evidence that needs no old program, such as a result that nothing reads, can point inside it.

use super::alignment::{Alignment, hash_text};
use super::cause::{Cause, CauseKind, Certainty, ChangeLocation};
use super::run::RecordedRun;
use super::suspects::{Suspect, rank_suspects_in_graph};
use crate::analysis::dataflow::{LiveOut, Liveness, NodeId, NodeKind, ValueNumber};
use crate::isa::{Cycle, ResultWord};
use crate::judge::{Testcase, Verdict};
use rustc_hash::FxHashSet;

/// Minimum number of added, removed or changed computations for a change to count as a rewrite.
const MIN_REWRITTEN_NODES: usize = 3;

/// If the new program is a rewrite, moves its highest-ranked changed suspect to index 0 or 1 of `causes`.
pub(super) fn promote_suspect(
    causes: &mut Vec<Cause>,
    [old, new]: [&RecordedRun; 2],
    alignment: &Alignment,
    testcase: &Testcase,
    live_out: &LiveOut,
    statement_count: usize,
) {
    if count_rewritten_nodes(old, new, alignment, live_out) < MIN_REWRITTEN_NODES {
        return;
    }
    let verdict = Verdict::of(testcase.output(), &new.final_board);
    let is_changed = |suspect: &Suspect| {
        let mut nodes = new.graph.iter_statement_nodes(suspect.statement);
        nodes.any(|node| {
            alignment
                .get_old_node(node)
                .is_none_or(|old_node| hash_text(old, old_node) != hash_text(new, node))
        })
    };
    let suspects = rank_suspects_in_graph(&new.program, &new.graph, statement_count, testcase, &verdict);
    let Some(suspect) = suspects.into_iter().find(|suspect| suspect.is_specific && is_changed(suspect))
    else {
        return;
    };
    let index = usize::from(!suspect.is_strong);
    let mut cause = match causes
        .iter()
        .position(|cause| cause.location.line == suspect.line && cause.location.kind != CauseKind::Lost)
    {
        Some(position) if position <= index => return,
        Some(position) => causes.remove(position),
        None => Cause {
            location: ChangeLocation {
                kind: CauseKind::Suspect,
                line: suspect.line,
                old_line: None,
                statement: suspect.statement,
                span: Some(suspect.span),
                old_span: None,
            },
            certainty: Certainty::Primary,
            evidence: None,
            suspect: None,
            output_count: 0,
            first_outputs: Vec::new(),
        },
    };
    cause.certainty = Certainty::Primary;
    cause.suspect = Some(suspect);
    causes.insert(index.min(causes.len()), cause);
}

/// Counts the added, changed and removed computations. Excludes copies, which refactorings often add or
/// remove, and removed computations that were dead or redundant.
fn count_rewritten_nodes(
    old: &RecordedRun,
    new: &RecordedRun,
    alignment: &Alignment,
    live_out: &LiveOut,
) -> usize {
    let is_computation = |run: &RecordedRun, node: NodeId| {
        let is_move = run.is_copy(node) || run.graph.get_operation(node).classify_word(0) == ResultWord::Copy;
        matches!(run.graph.get_node(node).kind, NodeKind::Expression(_)) && !is_move
    };
    let has_new_operation = |&node: &NodeId| {
        let key = new.graph.get_operation(node).key;
        alignment.get_old_node(node).is_none_or(|old_node| old.graph.get_operation(old_node).key != key)
            && is_computation(new, node)
    };
    let added_count = new.graph.iter_node_ids().filter(has_new_operation).count();
    let (kept, mut lost): (Vec<NodeId>, Vec<NodeId>) =
        old.graph.iter_node_ids().partition(|&node| alignment.get_new_node(node).is_some());
    lost.retain(|&node| is_computation(old, node));
    if added_count + lost.len() >= MIN_REWRITTEN_NODES {
        let get_value = |node| old.symbolic.get_result_numbers(node, Cycle::FIRST).words[0];
        let kept_values: FxHashSet<ValueNumber> = kept.into_iter().map(get_value).collect();
        let liveness = Liveness::compute(&old.graph, live_out);
        lost.retain(|&node| {
            liveness.is_node_live(&old.graph, node) && !kept_values.contains(&get_value(node))
        });
    }
    added_count + lost.len()
}
