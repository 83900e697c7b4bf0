//! Applies a fix, a merge or an optimization to the program, and reverts it.

use crate::debug::error::{CommandError, CommandResult};
use crate::debug::program::error::LoadError;
use crate::source::{Edit, SourceText, apply_edits, edit_file, overwrite_file, rewrite_file};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A change to one version of the program.
#[derive(Clone, Debug)]
pub struct ProgramEdit {
    /// The source from which `change` was computed. The edit is invalid for any other version.
    pub source: Arc<SourceText>,
    pub change: TextChange,
}

#[derive(Clone, Debug)]
pub enum TextChange {
    /// Non-overlapping text replacements, in any order.
    Edits(Vec<Edit>),
    /// The text that replaces the entire source.
    Rewrite(String),
}

/// The contents of a file before and after an edit, for `undo`.
#[derive(Clone)]
pub struct FileBackup {
    path: PathBuf,
    old_bytes: Arc<[u8]>,
    new_bytes: Arc<[u8]>,
}

impl ProgramEdit {
    /// Returns the source text that results from applying `self.change` to `self.source`.
    pub fn to_new_source(&self) -> SourceText {
        let text = match &self.change {
            TextChange::Edits(edits) => apply_edits(self.source.text(), edits),
            TextChange::Rewrite(text) => text.clone(),
        };
        SourceText::new(self.source.name(), text)
    }

    /// Writes the edited source to `path`. Fails without writing if the file differs from `self.source`.
    pub(in crate::debug) fn write_to_file(&self, path: &Path) -> CommandResult<FileBackup> {
        let old_bytes = match &self.change {
            TextChange::Edits(edits) => edit_file(path, &self.source, edits)?,
            TextChange::Rewrite(text) => rewrite_file(path, &self.source, text)?,
        };
        Ok(FileBackup {
            path: path.to_owned(),
            old_bytes: old_bytes.into(),
            new_bytes: read_bytes(path)?.into(),
        })
    }
}

impl FileBackup {
    /// Restores the file's contents from before the edit. Fails if the file was modified after the edit.
    pub fn restore_file(&self) -> CommandResult<()> {
        if read_bytes(&self.path)? != *self.new_bytes {
            return Err(CommandError::EditSuperseded(self.path.clone()));
        }
        Ok(overwrite_file(&self.path, &self.old_bytes)?)
    }
}

fn read_bytes(path: &Path) -> Result<Vec<u8>, LoadError> {
    Ok(SourceText::read_bytes(path)?)
}
