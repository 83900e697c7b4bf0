//! The locations that commands and directives name: `$lr0`, `$ln4m3p1`, `$aluf`, `$omr1`, `$lr0..16`.

use crate::isa::{Cell, Cycle, Lanes, Length, Memory, Pe, Scope};
use std::fmt;
use std::ops::Range;

/// An address range of one memory, in some units of the board.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    pub memory: Memory,
    pub length: Length,
    /// The address range; `0..1` for a register without addresses.
    pub addresses: Range<u32>,
    /// The suffix `[C]` of a per-cycle register. If `None`, the command selects the cycle.
    pub cycle: Option<Cycle>,
    /// The suffix `.lo`, which selects the low long word of a per-cycle register.
    pub low: bool,
    pub scope: Scope,
}

impl Location {
    /// Returns the location of `lanes` of `cell`.
    pub fn from_cell(cell: Cell, lanes: Lanes) -> Location {
        let (memory, address) = (cell.memory, cell.get_address().0);
        let (length, addresses) = match memory {
            _ if memory.is_per_cycle() => (Length::Long, 0..1),
            _ if !memory.is_word_addressed() => (Length::Long, address..address + 1),
            _ if !lanes.overlaps(Lanes::LOW_WORD) => (Length::Word, address..address + 1),
            _ if !lanes.overlaps(Lanes::HIGH_WORD) => (Length::Word, address + 1..address + 2),
            _ => (Length::Long, address..address + 2),
        };
        let cycle = match memory {
            Memory::Mask => Some(Cycle::new(cell.index as usize)),
            _ => memory.is_per_cycle().then(|| Cycle::new(address as usize)),
        };
        let low = memory.is_per_cycle() && cell.index % 2 == 1;
        Location { memory, length, addresses, cycle, low, scope: cell.get_scope() }
    }

    /// Yields the cells of the location in `pe`. `cycle` is the default if `self.cycle` is `None`.
    pub fn iter_cells(&self, pe: Pe, cycle: Cycle) -> impl Iterator<Item = (Cell, Lanes)> + use<> {
        let (memory, cycle, low) = (self.memory, self.cycle.unwrap_or(cycle), u32::from(self.low));
        let is_word = self.length == Length::Word && memory.is_word_addressed();
        let addresses = match self.length {
            Length::DoubleLong if memory.is_per_cycle() => 0..2,
            _ => self.addresses.clone(),
        };
        addresses.step_by(if memory.is_word_addressed() && !is_word { 2 } else { 1 }).map(move |address| {
            match memory {
                _ if is_word => {
                    (Cell::new(memory, pe, address / 2), Lanes::from_element(32, address as usize % 2))
                }
                _ if memory.is_word_addressed() => (Cell::new(memory, pe, address / 2), Lanes::ALL),
                _ if memory.is_per_cycle() => {
                    (Cell::from_cycle(memory, pe, cycle, low + address), Lanes::ALL)
                }
                Memory::Mask => (Cell::from_flags(pe, address as u8, cycle), Lanes::ALL),
                _ => (Cell::new(memory, pe, address), Lanes::ALL),
            }
        })
    }

    /// Fails if the location has more than one value in a PE.
    pub fn require_single_value(self) -> Result<Location, String> {
        let mut cells = self.iter_cells(Pe::default(), Cycle::FIRST);
        match (cells.next(), cells.next()) {
            (Some((first, lanes)), Some(_)) => Err(format!(
                "`{self}` has several values; name one, such as `{}`",
                first.format_operand(lanes)
            )),
            _ => Ok(self),
        }
    }

    /// Returns the location's first cell in the first unit of its scope.
    pub fn get_first_cell(&self) -> Cell {
        self.iter_cells(self.scope.first(), Cycle::FIRST).next().expect("a location is never empty").0
    }

    /// Returns the lanes of `cell` that lie in the location. All cycles match if `self.cycle` is `None`.
    pub fn get_overlapping_lanes(&self, cell: Cell) -> Lanes {
        if cell.memory != self.memory || !self.scope.truncate_to(cell.memory.owner()).contains(cell.pe) {
            return Lanes::NONE;
        }
        let select_all_if = |inside: bool| if inside { Lanes::ALL } else { Lanes::NONE };
        let includes_cycle = |cycle: u32| self.cycle.is_none_or(|named| named.as_u32() == cycle);
        let select_address = |address: u32| select_all_if(self.addresses.contains(&address));
        match cell.memory {
            memory if memory.is_word_addressed() => {
                select_address(2 * cell.index) & Lanes::HIGH_WORD
                    | select_address(2 * cell.index + 1) & Lanes::LOW_WORD
            }
            memory if memory.is_per_cycle() => select_all_if(
                includes_cycle(cell.index / 2)
                    && (self.length == Length::DoubleLong || cell.index % 2 == u32::from(self.low)),
            ),
            Memory::Mask => select_address(cell.index / 4) & select_all_if(includes_cycle(cell.index % 4)),
            _ => select_address(cell.index),
        }
    }

    /// Returns the location that covers every cell of `memory` in every unit.
    pub fn from_memory(memory: Memory) -> Location {
        let (length, end) = if memory.is_per_cycle() {
            (Length::DoubleLong, 1)
        } else {
            (Length::Long, memory.address_count())
        };
        Location { memory, length, addresses: 0..end, cycle: None, low: false, scope: Scope::BOARD }
    }

    /// Returns this location with its scope widened to the whole board.
    pub fn without_scope(self) -> Location {
        Location { scope: Scope::BOARD, ..self }
    }

    /// Returns the number of addresses that one value of `length` occupies in `memory`.
    pub(super) fn get_address_stride(memory: Memory, length: Length) -> u32 {
        if memory.is_word_addressed() { length.word_count() } else { 1 }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Location { memory, length, addresses, .. } = self;
        let is_sized = memory.is_word_addressed()
            || matches!(memory, Memory::L1bm | Memory::L2bm | Memory::MatrixX | Memory::MatrixY);
        let is_pair = *memory == Memory::T && *length == Length::DoubleLong;
        write!(
            f,
            "${}{}",
            if is_sized || is_pair { length.get_operand_prefix() } else { "" },
            memory.letters()
        )?;
        if !memory.is_per_cycle() && memory.cell_count() > 1 {
            write!(f, "{}", addresses.start)?;
        }
        if addresses.len() as u32 > Location::get_address_stride(*memory, *length) {
            write!(f, "..{}", addresses.end)?;
        }
        if let Some(cycle) = self.cycle {
            write!(f, "[{cycle}]")?;
        }
        write!(f, "{}{}", if self.low { ".lo" } else { "" }, self.scope)
    }
}
