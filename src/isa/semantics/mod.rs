//! The accesses, lane dependences, types and latencies of each operation. All analyses use these tables.

mod access;
mod implicit_effects;
mod issue_slot;
mod lane_flow;
mod latency;
mod signature;

pub use access::{Access, Direction};
pub use issue_slot::IssueSlot;
pub use lane_flow::{ResultWord, SourceRead};
pub use latency::{
    Accessor, Latency, LatencyRule, MAX_LATENCY_STEPS, SharedResource, get_latency_steps, get_ready_time,
};
pub use signature::SourceUsage;
