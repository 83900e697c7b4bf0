//! Runs the steps of one L1B.

use super::commit::commit_step;
use super::compute::{ComputeBuffers, StepContext, compute_step};
use super::l1bm::L1bmWrite;
use super::observer::Observer;
use super::preview::StepPreview;
use crate::isa::{Cell, Cycle, Instruction, Level, Pe, Program, Statement};
use crate::sim::halt::Halt;
use crate::sim::kernel::Row;
use crate::sim::state::L1b;
use std::ops::Range;

/// Consecutive statements during which the L2Bs, or the L1Bs of one L2B, exchange no data.
pub struct StatementSegment<'a> {
    /// All statements of the program, including those outside the segment.
    pub statements: &'a [Statement],
    pub range: Range<usize>,
    /// The cycles of each step to store: all four, unless the debugger stops inside a step.
    pub cycles: &'a [Cycle],
    pub observer: Option<&'a dyn Observer>,
}

/// Buffers that are too large to create for each segment.
#[derive(Default)]
struct ScratchBuffers {
    outputs: StepPreview,
    buffers: ComputeBuffers,
    /// Copies of the rows that the `Observer` requested, taken before the step executes.
    old_rows: Vec<Row>,
}

fn with_scratch_buffers<T>(action: impl FnOnce(&mut ScratchBuffers) -> T) -> T {
    thread_local! {
        static WORKSPACE: std::cell::Cell<Option<Box<ScratchBuffers>>> = const { std::cell::Cell::new(None) };
    }
    // The buffers are moved out, not borrowed, so that an observer can run another board reentrantly.
    let mut workspace = WORKSPACE.take().unwrap_or_default();
    let result = action(&mut workspace);
    WORKSPACE.set(Some(workspace));
    result
}

/// Runs `segment` in `l1b`. `board_l1bs` has one bit for each L1B of the board that `l1b` represents.
/// `l1bm_write` applies to the first step.
pub fn run_l1b(
    l1b: &mut L1b,
    board_l1bs: u64,
    segment: &StatementSegment,
    mut l1bm_write: Option<&L1bmWrite>,
) -> Result<(), Halt> {
    let first_pe = Pe::from_unit(Level::L1b, board_l1bs.trailing_zeros() as usize);
    with_scratch_buffers(|ScratchBuffers { outputs, buffers, old_rows }| {
        for index in segment.range.clone() {
            let statement = &segment.statements[index];
            let Some(instruction) = statement.as_instruction() else { continue };
            let context = StepContext { instruction, statement, index, first_pe, computes_all_flags: false };
            let to_halt = |cause| Halt { statement: index, cause };
            compute_step(l1b, &context, buffers, outputs).map_err(to_halt)?;
            let observed = segment.observer.map(|observer| (observer, observer.observed_cells(index)));
            if let Some((observer, cells)) = observed {
                observer.observe_outputs(index, board_l1bs, outputs);
                old_rows.clear();
                old_rows.extend(cells.iter().map(|cell| get_bank_row(l1b, cell)));
            }
            commit_step(l1b, &context, outputs, l1bm_write.take(), segment.cycles).map_err(to_halt)?;
            if let Some((observer, cells)) = observed {
                for (cell_index, (cell, old_row)) in cells.iter().zip(&*old_rows).enumerate() {
                    observer.observe_row(index, cell_index, &old_row.0, &get_bank_row(l1b, cell).0);
                }
            }
        }
        Ok(())
    })
}

/// Computes statement `index` in `l1b`, the L1B of `pe`, and stores nothing.
pub fn preview_statement(l1b: &L1b, program: &Program, index: usize, pe: Pe, preview: &mut StepPreview) {
    let statement = &program.statements()[index];
    let instruction = statement.as_instruction().unwrap_or(const { &Instruction::EMPTY });
    let first_pe = pe.get_first_in_unit(Level::L1b);
    let context = StepContext { instruction, statement, index, first_pe, computes_all_flags: true };
    // On an abort, the unit's output stays idle. Only `run_l1b` reports the error.
    _ = with_scratch_buffers(|workspace| compute_step(l1b, &context, &mut workspace.buffers, preview));
}

fn get_bank_row<'a>(l1b: &'a L1b, cell: &Cell) -> &'a Row {
    l1b.banks[cell.memory as usize].get_row(cell.index as usize)
}
