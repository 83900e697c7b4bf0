//! The host's actions before and after one run: loading files, raising tags and saving files.

use super::error::HostError;
use super::load::{Load, LoadSpec, LoadedElement};
use super::output_file::OutputFile;
use super::save::SaveSpec;
use crate::isa::{Cell, Lanes, Tag};
use crate::number::ValueType;
use crate::sim::board::Board;
use crate::sim::state::exceeds_dram_limit;
use itertools::Itertools;

/// The arguments `--load`, `--raise` and `--save`, before any file is read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct HostConfig {
    pub loads: Vec<LoadSpec>,
    pub raised_tags: Vec<Tag>,
    pub saves: Vec<SaveSpec>,
}

impl HostConfig {
    /// Reads the files of `loads` and validates the paths of `saves`, so that an invalid path fails before
    /// the run.
    pub fn read_files(&self) -> Result<Host, HostError> {
        let loads: Vec<Load> = self.loads.iter().map(LoadSpec::read_file).collect::<Result<_, _>>()?;
        if exceeds_dram_limit(loads.iter().map(Load::as_set)) {
            return Err(HostError::DramLimit);
        }
        if let Some(path) = self.saves.iter().map(SaveSpec::path).duplicates().next() {
            return Err(HostError::DuplicateOutput { path: path.to_owned() });
        }
        self.saves.iter().try_for_each(SaveSpec::check_destination)?;
        Ok(Host { loads, raised_tags: self.raised_tags.clone(), saves: self.saves.clone() })
    }
}

/// A host whose input files have been read. A clone shares their data.
#[derive(Clone, Debug, Default)]
pub struct Host {
    loads: Vec<Load>,
    raised_tags: Vec<Tag>,
    saves: Vec<SaveSpec>,
}

impl Host {
    pub fn loads(&self) -> &[Load] {
        &self.loads
    }

    pub fn raised_tags(&self) -> &[Tag] {
        &self.raised_tags
    }

    pub fn saves(&self) -> &[SaveSpec] {
        &self.saves
    }

    /// Writes the loaded files to `board` in argument order, and registers `raised_tags` as host tags.
    pub fn prepare_board(&self, board: &mut Board) {
        for load in &self.loads {
            board.apply_set(load.as_set());
        }
        for &tag in &self.raised_tags {
            board.add_host_tag(tag);
        }
    }

    /// Returns the first file element that was loaded into `lanes` of `cell`.
    pub fn find_element(&self, cell: Cell, lanes: Lanes) -> Option<LoadedElement> {
        self.find_load(cell)?.find_element(cell, lanes)
    }

    /// Returns the type of the file elements that were loaded into `cell`.
    pub fn find_type(&self, cell: Cell) -> Option<ValueType> {
        self.find_load(cell)?.value_type()
    }

    /// Writes the files of `saves`. No destination is replaced until all temporary files are written.
    pub fn write_outputs(&self, board: &Board) -> Result<(), HostError> {
        let files: Vec<OutputFile> =
            self.saves.iter().map(|save| save.stage_file(board)).collect::<Result<_, _>>()?;
        files.into_iter().try_for_each(OutputFile::commit)
    }

    /// Returns the last `Load`, in argument order, that writes `cell`.
    fn find_load(&self, cell: Cell) -> Option<&Load> {
        self.loads.iter().rfind(|load| load.contains(cell))
    }
}
