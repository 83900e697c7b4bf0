//! Translates each statement into the reads and writes of its nodes.

use super::node::{Addressing, Definition, DefinitionId, DefinitionRole, NodeId, NodeKind, Origin, UseRole};
use super::operation::OperationContext;
use super::tables::{GraphTables, create_definition};
use super::word_range::{BusWords, ResultParts, WordRange};
use crate::isa::{
    Access, Cycle, Destination, Direction, Expression, Gather, Input, Instruction, L1bmPort, Lanes, Level,
    Mask, Memory, Mv, Op, Output, Pe, Program, Region, Scope, Set, Source, Statement, StatementKind,
    UpTransfer,
};
use crate::source::Span;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

/// The ranges of a GRF or LM that the PEs access in one cycle.
type AddressedRanges = SmallVec<(WordRange, Addressing), 2>;

pub(super) fn build_tables(program: &Program) -> GraphTables {
    let mut builder = GraphBuilder {
        tables: GraphTables::default(),
        turnaround_port: L1bmPort::DEFAULT_TURNAROUND,
        follows_dar_load: false,
        host_waits: find_host_waits(program),
    };
    for (index, statement) in (0..).zip(program.statements()) {
        builder.tables.statement = index;
        builder.add_statement(statement);
    }
    builder.tables
}

/// The indices of the statements that wait for a tag that no MV statement has raised.
fn find_host_waits(program: &Program) -> Vec<u32> {
    let (mut raised_tags, mut host_waits) = (FxHashSet::default(), Vec::new());
    for (index, statement) in (0..).zip(program.statements()) {
        if let StatementKind::Mv(mv) = &statement.kind {
            raised_tags.extend(mv.tag);
        } else if statement.get_wait_tag().is_some_and(|tag| !raised_tags.remove(&tag)) {
            host_waits.push(index);
        }
    }
    host_waits
}

struct GraphBuilder {
    tables: GraphTables,
    /// The port of the transfer that last wrote `$lbi`.
    turnaround_port: L1bmPort,
    follows_dar_load: bool,
    /// The statements at which the host may read and write PDM, in ascending order.
    host_waits: Vec<u32>,
}

impl GraphBuilder {
    fn add_statement(&mut self, statement: &Statement) {
        match &statement.kind {
            StatementKind::Instruction(instruction) => self.add_instruction(statement, instruction),
            StatementKind::Mv(mv) => self.add_mv(mv),
            StatementKind::Set(set) => self.add_set(set),
            StatementKind::Get(get) => {
                let (target, dump_type) =
                    (get.target, get.dump_type.map(|kind| (kind.precision, kind.block)));
                let key = (target.memory, target.length, target.address, target.scope, dump_type, get.count);
                let operation = self.tables.operations.intern_opaque((NodeKind::Get, key));
                let node = self.tables.add_node(NodeKind::Get, operation);
                self.tables.read_operation_range(node, Cycle::FIRST, WordRange::from_get(get), 0);
            }
            StatementKind::Invalid => self.tables.reset_forwarding(Origin::Initial),
            _ => {}
        }
        if statement.step_count() > 0 {
            self.follows_dar_load = statement.as_instruction().and_then(Instruction::find_dar_load).is_some();
        }
    }

    /// Adds the nodes of `instruction`. Reads see the state before the step, so they are added before writes.
    fn add_instruction(&mut self, statement: &Statement, instruction: &Instruction) {
        for (region, _) in instruction.expressions.iter().flat_map(Expression::iter_regions) {
            if self.is_indirect(region) {
                self.tables.take_snapshot(region.memory);
            }
        }
        let implicit_expressions = list_implicit_expressions(statement, instruction);
        let explicit = (0..).map(NodeKind::Expression).zip(&instruction.expressions);
        let implicit =
            implicit_expressions.iter().map(|(memory, expression)| (NodeKind::Implicit(*memory), expression));
        let expressions = explicit.chain(implicit);

        let context = OperationContext {
            instruction,
            turnaround_port: self.turnaround_port,
            follows_dar_load: self.follows_dar_load,
        };
        let (first_node, first_definition) =
            (self.tables.nodes.len() as u32, self.tables.definitions.len() as u32);
        for (kind, expression) in expressions.clone() {
            let operation = self.tables.operations.intern_expression(expression, &context);
            let node = self.tables.add_node(kind, operation);
            self.add_reads(node, expression);
        }
        if !instruction.noforward {
            self.tables.reset_forwarding(Origin::Idle);
        }
        for (node, (_, expression)) in (first_node..).map(NodeId).zip(expressions) {
            self.tables.nodes[node.index()].first_definition = self.tables.definitions.len() as u32;
            self.add_writes(node, expression, statement, instruction);
        }
        if instruction.find_up_transfer().is_some() && instruction.expressions.len() > 1 {
            self.order_l1bm_writes(first_definition, instruction);
        }
    }

    fn add_reads(&mut self, node: NodeId, expression: &Expression) {
        for cycle in Cycle::ALL {
            for (index, source) in (0..).zip(&expression.sources) {
                match &source.input {
                    Input::Region(region) => {
                        for (range, addressing) in self.resolve_region(region, cycle) {
                            self.tables.add_use(node, UseRole::Source(index), cycle, range, 0, addressing);
                        }
                        self.read_address(node, UseRole::SourceAddress(index), cycle, region);
                    }
                    Input::Register(memory) => {
                        let range = WordRange::new(*memory, 4 * cycle.as_u32(), 4);
                        self.tables.add_use(
                            node,
                            UseRole::Source(index),
                            cycle,
                            range,
                            0,
                            Addressing::Direct,
                        );
                    }
                    Input::Fixed(_) => {}
                }
            }
            self.read_mask(node, UseRole::FlushMask, cycle, expression.flush);
            for (index, destination) in (0..).zip(&expression.destinations) {
                self.read_mask(node, UseRole::WriteMask(index), cycle, destination.mask);
                if let Some(region) = destination.as_region() {
                    self.read_address(node, UseRole::DestinationAddress(index), cycle, region);
                }
            }
        }
        if !matches!(expression.op, Op::Alu(_)) {
            expression.visit_accesses(|access| self.add_operation_reads(node, &access));
        }
    }

    fn add_operation_reads(&mut self, node: NodeId, access: &Access) {
        match (access.direction, access.memory) {
            (Direction::Read, Memory::MatrixX | Memory::MatrixY) => {
                for (range, offset) in split_access(access, Cycle::FIRST) {
                    self.tables.read_operation_range(node, Cycle::FIRST, range, offset);
                }
            }
            (Direction::Read, Memory::L1bm | Memory::L2bm) => {
                for cycle in Cycle::ALL {
                    for (range, offset) in split_access(access, cycle) {
                        self.tables.read_operation_range(node, cycle, range, offset);
                    }
                }
            }
            (Direction::Read, Memory::Turnaround) => {
                let plane_count = if self.turnaround_port.double_long { 1 } else { 2 };
                for cycle in Cycle::ALL {
                    for plane in 0..plane_count {
                        let range = WordRange::new(Memory::Turnaround, 2 * cycle.as_u32() + plane, 1);
                        self.tables.read_operation_range(node, cycle, range, plane);
                    }
                }
            }
            _ => {}
        }
    }

    fn add_writes(
        &mut self,
        node: NodeId,
        expression: &Expression,
        statement: &Statement,
        instruction: &Instruction,
    ) {
        for (index, destination) in (0..).zip(&expression.destinations) {
            for cycle in Cycle::ALL {
                self.write_destination(node, index, destination, cycle);
            }
        }
        if let Some(register) = expression.op.get_forwarding_register() {
            for cycle in
                Cycle::ALL.into_iter().filter(|_| statement.forwarded[register.get_forwarding_index()])
            {
                let range = WordRange::new(register, 4 * cycle.as_u32(), 4);
                self.tables.write_range(Definition {
                    role: DefinitionRole::Forwarding,
                    ..create_definition(node, cycle, range)
                });
            }
            return;
        }
        expression.visit_accesses(|access| self.add_operation_writes(node, &access));
        match expression.op {
            Op::Up(up) if !instruction.noforward => self.write_turnaround(node, up.port),
            Op::DarLoad(_) | Op::DarWrite => {
                for cycle in Cycle::ALL {
                    self.tables.write_partially(create_definition(
                        node,
                        cycle,
                        WordRange::from_memory(Memory::Dar),
                    ));
                }
            }
            _ => {}
        }
    }

    fn add_operation_writes(&mut self, node: NodeId, access: &Access) {
        let is_matrix = matches!(access.memory, Memory::MatrixX | Memory::MatrixY);
        let is_shared = matches!(access.memory, Memory::L1bm | Memory::L2bm);
        if access.direction == Direction::Read || !(is_matrix || is_shared) {
            return;
        }
        for cycle in Cycle::ALL {
            if is_matrix {
                // Each long word of the bus fills one row.
                for (offset, row) in (0..).step_by(2).zip(access.iter_addresses(cycle)) {
                    let parts = ResultParts::from_words(BusWords::from_run(offset, 2));
                    let range = WordRange::new(access.memory, row.0, 1);
                    self.tables.write_range(Definition {
                        offset,
                        parts,
                        ..create_definition(node, cycle, range)
                    });
                }
            } else {
                for (range, offset) in split_access(access, cycle) {
                    self.tables
                        .write_wrapping(Definition { offset, ..create_definition(node, cycle, range) });
                }
            }
        }
    }

    fn write_turnaround(&mut self, node: NodeId, port: L1bmPort) {
        for cycle in Cycle::ALL {
            let plane = |index| WordRange::new(Memory::Turnaround, 2 * cycle.as_u32() + index, 1);
            self.tables.write_range(create_definition(node, cycle, plane(0)));
            if port.double_long {
                self.tables.write_partially(create_definition(node, cycle, plane(1)));
            }
        }
        self.turnaround_port = port;
    }

    /// An up transfer and an L2BM transfer on one line write L1BM cycle by cycle. In each cycle, the up
    /// transfer writes first.
    fn order_l1bm_writes(&mut self, first_definition: u32, instruction: &Instruction) {
        let mut writes: Vec<DefinitionId> = (first_definition..self.tables.definitions.len() as u32)
            .map(DefinitionId)
            .filter(|id| self.tables.definitions[id.index()].range.memory == Memory::L1bm)
            .collect();
        writes.sort_by_key(|id| {
            let definition = &self.tables.definitions[id.index()];
            let is_up = matches!(self.tables.nodes[definition.node.index()].kind, NodeKind::Expression(index)
                if matches!(instruction.expressions[usize::from(index)].op, Op::Up(_)));
            (definition.cycle, !is_up)
        });
        for id in writes {
            self.tables.origins.record_write(self.tables.definitions[id.index()].range, id);
        }
    }

    fn write_destination(&mut self, node: NodeId, index: u8, destination: &Destination, cycle: Cycle) {
        let (role, mask) = (DefinitionRole::Destination(index), destination.mask);
        let (min_flags, max_flags) = match mask.map_or(Some(true), |mask| mask.get_constant_flag(cycle)) {
            Some(true) => (Lanes::ALL, Lanes::ALL),
            Some(false) => (Lanes::NONE, Lanes::NONE),
            None => (Lanes::NONE, Lanes::ALL),
        };
        let get_stored_words = |flags| {
            BusWords::from_lanes(
                destination.get_stored_lanes(flags, 0),
                destination.get_stored_lanes(flags, 1),
            )
        };
        let (always_stored, stored) = (get_stored_words(min_flags), get_stored_words(max_flags));
        let offset = stored.iter().next().unwrap_or(0) as u32;
        let narrow = |range: WordRange| WordRange { start: range.start + offset, len: stored.len(), ..range };
        let placements: AddressedRanges = match &destination.output {
            Output::Flags(entry) => {
                // A masked-out flag is written as 0, so the mask entry is overwritten in every cycle.
                let parts = if max_flags.is_empty() { ResultParts::NONE } else { ResultParts::FLAGS };
                let range = WordRange::new(Memory::Mask, 4 * u32::from(*entry) + cycle.as_u32(), 1);
                return self.tables.write_range(Definition {
                    role,
                    mask,
                    parts,
                    ..create_definition(node, cycle, range)
                });
            }
            _ if stored.is_empty() => return,
            Output::Nowrite => return,
            Output::Region(region) => self.resolve_region(region, cycle),
            Output::T => {
                SmallVec::from([(WordRange::new(Memory::T, 4 * cycle.as_u32(), 4), Addressing::Direct)])
            }
            Output::Base(memory, _) => {
                SmallVec::from([(WordRange::from_memory(*memory), Addressing::Direct)])
            }
        };
        for (range, addressing) in placements {
            let parts = ResultParts::from_words(stored);
            let mut definition =
                Definition { role, mask, parts, addressing, ..create_definition(node, cycle, range) };
            if addressing == Addressing::Indirect {
                self.tables.write_indirectly(definition);
                continue;
            }
            if range.has_bus_words() {
                definition.range = narrow(range);
                definition.offset = offset;
            }
            // A mask can block either a prefix of the stored words or all of them.
            let preserved_len = match addressing {
                Addressing::Direct => stored.difference(always_stored).len(),
                _ => stored.len(),
            };
            self.tables.write_preserving(definition, preserved_len);
        }
    }

    fn add_mv(&mut self, mv: &Mv) {
        let is_indirect = mv.from.indirect || mv.to.indirect;
        if is_indirect {
            self.tables.take_snapshot(Memory::Dram);
        }
        let host_wait_count = self.host_waits.partition_point(|&wait| wait < self.tables.statement);
        let precedes_host_wait = host_wait_count < self.host_waits.len();
        let operation = self.tables.operations.intern_mv(mv, host_wait_count, precedes_host_wait);
        let (node, cycle) = (self.tables.add_node(NodeKind::Mv, operation), Cycle::FIRST);
        let dram = WordRange::from_memory(Memory::Dram);
        if is_indirect {
            self.tables.read_operation_range(node, cycle, WordRange::from_memory(Memory::Dar), 0);
        }
        if mv.from.indirect {
            self.tables.add_use(node, UseRole::Operation, cycle, dram, 0, Addressing::Indirect);
        } else {
            self.tables.read_operation_range(node, cycle, WordRange::from_mv(mv, Direction::Read), 0);
        }
        if mv.to.indirect {
            self.tables.write_indirectly(create_definition(node, cycle, dram));
        } else {
            self.tables.write_wrapping(create_definition(
                node,
                cycle,
                WordRange::from_mv(mv, Direction::Write),
            ));
        }
    }

    /// Adds one definition for each item of [`Set::iter_writes`].
    fn add_set(&mut self, set: &Set) {
        let (memory, scope) = (set.target.memory, set.target.scope);
        let operation = self.tables.operations.intern_opaque((NodeKind::Set, scope));
        let node = self.tables.add_node(NodeKind::Set, operation);
        // `WordRange::units` distinguishes neither individual PEs nor, for L1BM, the L2Bs.
        let is_partial = match memory.owner() {
            Level::Group | Level::L2b => false,
            Level::L1b => scope.truncate_to(Level::L2b) != Scope::BOARD,
            Level::Mab | Level::Pe => scope != Scope::BOARD,
        };
        let units = WordRange::from_memory(memory).restrict_to_scope(scope).units;
        for (cell, lanes, _) in set.iter_writes(scope.first()) {
            let range = WordRange { units, ..WordRange::from_cell(cell, lanes) };
            let definition = create_definition(node, Cycle::FIRST, range);
            self.tables.write_preserving(definition, if is_partial { range.len } else { 0 });
        }
    }

    fn is_indirect(&self, region: &Region) -> bool {
        region.t_indirect || self.find_written_base(region).is_some()
    }

    /// The base register of `region`, if the program has written it. An unwritten base register is assumed to
    /// be 0.
    fn find_written_base(&self, region: &Region) -> Option<WordRange> {
        let base = WordRange::from_memory(region.memory.get_base_register()?);
        (self.tables.origins.get_word_origin(base.memory, 0) != Origin::Initial).then_some(base)
    }

    fn resolve_region(&self, region: &Region, cycle: Cycle) -> AddressedRanges {
        if self.is_indirect(region) {
            return SmallVec::from([(WordRange::from_memory(region.memory), Addressing::Indirect)]);
        }
        let locate = |pe| {
            let address = region.get_effective_address(cycle, Pe::new(pe), 0, 0);
            WordRange::new(region.memory, address.0, region.length.word_count())
        };
        match (locate(0), locate(3)) {
            (first, last) if first == last => SmallVec::from([(first, Addressing::Direct)]),
            (first, last) => SmallVec::from([(last, Addressing::Unshifted), (first, Addressing::Shifted)]),
        }
    }

    fn read_address(&mut self, node: NodeId, role: UseRole, cycle: Cycle, region: &Region) {
        if region.t_indirect {
            // Only the second word of the T entry is added to the address.
            let range = WordRange::new(Memory::T, 4 * cycle.as_u32() + 1, 1);
            self.tables.add_use(node, role, cycle, range, 0, Addressing::Direct);
        }
        if let Some(base) = self.find_written_base(region) {
            self.tables.add_use(node, role, cycle, base, 1, Addressing::Direct);
        }
    }

    fn read_mask(&mut self, node: NodeId, role: UseRole, cycle: Cycle, mask: Option<Mask>) {
        if let Some(mask) = mask.filter(|mask| mask.is_variable()) {
            let range = WordRange::new(Memory::Mask, 4 * u32::from(mask.entry) + cycle.as_u32(), 1);
            self.tables.add_use(node, role, cycle, range, 0, Addressing::Direct);
        }
    }
}

/// The runs of consecutive words that `access` covers in `cycle`, each with its offset from the first address
/// of that cycle.
fn split_access(access: &Access, cycle: Cycle) -> impl Iterator<Item = (WordRange, u32)> + use<> {
    let (run_count, len) = if access.gap == 1 { (1, access.count) } else { (access.count, 1) };
    let mut first = WordRange::new(access.memory, access.addresses[cycle.index()].0, len);
    if access.memory == Memory::L1bm {
        first.units = access.l1bs;
    }
    let offsets = (0..run_count).zip((0..).step_by(access.gap as usize)).map(|(_, offset)| offset);
    offsets.map(move |offset| (WordRange { start: first.start + offset, ..first }, offset))
}

/// Synthesizes an expression for each implicit write of `instruction`, paired with the written register
/// (`$lbf`, `$mreadf` or `$lbi`).
fn list_implicit_expressions(statement: &Statement, instruction: &Instruction) -> Vec<(Memory, Expression)> {
    let create = |op, sources| Expression {
        op,
        flush: None,
        sources,
        destinations: SmallVec::new(),
        opcode_span: Span::default(),
        span: Span::default(),
    };
    let is_implicit = |register: Memory| {
        statement.forwarded[register.get_forwarding_index()] && instruction.find_producer(register).is_none()
    };
    let mut expressions = Vec::new();
    if is_implicit(Memory::Lbf) {
        expressions
            .push((Memory::Lbf, create(Op::Down(instruction.get_implicit_down_transfer()), SmallVec::new())));
    }
    if is_implicit(Memory::Mreadf) {
        let op = Op::MatrixRead(instruction.get_implicit_matrix_read());
        expressions.push((Memory::Mreadf, create(op, SmallVec::new())));
    }
    if instruction.destroys_turnaround() {
        let op = Op::Up(UpTransfer { port: L1bmPort::DEFAULT_TURNAROUND, gather: Gather::Copy(0) });
        let source = Source {
            input: Input::Register(Memory::Lbf),
            negate: false,
            conversion: None,
            span: Span::default(),
        };
        expressions.push((Memory::Turnaround, create(op, SmallVec::from([source]))));
    }
    expressions
}
