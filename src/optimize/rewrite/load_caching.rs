//! Copies a value that several lines load from an LM to a GRF, which frees the LM's single port. The copy runs
//! on the L1BM unit. It can cause hazards, which the scheduler resolves.

use super::line_editor::LineEditor;
use super::turnaround_copy::{find_live_registers, insert_lines, split_copy};
use crate::analysis::dataflow::{Addressing, NodeId, Origin, UseRole};
use crate::analysis::has_fixed_address;
use crate::isa::{
    Address, AluFunction, AluOp, Cycle, Destination, Expression, Input, Length, Memory, Op, Output, Region,
    Source,
};
use crate::number::Precision;
use crate::optimize::analyzed_program::AnalyzedProgram;
use crate::optimize::occupancy::{LiveInterval, StatementPosition};
use crate::optimize::temporaries::TemporaryAllocator;
use crate::source::{Edit, Span};
use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The minimum number of loading lines for which a value is cached.
const MIN_LINE_COUNT: usize = 3;

/// A set of source operands that load the same values from the same LM words.
struct LoadGroup {
    region: Region,
    loads: Vec<(NodeId, usize)>,
}

pub fn cache_repeated_loads(analyzed: &AnalyzedProgram) -> Vec<Edit> {
    let mut editor = LineEditor::new(analyzed);
    let mut allocator = TemporaryAllocator::new(analyzed.occupancy());
    let is_register_live =
        find_live_registers(analyzed, |memory| memory.is_forwarding() || memory == Memory::Turnaround);
    let mut edits = Vec::new();
    for group in find_load_groups(analyzed, &editor) {
        let statements: Vec<usize> =
            group.loads.iter().map(|&(node, _)| analyzed.get_statement_index(node)).dedup().collect();
        let (first, last) = (statements[0], statements[statements.len() - 1]);
        if statements.len() < MIN_LINE_COUNT || is_register_live[first] {
            continue;
        }
        let lifetime = LiveInterval { start: first as StatementPosition - 1, end: last as StatementPosition };
        let cached = [Memory::Grf1, Memory::Grf0].into_iter().find_map(|memory| {
            let word_count = group.region.length.word_count();
            let address = allocator.allocate_exclusively(memory, 4 * word_count, lifetime)?;
            let stride = if has_fixed_address(&group.region) { 0 } else { word_count };
            let read = Region {
                memory,
                addresses: Cycle::ALL.map(|cycle| Address(address + cycle.as_u32() * stride)),
                ..group.region
            };
            try_redirect_loads(&mut editor, &group, read).then_some(read)
        });
        if let Some(cached) = cached {
            let line = analyzed.statements()[first].line;
            edits.push(insert_lines(analyzed, line, line, &split_copy(&build_copy(group.region, cached))));
        }
    }
    edits.extend(editor.into_edits());
    edits
}

/// The load groups of the LMs that the program also writes, ordered by first load.
fn find_load_groups(analyzed: &AnalyzedProgram, editor: &LineEditor) -> Vec<LoadGroup> {
    let graph = &analyzed.graph;
    let mut groups: Vec<LoadGroup> = Vec::new();
    let mut indices: FxHashMap<(Region, SmallVec<Origin, 4>), usize> = FxHashMap::default();
    let written: Vec<Memory> = analyzed
        .program
        .iter_expressions()
        .flat_map(|(_, expression)| &expression.destinations)
        .filter_map(Destination::get_memory)
        .unique()
        .collect();
    for node in graph.iter_node_ids().filter(|&node| editor.is_editable(node)) {
        let Some(expression) = graph.get_node(node).get_expression(&analyzed.program) else { continue };
        for (index, source) in expression.sources.iter().enumerate() {
            let Some(&region) = source.as_region() else { continue };
            let inputs =
                graph.get_uses(node).iter().filter(|input| input.role == UseRole::Source(index as u8));
            if matches!(region.memory, Memory::Lm0 | Memory::Lm1)
                && written.contains(&region.memory)
                && region.length != Length::DoubleLong
                && inputs.clone().all(|input| input.addressing == Addressing::Direct)
            {
                let group = *indices
                    .entry((region, inputs.map(|input| input.origin).collect()))
                    .or_insert_with(|| {
                        groups.push(LoadGroup { region, loads: Vec::new() });
                        groups.len() - 1
                    });
                groups[group].loads.push((node, index));
            }
        }
    }
    groups
}

/// Redirects all loads of `group` to `cached`. Changes nothing and returns false if that causes an issue
/// conflict.
fn try_redirect_loads(editor: &mut LineEditor, group: &LoadGroup, cached: Region) -> bool {
    let redirect = |editor: &mut LineEditor, region| {
        for &(node, source) in &group.loads {
            editor.update_expression(node, |changed| changed.sources[source].input = Input::Region(region));
        }
    };
    redirect(editor, cached);
    let can_issue = group.loads.iter().all(|&(node, _)| editor.can_issue(node));
    if !can_issue {
        redirect(editor, group.region);
    }
    can_issue
}

fn build_copy(from: Region, to: Region) -> Expression {
    let span = Span::default();
    Expression {
        op: Op::Alu(AluOp { function: AluFunction::Passa, precision: Precision::Long, unsigned: false }),
        flush: None,
        sources: SmallVec::from([Source {
            input: Input::Region(from),
            negate: false,
            conversion: None,
            span,
        }]),
        destinations: SmallVec::from([Destination {
            output: Output::Region(to),
            mask: None,
            has_explicit_mask: false,
            span,
        }]),
        opcode_span: span,
        span,
    }
}
