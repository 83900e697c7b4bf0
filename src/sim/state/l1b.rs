//! The state of one L1B, the simulator's unit of execution. Each address holds a `Row` for the 64 PEs.

use super::pages::PagedMemory;
use super::register::{BusRegister, Validity};
use crate::isa::{Cell, Cycle, L1bmPort, Lanes, Mask, Memory, PES_PER_L1B};
use crate::sim::kernel::{Buses, Flags, MatrixRows, Row, vectorized};
use triomphe::Arc;

/// One bit for each `$peid` that is a multiple of 4.
pub const FIRST_PE_OF_EACH_MAB: u64 = 0x1111_1111_1111_1111;

#[derive(Clone)]
pub struct L1b {
    /// GRF0, GRF1, LM0 and LM1.
    pub banks: [PagedMemory; 4],
    /// The base registers of LM0 and LM1.
    pub base_registers: [BaseRegister; 2],
    pub t: Arc<Buses>,
    /// The mask register, indexed by entry and cycle. Entry 0 is unused.
    pub masks: Arc<[[Flags; 4]; 16]>,
    /// The forwarding registers, in the order of [`Memory::FORWARDING`].
    pub forwarding: [BusRegister; 4],
    pub matrices: [Arc<MatrixRows>; 2],
    pub turnaround: BusRegister,
    /// The port of the transfer that wrote `turnaround`. The emulator reads `turnaround` with this port's
    /// layout, and ignores the layout of the reading transfer.
    pub turnaround_port: L1bmPort,
    pub l1bm: PagedMemory,
    /// The first line with a matrix product whose rounding is not known.
    pub first_inexact_line: Option<u32>,
}

/// The base registers of one LM. They are usually `Uniform`, which lets an access read or write whole rows.
#[derive(Clone)]
pub enum BaseRegister {
    Uniform(u64),
    PerPe(Arc<Row>),
}

impl BaseRegister {
    pub fn from_row(row: Row) -> BaseRegister {
        let first = row.0[0];
        if row == Row::splat(first) {
            BaseRegister::Uniform(first)
        } else {
            BaseRegister::PerPe(Arc::new(row))
        }
    }

    pub fn to_row(&self) -> Row {
        match self {
            BaseRegister::Uniform(base) => Row::splat(*base),
            BaseRegister::PerPe(row) => **row,
        }
    }
}

impl Default for L1b {
    fn default() -> L1b {
        let banks = [Memory::Grf0, Memory::Grf1, Memory::Lm0, Memory::Lm1];
        let (zero_buses, zero_matrix) = (Arc::new(Buses::ZERO), Arc::new([Row::ZERO; 16]));
        let create_register = |validity| BusRegister { buses: zero_buses.clone(), validity };
        L1b {
            banks: banks.map(|bank| PagedMemory::new(bank.cell_count() as usize)),
            base_registers: [BaseRegister::Uniform(0), BaseRegister::Uniform(0)],
            t: zero_buses.clone(),
            masks: Arc::new([[[0; PES_PER_L1B]; 4]; 16]),
            forwarding: [Validity::Idle, Validity::Idle, Validity::Valid, Validity::Valid]
                .map(create_register),
            matrices: [zero_matrix.clone(), zero_matrix],
            turnaround: create_register(Validity::Valid),
            turnaround_port: L1bmPort::DEFAULT_TURNAROUND,
            l1bm: PagedMemory::with_long_words(Memory::L1bm.cell_count()),
            first_inexact_line: None,
        }
    }
}

impl L1b {
    /// Returns the flags of entry `mask.entry` in `cycle`, indexed by `$peid`.
    #[inline]
    pub fn get_flags(&self, mask: Mask, cycle: Cycle) -> &Flags {
        match mask.get_constant_flag(cycle) {
            Some(true) => &[Lanes::ALL.0; PES_PER_L1B],
            Some(false) => &[Lanes::NONE.0; PES_PER_L1B],
            None => &self.masks[usize::from(mask.entry)][cycle.index()],
        }
    }

    /// Returns the base register of `bank` if `bank` is an LM, and a constant zero register for a GRF.
    #[inline]
    pub fn get_base_register(&self, bank: Memory) -> &BaseRegister {
        match bank {
            Memory::Lm0 => &self.base_registers[0],
            Memory::Lm1 => &self.base_registers[1],
            _ => &BaseRegister::Uniform(0),
        }
    }

    /// Returns the value of `cell`, which is in L1BM or in a per-PE memory.
    pub fn read_cell(&self, cell: Cell) -> u64 {
        let (index, pe_id) = (cell.index as usize, cell.pe.get_peid());
        match cell.memory {
            Memory::L1bm => self.l1bm.get_slice(cell.index)[0],
            Memory::Mask => Lanes(self.get_flags_of_cell(index)[pe_id]).to_bit_mask(),
            Memory::Lm0Base | Memory::Lm1Base => self.read_row(cell.memory, index).0[pe_id],
            memory => self.get_stored_row(memory, index).0[pe_id],
        }
    }

    /// Returns cell `index` of the per-PE `memory` for all PEs.
    pub fn read_row(&self, memory: Memory, index: usize) -> Row {
        match memory {
            Memory::Mask => Row(self.get_flags_of_cell(index).map(|flags| Lanes(flags).to_bit_mask())),
            Memory::Lm0Base | Memory::Lm1Base => self.get_base_register(memory.get_port_memory()).to_row(),
            _ => *self.get_stored_row(memory, index),
        }
    }

    /// Replaces `lanes` of one cell by `value`, in the PEs whose bits are set in `pes`, as `d set` does.
    #[inline]
    pub fn set_cell(&mut self, cell: Cell, pes: u64, lanes: Lanes, value: u64) {
        let index = cell.index as usize;
        let row = match cell.memory {
            Memory::L1bm => {
                self.l1bm.get_slice_mut(cell.index)[0] = value;
                return;
            }
            Memory::T => Arc::make_mut(&mut self.t).get_row_mut(Cycle::new(index / 2), index % 2),
            bank => self.banks[bank as usize].get_row_mut(index),
        };
        let mask = lanes.to_bit_mask();
        if pes.is_power_of_two() {
            let long_word = &mut row.0[pes.trailing_zeros() as usize];
            *long_word = *long_word & !mask | value & mask;
        } else {
            replace_bits(row, pes, mask, value);
        }
    }

    /// The number of bytes that this L1B does not share with `other`. Registers are counted as unshared.
    pub fn count_unshared_bytes(&self, other: &L1b) -> usize {
        let register_bytes = 7 * size_of::<Buses>() + 2 * size_of::<MatrixRows>();
        let memories = self.banks.iter().zip(&other.banks).chain([(&self.l1bm, &other.l1bm)]);
        register_bytes + memories.map(|(memory, other)| memory.count_unshared_bytes(other)).sum::<usize>()
    }

    fn get_flags_of_cell(&self, index: usize) -> &Flags {
        self.get_flags(Mask { entry: index as u8 / 4, double_long: false }, Cycle::new(index))
    }

    /// Returns row `index` of `memory`, which must be stored as rows of long words.
    fn get_stored_row(&self, memory: Memory, index: usize) -> &Row {
        let buses = match memory {
            Memory::T => &self.t,
            Memory::Turnaround => self.turnaround.get_buses(),
            Memory::MatrixX => return &self.matrices[0][index],
            Memory::MatrixY => return &self.matrices[1][index],
            _ if memory.is_forwarding() => self.forwarding[memory.get_forwarding_index()].get_buses(),
            _ => return self.banks[memory as usize].get_row(index),
        };
        buses.get_row(Cycle::new(index / 2), index % 2)
    }
}

vectorized! {
    /// Replaces the bits of `mask` by those of `value`, in the PEs whose bits are set in `pes`.
    fn replace_bits(row: &mut Row, pes: u64, mask: u64, value: u64) {
        for (pe_id, long_word) in row.0.iter_mut().enumerate() {
            let mask = mask & (pes >> pe_id & 1).wrapping_neg();
            *long_word = *long_word & !mask | value & mask;
        }
    }
}
