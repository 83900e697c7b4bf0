//! Renders a diagnostic with its source lines, and with the generator lines that produced them.

use crate::source::{Diagnostic, Edit, Label, Origin, Severity, SourceText, Span, escape_controls};
use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Patch, Renderer, Snippet};
use itertools::Itertools;
use std::ops::Range;

/// Maximum size of a quoted excerpt. Rendering a longer one is slow, and the result is unreadable.
const MAX_EXCERPT_BYTES: u32 = 1 << 14;

/// Formats `diagnostic` with excerpts of `source`. The text has ANSI colors, which `anstream` removes when
/// the output is not a terminal.
pub fn render(diagnostic: &Diagnostic, source: &SourceText) -> String {
    let mut groups = vec![build_main_group(diagnostic, source)];
    groups.extend(build_origin_groups(diagnostic, source));
    for fix in &diagnostic.fixes {
        let patched = Excerpt::from_spans(source, fix.edits.iter().map(|edit| edit.span)).map(|excerpt| {
            let to_patch = |edit: &Edit| Patch::new(excerpt.map_span(edit.span), edit.replacement.clone());
            excerpt.to_snippet().patches(fix.edits.iter().map(to_patch))
        });
        groups.push(Level::HELP.secondary_title(escape_controls(&fix.title)).elements(patched));
    }
    Renderer::styled().render(&groups)
}

fn iter_labels(diagnostic: &Diagnostic) -> impl Iterator<Item = &Label> {
    std::iter::once(&diagnostic.primary).chain(&diagnostic.related)
}

fn build_main_group<'a>(diagnostic: &'a Diagnostic, source: &'a SourceText) -> Group<'a> {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let annotate = |excerpt: &Excerpt, label: &'a Label| -> Annotation<'a> {
        let is_primary = std::ptr::eq(label, &diagnostic.primary);
        let kind = if is_primary { AnnotationKind::Primary } else { AnnotationKind::Context };
        kind.span(excerpt.map_span(label.span))
            .label((!label.text.is_empty()).then(|| escape_controls(&label.text)))
    };
    let snippets: Vec<_> = match Excerpt::from_spans(source, iter_labels(diagnostic).map(|label| label.span))
    {
        Some(excerpt) => {
            vec![
                excerpt
                    .to_snippet()
                    .annotations(iter_labels(diagnostic).map(|label| annotate(&excerpt, label))),
            ]
        }
        None => iter_labels(diagnostic)
            .filter_map(|label| {
                let excerpt = Excerpt::from_spans(source, [label.span])?;
                Some(excerpt.to_snippet().annotation(annotate(&excerpt, label)))
            })
            .collect(),
    };
    let mut title = escape_controls(&diagnostic.message).into_owned();
    if snippets.is_empty() {
        title += &format!(" ({})", source.locate_line(diagnostic.line));
    }
    let diagram = (!diagnostic.diagram.is_empty())
        .then(|| Level::NOTE.no_name().message(diagnostic.diagram.join("\n")));
    let notes = diagnostic.notes.iter().map(|note| Level::NOTE.message(escape_controls(note)));
    level
        .primary_title(title)
        .id(diagnostic.rule.as_str())
        .elements(snippets)
        .elements(diagram)
        .elements(notes)
}

/// One note for each distinct origin of the labeled lines, with the origin's line if its file is readable.
fn build_origin_groups<'a>(diagnostic: &Diagnostic, source: &'a SourceText) -> Vec<Group<'a>> {
    let lines = iter_labels(diagnostic).map(|label| source.find_line(label.span.start));
    let origins = lines.filter_map(|line| Some((line, source.find_origin(line)?)));
    let build_group = |(line, origin): (u32, Origin<'a>)| {
        let title = format!("line {} comes from {origin}", source.format_line(line));
        let text = origin.load_line().filter(|text| text.len() <= MAX_EXCERPT_BYTES as usize);
        let snippet = text.map(|text| {
            let code = text.len() - text.trim_start().len()..text.len();
            let snippet = Snippet::source(text).line_start(origin.line as usize).path(origin.file.name());
            snippet.annotation(AnnotationKind::Context.span(code))
        });
        Level::NOTE.secondary_title(title).elements(snippet)
    };
    origins.unique_by(|(_, origin)| (origin.file.name(), origin.line)).map(build_group).collect()
}

/// Whole lines of one part of the source, with control characters escaped.
struct Excerpt<'a> {
    source: &'a SourceText,
    lines: Range<u32>,
}

impl<'a> Excerpt<'a> {
    /// Creates the excerpt that covers `spans`. `None` if they are absent, too far apart or in different
    /// files.
    fn from_spans(source: &'a SourceText, spans: impl IntoIterator<Item = Span>) -> Option<Excerpt<'a>> {
        let (start, end) =
            spans.into_iter().flat_map(|span| [span.start, span.end]).minmax().into_option()?;
        let (first, last) = (source.find_line(start), source.find_line(end));
        let size = source.line_span(last).end - source.line_span(first).start;
        let is_quotable = size <= MAX_EXCERPT_BYTES && source.find_part(first) == source.find_part(last);
        is_quotable.then_some(Excerpt { source, lines: first..last + 1 })
    }

    fn to_snippet<T: Clone>(&self) -> Snippet<'a, T> {
        let text = self.lines.clone().map(|line| escape_controls(self.source.line(line))).join("\n");
        let first = self.source.locate_line(self.lines.start);
        Snippet::source(text).line_start(first.line as usize).path(first.name)
    }

    fn map_span(&self, span: Span) -> Range<usize> {
        self.map_offset(span.start)..self.map_offset(span.end)
    }

    /// Converts the byte `offset` in the source to a byte offset in the escaped text of the snippet.
    fn map_offset(&self, offset: u32) -> usize {
        let line = self.source.find_line(offset);
        let span = self.source.line_span(line);
        let preceding_bytes: usize =
            (self.lines.start..line).map(|line| escape_controls(self.source.line(line)).len() + 1).sum();
        preceding_bytes + escape_controls(self.source.slice(Span { end: offset.min(span.end), ..span })).len()
    }
}
