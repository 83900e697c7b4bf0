//! Sets of PEs in the form in which the simulator reports rows: one bit for each PE of an L1B.

use crate::isa::{L1B_COUNT, Level, Pe};

#[derive(Clone, PartialEq, Eq)]
pub struct PeMask([u64; L1B_COUNT]);

impl PeMask {
    pub fn contains(&self, pe: Pe) -> bool {
        self.0[pe.get_unit_index(Level::L1b)] >> pe.get_peid() & 1 == 1
    }

    /// Whether the set contains a PE of the bit set `pes` in an L1B of the bit set `l1bs`.
    pub fn intersects(&self, l1bs: u64, pes: u64) -> bool {
        pes != 0 && self.0.iter().enumerate().any(|(l1b, members)| l1bs >> l1b & 1 == 1 && members & pes != 0)
    }
}

impl FromIterator<Pe> for PeMask {
    fn from_iter<I: IntoIterator<Item = Pe>>(pes: I) -> PeMask {
        let mut mask = [0; L1B_COUNT];
        for pe in pes {
            mask[pe.get_unit_index(Level::L1b)] |= 1 << pe.get_peid();
        }
        PeMask(mask)
    }
}
