//! Which expressions may share a line [SDM 3.6.4], and which lines must not be adjacent. The order of the
//! expressions on a line does not matter.

use crate::isa::{
    AluFunction, AluOp, Destination, Expression, Instruction, IssueSlot, L1bmPort, Mask, MatrixRegister,
    Memory, Op, Port, Source, Statement,
};
use crate::number::Precision;
use crate::source::Span;
use std::borrow::Borrow;

/// Two opcodes or operands of one line that are mutually exclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IssueConflict {
    pub kind: ConflictKind,
    pub first: Span,
    pub second: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConflictKind {
    /// Two expressions require the same issue slot.
    Slot(IssueSlot),
    /// The line has a turnaround read and another transfer to the PEs.
    TwoDown,
    /// The line has all three of MAU arithmetic, `mwrite` and `mread`.
    MauThree,
    MauPrecision(Precision, Precision),
    /// The source of `mwrite` differs from the second factor of the MAU arithmetic.
    MauPortB,
    /// Two expressions use the same matrix register.
    MatrixSide(MatrixRegister),
    TwoWriters(Memory),
    /// One expression has two destinations in the memory.
    DuplicateOutput(Memory),
    /// One expression has `$nowrite` and another destination.
    Nowrite,
    /// Two sources in the memory differ in length or addresses.
    TwoReads(Memory),
    /// A source and a destination in the LM differ in length or addresses.
    ReadAndWrite(Memory),
    /// The LM is read and its base register is written.
    ReadAndBase(Memory),
    ImmediateAndLm0,
    TwoFlushes,
    TwoMasks(Mask, Mask),
}

/// Why two instructions behave differently when no step separates them, apart from latencies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AdjacencyConflict {
    /// The emulator treats adjacent `l2bmdars` as one load.
    DarLoads,
    /// A turnaround read in the step after one that consumed the register is an error.
    TurnaroundReads,
}

/// Whether `expressions` have no issue conflict on one line. Source spans are ignored.
pub fn can_share_line<E: Borrow<Expression>>(expressions: &[E]) -> bool {
    let mut is_legal = true;
    visit_conflicts(expressions, &mut |_, _, _| is_legal = false);
    is_legal
}

/// Returns the first issue conflict of each kind among `expressions`.
pub fn find_issue_conflicts<E: Borrow<Expression>>(expressions: &[E]) -> Vec<IssueConflict> {
    let mut conflicts: Vec<IssueConflict> = Vec::new();
    visit_conflicts(expressions, &mut |kind, first, second| {
        if conflicts.iter().all(|conflict| conflict.kind != kind) {
            conflicts.push(IssueConflict { kind, first, second });
        }
    });
    conflicts
}

/// The conflict that arises if `second` is the step directly after `first`.
pub fn find_adjacency_conflict(first: &Statement, second: &Statement) -> Option<AdjacencyConflict> {
    let (first, second) = (first.as_instruction()?, second.as_instruction()?);
    if first.find_dar_load().is_some() && second.find_dar_load().is_some() {
        Some(AdjacencyConflict::DarLoads)
    } else if first.destroys_turnaround() && find_turnaround_read(second).is_some() {
        Some(AdjacencyConflict::TurnaroundReads)
    } else {
        None
    }
}

/// The operand `$lbi` or `$llbi`, if the instruction reads it.
pub fn find_turnaround_read(instruction: &Instruction) -> Option<&L1bmPort> {
    instruction.find_down_transfer().filter(|port| port.address.is_none())
}

type ReportConflict<'a> = &'a mut dyn FnMut(ConflictKind, Span, Span);

fn visit_conflicts<E: Borrow<Expression>>(expressions: &[E], report: ReportConflict) {
    let iter_expressions = expressions.iter().map(E::borrow);
    for (index, second) in iter_expressions.clone().enumerate() {
        for first in iter_expressions.clone().take(index) {
            find_unit_conflicts(first, second, report);
        }
    }
    if expressions.len() > 1 {
        find_mau_conflicts(iter_expressions.clone(), report);
    }
    find_memory_conflicts(iter_expressions.clone(), report);
    find_mask_conflicts(iter_expressions, report);
}

fn find_unit_conflicts(first: &Expression, second: &Expression, report: ReportConflict) {
    let slot = IssueSlot::from_op(&first.op);
    if slot == IssueSlot::from_op(&second.op) {
        report(ConflictKind::Slot(slot), first.opcode_span, second.opcode_span);
    } else if matches!((first.op, second.op), (Op::Down(_), Op::Down(_))) {
        report(ConflictKind::TwoDown, first.opcode_span, second.opcode_span);
    } else if let Some(first_use) = MauUse::from_op(&first.op)
        && let Some(second_use) = MauUse::from_op(&second.op)
    {
        if first_use.precision != second_use.precision {
            let kind = ConflictKind::MauPrecision(first_use.precision, second_use.precision);
            report(kind, first.opcode_span, second.opcode_span);
        }
        if let Some((first_register, first_span)) = first_use.matrix
            && let Some((second_register, second_span)) = second_use.matrix
            && first_register == second_register
        {
            report(ConflictKind::MatrixSide(first_register), first_span, second_span);
        }
    }
}

/// The instruction fields that MAU arithmetic, `mwrite` and `mread` share.
struct MauUse {
    precision: Precision,
    matrix: Option<(MatrixRegister, Span)>,
}

impl MauUse {
    const fn from_op(op: &Op) -> Option<MauUse> {
        match op {
            Op::Mau(op) => Some(MauUse { precision: op.precision, matrix: op.matrix }),
            Op::MatrixWrite(port) | Op::MatrixRead(port) => {
                Some(MauUse { precision: port.precision, matrix: Some((port.side, port.span)) })
            }
            _ => None,
        }
    }
}

fn find_mau_conflicts<'a>(expressions: impl Iterator<Item = &'a Expression> + Clone, report: ReportConflict) {
    let find_in_slot =
        |slot| expressions.clone().find(|expression| IssueSlot::from_op(&expression.op) == slot);
    let Some(arithmetic) = find_in_slot(IssueSlot::Mau) else { return };
    let Some(matrix_write) = find_in_slot(IssueSlot::MatrixWrite) else { return };
    if let Some(matrix_read) = find_in_slot(IssueSlot::MatrixRead) {
        report(ConflictKind::MauThree, matrix_write.opcode_span, matrix_read.opcode_span);
    }
    if let Some(factor) = arithmetic.get_port_source(Port::B)
        && let Some(row) = matrix_write.sources.first()
        && (factor.input, factor.negate, factor.conversion) != (row.input, row.negate, row.conversion)
    {
        report(ConflictKind::MauPortB, factor.span, row.span);
    }
}

fn find_memory_conflicts<'a>(
    mut expressions: impl Iterator<Item = &'a Expression> + Clone,
    report: ReportConflict,
) {
    // Indexed by `Memory`, whose first variants are GRF0, GRF1, LM0, LM1, T and the mask register.
    let mut reads: [Option<&Source>; 4] = [None; 4];
    let mut writes: [Option<(usize, &Destination)>; 6] = [None; 6];
    for (index, expression) in expressions.clone().enumerate() {
        for source in &expression.sources {
            let Some(region) = source.as_region() else { continue };
            let first = reads[region.memory as usize].get_or_insert(source);
            if first.input != source.input {
                report(ConflictKind::TwoReads(region.memory), first.span, source.span);
            }
        }
        for (position, destination) in expression.destinations.iter().enumerate() {
            let Some(memory) = destination.get_memory().map(Memory::get_port_memory) else {
                let other_position = if position == 0 { 1 } else { 0 };
                if let Some(other) = expression.destinations.get(other_position) {
                    report(ConflictKind::Nowrite, other.span, destination.span);
                }
                continue;
            };
            if let Some((writer, first)) = writes[memory as usize].replace((index, destination)) {
                let kind =
                    if writer == index { ConflictKind::DuplicateOutput } else { ConflictKind::TwoWriters };
                report(kind(memory), first.span, destination.span);
            }
        }
    }
    for memory in [Memory::Lm0, Memory::Lm1] {
        let Some((read, (_, write))) = reads[memory as usize].zip(writes[memory as usize]) else { continue };
        if write.as_region().is_none() {
            report(ConflictKind::ReadAndBase(memory), read.span, write.span);
        } else if write.as_region() != read.as_region() {
            report(ConflictKind::ReadAndWrite(memory), read.span, write.span);
        }
    }
    let lm0_read = reads[Memory::Lm0 as usize].map(|read| read.span);
    let lm0_write = writes[Memory::Lm0 as usize].map(|(_, write)| write.span);
    let is_immediate = |expression: &&Expression| {
        matches!(expression.op, Op::Alu(AluOp { function: AluFunction::Imm(_), .. }))
    };
    if let Some(lm0_span) = lm0_read.or(lm0_write)
        && let Some(immediate) = expressions.find(is_immediate)
    {
        report(ConflictKind::ImmediateAndLm0, immediate.opcode_span, lm0_span);
    }
}

fn find_mask_conflicts<'a>(
    expressions: impl Iterator<Item = &'a Expression> + Clone,
    report: ReportConflict,
) {
    let mut flushes =
        expressions.clone().filter_map(|expression| Some((expression.flush?, expression.opcode_span)));
    let flush = flushes.next();
    if let Some(((_, first), (_, second))) = flush.zip(flushes.next()) {
        report(ConflictKind::TwoFlushes, first, second);
        return;
    }
    let destinations = expressions.flat_map(|expression| &expression.destinations);
    let write_masks = destinations.filter_map(|destination| Some((destination.mask?, destination.span)));
    let mut masks = flush.into_iter().chain(write_masks);
    if let Some((first_mask, first)) = masks.next()
        && let Some((second_mask, second)) = masks.find(|&(mask, _)| mask != first_mask)
    {
        report(ConflictKind::TwoMasks(first_mask, second_mask), first, second);
    }
}
