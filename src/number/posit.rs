//! Posits of 64 bits with 3 exponent bits. The machine has no such type; programs compute them in integers.

use super::decimal::DecimalNotation;
use super::{Format, compute_power_of_two};
use num_bigint::{BigInt, BigUint, Sign};

/// Not a real: the only bit pattern that is not a number.
pub const NAR: u64 = 1 << 63;

/// The maximum length of decimal input. The exact text of any posit is at most half as long.
pub const MAX_TEXT_LENGTH: usize = 1100;

/// The base-2 logarithm of the largest posit. The smallest positive posit is `2^-MAX_SCALE`.
const MAX_SCALE: i64 = 496;

/// A posit's magnitude is `2^(8 × regime + exponent) × (1 + fraction / 2^fraction_bits)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PositFields {
    pub negative: bool,
    pub regime: i32,
    pub exponent: u32,
    pub fraction: u64,
    pub fraction_bits: u32,
}

impl PositFields {
    /// The exact magnitude, as `integer × 2^power`.
    pub const fn get_exact_magnitude(self) -> (u64, i32) {
        let scale = 8 * self.regime + self.exponent as i32;
        (1 << self.fraction_bits | self.fraction, scale - self.fraction_bits as i32)
    }
}

/// Decodes the posit `bits`. Returns `None` for zero and [`NAR`], which have no fields.
pub fn decode_fields(bits: u64) -> Option<PositFields> {
    let body = (bits as i64).unsigned_abs() << 1;
    if body == 0 {
        return None;
    }
    let regime_length = body.leading_ones().max(body.leading_zeros());
    let rest = body << regime_length << 1;
    let fraction_bits = 59u32.saturating_sub(regime_length);
    Some(PositFields {
        negative: bits >= NAR,
        regime: if body >= NAR { regime_length as i32 - 1 } else { -(regime_length as i32) },
        exponent: (rest >> 61) as u32,
        fraction: (rest << 3).unbounded_shr(64 - fraction_bits),
        fraction_bits,
    })
}

/// Returns the double nearest to the posit `bits`, or NaN if `bits` is `NAR`.
pub fn to_f64(bits: u64) -> f64 {
    let Some(fields) = decode_fields(bits) else { return if bits == NAR { f64::NAN } else { 0.0 } };
    let (integer, power) = fields.get_exact_magnitude();
    integer as f64 * compute_power_of_two(power) * if fields.negative { -1.0 } else { 1.0 }
}

/// Returns the posit nearest to `value`, or `NAR` if `value` is infinite or NaN.
pub fn from_f64(value: f64) -> u64 {
    if value == 0.0 || !value.is_finite() {
        return if value == 0.0 { 0 } else { NAR };
    }
    let (format, bits) = (Format::DOUBLE, value.to_bits());
    let scale = i64::from(format.extract_exponent(bits)) - i64::from(format.get_bias());
    BinaryFloat { negative: value < 0.0, significand: 1 << 63 | bits << format.exponent_bits, scale }
        .into_posit()
}

/// Returns the posit nearest to the decimal number `text`, or [`NAR`] for `NaR`. Returns `None` if `text` is
/// invalid or longer than [`MAX_TEXT_LENGTH`].
pub fn from_decimal(text: &str) -> Option<u64> {
    if is_nar(text) {
        return Some(NAR);
    }
    Some(Ratio::parse(text)?.to_binary().map_or(0, BinaryFloat::into_posit))
}

/// The shortest decimal text that [`from_decimal`] reads back as `bits`.
pub fn to_decimal(bits: u64) -> String {
    // Twenty digits distinguish any two posits.
    format_decimal(bits, 20)
}

/// Formats the exact value of `bits`, so that [`compute_decimal_error`] is 0.
pub fn to_exact_decimal(bits: u64) -> String {
    format_decimal(bits, 0)
}

/// Returns the shortest text of at most `max_digit_count` digits that identifies `bits`, or else the exact
/// value.
fn format_decimal(bits: u64, max_digit_count: usize) -> String {
    let Some(fields) = decode_fields(bits) else { return if bits == NAR { "NaR" } else { "0.0" }.into() };
    let (integer, power) = fields.get_exact_magnitude();
    let decimals = (-power).max(0);
    let exact =
        ((BigUint::from(integer) << power.max(0)) * BigUint::from(5u8).pow(decimals as u32)).to_string();
    let format_digits = |digits: &str, dropped: usize| {
        let mut text = String::from(if fields.negative { "-" } else { "" });
        DecimalNotation::PYTHON.write_digits(
            digits.as_bytes(),
            (digits.len() + dropped) as i32 - 1 - decimals,
            &mut text,
        );
        text
    };
    let candidates = (1..exact.len().min(max_digit_count + 1)).flat_map(|digit_count| {
        let (head, tail) = exact.split_at(digit_count);
        let below = head.bytes().fold(0, |number, digit| 10 * number + u128::from(digit - b'0'));
        let nearest_first = if tail < "5" { [below, below + 1] } else { [below + 1, below] };
        nearest_first.map(|digits| format_digits(&digits.to_string(), tail.len()))
    });
    candidates
        .into_iter()
        .find(|text| from_decimal(text) == Some(bits))
        .unwrap_or_else(|| format_digits(&exact, 0))
}

/// Returns the posit `bits` minus `decimal_text`, computed exactly and then rounded. The result is infinite
/// if only one operand is a number.
pub fn compute_decimal_error(bits: u64, decimal_text: &str) -> f64 {
    if bits == NAR {
        return if is_nar(decimal_text) { 0.0 } else { f64::INFINITY };
    }
    let Some(expected) = Ratio::parse(decimal_text) else { return f64::INFINITY };
    let (integer, power) = decode_fields(bits).map_or((0, 0), PositFields::get_exact_magnitude);
    let actual = BigInt::from_biguint(if bits > NAR { Sign::Minus } else { Sign::Plus }, integer.into());
    let (numerator_shift, denominator_shift) = (power.max(0), (-power).max(0));
    let numerator =
        (actual << numerator_shift) * &expected.denominator - (expected.numerator << denominator_shift);
    Ratio { numerator, denominator: expected.denominator << denominator_shift }
        .to_binary()
        .map_or(0.0, BinaryFloat::into_f64)
}

fn is_nar(text: &str) -> bool {
    text.eq_ignore_ascii_case("nar")
}

/// An exact rational number. `denominator` is positive.
struct Ratio {
    numerator: BigInt,
    denominator: BigInt,
}

impl Ratio {
    /// Beyond this decimal exponent, a text of any allowed length is out of the range of posits and doubles.
    const MAX_EXPONENT: f64 = MAX_TEXT_LENGTH as f64 + 400.0;

    fn parse(text: &str) -> Option<Ratio> {
        // `f64` has the same grammar. `inf` and `nan` pass this check, but fail the integer parse below.
        if text.len() > MAX_TEXT_LENGTH || text.parse::<f64>().is_err() {
            return None;
        }
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, decimals) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits: BigInt = format!("{whole}{decimals}").parse().ok()?;
        let exponent = exponent.parse::<f64>().ok()?.clamp(-Self::MAX_EXPONENT, Self::MAX_EXPONENT);
        let exponent = exponent as i32 - decimals.len() as i32;
        let power_of_ten = |exponent: i32| BigInt::from(10).pow(exponent.max(0) as u32);
        Some(Ratio { numerator: digits * power_of_ten(exponent), denominator: power_of_ten(-exponent) })
    }

    /// Converts to a 64-bit significand with a sticky bit. Returns `None` for zero.
    fn to_binary(&self) -> Option<BinaryFloat> {
        // `shift` scales the ratio so that the integer quotient has 65 or 66 significant bits.
        let shift = 65 + self.denominator.bits() as i64 - self.numerator.bits() as i64;
        let numerator = self.numerator.magnitude() << shift.max(0);
        let denominator = self.denominator.magnitude() << (-shift).max(0);
        let quotient = &numerator / &denominator;
        let is_exact = &quotient * denominator == numerator;
        let quotient = u128::try_from(quotient).ok()?;
        let excess_bits = quotient.checked_ilog2()? - 63;
        let sticky = !is_exact || quotient.trailing_zeros() < excess_bits;
        Some(BinaryFloat {
            negative: self.numerator.sign() == Sign::Minus,
            significand: (quotient >> excess_bits) as u64 | u64::from(sticky),
            scale: i64::from(63 + excess_bits) - shift,
        })
    }
}

/// The value `significand / 2^63 × 2^scale`. Bit 63 of `significand` is set, and bit 0 is a sticky bit.
struct BinaryFloat {
    negative: bool,
    significand: u64,
    scale: i64,
}

impl BinaryFloat {
    /// Rounds to the nearest posit encoding, ties to even. As the posit standard requires, the result is
    /// never zero or NaR.
    fn into_posit(self) -> u64 {
        let magnitude = if self.scale >= MAX_SCALE {
            NAR - 1
        } else if self.scale < -MAX_SCALE {
            1
        } else {
            let (regime, exponent) = (self.scale >> 3, self.scale as u64 & 7);
            let (regime_bits, length) =
                if regime < 0 { (1, 1 - regime) } else { ((4 << regime) - 2, regime + 2) };
            let rest = exponent << 61 | self.significand << 1 >> 3 | u64::from(self.significand & 3 != 0);
            let string: u128 = regime_bits << 64 | u128::from(rest);
            let dropped = length + 1;
            ((string + (1 << length) - 1 + (string >> dropped & 1)) >> dropped) as u64
        };
        if self.negative { magnitude.wrapping_neg() } else { magnitude }
    }

    fn into_f64(self) -> f64 {
        // Two factors are needed, because the scale may lie outside a double's range.
        let scale = self.scale.clamp(-2000, 2000) as i32;
        let significand = self.significand as f64 * compute_power_of_two(-63);
        let magnitude =
            significand * compute_power_of_two(scale / 2) * compute_power_of_two(scale - scale / 2);
        if self.negative { -magnitude } else { magnitude }
    }
}
