//! The sources and results of the selected line, in the baseline and in the current run.

use crate::debug::{BaselineDiff, OperandValues, Value};
use crate::isa::{Cycle, Pe};
use crate::tui::canvas::Canvas;
use crate::tui::geometry::BORDER_HEIGHT;
use crate::tui::text::{create_dim_span, create_plain_span, create_span, fit_value, pad_text};
use crate::tui::theme;
use crate::tui::view::View;
use ratatui::layout::Rect;
use ratatui::text::Line;
use std::sync::{Arc, Weak};
use unicode_width::UnicodeWidthStr;

const ROLE_WIDTH: usize = "out ".len();
/// Minimum row count of the table: two source operands and one result.
const MIN_ROW_COUNT: u16 = 3;

/// Caches the operand values, because reading the baseline's values requires a replay.
#[derive(Default)]
pub struct ValueTable {
    diff: Weak<BaselineDiff>,
    /// The line, the PE and the cycle that `operands` belong to.
    key: Option<(u32, Pe, Cycle)>,
    operands: Vec<OperandValues>,
}

/// Returns the pane height for a typical line, so that the height is independent of the selection.
pub fn get_height(view: &View) -> u16 {
    (view.metrics.typical_datapath_height / 2).max(MIN_ROW_COUNT) + 1 + BORDER_HEIGHT
}

impl ValueTable {
    /// Updates the cached operand values for `line`, which is `None` for a baseline-only row of `diff`.
    pub fn update(&mut self, view: &View, diff: &Arc<BaselineDiff>, line: Option<u32>) {
        let key = line.map(|line| (line, view.session.focus(), view.session.position().cycle));
        if self.key == key && self.diff.ptr_eq(&Arc::downgrade(diff)) {
            return;
        }
        let operands = key.and_then(|(line, pe, cycle)| {
            let (statement_index, _) = view.find_statement(line)?;
            diff.compare_operands(view.session, statement_index, pe, cycle).ok()
        });
        *self = ValueTable { diff: Arc::downgrade(diff), key, operands: operands.unwrap_or_default() };
    }

    pub fn draw(&self, view: &View, canvas: &mut Canvas, area: Rect) {
        let mut title = vec![create_plain_span("Values")];
        title.extend(
            self.key
                .map(|(line, pe, cycle)| create_dim_span(format!(" · line {line} · cycle {cycle} · {pe}"))),
        );
        let inner = canvas.draw_pane(area, title, false);
        if self.operands.is_empty() {
            return canvas.draw_line(
                inner,
                0,
                create_dim_span("This row has no expression in the current program."),
            );
        }
        let names: Vec<String> =
            self.operands.iter().map(|operand| view.debuggee.format_source_excerpt(operand.span)).collect();
        let name_width =
            names.iter().map(|name| name.width()).max().unwrap_or(0).min(usize::from(inner.width) / 3) + 2;
        let max_value_width = usize::from(inner.width).saturating_sub(ROLE_WIDTH + name_width + 3) / 2;
        let format_value = |value: &Value| {
            fit_value(
                &Value { value_type: view.value_type.unwrap_or(value.value_type), ..*value },
                max_value_width,
            )
        };
        let old_texts: Vec<String> = self
            .operands
            .iter()
            .map(|operand| operand.old.as_ref().map_or("none".to_owned(), format_value))
            .collect();
        let old_width = old_texts.iter().map(|text| text.width()).fold("baseline".len(), usize::max);
        let heading = format!("{:1$}{2:old_width$}   current", "", ROLE_WIDTH + name_width, "baseline");
        let mut lines = vec![Line::from(create_dim_span(heading))];
        for ((operand, name), old_text) in self.operands.iter().zip(&names).zip(&old_texts) {
            let (mark, style) = match operand.old {
                None => (create_dim_span("   "), theme::PLAIN),
                Some(_) if operand.is_different() => {
                    (create_span(" ≠ ", theme::ERROR.bold()), theme::ERROR.bold())
                }
                Some(_) => (create_dim_span(" = "), theme::PLAIN),
            };
            lines.push(Line::from(vec![
                create_dim_span(pad_text(if operand.is_result { "out" } else { "in" }, ROLE_WIDTH)),
                create_span(
                    pad_text(name, name_width),
                    if operand.is_result { theme::BOLD } else { theme::READ },
                ),
                create_plain_span(pad_text(old_text, old_width)),
                mark,
                create_span(format_value(&operand.new), style),
            ]));
        }
        canvas.draw_lines(inner, lines);
    }
}
