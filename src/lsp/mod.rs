//! The language server. It converts between the protocol and the typed results of the other directories.
//!
//! The main thread only reads messages and applies edits. Each version of a document is an immutable
//! `Snapshot`, whose analyses are computed on demand by the threads that publish diagnostics and answer
//! requests. An edit cancels the previous snapshot, and work on it stops at the next stage.

mod capabilities;
mod client;
mod document;
mod features;
mod position;
mod request;
mod server;
mod snapshot;
mod testcase_cache;
mod transport;

pub use server::run_server;
pub use snapshot::ServerConfig;
