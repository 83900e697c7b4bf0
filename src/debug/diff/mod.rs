//! Compares two runs, and names the lines that make their results differ.
//!
//! Both programs are run once while every result is fingerprinted (`run`). Their nodes are paired
//! (`alignment`), the differences are traced back from the outputs (`tracer`), each is attributed to a change
//! (`blame`), and the changes are ranked (`findings`). `suspects` ranks lines when there is no old program.

mod alignment;
mod baseline_diff;
mod blame;
mod cause;
mod change_locator;
mod comparison;
pub(super) mod error;
mod evidence;
mod findings;
mod fingerprint;
mod operand;
mod outputs;
mod probe;
mod renaming;
mod rewrite;
mod rows;
mod run;
mod structure;
mod suspects;
mod tracer;
mod value_pairing;

pub use baseline_diff::{BaselineDiff, OperandValues, ValueSite};
pub use cause::{Cause, CauseKind, Certainty, Evidence, EvidenceSubject, OutputDifference};
pub use comparison::{Observables, ProgramVersion, RunComparison};
pub use error::{DiffError, Version};
pub use rows::{AlignedRow, RowStatus};
pub use suspects::{Suspect, SuspectReason, rank_suspects};
