//! The run-time reads and writes of a statement: its static accesses, resolved with the mask flags, T
//! entries, base registers and DAR entries of the run.

use super::board_source::BoardSource;
use crate::debug::error::CommandResult;
use crate::debug::program::debuggee::Debuggee;
use crate::isa::{
    Access, Address, CHUNK_LONG_WORDS, Cell, ChunkRoute, Cycle, DebugTarget, Destination, Direction,
    Expression, Instruction, L1bmPort, Lanes, Length, Level, Mask, Memory, Mv, Op, OperandId, Pe, Region,
    Set, Source, Statement, StatementKind,
};
use crate::sim::DarCursor;
use crate::source::Span;
use crate::syntax::Location;
use itertools::Itertools;
use smallvec::SmallVec;
use std::ops::Range;

/// One read or write of a cell.
#[derive(Clone, Copy, Debug)]
pub struct ResolvedAccess<'a> {
    pub cycle: Cycle,
    pub cell: Cell,
    /// The lanes that are read or stored.
    pub lanes: Lanes,
    /// The lanes that a write mask prevents from being stored.
    pub masked: Lanes,
    /// The expression that performs the access. `None` for MV and `d set`.
    pub expression: Option<&'a Expression>,
    /// The index of `expression` on its line.
    pub expression_index: usize,
    /// The accessing operand. `None` for MV, `d set` and implicit writes of forwarding or turnaround
    /// registers.
    pub operand: Option<OperandId>,
    /// The source span of the operand, for messages.
    pub span: Span,
    /// The bus long word that corresponds to `cell`: 0 for the high long word, 1 for the low long word.
    pub long_word_index: usize,
}

/// Selects the accesses of one statement in one direction that overlap a location.
#[derive(Clone, Copy)]
pub struct AccessQuery<'l> {
    pub statement: usize,
    pub direction: Direction,
    pub location: &'l Location,
}

impl<'a> ResolvedAccess<'a> {
    /// An unmasked write of a forwarding or turnaround register, which no operand names.
    pub fn from_register_write(cell: Cell, instruction: &'a Instruction) -> ResolvedAccess<'a> {
        let producer = instruction.expressions.iter().find_position(|expression| match cell.memory {
            Memory::Turnaround => matches!(expression.op, Op::Up(_)),
            register => expression.op.get_forwarding_register() == Some(register),
        });
        ResolvedAccess {
            cycle: Cycle::new(cell.index as usize / 2),
            cell,
            lanes: Lanes::ALL,
            masked: Lanes::NONE,
            expression: producer.map(|(_, expression)| expression),
            expression_index: producer.map_or(0, |(index, _)| index),
            operand: None,
            span: Span::default(),
            long_word_index: cell.index as usize % 2,
        }
    }

    /// The lanes that would be accessed without a mask.
    pub fn get_addressed_lanes(&self) -> Lanes {
        self.lanes | self.masked
    }

    /// The index of the source operand that makes this access.
    pub fn find_source_index(&self) -> Option<usize> {
        match self.operand? {
            OperandId::Source(index) => Some(index.into()),
            _ => None,
        }
    }

    pub fn find_destination(&self) -> Option<&'a Destination> {
        match self.operand? {
            OperandId::Destination(index) => self.expression?.destinations.get(usize::from(index)),
            _ => None,
        }
    }

    /// Returns the `Region` of the operand. `None` unless the operand is in a GRF or an LM.
    pub fn find_region(&self) -> Option<Region> {
        let source = self.find_source_index().and_then(|index| self.expression?.sources.get(index));
        let region =
            source.and_then(Source::as_region).or(self.find_destination().and_then(Destination::as_region));
        region.copied().filter(|region| region.memory == self.cell.memory)
    }
}

/// The index range of the elements of `set` that may overlap `location`. It avoids a linear scan of a large
/// loaded file.
fn find_overlapping_elements(set: &Set, location: &Location) -> Range<u32> {
    let DebugTarget { memory, length, address, .. } = set.target;
    let count = set.payload.len().div_ceil(length.long_word_count()) as u32;
    let is_contiguous = memory.is_word_addressed() || !memory.is_per_cycle() && length == Length::Long;
    if !is_contiguous || set.target.get_label_address(count) > memory.address_count().into() {
        return 0..count;
    }
    let stride = if memory.is_word_addressed() { length.word_count() } else { 1 };
    let [start, end] =
        [location.addresses.start, location.addresses.end].map(|bound| bound.saturating_sub(address.0));
    start / stride..end.div_ceil(stride).min(count)
}

/// Whether static analysis permits the access that `query` describes.
pub fn may_access(debuggee: &Debuggee, query: AccessQuery) -> bool {
    let AccessQuery { statement, direction, location } = query;
    match &debuggee.program.statements()[statement].kind {
        StatementKind::Instruction(instruction) => {
            let mut is_possible = writes_register(instruction, query);
            instruction.visit_accesses(|access| {
                is_possible |= match_access(access, query).is_some_and(|access| {
                    Cycle::ALL.iter().any(|&cycle| may_overlap(debuggee, query, &access, cycle))
                });
            });
            is_possible
        }
        StatementKind::Mv(mv) => {
            let (endpoint, operand) = mv.get_endpoint(direction);
            let reads_dar = direction == Direction::Read && (mv.from.indirect || mv.to.indirect);
            match location.memory {
                Memory::Dar => reads_dar,
                memory if memory != endpoint.memory => false,
                _ => {
                    operand.indirect
                        || overlaps_range(location, operand.address, endpoint.get_extent(mv.size))
                }
            }
        }
        StatementKind::Set(set) => direction == Direction::Write && set.target.memory == location.memory,
        _ => false,
    }
}

/// The accesses that match `query` in `units`. `units` has the first PE of each unit that owns the memory.
pub fn resolve_accesses<'a>(
    source: &mut impl BoardSource<'a>,
    query: AccessQuery,
    units: &[Pe],
) -> CommandResult<Vec<ResolvedAccess<'a>>> {
    let statement = &source.debuggee().program.statements()[query.statement];
    let mut resolver = AccessResolver { source, query, units, accesses: Vec::new() };
    match &statement.kind {
        StatementKind::Instruction(instruction) => resolver.add_instruction(instruction)?,
        StatementKind::Mv(mv) => resolver.add_mv(mv, statement.span)?,
        StatementKind::Set(set) => resolver.add_set(set, statement.span),
        _ => {}
    }
    Ok(resolver.accesses)
}

/// The accesses that overlap `lanes` of `cell`, in execution order.
pub fn resolve_cell_accesses<'a>(
    source: &mut impl BoardSource<'a>,
    statement: usize,
    direction: Direction,
    cell: Cell,
    lanes: Lanes,
) -> CommandResult<Vec<ResolvedAccess<'a>>> {
    let location = Location::from_cell(cell, Lanes::ALL);
    let mut accesses =
        resolve_accesses(source, AccessQuery { statement, direction, location: &location }, &[cell.pe])?;
    accesses.retain(|access| access.get_addressed_lanes().overlaps(lanes));
    // If two expressions write L1BM in one cycle, the write of the L2BM expression takes effect last.
    accesses
        .sort_by_key(|access| (access.cycle, access.expression.map(|expression| expression.op.get_unit())));
    Ok(accesses)
}

/// The accesses of all cycles of `statement` in the units that contain `pe`, grouped by memory in source
/// order, with the forwarding registers last.
pub fn resolve_statement_accesses<'a>(
    source: &mut impl BoardSource<'a>,
    statement: usize,
    direction: Direction,
    pe: Pe,
) -> CommandResult<Vec<ResolvedAccess<'a>>> {
    let mut accesses = Vec::new();
    for memory in list_memories(&source.debuggee().program.statements()[statement], direction) {
        let query = AccessQuery { statement, direction, location: &Location::from_memory(memory) };
        accesses.append(&mut resolve_accesses(source, query, &[pe.get_first_in_unit(memory.owner())])?);
    }
    Ok(accesses)
}

fn list_memories(statement: &Statement, direction: Direction) -> SmallVec<Memory, 8> {
    let mut memories = SmallVec::new();
    let mut add_memory = |memory| {
        if !memories.contains(&memory) {
            memories.push(memory);
        }
    };
    match &statement.kind {
        StatementKind::Instruction(instruction) => {
            instruction.visit_accesses(|access| {
                if access.direction == direction {
                    add_memory(access.memory);
                }
            });
            if direction == Direction::Write {
                let expressions = instruction.expressions.iter();
                expressions
                    .filter_map(|expression| expression.op.get_forwarding_register())
                    .for_each(add_memory);
            }
        }
        StatementKind::Mv(mv) => add_memory(mv.get_endpoint(direction).0.memory),
        StatementKind::Set(set) => add_memory(set.target.memory),
        _ => {}
    }
    memories
}

/// The routes of `mv` that may access the query's location.
pub fn resolve_routes<'a>(
    source: &mut impl BoardSource<'a>,
    mv: &Mv,
    AccessQuery { statement, direction, location }: AccessQuery,
) -> CommandResult<Vec<ChunkRoute>> {
    let board =
        if mv.from.indirect || mv.to.indirect { Some(source.compute_board_before(statement)?) } else { None };
    let read_entry = |entry| board.map_or(0, |board| board.read_cell(entry));
    let endpoint = mv.get_endpoint(direction);
    // Any route can read the DAR, so a DAR query is not filtered by address.
    let addresses =
        if location.memory == endpoint.0.memory { location.addresses.clone() } else { 0..u32::MAX };
    Ok(mv.iter_routes_near(endpoint, addresses, read_entry).collect())
}

/// The flags of `mask` in one PE and cycle.
pub fn resolve_flags<'a>(
    source: &mut impl BoardSource<'a>,
    statement: usize,
    mask: Mask,
    pe: Pe,
    cycle: Cycle,
) -> CommandResult<Lanes> {
    Ok(match mask.get_constant_flag(cycle) {
        Some(true) => Lanes::ALL,
        Some(false) => Lanes::NONE,
        None => {
            Lanes::from_nonzero_bits(source.read_cell(statement, Cell::from_flags(pe, mask.entry, cycle))?)
        }
    })
}

/// The physical address of `region` in one PE and cycle.
pub fn resolve_address<'a>(
    source: &mut impl BoardSource<'a>,
    statement: usize,
    region: &Region,
    pe: Pe,
    cycle: Cycle,
) -> CommandResult<Address> {
    let [base_cell, t_cell] = source.debuggee().get_address_cells(region, statement, pe, cycle);
    let mut read_offset = |cell: Option<Cell>| cell.map_or(Ok(0), |cell| source.read_cell(statement, cell));
    Ok(region.get_effective_address(cycle, pe, read_offset(base_cell)?, read_offset(t_cell)?))
}

/// The buffer entry that `l2bmdarw` reads in `cycle`, and the DAR entry that it writes.
pub fn resolve_dar_move<'a>(
    source: &mut impl BoardSource<'a>,
    statement: usize,
    pe: Pe,
    cycle: Cycle,
) -> CommandResult<(Cell, Cell)> {
    let cursor = resolve_dar_cursor(source, statement)?;
    let get_cell = |memory, first: Address| Cell::new(memory, pe, first.0 + cycle.as_u32());
    Ok((get_cell(Memory::DarBuffer, cursor.buffer), get_cell(Memory::Dar, cursor.dar)))
}

pub fn resolve_dar_cursor<'a>(
    source: &mut impl BoardSource<'a>,
    statement: usize,
) -> CommandResult<DarCursor> {
    let (earlier, rest) = source.debuggee().program.statements().split_at(statement);
    let instruction = rest[0].as_instruction().unwrap_or(const { &Instruction::EMPTY });
    Ok(source.compute_board_before(statement)?.dar_cursor(instruction, earlier))
}

/// Whether `location` shares an address with the `count` addresses from `start`, which may wrap.
fn overlaps_range(location: &Location, start: Address, count: u32) -> bool {
    let address_mask = location.memory.address_count() - 1;
    let starts_in_range = (location.addresses.start.wrapping_sub(start.0) & address_mask) < count;
    let contains_start =
        (start.0.wrapping_sub(location.addresses.start) & address_mask) < location.addresses.len() as u32;
    starts_in_range || contains_start
}

fn may_overlap(debuggee: &Debuggee, query: AccessQuery, access: &Access, cycle: Cycle) -> bool {
    access.memory.is_per_cycle()
        || access.region.is_some_and(|region| debuggee.is_computed(&region, query.statement))
        || overlaps_range(query.location, access.addresses[cycle.index()], access.count * access.gap)
}

/// Returns `access` if it has the memory and direction of `query`. Any LM access also matches a read query
/// for that LM's base register.
fn match_access(access: Access, query: AccessQuery) -> Option<Access> {
    let memory = query.location.memory;
    if query.direction == Direction::Read && access.memory.get_base_register() == Some(memory) {
        return Some(Access {
            operand: access.operand,
            ..Access::from_whole_memory(Direction::Read, memory, access.span)
        });
    }
    (access.direction == query.direction && access.memory == memory).then_some(access)
}

/// Whether the instruction implicitly writes the forwarding or turnaround register of `query`.
fn writes_register(instruction: &Instruction, query: AccessQuery) -> bool {
    query.direction == Direction::Write && instruction.writes_register(query.location.memory)
}

/// Whether a transfer through `port` uses the long word `long_word_index` of the turnaround entry of `pe`.
fn uses_turnaround_entry(port: L1bmPort, pe: Pe, long_word_index: usize) -> bool {
    long_word_index < port.long_word_count() && port.find_first_pe_in_slot(pe.get_peid()).is_some()
}

struct AccessResolver<'a, 'q, S> {
    source: &'q mut S,
    query: AccessQuery<'q>,
    units: &'q [Pe],
    accesses: Vec<ResolvedAccess<'a>>,
}

impl<'a, S: BoardSource<'a>> AccessResolver<'a, '_, S> {
    /// Adds the part of `access` that lies in the location of the query.
    fn add_access(&mut self, access: ResolvedAccess<'a>) {
        let selected = self.query.location.get_overlapping_lanes(access.cell);
        if selected.overlaps(access.get_addressed_lanes()) {
            self.accesses.push(ResolvedAccess {
                lanes: access.lanes & selected,
                masked: access.masked & selected,
                ..access
            });
        }
    }

    /// Adds an access of a statement that takes zero cycles.
    fn add_untimed_access(&mut self, cell: Cell, lanes: Lanes, span: Span) {
        self.add_access(ResolvedAccess {
            cycle: Cycle::FIRST,
            cell,
            lanes,
            masked: Lanes::NONE,
            expression: None,
            expression_index: 0,
            operand: None,
            span,
            long_word_index: 0,
        });
    }

    fn add_set(&mut self, set: &Set, span: Span) {
        if !may_access(self.source.debuggee(), self.query) {
            return;
        }
        let scope = set.target.scope.truncate_to(set.target.memory.owner());
        for &pe in self.units.iter().filter(|&&pe| scope.contains(pe)) {
            for index in find_overlapping_elements(set, self.query.location) {
                for (cell, lanes) in set.target.get_cells(pe, index) {
                    self.add_untimed_access(cell, lanes, span);
                }
            }
        }
    }

    fn add_mv(&mut self, mv: &Mv, span: Span) -> CommandResult<()> {
        if !may_access(self.source.debuggee(), self.query) {
            return Ok(());
        }
        let is_read = self.query.direction == Direction::Read;
        for route in resolve_routes(self.source, mv, self.query)? {
            for entry in route.from.iter().chain([&route.to]).filter_map(|chunk| chunk.dar) {
                if is_read && self.units.contains(&entry.pe) {
                    self.add_untimed_access(entry, Lanes::ALL, span);
                }
            }
            let chunks = if is_read { &route.from[..] } else { std::slice::from_ref(&route.to) };
            for first in chunks.iter().map(|chunk| chunk.first) {
                if self.units.contains(&first.pe)
                    && overlaps_range(self.query.location, first.get_address(), CHUNK_LONG_WORDS)
                {
                    for index in first.index..first.index + CHUNK_LONG_WORDS {
                        self.add_untimed_access(Cell { index, ..first }, Lanes::ALL, span);
                    }
                }
            }
        }
        Ok(())
    }

    fn add_instruction(&mut self, instruction: &'a Instruction) -> CommandResult<()> {
        if writes_register(instruction, self.query) {
            self.add_register_writes(instruction);
        }
        if self.query.location.memory == Memory::Turnaround && self.query.direction == Direction::Write {
            return Ok(());
        }
        for (expression_index, expression) in instruction.expressions.iter().enumerate() {
            let mut result = Ok(());
            expression.visit_accesses(|access| {
                if let Some(access) = match_access(access, self.query)
                    && result.is_ok()
                {
                    result = self.add_operand(expression, expression_index, &access);
                }
            });
            result?;
        }
        Ok(())
    }

    fn add_register_writes(&mut self, instruction: &'a Instruction) {
        let memory = self.query.location.memory;
        let port =
            instruction.find_up_transfer().map_or(L1bmPort::DEFAULT_TURNAROUND, |transfer| transfer.port);
        for (&pe, long_word_index) in self.units.iter().flat_map(|pe| [(pe, 0), (pe, 1)]) {
            if memory != Memory::Turnaround || uses_turnaround_entry(port, pe, long_word_index) {
                for cycle in Cycle::ALL {
                    let cell = Cell::from_cycle(memory, pe, cycle, long_word_index as u32);
                    self.add_access(ResolvedAccess::from_register_write(cell, instruction));
                }
            }
        }
    }

    fn add_operand(
        &mut self,
        expression: &'a Expression,
        expression_index: usize,
        access: &Access,
    ) -> CommandResult<()> {
        let debuggee = self.source.debuggee();
        // A write mask on a flags destination changes the stored flags, and not which lanes are stored.
        let destination = match (access.direction, access.operand) {
            (Direction::Write, OperandId::Destination(index)) if access.memory != Memory::Mask => {
                Some(&expression.destinations[usize::from(index)])
            }
            _ => None,
        };
        let turnaround_port = (access.memory == Memory::Turnaround)
            .then(|| debuggee.find_turnaround_port(self.query.statement));
        let operand = OperandAccess { expression, expression_index, access, destination, turnaround_port };
        for cycle in Cycle::ALL {
            if may_overlap(debuggee, self.query, access, cycle) {
                for &pe in
                    self.units.iter().filter(|pe| access.l1bs >> pe.get_coordinate(Level::L1b) & 1 == 1)
                {
                    self.add_operand_cells(&operand, pe, cycle)?;
                }
            }
        }
        Ok(())
    }

    fn add_operand_cells(
        &mut self,
        operand: &OperandAccess<'a, '_>,
        pe: Pe,
        cycle: Cycle,
    ) -> CommandResult<()> {
        let OperandAccess { expression, expression_index, access, destination, turnaround_port } = *operand;
        let (statement, memory) = (self.query.statement, access.memory);
        let flags = match destination.and_then(|destination| destination.mask) {
            Some(mask) => resolve_flags(self.source, statement, mask, pe, cycle)?,
            None => Lanes::ALL,
        };
        // `create_access` returns bus lanes; `map_lanes` converts bus lanes to cell lanes.
        let create_access = |cell, long_word_index| {
            let (selected, stored) = destination.map_or((Lanes::ALL, Lanes::ALL), |destination| {
                (
                    destination.get_bus_lanes(long_word_index),
                    destination.get_stored_lanes(flags, long_word_index),
                )
            });
            ResolvedAccess {
                cycle,
                cell,
                lanes: stored,
                masked: selected & !stored,
                expression: Some(expression),
                expression_index,
                operand: Some(access.operand),
                span: access.span,
                long_word_index,
            }
        };
        let map_lanes = |access: ResolvedAccess<'a>, to_cell_lanes: &dyn Fn(Lanes) -> Lanes| ResolvedAccess {
            lanes: to_cell_lanes(access.lanes),
            masked: to_cell_lanes(access.masked),
            ..access
        };
        match (access.region, memory) {
            (Some(region), _) => {
                let address = resolve_address(self.source, statement, &region, pe, cycle)?;
                for index in 0..region.length.long_word_count() {
                    let access = create_access(region.get_cell(pe, address, index), index);
                    self.add_access(map_lanes(access, &|lanes| region.get_cell_lanes(address, lanes)));
                }
            }
            (_, Memory::Lm0Base | Memory::Lm1Base) => {
                let access = create_access(Cell::new(memory, pe, 0), 0);
                self.add_access(map_lanes(access, &|lanes| {
                    if lanes.is_empty() { lanes } else { Lanes::ALL }
                }));
            }
            (_, Memory::Mask) => {
                self.add_access(create_access(Cell::from_flags(pe, access.addresses[0].0 as u8, cycle), 0));
            }
            (_, Memory::Dar | Memory::DarBuffer) if expression.op == Op::DarWrite => {
                let (buffer_entry, dar_entry) = resolve_dar_move(self.source, statement, pe, cycle)?;
                self.add_access(create_access(
                    if memory == Memory::Dar { dar_entry } else { buffer_entry },
                    0,
                ));
            }
            _ if memory.is_per_cycle() => {
                for index in (0..2).filter(|&index| {
                    turnaround_port.is_none_or(|port| uses_turnaround_entry(port, pe, index))
                }) {
                    self.add_access(create_access(Cell::from_cycle(memory, pe, cycle, index as u32), index));
                }
            }
            _ => {
                for (index, address) in access.iter_addresses(cycle).enumerate() {
                    self.add_access(create_access(Cell::new(memory, pe, address.0), index));
                }
            }
        }
        Ok(())
    }
}

/// The fields that all resolved accesses of one operand share.
#[derive(Clone, Copy)]
struct OperandAccess<'a, 'b> {
    expression: &'a Expression,
    expression_index: usize,
    access: &'b Access,
    destination: Option<&'a Destination>,
    turnaround_port: Option<L1bmPort>,
}
