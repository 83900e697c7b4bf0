//! Arbitrary sets of PEs, and their decomposition into regular blocks.

use crate::isa::{L1B_COUNT, Level, PES_PER_L1B, Pe};
use enum_map::EnumMap;

/// A bit set of PEs, with one `u64` per L1B and one bit per `$peid`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PeSet([u64; L1B_COUNT]);

/// The Cartesian product of one bit set of coordinates for each level.
#[derive(Clone, Copy, Default)]
pub struct PeBlock(EnumMap<Level, u16>);

impl PeSet {
    /// Returns all PEs of each unit of `level` that contains any PE of `pes`.
    pub fn from_units(level: Level, pes: impl IntoIterator<Item = Pe>) -> PeSet {
        let mut set = PeSet([0; L1B_COUNT]);
        let unit_bits = u64::MAX >> PES_PER_L1B.saturating_sub(level.pe_count());
        let l1bs_per_unit = level.pe_count().div_ceil(PES_PER_L1B);
        for first in pes.into_iter().map(|pe| pe.get_first_in_unit(level)) {
            for l1b_bits in &mut set.0[first.get_unit_index(Level::L1b)..][..l1bs_per_unit] {
                *l1b_bits |= unit_bits << first.get_peid();
            }
        }
        set
    }

    pub fn contains(&self, pe: Pe) -> bool {
        self.0[pe.get_unit_index(Level::L1b)] >> pe.get_peid() & 1 == 1
    }

    pub fn count(&self) -> usize {
        self.0.iter().map(|l1b_bits| l1b_bits.count_ones() as usize).sum()
    }

    pub fn iter(&self) -> impl Iterator<Item = Pe> {
        Pe::iter_all().filter(|&pe| self.contains(pe))
    }

    pub fn difference(&self, other: &PeSet) -> PeSet {
        PeSet(std::array::from_fn(|l1b| self.0[l1b] & !other.0[l1b]))
    }

    /// The smallest block that contains the set.
    pub fn get_bounding_block(&self) -> PeBlock {
        self.iter().fold(PeBlock::default(), PeBlock::with_pe)
    }

    /// Covers the set greedily with blocks; `None` if more than `max_count` blocks are needed.
    pub fn split_into_blocks(&self, max_count: usize) -> Option<Vec<PeBlock>> {
        let mut uncovered = self.clone();
        let mut covers: Vec<PeSet> = Vec::new();
        while uncovered.count() > 0 {
            let seed = uncovered.iter().next().filter(|_| covers.len() < max_count)?;
            let cover = self.grow_block(seed).to_pe_set();
            uncovered = uncovered.difference(&cover);
            covers.push(cover);
        }
        // Subtracting the PEs of later blocks often simplifies an earlier block.
        let shrink_block = |index: usize| {
            let exclusive =
                covers[index + 1..].iter().fold(covers[index].clone(), |rest, later| rest.difference(later));
            (exclusive.count() > 0).then(|| exclusive.get_bounding_block())
        };
        Some((0..covers.len()).filter_map(shrink_block).collect())
    }

    /// Returns a maximal block that contains `seed` and is a subset of `self`.
    fn grow_block(&self, seed: Pe) -> PeBlock {
        let mut block = PeBlock::default().with_pe(seed);
        for level in Level::ALL.into_iter().rev() {
            for coordinate in 0..level.get_units_per_parent() {
                let larger = block.with_coordinate(level, coordinate);
                if larger.to_pe_set().difference(self).count() == 0 {
                    block = larger;
                }
            }
        }
        block
    }
}

impl PeBlock {
    pub fn list_coordinates(self, level: Level) -> Vec<usize> {
        (0..level.get_units_per_parent()).filter(|coordinate| self.0[level] >> coordinate & 1 == 1).collect()
    }

    pub fn to_pe_set(self) -> PeSet {
        let matches_levels = |pe: Pe, levels: &[Level]| {
            levels.iter().all(|&level| self.0[level] >> pe.get_coordinate(level) & 1 == 1)
        };
        let (upper_levels, lower_levels) = Level::ALL.split_at(Level::Mab as usize);
        let id_bits = (0..PES_PER_L1B)
            .fold(0, |bits, id| bits | u64::from(matches_levels(Pe::new(id), lower_levels)) << id);
        PeSet(std::array::from_fn(|l1b| {
            if matches_levels(Pe::from_unit(Level::L1b, l1b), upper_levels) { id_bits } else { 0 }
        }))
    }

    fn with_coordinate(mut self, level: Level, coordinate: usize) -> PeBlock {
        self.0[level] |= 1 << coordinate;
        self
    }

    fn with_pe(self, pe: Pe) -> PeBlock {
        Level::ALL
            .into_iter()
            .fold(self, |block, level| block.with_coordinate(level, pe.get_coordinate(level)))
    }
}
