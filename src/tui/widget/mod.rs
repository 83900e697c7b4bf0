//! Widgets that several screens share.

pub mod legend;
pub mod listing;
pub mod number_column;
