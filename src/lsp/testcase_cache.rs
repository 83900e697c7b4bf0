//! Parses the testcase of a document again only when its file changes.

use crate::debug::{FileMetadata, SourceFiles};
use crate::judge::Testcase;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

#[derive(Clone)]
pub struct LoadedTestcase {
    pub path: PathBuf,
    /// The parsed testcase, or the error message.
    pub result: Result<Arc<Testcase>, String>,
}

#[derive(Default)]
pub struct TestcaseCache {
    entry: Mutex<Option<(FileMetadata, LoadedTestcase)>>,
}

impl TestcaseCache {
    pub fn load_testcase(&self, path: &Path) -> Option<LoadedTestcase> {
        let files = SourceFiles { testcase: Some(path.to_owned()), ..SourceFiles::default() };
        let metadata = files.read_metadata();
        let mut entry = self.entry.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((cached_metadata, cached)) = &*entry
            && *cached_metadata == metadata
            && cached.path == path
        {
            return Some(cached.clone());
        }
        let result = files.read_testcase().map_err(|error| error.to_string()).transpose()?;
        let loaded = LoadedTestcase { path: path.to_owned(), result };
        *entry = Some((metadata, loaded.clone()));
        Some(loaded)
    }
}
