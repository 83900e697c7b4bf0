//! The ALU [SDM 3.6.12]. Its float operations work on bit fields, and never normalize.

use super::block_float::convert_to_blocks;
use super::bus::{Buses, Flags, Operand};
use super::convert::apply_rounding;
use super::instruction_set::vectorized;
use super::lanewise::{copy_rows, lanewise, map_lanes, rotate_pes};
use super::row::{Row, Rows, ZERO_ROWS};
use crate::isa::AluFunction::{
    Add, And, Bfe, Bfn, Bsl, Bsr, Dec, Floor, Ftoi, Ilrelud, Imm, Inc, Lnot, Lrelud, Lreluo, Lsl, Lsr, Max,
    Min, Msl, Msr, Not, Or, Packbit, Passa, Relu, Rsqrt, Sub, Xor, Zero,
};
use crate::isa::AluOp;
use crate::number::Precision;

/// Computes one step of `op` into `out` and `flags`. `x` or `y` is ignored if `op` has no such source.
#[inline]
pub fn execute_alu(op: AluOp, x: &Operand, y: &Operand, out: &mut Buses, flags: Option<&mut [Flags; 4]>) {
    if x.conversion.is_some() || y.conversion.is_some() {
        execute_with_rounding(op, x, y, out, flags);
    } else {
        execute_without_rounding(op, x, y, out, flags);
    }
}

/// Applies the source suffix `r`, and executes `op`. Not inlined, to keep the rounding buffers out of the
/// caller's stack frame.
#[inline(never)]
fn execute_with_rounding(
    op: AluOp,
    x: &Operand,
    y: &Operand,
    out: &mut Buses,
    flags: Option<&mut [Flags; 4]>,
) {
    execute_without_rounding(op, &apply_rounding(x, &mut None), &apply_rounding(y, &mut None), out, flags);
}

fn execute_without_rounding(
    op: AluOp,
    x: &Operand,
    y: &Operand,
    out: &mut Buses,
    flags: Option<&mut [Flags; 4]>,
) {
    compute_high_long_words(op, x.high, y.high, &mut out.high);
    compute_low_long_words(op, x, out);
    if let Some(flags) = flags {
        compute_flags(op, x.high, y.high, out.high.each_ref(), flags);
    }
}

/// The top five mantissa bits of the result of `rsqrt`, indexed by the input's lowest exponent bit and top
/// four mantissa bits.
const RSQRT_MANTISSAS: [u32; 32] = [
    13, 11, 10, 9, 8, 7, 6, 5, 4, 4, 3, 2, 2, 1, 1, 0, 31, 30, 28, 26, 25, 23, 22, 21, 20, 19, 18, 17, 16,
    15, 14, 13,
];

fn compute_high_long_words(op: AluOp, x: Rows, y: Rows, out: &mut [Row; 4]) {
    let AluOp { function, precision, unsigned } = op;
    macro_rules! lanes {
        ($($operation:tt)*) => { lanewise!(precision, x, y, out, $($operation)*) };
    }
    match function {
        Zero => *out = [Row::ZERO; 4],
        Imm(immediate) => map_lanes(ZERO_ROWS, ZERO_ROWS, out, move |_, _| immediate.to_long_word()),
        Msl => rotate_pes::<1>(x, out),
        Msr => rotate_pes::<3>(x, out),
        Passa => copy_rows(x, out),
        Not => map_lanes::<u64>(x, y, out, |a, _| !a),
        And => map_lanes::<u64>(x, y, out, |a, b| a & b),
        Or => map_lanes::<u64>(x, y, out, |a, b| a | b),
        Xor => map_lanes::<u64>(x, y, out, |a, b| a ^ b),
        Inc => lanes!(|a, _| a.wrapping_add(1)),
        Dec => lanes!(|a, _| a.wrapping_sub(1)),
        Add => lanes!(|a, b| a.wrapping_add(b)),
        Sub => lanes!(|a, b| a.wrapping_sub(b)),
        Lnot => lanes!(|a, _| Lane::from(a == 0)),
        Packbit => lanes!(|a, b| a << 1 | b >> (Lane::BITS - 1)),
        Lsl => lanes!(|a, b| a.unbounded_shl(b as u32 % (2 * Lane::BITS))),
        Lsr if unsigned => lanes!(|a, b| a.unbounded_shr(b as u32 % (2 * Lane::BITS))),
        Lsr => lanes!(|a, b| (a as Signed).unbounded_shr(b as u32 % (2 * Lane::BITS)) as Lane),
        Bsl => lanes!(|a, b| a.rotate_left(b as u32)),
        Bsr => lanes!(|a, b| a.rotate_right(b as u32)),
        Max | Min => select_extremum(op, x, y, out),
        Rsqrt => lanes!(|a, _| {
            let exponent = (a & EXPONENT) >> FORMAT.mantissa_bits;
            let exponent = (3 * FORMAT.get_bias() / 2) as Lane - ((exponent + 1) >> 1);
            let mantissa = RSQRT_MANTISSAS[(a >> (FORMAT.mantissa_bits - 4)) as usize % 32] as Lane;
            (exponent << 5 | mantissa) << (FORMAT.mantissa_bits - 5)
        }),
        Floor => lanes!(|a, _| {
            let exponent = ((a & EXPONENT) >> FORMAT.mantissa_bits) as Signed - FORMAT.get_bias() as Signed;
            let fraction = MANTISSA >> exponent.clamp(0, FORMAT.mantissa_bits as Signed);
            match (a & EXPONENT == 0, exponent < 0, a >= SIGN) {
                (true, ..) => a,
                (_, true, true) => SIGN | FORMAT.encode_one() as Lane,
                (_, true, false) => 0,
                (_, false, true) => a.wrapping_add(fraction) & !fraction,
                (_, false, false) => a & !fraction,
            }
        }),
        Ftoi => lanes!(|a, _| {
            let exponent = ((a & EXPONENT) >> FORMAT.mantissa_bits) as Signed - FORMAT.get_bias() as Signed;
            let top = Lane::BITS as Signed - 1;
            let significand = a << FORMAT.exponent_bits | SIGN;
            let magnitude = if exponent < 0 { 0 } else { significand.wrapping_shr((top - exponent) as u32) };
            let magnitude = if exponent > top { Lane::MAX } else { magnitude };
            match (unsigned, a >= SIGN) {
                (true, _) => magnitude,
                (false, true) => magnitude.min(SIGN).wrapping_neg(),
                (false, false) => magnitude.min(SIGN - 1),
            }
        }),
        Relu(bit_offset) => lanes!(|a, b| if a & SIGN >> bit_offset == 0 { b } else { SIGN }),
        Lrelud | Lreluo => {
            let exponent_decrement: u8 = if function == Lrelud { 1 } else { 3 };
            lanes!(|a, b| {
                let step = Lane::from(exponent_decrement) << FORMAT.mantissa_bits;
                let scaled = if b & EXPONENT <= step { SIGN } else { b - step };
                if a < SIGN || b & EXPONENT == EXPONENT { b } else { scaled }
            })
        }
        Ilrelud => lanes!(|a, b| if a < SIGN || b & EXPONENT == EXPONENT { b } else { b + MANTISSA + 1 }),
        Bfn(length) | Bfe(length) => convert_to_blocks(op, length, x, out),
    }
}

/// Computes `max` or `min` of `x` and `y`. A tie selects `x`.
fn select_extremum(op: AluOp, x: Rows, y: Rows, out: &mut [Row; 4]) {
    let is_min = op.function == Min;
    if op.precision.try_get_float_format().is_some() {
        lanewise!(op.precision, x, y, out, |a, b| {
            let rank = |lane: Lane| {
                let magnitude = if lane & EXPONENT == 0 { 0 } else { (lane & !SIGN) as Signed };
                if (lane >= SIGN) == is_min { magnitude } else { -magnitude }
            };
            if rank(a) >= rank(b) { a } else { b }
        })
    } else {
        let unsigned = op.unsigned;
        lanewise!(op.precision, x, y, out, |a, b| {
            // XOR with the sign bit converts signed to unsigned order. XOR with all ones reverses the order.
            let flip = if unsigned { 0 } else { SIGN } ^ if is_min { Lane::MAX } else { 0 };
            (a ^ flip).max(b ^ flip) ^ flip
        })
    }
}

/// Sets `out.low`. Most opcodes copy the low long words of `x`. The SDM also specifies a copy for `msl`,
/// `msr` and `bfn`, but the emulator outputs zeros.
fn compute_low_long_words(op: AluOp, x: &Operand, out: &mut Buses) {
    out.has_low = match op.function {
        Imm(_) => true,
        Zero | Msl | Msr => false,
        Bfn(_) if op.precision != Precision::Half => false,
        _ => x.has_low(),
    };
    match op.function {
        _ if !out.has_low => {}
        Imm(_) => copy_rows(out.high.each_ref(), &mut out.low),
        Bfn(length) | Bfe(length) => convert_to_blocks(op, length, x.get_rows(1), &mut out.low),
        _ => copy_rows(x.get_rows(1), &mut out.low),
    }
}

/// The condition under which a lane's flag is 1 [SDM 3.6.12.1].
enum FlagCondition<'a> {
    Equal(Rows<'a>, Rows<'a>),
    /// The first operand is at least the second, compared as unsigned integers.
    AtLeast(Rows<'a>, Rows<'a>),
    /// The bit of the operand (field 0) at the offset (field 1) below the sign bit is 0.
    Clear(Rows<'a>, u8),
}

#[inline(never)]
fn compute_flags(op: AluOp, x: Rows, y: Rows, result: Rows, flags: &mut [Flags; 4]) {
    let condition = match op.function {
        Zero | Imm(_) | Msl | Msr | Floor | Ftoi | Bfn(_) | Bfe(_) => {
            flags.as_flattened_mut().fill(0);
            return;
        }
        Passa | Not | Lnot | And | Or | Xor | Lsl | Lsr | Bsl | Bsr => {
            FlagCondition::Equal(result, ZERO_ROWS)
        }
        Add | Inc if op.unsigned => FlagCondition::AtLeast(result, x),
        Sub | Dec if op.unsigned => FlagCondition::AtLeast(x, result),
        Add | Inc | Sub | Dec => FlagCondition::Clear(result, 0),
        Max | Min => FlagCondition::Equal(result, x),
        Packbit => FlagCondition::Clear(y, 0),
        Rsqrt | Lrelud | Lreluo | Ilrelud => FlagCondition::Clear(x, 0),
        Relu(bit_offset) => FlagCondition::Clear(x, bit_offset),
    };
    let mut conditions = [Row::ZERO; 4];
    macro_rules! test {
        ($x:expr, $y:expr, |$a:pat_param, $b:pat_param| $is_true:expr) => {
            lanewise!(op.precision, $x, $y, &mut conditions, |$a, $b| if $is_true { Lane::MAX } else { 0 })
        };
    }
    match condition {
        FlagCondition::Equal(x, y) => test!(x, y, |a, b| a == b),
        FlagCondition::AtLeast(x, y) => test!(x, y, |a, b| a >= b),
        FlagCondition::Clear(x, bit_offset) => test!(x, x, |a, _| a & SIGN >> bit_offset == 0),
    }
    gather_flags(&conditions, flags);
}

vectorized! {
    /// Takes one flag from each 16-bit lane of `conditions`, which is all ones or all zeros.
    fn gather_flags(conditions: &[Row; 4], flags: &mut [Flags; 4]) {
        for (flags, conditions) in flags.iter_mut().zip(conditions) {
            for (flags, condition) in flags.iter_mut().zip(&conditions.0) {
                let bits = condition & 0x0008_0004_0002_0001;
                let bits = bits | bits >> 32;
                *flags = (bits | bits >> 16) as u8;
            }
        }
    }
}
