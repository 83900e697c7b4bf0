//! A static over-approximation of the addresses that a program writes in any unit. An address outside this
//! set is never written.

use crate::isa::{Access, Cell, Cycle, Direction, Lanes, Length, Memory, Program, Statement, StatementKind};
use enum_map::EnumMap;
use std::ops::Range;

#[derive(Default)]
pub struct WrittenAddresses {
    /// The possibly written address ranges of each memory, sorted and disjoint.
    ranges: EnumMap<Memory, Vec<Range<u32>>>,
}

impl WrittenAddresses {
    pub fn from_programs(programs: &[&Program]) -> WrittenAddresses {
        let mut written = WrittenAddresses::default();
        for statement in programs.iter().flat_map(|program| program.statements()) {
            written.add_statement(statement);
        }
        for memory in [Memory::Lm0, Memory::Lm1] {
            let has_base_write =
                memory.get_base_register().is_some_and(|base| !written.ranges[base].is_empty());
            if has_base_write && !written.ranges[memory].is_empty() {
                written.add_whole_memory(memory);
            }
        }
        for ranges in written.ranges.values_mut() {
            ranges.sort_unstable_by_key(|range| range.start);
            ranges.dedup_by(|next, merged| {
                let overlaps = next.start <= merged.end;
                if overlaps {
                    merged.end = merged.end.max(next.end);
                }
                overlaps
            });
        }
        written
    }

    /// Whether some statement may write a part of `lanes` of `cell`.
    pub fn may_contain(&self, cell: Cell, lanes: Lanes) -> bool {
        let ranges = &self.ranges[cell.memory];
        let contains = |address: u32| {
            ranges
                .get(ranges.partition_point(|range| range.end <= address))
                .is_some_and(|range| range.contains(&address))
        };
        let address = cell.get_address().0;
        if !cell.memory.is_word_addressed() {
            return contains(address);
        }
        lanes.overlaps(Lanes::HIGH_WORD) && contains(address)
            || lanes.overlaps(Lanes::LOW_WORD) && contains(address + 1)
    }

    fn add_statement(&mut self, statement: &Statement) {
        match &statement.kind {
            StatementKind::Instruction(instruction) => {
                instruction.visit_accesses(|access| self.add_access(&access))
            }
            StatementKind::Mv(mv) if mv.to.indirect => self.add_whole_memory(Memory::Dram),
            StatementKind::Mv(mv) => self.add_access(&mv.get_access(Direction::Write)),
            StatementKind::Set(set) => self.add_whole_memory(set.target.memory),
            _ => {}
        }
    }

    fn add_access(&mut self, access: &Access) {
        if access.direction != Direction::Write || access.count == 0 {
            return;
        }
        if access.region.is_some_and(|region| region.t_indirect || region.madpe.is_some()) {
            return self.add_whole_memory(access.memory);
        }
        // A long mask never blocks the low long word of a double long word.
        let is_maskable = access.region.is_some_and(|region| region.length != Length::DoubleLong);
        let is_blocked = |cycle| {
            is_maskable && access.mask.is_some_and(|mask| mask.get_constant_flag(cycle) == Some(false))
        };
        let address_count = access.memory.address_count();
        for cycle in Cycle::ALL.into_iter().filter(|&cycle| !is_blocked(cycle)) {
            let start = access.addresses[cycle.index()].0;
            let end = start + (access.count - 1) * access.gap + 1;
            self.ranges[access.memory].push(start..end.min(address_count));
            if end > address_count {
                self.ranges[access.memory].push(0..end - address_count);
            }
        }
    }

    fn add_whole_memory(&mut self, memory: Memory) {
        self.ranges[memory].push(0..memory.address_count());
    }
}
