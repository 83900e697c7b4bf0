//! The nodes of the dataflow graph, and the definitions and uses that connect them.

use super::word_range::{BusWords, ResultParts, WordRange};
use crate::isa::{Cycle, Expression, ExpressionId, Mask, Memory, Program};

/// The index of a node in the dataflow graph. Nodes are numbered in program order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub(super) u32);

/// The index of a definition in the dataflow graph. Definitions are numbered in program order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DefinitionId(pub(super) u32);

impl NodeId {
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl DefinitionId {
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub statement: u32,
    pub kind: NodeKind,
    /// `operation`, `first_use` and `first_definition` index the tables of `DataflowGraph`. A node's uses and
    /// definitions end at the next node's `first_use` and `first_definition`.
    pub(super) operation: u32,
    pub(super) first_use: u32,
    pub(super) first_definition: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NodeKind {
    /// An expression, identified by its index within its statement.
    Expression(u8),
    Mv,
    Get,
    Set,
    /// A write of `$lbf`, `$mreadf` or `$lbi` by a step that has no expression for it.
    Implicit(Memory),
    /// A definition of the whole memory, which later indirect accesses read. The node uses only the previous
    /// snapshot and later definitions, which keeps the graph size linear in the program length.
    Snapshot(Memory),
}

impl Node {
    pub fn get_expression_id(&self) -> Option<ExpressionId> {
        let NodeKind::Expression(index) = self.kind else { return None };
        Some(ExpressionId { statement: self.statement, index })
    }

    /// `program` must be the program from which the graph was built.
    pub fn get_expression<'a>(&self, program: &'a Program) -> Option<&'a Expression> {
        let NodeKind::Expression(index) = self.kind else { return None };
        program.statements()[self.statement as usize].as_instruction()?.expressions.get(usize::from(index))
    }
}

/// The reaching definition of a word. Later definitions compare greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Origin {
    /// The word has its initial value, from before the first statement.
    Initial,
    /// The word is in a forwarding register whose unit was idle, so its value is invalid.
    Idle,
    Definition(DefinitionId),
}

impl Origin {
    pub const fn as_definition(self) -> Option<DefinitionId> {
        if let Origin::Definition(id) = self { Some(id) } else { None }
    }
}

/// Which PEs access the words of a range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Addressing {
    /// All PEs access the range.
    Direct,
    /// With `jK`, the PEs above K, which use the address as written.
    Unshifted,
    /// With `jK`, PEs 0 to K, which use the next element.
    Shifted,
    /// The address comes from T, a base register or the DAR. The range is the whole memory.
    Indirect,
}

/// A read by `node`, in one cycle, of consecutive words that have the same `origin`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    pub node: NodeId,
    pub role: UseRole,
    /// `Cycle::FIRST` for a statement without cycles, and for a matrix register, whose read applies to all
    /// cycles.
    pub cycle: Cycle,
    pub range: WordRange,
    /// The index of `range.start` among the words that the operand reads in `cycle`. For a source or a
    /// preserved word of a PE, this is the bus position.
    pub offset: u32,
    pub addressing: Addressing,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum UseRole {
    /// A read by the source operand with this index.
    Source(u8),
    /// The T entry or base register that is added to the address of the source at this index.
    SourceAddress(u8),
    /// The T entry or base register that is added to the address of the destination at this index.
    DestinationAddress(u8),
    /// The flags of the variable write mask of the destination at this index.
    WriteMask(u8),
    FlushMask,
    /// An operand of the opcode: a matrix register, `$lbi`, a shared memory, the DAR, or the target of
    /// `d get`.
    Operation,
    /// An implicit read of the previous contents, which a partial write preserves in some PEs or lanes.
    Preserved,
}

impl Use {
    /// Whether the use is an input of the node's result in `cycle`.
    pub fn applies_to(&self, cycle: Cycle) -> bool {
        self.cycle == cycle || matches!(self.range.memory, Memory::MatrixX | Memory::MatrixY)
    }

    /// Whether the use reads the stale low long words that earlier transfers left in `$lbi`.
    pub(super) fn is_stale_turnaround(&self) -> bool {
        self.range.memory == Memory::Turnaround && self.range.start % 2 == 1
    }

    /// Whether `offset` is a bus position, so that liveness is tracked per word.
    pub fn is_on_bus(&self) -> bool {
        matches!(self.role, UseRole::Source(_) | UseRole::Preserved)
            && self.range.has_bus_words()
            && self.addressing != Addressing::Indirect
    }

    /// The word indices of `range` at the bus positions `words`; all of `range` if the use is not on the bus.
    pub fn select_words(&self, words: BusWords) -> impl Iterator<Item = u32> + use<> {
        let (is_on_bus, offset, start) = (self.is_on_bus(), self.offset, self.range.start);
        self.range
            .to_range()
            .filter(move |word| !is_on_bus || words.contains((offset + word - start) as usize))
    }
}

/// A write of consecutive words by `node` in one cycle. A cycle that a constant mask disables has no
/// definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Definition {
    pub node: NodeId,
    pub role: DefinitionRole,
    pub cycle: Cycle,
    pub range: WordRange,
    /// The bus position of `range.start`; for a shared memory, its index among the words written in `cycle`.
    pub offset: u32,
    pub addressing: Addressing,
    /// The parts of the node's result that are stored.
    pub parts: ResultParts,
    /// The write mask of the destination.
    pub mask: Option<Mask>,
    pub(super) first_preserved_use: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DefinitionRole {
    /// A write by the destination operand with this index.
    Destination(u8),
    /// The unit's forwarding register. It is defined only if a later step reads it.
    Forwarding,
    /// An operand of the opcode: a matrix register, `$lbi`, a shared memory, or the target of `d set`.
    Operation,
}

impl Definition {
    /// Whether each word has its own value and liveness. Otherwise the definition is tracked as a whole.
    pub fn is_wordwise(&self) -> bool {
        self.range.has_bus_words() && self.addressing != Addressing::Indirect
    }

    /// The position on the bus of `word`, which must be in the range of a wordwise definition.
    pub fn find_bus_position(&self, word: u32) -> usize {
        (self.offset + word - self.range.start) as usize
    }
}
