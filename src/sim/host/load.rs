//! `--load`: a file that the host stores in a memory.

use super::error::{HostError, LoadFailureReason};
use super::npy::{ElementKind, NPY_MAGIC, NpyArray};
use super::spec::{FileSpec, has_npy_extension, is_text};
use crate::isa::{Address, Cell, DebugTarget, Lanes, Length, Set};
use crate::number::{Format, ValueType, format_python_repr, posit};
use crate::source::{SourceText, escape_controls};
use std::fmt;
use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

/// A parsed `--load LOCATION[:TYPE]=FILE` argument. All units that `LOCATION` selects receive the same data.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoadSpec(FileSpec);

impl FromStr for LoadSpec {
    type Err = String;

    fn from_str(text: &str) -> Result<LoadSpec, String> {
        FileSpec::parse(text, "$p0n0=a.npy").map(LoadSpec)
    }
}

impl fmt::Display for LoadSpec {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl LoadSpec {
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    pub fn read_file(&self) -> Result<Load, HostError> {
        let bytes = SourceText::read_bytes(self.path())?;
        self.decode_file(&bytes).map_err(|problem| HostError::Load { path: self.path().to_owned(), problem })
    }

    fn decode_file(&self, bytes: &[u8]) -> Result<Load, LoadFailureReason> {
        let FileSpec { location, value_type, path, .. } = &self.0;
        let (long_words, layout) = if bytes.starts_with(b"PK\x03\x04") {
            return Err(LoadFailureReason::Archive);
        } else if bytes.starts_with(NPY_MAGIC) || has_npy_extension(path) {
            pack_array(&NpyArray::parse(bytes)?, *value_type)?
        } else {
            decode_raw(bytes, *value_type)?
        };
        self.check_length(long_words.len())?;
        let address = Address(location.addresses.start);
        let target =
            DebugTarget { memory: location.memory, length: Length::Long, address, scope: location.scope };
        Ok(Load {
            set: Arc::new(Set { target, payload: long_words.into() }),
            first_index: self.0.get_first_index(),
            layout,
            file: escape_controls(&SourceText::get_display_name(path)).into_owned(),
        })
    }

    fn check_length(&self, length: usize) -> Result<(), LoadFailureReason> {
        let memory = self.0.location.memory;
        let capacity = (memory.cell_count() - self.0.get_first_index()) as usize;
        if length == 0 {
            Err(LoadFailureReason::Empty)
        } else if self.0.has_end && length > self.0.count_long_words() {
            Err(LoadFailureReason::PastRangeEnd { length, capacity: self.0.count_long_words() })
        } else if length > capacity {
            Err(LoadFailureReason::PastMemoryEnd { length, capacity, memory })
        } else {
            Ok(())
        }
    }
}

/// The contents of a file and their target location. A clone shares the data.
#[derive(Clone, Debug)]
pub struct Load {
    set: Arc<Set>,
    /// The index of the first cell in its memory.
    first_index: u32,
    layout: ElementLayout,
    /// The file name, with control characters escaped.
    file: String,
}

/// The count, width and type of the elements that are packed into long words.
#[derive(Clone, Copy, Debug)]
struct ElementLayout {
    count: usize,
    bits: u32,
    /// The element type, or `None` for byte elements and for a raw file without `:TYPE`.
    value_type: Option<ValueType>,
}

/// An element of a loaded file, identified by its row-major index. The elements of an untyped raw file are
/// long words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoadedElement {
    /// The file name, with control characters escaped.
    pub file: String,
    pub index: usize,
}

impl fmt::Display for LoadedElement {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "element {} of {}", self.index, self.file)
    }
}

impl Load {
    /// Returns the `d set` statement that is equivalent to this load.
    pub fn as_set(&self) -> &Set {
        &self.set
    }

    pub fn value_type(&self) -> Option<ValueType> {
        self.layout.value_type
    }

    pub fn element_count(&self) -> usize {
        self.layout.count
    }

    pub fn contains(&self, cell: Cell) -> bool {
        let DebugTarget { memory, scope, .. } = self.set.target;
        cell.memory == memory
            && scope.truncate_to(memory.owner()).contains(cell.pe)
            && cell
                .index
                .checked_sub(self.first_index)
                .is_some_and(|offset| (offset as usize) < self.set.payload.len())
    }

    /// Returns the first file element in `lanes` of `cell`, or `None` if `cell` is not loaded or `lanes` are
    /// padding.
    pub fn find_element(&self, cell: Cell, lanes: Lanes) -> Option<LoadedElement> {
        if !self.contains(cell) {
            return None;
        }
        let bit_offset =
            64 * (cell.index - self.first_index) as usize + lanes.to_bit_mask().leading_zeros() as usize;
        let index = bit_offset / self.layout.bits as usize;
        (index < self.layout.count).then(|| LoadedElement { file: self.file.clone(), index })
    }
}

fn decode_raw(
    bytes: &[u8],
    value_type: Option<ValueType>,
) -> Result<(Vec<u64>, ElementLayout), LoadFailureReason> {
    if is_text(bytes) {
        return Err(LoadFailureReason::Text);
    }
    let (long_words, []) = bytes.as_chunks() else {
        return Err(LoadFailureReason::PartialLongWord(bytes.len()));
    };
    let bits = value_type.map_or(64, ValueType::get_lane_bits);
    let layout = ElementLayout { count: 8 * bytes.len() / bits as usize, bits, value_type };
    Ok((long_words.iter().copied().map(u64::from_be_bytes).collect(), layout))
}

/// Converts the elements to `requested_type`, or else to the machine's type of the same width, and packs them.
fn pack_array(
    array: &NpyArray,
    requested_type: Option<ValueType>,
) -> Result<(Vec<u64>, ElementLayout), LoadFailureReason> {
    let native_type = find_native_type(array);
    let value_type = requested_type.or(native_type);
    let bits = value_type.map_or(array.element_bits, ValueType::get_lane_bits);
    // MN-Core's half is the only native type whose bits differ from NumPy's.
    let conversion =
        value_type.filter(|&value_type| Some(value_type) != native_type || value_type == ValueType::Half);
    let lane_count = (64 / bits) as usize;
    let mut long_words = vec![0; array.elements.len().div_ceil(lane_count)];
    for (index, &element) in array.elements.iter().enumerate() {
        let lane = conversion.map_or(Ok(element), |value_type| convert_element(array, index, value_type))?;
        long_words[index / lane_count] |= lane << (64 - bits * (1 + (index % lane_count) as u32));
    }
    Ok((long_words, ElementLayout { count: array.elements.len(), bits, value_type }))
}

fn find_native_type(array: &NpyArray) -> Option<ValueType> {
    let [long, word, half_word] = match array.kind {
        ElementKind::Float => [ValueType::Double, ValueType::Float, ValueType::Half],
        ElementKind::Signed => [ValueType::Long, ValueType::Int, ValueType::Short],
        ElementKind::Unsigned => [ValueType::ULong, ValueType::UInt, ValueType::UShort],
    };
    [long, word, half_word].into_iter().find(|value_type| value_type.get_lane_bits() == array.element_bits)
}

fn convert_element(array: &NpyArray, index: usize, value_type: ValueType) -> Result<u64, LoadFailureReason> {
    let (element, is_float) = (array.elements[index], array.kind == ElementKind::Float);
    let out_of_range = |value| LoadFailureReason::OutOfRange { index, value, value_type };
    if !value_type.is_float() {
        if is_float {
            return Err(LoadFailureReason::FloatsAsIntegers(value_type));
        }
        let value = array.to_integer(element);
        return value_type.encode_integer(value).ok_or_else(|| out_of_range(value.to_string()));
    }
    let value = if is_float { array.to_float(element) } else { array.to_integer(element) as f64 };
    let lane = match value_type {
        ValueType::Posit64 => posit::from_f64(value),
        _ => Format::from_width(value_type.get_lane_bits()).from_f64(value),
    };
    if value.is_finite() && !value_type.to_f64(lane).is_finite() {
        return Err(out_of_range(format_python_repr(value)));
    }
    Ok(lane)
}
