//! `l2bmdars` and `l2bmdarw`, which fill the DRAM address register (DAR) from L2BM [SDM 3.6.7].

use crate::isa::{Address, Cycle, DarLoad, Instruction, Memory, Op, Statement};
use crate::sim::state::{BoardState, DarCursor};

/// Returns the DAR cursor that `instruction` uses. `earlier` contains all statements before `instruction`.
pub fn get_dar_cursor(state: &BoardState, instruction: &Instruction, earlier: &[Statement]) -> DarCursor {
    let Some(load) = instruction.find_dar_load() else { return state.dar_cursor };
    // Unlike the SDM, the emulator keeps the cursor if the previous step had an `l2bmdars` too.
    let previous_step = earlier.iter().rfind(|statement| statement.step_count() > 0);
    match previous_step.and_then(Statement::as_instruction).and_then(Instruction::find_dar_load) {
        Some(_) => state.dar_cursor,
        None => DarCursor { buffer: Address(0), dar: load.dar, l2b: load.l2b.into() },
    }
}

pub fn execute_dar_expressions(state: &mut BoardState, instruction: &Instruction, earlier: &[Statement]) {
    let mut cursor = get_dar_cursor(state, instruction, earlier);
    if let Some(load) = instruction.find_dar_load() {
        for (group_index, group) in state.groups.iter_mut().enumerate() {
            let l2bm = &state.l2bs.get(2 * group_index + cursor.l2b).l2bm;
            let long_words = (0..DarLoad::LONG_WORDS).map(|offset| l2bm.get_slice(load.l2bm.0 + offset)[0]);
            let entries: Vec<u64> =
                long_words.flat_map(|long_word| [long_word >> 32, long_word & 0xffff_ffff]).collect();
            group.dar_buffer.write(0, &entries);
        }
    }
    if instruction.expressions.iter().any(|expression| expression.op == Op::DarWrite) {
        for _ in Cycle::ALL {
            for group in &mut state.groups {
                group.dar.write(cursor.dar.0, &group.dar_buffer.get_slice(cursor.buffer.0)[..1]);
            }
            cursor.buffer = cursor.buffer.wrapping_add(1, Memory::DarBuffer);
            cursor.dar = cursor.dar.wrapping_add(1, Memory::Dar);
        }
    }
    state.dar_cursor = cursor;
}
