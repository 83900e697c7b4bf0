//! A hook through which the debugger examines every step of a run.

use super::preview::StepPreview;
use crate::isa::Cell;

/// Callbacks for each instruction in each distinct L1B. They may run on any thread. The calls for one L1B are
/// in program order.
pub trait Observer: Sync {
    /// Returns the GRF and LM cells whose rows are passed to [`observe_row`](Self::observe_row) for the
    /// statement at index `statement`. The `pe` of each cell is ignored.
    fn observed_cells(&self, _statement: usize) -> &[Cell] {
        &[]
    }

    /// Receives the row of `observed_cells(statement)[index]` before (`old`) and after (`new`) the step,
    /// indexed by `$peid`.
    fn observe_row(&self, _statement: usize, _index: usize, _old: &[u64], _new: &[u64]) {}

    /// Receives `outputs` before the commit phase. `l1bs` is the bit set of the board's L1Bs that have these
    /// outputs. Flags are computed only for expressions that write flags.
    fn observe_outputs(&self, _statement: usize, _l1bs: u64, _outputs: &StepPreview) {}
}
