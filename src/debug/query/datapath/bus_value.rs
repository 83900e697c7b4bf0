//! The inputs and the output of a unit, each with its bits, its type and its origin.

use super::context::{DatapathContext, DatapathDetail};
use super::unit_view::{BusOrigin, BusValue};
use crate::debug::query::cell_view::find_name;
use crate::debug::query::last_write::find_static_write;
use crate::debug::query::type_inference::is_type_mismatch;
use crate::debug::query::value::Value;
use crate::isa::{
    BusLanes, Cell, Cycle, Destination, Expression, Input, L1bmPort, Lanes, Length, Memory, Op, Source,
    SourceUsage,
};
use crate::number::ValueType;

pub fn build_input(
    context: &mut DatapathContext,
    expression: &Expression,
    source_index: usize,
    cycle: Cycle,
) -> BusValue {
    let (source, board, pe) =
        (&expression.sources[source_index], context.simulator.before_step(), context.pe());
    let lanes = split_lanes(BusLanes::from_length(source.get_length()));
    let (name, first_word, bus) = match source.input {
        Input::Region(region) => {
            let address = context.read_address(&region, cycle);
            // A word occupies the most significant bits of the bus.
            let shift = if region.length == Length::Word { address.0 % 2 * 32 } else { 0 };
            let bus = [0, 1].map(|index| {
                board.read_cell(region.get_cell(pe, address, index)) << shift & lanes[index].to_bit_mask()
            });
            let first_word = (region.get_cell(pe, address, 0), region.get_cell_lanes(address, Lanes::ALL));
            (region.memory.format_operand(region.length, address), Some(first_word), bus)
        }
        Input::Register(memory) => {
            let cells = [0, 1].map(|index| Cell::from_cycle(memory, pe, cycle, index));
            (format_register(memory), Some((cells[0], Lanes::ALL)), cells.map(|cell| board.read_cell(cell)))
        }
        Input::Fixed(fixed) => {
            let lane_bits = if let Op::Alu(op) = expression.op { op.precision.get_bit_width() } else { 64 };
            (fixed.get_name().to_owned(), None, [fixed.to_long_word(pe, lane_bits); 2])
        }
    };
    let signature = expression.get_source_signature(source_index);
    let is_full = context.detail == DatapathDetail::Full;
    let written_type =
        first_word.filter(|_| is_full || signature.value_type.is_none()).and_then(|(cell, lanes)| {
            context.inference.infer_written_type(cell, lanes, context.get_start_position())
        });
    let value_type = context
        .value_type
        .or(signature.value_type)
        .or(written_type)
        .or_else(|| expression.get_result_signature().type_hint)
        .unwrap_or(Value::infer_type_from_bits(bus[0]));
    let used_lanes = match signature.usage {
        // A register always fills the bus, but its low long word is usually padding.
        SourceUsage::Move if source.as_region().is_none() => BusLanes::HIGH_LONG_WORD,
        SourceUsage::Move => BusLanes::ALL,
        _ => signature.lanes,
    };
    // The zero padding of a word is used only if it lies in the same lane of `value_type`.
    let used_lanes = split_lanes(
        (used_lanes & BusLanes::from_length(source.get_length()))
            .widen_to_elements(value_type.get_lane_bits()),
    );
    let name =
        if source.negate || source.conversion.is_some() { source.format_with_modifiers(&name) } else { name };
    let mut input = BusValue::new(name, bus, lanes, used_lanes, value_type);
    let Some((cell, cell_lanes)) = first_word else { return input };
    input.is_valid = board.is_valid(cell);
    if is_full {
        let writer = find_writer(context, cell, cell_lanes);
        input.is_uninitialized = writer.is_none() && !context.debuggee().has_input_at(cell) && bus == [0; 2];
        input.origin = find_origin(context, source, cell, cycle, writer, input.is_uninitialized);
        let is_misread = |&written_type: &ValueType| {
            signature.value_type.is_some_and(|read_type| is_type_mismatch(written_type, read_type))
        };
        input.written_as = written_type
            .filter(is_misread)
            .filter(|_| bus[0] != 0 && signature.usage != SourceUsage::ShiftCount);
    }
    input
}

fn find_writer(context: &DatapathContext, cell: Cell, lanes: Lanes) -> Option<usize> {
    find_static_write(&context.view.start_replay(), cell, lanes, context.get_start_position())
        .map(|(statement, _)| statement)
}

fn find_origin(
    context: &DatapathContext,
    source: &Source,
    cell: Cell,
    cycle: Cycle,
    writer: Option<usize>,
    is_uninitialized: bool,
) -> Option<BusOrigin> {
    let debuggee = context.debuggee();
    if cell.memory.is_forwarding() {
        return Some(match writer {
            Some(statement) => BusOrigin::Forwarded { statement, cycle },
            None => BusOrigin::IdleUnit { producer: debuggee.find_producer(context.statement) },
        });
    }
    if let Some(region) = source.as_region().filter(|region| debuggee.is_computed(region, context.statement))
    {
        let cells = debuggee.get_address_cells(region, context.statement, context.pe(), cycle);
        let [base, t_offset] =
            cells.map(|cell| Some(context.simulator.before_step().read_cell(cell?) as i32));
        return Some(BusOrigin::ComputedAddress {
            address: region.get_address(cycle),
            base,
            t_offset,
            last_shifted_pe: region.madpe,
        });
    }
    if is_uninitialized {
        Some(BusOrigin::NeverWritten)
    } else {
        find_name(context.view, cell).map(BusOrigin::Named)
    }
}

/// The value that a down transfer reads from L1BM or the turnaround register for the focused PE.
pub fn build_transfer_input(
    context: &mut DatapathContext,
    expression: &Expression,
    cycle: Cycle,
) -> Option<BusValue> {
    let Op::Down(port) = &expression.op else { return None };
    let cells = [0, 1].map(|index| find_down_transfer_source(context, port, cycle, index));
    let first_cell = cells[0]?;
    let bus = cells.map(|cell| cell.map_or(0, |cell| context.simulator.before_step().read_cell(cell)));
    let value_type = context
        .value_type
        .or_else(|| {
            context.inference.infer_written_type(first_cell, Lanes::ALL, context.get_start_position())
        })
        .unwrap_or(Value::infer_type_from_bits(bus[0]));
    let lanes = split_lanes(expression.get_result_signature().lanes);
    let name = if port.address.is_some() {
        first_cell.format_operand(Lanes::ALL)
    } else {
        format_register(Memory::Turnaround)
    };
    let mut input = BusValue::new(name, bus, lanes, lanes, value_type);
    if context.detail == DatapathDetail::Full {
        let writer = find_writer(context, first_cell, Lanes::ALL);
        input.origin =
            Some(writer.map_or(BusOrigin::NeverWritten, |statement| BusOrigin::Sent { statement }));
        input.is_uninitialized = writer.is_none() && bus == [0; 2];
    }
    Some(input)
}

/// The source cell of the long word `long_word_index` of a down transfer's result. `None` if `port` does not
/// transfer that long word.
fn find_down_transfer_source(
    context: &DatapathContext,
    port: &L1bmPort,
    cycle: Cycle,
    long_word_index: usize,
) -> Option<Cell> {
    let pe = context.pe();
    match port.get_slot_address(cycle, port.get_down_slot(pe.get_peid()), long_word_index) {
        Some(address) => {
            (long_word_index < port.long_word_count()).then(|| Cell::new(Memory::L1bm, pe, address.0))
        }
        None => {
            let slot =
                context.debuggee().find_turnaround_port(context.statement).get_down_slot(pe.get_peid());
            Some(Cell::from_cycle(Memory::Turnaround, pe.with_id(slot), cycle, long_word_index as u32))
        }
    }
}

/// Builds the `BusValue` of an expression's result. `register` is the expression's forwarding register.
pub fn build_output(
    context: &DatapathContext,
    expression: &Expression,
    register: Memory,
    value_type: Option<ValueType>,
    cycle: Cycle,
) -> BusValue {
    let (preview, pe) = (context.simulator.preview(), context.pe());
    let bus = [0, 1].map(|index| preview.get_row(register, cycle, index)[pe.get_peid()]);
    let signature = expression.get_result_signature();
    let is_double_long = |destination: &Destination| {
        destination.as_region().is_some_and(|region| region.length == Length::DoubleLong)
    };
    let copies_both_long_words = matches!(expression.op, Op::Alu(_))
        && signature.value_type.is_none()
        && expression.destinations.iter().any(is_double_long);
    let used_lanes = split_lanes(if copies_both_long_words { BusLanes::ALL } else { signature.lanes });
    let value_type = value_type.unwrap_or(Value::infer_type_from_bits(bus[0]));
    BusValue {
        is_valid: preview.is_valid(register, pe, cycle),
        origin: expression
            .flush
            .map(|mask| BusOrigin::Flushed { mask, flags: context.read_flags(mask, cycle) }),
        ..BusValue::new(format_register(register), bus, [Lanes::ALL; 2], used_lanes, value_type)
    }
}

fn split_lanes(lanes: BusLanes) -> [Lanes; 2] {
    [0, 1].map(|index| lanes.get_long_word(index))
}

fn format_register(register: Memory) -> String {
    ["$", register.letters()].concat()
}
