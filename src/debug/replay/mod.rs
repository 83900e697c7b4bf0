//! Restores the state at any position of a run, using checkpoints and replay.

pub(crate) mod anchor;
pub(crate) mod cancellation;
pub(crate) mod checkpoint_store;
pub(crate) mod checkpoints;
pub(crate) mod cursor;
pub(crate) mod position;
pub(crate) mod replayer;
pub(crate) mod view;
