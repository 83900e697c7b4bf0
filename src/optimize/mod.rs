//! Shortens a program, and proves that the result is equivalent to the input.
//!
//! The text of the program passes through `rewrite` (transformations that move nothing) and `passes`
//! (scheduling). For scheduling, `model` turns a segment into operations whose values have alternative routes,
//! `schedule` holds one solution, `search` improves it, and `emit` prints it. `driver` keeps a result only if
//! `verify` accepts it.

mod analyzed_program;
mod driver;
mod emit;
mod model;
mod moves;
mod obstacles;
mod occupancy;
mod operand_rules;
mod options;
mod passes;
mod rewrite;
mod schedule;
mod search;
mod segment;
mod spelling;
mod temporaries;
mod verify;

pub use driver::optimize;
pub use moves::{MoveError, MovePlanner, MoveTarget};
pub use obstacles::{Obstacle, OrderReason};
pub use options::{Effort, Monitor, Optimization, OptimizeError, OptimizeOptions};
pub use verify::VerificationFailure;
