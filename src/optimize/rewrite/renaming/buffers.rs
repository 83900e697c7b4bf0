//! Finds the buffers of a memory: the sets of operands that definitions and uses connect.

use crate::analysis::dataflow::{NodeId, NodeKind, Origin, WordRange};
use crate::isa::{Direction, Memory};
use crate::optimize::analyzed_program::AnalyzedProgram;
use crate::optimize::occupancy::{AFTER_PROGRAM, BEFORE_PROGRAM, LiveInterval, StatementPosition};
use crate::optimize::rewrite::line_editor::LineEditor;
use rustc_hash::FxHashMap;

/// All reads or all writes of one memory by one node. A legal line has one region for each.
type BufferOperand = (NodeId, Direction);

pub struct Buffer {
    /// The operands that access the buffer. Empty if the buffer cannot be relocated.
    pub operands: Vec<BufferOperand>,
    /// The indices of the occupied blocks of `block_words` words, sorted and distinct.
    pub blocks: Vec<u32>,
    pub lifetime: LiveInterval,
}

/// The words of one definition or initial value, with the interval from their write to one read.
struct LiveRange {
    operand: Option<usize>,
    range: WordRange,
    lifetime: LiveInterval,
}

/// Union-find over operands.
#[derive(Default)]
struct OperandSets {
    indices: FxHashMap<BufferOperand, usize>,
    operands: Vec<BufferOperand>,
    parents: Vec<usize>,
    is_fixed: Vec<bool>,
}

impl OperandSets {
    fn intern_operand(&mut self, operand: BufferOperand) -> usize {
        *self.indices.entry(operand).or_insert_with(|| {
            self.operands.push(operand);
            self.parents.push(self.parents.len());
            self.is_fixed.push(false);
            self.parents.len() - 1
        })
    }

    fn find_root(&mut self, mut index: usize) -> usize {
        while self.parents[index] != index {
            self.parents[index] = self.parents[self.parents[index]];
            index = self.parents[index];
        }
        index
    }

    fn merge_sets(&mut self, first: usize, second: usize) {
        let (first, second) = (self.find_root(first), self.find_root(second));
        self.parents[second] = first;
        self.is_fixed[first] |= self.is_fixed[second];
    }

    fn pin_buffer(&mut self, index: usize) {
        let root = self.find_root(index);
        self.is_fixed[root] = true;
    }
}

/// Returns the buffers of `memory`, sorted by the start of their lifetime.
pub fn find_buffers(
    analyzed: &AnalyzedProgram,
    editor: &LineEditor,
    memory: Memory,
    block_words: u32,
) -> Vec<Buffer> {
    let (mut sets, live_ranges) = connect_operands(analyzed, editor, memory);
    let mut buffers = Vec::new();
    let mut buffer_of_root = FxHashMap::default();
    for LiveRange { operand, range, lifetime } in live_ranges {
        let blocks = range.start / block_words..range.end().div_ceil(block_words);
        let Some(root) = operand.map(|operand| sets.find_root(operand)).filter(|&root| !sets.is_fixed[root])
        else {
            buffers.push(Buffer { operands: Vec::new(), blocks: blocks.collect(), lifetime });
            continue;
        };
        let index = *buffer_of_root.entry(root).or_insert_with(|| {
            buffers.push(Buffer { operands: Vec::new(), blocks: Vec::new(), lifetime });
            buffers.len() - 1
        });
        let buffer = &mut buffers[index];
        buffer.blocks.extend(blocks);
        buffer.lifetime = LiveInterval {
            start: buffer.lifetime.start.min(lifetime.start),
            end: buffer.lifetime.end.max(lifetime.end),
        };
    }
    for index in 0..sets.operands.len() {
        if let Some(&buffer) = buffer_of_root.get(&sets.find_root(index)) {
            buffers[buffer].operands.push(sets.operands[index]);
        }
    }
    for buffer in &mut buffers {
        buffer.blocks.sort_unstable();
        buffer.blocks.dedup();
    }
    buffers.sort_by_key(|buffer| buffer.lifetime.start);
    buffers
}

fn connect_operands(
    analyzed: &AnalyzedProgram,
    editor: &LineEditor,
    memory: Memory,
) -> (OperandSets, Vec<LiveRange>) {
    let graph = &analyzed.graph;
    let mut sets = OperandSets::default();
    let mut live_ranges = Vec::new();
    let get_start = |node| analyzed.get_statement_index(node) as StatementPosition;
    // On the chip, an MV accesses its memories until its `wait`.
    let get_end = |node| match graph.get_node(node).kind {
        NodeKind::Mv => analyzed.completing_waits[analyzed.get_statement_index(node)]
            .map_or(AFTER_PROGRAM, |wait| wait as StatementPosition),
        _ => get_start(node),
    };
    let mut connect = |sets: &mut OperandSets,
                       reader: Option<usize>,
                       origin: Origin,
                       range: WordRange,
                       end: StatementPosition| {
        let writer = origin.as_definition().map(|id| graph.get_definition(id).node);
        let operand = writer.map(|writer| sets.intern_operand((writer, Direction::Write)));
        match (operand, reader) {
            (Some(writer), Some(reader)) => sets.merge_sets(writer, reader),
            (Some(single), None) | (None, Some(single)) => sets.pin_buffer(single),
            (None, None) => {}
        }
        let lifetime = LiveInterval { start: writer.map_or(BEFORE_PROGRAM, get_start), end };
        live_ranges.push(LiveRange { operand, range, lifetime });
    };
    // An LM has one address field, so all LM operands of a line must move together.
    let mut line_operand: Option<(usize, usize)> = None;
    for node in graph.iter_node_ids() {
        let kind = graph.get_node(node).kind;
        if !analyzed.is_effective(node) {
            continue;
        }
        let is_movable = matches!(kind, NodeKind::Expression(_) | NodeKind::Mv) && editor.is_editable(node);
        let statement = analyzed.get_statement_index(node);
        let mut add_operand = |sets: &mut OperandSets, direction| {
            let operand = sets.intern_operand((node, direction));
            if !is_movable {
                sets.pin_buffer(operand);
            }
            if matches!(memory, Memory::Lm0 | Memory::Lm1)
                && let Some((_, other)) =
                    line_operand.replace((statement, operand)).filter(|&(line, _)| line == statement)
            {
                sets.merge_sets(operand, other);
            }
            operand
        };
        for input in graph.get_uses(node).iter().filter(|input| input.range.memory == memory) {
            let reader = add_operand(&mut sets, Direction::Read);
            connect(&mut sets, Some(reader), input.origin, input.range, get_end(node));
        }
        for (id, write) in graph.iter_definitions(node).filter(|(_, write)| write.range.memory == memory) {
            let writer = add_operand(&mut sets, Direction::Write);
            connect(&mut sets, Some(writer), Origin::Definition(id), write.range, get_end(node));
            for preserved in graph.get_preserved_uses(id) {
                connect(&mut sets, Some(writer), preserved.origin, preserved.range, get_end(node));
            }
        }
    }
    for &range in analyzed.live_out.ranges().iter().filter(|range| range.memory == memory) {
        for (part, origin) in graph.list_final_origins(range) {
            connect(&mut sets, None, origin, part, AFTER_PROGRAM);
        }
    }
    (sets, live_ranges)
}
