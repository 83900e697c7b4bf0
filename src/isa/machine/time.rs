//! The clock: one PE instruction is a step of four cycles [SDM 1.2].

use std::fmt;
use std::ops::{BitAnd, BitOr};

/// The 0-based index of a step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Step(pub u64);

/// One of the four cycles of a step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cycle(u8);

/// A set of the four cycles. Bit 3 is cycle 0, as in a mask pattern.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cycles(u8);

/// The number of cycles since the start of the program: `4 × step + cycle`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(pub u64);

impl Step {
    pub fn to_time(self, cycle: Cycle) -> Time {
        Time(4 * self.0 + u64::from(cycle.0))
    }
}

impl Cycle {
    pub const FIRST: Cycle = Cycle(0);
    pub const LAST: Cycle = Cycle(3);
    pub const ALL: [Cycle; 4] = [Cycle(0), Cycle(1), Cycle(2), Cycle(3)];

    /// Returns `value(cycle)` for each of the four cycles. Unlike `ALL.map(value)`, it is always inlined.
    #[inline(always)]
    pub fn map_all<T>(value: impl Fn(Cycle) -> T) -> [T; 4] {
        [value(Cycle(0)), value(Cycle(1)), value(Cycle(2)), value(Cycle(3))]
    }

    /// Creates the cycle with index `number % 4`.
    pub const fn new(number: usize) -> Cycle {
        Cycle(number as u8 & 3)
    }

    pub const fn index(self) -> usize {
        self.0 as usize & 3
    }

    pub const fn as_u32(self) -> u32 {
        self.0 as u32
    }
}

impl Cycles {
    pub const NONE: Cycles = Cycles(0);
    pub const ALL: Cycles = Cycles(0b1111);

    pub fn from_predicate(mut predicate: impl FnMut(Cycle) -> bool) -> Cycles {
        Cycles(Cycle::ALL.into_iter().fold(0, |bits, cycle| 2 * bits + u8::from(predicate(cycle))))
    }

    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub const fn contains(self, cycle: Cycle) -> bool {
        self.0 >> (3 - cycle.0) & 1 == 1
    }

    pub fn iter(self) -> impl DoubleEndedIterator<Item = Cycle> {
        Cycle::ALL.into_iter().filter(move |&cycle| self.contains(cycle))
    }
}

impl BitAnd for Cycles {
    type Output = Cycles;
    fn bitand(self, other: Cycles) -> Cycles {
        Cycles(self.0 & other.0)
    }
}

impl BitOr for Cycles {
    type Output = Cycles;
    fn bitor(self, other: Cycles) -> Cycles {
        Cycles(self.0 | other.0)
    }
}

impl Time {
    pub fn get_step(self) -> Step {
        Step(self.0 / 4)
    }

    pub fn get_cycle(self) -> Cycle {
        Cycle(self.0 as u8 & 3)
    }
}

impl fmt::Display for Cycle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}
