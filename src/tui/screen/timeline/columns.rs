//! The columns of the timeline: one for each unit and memory port, and one for the code.

use super::scale::TimeScale;
use crate::debug::{Resource, Stride};
use crate::format::format_statement_line;
use crate::isa::Unit;
use crate::tui::canvas::Canvas;
use crate::tui::highlight::highlight_code;
use crate::tui::text::{create_dim_span, create_span};
use crate::tui::theme;
use crate::tui::view::View;
use ratatui::layout::Rect;

/// Minimum width of the code column. A narrower code column is hidden.
const MIN_CODE_WIDTH: u16 = 14;
/// Maximum width reserved for the code before the unit columns grow.
const MAX_CODE_WIDTH: u16 = 36;

pub struct Columns {
    pub resources: [(Resource, Rect); Resource::ALL.len()],
    code: Rect,
}

impl Columns {
    /// Lays out the columns, widening those of the used resources in stages while they fit in `area`.
    pub fn new(view: &View, area: Rect, scale: TimeScale) -> Columns {
        let utilization = view.debuggee.utilization();
        let mut widths = Resource::ALL.map(|resource| resource.get_name().len().min(4) as u16);
        let mut available_width = area.width.saturating_sub(widths.iter().map(|width| width + 1).sum());
        // Each stage is the target (unit column width, port column width).
        let stages: &[(u16, u16)] = match scale {
            TimeScale::Steps(_) => &[(4, 4), (6, 6), (12, 12)],
            TimeScale::Single(Stride::Step | Stride::Statement) => &[(4, 4), (4, 6), (7, 6), (10, 6)],
            TimeScale::Single(Stride::Cycle) => &[(4, 4), (4, 6), (6, 6), (6, 14), (9, 15)],
        };
        for &(unit_width, port_width) in stages {
            for _ in 0..unit_width.max(port_width) {
                for (resource, width) in Resource::ALL.into_iter().zip(&mut widths) {
                    let target_width = match (resource, scale) {
                        (Resource::Unit(_), TimeScale::Steps(_)) => unit_width,
                        (Resource::Unit(unit), TimeScale::Single(_)) => {
                            unit_width.min(measure_unit(view, unit))
                        }
                        (Resource::Port(_), _) => port_width,
                    };
                    if available_width > 0 && *width < target_width && utilization.get_total(resource) > 0 {
                        *width += 1;
                        available_width -= 1;
                    }
                }
            }
        }
        // The width not reserved for the code goes to long opcodes and to the slack labels of transfers.
        for (resource, width) in Resource::ALL.into_iter().zip(&mut widths) {
            if let Resource::Unit(unit) = resource {
                let surplus = available_width.saturating_sub(view.metrics.code_width.min(MAX_CODE_WIDTH) + 2);
                let growth = measure_unit(view, unit).saturating_sub(*width).min(surplus);
                *width += growth;
                available_width -= growth;
            }
        }
        let mut x = area.x;
        let resources = std::array::from_fn(|index| {
            let column = Rect { x: x + 1, width: widths[index], ..area };
            x = column.right();
            (Resource::ALL[index], column.intersection(area))
        });
        let code_width = if available_width >= MIN_CODE_WIDTH { available_width - 2 } else { 0 };
        Columns { resources, code: Rect { x: x + 2, width: code_width, ..area } }
    }

    /// The area of all unit columns together.
    pub fn get_unit_area(&self) -> Rect {
        self.resources[0].1.union(self.resources[Unit::ALL.len() - 1].1)
    }

    /// Draws two heading rows at the top of `pane`, and a rule to the right of each column.
    pub fn draw_headings(&self, view: &View, canvas: &mut Canvas, pane: Rect, row_count: usize) {
        for (resource, column) in self.resources {
            let heading = Rect { y: pane.y, height: 2, ..column };
            let name = if resource == Resource::Unit(Unit::Matrix) && column.width < 6 {
                "mat"
            } else {
                resource.get_name()
            };
            if view.debuggee.utilization().get_total(resource) > 0 {
                canvas.draw_line(heading, 0, create_span(name, theme::BOLD));
                canvas.draw_line(heading, 1, create_dim_span(format_utilization(view, resource)));
            } else {
                canvas.draw_line(heading, 0, create_dim_span(name));
            }
            let rule = Rect { x: column.right(), width: 1, ..pane }.intersection(pane);
            (0..row_count + 2).for_each(|row| canvas.draw_line(rule, row, create_span("│", theme::RULE)));
        }
    }

    pub fn draw_code(&self, view: &View, canvas: &mut Canvas, row: usize, statement_index: usize) {
        if !self.code.is_empty() && view.debuggee.get_statement(statement_index).is_some() {
            canvas.draw_line(
                self.code,
                row,
                highlight_code(&format_statement_line(view.debuggee, statement_index)),
            );
        }
    }
}

/// Returns the width of the longest opcode of `unit`, plus a slack label for a transfer unit. Zero if `unit`
/// is unused.
fn measure_unit(view: &View, unit: Unit) -> u16 {
    match (view.metrics.opcode_widths[unit], unit) {
        (0, _) => 0,
        (width, Unit::L1bm | Unit::L2bm | Unit::Mv) => width + " R+10".len() as u16,
        (width, _) => width.max(4),
    }
}

/// The percentage of steps that use `resource`. MV statements take no steps, so they are counted instead.
pub fn format_utilization(view: &View, resource: Resource) -> String {
    let busy_count = view.debuggee.utilization().get_total(resource);
    let step_count = view.debuggee.program.score().steps;
    match 100 * busy_count / step_count.max(1) {
        _ if resource == Resource::Unit(Unit::Mv) => format!("×{busy_count}"),
        0 if busy_count > 0 => "<1%".to_owned(),
        percentage => format!("{percentage}%"),
    }
}
