//! Collects the explanations of each difference, and ranks them.

use super::blame::{CandidateChange, Candidates, Reader};
use super::cause::{CauseKind, Certainty};
use super::run::Piece;
use crate::analysis::dataflow::{NodeId, ResultParts};
use crate::isa::Cycle;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Maximum number of reported causes. Each has one bit in a `u64`.
const MAX_CAUSES: usize = 64;
/// The score bonus for each additional difference that a change explains, and the maximum number of bonuses.
const SHARED_EXPLANATION_BONUS: i32 = 3;
const MAX_SHARED_EXPLANATIONS: i32 = 2;
/// Maximum index of the best alternative cause in the ranking.
const MAX_ALTERNATIVE_INDEX: usize = 2;
/// Primary causes are in the same tier if their scores divided by this width are equal.
const PRIMARY_TIER_WIDTH: i32 = 10;

/// A differing value: one cycle of a node of the new program, or a root.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Vertex {
    Node(NodeId, Cycle),
    Root(u32),
}

/// The location at which the old and the new value of a difference can be read.
#[derive(Clone, Copy, Debug)]
pub(super) enum Site {
    /// Sampled before `reader` executes, or at the end of the run if `reader` is `None`.
    Read {
        reader: Option<Reader>,
        old: Piece,
        new: Piece,
    },
    /// Sampled after the writers of `old` and `new` execute.
    Stored {
        old: Piece,
        new: Piece,
    },
    Result {
        node: NodeId,
        cycle: Cycle,
        parts: ResultParts,
    },
    Unknown,
}

/// The origin of one difference, with the candidate changes that can each explain it.
struct CandidateSet {
    candidates: Candidates,
    has_equal_inputs: bool,
    site: Site,
    vertices: Vec<Vertex>,
}

#[derive(Default)]
pub(super) struct CauseCollector {
    candidate_sets: Vec<CandidateSet>,
    /// Maps the changes of a candidate set to its index in `candidate_sets`.
    indexes: FxHashMap<Vec<CandidateChange>, usize>,
    /// Edges from a differing value to a differing value that depends on it.
    edges: Vec<(Vertex, Vertex)>,
}

pub(super) struct RankedChange {
    pub change: CandidateChange,
    pub certainty: Certainty,
    pub site: Site,
    /// The indexes of the roots that depend on `change`, ascending.
    pub roots: Vec<usize>,
    score: i32,
    vertices: Vec<Vertex>,
}

impl CauseCollector {
    pub fn is_empty(&self) -> bool {
        self.candidate_sets.is_empty()
    }

    pub fn add_edge(&mut self, from: Vertex, to: Vertex) {
        if self.edges.last() != Some(&(from, to)) {
            self.edges.push((from, to));
        }
    }

    pub fn add_candidates(
        &mut self,
        vertex: Vertex,
        candidates: Candidates,
        has_equal_inputs: bool,
        site: Site,
    ) {
        if candidates.is_empty() {
            return;
        }
        let changes = candidates.iter().map(|&(change, _)| change).collect();
        let index = *self.indexes.entry(changes).or_insert_with(|| {
            self.candidate_sets.push(CandidateSet {
                candidates,
                has_equal_inputs,
                site,
                vertices: Vec::new(),
            });
            self.candidate_sets.len() - 1
        });
        let candidate_set = &mut self.candidate_sets[index];
        if (!has_equal_inputs, site.get_order())
            < (!candidate_set.has_equal_inputs, candidate_set.site.get_order())
        {
            candidate_set.has_equal_inputs = has_equal_inputs;
            candidate_set.site = site;
        }
        if candidate_set.vertices.last() != Some(&vertex) {
            candidate_set.vertices.push(vertex);
        }
    }

    /// One change for each node, most likely first. `root_weights` has the output count of each root, and
    /// `get_statement` maps a change to its statement index in the new program.
    pub fn rank_changes(
        mut self,
        root_weights: &[usize],
        get_statement: impl Fn(CandidateChange) -> usize,
    ) -> Vec<RankedChange> {
        let mut ranked = self.merge_by_node();
        ranked.sort_by_cached_key(|entry| (entry.get_tier(), get_statement(entry.change), entry.change));
        ranked.truncate(MAX_CAUSES);
        match &mut ranked[..] {
            [only] => only.roots = (0..root_weights.len()).collect(),
            ranked => self.assign_roots(ranked),
        }
        let count_outputs =
            |entry: &RankedChange| entry.roots.iter().map(|&root| root_weights[root]).sum::<usize>();
        ranked.sort_by_cached_key(|entry| (entry.get_tier(), Reverse(count_outputs(entry))));
        // If many readers mismatch one writer's address, the writer must not be ranked after all of them.
        if let Some(position) = ranked.iter().position(|entry| entry.certainty == Certainty::Alternative) {
            ranked[position.min(MAX_ALTERNATIVE_INDEX)..=position].rotate_right(1);
        }
        ranked
    }

    fn merge_by_node(&self) -> Vec<RankedChange> {
        let get_key = |change: CandidateChange| (change.kind == CauseKind::Lost, change.node);
        let suspects = self
            .candidate_sets
            .iter()
            .flat_map(|candidate_set| &candidate_set.candidates)
            .filter(|(_, score)| *score > 0);
        let candidate_counts = suspects.map(|&(change, _)| get_key(change)).counts();
        let mut merged: FxHashMap<(bool, NodeId), RankedChange> = FxHashMap::default();
        for candidate_set in &self.candidate_sets {
            let rate = |&(change, score): &(CandidateChange, i32)| {
                let other_count = candidate_counts.get(&get_key(change)).map_or(0, |&count| count as i32 - 1);
                let bonus = SHARED_EXPLANATION_BONUS * other_count.min(MAX_SHARED_EXPLANATIONS);
                (change, if score > 0 { score + bonus } else { score })
            };
            let rated = candidate_set.candidates.iter().map(rate).sorted_by_key(|&(_, score)| Reverse(score));
            // A change with a zero score is reported only if it ranks first.
            for (rank, (change, score)) in
                rated.enumerate().filter(|&(rank, (_, score))| rank == 0 || score > 0)
            {
                let certainty = match (candidate_set.has_equal_inputs, rank) {
                    (true, 0) => Certainty::Primary,
                    (true, _) => Certainty::Alternative,
                    (false, 0) => Certainty::Secondary,
                    (false, _) => continue,
                };
                let site = candidate_set.site;
                let entry = merged.entry(get_key(change)).or_insert_with(|| RankedChange {
                    change,
                    certainty,
                    site,
                    roots: Vec::new(),
                    score,
                    vertices: Vec::new(),
                });
                if (certainty, Reverse(score), site.get_order())
                    < (entry.certainty, Reverse(entry.score), entry.site.get_order())
                {
                    entry.change = change;
                    entry.certainty = certainty;
                    entry.site = site;
                    entry.score = score;
                }
                entry.vertices.extend(&candidate_set.vertices);
            }
        }
        merged.into_values().collect()
    }

    /// Fills `roots` of each entry of `ranked`, by propagating one bit per entry along `edges`.
    fn assign_roots(&mut self, ranked: &mut [RankedChange]) {
        self.edges.sort_unstable();
        self.edges.dedup();
        let mut reached: FxHashMap<Vertex, u64> = FxHashMap::default();
        // Nearly all edges point forward in the program, so in this order a vertex is seldom visited twice.
        let mut queue = BinaryHeap::new();
        for (index, entry) in ranked.iter().enumerate() {
            queue.extend(entry.vertices.iter().map(|&vertex| Reverse((vertex, 1_u64 << index))));
        }
        while let Some(Reverse((vertex, mut bits))) = queue.pop() {
            while let Some(Reverse((_, more_bits))) = queue.peek().copied().filter(|next| next.0.0 == vertex)
            {
                bits |= more_bits;
                queue.pop();
            }
            let known_bits = reached.entry(vertex).or_default();
            bits &= !*known_bits;
            *known_bits |= bits;
            if bits != 0 {
                let edges = &self.edges[self.edges.partition_point(|&(from, _)| from < vertex)..];
                queue.extend(
                    edges.iter().take_while(|&&(from, _)| from == vertex).map(|&(_, to)| Reverse((to, bits))),
                );
            }
        }
        let roots = reached.into_iter().filter_map(|(vertex, bits)| match vertex {
            Vertex::Root(root) => Some((root as usize, bits)),
            Vertex::Node(..) => None,
        });
        for (root, bits) in roots.sorted_unstable() {
            for (_, entry) in ranked.iter_mut().enumerate().filter(|(index, _)| bits >> index & 1 == 1) {
                entry.roots.push(root);
            }
        }
    }
}

impl RankedChange {
    /// Returns the primary sort key. Ties are broken by descending output count, then by statement index.
    fn get_tier(&self) -> (Certainty, Reverse<i32>) {
        let score = match self.certainty {
            Certainty::Primary => self.score / PRIMARY_TIER_WIDTH,
            Certainty::Alternative => self.score,
            Certainty::Secondary => 0,
        };
        (self.certainty, Reverse(score))
    }
}

impl Site {
    /// A sort key, by kind of site and then by execution order.
    fn get_order(&self) -> (u8, Option<(NodeId, Cycle)>, u32) {
        match *self {
            Site::Result { node, cycle, .. } => (0, Some((node, cycle)), 0),
            Site::Stored { new, .. } => (1, None, new.range.start),
            Site::Read { reader: Some(reader), new, .. } => {
                (2, Some((reader.node, reader.cycle)), new.range.start)
            }
            Site::Read { reader: None, new, .. } => (3, None, new.range.start),
            Site::Unknown => (4, None, 0),
        }
    }
}
