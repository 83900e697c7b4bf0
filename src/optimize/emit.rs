//! Prints a schedule as VSM text. Comments move with the first operation of their statement.

use super::analyzed_program::AnalyzedProgram;
use super::model::{FIRST_CYCLE, Line, OperationId, OperationKind, Path};
use super::schedule::{Schedule, UNPLACED};
use super::segment::ScheduleSegment;
use super::spelling::{
    format_changed_expression, format_step, get_indentation, get_whole_lines, set_destinations,
};
use crate::check::format_nop;
use crate::isa::{Destination, Expression, Input, IssueSlot, Op, StatementKind};
use crate::source::{Edit, Span};

/// The edit that replaces the body of `segment` with `schedule`.
pub fn emit_segment(analyzed: &AnalyzedProgram, segment: &ScheduleSegment, schedule: &Schedule) -> Edit {
    let mut writer = SegmentWriter { analyzed, lines: Vec::new(), nop_count: 0, indentation: "" };
    let mut comments = attach_comments(analyzed, segment, schedule);
    let body = schedule.body();
    for (line, comments) in (body.start..=body.end).zip(&mut comments) {
        for statement in list_stepless_statements(analyzed, schedule, line) {
            let statement_comments =
                comments.extract_if(.., |comments| comments.owner <= statement).collect();
            writer.write_statement(
                statement_comments,
                statement,
                analyzed.source.slice(analyzed.statements()[statement].span),
            );
        }
        let comments = std::mem::take(comments);
        match find_first_statement(schedule, line).filter(|_| line < body.end) {
            Some(statement) => {
                writer.write_statement(comments, statement, &format_line(analyzed, schedule, line))
            }
            None => {
                writer.write_comments(comments, false);
                writer.nop_count += u64::from(line < body.end);
            }
        }
    }
    writer.flush_nops();
    let [first, last] =
        [segment.body.start, segment.body.end - 1].map(|index| analyzed.statements()[index].line);
    let replacement = writer.lines.iter().flat_map(|line| [line, "\n"]).collect();
    Edit { span: get_whole_lines(&analyzed.source, first, last), replacement }
}

/// Formats the instruction on `line` of `schedule`, excluding the MV and debug statements on `line`.
pub fn format_line(analyzed: &AnalyzedProgram, schedule: &Schedule, line: Line) -> String {
    let state = schedule.get_line_state(line);
    let mut wait = None;
    let mut expressions = Vec::new();
    for &id in &state.operations {
        if let OperationKind::Wait { tag, .. } = schedule.model.operations[id].kind {
            wait = Some(tag);
        }
        if let Some(original) = find_original_expression(analyzed, schedule, id) {
            let expression = resolve_expression(analyzed, schedule, id, original);
            expressions.push((
                id,
                IssueSlot::from_op(&expression.op) as u8,
                format_changed_expression(&analyzed.source, original, &expression),
            ));
        }
    }
    // A line that comes from one statement keeps its order, and a merged line is ordered by unit.
    let get_statement = |id: OperationId| schedule.model.operations[id].statement;
    let is_merged = expressions.iter().any(|(id, ..)| get_statement(*id) != get_statement(expressions[0].0));
    expressions.sort_by_key(|&(id, slot, _)| (is_merged.then_some(slot), id));
    format_step(expressions.into_iter().map(|(.., text)| text).collect(), state.holds_forwarding(), wait)
}

pub fn find_original_expression<'a>(
    analyzed: &'a AnalyzedProgram,
    schedule: &Schedule,
    id: OperationId,
) -> Option<&'a Expression> {
    let operation = &schedule.model.operations[id];
    let OperationKind::Expression(index) = operation.kind else { return None };
    analyzed.statements()[operation.statement].iter_expressions().nth(index)
}

/// Returns the expression `original` with the variant, routes and stores selected in `schedule`.
pub fn resolve_expression(
    analyzed: &AnalyzedProgram,
    schedule: &Schedule,
    id: OperationId,
    original: &Expression,
) -> Expression {
    let model = schedule.model;
    let find_op = |id: OperationId| -> Option<Op> {
        let replacement = model.operations[id].variants[schedule.get_variant(id)].op;
        replacement.or(find_original_expression(analyzed, schedule, id).map(|expression| expression.op))
    };
    let operation = &model.operations[id];
    let mut expression = Expression { op: find_op(id).unwrap_or(original.op), ..original.clone() };
    for &read in &operation.reads {
        let (Some(index), Some(route)) = (model.reads[read].source, schedule.get_route(read)) else {
            continue;
        };
        let input = match model.routes[route].path {
            Path::Forward(producer) => {
                find_op(producer).and_then(|op| op.get_forwarding_register()).map(Input::Register)
            }
            Path::Load(input) => Some(input),
            Path::Fixed => None,
        };
        expression.sources[index].input = input.unwrap_or(original.sources[index].input);
    }
    if !original.destinations.is_empty() {
        let mask = operation.variants[schedule.get_variant(id)].is_masked.then_some(FIRST_CYCLE);
        let stores = operation.stores.iter().filter(|&&store| schedule.is_store_active(store));
        let destinations = stores.map(|&store| &model.stores[store]).filter_map(|store| {
            let destination = store.destination?;
            let is_changed = store.is_maskable && destination.mask != mask;
            Some(if is_changed {
                Destination { mask, has_explicit_mask: mask.is_some(), ..destination }
            } else {
                destination
            })
        });
        set_destinations(&mut expression, destinations);
    }
    expression
}

/// The statement of the first operation that takes the step on `line`.
fn find_first_statement(schedule: &Schedule, line: Line) -> Option<usize> {
    let operations =
        schedule.get_line_state(line).operations.iter().map(|&id| &schedule.model.operations[id]);
    operations.filter(|operation| !operation.is_stepless()).map(|operation| operation.statement).min()
}

/// The MV and debug statements that precede the step on `line`, in order.
fn list_stepless_statements(analyzed: &AnalyzedProgram, schedule: &Schedule, line: Line) -> Vec<usize> {
    let mut statements = Vec::new();
    for &id in schedule.get_line_state(line).operations.iter().filter(|&&id| schedule.is_movable(id)) {
        let operation = &schedule.model.operations[id];
        match &operation.kind {
            OperationKind::Expression(_) => {}
            OperationKind::Stepless => statements.push(operation.statement),
            OperationKind::Wait { batch, .. } => statements.extend(
                batch
                    .clone()
                    .filter(|&index| matches!(analyzed.statements()[index].kind, StatementKind::Mv(_))),
            ),
        }
    }
    statements.sort_unstable();
    statements
}

/// The comments that are attached to one statement of the input.
struct Comments<'a> {
    /// The index of the statement with which the comments are printed: their original statement or, if that
    /// was removed, the next remaining statement.
    owner: usize,
    /// The comment lines and blank lines before the statement.
    leading: Vec<&'a str>,
    /// The comment on the line of the statement, with the blanks before it.
    trailing: Option<&'a str>,
}

/// The comments for each line of the body, and for the position after it.
fn attach_comments<'a>(
    analyzed: &'a AnalyzedProgram,
    segment: &ScheduleSegment,
    schedule: &Schedule,
) -> Vec<Vec<Comments<'a>>> {
    let (source, statements, body) = (&analyzed.source, analyzed.statements(), schedule.body());
    let mut first_lines = vec![None::<Line>; segment.body.len()];
    for (id, operation) in schedule.model.operations.iter().filter(|(_, operation)| !operation.is_pinned) {
        let line = schedule.get_line(id);
        let batch =
            if let OperationKind::Wait { batch, .. } = &operation.kind { batch.clone() } else { 0..0 };
        for statement in batch
            .filter(|&index| statements[index].is_mv())
            .chain([operation.statement])
            .filter(|_| line != UNPLACED)
        {
            let first_line = &mut first_lines[statement - segment.body.start];
            *first_line = Some(first_line.map_or(line, |first| first.min(line)));
        }
    }
    let mut attached: Vec<Vec<Comments>> = (body.start..=body.end).map(|_| Vec::new()).collect();
    let mut pending = Vec::new();
    let mut last_region_line = body.start;
    for (index, first_line) in segment.body.clone().zip(first_lines) {
        let statement = &statements[index];
        if index > segment.body.start {
            pending.extend((statements[index - 1].line + 1..statement.line).map(|line| source.line(line)));
        }
        let rest =
            source.slice(Span { start: statement.span.end, end: source.line_span(statement.line).end });
        let trailing = rest.contains('#').then(|| rest.trim_start_matches(';').trim_end());
        let Some(line) = first_line else {
            pending.extend(trailing.map(str::trim_start));
            continue;
        };
        let mut leading = std::mem::take(&mut pending);
        // The markers of `#@clock` regions must keep their order to stay nested.
        if leading.iter().any(|text| text.contains("#@clock")) {
            if line < last_region_line {
                let comments =
                    Comments { owner: index, leading: std::mem::take(&mut leading), trailing: None };
                attached[(last_region_line - body.start) as usize].push(comments);
            }
            last_region_line = last_region_line.max(line);
        }
        if !leading.is_empty() || trailing.is_some() {
            attached[(line - body.start) as usize].push(Comments { owner: index, leading, trailing });
        }
    }
    attached[body.len()].push(Comments { owner: usize::MAX, leading: pending, trailing: None });
    attached
}

struct SegmentWriter<'a> {
    analyzed: &'a AnalyzedProgram<'a>,
    lines: Vec<String>,
    /// The number of empty steps that are not yet written to `lines`.
    nop_count: u64,
    indentation: &'a str,
}

impl<'a> SegmentWriter<'a> {
    /// Writes `code` with the indentation of `statement`.
    fn write_statement(&mut self, comments: Vec<Comments<'a>>, statement: usize, code: &str) {
        self.indentation =
            get_indentation(self.analyzed.source.line(self.analyzed.statements()[statement].line));
        self.flush_nops();
        let trailing = self.write_comments(comments, true).unwrap_or_default();
        self.lines.push(format!("{}{code}{trailing}", self.indentation));
    }

    /// Writes `comments` on separate lines. If `returns_trailing`, the first trailing comment is returned
    /// instead of written.
    fn write_comments(&mut self, comments: Vec<Comments<'a>>, returns_trailing: bool) -> Option<&'a str> {
        let mut returned_comment = None;
        for Comments { leading, trailing, .. } in comments {
            for text in leading {
                if !text.trim().is_empty() || self.lines.last().is_none_or(|last| !last.trim().is_empty()) {
                    self.lines.push(text.to_owned());
                }
            }
            match trailing {
                Some(text) if returns_trailing && returned_comment.is_none() => returned_comment = Some(text),
                Some(text) => self.lines.push(format!("{}{}", self.indentation, text.trim_start())),
                None => {}
            }
        }
        returned_comment
    }

    fn flush_nops(&mut self) {
        if self.nop_count > 0 {
            self.lines.push(format!(
                "{}{}",
                self.indentation,
                format_nop(std::mem::take(&mut self.nop_count))
            ));
        }
    }
}
