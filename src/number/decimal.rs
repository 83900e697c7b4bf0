//! Floats as decimal text, in the notations of the official tools.

use super::Format;

/// The maximum byte length of a formatted double, such as `-1.2345678901234567e-123`.
const MAX_REPR_BYTES: usize = 24;

/// Appends `value` as C's `%g` formats it: six significant digits, ties to even.
pub fn write_printf_g(value: f64, out: &mut String) {
    if value.is_sign_negative() {
        out.push('-');
    }
    let magnitude = value.abs();
    if magnitude == 0.0 || !magnitude.is_finite() {
        return out.push_str(format_special_value(magnitude, "0"));
    }
    match estimate_six_digits(magnitude) {
        Some((number, exponent)) => {
            let digits =
                [100_000, 10_000, 1000, 100, 10, 1].map(|divisor| b'0' + (number / divisor % 10) as u8);
            DecimalNotation::PRINTF.write_digits(&digits, exponent, out);
        }
        None => DecimalNotation::PRINTF.write_scientific(&format!("{magnitude:.5e}"), out),
    }
}

/// Formats `value` as Python's `repr` does: the fewest digits that parse back to the same double.
pub fn format_python_repr(value: f64) -> String {
    let mut out = String::with_capacity(MAX_REPR_BYTES);
    write_python_repr(value, &mut out);
    out
}

/// Appends `value` to `out` in the format of `format_python_repr`, without a temporary `String`.
pub fn write_python_repr(value: f64, out: &mut String) {
    if value.is_sign_negative() && !value.is_nan() {
        out.push('-');
    }
    let magnitude = value.abs();
    if magnitude == 0.0 || !magnitude.is_finite() {
        return out.push_str(format_special_value(magnitude, "0.0"));
    }
    write_shortest_digits(magnitude, out);
}

/// Appends a positive finite `magnitude` with the fewest digits that identify it, in Python's notation.
fn write_shortest_digits(magnitude: impl zmij::Float + Into<f64> + Copy, out: &mut String) {
    let mut buffer = zmij::Buffer::new();
    let text = buffer.format_finite(magnitude);
    // In this range, neither notation has an exponent.
    if (1e-3..1e9).contains(&magnitude.into()) {
        out.push_str(text);
    } else {
        DecimalNotation::PYTHON.write_scientific(text, out);
    }
}

/// Like [`format_python_repr`], with the fewest digits that identify `value` in a float of `mantissa_bits`.
pub(super) fn format_shortest(value: f64, mantissa_bits: u32) -> String {
    // An integer is printed exactly: the shortest digits would print the half 4096 as 4100, which has the
    // same length.
    let is_plain_integer =
        value.fract() == 0.0 && value.abs() < 10f64.powi(DecimalNotation::PYTHON.plain_digits);
    if is_plain_integer || !value.is_normal() || mantissa_bits == Format::DOUBLE.mantissa_bits {
        return format_python_repr(value);
    }
    let single = value as f32;
    if mantissa_bits == Format::SINGLE.mantissa_bits && single.is_normal() && f64::from(single) == value {
        let mut out = String::with_capacity(MAX_REPR_BYTES);
        out.push_str(if value < 0.0 { "-" } else { "" });
        write_shortest_digits(single.abs(), &mut out);
        return out;
    }
    let format = Format { mantissa_bits, ..Format::DOUBLE };
    let mut candidates = (0..17).filter_map(|decimals| format!("{value:.decimals$e}").parse().ok());
    format_python_repr(
        candidates.find(|&short| format.from_f64(short) == format.from_f64(value)).unwrap_or(value),
    )
}

fn format_special_value(magnitude: f64, zero: &'static str) -> &'static str {
    if magnitude.is_nan() {
        "nan"
    } else if magnitude.is_infinite() {
        "inf"
    } else {
        zero
    }
}

/// Returns the six leading digits and the decimal exponent of `magnitude`, or `None` if the rounding error of
/// scaling in `f64` could change the digits.
fn estimate_six_digits(magnitude: f64) -> Option<(u32, i32)> {
    let binary_exponent =
        Format::DOUBLE.extract_exponent(magnitude.to_bits()) as i32 - Format::DOUBLE.get_bias() as i32;
    if binary_exponent.abs() > 960 {
        return None;
    }
    // Estimates the decimal exponent from `binary_exponent`: 78913 / 2^18 approximates log10(2).
    let mut exponent = (binary_exponent * 78913) >> 18;
    let mut scaled = magnitude * 10f64.powi(5 - exponent);
    if scaled >= 1e6 {
        scaled /= 10.0;
        exponent += 1;
    }
    let number = (scaled + 0.5) as u32;
    let is_clear = (scaled - f64::from(number)).abs() < 0.4999;
    is_clear.then_some(if number == 1_000_000 { (100_000, exponent + 1) } else { (number, exponent) })
}

/// The threshold for scientific notation, and the suffix of an integer in plain notation.
pub(super) struct DecimalNotation {
    /// The maximum number of digits before the decimal point in plain notation.
    plain_digits: i32,
    integer_suffix: &'static str,
}

impl DecimalNotation {
    const PRINTF: DecimalNotation = DecimalNotation { plain_digits: 6, integer_suffix: "" };
    pub(super) const PYTHON: DecimalNotation = DecimalNotation { plain_digits: 16, integer_suffix: ".0" };

    /// Appends `d.ddd × 10^exponent` to `out`. `digits` are the ASCII digits `dddd`, without leading zeros.
    pub(super) fn write_digits(&self, digits: &[u8], exponent: i32, out: &mut String) {
        let count = digits.iter().rposition(|&digit| digit != b'0').map_or(1, |last| last + 1);
        let is_plain = (-4..self.plain_digits).contains(&exponent);
        let whole_digits = if is_plain { (exponent + 1).max(0) as usize } else { 1 };
        if whole_digits == 0 {
            out.push_str(&"0.000"[..(1 - exponent) as usize]);
        }
        for index in 0..count.max(whole_digits) {
            if index == whole_digits && index > 0 {
                out.push('.');
            }
            out.push(char::from(*digits.get(index).unwrap_or(&b'0')));
        }
        if !is_plain {
            out.push_str(if exponent < 0 { "e-" } else { "e+" });
            let size = exponent.unsigned_abs();
            let divisors = if size < 100 { &[10, 1][..] } else { &[100, 10, 1] };
            out.extend(divisors.iter().map(|divisor| char::from(b'0' + (size / divisor % 10) as u8)));
        } else if count <= whole_digits {
            out.push_str(self.integer_suffix);
        }
    }

    /// Appends `number`, a positive decimal of at most 32 digits with an optional exponent, in this notation.
    fn write_scientific(&self, number: &str, out: &mut String) {
        let (mantissa, exponent) = number.split_once('e').unwrap_or((number, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let mut buffer = [0; 32];
        let digits = &mut buffer[..whole.len() + fraction.len()];
        digits[..whole.len()].copy_from_slice(whole.as_bytes());
        digits[whole.len()..].copy_from_slice(fraction.as_bytes());
        let leading_zeros = digits.iter().take_while(|&&digit| digit == b'0').count();
        let exponent = exponent.parse().unwrap_or(0) + whole.len() as i32 - 1 - leading_zeros as i32;
        self.write_digits(&digits[leading_zeros..], exponent, out);
    }
}

/// Formats `number` with at most `digits` significant digits, in plain or scientific notation, whichever is
/// shorter.
pub fn format_significant_digits(number: f64, digits: usize) -> String {
    let rounded: f64 = format!("{number:.*e}", digits.saturating_sub(1)).parse().unwrap_or(number);
    [format!("{rounded}"), format!("{rounded:e}")].into_iter().min_by_key(String::len).unwrap_or_default()
}
