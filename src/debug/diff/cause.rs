//! The result of comparing two runs.

use super::Version;
use super::suspects::Suspect;
use crate::analysis::dataflow::WordRange;
use crate::debug::query::value::Value;
use crate::isa::{Cycle, PeSet};
use crate::source::Span;

#[derive(Clone, Debug, Default)]
pub struct RunDiff {
    /// The observable results are proved equal for every input.
    pub is_equivalent: bool,
    /// The observable results that differ on this input.
    pub outputs: Vec<OutputDifference>,
    /// The causes in descending order of likelihood. Empty only if `outputs` is empty.
    pub causes: Vec<Cause>,
    /// With a testcase: the mismatch counts of the old and the new program.
    pub mismatch_counts: Option<[usize; 2]>,
}

impl RunDiff {
    /// Whether the observable results are equal on this input.
    pub fn is_equal(&self) -> bool {
        self.outputs.is_empty()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputDifference {
    /// An element of the testcase's output.
    Element { ordinal: usize, old_bits: u64, new_bits: u64 },
    /// A `d get` that prints different text, or that only one of the programs has.
    Dump { old_line: Option<u32>, line: Option<u32> },
    /// Words whose final contents differ.
    Memory(WordRange),
}

/// The kind of a change, and its position in the old and the new program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ChangeLocation {
    pub kind: CauseKind,
    /// The line of the new program to change. For a lost line, the line at which to insert it.
    pub line: u32,
    pub old_line: Option<u32>,
    /// The index of the statement of the new program that shows the change, or the statement count.
    pub statement: usize,
    /// The changed operand, opcode or expression, where the program has it.
    pub span: Option<Span>,
    pub old_span: Option<Span>,
}

impl ChangeLocation {
    /// Returns the version and the line that contain the changed code. Lost code is only in the old version.
    pub fn get_code_line(&self) -> (Version, u32) {
        match self.old_line {
            Some(line) if self.kind == CauseKind::Lost => (Version::Old, line),
            _ => (Version::New, self.line),
        }
    }
}

/// A change that makes outputs differ.
#[derive(Clone, Debug)]
pub struct Cause {
    pub location: ChangeLocation,
    pub certainty: Certainty,
    pub evidence: Option<Evidence>,
    /// In a rewritten formula: evidence against the line that does not come from the old program.
    pub suspect: Option<Suspect>,
    /// The number of differing outputs that depend on the change.
    pub output_count: usize,
    /// The first differing outputs that depend on the change, as indexes into `RunDiff::outputs`.
    pub first_outputs: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum CauseKind {
    /// The expression applies a different operation to its inputs.
    Opcode,
    /// A source operand has a different location, sign or suffix.
    Source,
    /// The destination operand of a result differs from the location that its reader accesses.
    Destination,
    /// The new program omits a store of the result that the old program has.
    DroppedStore,
    /// A write mask or a zero flush has changed.
    Mask,
    /// A store replaces a value that is read later.
    Overwrite,
    /// The expression was reordered relative to one of its dependencies or dependents.
    Order,
    /// The expression has no counterpart in the old program.
    Added,
    /// An expression of the old program has no counterpart.
    Lost,
    /// A what-if of the debugger sets the value.
    WhatIf,
    /// The only evidence for the line is `Cause::suspect`.
    Suspect,
}

/// Variants are in descending order of likelihood.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Certainty {
    /// The inputs of the change are equal in both runs, and the change has the best score for a difference.
    Primary,
    /// The change explains the same difference as a primary cause, such as the reader of a changed writer.
    Alternative,
    /// The inputs of the change already differ, so the change may be intended.
    Secondary,
}

/// The first value that differs between the runs as a result of a `Cause`.
#[derive(Clone, Debug)]
pub struct Evidence {
    pub subject: EvidenceSubject,
    pub cycle: Cycle,
    /// `old` and `new` are sampled in the first PE where the two runs differ.
    pub old: Value,
    pub new: Value,
    /// The PEs where the runs differ. For a shared memory, all PEs of each differing unit.
    pub pes: PeSet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EvidenceSubject {
    /// The result of the expression.
    Result,
    /// The contents of the destination after the write.
    Stored,
    /// The value that an operand of the new program reads.
    Read { line: u32, span: Span },
    /// The contents of a location at the end of the run.
    Final,
}
