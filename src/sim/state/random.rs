//! Initial states with seeded random contents.

use super::board_state::BoardState;
use super::group::Group;
use super::pages::{Page, SparseMemory};
use crate::sim::kernel::Row;
use fastrand::Rng;
use std::array;
use triomphe::Arc;

/// The number of random pages from which memories are filled. Generating all 144 MiB would take longer than
/// most runs. The count is prime, so that the contents do not repeat at power-of-two strides.
const POOL_SIZE: usize = 251;

/// Returns a state with random bits, generated from `seed`, in every GRF and LM.
pub fn create_dirty_state(seed: u64) -> BoardState {
    let mut rng = Rng::with_seed(seed);
    let pool = PagePool::new(&mut rng, |bits| bits);
    let mut state = BoardState::default();
    state.split_all_l1bs();
    for (_, l1b) in state.l2bs.iter_mut().flat_map(|(_, l2b)| l2b.l1bs.iter_mut()) {
        for bank in &mut l1b.banks {
            bank.fill_with(|| pool.choose_page(&mut rng));
        }
    }
    state
}

/// Returns a state with random contents in every memory, in T, and in the mask and matrix registers. Units
/// with an even index hold floats near 1, and the other units hold uniformly random bits.
pub fn create_random_state(seed: u64) -> BoardState {
    let mut rng = Rng::with_seed(seed);
    let pools = [PagePool::new(&mut rng, to_floats_near_one), PagePool::new(&mut rng, |bits| bits)];
    let mut state = BoardState::default();
    state.split_all_l1bs();
    for (index, group) in state.groups.iter_mut().enumerate() {
        pools[index % 2].fill_group(group, &mut rng);
    }
    for (l2bs, l2b) in state.l2bs.iter_mut() {
        l2b.l2bm.fill_with(|| pools[l2bs.first() % 2].choose_page(&mut rng));
        for (l1bs, l1b) in l2b.l1bs.iter_mut() {
            let pool = &pools[l1bs.first() % 2];
            for memory in l1b.banks.iter_mut().chain([&mut l1b.l1bm]) {
                memory.fill_with(|| pool.choose_page(&mut rng));
            }
            let t = Arc::make_mut(&mut l1b.t);
            [t.high, t.low] = bytemuck::cast(*pool.choose_page(&mut rng));
            t.has_low = true;
            for flags in Arc::make_mut(&mut l1b.masks).as_flattened_mut() {
                rng.fill(flags);
                *flags = flags.map(|bits| bits & 0b1111);
            }
            l1b.matrices =
                array::from_fn(|_| Arc::new(array::from_fn(|_| generate_row(&mut rng, to_block_elements))));
        }
    }
    state
}

pub fn randomize_pdm_and_dram(state: &mut BoardState, seed: u64) {
    let mut rng = Rng::with_seed(seed);
    let pool = PagePool::new(&mut rng, |bits| bits);
    for group in &mut state.groups {
        pool.fill_group(group, &mut rng);
    }
}

struct PagePool {
    pages: Vec<Arc<Page>>,
}

impl PagePool {
    fn new(rng: &mut Rng, map_bits: fn(u64) -> u64) -> PagePool {
        PagePool {
            pages: (0..POOL_SIZE)
                .map(|_| Arc::new(array::from_fn(|_| generate_row(rng, map_bits))))
                .collect(),
        }
    }

    fn choose_page(&self, rng: &mut Rng) -> Arc<Page> {
        self.pages[rng.usize(..POOL_SIZE)].clone()
    }

    fn fill_group(&self, group: &mut Group, rng: &mut Rng) {
        for memory in [&mut group.pdm, &mut group.dram] {
            let mut pages = self.pages.clone();
            rng.shuffle(&mut pages);
            *memory = SparseMemory::with_initial_pages(pages);
        }
    }
}

#[inline]
fn generate_row(rng: &mut Rng, map_bits: fn(u64) -> u64) -> Row {
    Row(array::from_fn(|_| map_bits(rng.u64(..))))
}

/// Adjusts `bits` so that its double, singles and halves all have magnitudes between 2^-15 and 2.
fn to_floats_near_one(bits: u64) -> u64 {
    bits & 0x80ff_80ff_80ff_80ff | 0x3f00_3f00_3f00_3f00
}

/// Sets the exponent fields in `bits` to the bias, so that the result forms valid blocks in every format.
fn to_block_elements(bits: u64) -> u64 {
    bits & 0x800f_81ff_807f_81ff | 0x3ff0_3e00_3f80_3e00
}
