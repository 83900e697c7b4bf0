//! The tables of a graph under construction. Adding a read connects it to its reaching definitions.

use super::node::{
    Addressing, Definition, DefinitionId, DefinitionRole, Node, NodeId, NodeKind, Origin, Use, UseRole,
};
use super::operation::OperationTable;
use super::origin_map::OriginMap;
use super::word_range::{BusWords, ResultParts, WordRange};
use crate::isa::{Cycle, Memory};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct GraphTables {
    /// The index of the statement to which newly added nodes belong.
    pub statement: u32,
    pub nodes: Vec<Node>,
    pub uses: Vec<Use>,
    pub definitions: Vec<Definition>,
    pub preserved_uses: Vec<Use>,
    pub operations: OperationTable,
    pub origins: OriginMap,
    /// For each memory with indirect accesses, the latest definition that covers the whole memory.
    snapshots: FxHashMap<Memory, DefinitionId>,
    /// For each memory in `snapshots`, the number of definitions that `take_snapshot` has scanned.
    scanned_counts: FxHashMap<Memory, u32>,
}

impl GraphTables {
    pub fn add_node(&mut self, kind: NodeKind, operation: u32) -> NodeId {
        let (first_use, first_definition) = (self.uses.len() as u32, self.definitions.len() as u32);
        self.nodes.push(Node { statement: self.statement, kind, operation, first_use, first_definition });
        NodeId(self.nodes.len() as u32 - 1)
    }

    /// Adds a snapshot node that defines all of `memory`, unless no direct write follows the previous
    /// snapshot.
    pub fn take_snapshot(&mut self, memory: Memory) {
        let definition_count = self.definitions.len() as u32;
        let first_unscanned = self.scanned_counts.insert(memory, definition_count).unwrap_or(0);
        let is_change = |id: &DefinitionId| {
            let definition = &self.definitions[id.index()];
            definition.range.memory == memory && definition.addressing != Addressing::Indirect
        };
        let changes: Vec<DefinitionId> =
            (first_unscanned..definition_count).map(DefinitionId).filter(is_change).collect();
        if changes.is_empty() {
            return;
        }
        let operation = self.operations.intern_opaque(NodeKind::Snapshot(memory));
        let (node, cycle) = (self.add_node(NodeKind::Snapshot(memory), operation), Cycle::FIRST);
        self.add_use(
            node,
            UseRole::Operation,
            cycle,
            WordRange::from_memory(memory),
            0,
            Addressing::Indirect,
        );
        for id in changes {
            self.origins.visit_origins(self.definitions[id.index()].range, |range, origin| {
                if origin == Origin::Definition(id) {
                    let (role, addressing) = (UseRole::Operation, Addressing::Direct);
                    self.uses.push(Use { node, role, cycle, range, offset: range.start, addressing, origin });
                }
            });
        }
        let definition = create_definition(node, cycle, WordRange::from_memory(memory));
        let id = self.add_definition(Definition { addressing: Addressing::Indirect, ..definition });
        self.snapshots.insert(memory, id);
    }

    pub fn read_operation_range(&mut self, node: NodeId, cycle: Cycle, range: WordRange, offset: u32) {
        for (part, part_offset) in range.split_at_wraparound() {
            self.add_use(node, UseRole::Operation, cycle, part, offset + part_offset, Addressing::Direct);
        }
    }

    #[inline]
    pub fn add_use(
        &mut self,
        node: NodeId,
        role: UseRole,
        cycle: Cycle,
        range: WordRange,
        offset: u32,
        addressing: Addressing,
    ) {
        let whole = Use { node, role, cycle, range, offset, addressing, origin: Origin::Initial };
        if addressing == Addressing::Indirect {
            self.uses.push(Use { origin: self.get_snapshot(range.memory), ..whole });
        } else {
            split_by_origin(&self.origins, whole, &mut self.uses);
        }
    }

    fn get_snapshot(&self, memory: Memory) -> Origin {
        self.snapshots.get(&memory).map_or(Origin::Initial, |&id| Origin::Definition(id))
    }

    pub fn write_range(&mut self, definition: Definition) {
        self.write_preserving(definition, 0);
    }

    pub fn write_partially(&mut self, definition: Definition) {
        self.write_preserving(definition, definition.range.len);
    }

    pub fn write_wrapping(&mut self, definition: Definition) {
        for (range, offset) in definition.range.split_at_wraparound() {
            self.write_range(Definition { range, offset: definition.offset + offset, ..definition });
        }
    }

    /// The first `preserved_len` words of the range may keep a part of their previous contents.
    #[inline]
    pub fn write_preserving(&mut self, definition: Definition, preserved_len: u32) {
        let id = self.add_definition(definition);
        if preserved_len > 0 {
            let range = WordRange { len: preserved_len, ..definition.range };
            let preserved = Use { range, ..create_preserved_use(&definition) };
            split_by_origin(&self.origins, preserved, &mut self.preserved_uses);
        }
        self.origins.record_write(definition.range, id);
    }

    pub fn write_indirectly(&mut self, definition: Definition) {
        let definition = Definition { addressing: Addressing::Indirect, ..definition };
        let (id, memory) = (self.add_definition(definition), definition.range.memory);
        self.preserved_uses
            .push(Use { origin: self.get_snapshot(memory), ..create_preserved_use(&definition) });
        self.origins.write_whole_memory(memory, id);
        self.snapshots.insert(memory, id);
    }

    fn add_definition(&mut self, definition: Definition) -> DefinitionId {
        self.definitions
            .push(Definition { first_preserved_use: self.preserved_uses.len() as u32, ..definition });
        DefinitionId(self.definitions.len() as u32 - 1)
    }

    pub fn reset_forwarding(&mut self, origin: Origin) {
        for register in Memory::FORWARDING {
            self.origins.reset_forwarding(register, origin);
        }
    }
}

/// Creates an unmasked definition of `range` with `DefinitionRole::Operation` that stores all bus words.
pub(super) fn create_definition(node: NodeId, cycle: Cycle, range: WordRange) -> Definition {
    Definition {
        node,
        role: DefinitionRole::Operation,
        cycle,
        range,
        offset: 0,
        addressing: Addressing::Direct,
        parts: ResultParts::from_words(BusWords::ALL),
        mask: None,
        first_preserved_use: 0,
    }
}

fn create_preserved_use(definition: &Definition) -> Use {
    let &Definition { node, cycle, range, offset, addressing, .. } = definition;
    Use { node, role: UseRole::Preserved, cycle, range, offset, addressing, origin: Origin::Initial }
}

/// Appends one use for each part of `whole` that has its own origin.
#[inline]
fn split_by_origin(origins: &OriginMap, whole: Use, uses: &mut Vec<Use>) {
    origins.visit_origins(whole.range, |range, origin| {
        uses.push(Use { range, origin, offset: whole.offset + range.start - whole.range.start, ..whole });
    });
}
