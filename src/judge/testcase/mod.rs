//! Parses a testcase file: input lines, the program insertion marker, and the expected output.

mod data_line;
mod error;
mod marker;
mod reader;
mod spec;
mod writer;

pub use error::TestcaseError;
pub use marker::{OUTPUT_MARKER, PROGRAM_MARKER};
pub use spec::Spec;
pub use writer::{find_writer_warnings, format_testcase, format_testcase_chunks};

use super::comparison::Verdict;
use super::tensor::{Element, Tensor};
use crate::analysis::dataflow::{DataflowGraph, LiveOut, Liveness};
use crate::check::assemble;
use crate::isa::{Cell, Program, Set, StatementKind};
use crate::sim::{Board, DRAM_LIMIT, Halt, emulate, exceeds_dram_limit};
use crate::source::{SourceText, strip_comment};
use marker::{Sections, find_marker};
use reader::TensorReader;
use std::io;
use std::ops::Range;

/// The inputs and the expected output of a problem, in the format of the MN-Core Challenge.
///
/// ```
/// use vsmdb::{Options, SourceText, Testcase, judge};
///
/// let text = "d set $lm0 1 0000000000000029 # values=[41] / Long @[0]\n\
///             ## ======= YOUR VSM WILL BE INSERTED HERE =======\n\
///             d getd $ln0n0c0b0m0p0 1 # expect=[42] / Long @[0]\n";
/// let testcase = Testcase::parse(&SourceText::new("testcase.vsm", text))?;
/// let is_accepted = |opcode: &&str| {
///     let candidate = SourceText::new("candidate", format!("{opcode} $lm0 $ln0"));
///     judge(&testcase, &candidate, Options::default()).is_accepted()
/// };
/// assert_eq!(["lpassa", "ldec", "linc"].into_iter().find(is_accepted), Some("linc"));
/// # Ok::<(), vsmdb::TestcaseError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Testcase {
    sets: Vec<Set>,
    inputs: Vec<Tensor>,
    suffix: Program,
    suffix_source: SourceText,
    output: Tensor,
    warnings: Vec<TestcaseError>,
}

impl Testcase {
    /// Parses `source` as a testcase, in the format of the 2024 contest or of the later contest.
    pub fn parse(source: &SourceText) -> Result<Testcase, TestcaseError> {
        let sections = Sections::find(source)?;
        let mut reader = TensorReader::new(source);
        let inputs = reader.read_inputs(sections.inputs)?;
        if exceeds_dram_limit(&reader.sets) {
            let limit = DRAM_LIMIT >> 20;
            let message =
                format!("the inputs are spread over more than {limit} MiB of DRAM, which is vsmdb's limit");
            return Err(TestcaseError::new(source, None, message));
        }
        let output = reader.read_output(sections.outputs)?;
        let suffix_source = extract_suffix_source(source, sections.suffix);
        let suffix = assemble_suffix(&suffix_source)?;
        Ok(Testcase { sets: reader.sets, inputs, suffix, suffix_source, output, warnings: reader.warnings })
    }

    /// Whether `source` has the marker line that distinguishes a testcase from a program.
    pub fn is_marked(source: &SourceText) -> bool {
        find_marker(source, PROGRAM_MARKER, 1..source.line_count() + 1) != Ok(None)
    }

    /// Returns a zero-initialized board that contains the testcase's inputs.
    pub fn board(&self) -> Board {
        self.load(Board::default())
    }

    /// Stores the inputs in `board`, and returns the board.
    pub fn load(&self, mut board: Board) -> Board {
        for set in &self.sets {
            board.apply_set(set);
        }
        board
    }

    pub fn inputs(&self) -> &[Tensor] {
        &self.inputs
    }

    pub fn output(&self) -> &Tensor {
        &self.output
    }

    /// The statements that run after the program. Their lines and spans are those of the testcase file.
    #[doc(hidden)]
    pub fn suffix(&self) -> &Program {
        &self.suffix
    }

    /// The text of the [suffix program](Testcase::suffix), with blanks in place of the inputs.
    #[doc(hidden)]
    pub fn suffix_source(&self) -> &SourceText {
        &self.suffix_source
    }

    /// Returns the live-out words: those that the output depends on before the suffix program runs.
    #[doc(hidden)]
    pub fn live_out(&self) -> LiveOut {
        let outputs = LiveOut::from_cells(
            self.output.iter_elements().map(|element| (element.cell(), element.get_half_words())),
        );
        Liveness::find_live_in(&DataflowGraph::build(&self.suffix), &outputs)
    }

    /// Returns warnings for lines that the official judge accepts, but that are probably mistakes.
    #[doc(hidden)]
    pub fn warnings(&self) -> &[TestcaseError] {
        &self.warnings
    }

    /// The input elements that initialize `cell`.
    #[doc(hidden)]
    pub fn find_inputs_at(&self, cell: Cell) -> impl Iterator<Item = Element<'_>> {
        self.inputs.iter().flat_map(move |tensor| tensor.find_elements_in(cell))
    }

    /// The output elements that are read from `cell`.
    #[doc(hidden)]
    pub fn find_outputs_at(&self, cell: Cell) -> impl Iterator<Item = Element<'_>> {
        self.output.find_elements_in(cell)
    }

    /// Whether an input line sets `cell`.
    #[doc(hidden)]
    pub fn has_input_at(&self, cell: Cell) -> bool {
        self.find_inputs_at(cell).next().is_some()
    }

    /// Runs the suffix program on a copy of `board`, and compares the result with the expected output. If
    /// `halt` is `Some`, the suffix program is skipped and `board` is compared directly.
    pub fn verdict(&self, board: &Board, halt: Option<Halt>) -> Verdict {
        if halt.is_some() || self.suffix.statements().is_empty() {
            return Verdict::of(&self.output, board);
        }
        let mut board = board.clone();
        let halt = emulate(&mut board, &self.suffix, &mut io::sink()).expect("writing to a sink cannot fail");
        let suffix_abort = halt.filter(|halt| halt.is_abort()).map(|halt| halt.diagnostic(&self.suffix));
        Verdict { suffix_abort, ..Verdict::of(&self.output, &board) }
    }
}

/// Returns `lines` of `source`, padded with spaces and newlines to preserve line numbers and spans.
fn extract_suffix_source(source: &SourceText, lines: Range<u32>) -> SourceText {
    if lines.clone().all(|line| strip_comment(source.line(line)).is_empty()) {
        return SourceText::new(source.name(), "");
    }
    let [start, end] = [lines.start, lines.end].map(|line| source.line_span(line).start as usize);
    let line_end_count = lines.start as usize - 1;
    let padding = " ".repeat(start - line_end_count) + &"\n".repeat(line_end_count);
    SourceText::new(source.name(), padding + &source.text()[start..end])
}

fn assemble_suffix(source: &SourceText) -> Result<Program, TestcaseError> {
    if source.text().is_empty() {
        return Ok(Program::default());
    }
    let (program, errors) = assemble(source);
    if let Some(error) = errors.first() {
        return Err(TestcaseError::new(
            source,
            Some(error.line),
            format!("in the suffix program: {}", error.message),
        ));
    }
    let is_dropped = |kind: &StatementKind| {
        matches!(kind, StatementKind::Get(_) | StatementKind::Set(_) | StatementKind::HostCommand(_))
    };
    Ok(retain_statements(program, |kind| !is_dropped(kind)))
}

pub(super) fn retain_statements(program: Program, is_retained: impl Fn(&StatementKind) -> bool) -> Program {
    if program.statements().iter().all(|statement| is_retained(&statement.kind)) {
        return program;
    }
    Program::new(
        program.into_statements().into_iter().filter(|statement| is_retained(&statement.kind)).collect(),
    )
}
