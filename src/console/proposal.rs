//! A change to the program that has been previewed but not applied.

use crate::optimize::Optimization;
use crate::source::{Edit, SourceText};
use std::sync::Arc;

pub struct Proposal {
    /// The text to which `edits` apply.
    pub source: Arc<SourceText>,
    pub edits: Vec<Edit>,
    /// The complete program text after `edits` are applied.
    pub text: String,
    /// The scores and the lower bound, if the proposal comes from `optimize`.
    pub optimization: Option<Optimization>,
}
