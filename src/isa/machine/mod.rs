//! The board: topology, memories, cells, time and sets of PEs.

mod bus;
mod cell;
mod lanes;
mod memory;
mod pe_set;
mod time;
mod topology;

pub use bus::BusLanes;
pub use cell::Cell;
pub use lanes::Lanes;
pub use memory::{Address, Length, Memory};
pub use pe_set::{PeBlock, PeSet};
pub use time::{Cycle, Cycles, Step, Time};
pub use topology::{L1B_COUNT, L2B_COUNT, Level, PES_PER_L1B, Pe, Scope};
