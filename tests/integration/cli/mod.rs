//! The subcommands, run as processes.

mod bad_input;
mod check;
mod debug;
mod diff;
mod profile;
mod run;
#[cfg(unix)]
mod shims;
mod testcase;
mod trace;
