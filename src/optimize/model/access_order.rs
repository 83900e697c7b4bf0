//! Builds an ordered access list for each run of PE memory words. The accesses to a temporary are in these
//! lists too, but constrain the schedule only while a chosen route uses the temporary.

use super::id::{RouteId, StoreId};
use super::types::{Model, OrderedAccess};
use crate::analysis::dataflow::WordRange;
use crate::optimize::occupancy::OPERAND_MEMORIES;
use std::ops::Range;

/// Limits the list entries of a memory, since an indirect access is in every list. Above the limit, adjacent
/// runs of words share a list, which adds false dependences but keeps the model linear in size.
const MAX_EXTRA_ENTRIES: usize = 20_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AccessOwner {
    Route(RouteId),
    Store(StoreId),
}

/// The position of an access in its lists. Accesses of equal rank keep the order in which they were added.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct AccessRank {
    pub statement: usize,
    /// `None` for a read in the input program; otherwise the store that is written or read.
    pub store: Option<StoreId>,
}

pub struct UnorderedAccess {
    pub owner: AccessOwner,
    pub access: OrderedAccess,
    pub range: WordRange,
    pub rank: AccessRank,
}

pub fn build_access_lists(model: &mut Model, mut accesses: Vec<UnorderedAccess>) {
    // The four cycles of an operand usually cover adjacent words.
    accesses.dedup_by(|next, merged| {
        let is_mergeable = (next.owner, next.range.memory) == (merged.owner, merged.range.memory)
            && (merged.range.start..=merged.range.end()).contains(&next.range.start);
        if is_mergeable {
            merged.range.len = merged.range.end().max(next.range.end()) - merged.range.start;
        }
        is_mergeable
    });
    accesses.sort_by_key(|access| access.rank);
    model.accesses.push(None);
    for memory in OPERAND_MEMORIES {
        let selected = || accesses.iter().filter(|access| access.range.memory == memory);
        let mut boundaries: Vec<u32> =
            selected().flat_map(|access| [access.range.start, access.range.end()]).collect();
        boundaries.sort_unstable();
        boundaries.dedup();
        let max_entry_count = MAX_EXTRA_ENTRIES + 8 * selected().count();
        while selected()
            .map(|access| find_overlapping_access_lists(&boundaries, access.range).len())
            .sum::<usize>()
            > max_entry_count
        {
            boundaries = boundaries.into_iter().step_by(2).collect();
        }
        let mut lists: Vec<Vec<&UnorderedAccess>> = vec![Vec::new(); boundaries.len()];
        for access in selected() {
            for list in &mut lists[find_overlapping_access_lists(&boundaries, access.range)] {
                if list.last().is_none_or(|last| last.owner != access.owner) {
                    list.push(access);
                }
            }
        }
        lists.dedup_by(|next, previous| {
            next.iter().map(|access| access.owner).eq(previous.iter().map(|access| access.owner))
        });
        for list in lists {
            add_list(model, &list);
        }
    }
}

/// The runs of words that overlap `range`. Run `i` starts at `boundaries[i]`.
fn find_overlapping_access_lists(boundaries: &[u32], range: WordRange) -> Range<usize> {
    let first = boundaries.partition_point(|&boundary| boundary <= range.start) - 1;
    first..boundaries.partition_point(|&boundary| boundary < range.end())
}

fn add_list(model: &mut Model, list: &[&UnorderedAccess]) {
    // Only a later write constrains an access.
    let Some(last_write) =
        list.iter().rposition(|access| access.access.kind.is_write()).filter(|&index| index > 0)
    else {
        return;
    };
    for access in &list[..=last_write] {
        let index = model.accesses.len() as u32;
        model.accesses.push(Some(access.access));
        match access.owner {
            AccessOwner::Route(route) => model.routes[route].accesses.push(index),
            AccessOwner::Store(store) => model.stores[store].accesses.push(index),
        }
    }
    model.accesses.push(None);
}
