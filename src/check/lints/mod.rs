//! The table of lint passes. Each pass is implemented in its own submodule.

mod dead_code;
mod directives;
mod emulator;
mod forwarding;
mod hazards;
mod issue_conflicts;
mod nops;
mod operands;
mod turnaround;
mod values;
mod waits;

pub use dead_code::check_dead_code;
pub use hazards::diagnose_hazard;
pub use issue_conflicts::format_issue_conflict;
pub use nops::format_nop_usage;

use super::diagnostic_sink::DiagnosticSink;
use crate::isa::Program;
use crate::source::Severity;

pub struct LintPass {
    /// The highest severity that the pass reports. The pass is skipped if this severity is disabled.
    pub max_severity: Severity,
    pub run: fn(&Program, &mut DiagnosticSink),
}

/// All lint passes except `check_dead_code`, which needs the dataflow graph. No two passes report the same
/// rule, so each pass applies `MAX_PER_RULE` independently.
pub const PASSES: [LintPass; 10] = [
    LintPass { max_severity: Severity::Error, run: hazards::check_hazards },
    LintPass { max_severity: Severity::Error, run: issue_conflicts::check_issue_conflicts },
    LintPass { max_severity: Severity::Error, run: forwarding::check_forwarding },
    LintPass { max_severity: Severity::Error, run: turnaround::check_turnaround },
    LintPass { max_severity: Severity::Warning, run: emulator::check_emulator_limits },
    LintPass { max_severity: Severity::Warning, run: operands::check_operands },
    LintPass { max_severity: Severity::Warning, run: waits::check_waits },
    LintPass { max_severity: Severity::Warning, run: directives::check_directives },
    LintPass { max_severity: Severity::Note, run: values::check_values },
    LintPass { max_severity: Severity::Note, run: nops::check_nops },
];
