//! Text for the comparison of two runs, and for the suspect lines of a single run.

use super::pe_set::format_pe_set;
use crate::analysis::dataflow::WordRange;
use crate::debug::{
    Cause, CauseKind, Certainty, Evidence, EvidenceSubject, OutputDifference, RunComparison, Suspect,
    SuspectReason, Version,
};
use crate::isa::{Lanes, Memory, Pe};
use crate::source::{SourceText, Span, escape_controls, format_count, strip_comment, truncate_for_message};
use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

/// Maximum number of quoted characters of a line.
const MAX_QUOTED_CHARS: usize = 200;
/// Maximum number of output labels in one line.
const MAX_NAMED_OUTPUTS: usize = 4;

/// Formats the summary of `comparison`, followed by its first `max_causes` causes.
pub fn format_diff_report(comparison: &RunComparison, max_causes: usize) -> Vec<String> {
    let causes = &comparison.diff().causes;
    let mut lines = vec![format_diff_summary(comparison)];
    for index in 0..causes.len().min(max_causes) {
        lines.push(String::new());
        lines.extend(format_cause(comparison, index));
    }
    if causes.len() > max_causes {
        lines.push(String::new());
        lines.push(format!(
            "not shown: {}",
            format_count((causes.len() - max_causes) as u64, "less likely cause")
        ));
    }
    lines
}

/// Formats one line that states whether the runs of `comparison` have equal results, and if that is proved.
pub fn format_diff_summary(comparison: &RunComparison) -> String {
    let diff = comparison.diff();
    if diff.is_equivalent {
        return "equivalent: the results are proved equal for every input".to_owned();
    }
    if diff.is_equal() {
        return "equal on this input, but not proved for every input".to_owned();
    }
    if let (Some(testcase), Some([old_count, count])) = (comparison.testcase(), diff.mismatch_counts) {
        let total = testcase.output().iter_elements().len();
        return format!(
            "different: {} of {total} outputs changed; wrong outputs: {old_count} → {count}",
            diff.outputs.len()
        );
    }
    let indexes: Vec<usize> = (0..diff.outputs.len().min(MAX_NAMED_OUTPUTS)).collect();
    format!("different: {}", format_outputs(comparison, &indexes, diff.outputs.len()))
}

/// Formats the cause at `index`: its message, the old and new lines, the first differing value, and the
/// affected outputs.
pub fn format_cause(comparison: &RunComparison, index: usize) -> Vec<String> {
    let cause = &comparison.diff().causes[index];
    let (old_source, source) = (comparison.get_source(Version::Old), comparison.get_source(Version::New));
    let remark = match cause.certainty {
        Certainty::Primary => "",
        Certainty::Alternative => " (another explanation)",
        Certainty::Secondary => " (its inputs already differ)",
    };
    let mut lines = vec![format!("cause {}{remark}: {}", index + 1, format_cause_message(comparison, cause))];
    let old_quote = cause.location.old_line.map(|line| {
        (format!("old {}", old_source.format_line(line)), old_source, line, cause.location.old_span)
    });
    let quote = cause.location.span.map(|span| {
        (format!("new {}", source.format_line(cause.location.line)), source, cause.location.line, Some(span))
    });
    let label_width = old_quote.iter().chain(&quote).map(|(label, ..)| label.width()).max().unwrap_or(0);
    for (label, source, line, span) in old_quote.into_iter().chain(quote) {
        let (code, marks) = quote_line(source, line, span);
        lines.push(format!("  {label:label_width$} | {code}"));
        lines.extend(marks.map(|marks| format!("  {:label_width$} | {marks}", "")));
    }
    lines.extend(format_cause_details(comparison, cause));
    lines
}

/// Formats the generator line, the first differing value, its PEs, and the outputs that `cause` affects.
pub fn format_cause_details(comparison: &RunComparison, cause: &Cause) -> Vec<String> {
    let source = comparison.get_source(Version::New);
    let mut lines = Vec::new();
    let (version, line) = cause.location.get_code_line();
    let context = comparison.get_source(version).format_context(line);
    lines.extend(context.map(|context| format!("  from:    {context}")));
    if let Some(evidence) = &cause.evidence {
        lines.push(format!("  value:   {}", format_evidence(evidence, source)));
        lines.push(format!("  where:   {}", format_evidence_units(evidence)));
    }
    if let Some(suspect) = cause.suspect.as_ref().filter(|_| cause.location.kind != CauseKind::Suspect) {
        lines.push(format!("  suspect: {}", format_suspect(suspect, source)));
    }
    if cause.output_count > 0 {
        lines.push(format!(
            "  affects: {}",
            format_outputs(comparison, &cause.first_outputs, cause.output_count)
        ));
    }
    lines
}

/// Formats one sentence with the line number of `cause` and the change on that line.
pub fn format_cause_message(comparison: &RunComparison, cause: &Cause) -> String {
    let (old_source, source) = (comparison.get_source(Version::Old), comparison.get_source(Version::New));
    let line = source.format_line(cause.location.line);
    let new = cause.location.span.map(|span| quote_span(source, span)).unwrap_or_default();
    let old = cause.location.old_span.map(|span| quote_span(old_source, span));
    let changed_from = old.as_ref().filter(|&old| *old != new);
    match (cause.location.kind, changed_from) {
        (CauseKind::Lost, _) => {
            let old_line =
                cause.location.old_line.map(|line| old_source.format_line(line)).unwrap_or_default();
            format!(
                "{} of old line {old_line} is missing; it belongs at line {line}",
                old.unwrap_or_default()
            )
        }
        (CauseKind::Suspect, _) => {
            cause.suspect.as_ref().map(|suspect| format_suspect(suspect, source)).unwrap_or_default()
        }
        (CauseKind::WhatIf, _) => format!("the what-if before line {line} changes a value"),
        (CauseKind::Opcode | CauseKind::Mask, Some(old)) => format!("line {line} has {new} instead of {old}"),
        (CauseKind::Opcode, None) => {
            format!("{new} in line {line} computes another result from the same operands")
        }
        (CauseKind::Mask, None) if old.is_none() => format!("line {line} adds {new}"),
        (CauseKind::Mask, None) => format!("{new} in line {line} has another mask"),
        (CauseKind::Source, Some(old)) => format!("line {line} reads {new} instead of {old}"),
        (CauseKind::Source, None) => {
            format!("{new} in line {line} reads another value than in the old program")
        }
        (CauseKind::Destination, Some(old)) => format!("line {line} stores to {new} instead of {old}"),
        (CauseKind::Destination, None) => {
            format!("line {line} stores to {new}, which is not where its result is read")
        }
        (CauseKind::DroppedStore, _) => {
            format!("{new} in line {line} no longer stores a result that is needed")
        }
        (CauseKind::Overwrite, Some(old)) => {
            format!("line {line} has {new} instead of {old}, and overwrites a value that is needed")
        }
        (CauseKind::Overwrite, None) => format!("{new} in line {line} overwrites a value that is needed"),
        (CauseKind::Order, _) => {
            format!("{new} in line {line} is out of order with a line that it exchanges a value with")
        }
        (CauseKind::Added, Some(old)) => {
            format!("{new} in line {line} is part of a new formula in place of {old}")
        }
        (CauseKind::Added, None) => format!("{new} in line {line} is new"),
    }
}

fn format_evidence(evidence: &Evidence, source: &SourceText) -> String {
    let Evidence { subject, cycle, old, new, .. } = evidence;
    let subject = match *subject {
        EvidenceSubject::Result if new.cell.memory == Memory::Mask => {
            format!("the flags of cycle {cycle} are")
        }
        EvidenceSubject::Result => format!("the result of cycle {cycle} is"),
        EvidenceSubject::Stored => format!("{} becomes", new.format_location()),
        EvidenceSubject::Read { line, span } => {
            let part = if new.cell.memory == Memory::Mask { "the mask of " } else { "" };
            format!(
                "{part}{} in line {}, cycle {cycle}, reads",
                quote_span(source, span),
                source.format_line(line)
            )
        }
        EvidenceSubject::Final => format!("{} ends as", new.format_location()),
    };
    format!("{subject} {new}, was {old} (in {})", new.cell.get_scope())
}

/// Formats the PEs, or the units of a shared memory, in which the value of `evidence` differs.
pub(super) fn format_evidence_units(evidence: &Evidence) -> String {
    format_pe_set(&evidence.pes, evidence.new.cell.memory.owner())
}

/// Lists up to `MAX_NAMED_OUTPUTS` outputs of `indexes`, followed by the number of the `total` that are
/// omitted.
fn format_outputs(comparison: &RunComparison, indexes: &[usize], total: usize) -> String {
    let outputs = indexes.iter().take(MAX_NAMED_OUTPUTS).map(|&index| &comparison.diff().outputs[index]);
    let names = outputs.map(|output| format_output(comparison, output)).join(", ");
    match total.saturating_sub(indexes.len().min(MAX_NAMED_OUTPUTS)) {
        0 => names,
        rest => format!("{names} and {rest} more"),
    }
}

pub(super) fn format_output(comparison: &RunComparison, output: &OutputDifference) -> String {
    match *output {
        OutputDifference::Element { ordinal, .. } => comparison
            .testcase()
            .expect("only a testcase has elements")
            .output()
            .get_element(ordinal)
            .format_label(),
        OutputDifference::Dump { line: Some(line), .. } => {
            format!("the `d get` of line {}", comparison.get_source(Version::New).format_line(line))
        }
        OutputDifference::Dump { old_line, line: None } => {
            let old_line = old_line.map(|line| comparison.get_source(Version::Old).format_line(line));
            format!("the `d get` of old line {}", old_line.unwrap_or_default())
        }
        OutputDifference::Memory(range) => format_word_range(range),
    }
}

/// Formats `range` in location syntax, such as `$r4..8`.
fn format_word_range(range: WordRange) -> String {
    let (cell, lanes) = range.locate_start(range.iter_owners().next().unwrap_or(Pe::new(0)));
    let is_addressed = range.memory.is_word_addressed() || range.is_shared();
    let first = cell.format_operand(if is_addressed { lanes } else { Lanes::ALL });
    match range.len {
        1 => first,
        _ if is_addressed => format!("{first}..{}", range.end()),
        _ => format!("{first} and following"),
    }
}

/// Formats one numbered line for each of the first `max_suspects` entries of `suspects`.
pub fn format_suspects(suspects: &[Suspect], source: &SourceText, max_suspects: usize) -> Vec<String> {
    let format_entry =
        |(number, suspect): (usize, &Suspect)| format!("{number:>2}. {}", format_suspect(suspect, source));
    match suspects {
        [] => vec!["no line is suspect".to_owned()],
        _ => (1..).zip(suspects).take(max_suspects).map(format_entry).collect(),
    }
}

/// Formats the line number of `suspect` and the reason why that line is suspected.
pub fn format_suspect(suspect: &Suspect, source: &SourceText) -> String {
    let code = quote_span(source, suspect.span);
    let evidence = match suspect.reason {
        SuspectReason::UnreadResult => format!("nothing reads the result of {code}"),
        SuspectReason::OverwrittenStore { line } => {
            format!(
                "line {} overwrites the result of {code} before anything reads it",
                source.format_line(line)
            )
        }
        SuspectReason::UnwrittenRead(word) => {
            format!("{code} reads {}, which nothing has written", format_word_range(word))
        }
        SuspectReason::BlockedStore(word) => {
            format!("the mask of {code} leaves {} unwritten", format_word_range(word))
        }
        SuspectReason::Irregular { line } => format!(
            "{code} departs from the pattern of similar lines, such as line {}",
            source.format_line(line)
        ),
        SuspectReason::FeedsMismatches { feeds_matches: false } => {
            format!("{code} feeds wrong outputs")
        }
        SuspectReason::FeedsMismatches { feeds_matches: true } => {
            format!("{code} feeds wrong and right outputs")
        }
    };
    let context =
        source.format_context(suspect.line).map(|context| format!(" ({context})")).unwrap_or_default();
    format!("line {}{context}: {evidence}", source.format_line(suspect.line))
}

fn quote_span(source: &SourceText, span: Span) -> String {
    let code = strip_comment(source.slice(span)).split_ascii_whitespace().join(" ");
    format!("`{}`", escape_controls(&truncate_for_message(&code)))
}

/// The code of `line`, and carets under `span` unless `span` covers all of the code.
fn quote_line(source: &SourceText, line: u32, span: Option<Span>) -> (String, Option<String>) {
    let to_printable = |text: &str| escape_controls(&text.replace('\t', " ")).into_owned();
    let text = source.line(line);
    let code = strip_comment(text).trim_ascii();
    if let Some((end, _)) = code.char_indices().nth(MAX_QUOTED_CHARS) {
        return (to_printable(&code[..end]) + "…", None);
    }
    let code_start = source.line_span(line).start + (text.len() - text.trim_ascii_start().len()) as u32;
    let marks = span
        .filter(|span| span.start >= code_start && ((span.end - span.start) as usize) < code.len())
        .map(|span| {
            let measure = |span| to_printable(source.slice(span)).width();
            " ".repeat(measure(Span { start: code_start, end: span.start })) + &"^".repeat(measure(span))
        });
    (to_printable(code), marks)
}
