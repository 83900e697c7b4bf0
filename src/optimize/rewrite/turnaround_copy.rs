//! Implements a copy on the L1BM unit, as an `l1bmd` write to `$lbi` followed by an `l1bmd` read of `$lbi`.

use crate::isa::{Expression, Gather, L1bmLayout, L1bmPort, Memory, Op, UpTransfer};
use crate::optimize::analyzed_program::AnalyzedProgram;
use crate::optimize::spelling::{get_indentation, get_whole_lines};
use crate::source::Edit;
use crate::syntax::printer::format_expression;
use smallvec::SmallVec;

const PORT: L1bmPort = L1bmPort { layout: L1bmLayout::Distribute, ..L1bmPort::DEFAULT_TURNAROUND };

/// Returns `[up, down]`: an up transfer with the source of `copy`, and a down transfer with its zero flush
/// and destinations.
pub fn split_copy(copy: &Expression) -> [Expression; 2] {
    let up = Op::Up(UpTransfer { port: PORT, gather: Gather::Copy(0) });
    [
        Expression { op: up, flush: None, destinations: SmallVec::new(), ..copy.clone() },
        Expression { op: Op::Down(PORT), sources: SmallVec::new(), ..copy.clone() },
    ]
}

/// Inserts a line for each of `expressions` before line `line`, with the indentation of `indented_like`.
pub fn insert_lines(
    analyzed: &AnalyzedProgram,
    line: u32,
    indented_like: u32,
    expressions: &[Expression],
) -> Edit {
    let indentation = get_indentation(analyzed.source.line(indented_like));
    let lines =
        expressions.iter().map(|expression| format!("{indentation}{}\n", format_expression(expression)));
    Edit { span: get_whole_lines(&analyzed.source, line, line - 1), replacement: lines.collect() }
}

/// For each statement, whether a register that `is_selected` accepts is live on entry to the statement.
pub fn find_live_registers(analyzed: &AnalyzedProgram, is_selected: impl Fn(Memory) -> bool) -> Vec<bool> {
    let graph = &analyzed.graph;
    let mut is_live = vec![false; analyzed.statements().len()];
    for node in graph.iter_node_ids().filter(|&node| analyzed.is_effective(node)) {
        for input in graph
            .get_uses(node)
            .iter()
            .filter(|input| is_selected(input.range.memory) && input.range.start == 0)
        {
            let write = input.origin.as_definition().map(|id| graph.get_definition(id).node);
            let first = write
                .map_or(analyzed.get_statement_index(node), |write| analyzed.get_statement_index(write) + 1);
            is_live[first..=analyzed.get_statement_index(node)].fill(true);
        }
    }
    is_live
}
