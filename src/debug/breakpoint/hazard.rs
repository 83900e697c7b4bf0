//! Finds read-after-write hazards: cycles that read a value before its write has completed.

use crate::analysis::Hazard;
use crate::check::diagnose_hazard;
use crate::debug::program::debuggee::Debuggee;
use crate::debug::replay::position::Position;
use crate::isa::Cycle;
use crate::source::Diagnostic;

/// The hazards of the statement at `index`.
pub fn get_hazards_at(debuggee: &Debuggee, index: usize) -> &[Hazard] {
    let hazards = debuggee.hazards();
    let start = hazards.partition_point(|hazard| hazard.read.statement < index);
    let end = hazards.partition_point(|hazard| hazard.read.statement <= index);
    &hazards[start..end]
}

/// Returns the position and diagnostic of the most severe hazard in statement `index`; the earliest on a tie.
pub fn diagnose_first_hazard(debuggee: &Debuggee, index: usize) -> Option<(Position, Diagnostic)> {
    let hazards = get_hazards_at(debuggee, index);
    let hazard = hazards.iter().min_by_key(|hazard| (hazard.class, hazard.first_early_cycle))?;
    let takes_time = debuggee.program.statements()[index].step_count() > 0;
    let cycle = if takes_time { hazard.first_early_cycle } else { Cycle::FIRST };
    Some((
        Position::from_statement(index, cycle),
        diagnose_hazard(&debuggee.source, &debuggee.program, hazard),
    ))
}
