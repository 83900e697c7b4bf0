//! The Why screen: the provenance tree of a value, with the source around the selected write.

use super::component::{Component, Effect};
use crate::console::{Command, ProvenanceCommand};
use crate::debug::{BaselineMatch, DependencyKind, ProvenanceNode, ProvenanceTree, TreeRow, Value};
use crate::format::{WhyRowKind, format_why_row, format_why_summary, get_row_marker};
use crate::isa::{Cell, Lanes};
use crate::number::ValueType;
use crate::syntax::Location;
use crate::tui::action::Action;
use crate::tui::canvas::Canvas;
use crate::tui::geometry::{BORDER_HEIGHT, BORDER_WIDTH, get_row_area, scroll_into_view};
use crate::tui::highlight::highlight_code;
use crate::tui::text::{
    create_dim_span, create_plain_span, create_span, make_padding, measure_spans, pad_spans, wrap_with_marker,
};
use crate::tui::theme;
use crate::tui::view::View;
use crate::tui::widget::listing::draw_context;
use itertools::Itertools;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

/// Minimum width at which the source is beside the tree instead of below it.
const MIN_WIDTH_FOR_SIDE_SOURCE: u16 = 180;
const COLUMN_GAP: usize = 2;

#[derive(Default)]
pub struct WhyScreen {
    selected_row: usize,
    top_row: usize,
    /// The location at the root of the provenance tree.
    root: Option<Location>,
    /// Whether the next tree is a recomputation after a reload, in which case `set_tree` keeps the selection.
    is_refreshing: bool,
}

impl WhyScreen {
    pub fn set_tree(&mut self, tree: &ProvenanceTree) {
        if !std::mem::take(&mut self.is_refreshing) {
            self.selected_row = 0;
        }
        let value = tree.get_node(0).value;
        self.root = Some(Location::from_cell(value.cell, value.lanes));
    }

    /// Returns the `why` command that recomputes the tree of `root` for a new run.
    pub fn request_refresh(&mut self) -> Option<Command> {
        let location = self.root.clone()?;
        self.is_refreshing = true;
        Some(ProvenanceCommand::from_location(Some(location)).into())
    }

    fn get_selected_row(&self, tree: &ProvenanceTree) -> usize {
        self.selected_row.min(tree.rows().len() - 1)
    }

    fn find_selected_node<'a>(&self, view: &View<'a>) -> Option<&'a ProvenanceNode> {
        let tree = view.console.why.as_deref()?;
        Some(tree.get_node(self.get_selected_row(tree)))
    }

    fn draw_rows(&mut self, tree: &ProvenanceTree, canvas: &mut Canvas, area: Rect) {
        let (height, width) = (usize::from(area.height), usize::from(area.width));
        let selected_row = self.get_selected_row(tree);
        self.top_row = scroll_into_view(self.top_row, selected_row, height, tree.rows().len());
        canvas.layout.page_height = height;
        let indices = self.top_row..tree.rows().len().min(self.top_row + height);
        let indentation =
            Indentation::new(&tree.rows()[indices.clone()], tree.rows()[selected_row].depth, width / 6);
        let rows: Vec<RowText> = indices
            .clone()
            .map(|index| format_row(tree, index, indentation, index == selected_row))
            .collect();

        let measure_column = |measure: fn(&RowText) -> usize| rows.iter().map(measure).max().unwrap_or(0);
        // If the longest location exceeds a quarter of `width`, only ordinary writes determine the column
        // width.
        let max_location_width =
            measure_column(|row| if row.code.is_empty() { 0 } else { row.location.width() });
        let location_width = if max_location_width <= width / 4 {
            max_location_width
        } else {
            measure_column(|row| if row.kind == WhyRowKind::Written { row.location.width() } else { 0 })
        };
        let code_width = measure_column(|row| measure_spans(&row.code));
        let max_value_width =
            width.saturating_sub(location_width + code_width + 2 * COLUMN_GAP).max(width * 11 / 20);
        let value_width = measure_column(|row| measure_spans(&row.value)).min(max_value_width);
        for (y, (index, row)) in indices.zip(rows).enumerate() {
            let mut spans = pad_spans(row.value, value_width);
            spans.push(make_padding(COLUMN_GAP));
            let padding = location_width.saturating_sub(row.location.width()) + COLUMN_GAP;
            spans.push(row.location);
            if !row.code.is_empty() {
                spans.push(make_padding(padding));
                spans.extend(row.code);
            }
            spans.push(row.note);
            canvas.draw_line(area, y, spans);
            canvas.add_click_target(get_row_area(area, y), Action::Select(index));
        }
    }
}

impl Component for WhyScreen {
    fn draw(&mut self, view: &View, canvas: &mut Canvas, area: Rect) {
        let Some(tree) = view.console.why.as_deref() else {
            let text = "Press Enter on any value to see where it came from, back to the testcase's inputs. \
                        Or press x to go to a wrong output, and then Enter. Or type :why $ln0";
            return canvas.draw_notice(area, "Why", text);
        };
        let is_wide = area.width >= MIN_WIDTH_FOR_SIDE_SOURCE;
        let tree_width = if is_wide { area.width * 2 / 3 } else { area.width };
        let summary = format_summary(tree, usize::from(tree_width - BORDER_WIDTH));
        let summary_height = (summary.len() as u16).min(area.height / 5);
        // A horizontal line separates a non-empty summary from the tree rows.
        let heading_height = summary_height + u16::from(summary_height > 0);
        let [tree_area, source_area] = if is_wide {
            Layout::horizontal([Length(tree_width), Fill(1)]).areas(area)
        } else {
            let full_height =
                tree.rows().len().min(area.height.into()) as u16 + heading_height + BORDER_HEIGHT;
            let min_source_height = (area.height / 4).max(3 + BORDER_HEIGHT);
            let tree_height = full_height.max(area.height / 2).min(area.height - min_source_height);
            Layout::vertical([Length(tree_height), Fill(1)]).areas(area)
        };
        let root = tree.get_node(0).value;
        let title = format!("Why is {} = {root} in {}?", root.format_location(), root.cell.get_scope());
        let inner = canvas.draw_pane(tree_area, title, true);
        let [heading, rows_area] = Layout::vertical([Length(heading_height), Fill(1)]).areas(inner);
        canvas.draw_lines(Rect { height: summary_height, ..heading }, summary);
        canvas.draw_line(
            heading,
            summary_height.into(),
            create_span("─".repeat(heading.width.into()), theme::RULE),
        );
        self.draw_rows(tree, canvas, rows_area);
        let (line, span) =
            tree.find_source_line(self.get_selected_row(tree)).unwrap_or((view.selected_line, None));
        draw_context(view, canvas, source_area, line, span);
    }

    fn handle_action(&mut self, view: &View, action: Action) -> Vec<Effect> {
        let run = |command: ProvenanceCommand| vec![Effect::from_command(command)];
        let Some(tree) = view.console.why.as_deref() else {
            return if action == Action::Enter {
                run(ProvenanceCommand::Why { location: None, depth: None })
            } else {
                Vec::new()
            };
        };
        let (index, last_index) = (self.get_selected_row(tree), tree.rows().len() - 1);
        let is_open = tree.rows()[index].is_open;
        match action {
            Action::Vertical(offset) => {
                self.selected_row = index.saturating_add_signed(offset as isize).min(last_index)
            }
            Action::Select(clicked_index) if clicked_index != index => self.selected_row = clicked_index,
            Action::Horizontal(1..) if is_open => self.selected_row = (index + 1).min(last_index),
            Action::Horizontal(..=0) if !is_open => {
                self.selected_row = tree.rows()[index].parent.unwrap_or(0)
            }
            Action::Horizontal(_) | Action::Select(_) if is_open => {
                return run(ProvenanceCommand::CloseRow(index));
            }
            Action::Horizontal(_) | Action::Select(_) => return run(ProvenanceCommand::OpenRow(index)),
            Action::Enter => return run(ProvenanceCommand::FollowRow(index)),
            Action::Escape => return vec![Effect::Return],
            _ => {}
        }
        Vec::new()
    }

    fn format_status(&self, view: &View) -> Vec<Span<'static>> {
        let Some(ProvenanceNode { value, .. }) = self.find_selected_node(view) else { return Vec::new() };
        let value_type = Value::fit_type(view.value_type.unwrap_or(value.value_type), value.lanes);
        let [typed, hex] = [value_type, ValueType::Hex].map(|value_type| Value { value_type, ..*value });
        let mut spans = vec![create_plain_span(format!(
            "{}{} = {typed}",
            value.format_location(),
            value.cell.get_scope()
        ))];
        if value_type != ValueType::Hex {
            let first_lane = Value::iter_lane_bits(value.word, value.lanes, value_type).next();
            let fields = first_lane.and_then(|bits| value_type.describe_fields(bits)).unwrap_or_default();
            spans.push(create_dim_span(format!("   {value_type}, {hex}   {fields}")));
        }
        spans
    }

    fn get_selected_cell(&self, view: &View) -> Option<(Cell, Lanes)> {
        self.find_selected_node(view).map(|node| (node.value.cell, node.value.lanes))
    }
}

/// The text of each column of one provenance tree row.
struct RowText {
    value: Vec<Span<'static>>,
    location: Span<'static>,
    code: Vec<Span<'static>>,
    note: Span<'static>,
    kind: WhyRowKind,
}

/// The indentation parameters of the visible rows.
#[derive(Clone, Copy)]
struct Indentation {
    /// The indentation string for one tree level.
    guide: &'static str,
    /// Number of tree levels that are scrolled out of view to the left.
    hidden_depth: usize,
}

impl Indentation {
    /// Uses a narrower `guide` for a deep tree, then hides leading levels until the row at `selected_depth`
    /// starts within `width`.
    fn new(visible_rows: &[TreeRow], selected_depth: usize, width: usize) -> Indentation {
        let (min_depth, max_depth) =
            visible_rows.iter().map(|row| row.depth).minmax().into_option().unwrap_or_default();
        let guide = if 2 * (max_depth - min_depth) <= width { "│ " } else { "│" };
        let level_count = width / guide.chars().count();
        Indentation {
            guide,
            hidden_depth: max_depth
                .saturating_sub(level_count)
                .min(min_depth)
                .max(selected_depth.saturating_sub(level_count)),
        }
    }
}

/// A summary of the leaves of `tree`, probable errors first.
fn format_summary(tree: &ProvenanceTree, width: usize) -> Vec<Line<'static>> {
    let format_item = |(kind, text): (WhyRowKind, String)| {
        let marker = if kind == WhyRowKind::Uninitialized { "!" } else { "·" };
        wrap_with_marker(create_span(marker, get_source_style(kind)), &text, get_source_style(kind), width)
    };
    format_why_summary(tree).into_iter().flat_map(format_item).collect()
}

fn format_row(tree: &ProvenanceTree, index: usize, indentation: Indentation, is_selected: bool) -> RowText {
    let (row, node, text) = (&tree.rows()[index], tree.get_node(index), format_why_row(tree, index));
    let style = match node.role {
        DependencyKind::Flag => theme::MASK,
        DependencyKind::Address => theme::READ,
        DependencyKind::Operand => theme::PLAIN,
    };
    let mut value = vec![
        create_span(
            indentation.guide.repeat(row.depth.saturating_sub(indentation.hidden_depth)),
            theme::RULE,
        ),
        create_span(format!("{} ", get_row_marker(row)), theme::ACCENT),
    ];
    if !text.baseline_mark.is_empty() {
        let is_equal = node.baseline == Some(BaselineMatch::Equal);
        value.push(create_span(
            format!("{} ", text.baseline_mark),
            if is_equal { theme::SUCCESS } else { theme::ERROR.bold() },
        ));
    }
    value.push(create_span(text.value, if is_selected { style.patch(theme::SELECTED) } else { style }));
    if !text.remark.is_empty() {
        value.push(create_span(format!(" {}", text.remark), theme::IN_FLIGHT));
    }
    RowText {
        value,
        location: create_span(text.location, get_source_style(text.kind)),
        kind: text.kind,
        code: highlight_code(&text.code),
        note: if text.note.is_empty() {
            Span::default()
        } else {
            create_dim_span(format!("  # {}", text.note))
        },
    }
}

fn get_source_style(kind: WhyRowKind) -> Style {
    match kind {
        WhyRowKind::Written | WhyRowKind::Fold => theme::DIM,
        WhyRowKind::Blocked => theme::MASK,
        WhyRowKind::Input => theme::SUCCESS,
        WhyRowKind::Uninitialized => theme::IN_FLIGHT,
    }
}
