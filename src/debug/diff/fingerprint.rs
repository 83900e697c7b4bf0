//! Hashes of the bits that every PE has in one word, collected while a program runs.

use crate::analysis::dataflow::{
    DataflowGraph, Node, NodeId, NodeKind, NumberHasher, Origin, ResultNumbers, ValueNumber, ValueNumbers,
};
use crate::isa::{Cell, Cycle, L1B_COUNT, Level, Memory, PES_PER_L1B, Pe, Program};
use crate::sim::{Board, Observer, StepPreview};
use rustc_hash::FxHashMap;
use std::array;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering};

/// A fingerprint is the sum over all PEs of `word * pes[peid] * l1bs[l1b]`. The sum is independent of thread
/// order and of the simulator's L1B equivalence classes. The weight products sum to 1 modulo 2^64, so a word
/// that is equal in all PEs is its own fingerprint.
struct Weights {
    pes: [u32; PES_PER_L1B],
    l1bs: [u64; L1B_COUNT],
}

static WEIGHTS: LazyLock<Weights> = LazyLock::new(|| {
    let mut pes: [u32; PES_PER_L1B] = array::from_fn(|id| NumberHasher::hash_key((0_u8, id)) as u32 | 1);
    // Make `pe_sum` odd, so that it has a multiplicative inverse modulo 2^64.
    pes[0] -= 1;
    let pe_sum: u64 = pes.iter().copied().map(u64::from).sum();
    let refine_inverse =
        |inverse: u64, _| inverse.wrapping_mul(2_u64.wrapping_sub(pe_sum.wrapping_mul(inverse)));
    let mut l1bs: [u64; L1B_COUNT] = array::from_fn(|l1b| NumberHasher::hash_key((1_u8, l1b)) | 1);
    l1bs[0] = l1bs[1..].iter().copied().fold((0..6).fold(1, refine_inverse), u64::wrapping_sub);
    Weights { pes, l1bs }
});

impl Weights {
    /// Returns the weighted sums `[high, low]` of the 32-bit words of `row`, which covers one L1B.
    #[inline]
    fn sum_row(&self, row: &[u64; PES_PER_L1B]) -> [u64; 2] {
        row.iter().zip(&self.pes).fold([0_u64; 2], |[high, low], (&long_word, &weight)| {
            let weight = u64::from(weight);
            [
                high.wrapping_add((long_word >> 32) * weight),
                low.wrapping_add((long_word & 0xffff_ffff) * weight),
            ]
        })
    }

    fn sum_l1b_weights(&self, mut l1bs: u64) -> u64 {
        let mut sum = 0_u64;
        while l1bs != 0 {
            sum = sum.wrapping_add(self.l1bs[l1bs.trailing_zeros() as usize]);
            l1bs &= l1bs - 1;
        }
        sum
    }
}

fn to_value_number(fingerprint: u64) -> ValueNumber {
    u32::try_from(fingerprint).map_or_else(|_| ValueNumber::from_key(fingerprint), ValueNumber::from_constant)
}

/// Returns the forwarding register that receives the result of `node`, if the result goes to the PEs.
pub(super) fn find_result_register(program: &Program, node: &Node) -> Option<Memory> {
    match node.kind {
        NodeKind::Implicit(memory) => Some(memory).filter(|memory| memory.is_forwarding()),
        _ => node.get_expression(program)?.op.get_forwarding_register(),
    }
}

/// Fingerprints the result of every expression whose result goes to the PEs.
pub(super) struct ResultRecorder<'a> {
    symbolic: &'a ValueNumbers,
    /// The results of statement `n` are `results[starts[n]..starts[n + 1]]`.
    starts: Vec<u32>,
    results: Vec<RecordedResult>,
    /// Indexed by node: the index in `results`.
    indexes: Vec<Option<u32>>,
}

struct RecordedResult {
    register: Memory,
    /// Long words to fingerprint, by cycle: 1 if the low long word is statically constant, otherwise 2.
    long_word_counts: [u8; 4],
    has_flags: bool,
    /// Indexed by cycle: the four words, then the flags.
    sums: [[AtomicU64; 5]; 4],
}

impl<'a> ResultRecorder<'a> {
    pub fn new(program: &Program, graph: &DataflowGraph, symbolic: &'a ValueNumbers) -> ResultRecorder<'a> {
        let mut recorder =
            ResultRecorder { symbolic, starts: Vec::new(), results: Vec::new(), indexes: Vec::new() };
        for id in graph.iter_node_ids() {
            let node = graph.get_node(id);
            recorder.starts.resize(node.statement as usize + 1, recorder.results.len() as u32);
            let register = find_result_register(program, node);
            recorder.indexes.push(register.map(|_| recorder.results.len() as u32));
            let Some(register) = register else { continue };
            let count_long_words = |cycle| {
                let low_words = &symbolic.get_result_numbers(id, cycle).words[2..];
                if low_words.iter().all(|word| word.as_constant().is_some()) { 1 } else { 2 }
            };
            recorder.results.push(RecordedResult {
                register,
                long_word_counts: Cycle::ALL.map(count_long_words),
                has_flags: graph.iter_definitions(id).any(|(_, definition)| definition.parts.flags),
                sums: Default::default(),
            });
        }
        recorder.starts.resize(program.statements().len() + 1, recorder.results.len() as u32);
        recorder
    }

    /// Returns the fingerprints of the result of `node` in `cycle`. Valid only after the run has ended.
    pub fn get_result(&self, node: NodeId, cycle: Cycle) -> Option<ResultNumbers> {
        let result = &self.results[self.indexes[node.index()]? as usize];
        let load = |index: usize| to_value_number(result.sums[cycle.index()][index].load(Ordering::Relaxed));
        let measured_word_count = 2 * usize::from(result.long_word_counts[cycle.index()]);
        let constants = self.symbolic.get_result_numbers(node, cycle).words;
        let words =
            array::from_fn(|word| if word < measured_word_count { load(word) } else { constants[word] });
        Some(ResultNumbers { words, flags: load(4) })
    }
}

impl Observer for ResultRecorder<'_> {
    fn observe_outputs(&self, statement: usize, l1bs: u64, outputs: &StepPreview) {
        let weights = &*WEIGHTS;
        let l1b_weight = weights.sum_l1b_weights(l1bs);
        for result in &self.results[self.starts[statement] as usize..self.starts[statement + 1] as usize] {
            for cycle in Cycle::ALL {
                let add = |index: usize, sum: u64| {
                    result.sums[cycle.index()][index]
                        .fetch_add(sum.wrapping_mul(l1b_weight), Ordering::Relaxed);
                };
                for long_word_index in 0..usize::from(result.long_word_counts[cycle.index()]) {
                    let [high, low] =
                        weights.sum_row(outputs.get_row(result.register, cycle, long_word_index));
                    add(2 * long_word_index, high);
                    add(2 * long_word_index + 1, low);
                }
                if result.has_flags {
                    let get_flags = |id| {
                        outputs
                            .get_flags(result.register, Pe::new(id), cycle)
                            .map_or(0, |flags| flags.0.into())
                    };
                    add(4, weights.sum_row(&array::from_fn(get_flags))[1]);
                }
            }
        }
    }
}

/// Fingerprints the words of GRFs, LMs and T that one of the programs reads before it writes them.
pub(super) fn fingerprint_initial_words(
    board: &Board,
    graphs: [&DataflowGraph; 2],
) -> FxHashMap<(Memory, u32), ValueNumber> {
    let mut classes: FxHashMap<Pe, u64> = FxHashMap::default();
    for l1b in 0..L1B_COUNT {
        *classes.entry(board.representative_pe(Pe::from_unit(Level::L1b, l1b))).or_default() |= 1 << l1b;
    }
    let mut words = FxHashMap::default();
    let uses = graphs.into_iter().flat_map(|graph| {
        let preserved = |node| graph.iter_definitions(node).flat_map(|(id, _)| graph.get_preserved_uses(id));
        graph.iter_node_ids().flat_map(move |node| graph.get_uses(node).iter().chain(preserved(node)))
    });
    for input in uses.filter(|input| input.origin == Origin::Initial && input.is_on_bus()) {
        let memory = input.range.memory;
        for word in input.range.to_range() {
            if words.contains_key(&(memory, word)) {
                continue;
            }
            let mut sums = [0_u64; 2];
            for (&pe, &l1bs) in &classes {
                let row_sums = WEIGHTS.sum_row(&board.read_row(Cell::new(memory, pe, word / 2)));
                let weight = WEIGHTS.sum_l1b_weights(l1bs);
                sums = array::from_fn(|index| sums[index].wrapping_add(row_sums[index].wrapping_mul(weight)));
            }
            words.insert((memory, word & !1), to_value_number(sums[0]));
            words.insert((memory, word | 1), to_value_number(sums[1]));
        }
    }
    words
}
