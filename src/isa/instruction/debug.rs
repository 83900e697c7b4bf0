//! `d get` and `d set`, which exist only in the emulator [SDM 3.4.3, 3.4.4].

use crate::isa::{Address, Cell, Lanes, Length, Memory, Pe, Scope};
use crate::number::Precision;
use smallvec::SmallVec;
use std::fmt;

/// The memory, first address and units that a debug statement names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DebugTarget {
    pub memory: Memory,
    pub length: Length,
    pub address: Address,
    pub scope: Scope,
}

impl DebugTarget {
    /// Returns the address that `d get` prints for access index `unit`. Unlike the accessed address, this
    /// address does not wrap.
    pub const fn get_label_address(&self, unit: u32) -> u64 {
        let step = if self.memory.is_word_addressed() { self.length.word_count() } else { 1 };
        self.address.0 as u64 + unit as u64 * step as u64
    }

    /// Returns the one or two (cell, lanes) pairs that access index `unit` covers in `pe`. Does not apply to
    /// the mask and matrix registers, whose accesses span cycles and PEs.
    #[inline]
    pub fn get_cells(&self, pe: Pe, unit: u32) -> SmallVec<(Cell, Lanes), 2> {
        let label = self.get_label_address(unit) as u32;
        let (first, gap) = match self.memory {
            Memory::T => (label.wrapping_mul(2), 1),
            Memory::L1bm => (label, 4),
            memory if memory.is_word_addressed() => (label / 2, 1),
            _ => (label, 1),
        };
        let cell = |index| Cell::new(self.memory, pe, index);
        match self.length {
            Length::Word => SmallVec::from([(cell(first), Lanes::from_element(32, label as usize % 2))]),
            Length::Long => SmallVec::from([(cell(first), Lanes::ALL)]),
            Length::DoubleLong => {
                SmallVec::from([(cell(first), Lanes::ALL), (cell(first.wrapping_add(gap)), Lanes::ALL)])
            }
        }
    }
}

impl fmt::Display for DebugTarget {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let DebugTarget { memory, length, address, scope } = self;
        let letters = memory.letters();
        match memory {
            Memory::T => write!(f, "${}t{scope}", length.get_operand_prefix()),
            Memory::Mask | Memory::Pdm | Memory::Dram => write!(f, "${letters}{address}{scope}"),
            _ => write!(f, "${}{letters}{address}{scope}", length.get_operand_prefix()),
        }
    }
}

/// The type suffix of `d get`, such as `f` or `bd`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DumpType {
    pub precision: Precision,
    /// Whether the values are decoded as block floats, which have no hidden bit.
    pub block: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Get {
    pub dump_type: Option<DumpType>,
    pub target: DebugTarget,
    pub count: u32,
}

/// Formats the statement in the assembler's canonical form, which ends each line of the dump.
impl fmt::Display for Get {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("d get")?;
        if let Some(DumpType { precision, block }) = self.dump_type {
            write!(f, "{}{}", if block { "b" } else { "" }, precision.to_letter())?;
        }
        write!(f, " {} {}", self.target, self.count)
    }
}

/// `d set`, or an `r` line if the target is DRAM.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Set {
    pub target: DebugTarget,
    /// One long word for each written cell, in access order. A word-length target stores only the upper 32
    /// bits.
    pub payload: SmallVec<u64, 2>,
}

impl Set {
    /// The writes to the unit that contains `pe`, as (cell, replaced lanes, new bits).
    pub fn iter_writes(&self, pe: Pe) -> impl Iterator<Item = (Cell, Lanes, u64)> {
        let cells_per_unit = if self.target.length == Length::DoubleLong { 2 } else { 1 };
        self.payload.iter().enumerate().map(move |(index, &value)| {
            let (cell, lanes) =
                self.target.get_cells(pe, (index / cells_per_unit) as u32)[index % cells_per_unit];
            (cell, lanes, if lanes == Lanes::LOW_WORD { value >> 32 } else { value & lanes.to_bit_mask() })
        })
    }
}

/// Why a `d get` cannot be printed. The assembler accepts the statement, and the judge drops it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum GetError {
    WordAsLong,
    UntypedMatrix,
    TooLong,
}

impl Get {
    /// The maximum line count of one `d get`: enough for each word of one LM of every PE.
    pub const MAX_LINES: u64 = 1 << 24;

    pub fn find_error(&self) -> Option<GetError> {
        let DebugTarget { memory, length, scope, .. } = self.target;
        let lines = u64::from(self.count) * scope.count_units(memory.owner()) as u64;
        match self.dump_type.map(|dump_type| dump_type.precision.get_bit_width()) {
            None | Some(64) if length == Length::Word => Some(GetError::WordAsLong),
            None if matches!(memory, Memory::MatrixX | Memory::MatrixY) => Some(GetError::UntypedMatrix),
            _ => (lines > Get::MAX_LINES).then_some(GetError::TooLong),
        }
    }
}

impl fmt::Display for GetError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            GetError::WordAsLong => f.write_str("a single word needs `getf` or `geth`"),
            GetError::UntypedMatrix => f.write_str("a matrix register needs `getd`, `getf` or `geth`"),
            GetError::TooLong => write!(f, "one `d get` may print at most {} lines", Get::MAX_LINES),
        }
    }
}
