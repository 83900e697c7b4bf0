//! The tree that `why` shows: the rows of a provenance graph that are currently open.

use super::folding::{GroupKind, TreeItem, list_children};
use super::graph::{NodeResolver, ProvenanceGraph, ProvenanceNodeId, Suspicion};
use super::node::{NodeRequest, ProvenanceNode};
use super::summary::LeafSummary;
use crate::debug::diff::BaselineDiff;
use crate::debug::error::CommandResult;
use crate::debug::query::value::Value;
use crate::debug::replay::cancellation::CancellationToken;
use crate::debug::replay::position::Position;
use crate::debug::replay::view::RunView;
use crate::source::Span;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

/// Maximum number of rows when the tree is opened to a given depth.
const MAX_ROWS: usize = 10_000;
/// If `depth` is `None`, rows are opened breadth first until the row count reaches this limit.
const INITIAL_ROWS: usize = 14;
/// Maximum depth to which the path to the likely cause is opened if `depth` is `None`.
const MAX_SUSPECT_DEPTH: usize = 12;
/// Replaces `MAX_SUSPECT_DEPTH` for a path of values that differ from the baseline.
const MAX_DIFFERENCE_DEPTH: usize = 128;

#[derive(Clone)]
pub struct ProvenanceTree {
    view: RunView,
    diff: Option<Arc<BaselineDiff>>,
    graph: ProvenanceGraph,
    summary: LeafSummary,
    /// The visible rows, in preorder.
    rows: Vec<TreeRow>,
}

#[derive(Clone, Debug)]
pub struct TreeRow {
    pub item: TreeItem,
    pub depth: usize,
    pub parent: Option<usize>,
    pub is_open: bool,
    pub can_open: bool,
    /// For a closed row, the open row that shows the inputs of the same value.
    pub shared_with: Option<usize>,
}

impl ProvenanceTree {
    /// Builds the tree of `value`, which its location holds before `before`. The tree is opened to `depth`,
    /// or if that is `None`, along the path to the likely cause and up to `INITIAL_ROWS` rows.
    pub fn build(
        view: &RunView,
        value: Value,
        before: Position,
        depth: Option<usize>,
        diff: Option<Arc<BaselineDiff>>,
    ) -> CommandResult<ProvenanceTree> {
        let resolver = &mut NodeResolver::new(view, diff.as_deref());
        let mut graph = ProvenanceGraph::new(NodeRequest::from_value(value, before), resolver)?;
        if depth.is_none() {
            graph.explore_ancestors(resolver)?;
        }
        let mut tree = ProvenanceTree {
            view: view.clone(),
            diff: diff.clone(),
            graph,
            summary: LeafSummary::default(),
            rows: Vec::new(),
        };
        tree.rows.push(tree.create_row(TreeItem::Value(ProvenanceGraph::ROOT), 0));
        match depth {
            Some(depth) => {
                tree.open_to_depth(depth, resolver)?;
                tree.graph.propagate_suspicion(&view.debuggee().program);
            }
            None => {
                tree.open_suspect_path(resolver)?;
                tree.open_initial_rows(resolver)?;
            }
        }
        tree.summary = LeafSummary::from_graph(&tree.graph, &view.debuggee().program);
        Ok(tree)
    }

    /// The run that the positions of the nodes refer to. It may include the testcase's suffix program.
    pub fn view(&self) -> &RunView {
        &self.view
    }

    pub fn rows(&self) -> &[TreeRow] {
        &self.rows
    }

    pub fn summary(&self) -> &LeafSummary {
        &self.summary
    }

    pub fn resolve_id(&self, id: ProvenanceNodeId) -> &ProvenanceNode {
        self.graph.get_node(id)
    }

    /// Returns the node of the row at `row_index`; for a group, its first member.
    pub fn get_node(&self, row_index: usize) -> &ProvenanceNode {
        self.graph.get_node(self.rows[row_index].item.get_node_ids()[0])
    }

    /// The line of the program that writes the value of a row, with the writing expression, or else the line
    /// that reads it.
    pub fn find_source_line(&self, row_index: usize) -> Option<(u32, Option<Span>)> {
        let (node, debuggee) = (self.get_node(row_index), self.view.debuggee());
        let index = node.get_position().statement;
        let statement = debuggee.get_statement(index).filter(|_| !debuggee.is_suffix_statement(index))?;
        let get_span = |expression| debuggee.program.get_expression(expression).span;
        Some((
            statement.line,
            node.get_write_site().map(|site| site.expression.map_or(statement.span, get_span)),
        ))
    }

    pub fn open_row(&mut self, row_index: usize, cancellation: &CancellationToken) -> CommandResult<()> {
        let (view, diff) = (self.view.with_cancellation(cancellation), self.diff.clone());
        self.open_rows(&[row_index], &mut NodeResolver::new(&view, diff.as_deref()))
    }

    pub fn close_row(&mut self, row_index: usize) {
        let Some(row) = self.rows.get_mut(row_index) else { return };
        row.is_open = false;
        let depth = row.depth;
        let descendant_count = self.rows[row_index + 1..].iter().take_while(|row| row.depth > depth).count();
        self.rows.drain(row_index + 1..row_index + 1 + descendant_count);
        self.update_links();
    }

    fn open_to_depth(&mut self, depth: usize, resolver: &mut NodeResolver) -> CommandResult<()> {
        // The members of a group are at the same level of the computation as the group.
        let is_group_to_open = |tree: &Self, row: &TreeRow| match row.item {
            TreeItem::Group(GroupKind::Equal | GroupKind::DistinctValues, _) => true,
            TreeItem::Group(GroupKind::Remainder, _) => row.parent.is_some_and(|parent| {
                matches!(tree.rows[parent].item, TreeItem::Group(GroupKind::DistinctValues, _))
            }),
            _ => false,
        };
        for level in 1..=depth {
            let values = self.select_rows(MAX_ROWS, |row| matches!(row.item, TreeItem::Value(_)));
            if values.is_empty() {
                break;
            }
            self.open_rows(&values, resolver)?;
            while level < depth
                && let groups = self.select_rows(MAX_ROWS, |row| is_group_to_open(self, row))
                && !groups.is_empty()
            {
                self.open_rows(&groups, resolver)?;
            }
        }
        Ok(())
    }

    fn open_suspect_path(&mut self, resolver: &mut NodeResolver) -> CommandResult<()> {
        let mut row_index = 0;
        loop {
            self.open_rows(&[row_index], resolver)?;
            let get_suspicion =
                |index: usize| self.graph.get_suspicion(self.rows[index].item.get_node_ids()[0]);
            let is_candidate = |&index: &usize| {
                let row = &self.rows[index];
                row.parent == Some(row_index) && !matches!(row.item, TreeItem::Group(GroupKind::Copies, _))
            };
            let children = (row_index..self.rows.len()).filter(is_candidate);
            // `max_by_key` returns the last maximum, so `rev` selects the first child on a tie.
            let Some(child) = children.rev().max_by_key(|&index| get_suspicion(index)) else { return Ok(()) };
            let max_depth = match get_suspicion(child) {
                Suspicion::EqualsBaseline | Suspicion::None => 0,
                Suspicion::Reinterpreted | Suspicion::Uninitialized => MAX_SUSPECT_DEPTH,
                Suspicion::DiffersFromBaseline => MAX_DIFFERENCE_DEPTH,
            };
            if self.rows[child].depth >= max_depth || !self.rows[child].can_open {
                return Ok(());
            }
            row_index = child;
        }
    }

    fn open_initial_rows(&mut self, resolver: &mut NodeResolver) -> CommandResult<()> {
        while self.rows.len() < INITIAL_ROWS {
            let is_equal = |id| self.graph.get_suspicion(id) == Suspicion::EqualsBaseline;
            // Skip unexplored values, because resolving their inputs may need a long replay.
            let is_explored_value = |row: &TreeRow| match row.item {
                TreeItem::Value(id) => {
                    self.graph.get_inputs(id).is_some() && (is_equal(ProvenanceGraph::ROOT) || !is_equal(id))
                }
                _ => false,
            };
            let candidates = self.select_rows(usize::MAX, is_explored_value);
            let Some(shallowest) = candidates.into_iter().min_by_key(|&index| self.rows[index].depth) else {
                break;
            };
            self.open_rows(&[shallowest], resolver)?;
        }
        Ok(())
    }

    /// The indices of the closed rows that satisfy `is_selected`, one for each distinct value. The selection
    /// stops when opening the rows would give about `max_row_count` rows.
    fn select_rows(&self, max_row_count: usize, is_selected: impl Fn(&TreeRow) -> bool) -> Vec<usize> {
        let mut selected_values = FxHashSet::default();
        let mut row_count = self.rows.len();
        let mut indices = Vec::new();
        for (index, row) in self.rows.iter().enumerate() {
            if row_count >= max_row_count {
                break;
            }
            if row.is_open || !row.can_open || row.shared_with.is_some() || !is_selected(row) {
                continue;
            }
            row_count += match &row.item {
                TreeItem::Value(id) if !selected_values.insert(self.graph.get_canonical_id(*id)) => continue,
                TreeItem::Value(id) => self.graph.get_node(*id).inputs.len(),
                item => item.get_node_ids().len(),
            };
            indices.push(index);
        }
        indices
    }

    /// Opens the rows at `row_indices`, which must be sorted. Skips rows that are open or cannot be opened.
    fn open_rows(&mut self, row_indices: &[usize], resolver: &mut NodeResolver) -> CommandResult<()> {
        let is_closed = |index: &usize| self.rows.get(*index).is_some_and(|row| row.can_open && !row.is_open);
        let row_indices: Vec<usize> = row_indices.iter().copied().filter(is_closed).collect();
        let items: Vec<&TreeItem> = row_indices.iter().map(|&index| &self.rows[index].item).collect();
        let children = list_children(&mut self.graph, &items, resolver)?;
        let mut openings = row_indices.into_iter().zip(children).peekable();
        for (index, row) in std::mem::take(&mut self.rows).into_iter().enumerate() {
            let Some((_, children)) = openings.next_if(|(opened_index, _)| *opened_index == index) else {
                self.rows.push(row);
                continue;
            };
            let child_depth = row.depth + 1;
            self.rows.push(TreeRow { is_open: true, ..row });
            for item in children {
                self.rows.push(self.create_row(item, child_depth));
            }
        }
        self.update_links();
        Ok(())
    }

    fn create_row(&self, item: TreeItem, depth: usize) -> TreeRow {
        let can_open = match item {
            TreeItem::Value(id) => self.graph.get_node(id).has_inputs(),
            TreeItem::Link(_) => false,
            TreeItem::Group(..) => true,
        };
        TreeRow { item, depth, parent: None, is_open: false, can_open, shared_with: None }
    }

    /// Recomputes `parent` and `shared_with` after rows have been inserted or removed.
    fn update_links(&mut self) {
        let get_value_id = |row: &TreeRow| match row.item {
            TreeItem::Value(id) => Some(self.graph.get_canonical_id(id)),
            _ => None,
        };
        let open_rows = self.rows.iter().enumerate().rev().filter(|(_, row)| row.is_open);
        let open_values: FxHashMap<ProvenanceNodeId, usize> =
            open_rows.filter_map(|(index, row)| Some((get_value_id(row)?, index))).collect();
        let mut ancestors: Vec<usize> = Vec::new();
        for (index, row) in self.rows.iter_mut().enumerate() {
            ancestors.truncate(row.depth);
            row.parent = ancestors.last().copied();
            ancestors.push(index);
            row.shared_with =
                get_value_id(row).filter(|_| !row.is_open).and_then(|id| open_values.get(&id).copied());
        }
    }
}
