//! Tracks which entries of `Model::accesses` are active under the chosen routes and stores. Each active
//! access must precede the next active write in its list.

use super::sparse_index::SparseIndex;
use crate::optimize::model::OrderedAccess;

#[derive(Clone)]
pub struct ActiveAccesses<'m> {
    accesses: &'m [Option<OrderedAccess>],
    /// `members` holds the indices of the active accesses, and `writes` those of the active writes. Both
    /// include the `None` separators between lists as sentinels.
    members: SparseIndex,
    writes: SparseIndex,
}

impl<'m> ActiveAccesses<'m> {
    /// Creates the set with all accesses inactive.
    pub fn new(accesses: &'m [Option<OrderedAccess>]) -> ActiveAccesses<'m> {
        let mut separators = SparseIndex::new(accesses.len());
        for (index, _) in accesses.iter().enumerate().filter(|(_, access)| access.is_none()) {
            separators.insert(index);
        }
        ActiveAccesses { accesses, members: separators.clone(), writes: separators }
    }

    pub fn set_active(&mut self, index: usize, is_active: bool) {
        self.members.set(index, is_active);
        if self.is_write(index) {
            self.writes.set(index, is_active);
        }
    }

    pub fn find_next_write(&self, index: usize) -> usize {
        self.writes.find_next(index)
    }

    /// The active accesses from the previous active write up to `index`. Empty unless `index` is a write.
    pub fn iter_accesses_before_write(&self, index: usize) -> impl Iterator<Item = usize> {
        let first = self.is_write(index).then(|| self.members.find_previous(index));
        std::iter::successors(first, |&index| {
            (!self.is_write(index)).then(|| self.members.find_previous(index))
        })
    }

    /// The entries at the indices `access` and `write`; `None` if either is a separator or both belong to the
    /// same operation.
    pub fn find_pair(&self, access: usize, write: usize) -> Option<(OrderedAccess, OrderedAccess)> {
        self.accesses[access]
            .zip(self.accesses[write])
            .filter(|(access, write)| access.operation != write.operation)
    }

    /// Visits each pair of an access and its next write that involves the access at `index`.
    #[inline]
    pub fn visit_pairs(&self, index: usize, mut visit: impl FnMut(OrderedAccess, OrderedAccess)) {
        let earlier_pairs = self.iter_accesses_before_write(index).map(|earlier| (earlier, index));
        for (access, write) in std::iter::once((index, self.find_next_write(index))).chain(earlier_pairs) {
            if let Some((access, write)) = self.find_pair(access, write) {
                visit(access, write);
            }
        }
    }

    fn is_write(&self, index: usize) -> bool {
        self.accesses[index].is_none_or(|access| access.kind.is_write())
    }
}
