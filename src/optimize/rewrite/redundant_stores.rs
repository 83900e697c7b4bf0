//! Removes stores whose destination already contains the stored value.

use super::line_editor::LineEditor;
use crate::analysis::dataflow::{DefinitionRole, Origin, ValueNumber, WordRange};
use crate::isa::Memory;
use crate::optimize::analyzed_program::AnalyzedProgram;
use crate::optimize::occupancy::OPERAND_MEMORIES;
use crate::optimize::spelling::set_destinations;
use crate::source::Edit;

pub fn remove_redundant_stores(analyzed: &AnalyzedProgram) -> Vec<Edit> {
    let (graph, numbers) = (&analyzed.graph, &analyzed.numbers);
    let is_tracked =
        |memory| OPERAND_MEMORIES.contains(&memory) && !analyzed.indirect_memories.contains(&memory);
    let mut contents: [Vec<ValueNumber>; OPERAND_MEMORIES.len()] = std::array::from_fn(|index| {
        let memory = Memory::ALL[index];
        WordRange::from_memory(memory)
            .to_range()
            .map(|word| numbers.get_word(graph, Origin::Initial, memory, word))
            .collect()
    });
    let mut editor = LineEditor::new(analyzed);
    for node in graph.iter_node_ids() {
        // In `written` and `changed`, bit `n` represents destination `n`.
        let (mut written, mut changed) = (0_u32, 0_u32);
        for (id, write) in graph.iter_definitions(node).filter(|(_, write)| is_tracked(write.range.memory)) {
            let bit = if let DefinitionRole::Destination(index) = write.role { 1 << index } else { 0 };
            written |= bit;
            for word in write.range.to_range() {
                let number = numbers.get_word(graph, Origin::Definition(id), write.range.memory, word);
                if std::mem::replace(&mut contents[write.range.memory as usize][word as usize], number)
                    != number
                {
                    changed |= bit;
                }
            }
        }
        let redundant = written & !changed;
        if redundant != 0 && editor.is_editable(node) {
            editor.update_expression(node, |expression| {
                let retained = expression
                    .destinations
                    .clone()
                    .into_iter()
                    .enumerate()
                    .filter(|(index, _)| redundant >> index & 1 == 0);
                set_destinations(expression, retained.map(|(_, destination)| destination));
            });
        }
    }
    editor.into_edits()
}
