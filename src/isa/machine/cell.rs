//! Uniform addressing of all stored bits of the board.

use crate::isa::{Address, Cycle, Lanes, Length, Memory, Pe, Scope};
use std::fmt;

/// One long word of one memory of one unit.
///
/// | Memory | `index` | Value |
/// |---|---|---|
/// | GRF, LM | word address / 2 | |
/// | T, forwarding registers, `$lbi` | 2 × cycle, plus 1 for the low long word | |
/// | mask register | 4 × entry + cycle | each flag fills its half word |
/// | base register | 0 | 12 bits |
/// | matrix register | physical row | the PE's quarter of the row |
/// | DAR and its buffer | entry | 32 bits |
/// | the others | address | |
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cell {
    pub memory: Memory,
    /// The first PE of the unit that owns the memory.
    pub pe: Pe,
    pub index: u32,
}

impl Cell {
    /// Creates cell `index` of `memory` in the unit that contains `pe`. `index` wraps at the cell count.
    pub const fn new(memory: Memory, pe: Pe, index: u32) -> Cell {
        Cell { memory, pe: pe.get_first_in_unit(memory.owner()), index: index & (memory.cell_count() - 1) }
    }

    /// The high (`long_word_index` = 0) or low long word that a per-cycle register holds for `cycle`.
    pub const fn from_cycle(memory: Memory, pe: Pe, cycle: Cycle, long_word_index: u32) -> Cell {
        Cell::new(memory, pe, 2 * cycle.as_u32() + long_word_index)
    }

    pub const fn from_flags(pe: Pe, entry: u8, cycle: Cycle) -> Cell {
        Cell::new(Memory::Mask, pe, 4 * entry as u32 + cycle.as_u32())
    }

    /// The address of the cell, or of the entry that it is part of.
    pub const fn get_address(self) -> Address {
        Address(
            (self.index as u64 * self.memory.address_count() as u64 / self.memory.cell_count() as u64) as u32,
        )
    }

    pub const fn get_scope(self) -> Scope {
        Scope::from_unit(self.pe, self.memory.owner())
    }

    /// Formats `lanes` of the cell as an operand without PE coordinates, such as `$r5` or `$aluf[2].lo`.
    pub fn format_operand(self, lanes: Lanes) -> String {
        let (letters, address) = (self.memory.letters(), self.get_address());
        match self.memory {
            memory if memory.is_word_addressed() && !lanes.overlaps(Lanes::LOW_WORD) => {
                format!("${letters}{address}")
            }
            memory if memory.is_word_addressed() && !lanes.overlaps(Lanes::HIGH_WORD) => {
                format!("${letters}{}", address.0 + 1)
            }
            memory if memory.is_per_cycle() => {
                format!("${letters}[{address}]{}", if self.index % 2 == 1 { ".lo" } else { "" })
            }
            Memory::Mask => format!("$omr{address}[{}]", self.index % 4),
            Memory::Lm0Base | Memory::Lm1Base => format!("${letters}"),
            Memory::Pdm | Memory::Dram | Memory::Dar | Memory::DarBuffer => format!("${letters}{address}"),
            _ => format!("${}{letters}{address}", Length::Long.get_operand_prefix()),
        }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", self.format_operand(Lanes::ALL), self.get_scope())
    }
}
