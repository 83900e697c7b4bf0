//! Extends the alignment of nodes to the words that they read and write.

use super::alignment::Alignment;
use super::cause::CauseKind;
use super::operand::DiffOperand;
use super::run::{Piece, RecordedRun};
use crate::analysis::dataflow::{
    Addressing, BusWords, Definition, DefinitionRole, NodeId, NodeKind, Origin, ResultParts, Use,
    ValueNumber, WordRange,
};
use crate::isa::{Cycle, MauForm, Op, StatementKind};
use crate::syntax::printer::format_op;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::cell::OnceCell;
use std::mem::discriminant;

/// An input of a new node whose value may differ from that of the old node.
pub(super) enum InputPair {
    Words {
        old: Piece,
        new: Piece,
    },
    /// The memory snapshots that the old and the new indirect access read.
    Snapshots {
        old: Origin,
        new: Origin,
    },
    /// The old node reads nothing at this position.
    Unpaired(Piece),
}

pub(super) struct ValuePairing<'a> {
    old: &'a RecordedRun,
    new: &'a RecordedRun,
    alignment: &'a Alignment,
    /// The measured number of every result and stored word of the old run.
    old_values: OnceCell<FxHashSet<ValueNumber>>,
    /// The new nodes without a counterpart, by the measured numbers of their results.
    added_values: OnceCell<FxHashMap<ValueNumber, NodeId>>,
}

impl<'a> ValuePairing<'a> {
    pub fn new(old: &'a RecordedRun, new: &'a RecordedRun, alignment: &'a Alignment) -> ValuePairing<'a> {
        ValuePairing { old, new, alignment, old_values: OnceCell::new(), added_values: OnceCell::new() }
    }

    /// Whether paired nodes write `old` and `new`, in the same cycle and at the same position.
    pub fn have_paired_writers(&self, old: Piece, new: Piece) -> bool {
        let (Some(old_definition), Some(definition)) =
            (self.old.find_definition(old), self.new.find_definition(new))
        else {
            return false;
        };
        self.alignment.get_old_node(definition.node) == Some(old_definition.node)
            && self.old.locate_in_node(old) == self.new.locate_in_node(new)
            && (old_definition.addressing, old_definition.parts.flags || old_definition.parts.is_empty())
                == (definition.addressing, definition.parts.flags || definition.parts.is_empty())
    }

    /// Whether, in the old program, the counterpart of the writer of `new` is symbolically equal to `old`.
    /// The read then gets an equivalent value from another cycle, a copy or a duplicate.
    pub fn have_equivalent_old_values(&self, old: Piece, new: Piece) -> bool {
        let Some(definition) = self.new.find_definition(new).filter(|_| self.new.is_plain_store(new)) else {
            return false;
        };
        let Some(old_node) =
            self.alignment.get_old_node(definition.node).filter(|_| old.range.has_bus_words())
        else {
            return false;
        };
        let old_result = self.old.symbolic.get_result_numbers(old_node, definition.cycle);
        old_result.words[new.find_position(definition) as usize]
            == self.old.symbolic.get_word(&self.old.graph, old.origin, old.range.memory, old.range.start)
    }

    /// The piece that the counterpart of the writer of `new` writes in the same cycle and at the same
    /// position.
    pub fn find_old_piece(&self, new: Piece) -> Option<Piece> {
        let definition = self.new.find_definition(new)?;
        let position = new.find_position(definition);
        let candidates =
            self.old.graph.iter_definitions(self.alignment.get_old_node(definition.node)?).filter_map(
                |(id, old)| {
                    let offset = position.checked_sub(old.offset).filter(|&offset| offset < old.range.len)?;
                    let range = WordRange {
                        start: old.range.start + offset,
                        len: new.range.len.min(old.range.len - offset),
                        ..old.range
                    };
                    let piece = Piece { range, origin: Origin::Definition(id) };
                    self.have_paired_writers(piece, new).then_some((old.role == definition.role, piece))
                },
            );
        candidates.max_by_key(|&(has_same_role, _)| has_same_role).map(|(_, piece)| piece)
    }

    /// The new node that corresponds to the writer of `old`: its counterpart, or a node with the same result
    /// bits.
    pub fn find_new_writer(&self, old: Piece) -> Option<NodeId> {
        let definition = self.old.find_definition(old)?;
        self.alignment.get_new_node(definition.node).or_else(|| {
            let value = self.old.get_measured_value(old);
            self.added_values.get_or_init(|| self.index_added_values()).get(&value).copied()
        })
    }

    /// Whether `parts` of the result of the new `node` in `cycle` may differ from the old run. True if `node`
    /// is unpaired.
    pub fn does_result_differ(&self, node: NodeId, cycle: Cycle, parts: ResultParts) -> bool {
        let Some(old_node) = self.alignment.get_old_node(node) else { return true };
        let (old, new) = (
            self.old.measured.get_result_numbers(old_node, cycle),
            self.new.measured.get_result_numbers(node, cycle),
        );
        // For a node without a bus result, the stored words also depend on the opcode.
        let is_layout_changed = self.new.find_result_register(node).is_none()
            && self.old.graph.get_operation(old_node).key != self.new.graph.get_operation(node).key;
        is_layout_changed
            || parts.flags && old.flags != new.flags
            || parts.words.iter().any(|word| old.words[word] != new.words[word])
    }

    /// Whether the new program wrote the piece `new`, and its value occurs nowhere in the old run.
    pub fn is_new_value(&self, new: Piece) -> bool {
        new.origin.as_definition().is_some()
            && !self
                .old_values
                .get_or_init(|| self.collect_old_values())
                .contains(&self.new.get_measured_value(new))
    }

    /// For each source that both nodes have, its index in the new node and in the old one.
    pub fn pair_sources(&self, old_node: NodeId, node: NodeId, cycle: Cycle) -> SmallVec<(u8, u8), 3> {
        let count = self
            .old
            .graph
            .get_operation(old_node)
            .source_count()
            .min(self.new.graph.get_operation(node).source_count());
        let mut pairs: SmallVec<(u8, u8), 3> = (0..count as u8).map(|index| (index, index)).collect();
        let is_commutative =
            self.new.graph.get_node(node).get_expression(&self.new.program).is_some_and(|expression| {
                match expression.op {
                    Op::Alu(op) => op.is_commutative(),
                    Op::Mau(op) => matches!(op.form, MauForm::Vfma | MauForm::Vmul | MauForm::Vadd),
                    _ => false,
                }
            });
        if count >= 2 && is_commutative {
            let count_matches = |pairs: [(u8, u8); 2]| {
                pairs
                    .into_iter()
                    .filter(|&(index, old_index)| {
                        self.do_sources_match((old_node, old_index), (node, index), cycle)
                    })
                    .count()
            };
            let straight_count = count_matches([(0, 0), (1, 1)]);
            let swapped_count = if straight_count < 2 { count_matches([(0, 1), (1, 0)]) } else { 0 };
            if swapped_count == 2
                || swapped_count > straight_count && !self.has_unchanged_source(old_node, node)
            {
                pairs[..2].copy_from_slice(&[(0, 1), (1, 0)]);
            }
        }
        pairs
    }

    /// Whether source 0 or 1 has the same placement in `old_node` and `node`.
    fn has_unchanged_source(&self, old_node: NodeId, node: NodeId) -> bool {
        let (old_operands, operands) = (self.old.list_operands(old_node), self.new.list_operands(node));
        old_operands.iter().zip(&operands).take(2).any(|(old, new)| old.placement == new.placement)
    }

    fn do_sources_match(&self, old: (NodeId, u8), new: (NodeId, u8), cycle: Cycle) -> bool {
        let pieces = self
            .old
            .find_source_piece(old.0, old.1, cycle, 0)
            .zip(self.new.find_source_piece(new.0, new.1, cycle, 0));
        match pieces {
            Some((old, new)) => {
                self.have_paired_writers(old, new) || self.old.hash_piece(old) == self.new.hash_piece(new)
            }
            None => !self.find_differing_source_words(old, new, cycle).contains(0),
        }
    }

    pub fn find_differing_source_words(
        &self,
        old: (NodeId, u8),
        new: (NodeId, u8),
        cycle: Cycle,
    ) -> BusWords {
        let get_words = |run: &RecordedRun, (node, index): (NodeId, u8)| {
            run.measured.get_source_numbers(&run.program, &run.graph, node, index.into(), cycle)
        };
        let (old_words, new_words) = (get_words(self.old, old), get_words(self.new, new));
        (0..4).filter(|&word| old_words[word] != new_words[word]).collect()
    }

    /// Whether `t`, `j` or a fixed input has changed in an operand, or the address that `t` is added to.
    pub fn is_addressing_changed(
        &self,
        old: (NodeId, Option<DiffOperand>),
        new: (NodeId, Option<DiffOperand>),
    ) -> bool {
        let find_placement = |run: &RecordedRun, (node, operand): (NodeId, Option<DiffOperand>)| {
            run.list_operands(node)
                .into_iter()
                .find(|info| Some(info.operand) == operand)
                .map(|info| info.placement)
        };
        let is_indirect = |run: &RecordedRun, (node, operand): (NodeId, Option<DiffOperand>)| {
            let mut uses =
                run.graph.get_uses(node).iter().filter(|input| DiffOperand::from_use(input.role) == operand);
            let mut definitions = run
                .graph
                .iter_definitions(node)
                .filter(|(_, write)| DiffOperand::from_definition(write.role) == operand);
            uses.any(|input| input.addressing == Addressing::Indirect)
                || definitions.any(|(_, write)| write.addressing == Addressing::Indirect)
        };
        match (find_placement(self.old, old), find_placement(self.new, new)) {
            (Some(old_placement), Some(placement)) => {
                old_placement.form != placement.form
                    || old_placement != placement && is_indirect(self.old, old) && is_indirect(self.new, new)
            }
            _ => false,
        }
    }

    /// The part of a node that makes its operation differ from that of its counterpart.
    pub fn classify_operation_change(
        &self,
        old_node: NodeId,
        node: NodeId,
    ) -> (CauseKind, Option<DiffOperand>) {
        if let (StatementKind::Get(_), StatementKind::Get(_)) =
            (&self.old.get_statement(old_node).kind, &self.new.get_statement(node).kind)
        {
            return (CauseKind::Source, Some(DiffOperand::OperationSource));
        }
        let old = self.old.graph.get_node(old_node).get_expression(&self.old.program);
        let Some((old, new)) = old.zip(self.new.graph.get_node(node).get_expression(&self.new.program))
        else {
            return (CauseKind::Opcode, None);
        };
        let mut sources = old.sources.iter().zip(&new.sources);
        match sources.position(|(old, new)| (old.negate, old.conversion) != (new.negate, new.conversion)) {
            Some(index)
                if discriminant(&old.op) == discriminant(&new.op)
                    && format_op(&old.op) == format_op(&new.op) =>
            {
                (CauseKind::Source, Some(DiffOperand::Source(index as u8)))
            }
            _ => (CauseKind::Opcode, None),
        }
    }

    /// Joins the uses of one operand of two nodes by position, and keeps those at `words` whose values
    /// differ.
    pub fn pair_inputs<'u>(
        &self,
        old_uses: impl Iterator<Item = &'u Use>,
        new_uses: impl Iterator<Item = &'u Use>,
        words: BusWords,
    ) -> Vec<InputPair> {
        let old_uses: SmallVec<&Use, 4> = old_uses.collect();
        let mut pairs = Vec::new();
        for input in new_uses {
            if input.addressing == Addressing::Indirect {
                let old = old_uses
                    .iter()
                    .find(|old| old.addressing == Addressing::Indirect)
                    .map_or(Origin::Initial, |old| old.origin);
                if self.old.measured.get_block(old, input.range.memory)
                    != self.new.measured.get_block(input.origin, input.range.memory)
                {
                    pairs.push(InputPair::Snapshots { old, new: input.origin });
                }
                continue;
            }
            for piece in Piece::split_use(input, words) {
                let offset = input.offset + piece.range.start - input.range.start;
                let first = old_uses.partition_point(|old| {
                    (old.addressing, old.offset + old.range.len) <= (input.addressing, offset)
                });
                let overlapping = (old_uses[first..].iter())
                    .take_while(|old| {
                        old.addressing == input.addressing && old.offset < offset + piece.range.len
                    })
                    .filter(|old| {
                        old.range.is_shared() == piece.range.is_shared()
                            && old.range.units & piece.range.units != 0
                    });
                let mut is_paired = false;
                for old_use in overlapping {
                    let start = offset.max(old_use.offset);
                    let len = (offset + piece.range.len).min(old_use.offset + old_use.range.len) - start;
                    let units = old_use.range.units & piece.range.units;
                    let narrow = |input: &Use| Piece {
                        range: WordRange {
                            units,
                            start: input.range.start + start - input.offset,
                            len,
                            ..input.range
                        },
                        origin: input.origin,
                    };
                    let (old, new) = (narrow(old_use), narrow(input));
                    is_paired = true;
                    if self.old.hash_piece(old) != self.new.hash_piece(new) {
                        pairs.push(InputPair::Words { old, new });
                    }
                }
                if !is_paired {
                    pairs.push(InputPair::Unpaired(piece));
                }
            }
        }
        pairs
    }

    fn collect_old_values(&self) -> FxHashSet<ValueNumber> {
        let (graph, mut values) = (&self.old.graph, FxHashSet::default());
        for node in graph.iter_node_ids() {
            values.extend(
                Cycle::ALL
                    .into_iter()
                    .flat_map(|cycle| self.old.measured.get_result_numbers(node, cycle).words),
            );
            for (id, definition) in
                graph.iter_definitions(node).filter(|(_, write)| write.role != DefinitionRole::Forwarding)
            {
                let pieces = Piece::split_range(get_numbered_words(definition), Origin::Definition(id));
                values.extend(pieces.map(|piece| self.old.get_measured_value(piece)));
            }
            let initial_uses = graph
                .get_uses(node)
                .iter()
                .filter(|input| input.origin == Origin::Initial && input.is_on_bus());
            let pieces = initial_uses.flat_map(|input| Piece::split_use(input, BusWords::ALL));
            values.extend(pieces.map(|piece| self.old.get_measured_value(piece)));
        }
        values
    }

    fn index_added_values(&self) -> FxHashMap<ValueNumber, NodeId> {
        let is_added = |&node: &NodeId| {
            self.alignment.get_old_node(node).is_none()
                && matches!(self.new.graph.get_node(node).kind, NodeKind::Expression(_))
        };
        let mut nodes = FxHashMap::default();
        for node in self.new.graph.iter_node_ids().filter(is_added) {
            let values = Cycle::ALL
                .into_iter()
                .flat_map(|cycle| self.new.measured.get_result_numbers(node, cycle).words);
            nodes.extend(values.filter(|&value| value != ValueNumber::ZERO).map(|value| (value, node)));
        }
        nodes
    }
}

/// Returns the range of `definition`, or only its first word if all words share one value number.
fn get_numbered_words(definition: &Definition) -> WordRange {
    WordRange { len: if definition.is_wordwise() { definition.range.len } else { 1 }, ..definition.range }
}
