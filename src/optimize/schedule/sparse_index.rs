//! A bit set with fast search for the nearest member in either direction.

const BLOCK_BITS: usize = u64::BITS as usize;

#[derive(Clone)]
pub struct SparseIndex {
    blocks: Vec<u64>,
}

impl SparseIndex {
    /// An empty set of indices below `capacity`.
    pub fn new(capacity: usize) -> SparseIndex {
        SparseIndex { blocks: vec![0; capacity.div_ceil(BLOCK_BITS)] }
    }

    pub fn insert(&mut self, index: usize) {
        self.set(index, true);
    }

    pub fn set(&mut self, index: usize, is_member: bool) {
        let block = &mut self.blocks[index / BLOCK_BITS];
        let shift = index % BLOCK_BITS;
        *block = *block & !(1 << shift) | u64::from(is_member) << shift;
    }

    /// The smallest member greater than `index`. The caller must ensure that such a member exists.
    pub fn find_next(&self, index: usize) -> usize {
        let mut block = index / BLOCK_BITS;
        let mut bits = self.blocks[block] & (!1 << (index % BLOCK_BITS));
        while bits == 0 {
            block += 1;
            bits = self.blocks[block];
        }
        block * BLOCK_BITS + bits.trailing_zeros() as usize
    }

    /// The largest member less than `index`. The caller must ensure that such a member exists.
    pub fn find_previous(&self, index: usize) -> usize {
        let mut block = index / BLOCK_BITS;
        let mut bits = self.blocks[block] & ((1 << (index % BLOCK_BITS)) - 1);
        while bits == 0 {
            block -= 1;
            bits = self.blocks[block];
        }
        block * BLOCK_BITS + bits.ilog2() as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_neighbors_across_blocks() {
        let mut index = SparseIndex::new(300);
        for member in [0, 63, 64, 299] {
            index.insert(member);
        }
        assert_eq!([0, 63, 64, 200].map(|from| index.find_next(from)), [63, 64, 299, 299]);
        assert_eq!([1, 63, 64, 299].map(|from| index.find_previous(from)), [0, 0, 63, 64]);
        index.set(64, false);
        assert_eq!(index.find_next(63), 299);
    }
}
