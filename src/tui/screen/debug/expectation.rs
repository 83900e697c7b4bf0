//! Compares a long word with the testcase's expected output for its cell.

use crate::debug::Value;
use crate::judge::Element;
use crate::tui::view::View;
use crate::tui::widget::number_column::WordText;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OutputStatus {
    Match,
    /// The word differs from the expected value, and is the final value of the run.
    Mismatch,
    /// The word differs from the expected value, but a later write overwrites the word.
    Pending,
}

pub struct Expectation<'a> {
    pub status: OutputStatus,
    elements: Vec<Element<'a>>,
}

impl<'a> Expectation<'a> {
    /// Compares `value` with the expected output. `None` if its lanes contain no output element.
    pub fn find(view: &View<'a>, value: &Value) -> Option<Self> {
        let outputs = view.debuggee.testcase.as_ref()?.find_outputs_at(value.cell);
        let mut elements: Vec<Element> =
            outputs.filter(|element| element.get_half_words().overlaps(value.lanes)).collect();
        if elements.is_empty() {
            return None;
        }
        elements.sort_by_key(|element| element.lane());
        let final_word = view.session.outcome().map(|outcome| outcome.board.read_cell(value.cell));
        let is_final = |element: &Element| {
            final_word.is_some_and(|word| element.extract_bits(word) == element.extract_bits(value.word))
        };
        let mismatches = elements.iter().filter(|element| !element.is_match(value.word));
        let status = match mismatches.map(is_final).max() {
            None => OutputStatus::Match,
            Some(true) => OutputStatus::Mismatch,
            Some(false) => OutputStatus::Pending,
        };
        Some(Expectation { status, elements })
    }

    pub fn format_expected(&self, max_digits: Option<usize>) -> WordText {
        let lanes = (self.elements.iter())
            .map(|element| (element.format_value().unwrap_or_default(), element.get_value().unwrap_or(0.0)));
        WordText::from_lanes(lanes, self.elements[0].dtype().is_float(), max_digits)
    }
}
