//! The Source pane: the listing, the selected operand, and the generator beside them.

use super::generator::{self, GeneratorPane};
use super::layout;
use crate::console::ExpressionPosition;
use crate::format::{format_obstacle, format_skipped_sets};
use crate::optimize::MoveTarget;
use crate::source::{Severity, Span as SourceSpan, escape_controls, format_count};
use crate::tui::canvas::Canvas;
use crate::tui::geometry::{BORDER_HEIGHT, BORDER_WIDTH};
use crate::tui::text::{create_dim_span, create_plain_span, create_span};
use crate::tui::theme;
use crate::tui::view::{MoveList, View};
use crate::tui::widget::listing::{Listing, get_gutter_width};
use ratatui::layout::{Rect, Size};
use ratatui::text::Span;

#[derive(Default)]
pub struct SourcePane {
    /// The selection as (line number, index among that line's opcodes and operands). Ignored on other lines.
    selected_operand: Option<(u32, usize)>,
    top_line: u32,
    /// Whether the generator pane is enabled. If `None`, it is shown when the terminal is large enough.
    shows_generator: Option<bool>,
    /// Whether the last frame showed the generator.
    is_generator_visible: bool,
    generator_top_row: usize,
}

/// The width that fits the longest statement without its comment, borders included.
pub fn measure_code_width(view: &View) -> u16 {
    view.metrics.code_width + get_margin_width(view)
}

/// The height of the fully wrapped selected line in a pane of `size`, borders included.
pub fn measure_current_line_height(view: &View, size: Size) -> u16 {
    let inner = Rect::new(1, 0, size.width - BORDER_WIDTH, size.height);
    Listing::new(view, inner, view.selected_line, None).count_rows(view.selected_line) as u16 + BORDER_HEIGHT
}

/// Returns the pane width outside the code: the borders and the gutter, which replaces the left padding.
fn get_margin_width(view: &View) -> u16 {
    get_gutter_width(view) + BORDER_WIDTH - 1
}

impl SourcePane {
    pub fn clear_operand_selection(&mut self) {
        self.selected_operand = None;
    }

    /// Toggles the generator pane. Returns false if the selected line has no readable generator source.
    pub fn toggle_generator(&mut self, view: &View) -> bool {
        let has_generator = GeneratorPane::find(view).is_some();
        if has_generator {
            self.shows_generator = Some(!self.is_generator_visible);
        }
        has_generator
    }

    /// The size that shows the whole program with its comments and its generator, up to `max_height`.
    pub fn measure_size(&self, view: &View, max_height: u16) -> Size {
        let width = view.metrics.line_width + get_margin_width(view);
        if self.shows_generator != Some(false) && GeneratorPane::find(view).is_some() {
            return Size::new(width + generator::WIDTH, max_height);
        }
        // The cursor needs one more row at the end of the program.
        let row_count = view.debuggee.source.line_count().min(max_height.into()) as u16 + 1;
        Size::new(width, row_count + BORDER_HEIGHT)
    }

    /// Formats the status line: the help for the selected operand, or else for the selected line.
    pub fn format_status(&self, view: &View) -> Vec<Span<'static>> {
        if let Some((_, explanation)) = self.find_selected_operand(view) {
            return vec![create_plain_span(explanation)];
        }
        if let Some(moves) = view.moves {
            return vec![describe_move(view, moves)];
        }
        if view.debuggee.is_skipped_line(view.selected_line) {
            return format_skipped_sets(view.debuggee).into_iter().map(create_plain_span).collect();
        }
        let mut diagnostics = view.debuggee.get_diagnostics_at_line(view.selected_line).iter();
        if let Some(note) = diagnostics.find(|diagnostic| diagnostic.severity == Severity::Note) {
            return vec![create_dim_span(format!("· {}", escape_controls(&note.message)))];
        }
        let statement = view
            .find_statement(view.selected_line)
            .filter(|(_, statement)| statement.as_instruction().is_none());
        match statement.and_then(|(index, _)| view.debuggee.nop_report.get_usage(index)) {
            Some(usage) => {
                vec![create_dim_span(crate::format::format_nop_usage(&view.debuggee.source, usage))]
            }
            None => explain_selected_line(view)
                .into_iter()
                .take(1)
                .map(|(_, text)| create_dim_span(text))
                .collect(),
        }
    }

    fn get_operand_index(&self, view: &View) -> Option<usize> {
        self.selected_operand.filter(|&(line, _)| line == view.selected_line).map(|(_, index)| index)
    }

    pub fn find_selected_operand(&self, view: &View) -> Option<(SourceSpan, String)> {
        explain_selected_line(view).into_iter().nth(self.get_operand_index(view)?)
    }

    /// Moves the operand selection by `offset`. Moving past the first or last operand clears the selection.
    pub fn move_operand_selection(&mut self, view: &View, offset: i32) {
        let last_index = explain_selected_line(view).len().saturating_sub(1);
        let index = match self.get_operand_index(view) {
            Some(index) => index.checked_add_signed(offset as isize).filter(|&index| index <= last_index),
            None => Some(if offset > 0 { 0 } else { last_index }),
        };
        self.selected_operand = index.map(|index| (view.selected_line, index));
    }

    /// Returns the expression that contains the selected operand, or else the expression after that of
    /// `view.moves`, or else the first expression of the selected line.
    pub fn choose_expression(&self, view: &View) -> ExpressionPosition {
        let line = view.selected_line;
        let statement = view.find_statement(line).map(|(_, statement)| statement);
        let spans: Vec<SourceSpan> = statement
            .iter()
            .flat_map(|statement| statement.iter_expressions())
            .map(|expression| expression.span)
            .collect();
        let operand_span = self.find_selected_operand(view).map(|(span, _)| span);
        let containing_index = operand_span.and_then(|operand| {
            spans.iter().position(|span| span.to_range().contains(&operand.to_range().start))
        });
        let marked = view.moves.map(|moves| moves.expression).filter(|marked| marked.line == line);
        let next_index = marked.map(|marked| marked.index + 1).filter(|&index| index < spans.len());
        ExpressionPosition { line, index: containing_index.or(next_index).unwrap_or(0) }
    }

    /// Draws the listing, and the generator beside or below it.
    pub fn draw(&mut self, view: &View, canvas: &mut Canvas, area: Rect, is_focused: bool) {
        let generator = GeneratorPane::find(view).filter(|_| self.shows_generator != Some(false));
        let split = generator.as_ref().and_then(|_| {
            layout::split_source(
                area,
                measure_code_width(view),
                canvas.has_shared_borders,
                self.shows_generator == Some(true),
            )
        });
        self.is_generator_visible = split.is_some();
        let title = format_source_title(view, self.is_generator_visible);
        let inner = canvas.draw_pane(split.map_or(area, |(source, _)| source), title, is_focused);
        let operand_span = self.find_selected_operand(view).map(|(span, _)| span);
        let listing = Listing::new(view, inner, view.selected_line, operand_span);
        self.top_line = listing.scroll_from(self.top_line);
        let row_lines = listing.draw(canvas, self.top_line);
        listing.add_click_targets(canvas, &row_lines);
        if let Some((generator, (_, generator_area))) = generator.zip(split) {
            generator.draw(canvas, generator_area, &mut self.generator_top_row);
        }
    }
}

/// The status text that states whether the expression of `moves` can move to the selected line.
fn describe_move(view: &View, moves: &MoveList) -> Span<'static> {
    let legal_count = moves.targets.iter().filter(|target| target.obstacle.is_none()).count() as u64;
    match view.find_move_target(view.selected_line) {
        Some(MoveTarget { obstacle: Some(obstacle), .. }) => {
            create_span(format!("× {}", format_obstacle(*obstacle)), theme::IN_FLIGHT)
        }
        Some(MoveTarget { saves_line: true, .. }) => {
            create_plain_span("→ Enter previews the move here, which saves a line")
        }
        Some(_) => create_plain_span("→ Enter previews the move here"),
        None => create_plain_span(format!(
            "the expression can move to {} (→); × is a near miss; Esc ends this",
            format_count(legal_count, "line")
        )),
    }
}

/// Formats the pane title with the generator line and the testcase's file name. The name is shown because the
/// testcase may have been loaded implicitly.
fn format_source_title(view: &View, is_generator_visible: bool) -> Vec<Span<'static>> {
    let mut title = vec![create_plain_span("Source")];
    let testcase_path =
        view.session.source_files().testcase.as_ref().filter(|_| view.debuggee.testcase.is_some());
    if let Some(name) = testcase_path.and_then(|path| path.file_name()) {
        title.push(create_dim_span(format!(" · judged by {}", escape_controls(&name.to_string_lossy()))));
    }
    if let Some(origin) =
        view.debuggee.source.find_origin(view.selected_line).filter(|_| !is_generator_visible)
    {
        title.push(create_dim_span(format!(" · from {}", escape_controls(&origin.to_string()))));
    }
    title
}

/// The span and the explanation of each opcode and operand of the selected line.
fn explain_selected_line(view: &View) -> Vec<(SourceSpan, String)> {
    let statement = view.find_statement(view.selected_line);
    statement.map_or(Vec::new(), |(_, statement)| {
        crate::format::explain_statement(&view.debuggee.source, statement)
    })
}
