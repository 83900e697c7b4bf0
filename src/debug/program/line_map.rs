//! Maps line numbers from one version of a file to the next.

use crate::source::{SourceText, strip_comment};
use similar::{Algorithm, DiffOp};
use std::time::{Duration, Instant};

/// After this timeout the diff is approximated, so that a completely rewritten file does not delay the
/// reload.
const DIFF_TIMEOUT: Duration = Duration::from_millis(100);

/// Maps old to new line numbers by diffing the code without comments. The default is the identity map.
#[derive(Default)]
pub struct LineMap(Vec<DiffOp>);

impl LineMap {
    pub fn from_versions(old: &SourceText, new: &SourceText) -> LineMap {
        let [old, new] = [old, new].map(|source| {
            (1..=source.line_count()).map(|line| strip_comment(source.line(line))).collect::<Vec<_>>()
        });
        let deadline = Instant::now() + DIFF_TIMEOUT;
        let mut operations =
            similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline));
        // A partially written file is truncated. The missing lines keep their numbers, so that they are
        // correct again once the file is complete.
        operations.pop_if(|last| matches!(last, DiffOp::Delete { .. } | DiffOp::Insert { .. }));
        LineMap(operations)
    }

    /// Returns the new line number of the old `line`. A deleted line maps to the line that replaces it.
    pub fn map_line(&self, line: u32) -> u32 {
        let old_index = line.saturating_sub(1) as usize;
        let containing = self.0.iter().find(|operation| operation.old_range().contains(&old_index));
        let new_index = match (containing, self.0.last()) {
            (Some(operation), _) => {
                let offset = old_index - operation.old_range().start;
                operation.new_range().start + offset.min(operation.new_range().len().saturating_sub(1))
            }
            (None, Some(last)) => last.new_range().end + old_index - last.old_range().end,
            (None, None) => return line,
        };
        new_index as u32 + 1
    }
}
