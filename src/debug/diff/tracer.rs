//! Walks back from the differing outputs through both programs at once, along the values that differ.
//!
//! A read whose old and new origins correspond leads to their inputs. The walk ends at an expression that
//! turns equal inputs into another result, or at a read whose origins do not correspond.

use super::alignment::{Alignment, hash_text};
use super::blame::{CandidateChange, Candidates, ChangeRater, Misread, Reader};
use super::cause::CauseKind;
use super::error::Version;
use super::findings::{CauseCollector, Site, Vertex};
use super::operand::DiffOperand;
use super::operand::is_store_control;
use super::outputs::{Root, pair_final_pieces};
use super::renaming::{Renaming, is_mask_changed, suspicion};
use super::run::{Piece, RecordedRun};
use super::structure::have_same_structure;
use super::value_pairing::{InputPair, ValuePairing};
use crate::analysis::dataflow::{
    Addressing, BusWords, Definition, DefinitionId, DefinitionRole, NodeId, NodeKind, Origin, ResultParts,
    Use, UseRole, WordRange,
};
use crate::isa::{Cycle, ResultWord};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use std::array;
use std::collections::BinaryHeap;

/// Maximum number of added or removed copies that one read is traced through.
const MAX_COPY_DEPTH: usize = 32;

pub(super) struct Tracer<'a> {
    old: &'a RecordedRun,
    new: &'a RecordedRun,
    alignment: &'a Alignment,
    pairing: ValuePairing<'a>,
    rater: ChangeRater<'a>,
    cause_collector: CauseCollector,
    /// Indexed by new node and cycle: the result parts already requested. `pending_parts` is the subset not
    /// yet traced.
    traced_parts: Vec<[ResultParts; 4]>,
    pending_parts: Vec<[ResultParts; 4]>,
    /// A max-heap, so that all requests for a result are merged before it is traced.
    pending_results: BinaryHeap<(NodeId, Cycle)>,
    /// The last node that had the structure of its counterpart. Its other cycles usually come next.
    unchanged_node: Option<NodeId>,
    pending_stores: Vec<(Option<Piece>, Piece)>,
    traced_stores: FxHashSet<(Option<Piece>, Piece)>,
    traced_snapshots: FxHashSet<(Version, DefinitionId)>,
    /// For each node without a bus result, the site at which its difference can be read.
    store_sites: FxHashMap<NodeId, Site>,
    /// Maps an unpaired new node to the old node that it replaces as the input of a consumer.
    replaced_nodes: FxHashMap<NodeId, NodeId>,
}

impl<'a> Tracer<'a> {
    pub fn new(old: &'a RecordedRun, new: &'a RecordedRun, alignment: &'a Alignment) -> Tracer<'a> {
        let no_parts = vec![[ResultParts::NONE; 4]; new.graph.node_count()];
        Tracer {
            old,
            new,
            alignment,
            pairing: ValuePairing::new(old, new, alignment),
            rater: ChangeRater {
                old,
                new,
                alignment,
                renaming: Renaming::from_alignment(old, new, alignment),
            },
            cause_collector: CauseCollector::default(),
            traced_parts: no_parts.clone(),
            pending_parts: no_parts,
            pending_results: BinaryHeap::new(),
            unchanged_node: None,
            pending_stores: Vec::new(),
            traced_stores: FxHashSet::default(),
            traced_snapshots: FxHashSet::default(),
            store_sites: FxHashMap::default(),
            replaced_nodes: FxHashMap::default(),
        }
    }

    /// Returns the collected candidates, and the old node that each added node replaces.
    pub fn trace_roots(mut self, roots: &[Root]) -> (CauseCollector, FxHashMap<NodeId, NodeId>) {
        for (index, root) in (0..).zip(roots) {
            self.trace_root(Vertex::Root(index), root);
        }
        loop {
            if let Some((old, new)) = self.pending_stores.pop() {
                self.trace_partial_store(old, new);
            } else if let Some((node, cycle)) = self.pending_results.pop() {
                let parts = std::mem::take(&mut self.pending_parts[node.index()][cycle.index()]);
                match self.alignment.get_old_node(node) {
                    Some(old_node) => self.trace_paired_result(old_node, node, cycle, parts),
                    None => self.trace_added_result(node, cycle, parts),
                }
            } else {
                break;
            }
        }
        if self.cause_collector.is_empty() {
            self.report_first_edit(roots.len());
        }
        (self.cause_collector, self.replaced_nodes)
    }

    fn trace_root(&mut self, vertex: Vertex, root: &Root) {
        match *root {
            Root::Memory(range) => {
                for (old, new) in pair_final_pieces(self.old, self.new, range) {
                    self.trace_read(vertex, None, old, new);
                }
            }
            Root::Dump(Some(_), Some(node)) => {
                self.cause_collector.add_edge(Vertex::Node(node, Cycle::FIRST), vertex);
                self.request_result(node, Cycle::FIRST, ResultParts::from_words(BusWords::ALL));
            }
            Root::Dump(None, Some(node)) => {
                self.report_difference(vertex, CauseKind::Added, node, None, true, Site::Unknown)
            }
            Root::Dump(Some(node), None) => {
                self.report_difference(vertex, CauseKind::Lost, node, None, true, Site::Unknown)
            }
            Root::Dump(None, None) => {}
        }
    }

    /// Traces a read by `consumer` whose value differs: `old` in the old program, `new` in the new program.
    fn trace_read(&mut self, consumer: Vertex, reader: Option<Reader>, old: Piece, new: Piece) {
        let mut misread = Misread { reader, old, new, writer: None, old_copy: None, new_copy: None };
        for _ in 0..MAX_COPY_DEPTH {
            if self.pairing.have_paired_writers(misread.old, misread.new) {
                return self.trace_store(consumer, Some(misread.old), misread.new);
            }
            if self.pairing.have_equivalent_old_values(misread.old, misread.new) {
                return self.trace_store(consumer, None, misread.new);
            }
            if let Some((copy, source)) = self.new.find_copied_piece(misread.new)
                && self.alignment.get_old_node(copy).is_none()
            {
                misread.new = source;
                misread.new_copy = Some(copy);
            } else if let Some((copy, source)) = self.old.find_copied_piece(misread.old)
                && self.alignment.get_new_node(copy).is_none()
            {
                misread.old = source;
                misread.old_copy = misread.old_copy.or(Some(copy));
            } else {
                break;
            }
        }
        self.trace_misread(consumer, misread, Site::Read { reader, old, new });
    }

    fn trace_misread(&mut self, consumer: Vertex, mut misread: Misread, site: Site) {
        let old_definition = self.old.find_definition(misread.old);
        misread.writer = self.pairing.find_new_writer(misread.old);
        if let (Some(old_definition), None) = (old_definition, misread.writer)
            && let Some(definition) = self.new.find_definition(misread.new)
            && self.alignment.get_old_node(definition.node).is_none()
        {
            // The writers do not correspond: record the new writer as the replacement of the old writer.
            self.replaced_nodes.entry(definition.node).or_insert(old_definition.node);
            return self.trace_store(consumer, None, misread.new);
        }
        let mut has_equal_inputs = true;
        if let (Some(old_definition), Some(writer)) = (old_definition, misread.writer) {
            let (cycle, parts) = (old_definition.cycle, misread.old.find_parts(old_definition));
            if self.alignment.get_old_node(writer).is_some()
                && self.pairing.does_result_differ(writer, cycle, parts)
            {
                has_equal_inputs = false;
                self.cause_collector.add_edge(Vertex::Node(writer, cycle), consumer);
                self.request_result(writer, cycle, parts);
            }
        }
        if let Some(definition) = self.new.find_definition(misread.new)
            && self.alignment.get_old_node(definition.node).is_some()
            && self.pairing.does_result_differ(
                definition.node,
                definition.cycle,
                misread.new.find_parts(definition),
            )
        {
            has_equal_inputs = false;
            self.trace_store(consumer, None, misread.new);
        }
        // The reader may have been redirected to a new step of the formula.
        let is_redirected = misread.old.range != misread.new.range;
        let added_writer = self
            .new
            .find_definition(misread.new)
            .filter(|write| self.alignment.get_old_node(write.node).is_none());
        if is_redirected && added_writer.is_some() && self.pairing.is_new_value(misread.new) {
            self.trace_store(consumer, None, misread.new);
        }
        self.cause_collector.add_candidates(
            consumer,
            self.rater.list_candidates(&misread),
            has_equal_inputs,
            site,
        );
    }

    /// Traces the writer of `new`, whose value differs from `old`. `old` is `None` if there is no
    /// corresponding old piece.
    fn trace_store(&mut self, consumer: Vertex, old: Option<Piece>, new: Piece) {
        let Some(definition) = self.new.find_definition(new) else { return };
        self.cause_collector.add_edge(Vertex::Node(definition.node, definition.cycle), consumer);
        if self.new.is_plain_store(new) && old.is_none_or(|old| self.old.is_plain_store(old)) {
            self.request_result(definition.node, definition.cycle, new.find_parts(definition));
        } else if self.traced_stores.insert((old, new)) {
            self.pending_stores.push((old, new));
        }
    }

    /// Traces a definition whose value depends on more than one word of the result.
    fn trace_partial_store(&mut self, old: Option<Piece>, new: Piece) {
        let Some(id) = new.origin.as_definition() else { return };
        let definition = self.new.graph.get_definition(id);
        let (node, cycle, parts) = (definition.node, definition.cycle, new.find_parts(definition));
        let (vertex, site) =
            (Vertex::Node(node, cycle), old.map_or(Site::Unknown, |old| Site::Stored { old, new }));
        let old_node = self.alignment.get_old_node(node);
        if self.new.graph.get_node(node).kind == NodeKind::Set {
            match old_node {
                Some(old_node) if hash_text(self.old, old_node) == hash_text(self.new, node) => {}
                Some(_) => self.report_difference(vertex, CauseKind::Opcode, node, None, true, site),
                None => self.report_difference(vertex, CauseKind::Added, node, None, true, site),
            }
        } else if old_node.is_none() || self.pairing.does_result_differ(node, cycle, parts) {
            if definition.role == DefinitionRole::Operation {
                self.store_sites.entry(node).or_insert(site);
            }
            self.request_result(node, cycle, parts);
        }
        let operand = DiffOperand::from_definition(definition.role);
        let preserved = self.new.graph.get_preserved_uses(id);
        let Some((old_id, old)) = old.and_then(|old| Some((old.origin.as_definition()?, old))) else {
            let controls =
                self.new.graph.get_uses(node).iter().filter(|input| is_store_control(input, definition));
            for input in controls.chain(preserved) {
                self.trace_unpaired_use(vertex, input, parts.words);
            }
            return;
        };
        let old_definition = self.old.graph.get_definition(old_id);
        let is_partial = |definition: &Definition| {
            definition.mask.is_some_and(|mask| mask.is_variable()) || !definition.range.has_bus_words()
        };
        if is_mask_changed(old_definition.mask, definition.mask)
            && (is_partial(old_definition) || is_partial(definition))
        {
            return self.report_difference(vertex, CauseKind::Mask, node, operand, true, site);
        }
        if self.pairing.is_addressing_changed(
            (old_definition.node, DiffOperand::from_definition(old_definition.role)),
            (node, operand),
        ) {
            return self.report_difference(vertex, CauseKind::Destination, node, operand, true, site);
        }
        if let (DefinitionRole::Destination(old_index), DefinitionRole::Destination(index)) =
            (old_definition.role, definition.role)
        {
            for make_role in [UseRole::WriteMask, UseRole::DestinationAddress] {
                self.trace_role(
                    old_definition.node,
                    node,
                    cycle,
                    [make_role(old_index), make_role(index)],
                    BusWords::ALL,
                );
            }
        }
        let reader = operand.zip(DiffOperand::from_definition(old_definition.role));
        let reader = reader.map(|(operand, old_operand)| Reader {
            node,
            operand,
            old_node: old_definition.node,
            old_operand,
            cycle,
        });
        let words =
            if old.range.has_bus_words() && definition.is_wordwise() { parts.words } else { BusWords::ALL };
        let pairs = self.pairing.pair_inputs(
            self.old.graph.get_preserved_uses(old_id).iter(),
            preserved.iter(),
            words,
        );
        self.trace_pairs(vertex, reader, pairs);
    }

    fn request_result(&mut self, node: NodeId, cycle: Cycle, parts: ResultParts) {
        let traced = &mut self.traced_parts[node.index()][cycle.index()];
        let untraced =
            ResultParts { words: parts.words.difference(traced.words), flags: parts.flags && !traced.flags };
        *traced |= parts;
        let pending = &mut self.pending_parts[node.index()][cycle.index()];
        if pending.is_empty() && !untraced.is_empty() {
            self.pending_results.push((node, cycle));
        }
        *pending |= untraced;
    }

    fn trace_paired_result(&mut self, old_node: NodeId, node: NodeId, cycle: Cycle, parts: ResultParts) {
        let are_paired = |old_writer, writer| self.alignment.get_old_node(writer) == Some(old_writer);
        if self.unchanged_node == Some(node)
            || have_same_structure([self.old, self.new], old_node, node, are_paired)
        {
            self.unchanged_node = Some(node);
            self.trace_unchanged_result(old_node, node, cycle, parts);
        } else {
            self.trace_changed_result(old_node, node, cycle, parts);
        }
    }

    /// Traces a node with unchanged structure, the common case. Its uses correspond one to one, so none is a
    /// misread.
    fn trace_unchanged_result(&mut self, old_node: NodeId, node: NodeId, cycle: Cycle, parts: ResultParts) {
        let (old, new) = (self.old, self.new);
        let uses = old.graph.get_uses(old_node).iter().zip(new.graph.get_uses(node));
        for (old_use, input) in uses.filter(|(_, input)| input.applies_to(cycle)) {
            let words = new.graph.get_operation(node).get_needed_words(input, cycle, parts);
            if words.is_empty() {
                continue;
            }
            for (old_piece, piece) in Piece::split_use(old_use, words).zip(Piece::split_use(input, words)) {
                if old.get_measured_value(old_piece) != new.get_measured_value(piece) {
                    self.trace_store(Vertex::Node(node, cycle), Some(old_piece), piece);
                }
            }
        }
    }

    fn trace_changed_result(&mut self, old_node: NodeId, node: NodeId, cycle: Cycle, parts: ResultParts) {
        let (old_operation, operation) =
            (self.old.graph.get_operation(old_node), self.new.graph.get_operation(node));
        let (vertex, has_bus) = (Vertex::Node(node, cycle), self.new.find_result_register(node).is_some());
        let site = match has_bus {
            true => Site::Result { node, cycle, parts },
            false => self.store_sites.get(&node).copied().unwrap_or(Site::Unknown),
        };
        let (old_reader, reader) =
            (self.old.find_source_node(old_node, cycle), self.new.find_source_node(node, cycle));
        let are_copies = self.old.is_copy(old_node) && self.new.is_copy(node);
        // Only one of the two copies makes a round trip through L1BM.
        let is_rerouted = are_copies && (old_reader == old_node) != (reader == node);
        let is_copied = |word| {
            are_copies && word < 2
                || has_bus
                    && [old_operation, operation]
                        .iter()
                        .all(|operation| operation.classify_word(word) == ResultWord::Copy)
        };
        let is_opcode_changed =
            old_operation.key != operation.key && (parts.flags || !parts.words.iter().all(is_copied));
        let mut has_equal_inputs = if is_rerouted {
            self.cause_collector.add_edge(Vertex::Node(reader, cycle), vertex);
            self.replaced_nodes.entry(reader).or_insert(old_reader);
            !self.trace_sources(old_reader, reader, cycle, parts, site)
        } else {
            !self.trace_sources(old_node, node, cycle, parts, site)
        };
        if old_operation.flush != operation.flush {
            self.report_difference(
                vertex,
                CauseKind::Mask,
                node,
                Some(DiffOperand::FlushMask),
                has_equal_inputs,
                site,
            );
        } else if parts.words.overlaps(operation.get_flushable_words(cycle)) {
            has_equal_inputs &=
                !self.trace_role(old_node, node, cycle, [UseRole::FlushMask; 2], BusWords::ALL);
        }
        if is_opcode_changed && self.new.graph.get_uses(node).iter().any(|input| input.range.is_shared()) {
            // A changed layout reads different addresses, so the words of the two transfers cannot be paired.
            for input in self.new.graph.get_uses(node).iter().filter(|input| input.applies_to(cycle)) {
                has_equal_inputs &= !self.trace_unpaired_use(vertex, input, BusWords::ALL);
            }
        } else if !is_rerouted {
            has_equal_inputs &=
                !self.trace_role(old_node, node, cycle, [UseRole::Operation; 2], BusWords::ALL);
        }
        if is_opcode_changed {
            let (kind, operand) = self.pairing.classify_operation_change(old_node, node);
            self.report_difference(vertex, kind, node, operand, has_equal_inputs, site);
        }
    }

    /// Traces the differing sources of `node`. Returns whether any difference originates in an earlier node.
    fn trace_sources(
        &mut self,
        old_node: NodeId,
        node: NodeId,
        cycle: Cycle,
        parts: ResultParts,
        site: Site,
    ) -> bool {
        let mut has_difference = false;
        for (index, old_index) in self.pairing.pair_sources(old_node, node, cycle) {
            let needed =
                self.new.graph.get_operation(node).get_needed_source_words(index.into(), cycle, parts);
            let words = needed
                & self.pairing.find_differing_source_words((old_node, old_index), (node, index), cycle);
            if words.is_empty() {
                continue;
            }
            let (old_operand, operand) =
                (Some(DiffOperand::Source(old_index)), Some(DiffOperand::Source(index)));
            let trace = |tracer: &mut Self, make_role: fn(u8) -> UseRole| {
                tracer.trace_role(old_node, node, cycle, [make_role(old_index), make_role(index)], words)
            };
            let is_traced = !self.pairing.is_addressing_changed((old_node, old_operand), (node, operand))
                && (trace(self, UseRole::SourceAddress) || trace(self, UseRole::Source));
            if is_traced {
                has_difference = true;
            } else {
                self.report_difference(
                    Vertex::Node(node, cycle),
                    CauseKind::Source,
                    node,
                    operand,
                    true,
                    site,
                );
            }
        }
        has_difference
    }

    /// Traces the unpaired `node`. A new formula's first expressions are primary causes, later ones
    /// secondary.
    fn trace_added_result(&mut self, node: NodeId, cycle: Cycle, parts: ResultParts) {
        let (vertex, graph) = (Vertex::Node(node, cycle), &self.new.graph);
        // The inputs of a round trip are those of its up transfer.
        let source_node = self.new.find_source_node(node, cycle);
        let control_uses = graph
            .get_uses(node)
            .iter()
            .filter(|input| source_node != node && input.role != UseRole::Operation);
        let mut has_equal_inputs = true;
        for input in
            graph.get_uses(source_node).iter().chain(control_uses).filter(|input| input.applies_to(cycle))
        {
            let words = graph.get_operation(input.node).get_needed_words(input, cycle, parts);
            if words.is_empty() || !self.trace_unpaired_use(vertex, input, words) {
                continue;
            }
            has_equal_inputs = false;
            if let (Some(id), Some(&replaced)) =
                (input.origin.as_definition(), self.replaced_nodes.get(&node))
            {
                self.replaced_nodes.entry(self.new.graph.get_definition(id).node).or_insert(replaced);
            }
        }
        let site = Site::Result { node, cycle, parts };
        self.report_difference(vertex, CauseKind::Added, node, None, has_equal_inputs, site);
    }

    /// Traces the `words` of `input` whose values occur nowhere in the old run. Returns whether any exist.
    fn trace_unpaired_use(&mut self, consumer: Vertex, input: &Use, words: BusWords) -> bool {
        if input.addressing == Addressing::Indirect {
            self.trace_snapshots(consumer, Origin::Initial, input.origin);
            return false;
        }
        let mut has_new_value = false;
        for piece in Piece::split_use(input, words) {
            if self.pairing.is_new_value(piece) {
                has_new_value = true;
                self.trace_store(consumer, None, piece);
            }
        }
        has_new_value
    }

    /// Traces the inputs that two paired nodes have in `roles`. Returns whether any differs.
    fn trace_role(
        &mut self,
        old_node: NodeId,
        node: NodeId,
        cycle: Cycle,
        roles: [UseRole; 2],
        words: BusWords,
    ) -> bool {
        let select = |run: &'a RecordedRun, node, role| {
            run.graph.get_uses(node).iter().filter(move |input| input.role == role && input.applies_to(cycle))
        };
        let pairs = self.pairing.pair_inputs(
            select(self.old, old_node, roles[0]),
            select(self.new, node, roles[1]),
            words,
        );
        let [old_operand, operand] = roles.map(DiffOperand::from_use);
        let reader = operand.zip(old_operand).map(|(operand, old_operand)| Reader {
            node,
            operand,
            old_node,
            old_operand,
            cycle,
        });
        self.trace_pairs(Vertex::Node(node, cycle), reader, pairs)
    }

    fn trace_pairs(&mut self, consumer: Vertex, reader: Option<Reader>, pairs: Vec<InputPair>) -> bool {
        let mut has_difference = false;
        for pair in pairs {
            match pair {
                InputPair::Words { old, new } => self.trace_read(consumer, reader, old, new),
                InputPair::Snapshots { old, new } => self.trace_snapshots(consumer, old, new),
                InputPair::Unpaired(new) if self.pairing.is_new_value(new) => {
                    self.trace_store(consumer, None, new)
                }
                InputPair::Unpaired(_) => continue,
            }
            has_difference = true;
        }
        has_difference
    }

    /// Examines every store that an indirect read may alias, because the address is known only at run time.
    fn trace_snapshots(&mut self, consumer: Vertex, old: Origin, new: Origin) {
        let stores = [
            self.list_aliased_stores(consumer, Version::Old, old),
            self.list_aliased_stores(consumer, Version::New, new),
        ];
        let runs = [self.old, self.new];
        // The hash of the latest value at each address. `stores` is in reverse execution order.
        let contents: [FxHashMap<WordRange, u64>; 2] = array::from_fn(|side| {
            let direct_stores = stores[side]
                .iter()
                .take_while(|(_, piece)| piece.range != WordRange::from_memory(piece.range.memory));
            direct_stores
                .map(|&(_, piece)| (piece.range, runs[side].hash_piece(piece)))
                .unique_by(|&(range, _)| range)
                .collect()
        });
        for (version, stores) in [Version::Old, Version::New].into_iter().zip(stores) {
            for (consumer, piece) in stores {
                let [old_value, value] = contents.each_ref().map(|values| values.get(&piece.range));
                if old_value.is_none() || old_value != value {
                    self.examine_aliased_store(consumer, version, piece);
                }
            }
        }
    }

    /// The stores in the snapshot `origin` that no earlier call has listed, latest first, each with its
    /// consumer.
    fn list_aliased_stores(
        &mut self,
        mut consumer: Vertex,
        version: Version,
        mut origin: Origin,
    ) -> Vec<(Vertex, Piece)> {
        let graph = if version == Version::Old { &self.old.graph } else { &self.new.graph };
        let mut stores = Vec::new();
        while let Some(id) = origin.as_definition() {
            let definition = graph.get_definition(id);
            if version == Version::New {
                self.cause_collector.add_edge(Vertex::Node(definition.node, definition.cycle), consumer);
                consumer = Vertex::Node(definition.node, definition.cycle);
            }
            if !self.traced_snapshots.insert((version, id)) {
                break;
            }
            if !matches!(graph.get_node(definition.node).kind, NodeKind::Snapshot(_)) {
                stores.push((consumer, Piece { range: definition.range, origin }));
                origin = graph.get_preserved_uses(id)[0].origin;
                continue;
            }
            let Some((previous, changes)) = graph.get_uses(definition.node).split_first() else { break };
            let pieces = changes.iter().flat_map(|input| Piece::split_use(input, BusWords::ALL));
            stores.extend(pieces.map(|piece| (consumer, piece)));
            origin = previous.origin;
        }
        stores
    }

    fn examine_aliased_store(&mut self, consumer: Vertex, version: Version, piece: Piece) {
        let run = if version == Version::Old { self.old } else { self.new };
        let Some(definition) = run.find_definition(piece) else { return };
        let node = match version {
            Version::Old => match self.alignment.get_new_node(definition.node) {
                Some(node) => node,
                None => {
                    return self.report_difference(
                        consumer,
                        CauseKind::Lost,
                        definition.node,
                        None,
                        true,
                        Site::Unknown,
                    );
                }
            },
            Version::New => {
                let first_word = Piece { range: WordRange { len: 1, ..piece.range }, ..piece };
                match self.pairing.find_old_piece(first_word) {
                    Some(old) if self.old.hash_piece(old) == self.new.hash_piece(first_word) => {}
                    None if !self.pairing.is_new_value(first_word) => {}
                    old => self.trace_store(consumer, old, first_word),
                }
                definition.node
            }
        };
        for (change, score) in self.rater.list_changed_destinations(node) {
            // The score is capped, because the read may not alias this store.
            let candidates = Candidates::from([(change, score.min(suspicion::ALIASED_STORE))]);
            self.cause_collector.add_candidates(
                consumer,
                candidates,
                score >= suspicion::UNSHARED_SHIFT,
                Site::Unknown,
            );
        }
    }

    /// Attributes all `root_count` roots to the first added, moved, changed or lost node. This is the
    /// fallback when tracing finds no cause, as for reordered `d get` statements.
    fn report_first_edit(&mut self, root_count: usize) {
        let change =
            self.new.graph.iter_node_ids().find_map(|node| match self.alignment.get_old_node(node) {
                _ if matches!(
                    self.new.graph.get_node(node).kind,
                    NodeKind::Snapshot(_) | NodeKind::Implicit(_)
                ) =>
                {
                    None
                }
                None => Some((CauseKind::Added, node)),
                Some(_) if self.alignment.is_moved(node) => Some((CauseKind::Order, node)),
                Some(old_node) => (hash_text(self.old, old_node) != hash_text(self.new, node))
                    .then_some((CauseKind::Opcode, node)),
            });
        let lost =
            || self.old.graph.iter_node_ids().find(|&node| self.alignment.get_new_node(node).is_none());
        let Some((kind, node)) = change.or_else(|| Some((CauseKind::Lost, lost()?))) else { return };
        for root in 0..root_count as u32 {
            self.report_difference(Vertex::Root(root), kind, node, None, false, Site::Unknown);
        }
    }

    /// Records a difference that only one change explains.
    fn report_difference(
        &mut self,
        vertex: Vertex,
        kind: CauseKind,
        node: NodeId,
        operand: Option<DiffOperand>,
        has_equal_inputs: bool,
        site: Site,
    ) {
        let score = match kind {
            CauseKind::Added => suspicion::ADDED,
            CauseKind::Lost => suspicion::LOST,
            _ => suspicion::SHAPE_CHANGED,
        };
        self.cause_collector.add_candidates(
            vertex,
            Candidates::from([(CandidateChange { kind, node, operand }, score)]),
            has_equal_inputs,
            site,
        );
    }
}
