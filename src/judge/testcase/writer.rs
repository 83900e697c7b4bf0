//! Formats tensors as a testcase that the official judge can read.

use super::marker::{OUTPUT_MARKER, PROGRAM_MARKER};
use crate::isa::{Cell, DebugTarget, Length, Level, Memory, Scope};
use crate::judge::tensor::{Dtype, Element, Tensor, Tolerance};
use crate::number::format_python_repr;
use crate::source::SourceText;
use rayon::prelude::{ParallelIterator, ParallelSlice};

use smallvec::SmallVec;
use std::fmt::Write;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The number of long words in one parallel task.
const BATCH_LONG_WORDS: usize = 4096;
/// Marks a lane of a [`LongWord`] that no element uses.
const NO_ELEMENT: u32 = u32::MAX;

/// For each lane of one long word, the ordinal of its element.
type LongWord = [u32; 8];

/// A warning about a testcase that is valid but not portable, or that accepts unintended results.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WriterWarning {
    #[error("{label} expects an infinity, for which the judge accepts any value")]
    ExpectedInfinity { label: String },
    #[error("`{tensor}` is of type Posit64, which only vsmdb can judge")]
    Posit { tensor: String },
    #[error("`{tensor}` is in PDM, which only vsmdb can set and read in a testcase")]
    Pdm { tensor: String },
}

/// `inputs` come from [`Tensor::from_input_values`], and `output` from [`Tensor::from_expected_values`].
pub fn format_testcase(inputs: &[Tensor], output: &Tensor) -> Result<String, String> {
    Ok(format_testcase_chunks(inputs, output)?.concat())
}

/// The text of [`format_testcase`] in chunks, which avoids a copy when the caller writes it to a file.
pub fn format_testcase_chunks(inputs: &[Tensor], output: &Tensor) -> Result<Vec<String>, String> {
    let byte_count = AtomicUsize::new(0);
    let format_inputs = || -> Result<Vec<String>, String> {
        let mut chunks = Vec::new();
        for (index, tensor) in inputs.iter().enumerate() {
            let writer = TensorWriter::new(tensor)?;
            writer.check_overlap(&inputs[..index])?;
            chunks.push(format_header("In", index, tensor));
            chunks.extend(
                writer
                    .format_lines(&byte_count, |elements, text| writer.write_input_lines(elements, text))?,
            );
            chunks.push("\n".to_owned());
        }
        Ok(chunks)
    };
    let format_output = || {
        let (writer, tolerances) = (TensorWriter::new(output)?, format_tolerances(output.tolerance()));
        writer
            .format_lines(&byte_count, |elements, text| writer.write_output_line(elements, &tolerances, text))
    };
    let (input_chunks, output_chunks) = rayon::join(format_inputs, format_output);
    let mut chunks = input_chunks?;
    chunks.push(format!("{PROGRAM_MARKER}\n{OUTPUT_MARKER}\n{}", format_header("Out", 0, output)));
    chunks.extend(output_chunks?);
    check_size(chunks.iter().map(String::len).sum())?;
    Ok(chunks)
}

pub fn find_writer_warnings(inputs: &[Tensor], output: &Tensor) -> Vec<WriterWarning> {
    let mut warnings = Vec::new();
    for tensor in inputs.iter().chain([output]) {
        if tensor.dtype() == Dtype::POSIT64 {
            warnings.push(WriterWarning::Posit { tensor: tensor.name().to_owned() });
        }
        if tensor.iter_elements().next().is_some_and(|first| first.cell().memory == Memory::Pdm) {
            warnings.push(WriterWarning::Pdm { tensor: tensor.name().to_owned() });
        }
    }
    if let Some(element) =
        output.iter_elements().find(|element| element.get_value().is_some_and(f64::is_infinite))
    {
        warnings.push(WriterWarning::ExpectedInfinity { label: element.format_label() });
    }
    warnings
}

fn check_size(byte_count: usize) -> Result<(), String> {
    if byte_count > SourceText::MAX_BYTES {
        return Err(format!(
            "the testcase would be larger than the limit of {} MiB",
            SourceText::MAX_BYTES >> 20
        ));
    }
    Ok(())
}

fn format_header(role: &str, index: usize, tensor: &Tensor) -> String {
    format!(
        "# ======= {role}({index}): {} / {} =======\n",
        tensor.layout().unwrap_or_default(),
        tensor.dtype()
    )
}

fn format_tolerances(Tolerance { atol, rtol }: Tolerance) -> String {
    let bounds = [("atol", atol), ("rtol", rtol)].into_iter().filter(|&(_, bound)| bound != 0.0);
    bounds.map(|(name, bound)| format!(" {name}={}", format_python_repr(bound))).collect()
}

struct TensorWriter<'a> {
    tensor: &'a Tensor,
    /// The long words of the tensor, sorted by the lowest element ordinal in each.
    long_words: Vec<LongWord>,
    /// Whether each index is written as a single row-major position. This is needed if the last row is
    /// incomplete, since the official judge infers the shape from the last index, and for `String` tensors,
    /// of which the judge reads only the first coordinate.
    has_flat_indices: bool,
}

impl<'a> TensorWriter<'a> {
    /// Fails if two elements share a lane, or if a long word has an unused lane before a used one.
    fn new(tensor: &'a Tensor) -> Result<TensorWriter<'a>, String> {
        let long_words = group_by_long_word(tensor)?;
        for long_word in &long_words {
            let unused_lane = long_word.iter().take_while(|&&ordinal| ordinal != NO_ELEMENT).count();
            if let Some(&ordinal) = long_word[unused_lane..].iter().find(|&&ordinal| ordinal != NO_ELEMENT) {
                let label = tensor.get_element(ordinal as usize).format_label();
                return Err(format!(
                    "{label} leaves lane {unused_lane} of its long word empty, but a data line lists lanes from the first"
                ));
            }
        }
        let last_index = tensor.iter_elements().next_back().map(Element::compute_index).unwrap_or_default();
        let is_rectangular = last_index.iter().map(|coordinate| coordinate + 1).product::<usize>()
            == tensor.iter_elements().len();
        Ok(TensorWriter {
            tensor,
            long_words,
            has_flat_indices: !is_rectangular || tensor.dtype() == Dtype::String,
        })
    }

    /// Fails if the tensor shares a long word with one of `others`.
    fn check_overlap(&self, others: &[Tensor]) -> Result<(), String> {
        for other in others {
            let (Some(first), Some(other_first)) =
                (self.tensor.iter_elements().next(), other.iter_elements().next())
            else {
                continue;
            };
            if first.cell().memory != other_first.cell().memory || !have_common_addresses(self.tensor, other)
            {
                continue;
            }
            // A tensor from a layout is broadcast over the same levels throughout.
            let is_named = |level: &Level| other_first.scope().get_coordinate(*level).is_some();
            let lowest_named_level = Level::ALL.into_iter().rfind(is_named).unwrap_or(Level::Group);
            for long_word in &self.long_words {
                let element = self.tensor.get_element(long_word[0] as usize);
                let mut cells =
                    element.scope().iter_units(lowest_named_level).map(|pe| Cell { pe, ..element.cell() });
                if let Some(overlapped) = cells.find_map(|cell| other.find_elements_in(cell).next()) {
                    return Err(format_overlap(overlapped, element));
                }
            }
        }
        Ok(())
    }

    /// Formats one string per batch of long words. Stops when `byte_count` exceeds the size limit.
    fn format_lines(
        &self,
        byte_count: &AtomicUsize,
        write_lines: impl Fn(&[Element], &mut String) + Sync,
    ) -> Result<Vec<String>, String> {
        let format_batch = |long_words: &[LongWord]| {
            let mut text = String::with_capacity(128 * long_words.len());
            for long_word in long_words {
                let ordinals = long_word.iter().take_while(|&&ordinal| ordinal != NO_ELEMENT);
                let elements: SmallVec<Element, 8> =
                    ordinals.map(|&ordinal| self.tensor.get_element(ordinal as usize)).collect();
                write_lines(&elements, &mut text);
            }
            check_size(byte_count.fetch_add(text.len(), Ordering::Relaxed) + text.len())?;
            Ok(text)
        };
        if self.long_words.len() <= BATCH_LONG_WORDS {
            return Ok(vec![format_batch(&self.long_words)?]);
        }
        self.long_words.par_chunks(BATCH_LONG_WORDS).map(format_batch).collect()
    }

    /// Writes one line, or one line per group if the statement requires a group that the scope omits.
    fn write_input_lines(&self, elements: &[Element], text: &mut String) {
        let (cell, scope, lane_bits) =
            (elements[0].cell(), elements[0].scope(), self.tensor.dtype().get_lane_bits());
        let shift_into_lane = |element: &Element| {
            element.as_bits().unwrap_or(0) << (64 - lane_bits * (element.lane() as u32 + 1))
        };
        let payload: u64 = elements.iter().map(shift_into_lane).sum();
        let needs_group = cell.memory == Memory::Dram || scope.truncate_to(Level::L1b) != Scope::BOARD;
        let groups = scope.iter_units(Level::Group).map(|pe| pe.get_coordinate(Level::Group));
        for group in groups.take(if needs_group { usize::MAX } else { 1 }) {
            let scope = if needs_group { scope.with_coordinate(Level::Group, group) } else { scope };
            _ = match cell.memory {
                Memory::Dram => write!(text, "r {group} {:09X} 001 {payload:016X}", cell.index),
                _ => write!(text, "d set {} 1 {payload:016X}", to_target(cell, scope)),
            };
            self.write_comment(" # values=", elements, text);
            text.push('\n');
        }
    }

    fn write_output_line(&self, elements: &[Element], tolerances: &str, text: &mut String) {
        let cell = elements[0].cell();
        _ = write!(text, "d getd {} 1", to_target(cell, cell.get_scope()));
        self.write_comment(" # expect=", elements, text);
        text.extend([tolerances, "\n"]);
    }

    fn write_comment(&self, label: &str, elements: &[Element], text: &mut String) {
        *text += label;
        if self.tensor.dtype() == Dtype::String {
            let bytes: Vec<u8> =
                elements.iter().filter_map(|element| Some(element.as_bits()? as u8)).collect();
            // The official judge ends the values at the first ` / `.
            *text += &format!("\"{}\"", bytes.escape_ascii()).replace(" /", " \\x2f");
        } else {
            for (lane, &element) in elements.iter().enumerate() {
                *text += if lane == 0 { "[" } else { ", " };
                write_python_literal(element, text);
            }
            text.push(']');
        }
        text.extend([" / ", self.tensor.dtype().get_name(), " @"]);
        for (lane, element) in elements.iter().enumerate() {
            *text += if lane == 0 { "[" } else { ",[" };
            if self.has_flat_indices {
                _ = write!(text, "{}", element.position());
            } else {
                element.write_index(",", text);
            }
            text.push(']');
        }
    }
}

/// The long words of `tensor`, sorted by the lowest ordinal in each. Fails if two elements share a lane.
fn group_by_long_word(tensor: &Tensor) -> Result<Vec<LongWord>, String> {
    let get_cell = |ordinal: u32| tensor.get_element(ordinal as usize).cell();
    let mut ordinals: Vec<(Cell, u32)> =
        (0..tensor.iter_elements().len() as u32).map(|ordinal| (get_cell(ordinal), ordinal)).collect();
    // A layout consists of long ascending runs, which a stable sort merges quickly.
    ordinals.sort();
    let mut long_words = Vec::with_capacity(ordinals.len() / tensor.dtype().lane_count());
    for group in ordinals.chunk_by(|a, b| a.0 == b.0) {
        let mut long_word = [NO_ELEMENT; 8];
        for &(_, ordinal) in group {
            let element = tensor.get_element(ordinal as usize);
            let previous = std::mem::replace(&mut long_word[element.lane()], ordinal);
            if previous != NO_ELEMENT {
                return Err(format_overlap(tensor.get_element(previous as usize), element));
            }
        }
        long_words.push(long_word);
    }
    long_words.sort_by_key(|long_word| long_word.iter().min().copied());
    Ok(long_words)
}

/// Appends the value of `element` to `text` as a Python literal. The judge fails on `-inf` and `nan`.
fn write_python_literal(element: Element, text: &mut String) {
    match element.get_value().filter(|_| element.dtype() != Dtype::POSIT64) {
        Some(f64::NEG_INFINITY) => *text += "-1e999",
        // Only an input of type E4M3 can be NaN, and its text is not used.
        Some(value) if value.is_nan() => *text += "inf",
        _ => element.write_value_exact(text),
    }
}

/// Whether the address ranges (lowest to highest address) of `first` and `second` intersect.
fn have_common_addresses(first: &Tensor, second: &Tensor) -> bool {
    let [first, second] = [first, second].map(|tensor| {
        let indices = tensor.iter_elements().map(|element| element.cell().index);
        (indices.clone().min(), indices.max())
    });
    first.0 <= second.1 && second.0 <= first.1
}

fn format_overlap(first: Element, second: Element) -> String {
    format!("{} and {} are both at {}", first.format_label(), second.format_label(), second.format_location())
}

fn to_target(cell: Cell, scope: Scope) -> DebugTarget {
    DebugTarget { memory: cell.memory, length: Length::Long, address: cell.get_address(), scope }
}
