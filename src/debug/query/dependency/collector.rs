//! `DependencyCollector`: resolves reads of operands, masks and address registers to cells.

use crate::debug::error::CommandResult;
use crate::debug::query::resolved_access::resolve_address;
use crate::debug::replay::replayer::Replay;
use crate::isa::{
    BusLanes, Cell, Cycle, Expression, Input, Lanes, Level, Mask, Pe, Region, Source, SourceRead, SourceUsage,
};
use crate::number::ValueType;
use smallvec::SmallVec;

/// The `lanes` of `cell` that a statement reads, in the state before that statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CellDependency {
    pub cell: Cell,
    pub lanes: Lanes,
    pub role: DependencyKind,
    /// The type in which the statement reads the bits; `Hex` for a bitwise operation, `None` for a move.
    pub read_as: Option<ValueType>,
}

/// The role of a dependency. Variants are in display order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DependencyKind {
    Operand,
    /// Mask flags that enabled or blocked the write.
    Flag,
    /// A T entry, base register or DAR entry that selected the address.
    Address,
}

/// The dependencies of one cycle of one statement, merged by cell.
pub(super) struct DependencyCollector<'r, 'a> {
    pub replay: &'r mut Replay<'a>,
    pub statement: usize,
    pub cycle: Cycle,
    pub dependencies: Vec<CellDependency>,
}

impl<'r, 'a> DependencyCollector<'r, 'a> {
    pub fn new(replay: &'r mut Replay<'a>, statement: usize, cycle: Cycle) -> DependencyCollector<'r, 'a> {
        DependencyCollector { replay, statement, cycle, dependencies: Vec::new() }
    }

    pub fn add_cell(&mut self, cell: Cell, lanes: Lanes, role: DependencyKind, read_as: Option<ValueType>) {
        if lanes.is_empty() {
            return;
        }
        match self.dependencies.iter_mut().find(|known| known.cell == cell && known.role == role) {
            Some(known) => known.lanes = known.lanes | lanes,
            None => self.dependencies.push(CellDependency { cell, lanes, role, read_as }),
        }
    }

    pub fn add_moved_cell(&mut self, cell: Cell, lanes: Lanes) {
        self.add_cell(cell, lanes, DependencyKind::Operand, None);
    }

    /// Adds the sources from which `expression` computes `result_lanes` in `pe`.
    pub fn add_result_inputs(
        &mut self,
        expression: &Expression,
        pe: Pe,
        result_lanes: BusLanes,
    ) -> CommandResult<()> {
        let mut reads = SmallVec::<SourceRead, 8>::new();
        expression.visit_result_inputs(result_lanes, pe.get_coordinate(Level::Pe), |read| reads.push(read));
        reads.into_iter().try_for_each(|read| self.add_source_read(expression, pe, read))
    }

    /// Adds the sources from which `expression` computes `flags` in `pe`.
    pub fn add_flag_inputs(&mut self, expression: &Expression, pe: Pe, flags: Lanes) -> CommandResult<()> {
        let mut reads = SmallVec::<SourceRead, 8>::new();
        expression.visit_flag_inputs(flags, pe.get_coordinate(Level::Pe), |read| reads.push(read));
        reads.into_iter().try_for_each(|read| self.add_source_read(expression, pe, read))
    }

    fn add_source_read(&mut self, expression: &Expression, pe: Pe, read: SourceRead) -> CommandResult<()> {
        let source = &expression.sources[read.source_index];
        let signature = expression.get_source_signature(read.source_index);
        let read_as = match signature.usage {
            _ if read.is_moved => None,
            SourceUsage::Bitwise if expression.op.get_forwarding_register().is_some() => Some(ValueType::Hex),
            SourceUsage::ShiftCount => Some(ValueType::Short),
            _ => signature.value_type,
        };
        let pe = pe.with_coordinate(Level::Pe, read.pe_position);
        for (cell, lanes) in locate_source(self.replay, self.statement, self.cycle, source, pe, read.lanes)? {
            self.add_cell(cell, lanes, DependencyKind::Operand, read_as);
        }
        if let Some(region) = source.as_region() {
            self.add_address(region, pe);
        }
        Ok(())
    }

    /// Adds the flags of `mask` that enable or block `lanes` of the bus.
    pub fn add_mask(&mut self, mask: Mask, pe: Pe, lanes: BusLanes) {
        if !mask.is_variable() {
            return;
        }
        for flag in (0..4).map(|index| Lanes::from_element(16, index)) {
            let is_governed = (0..2).any(|index| {
                let governed =
                    mask.get_enabled_lanes(flag, index) & !mask.get_enabled_lanes(Lanes::NONE, index);
                governed.overlaps(lanes.get_long_word(index))
            });
            if is_governed {
                self.add_cell(Cell::from_flags(pe, mask.entry, self.cycle), flag, DependencyKind::Flag, None);
            }
        }
    }

    /// Adds the registers that offset the address of `region`.
    pub fn add_address(&mut self, region: &Region, pe: Pe) {
        let [base, t_entry] =
            self.replay.debuggee().get_address_cells(region, self.statement, pe, self.cycle);
        if let Some(base) = base {
            self.add_cell(base, Lanes::ALL, DependencyKind::Address, Some(ValueType::Long));
        }
        if let Some(t_entry) = t_entry {
            self.add_cell(t_entry, Lanes::LOW_WORD, DependencyKind::Address, Some(ValueType::Int));
        }
    }
}

/// The cells and lanes that supply `bus_lanes` of `source` in one PE and cycle. Empty for a fixed input.
pub fn locate_source(
    replay: &mut Replay,
    statement: usize,
    cycle: Cycle,
    source: &Source,
    pe: Pe,
    bus_lanes: BusLanes,
) -> CommandResult<SmallVec<(Cell, Lanes), 2>> {
    let mut cells = SmallVec::new();
    for index in 0..source.get_length().long_word_count() {
        let lanes = bus_lanes.get_long_word(index) & source.get_length().get_bus_lanes(index);
        match &source.input {
            _ if lanes.is_empty() => {}
            Input::Region(region) => {
                let address = resolve_address(replay, statement, region, pe, cycle)?;
                cells.push((region.get_cell(pe, address, index), region.get_cell_lanes(address, lanes)));
            }
            Input::Register(memory) => {
                cells.push((Cell::from_cycle(*memory, pe, cycle, index as u32), lanes))
            }
            Input::Fixed(_) => {}
        }
    }
    Ok(cells)
}
