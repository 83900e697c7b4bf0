//! Tests the condition of a watchpoint on whole rows of a GRF or an LM, while the simulator runs.

use crate::debug::breakpoint::pe_mask::PeMask;
use crate::debug::breakpoint::watch::{ConditionVariants, WatchMatcher};
use crate::debug::expression::compiled_expression::CompiledExpression;
use crate::debug::query::resolved_access::{ResolvedAccess, resolve_accesses};
use crate::debug::replay::replayer::Replay;
use crate::isa::{Cell, Cycle, Direction, Expression, Lanes, Length, Memory, PES_PER_L1B};
use crate::sim::StepPreview;
use smallvec::SmallVec;
use std::sync::Arc;

pub type PrefilterRow = [u64; PES_PER_L1B];

/// The accesses of one statement to one cell, with the condition to test at each.
pub struct RowPredicate {
    pub cell: Cell,
    watched_pes: Arc<PeMask>,
    /// The statement's accesses to the cell, in cycle order.
    accesses: SmallVec<RowAccess, 4>,
}

struct RowAccess {
    conditions: ConditionVariants,
    effect: AccessEffect,
}

enum AccessEffect {
    Read,
    /// The last write of the step. The row after the step holds its result.
    FinalWrite,
    /// A write before the step's last write. Its value is reconstructed from the unit's output bus.
    IntermediateWrite(BusSource),
}

/// The part of a unit's output bus that a write stores.
struct BusSource {
    /// The forwarding register that identifies the unit whose output is stored.
    register: Memory,
    cycle: Cycle,
    long_word_index: usize,
    /// The shift that aligns the bus bits with the cell bits.
    right_shift: u32,
    stored_bits: u64,
}

/// The predicates for `statement`. `None` if they cannot be derived statically: the watchpoint has no row
/// condition, an address is computed, or an intermediate write has a variable mask.
pub fn build_row_predicates<'a>(
    matcher: &mut WatchMatcher<'a>,
    static_replay: &mut Replay<'a>,
    statement: usize,
) -> Option<SmallVec<RowPredicate, 1>> {
    let query = matcher.get_query(statement);
    if !matcher.has_row_condition() || !query.location.memory.is_word_addressed() {
        return None;
    }
    let debuggee = static_replay.debuggee();
    let mut has_computed_address = false;
    debuggee.get_statement(statement)?.as_instruction()?.visit_accesses(|access| {
        has_computed_address |= (access.direction, access.memory) == (query.direction, query.location.memory)
            && access.region.is_some_and(|region| debuggee.is_computed(&region, statement));
    });
    if has_computed_address {
        return None;
    }
    let mut accesses = resolve_accesses(static_replay, query, &[query.location.scope.first()]).ok()?;
    accesses.retain(|access| !access.lanes.is_empty());
    accesses.sort_by_key(|access| (access.cell.index, access.cycle));
    let mut predicates = SmallVec::new();
    for cell_accesses in accesses.chunk_by(|left, right| left.cell == right.cell) {
        let mut row_accesses = SmallVec::new();
        for (index, access) in cell_accesses.iter().enumerate() {
            let effect = match query.direction {
                Direction::Read => AccessEffect::Read,
                Direction::Write if index + 1 == cell_accesses.len() => AccessEffect::FinalWrite,
                Direction::Write => AccessEffect::IntermediateWrite(BusSource::from_write(access)?),
            };
            row_accesses.push(RowAccess { conditions: matcher.compile_variants(statement, access)?, effect });
        }
        let watched_pes = Arc::clone(matcher.watched_pes());
        predicates.push(RowPredicate { cell: cell_accesses[0].cell, watched_pes, accesses: row_accesses });
    }
    Some(predicates)
}

impl BusSource {
    /// Returns the bus bits that `write` stores. `None` if they depend on a variable mask.
    fn from_write(write: &ResolvedAccess) -> Option<BusSource> {
        let destination = write.find_destination()?;
        if destination.has_variable_mask() {
            return None;
        }
        // A word store takes the high word of the bus, even if the address is odd.
        let is_odd_word =
            destination.as_region()?.length == Length::Word && write.lanes.overlaps(Lanes::LOW_WORD);
        Some(BusSource {
            register: write.expression.map(|Expression { op, .. }| op)?.get_forwarding_register()?,
            cycle: write.cycle,
            long_word_index: write.long_word_index,
            right_shift: if is_odd_word { 32 } else { 0 },
            stored_bits: write.lanes.to_bit_mask(),
        })
    }
}

impl RowPredicate {
    /// Appends the rows of `outputs` that [`may_match`](Self::may_match) needs.
    pub fn copy_bus_rows(&self, outputs: &StepPreview, bus_rows: &mut Vec<PrefilterRow>) {
        for access in &self.accesses {
            if let AccessEffect::IntermediateWrite(source) = &access.effect {
                bus_rows.push(*outputs.get_row(source.register, source.cycle, source.long_word_index));
            }
        }
    }

    /// Whether the condition may be true in a watched PE of the L1Bs `l1bs`, whose row changes from `old` to
    /// `new` in the step. Takes this predicate's rows from the front of `bus_rows`.
    pub fn may_match<'r>(
        &self,
        l1bs: u64,
        old: &PrefilterRow,
        new: &PrefilterRow,
        bus_rows: &mut impl Iterator<Item = &'r PrefilterRow>,
    ) -> bool {
        let mut current = *old;
        let mut candidate_pes = 0;
        // The conditions that were last tested with `old` and `new` both equal to `current`.
        let mut tested_unchanged: &[Arc<CompiledExpression>] = &[];
        for access in &self.accesses {
            let next = match &access.effect {
                AccessEffect::Read => current,
                AccessEffect::FinalWrite => *new,
                AccessEffect::IntermediateWrite(BusSource { right_shift, stored_bits, .. }) => {
                    let bus_row =
                        bus_rows.next().expect("`copy_bus_rows` appends a row for each intermediate write");
                    std::array::from_fn(|pe| {
                        current[pe] & !stored_bits | bus_row[pe] >> right_shift & stored_bits
                    })
                }
            };
            // An operand without `v` repeats its access in all four cycles.
            let is_unchanged = matches!(access.effect, AccessEffect::Read) || next == current;
            for condition in &access.conditions {
                if !is_unchanged || !tested_unchanged.iter().any(|tested| Arc::ptr_eq(tested, condition)) {
                    candidate_pes |= condition.find_candidates(&current, &next);
                }
            }
            tested_unchanged = if is_unchanged { &access.conditions } else { &[] };
            current = next;
        }
        self.watched_pes.intersects(l1bs, candidate_pes)
    }
}
