//! The memories and registers of a board. They hold untyped bits, and do not execute instructions.

mod board_state;
mod equivalence_classes;
mod group;
mod l1b;
mod pages;
mod random;
mod register;
mod tags;

pub use board_state::{BoardState, L2b};
pub use equivalence_classes::UnitSet;
pub use group::{DRAM_LIMIT, DarCursor, exceeds_dram_limit};
pub use l1b::{BaseRegister, FIRST_PE_OF_EACH_MAB, L1b};
pub use pages::{PagedMemory, is_zero};
pub use random::{create_dirty_state, create_random_state, randomize_pdm_and_dram};
pub use register::{BusRegister, PoisonSource, Validity};
