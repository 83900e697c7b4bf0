//! Builds a [`Debuggee`] from the input files, at startup and on each reload.

use crate::debug::program::debuggee::{Debuggee, RunInputs};
use crate::debug::program::error::LoadError;
use crate::debug::program::line_map::LineMap;
use crate::debug::program::patch::Patch;
use crate::debug::program::source_files::{FileMetadata, FileVersion, SourceFiles};
use crate::debug::replay::cancellation::CancellationToken;
use crate::isa::{StatementKind, Tag};
use crate::judge::Testcase;
use crate::sim::Host;
use crate::source::SourceText;
use crate::syntax::{ParseOutput, parse_source_text};
use std::path::PathBuf;
use std::sync::Arc;

/// Maximum number of syntax errors that a failed reload reports.
const MAX_REPORTED_ERRORS: usize = 20;

/// The files of a session, and their state at the last attempt to read them.
#[derive(Clone)]
pub struct Loader {
    files: SourceFiles,
    metadata: FileMetadata,
    stale_reason: Option<LoadError>,
    testcase_error: Option<LoadError>,
    /// The last testcase that was read. Reusing it lets a new run share checkpoints with the previous one.
    cached_testcase: Option<(FileVersion, Arc<Testcase>)>,
    /// The most recently loaded `Host`, with the `FileVersion` of each of its files.
    cached_host: Option<(Vec<FileVersion>, Arc<Host>)>,
}

impl Loader {
    /// Reads `files`. `source` and `inputs.testcase` are the fallbacks if `files` has no corresponding path.
    pub fn load(
        files: SourceFiles,
        source: Option<SourceText>,
        mut inputs: RunInputs,
    ) -> Result<(Loader, Debuggee), LoadError> {
        let metadata = files.read_metadata();
        let mut loader = Loader {
            files,
            metadata,
            stale_reason: None,
            testcase_error: None,
            cached_testcase: None,
            cached_host: None,
        };
        let source = loader.files.read_program(&CancellationToken::default())?.or(source);
        let source = source.ok_or(LoadError::NoProgram)?;
        inputs.testcase = match loader.read_testcase(inputs.testcase) {
            Err(_) if Testcase::is_marked(&source) => {
                return Err(LoadError::SwappedArguments { file: source.name().to_owned() });
            }
            result => result?,
        };
        inputs.host = loader.read_host()?;
        Ok((loader, Debuggee::new(Arc::new(source), inputs)))
    }

    pub fn files(&self) -> &SourceFiles {
        &self.files
    }

    /// The error of the last reload, if it failed and the run is therefore stale.
    pub fn stale_reason(&self) -> Option<&LoadError> {
        self.stale_reason.as_ref()
    }

    pub fn set_stale_reason(&mut self, reason: Option<LoadError>) {
        self.stale_reason = reason;
    }

    /// The error of loading the implicit testcase, which was found next to the program.
    pub fn testcase_error(&self) -> Option<&LoadError> {
        self.testcase_error.as_ref()
    }

    /// Whether a file has been modified since it was last read.
    pub fn is_outdated(&self) -> bool {
        self.files.read_metadata() != self.metadata
    }

    /// Reloads the input files. The patches of `current` are remapped to the new line numbers.
    pub fn reload(
        &mut self,
        current: &Debuggee,
        cancellation: &CancellationToken,
    ) -> Result<(Debuggee, LineMap), LoadError> {
        self.metadata = self.files.read_metadata();
        let source =
            self.files.read_program(cancellation)?.map_or_else(|| Arc::clone(&current.source), Arc::new);
        let parsed = parse_source_text(&source);
        validate_reloaded_source(current, &source, &parsed)?;
        let mut inputs = current.clone_inputs();
        inputs.testcase = self.read_testcase(inputs.testcase)?;
        inputs.host = self.read_host()?;
        Ok(build_next_version(current, source, parsed, inputs))
    }

    /// Appends `path` to the program list. Takes effect at the next `reload`.
    pub fn append_program(&mut self, path: PathBuf) {
        self.files.programs.push(path);
    }

    /// Makes the host raise `tag`, from the next [`reload`](Self::reload) on.
    pub fn add_host_tag(&mut self, tag: Tag) {
        self.files.host.raised_tags.push(tag);
        self.cached_host = None;
    }

    fn read_host(&mut self) -> Result<Arc<Host>, LoadError> {
        if let Some((versions, host)) = &self.cached_host
            && *versions == self.metadata.loads
        {
            return Ok(Arc::clone(host));
        }
        let host = Arc::new(self.files.host.read_files()?);
        self.cached_host = Some((self.metadata.loads.clone(), Arc::clone(&host)));
        Ok(host)
    }

    /// Loads the testcase. An error in an implicit testcase is stored in `testcase_error` instead of
    /// returned.
    fn read_testcase(&mut self, current: Option<Arc<Testcase>>) -> Result<Option<Arc<Testcase>>, LoadError> {
        self.testcase_error = None;
        let version = self.metadata.testcase;
        if let Some((cached_version, testcase)) = &self.cached_testcase
            && *cached_version == version
        {
            return Ok(Some(Arc::clone(testcase)));
        }
        match self.files.read_testcase() {
            Ok(testcase) => {
                self.cached_testcase = testcase.clone().map(|testcase| (version, testcase));
                Ok(testcase.or(current))
            }
            Err(error) if self.files.is_testcase_implicit && current.is_none() => {
                self.testcase_error = Some(error);
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }
}

/// The debuggee for a new version of the program, and the mapping of the old lines to the new.
pub fn build_next_version(
    current: &Debuggee,
    source: Arc<SourceText>,
    parsed: ParseOutput,
    inputs: RunInputs,
) -> (Debuggee, LineMap) {
    let line_map = LineMap::from_versions(&current.source, &source);
    let move_patch = |patch: &Patch| Patch { line: line_map.map_line(patch.line), ..patch.clone() };
    let patches = current.patches.iter().map(move_patch).collect();
    (Debuggee::from_parsed(source, parsed, inputs, patches), line_map)
}

/// Fails if `source` has become empty or has gained syntax errors, which usually indicates a partially
/// written file.
fn validate_reloaded_source(
    current: &Debuggee,
    source: &SourceText,
    parsed: &ParseOutput,
) -> Result<(), LoadError> {
    let file = source.name().to_owned();
    let current_statements = current.program.statements();
    if parsed.program.statements().is_empty() && !current_statements.is_empty() {
        return Err(LoadError::EmptyProgram { file });
    }
    let errors = parsed.diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
    let errors: Vec<_> = errors.take(MAX_REPORTED_ERRORS).cloned().collect();
    let is_current_valid =
        current_statements.iter().all(|statement| statement.kind != StatementKind::Invalid);
    if is_current_valid && !errors.is_empty() {
        return Err(LoadError::Syntax { file, errors });
    }
    Ok(())
}
