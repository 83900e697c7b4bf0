//! The outputs of the units of one L1B, between the compute and commit phases of a step.

use crate::isa::{Cycle, Lanes, Memory, PES_PER_L1B, Pe};
use crate::sim::kernel::Flags;
use crate::sim::state::{BusRegister, Validity};

/// The outputs that the units of one L1B have computed in a step, before they are stored.
pub struct StepPreview {
    /// The next contents of the forwarding registers.
    pub(super) units: [BusRegister; 4],
    /// The flags of the ALU and the MAU, before any zero flush.
    pub(super) flags: [[Flags; 4]; 2],
    /// The rows that `mwrite` stores.
    pub(super) matrix_rows: BusRegister,
    /// The data of an up transfer, indexed by slot.
    pub(super) sent: BusRegister,
    pub(super) is_inexact: bool,
}

impl Default for StepPreview {
    fn default() -> StepPreview {
        // The registers share their buses until a unit writes them.
        let idle = BusRegister::new(Validity::Idle);
        StepPreview {
            units: std::array::repeat(idle.clone()),
            flags: [[[0; PES_PER_L1B]; 4]; 2],
            matrix_rows: idle.clone(),
            sent: idle,
            is_inexact: false,
        }
    }
}

impl StepPreview {
    /// Returns each PE's high (`long_word_index` = 0) or low long word in `cycle`, from the unit that writes
    /// the register `forwarding`.
    pub fn get_row(&self, forwarding: Memory, cycle: Cycle, long_word_index: usize) -> &[u64; PES_PER_L1B] {
        &self.units[forwarding.get_forwarding_index()].get_buses().get_row(cycle, long_word_index).0
    }

    /// Returns the flags of `pe` in `cycle`, or `None` unless `forwarding` is `$aluf` or `$mauf`.
    pub fn get_flags(&self, forwarding: Memory, pe: Pe, cycle: Cycle) -> Option<Lanes> {
        Some(Lanes(self.flags.get(forwarding.get_forwarding_index())?[cycle.index()][pe.get_peid()]))
    }

    pub fn is_valid(&self, forwarding: Memory, pe: Pe, cycle: Cycle) -> bool {
        self.units[forwarding.get_forwarding_index()].validity.is_valid_at(pe, cycle)
    }

    /// Returns whether the step multiplied two `hbfe` values for which the emulator's rounding is unknown.
    pub fn is_inexact(&self) -> bool {
        self.is_inexact
    }
}
