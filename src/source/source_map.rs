//! Maps the lines of a program to the lines of the generator or compiler input that they came from.

use super::directive_comment::DirectiveComment;
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceMap {
    files: Vec<PathBuf>,
    /// The line mappings, sorted by `Mapping::lines` and disjoint.
    mappings: Vec<Mapping>,
}

/// Consecutive program lines that have one origin.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mapping {
    pub lines: Range<u32>,
    /// An index into [`SourceMap::files`].
    pub file_index: usize,
    pub origin_line: u32,
    /// False if these lines begin a new execution of the origin line, such as a loop iteration.
    pub is_continuation: bool,
}

#[derive(Default)]
pub struct SourceMapBuilder {
    map: SourceMap,
    file_indices: FxHashMap<PathBuf, usize>,
}

/// The arguments of a `#@loc` comment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LocDirective<'a> {
    Origin { file: &'a str, line: u32 },
    End,
}

impl SourceMap {
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    pub fn mappings(&self) -> &[Mapping] {
        &self.mappings
    }

    pub fn find_mapping(&self, line: u32) -> Option<&Mapping> {
        let index = self.mappings.partition_point(|mapping| mapping.lines.end <= line);
        self.mappings.get(index).filter(|mapping| mapping.lines.contains(&line))
    }
}

impl SourceMapBuilder {
    /// Adds `path` unless it is already present, and returns its index.
    pub fn add_file(&mut self, path: &Path) -> usize {
        if let Some(&index) = self.file_indices.get(path) {
            return index;
        }
        self.map.files.push(path.to_owned());
        self.file_indices.insert(path.to_owned(), self.map.files.len() - 1);
        self.map.files.len() - 1
    }

    /// Maps the program `lines` to one origin line. `lines` must not overlap a range added earlier.
    pub fn add_lines(
        &mut self,
        lines: Range<u32>,
        file_index: usize,
        origin_line: u32,
        is_continuation: bool,
    ) {
        if !lines.is_empty() {
            self.map.mappings.push(Mapping { lines, file_index, origin_line, is_continuation });
        }
    }

    /// Adds the mappings of `other` that `is_included` selects, with `line_offset` added to their lines.
    pub fn add_map(&mut self, other: &SourceMap, line_offset: u32, is_included: impl Fn(&Mapping) -> bool) {
        let file_indices: Vec<usize> = other.files.iter().map(|path| self.add_file(path)).collect();
        for mapping in other.mappings.iter().filter(|mapping| is_included(mapping)) {
            let lines = mapping.lines.start + line_offset..mapping.lines.end + line_offset;
            self.add_lines(
                lines,
                file_indices[mapping.file_index],
                mapping.origin_line,
                mapping.is_continuation,
            );
        }
    }

    /// Adds the `#@loc` comments of one file, whose last line precedes `end_line`. A trailing comment applies
    /// to its line only. A standalone comment applies up to the next standalone `#@loc`.
    pub fn add_loc_comments<'a>(
        &mut self,
        comments: impl Iterator<Item = DirectiveComment<'a>>,
        end_line: u32,
    ) {
        let mut open: Option<Mapping> = None;
        for comment in comments.filter(|comment| comment.keyword == "loc") {
            let interrupted = open.take();
            self.close_mapping(interrupted.clone(), comment.line);
            let mapping = match LocDirective::parse(comment.arguments) {
                Some(LocDirective::Origin { file, line }) => Some(Mapping {
                    lines: comment.line..end_line,
                    file_index: self.add_file(Path::new(file)),
                    origin_line: line,
                    is_continuation: false,
                }),
                Some(LocDirective::End) | None => None,
            };
            if comment.is_trailing {
                self.close_mapping(mapping, comment.line + 1);
                let lines = comment.line + 1..end_line;
                open = interrupted.map(|mapping| Mapping { lines, is_continuation: true, ..mapping });
            } else {
                open = mapping;
            }
        }
        self.close_mapping(open, end_line);
    }

    pub fn build(mut self) -> SourceMap {
        self.map.mappings.sort_by_key(|mapping| mapping.lines.start);
        self.map
    }

    fn close_mapping(&mut self, mapping: Option<Mapping>, end_line: u32) {
        if let Some(Mapping { lines, file_index, origin_line, is_continuation }) = mapping {
            self.add_lines(lines.start..end_line, file_index, origin_line, is_continuation);
        }
    }
}

impl<'a> LocDirective<'a> {
    /// Parses `FILE:LINE`, `FILE:LINE:COLUMN` or `end`. The column is ignored.
    pub fn parse(arguments: &'a str) -> Option<LocDirective<'a>> {
        if arguments == "end" {
            return Some(LocDirective::End);
        }
        let split_number = |text: &'a str| {
            let (before, number) = text.rsplit_once(':')?;
            Some((before, number.parse::<u32>().ok()?))
        };
        let (before, last_number) = split_number(arguments)?;
        let (file, line) = split_number(before).unwrap_or((before, last_number));
        (line > 0 && !file.is_empty()).then_some(LocDirective::Origin { file, line })
    }
}
