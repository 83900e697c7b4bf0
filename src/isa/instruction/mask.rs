use crate::isa::{Cycle, Lanes};
use std::fmt;

/// An entry of the mask register and the length at which its flags apply [SDM 3.6.2].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mask {
    /// The entry index: 0 enables all lanes, 1 to 15 are writable, and 16 to 31 are `0000` to `1111`.
    pub entry: u8,
    /// Whether each flag applies to one word of the bus, instead of one half word of the high long word.
    pub double_long: bool,
}

impl Mask {
    pub const fn is_variable(self) -> bool {
        matches!(self.entry, 1..16)
    }

    /// Returns whether a constant `entry` is enabled in `cycle`, or `None` if `entry` is variable.
    pub const fn get_constant_flag(self, cycle: Cycle) -> Option<bool> {
        match self.entry {
            0 => Some(true),
            1..16 => None,
            pattern => Some(pattern >> (3 - cycle.as_u32()) & 1 == 1),
        }
    }

    /// The half words of the bus's high (`long_word_index` = 0) or low long word that `flags` enable.
    #[inline(always)]
    pub const fn get_enabled_lanes(self, flags: Lanes, long_word_index: usize) -> Lanes {
        match (self.double_long, long_word_index) {
            (false, 0) => flags,
            (false, _) => Lanes::ALL,
            (true, _) => {
                let pair = flags.0 >> (2 - 2 * long_word_index);
                Lanes((pair >> 1 & 1) * 0b1100 + (pair & 1) * 0b0011)
            }
        }
    }
}

impl fmt::Display for Mask {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let length = if self.double_long { "ll" } else { "" };
        match self.entry {
            16.. => write!(f, "/{length}{:04b}", self.entry - 16),
            entry => write!(f, "/${length}imr{entry}"),
        }
    }
}
