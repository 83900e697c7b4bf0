//! The emulator's memory files: big-endian long words, for the regions that a JSON file lists in order.

use crate::isa::{Address, Cell, DebugTarget, Length, Level, Memory, Pe, Scope, Set};
use crate::sim::{Board, OutputFile};
use crate::source::SourceText;
use anyhow::{Context, ensure};
use serde::Deserialize;
use std::path::Path;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct MemoryConfig {
    load: Vec<FileRange>,
    save: Vec<FileRange>,
}

/// A memory region whose `offset` and `length` are in long words. Addresses wrap at the end of the memory.
#[derive(Deserialize)]
struct FileRange {
    region: MemoryFileRegion,
    offset: u32,
    length: u32,
}

/// A memory name in the JSON file: `pdm0` to `pdm3`, or `dram0` to `dram3`.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
struct MemoryFileRegion {
    memory: Memory,
    /// The first PE of the group.
    pe: Pe,
}

impl TryFrom<String> for MemoryFileRegion {
    type Error = String;

    fn try_from(name: String) -> Result<MemoryFileRegion, String> {
        let parse = |(prefix, memory): (&str, Memory)| {
            let group = name
                .strip_prefix(prefix)?
                .parse()
                .ok()
                .filter(|&group| group < Level::Group.get_units_per_parent())?;
            Some(MemoryFileRegion { memory, pe: Pe::from_unit(Level::Group, group) })
        };
        [("pdm", Memory::Pdm), ("dram", Memory::Dram)]
            .into_iter()
            .find_map(parse)
            .ok_or_else(|| format!("expected a region from pdm0 to pdm3 or dram0 to dram3, got {name:?}"))
    }
}

impl MemoryConfig {
    pub fn read(path: &Path) -> anyhow::Result<MemoryConfig> {
        let text = SourceText::read(path)?;
        let config: MemoryConfig =
            serde_json::from_str(text.text()).with_context(|| format!("cannot read {}", text.name()))?;
        let limit = SourceText::MAX_BYTES as u64;
        ensure!(
            count_bytes(&config.save) <= limit,
            "the `save` regions of {} exceed the limit of {} MiB",
            text.name(),
            limit >> 20
        );
        Ok(config)
    }

    pub fn load_regions(&self, path: &Path, board: &mut Board) -> anyhow::Result<()> {
        let bytes = SourceText::read_bytes(path)?;
        let expected_byte_count = count_bytes(&self.load);
        ensure!(
            bytes.len() as u64 >= expected_byte_count,
            "{} has {} bytes, but the `load` regions need {expected_byte_count}",
            path.display(),
            bytes.len()
        );
        let mut long_words = bytes.as_chunks().0.iter().copied().map(u64::from_be_bytes);
        for &FileRange { region, offset, length } in &self.load {
            let scope = Scope::from_unit(region.pe, Level::Group);
            let target =
                DebugTarget { memory: region.memory, length: Length::Long, address: Address(offset), scope };
            board.apply_set(&Set { target, payload: long_words.by_ref().take(length as usize).collect() });
        }
        Ok(())
    }

    pub fn save_regions(&self, path: &Path, board: &Board) -> anyhow::Result<()> {
        let file = OutputFile::write(path, |out| {
            for &FileRange { region, offset, length } in &self.save {
                for index in 0..length {
                    let cell = Cell::new(region.memory, region.pe, offset.wrapping_add(index));
                    out.write_all(&board.read_cell(cell).to_be_bytes())?;
                }
            }
            Ok(())
        })?;
        Ok(file.commit()?)
    }
}

fn count_bytes(ranges: &[FileRange]) -> u64 {
    ranges.iter().map(|range| 8 * u64::from(range.length)).sum()
}
