//! The addresses that an expression reads and writes in each cycle. Hazards, watchpoints, highlighting, the
//! timeline and `why` are all derived from these.

use crate::isa::{
    Address, Cycle, DarLoad, Destination, Expression, Input, Instruction, L1bSet, L1bmLayout, L1bmPort,
    L2bmTransfer, Mask, MatrixPort, MatrixRegister, MauOp, Memory, Multicast, Mv, MvEndpoint, MvOperand, Op,
    OperandId, Output, Region,
};
use crate::number::Precision;
use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    Read,
    Write,
}

/// One read or write of a memory by an expression, as far as it is known statically.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub direction: Direction,
    pub memory: Memory,
    /// The first address of each cycle, before base registers, T and `j` are added.
    pub addresses: [Address; 4],
    /// The number of addresses accessed in each cycle. They wrap at the end of the memory.
    pub count: u32,
    /// The distance between consecutive addresses of one cycle.
    pub gap: u32,
    /// The bit set of the participating L1Bs of each L2B.
    pub l1bs: u8,
    /// The write mask.
    pub mask: Option<Mask>,
    /// The operand's `Region` for a GRF or LM access, and `None` for other memories.
    pub region: Option<Region>,
    /// The operand that causes the access. For an indirect address or a mask, the operand to which it
    /// applies.
    pub operand: OperandId,
    pub span: Span,
}

impl Access {
    pub fn iter_addresses(&self, cycle: Cycle) -> impl Iterator<Item = Address> + use<> {
        let Access { addresses, gap, memory, .. } = *self;
        (0..self.count).map(move |word| addresses[cycle.index()].wrapping_add(word * gap, memory))
    }

    pub fn contains(&self, cycle: Cycle, address: Address) -> bool {
        let offset = address.0.wrapping_sub(self.addresses[cycle.index()].0) % self.memory.address_count();
        offset.is_multiple_of(self.gap) && offset / self.gap < self.count
    }

    /// Creates an access to `count` addresses per cycle, beginning at `start + cycle × stride`.
    fn from_stride(
        direction: Direction,
        memory: Memory,
        start: Address,
        stride: u32,
        count: u32,
        span: Span,
    ) -> Access {
        let addresses = Cycle::ALL.map(|cycle| start.wrapping_add(cycle.as_u32() * stride, memory));
        Access {
            direction,
            memory,
            addresses,
            count,
            gap: 1,
            l1bs: 0xff,
            mask: None,
            region: None,
            operand: OperandId::Operation,
            span,
        }
    }

    fn from_per_cycle_register(direction: Direction, memory: Memory, span: Span) -> Access {
        Access::from_stride(direction, memory, Address(0), 1, 1, span)
    }

    pub fn from_whole_memory(direction: Direction, memory: Memory, span: Span) -> Access {
        Access::from_stride(direction, memory, Address(0), 0, memory.address_count(), span)
    }

    fn from_mask_entry(direction: Direction, entry: u8, span: Span) -> Access {
        Access::from_stride(direction, Memory::Mask, Address(entry.into()), 0, 1, span)
    }

    fn from_region(direction: Direction, region: Region, span: Span) -> Access {
        let access =
            Access::from_stride(direction, region.memory, Address(0), 0, region.length.word_count(), span);
        Access { addresses: region.addresses, region: Some(region), ..access }
    }

    fn from_l1bm_port(direction: Direction, port: &L1bmPort) -> Access {
        let Some(start) = port.address else {
            return Access::from_per_cycle_register(direction, Memory::Turnaround, port.span);
        };
        let access = Access::from_stride(
            direction,
            Memory::L1bm,
            start,
            port.get_stride(),
            port.get_stride(),
            port.span,
        );
        match port.layout {
            L1bmLayout::Pe => Access { count: port.long_word_count() as u32, gap: 4, ..access },
            _ => access,
        }
    }

    /// Creates a read of the physical rows of matrix register `side` that are used at `precision`.
    fn from_matrix(side: MatrixRegister, precision: Precision, span: Span) -> Access {
        let (count, gap) =
            (MatrixPort::get_dimension(precision) as u32, MatrixPort::get_physical_row(precision, 1) as u32);
        Access { count, gap, ..Access::from_whole_memory(Direction::Read, side.to_memory(), span) }
    }
}

impl Mv {
    /// Returns the (endpoint, operand) of the source if `direction` is `Read`, and else of the destination.
    pub const fn get_endpoint(&self, direction: Direction) -> (&MvEndpoint, &MvOperand) {
        match direction {
            Direction::Read => (&self.mode.from, &self.from),
            Direction::Write => (&self.mode.to, &self.to),
        }
    }

    /// Returns the addresses that the endpoint for `direction` accesses in each participating memory, modeled
    /// as a single cycle. The result is not valid for an indirect (`$di`) operand.
    pub fn get_access(&self, direction: Direction) -> Access {
        let (end, operand) = self.get_endpoint(direction);
        Access::from_stride(
            direction,
            end.memory,
            operand.address,
            0,
            end.get_extent(self.size),
            operand.span,
        )
    }
}

impl Instruction {
    pub fn visit_accesses(&self, mut visit: impl FnMut(Access)) {
        self.expressions.iter().for_each(|expression| expression.visit_accesses(&mut visit));
    }
}

impl Expression {
    /// Calls `visit` for each read and write of the expression. Forwarding registers are reported only as
    /// sources, and base registers only as destinations.
    pub fn visit_accesses(&self, mut visit: impl FnMut(Access)) {
        use Direction::{Read, Write};
        let sources = (0..=u8::MAX).map(OperandId::Source).zip(&self.sources);
        let destinations = (0..=u8::MAX).map(OperandId::Destination).zip(&self.destinations);
        for (operand, source) in sources.clone() {
            let access = match source.input {
                Input::Region(region) => Access::from_region(Read, region, source.span),
                Input::Register(memory) => Access::from_per_cycle_register(Read, memory, source.span),
                Input::Fixed(_) => continue,
            };
            visit(Access { operand, ..access });
        }
        let source_regions = sources.map(|(operand, source)| (operand, source.as_region()));
        let destination_regions =
            destinations.clone().map(|(operand, destination)| (operand, destination.as_region()));
        for (operand, region) in source_regions.chain(destination_regions) {
            if region.is_some_and(|region| region.t_indirect) {
                visit(Access {
                    operand,
                    ..Access::from_per_cycle_register(Read, Memory::T, self.get_operand_span(operand))
                });
            }
        }
        let write_masks = destinations.clone().map(|(operand, destination)| (operand, destination.mask));
        for (operand, mask) in write_masks.chain([(OperandId::FlushMask, self.flush)]) {
            if let Some(mask) = mask.filter(|mask| mask.is_variable()) {
                visit(Access {
                    operand,
                    ..Access::from_mask_entry(Read, mask.entry, self.get_operand_span(operand))
                });
            }
        }
        self.visit_op_accesses(&mut visit);
        for (operand, &Destination { output, mask, span, .. }) in destinations {
            let access = match output {
                Output::Region(region) => Access::from_region(Write, region, span),
                Output::T => Access::from_per_cycle_register(Write, Memory::T, span),
                Output::Base(memory, _) => Access::from_whole_memory(Write, memory, span),
                Output::Flags(entry) => Access::from_mask_entry(Write, entry, span),
                Output::Nowrite => continue,
            };
            visit(Access { mask, operand, ..access });
        }
    }

    fn visit_op_accesses(&self, visit: &mut impl FnMut(Access)) {
        use Direction::{Read, Write};
        let to_bit_set = |set: L1bSet| set.iter().fold(0, |bits, l1b| bits | 1 << l1b);
        match &self.op {
            Op::Alu(_) | Op::Mau(MauOp { matrix: None, .. }) => {}
            Op::Mau(MauOp { matrix: Some((side, span)), precision, .. }) => {
                visit(Access::from_matrix(*side, *precision, *span));
            }
            Op::MatrixRead(port) => visit(Access::from_matrix(port.side, port.precision, port.span)),
            Op::MatrixWrite(port) => {
                let row = |cycle| {
                    Address(
                        MatrixPort::get_physical_row(port.precision, port.get_row_or_column(cycle, 0)) as u32
                    )
                };
                let access = Access::from_whole_memory(Write, port.side.to_memory(), port.span);
                visit(Access {
                    addresses: Cycle::ALL.map(row),
                    count: port.long_word_count() as u32,
                    ..access
                });
            }
            Op::Down(port) => visit(Access::from_l1bm_port(Read, port)),
            Op::Up(up) => visit(Access::from_l1bm_port(Write, &up.port)),
            Op::L2bm(L2bmTransfer { form, set, l1bm, l2bm, l1bm_span, l2bm_span, .. }) => {
                let (l1bm_direction, l2bm_direction) = if form.down { (Write, Read) } else { (Read, Write) };
                let (l1bm_stride, l2bm_stride) = (form.l1bm_stride, form.get_l2bm_stride());
                let access = Access::from_stride(
                    l1bm_direction,
                    Memory::L1bm,
                    *l1bm,
                    l1bm_stride,
                    l1bm_stride,
                    *l1bm_span,
                );
                visit(Access { l1bs: to_bit_set(*set), ..access });
                visit(Access::from_stride(
                    l2bm_direction,
                    Memory::L2bm,
                    *l2bm,
                    l2bm_stride,
                    l2bm_stride,
                    *l2bm_span,
                ));
            }
            Op::Multicast(Multicast { senders, from, to, from_span, to_span }) => {
                let l1bm_access = |direction, start, span| {
                    Access::from_stride(
                        direction,
                        Memory::L1bm,
                        start,
                        Multicast::STRIDE,
                        Multicast::STRIDE,
                        span,
                    )
                };
                visit(Access { l1bs: to_bit_set(*senders), ..l1bm_access(Read, *from, *from_span) });
                visit(Access { l1bs: !to_bit_set(*senders), ..l1bm_access(Write, *to, *to_span) });
            }
            Op::DarLoad(load) => {
                let quarter = DarLoad::LONG_WORDS / 4;
                visit(Access::from_stride(Read, Memory::L2bm, load.l2bm, quarter, quarter, self.span));
                visit(Access::from_stride(
                    Write,
                    Memory::DarBuffer,
                    Address(0),
                    2 * quarter,
                    2 * quarter,
                    self.span,
                ));
            }
            // The transferred entries depend on the preceding statements, so all entries are reported.
            Op::DarWrite => {
                visit(Access::from_whole_memory(Read, Memory::DarBuffer, self.span));
                visit(Access::from_whole_memory(Write, Memory::Dar, self.span));
            }
        }
    }
}
