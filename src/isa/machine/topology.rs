//! The tree of a board: 4 groups × 2 L2Bs × 8 L1Bs × 16 MABs × 4 PEs [SDM 1.1].

use enum_map::Enum;
use std::fmt;
use strum::VariantArray;

pub const PES_PER_L1B: usize = 64;
pub const L1B_COUNT: usize = 64;
pub const L2B_COUNT: usize = 8;

/// A level of the board's unit hierarchy. The variants are ordered from the largest unit to the PE.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Enum, VariantArray)]
pub enum Level {
    Group,
    L2b,
    L1b,
    Mab,
    Pe,
}

impl Level {
    pub const ALL: [Level; Level::VARIANTS.len()] = *Level::VARIANTS.as_array().unwrap();

    pub const fn get_letter(self) -> char {
        b"ncbmp"[self as usize] as char
    }

    pub const fn get_name(self) -> &'static str {
        ["group", "L2B", "L1B", "MAB", "PE"][self as usize]
    }

    /// The number of units of this level in one parent unit.
    pub const fn get_units_per_parent(self) -> usize {
        [4, 2, 8, 16, 4][self as usize]
    }

    /// The number of PEs in one unit of this level.
    pub const fn pe_count(self) -> usize {
        1 << self.get_index_shift()
    }

    const fn get_index_shift(self) -> u32 {
        [10, 9, 6, 2, 0][self as usize]
    }

    /// The bits of a PE's index that hold this level's coordinate.
    const fn get_index_mask(self) -> u16 {
        (self.get_units_per_parent() as u16 - 1) << self.get_index_shift()
    }
}

/// One of the 4,096 PEs, ordered as dumps list them. The first PE of a unit also identifies that unit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pe(u16);

impl Pe {
    pub const COUNT: usize = 4096;

    /// Creates the PE with the board-wide index `index % Pe::COUNT`.
    pub const fn new(index: usize) -> Pe {
        Pe((index % Pe::COUNT) as u16)
    }

    /// Returns the first PE of the unit at `level` whose board-wide index is `unit`.
    pub const fn from_unit(level: Level, unit: usize) -> Pe {
        Pe::new(unit << level.get_index_shift())
    }

    pub fn iter_all() -> impl DoubleEndedIterator<Item = Pe> + Clone {
        (0..Pe::COUNT).map(Pe::new)
    }

    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// Returns the board-wide index of the unit at `level` that contains this PE.
    pub const fn get_unit_index(self, level: Level) -> usize {
        self.index() >> level.get_index_shift()
    }

    /// Returns the index, within its parent unit, of the unit at `level` that contains this PE.
    pub const fn get_coordinate(self, level: Level) -> usize {
        self.get_unit_index(level) % level.get_units_per_parent()
    }

    /// This PE with its coordinate at `level` replaced by `coordinate`, modulo the units per parent.
    pub const fn with_coordinate(self, level: Level, coordinate: usize) -> Pe {
        Pe(self.0 & !level.get_index_mask()
            | ((coordinate % level.get_units_per_parent()) as u16) << level.get_index_shift())
    }

    /// The position within the L1B, which is the value of `$peid`.
    pub const fn get_peid(self) -> usize {
        self.index() % PES_PER_L1B
    }

    /// Returns the PE with `$peid` `id` in the same L1B as `self`.
    pub const fn with_id(self, id: usize) -> Pe {
        Pe::new(self.get_first_in_unit(Level::L1b).index() + id % PES_PER_L1B)
    }

    /// Returns the first PE of the unit at `level` that contains this PE.
    pub const fn get_first_in_unit(self, level: Level) -> Pe {
        Pe::from_unit(level, self.get_unit_index(level))
    }
}

impl fmt::Display for Pe {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        Scope::from_unit(*self, Level::Pe).fmt(f)
    }
}

/// A set of PEs, written as in `n0c1p3`. An omitted level selects all of its units [SDM 3.4.3].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Scope {
    fixed_bits: u16,
    first: Pe,
}

impl Scope {
    pub const BOARD: Scope = Scope { fixed_bits: 0, first: Pe(0) };

    /// Returns the scope that selects only the unit at `level` that contains `pe`.
    pub const fn from_unit(pe: Pe, level: Level) -> Scope {
        Scope { fixed_bits: (Pe::COUNT - level.pe_count()) as u16, first: pe.get_first_in_unit(level) }
    }

    pub const fn with_coordinate(self, level: Level, coordinate: usize) -> Scope {
        Scope {
            fixed_bits: self.fixed_bits | level.get_index_mask(),
            first: self.first.with_coordinate(level, coordinate),
        }
    }

    pub const fn get_coordinate(self, level: Level) -> Option<usize> {
        if self.fixed_bits & level.get_index_mask() == 0 {
            None
        } else {
            Some(self.first.get_coordinate(level))
        }
    }

    pub const fn first(self) -> Pe {
        self.first
    }

    pub const fn contains(self, pe: Pe) -> bool {
        pe.0 & self.fixed_bits == self.first.0
    }

    /// Returns this scope without the coordinates of the levels below `level`.
    pub const fn truncate_to(self, level: Level) -> Scope {
        Scope {
            fixed_bits: self.fixed_bits & Scope::from_unit(self.first, level).fixed_bits,
            first: self.first.get_first_in_unit(level),
        }
    }

    /// Returns `pe` with its coordinates replaced by those that the scope specifies.
    pub const fn resolve_pe(self, pe: Pe) -> Pe {
        Pe(pe.0 & !self.fixed_bits | self.first.0)
    }

    /// The number of selected units of `level`.
    pub const fn count_units(self, level: Level) -> usize {
        (Pe::COUNT / level.pe_count()) >> self.truncate_to(level).fixed_bits.count_ones()
    }

    /// The first PE of each selected unit of `level`, in ascending order.
    pub fn iter_units(self, level: Level) -> impl Iterator<Item = Pe> + Clone {
        let scope = self.truncate_to(level);
        let free = Scope::from_unit(scope.first, level).fixed_bits & !scope.fixed_bits;
        // Enumerates the subsets of the bits of `free` in ascending order.
        let next = move |bits: &u16| Some(bits.wrapping_sub(free) & free).filter(|&bits| bits != 0);
        std::iter::successors(Some(0), next).map(move |bits| Pe(scope.first.0 | bits))
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        Level::ALL.into_iter().try_for_each(|level| match self.get_coordinate(level) {
            Some(coordinate) => write!(f, "{}{coordinate}", level.get_letter()),
            None => Ok(()),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn iterates_exactly_the_pes_that_a_scope_contains() {
        let scope = Scope::BOARD
            .with_coordinate(Level::Group, 2)
            .with_coordinate(Level::L1b, 5)
            .with_coordinate(Level::Pe, 1);
        let contained: Vec<Pe> = Pe::iter_all().filter(|&pe| scope.contains(pe)).collect();
        assert_eq!(scope.iter_units(Level::Pe).collect::<Vec<_>>(), contained);
        assert_eq!(contained[17].to_string(), "n2c1b5m1p1");
        assert_eq!((scope.iter_units(Level::L1b).count(), scope.count_units(Level::L1b)), (2, 2));
    }
}
