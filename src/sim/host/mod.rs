//! The host computer: it fills memories from files before a run, raises the tags that a kernel waits for, and
//! saves memories to files afterwards.

mod config;
mod error;
mod load;
mod npy;
mod output_file;
mod save;
mod spec;

pub use config::{Host, HostConfig};
pub use error::HostError;
pub use load::{Load, LoadSpec, LoadedElement};
pub use output_file::OutputFile;
pub use save::SaveSpec;
pub use spec::parse_tag;
