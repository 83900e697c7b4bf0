//! The paths of the programs, the testcase and the host's files, which are used for reloading.

use crate::debug::program::error::LoadError;
use crate::debug::replay::cancellation::CancellationToken;
use crate::judge::Testcase;
use crate::sim::HostConfig;
use crate::source::{Generator, SourceText};
use itertools::Itertools;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

/// The input file paths. Input that cannot be read again, such as standard input, is not listed.
#[derive(Clone, Debug, Default)]
pub struct SourceFiles {
    /// The programs, which run sequentially on one board.
    pub programs: Vec<PathBuf>,
    /// If given, each of `programs` is a script that this generator runs.
    pub generator: Option<Generator>,
    pub testcase: Option<PathBuf>,
    /// Whether `testcase` was found beside the program, rather than named by the user.
    pub is_testcase_implicit: bool,
    pub host: HostConfig,
}

/// The modification time and size of a file. `None` if it is missing.
pub type FileVersion = Option<(SystemTime, u64)>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FileMetadata {
    pub programs: Vec<FileVersion>,
    pub testcase: FileVersion,
    pub loads: Vec<FileVersion>,
}

impl SourceFiles {
    pub fn read_metadata(&self) -> FileMetadata {
        FileMetadata {
            programs: self.programs.iter().map(|path| read_version(path)).collect(),
            testcase: self.testcase.as_deref().and_then(read_version),
            loads: self.host.loads.iter().map(|load| read_version(load.path())).collect(),
        }
    }

    /// The concatenation of `programs`. `None` if there are none.
    pub fn read_program(&self, cancellation: &CancellationToken) -> Result<Option<SourceText>, LoadError> {
        if self.programs.is_empty() {
            return Ok(None);
        }
        let read_one = |path: &PathBuf| match &self.generator {
            Some(generator) => {
                generator.run_script(path, &|| cancellation.is_cancelled()).map_err(LoadError::from)
            }
            None => SourceText::read(path).map_err(LoadError::from),
        };
        let sources: Vec<SourceText> = self.programs.iter().map(read_one).try_collect()?;
        if sources.len() > 1
            && let Some(testcase) = sources.iter().find(|source| Testcase::is_marked(source))
        {
            return Err(LoadError::TestcaseAmongPrograms { file: testcase.name().to_owned() });
        }
        Ok(Some(SourceText::concatenate_sources(sources)?))
    }

    pub fn read_testcase(&self) -> Result<Option<Arc<Testcase>>, LoadError> {
        let Some(path) = &self.testcase else { return Ok(None) };
        Ok(Some(Arc::new(Testcase::parse(&SourceText::read(path)?)?)))
    }

    /// The file from which `line` of `source` was read or generated.
    pub fn find_program_path(&self, source: &SourceText, line: u32) -> Option<&Path> {
        let index = source.parts().partition_point(|part| part.lines.end <= line);
        self.programs.get(index).or(self.programs.last()).map(PathBuf::as_path)
    }
}

fn read_version(path: &Path) -> FileVersion {
    let metadata = fs::metadata(path).ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}
