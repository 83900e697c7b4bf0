//! Expressions where a command expects a location, as in `watch sums` and `why out[3]`.

use super::ast::Reference;
use super::debug_expression::DebugExpression;
use super::error::{ExpressionError, ExpressionErrorKind};
use super::symbol_table::{ResolvedWord, Symbol, SymbolTable, WordReference};
use crate::debug::program::label::LocationLabel;
use crate::debug::query::target::get_first_cell;
use crate::debug::replay::view::RunView;
use crate::isa::{Cell, Cycle, Lanes, Length, Level, Scope};
use crate::syntax::Location;
use itertools::Itertools;
use std::ops::Range;

/// Maximum number of address ranges to which one expression may resolve.
const MAX_RANGES: usize = 256;

impl DebugExpression {
    /// The address ranges of the expression. An omitted hierarchy level matches all its units, and a vector
    /// operand includes the addresses of all four cycles.
    pub fn resolve_locations(&self, view: &RunView) -> Result<Vec<Location>, ExpressionError> {
        let (reference, span) = self.require_location()?;
        let whole_location = match reference {
            Reference::Location(location) => Some(location),
            Reference::Name { name, indices } if indices.is_empty() => {
                SymbolTable::new(view).find_label(name).map(|label| &label.location)
            }
            _ => None,
        };
        if let Some(location) = whole_location {
            return Ok(vec![location.clone()]);
        }
        let to_location = |ResolvedWord { reference, .. }: ResolvedWord| {
            let (cell, lanes) = reference.locate_cell(&view.cursor().before_step, view.focus());
            let scope = if reference.is_indirect() { cell.get_scope() } else { reference.scope };
            Location { scope, ..Location::from_cell(cell, lanes) }
        };
        let locations =
            merge_locations(self.resolve_all_cycles(view)?.into_iter().map(to_location).collect());
        if locations.len() > MAX_RANGES {
            let kind = ExpressionErrorKind::TooManyRanges { text: self.quote_text(span), limit: MAX_RANGES };
            return Err(self.make_error(span, kind));
        }
        Ok(locations)
    }

    /// The one word that the expression denotes, for the focused PE and the cycle at the cursor.
    pub fn resolve_cell(&self, view: &RunView) -> Result<(Cell, Lanes), ExpressionError> {
        let (reference, span) = self.require_location()?;
        let reject = |first| {
            self.make_error(span, ExpressionErrorKind::SeveralValues { text: self.quote_text(span), first })
        };
        // Handled without `resolve_words`, because the range can exceed `MAX_VALUES`.
        if let Reference::Location(location) = reference {
            let (cell, lanes) = get_first_cell(view, location);
            let has_several = location.iter_cells(view.focus(), view.position().cycle).nth(1).is_some();
            return if has_several { Err(reject(cell.format_operand(lanes))) } else { Ok((cell, lanes)) };
        }
        let words = SymbolTable::new(view).resolve_words(reference, view.position().cycle);
        let words = words.map_err(|kind| self.make_error(span, kind))?;
        let (cell, lanes) = words[0].reference.locate_cell(&view.cursor().before_step, view.focus());
        if words.len() > 1 {
            return Err(reject(
                words[0].symbol.and_then(Symbol::format_name).unwrap_or_else(|| cell.format_operand(lanes)),
            ));
        }
        Ok((cell, lanes))
    }

    /// The first address range of a location, with the type that the expression gives it.
    pub fn resolve_label(&self, view: &RunView) -> Result<LocationLabel, ExpressionError> {
        let location = self.resolve_locations(view)?.remove(0);
        Ok(LocationLabel { location, name: None, value_type: self.default_type() })
    }

    /// Whether the expression denotes storage, and so has an address.
    pub fn is_location(&self) -> bool {
        self.require_location().is_ok()
    }

    /// Resolves a location to its words at the cursor, including all four cycles of a vector operand.
    pub(super) fn resolve_all_cycles<'a>(
        &self,
        view: &'a RunView,
    ) -> Result<Vec<ResolvedWord<'a>>, ExpressionError> {
        let (reference, span) = self.require_location()?;
        let current_cycle = [view.position().cycle];
        let cycles = if reference.is_vector_operand() { &Cycle::ALL[..] } else { &current_cycle };
        let words = cycles.iter().map(|&cycle| SymbolTable::new(view).resolve_words(reference, cycle));
        words.flatten_ok().try_collect().map_err(|kind| self.make_error(span, kind))
    }

    /// Every word that the expression reads.
    pub(super) fn list_words(&self, view: &RunView) -> Result<Vec<WordReference>, ExpressionError> {
        let references = self.root().collect_references();
        let current_cycle = [view.position().cycle];
        let has_vector_operand = references.iter().any(|reference| reference.is_vector_operand());
        let cycles = if has_vector_operand { &Cycle::ALL[..] } else { &current_cycle };
        let words = references
            .into_iter()
            .cartesian_product(cycles)
            .map(|(reference, &cycle)| SymbolTable::new(view).resolve_words(reference, cycle));
        words
            .flatten_ok()
            .map_ok(|word| word.reference)
            .try_collect()
            .map_err(|kind| self.make_error(&self.root().span, kind))
    }

    fn require_location(&self) -> Result<(&Reference, &Range<usize>), ExpressionError> {
        let span = &self.root().span;
        self.as_reference()
            .filter(|(reference, _)| !matches!(reference, Reference::Fixed(..)))
            .ok_or_else(|| self.make_error(span, ExpressionErrorKind::NotALocation(self.quote_text(span))))
    }
}

/// Joins adjacent addresses within each unit, and then equal ranges that cover all units of a level. The
/// elements of a tensor usually become one location.
fn merge_locations(mut locations: Vec<Location>) -> Vec<Location> {
    let get_coordinates = |scope: Scope| Level::ALL.map(|level| scope.get_coordinate(level));
    locations
        .sort_by_key(|location| (location.memory, get_coordinates(location.scope), location.addresses.start));
    let join_adjacent = |mut first: Location, second: Location| {
        let is_same_storage =
            (first.memory, first.scope, first.cycle) == (second.memory, second.scope, second.cycle);
        if !is_same_storage || first.memory.is_per_cycle() || second.addresses.start > first.addresses.end {
            return Err((first, second));
        }
        first.addresses.end = first.addresses.end.max(second.addresses.end);
        if first.memory.is_word_addressed() {
            let is_aligned = first.addresses.start.is_multiple_of(2) && first.addresses.end.is_multiple_of(2);
            first.length = if is_aligned { Length::Long } else { Length::Word };
        }
        Ok(first)
    };
    let mut locations: Vec<Location> = locations.into_iter().coalesce(join_adjacent).collect();
    for level in Level::ALL.into_iter().rev() {
        let get_key = |location: &Location| {
            let Range { start, end } = location.addresses;
            (
                location.memory,
                get_coordinates(clear_coordinate(location.scope, level)),
                start,
                end,
                location.cycle,
            )
        };
        locations.sort_by_key(get_key);
        let merge_siblings = |siblings: &[Location]| match siblings {
            [first, ..]
                if siblings.len() == level.get_units_per_parent()
                    && siblings.iter().all(|sibling| sibling.scope.get_coordinate(level).is_some()) =>
            {
                vec![Location { scope: clear_coordinate(first.scope, level), ..first.clone() }]
            }
            _ => siblings.to_vec(),
        };
        locations = locations.chunk_by(|a, b| get_key(a) == get_key(b)).flat_map(merge_siblings).collect();
    }
    locations
}

/// `scope` without its coordinate at level `open`, so that it matches all units of that level.
fn clear_coordinate(scope: Scope, open: Level) -> Scope {
    let named = Level::ALL.into_iter().filter(|&level| level != open);
    named.fold(Scope::BOARD, |result, level| match scope.get_coordinate(level) {
        Some(coordinate) => result.with_coordinate(level, coordinate),
        None => result,
    })
}
