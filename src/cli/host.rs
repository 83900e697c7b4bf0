//! `--load`, `--raise` and `--save`, which every subcommand that runs a kernel shares.

use crate::isa::Tag;
use crate::sim::{HostConfig, LoadSpec, SaveSpec, parse_tag};

const HEADING: &str = "Host";

#[derive(Clone, Debug, Default, clap::Args)]
pub struct HostArgs {
    /// Before the run, store a .npy array or raw big-endian long words from a location on: '$p0n0=a.npy'
    #[arg(long, value_name = "LOCATION[:TYPE]=FILE", help_heading = HEADING)]
    load: Vec<LoadSpec>,
    /// Raise this tag whenever a `wait` for it would stall: i10
    #[arg(long, value_name = "TAG", value_parser = parse_tag, value_delimiter = ',', help_heading = HEADING)]
    raise: Vec<Tag>,
    /// After the run, write a .npy array or raw long words: '$p64..128n0:double=out.npy'
    #[arg(long, value_name = "RANGE:TYPE=FILE", help_heading = HEADING)]
    save: Vec<SaveSpec>,
}

impl HostArgs {
    pub fn to_config(&self) -> HostConfig {
        HostConfig { loads: self.load.clone(), raised_tags: self.raise.clone(), saves: self.save.clone() }
    }
}
