//! Errors in loading and saving files.

use crate::isa::Memory;
use crate::number::ValueType;
use crate::sim::state::DRAM_LIMIT;
use crate::source::TextError;
use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum HostError {
    #[error(transparent)]
    Read(#[from] TextError),
    #[error("cannot load {}: {problem}", path.display())]
    Load { path: PathBuf, problem: LoadFailureReason },
    #[error("cannot write {}: {error}", path.display())]
    Write { path: PathBuf, error: io::Error },
    #[error("{} exists and is not {expected}; remove it, or save to another file", path.display())]
    UnrelatedFile { path: PathBuf, expected: &'static str },
    #[error("{} is named by more than one `--save`", path.display())]
    DuplicateOutput { path: PathBuf },
    #[error("the loaded files fill more than {} MiB of DRAM, which is vsmdb's limit", DRAM_LIMIT >> 20)]
    DramLimit,
}

#[derive(Debug, thiserror::Error)]
pub enum LoadFailureReason {
    #[error("it has no elements")]
    Empty,
    #[error("it is a .npz archive; save one array with `numpy.save`")]
    Archive,
    #[error("it is not a .npy file: {0}")]
    InvalidHeader(io::Error),
    #[error("its dtype is {0}; save integers, booleans, or floats of 16, 32 or 64 bits")]
    UnsupportedDtype(String),
    #[error("its shape {shape:?} does not match its {byte_count} bytes of data")]
    DataLengthMismatch { shape: Vec<u64>, byte_count: usize },
    #[error("it is text; expected a .npy array or raw big-endian long words")]
    Text,
    #[error("a raw file holds long words of 8 bytes, but this one has {0} bytes")]
    PartialLongWord(usize),
    #[error("it holds floats, which cannot be stored as {0}")]
    FloatsAsIntegers(ValueType),
    #[error("element {index} is {value}, which is out of range for {value_type}")]
    OutOfRange { index: usize, value: String, value_type: ValueType },
    #[error("it has {length} long words, but the range has only {capacity}")]
    PastRangeEnd { length: usize, capacity: usize },
    #[error("it has {length} long words, but {memory} ends {capacity} long words after that address")]
    PastMemoryEnd { length: usize, capacity: usize, memory: Memory },
}
