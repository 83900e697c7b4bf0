//! The parts of an expression or statement that an edit can change, in a form that can be compared.

use crate::analysis::dataflow::{Definition, Use};
use crate::analysis::dataflow::{DefinitionRole, Node, NodeKind, NumberHasher, UseRole};
use crate::isa::{Cycle, Direction, Expression, Input, Mask, Memory, Output, Program, Region, StatementKind};
use crate::source::Span;
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DiffOperand {
    Source(u8),
    Destination(u8),
    /// The write mask of the destination at this index.
    WriteMask(u8),
    FlushMask,
    /// The matrix register, `$lbi` or shared memory that the opcode reads, or the target of `d get`.
    OperationSource,
    /// The matrix register, `$lbi` or shared memory that the opcode writes, or the target of `d set`.
    OperationDestination,
}

impl DiffOperand {
    /// Returns the operand for `role`. `None` for the previous contents of a destination.
    pub(super) fn from_use(role: UseRole) -> Option<DiffOperand> {
        match role {
            UseRole::Source(index) | UseRole::SourceAddress(index) => Some(DiffOperand::Source(index)),
            UseRole::DestinationAddress(index) => Some(DiffOperand::Destination(index)),
            UseRole::WriteMask(index) => Some(DiffOperand::WriteMask(index)),
            UseRole::FlushMask => Some(DiffOperand::FlushMask),
            UseRole::Operation => Some(DiffOperand::OperationSource),
            UseRole::Preserved => None,
        }
    }

    /// Returns the operand for `role`. `None` for a forwarding register, which is written implicitly.
    pub(super) fn from_definition(role: DefinitionRole) -> Option<DiffOperand> {
        match role {
            DefinitionRole::Destination(index) => Some(DiffOperand::Destination(index)),
            DefinitionRole::Operation => Some(DiffOperand::OperationDestination),
            DefinitionRole::Forwarding => None,
        }
    }

    pub(super) fn is_mask(self) -> bool {
        matches!(self, DiffOperand::WriteMask(_) | DiffOperand::FlushMask)
    }

    pub(super) fn is_destination(self) -> bool {
        matches!(self, DiffOperand::Destination(_) | DiffOperand::OperationDestination)
    }
}

/// The static location of an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct OperandPlacement {
    /// `None` for a fixed input, a constant mask and `$nowrite`.
    pub memory: Option<Memory>,
    /// The first word of each cycle, in the units of `WordRange::start`.
    pub starts: [u32; 4],
    /// The number of words per cycle.
    pub len: u32,
    /// A hash of the other addressing attributes: `t`, `j`, the name of a fixed input, a constant mask.
    pub form: u64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct OperandInfo {
    pub operand: DiffOperand,
    pub placement: OperandPlacement,
    /// The write mask, if the operand is a destination.
    pub mask: Option<Mask>,
    pub span: Span,
}

impl OperandPlacement {
    const NO_LOCATION: OperandPlacement = OperandPlacement { memory: None, starts: [0; 4], len: 0, form: 0 };

    fn from_stride(memory: Memory, start: u32, stride: u32, len: u32) -> OperandPlacement {
        OperandPlacement {
            memory: Some(memory),
            starts: Cycle::ALL.map(|cycle| start + stride * cycle.as_u32()),
            len,
            form: 0,
        }
    }

    fn from_region(region: &Region) -> OperandPlacement {
        let is_plain = !region.t_indirect && region.madpe.is_none();
        OperandPlacement {
            memory: Some(region.memory),
            starts: region.addresses.map(|address| address.0),
            len: region.length.word_count(),
            form: if is_plain { 0 } else { NumberHasher::hash_key((region.t_indirect, region.madpe)) },
        }
    }

    fn from_mask(mask: Mask) -> OperandPlacement {
        if mask.is_variable() {
            OperandPlacement {
                form: mask.double_long.into(),
                ..OperandPlacement::from_stride(Memory::Mask, 4 * u32::from(mask.entry), 1, 1)
            }
        } else {
            OperandPlacement { form: NumberHasher::hash_key(mask), ..OperandPlacement::NO_LOCATION }
        }
    }

    /// Whether the first address is a multiple of the extent of all four cycles, as allocators place values.
    pub fn is_aligned(&self) -> bool {
        let extent = self.starts[3].wrapping_sub(self.starts[0]).wrapping_add(self.len);
        self.starts[0].is_multiple_of(extent.max(1))
    }

    /// Whether `self` and `other` differ at most in `memory` and start address.
    pub fn has_same_shape(&self, other: &OperandPlacement) -> bool {
        let get_offsets = |placement: &OperandPlacement| {
            placement.starts.map(|start| start.wrapping_sub(placement.starts[0]))
        };
        (self.len, self.form, get_offsets(self)) == (other.len, other.form, get_offsets(other))
    }
}

/// Returns the operands of `node`, sources first. Empty for an implicit node.
pub(super) fn list_operands(program: &Program, node: &Node) -> SmallVec<OperandInfo, 6> {
    let statement = &program.statements()[node.statement as usize];
    let mut operands = SmallVec::new();
    let mut add =
        |operand, placement, span| operands.push(OperandInfo { operand, placement, mask: None, span });
    match (&statement.kind, node.kind) {
        (StatementKind::Mv(mv), NodeKind::Mv) => {
            for (operand, direction) in [
                (DiffOperand::OperationSource, Direction::Read),
                (DiffOperand::OperationDestination, Direction::Write),
            ] {
                let access = mv.get_access(direction);
                add(
                    operand,
                    OperandPlacement::from_stride(access.memory, access.addresses[0].0, 0, access.count),
                    access.span,
                );
            }
        }
        (StatementKind::Get(get), _) => {
            let placement =
                OperandPlacement::from_stride(get.target.memory, get.target.address.0, 0, get.count);
            add(DiffOperand::OperationSource, placement, statement.span);
        }
        (StatementKind::Set(set), _) => {
            let len = set.payload.len() as u32;
            add(
                DiffOperand::OperationDestination,
                OperandPlacement::from_stride(set.target.memory, set.target.address.0, 0, len),
                statement.span,
            );
        }
        _ => {
            if let Some(expression) = node.get_expression(program) {
                return list_expression_operands(expression);
            }
        }
    }
    operands
}

fn list_expression_operands(expression: &Expression) -> SmallVec<OperandInfo, 6> {
    let mut operands = SmallVec::new();
    let mut add =
        |operand, placement, mask, span| operands.push(OperandInfo { operand, placement, mask, span });
    for (index, source) in (0..).zip(&expression.sources) {
        let placement = match &source.input {
            Input::Region(region) => OperandPlacement::from_region(region),
            Input::Register(memory) => OperandPlacement::from_stride(*memory, 0, 4, 4),
            Input::Fixed(fixed) => {
                OperandPlacement { form: NumberHasher::hash_key(fixed), ..OperandPlacement::NO_LOCATION }
            }
        };
        add(DiffOperand::Source(index), placement, None, source.span);
    }
    if let Some(mask) = expression.flush {
        add(DiffOperand::FlushMask, OperandPlacement::from_mask(mask), None, expression.opcode_span);
    }
    expression.visit_accesses(|access| {
        let operand = match access.direction {
            Direction::Read => DiffOperand::OperationSource,
            Direction::Write => DiffOperand::OperationDestination,
        };
        let placement = match access.memory {
            Memory::Turnaround => OperandPlacement::from_stride(access.memory, 0, 2, 2),
            Memory::MatrixX | Memory::MatrixY | Memory::L1bm | Memory::L2bm => {
                let starts = access.addresses.map(|address| address.0);
                OperandPlacement { memory: Some(access.memory), starts, len: access.count, form: 0 }
            }
            _ => return,
        };
        add(operand, placement, None, access.span);
    });
    for (index, destination) in (0..).zip(&expression.destinations) {
        let placement = match &destination.output {
            Output::Region(region) => OperandPlacement::from_region(region),
            Output::T => OperandPlacement::from_stride(Memory::T, 0, 4, 4),
            Output::Base(memory, length) => {
                OperandPlacement { form: *length as u64, ..OperandPlacement::from_stride(*memory, 0, 0, 1) }
            }
            Output::Flags(entry) => OperandPlacement::from_stride(Memory::Mask, 4 * u32::from(*entry), 1, 1),
            Output::Nowrite => OperandPlacement::NO_LOCATION,
        };
        add(DiffOperand::Destination(index), placement, destination.mask, destination.span);
        if let Some(mask) = destination.mask {
            add(DiffOperand::WriteMask(index), OperandPlacement::from_mask(mask), None, destination.span);
        }
    }
    operands
}

/// Whether `input` is the mask or the address of the store `definition`.
pub(super) fn is_store_control(input: &Use, definition: &Definition) -> bool {
    let (UseRole::WriteMask(index) | UseRole::DestinationAddress(index)) = input.role else { return false };
    definition.role == DefinitionRole::Destination(index) && definition.cycle == input.cycle
}
