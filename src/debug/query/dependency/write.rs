//! Finds the dependencies of a write, dispatching on the kind of the writing statement and expression.

use super::collector::{CellDependency, DependencyCollector, DependencyKind};
use super::transfer::{
    add_dar_load, add_down_transfer, add_l2bm_transfer, add_matrix_read, add_multicast, add_mv,
    add_up_transfer,
};
use crate::debug::error::CommandResult;
use crate::debug::query::resolved_access::{ResolvedAccess, resolve_dar_move, resolve_flags};
use crate::debug::replay::replayer::Replay;
use crate::isa::{
    BusLanes, Cell, Destination, Expression, Instruction, Lanes, Length, Level, Mask, MauOp, Memory, Op,
    Output, Pe, Region, StatementKind,
};
use crate::number::ValueType;

/// The inputs from which `write` computes `lanes` of its cell. `write` belongs to `statement`.
pub fn find_dependencies(
    replay: &mut Replay,
    statement: usize,
    write: &ResolvedAccess,
    lanes: Lanes,
) -> CommandResult<Vec<CellDependency>> {
    let mut collector = DependencyCollector::new(replay, statement, write.cycle);
    match (write.expression, write.find_destination()) {
        (Some(expression), Some(destination)) => {
            add_destination(&mut collector, expression, destination, write, lanes)?
        }
        (Some(expression), None) => add_operation(&mut collector, expression, write, lanes)?,
        (None, _) => add_statement(&mut collector, write, lanes)?,
    }
    Ok(collector.dependencies)
}

/// The flags of the write mask that decide whether `lanes` of the cell are stored.
pub fn find_governing_flags(
    replay: &mut Replay,
    statement: usize,
    write: &ResolvedAccess,
    lanes: Lanes,
) -> Vec<CellDependency> {
    let mut collector = DependencyCollector::new(replay, statement, write.cycle);
    if let Some(destination) = write.find_destination() {
        add_write_mask(&mut collector, destination, write.cell.pe, get_written_bus_lanes(write, lanes));
    }
    collector.dependencies
}

/// The lanes of the result bus that `write` stores in `lanes` of its cell.
pub fn get_written_bus_lanes(write: &ResolvedAccess, lanes: Lanes) -> BusLanes {
    let lanes = match write.find_destination() {
        Some(destination @ Destination { output: Output::Base(..), .. }) => destination.get_bus_lanes(0),
        // A word at an odd address is the low word of its cell, but the high word of the bus.
        Some(Destination { output: Output::Region(Region { length: Length::Word, .. }), .. }) => {
            Lanes(lanes.0 | lanes.0 << 2) & Lanes::HIGH_WORD
        }
        _ => lanes,
    };
    BusLanes::from_long_word(write.long_word_index, lanes)
}

fn add_destination(
    collector: &mut DependencyCollector,
    expression: &Expression,
    destination: &Destination,
    write: &ResolvedAccess,
    lanes: Lanes,
) -> CommandResult<()> {
    let (pe, bus_lanes) = (write.cell.pe, get_written_bus_lanes(write, lanes));
    if let Output::Flags(_) = destination.output {
        if let Op::Mau(op) = &expression.op {
            let element_bits = op.precision.get_bit_width().min(op.get_result_precision().get_bit_width());
            add_matrix_rows(collector, op, pe, bus_lanes.iter_elements(element_bits));
        }
        collector.add_flag_inputs(expression, pe, lanes)?;
    } else {
        add_result(collector, expression, pe, bus_lanes)?;
    }
    add_write_mask(collector, destination, pe, bus_lanes);
    if let Some(region) = destination.as_region() {
        collector.add_address(region, pe);
    }
    Ok(())
}

/// Adds the dependencies of a write without a destination operand: an effect of the operation, or a
/// forwarding register.
fn add_operation(
    collector: &mut DependencyCollector,
    expression: &Expression,
    write: &ResolvedAccess,
    lanes: Lanes,
) -> CommandResult<()> {
    let cell = write.cell;
    match &expression.op {
        Op::Up(transfer) => add_up_transfer(collector, expression, transfer, write, lanes)?,
        Op::L2bm(transfer) => add_l2bm_transfer(collector, transfer, cell, lanes),
        Op::Multicast(multicast) => add_multicast(collector, multicast, cell, lanes),
        Op::DarLoad(load) => add_dar_load(collector, load, cell)?,
        Op::DarWrite => {
            let (buffer_entry, _) =
                resolve_dar_move(collector.replay, collector.statement, cell.pe, collector.cycle)?;
            let statement = &collector.replay.debuggee().program.statements()[collector.statement];
            // An `l2bmdars` on the same line refills the buffer first.
            match statement.as_instruction().and_then(Instruction::find_dar_load) {
                Some(load) => add_dar_load(collector, load, buffer_entry)?,
                None => collector.add_moved_cell(buffer_entry, lanes),
            }
        }
        _ => add_result(collector, expression, cell.pe, get_written_bus_lanes(write, lanes))?,
    }
    Ok(())
}

/// Adds the dependencies of a write by an MV statement, a `d set` or an implicit effect of a step.
fn add_statement(
    collector: &mut DependencyCollector,
    write: &ResolvedAccess,
    lanes: Lanes,
) -> CommandResult<()> {
    let (cell, bus_lanes) = (write.cell, get_written_bus_lanes(write, lanes));
    match (&collector.replay.debuggee().program.statements()[collector.statement].kind, cell.memory) {
        (StatementKind::Mv(mv), _) => add_mv(collector, mv, cell, lanes)?,
        (StatementKind::Instruction(_), Memory::Turnaround) => {
            collector.add_moved_cell(Cell::from_cycle(Memory::Lbf, cell.pe, write.cycle, 0), lanes);
        }
        (StatementKind::Instruction(instruction), Memory::Lbf) => {
            add_down_transfer(collector, &instruction.get_implicit_down_transfer(), cell.pe, bus_lanes);
        }
        (StatementKind::Instruction(instruction), Memory::Mreadf) => {
            add_matrix_read(collector, &instruction.get_implicit_matrix_read(), cell.pe, bus_lanes);
        }
        _ => {}
    }
    Ok(())
}

fn add_write_mask(collector: &mut DependencyCollector, destination: &Destination, pe: Pe, lanes: BusLanes) {
    let Some(mask) = destination.mask else { return };
    match destination.output {
        Output::Flags(_) => collector.add_mask(Mask { double_long: false, ..mask }, pe, lanes),
        // The low long word of T is stored if any flag is set.
        Output::T if lanes.overlaps(BusLanes::LOW_LONG_WORD) && !mask.double_long => {
            collector.add_mask(mask, pe, BusLanes::HIGH_LONG_WORD);
        }
        _ => collector.add_mask(mask, pe, lanes),
    }
}

/// Adds the dependencies of `lanes` of a unit's output, after its zero flush.
fn add_result(
    collector: &mut DependencyCollector,
    expression: &Expression,
    pe: Pe,
    mut lanes: BusLanes,
) -> CommandResult<()> {
    if let Some(mask) = expression.flush {
        collector.add_mask(mask, pe, lanes);
        let flags = resolve_flags(collector.replay, collector.statement, mask, pe, collector.cycle)?;
        let [high, low] =
            [0, 1].map(|index| BusLanes::from_long_word(index, mask.get_enabled_lanes(flags, index)));
        lanes = lanes & (high | low);
    }
    match &expression.op {
        Op::MatrixRead(port) => add_matrix_read(collector, port, pe, lanes),
        Op::Down(port) => add_down_transfer(collector, port, pe, lanes),
        Op::Mau(op) => {
            add_matrix_rows(collector, op, pe, lanes.iter_elements(op.get_result_precision().get_bit_width()))
        }
        _ => {}
    }
    collector.add_result_inputs(expression, pe, lanes)
}

/// Adds the rows of the matrix register that a matrix form multiplies for `elements` of its result.
fn add_matrix_rows(
    collector: &mut DependencyCollector,
    op: &MauOp,
    pe: Pe,
    elements: impl Iterator<Item = usize>,
) {
    let pe_position = pe.get_coordinate(Level::Pe);
    let Some((register, _)) = op.matrix.filter(|_| op.is_multiplying_pe(pe_position)) else { return };
    let read_as = Some(ValueType::from_block_precision(op.precision));
    for element in elements.filter(|&element| element < op.precision.get_lane_count()) {
        let row = op.get_matrix_row(pe_position, element) as u32;
        for owner in (0..4).map(|position| pe.with_coordinate(Level::Pe, position)) {
            let cell = Cell::new(register.to_memory(), owner, row);
            collector.add_cell(cell, op.get_matrix_lanes(), DependencyKind::Operand, read_as);
        }
    }
}
