//! `BoardState`, which holds the memories and registers of all groups, L2Bs and L1Bs.

use super::equivalence_classes::{EquivalenceClasses, UnitSet};
use super::group::{DRAM_LIMIT, DarCursor, Group};
use super::l1b::{FIRST_PE_OF_EACH_MAB, L1b};
use super::pages::PagedMemory;
use super::tags::TagCounters;
use crate::isa::{Cell, DebugTarget, Level, Memory, Pe, Scope, Set};
use smallvec::SmallVec;

#[derive(Clone, Default)]
pub struct BoardState {
    /// The eight L2Bs of all groups.
    pub l2bs: EquivalenceClasses<L2b>,
    pub groups: [Group; 4],
    pub dar_cursor: DarCursor,
    pub tags: TagCounters,
}

#[derive(Clone)]
pub struct L2b {
    pub l2bm: PagedMemory,
    pub l1bs: EquivalenceClasses<L1b>,
}

impl Default for L2b {
    fn default() -> L2b {
        L2b {
            l2bm: PagedMemory::with_long_words(Memory::L2bm.cell_count()),
            l1bs: EquivalenceClasses::default(),
        }
    }
}

impl BoardState {
    pub fn get_l1b(&self, pe: Pe) -> &L1b {
        self.l2bs.get(pe.get_unit_index(Level::L2b)).l1bs.get(pe.get_coordinate(Level::L1b))
    }

    pub fn read_cell(&self, cell: Cell) -> u64 {
        match cell.memory.owner() {
            Level::Group | Level::L2b => self.get_upper_memory_slice(cell)[0],
            _ => self.get_l1b(cell.pe).read_cell(cell),
        }
    }

    /// Returns the long words from `cell` to at least the end of its row. `cell` is in L2BM or in a group's
    /// memory.
    pub fn get_upper_memory_slice(&self, cell: Cell) -> &[u64] {
        match cell.memory {
            Memory::L2bm => self.l2bs.get(cell.pe.get_unit_index(Level::L2b)).l2bm.get_slice(cell.index),
            memory => {
                self.groups[cell.pe.get_unit_index(Level::Group)].get_memory(memory).get_slice(cell.index)
            }
        }
    }

    pub fn apply_set(&mut self, set: &Set) {
        let DebugTarget { memory, address, scope, .. } = set.target;
        if memory.owner() == Level::Group {
            for pe in scope.iter_units(Level::Group) {
                let address = address.wrapping_add(0, memory);
                self.groups[pe.get_unit_index(Level::Group)].write(memory, address, &set.payload);
            }
            return;
        }
        let l2b_scope = scope.truncate_to(Level::L2b);
        let l2bs = UnitSet::from_predicate(|l2b| l2b_scope.contains(Pe::from_unit(Level::L2b, l2b)));
        let l1bs = scope.get_coordinate(Level::L1b).map_or(UnitSet::ALL, |l1b| UnitSet(1 << l1b));
        let pes = to_pe_bits(scope);
        let writes: SmallVec<_, 2> = set.iter_writes(scope.first()).collect();
        for l2b in self.l2bs.select_mut(l2bs) {
            if memory == Memory::L2bm {
                for &(cell, _, value) in &writes {
                    l2b.l2bm.get_slice_mut(cell.index)[0] = value;
                }
                continue;
            }
            for l1b in l2b.l1bs.select_mut(l1bs) {
                for &(cell, lanes, value) in &writes {
                    l1b.set_cell(cell, pes, lanes, value);
                }
            }
        }
    }

    pub fn exceeds_dram_limit(&self) -> bool {
        self.groups.iter().map(|group| group.dram.count_allocated_bytes()).sum::<usize>() > DRAM_LIMIT
    }

    /// Gives each L1B of the board its own state.
    pub fn split_all_l1bs(&mut self) {
        self.l2bs.split_all();
        for (_, l2b) in self.l2bs.iter_mut() {
            l2b.l1bs.split_all();
        }
    }

    /// Returns a state in which every L1B is a copy of the L1B of `pe`, and all other memories are zero.
    pub fn replicate_l1b(&self, pe: Pe) -> BoardState {
        let mut state = BoardState::default();
        for (_, l1b) in state.l2bs.iter_mut().flat_map(|(_, l2b)| l2b.l1bs.iter_mut()) {
            l1b.clone_from(self.get_l1b(pe));
        }
        state
    }

    /// The first PE of each representative L1B.
    pub fn iter_distinct_l1bs(&self) -> impl Iterator<Item = Pe> {
        self.l2bs.iter().flat_map(|(l2bs, l2b)| {
            l2b.l1bs.iter().map(move |(l1bs, _)| Pe::from_unit(Level::L1b, 8 * l2bs.first() + l1bs.first()))
        })
    }

    /// The PE in the representative L1B that has the same state as `pe`.
    pub fn get_representative_pe(&self, pe: Pe) -> Pe {
        let l2b = self.l2bs.get_representative(pe.get_unit_index(Level::L2b));
        let l1b = self.l2bs.get(l2b).l1bs.get_representative(pe.get_coordinate(Level::L1b));
        Pe::from_unit(Level::L1b, 8 * l2b + l1b).with_id(pe.get_peid())
    }

    /// The number of bytes that this state does not share with `other`.
    pub fn count_unshared_bytes(&self, other: &BoardState) -> usize {
        let l1b_bytes =
            self.iter_distinct_l1bs().map(|pe| self.get_l1b(pe).count_unshared_bytes(other.get_l1b(pe)));
        let l2b_bytes = self
            .l2bs
            .iter()
            .map(|(l2bs, l2b)| l2b.l2bm.count_unshared_bytes(&other.l2bs.get(l2bs.first()).l2bm));
        let group_bytes =
            self.groups.iter().zip(&other.groups).map(|(group, other)| group.count_unshared_bytes(other));
        l1b_bytes.chain(l2b_bytes).chain(group_bytes).sum()
    }
}

/// One bit for each `$peid` that `scope` selects within an L1B.
fn to_pe_bits(scope: Scope) -> u64 {
    let pes_of_mab = scope.get_coordinate(Level::Mab).map_or(u64::MAX, |mab| 0xf << (4 * mab));
    let pes_at_position = scope.get_coordinate(Level::Pe).map_or(u64::MAX, |pe| FIRST_PE_OF_EACH_MAB << pe);
    pes_of_mab & pes_at_position
}
