//! The judging pipeline: assemble, run, compare and score.

use super::comparison::Verdict;
use super::testcase::{Testcase, retain_statements};
use crate::check::assemble_with_warnings;
use crate::isa::{Memory, Program, Score, StatementKind};
use crate::sim::{Board, emulate};
use crate::source::{Diagnostic, SourceText, strip_comment};
use std::io::{self, Write};

/// The options of the official judge that affect a verdict.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Run the program's `d set` statements. A program that runs a `d set` cannot be accepted.
    pub enable_set: bool,
    /// The seed of random initial memory contents; `None` for zeroed memory.
    pub dirty: Option<u64>,
}

/// The result of [`judge`].
#[derive(Clone, Debug)]
pub struct Judgement {
    pub outcome: Outcome,
    /// The comparison with the expected output; `None` if the program was rejected or aborted.
    pub verdict: Option<Verdict>,
    /// The assembler errors, or the diagnostic of an abort or a stalled `wait`, followed by warnings about
    /// nonstandard syntax.
    pub diagnostics: Vec<Diagnostic>,
    pub score: Score,
    /// The character count of the program, without comments, leading and trailing whitespace, and empty
    /// lines.
    pub bytes: usize,
    /// A line whose product of `hbfe` values may differ from the official emulator's in its last bits.
    pub inexact: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Accepted,
    WrongAnswer,
    /// Every value is correct, but the program used `d set`.
    Void,
    /// The assembler rejects the program.
    Rejected,
    /// The emulator aborts.
    Aborted,
}

impl Judgement {
    pub fn is_accepted(&self) -> bool {
        self.outcome == Outcome::Accepted
    }
}

impl Options {
    /// Whether the judge runs a statement of this kind. It drops `r` and `c` lines under any options, and
    /// `d get` cannot affect a verdict.
    #[doc(hidden)]
    pub fn keeps_statement(self, kind: &StatementKind) -> bool {
        match kind {
            StatementKind::Set(set) => self.enable_set && set.target.memory != Memory::Dram,
            StatementKind::Get(_) | StatementKind::HostCommand(_) => false,
            _ => true,
        }
    }
}

/// Judges a program as the contest does. Its `d get` statements are dropped.
pub fn judge(testcase: &Testcase, source: &SourceText, options: Options) -> Judgement {
    judge_program(testcase, source, options, None).expect("only writing a dump can fail").0
}

/// Like [`judge`], but `d get` statements print to `dump` if it is given. Also returns the statements that ran.
pub fn judge_program(
    testcase: &Testcase,
    source: &SourceText,
    options: Options,
    dump: Option<&mut dyn Write>,
) -> io::Result<(Judgement, Program)> {
    let (program, mut diagnostics) = assemble_with_warnings(source);
    diagnostics.sort_by_key(|diagnostic| diagnostic.severity);
    let mut judgement = Judgement {
        outcome: Outcome::Rejected,
        verdict: None,
        diagnostics,
        score: program.score(),
        bytes: count_code_characters(source),
        inexact: None,
    };
    if judgement.diagnostics.iter().any(Diagnostic::is_error) {
        return Ok((judgement, program));
    }
    let is_dumped = |kind: &StatementKind| dump.is_some() && matches!(kind, StatementKind::Get(_));
    let program = retain_statements(program, |kind| options.keeps_statement(kind) || is_dumped(kind));
    let mut board = testcase.load(options.dirty.map_or_else(Board::default, Board::dirty));
    let halt = match dump {
        Some(mut dump) => emulate(&mut board, &program, &mut dump)?,
        None => emulate(&mut board, &program, &mut io::sink())?,
    };
    if let Some(halt) = halt {
        judgement.diagnostics.insert(0, halt.diagnostic(&program));
    }
    judgement.inexact = board.inexact();
    judgement.verdict = halt.is_none_or(|halt| !halt.is_abort()).then(|| testcase.verdict(&board, halt));
    let has_set =
        program.statements().iter().any(|statement| matches!(statement.kind, StatementKind::Set(_)));
    judgement.outcome = match &judgement.verdict {
        None => Outcome::Aborted,
        Some(verdict) if !verdict.is_correct() => Outcome::WrongAnswer,
        Some(_) if has_set => Outcome::Void,
        Some(_) => Outcome::Accepted,
    };
    Ok((judgement, program))
}

fn count_code_characters(source: &SourceText) -> usize {
    let lines = (1..=source.line_count()).map(|line| strip_comment(source.line(line)));
    let with_newlines: usize =
        lines.filter(|code| !code.is_empty()).map(|code| code.chars().count() + 1).sum();
    with_newlines.saturating_sub(1)
}
