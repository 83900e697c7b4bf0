//! Navigates the dataflow graph by position in the text: from a read to its writes, and from a write to its reads.

use super::dataflow::{
    DataflowGraph, Definition, DefinitionId, DefinitionRole, NodeId, NodeKind, Use, UseRole,
};
use crate::isa::{Direction, Memory, OperandId, Program, StatementKind};
use crate::source::Span;
use itertools::Itertools;
use rustc_hash::FxHashSet;

/// `graph` must be built from `program`.
#[derive(Clone, Copy)]
pub struct ReferenceFinder<'a> {
    pub program: &'a Program,
    pub graph: &'a DataflowGraph,
}

impl ReferenceFinder<'_> {
    /// The writes whose values the operand at `offset` may read, in text order. An opcode stands for all reads
    /// of its expression.
    pub fn find_definitions(&self, offset: u32) -> Vec<Span> {
        self.locate_definitions(&self.find_reaching_definitions(offset))
    }

    /// Returns `(write_spans, read_spans)` of the value that the operand or opcode at `offset` writes or, if
    /// it writes nothing, reads. Both lists are in text order.
    pub fn find_references(&self, offset: u32) -> (Vec<Span>, Vec<Span>) {
        let mut definitions = Vec::new();
        for node in self.iter_nodes_at(offset) {
            let is_at_opcode = self.is_at_opcode(node, offset);
            let selected = self.graph.iter_definitions(node).filter(|(_, definition)| {
                is_at_opcode || contains_offset(self.locate_definition(definition), offset)
            });
            definitions.extend(selected.map(|(id, _)| id));
        }
        if definitions.is_empty() {
            definitions = self.find_reaching_definitions(offset);
        }
        let write_spans = self.locate_definitions(&definitions);
        let mut read_spans = Vec::new();
        traverse_definitions(definitions, |id, pending| {
            for reader in self.graph.iter_readers(id) {
                read_spans.extend(self.locate_use(reader));
                // A snapshot or a partial write preserves the value, so its readers are included too.
                if reader.role == UseRole::Preserved || self.is_snapshot(reader.node) {
                    let successors = self.graph.iter_definitions(reader.node).filter(|&(successor, _)| {
                        self.is_snapshot(reader.node)
                            || self.graph.get_preserved_uses(successor).contains(reader)
                    });
                    pending.extend(successors.map(|(successor, _)| successor));
                }
            }
        });
        (write_spans, sort_spans(read_spans))
    }

    fn find_reaching_definitions(&self, offset: u32) -> Vec<DefinitionId> {
        let mut direct = Vec::new();
        for node in self.iter_nodes_at(offset) {
            let is_at_opcode = self.is_at_opcode(node, offset);
            let selected = self
                .graph
                .get_uses(node)
                .iter()
                .filter(|read| is_at_opcode || contains_offset(self.locate_use(read), offset));
            direct.extend(selected.filter_map(|read| read.origin.as_definition()));
        }
        let mut reaching = Vec::new();
        traverse_definitions(direct, |id, pending| {
            reaching.push(id);
            let node = self.graph.get_definition(id).node;
            let snapshot_uses = if self.is_snapshot(node) { self.graph.get_uses(node) } else { &[] };
            let earlier = self.graph.get_preserved_uses(id).iter().chain(snapshot_uses);
            pending.extend(earlier.filter_map(|read| read.origin.as_definition()));
        });
        reaching
    }

    fn iter_nodes_at(&self, offset: u32) -> impl Iterator<Item = NodeId> {
        let statement = self.program.statements().partition_point(|statement| statement.span.end < offset);
        self.graph.iter_statement_nodes(statement)
    }

    fn is_at_opcode(&self, node: NodeId, offset: u32) -> bool {
        contains_offset(
            self.graph.get_node(node).get_expression(self.program).map(|expression| expression.opcode_span),
            offset,
        )
    }

    fn is_snapshot(&self, node: NodeId) -> bool {
        matches!(self.graph.get_node(node).kind, NodeKind::Snapshot(_))
    }

    fn locate_definitions(&self, ids: &[DefinitionId]) -> Vec<Span> {
        sort_spans(
            ids.iter().filter_map(|&id| self.locate_definition(self.graph.get_definition(id))).collect(),
        )
    }

    /// The source span of `definition`; `None` for an implicit write.
    fn locate_definition(&self, definition: &Definition) -> Option<Span> {
        let expression = self.graph.get_node(definition.node).get_expression(self.program);
        match definition.role {
            DefinitionRole::Destination(index) => Some(expression?.destinations[usize::from(index)].span),
            DefinitionRole::Forwarding => Some(expression?.opcode_span),
            DefinitionRole::Operation => {
                self.locate_operation_operand(definition.node, Direction::Write, definition.range.memory)
            }
        }
    }

    /// The source span of `read`; `None` for an implicit read.
    fn locate_use(&self, read: &Use) -> Option<Span> {
        let expression = self.graph.get_node(read.node).get_expression(self.program);
        match read.role {
            UseRole::Source(index) | UseRole::SourceAddress(index) => {
                Some(expression?.sources[usize::from(index)].span)
            }
            UseRole::DestinationAddress(index) | UseRole::WriteMask(index) => {
                Some(expression?.destinations[usize::from(index)].span)
            }
            UseRole::FlushMask => Some(expression?.opcode_span),
            UseRole::Operation => {
                self.locate_operation_operand(read.node, Direction::Read, read.range.memory)
            }
            UseRole::Preserved => None,
        }
    }

    /// The span of the operand through which node `id` accesses `memory` (a matrix register or a shared
    /// memory) in `direction`. For a debug statement, the span of the whole statement.
    fn locate_operation_operand(&self, id: NodeId, direction: Direction, memory: Memory) -> Option<Span> {
        let node = self.graph.get_node(id);
        let statement = &self.program.statements()[node.statement as usize];
        match (node.kind, &statement.kind) {
            (NodeKind::Get | NodeKind::Set, _) => Some(statement.span),
            (NodeKind::Mv, StatementKind::Mv(mv)) => Some(mv.get_endpoint(direction).1.span),
            _ => {
                let expression = node.get_expression(self.program)?;
                let mut span = expression.opcode_span;
                expression.visit_accesses(|access| {
                    if (access.operand, access.direction, access.memory)
                        == (OperandId::Operation, direction, memory)
                    {
                        span = access.span;
                    }
                });
                Some(span)
            }
        }
    }
}

/// Calls `visit` once for each definition in `pending`. `visit` may queue further definitions.
fn traverse_definitions(
    mut pending: Vec<DefinitionId>,
    mut visit: impl FnMut(DefinitionId, &mut Vec<DefinitionId>),
) {
    let mut visited = FxHashSet::default();
    while let Some(id) = pending.pop() {
        if visited.insert(id) {
            visit(id, &mut pending);
        }
    }
}

/// Whether `span` contains `offset`. Includes `span.end`, since a cursor may directly follow a token.
fn contains_offset(span: Option<Span>, offset: u32) -> bool {
    span.is_some_and(|span| (span.start..=span.end).contains(&offset))
}

fn sort_spans(spans: Vec<Span>) -> Vec<Span> {
    spans.into_iter().sorted_by_key(|span| (span.start, span.end)).dedup().collect()
}
