//! Runs one L2B: its eight L1Bs, and the L2BM expressions that connect them.

use super::l1bm::L1bmWrite;
use super::step::{StatementSegment, run_l1b};
use crate::isa::{Cycle, L2bmForm, L2bmTransfer, Multicast, Op, Reduction, Statement};
use crate::sim::halt::Halt;
use crate::sim::kernel::reduce_stage;
use crate::sim::state::{L2b, PagedMemory, UnitSet};
use std::array;

const L1BS_PER_L2B: usize = 8;

/// Whether `l1b_step_count` steps outweigh the overhead of parallel execution. The overhead is higher outside
/// the thread pool, because the caller blocks until a worker thread finishes.
pub fn should_run_in_parallel(l1b_step_count: usize) -> bool {
    l1b_step_count >= if rayon::current_thread_index().is_some() { 128 } else { 512 }
}

/// Runs `segment` in each L1B, synchronizing at each L2BM expression. `l2bs` is the equivalence class that
/// `l2b` represents.
pub fn run_l2b(l2b: &mut L2b, l2bs: UnitSet, segment: &StatementSegment) -> Result<(), Halt> {
    let find_transfer_at = |index: usize| find_transfer(&segment.statements[index]);
    let mut start = segment.range.start;
    while start < segment.range.end {
        let end = (start + 1..segment.range.end).find(|&index| find_transfer_at(index).is_some());
        let part = StatementSegment { range: start..end.unwrap_or(segment.range.end), ..*segment };
        // A transfer reads the state from before its step.
        let multicast_data;
        let writes = match find_transfer_at(start) {
            Some(Op::L2bm(transfer)) if transfer.form.down => Some(read_down_transfer(&l2b.l2bm, transfer)),
            Some(Op::L2bm(transfer)) => {
                execute_up_transfer(l2b, transfer, segment.cycles);
                None
            }
            Some(Op::Multicast(multicast)) => {
                multicast_data = copy_multicast_data(l2b, multicast);
                Some(multicast_data.each_ref().map(|data| {
                    let data = data.as_ref()?.each_ref().map(|long_words| &long_words[..]);
                    Some(L1bmWrite { address: multicast.to, data })
                }))
            }
            _ => None,
        };
        if let Some(writes) = &writes {
            l2b.l1bs.split_by_key(|l1b| &writes[l1b]);
        }
        let is_parallel = should_run_in_parallel(part.range.len() * l2b.l1bs.iter().len());
        l2b.l1bs.try_for_each(is_parallel, |l1bs, l1b| {
            let write = writes.as_ref().and_then(|writes| writes[l1bs.first()].as_ref());
            let board_l1bs =
                l2bs.iter().fold(0, |bits, l2b| bits | u64::from(l1bs.0) << (L1BS_PER_L2B * l2b));
            run_l1b(l1b, board_l1bs, &part, write)
        })?;
        start = part.range.end;
    }
    Ok(())
}

fn find_transfer(statement: &Statement) -> Option<&Op> {
    statement.as_instruction()?.find_op(|op| matches!(op, Op::L2bm(_) | Op::Multicast(_)).then_some(op))
}

/// Returns the write of `transfer` to each L1B, or `None` for an L1B outside its set.
fn read_down_transfer<'a>(
    l2bm: &'a PagedMemory,
    transfer: &L2bmTransfer,
) -> [Option<L1bmWrite<'a>>; L1BS_PER_L2B] {
    let length = transfer.form.l1bm_stride as usize;
    array::from_fn(|l1b| {
        let read_cycle = |cycle| &l2bm.get_slice(transfer.get_l2bm_address(cycle, l1b).0)[..length];
        transfer
            .set
            .contains(l1b)
            .then(|| L1bmWrite { address: transfer.l1bm, data: Cycle::map_all(read_cycle) })
    })
}

/// Returns the data that each L1B receives in each cycle. The data is copied, because the senders may
/// overwrite it in the same step.
fn copy_multicast_data(
    l2b: &L2b,
    multicast: &Multicast,
) -> [Option<[[u64; Multicast::STRIDE as usize]; 4]>; L1BS_PER_L2B] {
    array::from_fn(|l1b| {
        let l1bm = &l2b.l1bs.get(multicast.get_sender(l1b)?).l1bm;
        Some(Cycle::map_all(|cycle| {
            let long_words = l1bm.get_slice(multicast.from.0 + cycle.as_u32() * Multicast::STRIDE);
            array::from_fn(|index| long_words[index])
        }))
    })
}

fn execute_up_transfer(l2b: &mut L2b, transfer: &L2bmTransfer, cycles: &[Cycle]) {
    let L2bmForm { l1bm_stride, sharing, .. } = *transfer.form;
    let length = l1bm_stride as usize;
    let identity = [transfer.reduction.map_or(0, Reduction::get_identity_element); 16];
    for &cycle in cycles {
        let sent: [&[u64]; L1BS_PER_L2B] = array::from_fn(|l1b| {
            if transfer.set.contains(l1b) {
                &l2b.l1bs.get(l1b).l1bm.get_slice(transfer.get_l1bm_address(cycle).0)[..length]
            } else {
                &identity[..length]
            }
        });
        for first in (0..L1BS_PER_L2B).step_by(sharing) {
            let out = &mut l2b.l2bm.get_slice_mut(transfer.get_l2bm_address(cycle, first).0)[..length];
            match transfer.reduction {
                Some(reduction) => reduce_stage(reduction, &sent[first..first + sharing], out),
                None => {
                    let sender = transfer.set.iter().find(|&l1b| l1b >= first).unwrap_or(first);
                    out.copy_from_slice(sent[sender]);
                }
            }
        }
    }
}
