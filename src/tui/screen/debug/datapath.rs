//! The Datapath pane. For each unit of the line, in the cycle at the cursor: its operands, its 128-bit output,
//! and the part of the output that each destination stores.

use super::expectation::{Expectation, OutputStatus};
use crate::debug::{BusValue, StoreView, UnitView};
use crate::format::{
    format_bus_note, format_bus_value, format_cycle_summary, format_unit_notes, format_unit_opcode,
};
use crate::isa::Direction;
use crate::isa::{Cycle, Lanes};
use crate::number::ValueType;
use crate::tui::canvas::Canvas;
use crate::tui::geometry::{BORDER_HEIGHT, BORDER_WIDTH};
use crate::tui::text::{
    create_dim_span, create_plain_span, create_span, fit_value, make_padding, measure_spans, pad_spans,
    pad_text, wrap_text,
};
use crate::tui::theme;
use crate::tui::view::View;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use unicode_width::UnicodeWidthStr;

/// Minimum pane width, which fits an operand's role, name, short value and two long words.
pub const MIN_WIDTH: u16 = 64;
/// Pane width that fits the columns of `MIN_WIDTH` with two values of typical length.
pub const PREFERRED_WIDTH: u16 = 69;
const ROLE_WIDTH: usize = "out ".len();
const LONG_WORD_WIDTH: usize = "00000000_00000000".len();
const GAP: usize = 2;
/// Minimum width of the value column: the length of the heading `as double`.
const MIN_VALUE_WIDTH: usize = 9;

/// The priority of a table row. If the pane is too short, rows are dropped in variant order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum RowPriority {
    Spacer,
    OtherCycles,
    /// A `$nowrite` destination, or an output that a destination's row repeats.
    Redundant,
    Note,
    Essential,
}

/// The rows of the pane at one width. The columns are the role, the name, the value, and the bits.
pub struct DatapathTable<'a> {
    view: &'a View<'a>,
    rows: Vec<(RowPriority, Line<'static>)>,
    width: usize,
    name_width: usize,
    value_width: usize,
    /// Number of long-word columns. If 1, a nonzero low long word gets a separate row.
    long_word_count: usize,
}

impl<'a> DatapathTable<'a> {
    pub fn new(view: &'a View, units: &[UnitView], pane_width: u16) -> Self {
        let width = usize::from(pane_width.saturating_sub(BORDER_WIDTH));
        let buses = units.iter().flat_map(|unit| unit.inputs.iter().chain(&unit.output));
        let stores = units.iter().flat_map(|unit| &unit.stores);
        let names =
            buses.clone().map(|bus| bus.name.len()).chain(stores.clone().map(|store| store.name.len()));
        let headings = units.iter().filter(|unit| get_typed_bus(unit).is_some());
        let headings = headings.map(|unit| measure_spans(&format_opcode(unit)).saturating_sub(ROLE_WIDTH));
        let name_width = names.chain(headings).fold("$nowrite".len(), usize::max);

        let stored_widths = stores
            .filter(|store| is_data(store))
            .map(|store| measure_spans(&format_change(view, store, usize::MAX)));
        let value_widths = buses.map(|bus| get_value_text(bus).width()).chain(stored_widths);
        let full_value_width = value_widths.fold(MIN_VALUE_WIDTH, usize::max);
        let available_width = |long_word_count: usize| {
            width.saturating_sub(
                ROLE_WIDTH + name_width + GAP + GAP + long_word_count * (LONG_WORD_WIDTH + 1) - 1,
            )
        };
        let long_word_count = if full_value_width <= available_width(2) { 2 } else { 1 };
        let value_width = full_value_width.min(available_width(long_word_count));

        let mut table =
            DatapathTable { view, rows: Vec::new(), width, name_width, value_width, long_word_count };
        table.add_halt_notice(units.is_empty());
        units.iter().for_each(|unit| table.add_unit(unit));
        table
    }

    /// The pane's height with every row, borders included.
    pub fn get_full_height(&self) -> u16 {
        self.rows.len() as u16 + BORDER_HEIGHT
    }

    /// The pane's height with only the rows that are never dropped.
    pub fn get_min_height(&self) -> u16 {
        self.rows.iter().filter(|(priority, _)| *priority == RowPriority::Essential).count() as u16
            + BORDER_HEIGHT
    }

    /// Draws the table. If `is_focused`, scrolls from `top_row` instead of dropping the rows that do not fit.
    pub fn draw(mut self, canvas: &mut Canvas, area: Rect, top_row: &mut usize, is_focused: bool) {
        let session = self.view.session;
        let mut title = vec![create_plain_span("Datapath")];
        if session.cursor().can_advance {
            title.push(create_dim_span(format!(" · cycle {}", session.position().cycle)));
        }
        let height = usize::from(area.height.saturating_sub(BORDER_HEIGHT));
        while self.rows.len() > height && !is_focused {
            let droppable =
                self.rows.iter().enumerate().rev().filter(|(_, row)| row.0 < RowPriority::Essential);
            match droppable.min_by_key(|(_, row)| row.0) {
                // All cycle summary rows are dropped together, because a partial summary is misleading.
                Some((_, (RowPriority::OtherCycles, _))) => {
                    self.rows.retain(|row| row.0 != RowPriority::OtherCycles)
                }
                Some((index, _)) => _ = self.rows.remove(index),
                None => break,
            }
        }
        *top_row = (*top_row).min(self.rows.len().saturating_sub(height));
        if let hidden_count @ 1.. = self.rows.len().saturating_sub(*top_row + height) {
            let keys = if is_focused { "↓ or z" } else { "Tab, then ↓ or z" };
            title.push(create_span(format!(" · {hidden_count} more: {keys}"), theme::IN_FLIGHT));
        }
        let inner = canvas.draw_pane(area, title, is_focused);
        canvas.draw_lines(inner, self.rows.into_iter().skip(*top_row).take(height).map(|(_, line)| line));
    }

    fn add_row(&mut self, priority: RowPriority, line: impl Into<Line<'static>>) {
        self.rows.push((priority, line.into()));
    }

    fn add_halt_notice(&mut self, is_at_end: bool) {
        let session = self.view.session;
        let (text, style) = match session.get_halt_diagnostic().filter(|_| !session.cursor().can_advance) {
            Some(diagnostic) => (format!("Execution halts here: {}", diagnostic.message), theme::ERROR),
            None if is_at_end => (
                "End of the program. ← and S step backward; Home goes to the start.".to_owned(),
                theme::PLAIN,
            ),
            None => return,
        };
        for row in wrap_text(&text, self.width) {
            self.add_row(RowPriority::Essential, create_span(row, style));
        }
    }

    fn add_unit(&mut self, unit: &UnitView) {
        if !self.rows.is_empty() {
            self.add_row(RowPriority::Spacer, Line::default());
        }
        self.add_heading(unit);
        for input in &unit.inputs {
            let style = if input.is_uninitialized { theme::DIM } else { theme::READ };
            self.add_bus(RowPriority::Essential, Direction::Read, input, style);
            if !input.used_lanes[1].is_empty() {
                self.add_low_word(input);
            }
        }
        if let Some(output) = &unit.output {
            let is_stored_whole =
                unit.stores.iter().any(|store| store.stored[0] == Lanes::ALL && is_data(store));
            let priority = if is_stored_whole && output.is_valid {
                RowPriority::Redundant
            } else {
                RowPriority::Essential
            };
            self.add_bus(priority, Direction::Write, output, theme::BOLD);
            if !output.used_lanes[1].is_empty()
                || unit.stores.iter().any(|store| !store.selected[1].is_empty())
            {
                self.add_low_word(output);
            }
        }
        for store in &unit.stores {
            if is_data(store) { self.add_store(store) } else { self.add_non_data_store(store, unit) }
        }
        for (index, note) in format_unit_notes(unit).iter().enumerate() {
            let priority =
                if index == 0 && unit.output.is_none() { RowPriority::Essential } else { RowPriority::Note };
            for row in wrap_text(note, self.width.saturating_sub(ROLE_WIDTH)) {
                self.add_row(priority, vec![make_padding(ROLE_WIDTH), create_plain_span(row)]);
            }
        }
        if let Some(cycles) = &unit.cycles {
            self.add_cycle_summary(&cycles.each_ref().map(format_cycle_summary));
        }
    }

    fn add_heading(&mut self, unit: &UnitView) {
        let Some(bus) = get_typed_bus(unit) else {
            return self.add_row(RowPriority::Essential, format_opcode(unit));
        };
        let input_type = unit
            .inputs
            .first()
            .map(|input| input.value_type)
            .filter(|&input_type| input_type != bus.value_type);
        let conversion = input_type.map(|input_type| format!("{input_type} → {}", bus.value_type));
        let type_text = conversion
            .filter(|text| text.width() <= self.value_width)
            .unwrap_or(format!("as {}", bus.value_type));
        let mut spans = pad_spans(format_opcode(unit), self.get_value_column());
        spans.push(create_dim_span(pad_text(&type_text, self.value_width) + &" ".repeat(GAP)));
        let names = ["high long word", "low long word"].into_iter().take(self.long_word_count);
        spans.push(create_dim_span(
            names.map(|name| pad_text(name, LONG_WORD_WIDTH + 1)).collect::<String>().trim_end(),
        ));
        self.add_row(RowPriority::Essential, spans);
    }

    fn get_value_column(&self) -> usize {
        ROLE_WIDTH + self.name_width + GAP
    }

    /// Adds a row with all columns. A value that is wider than its column continues on the following rows.
    fn add_operand_row(
        &mut self,
        priority: RowPriority,
        label: [Span<'static>; 2],
        value: Vec<Span<'static>>,
        long_words: [Vec<Span<'static>>; 2],
    ) {
        let [role, name] = label;
        let mut spans = pad_spans(vec![role], ROLE_WIDTH);
        spans.extend(pad_spans(vec![name], self.name_width + GAP));
        if measure_spans(&value) > self.value_width {
            // The value overflows into the long-word columns, and the bits move to a second row.
            spans.extend(value);
            self.add_row(priority, spans);
            spans = vec![make_padding(self.get_value_column() + self.value_width + GAP)];
            spans.extend(long_words.into_iter().next().unwrap_or_default());
            return self.add_row(priority.min(RowPriority::Redundant), spans);
        }
        spans.extend(pad_spans(value, self.value_width));
        for (index, long_word) in long_words.into_iter().take(self.long_word_count).enumerate() {
            spans.push(make_padding(if index == 0 { GAP } else { 1 }));
            spans.extend(pad_spans(long_word, LONG_WORD_WIDTH));
        }
        self.add_row(priority, spans);
    }

    /// Appends `note` to the last row if it fits there, and otherwise adds rows for it.
    fn add_note(&mut self, priority: RowPriority, note: &str, style: Style) {
        if let Some((row_priority, row)) = self.rows.last_mut()
            && row.width() + GAP + note.width() <= self.width
            && *row_priority >= priority
        {
            return row.extend([make_padding(GAP), create_span(note, style)]);
        }
        let indent = self.get_value_column().min(self.width.saturating_sub(note.width() + 2)).max(ROLE_WIDTH);
        for (index, row) in wrap_text(note, self.width.saturating_sub(indent + 2)).into_iter().enumerate() {
            let connector = if index == 0 { "╰" } else { " " };
            self.add_row(
                priority,
                vec![make_padding(indent), create_span(format!("{connector} {row}"), style)],
            );
        }
    }

    fn add_bus(&mut self, priority: RowPriority, direction: Direction, bus: &BusValue, style: Style) {
        let (role, name_style) = match direction {
            Direction::Read => ("in", style),
            Direction::Write => ("out", theme::DIM),
        };
        let value = if bus.is_valid {
            create_span(get_value_text(bus), style)
        } else {
            create_span("invalid", theme::ERROR)
        };
        let name = create_span(&bus.name, name_style);
        self.add_operand_row(
            priority,
            [create_dim_span(role), name],
            vec![value],
            [0, 1].map(|index| format_bits(bus, index)),
        );
        if let Some(note) = &format_bus_note(bus, self.view.debuggee) {
            if !bus.is_valid || bus.is_uninitialized || bus.written_as.is_some() {
                self.add_note(RowPriority::Essential, note, theme::IN_FLIGHT);
            } else {
                self.add_note(RowPriority::Note, note, theme::DIM);
            }
        }
    }

    /// Adds a row for the low long word of `bus`, if it is nonzero and the table has one long-word column.
    fn add_low_word(&mut self, bus: &BusValue) {
        if self.long_word_count == 1 && bus.bus[1] != 0 && bus.is_valid {
            let label =
                create_dim_span(format!("{:>1$}", "low  ", self.get_value_column() + self.value_width + GAP));
            self.add_row(RowPriority::Note, [vec![label], format_bits(bus, 1)].concat());
        }
    }

    fn add_store(&mut self, store: &StoreView) {
        let style = if store.changes.is_empty() { theme::MASK } else { theme::WRITTEN };
        let mut value = format_change(self.view, store, self.value_width);
        if measure_spans(&value) > self.value_width {
            value = format_change(self.view, store, self.width.saturating_sub(self.get_value_column()));
        }
        let bars = [0, 1].map(|index| format_store_bar(store.selected[index], store.stored[index]));
        self.add_operand_row(
            RowPriority::Essential,
            [create_dim_span("to"), create_span(&store.name, style)],
            value,
            bars,
        );
        let Some((mask, flags)) = store.mask else { return };
        let note = match (mask.is_variable(), flags.is_empty()) {
            (true, _) => format!("write mask {mask} has flags {:04b}", flags.0),
            (false, true) => format!("write mask {mask} is off in this cycle"),
            (false, false) => format!("write mask {mask} is on in this cycle"),
        };
        let is_surprising = store.stored != store.selected && mask.is_variable();
        self.add_note(
            if is_surprising { RowPriority::Essential } else { RowPriority::Note },
            &note,
            theme::MASK,
        );
    }

    /// Adds the row of a `store` to a mask entry or `$nowrite`. Neither stores lanes of the output.
    fn add_non_data_store(&mut self, store: &StoreView, unit: &UnitView) {
        let mut spans = vec![create_dim_span(pad_text("to", ROLE_WIDTH))];
        let Some((old, new)) = store.changes.first() else {
            let register = unit.output.as_ref().map_or("", |output| &output.name);
            spans.push(create_dim_span(format!(
                "{}kept only in {register}",
                pad_text(&store.name, self.name_width + GAP)
            )));
            return self.add_row(RowPriority::Redundant, spans);
        };
        spans.push(create_span(pad_text(&store.name, self.name_width + GAP), theme::MASK));
        spans.extend([
            create_span(format!("flags {new}"), theme::MASK.bold()),
            create_dim_span(format!(", were {old}")),
        ]);
        self.add_row(RowPriority::Essential, spans);
        if let Some((mask, mask_flags)) = store.mask {
            let unit_flags = unit.flags.unwrap_or_default();
            let note =
                format!("computed flags {:04b} AND write mask {mask} ({:04b})", unit_flags.0, mask_flags.0);
            self.add_note(RowPriority::Essential, &note, theme::MASK);
        }
    }

    /// Adds the `summaries` of the four cycles, using the minimum number of rows.
    fn add_cycle_summary(&mut self, summaries: &[String; 4]) {
        let current_cycle = self.view.session.position().cycle;
        let entry_width = summaries.iter().map(|text| "▸0: ".width() + text.width() + GAP).max().unwrap_or(0);
        let available_width = self.width.saturating_sub(ROLE_WIDTH - 1) + GAP;
        let entries_per_row =
            [4, 2].into_iter().find(|count| count * entry_width <= available_width).unwrap_or(1);
        for cycles in Cycle::ALL.chunks(entries_per_row) {
            let mut spans = vec![make_padding(ROLE_WIDTH - 1)];
            for (index, &cycle) in cycles.iter().enumerate() {
                let (marker, style) =
                    if cycle == current_cycle { ('▸', theme::PLAIN) } else { (' ', theme::DIM) };
                let text = format!("{marker}{cycle}: {}", summaries[cycle.index()]);
                spans.push(create_span(
                    if index + 1 < cycles.len() { pad_text(&text, entry_width) } else { text },
                    style,
                ));
            }
            self.add_row(RowPriority::OtherCycles, spans);
        }
    }
}

/// Returns the bus whose type is shown in the heading of `unit`: the output, or else the first input.
fn get_typed_bus(unit: &UnitView) -> Option<&BusValue> {
    unit.output.as_ref().or(unit.inputs.first())
}

fn is_data(store: &StoreView) -> bool {
    !store.selected[0].is_empty()
}

fn format_opcode(unit: &UnitView) -> Vec<Span<'static>> {
    let unit_name = unit.unit.map_or(String::new(), |unit| format!("{} ", unit.get_name()));
    vec![create_span(unit_name, theme::ACCENT.bold()), create_span(format_unit_opcode(unit), theme::BOLD)]
}

/// Formats the value of `bus`. Empty for `ValueType::Hex`, which would duplicate the long-word columns.
fn get_value_text(bus: &BusValue) -> String {
    if bus.value_type == ValueType::Hex { String::new() } else { format_bus_value(bus) }
}

/// Formats the four 16-bit lanes of a long word, with `separator` between its two 32-bit words.
fn format_lanes(
    separator: Span<'static>,
    format_lane: impl Fn(Lanes) -> Span<'static>,
) -> Vec<Span<'static>> {
    let mut spans: Vec<Span> = (0..4).map(|index| format_lane(Lanes::from_element(16, index))).collect();
    spans.insert(2, separator);
    spans
}

/// Formats long word `long_word_index` of `bus` in hexadecimal. Padding lanes are dimmed.
fn format_bits(bus: &BusValue, long_word_index: usize) -> Vec<Span<'static>> {
    format_lanes(create_dim_span("_"), |lane| {
        if !bus.is_valid {
            return create_span("????", theme::ERROR);
        }
        let is_padding = !bus.lanes[long_word_index].overlaps(lane) || bus.is_uninitialized;
        let digits = format!("{:04x}", lane.extract_bits(bus.bus[long_word_index]));
        create_span(digits, if is_padding { theme::DIM } else { theme::PLAIN })
    })
}

/// Formats the bar under an output long word: solid for `stored` lanes, dashed for the other `selected`
/// lanes, which a mask blocks.
fn format_store_bar(selected: Lanes, stored: Lanes) -> Vec<Span<'static>> {
    if selected.is_empty() {
        return vec![create_dim_span("not stored")];
    }
    let separator =
        if stored == Lanes::ALL { create_span("━", theme::WRITTEN) } else { create_plain_span(" ") };
    format_lanes(separator, |lane| match (selected.overlaps(lane), stored.overlaps(lane)) {
        (_, true) => create_span("━━━━", theme::WRITTEN),
        (true, false) => create_span("╌╌╌╌", theme::MASK),
        (false, false) => create_dim_span("····"),
    })
}

/// `old → new`, with the verdict if `store` writes an output. `old` is omitted if the text exceeds `width`.
fn format_change(view: &View, store: &StoreView, width: usize) -> Vec<Span<'static>> {
    let is_low_word_padding = store.changes.iter().skip(1).all(|(old, new)| old.word == 0 && new.word == 0);
    let changes = &store.changes[..store.changes.len().min(if is_low_word_padding { 1 } else { 2 })];
    if changes.is_empty() {
        return vec![create_span("⊘ masked off", theme::MASK)];
    }
    let expectations: Vec<Expectation> =
        changes.iter().filter_map(|(_, new)| Expectation::find(view, new)).collect();
    let (style, verdict) =
        if expectations.iter().any(|expectation| expectation.status == OutputStatus::Mismatch) {
            let expected: Vec<String> = expectations
                .iter()
                .map(|expectation| expectation.format_expected(None).join_lanes(", "))
                .collect();
            (
                theme::ERROR.bold(),
                vec![create_span(" ≠ ", theme::ERROR.bold()), create_plain_span(expected.join(", "))],
            )
        } else if !expectations.is_empty()
            && expectations.iter().all(|expectation| expectation.status == OutputStatus::Match)
        {
            (theme::WRITTEN, vec![create_span(" ✓", theme::SUCCESS)])
        } else {
            (theme::WRITTEN, Vec::new())
        };
    let new_texts: Vec<String> = changes.iter().map(|(_, new)| fit_value(new, usize::MAX)).collect();
    let mut spans = [vec![create_dim_span("→ "), create_span(new_texts.join(", "), style)], verdict].concat();
    let old_text = if changes.iter().all(|(old, _)| old.lanes.extract_bits(old.word) == 0) {
        "0".to_owned()
    } else {
        changes.iter().map(|(old, _)| old.to_string()).collect::<Vec<_>>().join(", ")
    };
    if old_text.width() + 1 + measure_spans(&spans) <= width {
        spans.insert(0, create_dim_span(format!("{old_text} ")));
    }
    spans
}
