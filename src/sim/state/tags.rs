//! The tag counters, which signal the completion of a transfer to a `wait` [SDM 3.6.13].

use crate::isa::Tag;

const TAG_COUNT: usize = 256;

#[derive(Clone)]
pub struct TagCounters {
    /// For each tag, the number of times it was raised since its last `wait`.
    counts: [u8; TAG_COUNT],
    /// For each tag, whether the host raises the tag when a `wait` would otherwise stall.
    is_host_tag: [bool; TAG_COUNT],
}

impl Default for TagCounters {
    fn default() -> TagCounters {
        TagCounters { counts: [0; TAG_COUNT], is_host_tag: [false; TAG_COUNT] }
    }
}

impl TagCounters {
    pub fn raise(&mut self, tag: Tag) {
        let count = &mut self.counts[usize::from(tag.0)];
        *count = count.saturating_add(1);
    }

    pub fn add_host_tag(&mut self, tag: Tag) {
        self.is_host_tag[usize::from(tag.0)] = true;
    }

    /// Resets the counter of `tag` for a `wait`, and returns the previous count, which is at least 1 for a
    /// host tag.
    pub fn take_count(&mut self, tag: Tag) -> u8 {
        let count = std::mem::take(&mut self.counts[usize::from(tag.0)]);
        count.max(self.is_host_tag[usize::from(tag.0)].into())
    }
}
