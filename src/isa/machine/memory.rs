//! Every memory and register that holds a value [SDM 1.5].

use crate::isa::{Lanes, Level};
use enum_map::Enum;
use std::fmt;
use strum::VariantArray;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Enum, VariantArray)]
pub enum Memory {
    Grf0,
    Grf1,
    Lm0,
    Lm1,
    T,
    Mask,
    Lm0Base,
    Lm1Base,
    Aluf,
    Mauf,
    Lbf,
    Mreadf,
    MatrixX,
    MatrixY,
    /// The turnaround register `$lbi`, which transfers from the PEs write and transfers to the PEs can read.
    Turnaround,
    L1bm,
    L2bm,
    Pdm,
    Dram,
    /// The buffer that `l2bmdars` writes and `l2bmdarw` copies to the DAR.
    DarBuffer,
    Dar,
}

struct MemoryInfo {
    name: &'static str,
    /// The operand name without `$`, length prefix and address, such as `r` for GRF0.
    letters: &'static str,
    owner: Level,
    cells: u32,
}

const fn define_memory(name: &'static str, letters: &'static str, owner: Level, cells: u32) -> MemoryInfo {
    MemoryInfo { name, letters, owner, cells }
}

// The matrix registers and `$lbi` are listed by PE: each PE owns a part of every row.
const MEMORY_TABLE: [MemoryInfo; Memory::COUNT] = [
    define_memory("GRF0", "r", Level::Pe, 256),
    define_memory("GRF1", "s", Level::Pe, 256),
    define_memory("LM0", "m", Level::Pe, 2048),
    define_memory("LM1", "n", Level::Pe, 2048),
    define_memory("T", "t", Level::Pe, 8),
    define_memory("mask register", "omr", Level::Pe, 128),
    define_memory("LM0 base", "mb", Level::Pe, 1),
    define_memory("LM1 base", "nb", Level::Pe, 1),
    define_memory("$aluf", "aluf", Level::Pe, 8),
    define_memory("$mauf", "mauf", Level::Pe, 8),
    define_memory("$lbf", "lbf", Level::Pe, 8),
    define_memory("$mreadf", "mreadf", Level::Pe, 8),
    define_memory("matrix x", "x", Level::Pe, 16),
    define_memory("matrix y", "y", Level::Pe, 16),
    define_memory("$lbi", "lbi", Level::Pe, 8),
    define_memory("L1BM", "b", Level::L1b, 1 << 13),
    define_memory("L2BM", "c", Level::L2b, 1 << 15),
    define_memory("PDM", "p", Level::Group, 1 << 19),
    define_memory("DRAM", "d", Level::Group, 1 << 29),
    define_memory("DAR buffer", "darbuf", Level::Group, 512),
    define_memory("DAR", "dar", Level::Group, 1024),
];

impl Memory {
    pub const COUNT: usize = Memory::VARIANTS.len();
    pub const FORWARDING: [Memory; 4] = [Memory::Aluf, Memory::Mauf, Memory::Lbf, Memory::Mreadf];
    pub const ALL: [Memory; Memory::COUNT] = *Memory::VARIANTS.as_array().unwrap();

    pub const fn name(self) -> &'static str {
        MEMORY_TABLE[self as usize].name
    }

    pub const fn letters(self) -> &'static str {
        MEMORY_TABLE[self as usize].letters
    }

    /// Formats an operand, such as `$lr4`.
    pub fn format_operand(self, length: Length, address: impl fmt::Display) -> String {
        format!("${}{}{address}", length.get_operand_prefix(), self.letters())
    }

    /// The topology level at which each unit has one instance of the memory.
    pub const fn owner(self) -> Level {
        MEMORY_TABLE[self as usize].owner
    }

    /// The capacity in [cells](super::Cell), a power of two.
    pub const fn cell_count(self) -> u32 {
        MEMORY_TABLE[self as usize].cells
    }

    /// Whether addresses count 32-bit words (GRFs and LMs) instead of long words or entries.
    pub const fn is_word_addressed(self) -> bool {
        matches!(self, Memory::Grf0 | Memory::Grf1 | Memory::Lm0 | Memory::Lm1)
    }

    /// Whether the register holds 128 bits for each cycle of a step.
    pub const fn is_per_cycle(self) -> bool {
        self.is_forwarding() || matches!(self, Memory::T | Memory::Turnaround)
    }

    pub const fn is_forwarding(self) -> bool {
        matches!(self, Memory::Aluf | Memory::Mauf | Memory::Lbf | Memory::Mreadf)
    }

    /// Whether each cell holds an address, regardless of the type of the operation that wrote it.
    pub const fn is_address_storage(self) -> bool {
        matches!(self, Memory::Lm0Base | Memory::Lm1Base | Memory::Dar | Memory::DarBuffer)
    }

    /// The index of a forwarding register in [`Memory::FORWARDING`].
    pub const fn get_forwarding_index(self) -> usize {
        self as usize - Memory::Aluf as usize
    }

    /// Whether writes take effect cycle by cycle, instead of at the end of the step.
    pub const fn is_stored_by_cycle(self) -> bool {
        !self.is_forwarding() && !matches!(self, Memory::Turnaround | Memory::Dar | Memory::DarBuffer)
    }

    /// Returns the size of the address space: in words for GRFs and LMs, else in long words or entries.
    pub const fn address_count(self) -> u32 {
        match self {
            Memory::Mask => 32,
            _ if self.is_per_cycle() => 4,
            _ if self.is_word_addressed() => 2 * self.cell_count(),
            _ => self.cell_count(),
        }
    }

    /// Returns the base register of `self`, or `None` if `self` is not an LM.
    pub const fn get_base_register(self) -> Option<Memory> {
        match self {
            Memory::Lm0 => Some(Memory::Lm0Base),
            Memory::Lm1 => Some(Memory::Lm1Base),
            _ => None,
        }
    }

    /// Returns the memory whose port an access occupies: the LM for a base register, and otherwise `self`.
    pub const fn get_port_memory(self) -> Memory {
        match self {
            Memory::Lm0Base => Memory::Lm0,
            Memory::Lm1Base => Memory::Lm1,
            _ => self,
        }
    }
}

impl fmt::Display for Memory {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(self.name())
    }
}

/// An address as operands write it: in words for GRFs and LMs, in long words elsewhere [SDM 3.2.1].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address(pub u32);

impl Address {
    /// Adds `offset`, wrapping at the end of `memory`.
    pub const fn wrapping_add(self, offset: u32, memory: Memory) -> Address {
        Address(self.0.wrapping_add(offset) & (memory.address_count() - 1))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The access length of an operand [SDM 1.3].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Length {
    Word,
    Long,
    DoubleLong,
}

impl Length {
    pub const fn word_count(self) -> u32 {
        1 << self as u32
    }

    /// The number of long words of the bus that an operand of this length overlaps.
    pub const fn long_word_count(self) -> usize {
        self.word_count().div_ceil(2) as usize
    }

    /// Returns the lanes that an operand of this length occupies in the high (`long_word_index` = 0) or low
    /// long word of the bus.
    pub const fn get_bus_lanes(self, long_word_index: usize) -> Lanes {
        match (self, long_word_index) {
            (Length::Word, 0) => Lanes::HIGH_WORD,
            (Length::Long, 0) | (Length::DoubleLong, _) => Lanes::ALL,
            _ => Lanes::NONE,
        }
    }

    pub const fn get_operand_prefix(self) -> &'static str {
        ["", "l", "ll"][self as usize]
    }

    pub const fn get_name(self) -> &'static str {
        ["word", "long word", "double long word"][self as usize]
    }
}
