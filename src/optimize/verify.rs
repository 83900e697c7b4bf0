//! Three independent checks of a result: the assembler's rules, value numbering, and simulation.

use super::analyzed_program::AnalyzedProgram;
use crate::analysis::dataflow::{LiveOut, ObservableNumbers, WordRange, are_equivalent};
use crate::check::check_program;
use crate::isa::{Cell, Level, Memory, Program, Scope, Statement, StatementKind};
use crate::sim::{Board, emulate};
use crate::source::{RuleId, Severity};
use rustc_hash::{FxHashMap, FxHasher};
use std::hash::Hasher;
use std::io::{self, Write};

/// The reason that verification rejected a rewritten program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VerificationFailure {
    /// The output has more diagnostics of this rule than the input.
    NewDiagnostic(RuleId),
    /// Value numbering does not prove that the observable results equal those of the input.
    NotProved,
    /// A simulation gave different observable results.
    DifferentResults,
}

/// Compares versions of a program with the input.
pub struct Verifier<'a> {
    input: &'a AnalyzedProgram<'a>,
    numbers: ObservableNumbers,
    diagnostic_counts: FxHashMap<(RuleId, Severity), usize>,
    /// The input without `d set`, if it has any and the judge will skip them.
    judged_input: Option<Program>,
}

impl<'a> Verifier<'a> {
    pub fn new(input: &'a AnalyzedProgram<'a>, is_judged: bool) -> Verifier<'a> {
        Verifier {
            input,
            numbers: number_results(input),
            diagnostic_counts: count_diagnostics(input),
            judged_input: (is_judged && input.statements().iter().any(is_set))
                .then(|| remove_sets(&input.program)),
        }
    }

    /// Checks the diagnostics and the value numbers of `output`.
    pub fn prove_equivalence(&self, output: &AnalyzedProgram) -> Result<(), VerificationFailure> {
        let counts = count_diagnostics(output).into_iter();
        let added =
            counts.filter(|(key, count)| *count > self.diagnostic_counts.get(key).copied().unwrap_or(0));
        if let Some((rule, _)) =
            added.map(|(key, _)| key).min_by_key(|&(rule, severity)| (severity, rule as usize))
        {
            return Err(VerificationFailure::NewDiagnostic(rule));
        }
        let is_equal_when_judged =
            |input| are_equivalent(input, &remove_sets(&output.program), output.live_out);
        if self.numbers.find_difference(&number_results(output)).is_none()
            && self.judged_input.as_ref().is_none_or(is_equal_when_judged)
        {
            Ok(())
        } else {
            Err(VerificationFailure::NotProved)
        }
    }

    /// Runs the input and `output` from a zeroed board and from `state_count` random boards. A state on which
    /// the input halts is skipped. Returns whether any state was compared.
    pub fn compare_simulations(
        &self,
        output: &AnalyzedProgram,
        state_count: u64,
    ) -> Result<bool, VerificationFailure> {
        let mut has_compared = false;
        let ranges = find_written_live_out(&[self.input, output]);
        for mut board in std::iter::once(Board::default()).chain((0..state_count).map(Board::randomized)) {
            for tag in self.input.statements().iter().filter_map(Statement::get_wait_tag) {
                board.add_host_tag(tag);
            }
            let run = |program| hash_results(board.clone(), program, &ranges);
            let (expected, actual) = rayon::join(|| run(&self.input.program), || run(&output.program));
            if expected.is_some() && expected != actual {
                return Err(VerificationFailure::DifferentResults);
            }
            has_compared |= expected.is_some();
        }
        Ok(has_compared)
    }
}

fn number_results(analyzed: &AnalyzedProgram) -> ObservableNumbers {
    ObservableNumbers::new(&analyzed.program, &analyzed.graph, &analyzed.numbers, analyzed.live_out)
}

/// Counts the errors, the warnings and the `use-before-wait` notes, by rule and severity.
fn count_diagnostics(analyzed: &AnalyzedProgram) -> FxHashMap<(RuleId, Severity), usize> {
    let has_transfer = analyzed.statements().iter().any(Statement::is_mv);
    let min_severity = if has_transfer { Severity::Note } else { Severity::Warning };
    let mut counts = FxHashMap::default();
    let report = check_program(&analyzed.source, &analyzed.program, min_severity);
    for (rule, severity, count) in report.iter_rule_counts() {
        if severity <= Severity::Warning || rule == RuleId::UseBeforeWait {
            *counts.entry((rule, severity)).or_default() += count;
        }
    }
    counts
}

fn is_set(statement: &Statement) -> bool {
    matches!(statement.kind, StatementKind::Set(_))
}

fn remove_sets(program: &Program) -> Program {
    Program::new(program.statements().iter().filter(|statement| !is_set(statement)).cloned().collect())
}

/// The live-out words that any of `programs` may write. No other word can differ between them.
fn find_written_live_out(programs: &[&AnalyzedProgram]) -> Vec<WordRange> {
    let writes = programs.iter().flat_map(|analyzed| {
        analyzed
            .graph
            .iter_node_ids()
            .flat_map(|node| analyzed.graph.iter_definitions(node))
            .map(|(_, write)| write.range)
    });
    // An indirect MV is recorded as a write of all 4 GiB of DRAM. Value numbering covers it.
    let written = LiveOut::from_ranges(writes.filter(|&range| range != WordRange::from_memory(Memory::Dram)));
    let live_out = programs[0].live_out.ranges();
    written
        .ranges()
        .iter()
        .flat_map(|range| live_out.iter().filter_map(|live| live.intersect(*range)))
        .collect()
}

/// A hash of the dump and of the final contents of `ranges`; `None` if the run halts.
fn hash_results(mut board: Board, program: &Program, ranges: &[WordRange]) -> Option<u64> {
    let mut hasher = HashWriter(FxHasher::default());
    if !matches!(emulate(&mut board, program, &mut hasher), Ok(None)) {
        return None;
    }
    for &range in ranges {
        hash_range(&board, range, &mut hasher.0);
    }
    Some(hasher.0.finish())
}

fn hash_range(board: &Board, range: WordRange, hasher: &mut FxHasher) {
    if range.memory.owner() == Level::Pe {
        let words_per_cell = if range.has_bus_words() { 2 } else { 1 };
        for pe in Scope::BOARD.iter_units(Level::L1b) {
            for index in range.start / words_per_cell..range.end().div_ceil(words_per_cell) {
                let get_bits = |word, bits: u64| if range.to_range().contains(&word) { bits } else { 0 };
                let high = get_bits(words_per_cell * index, 0xffff_ffff << 32);
                let bits = high | get_bits(words_per_cell * (index + 1) - 1, 0xffff_ffff);
                for value in board.read_row(Cell::new(range.memory, pe, index)) {
                    hasher.write_u64(value & bits);
                }
            }
        }
        return;
    }
    for pe in range.iter_owners() {
        for index in range.to_range() {
            hasher.write_u64(board.read_cell(Cell::new(range.memory, pe, index)));
        }
    }
}

struct HashWriter(FxHasher);

impl Write for HashWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
