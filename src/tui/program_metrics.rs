//! Static size metrics of the program. The layout uses them to keep pane sizes constant between lines.

use crate::debug::Debuggee;
use crate::isa::{Access, Address, Cell, Cycle, Level, Memory, Statement, StatementKind, Unit};
use crate::source::{SourceText, strip_comment};
use enum_map::EnumMap;
use itertools::Itertools;
use std::collections::BTreeSet;
use unicode_truncate::UnicodeTruncateStr;

/// Maximum statement count for exact metrics. A larger program is sampled.
const MAX_EXACT_SIZE: usize = 5000;
const SAMPLE_SIZE: usize = 1000;
/// Maximum line width that the metrics record, in terminal columns.
const MAX_LINE_WIDTH: usize = 200;

pub struct ProgramMetrics {
    /// The width of the longest statement, without its comment and with runs of blanks collapsed.
    pub code_width: u16,
    /// The width that fits all code, and most lines with their comments.
    pub line_width: u16,
    /// Maximum number of units that one statement uses.
    pub max_unit_count: u16,
    /// The 75th percentile of the Datapath pane's row count over all instructions.
    pub typical_datapath_height: u16,
    /// The length of the longest mnemonic that each unit executes.
    pub opcode_widths: EnumMap<Unit, u16>,
    memory_usage: EnumMap<Memory, MemoryUsage>,
}

/// The part of a memory that the program or the testcase accesses.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum MemoryUsage {
    #[default]
    Unused,
    /// The accessed cell indices; for the mask register, the accessed entry numbers.
    Cells(BTreeSet<u32>),
    /// The addresses are unknown: computed at run time, not tracked for this memory, or only sampled.
    Unknown,
}

impl ProgramMetrics {
    pub fn new(debuggee: &Debuggee) -> ProgramMetrics {
        let mut metrics = ProgramMetrics {
            code_width: 0,
            line_width: 0,
            max_unit_count: 1,
            typical_datapath_height: 0,
            opcode_widths: EnumMap::default(),
            memory_usage: EnumMap::default(),
        };
        let statements = debuggee.program.statements();
        let interval = if statements.len() > MAX_EXACT_SIZE { statements.len() / SAMPLE_SIZE } else { 1 };
        let mut datapath_heights = Vec::new();
        for (index, statement) in statements.iter().enumerate().step_by(interval) {
            if let StatementKind::Set(set) = &statement.kind {
                for (cell, ..) in set.iter_writes(set.target.scope.first()) {
                    metrics.add_cell(cell.memory, cell.index);
                }
                continue;
            }
            metrics.measure_code(debuggee.source.line(statement.line));
            metrics.max_unit_count = metrics.max_unit_count.max(list_units(statement).count() as u16);
            for unit in list_units(statement) {
                let width = format_opcodes(debuggee, statement, unit).len() as u16;
                metrics.opcode_widths[unit] = metrics.opcode_widths[unit].max(width);
            }
            let Some(instruction) = statement.as_instruction() else { continue };
            instruction.visit_accesses(|access| {
                let is_computed = access.region.is_some_and(|region| debuggee.is_computed(&region, index));
                metrics.add_access(&access, is_computed || interval > 1);
            });
            for register in
                statement.iter_expressions().filter_map(|expression| expression.op.get_forwarding_register())
            {
                metrics.memory_usage[register] = MemoryUsage::Unknown;
            }
            // An expression has one row per operand and 4 more: heading, output, cycle summary and spacer.
            let heights = statement
                .iter_expressions()
                .map(|expression| 4 + expression.sources.len() + expression.destinations.len());
            datapath_heights.push(heights.sum::<usize>().saturating_sub(1) as u16);
        }
        datapath_heights.sort_unstable();
        metrics.typical_datapath_height =
            datapath_heights.get(datapath_heights.len() * 3 / 4).copied().unwrap_or(0);
        metrics.add_outputs(debuggee);
        metrics.line_width = measure_line_width(&debuggee.source).max(metrics.code_width);
        metrics
    }

    pub fn get_usage(&self, memory: Memory) -> &MemoryUsage {
        &self.memory_usage[memory]
    }

    pub fn is_used(&self, memory: Memory) -> bool {
        *self.get_usage(memory) != MemoryUsage::Unused
    }

    fn measure_code(&mut self, text: &str) {
        let code_width: usize = strip_comment(text).split_ascii_whitespace().map(|word| word.len() + 1).sum();
        self.code_width = self.code_width.max(code_width.min(MAX_LINE_WIDTH) as u16);
    }

    fn add_access(&mut self, access: &Access, is_unknown: bool) {
        if is_unknown {
            self.memory_usage[access.memory] = MemoryUsage::Unknown;
            return;
        }
        for cycle in Cycle::ALL {
            let address_count = if is_tracked(access.memory) { usize::MAX } else { 1 };
            for address in access.iter_addresses(cycle).take(address_count) {
                self.add_cell(access.memory, to_cell_index(access.memory, address));
            }
        }
    }

    /// Marks the cells of the expected output as used, even if the program does not write them.
    fn add_outputs(&mut self, debuggee: &Debuggee) {
        let Some(output) = debuggee.testcase.as_ref().map(|testcase| testcase.output()) else { return };
        let Some(first) = output.iter_elements().next().map(|element| element.cell()) else { return };
        let elements = output.iter_elements().take(MAX_EXACT_SIZE).map(|element| element.cell());
        for Cell { memory, index, .. } in elements.filter(|cell| cell.memory == first.memory) {
            self.add_cell(memory, index);
        }
    }

    fn add_cell(&mut self, memory: Memory, index: u32) {
        match &mut self.memory_usage[memory] {
            usage if !is_tracked(memory) => *usage = MemoryUsage::Unknown,
            usage @ MemoryUsage::Unused => *usage = MemoryUsage::Cells(BTreeSet::from([index])),
            MemoryUsage::Cells(indices) => _ = indices.insert(index),
            MemoryUsage::Unknown => {}
        }
    }
}

/// Returns the 95th percentile of the line widths of `source`, in columns.
fn measure_line_width(source: &SourceText) -> u16 {
    let lines = (1..=source.line_count()).step_by(source.line_count() as usize / SAMPLE_SIZE + 1);
    let texts = lines.map(|line| source.line(line).trim_end());
    let widths: Vec<usize> =
        texts.map(|text| text.unicode_truncate(MAX_LINE_WIDTH).1).sorted_unstable().collect();
    widths.get(widths.len() * 19 / 20).map_or(0, |&width| width as u16)
}

fn is_tracked(memory: Memory) -> bool {
    memory == Memory::Mask || memory.owner() == Level::Pe && memory.is_word_addressed()
}

/// The index of the cell that contains `address`; for the mask register, the entry number.
pub fn to_cell_index(memory: Memory, address: Address) -> u32 {
    if memory == Memory::Mask {
        return address.0;
    }
    (u64::from(address.0) * u64::from(memory.cell_count()) / u64::from(memory.address_count())) as u32
}

/// The units that `statement` uses.
pub fn list_units(statement: &Statement) -> impl Iterator<Item = Unit> {
    Unit::ALL.into_iter().filter(|&unit| match unit {
        Unit::Mv => statement.is_mv(),
        _ => statement.iter_expressions().any(|expression| expression.op.get_unit() == unit),
    })
}

/// The mnemonics that `statement` issues to `unit`, without their options.
pub fn format_opcodes(debuggee: &Debuggee, statement: &Statement, unit: Unit) -> String {
    match &statement.kind {
        StatementKind::Mv(mv) if unit == Unit::Mv => mv.mode.name.to_owned(),
        StatementKind::MvNop if unit == Unit::Mv => "mvnop".to_owned(),
        _ => (statement.iter_expressions())
            .filter(|expression| expression.op.get_unit() == unit)
            .map(|expression| debuggee.format_source_excerpt(expression.opcode_span))
            .map(|opcode| opcode.chars().take_while(char::is_ascii_alphanumeric).collect::<String>())
            .join(";"),
    }
}
