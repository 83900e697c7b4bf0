//! The command and search prompt, with line editing, history and completion.

use super::canvas::Canvas;
use super::geometry::{get_row_area, wrap_index};
use super::text::{create_dim_span, create_plain_span, create_span};
use super::{status_bar, theme};
use crate::console::{self, Console};
use crate::source::escape_controls;
use crossterm::event::{Event, KeyCode, KeyEvent};
use ratatui::layout::Rect;
use ratatui::text::Span;
use ratatui::widgets::{Paragraph, Widget};
use tui_input::backend::crossterm::EventHandler;
use tui_input::{Input, InputRequest};

/// Maximum length of pasted text, in characters. Longer text is truncated.
const MAX_PASTE_LENGTH: usize = 4096;
/// Maximum number of completions shown before the current completion.
const PRECEDING_COMPLETION_COUNT: usize = 3;
const MAX_VISIBLE_COMPLETIONS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PromptMode {
    Command,
    Search,
}

#[derive(Default)]
pub struct Prompt {
    /// The kind of input being edited. `None` while the prompt is closed.
    mode: Option<PromptMode>,
    input: Input,
    completion: Option<CompletionState>,
    history: Vec<String>,
    recall: Option<HistoryRecall>,
}

/// The candidates that Tab cycles through.
struct CompletionState {
    candidates: Vec<String>,
    current_index: usize,
}

/// The state of browsing the history.
struct HistoryRecall {
    history_index: usize,
    /// The input when browsing started. Only history entries with this prefix are recalled.
    prefix: String,
}

impl Prompt {
    pub fn is_open(&self) -> bool {
        self.mode.is_some()
    }

    pub fn open(&mut self, mode: PromptMode, text: &str) {
        self.mode = Some(mode);
        self.input = text.into();
        self.completion = None;
        self.recall = None;
    }

    /// Inserts the first line of `text` without submitting the prompt. Does nothing if the prompt is closed.
    pub fn paste_text(&mut self, text: &str) {
        if self.is_open() {
            for character in
                escape_controls(text.lines().next().unwrap_or_default()).chars().take(MAX_PASTE_LENGTH)
            {
                self.input.handle(InputRequest::InsertChar(character));
            }
        }
    }

    /// Returns the mode and the text, which may be empty, if `key` submits the prompt.
    pub fn handle_key(&mut self, key: KeyEvent, console: &Console) -> Option<(PromptMode, String)> {
        if !matches!(key.code, KeyCode::Tab | KeyCode::BackTab) {
            self.completion = None;
        }
        match key.code {
            KeyCode::Enter => return self.submit_input(),
            KeyCode::Esc => self.mode = None,
            KeyCode::Backspace if self.input.value().is_empty() => self.mode = None,
            KeyCode::Up | KeyCode::Down => self.recall_history(key.code == KeyCode::Up),
            KeyCode::Tab => self.complete_word(console, 1),
            KeyCode::BackTab => self.complete_word(console, -1),
            _ => {
                self.recall = None;
                self.input.handle_event(&Event::Key(key));
            }
        }
        None
    }

    /// Draws over the status bar at `area`, if the prompt is open.
    pub fn draw(&self, canvas: &mut Canvas, area: Rect) {
        let Some(mode) = self.mode else { return };
        let sigil = create_span(if mode == PromptMode::Search { "/" } else { ":" }, theme::ACCENT.bold());
        status_bar::overwrite_rows(canvas, area, vec![self.format_hint_line().into(), sigil.into()]);
        let field = Rect { x: area.x + 2, width: area.width - 2, ..get_row_area(area, 1) };
        let scroll = self.input.visual_scroll(usize::from(field.width - 1));
        Paragraph::new(escape_controls(self.input.value()))
            .scroll((0, scroll as u16))
            .render(field, canvas.buffer);
        let cursor_x = field.x + self.input.visual_cursor().saturating_sub(scroll) as u16;
        canvas.layout.cursor = Some((cursor_x, field.y).into());
    }

    /// Formats the completion candidates, or else the usage of the command being typed.
    fn format_hint_line(&self) -> Vec<Span<'static>> {
        if let Some(CompletionState { candidates, current_index }) = &self.completion {
            let visible =
                candidates.iter().enumerate().skip(current_index.saturating_sub(PRECEDING_COMPLETION_COUNT));
            let get_style = |index| if index == *current_index { theme::SELECTED } else { theme::PLAIN };
            let visible = visible.take(MAX_VISIBLE_COMPLETIONS);
            return visible
                .flat_map(|(index, candidate)| {
                    [create_span(candidate, get_style(index)), create_plain_span("  ")]
                })
                .collect();
        }
        if self.mode != Some(PromptMode::Command) {
            return Vec::new();
        }
        match self.input.value().split_whitespace().next().and_then(console::find_command) {
            Some(info) => vec![
                create_span(info.format_usage(), theme::ACCENT),
                create_dim_span(format!("   {}", info.help)),
            ],
            None => vec![create_dim_span(
                "Tab completes, ↑ recalls, Enter alone repeats the last move, Esc cancels",
            )],
        }
    }

    fn submit_input(&mut self) -> Option<(PromptMode, String)> {
        let mode = self.mode.take()?;
        let line = self.input.value().trim().to_owned();
        if mode == PromptMode::Command && !line.is_empty() {
            self.history.retain(|entry| *entry != line);
            self.history.push(line.clone());
        }
        Some((mode, line))
    }

    fn recall_history(&mut self, is_backward: bool) {
        let HistoryRecall { history_index, prefix } = (self.recall.take()).unwrap_or_else(|| HistoryRecall {
            history_index: self.history.len(),
            prefix: self.input.value().to_owned(),
        });
        let has_prefix = |&index: &usize| self.history[index].starts_with(&prefix);
        let match_index = if is_backward {
            // If no older entry matches, keep the entry at `history_index`.
            (0..history_index)
                .rfind(has_prefix)
                .or(Some(history_index).filter(|&index| index < self.history.len()))
        } else {
            (history_index + 1..self.history.len()).find(has_prefix)
        };
        self.input = match_index.map_or(prefix.as_str(), |index| &self.history[index]).into();
        self.recall = match_index.map(|history_index| HistoryRecall { history_index, prefix });
    }

    /// Replaces the last word with the next (`offset` 1) or the previous (-1) candidate.
    fn complete_word(&mut self, console: &Console, offset: i8) {
        let line = self.input.value().to_owned();
        let (candidates, next_index) = match self.completion.take() {
            Some(CompletionState { candidates, current_index }) => {
                (candidates, current_index as i64 + i64::from(offset))
            }
            None if self.mode == Some(PromptMode::Command) => {
                (console::complete_line(&line, console), offset.min(0).into())
            }
            None => return,
        };
        if candidates.is_empty() {
            return;
        }
        let current_index = wrap_index(0, next_index, candidates.len());
        let word = &candidates[current_index];
        // No space is appended to a location or a directory, because either can have a suffix.
        let is_complete = candidates.len() == 1 && !word.starts_with('$') && !word.ends_with('/');
        let head = &line[..line.rfind(' ').map_or(0, |index| index + 1)];
        self.input = format!("{head}{word}{}", if is_complete { " " } else { "" }).into();
        if candidates.len() > 1 {
            self.completion = Some(CompletionState { candidates, current_index });
        }
    }
}
