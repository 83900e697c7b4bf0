//! The patterns of mismatches, as short phrases.

use super::pe_set::format_pe_set;
use crate::judge::{MismatchPattern, Offset, Tensor, Verdict, find_mismatch_patterns};
use crate::number::{format_significant_digits, write_printf_g};
use crate::source::format_list;
use itertools::Itertools;

/// Describes `pattern`, which was found in the mismatches of `tensor`.
pub fn format_mismatch_pattern(pattern: &MismatchPattern, tensor: &Tensor) -> String {
    match pattern {
        MismatchPattern::NeverWritten => "all 0: no line writes them".to_owned(),
        MismatchPattern::AllZero => "all 0".to_owned(),
        MismatchPattern::AllInfinite => "all infinite".to_owned(),
        MismatchPattern::SignFlipped => "sign flipped".to_owned(),
        MismatchPattern::ConstantOffset(Offset::Integer(offset)) => {
            format!("all off by the same amount: {offset:+}")
        }
        MismatchPattern::ConstantOffset(Offset::Real(offset)) => {
            format!(
                "all off by the same amount: {}{}",
                if *offset < 0.0 { "" } else { "+" },
                format_real(*offset)
            )
        }
        MismatchPattern::Transposed => "right values, but transposed".to_owned(),
        MismatchPattern::ConstantValue(bits) => {
            format!("all the same value: {}", tensor.dtype().format_lane(*bits))
        }
        MismatchPattern::SmallRelativeError(error) => {
            format!("nearly right: the largest relative error is {}", format_significant_digits(*error, 2))
        }
        MismatchPattern::ConstantFactor(factor) => {
            format!("all scaled by the same factor: {}", format_real(*factor))
        }
        MismatchPattern::Misplaced { element, expected_at } => {
            let [element, expected_at] =
                [element, expected_at].map(|&ordinal| tensor.get_element(ordinal).format_label());
            format!("right value, wrong place: {element} holds what {expected_at} expects")
        }
        MismatchPattern::MostlyZero { count, is_never_written } => {
            format!(
                "{count} of the wrong values are 0{}",
                if *is_never_written { ": no line writes them" } else { "" }
            )
        }
        MismatchPattern::NegativesOnly => "wrong exactly where a negative value is expected".to_owned(),
        MismatchPattern::Confined { units, lanes } => {
            let lanes =
                lanes.iter().map(|lanes| format_list(lanes.iter().map(|lane| format!("lane {lane}"))));
            let units = units.iter().map(|(units, level)| format_pe_set(units, *level));
            format!("wrong only in {}", lanes.chain(units).join(" of "))
        }
    }
}

fn format_real(value: f64) -> String {
    let mut text = String::new();
    write_printf_g(value, &mut text);
    text
}

// `patterns` is defined here because it returns text, and `judge` must not import `format`.
impl Verdict {
    /// Describes the patterns in the mismatches of `tensor` as short phrases. Patterns of the actual values
    /// precede patterns of the locations.
    pub fn patterns(&self, tensor: &Tensor) -> Vec<String> {
        find_mismatch_patterns(self, tensor)
            .iter()
            .map(|pattern| format_mismatch_pattern(pattern, tensor))
            .collect()
    }
}
