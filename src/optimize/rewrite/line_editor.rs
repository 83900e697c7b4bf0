//! Collects changes to expressions, and turns them into one edit for each changed line.

use crate::analysis::can_share_line;
use crate::analysis::dataflow::{NodeId, NodeKind};
use crate::isa::{Expression, StatementKind};
use crate::optimize::analyzed_program::AnalyzedProgram;
use crate::optimize::segment::find_fixed_statements;
use crate::optimize::spelling::{format_changed_expression, format_step};
use crate::source::Edit;
use std::collections::BTreeMap;

pub struct LineEditor<'a> {
    analyzed: &'a AnalyzedProgram<'a>,
    is_editable: Vec<bool>,
    /// Maps the index of each changed statement to its expressions; `None` for a removed expression.
    lines: BTreeMap<usize, Vec<Option<Expression>>>,
}

impl<'a> LineEditor<'a> {
    pub fn new(analyzed: &'a AnalyzedProgram<'a>) -> LineEditor<'a> {
        let editable = analyzed.get_editable_statements();
        let is_fixed = find_fixed_statements(analyzed).into_iter().enumerate();
        let is_editable = is_fixed.map(|(index, is_fixed)| !is_fixed && editable.contains(&index)).collect();
        LineEditor { analyzed, is_editable, lines: BTreeMap::new() }
    }

    pub fn is_editable(&self, node: NodeId) -> bool {
        self.is_editable[self.analyzed.get_statement_index(node)]
    }

    /// The current expressions of the line of `node`, and the index of `node` among them.
    pub fn get_line_mut(&mut self, node: NodeId) -> (&mut Vec<Option<Expression>>, usize) {
        let NodeKind::Expression(index) = self.analyzed.graph.get_node(node).kind else {
            unreachable!("only expressions are edited")
        };
        let statement = self.analyzed.get_statement_index(node);
        let expressions = self.analyzed.statements()[statement].iter_expressions();
        (
            self.lines.entry(statement).or_insert_with(|| expressions.cloned().map(Some).collect()),
            index.into(),
        )
    }

    /// Applies `change` to the expression of `node`, unless it is removed.
    pub fn update_expression(&mut self, node: NodeId, change: impl FnOnce(&mut Expression)) {
        let (line, index) = self.get_line_mut(node);
        if let Some(expression) = &mut line[index] {
            change(expression);
        }
    }

    /// Whether the line of `node`, as changed so far, has no issue conflict.
    pub fn can_issue(&mut self, node: NodeId) -> bool {
        can_share_line(&self.get_line_mut(node).0.iter().flatten().collect::<Vec<_>>())
    }

    pub fn remove_expression(&mut self, node: NodeId) {
        let (line, index) = self.get_line_mut(node);
        line[index] = None;
    }

    pub fn into_edits(self) -> Vec<Edit> {
        let source = &self.analyzed.source;
        let mut edits = Vec::new();
        for (index, expressions) in self.lines {
            let statement = &self.analyzed.statements()[index];
            let StatementKind::Instruction(instruction) = &statement.kind else { continue };
            let pairs = instruction.expressions.iter().zip(&expressions);
            if pairs.clone().all(|(old, new)| new.as_ref() == Some(old)) {
                continue;
            }
            let texts =
                pairs.filter_map(|(old, new)| Some(format_changed_expression(source, old, new.as_ref()?)));
            let replacement = format_step(texts.collect(), instruction.noforward, instruction.wait);
            edits.push(Edit { span: statement.span, replacement });
        }
        edits
    }
}
