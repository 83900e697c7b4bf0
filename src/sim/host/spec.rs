//! The syntax that `--load` and `--save` share: `LOCATION[:TYPE]=FILE`.

use crate::isa::{Length, Memory, Tag};
use crate::number::ValueType;
use crate::syntax::{Location, parse_location};
use std::fmt;
use std::path::{Path, PathBuf};

/// The types that have a counterpart in NumPy.
const ELEMENT_TYPES: [ValueType; 10] = [
    ValueType::Double,
    ValueType::Float,
    ValueType::Half,
    ValueType::Long,
    ValueType::ULong,
    ValueType::Int,
    ValueType::UInt,
    ValueType::Short,
    ValueType::UShort,
    ValueType::Posit64,
];

/// A range of whole long words in one memory, with an element type and a file path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileSpec {
    pub location: Location,
    /// Whether the location was written with an end address.
    pub has_end: bool,
    pub value_type: Option<ValueType>,
    pub path: PathBuf,
}

impl FileSpec {
    /// Parses `text` as `LOCATION[:TYPE]=FILE`. `example` is a valid argument that error messages quote.
    pub fn parse(text: &str, example: &str) -> Result<FileSpec, String> {
        let Some((target, path)) = text.split_once('=').filter(|(_, path)| !path.trim().is_empty()) else {
            return Err(format!("expected a location, `=` and a file, as in '{example}'"));
        };
        if !target.starts_with('$') {
            return Err(format!(
                "expected a location before `=`, as in '{example}'; in a shell, the single quotes keep the `$`"
            ));
        }
        let (location, value_type) = match target.split_once(':') {
            Some((location, type_name)) => (location, Some(parse_element_type(type_name.trim())?)),
            None => (target, None),
        };
        let has_end = location.contains("..");
        let location = to_long_words(parse_location(location.trim())?, has_end)?;
        Ok(FileSpec { location, has_end, value_type, path: path.trim_start().into() })
    }

    /// The index of the first long word in its memory.
    pub fn get_first_index(&self) -> u32 {
        self.location.addresses.start / self.get_addresses_per_long_word()
    }

    pub fn count_long_words(&self) -> usize {
        self.location.addresses.len() / self.get_addresses_per_long_word() as usize
    }

    fn get_addresses_per_long_word(&self) -> u32 {
        if self.location.memory.is_word_addressed() { 2 } else { 1 }
    }
}

impl fmt::Display for FileSpec {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.location.fmt(f)?;
        if let Some(value_type) = self.value_type {
            write!(f, ":{value_type}")?;
        }
        write!(f, "={}", self.path.display())
    }
}

fn parse_element_type(name: &str) -> Result<ValueType, String> {
    name.parse().ok().filter(|value_type| ELEMENT_TYPES.contains(value_type)).ok_or_else(|| {
        let names = ELEMENT_TYPES.map(ValueType::get_name).join(", ");
        format!("`{}` is not an element type; the types are {names}", name.escape_debug())
    })
}

fn to_long_words(mut location: Location, has_end: bool) -> Result<Location, String> {
    let memory = location.memory;
    if memory.is_word_addressed() {
        let addresses = &mut location.addresses;
        if !addresses.start.is_multiple_of(2) || has_end && !addresses.end.is_multiple_of(2) {
            return Err(format!("files hold whole long words, so addresses in {memory} must be even"));
        }
        addresses.end = addresses.end.next_multiple_of(2);
    } else if !matches!(memory, Memory::L1bm | Memory::L2bm | Memory::Pdm | Memory::Dram) {
        return Err(format!("expected a GRF, an LM, L1BM, L2BM, PDM or DRAM, got {memory}"));
    }
    Ok(Location { length: Length::Long, ..location })
}

/// Parses a tag from `i01` to `iff`.
pub fn parse_tag(text: &str) -> Result<Tag, String> {
    let digits = text.strip_prefix('i').filter(|digits| digits.len() == 2 && !digits.starts_with('+'));
    match digits.map(|digits| u8::from_str_radix(digits, 16)) {
        Some(Ok(number @ 1..)) => Ok(Tag(number)),
        _ => Err(format!("expected a tag from `i01` to `iff`, got `{}`", text.escape_debug())),
    }
}

pub fn has_npy_extension(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npy"))
}

/// The number of leading bytes that [`is_text`] examines.
pub const TEXT_SAMPLE_BYTES: usize = 4096;

/// Whether the first [`TEXT_SAMPLE_BYTES`] of `bytes` are printable text with a line break.
pub fn is_text(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(TEXT_SAMPLE_BYTES)];
    let (text, ..) = encoding_rs::UTF_8.decode(start);
    // The `TEXT_SAMPLE_BYTES` limit may split the last character.
    let text = text.trim_end_matches(char::REPLACEMENT_CHARACTER);
    let is_printable = |c: char| c.is_whitespace() || !c.is_control() && c != char::REPLACEMENT_CHARACTER;
    text.contains(['\n', '\r']) && text.chars().all(is_printable)
}
