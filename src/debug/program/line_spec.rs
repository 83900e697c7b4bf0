//! Parses and resolves line specifications: `12`, `b.vsm:12` or `gen.py:12`.

use crate::debug::error::{CommandError, CommandResult};
use crate::debug::program::debuggee::Debuggee;
use crate::debug::program::line_map::LineMap;
use crate::source::{SourceFile, SourcePart, SourceText};
use itertools::Itertools;
use std::fmt;
use std::num::ParseIntError;
use std::path::Path;
use std::str::FromStr;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LineSpec {
    /// The path of a program or a generator script. Leading directories may be omitted. `None` selects the
    /// program at the cursor.
    pub file: Option<String>,
    pub line: u32,
}

/// The result of resolving a [`LineSpec`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ResolvedLine {
    /// A line of the debuggee's source text.
    Program(u32),
    Generator(GeneratorLine),
}

/// A line of a generator, with the lines of the debuggee's source text that it generated.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GeneratorLine {
    pub file: String,
    pub line: u32,
    /// For each execution of the generator line, the line of its first statement, in ascending order.
    pub generated_lines: Vec<u32>,
}

impl LineSpec {
    /// If `self.file` is `None`, `cursor_line` selects the program. A `cursor_line` of `None` (the end of the
    /// run) selects the last program.
    pub fn resolve_line(&self, debuggee: &Debuggee, cursor_line: Option<u32>) -> CommandResult<ResolvedLine> {
        let source = &debuggee.source;
        let Some(file) = &self.file else {
            return self.resolve_in_part(source.find_part(cursor_line.unwrap_or(u32::MAX)));
        };
        if let Some(part) = source.parts().iter().find(|part| Path::new(&part.name).ends_with(file)) {
            return self.resolve_in_part(part);
        }
        let Some(origin_file) = find_origin_file(source, file) else {
            let part_names = source.parts().iter().map(|part| part.name.as_str());
            let known_files = source.origin_files().iter().map(SourceFile::name).chain(part_names);
            let known_files = known_files.unique().map(str::to_owned).collect();
            return Err(CommandError::UnknownFile { file: file.clone(), known_files });
        };
        // The text is cached now, so that the line can be tracked after the file has been edited.
        origin_file.load_text();
        let generator_line = GeneratorLine::find_at_or_after(debuggee, file, self.line);
        generator_line
            .map(ResolvedLine::Generator)
            .ok_or_else(|| CommandError::NoStatementAtLine(self.to_string()))
    }

    fn resolve_in_part(&self, part: &SourcePart) -> CommandResult<ResolvedLine> {
        let line_count = part.lines.len() as u32;
        if !(1..=line_count).contains(&self.line) {
            return Err(CommandError::LineOutOfRange { line: self.line, line_count });
        }
        Ok(ResolvedLine::Program(part.lines.start + self.line - 1))
    }
}

impl ResolvedLine {
    /// The lines of the debuggee's source text, in ascending order. There is at least one.
    pub fn get_lines(&self) -> &[u32] {
        match self {
            ResolvedLine::Program(line) => std::slice::from_ref(line),
            ResolvedLine::Generator(generator_line) => &generator_line.generated_lines,
        }
    }

    /// The first line after `cursor_line`, wrapping around to the first line.
    pub fn select_next_line(&self, cursor_line: Option<u32>) -> u32 {
        let lines = self.get_lines();
        let next = lines.iter().find(|&&line| cursor_line.is_some_and(|cursor_line| line > cursor_line));
        *next.unwrap_or(&lines[0])
    }
}

impl GeneratorLine {
    /// The first line of `file`, from `line` on, that generated a statement.
    fn find_at_or_after(debuggee: &Debuggee, file: &str, line: u32) -> Option<GeneratorLine> {
        let source = &debuggee.source;
        let origins =
            debuggee.program.statements().iter().filter_map(|statement| source.find_origin(statement.line));
        let in_file = origins.filter(|origin| origin.line >= line && origin.file.path().ends_with(file));
        let line = in_file.map(|origin| origin.line).min()?;
        let find_statement_line =
            |line| Some(debuggee.get_statement(debuggee.find_statement_at_line(line))?.line);
        let generated_lines =
            source.find_generated_lines(file, line).into_iter().filter_map(find_statement_line);
        let generated_lines: Vec<u32> = generated_lines.dedup().collect();
        (!generated_lines.is_empty()).then(|| GeneratorLine { file: file.to_owned(), line, generated_lines })
    }

    /// Maps `self.line` from `old` to `new` after the generator has been edited and rerun. `generated_lines`
    /// is empty if no line at or after the mapped line generates a statement.
    pub fn map_to_version(&self, old: &Debuggee, new: &Debuggee) -> GeneratorLine {
        let [old_text, new_text] = [old, new]
            .map(|debuggee| find_origin_file(&debuggee.source, &self.file).and_then(SourceFile::load_text));
        let line_map =
            old_text.zip(new_text).map(|(old_text, new_text)| LineMap::from_versions(old_text, new_text));
        let line = line_map.unwrap_or_default().map_line(self.line);
        GeneratorLine::find_at_or_after(new, &self.file, line).unwrap_or_else(|| GeneratorLine {
            file: self.file.clone(),
            line,
            generated_lines: Vec::new(),
        })
    }
}

fn find_origin_file<'a>(source: &'a SourceText, file: &str) -> Option<&'a SourceFile> {
    source.origin_files().iter().find(|origin_file| origin_file.path().ends_with(file))
}

impl FromStr for LineSpec {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<LineSpec, ParseIntError> {
        let (file, line) = text.rsplit_once(':').unwrap_or(("", text));
        let file = file.trim_matches('"');
        Ok(LineSpec { file: (!file.is_empty()).then(|| file.to_owned()), line: line.parse()? })
    }
}

impl fmt::Display for LineSpec {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match &self.file {
            Some(file) => write!(formatter, "{file}:{}", self.line),
            None => write!(formatter, "{}", self.line),
        }
    }
}
