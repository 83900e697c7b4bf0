//! Reports results and stores that affect no observable value.

use crate::analysis::dataflow::{DataflowGraph, DeadCode, DeadReason, LiveOut, NodeId, find_dead_code};
use crate::check::diagnostic_sink::DiagnosticSink;
use crate::check::report::Report;
use crate::isa::{Expression, Program, StatementKind};
use crate::source::{Diagnostic, Fix, RuleId, Severity, SourceText, Span};

/// Reports a note for each dead expression, destination and MV statement, with the dead code as its primary
/// span.
///
/// `outputs` are those of a testcase. Without them, the final contents of every memory are observable. A
/// program with a line that does not parse gets no note, since that line may read anything.
pub fn check_dead_code(
    source: &SourceText,
    program: &Program,
    graph: &DataflowGraph,
    outputs: Option<&LiveOut>,
) -> Report {
    let mut sink = DiagnosticSink::new(source, Severity::Note);
    if program.statements().iter().any(|statement| matches!(statement.kind, StatementKind::Invalid)) {
        return sink.into_report();
    }
    let context = DeadCodeContext { source, program, graph, has_outputs: outputs.is_some() };
    for dead_code in find_dead_code(graph, outputs.unwrap_or(&LiveOut::all())) {
        let rule = match dead_code.reason {
            DeadReason::Unread => RuleId::UnusedResult,
            DeadReason::Overwritten { .. } => RuleId::DeadStore,
            DeadReason::ReachesNoOutput => RuleId::NoOutput,
        };
        sink.add_diagnostic(Severity::Note, rule, context.get_dead_span(&dead_code), |diagnostic| {
            context.describe_dead_code(&dead_code, diagnostic)
        });
    }
    sink.into_report()
}

struct DeadCodeContext<'a> {
    source: &'a SourceText,
    program: &'a Program,
    graph: &'a DataflowGraph,
    has_outputs: bool,
}

impl DeadCodeContext<'_> {
    /// Returns the expression of node `id`, or `None` if the node represents a whole statement.
    fn find_expression(&self, id: NodeId) -> Option<&Expression> {
        self.graph.get_node(id).get_expression(self.program)
    }

    fn get_node_span(&self, id: NodeId) -> Span {
        let statement = &self.program.statements()[self.graph.get_node(id).statement as usize];
        self.find_expression(id).map_or(statement.span, |expression| expression.span)
    }

    fn get_dead_span(&self, dead_code: &DeadCode) -> Span {
        match self.find_expression(dead_code.node).zip(dead_code.destination) {
            Some((expression, index)) => expression.destinations[usize::from(index)].span,
            None => self.get_node_span(dead_code.node),
        }
    }

    fn describe_dead_code(&self, dead_code: &DeadCode, diagnostic: Diagnostic) -> Diagnostic {
        let expression = self.find_expression(dead_code.node);
        let subject = match (expression, dead_code.destination) {
            (None, _) => "the data of this MV".to_owned(),
            (Some(expression), None) => {
                format!("the result of `{}`", self.source.slice(expression.opcode_span))
            }
            (Some(_), Some(_)) => format!("the store to `{}`", self.source.slice(diagnostic.primary.span)),
        };
        let statement = &self.program.statements()[self.graph.get_node(dead_code.node).statement as usize];
        // Removing a mask from the line could re-enable a `mask` statement for the other destinations.
        let fix = expression
            .filter(|_| statement.mask_line.is_none())
            .zip(dead_code.destination)
            .map(|(expression, index)| suggest_removal(expression, index.into()));
        let diagnostic = diagnostic.with_fixes(fix);
        match dead_code.reason {
            DeadReason::Unread if self.has_outputs => {
                diagnostic.with_message(format!("{subject} is never read, and is not an output"))
            }
            DeadReason::Unread => diagnostic.with_message(format!("{subject} is never read")),
            DeadReason::Overwritten { by } => {
                let span = self.get_node_span(by);
                let line = self.source.format_line(self.source.find_line(span.start));
                diagnostic
                    .with_message(format!("{subject} is overwritten by line {line} before any read"))
                    .with_label(span, "overwrites it")
            }
            DeadReason::ReachesNoOutput if self.has_outputs => {
                diagnostic.with_message(format!("{subject} is read, but affects no output"))
            }
            DeadReason::ReachesNoOutput => diagnostic
                .with_message(format!("{subject} is read, but affects no memory at the end and no `d get`")),
        }
    }
}

/// Returns a fix that removes the dead destination at `index` from `expression`, which is otherwise live.
fn suggest_removal(expression: &Expression, index: usize) -> Fix {
    let destinations = &expression.destinations;
    let span = destinations[index].span;
    match (index.checked_sub(1), destinations.get(index + 1)) {
        (Some(previous), _) => Fix::from_replacement(
            "remove this destination",
            Span { start: destinations[previous].span.end, ..span },
            "",
        ),
        (None, Some(next)) => {
            Fix::from_replacement("remove this destination", Span { end: next.span.start, ..span }, "")
        }
        (None, None) => {
            Fix::from_replacement("write `$nowrite`: the result is only forwarded", span, "$nowrite")
        }
    }
}
