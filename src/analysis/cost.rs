//! Computes the cost of a range of statements. Programs have no branches, so no simulation is needed.

use crate::isa::{
    CHUNK_LONG_WORDS, L1B_COUNT, L2B_COUNT, Memory, Multicast, Mv, Op, Pe, Statement, StatementKind, Unit,
};
use enum_map::{Enum, EnumMap};
use std::ops::AddAssign;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    pub steps: u64,
    /// The number of `nop` steps, which `steps` includes.
    pub nops: u64,
    /// The cycles that the MV statements take in sequence, each at its full rate [SDM 3.5.8].
    pub min_mv_cycles: u64,
    busy_counts: EnumMap<Unit, u64>,
    moved_words: EnumMap<TransferPath, u64>,
}

/// A path between two levels of memory, from the top of the board down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Enum)]
pub enum TransferPath {
    /// Transfers among the DRAMs and PDMs.
    Top,
    TopToL2bm,
    L2bmToTop,
    L2bmToL1bm,
    L1bmToL2bm,
    L1bmToL1bm,
    L1bmToPe,
    PeToL1bm,
}

impl Cost {
    pub fn from_statements(statements: &[Statement]) -> Cost {
        let mut cost = Cost::default();
        for statement in statements {
            cost.add_statement(statement);
        }
        cost
    }

    fn add_statement(&mut self, statement: &Statement) {
        self.steps += statement.step_count();
        self.busy_counts[Unit::Mv] += u64::from(statement.is_mv());
        match &statement.kind {
            StatementKind::Nop { .. } => self.nops += statement.step_count(),
            StatementKind::Instruction(instruction) => {
                let ops = instruction.expressions.iter().map(|expression| &expression.op);
                for (unit, busy_count) in &mut self.busy_counts {
                    *busy_count += u64::from(ops.clone().any(|op| op.get_unit() == unit));
                }
                for (path, word_count) in ops.filter_map(compute_traffic) {
                    self.moved_words[path] += word_count as u64;
                }
            }
            StatementKind::Mv(mv) => {
                let (path, word_count) = compute_mv_traffic(mv);
                self.moved_words[path] += word_count as u64;
                self.min_mv_cycles += mv.get_min_cycles();
            }
            _ => {}
        }
    }

    /// The duration of the PE instructions, if no `wait` stalls them.
    pub fn count_cycles(&self) -> u64 {
        4 * self.steps
    }

    /// A lower bound on the duration. MV statements run in parallel with the PEs.
    pub fn get_min_duration(&self) -> u64 {
        self.count_cycles().max(self.min_mv_cycles)
    }

    /// The number of steps that use `unit`; for [`Unit::Mv`], the number of MV statements.
    pub fn get_busy_count(&self, unit: Unit) -> u64 {
        self.busy_counts[unit]
    }

    /// Each unit with its [busy count](Self::get_busy_count).
    pub fn iter_busy_counts(&self) -> impl DoubleEndedIterator<Item = (Unit, u64)> + use<> {
        self.busy_counts.into_iter()
    }

    /// The unit with the largest busy count, and that count. Excludes [`Unit::Mv`], which takes no step.
    pub fn find_busiest_unit(&self) -> Option<(Unit, u64)> {
        let used = self.iter_busy_counts().filter(|&(unit, count)| unit != Unit::Mv && count > 0);
        used.rev().max_by_key(|&(_, count)| count)
    }

    /// Each used path with the number of long words that it delivers on the whole board. Every copy of a
    /// broadcast counts, and a reduction counts once.
    pub fn iter_moved_words(&self) -> impl Iterator<Item = (TransferPath, u64)> + use<> {
        self.moved_words.into_iter().filter(|&(_, word_count)| word_count > 0)
    }
}

impl AddAssign<&Cost> for Cost {
    fn add_assign(&mut self, other: &Cost) {
        self.steps += other.steps;
        self.nops += other.nops;
        self.min_mv_cycles += other.min_mv_cycles;
        for (unit, count) in other.busy_counts {
            self.busy_counts[unit] += count;
        }
        for (path, word_count) in other.moved_words {
            self.moved_words[path] += word_count;
        }
    }
}

/// The path and the number of long words that one step of `op` delivers.
fn compute_traffic(op: &Op) -> Option<(TransferPath, usize)> {
    let (path, words_per_cycle) = match op {
        Op::Down(port) => (TransferPath::L1bmToPe, Pe::COUNT * port.long_word_count()),
        Op::Up(transfer) => (TransferPath::PeToL1bm, L1B_COUNT * transfer.port.get_stride() as usize),
        Op::L2bm(transfer) if transfer.form.down => {
            let receiver_count = L2B_COUNT * transfer.set.iter().count();
            (TransferPath::L2bmToL1bm, receiver_count * transfer.form.l1bm_stride as usize)
        }
        Op::L2bm(transfer) => {
            (TransferPath::L1bmToL2bm, L2B_COUNT * transfer.form.get_l2bm_stride() as usize)
        }
        Op::Multicast(multicast) => {
            let receiver_count = L1B_COUNT - L2B_COUNT * multicast.senders.iter().count();
            (TransferPath::L1bmToL1bm, receiver_count * Multicast::STRIDE as usize)
        }
        _ => return None,
    };
    Some((path, 4 * words_per_cycle))
}

fn compute_mv_traffic(mv: &Mv) -> (TransferPath, usize) {
    let path = match (mv.mode.from.memory, mv.mode.to.memory) {
        (Memory::L2bm, _) => TransferPath::L2bmToTop,
        (_, Memory::L2bm) => TransferPath::TopToL2bm,
        _ => TransferPath::Top,
    };
    // Every chunk has the same number of routes, so only the routes of one chunk are counted.
    let route_count = Mv { size: CHUNK_LONG_WORDS, ..*mv }.iter_routes(|_| 0).count();
    (path, route_count * mv.size as usize)
}
