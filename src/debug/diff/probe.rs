//! Probes that read the run-time value of a dataflow graph word from a `Board`.

use super::run::RecordedRun;
use crate::analysis::dataflow::{NodeId, WordRange};
use crate::debug::query::value::Value;
use crate::isa::{Cell, Cycle, Lanes, Memory, PES_PER_L1B, Pe, Program};
use crate::number::ValueType;
use crate::sim::{Board, StepPreview};
use std::array;

#[derive(Clone, Copy, Debug)]
pub(super) struct DiffProbe {
    /// The index of the statement before which the probe reads the board.
    pub statement: usize,
    pub target: ProbeTarget,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum ProbeTarget {
    /// One stored word, or a contiguous address range of a shared memory.
    Stored(WordRange),
    /// Word `word` of the unit's result in `cycle`, or the result flags if `word` is `None`.
    Result { register: Memory, cycle: Cycle, word: Option<usize> },
}

impl DiffProbe {
    pub fn from_range(statement: usize, range: WordRange) -> DiffProbe {
        DiffProbe { statement, target: ProbeTarget::Stored(range) }
    }

    /// Creates a probe for a node's result. `None` if the result does not go to the PEs.
    pub fn from_result(
        run: &RecordedRun,
        node: NodeId,
        cycle: Cycle,
        word: Option<usize>,
    ) -> Option<DiffProbe> {
        let target = ProbeTarget::Result { register: run.find_result_register(node)?, cycle, word };
        Some(DiffProbe { statement: run.get_statement_index(node), target })
    }

    /// The cell and lanes of the first word in `pe`. A result is named by its forwarding register.
    pub fn locate_cell(&self, pe: Pe) -> (Cell, Lanes) {
        match self.target {
            ProbeTarget::Stored(range) => range.locate_start(pe),
            ProbeTarget::Result { register, cycle, word: Some(word) } => {
                WordRange::new(register, 4 * cycle.as_u32() + word as u32, 1).locate_start(pe)
            }
            ProbeTarget::Result { cycle, word: None, .. } => (Cell::from_flags(pe, 0, cycle), Lanes::ALL),
        }
    }

    /// The long word that holds the probed word, in each PE of the L1B of `pe`. Not for a shared memory.
    pub fn read_row(
        &self,
        program: &Program,
        board: &Board,
        pe: Pe,
        preview: &mut StepPreview,
    ) -> [u64; PES_PER_L1B] {
        let ProbeTarget::Result { register, cycle, word } = self.target else {
            return board.read_row(self.locate_cell(pe).0);
        };
        board.preview_statement(program, self.statement, pe, preview);
        match word {
            Some(word) => *preview.get_row(register, cycle, word / 2),
            None => array::from_fn(|id| {
                preview.get_flags(register, pe.with_id(id), cycle).map_or(0, Lanes::to_bit_mask)
            }),
        }
    }

    /// Reads the first probed word in `pe`, typed as `ValueType::Hex`.
    pub fn read_value(&self, program: &Program, board: &Board, pe: Pe) -> Value {
        let (cell, lanes) = self.locate_cell(pe);
        let word = match self.target {
            ProbeTarget::Stored(_) => board.read_cell(cell),
            ProbeTarget::Result { .. } => {
                self.read_row(program, board, pe, &mut StepPreview::default())[pe.get_peid()]
            }
        };
        Value { cell, lanes, word, value_type: ValueType::Hex }
    }
}
