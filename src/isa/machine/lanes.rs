//! `Lanes`, a bit set that selects 16-bit half words within a 64-bit long word.

use std::ops::{BitAnd, BitOr, Not};

/// A set of the four half words of a long word. Bit 3 is the most significant, as in mask flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lanes(pub u8);

impl Lanes {
    pub const NONE: Lanes = Lanes(0);
    pub const ALL: Lanes = Lanes(0b1111);
    pub const HIGH_WORD: Lanes = Lanes(0b1100);
    pub const LOW_WORD: Lanes = Lanes(0b0011);

    /// Element `index`, counted from the most significant, of a long word whose elements are `bits` wide.
    pub const fn from_element(bits: u32, index: usize) -> Lanes {
        let half_word_count = bits as usize / 16;
        Lanes(((1 << half_word_count) - 1) << (4 - half_word_count * (index + 1)))
    }

    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub const fn overlaps(self, other: Lanes) -> bool {
        self.0 & other.0 != 0
    }

    /// Returns a 64-bit mask with all 16 bits set for each half word in `self`.
    #[inline(always)]
    pub const fn to_bit_mask(self) -> u64 {
        let flags = self.0 as u64;
        let spread = (flags | flags << 15 | flags << 30 | flags << 45) & 0x0001_0001_0001_0001;
        (spread << 16).wrapping_sub(spread)
    }

    /// The half words of `word` that have a bit set.
    pub fn from_nonzero_bits(word: u64) -> Lanes {
        Lanes(
            (0..4)
                .filter(|index| (word >> (16 * index)) as u16 != 0)
                .fold(0, |lanes, index| lanes | 1 << index),
        )
    }

    /// The bits of `word` that are in the set, shifted to the least significant end.
    pub const fn extract_bits(self, word: u64) -> u64 {
        (word & self.to_bit_mask()).unbounded_shr(self.to_bit_mask().trailing_zeros())
    }

    /// Extends the set to every `element_bits`-wide element that it overlaps.
    pub fn widen_to_elements(self, element_bits: u32) -> Lanes {
        let elements = (0..64 / element_bits as usize).map(|index| Lanes::from_element(element_bits, index));
        elements.filter(|element| element.overlaps(self)).fold(Lanes::NONE, BitOr::bitor)
    }

    /// The indices of the half words in the set, counted from the most significant.
    pub fn iter_half_words(self) -> impl Iterator<Item = usize> {
        (0..4).filter(move |&index| self.overlaps(Lanes::from_element(16, index)))
    }
}

impl BitAnd for Lanes {
    type Output = Lanes;
    fn bitand(self, other: Lanes) -> Lanes {
        Lanes(self.0 & other.0)
    }
}

impl BitOr for Lanes {
    type Output = Lanes;
    fn bitor(self, other: Lanes) -> Lanes {
        Lanes(self.0 | other.0)
    }
}

impl Not for Lanes {
    type Output = Lanes;
    fn not(self) -> Lanes {
        Lanes(!self.0 & 0b1111)
    }
}
