//! A memory pane: a grid of long words with this cycle's reads and writes and the words in flight. It lists the
//! rows that the program uses, and follows the accesses until the user selects a word.

use super::expectation::{Expectation, OutputStatus};
use super::memory_state::{CycleAccesses, MemoryPane, RowSet};
use crate::debug::{CellView, Value};
use crate::isa::{Cell, Level, Scope};
use crate::tui::action::Action;
use crate::tui::canvas::Canvas;
use crate::tui::geometry::{BORDER_HEIGHT, BORDER_WIDTH, get_row_area, scroll_into_view};
use crate::tui::text::{
    create_dim_span, create_plain_span, create_span, fit_value, make_padding, measure_spans, pad_spans,
};
use crate::tui::theme;
use crate::tui::view::View;
use crate::tui::widget::number_column::{DIGIT_LIMITS, NumberColumn, WordText};
use ratatui::layout::{Rect, Size};
use ratatui::style::Style;
use ratatui::text::Span;
use std::ops::Range;
use unicode_width::UnicodeWidthStr;

/// Number of long words in a vector operand, which is the preferred column count of a grid.
const VECTOR_LENGTH: u32 = 4;
const MAX_COLUMN_COUNT: u32 = 16;
/// Minimum number of significant digits when floats are rounded to fit more columns.
const MIN_GRID_DIGITS: usize = 7;
/// Minimum grid height, in rows, at which a heading with the column offsets is shown.
const MIN_HEIGHT_FOR_HEADING: usize = 4;
/// The number of words whose width is measured for the layout.
const SAMPLE_SIZE: usize = 8;
/// Maximum number of words counted when computing the preferred pane size.
const MAX_DEMANDED_WORDS: usize = 128;
/// Width before each word: a space or column separator, the access mark, and a space.
const WORD_PREFIX_WIDTH: usize = 3;

/// The inputs for drawing a memory pane.
#[derive(Clone, Copy)]
pub struct PaneContext<'a> {
    pub view: &'a View<'a>,
    pub accesses: &'a CycleAccesses<'a>,
    pub pane_index: usize,
    pub is_focused: bool,
}

/// For each column count, the size at which all rows of `pane` are visible.
pub fn list_sizes(pane: &MemoryPane, view: &View, accesses: &CycleAccesses) -> Vec<Size> {
    let mut sample = MemoryGrid::new(pane, view, accesses, 1, usize::MAX, SAMPLE_SIZE);
    let list_width = sample.address_width + sample.get_pitch();
    sample.set_max_digits(Some(MIN_GRID_DIGITS));
    let max_column_count = if pane.memory.is_per_cycle() { 1 } else { MAX_COLUMN_COUNT };
    let column_counts = (0..=max_column_count.ilog2()).map(|exponent| 1 << exponent);
    let mut sizes: Vec<Size> = column_counts
        .map(|column_count| {
            let row_count = pane.list_rows(view, accesses, sample.current_item, column_count).len();
            let row_count = row_count.min(MAX_DEMANDED_WORDS / column_count as usize);
            let has_heading = column_count > 1 && row_count >= MIN_HEIGHT_FOR_HEADING - 1;
            let grid_width = sample.address_width + column_count as usize * (sample.get_pitch() + 1);
            let width = if column_count == 1 { list_width.min(grid_width) } else { grid_width };
            Size::new(width as u16 + BORDER_WIDTH, row_count as u16 + u16::from(has_heading) + BORDER_HEIGHT)
        })
        .collect();
    sizes.dedup_by(|wider, narrower| wider.height >= narrower.height);
    sizes
}

pub fn draw_memory_pane(pane: &mut MemoryPane, context: PaneContext, canvas: &mut Canvas, area: Rect) {
    let width = usize::from(area.width.saturating_sub(BORDER_WIDTH));
    let height = usize::from(area.height.saturating_sub(BORDER_HEIGHT)).max(1);
    let mut grid = MemoryGrid::new(pane, context.view, context.accesses, 1, width, height);
    while grid.column_count < MAX_COLUMN_COUNT && grid.should_add_columns() {
        let wider =
            MemoryGrid::new(pane, context.view, context.accesses, 2 * grid.column_count, width, height);
        if !wider.is_legible() {
            break;
        }
        grid = wider;
    }
    pane.column_count = grid.column_count;
    pane.top_row = grid.visible_rows.start;
    let inner = canvas.draw_pane(area, grid.format_title(pane, context.view), context.is_focused);
    let shows_selection = context.is_focused || pane.selected_item.is_some();
    grid.draw(canvas, inner, context.pane_index, shows_selection);
}

/// The name of the pane's memory, with its operand prefix or its unit.
pub fn format_memory_name(pane: &MemoryPane, view: &View) -> Vec<Span<'static>> {
    let memory = pane.memory;
    let qualifier = match memory.owner() {
        Level::Pe if memory.is_word_addressed() => format!(" ${}", memory.letters()),
        Level::Pe => String::new(),
        owner => format!(" {}", Scope::from_unit(view.session.focus(), owner)),
    };
    vec![create_plain_span(memory.name()), create_dim_span(qualifier)]
}

/// Formats the mark of `cell`: `W` written, `⊘` masked off, `R` read, `~` in flight, `!` read in flight.
pub fn format_access_mark(cell: &CellView) -> Span<'static> {
    match (cell.ready_time.is_some(), !cell.read.is_empty()) {
        _ if cell.new.is_some() => create_span("W", theme::WRITTEN.bold()),
        _ if !cell.masked.is_empty() => create_span("⊘", theme::MASK),
        (true, true) => create_span("!", theme::HAZARD.bold()),
        (false, true) => create_span("R", theme::READ.bold()),
        (true, false) => create_span("~", theme::IN_FLIGHT),
        (false, false) => create_plain_span(" "),
    }
}

fn format_address(cell: Cell) -> String {
    if cell.memory.is_per_cycle() {
        return format!("{} {}", cell.get_address(), ["hi", "lo"][cell.index as usize % 2]);
    }
    cell.get_address().to_string()
}

/// One long word of the grid, with its value after the current cycle.
struct GridWord<'a> {
    cell: CellView,
    expectation: Option<Expectation<'a>>,
    text: WordText,
}

impl<'a> GridWord<'a> {
    fn new(pane: &MemoryPane, view: &View<'a>, accesses: &CycleAccesses, cell: Cell) -> Self {
        let value_type = pane.value_type.or(view.value_type);
        let cell = accesses.inspect_cell(view, cell, value_type);
        let value = cell.new.unwrap_or(cell.value);
        GridWord { expectation: Expectation::find(view, &value), text: WordText::new(&value, None), cell }
    }

    fn get_value(&self) -> Value {
        self.cell.new.unwrap_or(self.cell.value)
    }

    fn is_blank(&self) -> bool {
        self.cell.is_uninitialized && self.cell.new.is_none()
    }

    fn get_status(&self) -> Option<OutputStatus> {
        self.expectation.as_ref().map(|expectation| expectation.status)
    }

    fn get_style(&self) -> Style {
        match &self.cell {
            _ if self.get_status() == Some(OutputStatus::Mismatch) => theme::ERROR.bold(),
            CellView { new: Some(_), .. } => theme::WRITTEN.bold(),
            CellView { is_uninitialized: true, .. } => theme::DIM,
            CellView { ready_time: Some(_), .. } => theme::IN_FLIGHT,
            cell if !cell.read.is_empty() => theme::READ.bold(),
            _ => theme::PLAIN,
        }
    }

    /// The suffix of an output word: a check mark, or the expected value.
    fn format_verdict(&self, max_digits: Option<usize>) -> Vec<Span<'static>> {
        match &self.expectation {
            Some(Expectation { status: OutputStatus::Match, .. }) if !self.is_blank() => {
                vec![create_span(" ✓", theme::SUCCESS)]
            }
            Some(expectation @ Expectation { status: OutputStatus::Mismatch, .. }) => {
                vec![
                    create_span(" ≠ ", theme::ERROR.bold()),
                    create_plain_span(expectation.format_expected(max_digits).join_lanes(" ")),
                ]
            }
            _ => Vec::new(),
        }
    }

    /// Annotations in decreasing priority, each with alternative texts in decreasing length.
    fn list_remarks(&self) -> Vec<(Style, Vec<String>)> {
        let mut remarks = Vec::new();
        if self.cell.new.is_some() && !self.cell.is_uninitialized {
            remarks.push((theme::DIM, vec![format!("was {}", self.cell.value)]));
        }
        if let Some(expectation) =
            self.expectation.as_ref().filter(|expectation| expectation.status == OutputStatus::Pending)
        {
            let expected = expectation.format_expected(None).join_lanes(" ");
            remarks.push((theme::DIM, vec![format!("expects {expected}"), format!("({expected})")]));
        }
        remarks.extend(self.cell.name.clone().map(|name| (theme::DIM, vec![name])));
        if let Some(ready_time) = self.cell.ready_time.filter(|_| self.cell.new.is_none()) {
            remarks.push((
                theme::IN_FLIGHT,
                vec![format!("in flight until t={ready_time}"), "in flight".to_owned()],
            ));
        }
        remarks
    }
}

/// The visible words, formatted for one number of columns.
struct MemoryGrid<'a> {
    column_count: u32,
    rows: RowSet,
    /// The index range of the visible entries of `rows`.
    visible_rows: Range<usize>,
    has_heading: bool,
    current_item: u32,
    /// The visible words, in row-major order.
    words: Vec<GridWord<'a>>,
    width: usize,
    address_width: usize,
    max_digits: Option<usize>,
    numbers: NumberColumn,
    verdict_width: usize,
}

impl<'a> MemoryGrid<'a> {
    fn new(
        pane: &MemoryPane,
        view: &View<'a>,
        accesses: &CycleAccesses,
        column_count: u32,
        width: usize,
        height: usize,
    ) -> Self {
        let current_item = pane.get_current_item(view, accesses);
        let rows = pane.list_rows(view, accesses, current_item, column_count);
        let has_heading = column_count > 1 && height >= MIN_HEIGHT_FOR_HEADING;
        let height = height - usize::from(has_heading);
        let current_row = rows.find_index(current_item / column_count);
        let top = match pane.selected_item {
            Some(_) => scroll_into_view(pane.top_row, current_row, height, rows.len()),
            None => {
                // `page_height` is a multiple of `vector_height`, so that the pane does not scroll during a
                // step.
                let vector_height = (VECTOR_LENGTH / column_count).max(1) as usize;
                let page_height = (height / vector_height * vector_height).max(height.min(vector_height));
                (current_row / page_height * page_height).min(rows.len().saturating_sub(height))
            }
        };
        let visible_rows = top..rows.len().min(top + height);
        let items = visible_rows.clone().flat_map(|index| {
            let first_item = rows.get_row(index) * column_count;
            first_item..(first_item + column_count).min(pane.item_count())
        });
        let words: Vec<GridWord> =
            items.map(|item| GridWord::new(pane, view, accesses, pane.to_cell(view, item))).collect();
        let address_width = words.last().map_or(1, |word| format_address(word.cell.value.cell).len());
        let mut grid = MemoryGrid {
            column_count,
            rows,
            visible_rows,
            has_heading,
            current_item,
            words,
            width,
            address_width,
            max_digits: None,
            numbers: NumberColumn::new([]),
            verdict_width: 0,
        };
        for max_digits in DIGIT_LIMITS {
            grid.set_max_digits(max_digits);
            if grid.is_within_width() {
                break;
            }
        }
        grid
    }

    fn set_max_digits(&mut self, max_digits: Option<usize>) {
        self.max_digits = max_digits;
        if max_digits.is_some() {
            for word in &mut self.words {
                word.text = WordText::new(&word.get_value(), max_digits);
            }
        }
        self.numbers =
            NumberColumn::new(self.words.iter().filter(|word| !word.is_blank()).map(|word| &word.text));
        let verdict_widths = self.words.iter().map(|word| measure_spans(&word.format_verdict(max_digits)));
        self.verdict_width = verdict_widths.max().unwrap_or(0);
    }

    /// The width of one word, including its prefix and its verdict.
    fn get_pitch(&self) -> usize {
        // Adjacent words are separated by a space. A single column needs no separator.
        WORD_PREFIX_WIDTH + self.numbers.width + self.verdict_width + usize::from(self.column_count > 1)
    }

    fn is_within_width(&self) -> bool {
        self.address_width + self.column_count as usize * self.get_pitch() <= self.width
    }

    fn should_add_columns(&self) -> bool {
        let has_addresses_by_cell =
            self.words.first().is_some_and(|word| !word.cell.value.cell.memory.is_per_cycle());
        let is_complete = self.visible_rows.len() == self.rows.len();
        has_addresses_by_cell
            && !is_complete
            && self.max_digits.is_none_or(|digits| digits >= MIN_GRID_DIGITS)
    }

    fn is_legible(&self) -> bool {
        // Rounding could hide the difference between the actual and the expected value.
        let has_mismatch = self.words.iter().any(|word| word.get_status() == Some(OutputStatus::Mismatch));
        let allows_rounding = self.column_count <= VECTOR_LENGTH && !has_mismatch;
        self.is_within_width()
            && self.max_digits.is_none_or(|digits| allows_rounding && digits >= MIN_GRID_DIGITS)
    }

    fn format_title(&self, pane: &MemoryPane, view: &View) -> Vec<Span<'static>> {
        let current_word = self.words.iter().filter(|word| word.cell.value.cell.index == self.current_item);
        let typed_word =
            current_word.chain(&self.words).find(|word| !word.is_blank() || word.expectation.is_some());
        let value_type =
            pane.value_type.or(view.value_type).or(typed_word.map(|word| word.get_value().value_type));
        let rounding_mark = if self.words.iter().any(|word| word.text.is_rounded) { "≈" } else { "" };
        let mut title = format_memory_name(pane, view);
        title.extend(value_type.map(|value_type| create_dim_span(format!(" · {rounding_mark}{value_type}"))));
        title
    }

    fn draw(&self, canvas: &mut Canvas, area: Rect, pane_index: usize, shows_selection: bool) {
        let heading_height = usize::from(self.has_heading);
        if self.has_heading {
            canvas.draw_line(area, 0, self.format_heading());
        }
        for (row, words) in self.words.chunks(self.column_count as usize).enumerate() {
            let is_current =
                |word: &GridWord| shows_selection && word.cell.value.cell.index == self.current_item;
            let address = format!("{:>1$}", format_address(words[0].cell.value.cell), self.address_width);
            let mut spans =
                vec![create_span(address, theme::get_heading_style(words.iter().any(is_current)))];
            let row_area = get_row_area(area, heading_height + row);
            for (column, word) in words.iter().enumerate() {
                let x = if column == 0 { 0 } else { measure_spans(&spans) as u16 };
                let target = Rect { x: row_area.x + x, width: row_area.width.saturating_sub(x), ..row_area };
                canvas.add_click_target(
                    target,
                    Action::SelectCell { pane_index, cell_index: word.cell.value.cell.index },
                );
                spans.extend(self.format_word(word, column, is_current(word)));
            }
            self.append_remarks(&mut spans, words);
            canvas.draw_line(area, heading_height + row, spans);
        }
    }

    /// The address offset of each column, above the first digit or the decimal point.
    fn format_heading(&self) -> Vec<Span<'static>> {
        let first_address = self.words[0].cell.value.cell.get_address().0;
        let indent = self.numbers.get_integer_width() + WORD_PREFIX_WIDTH + 1;
        let mut spans = vec![make_padding(self.address_width)];
        for word in self.words.iter().take(self.column_count as usize) {
            let offset = format!("+{}", word.cell.value.cell.get_address().0 - first_address);
            spans.extend(pad_spans(vec![create_dim_span(format!("{offset:>indent$}"))], self.get_pitch()));
        }
        spans
    }

    fn format_word(&self, word: &GridWord, column: usize, is_selected: bool) -> Vec<Span<'static>> {
        let has_lanes = self.words.iter().any(|word| word.text.lane_count() > 1 && !word.is_blank());
        let separator = match (self.column_count, column) {
            (1, _) => create_plain_span(" "),
            (_, 0) => create_dim_span(": "),
            _ if has_lanes => create_span(" │", theme::RULE),
            _ => create_plain_span("  "),
        };
        let verdict = word.format_verdict(self.max_digits);
        let text = if !self.is_within_width() {
            let available_width = self.width.saturating_sub(self.address_width + WORD_PREFIX_WIDTH);
            let verdict_width = measure_spans(&verdict).min(available_width / 2);
            if word.is_blank() {
                "0".to_owned()
            } else {
                fit_value(&word.get_value(), available_width - verdict_width)
            }
        } else if word.is_blank() {
            self.numbers.align_zero()
        } else {
            self.numbers.align_word(&word.text)
        };
        let style = if is_selected { word.get_style().patch(theme::SELECTED) } else { word.get_style() };
        let mut spans =
            vec![separator, format_access_mark(&word.cell), create_plain_span(" "), create_span(text, style)];
        spans.extend(if self.is_within_width() { pad_spans(verdict, self.verdict_width) } else { verdict });
        spans
    }

    /// Appends annotations to `spans` if they fit: all annotations if `words` has one word, otherwise only
    /// the name of the first word.
    fn append_remarks(&self, spans: &mut Vec<Span<'static>>, words: &[GridWord]) {
        let remarks = match words {
            [word] => word.list_remarks(),
            _ => words[0].cell.name.iter().map(|name| (theme::DIM, vec![format!(" {name}")])).collect(),
        };
        for (style, wordings) in remarks {
            let available_width = self.width.saturating_sub(measure_spans(spans));
            let wording = wordings.into_iter().find(|text| text.width() < available_width);
            spans.extend(wording.map(|text| create_span(format!(" {text}"), style)));
        }
    }
}
