//! Builds the views of the units of a statement.

use super::bus_value::{build_input, build_output, build_transfer_input};
use super::context::{DatapathContext, DatapathDetail};
use super::notes::{describe_changes, describe_expression, describe_get};
use super::unit_view::{CycleSummary, StoreView, UnitNote, UnitView};
use crate::debug::query::board_source::KnownBoard;
use crate::debug::query::resolved_access::{ResolvedAccess, resolve_statement_accesses};
use crate::debug::query::step_simulator::StepSimulator;
use crate::debug::query::type_inference::TypeInference;
use crate::debug::replay::position::Position;
use crate::debug::replay::view::RunView;
use crate::isa::{Cycle, Direction, Expression, Lanes, OperandId, Output, StatementKind, Unit};
use crate::number::ValueType;
use crate::sim::{Board, StepPreview};
use smallvec::SmallVec;

/// Returns a `UnitView` per unit in the cycle at the cursor. `value_type` overrides the type of every value.
pub fn build_datapath(view: &RunView, value_type: Option<ValueType>) -> Vec<UnitView> {
    let (debuggee, position) = (view.debuggee(), view.position());
    if position.statement >= debuggee.program.statements().len() {
        return Vec::new();
    }
    if position.statement >= debuggee.runnable_end {
        return vec![UnitView {
            opcode: debuggee.get_statement_text(position.statement),
            is_patch: debuggee.get_patch(position.statement).is_some(),
            ..UnitView::default()
        }];
    }
    let step = StepRequest {
        statement: position.statement,
        before_step: &view.cursor().before_step,
        is_executed: view.cursor().can_advance,
        value_type,
        detail: DatapathDetail::Full,
    };
    step.with_context(view, &mut StepPreview::default(), |context| build_units(context, position))
}

/// Selects the statement and the options of a datapath.
pub struct StepRequest<'a> {
    pub statement: usize,
    pub before_step: &'a Board,
    /// False for the statement at which execution halts, which stores nothing.
    pub is_executed: bool,
    pub value_type: Option<ValueType>,
    pub detail: DatapathDetail,
}

impl StepRequest<'_> {
    /// Calls `build` with the context for all cycles of the statement. `preview` is a reusable buffer.
    pub fn with_context<T>(
        &self,
        view: &RunView,
        preview: &mut StepPreview,
        build: impl FnOnce(&mut DatapathContext) -> T,
    ) -> T {
        let StepRequest { statement, before_step, value_type, detail, .. } = *self;
        let debuggee = view.debuggee();
        let mut source = KnownBoard { debuggee, board: before_step };
        let writes = match self.is_executed {
            true => resolve_statement_accesses(&mut source, statement, Direction::Write, view.focus())
                .unwrap_or_default(),
            false => Vec::new(),
        };
        build(&mut DatapathContext {
            view,
            statement,
            simulator: StepSimulator::new(
                &debuggee.program,
                statement,
                before_step,
                view.focus(),
                preview,
                &writes,
            ),
            writes: &writes,
            inference: TypeInference::from_replay(&view.start_replay()).with_board(statement, before_step),
            value_type,
            detail,
        })
    }
}

/// Builds the `UnitView`s at `position`, which must be within the statement of `context`.
pub fn build_units(context: &mut DatapathContext, position: Position) -> Vec<UnitView> {
    let debuggee = context.debuggee();
    let all_writes = context.writes;
    let (unit, notes) = match &debuggee.program.statements()[context.statement].kind {
        StatementKind::Instruction(instruction) if !instruction.expressions.is_empty() => {
            let expressions = instruction.expressions.iter().enumerate();
            return expressions
                .map(|(index, expression)| build_unit(context, expression, index, position.cycle))
                .collect();
        }
        &StatementKind::Nop { count: count @ 2.., .. } => {
            (None, vec![UnitNote::NopStep { index: position.repeat, count }])
        }
        StatementKind::Mv(mv) => {
            let mut notes = vec![UnitNote::MvTransfer(mv.clone())];
            notes.extend(describe_changes(context, all_writes));
            (Some(Unit::Mv), notes)
        }
        StatementKind::Get(get) => (None, vec![describe_get(context, get)]),
        StatementKind::Set(_) => (None, Vec::from_iter(describe_changes(context, all_writes))),
        _ => (None, Vec::new()),
    };
    vec![UnitView {
        unit,
        opcode: debuggee.get_statement_text(context.statement),
        is_patch: debuggee.get_patch(context.statement).is_some(),
        notes,
        ..UnitView::default()
    }]
}

fn build_unit<'a>(
    context: &mut DatapathContext<'a>,
    expression: &'a Expression,
    expression_index: usize,
    cycle: Cycle,
) -> UnitView {
    let is_expression_write = |write: &&ResolvedAccess| {
        write.cycle == cycle && write.expression.is_some() && write.expression_index == expression_index
    };
    let writes: SmallVec<ResolvedAccess, 8> =
        context.writes.iter().filter(is_expression_write).copied().collect();
    let mut view = UnitView {
        unit: Some(expression.op.get_unit()),
        opcode: context.debuggee().format_source_excerpt(expression.opcode_span),
        inputs: (0..expression.sources.len())
            .map(|index| build_input(context, expression, index, cycle))
            .collect(),
        notes: describe_expression(context, expression, cycle, &writes),
        ..UnitView::default()
    };
    let Some(register) = expression.op.get_forwarding_register() else { return view };
    view.inputs.extend(build_transfer_input(context, expression, cycle));
    let first_input_type = view.inputs.first().map(|input| input.value_type);
    let output_type =
        context.value_type.or(expression.get_result_signature().value_type).or(first_input_type);
    view.output = Some(build_output(context, expression, register, output_type, cycle));
    view.flags = context.simulator.preview().get_flags(register, context.pe(), cycle);
    view.stores = (0..expression.destinations.len())
        .map(|index| build_store(context, expression, index, cycle, &writes))
        .collect();
    if context.detail == DatapathDetail::Full {
        view.cycles = Some(Box::new(Cycle::ALL.map(|cycle| CycleSummary {
            input: (expression.sources.len() == 1).then(|| build_input(context, expression, 0, cycle)),
            output: build_output(context, expression, register, output_type, cycle),
        })));
    }
    view
}

/// Builds the view of the destination at `destination_index`. `writes` are the writes of `expression` in
/// `cycle`.
fn build_store<'a>(
    context: &mut DatapathContext<'a>,
    expression: &Expression,
    destination_index: usize,
    cycle: Cycle,
    writes: &[ResolvedAccess<'a>],
) -> StoreView {
    let destination = &expression.destinations[destination_index];
    let mask = destination.mask.map(|mask| (mask, context.read_flags(mask, cycle)));
    let flags = mask.map_or(Lanes::ALL, |(_, flags)| flags);
    let name = match destination.output {
        Output::Region(region) => {
            region.memory.format_operand(region.length, context.read_address(&region, cycle))
        }
        Output::T => "$t".to_owned(),
        Output::Base(memory, length) => memory.format_operand(length, ""),
        Output::Flags(entry) => format!("$omr{entry}"),
        Output::Nowrite => "$nowrite".to_owned(),
    };
    let operand = Some(OperandId::Destination(destination_index as u8));
    let stored_writes = writes.iter().filter(|write| write.operand == operand && !write.lanes.is_empty());
    let infers_old_type = context.detail == DatapathDetail::Full;
    StoreView {
        name,
        selected: [0, 1].map(|index| destination.get_bus_lanes(index)),
        stored: [0, 1].map(|index| destination.get_stored_lanes(flags, index)),
        mask,
        changes: stored_writes.map(|write| context.read_change(write, infers_old_type)).collect(),
    }
}
