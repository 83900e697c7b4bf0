//! The lines of both programs side by side, aligned by what they compute.

use super::alignment::hash_text;
use super::comparison::RunComparison;
use super::run::RecordedRun;
use crate::analysis::dataflow::{Liveness, NodeId, NodeKind};
use crate::isa::Cycle;
use itertools::Itertools;

/// A row of the side-by-side diff. A merged or split statement has one row for each counterpart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AlignedRow {
    pub old_line: Option<u32>,
    pub line: Option<u32>,
    pub status: RowStatus,
    /// Whether a result that reaches an output has other bits than in the old run.
    pub has_different_values: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowStatus {
    Same,
    /// The statement has the same text in both programs, but was reordered.
    Moved,
    /// An opcode or an operand differs.
    Changed,
    Added,
    Removed,
}

/// The rows in the order of the new program. A removed line follows the line that preceded it.
pub fn align_rows(comparison: &RunComparison) -> Vec<AlignedRow> {
    let (old, new, alignment) = (&comparison.old, &comparison.new, comparison.get_alignment());
    let [old_count, new_count] = comparison.statement_counts;
    let liveness = Liveness::compute(&new.graph, &comparison.live_out);
    let do_values_differ = |&(old_node, node): &(NodeId, NodeId)| {
        Cycle::ALL.into_iter().any(|cycle| {
            let (old_result, result) = (
                old.measured.get_result_numbers(old_node, cycle),
                new.measured.get_result_numbers(node, cycle),
            );
            let live = liveness.get_live_result(node, cycle);
            live.flags && old_result.flags != result.flags
                || live.words.iter().any(|word| old_result.words[word] != result.words[word])
        })
    };
    let mut builder = RowBuilder { comparison, rows: Vec::new(), next_old_statement: 0 };
    for (statement, new_statement) in new.program.statements()[..new_count].iter().enumerate() {
        let line = Some(new_statement.line);
        let nodes = iter_written_nodes(new, statement);
        let pairs = nodes.clone().filter_map(|node| Some((alignment.get_old_node(node)?, node)));
        let pairs: Vec<(NodeId, NodeId)> =
            pairs.filter(|&(old_node, _)| old.get_statement_index(old_node) < old_count).sorted().collect();
        if nodes.clone().next().is_none() {
            builder.add_statement_without_nodes(statement);
        }
        for group in pairs.chunk_by(|a, b| old.get_statement_index(a.0) == old.get_statement_index(b.0)) {
            let old_statement = old.get_statement_index(group[0].0);
            let is_moved = group.iter().all(|&(_, node)| alignment.is_moved(node));
            if !is_moved {
                builder.add_removed_rows(old_statement);
                builder.next_old_statement = builder.next_old_statement.max(old_statement + 1);
            }
            let is_changed = group
                .iter()
                .any(|&(old_node, node)| hash_text(old, old_node) != hash_text(new, node))
                || iter_written_nodes(old, old_statement).any(|node| alignment.get_new_node(node).is_none())
                || nodes.clone().any(|node| alignment.get_old_node(node).is_none());
            let status = match (is_changed, is_moved) {
                (true, _) => RowStatus::Changed,
                (false, true) => RowStatus::Moved,
                (false, false) => RowStatus::Same,
            };
            let old_line = Some(old.program.statements()[old_statement].line);
            builder.rows.push(AlignedRow {
                old_line,
                line,
                status,
                has_different_values: group.iter().any(do_values_differ),
            });
        }
        if pairs.is_empty() && nodes.clone().next().is_some() {
            builder.rows.push(AlignedRow {
                old_line: None,
                line,
                status: RowStatus::Added,
                has_different_values: false,
            });
        }
    }
    builder.add_removed_rows(old_count);
    builder.rows
}

struct RowBuilder<'a> {
    comparison: &'a RunComparison,
    rows: Vec<AlignedRow>,
    /// Index of the first unprocessed old statement. An earlier statement that moved gets its row at its new
    /// position.
    next_old_statement: usize,
}

impl RowBuilder<'_> {
    /// Adds the old statements before `end` that have no counterpart.
    fn add_removed_rows(&mut self, end: usize) {
        for statement in self.next_old_statement..end {
            if self.is_unpaired(statement) {
                let old_line = Some(self.comparison.old.program.statements()[statement].line);
                self.rows.push(AlignedRow {
                    old_line,
                    line: None,
                    status: RowStatus::Removed,
                    has_different_values: false,
                });
            }
        }
        self.next_old_statement = self.next_old_statement.max(end);
    }

    /// Adds the row for the new `nop` or `wait` at `statement`. Pairs it with the first old statement without
    /// nodes that precedes the next paired, unmoved statement.
    fn add_statement_without_nodes(&mut self, statement: usize) {
        let (old, new_statement) =
            (&self.comparison.old, &self.comparison.new.program.statements()[statement]);
        let candidates = self.next_old_statement..self.comparison.statement_counts[0];
        let mut skippable = candidates.take(MAX_LOOKAHEAD).take_while(|&index| !self.has_row_in_order(index));
        let (old_line, status) =
            match skippable.find(|&index| iter_written_nodes(old, index).next().is_none()) {
                Some(index) => {
                    self.add_removed_rows(index);
                    self.next_old_statement = index + 1;
                    let old_statement = &old.program.statements()[index];
                    (
                        Some(old_statement.line),
                        if old_statement.kind == new_statement.kind {
                            RowStatus::Same
                        } else {
                            RowStatus::Changed
                        },
                    )
                }
                None => (None, RowStatus::Added),
            };
        self.rows.push(AlignedRow {
            old_line,
            line: Some(new_statement.line),
            status,
            has_different_values: false,
        });
    }

    /// Whether `old_statement` has a counterpart that was not reordered.
    fn has_row_in_order(&self, old_statement: usize) -> bool {
        let alignment = self.comparison.get_alignment();
        let mut nodes = iter_written_nodes(&self.comparison.old, old_statement)
            .filter_map(|node| alignment.get_new_node(node));
        nodes.any(|node| !alignment.is_moved(node))
    }

    fn is_unpaired(&self, old_statement: usize) -> bool {
        let alignment = self.comparison.get_alignment();
        iter_written_nodes(&self.comparison.old, old_statement)
            .all(|node| alignment.get_new_node(node).is_none())
    }
}

/// Maximum number of removed statements that are searched for the counterpart of a `nop`.
const MAX_LOOKAHEAD: usize = 16;

/// The explicit nodes of `statement`, excluding implicit effects and snapshots.
pub(super) fn iter_written_nodes(
    run: &RecordedRun,
    statement: usize,
) -> impl Iterator<Item = NodeId> + Clone {
    let is_written = |&node: &NodeId| {
        !matches!(run.graph.get_node(node).kind, NodeKind::Implicit(_) | NodeKind::Snapshot(_))
    };
    run.graph.iter_statement_nodes(statement).filter(is_written)
}
