//! The value of a cell after each cycle of one statement, computed from the board before that statement.

use super::resolved_access::ResolvedAccess;
use crate::isa::{Cell, Cycle, Lanes, Length, Level, Memory, Output, Pe, Program};
use crate::sim::{Board, StepPreview};
use std::cell::OnceCell;

/// Computes cell values within one statement. Writes to PE memories are read from a preview of one L1B. Other
/// writes require running the statement on a copy of the board.
pub struct StepSimulator<'a> {
    program: &'a Program,
    statement: usize,
    before_step: &'a Board,
    pe: Pe,
    preview: &'a StepPreview,
    /// The statement's writes, sorted by cell and then in execution order.
    writes: Vec<ResolvedAccess<'a>>,
    /// The board after each cycle.
    boards: [OnceCell<Board>; 4],
}

impl<'a> StepSimulator<'a> {
    /// Previews `statement`, which must be reachable, for the L1B of `pe` into the buffer `preview`. `writes`
    /// must have all writes of the statement to the cells that will be read.
    pub fn new(
        program: &'a Program,
        statement: usize,
        before_step: &'a Board,
        pe: Pe,
        preview: &'a mut StepPreview,
        writes: &[ResolvedAccess<'a>],
    ) -> StepSimulator<'a> {
        if program.statements()[statement].as_instruction().is_some() {
            before_step.preview_statement(program, statement, pe, preview);
        }
        let mut writes: Vec<_> = writes.iter().filter(|write| !write.lanes.is_empty()).copied().collect();
        writes.sort_by_key(|write| (write.cell, write.cycle));
        StepSimulator { program, statement, before_step, pe, preview, writes, boards: Default::default() }
    }

    pub fn before_step(&self) -> &'a Board {
        self.before_step
    }

    pub fn preview(&self) -> &'a StepPreview {
        self.preview
    }

    /// The long word that `cell` holds before `cycle` stores anything.
    pub fn read_before_cycle(&self, cell: Cell, cycle: Cycle) -> u64 {
        self.read_cell(cell, cycle.index())
    }

    /// The long word that `cell` holds once `cycle` has stored its results.
    pub fn read_after_cycle(&self, cell: Cell, cycle: Cycle) -> u64 {
        self.read_cell(cell, cycle.index() + 1)
    }

    fn read_cell(&self, cell: Cell, completed_cycles: usize) -> u64 {
        let writes = &self.writes[self.writes.partition_point(|write| write.cell < cell)..];
        let writes = &writes[..writes.partition_point(|write| write.cell == cell)];
        let completed = &writes[..writes.partition_point(|write| write.cycle.index() < completed_cycles)];
        let initial_word = self.before_step.read_cell(cell);
        completed.iter().try_fold(initial_word, |word, write| self.apply_write(word, write)).unwrap_or_else(
            || {
                // If no later cycle writes the cell, the board after the whole step serves for all cycles.
                let cycle_count =
                    if completed.len() == writes.len() { Cycle::ALL.len() } else { completed_cycles };
                self.run_cycles(cycle_count).read_cell(cell)
            },
        )
    }

    /// Returns `word` with `write` applied. `None` if `preview` does not contain the stored value.
    fn apply_write(&self, word: u64, write: &ResolvedAccess) -> Option<u64> {
        let pe = write.cell.pe;
        let is_previewed = pe.get_unit_index(Level::L1b) == self.pe.get_unit_index(Level::L1b);
        let register = write.expression?.op.get_forwarding_register().filter(|_| is_previewed)?;
        let bus_word = self.preview.get_row(register, write.cycle, write.long_word_index)[pe.get_peid()];
        let Some(destination) = write.find_destination() else {
            return (write.cell.memory == register).then_some(bus_word);
        };
        let aligned_word = match destination.output {
            // A word store takes the high word of the bus, so copy that word to both halves of the cell.
            Output::Region(region) if region.length == Length::Word => (bus_word >> 32) * 0x1_0000_0001,
            Output::Region(_) | Output::T => bus_word,
            Output::Flags(_) if destination.mask.is_none() && write.cell.memory == Memory::Mask => {
                self.preview.get_flags(register, pe, write.cycle).map(Lanes::to_bit_mask)?
            }
            _ => return None,
        };
        let stored_bits = write.lanes.to_bit_mask();
        Some(word & !stored_bits | aligned_word & stored_bits)
    }

    fn run_cycles(&self, cycle_count: usize) -> &Board {
        self.boards[cycle_count - 1].get_or_init(|| {
            let mut board = self.before_step.clone();
            // A halt is ignored, because queries do not display the writes of a halting statement.
            _ = board.run_cycles(self.program, self.statement, cycle_count);
            board
        })
    }
}
