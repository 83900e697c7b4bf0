//! The debugger.

mod breakpoint;
mod breakpoint_properties;
mod diff;
mod error_analysis;
mod expression;
mod inspection;
mod program;
mod provenance;
mod provenance_properties;
mod query_properties;
mod replay;
