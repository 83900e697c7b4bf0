//! Text for the reason of a `nop` and for the obstacles to merging two lines.

use crate::analysis::{AdjacencyConflict, MergeObstacle, NopReason, NopUsage};
use crate::check::format_issue_conflict;
use crate::source::SourceText;

/// Formats `usage` as a short inline label, such as "not needed", "1 of 4 needed" or "for LM1, 3 → 6".
pub fn format_nop_label(source: &SourceText, usage: &NopUsage) -> String {
    let Some(cause) = usage.cause else {
        return usage.wait_tag.map_or_else(|| "not needed".to_owned(), |tag| format!("for wait {tag}"));
    };
    if usage.count_needless_steps() > 0 {
        return format!("{} of {} needed", usage.needed_steps, usage.step_count);
    }
    let first = source.format_line(cause.first_line);
    let second = source.format_line(cause.second_line);
    match cause.reason {
        NopReason::Latency { memory, .. } => format!("for {memory}, {first} → {second}"),
        NopReason::Adjacency(AdjacencyConflict::DarLoads) => format!("for DAR, {first} → {second}"),
        NopReason::Adjacency(AdjacencyConflict::TurnaroundReads) => format!("for $lbi, {first} → {second}"),
        NopReason::MissedMv => format!("for the MV, {second}"),
        NopReason::Unparsed(_) => format!("maybe for {first}"),
    }
}

pub fn format_merge_obstacle(source: &SourceText, obstacle: &MergeObstacle) -> String {
    let format_line = |line| source.format_line(line);
    match *obstacle {
        MergeObstacle::NoNextStatement => "no statement follows".to_owned(),
        MergeObstacle::Nop { line } => {
            format!("line {} is a `nop`, which shares its line with `wait` only", format_line(line))
        }
        MergeObstacle::Mv { line } => {
            format!("line {} is an MV statement, which stands alone", format_line(line))
        }
        MergeObstacle::DebugStatement { line } => {
            format!("line {} is a debug statement, which stands alone", format_line(line))
        }
        MergeObstacle::Unparsed { line } => format!("line {} does not parse", format_line(line)),
        MergeObstacle::Conflict(kind) => format_issue_conflict(kind),
        MergeObstacle::TwoWaits => "a line can have only one `wait`".to_owned(),
        MergeObstacle::NoforwardMismatch => "`noforward` would cover both".to_owned(),
        MergeObstacle::MaskStatementBetween => "a `mask` statement stands between them".to_owned(),
        MergeObstacle::SuspendsMaskStatement => {
            "a mask on the line would suspend the `mask` statement".to_owned()
        }
        MergeObstacle::Dependence { operand, first_line, second_line } => {
            let (first, second) = (format_line(first_line), format_line(second_line));
            format!("`{}` on line {second} must come after line {first}", source.slice(operand))
        }
        MergeObstacle::Adjacency { conflict, first_line, second_line } => {
            let subject = match conflict {
                AdjacencyConflict::DarLoads => "`l2bmdars`",
                AdjacencyConflict::TurnaroundReads => "reads of `$lbi`",
            };
            let (first, second) = (format_line(first_line), format_line(second_line));
            format!("the {subject} on lines {first} and {second} would be in adjacent steps")
        }
        MergeObstacle::Hazard { memory, write_line, read_line } => {
            format!(
                "line {} would read {memory} too soon after line {}",
                format_line(read_line),
                format_line(write_line)
            )
        }
    }
}
