//! Groups the diagnostics that one generator line repeats in each loop iteration.

use super::diagnostic::Diagnostic;
use super::lines::strip_comment;
use super::text::SourceText;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use std::borrow::Cow;

/// The maximum number of program lines in the note of a group.
const MAX_LISTED_LINES: usize = 5;

/// Diagnostics with the same rule and severity, whose labeled lines have the same origins and the same text
/// apart from digits. The text is compared because one generator line may print a whole program.
#[derive(Clone, Debug)]
pub struct DiagnosticGroup<'a> {
    pub first: &'a Diagnostic,
    /// The program line of each member, `first` included.
    pub lines: Vec<u32>,
}

/// The groups, in the order of their first members. A diagnostic without an origin is a group of one.
pub fn group_by_origin<'a>(
    diagnostics: impl IntoIterator<Item = &'a Diagnostic>,
    source: &SourceText,
) -> Vec<DiagnosticGroup<'a>> {
    let find_origin_key = |line| {
        let origin = source.find_origin(line)?;
        let without_digits =
            strip_comment(source.line(line)).replace(|character: char| character.is_ascii_digit(), "");
        Some((origin.file.name(), origin.line, without_digits))
    };
    let mut groups: Vec<DiagnosticGroup> = Vec::new();
    let mut group_indices = FxHashMap::default();
    for diagnostic in diagnostics {
        let mut index = groups.len();
        if let Some(origin) = find_origin_key(diagnostic.line) {
            let related_lines = diagnostic.related.iter().map(|label| source.find_line(label.span.start));
            let related_origins: Vec<_> = related_lines.map(find_origin_key).collect();
            let key = (diagnostic.severity, diagnostic.rule, origin, related_origins);
            index = *group_indices.entry(key).or_insert(index);
        }
        match groups.get_mut(index) {
            Some(group) => group.lines.push(diagnostic.line),
            None => groups.push(DiagnosticGroup { first: diagnostic, lines: vec![diagnostic.line] }),
        }
    }
    groups
}

impl<'a> DiagnosticGroup<'a> {
    pub fn count_members(&self) -> usize {
        self.lines.len()
    }

    /// Returns the first member. For a group of several, appends the count to the message and adds a note
    /// with the line numbers.
    pub fn to_diagnostic(&self) -> Cow<'a, Diagnostic> {
        if self.count_members() == 1 {
            return Cow::Borrowed(self.first);
        }
        let mut diagnostic = self.first.clone();
        diagnostic.message += &format!(" ({} times)", self.count_members());
        let mut lines = self.lines.iter().dedup();
        let line_list = lines.by_ref().take(MAX_LISTED_LINES).join(", ");
        let ellipsis = if lines.next().is_some() { ", …" } else { "" };
        diagnostic.notes.push(format!("the same source line causes this at lines {line_list}{ellipsis}"));
        Cow::Owned(diagnostic)
    }
}
