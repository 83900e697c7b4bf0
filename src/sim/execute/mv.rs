//! MV statements, which move data among PDM, DRAM and L2BM [SDM 3.5].

use crate::isa::{
    Address, CHUNK_LONG_WORDS, Cell, Chunk, ChunkRoute, L2B_COUNT, Level, Memory, Mv, MvEndpoint, MvOperand,
    PES_PER_L1B, Pe, Reduction,
};
use crate::sim::halt::HaltReason;
use crate::sim::kernel::reduce_stage;
use crate::sim::state::{BoardState, is_zero};
use smallvec::SmallVec;
use std::ops::Range;

/// The size of the smallest MV statement, in long words. Larger transfers repeat the routes of this size at
/// increasing addresses.
const MIN_MV_SIZE: u32 = 64;

const CHUNK_LENGTH: usize = CHUNK_LONG_WORDS as usize;

/// The long words that one endpoint reads or writes, indexed by L2B. A group uses the index of its first L2B.
type Extents = [Vec<u64>; L2B_COUNT];

/// Executes `mv` synchronously, with all reads before any write, as the emulator does.
pub fn execute_mv(state: &mut BoardState, mv: &Mv) -> Result<(), HaltReason> {
    if mv.size == 0 {
        return Err(HaltReason::EmptyMv);
    }
    // With both operands at address 0, the addresses of a route are offsets into the extents.
    let at_address_zero = |operand| MvOperand { address: Address(0), indirect: false, ..operand };
    let smallest_mv =
        Mv { size: MIN_MV_SIZE, from: at_address_zero(mv.from), to: at_address_zero(mv.to), ..*mv };
    let routes: Vec<ChunkRoute> = smallest_mv.iter_routes(|_| 0).collect();
    let received = route_data(mv, &routes, &read_extents(state, mv, &routes));
    write_extents(state, mv, &received);
    if let Some(tag) = mv.tag {
        state.tags.raise(tag);
    }
    Ok(())
}

fn read_extents(state: &BoardState, mv: &Mv, routes: &[ChunkRoute]) -> Extents {
    let mut extents = Extents::default();
    for pe in routes.iter().flat_map(|route| &route.from).map(|chunk| chunk.first.pe) {
        let extent = &mut extents[pe.get_unit_index(Level::L2b)];
        if extent.is_empty() {
            extent.reserve(mv.mode.from.get_extent(mv.size) as usize);
            for (first_cell, range) in split_extent(state, mv, &mv.mode.from, &mv.from, pe) {
                extent.extend_from_slice(&state.get_upper_memory_slice(first_cell)[..range.len()]);
            }
        }
    }
    extents
}

/// Copies or reduces `sent` along `routes`, and returns the extents of the destination.
fn route_data(mv: &Mv, routes: &[ChunkRoute], sent: &Extents) -> Extents {
    let mut received = Extents::default();
    for route in routes {
        received[route.to.first.pe.get_unit_index(Level::L2b)]
            .resize(mv.mode.to.get_extent(mv.size) as usize, 0);
    }
    // Fast path for all-zero data, whose total size the DRAM limit does not bound.
    if sent.iter().all(|extent| is_zero(extent)) {
        return received;
    }
    let locate = |Chunk { first, .. }: &Chunk, offset: u32| {
        let start = (offset + first.index) as usize;
        (first.pe.get_unit_index(Level::L2b), start..start + CHUNK_LENGTH)
    };
    for size_done in (0..mv.size).step_by(MIN_MV_SIZE as usize) {
        let (from_offset, to_offset) = (mv.mode.from.get_extent(size_done), mv.mode.to.get_extent(size_done));
        let read_chunk = |chunk| {
            let (l2b, range) = locate(chunk, from_offset);
            &sent[l2b][range]
        };
        for route in routes {
            let (l2b, range) = locate(&route.to, to_offset);
            let out = &mut received[l2b][range];
            match mv.reduction {
                Some(reduction) => {
                    let inputs: SmallVec<_, L2B_COUNT> = route.from.iter().map(read_chunk).collect();
                    reduce_across_l2bs(reduction, &inputs, out);
                }
                None => out.copy_from_slice(read_chunk(&route.from[0])),
            }
        }
    }
    received
}

fn write_extents(state: &mut BoardState, mv: &Mv, extents: &Extents) {
    let memory = mv.mode.to.memory;
    if memory == Memory::L2bm {
        state.l2bs.split_by_key(|l2b| &extents[l2b]);
        let first_row = mv.to.address.0 as usize / PES_PER_L1B;
        for (l2bs, l2b) in state.l2bs.iter_mut() {
            for (row, data) in extents[l2bs.first()].chunks(PES_PER_L1B).enumerate() {
                l2b.l2bm.get_row_mut(first_row + row).0.copy_from_slice(data);
            }
        }
        return;
    }
    for (l2b, extent) in extents.iter().enumerate().filter(|(_, extent)| !extent.is_empty()) {
        let pe = Pe::from_unit(Level::L2b, l2b);
        let pieces: Vec<_> = split_extent(state, mv, &mv.mode.to, &mv.to, pe).collect();
        let memory = state.groups[pe.get_unit_index(Level::Group)].get_memory_mut(memory);
        for (first_cell, range) in pieces {
            memory.write(first_cell.index, &extent[range]);
        }
    }
}

/// Splits the extent of `endpoint` in the unit of `pe` at row boundaries. Yields the first cell of each
/// piece, and the piece's range in the extent.
fn split_extent(
    state: &BoardState,
    mv: &Mv,
    endpoint: &MvEndpoint,
    operand: &MvOperand,
    pe: Pe,
) -> impl Iterator<Item = (Cell, Range<usize>)> {
    let extent_length = endpoint.get_extent(mv.size);
    let mut start = 0;
    std::iter::from_fn(move || {
        if start >= extent_length {
            return None;
        }
        let read_dar = |entry| state.read_cell(entry);
        let first_cell = mv.get_nth_chunk(endpoint, operand, pe, start / CHUNK_LONG_WORDS, read_dar).first;
        let row_length = PES_PER_L1B as u32;
        let length =
            if operand.indirect { CHUNK_LONG_WORDS } else { row_length - first_cell.index % row_length };
        let range = start as usize..extent_length.min(start + length) as usize;
        start += length;
        Some((first_cell, range))
    })
}

/// Reduces `inputs` into `out`. Eight inputs are reduced in two stages, first within each group and then
/// across groups, so `fadd` rounds twice [SDM 4.2].
fn reduce_across_l2bs(reduction: Reduction, inputs: &[&[u64]], out: &mut [u64]) {
    if inputs.len() < L2B_COUNT {
        reduce_stage(reduction, inputs, out);
        return;
    }
    let mut group_results = [[0; CHUNK_LENGTH]; 4];
    for (result, pair) in group_results.iter_mut().zip(inputs.chunks(2)) {
        reduce_stage(reduction, pair, result);
    }
    reduce_stage(reduction, &group_results.each_ref().map(|result| &result[..]), out);
}
