//! `LocationLabel`: a user-defined name and value type for a memory location.

use crate::isa::{Cell, Length};
use crate::number::ValueType;
use crate::syntax::Location;

/// A name and value type for a location, from a `#@name` directive or a command's arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LocationLabel {
    pub location: Location,
    pub name: Option<String>,
    pub value_type: Option<ValueType>,
}

impl LocationLabel {
    pub fn covers_cell(&self, cell: Cell) -> bool {
        !self.location.get_overlapping_lanes(cell).is_empty()
    }

    /// Returns the number of words or long words in the location, which bounds `index` in `name[index]`.
    pub fn count_words(&self) -> usize {
        match self.location.length {
            Length::DoubleLong if self.location.memory.is_per_cycle() => 2,
            _ => self.location.addresses.len().div_ceil(self.get_address_stride() as usize),
        }
    }

    /// The index of the first word of `cell`, which the label must cover.
    pub fn get_word_index(&self, cell: Cell) -> usize {
        if cell.memory.is_per_cycle() {
            return cell.index as usize % self.count_words();
        }
        (cell.get_address().0.saturating_sub(self.location.addresses.start) / self.get_address_stride())
            as usize
    }

    /// Formats `name[index]`, or only `name` for a single-word label. `None` if the label has no name.
    pub fn format_word_name(&self, index: usize) -> Option<String> {
        let name = self.name.as_ref()?;
        Some(if self.count_words() > 1 { format!("{name}[{index}]") } else { name.clone() })
    }

    fn get_address_stride(&self) -> u32 {
        if self.location.memory.is_word_addressed() && self.location.length != Length::Word { 2 } else { 1 }
    }
}
