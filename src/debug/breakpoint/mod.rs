//! Breakpoints and watchpoints, and the search for the cycles at which they trigger.
//!
//! A search filters statements in three stages: static analysis, one observed run at full simulator speed
//! (`prefilter`), and exact evaluation of the remaining candidates (`matcher`).

pub(crate) mod definition;
pub(crate) mod hazard;
pub(crate) mod hit;
mod infinity;
pub(crate) mod list;
mod matcher;
mod pe_mask;
mod prefilter;
pub(crate) mod search;
mod watch;
mod watch_prefilter;
