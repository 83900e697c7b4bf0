//! Static checks of a program: the errors of the official assembler, and additional warnings and notes.
//! Nothing is simulated.

mod checked_program;
mod diagnostic_sink;
mod fixes;
mod hazard_diagram;
mod lints;
mod message;
mod passes;
mod report;

pub use checked_program::{CheckOptions, CheckedProgram, FixOutcome};
pub use fixes::{NopEdits, compute_nop_edits};
pub use lints::{check_dead_code, diagnose_hazard, format_issue_conflict, format_nop_usage};
pub use message::{describe_elements, format_cycles, format_nop};
pub use passes::{
    allows_execution, assemble, assemble_with_warnings, check_program, find_diagnostics, find_errors,
    is_hazard,
};
pub use report::{MAX_PER_RULE, Report};
