//! Builds the `UnitNote`s, which describe effects that a unit's inputs and output do not show.

use super::context::DatapathContext;
use super::unit_view::{MemoryRange, UnitNote, UpTransferRole};
use crate::debug::query::resolved_access::ResolvedAccess;
use crate::debug::query::transfer::find_rotation_sender;
use crate::isa::{
    Cycle, DebugTarget, Direction, Expression, Gather, Get, Level, MauOp, Memory, Op, Scope, UpTransfer,
};
use smallvec::SmallVec;

/// Maximum number of writes whose values a note lists.
const MAX_LISTED_CHANGES: usize = 3;
/// Maximum number of `d get` lines in a note.
const MAX_DUMP_COUNT: u32 = 16;

/// Builds the notes of `expression` in `cycle`. `writes` are the writes of `expression` in that cycle.
pub fn describe_expression<'a>(
    context: &mut DatapathContext<'a>,
    expression: &Expression,
    cycle: Cycle,
    writes: &[ResolvedAccess<'a>],
) -> Vec<UnitNote> {
    let select_writes = |is_selected: &dyn Fn(&ResolvedAccess) -> bool| -> SmallVec<ResolvedAccess<'a>, 8> {
        writes.iter().copied().filter(|write| is_selected(write)).collect()
    };
    let (note, listed_writes) = match &expression.op {
        Op::Alu(_) => {
            return Vec::from_iter(
                find_rotation_sender(expression, context.pe()).map(|sender| UnitNote::Rotation { sender }),
            );
        }
        Op::Down(_) => return Vec::new(),
        Op::Mau(op) => return describe_mau_operation(context, op),
        Op::MatrixRead(port) => {
            return vec![UnitNote::MatrixColumnRead {
                register: port.side,
                column: port.get_row_or_column(cycle, 0),
            }];
        }
        Op::MatrixWrite(port) => (
            UnitNote::MatrixRowWrite { register: port.side, row: port.get_row_or_column(cycle, 0) },
            select_writes(&|_| true),
        ),
        Op::Up(transfer) => {
            let (port, slot) = (&transfer.port, transfer.port.get_up_slot(context.pe().get_peid()));
            let is_focused_slot = |write: &ResolvedAccess| {
                let mut addresses =
                    (0..port.long_word_count()).filter_map(|index| port.get_slot_address(cycle, slot, index));
                write.cell.memory == Memory::L1bm
                    && addresses.any(|address| address == write.cell.get_address())
            };
            (describe_up_transfer(context, transfer), select_writes(&is_focused_slot))
        }
        Op::L2bm(_) | Op::Multicast(_) | Op::DarLoad(_) | Op::DarWrite => (
            describe_memory_transfer(expression, cycle),
            select_writes(&|write| write.cell.memory.is_stored_by_cycle()),
        ),
    };
    std::iter::once(note).chain(describe_changes(context, &listed_writes)).collect()
}

/// Builds a `UnitNote::Changes` for `writes`. `None` if `writes` is empty.
pub fn describe_changes<'a>(
    context: &mut DatapathContext<'a>,
    writes: &[ResolvedAccess<'a>],
) -> Option<UnitNote> {
    let first: Vec<_> =
        writes.iter().take(MAX_LISTED_CHANGES).map(|write| context.read_change(write, true)).collect();
    (!first.is_empty()).then(|| UnitNote::Changes { remaining_count: writes.len() - first.len(), first })
}

pub fn describe_get(context: &DatapathContext, get: &Get) -> UnitNote {
    let scope = Scope::from_unit(get.target.scope.resolve_pe(context.pe()), get.target.memory.owner());
    let get =
        Get { target: DebugTarget { scope, ..get.target }, count: get.count.min(MAX_DUMP_COUNT), ..*get };
    if let Some(error) = get.find_error() {
        return UnitNote::InvalidGet(error);
    }
    UnitNote::Dump(context.simulator.before_step().list_dump_entries(&get))
}

fn describe_mau_operation(context: &DatapathContext, op: &MauOp) -> Vec<UnitNote> {
    let pe_position = context.pe().get_coordinate(Level::Pe);
    let mut notes = Vec::new();
    if let Some(pair) = op.pair.filter(|_| !op.is_multiplying_pe(pe_position)) {
        notes.push(UnitNote::NotMultiplying(pair));
    } else if let Some((register, _)) = op.matrix {
        let row_count = op.precision.get_lane_count();
        let rows = row_count * pe_position..row_count * (pe_position + 1);
        notes.push(UnitNote::MatrixProduct { register, precision: op.precision, rows });
    }
    if context.simulator.preview().is_inexact() {
        notes.push(UnitNote::InexactProduct);
    }
    notes
}

fn describe_up_transfer(context: &DatapathContext, transfer: &UpTransfer) -> UnitNote {
    let mab = context.pe().get_coordinate(Level::Mab);
    let senders = transfer.get_sender_mabs(mab);
    let role = match transfer.gather {
        Gather::Reduce { .. } => UpTransferRole::Reduced { mabs: senders },
        Gather::Copy(_) if senders.contains(&mab) => UpTransferRole::Sends,
        Gather::Copy(_) => UpTransferRole::DoesNotSend { sender_mab: senders.start },
    };
    UnitNote::UpTransfer { role, is_turnaround_only: transfer.port.address.is_none() }
}

fn describe_memory_transfer(expression: &Expression, cycle: Cycle) -> UnitNote {
    let mut ranges = [Direction::Read, Direction::Write].map(|_| MemoryRange {
        memory: Memory::L2bm,
        addresses: None,
        l1bs: 0,
    });
    expression.visit_accesses(|access| {
        let start = access.addresses[cycle.index()].0;
        let addresses = (expression.op != Op::DarWrite).then_some(start..start + access.count);
        ranges[usize::from(access.direction == Direction::Write)] =
            MemoryRange { memory: access.memory, addresses, l1bs: access.l1bs };
    });
    UnitNote::MemoryTransfer(ranges)
}
