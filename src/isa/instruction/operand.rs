//! The operands on the PE side of an expression [SDM 3.6.1].

use crate::isa::{Address, Cell, Cycle, Lanes, Length, Level, Mask, Memory, Pe};
use crate::source::Span;

/// The addresses in a GRF or LM that an operand names in the four cycles. Two uses of one memory on a
/// line must have equal regions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Region {
    pub memory: Memory,
    pub length: Length,
    pub addresses: [Address; 4],
    /// `$mt`: whether the cycle's T entry is added to the address.
    pub t_indirect: bool,
    /// `Some(K)` for the suffix `jK`: PEs 0 to K of each MAB add one access length to the address.
    pub madpe: Option<u8>,
}

impl Region {
    pub const fn get_address(&self, cycle: Cycle) -> Address {
        self.addresses[cycle.index()]
    }

    /// Returns the cell of `pe` that an access at `address` maps to the high (`long_word_index` = 0) or low
    /// long word of the bus.
    pub const fn get_cell(&self, pe: Pe, address: Address, long_word_index: usize) -> Cell {
        Cell::new(self.memory, pe, address.0 / 2 + long_word_index as u32)
    }

    /// The lanes of the cell at `address` that correspond to `lanes` of the bus. A word operand occupies the
    /// most significant word of the bus.
    pub const fn get_cell_lanes(&self, address: Address, lanes: Lanes) -> Lanes {
        match self.length {
            Length::Word => Lanes((lanes.0 & Lanes::HIGH_WORD.0) >> (address.0 % 2 * 2)),
            _ => lanes,
        }
    }

    /// Returns the address that `pe` accesses in `cycle`. `base` is the value of the PE's base register, and
    /// `t` is the high long word of its T entry.
    #[inline(always)]
    pub fn get_effective_address(&self, cycle: Cycle, pe: Pe, base: u64, t: u64) -> Address {
        let words = self.length.word_count();
        let indirect = if self.t_indirect { t as u32 } else { 0 };
        let shifted = self.madpe.is_some_and(|last| pe.get_coordinate(Level::Pe) <= usize::from(last));
        let offset = (base as u32).wrapping_add(indirect).wrapping_add(u32::from(shifted) * words);
        Address(self.get_address(cycle).wrapping_add(offset, self.memory).0 & !(words - 1))
    }
}

/// A value that depends only on the position of the PE [SDM 3.6.1.20].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FixedInput {
    L2bId,
    L1bId,
    MabId,
    PeId,
    SubPeId,
    Msb1,
}

impl FixedInput {
    pub const ALL: [Self; 6] = [Self::L2bId, Self::L1bId, Self::MabId, Self::PeId, Self::SubPeId, Self::Msb1];

    pub const fn get_name(self) -> &'static str {
        ["$l2bid", "$l1bid", "$mabid", "$peid", "$subpeid", "$msb1"][self as usize]
    }

    /// Returns a long word with the input's value for `pe` in every lane. Each lane is `bits` wide.
    #[inline(always)]
    pub const fn to_long_word(self, pe: Pe, bits: u32) -> u64 {
        let lane = match self {
            Self::L2bId => pe.get_unit_index(Level::L2b) as u64,
            Self::L1bId => pe.get_coordinate(Level::L1b) as u64,
            Self::MabId => pe.get_coordinate(Level::Mab) as u64,
            Self::PeId => pe.get_peid() as u64,
            Self::SubPeId => pe.get_coordinate(Level::Pe) as u64,
            Self::Msb1 => 1 << (bits - 1),
        };
        lane * (u64::MAX / (u64::MAX >> (64 - bits)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    Region(Region),
    /// T or a forwarding register: the 128 bits that it holds for the cycle.
    Register(Memory),
    Fixed(FixedInput),
}

/// The precision conversion that the suffix `e` or `r` applies to a source operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Conversion {
    /// The suffix `e`, which extends each element to the next wider float format.
    Extend,
    /// The suffix `r`, which rounds four singles to four halves.
    Round,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source {
    pub input: Input,
    pub negate: bool,
    pub conversion: Option<Conversion>,
    pub span: Span,
}

impl Source {
    pub const fn as_region(&self) -> Option<&Region> {
        if let Input::Region(region) = &self.input { Some(region) } else { None }
    }

    pub const fn get_memory(&self) -> Option<Memory> {
        match self.input {
            Input::Region(region) => Some(region.memory),
            Input::Register(memory) => Some(memory),
            Input::Fixed(_) => None,
        }
    }

    /// Formats `operand` with the sign and the conversion suffix of this source.
    pub fn format_with_modifiers(&self, operand: &str) -> String {
        let suffix = match self.conversion {
            Some(Conversion::Extend) => "e",
            Some(Conversion::Round) => "r",
            None => "",
        };
        format!("{}{operand}{suffix}", if self.negate { "-" } else { "" })
    }

    /// Returns the width that the source occupies on the bus, starting at the most significant bit.
    pub const fn get_length(&self) -> Length {
        if let Some(region) = self.as_region() { region.length } else { Length::DoubleLong }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Output {
    Region(Region),
    T,
    /// A base register, which receives word 0 of the bus, or word 1 if the `Length` is `Long`.
    Base(Memory, Length),
    /// `$omrN`: mask register entry `N`, which receives the flags instead of the result.
    Flags(u8),
    Nowrite,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Destination {
    pub output: Output,
    /// The effective write mask: the explicit mask of the operand, or else the mask of a `mask` statement.
    pub mask: Option<Mask>,
    /// Whether the operand itself specifies `mask`, instead of a `mask` statement.
    pub has_explicit_mask: bool,
    /// The span of the operand, including its mask.
    pub span: Span,
}

impl Destination {
    pub fn has_variable_mask(&self) -> bool {
        self.mask.is_some_and(Mask::is_variable)
    }

    pub const fn as_region(&self) -> Option<&Region> {
        if let Output::Region(region) = &self.output { Some(region) } else { None }
    }

    pub const fn get_memory(&self) -> Option<Memory> {
        match self.output {
            Output::Region(region) => Some(region.memory),
            Output::T => Some(Memory::T),
            Output::Base(memory, _) => Some(memory),
            Output::Flags(_) => Some(Memory::Mask),
            Output::Nowrite => None,
        }
    }

    /// The half words of the bus's high (`long_word_index` = 0) or low long word that are stored without a mask.
    #[inline(always)]
    pub const fn get_bus_lanes(&self, long_word_index: usize) -> Lanes {
        match (self.output, long_word_index) {
            (Output::Region(region), _) => region.length.get_bus_lanes(long_word_index),
            (Output::T, _) => Lanes::ALL,
            (Output::Base(_, Length::Word), 0) => Lanes::from_element(16, 1),
            (Output::Base(..), 0) => Lanes::from_element(16, 3),
            _ => Lanes::NONE,
        }
    }

    /// The part of [`get_bus_lanes`](Self::get_bus_lanes) that is stored when the mask's entry holds `flags`.
    #[inline(always)]
    pub const fn get_stored_lanes(&self, flags: Lanes, long_word_index: usize) -> Lanes {
        let passed = match self.mask {
            None => Lanes::ALL,
            // The SDM always writes T's low long word; the emulator requires at least one enabled flag.
            Some(_) if matches!(self.output, Output::T) && flags.is_empty() => Lanes::NONE,
            Some(mask) => mask.get_enabled_lanes(flags, long_word_index),
        };
        Lanes(self.get_bus_lanes(long_word_index).0 & passed.0)
    }
}
