//! `--save`: a range of a memory that the host writes to a file.

use super::error::HostError;
use super::npy::{NPY_MAGIC, write_npy};
use super::output_file::OutputFile;
use super::spec::{FileSpec, TEXT_SAMPLE_BYTES, has_npy_extension, is_text};
use crate::isa::{Cell, Level};
use crate::number::ValueType;
use crate::sim::board::Board;
use crate::source::SourceText;
use std::fmt;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::str::FromStr;

const EXAMPLE: &str = "$p64..128n0:double=out.npy";

/// `RANGE[:TYPE]=FILE`. A `.npy` array has one leading dimension for each level that the range omits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SaveSpec(FileSpec);

impl FromStr for SaveSpec {
    type Err = String;

    fn from_str(text: &str) -> Result<SaveSpec, String> {
        let spec = FileSpec::parse(text, EXAMPLE)?;
        if spec.value_type.is_none() && has_npy_extension(&spec.path) {
            return Err(format!("a .npy file needs an element type, as in '{EXAMPLE}'"));
        }
        let unit_count = spec.location.scope.count_units(spec.location.memory.owner());
        let byte_count = 8 * spec.count_long_words() as u64 * unit_count as u64;
        if byte_count > SourceText::MAX_BYTES as u64 {
            let limit = SourceText::MAX_BYTES >> 20;
            return Err(format!(
                "the range has {byte_count} bytes, which is more than the limit of {limit} MiB"
            ));
        }
        Ok(SaveSpec(spec))
    }
}

impl fmt::Display for SaveSpec {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl SaveSpec {
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// Writes the file, and returns the number of elements. The elements of an untyped file are long words.
    pub fn write_file(&self, board: &Board) -> Result<usize, HostError> {
        self.stage_file(board)?.commit()?;
        Ok(self.get_shape().iter().product::<u64>() as usize)
    }

    /// Writes the contents to a temporary file, without replacing the destination.
    pub(super) fn stage_file(&self, board: &Board) -> Result<OutputFile, HostError> {
        self.check_destination()?;
        OutputFile::write(self.path(), |out| self.write_contents(board, out))
    }

    /// Fails if the destination exists and is not in the output format, for example if it is a `.vsm`
    /// program.
    pub(super) fn check_destination(&self) -> Result<(), HostError> {
        let path = self.path();
        if !path.is_file() {
            return Ok(());
        }
        let mut start = Vec::new();
        File::open(path)
            .and_then(|file| file.take(TEXT_SAMPLE_BYTES as u64).read_to_end(&mut start))
            .map_err(|error| HostError::Write { path: path.to_owned(), error })?;
        let (is_unrelated, expected) = if has_npy_extension(path) {
            (!start.is_empty() && !start.starts_with(NPY_MAGIC), "a .npy array")
        } else {
            let is_program = path.extension().is_some_and(|extension| extension == "vsm");
            (is_program || is_text(&start), "raw data")
        };
        if is_unrelated { Err(HostError::UnrelatedFile { path: path.to_owned(), expected }) } else { Ok(()) }
    }

    fn write_contents(&self, board: &Board, out: &mut dyn Write) -> io::Result<()> {
        let mut long_words = self.iter_cells().map(|cell| board.read_cell(cell));
        let Some(value_type) = self.0.value_type.filter(|_| has_npy_extension(self.path())) else {
            return long_words.try_for_each(|long_word| out.write_all(&long_word.to_be_bytes()));
        };
        let lanes = long_words.flat_map(|long_word| {
            (0..value_type.get_lane_count()).map(move |lane| value_type.extract_lane(long_word, lane))
        });
        let shape = &self.get_shape();
        match value_type {
            ValueType::Long => write_npy(shape, lanes.map(|bits| bits as i64), out),
            ValueType::ULong => write_npy(shape, lanes, out),
            ValueType::Int => write_npy(shape, lanes.map(|bits| bits as i32), out),
            ValueType::UInt => write_npy(shape, lanes.map(|bits| bits as u32), out),
            ValueType::Short => write_npy(shape, lanes.map(|bits| bits as i16), out),
            ValueType::UShort => write_npy(shape, lanes.map(|bits| bits as u16), out),
            // NumPy's float16 has a smaller range than MN-Core's half, which float32 holds exactly.
            ValueType::Float | ValueType::Half => {
                write_npy(shape, lanes.map(|bits| value_type.to_f64(bits) as f32), out)
            }
            _ => write_npy(shape, lanes.map(|bits| value_type.to_f64(bits)), out),
        }
    }

    fn iter_cells(&self) -> impl Iterator<Item = Cell> {
        let (memory, scope) = (self.0.location.memory, self.0.location.scope);
        let indices = self.0.get_first_index()..self.0.get_first_index() + self.0.count_long_words() as u32;
        scope
            .iter_units(memory.owner())
            .flat_map(move |pe| indices.clone().map(move |index| Cell::new(memory, pe, index)))
    }

    fn get_shape(&self) -> Vec<u64> {
        let (memory, scope) = (self.0.location.memory, self.0.location.scope);
        let omitted_levels = Level::ALL
            .into_iter()
            .filter(|&level| level <= memory.owner() && scope.get_coordinate(level).is_none());
        let element_count =
            self.0.count_long_words() * self.0.value_type.map_or(1, ValueType::get_lane_count);
        omitted_levels
            .map(Level::get_units_per_parent)
            .chain([element_count])
            .map(|length| length as u64)
            .collect()
    }
}
