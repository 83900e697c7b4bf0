//! The recorded run of one compared program: its dataflow graph and value numbers.

use super::error::{DiffError, Version};
use super::fingerprint::{ResultRecorder, find_result_register, fingerprint_initial_words};
use super::operand::{DiffOperand, OperandInfo, list_operands};
use crate::analysis::dataflow::{
    Addressing, BusWords, DataflowGraph, Definition, NodeId, NodeKind, Origin, ResultParts, Use, UseRole,
    ValueNumber, ValueNumbers, WordRange,
};
use crate::debug::replay::cancellation::CancellationToken;
use crate::isa::{Cycle, Memory, Program, ResultWord, Statement, StatementKind};
use crate::judge::Testcase;
use crate::number::ValueType;
use crate::sim::{Board, Halt, HaltReason, Observer};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Write};

/// The number of statements that run between two checks for cancellation.
const BATCH_SIZE: usize = 2048;

pub(super) struct RecordedRun {
    pub program: Program,
    pub graph: DataflowGraph,
    /// Symbolic value numbers: equal numbers imply equal values for every input.
    pub symbolic: ValueNumbers,
    /// Measured value numbers: equal numbers imply equal bits in every PE in this run.
    pub measured: ValueNumbers,
    pub final_board: Board,
    /// Each observed `d get`, with a hash of its text.
    pub dumps: Vec<(NodeId, u64)>,
}

/// The initial board and the options that both runs share.
#[derive(Clone, Copy)]
pub(super) struct RunEnvironment<'a> {
    pub board: &'a Board,
    pub observes_dumps: bool,
    /// The number of statements at the end of each program that are the testcase's suffix program.
    pub suffix_len: usize,
    pub cancellation: &'a CancellationToken,
}

impl RecordedRun {
    pub fn record_both_runs(
        old: Program,
        new: Program,
        environment: RunEnvironment,
    ) -> Result<(RecordedRun, RecordedRun), DiffError> {
        let (old_graph, new_graph) =
            rayon::join(|| DataflowGraph::build(&old), || DataflowGraph::build(&new));
        let initial_words = fingerprint_initial_words(environment.board, [&old_graph, &new_graph]);
        let (old, new) = rayon::join(
            || RecordedRun::record_run(Version::Old, old, old_graph, &initial_words, environment),
            || RecordedRun::record_run(Version::New, new, new_graph, &initial_words, environment),
        );
        Ok((old?, new?))
    }

    fn record_run(
        version: Version,
        program: Program,
        graph: DataflowGraph,
        initial_words: &FxHashMap<(Memory, u32), ValueNumber>,
        environment: RunEnvironment,
    ) -> Result<RecordedRun, DiffError> {
        let symbolic = ValueNumbers::compute(&program, &graph);
        let recorder = ResultRecorder::new(&program, &graph, &symbolic);
        let mut runner = Runner::new(version, &program, environment);
        let mut dumps = Vec::new();
        for node in graph.iter_node_ids().filter(|_| environment.observes_dumps) {
            let statement = graph.get_node(node).statement as usize;
            let StatementKind::Get(get) = &program.statements()[statement].kind else { continue };
            runner.run_until(statement, Some(&recorder))?;
            if let Some(error) = get.find_error() {
                return Err(runner.create_halt_error(Halt { statement, cause: HaltReason::Get(error) }));
            }
            let mut text = HashingWriter::default();
            runner.board.write_dump(get, &mut text).expect("hashing cannot fail");
            dumps.push((node, text.0.finish()));
        }
        runner.run_until(program.statements().len(), Some(&recorder))?;
        let final_board = runner.board;
        let get_result = |node, cycle| recorder.get_result(node, cycle);
        let measured =
            ValueNumbers::compute_from_measurements(&program, &graph, initial_words.clone(), get_result);
        Ok(RecordedRun { program, graph, symbolic, measured, final_board, dumps })
    }

    pub fn get_statement_index(&self, node: NodeId) -> usize {
        self.graph.get_node(node).statement as usize
    }

    pub fn get_statement(&self, node: NodeId) -> &Statement {
        &self.program.statements()[self.get_statement_index(node)]
    }

    pub fn list_operands(&self, node: NodeId) -> SmallVec<OperandInfo, 6> {
        list_operands(&self.program, self.graph.get_node(node))
    }

    pub fn find_operand(&self, node: NodeId, operand: DiffOperand) -> Option<OperandInfo> {
        self.list_operands(node).into_iter().find(|info| info.operand == operand)
    }

    /// Returns the forwarding register that receives the result of `node`, if the result goes to the PEs.
    pub fn find_result_register(&self, node: NodeId) -> Option<Memory> {
        find_result_register(&self.program, self.graph.get_node(node))
    }

    pub fn find_result_type(&self, node: NodeId) -> Option<ValueType> {
        let signature = self.graph.get_node(node).get_expression(&self.program)?.get_result_signature();
        signature.value_type.or(signature.type_hint)
    }

    pub fn find_source_type(&self, node: NodeId, source: u8) -> Option<ValueType> {
        self.graph
            .get_node(node)
            .get_expression(&self.program)?
            .get_source_signature(source.into())
            .value_type
    }

    pub fn find_definition(&self, piece: Piece) -> Option<&Definition> {
        piece.origin.as_definition().map(|id| self.graph.get_definition(id))
    }

    /// Whether `piece` is one word of a result, stored in every PE.
    pub fn is_plain_store(&self, piece: Piece) -> bool {
        piece.origin.as_definition().is_some_and(|id| {
            let definition = self.graph.get_definition(id);
            definition.is_wordwise()
                && self.graph.get_preserved_uses(id).is_empty()
                && self.graph.get_node(definition.node).kind != NodeKind::Set
        })
    }

    /// The cycle, the `d set` item index and the word position of `piece` within the output of its writer.
    pub fn locate_in_node(&self, piece: Piece) -> Option<(Cycle, usize, u32)> {
        let id = piece.origin.as_definition()?;
        let definition = self.graph.get_definition(id);
        let item = match self.graph.get_node(definition.node).kind {
            NodeKind::Set => id.index() - self.graph.iter_definitions(definition.node).next()?.0.index(),
            _ => 0,
        };
        Some((definition.cycle, item, piece.find_position(definition)))
    }

    /// The word at bus position `position` of a source that every PE reads at the same address.
    pub fn find_source_piece(
        &self,
        node: NodeId,
        source: u8,
        cycle: Cycle,
        position: usize,
    ) -> Option<Piece> {
        let is_selected = |input: &&Use| {
            (input.role, input.cycle, input.addressing)
                == (UseRole::Source(source), cycle, Addressing::Direct)
        };
        let mut uses = self.graph.get_uses(node).iter().filter(is_selected);
        uses.find_map(|input| Piece::split_use(input, BusWords::from_word(position)).next())
    }

    /// Returns the up transfer if `node` completes an `l1bmd` round trip in `cycle`, otherwise `node`.
    pub fn find_source_node(&self, node: NodeId, cycle: Cycle) -> NodeId {
        let write = self.graph.find_round_trip_write(node, cycle);
        write.filter(|write| write.cycle == cycle).map_or(node, |write| write.node)
    }

    /// Whether `node` outputs the high long word of its source unchanged, on the ALU, the MAU or L1BM.
    pub fn is_copy(&self, node: NodeId) -> bool {
        let (operation, cycle) = (self.graph.get_operation(node), Cycle::FIRST);
        if operation.source_count() != 1 || self.find_result_register(node).is_none() {
            return self.find_source_node(node, cycle) != node;
        }
        operation.classify_word(0) == ResultWord::Copy
            || self.symbolic.get_source_numbers(&self.program, &self.graph, node, 0, cycle)[0]
                == self.symbolic.get_result_numbers(node, cycle).words[0]
    }

    /// If the writer of `piece` is a copy, returns the copy node and its source piece.
    pub fn find_copied_piece(&self, piece: Piece) -> Option<(NodeId, Piece)> {
        let definition = self.find_definition(piece).filter(|_| self.is_plain_store(piece))?;
        let (node, cycle, position) =
            (definition.node, definition.cycle, piece.find_position(definition) as usize);
        let source = self.find_source_piece(self.find_source_node(node, cycle), 0, cycle, position)?;
        let source_number =
            self.symbolic.get_word(&self.graph, source.origin, source.range.memory, source.range.start);
        let is_copied = self.symbolic.get_result_numbers(node, cycle).words[position] == source_number
            && self.graph.get_operation(node).classify_word(position) != ResultWord::Constant(0);
        is_copied.then_some((node, source))
    }

    /// Returns a hash of the bits of `piece` in this run.
    pub fn hash_piece(&self, piece: Piece) -> u64 {
        self.measured.hash_range(&self.graph, piece.range, piece.origin, 0)
    }

    /// Returns the measured value number of `piece`; in a shared memory, of its whole definition.
    pub fn get_measured_value(&self, piece: Piece) -> ValueNumber {
        match piece.range.is_shared() {
            true => self.measured.get_block(piece.origin, piece.range.memory),
            false => self.measured.get_word(&self.graph, piece.origin, piece.range.memory, piece.range.start),
        }
    }
}

/// A range of words that share one `Origin`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Piece {
    /// One word, except in a shared memory.
    pub range: WordRange,
    pub origin: Origin,
}

impl Piece {
    pub fn split_range(range: WordRange, origin: Origin) -> impl Iterator<Item = Piece> {
        let len = if range.is_shared() { range.len } else { 1 };
        range
            .to_range()
            .step_by(len as usize)
            .map(move |start| Piece { range: WordRange { start, len, ..range }, origin })
    }

    /// Returns the pieces of `input` at the bus positions `words`, or all pieces if `input` is not on the
    /// bus.
    pub fn split_use(input: &Use, words: BusWords) -> impl Iterator<Item = Piece> {
        let is_selected = move |piece: &Piece| {
            !input.is_on_bus()
                || words.contains((input.offset + piece.range.start - input.range.start) as usize)
        };
        Piece::split_range(input.range, input.origin).filter(is_selected)
    }

    /// Returns the offset of the first word of `self` within the output of `definition`.
    pub fn find_position(self, definition: &Definition) -> u32 {
        definition.offset + self.range.start - definition.range.start
    }

    /// Returns the parts of the result that `definition` stores in `self`.
    pub fn find_parts(self, definition: &Definition) -> ResultParts {
        match definition.is_wordwise() {
            true => ResultParts::from_words(BusWords::from_word(self.find_position(definition) as usize)),
            false => definition.parts,
        }
    }
}

/// Runs a program forward, in batches that can be cancelled.
pub(super) struct Runner<'a> {
    version: Version,
    program: &'a Program,
    environment: RunEnvironment<'a>,
    pub board: Board,
    next_statement: usize,
}

impl<'a> Runner<'a> {
    pub fn new(version: Version, program: &'a Program, environment: RunEnvironment<'a>) -> Runner<'a> {
        Runner { version, program, environment, board: environment.board.clone(), next_statement: 0 }
    }

    pub fn run_until(&mut self, end: usize, observer: Option<&dyn Observer>) -> Result<(), DiffError> {
        while self.next_statement < end {
            if self.environment.cancellation.is_cancelled() {
                return Err(DiffError::Cancelled);
            }
            let batch = self.next_statement..end.min(self.next_statement + BATCH_SIZE);
            self.next_statement = batch.end;
            let result = match observer {
                Some(observer) => self.board.run_observed(self.program, batch, observer),
                None => self.board.run(self.program, batch),
            };
            result.map_err(|halt| self.create_halt_error(halt))?;
        }
        Ok(())
    }

    fn create_halt_error(&self, halt: Halt) -> DiffError {
        let (version, diagnostic) = (self.version, halt.diagnostic(self.program));
        if halt.statement + self.environment.suffix_len >= self.program.statements().len() {
            return DiffError::SuffixHalted { version, message: diagnostic.message };
        }
        DiffError::Halted { version, diagnostic: Box::new(diagnostic) }
    }
}

/// Makes the suffix program part of the run, so that differences are traced through it.
pub(super) fn append_suffix(program: Program, testcase: Option<&Testcase>) -> Program {
    let Some(suffix) = testcase.map(Testcase::suffix).filter(|suffix| !suffix.statements().is_empty()) else {
        return program;
    };
    let mut statements = program.into_statements();
    statements.extend_from_slice(suffix.statements());
    Program::new(statements)
}

#[derive(Default)]
struct HashingWriter(DefaultHasher);

impl Write for HashingWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
