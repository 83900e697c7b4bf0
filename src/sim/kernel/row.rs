//! `Row`, the array of one long word per PE of an L1B, which all kernels read and write.

use crate::isa::PES_PER_L1B;
use bytemuck::{Pod, Zeroable};

/// One long word for each PE of an L1B, by `$peid`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct Row(pub [u64; PES_PER_L1B]);

impl Row {
    pub const ZERO: Row = Row::splat(0);

    pub const fn splat(long_word: u64) -> Row {
        Row([long_word; PES_PER_L1B])
    }
}

/// A borrowed row for each cycle.
pub type Rows<'a> = [&'a Row; 4];

pub const ZERO_ROWS: Rows = [&Row::ZERO; 4];
