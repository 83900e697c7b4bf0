//! The simulator.

mod dumps;
mod host;
mod properties;
mod rules;
