//! Computes the optimal schedule length of one-step jobs on a single unit or port.

use std::collections::BinaryHeap;

/// A one-step job on a resource. It starts at step `head` or later, and at least `tail` steps separate its
/// start from the end of the schedule.
#[derive(Clone, Copy, Debug, Default)]
pub struct Job {
    pub head: u64,
    pub tail: u64,
}

/// The length of the shortest schedule of `jobs`, by Jackson's rule: the ready job with the longest tail is next.
pub fn get_schedule_length(jobs: &mut [Job]) -> u64 {
    jobs.sort_unstable_by_key(|job| job.head);
    let mut waiting = jobs.iter().peekable();
    let mut ready_tails = BinaryHeap::new();
    let (mut time, mut length) = (0, 0);
    loop {
        while let Some(job) = waiting.next_if(|job| job.head <= time) {
            ready_tails.push(job.tail);
        }
        match (ready_tails.pop(), waiting.peek()) {
            (Some(tail), _) => {
                length = length.max(time + tail);
                time += 1;
            }
            (None, Some(job)) => time = job.head,
            (None, None) => return length,
        }
    }
}
