//! Turns `LOCATION = EXPRESSION` into the `d set` that stores the value.

use crate::debug::error::{CommandError, CommandResult};
use crate::debug::expression::debug_expression::DebugExpression;
use crate::debug::expression::evaluation::evaluate_for_store;
use crate::debug::query::cell_view::find_display_type;
use crate::debug::query::target::get_first_cell;
use crate::debug::query::type_inference::TypeInference;
use crate::debug::query::value::Value;
use crate::debug::replay::view::RunView;
use crate::isa::{Address, DebugTarget, Length, Memory, Scope, Set};
use crate::number::ValueType;
use crate::syntax::Location;

/// Maximum number of words that one assignment stores.
const MAX_WORD_COUNT: usize = 1 << 20;

/// Resolves `target` in the focused PE, and repeats the lanes of `value` until they fill `target`.
pub fn build_assignment(
    view: &RunView,
    target: &DebugExpression,
    value: &DebugExpression,
) -> CommandResult<Set> {
    let locations = target.resolve_locations(view)?;
    let [location] = &locations[..] else {
        return Err(CommandError::UnassignableLocation(target.to_string()));
    };
    let memory = location.memory;
    let is_addressed = memory.is_word_addressed()
        || matches!(memory, Memory::L1bm | Memory::L2bm | Memory::Pdm | Memory::Dram);
    if !is_addressed || location.addresses.len() > MAX_WORD_COUNT {
        return Err(CommandError::UnassignableLocation(target.to_string()));
    }
    let pe = location.scope.resolve_pe(view.focus());
    let is_word = memory.is_word_addressed() && location.length == Length::Word;
    let (length, word_width) = if is_word { (Length::Word, 32) } else { (Length::Long, 64) };
    let word_count = location.iter_cells(pe, view.position().cycle).count();

    let target_type = select_target_type(view, target, location, value)?;
    let lanes = evaluate_for_store(view, value, target_type)?;
    let mut lane_width = lanes[0].scalar_type.get_bit_width();
    if lanes.len() == 1 && lanes[0].scalar_type.is_raw() {
        // A short bit pattern such as `0x10` is extended with zeros.
        lane_width = lane_width.max(target_type.map_or(word_width, ValueType::get_lane_bits));
    }
    let lanes_per_word = (word_width / lane_width) as usize;
    if lanes_per_word == 0 || !(word_count * lanes_per_word).is_multiple_of(lanes.len()) {
        let value_bits = lanes.len() as u64 * u64::from(lane_width);
        return Err(CommandError::AssignmentSize {
            value_bits,
            location_bits: word_count as u64 * u64::from(word_width),
        });
    }
    // The payload of a word is in the upper half of its long word.
    let pack_word = |word_index: usize| {
        let get_lane = |index: usize| lanes[(word_index * lanes_per_word + index) % lanes.len()].bits;
        (0..lanes_per_word)
            .fold(0, |word, index| word | get_lane(index) << (u64::BITS - (index as u32 + 1) * lane_width))
    };
    let target = DebugTarget {
        memory,
        length,
        address: Address(location.addresses.start),
        scope: Scope::from_unit(pe, memory.owner()),
    };
    Ok(Set { target, payload: (0..word_count).map(pack_word).collect() })
}

/// Returns the type for an untyped number in `value`: the type that `print` uses for `location`.
fn select_target_type(
    view: &RunView,
    target: &DebugExpression,
    location: &Location,
    value: &DebugExpression,
) -> CommandResult<Option<ValueType>> {
    let (cell, lanes) = get_first_cell(view, location);
    let known_type = (target.default_type())
        .or_else(|| find_display_type(view, cell))
        .or_else(|| TypeInference::new(view).infer_type(cell, lanes, view.position()))
        .map(|value_type| Value::fit_type(value_type, lanes))
        .filter(|&value_type| value_type != ValueType::Hex);
    if known_type.is_some() || lanes.to_bit_mask() == u64::MAX {
        return Ok(known_type);
    }
    // An untyped number has 64 bits, so a 32-bit location needs a narrower default type.
    let is_float = evaluate_for_store(view, value, None)?[0].scalar_type.is_float();
    Ok(Some(if is_float { ValueType::Float } else { ValueType::Int }))
}
