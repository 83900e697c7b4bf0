//! The program being debugged, with everything that static analysis derives from it.

use crate::analysis::{Hazard, dataflow::DataflowGraph, find_hazards};
use crate::analysis::{NopReport, Profile};
use crate::check;
use crate::debug::error::{CommandError, CommandResult};
use crate::debug::program::access_index::{ReadIndex, WriteIndex};
use crate::debug::program::base_registers::FirstBaseWrites;
use crate::debug::program::error::LoadError;
use crate::debug::program::label::LocationLabel;
use crate::debug::program::patch::{Patch, PatchKind, PatchedProgram, apply_patches};
use crate::debug::program::utilization::Utilization;
use crate::isa::{
    Cell, Cycle, Instruction, L1bmPort, Lanes, Memory, Pe, Program, Region, Statement, StatementKind,
};
use crate::judge::{Options, Tensor, Testcase, build_declared_tensors};
use crate::number::ValueType;
use crate::sim::{Board, Host, LoadedElement};
use crate::source::{Diagnostic, Severity, SourceText, Span, escape_controls};
use crate::syntax::{DirectiveKind, ParseOutput, parse_directives, parse_source_text};
use itertools::Itertools;
use std::sync::{Arc, OnceLock};

/// Maximum number of source characters that a message quotes.
const MAX_EXCERPT_CHARS: usize = 200;

/// Maximum statement count for dead code diagnostics, because that analysis delays the first frame.
const MAX_DEAD_CODE_STATEMENTS: usize = 10_000;

/// The inputs of a run, other than the program and its patches.
#[derive(Clone, Default)]
pub struct RunInputs {
    pub testcase: Option<Arc<Testcase>>,
    /// Run the program's own `d set` statements although there is a testcase, as `judge --enable-set` does.
    pub enable_set: bool,
    pub host: Arc<Host>,
}

pub struct Debuggee {
    pub source: Arc<SourceText>,
    /// The statements that run: with the patches, and without the statements that the judge skips.
    pub program: Program,
    pub testcase: Option<Arc<Testcase>>,
    /// The diagnostics of the source file without patches, sorted by line.
    pub diagnostics: Arc<[Diagnostic]>,
    /// The index of the first statement that does not parse or cannot issue, or the statement count.
    pub runnable_end: usize,
    /// The board before the first statement, initialized with the testcase's inputs and the host's files.
    pub initial_board: Board,
    /// The location labels that `#@name` directives declare.
    pub labels: Vec<LocationLabel>,
    pub profile: Profile,
    pub nop_report: NopReport,
    pub patches: Vec<Patch>,
    pub(in crate::debug) write_index: WriteIndex,
    enable_set: bool,
    host: Arc<Host>,
    error_count: u64,
    /// The lines whose `d set` the judge skips, in ascending order.
    skipped_lines: Vec<u32>,
    /// See [`PatchedProgram::inserted`].
    patch_statements: Vec<(usize, usize)>,
    /// The index of the first statement of the suffix program, if that is appended.
    suffix_start: Option<usize>,
    first_base_writes: FirstBaseWrites,
    hazards: OnceLock<Vec<Hazard>>,
    utilization: OnceLock<Utilization>,
    read_index: OnceLock<ReadIndex>,
    declared_tensors: Vec<Tensor>,
}

/// The result of checking a file, which patches do not change.
struct CheckResult {
    diagnostics: Arc<[Diagnostic]>,
    /// Includes the errors that are omitted from `diagnostics` by the diagnostic limit.
    error_count: u64,
}

impl Debuggee {
    pub fn new(source: Arc<SourceText>, inputs: RunInputs) -> Debuggee {
        let parsed = parse_source_text(&source);
        Debuggee::from_parsed(source, parsed, inputs, Vec::new())
    }

    pub(in crate::debug) fn from_parsed(
        source: Arc<SourceText>,
        parsed: ParseOutput,
        inputs: RunInputs,
        patches: Vec<Patch>,
    ) -> Debuggee {
        let ParseOutput { program, diagnostics } = parsed;
        let report =
            check::check_program(&source, &program, Severity::Note).with_parse_diagnostics(diagnostics);
        let error_count = report.count_severity(Severity::Error) as u64;
        let mut diagnostics = report.diagnostics;
        if program.statements().len() <= MAX_DEAD_CODE_STATEMENTS {
            let outputs = inputs.testcase.as_ref().map(|testcase| testcase.live_out());
            let graph = DataflowGraph::build(&program);
            diagnostics
                .extend(check::check_dead_code(&source, &program, &graph, outputs.as_ref()).diagnostics);
            diagnostics.sort_by_key(|diagnostic| (diagnostic.line, diagnostic.severity));
        }
        Debuggee::from_checked(
            source,
            program,
            CheckResult { diagnostics: diagnostics.into(), error_count },
            inputs,
            patches,
        )
    }

    /// Returns a debuggee with the same source and inputs, and with `patches` replacing `self.patches`.
    pub(in crate::debug) fn with_patches(&self, patches: Vec<Patch>) -> Debuggee {
        let program = parse_source_text(&self.source).program;
        Debuggee::from_checked(
            Arc::clone(&self.source),
            program,
            self.clone_check_result(),
            self.clone_inputs(),
            patches,
        )
    }

    /// Returns a debuggee with the testcase's suffix program appended to the source. `None` if there is no
    /// suffix program.
    pub(in crate::debug) fn with_suffix_program(&self) -> CommandResult<Option<Debuggee>> {
        let Some(testcase) =
            self.testcase.as_ref().filter(|testcase| !testcase.suffix().statements().is_empty())
        else {
            return Ok(None);
        };
        let parts = vec![SourceText::clone(&self.source), testcase.suffix_source().clone()];
        let source = Arc::new(SourceText::concatenate_sources(parts).map_err(LoadError::from)?);
        let program = parse_source_text(&source).program;
        let debuggee = Debuggee::from_checked(
            source,
            program,
            self.clone_check_result(),
            self.clone_inputs(),
            self.patches.clone(),
        );
        Ok(Some(Debuggee { suffix_start: Some(self.program.statements().len()), ..debuggee }))
    }

    /// Whether the statement at `index` belongs to the testcase's suffix program.
    pub fn is_suffix_statement(&self, index: usize) -> bool {
        self.suffix_start.is_some_and(|start| index >= start)
    }

    fn clone_check_result(&self) -> CheckResult {
        CheckResult { diagnostics: Arc::clone(&self.diagnostics), error_count: self.error_count }
    }

    fn from_checked(
        source: Arc<SourceText>,
        program: Program,
        checked: CheckResult,
        inputs: RunInputs,
        patches: Vec<Patch>,
    ) -> Debuggee {
        let (program, skipped_lines) = remove_skipped_sets(program, &inputs);
        let PatchedProgram { program, inserted } = apply_patches(program, &patches);
        let first_base_writes = FirstBaseWrites::from_program(&program);
        let (write_index, nop_report) = rayon::join(
            || {
                WriteIndex::new(&program, |region, statement| {
                    first_base_writes.is_computed(region, statement)
                })
            },
            || NopReport::new(&program),
        );
        let declared_tensors = build_declared_tensors(&source);
        let mut initial_board =
            inputs.testcase.as_ref().map_or_else(Board::default, |testcase| testcase.board());
        inputs.host.prepare_board(&mut initial_board);
        let mut debuggee = Debuggee {
            runnable_end: program.statements().len(),
            initial_board,
            labels: collect_labels(&source),
            profile: Profile::new(&source, &program),
            nop_report,
            source,
            program,
            testcase: inputs.testcase,
            diagnostics: checked.diagnostics,
            patches,
            write_index,
            enable_set: inputs.enable_set,
            host: inputs.host,
            error_count: checked.error_count,
            skipped_lines,
            patch_statements: inserted,
            suffix_start: None,
            first_base_writes,
            hazards: OnceLock::new(),
            utilization: OnceLock::new(),
            read_index: OnceLock::new(),
            declared_tensors,
        };
        if let Some(error) = debuggee.find_blocking_error() {
            debuggee.runnable_end = debuggee.find_statement_at_line(error.line);
        }
        debuggee
    }

    pub fn clone_inputs(&self) -> RunInputs {
        RunInputs {
            testcase: self.testcase.clone(),
            enable_set: self.enable_set,
            host: Arc::clone(&self.host),
        }
    }

    pub fn host(&self) -> &Host {
        &self.host
    }

    /// The element of a loaded file that `writer` stores in `lanes` of `cell`. `writer` is a statement index,
    /// or `None` for the initial contents.
    pub fn find_loaded_element(
        &self,
        writer: Option<usize>,
        cell: Cell,
        lanes: Lanes,
    ) -> Option<LoadedElement> {
        let Some(statement) = writer else { return self.host.find_element(cell, lanes) };
        match &self.get_patch(statement)?.kind {
            PatchKind::Load(load) => load.find_element(cell, lanes),
            _ => None,
        }
    }

    /// Whether the run has patches, host loads or raised tags, none of which the judge applies.
    pub fn has_external_changes(&self) -> bool {
        !self.patches.is_empty() || !self.host.loads().is_empty() || !self.host.raised_tags().is_empty()
    }

    /// Whether `self` and `other` have the same run inputs, and therefore the same initial board.
    pub(in crate::debug) fn has_same_inputs(&self, other: &Debuggee) -> bool {
        self.testcase.as_ref().map(Arc::as_ptr) == other.testcase.as_ref().map(Arc::as_ptr)
            && Arc::ptr_eq(&self.host, &other.host)
    }

    /// All hazards, including those beyond the diagnostic limit, sorted by reading statement.
    pub fn hazards(&self) -> &[Hazard] {
        self.hazards.get_or_init(|| find_hazards(&self.source, &self.program))
    }

    pub fn utilization(&self) -> &Utilization {
        self.utilization.get_or_init(|| Utilization::from_program(&self.program))
    }

    pub(in crate::debug) fn read_index(&self) -> &ReadIndex {
        self.read_index.get_or_init(|| {
            ReadIndex::new(&self.program, |region, statement| self.is_computed(region, statement))
        })
    }

    /// The tensors of the `#@tensor` directives.
    pub fn declared_tensors(&self) -> &[Tensor] {
        &self.declared_tensors
    }

    /// Iterates over the testcase's input and output tensors, then the `#@tensor` tensors.
    pub fn iter_tensors(&self) -> impl Iterator<Item = &Tensor> {
        let testcase_tensors =
            self.testcase.iter().flat_map(|testcase| testcase.inputs().iter().chain([testcase.output()]));
        testcase_tensors.chain(self.declared_tensors())
    }

    pub fn get_statement(&self, index: usize) -> Option<&Statement> {
        self.program.statements().get(index)
    }

    /// The index of the first statement of the file on or after `line`, or the statement count.
    pub fn find_statement_at_line(&self, line: u32) -> usize {
        let mut index = self.program.index_of_line(line);
        while self.get_patch(index).is_some() {
            index += 1;
        }
        index
    }

    /// Like [`find_statement_at_line`](Self::find_statement_at_line), for a line number from the user.
    pub fn resolve_line(&self, line: u32) -> CommandResult<usize> {
        let line_count = self.source.line_count();
        if !(1..=line_count).contains(&line) {
            return Err(CommandError::LineOutOfRange { line, line_count });
        }
        Ok(self.find_statement_at_line(line))
    }

    /// The patch that inserted the statement at `index`. `None` for a statement from the file.
    pub fn get_patch(&self, index: usize) -> Option<&Patch> {
        let entry = self.patch_statements.binary_search_by_key(&index, |&(statement, _)| statement).ok()?;
        Some(&self.patches[self.patch_statements[entry].1])
    }

    /// Whether `line` has a `d set` that does not run because the judge would skip it.
    pub fn is_skipped_line(&self, line: u32) -> bool {
        self.skipped_lines.binary_search(&line).is_ok()
    }

    pub fn skipped_lines(&self) -> &[u32] {
        &self.skipped_lines
    }

    /// Whether a `d set` of the file runs, which turns an accepted result into `Outcome::Void`.
    pub fn has_enabled_set(&self) -> bool {
        let is_set = |statement: &&Statement| matches!(statement.kind, StatementKind::Set(_));
        self.program.statements().iter().filter(is_set).count() > self.patch_statements.len()
    }

    /// The source text of `span` on one line, with control characters escaped and the length limited.
    pub fn format_source_excerpt(&self, span: Span) -> String {
        let text = self.source.slice(span);
        let end = text.char_indices().nth(MAX_EXCERPT_CHARS).map_or(text.len(), |(offset, _)| offset);
        let mut excerpt = escape_controls(&text[..end].split_ascii_whitespace().join(" ")).into_owned();
        if end < text.len() {
            excerpt.push('…');
        }
        excerpt
    }

    /// Returns the source text of the statement at `index`, or the command text if a patch inserted it.
    pub fn get_statement_text(&self, index: usize) -> String {
        match self.get_patch(index) {
            Some(patch) => patch.command_text.to_string(),
            None => self.format_source_excerpt(self.program.statements()[index].span),
        }
    }

    pub fn get_diagnostics_at_line(&self, line: u32) -> &[Diagnostic] {
        let start = self.diagnostics.partition_point(|diagnostic| diagnostic.line < line);
        let end = self.diagnostics.partition_point(|diagnostic| diagnostic.line <= line);
        &self.diagnostics[start..end]
    }

    /// The first error that prevents its statement from executing. Hazards do not prevent execution.
    pub fn find_blocking_error(&self) -> Option<&Diagnostic> {
        self.diagnostics.iter().find(|diagnostic| !check::allows_execution(diagnostic))
    }

    /// The number of errors for which the assembler rejects the program.
    pub fn error_count(&self) -> u64 {
        self.error_count
    }

    /// The type that a `#@name` or `#@tensor` directive or the testcase's output declares for `cell`.
    pub fn find_declared_type(&self, cell: Cell) -> Option<ValueType> {
        let get_output_type = || {
            let element = self.testcase.as_ref()?.find_outputs_at(cell).next()?;
            Some(element.dtype().to_value_type())
        };
        let get_tensor_type = || {
            self.declared_tensors
                .iter()
                .find_map(|tensor| Some(tensor.find_elements_in(cell).next()?.dtype().to_value_type()))
        };
        let mut labels = self.labels.iter().filter(|label| label.covers_cell(cell));
        labels.find_map(|label| label.value_type).or_else(get_tensor_type).or_else(get_output_type)
    }

    /// Whether [`find_declared_type`](Self::find_declared_type) can be `Some` for a cell of `memory`.
    pub fn has_declared_types(&self, memory: Memory) -> bool {
        self.testcase.is_some()
            || !self.declared_tensors.is_empty()
            || self.labels.iter().any(|label| label.location.memory == memory)
    }

    /// Whether `cell` has input data at the start of the run.
    pub fn has_input_at(&self, cell: Cell) -> bool {
        self.testcase.as_ref().is_some_and(|testcase| testcase.has_input_at(cell))
            || self.host.find_element(cell, Lanes::ALL).is_some()
    }

    /// The type of the input data in `cell`.
    pub fn find_input_type(&self, cell: Cell) -> Option<ValueType> {
        let get_testcase_type =
            || Some(self.testcase.as_ref()?.find_inputs_at(cell).next()?.dtype().to_value_type());
        self.host.find_type(cell).or_else(get_testcase_type)
    }

    /// Whether the addresses of `region` at `statement` depend on run-time values.
    pub fn is_computed(&self, region: &Region, statement: usize) -> bool {
        self.first_base_writes.is_computed(region, statement)
    }

    /// The base register and the T entry that are added to the address of `region`, where they apply.
    pub(in crate::debug) fn get_address_cells(
        &self,
        region: &Region,
        statement: usize,
        pe: Pe,
        cycle: Cycle,
    ) -> [Option<Cell>; 2] {
        let base = self.first_base_writes.find_active_base(region.memory, statement);
        let t_entry = region.t_indirect.then(|| Cell::from_cycle(Memory::T, pe, cycle, 0));
        [base.map(|register| Cell::new(register, pe, 0)), t_entry]
    }

    /// The index of the statement whose results the forwarding registers hold before `statement`. `statement`
    /// may equal the statement count.
    pub fn find_producer(&self, statement: usize) -> Option<usize> {
        let is_forwarding = |statement: &Statement| {
            statement.as_instruction().is_some_and(|instruction| !instruction.noforward)
        };
        match self.get_statement(statement) {
            Some(statement) => statement.producer.map(|producer| producer as usize),
            None => self.program.statements().iter().rposition(is_forwarding),
        }
    }

    /// The transfer mode with which a turnaround read at `statement` distributes its data.
    pub fn find_turnaround_port(&self, statement: usize) -> L1bmPort {
        let register = Cell::new(Memory::Turnaround, Pe::default(), 0);
        let writers = self.write_index.iter_direct_writers(register, statement);
        let mut instructions = writers.filter_map(|index| self.get_statement(index)?.as_instruction());
        let transfer =
            instructions.find(|instruction| !instruction.noforward).and_then(Instruction::find_up_transfer);
        transfer.map_or(L1bmPort::DEFAULT_TURNAROUND, |transfer| transfer.port)
    }
}

fn collect_labels(source: &SourceText) -> Vec<LocationLabel> {
    let (directives, _) = parse_directives(source);
    let to_label = |kind| match kind {
        DirectiveKind::Name { location, name, value_type } => {
            Some(LocationLabel { location, name: Some(name), value_type })
        }
        _ => None,
    };
    directives.into_iter().filter_map(|directive| to_label(directive.kind)).collect()
}

/// Removes the `d set` statements and host commands that the judge skips, and returns their lines. Without a
/// testcase, nothing is removed.
fn remove_skipped_sets(program: Program, inputs: &RunInputs) -> (Program, Vec<u32>) {
    let options = Options { enable_set: inputs.enable_set, ..Options::default() };
    // A `d get` is retained: it has no side effects, and is useful as a breakpoint location.
    let is_skipped = |Statement { kind, .. }: &Statement| {
        inputs.testcase.is_some() && !options.keeps_statement(kind) && !matches!(kind, StatementKind::Get(_))
    };
    let skipped_lines: Vec<u32> = program
        .statements()
        .iter()
        .filter(|statement| is_skipped(statement))
        .map(|statement| statement.line)
        .collect();
    if skipped_lines.is_empty() {
        return (program, skipped_lines);
    }
    let mut statements = program.into_statements();
    statements.retain(|statement| !is_skipped(statement));
    (Program::new(statements), skipped_lines)
}
