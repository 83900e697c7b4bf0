//! `--live-out`, which chooses the observable results of a program.

use crate::analysis::dataflow::{LiveOut, WordRange};
use crate::isa::{Cell, Cycle, Lanes, Level, Memory, Pe};
use crate::syntax::{Location, parse_location};
use anyhow::{anyhow, ensure};

#[derive(clap::Args)]
pub struct LiveOutArgs {
    /// Observe only these locations at the end, such as `$ln0..64`, or `none`; `d get` lines always count
    #[arg(long, value_name = "LOCATION", num_args = 1..)]
    live_out: Vec<String>,
}

impl LiveOutArgs {
    /// Parses the `--live-out` locations. Returns `None` if the option is absent.
    pub fn parse_live_out(&self) -> anyhow::Result<Option<LiveOut>> {
        if self.live_out.is_empty() {
            return Ok(None);
        }
        if self.live_out == ["none"] {
            return Ok(Some(LiveOut::none()));
        }
        let mut ranges = Vec::new();
        for argument in &self.live_out {
            let location =
                parse_location(argument).map_err(|error| anyhow!("--live-out {argument}: {error}"))?;
            let memory = location.memory;
            ensure!(
                !memory.is_forwarding() && memory != Memory::Turnaround,
                "--live-out {argument}: {memory} cannot be live-out, because its contents depend on the schedule"
            );
            ranges.extend(list_word_ranges(&location));
        }
        Ok(Some(LiveOut::from_ranges(ranges)))
    }
}

/// Converts `location` to word ranges. A location in PE memory applies to all PEs, since all PEs run the same
/// instructions.
fn list_word_ranges(location: &Location) -> Vec<WordRange> {
    let Location { memory, addresses, scope, .. } = location;
    if memory.owner() != Level::Pe {
        let get_range = |pe| {
            let first = WordRange::from_cell(Cell::new(*memory, pe, addresses.start), Lanes::ALL);
            if first.is_shared() { WordRange { len: addresses.len() as u32, ..first } } else { first }
        };
        return scope.iter_units(memory.owner()).map(get_range).collect();
    }
    let cells = Cycle::ALL.into_iter().flat_map(|cycle| location.iter_cells(Pe::default(), cycle));
    cells.map(|(cell, lanes)| WordRange::from_cell(cell, lanes)).collect()
}
