//! The drawing surface of the screens. It also records the mouse targets of the frame.

use super::action::Action;
use super::geometry::{BORDER_WIDTH, get_row_area};
use super::text::{create_dim_span, create_span, truncate_line, wrap_paragraph};
use super::theme;
use ratatui::buffer::Buffer;
use ratatui::layout::{Position, Rect};
use ratatui::style::{Color, Style};
use ratatui::symbols::merge::MergeStrategy;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Clear, Padding, Widget};

pub struct Canvas<'a> {
    pub buffer: &'a mut Buffer,
    pub layout: FrameLayout,
    /// Whether adjacent panes overlap by their borders, which saves a row for each on a small terminal.
    pub has_shared_borders: bool,
}

/// The geometry of a drawn frame, for interpreting the input that follows it.
#[derive(Clone, Debug, Default)]
pub struct FrameLayout {
    /// Clickable areas and their actions. Where areas overlap, the later entry takes precedence.
    click_targets: Vec<(Rect, Action)>,
    /// The action that focuses each area before a wheel event scrolls it.
    wheel_targets: Vec<(Rect, Action)>,
    /// The number of rows that a page key scrolls.
    pub page_height: usize,
    /// Whether a result is still being computed, so that the frame must be drawn again.
    pub is_incomplete: bool,
    /// The position of the text cursor; `None` while the prompt is closed.
    pub cursor: Option<Position>,
}

impl FrameLayout {
    pub fn find_click_action(&self, position: Position) -> Option<Action> {
        find_topmost_action(&self.click_targets, position)
    }

    pub fn find_wheel_action(&self, position: Position) -> Option<Action> {
        find_topmost_action(&self.wheel_targets, position)
    }
}

fn find_topmost_action(targets: &[(Rect, Action)], position: Position) -> Option<Action> {
    targets.iter().rfind(|(area, _)| area.contains(position)).map(|&(_, action)| action)
}

impl<'a> Canvas<'a> {
    pub fn new(buffer: &'a mut Buffer) -> Self {
        Canvas { buffer, layout: FrameLayout::default(), has_shared_borders: false }
    }

    /// Draws a border with `title`, and returns the area inside it.
    pub fn draw_pane<'t>(&mut self, area: Rect, title: impl Into<Line<'t>>, is_focused: bool) -> Rect {
        let (border_style, title_style) =
            if is_focused { (theme::ACCENT, theme::ACCENT.bold()) } else { (theme::DIM, theme::PLAIN) };
        let mut title = title.into();
        if let Some(name) = title.spans.first_mut() {
            name.style = title_style.patch(name.style);
        }
        let is_thick = is_focused && !self.has_shared_borders;
        let block = Block::bordered()
            .border_type(if is_thick { BorderType::Thick } else { BorderType::Rounded })
            .border_style(border_style)
            .merge_borders(if self.has_shared_borders {
                MergeStrategy::Fuzzy
            } else {
                MergeStrategy::Replace
            })
            .title(fit_caption(title, area))
            .title_style(theme::PLAIN.fg(Color::Reset))
            .padding(Padding::horizontal(1));
        let inner = block.inner(area);
        block.render(area, self.buffer);
        inner
    }

    /// Draws `spans` in the bottom border of the pane at `area`.
    pub fn draw_footer(&mut self, area: Rect, spans: Vec<Span>) {
        if spans.iter().all(|span| span.content.is_empty()) {
            return;
        }
        let caption = fit_caption(spans.into(), area);
        let row = Rect { x: area.x + 1, y: area.bottom() - 1, width: caption.width() as u16, height: 1 };
        Clear.render(row, self.buffer);
        caption.render(row, self.buffer);
    }

    /// Draws a focused pane that contains only `text`.
    pub fn draw_notice(&mut self, area: Rect, title: &str, text: &str) {
        let inner = self.draw_pane(area, title, true);
        self.draw_lines(inner, wrap_paragraph(text, theme::DIM, inner.width.into()));
    }

    /// Draws one row of `area`, truncated to its width. A `row` out of range draws nothing.
    pub fn draw_line<'t>(&mut self, area: Rect, row: usize, line: impl Into<Line<'t>>) {
        truncate_line(line.into(), area.width.into()).render(get_row_area(area, row), self.buffer);
    }

    /// Draws `lines` from the top of `area`. If they do not all fit, the last visible one ends with `…`.
    pub fn draw_lines<'t>(&mut self, area: Rect, lines: impl IntoIterator<Item = Line<'t>>) {
        let mut lines = lines.into_iter().peekable();
        for row in 0..usize::from(area.height) {
            let Some(mut line) = lines.next() else { return };
            if row + 1 == usize::from(area.height) && lines.peek().is_some() {
                line.push_span(create_dim_span(" …"));
            }
            self.draw_line(area, row, line);
        }
    }

    /// Draws `labels` as tabs. Clicking a tab sends `Action::Mode` with the tab's offset from
    /// `current_index`.
    pub fn draw_tabs(&mut self, mut area: Rect, labels: &[String], current_index: usize) {
        for (index, label) in labels.iter().enumerate() {
            let style: Style = if index == current_index { theme::ACCENT.reversed() } else { theme::DIM };
            let tab = create_span(format!(" {label} "), style);
            let width = (tab.width() as u16).min(area.width);
            self.draw_line(area, 0, tab);
            self.add_click_target(
                Rect { width, ..area },
                Action::Mode(index.wrapping_sub(current_index) as i8),
            );
            area = Rect { x: area.x + width, width: area.width - width, ..area };
        }
    }

    pub fn add_click_target(&mut self, area: Rect, action: Action) {
        self.layout.click_targets.push((area, action));
    }

    pub fn on_click_or_wheel(&mut self, area: Rect, action: Action) {
        self.add_click_target(area, action);
        self.layout.wheel_targets.push((area, action));
    }
}

/// Truncates `caption` to fit a border of the pane at `area`, with a blank on each side.
fn fit_caption(caption: Line<'_>, area: Rect) -> Line<'_> {
    let mut caption = truncate_line(caption, area.width.saturating_sub(BORDER_WIDTH).into());
    caption.spans.insert(0, " ".into());
    caption.spans.push(" ".into());
    caption
}
