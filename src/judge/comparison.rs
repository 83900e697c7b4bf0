//! Compares a board with the expected values of a tensor.

use super::tensor::Tensor;
use crate::sim::Board;
use crate::source::Diagnostic;

/// The result of comparing a board with the output tensor of a testcase.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Verdict {
    /// The actual bits of each element, in row-major order.
    pub actual: Vec<u64>,
    /// The comparisons of the mismatching elements, in row-major order.
    pub mismatches: Vec<Comparison>,
    /// The number of correct values. As in the official judge, a position of the shape without an element
    /// counts as correct.
    pub correct: usize,
    /// The first element with the largest absolute error, even if that error is within the tolerance. `None`
    /// if every error is 0.
    pub largest_error: Option<Comparison>,
    /// The diagnostic if the testcase's suffix program aborted. Its spans refer to the testcase source.
    pub suffix_abort: Option<Diagnostic>,
}

/// One element with its actual value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Comparison {
    /// The index of the element among those of its tensor, in row-major order.
    pub element: usize,
    /// The actual bits of the element's lane.
    pub actual: u64,
    /// The actual value minus the expected value.
    pub error: f64,
}

impl Verdict {
    /// Compares the memory of `board` with the expected values of `tensor`.
    pub fn of(tensor: &Tensor, board: &Board) -> Verdict {
        let mut verdict = Verdict { actual: tensor.read_bits(board), ..Verdict::default() };
        let mut largest_magnitude = 0.0;
        for (element, &actual) in tensor.iter_elements().zip(&verdict.actual) {
            let error = element.compute_error(actual);
            let comparison = Comparison { element: element.ordinal(), actual, error };
            let is_match = element.is_within_tolerance(error);
            if !is_match {
                verdict.mismatches.push(comparison);
            }
            // An expected infinity matches any value, and the error against it is meaningless.
            if error.abs() > largest_magnitude && (error.is_finite() || !is_match) {
                largest_magnitude = error.abs();
                verdict.largest_error = Some(comparison);
            }
        }
        verdict.correct = tensor.position_count() - verdict.wrong();
        verdict
    }

    /// The number of mismatches.
    pub fn wrong(&self) -> usize {
        self.mismatches.len()
    }

    pub fn is_correct(&self) -> bool {
        self.mismatches.is_empty() && self.suffix_abort.is_none()
    }

    /// The mismatch of the element with ordinal `element`; `None` if that element matches.
    pub fn mismatch(&self, element: usize) -> Option<&Comparison> {
        let index = self.mismatches.binary_search_by_key(&element, |mismatch| mismatch.element).ok()?;
        Some(&self.mismatches[index])
    }
}
