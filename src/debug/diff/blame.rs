//! Attributes a read of a different value than in the old program to a changed line.
//!
//! The reader's address may have changed, the writer's address may have changed, or a third line may
//! overwrite the value in between. Each candidate is scored by how its text has changed.

use super::alignment::Alignment;
use super::cause::CauseKind;
use super::operand::{DiffOperand, OperandInfo, OperandPlacement};
use super::renaming::{Renaming, find_old_operand, is_mask_changed, suspicion};
use super::run::{Piece, RecordedRun};
use crate::analysis::dataflow::{BusWords, Definition, DefinitionRole, NodeId, Origin, Use, ValueNumber};
use crate::isa::{Cycle, Memory};
use smallvec::SmallVec;

/// Maximum number of examined uses of one definition. A constant can have any number of uses.
const MAX_EXAMINED_READERS: usize = 32;

/// A change that may explain a difference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct CandidateChange {
    pub kind: CauseKind,
    /// A node of the old program if `kind` is `CauseKind::Lost`, otherwise of the new program.
    pub node: NodeId,
    pub operand: Option<DiffOperand>,
}

/// Changes, each with its `suspicion` score.
pub(super) type Candidates = SmallVec<(CandidateChange, i32), 4>;

/// An operand of the new program, and the corresponding operand of the paired old node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Reader {
    pub node: NodeId,
    pub operand: DiffOperand,
    pub old_node: NodeId,
    pub old_operand: DiffOperand,
    pub cycle: Cycle,
}

/// A read whose definitions in the old and the new program do not correspond.
#[derive(Clone, Copy, Debug)]
pub(super) struct Misread {
    /// The reading operand. `None` if the value is an output, whose location is fixed.
    pub reader: Option<Reader>,
    pub old: Piece,
    pub new: Piece,
    /// The node of the new program that corresponds to the old writer.
    pub writer: Option<NodeId>,
    /// A copy that only the old program has, between `old` and the reader.
    pub old_copy: Option<NodeId>,
    /// A copy that only the new program has, and that reads `new`.
    pub new_copy: Option<NodeId>,
}

pub(super) struct ChangeRater<'a> {
    pub old: &'a RecordedRun,
    pub new: &'a RecordedRun,
    pub alignment: &'a Alignment,
    pub renaming: Renaming,
}

impl ChangeRater<'_> {
    pub fn list_candidates(&self, misread: &Misread) -> Candidates {
        let mut candidates = Candidates::new();
        match (self.old.find_definition(misread.old), misread.writer) {
            (None, _) => self.add_initial_read_candidates(misread, &mut candidates),
            (Some(definition), Some(writer)) => {
                self.add_written_read_candidates(misread, definition, writer, &mut candidates)
            }
            (Some(definition), None) => {
                candidates.push((
                    CandidateChange { kind: CauseKind::Lost, node: definition.node, operand: None },
                    suspicion::LOST,
                ));
                candidates.extend(self.rate_reader(misread).map(|(change, score)| (change, score / 2)));
            }
        }
        if let Some(node) = misread.old_copy {
            let is_bypassed = misread.new.range.memory == misread.old.range.memory
                && self.rate_reader(misread).is_some_and(|(_, score)| score > suspicion::NONE);
            let score = if is_bypassed { suspicion::FORWARDING_CHANGED / 2 } else { suspicion::COPY_LOST };
            candidates.push((CandidateChange { kind: CauseKind::Lost, node, operand: None }, score));
        }
        candidates
    }

    /// Adds to `candidates` for a `misread` that reads a word's initial contents in the old program.
    fn add_initial_read_candidates(&self, misread: &Misread, candidates: &mut Candidates) {
        let (old, new) = (misread.old.range, misread.new.range);
        if (old.memory, old.start) == (new.memory, new.start) {
            candidates.extend(self.rate_overwriter(misread.new));
            return;
        }
        // Any uninitialized word reads as zero, but an input has a fixed location.
        let is_input = old.is_shared()
            || self.old.measured.get_word(&self.old.graph, Origin::Initial, old.memory, old.start)
                != ValueNumber::ZERO;
        let reader = self.rate_reader(misread);
        if is_input && misread.old_copy.is_none() {
            candidates.extend(reader.map(|(change, _)| (change, suspicion::SHAPE_CHANGED)));
        } else {
            candidates.extend(reader);
            candidates.extend(self.rate_overwriter(misread.new).filter(|_| !is_input));
        }
    }

    fn add_written_read_candidates(
        &self,
        misread: &Misread,
        definition: &Definition,
        writer: NodeId,
        candidates: &mut Candidates,
    ) {
        let operands = self.new.list_operands(writer);
        let mut destinations = operands.iter().filter(|info| info.operand.is_destination());
        let (word, position) = (misread.new.range, misread.old.find_position(definition));
        let names_word = |info: &&OperandInfo| {
            let offset = word.start.wrapping_sub(info.placement.starts[definition.cycle.index()]);
            let is_positional = word.has_bus_words() || word.is_shared();
            info.placement.memory == Some(word.memory)
                && offset < info.placement.len
                && (offset == position || !is_positional)
        };
        let is_forwarded = self
            .new
            .graph
            .get_node(writer)
            .get_expression(&self.new.program)
            .is_some_and(|expression| expression.op.get_forwarding_register() == Some(word.memory));
        let destination = destinations.find(names_word);
        if destination.is_some()
            || is_forwarded
            || word.memory == Memory::Turnaround && definition.range.memory == word.memory
        {
            // The writer and the reader agree on the location, so the write is blocked, late or overwritten.
            if let Some(info) = destination.filter(|info| self.has_changed_mask(writer, info)) {
                let change =
                    CandidateChange { kind: CauseKind::Mask, node: writer, operand: Some(info.operand) };
                candidates.push((change, suspicion::SHAPE_CHANGED));
            }
            let is_later = |other: &Definition| {
                self.new.graph.get_node(other.node).statement >= self.new.graph.get_node(writer).statement
            };
            if self.new.find_definition(misread.new).is_some_and(is_later) {
                candidates.extend(self.rate_overwriter(misread.new));
            }
            let ends = misread.reader.map(|reader| reader.node).into_iter().chain([writer]);
            let rate_order =
                |node| if self.alignment.is_moved(node) { suspicion::MOVED } else { suspicion::NONE };
            candidates.extend(ends.map(|node| {
                (CandidateChange { kind: CauseKind::Order, node, operand: None }, rate_order(node))
            }));
            candidates.extend(self.rate_reader(misread).map(|(change, score)| (change, score / 2)));
            return;
        }
        self.add_location_mismatch_candidates(misread, definition, writer, candidates);
    }

    /// Adds the candidates for a writer and a reader that address different locations.
    fn add_location_mismatch_candidates(
        &self,
        misread: &Misread,
        definition: &Definition,
        writer: NodeId,
        candidates: &mut Candidates,
    ) {
        let reader = self.rate_reader(misread);
        if misread.new.range.memory.is_forwarding() {
            candidates.extend(reader);
            return;
        }
        let operands = self.new.list_operands(writer);
        let is_store = |info: &&OperandInfo| info.operand.is_destination() && info.placement.memory.is_some();
        let is_flags = |memory| memory == Some(Memory::Mask);
        let stores = operands
            .iter()
            .filter(is_store)
            .filter(|info| is_flags(info.placement.memory) == is_flags(Some(definition.range.memory)));
        let rate_store = |info: &OperandInfo| match self.rate_destination(writer, info) {
            // A constant that is stored at a slightly shifted address still gives most readers the expected
            // value.
            score
                if score > suspicion::NONE
                    && info.placement.is_aligned()
                    && self.has_correct_reader(misread, writer, info.operand) =>
            {
                (score - suspicion::CORRECT_READER_PENALTY).max(suspicion::UNCHANGED)
            }
            score => score,
        };
        let store = stores.map(|info| (info, rate_store(info))).max_by_key(|&(_, score)| score);

        // If the reader or the writer was renamed together with other operands, the unchanged one is the
        // likely bug.
        let is_reader_renamed = self
            .find_reader_placements(misread)
            .is_some_and(|(old, new)| self.renaming.is_shared_shift(&old, &new));
        let is_writer_renamed = store.is_some_and(|(info, _)| {
            self.find_old_destination(writer, info)
                .is_some_and(|old| self.renaming.is_shared_shift(&old.placement, &info.placement))
        });
        let adjust = |score, is_other_end_renamed| match score {
            suspicion::NONE if is_other_end_renamed => suspicion::MISSED_RENAMING,
            suspicion::NONE if self.alignment.iter_changed_pairs().nth(1).is_some() => suspicion::UNCHANGED,
            _ => score,
        };
        candidates.extend(reader.map(|(change, score)| (change, adjust(score, is_writer_renamed))));
        if let Some((info, score)) = store {
            let change =
                CandidateChange { kind: CauseKind::Destination, node: writer, operand: Some(info.operand) };
            candidates.push((change, adjust(score, is_reader_renamed)));
        }
        let old_store_count = self.old.list_operands(definition.node).iter().filter(is_store).count();
        if operands.iter().filter(is_store).count() < old_store_count
            && definition.role != DefinitionRole::Forwarding
        {
            let change = CandidateChange { kind: CauseKind::DroppedStore, node: writer, operand: None };
            // A refactoring to forwarding drops a store intentionally, and also changes the reader.
            let is_reader_changed =
                reader.is_some_and(|(_, score)| score > suspicion::NONE) && !is_reader_renamed;
            candidates
                .push((change, if is_reader_changed { suspicion::UNCHANGED } else { suspicion::COPY_LOST }));
        }
    }

    /// Whether another node reads the expected value from `destination` of `writer`, as its counterpart did
    /// from the old writer.
    fn has_correct_reader(&self, misread: &Misread, writer: NodeId, destination: DiffOperand) -> bool {
        let (old, new) = (self.old, self.new);
        let old_writer = old.find_definition(misread.old).map(|definition| definition.node);
        let is_correct = |input: &Use| {
            let mut pieces = Piece::split_use(input, BusWords::ALL);
            let is_other =
                input.node != writer && misread.reader.is_none_or(|reader| reader.node != input.node);
            let old_uses =
                self.alignment.get_old_node(input.node).map_or(&[][..], |node| old.graph.get_uses(node));
            let reads_old_writer = |old_use: &Use| {
                (old_use.role, old_use.cycle, old_use.offset) == (input.role, input.cycle, input.offset)
                    && old_use.origin.as_definition().map(|id| old.graph.get_definition(id).node)
                        == old_writer
                    && Piece::split_use(old_use, BusWords::ALL)
                        .any(|piece| old.hash_piece(piece) == old.hash_piece(misread.old))
            };
            is_other
                && pieces.any(|piece| new.hash_piece(piece) == old.hash_piece(misread.old))
                && old_uses.iter().any(reads_old_writer)
        };
        let mut stores = new
            .graph
            .iter_definitions(writer)
            .filter(|(_, write)| DiffOperand::from_definition(write.role) == Some(destination));
        stores.any(|(id, _)| new.graph.iter_readers(id).take(MAX_EXAMINED_READERS).any(is_correct))
    }

    fn rate_reader(&self, misread: &Misread) -> Option<(CandidateChange, i32)> {
        if let Some(copy) = misread.new_copy {
            let node = self.new.find_source_node(copy, Cycle::FIRST);
            let change =
                CandidateChange { kind: CauseKind::Added, node, operand: Some(DiffOperand::Source(0)) };
            return Some((change, suspicion::UNSHARED_SHIFT));
        }
        let (reader, (old, new)) = (misread.reader?, self.find_reader_placements(misread)?);
        let kind = match reader.operand {
            DiffOperand::Source(_) | DiffOperand::OperationSource => CauseKind::Source,
            DiffOperand::Destination(_) | DiffOperand::OperationDestination => CauseKind::Destination,
            DiffOperand::WriteMask(_) | DiffOperand::FlushMask => CauseKind::Mask,
        };
        Some((
            CandidateChange { kind, node: reader.node, operand: Some(reader.operand) },
            self.renaming.rate_placement(&old, &new),
        ))
    }

    /// The reading operand in the old and in the new program.
    fn find_reader_placements(&self, misread: &Misread) -> Option<(OperandPlacement, OperandPlacement)> {
        let reader = misread.reader?;
        let old = self.old.find_operand(reader.old_node, reader.old_operand)?;
        Some((old.placement, self.new.find_operand(reader.node, reader.operand)?.placement))
    }

    /// Scores the writer of `piece` as the node that overwrote the expected value.
    fn rate_overwriter(&self, piece: Piece) -> Option<(CandidateChange, i32)> {
        let definition = self.new.find_definition(piece)?;
        let (node, operand) = (definition.node, DiffOperand::from_definition(definition.role));
        let change = CandidateChange { kind: CauseKind::Overwrite, node, operand };
        if self.alignment.get_old_node(node).is_none() {
            return Some((change, suspicion::ADDED));
        }
        let mut score = if self.alignment.is_moved(node) {
            suspicion::MOVED + 1
        } else {
            suspicion::FORWARDING_CHANGED / 2
        };
        if let Some(info) = self.new.list_operands(node).iter().find(|info| Some(info.operand) == operand) {
            let address_score = self.rate_destination(node, info);
            if self.has_changed_mask(node, info) && address_score < suspicion::UNSHARED_SHIFT {
                return Some((CandidateChange { kind: CauseKind::Mask, ..change }, suspicion::SHAPE_CHANGED));
            }
            score = score.max(address_score);
        }
        Some((change, score))
    }

    /// The destinations of a new node whose location or mask differs from that of its counterpart.
    pub fn list_changed_destinations(&self, node: NodeId) -> Candidates {
        let rate = |info: &OperandInfo| {
            let change = CandidateChange { kind: CauseKind::Destination, node, operand: Some(info.operand) };
            match self.rate_destination(node, info) {
                suspicion::NONE if self.has_changed_mask(node, info) => {
                    Some((CandidateChange { kind: CauseKind::Mask, ..change }, suspicion::UNSHARED_SHIFT))
                }
                suspicion::NONE => None,
                score => Some((change, score)),
            }
        };
        self.new
            .list_operands(node)
            .iter()
            .filter(|info| info.operand.is_destination())
            .filter_map(rate)
            .collect()
    }

    /// The `suspicion` score of the location of the destination `info` of the new `node`.
    fn rate_destination(&self, node: NodeId, info: &OperandInfo) -> i32 {
        match self.find_old_destination(node, info) {
            Some(old) if old.placement == info.placement => suspicion::NONE,
            Some(old) if old.placement.memory.is_some() => {
                self.renaming.rate_placement(&old.placement, &info.placement)
            }
            _ => Renaming::rate_new_store(&info.placement),
        }
    }

    fn has_changed_mask(&self, node: NodeId, info: &OperandInfo) -> bool {
        self.find_old_destination(node, info).is_some_and(|old| is_mask_changed(old.mask, info.mask))
    }

    fn find_old_destination(&self, node: NodeId, info: &OperandInfo) -> Option<OperandInfo> {
        let old_operands = self.old.list_operands(self.alignment.get_old_node(node)?);
        find_old_operand(&old_operands, &self.new.list_operands(node), info).copied()
    }
}
