//! Relocates buffers within their memory, to remove the false dependences that address reuse causes.
//!
//! A buffer moves as a whole, by one offset, to words that hold no live value during its lifetime.

mod buffers;

use super::line_editor::LineEditor;
use crate::analysis::dataflow::WordRange;
use crate::isa::{Address, Direction, Expression, Input, Memory, Op, Output, Region, StatementKind};
use crate::optimize::analyzed_program::AnalyzedProgram;
use crate::optimize::occupancy::{BEFORE_PROGRAM, LiveInterval, StatementPosition};
use crate::source::Edit;
use crate::syntax::printer::format_mv;
use buffers::{Buffer, find_buffers};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// Each memory with its block size in words. Offsets are multiples of the block size, which preserves
/// alignment.
const RENAMED_MEMORIES: [(Memory, u32); 7] = [
    (Memory::Grf0, 4),
    (Memory::Grf1, 4),
    (Memory::Lm0, 4),
    (Memory::Lm1, 4),
    (Memory::Mask, 4),
    (Memory::L1bm, 64),
    (Memory::L2bm, 64),
];

/// Returns the edits that relocate buffers. The search stops at the first address that no other buffer uses
/// within `sufficient_distance` statements. A larger distance allows more overlap in the schedule, but
/// consumes more free addresses.
pub fn rename_buffers(analyzed: &AnalyzedProgram, sufficient_distance: StatementPosition) -> Vec<Edit> {
    let mut editor = LineEditor::new(analyzed);
    let mut transfers = FxHashMap::default();
    for (memory, block_words) in
        RENAMED_MEMORIES.into_iter().filter(|(memory, _)| !analyzed.indirect_memories.contains(memory))
    {
        let buffers = find_buffers(analyzed, &editor, memory, block_words);
        for (buffer, block_offset) in assign_offsets(&buffers, memory, block_words, sufficient_distance) {
            let offset = (block_offset * block_words as i32) as u32;
            for &(node, direction) in &buffer.operands {
                let statement = analyzed.get_statement_index(node);
                if let StatementKind::Mv(mv) = &analyzed.statements()[statement].kind {
                    let mv = transfers.entry(statement).or_insert(**mv);
                    let operand = if direction == Direction::Read { &mut mv.from } else { &mut mv.to };
                    operand.address = operand.address.wrapping_add(offset, memory);
                } else {
                    editor.update_expression(node, |expression| {
                        shift_operands(expression, memory, direction, offset)
                    });
                }
            }
        }
    }
    let mut edits = editor.into_edits();
    for (index, mv) in transfers {
        // The opcode keeps its text, since the printer drops the priority option.
        let span = analyzed.statements()[index].span;
        let opcode = analyzed.source.slice(span).split_whitespace().take(1).map(str::to_owned);
        let printed = format_mv(&mv);
        let tokens: Vec<String> =
            opcode.chain(printed.split_whitespace().skip(1).map(str::to_owned)).collect();
        edits.push(Edit { span, replacement: tokens.join(" ") });
    }
    edits
}

/// Returns the buffers to relocate, each with its address offset in blocks.
fn assign_offsets(
    buffers: &[Buffer],
    memory: Memory,
    block_words: u32,
    sufficient_distance: StatementPosition,
) -> Vec<(&Buffer, i32)> {
    // Only the entries 1 to 15 of the mask register are variable.
    let usable = if memory == Memory::Mask {
        1..16
    } else {
        0..(WordRange::from_memory(memory).len / block_words) as i32
    };
    let block_count = (WordRange::from_memory(memory).len / block_words) as usize;
    let mut busy_until = vec![BEFORE_PROGRAM; block_count];
    // For each block, the start positions of the unprocessed buffers that occupy it.
    let mut upcoming = vec![VecDeque::new(); block_count];
    for buffer in buffers {
        buffer.blocks.iter().for_each(|&block| upcoming[block as usize].push_back(buffer.lifetime.start));
    }
    let mut moved = Vec::new();
    let mut cursor = 0;
    for buffer in buffers {
        buffer.blocks.iter().for_each(|&block| _ = upcoming[block as usize].pop_front());
        let LiveInterval { start, end } = buffer.lifetime;
        let iter_blocks =
            |offset: i32| buffer.blocks.iter().map(move |&block| (block as i32 + offset) as usize);
        let measure_distance = |offset: i32| {
            iter_blocks(offset).try_fold(sufficient_distance, |distance, block| {
                let (before, after) = (
                    start - busy_until[block],
                    upcoming[block].front().map_or(StatementPosition::MAX, |next| next - end),
                );
                (before > 0 && after > 0).then(|| distance.min(before).min(after.saturating_mul(2)))
            })
        };
        let mut best_offset = 0;
        if let (Some(&first), Some(&last), false) =
            (buffer.blocks.first(), buffer.blocks.last(), buffer.operands.is_empty())
        {
            let mut best_distance =
                iter_blocks(0).map(|block| start - busy_until[block]).min().unwrap_or(0).max(0);
            let targets = usable.start..usable.end - (last - first) as i32;
            let split = cursor.clamp(targets.start, targets.end.max(targets.start));
            for offset in (split..targets.end).chain(targets.start..split).map(|target| target - first as i32)
            {
                if best_distance >= sufficient_distance {
                    break;
                }
                if let Some(distance) = measure_distance(offset).filter(|&distance| distance > best_distance)
                {
                    best_distance = distance;
                    best_offset = offset;
                }
            }
            if best_offset != 0 {
                cursor = last as i32 + best_offset + 1;
                moved.push((buffer, best_offset));
            }
        }
        for block in iter_blocks(best_offset) {
            busy_until[block] = busy_until[block].max(end);
        }
    }
    moved
}

/// Adds `offset` words, modulo 2^32, to the operands through which `expression` accesses `memory`.
fn shift_operands(expression: &mut Expression, memory: Memory, direction: Direction, offset: u32) {
    let shift = |address: &mut Address| *address = address.wrapping_add(offset, memory);
    let shift_region = |region: &mut Region| {
        if region.memory == memory {
            region.addresses.iter_mut().for_each(shift);
        }
    };
    let shift_entry = |entry: &mut u8| *entry = entry.wrapping_add((offset / 4) as u8);
    match (memory, direction, &mut expression.op) {
        (Memory::L1bm, _, Op::Down(port)) => port.address.iter_mut().for_each(shift),
        (Memory::L1bm, _, Op::Up(up)) => up.port.address.iter_mut().for_each(shift),
        (Memory::L1bm, _, Op::L2bm(transfer)) => shift(&mut transfer.l1bm),
        (Memory::L1bm, Direction::Read, Op::Multicast(multicast)) => shift(&mut multicast.from),
        (Memory::L1bm, Direction::Write, Op::Multicast(multicast)) => shift(&mut multicast.to),
        (Memory::L2bm, _, Op::L2bm(transfer)) => shift(&mut transfer.l2bm),
        (Memory::Mask, Direction::Read, _) => {
            let masks = expression
                .destinations
                .iter_mut()
                .map(|output| &mut output.mask)
                .chain([&mut expression.flush]);
            masks.flatten().filter(|mask| mask.is_variable()).for_each(|mask| shift_entry(&mut mask.entry));
        }
        (_, Direction::Read, _) => {
            for source in &mut expression.sources {
                if let Input::Region(region) = &mut source.input {
                    shift_region(region);
                }
            }
        }
        (_, Direction::Write, _) => {
            for destination in &mut expression.destinations {
                match &mut destination.output {
                    Output::Region(region) => shift_region(region),
                    Output::Flags(entry) if memory == Memory::Mask => shift_entry(entry),
                    _ => {}
                }
            }
        }
    }
}
