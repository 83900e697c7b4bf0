//! A scalar reference model of the ALU, which evaluates one lane or one block per call.

use super::model::{Float, round_to_nearest};
use crate::isa::AluFunction::{
    Add, And, Bfe, Bfn, Bsl, Bsr, Dec, Floor, Ftoi, Ilrelud, Imm, Inc, Lnot, Lrelud, Lreluo, Lsl, Lsr, Max,
    Min, Msl, Msr, Not, Or, Packbit, Passa, Relu, Rsqrt, Sub, Xor, Zero,
};
use crate::isa::AluOp;
use crate::number::{Format, Precision};

/// Returns the result and the mask flag of the lanewise opcode `op` for the lanes `a` and `b`.
pub fn evaluate_lane(op: AluOp, a: u64, b: u64) -> (u64, bool) {
    let (width, format) = (op.precision.get_bit_width(), op.precision.get_float_format());
    let (all, sign) = (u64::MAX >> (64 - width), format.get_sign_bit());
    let (x, y) = (Float::new(format, a), Float::new(format, b));
    let integer = |lane: u64| i128::from(lane) - if op.unsigned || lane < sign { 0 } else { 1 << width };
    let rank = |lane: u64| match Float::new(format, lane) {
        _ if op.precision.try_get_float_format().is_none() => integer(lane),
        float if float.is_zero() => 0,
        float => i128::from(lane & !sign) * if float.negative { -1 } else { 1 },
    };
    let arithmetic = |exact: i128| {
        let wrapped = exact as u64 & all;
        (wrapped, if op.unsigned { exact == wrapped.into() } else { wrapped < sign })
    };
    let logic = |bits: u64| (bits & all, bits & all == 0);
    let select = |first: bool| (if first { a } else { b }, first);
    let amount = (b % u64::from(2 * width)) as u32;
    let rotated_left = |by: u32| (u128::from(a) << width | u128::from(a)) >> (width - by % width);
    let rectify = |bit_offset: u8, replacement: u64| {
        if a & sign >> bit_offset == 0 { (b, true) } else { (replacement, false) }
    };
    let scaled = |by: i64| match y.field + by {
        _ if y.is_infinite() => b,
        ..=0 => sign,
        field => format.compose_bits(y.negative, field as u32, y.mantissa),
    };
    match op.function {
        Passa => logic(a),
        Inc => arithmetic(integer(a) + 1),
        Dec => arithmetic(integer(a) - 1),
        Add => arithmetic(integer(a) + integer(b)),
        Sub => arithmetic(integer(a) - integer(b)),
        Not => logic(!a),
        Lnot => logic((a == 0).into()),
        And => logic(a & b),
        Or => logic(a | b),
        Xor => logic(a ^ b),
        Lsl => logic((u128::from(a) << amount) as u64),
        Lsr => logic((integer(a) >> amount) as u64),
        Bsl => logic(rotated_left(amount) as u64),
        Bsr => logic(rotated_left(2 * width - amount) as u64),
        Max => select(rank(a) >= rank(b)),
        Min => select(rank(a) <= rank(b)),
        Packbit => ((a << 1 | u64::from(y.negative)) & all, !y.negative),
        Rsqrt => (evaluate_rsqrt(x), !x.negative),
        Floor if x.is_zero() || x.is_infinite() => (a, false),
        Floor => (format.from_f64(format.to_f64(a).floor()), false),
        Ftoi => {
            let (value, half) = (format.to_f64(a) as i128, i128::from(sign));
            let clamped = if op.unsigned {
                value.saturating_abs().min(all.into())
            } else {
                value.clamp(-half, half - 1)
            };
            (clamped as u64 & all, false)
        }
        Relu(bit_offset) => rectify(bit_offset, sign),
        Lrelud => rectify(0, scaled(-1)),
        Lreluo => rectify(0, scaled(-3)),
        Ilrelud => rectify(0, scaled(1)),
        Zero | Imm(_) | Msl | Msr | Bfn(_) | Bfe(_) => unreachable!("{op:?} does not work lane by lane"),
    }
}

fn evaluate_rsqrt(x: Float) -> u64 {
    let even = [13, 11, 10, 9, 8, 7, 6, 5, 4, 4, 3, 2, 2, 1, 1, 0];
    let odd = [31, 30, 28, 26, 25, 23, 22, 21, 20, 19, 18, 17, 16, 15, 14, 13];
    let (format, table) = (x.format, if x.field % 2 == 0 { even } else { odd });
    let constant = match format {
        Format::DOUBLE => 1534,
        Format::SINGLE => 190,
        _ => 46,
    };
    let mantissa = table[(x.mantissa >> (format.mantissa_bits - 4)) as usize] << (format.mantissa_bits - 5);
    format.compose_bits(false, constant - (x.field as u32).div_ceil(2), mantissa)
}

/// Converts the block `lanes` by `bfe` if `allows_extension`, and otherwise by `bfn`.
pub fn convert_block(
    precision: Precision,
    half_mantissa_length: u8,
    allows_extension: bool,
    lanes: &[u64],
) -> Vec<u64> {
    let format = precision.get_float_format();
    let (ignored, headroom, cleared) = match precision {
        Precision::Half => (9 - half_mantissa_length, 9 - i64::from(half_mantissa_length), 0),
        Precision::PseudoSingle => (5, 0, 5),
        _ => (0, 0, 0),
    };
    let inputs: Vec<_> = lanes.iter().map(|&lane| Float::new(format, lane)).collect();
    let all_ones = |input: &Float| input.mantissa >> ignored == format.get_mantissa_mask() >> ignored;
    let top = inputs.iter().map(|input| input.field).max().unwrap();
    let common = top + headroom + i64::from(inputs.iter().any(|input| input.field == top && all_ones(input)));
    let convert = |input: &Float| {
        let distance = common - input.field;
        let is_extended =
            allows_extension && (distance > 6 + headroom || distance == 6 + headroom && !all_ones(input));
        let shift = distance + 1 + cleared - if is_extended { 6 } else { 0 };
        let mantissa =
            if input.is_zero() { 0 } else { round_to_nearest(input.get_significand(), shift) << cleared };
        let (field, mantissa) = if top == 0 {
            (0, 0)
        } else if common >= format.get_max_exponent().into() {
            (format.get_max_exponent(), 0)
        } else if is_extended || allows_extension && mantissa == 0 {
            (0, mantissa)
        } else {
            (common as u32, mantissa)
        };
        format.compose_bits(input.negative, field, mantissa)
    };
    inputs.iter().map(convert).collect()
}
