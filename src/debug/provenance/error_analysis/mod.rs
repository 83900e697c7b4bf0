//! Recomputes a float from its provenance with 256-bit arithmetic, and attributes its error to lines.
//!
//! Each operation has a local error: its result minus the exact result for the inputs that it really had. A
//! reverse pass, as in automatic differentiation, finds how strongly each local error affects the final
//! value.

mod computation;
mod evaluation;
mod report;
mod wide_float;

pub use computation::ErrorCause;
pub use report::{ErrorReport, analyze_error};
