//! Static analyses. Each reads only the program, and returns data.
//!
//! `dependence` links each read to the writes shortly before it. Hazards, slack, `nop` placement and merge
//! obstacles are computed from those edges.

mod bounds;
mod cost;
pub mod dataflow;
mod demanded_lanes;
mod dependence;
mod distance;
mod forwarding_liveness;
mod hazards;
mod issue_constraints;
mod merge;
mod nop_placement;
mod nop_report;
mod producers;
mod profile;
mod references;
mod slack;
mod transfer_completion;

pub use bounds::{Bottleneck, LowerBound, compute_lower_bound};
pub use cost::{Cost, TransferPath};
pub use demanded_lanes::{find_demanded_lanes, has_fixed_address, is_cycle_invariant};
pub use dependence::{DependenceEdge, TimedAccess, find_common_address};
pub use distance::{find_min_distance, find_min_distance_to_mv};
pub use forwarding_liveness::{ForwardingLiveness, Taint};
pub use hazards::{Hazard, HazardClass, HazardEdges, find_hazards, visit_hazards};
pub use issue_constraints::{
    AdjacencyConflict, ConflictKind, can_share_line, find_issue_conflicts, find_turnaround_read,
};
pub use merge::{MergeObstacle, find_merge_obstacles, is_mask_statement};
pub use nop_placement::{MvHazardPolicy, NopPlacement, NopReason, find_nop_position};
pub use nop_report::{NopCause, NopReport, NopUsage};
pub use producers::{Producer, ProducerMap, is_used_on_any_type};
pub use profile::{ClockRegion, Profile, RegionSummary};
pub use references::ReferenceFinder;
pub use slack::{TimedDependency, find_dependencies};
pub use transfer_completion::find_completing_waits;
