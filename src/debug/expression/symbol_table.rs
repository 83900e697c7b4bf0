//! Resolves the references of an expression to the words of the board that they denote.

use super::ast::Reference;
use super::error::ExpressionErrorKind;
use crate::debug::program::debuggee::Debuggee;
use crate::debug::program::label::LocationLabel;
use crate::debug::replay::view::RunView;
use crate::isa::{Cell, Cycle, Lanes, Length, Memory, Pe, Region, Scope};
use crate::judge::{Element, Tensor};
use crate::number::ValueType;
use crate::sim::Board;
use crate::source::truncate_for_message;
use crate::syntax::Location;
use itertools::Itertools;
use std::ops::Range;

/// Maximum number of words in one reference. The limit on the lanes of an expression derives from it.
pub const MAX_VALUES: usize = 1 << 17;

/// A word or long word, relative to a PE.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WordReference {
    address: WordAddress,
    /// Omitted levels take their coordinates from the evaluating PE.
    pub scope: Scope,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum WordAddress {
    Physical {
        memory: Memory,
        index: u32,
        lanes: Lanes,
    },
    /// An operand address, to which the base register, T and `j` are added as in execution.
    Operand {
        region: Region,
        cycle: Cycle,
        long_word_index: usize,
    },
}

#[derive(Clone, Copy)]
pub struct ResolvedWord<'a> {
    pub reference: WordReference,
    pub symbol: Option<Symbol<'a>>,
}

/// The name by which an expression referred to a word.
#[derive(Clone, Copy)]
pub enum Symbol<'a> {
    Label { label: &'a LocationLabel, index: usize },
    Element(Element<'a>),
}

#[derive(Clone, Copy)]
pub struct SymbolTable<'a> {
    debuggee: &'a Debuggee,
    displays: &'a [LocationLabel],
}

impl WordReference {
    fn from_cell(cell: Cell, lanes: Lanes, scope: Scope) -> WordReference {
        WordReference {
            address: WordAddress::Physical { memory: cell.memory, index: cell.index, lanes },
            scope,
        }
    }

    pub fn get_memory(&self) -> Memory {
        match self.address {
            WordAddress::Physical { memory, .. } => memory,
            WordAddress::Operand { region, .. } => region.memory,
        }
    }

    /// The number of referenced bits.
    pub fn get_bit_width(&self) -> u32 {
        match self.address {
            WordAddress::Physical { lanes, .. } => lanes.to_bit_mask().count_ones(),
            WordAddress::Operand { region, .. } if region.length == Length::Word => 32,
            WordAddress::Operand { .. } => 64,
        }
    }

    /// Whether the address depends on T or `j`, and so can differ between PEs.
    pub fn is_indirect(&self) -> bool {
        matches!(self.address, WordAddress::Operand { region, .. } if region.t_indirect || region.madpe.is_some())
    }

    /// The referenced cell and lanes in `pe`. `board` supplies the base register and T.
    pub fn locate_cell(&self, board: &Board, pe: Pe) -> (Cell, Lanes) {
        let pe = self.scope.resolve_pe(pe);
        match self.address {
            WordAddress::Physical { memory, index, lanes } => (Cell::new(memory, pe, index), lanes),
            WordAddress::Operand { region, cycle, long_word_index } => {
                let base = region
                    .memory
                    .get_base_register()
                    .map_or(0, |base| board.read_cell(Cell::new(base, pe, 0)));
                let offset = board.read_cell(Cell::from_cycle(Memory::T, pe, cycle, 0));
                let address = region.get_effective_address(cycle, pe, base, offset);
                (region.get_cell(pe, address, long_word_index), region.get_cell_lanes(address, Lanes::ALL))
            }
        }
    }
}

impl Symbol<'_> {
    /// Formats the symbol's name with its index, as in `sums[2]`.
    pub fn format_name(self) -> Option<String> {
        match self {
            Symbol::Label { label, index } => label.format_word_name(index),
            Symbol::Element(element) => Some(element.format_label()),
        }
    }

    /// Returns the value type from the symbol's declaration, if any.
    pub fn get_declared_type(self) -> Option<ValueType> {
        match self {
            Symbol::Label { label, .. } => label.value_type,
            Symbol::Element(element) => Some(element.dtype().to_value_type()),
        }
    }
}

impl<'a> SymbolTable<'a> {
    pub fn new(view: &'a RunView) -> SymbolTable<'a> {
        SymbolTable { debuggee: view.debuggee(), displays: view.displays() }
    }

    /// The names of all labels and tensors.
    pub fn iter_names(self) -> impl Iterator<Item = &'a str> {
        let labels = self.iter_labels().filter_map(|label| label.name.as_deref());
        labels.chain(self.debuggee.iter_tensors().map(Tensor::name))
    }

    pub fn find_label(self, name: &str) -> Option<&'a LocationLabel> {
        self.iter_labels().find(|label| label.name.as_deref() == Some(name))
    }

    fn iter_labels(self) -> impl Iterator<Item = &'a LocationLabel> {
        self.displays.iter().chain(&self.debuggee.labels)
    }

    /// The words of `reference`, in order. `cycle` is the default for operands and per-cycle registers
    /// without an explicit cycle. A fixed input has no storage, and so no words.
    pub fn resolve_words(
        self,
        reference: &Reference,
        cycle: Cycle,
    ) -> Result<Vec<ResolvedWord<'a>>, ExpressionErrorKind> {
        let without_symbol = |reference| ResolvedWord { reference, symbol: None };
        match reference {
            Reference::Location(location) => {
                Ok(expand_location(location, cycle)?.map(without_symbol).collect())
            }
            Reference::Operand { region, cycle: explicit_cycle, scope } => {
                let cycle = explicit_cycle.unwrap_or(cycle);
                let to_reference = |long_word_index| WordReference {
                    address: WordAddress::Operand { region: *region, cycle, long_word_index },
                    scope: *scope,
                };
                Ok((0..region.length.long_word_count()).map(to_reference).map(without_symbol).collect())
            }
            Reference::Fixed(..) => Ok(Vec::new()),
            Reference::Name { name, indices } => {
                if let Some(label) = self.find_label(name) {
                    return resolve_label(label, name, indices, cycle);
                }
                match self.debuggee.iter_tensors().find(|tensor| tensor.name() == name) {
                    Some(tensor) => resolve_elements(tensor, indices),
                    None => Err(self.create_unknown_name_error(name)),
                }
            }
        }
    }

    fn create_unknown_name_error(self, name: &str) -> ExpressionErrorKind {
        if ["old", "new", "value"].contains(&name) {
            return ExpressionErrorKind::NoWatchedValue(name.to_owned());
        }
        let name = truncate_for_message(name);
        let operand = format!("${name}");
        let nearest = self
            .iter_names()
            .chain(["old", "new"])
            .map(|known| (strsim::osa_distance(known, &name), known))
            .filter(|&(distance, _)| distance <= name.len().div_ceil(3))
            .min_by_key(|&(distance, _)| distance);
        let suggestion = match super::token::parse_operand(&operand) {
            Ok(_) => Some(operand.clone()),
            Err(_) => nearest.map(|(_, known)| known.to_owned()),
        };
        ExpressionErrorKind::UnknownName { name, suggestion }
    }
}

fn expand_location(
    location: &Location,
    cycle: Cycle,
) -> Result<impl Iterator<Item = WordReference> + use<>, ExpressionErrorKind> {
    if location.addresses.len() > MAX_VALUES {
        return Err(ExpressionErrorKind::TooManyValues(MAX_VALUES));
    }
    let scope = location.scope;
    Ok(location
        .iter_cells(Pe::default(), cycle)
        .map(move |(cell, lanes)| WordReference::from_cell(cell, lanes, scope)))
}

/// Resolves a label, which is indexed as a one-dimensional array of words or long words.
fn resolve_label<'a>(
    label: &'a LocationLabel,
    name: &str,
    indices: &[Range<usize>],
    cycle: Cycle,
) -> Result<Vec<ResolvedWord<'a>>, ExpressionErrorKind> {
    let mut cells = label.location.iter_cells(Pe::default(), cycle);
    let range = complete_indices(name, indices, &[label.count_words()])?.remove(0);
    let cells = cells.by_ref().skip(range.start).zip(range);
    let resolve = |((cell, lanes), index)| ResolvedWord {
        reference: WordReference::from_cell(cell, lanes, label.location.scope),
        symbol: Some(Symbol::Label { label, index }),
    };
    Ok(cells.map(resolve).collect())
}

fn resolve_elements<'a>(
    tensor: &'a Tensor,
    indices: &[Range<usize>],
) -> Result<Vec<ResolvedWord<'a>>, ExpressionErrorKind> {
    let ranges = complete_indices(tensor.name(), indices, tensor.shape())?;
    let to_position = |index: Vec<usize>| {
        index
            .iter()
            .zip(tensor.shape())
            .fold(0, |position, (coordinate, length)| position * length + coordinate)
    };
    let resolve = |element: Element<'a>| ResolvedWord {
        reference: WordReference::from_cell(element.cell(), element.get_half_words(), element.scope()),
        symbol: Some(Symbol::Element(element)),
    };
    let positions = ranges.iter().cloned().multi_cartesian_product().map(to_position);
    let words: Vec<_> =
        positions.filter_map(|position| tensor.find_element_at(position)).map(resolve).collect();
    if words.is_empty() {
        let first = ranges.iter().map(|range| range.start).join(",");
        return Err(ExpressionErrorKind::MissingElement(format!("{}[{first}]", tensor.name())));
    }
    Ok(words)
}

/// Validates `indices` against `shape`, and selects the full range of each omitted dimension.
fn complete_indices(
    name: &str,
    indices: &[Range<usize>],
    shape: &[usize],
) -> Result<Vec<Range<usize>>, ExpressionErrorKind> {
    if indices.len() > shape.len() {
        return Err(ExpressionErrorKind::TooManyIndices { name: name.to_owned(), rank: shape.len() });
    }
    let mut ranges = Vec::new();
    for (dimension, &length) in shape.iter().enumerate() {
        let range = indices.get(dimension).cloned().unwrap_or(0..length);
        if range.start >= length || range.end > length {
            return Err(ExpressionErrorKind::IndexOutOfRange {
                index: range.start.max(range.end.saturating_sub(1)),
                length,
            });
        }
        ranges.push(range);
    }
    if ranges.iter().map(Range::len).product::<usize>() > MAX_VALUES {
        return Err(ExpressionErrorKind::TooManyValues(MAX_VALUES));
    }
    Ok(ranges)
}
