//! Detects patterns in the mismatches of a verdict, which often identify the bug.
//!
//! A pattern is reported only if it holds for the values, and would be unlikely to hold by chance.

use super::comparison::{Comparison, Verdict};
use super::tensor::{Dtype, Element, Tensor};
use super::testcase::Testcase;
use super::written_addresses::WrittenAddresses;
use crate::isa::{Level, Pe, PeSet, Program};
use itertools::{EitherOrBoth, Itertools};

/// The maximum relative difference at which pattern detection treats two floats as equal.
const RELATIVE_EPSILON: f64 = 1e-4;

/// A pattern is reported only if unrelated values would fit it with at most this probability.
const MAX_CHANCE: f64 = 1e-3;
/// The maximum number of mismatches that a search samples.
const SAMPLE_SIZE: usize = 64;
/// The largest shift, in elements, that is searched for.
const MAX_SHIFT: usize = 4096;

/// A property of the mismatches. The indices of elements are ordinals of the tensor.
#[derive(Clone, Debug, PartialEq)]
pub enum MismatchPattern {
    /// Every actual value is 0, and no statement can write the address of any mismatching element.
    NeverWritten,
    /// Every actual value is 0.
    AllZero,
    AllInfinite,
    SignFlipped,
    /// Every mismatch has the same error, which the field stores.
    ConstantOffset(Offset),
    /// The actual value at `[i, j]` of a square matrix is the expected value at `[j, i]`.
    Transposed,
    /// Every actual value has these bits.
    ConstantValue(u64),
    /// Every relative error is small. The field is the maximum.
    SmallRelativeError(f64),
    /// Every actual value is the expected value multiplied by this factor.
    ConstantFactor(f64),
    /// Most actual values equal the expected value of another element. For example, the actual value of
    /// `element` is the expected value of `expected_at`.
    Misplaced {
        element: usize,
        expected_at: usize,
    },
    /// Most, but not all, actual values are 0.
    MostlyZero {
        count: usize,
        is_never_written: bool,
    },
    /// The mismatches are exactly the elements whose expected value is negative.
    NegativesOnly,
    /// All mismatches are in `units` and `lanes`, and most elements there mismatch. `None` means no
    /// restriction.
    Confined {
        units: Option<(Box<PeSet>, Level)>,
        lanes: Option<Vec<usize>>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Offset {
    Integer(i128),
    Real(f64),
}

impl MismatchPattern {
    /// Whether the pattern describes the locations of the mismatches instead of their values.
    pub fn is_positional(&self) -> bool {
        matches!(self, MismatchPattern::NegativesOnly | MismatchPattern::Confined { .. })
    }
}

/// The patterns of `verdict` on `testcase`: value patterns first, then positional patterns. If `program` is
/// `None`, no output is reported as never written.
pub fn analyze_mismatches(
    verdict: &Verdict,
    testcase: &Testcase,
    program: Option<&Program>,
) -> Vec<MismatchPattern> {
    let programs = program.map(|program| [program, testcase.suffix()]);
    Mismatches { tensor: testcase.output(), verdict, programs }.find_patterns()
}

/// Like [`analyze_mismatches`] without a program, for a verdict on any `tensor`.
pub fn find_mismatch_patterns(verdict: &Verdict, tensor: &Tensor) -> Vec<MismatchPattern> {
    Mismatches { tensor, verdict, programs: None }.find_patterns()
}

#[derive(Clone, Copy)]
struct Mismatches<'a> {
    tensor: &'a Tensor,
    verdict: &'a Verdict,
    programs: Option<[&'a Program; 2]>,
}

type Mismatch<'a> = (Element<'a>, &'a Comparison);

impl<'a> Mismatches<'a> {
    fn find_patterns(self) -> Vec<MismatchPattern> {
        let value_rules: &[fn(Self) -> Option<MismatchPattern>] = match self.len() {
            0 => return Vec::new(),
            // A single mismatch would trivially satisfy the omitted detectors, such as `detect_offset`.
            1 => &[
                Self::detect_zeros,
                Self::detect_infinities,
                Self::detect_sign_flip,
                Self::detect_small_error,
            ],
            _ => &[
                Self::detect_zeros,
                Self::detect_infinities,
                Self::detect_sign_flip,
                Self::detect_offset,
                Self::detect_transposition,
                Self::detect_constant,
                Self::detect_small_error,
                Self::detect_factor,
                Self::detect_permutation,
                Self::detect_shift,
            ],
        };
        let value_pattern = value_rules.iter().find_map(|rule| rule(self));
        [value_pattern, self.detect_partial_zeros(), self.detect_negatives_only(), self.detect_confinement()]
            .into_iter()
            .flatten()
            .collect()
    }

    fn len(self) -> usize {
        self.verdict.wrong()
    }

    fn iter(self) -> impl Iterator<Item = Mismatch<'a>> + Clone {
        self.verdict
            .mismatches
            .iter()
            .map(move |mismatch| (self.tensor.get_element(mismatch.element), mismatch))
    }

    /// Yields the pair `(actual, expected)` for each mismatch.
    fn iter_values(self) -> impl Iterator<Item = (f64, f64)> {
        self.iter().map(|(element, mismatch)| {
            (element.dtype().to_f64(mismatch.actual), element.get_value().unwrap_or(0.0))
        })
    }

    fn take_sample(self) -> Vec<Mismatch<'a>> {
        self.iter().step_by(self.len().div_ceil(SAMPLE_SIZE)).collect()
    }

    fn iter_zeros(self) -> impl Iterator<Item = Element<'a>> {
        self.iter().filter(|(_, mismatch)| mismatch.actual == 0).map(|(element, _)| element)
    }

    fn are_zeros_never_written(self) -> bool {
        self.programs.is_some_and(|programs| {
            let written = WrittenAddresses::from_programs(&programs);
            self.iter_zeros().all(|element| !written.may_contain(element.cell(), element.get_half_words()))
        })
    }

    fn detect_zeros(self) -> Option<MismatchPattern> {
        if self.iter().any(|(_, mismatch)| mismatch.actual != 0) {
            return None;
        }
        Some(if self.are_zeros_never_written() {
            MismatchPattern::NeverWritten
        } else {
            MismatchPattern::AllZero
        })
    }

    fn detect_partial_zeros(self) -> Option<MismatchPattern> {
        let count = self.iter_zeros().count();
        (count < self.len() && 2 * count >= self.len().max(4))
            .then(|| MismatchPattern::MostlyZero { count, is_never_written: self.are_zeros_never_written() })
    }

    fn detect_infinities(self) -> Option<MismatchPattern> {
        self.iter_values().all(|(actual, _)| actual.is_infinite()).then_some(MismatchPattern::AllInfinite)
    }

    fn detect_sign_flip(self) -> Option<MismatchPattern> {
        let is_flipped = |(element, mismatch): Mismatch| {
            let dtype = element.dtype();
            match element.as_bits().filter(|_| !dtype.is_float()) {
                Some(expected) => dtype.to_integer(mismatch.actual) == -dtype.to_integer(expected),
                None => is_close(-dtype.to_f64(mismatch.actual), element.get_value().unwrap_or(0.0)),
            }
        };
        self.iter().all(is_flipped).then_some(MismatchPattern::SignFlipped)
    }

    fn detect_offset(self) -> Option<MismatchPattern> {
        let (first_element, first) = self.iter().next()?;
        let integer_error = first_element.compute_integer_error(first.actual);
        let has_same_error = |(element, mismatch): Mismatch| match integer_error {
            Some(_) => element.compute_integer_error(mismatch.actual) == integer_error,
            None => is_close(mismatch.error, first.error),
        };
        // A constant actual value much larger than every expected value also gives nearly equal errors.
        let is_offset = self.iter().all(has_same_error)
            && (integer_error.is_some() || self.has_equal_expectations() || self.detect_constant().is_none());
        let offset = integer_error.map_or(Offset::Real(first.error), Offset::Integer);
        is_offset.then_some(MismatchPattern::ConstantOffset(offset))
    }

    fn has_equal_expectations(self) -> bool {
        self.iter_values().map(|(_, expected)| expected).all_equal()
    }

    fn detect_constant(self) -> Option<MismatchPattern> {
        self.iter()
            .map(|(_, mismatch)| mismatch.actual)
            .all_equal_value()
            .ok()
            .map(MismatchPattern::ConstantValue)
    }

    fn detect_small_error(self) -> Option<MismatchPattern> {
        if !self.tensor.dtype().is_float()
            || !self.iter_values().all(|(actual, expected)| is_close(actual, expected))
        {
            return None;
        }
        let relative_errors =
            self.iter().map(|(element, mismatch)| mismatch.error / element.get_value().unwrap_or(1.0));
        Some(MismatchPattern::SmallRelativeError(relative_errors.map(f64::abs).fold(0.0, f64::max)))
    }

    fn detect_factor(self) -> Option<MismatchPattern> {
        let factor = self.iter_values().map(|(actual, expected)| actual / expected).next()?;
        let is_scaled = self.iter_values().all(|(actual, expected)| is_close(actual, factor * expected));
        (is_scaled && factor != 0.0 && !is_close(factor, 1.0) && self.tensor.dtype() != Dtype::String)
            .then_some(MismatchPattern::ConstantFactor(factor))
    }

    fn detect_transposition(self) -> Option<MismatchPattern> {
        let &[size, columns] = self.tensor.shape() else { return None };
        let find_mirror = |element: Element| {
            self.tensor.find_element_at(element.position() % size * size + element.position() / size)
        };
        let all_mirrors = |matches: fn(Element, u64) -> bool| {
            self.iter().all(|(element, mismatch)| {
                find_mirror(element).is_some_and(|mirror| matches(mirror, mismatch.actual))
            })
        };
        let is_transposed = size == columns
            && all_mirrors(is_tolerated)
            && (all_mirrors(is_rounded_expected_value)
                || is_unlikely(self.estimate_pair_chance(), self.len(), 1));
        is_transposed.then_some(MismatchPattern::Transposed)
    }

    /// Detects that most actual values equal the expected values of other mismatching elements.
    fn detect_permutation(self) -> Option<MismatchPattern> {
        let expectations = SortedExpectations::new(self);
        let sample = self.take_sample();
        let find_owner = |(element, mismatch): &Mismatch| {
            let get_distance = |owner: &Element| owner.compute_error(mismatch.actual).abs();
            let neighbors = expectations.iter_nearest(element.dtype().to_f64(mismatch.actual));
            let owners = neighbors.filter(|&owner| is_tolerated(owner, mismatch.actual));
            let owner = owners.min_by(|a, b| get_distance(a).total_cmp(&get_distance(b)))?;
            Some(MismatchPattern::Misplaced { element: element.ordinal(), expected_at: owner.ordinal() })
        };
        let matches = sample.iter().filter_map(find_owner).collect_vec();
        if 4 * matches.len() < 3 * sample.len() {
            return None;
        }
        let chance = expectations.estimate_match_chance(&sample);
        let is_significant =
            chance <= 0.25 && is_unlikely(chance, matches.len(), 1) || expectations.is_permuted(self);
        matches.into_iter().next().filter(|_| is_significant)
    }

    /// Detects that nearly all actual values equal the expected value at a fixed distance before or after
    /// their element.
    fn detect_shift(self) -> Option<MismatchPattern> {
        let sample = self.take_sample();
        let (min_matches, max_distance) =
            ((9 * sample.len()).div_ceil(10), MAX_SHIFT.min(self.tensor.position_count()));
        let distinct_count = sample.iter().map(|(_, mismatch)| mismatch.actual).unique().count();
        // Equal values are not independent trials. The probability is doubled for the two shift directions.
        if distinct_count < 4
            || !is_unlikely(2.0 * self.estimate_pair_chance(), min_matches.min(distinct_count), max_distance)
        {
            return None;
        }
        let find_owner = |&(element, mismatch): &Mismatch, distance: usize| {
            let positions =
                element.position().checked_sub(distance).into_iter().chain([element.position() + distance]);
            let mut owners = positions.filter_map(|position| self.tensor.find_element_at(position));
            owners.find(|&owner| is_tolerated(owner, mismatch.actual))
        };
        (1..max_distance).find_map(|distance| {
            let expected_at = find_owner(&sample[0], distance)?.ordinal();
            let match_count =
                sample.iter().filter(|mismatch| find_owner(mismatch, distance).is_some()).count();
            (match_count >= min_matches)
                .then(|| MismatchPattern::Misplaced { element: sample[0].0.ordinal(), expected_at })
        })
    }

    /// Estimates the probability that an actual value is within the tolerance of an arbitrary element.
    fn estimate_pair_chance(self) -> f64 {
        let elements = self.tensor.iter_elements();
        let others = elements.clone().step_by(elements.len().div_ceil(SAMPLE_SIZE));
        let pairs = self.take_sample().into_iter().cartesian_product(others);
        estimate_probability(pairs.map(|((_, mismatch), other)| is_tolerated(other, mismatch.actual)))
    }

    fn detect_negatives_only(self) -> Option<MismatchPattern> {
        let is_negative = |element: Element| element.get_value().is_some_and(|value| value < 0.0);
        let is_exact = (4..self.verdict.actual.len()).contains(&self.len())
            && self.iter().all(|(element, _)| is_negative(element))
            && self.tensor.iter_elements().filter(|&element| is_negative(element)).count() == self.len();
        is_exact.then_some(MismatchPattern::NegativesOnly)
    }

    fn detect_confinement(self) -> Option<MismatchPattern> {
        let all_coordinates = self.tensor.iter_elements().map(CoordinateSet::from_element);
        let used = all_coordinates.clone().reduce(CoordinateSet::union)?;
        let affected = self
            .iter()
            .map(|(element, _)| CoordinateSet::from_element(element))
            .reduce(CoordinateSet::union)?;
        if affected == used {
            return None;
        }
        let inside_count =
            all_coordinates.filter(|&coordinates| coordinates.union(affected) == affected).count();
        if 2 * self.len() <= inside_count.max(2) {
            return None;
        }
        let owner = self.iter().next()?.0.cell().memory.owner();
        let units = (affected.levels != used.levels).then(|| {
            (Box::new(PeSet::from_units(owner, Pe::iter_all().filter(|&pe| affected.contains(pe)))), owner)
        });
        let lanes = (affected.lanes != used.lanes)
            .then(|| (0..8).filter(|lane| affected.lanes >> lane & 1 == 1).collect());
        Some(MismatchPattern::Confined { units, lanes })
    }
}

/// The expected values of the mismatching elements, in ascending order.
struct SortedExpectations<'a> {
    tensor: &'a Tensor,
    /// Pairs of an expected value and the ordinal of its element.
    values: Vec<(f64, u32)>,
}

impl<'a> SortedExpectations<'a> {
    fn new(mismatches: Mismatches<'a>) -> SortedExpectations<'a> {
        let to_entry = |(element, _): Mismatch| Some((element.get_value()?, element.ordinal() as u32));
        let mut values = mismatches.iter().filter_map(to_entry).collect_vec();
        values.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        SortedExpectations { tensor: mismatches.tensor, values }
    }

    /// Yields up to two elements, starting at the largest expected value below `value`, or else the smallest.
    fn iter_nearest(&self, value: f64) -> impl Iterator<Item = Element<'a>> {
        let index = self.values.partition_point(|&(expected, _)| expected < value);
        let nearest = self.values[index.saturating_sub(1)..].iter().take(2);
        nearest.map(|&(_, ordinal)| self.tensor.get_element(ordinal as usize))
    }

    /// The probability that an unrelated value is within the tolerance of some element. It is estimated from
    /// control values just outside the tolerance of each actual value, at least the minimum gap between
    /// expected values apart.
    fn estimate_match_chance(&self, sample: &[Mismatch]) -> f64 {
        let tolerance = self.tensor.tolerance();
        let gaps = self.values.array_windows().map(|[(lower, _), (upper, _)]| upper - lower);
        let min_gap = gaps.filter(|&gap| gap > 0.0).fold(f64::INFINITY, f64::min);
        if min_gap.is_infinite() {
            return 1.0;
        }
        let controls =
            sample.iter().cartesian_product([-2.0, -1.0, 1.0, 2.0]).map(|((element, mismatch), steps)| {
                let actual = element.dtype().to_f64(mismatch.actual);
                actual + steps * min_gap.max(2.5 * tolerance.atol.max(tolerance.rtol * actual.abs()))
            });
        estimate_probability(controls.map(|control| {
            self.iter_nearest(control).any(|other| {
                let error = control - other.get_value().unwrap_or(0.0);
                error.abs() < min_gap / 2.0 || other.is_within_tolerance(error)
            })
        }))
    }

    /// Whether at least 90% of the actual values pair one-to-one with equal expected values, and most
    /// expected values are distinct.
    fn is_permuted(&self, mismatches: Mismatches) -> bool {
        let round_to_dtype = |&(_, ordinal): &(f64, u32)| {
            let element = self.tensor.get_element(ordinal as usize);
            Some(element.dtype().to_f64(element.compute_nearest_bits()?))
        };
        let expected = self.values.iter().filter_map(round_to_dtype);
        let actual = mismatches.iter_values().map(|(actual, _)| actual).sorted_unstable_by(f64::total_cmp);
        let pairs = actual.merge_join_by(expected.clone(), f64::total_cmp);
        let copy_count = pairs.filter(EitherOrBoth::is_both).count();
        2 * expected.dedup().count() > mismatches.len() && 10 * copy_count >= 9 * mismatches.len()
    }
}

/// Bit sets of the coordinates that occur: one set for each board level, and one for the lanes.
#[derive(Clone, Copy, PartialEq)]
struct CoordinateSet {
    levels: [u16; Level::ALL.len()],
    lanes: u8,
}

impl CoordinateSet {
    fn from_element(element: Element) -> CoordinateSet {
        let pe = element.cell().pe;
        CoordinateSet {
            levels: Level::ALL.map(|level| 1 << pe.get_coordinate(level)),
            lanes: 1 << element.lane(),
        }
    }

    fn union(self, other: CoordinateSet) -> CoordinateSet {
        let levels = std::array::from_fn(|level| self.levels[level] | other.levels[level]);
        CoordinateSet { levels, lanes: self.lanes | other.lanes }
    }

    fn contains(self, pe: Pe) -> bool {
        Level::ALL.into_iter().zip(self.levels).all(|(level, bits)| bits >> pe.get_coordinate(level) & 1 == 1)
    }
}

/// Whether `bits` are within the tolerance of `element`. False for an expected infinity, which matches any
/// value.
fn is_tolerated(element: Element, bits: u64) -> bool {
    let error = element.compute_error(bits);
    error.is_finite() && element.is_within_tolerance(error)
}

/// Whether `bits` are the expected value of `element`, rounded to its dtype.
fn is_rounded_expected_value(element: Element, bits: u64) -> bool {
    element.compute_nearest_bits() == Some(bits)
}

fn is_close(value: f64, reference: f64) -> bool {
    reference.is_finite() && (value - reference).abs() <= RELATIVE_EPSILON * reference.abs()
}

/// Estimates the success probability of `trials` with Laplace smoothing, so the result is never 0.
fn estimate_probability(trials: impl Iterator<Item = bool>) -> f64 {
    let (mut successes, mut count) = (1.0, 2.0);
    for is_success in trials {
        successes += f64::from(u8::from(is_success));
        count += 1.0;
    }
    successes / count
}

/// Whether `match_count` matches of probability `chance` each are unlikely, in any of `attempt_count` attempts.
fn is_unlikely(chance: f64, match_count: usize, attempt_count: usize) -> bool {
    chance.powf(match_count as f64) * attempt_count as f64 <= MAX_CHANCE
}
