//! Text and JSON for the results of the optimizer.

use crate::analysis::{Bottleneck, LowerBound};
use crate::check::format_issue_conflict;
use crate::optimize::{MoveError, MoveTarget, Obstacle, Optimization, OrderReason, VerificationFailure};
use crate::source::format_count;
use itertools::Itertools;
use serde_json::{Value, json};
use similar::TextDiff;

/// Maximum number of blocked move targets that are printed, nearest first.
const MAX_NEAR_MISSES: usize = 6;

/// Formats the scores, the lower bound and the verification result of `optimization`.
pub fn format_optimization_report(optimization: &Optimization) -> Vec<String> {
    let &Optimization { score_before, score_after, lower_bound, .. } = optimization;
    let mut lines = vec![if optimization.is_shorter() {
        let checks = if optimization.was_simulated {
            ", `check` and simulation"
        } else {
            " and `check`; the program halts when simulated"
        };
        format!("score {score_before} → {score_after}, verified by value numbering{checks}")
    } else {
        format!("score {score_before}: no shorter program found")
    }];
    let status = if score_after == lower_bound.get_score() { ", reached" } else { "" };
    lines.push(format!("lower bound for these operations: {}{status}", format_lower_bound(&lower_bound)));
    if optimization.was_cancelled {
        lines.push("interrupted: this is the best program so far".to_owned());
    }
    if let Some(failure) = optimization.failure {
        lines.push(format!(
            "warning: a candidate failed verification and was discarded: {}",
            format_failure(failure)
        ));
    }
    lines
}

pub fn serialize_optimization(optimization: &Optimization) -> Value {
    json!({
        "program": optimization.text,
        "score_before": optimization.score_before,
        "score_after": optimization.score_after,
        "lower_bound": optimization.lower_bound.get_score(),
        "verification_failure": optimization.failure.map(format_failure),
    })
}

/// Formats `bound` and its terms: `54 (51 steps on the critical path, 1 for dependences, 2 MVs)`.
pub fn format_lower_bound(bound: &LowerBound) -> String {
    let mut parts = vec![format!(
        "{} {}",
        format_count(bound.busy_step_count, "step"),
        format_bottleneck(bound.bottleneck)
    )];
    if bound.step_count > bound.busy_step_count {
        parts.push(format!("{} for dependences", bound.step_count - bound.busy_step_count));
    }
    if bound.mv_count > 0 {
        parts.push(format_count(bound.mv_count, "MV"));
    }
    format!("{} ({})", bound.get_score(), parts.join(", "))
}

fn format_bottleneck(bottleneck: Bottleneck) -> String {
    match bottleneck {
        Bottleneck::CriticalPath => "on the critical path".to_owned(),
        Bottleneck::Unit(slot) => format!("with one {} each", slot.get_name()),
        Bottleneck::DownTransfers => "with one transfer to the PEs each".to_owned(),
        Bottleneck::ReadPort(memory) => format!("reading {memory}"),
        Bottleneck::WritePort(memory) => format!("writing {memory}"),
        Bottleneck::Waits => "with one `wait` each".to_owned(),
    }
}

fn format_failure(failure: VerificationFailure) -> String {
    match failure {
        VerificationFailure::NewDiagnostic(rule) => format!("`check` reports `{rule}` in it"),
        VerificationFailure::NotProved => "value numbering does not prove it equivalent".to_owned(),
        VerificationFailure::DifferentResults => "a simulation gives different results".to_owned(),
    }
}

/// Formats a unified diff from the text `old` to the text `new`, without file headers.
pub fn format_text_diff(old: &str, new: &str) -> Vec<String> {
    let (old, new): (Vec<&str>, Vec<&str>) = (old.lines().collect(), new.lines().collect());
    let diff = TextDiff::configure().algorithm(similar::Algorithm::Patience).diff_slices(&old, &new);
    diff.unified_diff()
        .context_radius(1)
        .missing_newline_hint(false)
        .to_string()
        .lines()
        .map(str::to_owned)
        .collect()
}

/// The legal move targets of the expression on `line`, and the nearest blocked targets with their obstacles.
pub fn format_move_targets(line: u32, targets: &[MoveTarget]) -> Vec<String> {
    let format_lines = |saves_line: bool| {
        let lines =
            targets.iter().filter(|target| target.obstacle.is_none() && target.saves_line == saves_line);
        let lines: Vec<u32> = lines.map(|target| target.line).collect();
        let runs = lines.chunk_by(|left, right| left + 1 == *right).map(|run| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        });
        let noun = if lines.len() == 1 { "line" } else { "lines" };
        (!lines.is_empty()).then(|| format!("{noun} {}", runs.format(", ")))
    };
    let mut lines = Vec::new();
    lines.extend(format_lines(true).map(|text| format!("can move to {text}, which saves a line")));
    lines.extend(format_lines(false).map(|text| format!("can move to {text}")));
    if lines.is_empty() {
        lines.push("cannot move to any line".to_owned());
    }
    let near_misses = targets.iter().filter_map(|target| Some((target.line, target.obstacle?)));
    let nearest = near_misses.sorted_by_key(|(target, _)| target.abs_diff(line)).take(MAX_NEAR_MISSES);
    for (target, obstacle) in nearest.sorted_by_key(|&(target, _)| target) {
        lines.push(format!("not to line {target}: {}", format_obstacle(obstacle)));
    }
    lines
}

pub fn format_obstacle(obstacle: Obstacle) -> String {
    match obstacle {
        Obstacle::IssueConflict(kind) => format_issue_conflict(kind),
        Obstacle::Forwarding { line } => {
            format!("a forwarded value would have to last across line {line}, whose result is forwarded too")
        }
        Obstacle::Order { line, is_before, min_steps, reason } => {
            let (side, opposite) = if is_before { ("before", "after") } else { ("after", "before") };
            let position = match min_steps {
                0 => format!("it cannot be {opposite} line {line}"),
                1 => format!("it must be {side} line {line}"),
                _ => format!("it must be {min_steps} steps {side} line {line}"),
            };
            let cause = match reason {
                OrderReason::Value(memory) => {
                    let reader = if is_before { "which reads its result" } else { "whose result it reads" };
                    memory.map_or(reader.to_owned(), |memory| format!("{reader} from {memory}"))
                }
                OrderReason::SharedWord(memory) => format!("which uses the same word of {memory}"),
                OrderReason::Port(memory) => format!("because a write blocks the port of {memory}"),
                OrderReason::Wait => "which has a `wait`".to_owned(),
            };
            format!("{position}, {cause}")
        }
    }
}

pub fn format_move_error(error: &MoveError) -> String {
    match error {
        MoveError::Blocked { obstacles, .. } if !obstacles.is_empty() => {
            format!("{error}: {}", obstacles.iter().map(|&obstacle| format_obstacle(obstacle)).format("; "))
        }
        MoveError::Unverified(failure) => format!("{error}: {}", format_failure(*failure)),
        _ => error.to_string(),
    }
}
