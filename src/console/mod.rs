//! The command language of the debugger: the command table, the parser, completion, help and the interpreter.
//!
//! A key, a `:` line and a `-x` argument all become one [`Command`]. [`execute_command`] returns a typed
//! [`CommandOutput`], which a front end draws or converts to text.

mod batch;
mod command;
pub mod commands;
mod completion;
mod error;
mod frontend;
mod help;
mod interpreter;
mod output;
mod output_file;
mod parser;
mod proposal;
mod queue;
pub mod spec;
mod state;

pub use batch::{BatchError, run_batch};
pub use command::{Command, find_command, iter_commands};
pub use commands::breakpoint::BreakpointCommand;
pub use commands::diff::{DiffCommand, DiffOutput};
pub use commands::inspection::{InspectionCommand, InspectionOutput};
pub use commands::navigation::{NavigationCommand, NavigationOutput};
pub use commands::optimization::{ExpressionPosition, OptimizationCommand, OptimizationOutput};
pub use commands::program::ProgramCommand;
pub use commands::provenance::{ProvenanceCommand, ProvenanceOutput};
pub use commands::script::ScriptCommand;
pub use commands::view::{BoardMode, Screen, ViewCommand, ViewOutput, Zoom};
pub use completion::complete_line;
pub use error::ConsoleError;
pub use frontend::{Frontend, NoFrontend};
pub use help::format_help_lines;
pub use interpreter::execute_command;
pub use output::CommandOutput;
pub use output_file::write_output_file;
pub use parser::CommandParseError;
pub use proposal::Proposal;
pub use queue::CommandQueue;
pub use state::Console;
