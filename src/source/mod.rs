//! Source text, generators, source maps, spans and diagnostics.

mod command_line;
mod diagnostic;
mod directive_comment;
mod edit;
mod generator;
mod grouping;
mod lines;
mod message;
mod region;
mod rule_id;
mod source_map;
mod span;
mod text;

pub use command_line::split_command;
pub use diagnostic::{Diagnostic, Edit, Fix, Label, Severity};
pub use directive_comment::DirectiveComment;
pub use edit::{EditError, apply_edits, edit_file, overwrite_file, rewrite_file, splice_edits};
pub use generator::{Generator, GeneratorError};
pub use grouping::{DiagnosticGroup, group_by_origin};
pub use lines::{split_lines, strip_comment};
pub use message::{escape_controls, format_count, format_list, truncate_for_message};
pub use region::SourceRegion;
pub use rule_id::RuleId;
pub use source_map::LocDirective;
pub use span::{Span, locate_slice};
pub use text::{FileLine, Origin, SourceFile, SourcePart, SourceText, TextError};
