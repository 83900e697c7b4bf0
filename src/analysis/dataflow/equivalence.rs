//! A proof that two programs have equal observable results for every input.

use super::graph::DataflowGraph;
use super::live_out::LiveOut;
use super::node::NodeKind;
use super::numbering::ValueNumbers;
use super::value_number::ValueNumber;
use super::word_range::WordRange;
use crate::isa::{Cycle, Program, StatementKind, Tag};
use itertools::Itertools;
use std::collections::BTreeMap;

/// Whether the two programs print the same `d get` lines and leave the same values in `live_out`, from every
/// initial state on which neither aborts or multiplies an invalid block float. The base registers are taken to
/// start at 0.
///
/// `false` means that there is no proof, not that the programs differ.
pub fn are_equivalent(old: &Program, new: &Program, live_out: &LiveOut) -> bool {
    find_inequivalence(old, new, live_out).is_none()
}

/// The first observable result for which [`are_equivalent`] has no proof.
pub fn find_inequivalence(old: &Program, new: &Program, live_out: &LiveOut) -> Option<Inequivalence> {
    ObservableNumbers::from_program(old, live_out)
        .find_difference(&ObservableNumbers::from_program(new, live_out))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inequivalence {
    /// A line of either program has a parse error.
    InvalidStatement,
    /// The programs wait for different tags from the host, or leave different tags raised.
    Tags,
    /// The output of a `d get` may differ. The index counts only `d get` statements.
    Dump(usize),
    /// A word in this live-out range may differ.
    Memory(WordRange),
}

/// The value numbers of a program's observable results. Much smaller than the dataflow graph, so it can be
/// cached to compare one program with many candidates.
#[derive(Clone, Debug)]
pub struct ObservableNumbers {
    has_invalid_statement: bool,
    tags: TagSummary,
    dumps: Vec<ValueNumber>,
    ranges: Vec<(WordRange, u64)>,
}

impl ObservableNumbers {
    pub fn from_program(program: &Program, live_out: &LiveOut) -> ObservableNumbers {
        let graph = DataflowGraph::build(program);
        ObservableNumbers::new(program, &graph, &ValueNumbers::compute(program, &graph), live_out)
    }

    pub fn new(
        program: &Program,
        graph: &DataflowGraph,
        numbers: &ValueNumbers,
        live_out: &LiveOut,
    ) -> ObservableNumbers {
        let gets = graph.iter_node_ids().filter(|&id| graph.get_node(id).kind == NodeKind::Get);
        let hash_range = |range: WordRange| {
            let parts = graph.list_final_origins(range).into_iter();
            parts
                .map(|(part, origin)| numbers.hash_range(graph, part, origin, part.start))
                .fold(0, u64::wrapping_add)
        };
        ObservableNumbers {
            has_invalid_statement: program
                .statements()
                .iter()
                .any(|statement| statement.kind == StatementKind::Invalid),
            tags: TagSummary::from_program(program),
            dumps: gets.map(|id| numbers.get_result_numbers(id, Cycle::FIRST).words[0]).collect(),
            ranges: live_out.ranges().iter().map(|&range| (range, hash_range(range))).collect(),
        }
    }

    /// Removes the value numbers of the `d get` statements, for comparing runs that print no dump.
    pub fn without_dumps(self) -> ObservableNumbers {
        ObservableNumbers { dumps: Vec::new(), ..self }
    }

    /// The first result that differs between `self` and `other`, which must have the same live-out set.
    pub fn find_difference(&self, other: &ObservableNumbers) -> Option<Inequivalence> {
        if self.has_invalid_statement || other.has_invalid_statement {
            return Some(Inequivalence::InvalidStatement);
        }
        if self.tags != other.tags {
            return Some(Inequivalence::Tags);
        }
        let mut dumps = self.dumps.iter().zip_longest(&other.dumps);
        if let Some(index) = dumps.position(|pair| pair.both().is_none_or(|(left, right)| left != right)) {
            return Some(Inequivalence::Dump(index));
        }
        // The graph does not define a forwarding register that the program itself never reads.
        let mut ranges = self.ranges.iter().zip(&other.ranges);
        let (&(range, _), _) = ranges.find(|(left, right)| left != right || left.0.memory.is_forwarding())?;
        Some(Inequivalence::Memory(range))
    }
}

/// The effects of a program's tags that the host can observe.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct TagSummary {
    /// The tags that are waited for without having been raised, in order.
    host_waits: Vec<Tag>,
    /// The number of times that each tag has been raised since its last `wait`.
    raised_counts: BTreeMap<Tag, u32>,
}

impl TagSummary {
    fn from_program(program: &Program) -> TagSummary {
        let mut summary = TagSummary::default();
        for statement in program.statements() {
            if let Some(tag) = statement.get_wait_tag()
                && summary.raised_counts.remove(&tag).is_none()
            {
                summary.host_waits.push(tag);
            }
            if let Some(tag) = statement.get_raised_tag() {
                *summary.raised_counts.entry(tag).or_default() += 1;
            }
        }
        summary
    }
}
