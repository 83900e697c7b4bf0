//! The text of a program or testcase, with its line table and the origins and regions from its directives.

use super::directive_comment::DirectiveComment;
use super::lines::{split_lines, strip_comment};
use super::message::escape_controls;
use super::region::{RegionError, RegionTree, SourceRegion};
use super::source_map::{SourceMap, SourceMapBuilder};
use super::span::{Span, locate_slice};
use itertools::Itertools;
use memchr::memmem;
use std::borrow::Cow;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::{fmt, fs};

/// A named text, split into lines.
#[derive(Clone, Debug)]
pub struct SourceText {
    name: String,
    text: String,
    lines: Vec<Span>,
    /// One part for each concatenated file; never empty.
    parts: Vec<SourcePart>,
    /// The source map traced during a generator run. `#@loc` comments take precedence over it.
    traced_map: SourceMap,
    origins: OnceLock<(SourceMap, Vec<SourceFile>)>,
    region_tree: OnceLock<RegionTree>,
}

/// The lines of a [`SourceText`] that come from one file. Concatenated programs have one part each.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourcePart {
    /// The file's display name, with control characters escaped.
    pub name: String,
    pub lines: Range<u32>,
    /// The file that was passed to the generator, if these lines are its output.
    pub generator_script: Option<PathBuf>,
}

/// A line of a [`SourcePart`], numbered as in that file. It displays as `a.vsm:3`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FileLine<'a> {
    pub name: &'a str,
    pub line: u32,
}

/// A generator or compiler input that a source map names.
#[derive(Clone, Debug)]
pub struct SourceFile {
    name: String,
    path: PathBuf,
    text: OnceLock<Option<SourceText>>,
}

/// The line of a generator or compiler input that produced a program line. It displays as `gen.py:12`.
#[derive(Clone, Copy, Debug)]
pub struct Origin<'a> {
    pub file: &'a SourceFile,
    pub line: u32,
}

/// An I/O error or an exceeded size limit while reading a source file.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {}: {cause}", escape_controls(name))]
pub struct TextError {
    name: String,
    cause: io::Error,
}

impl SourceText {
    /// The maximum size of a program or testcase, in bytes.
    pub const MAX_BYTES: usize = 256 << 20;
    /// The maximum number of lines, including empty lines.
    pub const MAX_LINES: usize = 1 << 24;

    /// Creates a source text from `text`. `name` identifies the text in messages.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> SourceText {
        let (name, text) = (escape_controls(&name.into()).into_owned(), text.into());
        let lines: Vec<Span> =
            split_lines(&text).take(Self::MAX_LINES + 1).map(|line| locate_slice(&text, line)).collect();
        let part =
            SourcePart { name: name.clone(), lines: 1..lines.len() as u32 + 1, generator_script: None };
        SourceText {
            name,
            text,
            lines,
            parts: vec![part],
            traced_map: SourceMap::default(),
            origins: OnceLock::new(),
            region_tree: OnceLock::new(),
        }
    }

    /// Decodes UTF-8, or UTF-16 with a byte order mark. Undecodable bytes, which are valid only in comments,
    /// become U+FFFD.
    pub fn decode(name: &str, bytes: &[u8]) -> Result<SourceText, TextError> {
        SourceText::new(name, encoding_rs::UTF_8.decode(bytes).0).check_line_count()
    }

    /// Reads and decodes the file at `path`. A `path` of `-` means standard input.
    pub fn read(path: &Path) -> Result<SourceText, TextError> {
        let (name, bytes) = (SourceText::get_display_name(path), SourceText::read_bytes(path)?);
        // UTF-8 without a byte order mark reuses `bytes`, which halves the peak memory for a large testcase.
        match String::from_utf8(bytes) {
            Ok(text) if !text.starts_with('\u{feff}') => SourceText::new(name, text).check_line_count(),
            Ok(text) => SourceText::decode(&name, text.as_bytes()),
            Err(error) => SourceText::decode(&name, error.as_bytes()),
        }
    }

    /// The name that messages use for `path`.
    #[doc(hidden)]
    pub fn get_display_name(path: &Path) -> String {
        if path == Path::new("-") { "<stdin>".to_owned() } else { path.display().to_string() }
    }

    /// Reads at most `SourceText::MAX_BYTES` from `path`. A `path` of `-` means standard input.
    #[doc(hidden)]
    pub fn read_bytes(path: &Path) -> Result<Vec<u8>, TextError> {
        let name = SourceText::get_display_name(path);
        let (mut bytes, limit) = (Vec::new(), Self::MAX_BYTES as u64 + 1);
        let result = if path == Path::new("-") {
            io::stdin().lock().take(limit).read_to_end(&mut bytes)
        } else {
            fs::File::open(path).and_then(|file| {
                bytes.reserve(file.metadata()?.len().min(limit) as usize);
                file.take(limit).read_to_end(&mut bytes)
            })
        };
        match result {
            Err(cause) => Err(TextError { name, cause }),
            Ok(size) if size > Self::MAX_BYTES => Err(TextError::from_byte_limit(&name)),
            Ok(_) => Ok(bytes),
        }
    }

    /// Concatenates programs that run in sequence. Each keeps its name and line numbers as a [`SourcePart`].
    #[doc(hidden)]
    pub fn concatenate_sources(sources: Vec<SourceText>) -> Result<SourceText, TextError> {
        let sources = match sources.into_iter().exactly_one() {
            Ok(only) => return Ok(only),
            Err(several) => several.collect_vec(),
        };
        let name = sources.iter().map(SourceText::name).join(" + ");
        if sources.iter().map(|source| source.text.len() + 1).sum::<usize>() > Self::MAX_BYTES {
            return Err(TextError::from_byte_limit(&name));
        }
        let (mut text, mut parts, mut traced_map) = (String::new(), Vec::new(), SourceMapBuilder::default());
        let mut line_offset = 0;
        for source in &sources {
            text += &source.text;
            // A final CR would otherwise pair with an LF that starts the next text.
            if !text.is_empty() && !text.ends_with('\n') {
                text.push('\n');
            }
            traced_map.add_map(&source.traced_map, line_offset, |_| true);
            for part in &source.parts {
                let lines = part.lines.start + line_offset..part.lines.end + line_offset;
                parts.push(SourcePart { lines, ..part.clone() });
            }
            line_offset += source.line_count();
        }
        let mut joined = SourceText::new(name, text).check_line_count()?;
        joined.traced_map = traced_map.build();
        if !parts.is_empty() {
            joined.parts = parts;
        }
        Ok(joined)
    }

    /// Marks the text as the output of the generator `script`.
    pub(super) fn into_generated(mut self, script: &Path, traced_map: SourceMap) -> SourceText {
        self.parts[0].generator_script = Some(script.to_owned());
        SourceText { traced_map, origins: OnceLock::new(), ..self }
    }

    fn check_line_count(self) -> Result<SourceText, TextError> {
        if self.lines.len() > Self::MAX_LINES {
            return Err(TextError::from_exceeded_limit(&self.name, &format!("{} lines", Self::MAX_LINES)));
        }
        Ok(self)
    }

    /// Returns the display name of the text, with control characters escaped.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    #[doc(hidden)]
    pub fn slice(&self, span: Span) -> &str {
        self.text.get(span.to_range()).unwrap_or_default()
    }

    pub fn line_count(&self) -> u32 {
        self.lines.len() as u32
    }

    /// Returns the text of the 1-based `line` without its line ending, or "" past the end of the file.
    pub fn line(&self, line: u32) -> &str {
        self.slice(self.line_span(line))
    }

    #[doc(hidden)]
    pub fn line_span(&self, line: u32) -> Span {
        let end = self.text.len();
        self.lines.get((line as usize).wrapping_sub(1)).copied().unwrap_or((end..end).into())
    }

    /// The line that contains the byte at `offset`.
    #[doc(hidden)]
    pub fn find_line(&self, offset: u32) -> u32 {
        self.lines.partition_point(|line| line.start <= offset).max(1) as u32
    }

    /// Returns the 1-based column, in characters, of the byte at `offset`.
    #[doc(hidden)]
    pub fn find_column(&self, offset: u32) -> usize {
        let start = self.line_span(self.find_line(offset)).start;
        self.slice(Span { start, end: offset }).chars().count() + 1
    }
}

/// Queries of source parts, line origins and `#@clock` regions.
#[doc(hidden)]
impl SourceText {
    pub fn parts(&self) -> &[SourcePart] {
        &self.parts
    }

    /// Returns the `SourcePart` that contains `line`, or the last part if `line` is past the end.
    pub fn find_part(&self, line: u32) -> &SourcePart {
        let index = self.parts.partition_point(|part| part.lines.end <= line);
        &self.parts[index.min(self.parts.len() - 1)]
    }

    pub fn locate_line(&self, line: u32) -> FileLine<'_> {
        let part = self.find_part(line);
        FileLine { name: &part.name, line: line + 1 - part.lines.start }
    }

    /// Formats `line` as `12`, or as `b.vsm:12` if there are several parts.
    pub fn format_line(&self, line: u32) -> String {
        if self.parts.len() == 1 { line.to_string() } else { self.locate_line(line).to_string() }
    }

    /// Whether any part is the output of a generator, in which case edits must not be written to the file.
    pub fn is_generated(&self) -> bool {
        self.parts.iter().any(|part| part.generator_script.is_some())
    }

    /// The directive comments within `lines`, in order.
    pub fn iter_directive_comments(&self, lines: Range<u32>) -> impl Iterator<Item = DirectiveComment<'_>> {
        let (start, end) = (self.line_span(lines.start).start, self.line_span(lines.end).start);
        let offsets = memmem::find_iter(self.slice(Span { start, end }).as_bytes(), b"#@");
        let lines = offsets.map(move |offset| self.find_line(start + offset as u32)).dedup();
        lines.filter_map(|line| DirectiveComment::parse(self.line(line), line, self.line_span(line).start))
    }

    pub fn find_origin(&self, line: u32) -> Option<Origin<'_>> {
        let (map, files) = self.get_origins();
        let mapping = map.find_mapping(line)?;
        Some(Origin { file: &files[mapping.file_index], line: mapping.origin_line })
    }

    /// The files that are the origin of at least one line.
    pub fn origin_files(&self) -> &[SourceFile] {
        &self.get_origins().1
    }

    /// Returns the first non-empty program line generated by each execution of `line` in `file`, in ascending
    /// order. `file` may omit leading directories. If `file` names a `SourcePart`, the result includes the
    /// program line that corresponds to `line` of that part.
    pub fn find_generated_lines(&self, file: &str, line: u32) -> Vec<u32> {
        let (map, _) = self.get_origins();
        let is_named: Vec<bool> = map.files().iter().map(|path| is_named_by(path, file)).collect();
        let executions = map.mappings().iter().filter(|mapping| {
            is_named[mapping.file_index] && mapping.origin_line == line && !mapping.is_continuation
        });
        let generated = executions.filter_map(|mapping| {
            mapping.lines.clone().find(|&line| !strip_comment(self.line(line)).is_empty())
        });
        let named_parts = self.parts.iter().filter(|part| is_named_by(Path::new(&part.name), file));
        let part_lines =
            named_parts.filter_map(|part| part.lines.clone().nth((line as usize).checked_sub(1)?));
        generated.chain(part_lines).sorted_unstable().dedup().collect()
    }

    /// The `#@clock` regions, sorted by opening line, so each region precedes its nested regions.
    pub fn regions(&self) -> &[SourceRegion] {
        &self.get_region_tree().regions
    }

    /// The line of each `#@clock` comment that is malformed or unbalanced.
    pub fn region_errors(&self) -> &[(u32, RegionError)] {
        &self.get_region_tree().errors
    }

    /// The innermost region that contains `line`.
    pub fn find_region(&self, line: u32) -> Option<&SourceRegion> {
        self.get_region_tree().iter_enclosing(line).next()
    }

    /// The regions that contain `line`, outermost first, as in `load > spread`.
    pub fn format_region_path(&self, line: u32) -> Option<String> {
        let regions = self.get_region_tree().iter_enclosing(line).collect_vec();
        (!regions.is_empty()).then(|| regions.iter().rev().map(|region| &region.name).join(" > "))
    }

    /// The origin and the regions of `line`, as in `gen.py:12, in load > spread`.
    pub fn format_context(&self, line: u32) -> Option<String> {
        match (self.find_origin(line), self.format_region_path(line)) {
            (Some(origin), Some(path)) => Some(format!("{origin}, in {path}")),
            (Some(origin), None) => Some(origin.to_string()),
            (None, path) => path.map(|path| format!("in {path}")),
        }
    }

    fn get_region_tree(&self) -> &RegionTree {
        self.region_tree.get_or_init(|| {
            let mut tree = RegionTree::default();
            for SourcePart { lines, .. } in &self.parts {
                tree.add_clock_comments(self.iter_directive_comments(lines.clone()), lines.end - 1);
            }
            tree
        })
    }

    fn get_origins(&self) -> &(SourceMap, Vec<SourceFile>) {
        self.origins.get_or_init(|| {
            let mut declared = SourceMapBuilder::default();
            for SourcePart { lines, .. } in &self.parts {
                declared.add_loc_comments(self.iter_directive_comments(lines.clone()), lines.end);
            }
            let declared = declared.build();
            let mut merged = SourceMapBuilder::default();
            merged.add_map(&declared, 0, |_| true);
            merged.add_map(&self.traced_map, 0, |traced| declared.find_mapping(traced.lines.start).is_none());
            let map = merged.build();
            let files = map.files().iter().map(|path| self.resolve_source_file(path)).collect();
            (map, files)
        })
    }

    /// Resolves a relative `path` against the program's directory if the file exists there, and otherwise
    /// against the working directory.
    fn resolve_source_file(&self, path: &Path) -> SourceFile {
        let is_traced = self.traced_map.files().iter().any(|traced| traced == path);
        let mut beside_parts = self.parts.iter().filter(|_| !is_traced).filter_map(|part| {
            Some(part.generator_script.as_deref().unwrap_or(Path::new(&part.name)).parent()?.join(path))
        });
        let resolved = beside_parts.find(|candidate| candidate.is_file());
        SourceFile {
            name: escape_controls(&path.to_string_lossy()).into_owned(),
            path: resolved.unwrap_or_else(|| path.to_owned()),
            text: OnceLock::new(),
        }
    }
}

fn is_named_by(path: &Path, name: &str) -> bool {
    let name = Path::new(name);
    let name = name.strip_prefix(".").unwrap_or(name);
    name.file_name().is_some() && path.ends_with(name)
}

impl Default for SourceText {
    fn default() -> SourceText {
        SourceText::new("", "")
    }
}

impl PartialEq for SourceText {
    fn eq(&self, other: &SourceText) -> bool {
        (&self.text, &self.parts, &self.traced_map) == (&other.text, &other.parts, &other.traced_map)
    }
}

impl Eq for SourceText {}

impl SourceFile {
    /// Returns the file's display name, with control characters escaped.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Reads the file on the first call. `None` unless it is a readable regular file.
    pub fn load_text(&self) -> Option<&SourceText> {
        // The prefix `./` prevents a file named `-` from being read as standard input.
        let read = || self.path.is_file().then(|| SourceText::read(&Path::new(".").join(&self.path)).ok())?;
        self.text.get_or_init(read).as_ref()
    }
}

impl<'a> Origin<'a> {
    /// Returns the text of the line with control characters escaped, or `None` if the file is unreadable or
    /// has fewer lines.
    pub fn load_line(self) -> Option<Cow<'a, str>> {
        let text = self.file.load_text().filter(|text| self.line <= text.line_count())?;
        Some(escape_controls(text.line(self.line)))
    }
}

impl fmt::Display for Origin<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.file.name, self.line)
    }
}

impl fmt::Display for FileLine<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.name, self.line)
    }
}

impl TextError {
    fn from_byte_limit(name: &str) -> TextError {
        TextError::from_exceeded_limit(name, &format!("{} MiB", SourceText::MAX_BYTES >> 20))
    }

    fn from_exceeded_limit(name: &str, limit: &str) -> TextError {
        let message = format!("it is larger than the limit of {limit}");
        TextError { name: name.to_owned(), cause: io::Error::new(io::ErrorKind::FileTooLarge, message) }
    }
}
