//! Finds the source words of one word written by a transfer, a reduction or a matrix register read.

use super::collector::{DependencyCollector, DependencyKind};
use crate::debug::error::CommandResult;
use crate::debug::query::resolved_access::{AccessQuery, ResolvedAccess, resolve_dar_cursor, resolve_routes};
use crate::isa::{
    BusLanes, CHUNK_LONG_WORDS, Cell, DarLoad, Direction, Expression, L1bmPort, L2bmTransfer, Lanes, Level,
    MatrixPort, Memory, Multicast, Mv, PES_PER_L1B, Pe, Reduction, UpTransfer,
};
use crate::number::ValueType;
use crate::syntax::Location;
use itertools::Itertools;

pub(super) fn add_matrix_read(
    collector: &mut DependencyCollector,
    port: &MatrixPort,
    pe: Pe,
    lanes: BusLanes,
) {
    let (element_bits, elements_per_word) = (port.precision.get_bit_width(), port.precision.get_lane_count());
    for element in
        lanes.iter_elements(element_bits).filter(|index| index / elements_per_word < port.long_word_count())
    {
        let column = port.get_row_or_column(collector.cycle, element / elements_per_word);
        let row = elements_per_word * pe.get_coordinate(Level::Pe) + element % elements_per_word;
        let owner = pe.with_coordinate(Level::Pe, column / elements_per_word);
        let cell =
            Cell::new(port.side.to_memory(), owner, MatrixPort::get_physical_row(port.precision, row) as u32);
        collector.add_moved_cell(cell, Lanes::from_element(element_bits, column % elements_per_word));
    }
}

pub(super) fn add_down_transfer(
    collector: &mut DependencyCollector,
    port: &L1bmPort,
    pe: Pe,
    lanes: BusLanes,
) {
    for index in (0..2).filter(|&index| !lanes.get_long_word(index).is_empty()) {
        let cell = match port.get_slot_address(collector.cycle, port.get_down_slot(pe.get_peid()), index) {
            Some(address) if index < port.long_word_count() => Cell::new(Memory::L1bm, pe, address.0),
            Some(_) => continue,
            None => {
                let slot = collector
                    .replay
                    .debuggee()
                    .find_turnaround_port(collector.statement)
                    .get_down_slot(pe.get_peid());
                Cell::from_cycle(Memory::Turnaround, pe.with_id(slot), collector.cycle, index as u32)
            }
        };
        collector.add_moved_cell(cell, lanes.get_long_word(index));
    }
}

pub(super) fn add_up_transfer(
    collector: &mut DependencyCollector,
    expression: &Expression,
    transfer: &UpTransfer,
    write: &ResolvedAccess,
    lanes: Lanes,
) -> CommandResult<()> {
    let (port, cell) = (&transfer.port, write.cell);
    let sends_to_cell = |&(id, index): &(usize, usize)| match cell.memory {
        Memory::Turnaround => port.get_slot(id) == cell.pe.get_peid() && index == write.long_word_index,
        _ => port.get_slot_address(collector.cycle, port.get_up_slot(id), index) == Some(cell.get_address()),
    };
    let mut candidates = (0..PES_PER_L1B).cartesian_product(0..port.long_word_count());
    let Some((id, long_word_index)) = candidates.find(sends_to_cell) else { return Ok(()) };
    for mab in transfer.get_sender_mabs(id / 4) {
        let sender = cell.pe.with_id(4 * mab + id % 4);
        collector.add_result_inputs(expression, sender, BusLanes::from_long_word(long_word_index, lanes))?;
    }
    Ok(())
}

pub(super) fn add_l2bm_transfer(
    collector: &mut DependencyCollector,
    transfer: &L2bmTransfer,
    cell: Cell,
    lanes: Lanes,
) {
    let (cycle, offset) = (collector.cycle, cell.index % transfer.form.l1bm_stride);
    if transfer.form.down {
        let first = transfer.get_l2bm_address(cycle, cell.pe.get_coordinate(Level::L1b));
        return collector.add_moved_cell(Cell::new(Memory::L2bm, cell.pe, first.0 + offset), lanes);
    }
    for l1b in
        transfer.set.iter().filter(|&l1b| transfer.get_l2bm_address(cycle, l1b).0 + offset == cell.index)
    {
        let sender = cell.pe.with_coordinate(Level::L1b, l1b);
        let source = Cell::new(Memory::L1bm, sender, transfer.get_l1bm_address(cycle).0 + offset);
        add_reduced_cell(collector, source, lanes, transfer.reduction);
    }
}

pub(super) fn add_multicast(
    collector: &mut DependencyCollector,
    multicast: &Multicast,
    cell: Cell,
    lanes: Lanes,
) {
    if let Some(l1b) = multicast.get_sender(cell.pe.get_coordinate(Level::L1b)) {
        let index = multicast.from.0.wrapping_add(cell.index.wrapping_sub(multicast.to.0));
        collector
            .add_moved_cell(Cell::new(Memory::L1bm, cell.pe.with_coordinate(Level::L1b, l1b), index), lanes);
    }
}

pub(super) fn add_mv(
    collector: &mut DependencyCollector,
    mv: &Mv,
    cell: Cell,
    lanes: Lanes,
) -> CommandResult<()> {
    let offset = cell.index % CHUNK_LONG_WORDS;
    let first = Cell { index: cell.index - offset, ..cell };
    let location = Location::from_cell(cell, Lanes::ALL);
    let query =
        AccessQuery { statement: collector.statement, direction: Direction::Write, location: &location };
    let routes = resolve_routes(collector.replay, mv, query)?;
    let Some(route) = routes.iter().rfind(|route| route.to.first == first) else { return Ok(()) };
    for chunk in &route.from {
        add_reduced_cell(
            collector,
            Cell { index: chunk.first.index + offset, ..chunk.first },
            lanes,
            mv.reduction,
        );
    }
    for entry in route.from.iter().chain([&route.to]).filter_map(|chunk| chunk.dar) {
        collector.add_cell(entry, Lanes::LOW_WORD, DependencyKind::Address, Some(ValueType::UInt));
    }
    Ok(())
}

/// Adds the word of L2BM that `load` puts into `buffer_entry` of the DAR's buffer.
pub(super) fn add_dar_load(
    collector: &mut DependencyCollector,
    load: &DarLoad,
    buffer_entry: Cell,
) -> CommandResult<()> {
    let l2b = resolve_dar_cursor(collector.replay, collector.statement)?.l2b;
    let cell = Cell::new(
        Memory::L2bm,
        buffer_entry.pe.with_coordinate(Level::L2b, l2b),
        load.l2bm.0 + buffer_entry.index / 2,
    );
    let lanes = Lanes::from_element(32, buffer_entry.index as usize % 2);
    collector.add_cell(cell, lanes, DependencyKind::Operand, Some(ValueType::UInt));
    Ok(())
}

fn add_reduced_cell(
    collector: &mut DependencyCollector,
    cell: Cell,
    lanes: Lanes,
    reduction: Option<Reduction>,
) {
    let value_type = reduction.and_then(Reduction::get_value_type);
    let lanes = value_type.map_or(lanes, |value_type| lanes.widen_to_elements(value_type.get_lane_bits()));
    collector.add_cell(cell, lanes, DependencyKind::Operand, value_type);
}
