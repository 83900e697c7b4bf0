//! Fixes for one hazard. Each is offered only if the accesses prove that it satisfies the rule and preserves
//! every stored value.

use super::nop_edits::create_nop_insertion;
use crate::analysis::{
    DependenceEdge, TimedAccess, can_share_line, find_common_address, find_demanded_lanes, find_nop_position,
    has_fixed_address, is_cycle_invariant,
};
use crate::check::message::format_nop;
use crate::isa::{
    BusLanes, Cycle, Cycles, Destination, Expression, Instruction, Length, Mask, Memory, Op, Program,
    Statement, StatementKind,
};
use crate::source::{Edit, Fix, SourceText, format_count};

/// The maximum number of statements between a write and a read for which forwarding is considered.
const MAX_FORWARDING_DISTANCE: usize = 64;

/// The mask entry with the constant pattern `1000`.
const FIRST_CYCLE_MASK_ENTRY: u8 = 0b11000;

/// Returns the fixes in ascending order of cost. `edges` are all dependence edges into one statement's reads
/// of one memory.
pub fn suggest_hazard_fixes(source: &SourceText, program: &Program, edges: &[DependenceEdge]) -> Vec<Fix> {
    let early_edges: Vec<DependenceEdge> = edges.iter().copied().filter(DependenceEdge::is_early).collect();
    let fixes = [
        suggest_forwarding(program, &edges[0]),
        suggest_write_mask(source, program, &early_edges),
        suggest_nop(source, program, &early_edges),
    ];
    fixes.into_iter().flatten().collect()
}

fn get_expression<'a>(
    program: &'a Program,
    timed: &TimedAccess,
) -> Option<(&'a Instruction, &'a Expression)> {
    let instruction = program.statements()[timed.statement].as_instruction()?;
    Some((instruction, &instruction.expressions[timed.expression]))
}

/// Suggests reading the forwarding register instead of the memory. `latest_edge` is the edge from the latest
/// write.
fn suggest_forwarding(program: &Program, latest_edge: &DependenceEdge) -> Option<Fix> {
    let DependenceEdge { write, read, .. } = *latest_edge;
    let statements = program.statements();
    let memory = read.access.memory;
    let (_, writer) = get_expression(program, write)?;
    let (reading_instruction, _) = get_expression(program, read)?;
    let register = writer.op.get_forwarding_register()?;
    let between = &statements[write.statement + 1..read.statement];
    if statements[read.statement].producer != Some(write.statement as u32)
        || between.len() > MAX_FORWARDING_DISTANCE
        || between.iter().any(|statement| may_write_memory(statement, memory))
        || !reads_same_cycle_result(writer, write, read)
    {
        return None;
    }
    let mut edits = Vec::new();
    for reader in &reading_instruction.expressions {
        if memory == Memory::T && reader.iter_regions().any(|(region, _)| region.t_indirect) {
            return None;
        }
        for (position, operand) in reader.sources.iter().enumerate() {
            if operand.get_memory() != Some(memory) {
                continue;
            }
            // A short memory read is zero-filled, whereas the forwarding register has all 128 bits.
            let demanded_lanes = find_demanded_lanes(&statements[read.statement..], reader, position);
            let relevant_lanes = demanded_lanes & writer.get_nonzero_lanes();
            let gives_same_words =
                relevant_lanes & BusLanes::from_length(operand.get_length()) == relevant_lanes;
            let is_first_alu_source = position == 0 && matches!(reader.op, Op::Alu(_));
            let is_legal_source = register != Memory::Mreadf || is_first_alu_source;
            if operand.as_region() != read.access.region.as_ref() || !gives_same_words || !is_legal_source {
                return None;
            }
            edits.push(Edit {
                span: operand.span,
                replacement: operand.format_with_modifiers(register.name()),
            });
        }
    }
    Some(Fix { title: format!("read {register} (free)"), edits })
}

/// Whether `statement` may write `memory`. Write masks are ignored, since a masked write may still store the
/// low long word in a disabled cycle.
fn may_write_memory(statement: &Statement, memory: Memory) -> bool {
    match &statement.kind {
        StatementKind::Instruction(instruction) => instruction
            .iter_destinations()
            .filter_map(Destination::get_memory)
            .any(|written| written.get_port_memory() == memory),
        StatementKind::Set(set) => set.target.memory == memory,
        _ => false,
    }
}

/// Whether each cycle of `read` accesses the leading words of the result of `writer` in that same cycle.
fn reads_same_cycle_result(writer: &Expression, write: &TimedAccess, read: &TimedAccess) -> bool {
    let write_mask = write.access.mask;
    let Some((write_region, read_region)) = write.access.region.zip(read.access.region) else {
        return write.access.memory == Memory::T && write_mask.is_none();
    };
    // A base register can misalign an LM address, which is then rounded down to a multiple of its length.
    let is_length_compatible = if write_region.memory.get_base_register().is_some() {
        read_region.length == write_region.length
    } else {
        read_region.length <= write_region.length
    };
    let masks_whole_cycles = |mask: Mask| !mask.is_variable() && write_region.length != Length::DoubleLong;
    // A cycle that the mask disables may itself contain an early read.
    let reads_memory = writer.sources.iter().any(|source| source.as_region().is_some());
    let is_same_in_all_cycles = is_cycle_invariant(writer) && !(reads_memory && write_mask.is_some());
    let reads_own_cycle = |read_cycle: Cycle| {
        let last_write_cycle = write.live_cycles.iter().rfind(|&write_cycle| {
            find_common_address(&write.access, write_cycle, &read.access, read_cycle).is_some()
        });
        last_write_cycle.is_some_and(|write_cycle| {
            write_region.get_address(write_cycle) == read_region.get_address(read_cycle)
                && (write_cycle == read_cycle || is_same_in_all_cycles)
        })
    };
    is_length_compatible
        && !write_region.t_indirect
        && !read_region.t_indirect
        && write_region.madpe == read_region.madpe
        && write_mask.is_none_or(masks_whole_cycles)
        && Cycle::ALL.into_iter().all(reads_own_cycle)
}

/// Suggests a write mask that stores a cycle-invariant value in cycle 0 only, which makes the value readable
/// three cycles earlier.
fn suggest_write_mask(source: &SourceText, program: &Program, early_edges: &[DependenceEdge]) -> Option<Fix> {
    let edge = early_edges.first()?;
    let (instruction, writer) = get_expression(program, edge.write)?;
    let span = edge.write.access.span;
    let region = edge.write.access.region?;
    let is_fixed_grf_address = region.memory.get_base_register().is_none() && has_fixed_address(&region);
    let write_cycles = edge.write_cycles.map(|cycle| cycle.and(Some(Cycle::FIRST)));
    // An explicit write mask would suspend the active `mask` statement for the whole line.
    let has_mask_statement = instruction
        .iter_destinations()
        .any(|destination| destination.mask.is_some() && !destination.has_explicit_mask);
    if !is_fixed_grf_address
        || edge.write.access.mask.is_some()
        || has_mask_statement
        || !is_cycle_invariant(writer)
        || (DependenceEdge { write_cycles, ..*edge }).is_early()
        || early_edges.iter().any(|other| other.write.access.span != span)
    {
        return None;
    }
    let mask = Mask { entry: FIRST_CYCLE_MASK_ENTRY, double_long: region.length == Length::DoubleLong };
    let mut expressions = instruction.expressions.clone();
    let destinations = &mut expressions[edge.write.expression].destinations;
    destinations.iter_mut().find(|destination| destination.span == span)?.mask = Some(mask);
    let operand = format!("{}{mask}", source.slice(span));
    can_share_line(&expressions)
        .then(|| Fix::from_replacement(format!("write {operand} (free)"), span, operand))
}

fn suggest_nop(source: &SourceText, program: &Program, early_edges: &[DependenceEdge]) -> Option<Fix> {
    let step_count =
        early_edges.iter().filter_map(|edge| edge.get_slack_steps(Cycles::ALL)).min()?.unsigned_abs();
    let latest_edge = early_edges.first()?;
    let Some(position) = find_nop_position(program, latest_edge.write.statement, latest_edge.read.statement)
    else {
        return Some(Fix::from_advice("move the read down: a nop here would split the run of `l2bmdars`"));
    };
    let title = format!("insert {} (+{})", format_nop(step_count), format_count(step_count, "line"));
    Some(Fix { title, edits: vec![create_nop_insertion(source, program, position, step_count)] })
}
