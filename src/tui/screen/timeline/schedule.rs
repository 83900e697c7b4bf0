//! The detailed timeline: a row for each step or cycle, with the opcode in each unit, and at each port the
//! read with its slack, the write, and the writes in flight.

use super::columns::Columns;
use super::scale::Viewport;
use crate::analysis::{self, TimedDependency};
use crate::debug::{Position, Resource, Stride};
use crate::format::format_statement_line;
use crate::isa::{
    Access, Cycle, Direction, Memory, Statement, StatementKind, Step, Time, Unit, get_ready_time,
};
use crate::tui::canvas::Canvas;
use crate::tui::program_metrics::format_opcodes;
use crate::tui::text::{create_dim_span, create_span, pad_spans, truncate_text};
use crate::tui::theme;
use crate::tui::view::View;
use ratatui::layout::Rect;
use ratatui::text::Span;
use unicode_width::UnicodeWidthStr;

/// Maximum number of steps for which a write is in flight.
const MAX_LATENCY_STEPS: u64 = 4;

pub fn draw_schedule(
    view: &View,
    canvas: &mut Canvas,
    columns: &Columns,
    stride: Stride,
    viewport: &Viewport,
) {
    let (debuggee, schedule) = (view.debuggee, ScheduleView::new(view, stride, viewport));
    for (row, &position) in viewport.rows.iter().enumerate() {
        let Some(statement) = debuggee.get_statement(position.statement) else { continue };
        let starts_statement = position.cycle == Cycle::FIRST || row == 0;
        for (resource, column) in columns.resources {
            let width = usize::from(column.width);
            let cell = match resource {
                Resource::Unit(unit) => {
                    schedule.format_unit(statement, position, unit, starts_statement, width)
                }
                Resource::Port(memory) => schedule.format_port(statement, position, memory, width),
            };
            canvas.draw_line(column, row, cell);
        }
        if !starts_statement {
            continue;
        }
        let unit_area = columns.get_unit_area();
        if let Some(text) = format_idle_statement(view, statement, position) {
            canvas.draw_line(unit_area, row, text);
        } else if analysis::find_merge_obstacles(&debuggee.source, &debuggee.program, position.statement)
            .is_empty()
        {
            let margin = Rect { x: unit_area.x - 1, width: 1, ..unit_area };
            canvas.draw_line(margin, row, create_span("↓", theme::SUCCESS.bold()));
        }
        if position.repeat == 0 {
            columns.draw_code(view, canvas, row, position.statement);
        }
    }
}

pub fn format_schedule_legend() -> Vec<Span<'static>> {
    vec![
        create_span("R+2", theme::READ),
        create_dim_span(" read, 2 cycles spare  "),
        create_span("W", theme::WRITTEN),
        create_dim_span(" write  "),
        create_span("~", theme::IN_FLIGHT),
        create_dim_span(" in flight  "),
        create_span("↓", theme::SUCCESS),
        create_dim_span(" merges"),
    ]
}

/// The text that replaces the opcodes of a statement that uses no unit.
fn format_idle_statement(view: &View, statement: &Statement, position: Position) -> Option<Span<'static>> {
    Some(match statement.kind {
        StatementKind::Instruction(_) | StatementKind::Mv(_) | StatementKind::MvNop => return None,
        StatementKind::Nop { .. } => {
            let usage = view.debuggee.nop_report.get_usage(position.statement);
            match statement.get_wait_tag() {
                Some(tag) => create_dim_span(format!("nop; wait {tag}")),
                None if usage.is_some_and(|usage| position.repeat >= usage.needed_steps) => {
                    create_span("nop, not needed", theme::IN_FLIGHT)
                }
                None => create_dim_span("nop"),
            }
        }
        StatementKind::Invalid => create_span("does not parse", theme::ERROR),
        _ => create_dim_span(format_statement_line(view.debuggee, position.statement)),
    })
}

fn format_slack(prefix: &str, slack: i64) -> Span<'static> {
    let style = if slack < 0 { theme::HAZARD.bold().reversed() } else { theme::READ.bold() };
    create_span(format!("{prefix}{slack:+}"), style)
}

struct PendingWrite {
    port: Memory,
    write_time: Time,
    ready_time: Time,
}

/// The dependences and the pending writes of the visible rows.
struct ScheduleView<'a> {
    view: &'a View<'a>,
    stride: Stride,
    selected: Position,
    dependencies: Vec<TimedDependency>,
    pending_writes: Vec<PendingWrite>,
}

impl<'a> ScheduleView<'a> {
    fn new(view: &'a View, stride: Stride, viewport: &Viewport) -> Self {
        let program = &view.debuggee.program;
        let (first, last) = (viewport.rows[0], viewport.rows[viewport.rows.len() - 1]);
        let steps = first.to_time(program).get_step().0.saturating_sub(MAX_LATENCY_STEPS)
            ..=last.to_time(program).get_step().0;
        let statements = steps.map(Step).filter_map(|step| {
            program.statements().get(program.index_of_step(step)).filter(|statement| statement.step == step)
        });
        ScheduleView {
            view,
            stride,
            selected: viewport.selected,
            dependencies: analysis::find_dependencies(program, first.statement..last.statement + 1),
            pending_writes: statements.flat_map(list_writes).collect(),
        }
    }

    /// Whether the row at `position` includes `cycle` of the statement at `statement_index`.
    fn is_in_row(&self, position: Position, (statement_index, cycle): (usize, Cycle)) -> bool {
        statement_index == position.statement && (self.stride == Stride::Step || cycle == position.cycle)
    }

    fn find_min_slack(&self, position: Position, memory: Memory) -> Option<i64> {
        let dependencies = self.dependencies.iter().filter(|dependency| dependency.memory == memory);
        dependencies
            .filter(|dependency| self.is_in_row(position, dependency.read))
            .map(|dependency| dependency.slack)
            .min()
    }

    /// L1BM and L2BM have no port column, so the slack of a read from them is shown in the unit's column.
    fn find_transfer_slack(&self, statement: &Statement, position: Position, unit: Unit) -> Option<i64> {
        let mut memories = Vec::new();
        if unit == Unit::Mv && matches!(statement.kind, StatementKind::Mv(_)) {
            memories.push(Memory::L2bm);
        }
        for expression in statement.iter_expressions().filter(|expression| expression.op.get_unit() == unit) {
            expression.visit_accesses(|access| {
                if matches!(access.memory, Memory::L1bm | Memory::L2bm) && access.direction == Direction::Read
                {
                    memories.push(access.memory);
                }
            });
        }
        memories.into_iter().filter_map(|memory| self.find_min_slack(position, memory)).min()
    }

    fn format_unit(
        &self,
        statement: &Statement,
        position: Position,
        unit: Unit,
        starts_statement: bool,
        width: usize,
    ) -> Vec<Span<'static>> {
        let opcodes = format_opcodes(self.view.debuggee, statement, unit);
        if opcodes.is_empty() {
            return Vec::new();
        }

        // An opcode longer than `width` is shown without the unit prefix, which the column heading has.
        let suffix =
            opcodes.strip_prefix(&unit.get_name().to_lowercase()).filter(|suffix| !suffix.is_empty());
        let text = match suffix {
            _ if !starts_statement => "┆".to_owned(),
            Some(suffix) if opcodes.len() > width => format!("…{suffix}"),
            _ => opcodes,
        };
        let slack = self.find_transfer_slack(statement, position, unit);
        // The slack is right-aligned with an `R` prefix, because `l1bmd+4` would read as a different opcode.
        match slack.map(|slack| format_slack("R", slack)) {
            Some(label) if text.width() + label.width() < width => {
                [pad_spans(vec![create_span(text, theme::ACCENT)], width - label.width()), vec![label]]
                    .concat()
            }
            _ if slack.is_some_and(|slack| slack < 0) => {
                vec![create_span(truncate_text(&text, width - 1) + "!", theme::HAZARD.bold().reversed())]
            }
            _ => vec![create_span(truncate_text(&text, width), theme::ACCENT)],
        }
    }

    /// Formats a port column: the read on the left, and the write or the in-flight mark on the right.
    fn format_port(
        &self,
        statement: &Statement,
        position: Position,
        port: Memory,
        width: usize,
    ) -> Vec<Span<'static>> {
        let shows_addresses = self.stride == Stride::Cycle && width >= 10 && port != Memory::T;
        let read_width = if shows_addresses { (width - 5).min(9) } else { width.saturating_sub(1).min(5) };
        let format_label = |letter: char, access: Access| match access.region {
            _ if !shows_addresses => letter.to_string(),
            Some(region) if self.view.debuggee.is_computed(&region, position.statement) => {
                format!("{letter}*")
            }
            _ => format!("{letter}{}", access.addresses[position.cycle.index()]),
        };
        let read = self.find_access(statement, position, port, Direction::Read).map(|access| {
            let label = format_label('R', access);
            match self.find_min_slack(position, port) {
                None => create_span(label, theme::READ),
                Some(slack) if shows_addresses && label.len() + 4 <= read_width => {
                    format_slack(&(label + " "), slack)
                }
                Some(slack) => format_slack("R", slack),
            }
        });
        let mut spans = pad_spans(read.into_iter().collect(), read_width);
        if let Some(access) = self.find_access(statement, position, port, Direction::Write) {
            let feeds_selection = self.dependencies.iter().any(|dependency| {
                dependency.memory == port
                    && self.is_in_row(position, dependency.write)
                    && self.is_in_row(self.selected, dependency.read)
            });
            let style =
                if feeds_selection { theme::WRITTEN.bold().reversed() } else { theme::WRITTEN.bold() };
            spans.push(create_span(format_label('W', access), style));
        } else if self.has_write_in_flight(position, port) {
            spans.push(create_span("~", theme::IN_FLIGHT));
        }
        spans
    }

    /// The first access to `port` that no constant mask blocks in the row at `position`.
    fn find_access(
        &self,
        statement: &Statement,
        position: Position,
        port: Memory,
        direction: Direction,
    ) -> Option<Access> {
        let mut first_access = None;
        statement.as_instruction()?.visit_accesses(|access| {
            let mut live_cycles = statement.get_live_cycles(access.mask).iter();
            let is_live = live_cycles.any(|cycle| self.is_in_row(position, (position.statement, cycle)));
            if access.memory.get_port_memory() == port && access.direction == direction && is_live {
                first_access.get_or_insert(access);
            }
        });
        first_access
    }

    fn has_write_in_flight(&self, position: Position, port: Memory) -> bool {
        let time = position.to_time(&self.view.debuggee.program);
        self.pending_writes
            .iter()
            .any(|write| write.port == port && write.write_time < time && time < write.ready_time)
    }
}

fn list_writes(statement: &Statement) -> Vec<PendingWrite> {
    let mut writes = Vec::new();
    for expression in statement.iter_expressions() {
        expression.visit_accesses(|access| {
            if access.direction != Direction::Write {
                return;
            }
            for cycle in statement.get_live_cycles(access.mask).iter() {
                let write_time = statement.step.to_time(cycle);
                let ready_time = get_ready_time(&expression.op, &access, write_time);
                writes.push(PendingWrite { port: access.memory.get_port_memory(), write_time, ready_time });
            }
        });
    }
    writes
}
