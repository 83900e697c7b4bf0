//! The simulator: the board's state and the execution of statements. Like the official emulator, it models no
//! pipeline. All reads of a step use the state before the step, and `check` detects hazards.
//!
//! Each module depends only on the modules listed earlier: `kernel` (arithmetic), `state` (memories and
//! registers), `halt`, `execute` (statements), `dump`, `board` (the public interface) and `host` (files and
//! tags).

mod board;
mod dump;
mod execute;
mod halt;
mod host;
mod kernel;
mod state;

pub use board::{Board, emulate};
pub use execute::{Observer, StepPreview};
pub use halt::{Halt, HaltReason};
pub use host::{Host, HostConfig, HostError, Load, LoadSpec, LoadedElement, OutputFile, SaveSpec, parse_tag};
pub use kernel::InstructionSet;
pub(crate) use kernel::vectorized;
pub use state::{DRAM_LIMIT, DarCursor, PoisonSource, exceeds_dram_limit};
