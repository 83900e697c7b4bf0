//! Text for typed results.

mod help;
