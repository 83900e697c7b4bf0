//! Compares a debugged run with its baseline, and reads corresponding values from both.

use super::comparison::{Observables, ProgramVersion, RunComparison};
use super::error::{DiffError, Version};
use super::evidence::assign_type;
use super::probe::DiffProbe;
use super::rows::{AlignedRow, align_rows, iter_written_nodes};
use super::run::{Piece, RecordedRun};
use super::value_pairing::ValuePairing;
use crate::analysis::dataflow::{Addressing, LiveOut, Origin, Use, UseRole, WordRange};
use crate::debug::error::CommandResult;
use crate::debug::query::value::Value;
use crate::debug::replay::replayer::Replay;
use crate::debug::replay::view::RunView;
use crate::isa::{Cell, Cycle, Lanes, Pe};
use crate::source::Span;
use std::sync::Arc;

pub struct BaselineDiff {
    pub comparison: RunComparison,
    pub rows: Vec<AlignedRow>,
    /// The run of the baseline.
    pub baseline: RunView,
}

/// A source or the result of an expression, in one PE and cycle.
#[derive(Clone, Copy, Debug)]
pub struct OperandValues {
    pub is_result: bool,
    /// The operand in the new program; for a result, the opcode.
    pub span: Span,
    /// `None` if the baseline has no counterpart.
    pub old: Option<Value>,
    pub new: Value,
}

impl OperandValues {
    pub fn is_different(&self) -> bool {
        self.old
            .is_some_and(|old| old.lanes.extract_bits(old.word) != self.new.lanes.extract_bits(self.new.word))
    }
}

/// Identifies a value of the current run by its location, reader and writer.
#[derive(Clone, Copy, Debug)]
pub struct ValueSite {
    pub cell: Cell,
    pub lanes: Lanes,
    /// Index of the statement before which the value is sampled, usually its reader. Equals the statement
    /// count for the end of the program.
    pub reader: usize,
    /// The statement that wrote the value, if any.
    pub writer: Option<usize>,
}

impl BaselineDiff {
    pub fn new(baseline: &RunView, current: &RunView) -> CommandResult<BaselineDiff> {
        let views = [(Version::Old, baseline), (Version::New, current)];
        for (version, view) in views {
            if let Some(error) = view.debuggee().find_blocking_error() {
                return Err(DiffError::Halted { version, diagnostic: Box::new(error.clone()) }.into());
            }
        }
        let versions = views.map(|(_, view)| ProgramVersion {
            source: Arc::clone(&view.debuggee().source),
            program: view.debuggee().program.clone(),
        });
        let debuggee = current.debuggee();
        let observables = debuggee
            .testcase
            .clone()
            .map_or_else(|| Observables::Memory(LiveOut::all()), Observables::Testcase);
        let comparison =
            RunComparison::new(versions, &debuggee.initial_board, observables, current.cancellation())?;
        Ok(BaselineDiff { rows: align_rows(&comparison), comparison, baseline: baseline.clone() })
    }

    /// Returns the old and new values of the sources and results of `statement` in `pe` and `cycle`. Each
    /// entry holds the first word that differs in any PE, or else word 0.
    pub fn compare_operands(
        &self,
        current: &RunView,
        statement: usize,
        pe: Pe,
        cycle: Cycle,
    ) -> CommandResult<Vec<OperandValues>> {
        let (old, new, alignment) =
            (&self.comparison.old, &self.comparison.new, self.comparison.get_alignment());
        let pairing = ValuePairing::new(old, new, alignment);
        let mut replays = [self.baseline.start_replay(), current.start_replay()];
        let mut operands = Vec::new();
        for node in
            iter_written_nodes(new, statement).filter(|_| statement < self.comparison.statement_counts[1])
        {
            let Some(expression) = new.graph.get_node(node).get_expression(&new.program) else { continue };
            let old_node = alignment
                .get_old_node(node)
                .filter(|&node| old.get_statement_index(node) < self.comparison.statement_counts[0]);
            let source_pairs =
                old_node.map(|old_node| pairing.pair_sources(old_node, node, cycle)).unwrap_or_default();
            let mut add = |is_result,
                           span,
                           old_probe: Option<DiffProbe>,
                           probe: DiffProbe,
                           value_type|
             -> CommandResult<()> {
                let old_value =
                    old_probe.map(|probe| read_probe(&mut replays[0], old, probe, pe)).transpose()?;
                let value = read_probe(&mut replays[1], new, probe, pe)?;
                let [typed_old, new] = assign_type([old_value.unwrap_or(value), value], value_type);
                operands.push(OperandValues { is_result, span, old: old_value.map(|_| typed_old), new });
                Ok(())
            };
            for (index, source) in (0..).zip(&expression.sources) {
                let old_source =
                    old_node.zip(source_pairs.iter().find(|pair| pair.0 == index).map(|pair| pair.1));
                let differing = old_source
                    .map(|old_source| pairing.find_differing_source_words(old_source, (node, index), cycle));
                let position = differing.and_then(|words| words.iter().find(|&word| word < 2)).unwrap_or(0);
                let make_probe = |run: &RecordedRun, (node, index)| {
                    Some(DiffProbe::from_range(
                        run.get_statement_index(node),
                        run.find_source_piece(node, index, cycle, position)?.range,
                    ))
                };
                if let Some(probe) = make_probe(new, (node, index)) {
                    add(
                        false,
                        source.span,
                        old_source.and_then(|source| make_probe(old, source)),
                        probe,
                        new.find_source_type(node, index),
                    )?;
                }
            }
            let differs = |&word: &usize| {
                old_node.is_some_and(|old_node| {
                    old.measured.get_result_numbers(old_node, cycle).words[word]
                        != new.measured.get_result_numbers(node, cycle).words[word]
                })
            };
            let word = Some((0..2).find(differs).unwrap_or(0));
            if let Some(probe) = DiffProbe::from_result(new, node, cycle, word) {
                let old_probe = old_node.and_then(|node| DiffProbe::from_result(old, node, cycle, word));
                add(true, expression.opcode_span, old_probe, probe, new.find_result_type(node))?;
            }
        }
        Ok(operands)
    }

    /// The baseline's long word for `site`; only `site.lanes` are valid. It is the input of the counterpart
    /// of `site.reader`, or else the result of the counterpart of `site.writer`. `None` if neither has a
    /// counterpart. `replay` must replay [`baseline`](Self::baseline).
    pub fn find_baseline_word(&self, replay: &mut Replay, site: ValueSite) -> CommandResult<Option<u64>> {
        let (range, mut long_word) = (WordRange::from_cell(site.cell, site.lanes), 0);
        for start in range.to_range() {
            let word = WordRange { start, len: 1, ..range };
            let Some(probe) =
                self.find_reader_probe(word, site).or_else(|| self.find_writer_probe(word, site))
            else {
                return Ok(None);
            };
            let value = read_probe(replay, &self.comparison.old, probe, site.cell.pe)?;
            let (_, lanes) = word.locate_start(site.cell.pe);
            long_word |= value.lanes.extract_bits(value.word) << lanes.to_bit_mask().trailing_zeros();
        }
        Ok(Some(long_word))
    }

    fn find_reader_probe(&self, word: WordRange, site: ValueSite) -> Option<DiffProbe> {
        let (old, new, alignment) =
            (&self.comparison.old, &self.comparison.new, self.comparison.get_alignment());
        let [old_count, new_count] = self.comparison.statement_counts;
        if site.reader >= new_count {
            // An output, or an input of the suffix program, has the same location in both programs.
            let is_fixed = site.reader < new.program.statements().len()
                || self.comparison.live_out.contains(word.memory, word.start);
            let is_written_by_program = site.writer.is_none_or(|writer| writer < new_count);
            return (is_fixed && is_written_by_program).then_some(DiffProbe::from_range(old_count, word));
        }
        let pairing = ValuePairing::new(old, new, alignment);
        let uses = iter_written_nodes(new, site.reader).flat_map(|node| new.graph.get_uses(node));
        let mut reads =
            uses.filter(|input| input.addressing != Addressing::Indirect && input.range.overlaps(word));
        reads.find_map(|input| {
            let old_node = alignment
                .get_old_node(input.node)
                .filter(|&node| old.get_statement_index(node) < old_count)?;
            let role = match input.role {
                UseRole::Source(index) => {
                    let pairs = pairing.pair_sources(old_node, input.node, input.cycle);
                    UseRole::Source(pairs.iter().find(|pair| pair.0 == index)?.1)
                }
                role => role,
            };
            let position = input.offset + word.start - input.range.start;
            let is_counterpart = |other: &&Use| {
                (other.role, other.cycle, other.addressing) == (role, input.cycle, input.addressing)
                    && (other.offset..other.offset + other.range.len).contains(&position)
                    && (other.range.has_bus_words(), other.range.is_shared())
                        == (word.has_bus_words(), word.is_shared())
            };
            let other = old.graph.get_uses(old_node).iter().find(is_counterpart)?;
            let range =
                WordRange { start: other.range.start + position - other.offset, len: 1, ..other.range };
            Some(DiffProbe::from_range(old.get_statement_index(old_node), range))
        })
    }

    fn find_writer_probe(&self, word: WordRange, site: ValueSite) -> Option<DiffProbe> {
        let (old, new) = (&self.comparison.old, &self.comparison.new);
        let Some(writer) = site.writer else { return Some(DiffProbe::from_range(0, word)) };
        let definitions = iter_written_nodes(new, writer).flat_map(|node| new.graph.iter_definitions(node));
        let (id, definition) =
            definitions.filter(|(_, definition)| definition.range.overlaps(word)).last()?;
        let (piece, old_node) = (
            Piece { range: word, origin: Origin::Definition(id) },
            self.comparison.get_alignment().get_old_node(definition.node)?,
        );
        let probe = if new.is_plain_store(piece) {
            DiffProbe::from_result(
                old,
                old_node,
                definition.cycle,
                Some(piece.find_position(definition) as usize),
            )?
        } else {
            let old_piece =
                ValuePairing::new(old, new, self.comparison.get_alignment()).find_old_piece(piece)?;
            DiffProbe::from_range(old.get_statement_index(old_node) + 1, old_piece.range)
        };
        (old.get_statement_index(old_node) < self.comparison.statement_counts[0]).then_some(probe)
    }
}

fn read_probe(replay: &mut Replay, run: &RecordedRun, probe: DiffProbe, pe: Pe) -> CommandResult<Value> {
    Ok(probe.read_value(&run.program, replay.compute_board_before(probe.statement)?, pe))
}
