//! Builds tensors from the data lines of a testcase, in parallel batches.
//!
//! Input values are decoded from the statement's payload, which is stored on the board. The `values=` text is
//! ignored.

use super::data_line::DataLine;
use super::error::TestcaseError;
use crate::isa::{Cell, Get, Length, Memory, Scope, Set, StatementKind};
use crate::judge::tensor::{Dtype, ElementValue, Tensor, TensorEntry};
use crate::source::{SourceText, escape_controls, truncate_for_message};
use crate::syntax::{MAX_TENSOR_RANK, count_elements, parse_debug_statement};
use rayon::prelude::{IndexedParallelIterator, IntoParallelIterator, ParallelIterator};
use std::ops::Range;

/// The number of lines in one parallel task. A block of at most this length is read on the calling thread.
const BATCH_LINES: usize = 4096;
/// The exclusive upper bound on the length of a header's layout text. A longer layout is discarded.
const MAX_HEADER_LAYOUT_BYTES: usize = 1000;

pub struct TensorReader<'a> {
    source: &'a SourceText,
    /// The statement of every input line that has been read.
    pub sets: Vec<Set>,
    pub warnings: Vec<TestcaseError>,
}

#[derive(Clone, Copy, PartialEq)]
enum TensorRole {
    Input,
    Output,
}

/// Consecutive data lines of one tensor, within one batch.
struct TestcaseSegment {
    first_line: u32,
    dtype: Dtype,
    /// The smallest shape that contains every index so far.
    shape: Vec<usize>,
    /// The entries in file order. Their positions are set once the shape of the whole tensor is known.
    entries: Vec<TensorEntry>,
    /// The coordinates of all entries, concatenated.
    coordinates: Vec<u32>,
}

/// The result of reading one batch of lines.
struct LineBatch<'a> {
    role: TensorRole,
    segments: Vec<TestcaseSegment>,
    sets: Vec<Set>,
    /// The dtype text of the previous line and its parsed value, cached to avoid most lookups.
    previous_dtype: Option<(&'a str, Dtype)>,
    /// The line number and message of the first warning in the batch.
    warning: Option<(u32, String)>,
}

impl<'a> TensorReader<'a> {
    pub fn new(source: &'a SourceText) -> TensorReader<'a> {
        TensorReader { source, sets: Vec::new(), warnings: Vec::new() }
    }

    /// Parses the input tensors in `lines`. A comment line, or a change of dtype or rank, starts a new
    /// tensor.
    pub fn read_inputs(&mut self, lines: Range<u32>) -> Result<Vec<Tensor>, TestcaseError> {
        let mut inputs = Vec::new();
        for block in find_blocks(self.source, lines) {
            let mut segments = self.read_block(block, TensorRole::Input)?.into_iter().peekable();
            while let Some(first) = segments.next() {
                let (dtype, rank) = (first.dtype, first.shape.len());
                let mut group = vec![first];
                while let Some(next) =
                    segments.next_if(|next| (next.dtype, next.shape.len()) == (dtype, rank))
                {
                    group.push(next);
                }
                inputs.push(self.merge_segments(group, TensorRole::Input)?);
            }
        }
        let has_several = inputs.len() > 1;
        for (index, input) in inputs.iter_mut().enumerate() {
            input.name = if has_several { format!("in{index}") } else { "in".to_owned() };
        }
        Ok(inputs)
    }

    pub fn read_output(&mut self, lines: Range<u32>) -> Result<Tensor, TestcaseError> {
        let source = self.source;
        let error_at = |line, message: &str| TestcaseError::new(source, Some(line), message);
        let block = match &find_blocks(source, lines.clone())[..] {
            [block] => block.clone(),
            [] => return Err(error_at(lines.start - 1, "no output line follows the marker")),
            [_, second, ..] => {
                let message = "a second output tensor starts here, after a comment; the judge takes only one";
                return Err(error_at(second.start, message));
            }
        };
        let segments = self.read_block(block.clone(), TensorRole::Output)?;
        let (dtype, rank) = (segments[0].dtype, segments[0].shape.len());
        if let Some(other) = segments.iter().find(|segment| segment.shape.len() != rank) {
            let message =
                format!("the indices of the output change from rank {rank} to rank {}", other.shape.len());
            return Err(error_at(other.first_line, &message));
        }
        if let Some(other) = segments.iter().find(|segment| segment.dtype != dtype) {
            let message = format!(
                "the output changes from {dtype} to {}; each line is judged in its own dtype",
                other.dtype
            );
            self.warnings.push(error_at(other.first_line, &message));
        }
        let (tolerance, warning) = DataLine::split(source.line(block.start))
            .and_then(|first| first.parse_tolerance())
            .map_err(|message| error_at(block.start, &message))?;
        self.warnings.extend(warning.map(|message| error_at(block.start, &message)));
        let mut output = self.merge_segments(segments, TensorRole::Output)?;
        output.name = "out".to_owned();
        output.tolerance = tolerance;
        Ok(output)
    }

    /// Reads `lines`, which have no comment line and at least one data line.
    fn read_block(
        &mut self,
        lines: Range<u32>,
        role: TensorRole,
    ) -> Result<Vec<TestcaseSegment>, TestcaseError> {
        let source = self.source;
        let read_batch = |first_line: u32| {
            let mut batch =
                LineBatch { role, segments: vec![], sets: vec![], previous_dtype: None, warning: None };
            for line in (first_line..lines.end).take(BATCH_LINES) {
                let text = source.line(line).trim_ascii();
                if !text.is_empty() {
                    batch
                        .read_line(line, text)
                        .map_err(|message| TestcaseError::new(source, Some(line), message))?;
                }
            }
            Ok(batch)
        };
        let batches: Vec<Result<LineBatch, TestcaseError>> = if lines.len() <= BATCH_LINES {
            vec![read_batch(lines.start)]
        } else {
            lines.clone().into_par_iter().step_by(BATCH_LINES).map(read_batch).collect()
        };
        let (mut segments, mut warning) = (Vec::new(), None);
        if role == TensorRole::Input {
            self.sets.reserve(lines.len());
        }
        for batch in batches {
            let mut batch = batch?;
            segments.append(&mut batch.segments);
            self.sets.append(&mut batch.sets);
            warning = warning.or(batch.warning);
        }
        self.warnings.extend(warning.map(|(line, message)| TestcaseError::new(source, Some(line), message)));
        Ok(segments)
    }

    /// Joins `segments`, which have one rank, into a tensor in row-major order.
    fn merge_segments(
        &self,
        segments: Vec<TestcaseSegment>,
        role: TensorRole,
    ) -> Result<Tensor, TestcaseError> {
        let TestcaseSegment { first_line, dtype, .. } = segments[0];
        let rank = segments[0].shape.len();
        let get_length =
            |dimension: usize| segments.iter().map(|segment| segment.shape[dimension]).fold(1, usize::max);
        let shape: Vec<usize> = (0..rank).map(get_length).collect();
        count_elements(&shape)
            .map_err(|message| TestcaseError::new(self.source, Some(first_line), message))?;
        let mut entries = Vec::with_capacity(segments.iter().map(|segment| segment.entries.len()).sum());
        for mut segment in segments {
            for (entry, index) in segment.entries.iter_mut().zip(segment.coordinates.chunks(rank)) {
                let append_coordinate =
                    |outer: u32, (coordinate, &length): (&u32, &usize)| outer * length as u32 + coordinate;
                entry.position = index.iter().zip(&shape).fold(0, append_coordinate);
            }
            entries.append(&mut segment.entries);
        }
        let mut replaced = sort_and_deduplicate(&mut entries);
        if role == TensorRole::Output {
            replaced.clear();
        }
        let mut tensor = Tensor::from_entries(dtype, shape, entries, replaced);
        tensor.layout = parse_header_layout(self.source.line(first_line - 1));
        Ok(tensor)
    }
}

impl<'a> LineBatch<'a> {
    fn read_line(&mut self, line: u32, text: &'a str) -> Result<(), String> {
        let fields = DataLine::split(text)?;
        let dtype = match self.previous_dtype {
            Some((name, dtype)) if name == fields.dtype => dtype,
            _ => self.previous_dtype.insert((fields.dtype, fields.dtype.parse()?)).1,
        };
        let rank = fields.count_dimensions();
        if self.segments.last().is_none_or(|last| (last.dtype, last.shape.len()) != (dtype, rank)) {
            let shape = vec![1; rank.min(MAX_TENSOR_RANK + 1)];
            count_elements(&shape)?;
            self.segments.push(TestcaseSegment {
                first_line: line,
                dtype,
                shape,
                entries: vec![],
                coordinates: vec![],
            });
        }
        let segment = self.segments.last_mut().expect("a segment was just ensured");
        let index_count = segment.add_indices(&fields)?;
        match (parse_debug_statement(fields.statement).map_err(|diagnostic| diagnostic.message)?, self.role) {
            (StatementKind::Set(set), TensorRole::Input) => {
                segment.add_input(&set, index_count);
                self.sets.push(set);
            }
            (StatementKind::Get(get), TensorRole::Output) => {
                if let Some(message) = segment.add_output(&get, &fields, index_count)? {
                    self.warning.get_or_insert((line, message));
                }
            }
            (_, TensorRole::Input) => {
                return Err("an input is a `d set` or an `r` line; outputs follow the marker".into());
            }
            (_, TensorRole::Output) => {
                return Err("an output is a `d getd` line; inputs precede the marker".into());
            }
        }
        // Values, indices and lanes are paired in order, and the longer lists are truncated.
        segment.coordinates.truncate(segment.entries.len() * rank);
        Ok(())
    }
}

impl TestcaseSegment {
    /// Appends the index coordinates of `fields` to `self.coordinates`, and returns the index count.
    fn add_indices(&mut self, fields: &DataLine) -> Result<usize, String> {
        let (rank, start) = (self.shape.len(), self.coordinates.len());
        fields.parse_indices(rank, &mut self.coordinates)?;
        for (dimension, &coordinate) in (0..rank).cycle().zip(&self.coordinates[start..]) {
            if coordinate as usize >= self.shape[dimension] {
                self.shape[dimension] = coordinate as usize + 1;
                count_elements(&self.shape).map_err(|limit| format!("an index is too large: {limit}"))?;
            }
        }
        Ok((self.coordinates.len() - start) / rank)
    }

    /// Adds an input entry for each of the first `index_count` lanes that `set` writes.
    fn add_input(&mut self, set: &Set, index_count: usize) {
        let (dtype, scope) = (self.dtype, set.target.scope.truncate_to(set.target.memory.owner()));
        let entries = set.iter_writes(scope.first()).flat_map(|(cell, written, long_word)| {
            let lanes =
                (0..dtype.lane_count()).filter(move |&lane| written.overlaps(dtype.get_half_words(lane)));
            lanes.map(move |lane| {
                build_entry(cell, scope, lane, dtype, ElementValue::Bits(dtype.extract_lane(long_word, lane)))
            })
        });
        self.entries.extend(entries.take(index_count));
    }

    /// Adds the first `index_count` expected values. Returns a warning if no lane can equal one of them.
    fn add_output(
        &mut self,
        get: &Get,
        fields: &DataLine,
        index_count: usize,
    ) -> Result<Option<String>, String> {
        let (dtype, target) = (self.dtype, get.target);
        let owner = target.memory.owner();
        let is_register = matches!(target.memory, Memory::Mask | Memory::MatrixX | Memory::MatrixY);
        if get.count != 1
            || target.length != Length::Long
            || is_register
            || target.scope.count_units(owner) != 1
        {
            return Err(
                "an output line prints one long word of one unit, as in `d getd $ln0n0c0b0m0p0 1`".into()
            );
        }
        let (scope, (cell, _)) =
            (target.scope.truncate_to(owner), target.get_cells(target.scope.first(), 0)[0]);
        let lanes = 0..index_count.min(dtype.lane_count());
        if dtype == Dtype::String {
            for (lane, byte) in lanes.zip(fields.parse_string()?) {
                self.entries.push(build_entry(cell, scope, lane, dtype, ElementValue::Bits(byte.into())));
            }
            return Ok(None);
        }
        let mut warning = None;
        for (lane, text) in lanes.zip(fields.iter_numbers()?) {
            let value = ElementValue::parse_expected(dtype, text)?;
            if !dtype.is_float() && matches!(value, ElementValue::Real(_)) {
                warning = Some(format!(
                    "no value of type {dtype} equals the expected `{}`",
                    truncate_for_message(text)
                ));
            }
            self.entries.push(build_entry(cell, scope, lane, dtype, value));
        }
        Ok(warning)
    }
}

fn build_entry(cell: Cell, scope: Scope, lane: usize, dtype: Dtype, value: ElementValue) -> TensorEntry {
    TensorEntry {
        position: 0,
        memory: cell.memory,
        cell_index: cell.index,
        scope,
        lane: lane as u8,
        dtype,
        value,
    }
}

/// Returns the line range of each block of data lines in `lines`. A comment line ends a block; an empty line
/// does not.
fn find_blocks(source: &SourceText, lines: Range<u32>) -> Vec<Range<u32>> {
    let (mut blocks, mut is_open) = (Vec::<Range<u32>>::new(), false);
    for line in lines {
        match (source.line(line).trim_ascii_start().as_bytes().first(), blocks.last_mut()) {
            (None, _) => {}
            (Some(b'#'), _) => is_open = false,
            (_, Some(block)) if is_open => block.end = line + 1,
            _ => {
                blocks.push(line..line + 1);
                is_open = true;
            }
        }
    }
    blocks
}

/// Sorts `entries` by position and retains the last entry for each position. Returns the removed entries.
fn sort_and_deduplicate(entries: &mut Vec<TensorEntry>) -> Vec<TensorEntry> {
    let mut replaced = Vec::new();
    if entries.is_sorted_by(|a, b| a.position < b.position) {
        return replaced;
    }
    entries.sort_by_key(|entry| entry.position);
    entries.dedup_by(|later, retained| {
        let is_repeated = later.position == retained.position;
        if is_repeated {
            replaced.push(std::mem::replace(retained, later.clone()));
        }
        is_repeated
    });
    replaced
}

/// Extracts `LAYOUT` from the header `line`: `# ======= In(0): LAYOUT / DTYPE =======`. It is not validated.
fn parse_header_layout(line: &str) -> Option<String> {
    let layout = line.trim_ascii_start().strip_prefix('#')?.split_once("):")?.1.rsplit_once(" / ")?.0.trim();
    (layout.len() < MAX_HEADER_LAYOUT_BYTES).then(|| escape_controls(layout).into_owned())
}
