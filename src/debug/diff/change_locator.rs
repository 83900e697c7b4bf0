//! Maps a change to lines and spans in both programs.

use super::alignment::Alignment;
use super::blame::CandidateChange;
use super::cause::{CauseKind, ChangeLocation};
use super::operand::DiffOperand;
use super::renaming::find_old_operand;
use super::run::RecordedRun;
use crate::analysis::dataflow::NodeId;
use crate::isa::Destination;
use crate::source::{SourceText, Span};
use rustc_hash::FxHashMap;

pub(super) struct ChangeLocator<'a> {
    old: &'a RecordedRun,
    new: &'a RecordedRun,
    /// The sources of the old and the new program.
    sources: [&'a SourceText; 2],
    alignment: &'a Alignment,
    /// Maps an unpaired new node to the old node that it replaces.
    replaced_nodes: FxHashMap<NodeId, NodeId>,
    /// The statement count of the new program, excluding the testcase's suffix program.
    statement_count: usize,
    /// Indexed by old statement: the new statement that contains one of its expressions, or else its
    /// insertion index.
    new_statements: Vec<usize>,
}

impl<'a> ChangeLocator<'a> {
    pub fn new(
        [old, new]: [&'a RecordedRun; 2],
        sources: [&'a SourceText; 2],
        alignment: &'a Alignment,
        replaced_nodes: FxHashMap<NodeId, NodeId>,
        statement_count: usize,
    ) -> ChangeLocator<'a> {
        let mut locator = ChangeLocator {
            old,
            new,
            sources,
            alignment,
            replaced_nodes,
            statement_count,
            new_statements: Vec::new(),
        };
        let mut next_statement = 0;
        for old_statement in 0..old.program.statements().len() {
            let statement = locator.map_statement(old_statement);
            locator.new_statements.push(statement.unwrap_or(next_statement).min(statement_count));
            next_statement = statement.map_or(next_statement, |statement| statement + 1);
        }
        locator
    }

    pub fn find_old_node(&self, node: NodeId) -> Option<NodeId> {
        self.alignment.get_old_node(node).or_else(|| self.replaced_nodes.get(&node).copied())
    }

    /// Returns the index of the new statement that contains `change`; for a lost node, its insertion index.
    pub fn find_statement(&self, change: CandidateChange) -> usize {
        match change.kind {
            CauseKind::Lost => self.new_statements[self.old.get_statement_index(change.node)],
            _ => self.new.get_statement_index(change.node),
        }
    }

    /// Returns the index of the new statement that holds the first paired node of `old_statement`.
    fn map_statement(&self, old_statement: usize) -> Option<usize> {
        let node = self
            .old
            .graph
            .iter_statement_nodes(old_statement)
            .find_map(|node| self.alignment.get_new_node(node))?;
        Some(self.new.get_statement_index(node))
    }

    pub fn locate_change(&self, change: CandidateChange) -> ChangeLocation {
        let CandidateChange { kind, node, operand } = change;
        let statement = self.find_statement(change);
        if kind == CauseKind::Lost {
            let (old_line, old_span) =
                (Some(self.old.get_statement(node).line), Some(find_span(self.old, node, kind, None)));
            return ChangeLocation {
                kind,
                line: self.get_line(statement),
                old_line,
                statement,
                span: None,
                old_span,
            };
        }
        // The debugger inserts a what-if as a statement without text.
        if self.new.get_statement(node).span == Span::default() {
            let (kind, line) = (CauseKind::WhatIf, self.get_line(statement));
            return ChangeLocation { kind, line, old_line: None, statement, span: None, old_span: None };
        }
        let old_node = self.find_old_node(node);
        let old_operand = old_node.zip(operand).and_then(|(old_node, operand)| {
            let (old_operands, operands) = (self.old.list_operands(old_node), self.new.list_operands(node));
            let info = operands.iter().find(|info| info.operand == operand)?;
            Some(find_old_operand(&old_operands, &operands, info)?.operand)
        });
        let location = ChangeLocation {
            kind,
            line: self.get_line(statement),
            old_line: old_node.map(|node| self.old.get_statement(node).line),
            statement,
            span: Some(find_span(self.new, node, kind, operand)),
            old_span: old_node.map(|node| find_span(self.old, node, kind, old_operand)),
        };
        let old_destination = old_node.and_then(|node| find_destination(self.old, node, old_operand));
        let destinations = old_destination.zip(find_destination(self.new, node, operand));
        if let Some(old_node) = old_node
            && kind == CauseKind::Mask
            && destinations.is_some_and(|(old, new)| !old.has_explicit_mask && !new.has_explicit_mask)
        {
            let mask_lines =
                [self.old.get_statement(old_node).mask_line, self.new.get_statement(node).mask_line];
            return self.locate_mask_statement(location, mask_lines);
        }
        location
    }

    /// Relocates the change of an implicit write mask to the `mask` statement that causes it.
    fn locate_mask_statement(
        &self,
        location: ChangeLocation,
        [old_line, line]: [Option<u32>; 2],
    ) -> ChangeLocation {
        let [old_source, source] = self.sources;
        // The first paired statement after the old and after the new `mask` line, as indices in the new
        // program.
        let old_start = old_line.and_then(|line| {
            (self.old.program.index_of_line(line)..self.old.program.statements().len())
                .find_map(|index| self.map_statement(index))
        });
        let start = line.and_then(|line| {
            let is_paired = |&index: &usize| {
                self.new
                    .graph
                    .iter_statement_nodes(index)
                    .any(|node| self.alignment.get_old_node(node).is_some())
            };
            (self.new.program.index_of_line(line)..self.statement_count).find(is_paired)
        });
        let (span, old_span) =
            (line.map(|line| source.line_span(line)), old_line.map(|line| old_source.line_span(line)));
        match (old_start, line) {
            (Some(statement), _) if old_start > start => ChangeLocation {
                kind: CauseKind::Lost,
                line: self.get_line(statement),
                old_line,
                statement,
                span: None,
                old_span,
            },
            (_, Some(line)) if old_start < start => {
                ChangeLocation { line, old_line: None, span, old_span: None, ..location }
            }
            (_, Some(line)) => ChangeLocation { line, old_line, span, old_span, ..location },
            (_, None) => location,
        }
    }

    /// Returns the line of the new `statement`, or the last line for the end of the program.
    fn get_line(&self, statement: usize) -> u32 {
        let statements = &self.new.program.statements()[..self.statement_count];
        statements.get(statement).or(statements.last()).map_or(1, |statement| statement.line)
    }
}

fn find_span(run: &RecordedRun, node: NodeId, kind: CauseKind, operand: Option<DiffOperand>) -> Span {
    if let Some(info) = run.list_operands(node).iter().find(|info| Some(info.operand) == operand) {
        return info.span;
    }
    match run.graph.get_node(node).get_expression(&run.program) {
        Some(expression) if kind == CauseKind::Opcode && !expression.sources.is_empty() => {
            expression.opcode_span
        }
        Some(expression) if operand == Some(DiffOperand::FlushMask) => expression.opcode_span,
        Some(expression) => expression.span,
        None => run.get_statement(node).span,
    }
}

fn find_destination(run: &RecordedRun, node: NodeId, operand: Option<DiffOperand>) -> Option<&Destination> {
    let (DiffOperand::Destination(index) | DiffOperand::WriteMask(index)) = operand? else { return None };
    run.graph.get_node(node).get_expression(&run.program)?.destinations.get(usize::from(index))
}
