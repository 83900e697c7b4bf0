//! The 128-bit bus that carries each source and result of a PE in one cycle [SDM 1.3].

use super::lanes::Lanes;
use super::memory::Length;
use std::ops::{BitAnd, BitOr, BitOrAssign, Not};

/// A set of the eight half words of the bus. Bit 7 is the most significant half word.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct BusLanes(pub u8);

impl BusLanes {
    pub const NONE: BusLanes = BusLanes(0);
    pub const ALL: BusLanes = BusLanes(0xff);
    pub const HIGH_LONG_WORD: BusLanes = BusLanes(0xf0);
    pub const LOW_LONG_WORD: BusLanes = BusLanes(0x0f);

    /// Returns the set that covers the `bit_count` most significant bits of the bus.
    pub const fn from_top_bits(bit_count: u32) -> BusLanes {
        BusLanes(!0xff_u8.unbounded_shr(bit_count / 16))
    }

    /// Element `index`, counted from the most significant, of a bus whose elements are `element_bits` wide.
    /// Empty if `index` is past the end of the bus.
    pub const fn from_element(element_bits: u32, index: usize) -> BusLanes {
        BusLanes(BusLanes::from_top_bits(element_bits).0.unbounded_shr(element_bits / 16 * index as u32))
    }

    /// Returns the set that covers the 32-bit word `index` (0 to 3) of the bus.
    pub const fn from_word(index: usize) -> BusLanes {
        BusLanes::from_element(32, index)
    }

    /// Returns the set that contains `lanes` of the high (`long_word_index` = 0) or low long word.
    pub const fn from_long_word(long_word_index: usize, lanes: Lanes) -> BusLanes {
        BusLanes((lanes.0 << 4).unbounded_shr(4 * long_word_index as u32))
    }

    /// The part of the bus that an operand of `length` occupies.
    pub const fn from_length(length: Length) -> BusLanes {
        BusLanes::from_top_bits(32 * length.word_count())
    }

    pub const fn get_long_word(self, long_word_index: usize) -> Lanes {
        Lanes(self.0 >> (4 - 4 * long_word_index) & Lanes::ALL.0)
    }

    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub const fn overlaps(self, other: BusLanes) -> bool {
        self.0 & other.0 != 0
    }

    /// The number of 32-bit words from the top of the bus to the last word in the set.
    pub const fn count_leading_words(self) -> u32 {
        (8 - self.0.trailing_zeros()).div_ceil(2)
    }

    /// The indices of the `element_bits`-wide elements that the set overlaps.
    pub fn iter_elements(self, element_bits: u32) -> impl Iterator<Item = usize> + Clone {
        (0..128 / element_bits as usize)
            .filter(move |&index| self.overlaps(BusLanes::from_element(element_bits, index)))
    }

    /// Extends the set to every `element_bits`-wide element that it overlaps.
    pub const fn widen_to_elements(self, element_bits: u32) -> BusLanes {
        let mut bits = self.0;
        if element_bits >= 32 {
            bits |= (bits & 0xaa) >> 1 | (bits & 0x55) << 1;
        }
        if element_bits >= 64 {
            bits |= (bits & 0xcc) >> 2 | (bits & 0x33) << 2;
        }
        BusLanes(bits)
    }
}

impl BitAnd for BusLanes {
    type Output = BusLanes;
    fn bitand(self, other: BusLanes) -> BusLanes {
        BusLanes(self.0 & other.0)
    }
}

impl BitOr for BusLanes {
    type Output = BusLanes;
    fn bitor(self, other: BusLanes) -> BusLanes {
        BusLanes(self.0 | other.0)
    }
}

impl BitOrAssign for BusLanes {
    fn bitor_assign(&mut self, other: BusLanes) {
        self.0 |= other.0;
    }
}

impl Not for BusLanes {
    type Output = BusLanes;
    fn not(self) -> BusLanes {
        BusLanes(!self.0)
    }
}
