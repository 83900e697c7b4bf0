//! The read-only context that every screen and pane draws from.

use super::lower_bound::LazyLowerBound;
use super::program_metrics::ProgramMetrics;
use crate::console::{Console, ExpressionPosition};
use crate::debug::{Cause, Debuggee, Session, TensorId, TensorSnapshot, TensorSnapshotCache};
use crate::format::format_cause_message;
use crate::isa::Statement;
use crate::judge::Tensor;
use crate::number::ValueType;
use crate::optimize::MoveTarget;
use std::rc::Rc;

/// The move targets of an expression, both legal and blocked by an obstacle.
pub struct MoveList {
    pub expression: ExpressionPosition,
    pub targets: Vec<MoveTarget>,
}

#[derive(Clone, Copy)]
pub struct View<'a> {
    pub console: &'a Console,
    pub session: &'a Session,
    pub debuggee: &'a Debuggee,
    pub metrics: &'a ProgramMetrics,
    pub tensors: &'a TensorSnapshotCache,
    pub lower_bound: &'a LazyLowerBound,
    /// The expression whose legal moves are marked in the source.
    pub moves: Option<&'a MoveList>,
    /// The display type of all values. `None` shows each word in its inferred type.
    pub value_type: Option<ValueType>,
    /// Whether colors are enabled. False if the `NO_COLOR` environment variable is non-empty.
    pub has_color: bool,
    /// The line that the user selected; by default the cursor's line.
    pub selected_line: u32,
    pub search_text: Option<&'a str>,
}

impl<'a> View<'a> {
    /// The cursor's line, or `None` at the end of the program.
    pub fn get_cursor_line(&self) -> Option<u32> {
        self.session.position().get_line(&self.debuggee.program)
    }

    pub fn list_tensors(&self) -> Vec<(TensorId, &'a str)> {
        self.console.create_tensor_catalog().list_tensors()
    }

    pub fn get_tensor(&self, id: TensorId) -> Option<&'a Tensor> {
        self.console.create_tensor_catalog().get_tensor(id)
    }

    /// `None` if the tensor `id` does not exist, or if its values are unavailable until the run finishes.
    pub fn get_tensor_snapshot(&self, id: TensorId) -> Option<Rc<TensorSnapshot>> {
        self.tensors.get_or_compute(&self.console.create_tensor_catalog(), id)
    }

    /// The cause at `Console::cause_index`, by default the first. `None` without a baseline comparison.
    pub fn find_cause(&self) -> Option<&'a Cause> {
        self.console.get_diff()?.comparison.diff().causes.get(self.console.cause_index.unwrap_or(0))
    }

    pub fn describe_suspect(&self) -> Option<String> {
        Some(format_cause_message(&self.console.get_diff()?.comparison, self.find_cause()?))
    }

    pub fn find_move_target(&self, line: u32) -> Option<&'a MoveTarget> {
        self.moves?.targets.iter().find(|target| target.line == line)
    }

    /// The statement on `line` and its index, or `None` for a comment or a blank line.
    pub fn find_statement(&self, line: u32) -> Option<(usize, &'a Statement)> {
        let index = self.debuggee.find_statement_at_line(line);
        let statement = self.debuggee.get_statement(index).filter(|statement| statement.line == line)?;
        Some((index, statement))
    }
}
