//! The arithmetic of the MAU and the reduction network, one value at a time, in unbounded integers.

use crate::isa::{MauOp, Port, Reduction, ReductionOperation};
use crate::number::{Format, Precision};
use num_bigint::{BigInt, BigUint, Sign};

#[derive(Clone, Copy)]
pub struct Float {
    pub negative: bool,
    /// The exponent field.
    pub field: i64,
    pub mantissa: u64,
    pub format: Format,
}

impl Float {
    pub fn new(format: Format, bits: u64) -> Float {
        let (negative, field) = (format.is_negative(bits), format.extract_exponent(bits).into());
        Float { negative, field, mantissa: format.extract_mantissa(bits), format }
    }

    pub fn is_zero(self) -> bool {
        self.field == 0
    }

    pub fn is_infinite(self) -> bool {
        self.field == i64::from(self.format.get_max_exponent())
    }

    pub fn get_significand(self) -> u64 {
        self.mantissa + (1 << self.format.mantissa_bits)
    }

    pub fn get_exponent(self) -> i64 {
        self.field - i64::from(self.format.get_bias())
    }

    /// Returns the base-2 exponent of the least significant mantissa bit.
    pub fn get_ulp_exponent(self) -> i64 {
        self.get_exponent() - i64::from(self.format.mantissa_bits)
    }

    fn convert_to(self, out: Format) -> u64 {
        if self.is_infinite() {
            encode_infinity(out, self.negative)
        } else if self.is_zero() {
            0
        } else {
            pack_float(out, &apply_sign(self.negative, self.get_significand()), self.get_ulp_exponent())
        }
    }
}

/// `value / 2^shift` to the nearest integer, ties to even.
pub fn round_to_nearest(value: impl Into<BigUint>, shift: i64) -> u64 {
    let value = value.into();
    let floor = &value << (-shift).max(0) >> shift.max(0);
    let half_or_more = shift > 0 && value.bit(shift as u64 - 1);
    let up = half_or_more && (floor.bit(0) || value.trailing_zeros() < Some(shift as u64 - 1));
    u64::try_from(floor).unwrap() + u64::from(up)
}

fn apply_sign(negative: bool, magnitude: impl Into<BigInt>) -> BigInt {
    if negative { -magnitude.into() } else { magnitude.into() }
}

fn encode_infinity(format: Format, negative: bool) -> u64 {
    format.compose_bits(negative, format.get_max_exponent(), 0)
}

/// Rounds `number × 2^scale` to `format`, and returns the encoding.
fn pack_float(format: Format, number: &BigInt, scale: i64) -> u64 {
    let top = number.bits() as i64 - 1;
    let significand = round_to_nearest(number.magnitude().clone(), top - i64::from(format.mantissa_bits));
    let carry = (significand >> (format.mantissa_bits + 1)) as i64;
    let field = top + carry + scale + i64::from(format.get_bias());
    let negative = number.sign() == Sign::Minus;
    if significand == 0 || field <= 0 {
        0
    } else if field >= format.get_max_exponent().into() {
        encode_infinity(format, negative)
    } else {
        format.compose_bits(negative, field as u32, format.extract_mantissa(significand))
    }
}

pub fn narrow_to_half(single: u64) -> u64 {
    let single = Float::new(Format::SINGLE, single);
    let mantissa = round_to_nearest(single.mantissa, 14);
    let field = (single.field - 96 + mantissa as i64 / 512).clamp(0, 63);
    Format::HALF.compose_bits(single.negative, field as u32, mantissa % 512)
}

/// Extends `bits` to `to` from the format of half its width, preserving the mantissa.
pub fn extend_float(to: Format, bits: u64) -> u64 {
    let (from, rebias, shift) =
        if to == Format::DOUBLE { (Format::SINGLE, 896, 29) } else { (Format::HALF, 96, 14) };
    let value = Float::new(from, bits);
    let field = if value.is_infinite() { to.get_max_exponent() } else { value.field as u32 + rebias };
    to.compose_bits(value.negative, if value.is_zero() { 0 } else { field }, value.mantissa << shift)
}

fn multiply_significands(precision: Precision, x: u64, y: u64) -> u128 {
    let (modulus, substitute) = match precision {
        Precision::Double => (1 << 16, 1 << 30),
        Precision::Single => (1 << 5, 1 << 8),
        _ => (1, 0),
    };
    let low = u128::from(x % modulus * (y % modulus));
    u128::from(x) * u128::from(y) - low + if low == 0 { 0 } else { substitute }
}

/// Returns the adder window of `op` as (bits below, bits above) the product's nominal exponent.
pub fn get_adder_window(op: &MauOp) -> (i64, i64) {
    let windows = [
        ("dv", 88, 55),
        ("fv", 41, 26),
        ("hv", 28, 26),
        ("dm", 86, 57),
        ("fm", 39, 28),
        ("gm", 34, 29),
        ("hm", 26, 30),
    ];
    let prefix = [op.precision.to_letter() as u8, if op.form.uses_matrix() { b'm' } else { b'v' }];
    windows.iter().find(|window| window.0.as_bytes() == prefix).map(|window| (window.1, window.2)).unwrap()
}

fn get_addend_and_result_format(op: &MauOp, c: u64) -> (Float, Format) {
    (
        Float::new(op.get_port_precision(Port::C).get_float_format(), c),
        op.get_result_precision().get_float_format(),
    )
}

/// Adds `c` to `product × 2^(exponent - fraction_bits)`.
fn accumulate_product(op: &MauOp, product: BigInt, fraction_bits: i64, exponent: i64, c: u64) -> u64 {
    let ((c, out), (below, above)) = (get_addend_and_result_format(op, c), get_adder_window(op));
    if c.is_infinite() || !c.is_zero() && c.get_exponent() - exponent >= above {
        return c.convert_to(out);
    }
    let grid = exponent - below;
    let shift = grid - c.get_ulp_exponent();
    let addend = if c.is_zero() || c.get_exponent() <= grid - 2 {
        BigInt::ZERO
    } else if shift <= 0 {
        BigInt::from(c.get_significand()) << -shift
    } else {
        BigInt::from(c.get_significand() >> shift | u64::from(c.get_significand() & ((1 << shift) - 1) != 0))
    };
    pack_float(out, &((product << below >> fraction_bits) + apply_sign(c.negative, addend)), grid)
}

pub fn evaluate_vector_fma(op: &MauOp, a: u64, b: u64, c: u64) -> u64 {
    let format = op.precision.get_float_format();
    let (a, b, (addend, out)) =
        (Float::new(format, a), Float::new(format, b), get_addend_and_result_format(op, c));
    let negative = a.negative != b.negative;
    if a.is_zero() || b.is_zero() {
        addend.convert_to(out)
    } else if a.is_infinite() || b.is_infinite() {
        encode_infinity(out, negative && (addend.negative || !addend.is_infinite()))
    } else {
        let product = apply_sign(
            negative,
            multiply_significands(op.precision, a.get_significand(), b.get_significand()),
        );
        accumulate_product(
            op,
            product,
            2 * i64::from(format.mantissa_bits),
            a.get_exponent() + b.get_exponent(),
            c,
        )
    }
}

#[derive(Default)]
pub struct MatrixResult {
    pub bits: u64,
    pub invalid: bool,
    pub inexact: bool,
}

pub fn evaluate_matrix_fma(op: &MauOp, row: &[u64], x: &[u64], c: u64) -> MatrixResult {
    let (format, (addend, out)) = (op.precision.get_float_format(), get_addend_and_result_format(op, c));
    let float = |&bits: &u64| Float::new(format, bits);
    let common = |block: &[u64]| block.iter().map(float).max_by_key(|element| element.field).unwrap();
    let (row_common, x_common) = (common(row), common(x));
    let mut result = MatrixResult::default();
    if row_common.is_zero() || x_common.is_zero() {
        return MatrixResult { bits: addend.convert_to(out), ..result };
    } else if row_common.is_infinite() || x_common.is_infinite() {
        return MatrixResult { bits: encode_infinity(out, false), ..result };
    }
    let ignored = if op.precision == Precision::PseudoSingle { 5 } else { 0 };
    let mut sum = BigInt::ZERO;
    for (a, b) in row.iter().map(float).zip(x.iter().map(float)) {
        let mut shift = 0;
        for (element, common) in [(a, row_common), (b, x_common)] {
            let is_extended = format == Format::HALF && element.is_zero();
            shift += if is_extended { 6 } else { 0 };
            result.invalid |= !is_extended && element.field != common.field;
        }
        let term = multiply_significands(op.precision, a.mantissa >> ignored, b.mantissa >> ignored);
        let (term, is_inexact) =
            if shift == 0 { (term, false) } else { multiply_extended(a.mantissa, b.mantissa, shift) };
        result.inexact |= is_inexact;
        sum += apply_sign(a.negative != b.negative, term);
    }
    let fraction_bits = 2 * i64::from(format.mantissa_bits - ignored - 1);
    MatrixResult {
        bits: accumulate_product(
            op,
            sum,
            fraction_bits,
            row_common.get_exponent() + x_common.get_exponent(),
            c,
        ),
        ..result
    }
}

/// Returns `a × b >> shift` as the emulator rounds it for extended halves, and whether the rounding is
/// undetermined.
pub fn multiply_extended(a: u64, b: u64, shift: u32) -> (u128, bool) {
    let bit = |value: u64, index: usize| value >> index & 1;
    let partials: [u64; 9] =
        std::array::from_fn(|m| (bit(a, m) * (b % (2 << m)) + bit(b, m) * (a % (1 << m))) << m);
    let sticky = u64::from(partials[0] | partials[1] & 2 | partials[2] & 12 | partials[3] & 8 != 0);
    if shift == 6 {
        let q: u64 = partials.iter().map(|partial| partial >> 4).sum();
        return (((q >> 2) + (bit(q, 1) & (bit(q, 2) | sticky))).into(), false);
    }
    let add_carry_save = |x: u64, y: u64, z: u64| (x ^ y ^ z, (x & y | y & z | z & x) << 1);
    let (sum, carry) = add_carry_save(partials[6], partials[7], partials[8]);
    let (sum, carry) = add_carry_save(sum, carry, partials[5]);
    let q = (sum >> 9) + (carry >> 9) + partials[..5].iter().map(|partial| partial >> 9).sum::<u64>();
    let bit_7_count: u64 = partials.iter().map(|&partial| bit(partial, 7)).sum();
    let guess = u64::from((a * b) & 96 != 0 || bit(partials[4], 7) == 1 || bit_7_count >= 2);
    let term = (q >> 3) + (bit(q, 2) & (bit(q, 3) | bit(q, 1) | sticky | guess));
    (term.into(), q & 14 == 4 && sticky == 0 && partials.iter().any(|partial| partial & 511 != 0))
}

/// Reduces `lanes`, one lane from each input of a stage. A float sum is rounded to the format `out`.
pub fn reduce_stage(Reduction { operation, precision }: Reduction, lanes: &[u64], out: Format) -> u64 {
    let (format, lanes) = (precision.get_float_format(), lanes.iter().copied());
    let order = |&lane: &u64| {
        let magnitude = i128::from(lane & !format.get_sign_bit());
        if format.is_negative(lane) { -magnitude - 1 } else { magnitude }
    };
    match operation {
        ReductionOperation::Fadd => {
            sum_floats(&lanes.map(|lane| Float::new(format, lane)).collect::<Vec<_>>(), out)
        }
        ReductionOperation::Max => lanes.max_by_key(order).unwrap(),
        ReductionOperation::Min => lanes.min_by_key(order).unwrap(),
        ReductionOperation::Iadd => {
            (lanes.map(u128::from).sum::<u128>() % (1 << precision.get_bit_width())) as u64
        }
        ReductionOperation::Band => lanes.fold(u64::MAX, |a, b| a & b),
        ReductionOperation::Bor => lanes.fold(0, |a, b| a | b),
        ReductionOperation::And => u64::from(lanes.min() != Some(0)),
        ReductionOperation::Or => u64::from(lanes.max() != Some(0)),
    }
}

fn sum_floats(inputs: &[Float], out: Format) -> u64 {
    let top = inputs.iter().max_by_key(|input| input.field).unwrap();
    if top.is_infinite() {
        return encode_infinity(out, inputs.iter().all(|input| input.negative || !input.is_infinite()));
    }
    let term = |input: &Float| {
        apply_sign(input.negative, round_to_nearest(input.get_significand() << 3, top.field - input.field))
    };
    pack_float(
        out,
        &inputs.iter().filter(|input| !input.is_zero()).map(term).sum(),
        top.get_ulp_exponent() - 3,
    )
}
