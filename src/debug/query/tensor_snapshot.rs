//! The values that one board holds for a tensor, classified for a heat map.

use super::map_class::{ClassMeaning, Legend, MapClass, ValueScale, classify_values, filter_legend};
use crate::isa::{Level, Pe, Scope};
use crate::judge::{Element, MismatchPattern, Tensor, Verdict};
use rustc_hash::FxHashMap;

/// The number of elements on each side of a mismatch that `find_element_expecting_value` searches.
const NEIGHBOR_COUNT: usize = 2048;
/// Maximum relative error for a value to equal another element's expected value. The tensor's tolerance is
/// not sufficient, because it can be large enough to match any value.
const MAX_RELATIVE_ERROR: f64 = 1e-6;

pub struct TensorSnapshot {
    pub verdict: Verdict,
    /// If true, `classes` classify errors; otherwise they classify values.
    pub has_expected_values: bool,
    /// The `MapClass` of each tensor element, in row-major order.
    pub classes: Vec<MapClass>,
    pub legend: Legend,
    /// The properties that the mismatches share.
    pub patterns: Vec<MismatchPattern>,
    /// The element counts of each PE, indexed by PE index.
    pe_stats: Vec<PeTensorStats>,
}

/// The element counts of a tensor in one PE, including the shared memories above that PE.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PeTensorStats {
    pub element_count: usize,
    pub mismatch_count: usize,
    /// The elements that differ from their expected value, but are within the tolerance.
    pub inexact_count: usize,
    /// The ordinal of the first mismatch, or else of the first element.
    pub element: usize,
}

impl TensorSnapshot {
    /// Creates the snapshot of `tensor` from `verdict`. `patterns` is `None` if there are no expected values.
    pub fn new(tensor: &Tensor, verdict: Verdict, patterns: Option<Vec<MismatchPattern>>) -> TensorSnapshot {
        let mut numbers = vec![0.0; tensor.position_count()];
        for (element, &bits) in tensor.iter_elements().zip(&verdict.actual) {
            numbers[element.position()] = element.dtype().to_f64(bits);
        }
        let has_expected_values = patterns.is_some();
        let (classes, legend) = if has_expected_values {
            classify_errors(tensor, &verdict, &numbers)
        } else {
            classify_values(&numbers)
        };
        let pe_stats = compute_pe_stats(tensor, &verdict, &classes);
        TensorSnapshot {
            verdict,
            has_expected_values,
            classes,
            legend,
            patterns: patterns.unwrap_or_default(),
            pe_stats,
        }
    }

    /// Returns the element counts of `pe`. `None` if `pe` holds no element of the tensor.
    pub fn get_pe_stats(&self, pe: Pe) -> Option<PeTensorStats> {
        Some(self.pe_stats[pe.index()]).filter(|stats| stats.element_count > 0)
    }

    /// The element whose expected value equals the actual value of the mismatched `element`. `None` unless
    /// exactly one nearby element qualifies.
    pub fn find_element_expecting_value<'a>(&self, element: Element<'a>) -> Option<Element<'a>> {
        let (tensor, mismatches) = (element.tensor(), &self.verdict.mismatches);
        let index = mismatches.binary_search_by_key(&element.ordinal(), |mismatch| mismatch.element).ok()?;
        let bits = mismatches[index].actual;
        let actual = element.dtype().to_f64(bits);
        let expects_value = |other: &Element| {
            other
                .get_value()
                .is_some_and(|expected| (expected - actual).abs() <= MAX_RELATIVE_ERROR * actual.abs())
                && other.is_within_tolerance(other.compute_error(bits))
        };
        let find_unique = |ordinals: &mut dyn Iterator<Item = usize>| {
            let mut matches = ordinals
                .take(2 * NEIGHBOR_COUNT)
                .map(|ordinal| tensor.get_element(ordinal))
                .filter(expects_value);
            matches.next().filter(|_| matches.next().is_none())
        };
        let nearby_mismatches = &mismatches[index.saturating_sub(NEIGHBOR_COUNT)..];
        // The value can also be a duplicate of an element that matches.
        find_unique(&mut nearby_mismatches.iter().map(|mismatch| mismatch.element)).or_else(|| {
            find_unique(&mut (element.ordinal().saturating_sub(NEIGHBOR_COUNT)..tensor.iter_elements().len()))
        })
    }
}

/// Classifies each element of `tensor`. The severity of a mismatch scales with the logarithm of its error.
fn classify_errors(tensor: &Tensor, verdict: &Verdict, actual: &[f64]) -> (Vec<MapClass>, Legend) {
    let mut classes = vec![MapClass::Blank; actual.len()];
    for element in tensor.iter_elements() {
        let is_exact = element.get_value() == Some(actual[element.position()]);
        classes[element.position()] = if is_exact { MapClass::Match } else { MapClass::WithinTolerance };
    }
    let scale = ValueScale::from_values(verdict.mismatches.iter().map(|mismatch| mismatch.error.abs()));
    let logarithmic_scale = scale.map(|scale| ValueScale { min: scale.min.ln(), max: scale.max.ln() });
    for mismatch in &verdict.mismatches {
        let severity = logarithmic_scale.map_or(MapClass::MAX_SEVERITY, |scale| {
            scale.quantize(mismatch.error.abs().ln(), MapClass::MAX_SEVERITY + 1)
        });
        classes[tensor.get_element(mismatch.element).position()] = MapClass::Mismatch(severity);
    }
    let severities = [0, 1, MapClass::MAX_SEVERITY]
        .map(|severity| (MapClass::Mismatch(severity), ClassMeaning::ScaleLevel));
    let mut legend = filter_legend(&classes, &severities);
    if let Some(last) = legend.last_mut() {
        last.meaning = scale.map_or(ClassMeaning::Mismatch, ClassMeaning::ScaleEnd);
    }
    let matches =
        [(MapClass::WithinTolerance, ClassMeaning::WithinTolerance), (MapClass::Match, ClassMeaning::Match)];
    legend.extend(filter_legend(&classes, &matches));
    (classes, legend)
}

fn compute_pe_stats(tensor: &Tensor, verdict: &Verdict, classes: &[MapClass]) -> Vec<PeTensorStats> {
    // Count by scope first, since the scope of a broadcast element can span the board.
    let mut stats_by_scope = FxHashMap::<Scope, PeTensorStats>::default();
    let mut mismatches = verdict.mismatches.iter().peekable();
    for element in tensor.iter_elements() {
        let is_mismatch = mismatches.next_if(|mismatch| mismatch.element == element.ordinal()).is_some();
        stats_by_scope.entry(element.scope()).or_default().merge(PeTensorStats {
            element_count: 1,
            mismatch_count: is_mismatch.into(),
            inexact_count: (classes[element.position()] == MapClass::WithinTolerance).into(),
            element: element.ordinal(),
        });
    }
    let mut pe_stats = vec![PeTensorStats::default(); Pe::COUNT];
    for (scope, stats) in stats_by_scope {
        scope.iter_units(Level::Pe).for_each(|pe| pe_stats[pe.index()].merge(stats));
    }
    pe_stats
}

impl PeTensorStats {
    fn merge(&mut self, other: PeTensorStats) {
        let get_rank =
            |stats: &PeTensorStats| (stats.element_count == 0, stats.mismatch_count == 0, stats.element);
        if get_rank(&other) < get_rank(self) {
            self.element = other.element;
        }
        self.element_count += other.element_count;
        self.mismatch_count += other.mismatch_count;
        self.inexact_count += other.inexact_count;
    }
}
