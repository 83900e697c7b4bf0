//! Maps each lane of a result to the source lanes from which it is computed.
//!
//! All functions describe one cycle, before the zero flush. A property test compares them with the
//! simulator's kernels.

use super::signature::SourceUsage;
use crate::isa::instruction::{
    AluFunction, AluOp, Expression, Gather, Input, L1bmPort, MauOp, Op, Port, Source, UpTransfer,
};
use crate::isa::machine::{BusLanes, Lanes};
use crate::number::{Precision, ValueType};

const PES_PER_MAB: usize = 4;

/// Lanes of one source in one PE of the MAB.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceRead {
    pub source_index: usize,
    /// The position in the MAB of the PE that supplies the source.
    pub pe_position: usize,
    /// The lanes that are read. The set is non-empty and lies within the operand's access length.
    pub lanes: BusLanes,
    /// Whether the lanes reach the result unchanged, as the low long word of the ALU's first source does.
    pub is_moved: bool,
}

/// How one 32-bit word of a result is produced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResultWord {
    Constant(u32),
    /// The bits of the word at the same index of the first source, in the same PE.
    Copy,
    Computed,
}

impl Expression {
    /// Visits the source lanes that `result_lanes` depend on, for the PE at `pe_position` of a MAB. For
    /// `mwrite` and up transfers, the result is the data that the PE sends.
    pub fn visit_result_inputs(
        &self,
        result_lanes: BusLanes,
        pe_position: usize,
        visit: impl FnMut(SourceRead),
    ) {
        let mut reader = SourceReader { expression: self, pe_position, visit };
        match &self.op {
            Op::Alu(op) => reader.read_alu_sources(op, result_lanes),
            Op::Mau(op) => {
                let elements = result_lanes.iter_elements(op.get_result_precision().get_bit_width());
                reader.read_mau_sources(op, elements);
            }
            Op::MatrixWrite(_) | Op::Up(_) => reader.read_sent_source(result_lanes),
            _ => {}
        }
    }

    /// Visits the source lanes that `flags`, a subset of the four mask flags, depend on.
    pub fn visit_flag_inputs(&self, flags: Lanes, pe_position: usize, visit: impl FnMut(SourceRead)) {
        let mut reader = SourceReader { expression: self, pe_position, visit };
        let flag_lanes = BusLanes::from_long_word(0, flags);
        match &self.op {
            Op::Alu(op) if op.produces_flags() => {
                reader.read_alu_sources(op, flag_lanes.widen_to_elements(op.precision.get_bit_width()));
            }
            Op::Mau(op) => {
                // Unrounded half arithmetic produces four singles, with one flag for each.
                let element_bits =
                    op.precision.get_bit_width().min(op.get_result_precision().get_bit_width());
                reader.read_mau_sources(op, flag_lanes.iter_elements(element_bits));
            }
            _ => {}
        }
    }

    /// For each source, the lanes that `result_lanes` and `flags` depend on in any PE.
    pub fn get_demanded_lanes(&self, result_lanes: BusLanes, flags: Lanes) -> [BusLanes; 3] {
        let mut demanded_lanes = [BusLanes::NONE; 3];
        let mut add_read = |read: SourceRead| demanded_lanes[read.source_index] |= read.lanes;
        // All multiplying PEs of a MAB read the same lanes, so one multiplying PE is representative.
        let pe_position = match &self.op {
            Op::Mau(op) if !op.is_multiplying_pe(0) => PES_PER_MAB - 1,
            _ => 0,
        };
        self.visit_result_inputs(result_lanes, pe_position, &mut add_read);
        if !flags.is_empty() {
            self.visit_flag_inputs(flags, pe_position, &mut add_read);
        }
        demanded_lanes
    }

    /// Classifies the 32-bit word `word_index`, from 0 to 3, of the result.
    pub fn classify_result_word(&self, word_index: usize) -> ResultWord {
        let word = BusLanes::from_word(word_index);
        let is_produced = self.get_result_signature().lanes.overlaps(word);
        let moved_word = || classify_moved_word(&self.sources[0], word);
        match &self.op {
            Op::Alu(op) => match op.function {
                AluFunction::Zero => ResultWord::Constant(0),
                AluFunction::Imm(immediate) if immediate.upper_only && word_index % 2 == 1 => {
                    ResultWord::Constant(0)
                }
                AluFunction::Imm(immediate) => ResultWord::Constant(immediate.word),
                AluFunction::Passa if self.sources[0].conversion.is_none() => moved_word(),
                _ if is_produced => ResultWord::Computed,
                _ if op.passes_low_long_word(&self.sources[0]) => moved_word(),
                _ => ResultWord::Constant(0),
            },
            // The turnaround register keeps the width of the up transfer that filled it.
            Op::Down(L1bmPort { address: None, .. }) => ResultWord::Computed,
            _ if !is_produced => ResultWord::Constant(0),
            Op::MatrixWrite(_) | Op::Up(_) if self.get_source_signature(0).usage == SourceUsage::Move => {
                moved_word()
            }
            _ => ResultWord::Computed,
        }
    }

    /// The lanes of the result that may be nonzero.
    pub fn get_nonzero_lanes(&self) -> BusLanes {
        let nonzero_words =
            (0..4).filter(|&index| self.classify_result_word(index) != ResultWord::Constant(0));
        nonzero_words.fold(BusLanes::NONE, |lanes, index| lanes | BusLanes::from_word(index))
    }
}

fn classify_moved_word(source: &Source, word: BusLanes) -> ResultWord {
    match source.input {
        // The bits of a fixed input depend on the opcode's lane width.
        Input::Fixed(_) => ResultWord::Computed,
        _ if BusLanes::from_length(source.get_length()).overlaps(word) => ResultWord::Copy,
        _ => ResultWord::Constant(0),
    }
}

impl AluOp {
    /// Whether the opcode can set a mask flag. If false, all four flags are always 0.
    pub fn produces_flags(&self) -> bool {
        use AluFunction as F;
        !matches!(
            self.function,
            F::Zero | F::Imm(_) | F::Msl | F::Msr | F::Floor | F::Ftoi | F::Bfn(_) | F::Bfe(_)
        )
    }

    /// Whether the low long word of `first_source` is copied to the low long word of the result.
    fn passes_low_long_word(&self, first_source: &Source) -> bool {
        use AluFunction as F;
        first_source.conversion.is_none() && !matches!(self.function, F::Msl | F::Msr | F::Bfn(_) | F::Bfe(_))
    }
}

/// Translates lanes of converted sources into the `SourceRead`s of one PE.
struct SourceReader<'a, Visit> {
    expression: &'a Expression,
    pe_position: usize,
    visit: Visit,
}

impl<Visit: FnMut(SourceRead)> SourceReader<'_, Visit> {
    fn read_alu_sources(&mut self, op: &AluOp, result_lanes: BusLanes) {
        let Some(first_source) = self.expression.sources.first() else { return };
        let computed_lanes = result_lanes & op.get_computed_lanes();
        let element_bits = op.precision.get_bit_width();
        match op.function {
            AluFunction::Bfn(_) | AluFunction::Bfe(_) => {
                // A block spans the MAB: one word of each PE for `fbfn`, and one long word otherwise.
                let block_bits = if op.precision == Precision::Single { 32 } else { 64 };
                self.read_in_every_pe(0, computed_lanes.widen_to_elements(block_bits));
            }
            AluFunction::Msl => self.read_converted_lanes(
                0,
                (self.pe_position + PES_PER_MAB - 1) % PES_PER_MAB,
                computed_lanes,
            ),
            AluFunction::Msr => {
                self.read_converted_lanes(0, (self.pe_position + 1) % PES_PER_MAB, computed_lanes)
            }
            AluFunction::Passa | AluFunction::And | AluFunction::Or | AluFunction::Xor | AluFunction::Not => {
                for source_index in 0..self.expression.sources.len() {
                    self.read_converted_lanes(source_index, self.pe_position, computed_lanes);
                }
            }
            _ => {
                for source_index in 0..self.expression.sources.len() {
                    let mut lanes = computed_lanes.widen_to_elements(element_bits);
                    if self.expression.get_converted_signature(source_index).usage == SourceUsage::ShiftCount
                    {
                        lanes = lanes & get_lowest_half_words(element_bits);
                    }
                    self.read_converted_lanes(source_index, self.pe_position, lanes);
                }
            }
        }
        if op.passes_low_long_word(first_source) {
            self.emit_read(0, self.pe_position, result_lanes & BusLanes::LOW_LONG_WORD, true);
        }
    }

    fn read_mau_sources(&mut self, op: &MauOp, elements: impl Iterator<Item = usize> + Clone) {
        let elements = elements.filter(|&index| index < op.precision.get_lane_count());
        for (source_index, &port) in op.form.get_ports().iter().enumerate() {
            let lanes = collect_elements(op.get_port_precision(port).get_bit_width(), elements.clone());
            match port {
                Port::A | Port::B if lanes.is_empty() || !op.is_multiplying_pe(self.pe_position) => {}
                Port::A if op.form.uses_matrix() => {
                    self.read_in_every_pe(source_index, BusLanes::from_long_word(0, op.get_matrix_lanes()));
                }
                _ => self.read_converted_lanes(source_index, self.pe_position, lanes),
            }
        }
    }

    fn read_sent_source(&mut self, result_lanes: BusLanes) {
        let result_lanes = result_lanes & self.expression.get_result_signature().lanes;
        let element_bits =
            self.expression.get_converted_signature(0).value_type.map_or(16, ValueType::get_lane_bits);
        let lanes = match self.expression.op {
            Op::Up(UpTransfer { gather: Gather::Reduce { round: true, .. }, .. }) => {
                collect_elements(element_bits, result_lanes.iter_elements(16))
            }
            _ => result_lanes.widen_to_elements(element_bits),
        };
        self.read_converted_lanes(0, self.pe_position, lanes);
    }

    fn read_in_every_pe(&mut self, source_index: usize, converted_lanes: BusLanes) {
        for pe_position in 0..PES_PER_MAB {
            self.read_converted_lanes(source_index, pe_position, converted_lanes);
        }
    }

    /// Reports the source lanes that produce `converted_lanes`, which are lanes after the `e` or `r`
    /// conversion.
    fn read_converted_lanes(&mut self, source_index: usize, pe_position: usize, converted_lanes: BusLanes) {
        let converted = self.expression.get_converted_signature(source_index);
        let lanes = match self.expression.sources[source_index].conversion {
            None => converted_lanes,
            Some(conversion) => {
                let converted_bits = converted.value_type.map_or(16, ValueType::get_lane_bits);
                let stored_bits = conversion.get_stored_type(converted_bits).get_lane_bits();
                collect_elements(stored_bits, converted_lanes.iter_elements(converted_bits))
            }
        };
        self.emit_read(source_index, pe_position, lanes, converted.usage == SourceUsage::Move);
    }

    fn emit_read(&mut self, source_index: usize, pe_position: usize, lanes: BusLanes, is_moved: bool) {
        // The lanes beyond the operand's length are zero padding, and read no memory.
        let lanes = lanes & BusLanes::from_length(self.expression.sources[source_index].get_length());
        if !lanes.is_empty() {
            (self.visit)(SourceRead { source_index, pe_position, lanes, is_moved });
        }
    }
}

fn collect_elements(element_bits: u32, indices: impl Iterator<Item = usize>) -> BusLanes {
    indices.fold(BusLanes::NONE, |lanes, index| lanes | BusLanes::from_element(element_bits, index))
}

/// Returns the least significant half word of each `element_bits`-wide element of the bus.
fn get_lowest_half_words(element_bits: u32) -> BusLanes {
    match element_bits {
        64 => BusLanes(0b0001_0001),
        32 => BusLanes(0b0101_0101),
        _ => BusLanes::ALL,
    }
}
