//! Ranks the lines that may cause mismatches, using only the testcase.

mod irregularity;
mod ranking;
mod reach;

pub(super) use ranking::rank_suspects_in_graph;
pub use ranking::{Suspect, SuspectReason, rank_suspects};
