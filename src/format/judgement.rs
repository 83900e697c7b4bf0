//! The text that `judge` prints. Its verdict and mismatch lines are those of the contest's `judge.py`.

use crate::isa::Score;
use crate::judge::{Comparison, Dtype, Element, Judgement, Outcome, Tensor, Testcase, Verdict};
use rayon::prelude::{IntoParallelIterator, ParallelIterator};
use std::io::{self, Write};
use std::ops::Range;

/// Number of tensor values per printed row.
const ROW_LENGTH: usize = 8;
/// Number of items that one thread formats at a time.
const BATCH_SIZE: usize = 1 << 12;
/// Number of items that are formatted before writing, which bounds the memory for their text.
const WINDOW_SIZE: usize = 16 * BATCH_SIZE;

/// Approximate length of a mismatch line, for preallocation.
const TYPICAL_ITEM_BYTES: usize = 128;

/// Writes the lines of the official judge to its standard output `out` and standard error `errors`.
pub fn write_verdict_lines(
    judgement: &Judgement,
    output: &Tensor,
    out: &mut impl Write,
    errors: &mut impl Write,
) -> io::Result<()> {
    let Some(verdict) = &judgement.verdict else { return Ok(()) };
    let score @ Score { steps, mvs } = judgement.score;
    let accepted = format!("ACCEPTED!! score={} j={steps} m={mvs} bytes={}", score.total(), judgement.bytes);
    match judgement.outcome {
        Outcome::Accepted => writeln!(out, "{accepted}"),
        Outcome::Void => {
            writeln!(errors, "{accepted}\nbut 'd set' used. Score invalid. Remove and submit again.")
        }
        _ => {
            write_items(verdict.wrong(), errors, |index, text| {
                write_mismatch(output, &verdict.mismatches[index], text)
            })?;
            writeln!(errors)?;
            writeln!(out, "{} value(s) correct, but {} value(s) mismatch", verdict.correct, verdict.wrong())
        }
    }
}

/// The line with which the official judge starts a section of its standard error.
pub fn write_section_heading(name: &str, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "{} {name} {}", "-".repeat(19), "-".repeat(20))
}

/// The sections of `judge -v`: the inputs, and the expected and actual output with `*` before each mismatch.
pub fn write_tensor_sections(testcase: &Testcase, verdict: &Verdict, out: &mut impl Write) -> io::Result<()> {
    let format_given = |element: Element| element.format_value().unwrap_or_default();
    write_section_heading("inputs", out)?;
    for input in testcase.inputs() {
        write_tensor(input, format_given, out)?;
    }
    write_section_heading("expect", out)?;
    write_tensor(testcase.output(), format_given, out)?;
    write_section_heading("actual", out)?;
    let format_actual = |element: Element| {
        let bits = verdict.actual[element.ordinal()];
        let mut text = element.dtype().format_lane(bits);
        if !element.is_within_tolerance(element.compute_error(bits)) {
            text.insert(0, '*');
        }
        text
    };
    write_tensor(testcase.output(), format_actual, out)?;
    write_section_heading("check result", out)
}

fn write_mismatch(output: &Tensor, mismatch: &Comparison, text: &mut String) {
    let element = output.get_element(mismatch.element);
    let is_tuple = output.shape().len() > 1;
    *text += if is_tuple { "RESULT MISMATCH: pos=(" } else { "RESULT MISMATCH: pos=" };
    element.write_index(", ", text);
    *text += if is_tuple { ") actual=" } else { " actual=" };
    element.dtype().write_lane_exact(mismatch.actual, text);
    *text += " expected=";
    element.write_value_exact(text);
    if element.dtype() != Dtype::String {
        text.extend([" error=", &element.format_error(mismatch.actual)]);
    }
    text.push('\n');
}

/// Writes `tensor` as rows of aligned values. Each row starts with the index of its first value.
fn write_tensor(
    tensor: &Tensor,
    format_value: impl Fn(Element) -> String + Sync,
    out: &mut impl Write,
) -> io::Result<()> {
    write!(
        out,
        "{}: {} {:?} {}",
        tensor.name(),
        tensor.dtype(),
        tensor.shape(),
        tensor.layout().unwrap_or_default()
    )?;
    let count = tensor.iter_elements().len();
    // Each batch yields its newline-terminated values and the maximum value length.
    let batches = map_batches(0..count, |ordinals| {
        let (mut values, mut width) = (String::new(), 0);
        for ordinal in ordinals {
            let value = format_value(tensor.get_element(ordinal));
            width = width.max(value.len());
            values.extend([&value, "\n"]);
        }
        (values, width)
    });
    let width = batches.iter().map(|(_, width)| *width).max().unwrap_or(0);
    let index_width =
        1 + tensor.shape().iter().map(|length| (length - 1).to_string().len() + 1).sum::<usize>();
    let column_count = tensor.shape().last().copied().unwrap_or(1);
    write_batches(count, out, |ordinals| {
        let mut text = String::new();
        for (ordinal, value) in
            ordinals.clone().zip(batches[ordinals.start / BATCH_SIZE].0.split_terminator('\n'))
        {
            let element = tensor.get_element(ordinal);
            let follows_gap =
                ordinal == 0 || tensor.get_element(ordinal - 1).position() + 1 != element.position();
            if follows_gap || (element.position() % column_count).is_multiple_of(ROW_LENGTH) {
                text += &format!("\n{:>index_width$}", format!("[{}]", element.format_index(",")));
            }
            text.extend(std::iter::repeat_n(' ', 2 + width - value.chars().count()));
            text += value;
        }
        text
    })?;
    writeln!(out, "\n")
}

/// Writes `count` items in order. `write_item` appends the text of the item with a given index.
fn write_items(
    count: usize,
    out: &mut impl Write,
    write_item: impl Fn(usize, &mut String) + Sync,
) -> io::Result<()> {
    write_batches(count, out, |indices| {
        let mut text = String::with_capacity(TYPICAL_ITEM_BYTES * indices.len());
        for index in indices {
            write_item(index, &mut text);
        }
        text
    })
}

fn write_batches(
    count: usize,
    out: &mut impl Write,
    format_batch: impl Fn(Range<usize>) -> String + Sync,
) -> io::Result<()> {
    for start in (0..count).step_by(WINDOW_SIZE) {
        for text in map_batches(start..count.min(start + WINDOW_SIZE), &format_batch) {
            out.write_all(text.as_bytes())?;
        }
    }
    Ok(())
}

/// Applies `map_batch` to each `BATCH_SIZE` chunk of `indices`, in parallel if there are several chunks.
fn map_batches<T: Send>(indices: Range<usize>, map_batch: impl Fn(Range<usize>) -> T + Sync) -> Vec<T> {
    if indices.len() <= BATCH_SIZE {
        return vec![map_batch(indices)];
    }
    let starts: Vec<usize> = indices.clone().step_by(BATCH_SIZE).collect();
    starts.into_par_iter().map(|start| map_batch(start..indices.end.min(start + BATCH_SIZE))).collect()
}
