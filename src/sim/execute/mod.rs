//! The execution of statements on a board's state.
//!
//! A range of statements is split into segments, within which the L2Bs are independent. `l2b` splits each
//! segment into parts within which the L1Bs are independent, so that an L1B runs many steps while its memory
//! is cached. A step has two phases: `compute` reads the old state, and `commit` stores the outputs.

mod commit;
mod compute;
mod dar;
mod l1bm;
mod l2b;
mod mv;
mod observer;
mod preview;
mod row_access;
mod schedule;
mod step;

pub use dar::get_dar_cursor;
pub use observer::Observer;
pub use preview::StepPreview;
pub use schedule::run_statements;
pub use step::preview_statement;
