//! Value numbering: one forward pass that hashes each result from its operation and the numbers of its inputs.

use super::graph::DataflowGraph;
use super::node::{
    Addressing, Definition, DefinitionId, DefinitionRole, NodeId, NodeKind, Origin, Use, UseRole,
};
use super::operation::NodeOperation;
use super::value_number::{NumberHasher, ValueNumber};
use super::word_range::{BusWords, ResultParts, WordRange};
use crate::isa::{Cycle, Expression, Input, Lanes, Memory, Program, Region, ResultWord, Set, StatementKind};
use crate::number::Precision;
use rustc_hash::FxHashMap;
use std::array;
use std::hash::{Hash, Hasher};

/// The value numbers of the four 32-bit words of a bus.
pub type BusNumbers = [ValueNumber; 4];

/// The result of a node in one cycle, after the zero flush. A node without a bus has one number, in word 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ResultNumbers {
    pub words: BusNumbers,
    /// [`ValueNumber::ZERO`] unless a destination stores the flags.
    pub flags: ValueNumber,
}

/// The value number of every result and definition. Equal value numbers imply equal values, even across
/// programs.
#[derive(Clone, Debug)]
pub struct ValueNumbers {
    /// The value numbers of each result, indexed by `NodeId` and cycle.
    results: Vec<[ResultNumbers; 4]>,
    /// The value numbers, by bus position, of each definition that differs from its node's result. A
    /// definition that is not wordwise has a single value number, at position 0.
    stored: Vec<BusNumbers>,
    /// Maps each `DefinitionId` to an index in `stored`, or to `SAME_AS_RESULT`.
    stored_indexes: Vec<u32>,
    initial_words: FxHashMap<(Memory, u32), ValueNumber>,
}

const SAME_AS_RESULT: u32 = u32::MAX;

/// Domain separator for the hashes of different kinds of keys.
#[derive(Clone, Copy, Hash)]
enum HashTag {
    Initial,
    FixedInput,
    Flags,
    Flush,
    MaskedFlags,
    MaskedWrite,
    ShiftedAccess,
    IndirectAccess,
    PartialWrite,
    Word,
    Run,
    Position,
    Unit,
    Set,
}

impl ValueNumbers {
    /// Computes value numbers that are valid for every initial state of the board.
    pub fn compute(program: &Program, graph: &DataflowGraph) -> ValueNumbers {
        ValueNumbers::compute_from_measurements(program, graph, FxHashMap::default(), |_, _| None)
    }

    /// Computes value numbers that are valid for a single run. `initial_words` and `get_result` supply hashes
    /// of the measured values where available; all other value numbers are derived from those hashes.
    pub fn compute_from_measurements(
        program: &Program,
        graph: &DataflowGraph,
        initial_words: FxHashMap<(Memory, u32), ValueNumber>,
        get_result: impl Fn(NodeId, Cycle) -> Option<ResultNumbers>,
    ) -> ValueNumbers {
        let mut numbers = ValueNumbers {
            results: Vec::with_capacity(graph.node_count()),
            stored: Vec::new(),
            stored_indexes: Vec::with_capacity(graph.definition_count()),
            initial_words,
        };
        for id in graph.iter_node_ids() {
            let node = NodeView { graph, id, expression: graph.get_node(id).get_expression(program) };
            let mut results = [ResultNumbers::default(); 4];
            let has_cycles =
                matches!(graph.get_node(id).kind, NodeKind::Expression(_) | NodeKind::Implicit(_));
            for cycle in Cycle::ALL.into_iter().take(if has_cycles { 4 } else { 1 }) {
                results[cycle.index()] =
                    get_result(id, cycle).unwrap_or_else(|| numbers.number_result(node, cycle));
            }
            numbers.results.push(results);
            if let StatementKind::Set(set) = &program.statements()[graph.get_node(id).statement as usize].kind
            {
                numbers.number_set(node, set);
                continue;
            }
            for (definition, _) in graph.iter_definitions(id) {
                match numbers.number_definition(node, definition) {
                    Some(words) => numbers.push_stored(words),
                    None => numbers.stored_indexes.push(SAME_AS_RESULT),
                }
            }
        }
        numbers
    }

    pub fn get_result_numbers(&self, node: NodeId, cycle: Cycle) -> &ResultNumbers {
        &self.results[node.index()][cycle.index()]
    }

    /// The value numbers of operand `source` of `node` in `cycle`, before negation and conversion.
    pub fn get_source_numbers(
        &self,
        program: &Program,
        graph: &DataflowGraph,
        node: NodeId,
        source: usize,
        cycle: Cycle,
    ) -> BusNumbers {
        self.number_source(
            NodeView { graph, id: node, expression: graph.get_node(node).get_expression(program) },
            source,
            cycle,
        )
    }

    /// The value number of `word` in the PE memory `memory`, given its reaching definition `origin`.
    #[inline]
    pub fn get_word(&self, graph: &DataflowGraph, origin: Origin, memory: Memory, word: u32) -> ValueNumber {
        match origin {
            Origin::Initial => match self.initial_words.get(&(memory, word)) {
                Some(&measured) => measured,
                None => ValueNumber::from_key((HashTag::Initial, memory, word)),
            },
            Origin::Idle => ValueNumber::INVALID,
            Origin::Definition(id) => {
                let definition = graph.get_definition(id);
                let words = match self.stored_indexes[id.index()] {
                    SAME_AS_RESULT => &self.get_result_numbers(definition.node, definition.cycle).words,
                    index => &self.stored[index as usize],
                };
                if definition.is_wordwise() {
                    words[definition.find_bus_position(word)]
                } else if definition.addressing == Addressing::Indirect {
                    ValueNumber::from_key((HashTag::Word, words[0], word))
                } else {
                    words[0]
                }
            }
        }
    }

    /// The value number of `origin`, which must not be a wordwise definition. If `origin` is not a
    /// definition, returns the value number of the initial contents of all of `memory`.
    pub fn get_block(&self, origin: Origin, memory: Memory) -> ValueNumber {
        match origin {
            Origin::Definition(id) => self.stored[self.stored_indexes[id.index()] as usize][0],
            _ => ValueNumber::from_key((HashTag::Initial, memory)),
        }
    }

    /// Hashes the words of `range`, with the first word at position `offset`. The hashes of the parts of a
    /// range sum to the hash of the whole range, for any split into runs and units.
    pub fn hash_range(&self, graph: &DataflowGraph, range: WordRange, origin: Origin, offset: u32) -> u64 {
        if !range.is_shared() {
            let hash_word = |(word, position): (u32, u32)| {
                NumberHasher::hash_key((position, self.get_word(graph, origin, range.memory, word)))
            };
            return range.to_range().zip(offset..).map(hash_word).fold(0, u64::wrapping_add);
        }
        let first_index = match origin.as_definition().map(|id| graph.get_definition(id)) {
            Some(definition) => definition.offset + range.start - definition.range.start,
            None => range.start,
        };
        hash_run(self.get_block(origin, range.memory), first_index, offset, range.len, range.units)
    }

    /// The sum of the hashes of `uses`.
    pub fn hash_uses<'a>(&self, graph: &DataflowGraph, uses: impl IntoIterator<Item = &'a Use>) -> u64 {
        let hash_use = |input: &Use| {
            let WordRange { memory, units, start, .. } = input.range;
            if input.addressing == Addressing::Indirect {
                NumberHasher::hash_key((HashTag::IndirectAccess, self.get_block(input.origin, memory)))
            } else if memory == Memory::Turnaround
                && input.role == UseRole::Operation
                && !input.is_stale_turnaround()
            {
                // The same hash as for the long words that the transfer would have stored in L1BM.
                let len = graph.get_operation(input.node).turnaround_len;
                hash_run(self.get_word(graph, input.origin, memory, start), 0, 0, len, units)
            } else {
                self.hash_range(graph, input.range, input.origin, input.offset)
            }
        };
        uses.into_iter().map(hash_use).fold(0, u64::wrapping_add)
    }

    fn number_result(&self, node: NodeView, cycle: Cycle) -> ResultNumbers {
        let operation = node.graph.get_operation(node.id);
        let mut sources = [[ValueNumber::ZERO; 4]; 3];
        for (index, source) in sources.iter_mut().enumerate().take(operation.flow.source_count) {
            *source = self.number_source(node, index, cycle);
        }
        if sources.as_flattened().contains(&ValueNumber::INVALID) {
            return ResultNumbers { words: [ValueNumber::INVALID; 4], flags: ValueNumber::ZERO };
        }
        let inputs = node.iter_uses(UseRole::Operation, cycle);
        let input_hash =
            self.hash_uses(node.graph, inputs.clone().filter(|input| !input.is_stale_turnaround()));
        let stale_hash = self.hash_uses(node.graph, inputs.filter(|input| input.is_stale_turnaround()));
        let seed = NumberHasher::hash_key((
            operation.key,
            input_hash,
            cycle.as_u32() * u32::from(operation.depends_on_cycle),
        ));

        let mut words: BusNumbers = array::from_fn(|word| match operation.classify_word(word) {
            ResultWord::Constant(bits) => ValueNumber::from_constant(bits),
            ResultWord::Copy => sources[0][word],
            ResultWord::Computed => {
                let seed = if word < 2 { seed } else { seed.wrapping_add(stale_hash) };
                let parts = ResultParts::from_words(BusWords::from_word(word));
                ValueNumber::from_key((
                    seed.wrapping_add(word as u64),
                    hash_sources(operation, &sources, parts),
                ))
            }
        });
        classify_mau_result(operation, &sources[0], &mut words);
        if operation.is_per_pe_transfer && operation.flow.source_count > 0 {
            words[..2].copy_from_slice(&sources[0][..2]);
        } else if let Some(sent) = node.graph.find_round_trip_write(node.id, cycle) {
            words[..2].copy_from_slice(&self.get_result_numbers(sent.node, sent.cycle).words[..2]);
        }
        for word in operation.get_flushable_words(cycle).iter() {
            words[word] = match operation.flush {
                Some(mask) if mask.is_variable() && words[word] != ValueNumber::ZERO => {
                    let flags = self.hash_uses(node.graph, node.iter_uses(UseRole::FlushMask, cycle));
                    ValueNumber::from_key((HashTag::Flush, mask.double_long, word, flags, words[word]))
                }
                _ => ValueNumber::ZERO,
            };
        }
        let stores_flags = node.graph.iter_definitions(node.id).any(|(_, definition)| definition.parts.flags);
        let flags = if stores_flags {
            ValueNumber::from_key((
                HashTag::Flags,
                seed,
                hash_sources(operation, &sources, ResultParts::FLAGS),
            ))
        } else {
            ValueNumber::ZERO
        };
        ResultNumbers { words, flags }
    }

    fn number_source(&self, node: NodeView, index: usize, cycle: Cycle) -> BusNumbers {
        let source = node.expression.map(|expression| &expression.sources[index]);
        if let Some(Input::Fixed(fixed)) = source.map(|source| source.input) {
            let lane_bits = node.graph.get_operation(node.id).lane_bits;
            let long_word =
                [0_u8, 1].map(|word| ValueNumber::from_key((HashTag::FixedInput, fixed, lane_bits, word)));
            return array::from_fn(|word| long_word[word % 2]);
        }
        let region = source.and_then(|source| source.as_region());
        let mut words = [ValueNumber::ZERO; 4];
        for input in node.iter_uses(UseRole::Source(index as u8), cycle) {
            if let (Addressing::Indirect, Some(region)) = (input.addressing, region) {
                let address = self.hash_address(node, UseRole::SourceAddress(index as u8), region, cycle);
                let contents = self.get_block(input.origin, region.memory);
                for (position, word) in words.iter_mut().enumerate().take(region.length.word_count() as usize)
                {
                    *word = ValueNumber::from_key((HashTag::IndirectAccess, contents, address, position));
                }
                continue;
            }
            for (word, position) in input.range.to_range().zip(input.offset as usize..) {
                let number = self.get_word(node.graph, input.origin, input.range.memory, word);
                // The unshifted uses of an operand come first.
                words[position] = match input.addressing {
                    Addressing::Shifted => select_by_pe(region, words[position], number),
                    _ => number,
                };
            }
        }
        words
    }

    fn hash_address(&self, node: NodeView, role: UseRole, region: &Region, cycle: Cycle) -> u64 {
        let offsets = self.hash_uses(node.graph, node.iter_uses(role, cycle));
        NumberHasher::hash_key((region.get_address(cycle), region.length, region.madpe, offsets))
    }

    fn push_stored(&mut self, words: BusNumbers) {
        self.stored_indexes.push(self.stored.len() as u32);
        self.stored.push(words);
    }

    /// The value numbers that definition `id` stores; `None` if they equal the result of `node`.
    fn number_definition(&self, node: NodeView, id: DefinitionId) -> Option<BusNumbers> {
        let definition = node.graph.get_definition(id);
        let (result, preserved) =
            (self.get_result_numbers(node.id, definition.cycle), node.graph.get_preserved_uses(id));
        let number = match definition.role {
            DefinitionRole::Forwarding => return None,
            DefinitionRole::Destination(_) if definition.is_wordwise() && preserved.is_empty() => {
                return None;
            }
            DefinitionRole::Destination(index) if definition.is_wordwise() => {
                return Some(self.number_partial_store(node, id, index));
            }
            DefinitionRole::Destination(index) if definition.range.memory == Memory::Mask => {
                match self.hash_write_mask(node, definition, index) {
                    _ if !definition.parts.flags => ValueNumber::ZERO,
                    Some((_, mask)) => ValueNumber::from_key((HashTag::MaskedFlags, mask, result.flags)),
                    None => result.flags,
                }
            }
            DefinitionRole::Destination(index) => {
                let role = UseRole::DestinationAddress(index);
                let address = node
                    .find_destination_region(index)
                    .map(|region| self.hash_address(node, role, region, definition.cycle));
                let key = (
                    address,
                    self.hash_write_mask(node, definition, index),
                    hash_stored_words(definition, result),
                );
                ValueNumber::from_key((
                    HashTag::PartialWrite,
                    key,
                    definition.parts,
                    self.hash_uses(node.graph, preserved),
                ))
            }
            DefinitionRole::Operation => {
                let key = node.graph.get_operation(node.id).key;
                ValueNumber::from_key((
                    key,
                    hash_stored_words(definition, result),
                    self.hash_uses(node.graph, preserved),
                ))
            }
        };
        Some([number; 4])
    }

    /// The value numbers after store `id` to destination `index`, which is in a GRF, LM or T and has a
    /// variable mask, `j` addressing, or both.
    fn number_partial_store(&self, node: NodeView, id: DefinitionId, index: u8) -> BusNumbers {
        let definition = node.graph.get_definition(id);
        let (mask, region) =
            (self.hash_write_mask(node, definition, index), node.find_destination_region(index));
        let mut words = self.get_result_numbers(node.id, definition.cycle).words;
        for preserved in node.graph.get_preserved_uses(id) {
            for (word, position) in preserved.range.to_range().zip(preserved.offset as usize..) {
                let old = self.get_word(node.graph, preserved.origin, preserved.range.memory, word);
                let new = match mask {
                    // A long-word mask governs the low long word only in T.
                    Some((is_double_long, _)) if position >= 2 && !is_double_long && region.is_some() => {
                        words[position]
                    }
                    Some(mask) => {
                        ValueNumber::from_key((HashTag::MaskedWrite, mask, position, words[position], old))
                    }
                    None => words[position],
                };
                words[position] = match definition.addressing {
                    Addressing::Unshifted => select_by_pe(region, new, old),
                    Addressing::Shifted => select_by_pe(region, old, new),
                    Addressing::Direct | Addressing::Indirect => new,
                };
            }
        }
        words
    }

    /// Returns `(mask.double_long, hash of the flags)` for the write mask of destination `index`; `None` if
    /// the mask is absent or constant.
    fn hash_write_mask(&self, node: NodeView, definition: &Definition, index: u8) -> Option<(bool, u64)> {
        let mask = definition.mask.filter(|mask| mask.is_variable())?;
        Some((
            mask.double_long,
            self.hash_uses(node.graph, node.iter_uses(UseRole::WriteMask(index), definition.cycle)),
        ))
    }

    fn number_set(&mut self, node: NodeView, set: &Set) {
        let (graph, key) = (node.graph, node.graph.get_operation(node.id).key);
        for ((id, definition), (_, lanes, bits)) in
            graph.iter_definitions(node.id).zip(set.iter_writes(set.target.scope.first()))
        {
            let preserved = graph.get_preserved_uses(id);
            if !definition.is_wordwise() {
                let scope_key = if preserved.is_empty() { 0 } else { key };
                let number =
                    ValueNumber::from_key((HashTag::Set, bits, scope_key, self.hash_uses(graph, preserved)));
                self.push_stored([number; 4]);
                continue;
            }
            let bus_bits = if lanes == Lanes::LOW_WORD { bits << 32 } else { bits };
            let mut words = [(bus_bits >> 32) as u32, bus_bits as u32, 0, 0].map(ValueNumber::from_constant);
            for input in preserved {
                for (word, position) in input.range.to_range().zip(input.offset as usize..) {
                    let old = self.get_word(graph, input.origin, input.range.memory, word);
                    words[position] = ValueNumber::from_key((HashTag::Set, key, words[position], old));
                }
            }
            self.push_stored(words);
        }
    }
}

#[derive(Clone, Copy)]
struct NodeView<'a> {
    graph: &'a DataflowGraph,
    id: NodeId,
    /// The source expression of the node; `None` if the program text has no expression for the node.
    expression: Option<&'a Expression>,
}

impl<'a> NodeView<'a> {
    fn iter_uses(self, role: UseRole, cycle: Cycle) -> impl Iterator<Item = &'a Use> + Clone {
        self.graph.get_uses(self.id).iter().filter(move |input| input.role == role && input.applies_to(cycle))
    }

    fn find_destination_region(self, index: u8) -> Option<&'a Region> {
        self.expression?.destinations[usize::from(index)].as_region()
    }
}

/// The value number of a word that equals `shifted` in the PEs that the `j` option of `region` selects, and
/// `unshifted` in all other PEs.
fn select_by_pe(region: Option<&Region>, unshifted: ValueNumber, shifted: ValueNumber) -> ValueNumber {
    ValueNumber::from_key((
        HashTag::ShiftedAccess,
        region.and_then(|region| region.madpe),
        unshifted,
        shifted,
    ))
}

/// A hash of the source words that `parts` of a result depend on.
#[inline]
fn hash_sources(operation: &NodeOperation, sources: &[BusNumbers; 3], parts: ResultParts) -> u64 {
    let mut sum = 0_u64;
    for (index, source) in sources.iter().enumerate().take(operation.flow.source_count) {
        let mut hasher = NumberHasher::default();
        if !operation.is_commutative {
            index.hash(&mut hasher);
        }
        for word in operation.flow.get_inputs(index, parts).iter() {
            source[word].hash(&mut hasher);
        }
        sum = sum.wrapping_add(hasher.finish());
    }
    sum
}

fn hash_stored_words(definition: &Definition, result: &ResultNumbers) -> u64 {
    let mut hasher = NumberHasher::default();
    for word in definition.parts.words.iter() {
        result.words[word].hash(&mut hasher);
    }
    hasher.finish()
}

/// Records that the MAU's singles and doubles are normalized, which makes a later `vpassa` of them a copy.
fn classify_mau_result(operation: &NodeOperation, source: &BusNumbers, words: &mut BusNumbers) {
    match operation.mau_precision {
        Some(Precision::Single) => {
            for word in (0..4).filter(|&word| operation.classify_word(word) == ResultWord::Computed) {
                let is_copy = operation.is_mau_copy && word < 2 && source[word].is_normalized_single();
                words[word] = if is_copy { source[word] } else { words[word].to_normalized_single() };
            }
        }
        Some(Precision::Double) => {
            let is_copy = operation.is_mau_copy && ValueNumber::is_normalized_double(source[0], source[1]);
            let double = if is_copy { [source[0], source[1]] } else { words[0].to_normalized_double() };
            words[..2].copy_from_slice(&double);
        }
        _ => {}
    }
}

/// Hashes `len` long words of `block`, starting at `first_index`, as stored at `position` in each of `units`.
///
/// The hash is a product of three factors. `run` is equal for every part of a run; the other two are additive
/// over adjacent positions and over units. The sum over the parts of a range is thus independent of the
/// split.
fn hash_run(block: ValueNumber, first_index: u32, position: u32, len: u32, units: u8) -> u64 {
    let run = NumberHasher::hash_key((HashTag::Run, block, first_index.wrapping_sub(position))) | 1;
    let [start, end] =
        [position, position + len].map(|position| NumberHasher::hash_key((HashTag::Position, position)));
    let unit_hashes = (0..8_u8)
        .filter(|unit| units >> unit & 1 == 1)
        .map(|unit| NumberHasher::hash_key((HashTag::Unit, unit)));
    run.wrapping_mul(end.wrapping_sub(start)).wrapping_mul(unit_hashes.fold(0, u64::wrapping_add))
}
