//! Edits that insert, resize and remove `nop`s.

use crate::analysis::{MvHazardPolicy, NopPlacement};
use crate::check::message::format_nop;
use crate::isa::{Program, Statement, StatementKind};
use crate::source::{Edit, RuleId, SourceText, Span};

/// The edits that insert all missing `nop` steps of a program and remove all needless steps.
#[derive(Clone, Debug, Default)]
pub struct NopEdits {
    /// The text edits, sorted by source offset.
    pub edits: Vec<Edit>,
    pub inserted_steps: u64,
    pub removed_steps: u64,
}

/// Computes the edits that insert missing `nop` steps and remove needless steps. If `allowed_rules` contains
/// `l2bm-write-to-mv`, MV hazards that the assembler accepts are not fixed. If it contains `needless-nop`, no
/// step is removed. A hazard between adjacent `l2bmdars` is never fixed, since a `nop` there would change
/// values.
pub fn compute_nop_edits(source: &SourceText, program: &Program, allowed_rules: &[RuleId]) -> NopEdits {
    let keeps_mv_hazards = allowed_rules.contains(&RuleId::L2bmWriteToMv);
    let keeps_needless_nops = allowed_rules.contains(&RuleId::NeedlessNop);
    let mv_policy = if keeps_mv_hazards { MvHazardPolicy::Keep } else { MvHazardPolicy::Remove };
    let placement = if keeps_needless_nops {
        NopPlacement::without_removals(program, mv_policy)
    } else {
        NopPlacement::new(program, mv_policy)
    };
    let statements = program.statements();
    // The steps to insert before a statement that is not a `nop`.
    let get_missing_steps = |index: usize| match statements.get(index).map(|statement| &statement.kind) {
        None | Some(StatementKind::Nop { .. }) => 0,
        Some(_) => u64::from(placement.get_idle_steps(index)),
    };
    let mut result = NopEdits::default();
    for (index, statement) in statements.iter().enumerate() {
        let missing_steps = get_missing_steps(index + 1);
        if is_plain_nop(statement) {
            // Steps that are missing directly after an existing `nop` are added to its count.
            let old_steps = statement.step_count();
            let new_steps = u64::from(placement.get_idle_steps(index)) + missing_steps;
            result.inserted_steps += new_steps.saturating_sub(old_steps);
            result.removed_steps += old_steps.saturating_sub(new_steps);
            if new_steps != old_steps || new_steps == 0 && !keeps_needless_nops {
                result.edits.push(create_nop_resize(source, statement, new_steps));
            }
        } else if missing_steps > 0 {
            result.inserted_steps += missing_steps;
            result.edits.push(create_nop_insertion(source, program, index + 1, missing_steps));
        }
    }
    result
}

/// Inserts `step_count` idle steps before statement `index`. The new line directly follows the previous
/// statement, so that a comment stays with the line below it.
pub fn create_nop_insertion(source: &SourceText, program: &Program, index: usize, step_count: u64) -> Edit {
    let (previous, next) = (&program.statements()[index - 1], &program.statements()[index]);
    if is_plain_nop(previous) {
        return create_nop_resize(source, previous, previous.step_count() + step_count);
    }
    let start = source.line_span(previous.line + 1).start;
    let line_ending = source.slice(Span { start: source.line_span(previous.line).end, end: start });
    let indentation = source.slice(Span { start: source.line_span(next.line).start, end: next.span.start });
    let indentation = &indentation[..indentation.len() - indentation.trim_ascii_start().len()];
    Edit {
        span: Span { start, end: start },
        replacement: [indentation, &format_nop(step_count), line_ending].concat(),
    }
}

/// Sets the `nop` `statement` to `step_count` steps. Zero removes its line, except for a trailing comment.
pub fn create_nop_resize(source: &SourceText, statement: &Statement, step_count: u64) -> Edit {
    if step_count > 0 {
        return Edit { span: statement.span, replacement: format_nop(step_count) };
    }
    let line = source.line_span(statement.line);
    let span = match source.slice(Span { start: statement.span.end, ..line }).trim_ascii_start() {
        "" => Span { end: source.line_span(statement.line + 1).start, ..line },
        comment => Span { start: statement.span.start, end: line.end - comment.len() as u32 },
    };
    Edit { span, replacement: String::new() }
}

fn is_plain_nop(statement: &Statement) -> bool {
    matches!(statement.kind, StatementKind::Nop { wait: None, .. })
}
