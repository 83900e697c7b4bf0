//! The dataflow graph and its queries.

use super::builder::build_tables;
use super::node::{Definition, DefinitionId, Node, NodeId, NodeKind, Origin, Use, UseRole};
use super::operation::NodeOperation;
use super::origin_map::OriginMap;
use super::word_range::WordRange;
use crate::isa::{Cycle, ExpressionId, Program};
use itertools::Itertools;
use std::sync::OnceLock;

/// Maps each word that a program reads to its reaching definition.
#[derive(Clone, Debug)]
pub struct DataflowGraph {
    nodes: Vec<Node>,
    uses: Vec<Use>,
    definitions: Vec<Definition>,
    preserved_uses: Vec<Use>,
    operations: Vec<NodeOperation>,
    final_origins: OriginMap,
    reader_index: OnceLock<ReaderIndex>,
}

/// The uses of every definition, as indexes into `uses` followed by `preserved_uses`.
#[derive(Clone, Debug)]
struct ReaderIndex {
    /// The uses of definition `n` are `use_indexes[starts[n]..starts[n + 1]]`.
    starts: Vec<u32>,
    use_indexes: Vec<u32>,
}

impl DataflowGraph {
    /// Takes time linear in the length of `program`. A line that does not parse is assumed to access no
    /// memory.
    pub fn build(program: &Program) -> DataflowGraph {
        let tables = build_tables(program);
        DataflowGraph {
            nodes: tables.nodes,
            uses: tables.uses,
            definitions: tables.definitions,
            preserved_uses: tables.preserved_uses,
            operations: tables.operations.operations,
            final_origins: tables.origins,
            reader_index: OnceLock::new(),
        }
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn definition_count(&self) -> usize {
        self.definitions.len()
    }

    pub fn iter_node_ids(
        &self,
    ) -> impl DoubleEndedIterator<Item = NodeId> + ExactSizeIterator + Clone + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    #[inline]
    pub fn get_node(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }

    #[inline]
    pub fn get_definition(&self, id: DefinitionId) -> &Definition {
        &self.definitions[id.index()]
    }

    #[inline]
    pub fn get_operation(&self, id: NodeId) -> &NodeOperation {
        &self.operations[self.get_node(id).operation as usize]
    }

    pub fn iter_statement_nodes(
        &self,
        statement: usize,
    ) -> impl DoubleEndedIterator<Item = NodeId> + Clone + use<> {
        let find_first =
            |statement| self.nodes.partition_point(|node| (node.statement as usize) < statement) as u32;
        (find_first(statement)..find_first(statement + 1)).map(NodeId)
    }

    pub fn find_node(&self, expression: ExpressionId) -> Option<NodeId> {
        let kind = NodeKind::Expression(expression.index);
        self.iter_statement_nodes(expression.statement as usize).find(|&id| self.get_node(id).kind == kind)
    }

    /// All reads by node `id` of the state before its statement, including those that its result ignores.
    #[inline]
    pub fn get_uses(&self, id: NodeId) -> &[Use] {
        let end = self.nodes.get(id.index() + 1).map_or(self.uses.len(), |next| next.first_use as usize);
        &self.uses[self.get_node(id).first_use as usize..end]
    }

    #[inline]
    pub fn iter_definitions(
        &self,
        id: NodeId,
    ) -> impl DoubleEndedIterator<Item = (DefinitionId, &Definition)> + Clone {
        let end = self
            .nodes
            .get(id.index() + 1)
            .map_or(self.definitions.len() as u32, |next| next.first_definition);
        (self.get_node(id).first_definition..end).map(DefinitionId).map(|id| (id, self.get_definition(id)))
    }

    /// The uses of the previous contents that a partial write preserves. Empty for a complete overwrite.
    #[inline]
    pub fn get_preserved_uses(&self, id: DefinitionId) -> &[Use] {
        let next = self.definitions.get(id.index() + 1);
        let end = next.map_or(self.preserved_uses.len(), |next| next.first_preserved_use as usize);
        &self.preserved_uses[self.get_definition(id).first_preserved_use as usize..end]
    }

    /// The uses whose origin is definition `id`. The first call builds `reader_index` for all definitions.
    pub fn iter_readers(&self, id: DefinitionId) -> impl Iterator<Item = &Use> + Clone {
        let index = self.reader_index.get_or_init(|| self.build_reader_index());
        let entries = index.starts[id.index()] as usize..index.starts[id.index() + 1] as usize;
        index.use_indexes[entries].iter().map(|&position| {
            self.uses
                .get(position as usize)
                .unwrap_or_else(|| &self.preserved_uses[position as usize - self.uses.len()])
        })
    }

    /// If node `id` is an `l1bmd` that returns to each PE the long word that the PE sent up, returns the up
    /// transfer's definition that `id` reads in `cycle`.
    pub fn find_round_trip_write(&self, id: NodeId, cycle: Cycle) -> Option<&Definition> {
        if !self.get_operation(id).is_per_pe_transfer {
            return None;
        }
        let is_input = |input: &&Use| {
            (input.role, input.cycle) == (UseRole::Operation, cycle) && !input.is_stale_turnaround()
        };
        let input = self.get_uses(id).iter().filter(is_input).exactly_one().ok()?;
        let write = self.get_definition(input.origin.as_definition()?);
        (self.get_operation(write.node).is_per_pe_transfer && write.range == input.range).then_some(write)
    }

    /// The parts of `range` in ascending order, each with the origin that it has after the last statement.
    pub fn list_final_origins(&self, range: WordRange) -> Vec<(WordRange, Origin)> {
        let mut parts = Vec::new();
        self.final_origins.visit_origins(range, |part, origin| parts.push((part, origin)));
        parts
    }

    fn build_reader_index(&self) -> ReaderIndex {
        let edges = (self.uses.iter().chain(&self.preserved_uses).zip(0..))
            .filter_map(|(reader, position)| Some((reader.origin.as_definition()?.index(), position)));
        // A counting sort by definition. The last loop advances `starts[definition + 1]` from the start to
        // the end of that definition's uses.
        let mut starts = vec![0; self.definitions.len() + 2];
        for (definition, _) in edges.clone() {
            starts[definition + 2] += 1;
        }
        for index in 1..starts.len() {
            starts[index] += starts[index - 1];
        }
        let mut use_indexes = vec![0; starts[starts.len() - 1] as usize];
        for (definition, position) in edges {
            use_indexes[starts[definition + 1] as usize] = position;
            starts[definition + 1] += 1;
        }
        ReaderIndex { starts, use_indexes }
    }
}
