//! Indexes, by cell, the statements that may write or read the cell according to static analysis. The indices
//! make the cost of a search from the cursor independent of the program length.

use crate::isa::{Address, Cell, Direction, Memory, Pe, Program, Region, StatementKind};
use itertools::Itertools;
use rustc_hash::FxHashMap;

pub struct WriteIndex(StatementIndex);

/// The statements that may read each cell. Covers only PE instructions, whose reads determine value types.
pub struct ReadIndex(StatementIndex);

/// Lists of the indices of the statements that access each memory, in ascending order.
#[derive(Default)]
struct StatementIndex {
    /// The statements with static addresses, keyed by memory and granule index.
    direct: FxHashMap<(Memory, u32), Vec<u32>>,
    /// Indexed by memory: the statements whose addresses are computed at run time.
    indirect: [Vec<u32>; Memory::COUNT],
}

/// The number of adjacent cells of `memory` that share one statement list (a granule).
fn get_granule_size(memory: Memory) -> u32 {
    match memory {
        _ if memory.is_word_addressed() => 1,
        Memory::Mask => 4,
        Memory::L1bm | Memory::L2bm => 64,
        _ => 4096,
    }
}

impl WriteIndex {
    /// `is_computed(region, statement)` returns whether the region's addresses depend on run-time values.
    pub fn new(program: &Program, is_computed: impl Fn(&Region, usize) -> bool) -> WriteIndex {
        let mut index = StatementIndex::default();
        for (statement, kind) in program.statements().iter().map(|statement| &statement.kind).enumerate() {
            index.add_instruction(kind, statement, Direction::Write, &is_computed);
            match kind {
                StatementKind::Instruction(instruction)
                    if instruction.find_up_transfer().is_some() || instruction.destroys_turnaround() =>
                {
                    index.add_range(Memory::Turnaround, Address(0), 1, statement);
                }
                StatementKind::Mv(mv) if mv.to.indirect => index.add_indirect(Memory::Dram, statement),
                StatementKind::Mv(mv) => {
                    index.add_range(
                        mv.mode.to.memory,
                        mv.to.address,
                        mv.mode.to.get_extent(mv.size),
                        statement,
                    );
                }
                StatementKind::Set(set) => {
                    for (cell, ..) in set.iter_writes(Pe::default()) {
                        index.add_range(cell.memory, cell.get_address(), 1, statement);
                    }
                }
                _ => {}
            }
        }
        WriteIndex(index)
    }

    /// The statements before `end` that directly address the granule of `cell`, latest first.
    pub fn iter_direct_writers(&self, cell: Cell, end: usize) -> impl Iterator<Item = usize> {
        iter_below(self.0.get_direct(cell), end)
    }

    /// The statements before `end` that write `memory` at a computed address, latest first.
    pub fn iter_indirect_writers(&self, memory: Memory, end: usize) -> impl Iterator<Item = usize> {
        iter_below(&self.0.indirect[memory as usize], end)
    }

    /// Iterates over the direct and indirect writers of `cell` before statement `end`, latest first.
    pub fn iter_candidates(&self, cell: Cell, end: usize) -> impl Iterator<Item = usize> {
        let indirect = self.iter_indirect_writers(cell.memory, end);
        self.iter_direct_writers(cell, end).merge_by(indirect, |first, second| first >= second)
    }
}

impl ReadIndex {
    /// `is_computed(region, statement)` returns whether the region's addresses depend on run-time values.
    pub fn new(program: &Program, is_computed: impl Fn(&Region, usize) -> bool) -> ReadIndex {
        let mut index = StatementIndex::default();
        for (statement, kind) in program.statements().iter().map(|statement| &statement.kind).enumerate() {
            index.add_instruction(kind, statement, Direction::Read, &is_computed);
        }
        ReadIndex(index)
    }

    /// The statements from `start` on that directly address the granule of `cell`, earliest first.
    pub fn iter_later_readers(&self, cell: Cell, start: usize) -> impl Iterator<Item = usize> {
        let statements = self.0.get_direct(cell);
        statements[count_below(statements, start)..].iter().map(|&statement| statement as usize)
    }

    /// The statements before `end` that directly address the granule of `cell`, latest first.
    pub fn iter_earlier_readers(&self, cell: Cell, end: usize) -> impl Iterator<Item = usize> {
        iter_below(self.0.get_direct(cell), end)
    }
}

impl StatementIndex {
    fn add_instruction(
        &mut self,
        kind: &StatementKind,
        statement: usize,
        direction: Direction,
        is_computed: impl Fn(&Region, usize) -> bool,
    ) {
        let StatementKind::Instruction(instruction) = kind else { return };
        instruction.visit_accesses(|access| {
            if access.direction != direction {
                return;
            }
            if access.region.is_some_and(|region| is_computed(&region, statement)) {
                return self.add_indirect(access.memory, statement);
            }
            for &start in access.addresses.iter().dedup() {
                self.add_range(access.memory, start, access.count, statement);
            }
        });
    }

    /// Records that `statement` accesses `count` addresses of `memory` from `start`. The range may wrap.
    fn add_range(&mut self, memory: Memory, start: Address, count: u32, statement: usize) {
        let granule_size = get_granule_size(memory);
        let granule_count = memory.cell_count().div_ceil(granule_size);
        let to_granule = |address: u32| {
            let cell_index =
                u64::from(address) * u64::from(memory.cell_count()) / u64::from(memory.address_count());
            cell_index as u32 / granule_size
        };
        for granule in to_granule(start.0)..=to_granule(start.0 + count.saturating_sub(1)) {
            push_once(self.direct.entry((memory, granule % granule_count)).or_default(), statement);
        }
    }

    fn add_indirect(&mut self, memory: Memory, statement: usize) {
        push_once(&mut self.indirect[memory as usize], statement);
    }

    fn get_direct(&self, cell: Cell) -> &[u32] {
        self.direct.get(&(cell.memory, cell.index / get_granule_size(cell.memory))).map_or(&[], Vec::as_slice)
    }
}

fn push_once(statements: &mut Vec<u32>, statement: usize) {
    if statements.last() != Some(&(statement as u32)) {
        statements.push(statement as u32);
    }
}

fn count_below(statements: &[u32], end: usize) -> usize {
    statements.partition_point(|&statement| (statement as usize) < end)
}

fn iter_below(statements: &[u32], end: usize) -> impl Iterator<Item = usize> {
    statements[..count_below(statements, end)].iter().rev().map(|&statement| statement as usize)
}
