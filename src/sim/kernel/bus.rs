//! The input and output buses of a unit: 128 bits for each PE and cycle. A `long_word_index` is 0 for the
//! high long word of a bus, and 1 for the low long word.

use super::row::{Row, Rows, ZERO_ROWS};
use crate::isa::{Conversion, Cycle, PES_PER_L1B};

/// A source in all four cycles, with the modifiers that the unit has yet to apply.
#[derive(Clone, Copy, Debug)]
pub struct Operand<'a> {
    pub high: Rows<'a>,
    /// The low long words. `None` means all zeros, which avoids copying them in most steps.
    pub low: Option<Rows<'a>>,
    pub negate: bool,
    pub conversion: Option<Conversion>,
}

impl<'a> Operand<'a> {
    pub const ZERO: Operand<'static> =
        Operand { high: ZERO_ROWS, low: None, negate: false, conversion: None };

    #[inline(always)]
    pub fn get_rows(&self, long_word_index: usize) -> Rows<'a> {
        if long_word_index == 0 { self.high } else { self.low.unwrap_or(ZERO_ROWS) }
    }

    pub fn has_low(&self) -> bool {
        self.low.is_some()
    }
}

/// The four flags of each PE in one cycle, as [`Lanes`](crate::isa::Lanes).
pub type Flags = [u8; PES_PER_L1B];

/// A bus in all four cycles: the output of a unit, a forwarding register or T.
#[derive(Clone, Debug)]
pub struct Buses {
    pub high: [Row; 4],
    /// The low long words of each cycle. If `has_low` is false, they are stale and treated as zero.
    pub low: [Row; 4],
    pub has_low: bool,
}

impl Buses {
    pub const ZERO: Buses = Buses { high: [Row::ZERO; 4], low: [Row::ZERO; 4], has_low: false };

    #[inline]
    pub fn get_row(&self, cycle: Cycle, long_word_index: usize) -> &Row {
        match long_word_index {
            0 => &self.high[cycle.index()],
            _ if self.has_low => &self.low[cycle.index()],
            _ => &Row::ZERO,
        }
    }

    /// Returns row `long_word_index` of `cycle` for a partial write, after zeroing stale low long words.
    pub fn get_row_mut(&mut self, cycle: Cycle, long_word_index: usize) -> &mut Row {
        if long_word_index == 0 {
            return &mut self.high[cycle.index()];
        }
        if !self.has_low {
            self.low = [Row::ZERO; 4];
            self.has_low = true;
        }
        &mut self.low[cycle.index()]
    }

    /// Yields `self.high`, and then `self.low` if `has_low` is true.
    #[inline]
    pub fn iter_long_words_mut(&mut self) -> impl Iterator<Item = &mut [Row; 4]> {
        [&mut self.high, &mut self.low].into_iter().take(1 + usize::from(self.has_low))
    }

    /// Borrows the buses as an `Operand` without negation or conversion.
    #[inline(always)]
    pub fn as_operand(&self) -> Operand<'_> {
        Operand {
            high: self.high.each_ref(),
            low: self.has_low.then(|| self.low.each_ref()),
            ..Operand::ZERO
        }
    }
}
