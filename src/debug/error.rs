//! The error type of debugger commands.

use crate::debug::diff::error::DiffError;
use crate::debug::expression::error::ExpressionError;
use crate::debug::program::error::LoadError;
use crate::debug::query::error::QueryError;
use crate::isa::{GetError, Pe, Program, Tag};
use crate::number::ValueType;
use crate::optimize::OptimizeError;
use crate::sim::{Halt, HostError};
use crate::source::{EditError, format_list};
use std::path::PathBuf;

pub type CommandResult<T> = Result<T, CommandError>;

/// The error of a debugger command. A failed command does not move the cursor.
#[derive(Debug, thiserror::Error)]
pub enum CommandError {
    #[error("interrupted")]
    Cancelled,
    #[error("internal error: the background run panicked")]
    RunPanicked,
    #[error("cannot replay the run: execution halts at line {halt_line}")]
    Unreachable { halt_line: u32 },

    #[error("line {line} is out of range: the program has {line_count} lines")]
    LineOutOfRange { line: u32, line_count: u32 },
    #[error("there is no statement on or after line {0}")]
    NoStatementAtLine(String),
    #[error("no line comes from a file `{file}`; the files are {}", format_list(known_files))]
    UnknownFile { file: String, known_files: Vec<String> },
    #[error("line {0} is not after the cursor; `goto {0}` moves backward")]
    LineNotAhead(String),
    #[error("there is no tree yet; `why` shows one")]
    NoProvenanceTree,
    #[error(
        "the value is a {0}, and no floating-point result leads to it; name a type, as in `error $r0 as float`"
    )]
    NotFloatingPoint(ValueType),
    #[error("the value is infinite; `break inf` stops where an infinity is made")]
    InfiniteValue,
    #[error("there is no jump to return from")]
    EmptyJumpStack,
    #[error("there is no breakpoint {0}")]
    UnknownBreakpoint(u32),
    #[error("`break hazard` and `break inf` take no condition")]
    UnsupportedCondition,
    #[error(
        "`set` cannot store to `{0}`: it takes one address range of a GRF, an LM, L1BM, L2BM, PDM or DRAM; try `d set`"
    )]
    UnassignableLocation(String),
    #[error(
        "the value has {value_bits} bits, which do not evenly fill the words of a location of {location_bits} bits"
    )]
    AssignmentSize { value_bits: u64, location_bits: u64 },

    #[error("there is no baseline; name a version that works with `baseline FILE`, or try `suspects`")]
    NoBaseline,
    #[error("cannot compare: {0}")]
    Diff(DiffError),
    #[error("cause {number} is out of range: the last is {count}")]
    CauseOutOfRange { number: usize, count: usize },
    #[error("the run has no final outputs: execution halts at line {halt_line}")]
    NoFinalOutputs { halt_line: u32 },

    #[error("there is no preview to apply; `optimize`, `move` and `merge` make one")]
    NothingToApply,
    #[error(transparent)]
    Optimize(#[from] OptimizeError),
    /// The description of a [`MoveError`](crate::optimize::MoveError) with its obstacles.
    #[error("{0}")]
    MoveRefused(String),

    #[error("there is no testcase; give one with -t")]
    NoTestcase,
    #[error("there is no `wait {0}` at or after the cursor")]
    NoWaitAhead(Tag),
    #[error("there is no what-if or edit to undo")]
    NothingToUndo,
    #[error("this program has no file; `vsmdb example NAME DIRECTORY` saves an example as files")]
    NoSourceFile,
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    Host(#[from] HostError),
    #[error("the files of --save are not written: {0}")]
    OutputsNotSaved(String),
    #[error("keeping the last good run: {0}")]
    Reload(LoadError),
    #[error("the run is stale and has no verdict: {0}")]
    StaleRun(LoadError),

    #[error("the program is the output of a generator, so it cannot be edited; change the generator instead")]
    EditOfGeneratedProgram,
    #[error("an edit applies to one program, but several are open")]
    EditOfSeveralPrograms,
    #[error("the program has changed since this edit was computed")]
    EditOutdated,
    #[error("{} has changed since the edit, so the edit cannot be undone", .0.display())]
    EditSuperseded(PathBuf),
    #[error(transparent)]
    Edit(#[from] EditError),

    #[error("one command prints at most {limit} lines; name a PE, as in `$lr0{focus}`")]
    DumpTooLong { limit: usize, focus: Pe },
    #[error("{0}")]
    InvalidGet(GetError),

    #[error(transparent)]
    Expression(#[from] ExpressionError),
    #[error(transparent)]
    Query(#[from] QueryError),
    /// An error from a command that the front end implements outside the debugger core.
    #[error(transparent)]
    External(Box<dyn std::error::Error + Send + Sync>),
}

impl From<DiffError> for CommandError {
    fn from(error: DiffError) -> CommandError {
        match error {
            DiffError::Cancelled => CommandError::Cancelled,
            error => CommandError::Diff(error),
        }
    }
}

impl CommandError {
    /// The error for a replay that halts in statements that were expected to be reachable.
    pub fn from_halt(halt: Halt, program: &Program) -> CommandError {
        CommandError::Unreachable { halt_line: program.statements()[halt.statement].line }
    }
}
