//! Transfers between L2BM and the L1BMs, among L1BMs, and to the DAR [SDM 3.6.7].

use crate::isa::{Address, Cycle, Memory, Reduction};
use crate::source::Span;

/// A subset of the eight L1Bs of an L2B: the indices that equal `base` in all bits that are clear in `free`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct L1bSet {
    pub base: u8,
    pub free: u8,
}

impl L1bSet {
    pub const ALL: L1bSet = L1bSet { base: 0, free: 7 };

    pub const fn contains(self, l1b: usize) -> bool {
        (l1b as u8 ^ self.base) & !self.free & 7 == 0
    }

    pub fn iter(self) -> impl Iterator<Item = usize> + Clone {
        (0..8).filter(move |&l1b| self.contains(l1b))
    }
}

/// The name, direction and data layout of one L2BM transfer opcode.
#[derive(Debug, PartialEq, Eq)]
pub struct L2bmForm {
    pub name: &'static str,
    /// Whether the direction is from L2BM to the L1BMs.
    pub down: bool,
    pub reduces: bool,
    /// The number of long words transferred per L1BM and cycle.
    pub l1bm_stride: u32,
    /// The number of consecutive L1Bs that are paired with the same L2BM words.
    pub sharing: usize,
    /// Whether the opcode accepts an `@` suffix that selects a subset of the L1Bs.
    pub takes_set: bool,
}

#[rustfmt::skip]
pub static L2BM_FORMS: [L2bmForm; 7] = [
    L2bmForm { name: "l2bmb",  down: true,  reduces: false, l1bm_stride: 16, sharing: 8, takes_set: true },
    L2bmForm { name: "l2bmb2", down: true,  reduces: false, l1bm_stride: 16, sharing: 2, takes_set: true },
    L2bmForm { name: "l2bmd",  down: true,  reduces: false, l1bm_stride: 8,  sharing: 1, takes_set: true },
    L2bmForm { name: "l2bm",   down: false, reduces: false, l1bm_stride: 16, sharing: 8, takes_set: true },
    L2bmForm { name: "l2bmr",  down: false, reduces: true,  l1bm_stride: 16, sharing: 8, takes_set: true },
    L2bmForm { name: "l2bmr2", down: false, reduces: true,  l1bm_stride: 16, sharing: 2, takes_set: false },
    L2bmForm { name: "l2bmd",  down: false, reduces: false, l1bm_stride: 8,  sharing: 1, takes_set: false },
];

impl L2bmForm {
    /// Returns the number of L2BM long words transferred per cycle.
    pub const fn get_l2bm_stride(&self) -> u32 {
        self.l1bm_stride * (8 / self.sharing as u32)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct L2bmTransfer {
    pub form: &'static L2bmForm,
    /// The participating L1Bs.
    pub set: L1bSet,
    pub reduction: Option<Reduction>,
    pub l1bm: Address,
    pub l2bm: Address,
    pub l1bm_span: Span,
    pub l2bm_span: Span,
}

impl L2bmTransfer {
    /// Returns the start address of the `l1bm_stride` long words that `cycle` transfers in each L1BM.
    pub const fn get_l1bm_address(&self, cycle: Cycle) -> Address {
        self.l1bm.wrapping_add(cycle.as_u32() * self.form.l1bm_stride, Memory::L1bm)
    }

    /// Returns the start address of the L2BM long words that `cycle` transfers to or from L1B `l1b`.
    pub const fn get_l2bm_address(&self, cycle: Cycle, l1b: usize) -> Address {
        let share = (l1b / self.form.sharing) as u32 * self.form.l1bm_stride;
        self.l2bm.wrapping_add(cycle.as_u32() * self.form.get_l2bm_stride() + share, Memory::L2bm)
    }
}

/// `l2bmi`: every L1B outside `senders` receives from one L1B in `senders`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Multicast {
    pub senders: L1bSet,
    pub from: Address,
    pub to: Address,
    pub from_span: Span,
    pub to_span: Span,
}

impl Multicast {
    /// The number of long words transferred per cycle.
    pub const STRIDE: u32 = 16;

    /// The L1B that `l1b` receives from; `None` for a sender, which is not written.
    pub const fn get_sender(&self, l1b: usize) -> Option<usize> {
        let L1bSet { base, free } = self.senders;
        if self.senders.contains(l1b) { None } else { Some((base & !free | l1b as u8 & free) as usize) }
    }
}

/// `l2bmdars`: fills the DAR's buffer from the L2BM of one L2B of each group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DarLoad {
    pub l2bm: Address,
    pub l2b: u8,
    /// The first DAR entry that `l2bmdarw` writes.
    pub dar: Address,
}

impl DarLoad {
    pub const LONG_WORDS: u32 = 256;
}
