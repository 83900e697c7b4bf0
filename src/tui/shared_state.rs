//! The state that all screens share: the selected line, the search, the display type, and caches.

use super::lower_bound::LazyLowerBound;
use super::program_metrics::ProgramMetrics;
use super::view::{MoveList, View};
use crate::console::Console;
use crate::console::ConsoleError;
use crate::debug::{CommandResult, LineMap, RunView, TensorSnapshotCache};
use crate::number::ValueType;

pub struct SharedState {
    /// The selected source line number. `None` while the selection follows the cursor.
    pub selected_line: Option<u32>,
    pub search_text: Option<String>,
    pub value_type: Option<ValueType>,
    pub has_color: bool,
    pub moves: Option<MoveList>,
    pub lower_bound: LazyLowerBound,
    /// The run that `metrics` and `selected_line` refer to.
    run: RunView,
    metrics: ProgramMetrics,
    tensors: TensorSnapshotCache,
}

impl SharedState {
    pub fn new(run: &RunView) -> SharedState {
        SharedState {
            selected_line: None,
            search_text: None,
            value_type: None,
            has_color: true,
            moves: None,
            lower_bound: LazyLowerBound::default(),
            run: run.clone(),
            metrics: ProgramMetrics::new(run.debuggee()),
            tensors: TensorSnapshotCache::default(),
        }
    }

    pub fn to_view<'a>(&'a self, console: &'a Console) -> View<'a> {
        let (session, debuggee) = (&console.session, console.session.debuggee());
        let last_line = debuggee.source.line_count().max(1);
        let selected_line = self.selected_line.or(session.position().get_line(&debuggee.program));
        View {
            console,
            session,
            debuggee,
            metrics: &self.metrics,
            tensors: &self.tensors,
            lower_bound: &self.lower_bound,
            moves: self.moves.as_ref(),
            value_type: self.value_type,
            has_color: self.has_color,
            selected_line: selected_line.unwrap_or(last_line).min(last_line),
            search_text: self.search_text.as_deref(),
        }
    }

    /// Replaces `self.run` with `run` if they differ, and remaps `selected_line` to the new source.
    pub fn update_run(&mut self, run: &RunView) {
        if self.run.is_same_run(run) {
            return;
        }
        if let Some(line) = &mut self.selected_line {
            *line =
                LineMap::from_versions(&self.run.debuggee().source, &run.debuggee().source).map_line(*line);
        }
        self.metrics = ProgramMetrics::new(run.debuggee());
        self.moves = None;
        self.lower_bound = LazyLowerBound::default();
        self.run = run.clone();
    }
}

/// Returns the first line that contains the search text, starting `offset` lines after the selected line. The
/// search wraps around, and goes backward if `offset` is negative.
pub fn find_matching_line(view: &View, offset: i8) -> CommandResult<u32> {
    let text = view.search_text.ok_or(ConsoleError::NoSearchText)?;
    let source = &view.debuggee.source;
    let line_count = i64::from(source.line_count());
    let first_index = i64::from(view.selected_line) - 1 + i64::from(offset);
    let direction = if offset < 0 { -1 } else { 1 };
    let mut lines = (0..line_count)
        .map(|distance| (first_index + direction * distance).rem_euclid(line_count) as u32 + 1);
    lines
        .find(|&line| source.line(line).contains(text))
        .ok_or_else(|| ConsoleError::TextNotFound(text.to_owned()).into())
}
