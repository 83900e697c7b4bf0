//! Output files that are replaced atomically.

use super::error::HostError;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// A temporary file in the directory of its destination. It is deleted on drop unless it was committed.
pub struct OutputFile {
    path: PathBuf,
    /// The temporary file, or `None` if the destination is a device or a pipe, which is written directly.
    temporary_file: Option<NamedTempFile>,
}

impl OutputFile {
    pub fn write(
        path: &Path,
        write_contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<OutputFile, HostError> {
        let write_to = |file: &File| {
            let mut out = BufWriter::new(file);
            write_contents(&mut out)?;
            out.flush()
        };
        let result = if path.exists() && !path.is_file() {
            File::create(path).and_then(|file| write_to(&file)).map(|()| None)
        } else {
            create_temporary_file(path).and_then(|file| write_to(file.as_file()).map(|()| Some(file)))
        };
        match result {
            Ok(temporary_file) => Ok(OutputFile { path: path.to_owned(), temporary_file }),
            Err(error) => Err(HostError::Write { path: path.to_owned(), error }),
        }
    }

    /// Renames the temporary file, if any, to the destination path.
    pub fn commit(self) -> Result<(), HostError> {
        let Some(file) = self.temporary_file else { return Ok(()) };
        if let Ok(metadata) = fs::metadata(&self.path) {
            let result = file.as_file().set_permissions(metadata.permissions());
            result.map_err(|error| HostError::Write { path: self.path.clone(), error })?;
        }
        match file.persist(resolve_links(&self.path)) {
            Ok(_) => Ok(()),
            Err(error) => Err(HostError::Write { path: self.path, error: error.error }),
        }
    }
}

fn create_temporary_file(destination: &Path) -> io::Result<NamedTempFile> {
    let destination = std::path::absolute(resolve_links(destination))?;
    // Unlike `tempfile_in`, `create_new` gives default permissions and an error message without the temporary
    // path.
    tempfile::Builder::new()
        .make_in(destination.parent().unwrap_or(&destination), |path| File::create_new(path))
}

fn resolve_links(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}
