//! `posit-gemm`: C = A·B for 32×32 matrices of posit64, decoded, multiplied and encoded in VSM.

use super::listing::ProgramTextBuilder;
use crate::judge::{Array, ArrayValue, Dtype, Tensor, Tolerance, format_testcase};
use crate::number::posit;
use crate::syntax::parse_location;
use num_bigint::{BigInt, BigUint};

pub const MATRIX_SIZE: usize = 32;
const ROW_MAJOR: &str = "((32:32), (32:1))";
const TILED: &str = "((8_L2B:1, 4:1), (8_L1B:1, 4_PE:1))";

/// Slightly above the error bound that the comments in the VSM program derive.
pub const TOLERANCE: Tolerance = Tolerance { atol: 4e-14, rtol: 0.0 };

/// Generates the program, which is independent of the testcase's seed. The unrolled loops that load the
/// matrices replace `{load}` in the template.
pub fn generate_program() -> String {
    let mut load = ProgramTextBuilder::default();
    load.add_lines("# Each L2B gets its four rows of A, and all of B.");
    for l2b in 0..8 {
        load.add_lines(format!("mvp/n128i1{l2b} $d{}@0 $lc0@{}.{}", 4 * MATRIX_SIZE * l2b, l2b / 2, l2b % 2));
    }
    load.add_lines("mvp/n1024i01 $d1024@0 $p0@0\nnop; wait i01\nmvb/n1024i02 $p0@0 $lc128");
    (0..8).for_each(|l2b| load.add_lines(format!("nop; wait i1{l2b}")));
    load.add_lines("nop; wait i02\n\n# So does each L1B.");
    for start in (0..(4 + MATRIX_SIZE) * MATRIX_SIZE).step_by(64) {
        load.add_lines(format!("l2bmb $lc{start} $lb{start}"));
    }
    load.add_lines("\n# Every PE gets the four rows of A: element [r, k] goes to $lm(64r + 2k).");
    for start in (0..4 * MATRIX_SIZE).step_by(4) {
        load.add_lines(format!("l1bmp $lb{start} $lm{}v", 2 * start));
    }
    load.add_lines(
        "\n# PE p gets every fourth column of B: element [k, 4b + p] goes to $lm(256 + 16k + 2b).",
    );
    for start in (0..MATRIX_SIZE * MATRIX_SIZE).step_by(16) {
        load.add_lines(format!("l1bmm $lb{} $lm{}v", 4 * MATRIX_SIZE + start, 256 + start / 2));
    }
    include_str!("../../assets/examples/posit-gemm.template.vsm")
        .replace("{load}", load.into_text().trim_end())
}

/// Generates a testcase from `seed`, with matrix entries uniformly distributed in (-2, 2).
pub fn generate_testcase(seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    // The six low bits of the posit, which the double cannot supply, are randomized separately.
    let mut entry = || posit::from_f64(4.0 * random.f64() - 2.0) | random.u64(1..64);
    let [a, b] = [(); 2].map(|()| (0..MATRIX_SIZE * MATRIX_SIZE).map(|_| entry()).collect::<Vec<_>>());
    build_testcase(&a, &b, TOLERANCE).expect("the tensors fit their layouts")
}

pub fn build_testcase(a: &[u64], b: &[u64], tolerance: Tolerance) -> Result<String, String> {
    let input = |name, start, matrix: &[u64]| {
        let values: Array = matrix.iter().copied().map(ArrayValue::Bits).collect();
        Tensor::from_input_values(
            name,
            parse_location(start)?.get_first_cell(),
            &ROW_MAJOR.parse()?,
            Dtype::POSIT64,
            &values,
        )
    };
    let element = |position: usize| {
        compute_exact_dot_product((0..MATRIX_SIZE).map(|k| {
            [a[position / MATRIX_SIZE * MATRIX_SIZE + k], b[k * MATRIX_SIZE + position % MATRIX_SIZE]]
        }))
    };
    let product: Array = (0..MATRIX_SIZE * MATRIX_SIZE).map(element).map(ArrayValue::Decimal).collect();
    let output = Tensor::from_expected_values(
        "C",
        parse_location("$ln0")?.get_first_cell(),
        &TILED.parse()?,
        Dtype::POSIT64,
        &product,
        tolerance,
    )?;
    format_testcase(&[input("A", "$d0", a)?, input("B", "$d1024", b)?], &output)
}

/// The exact sum of the products of the posit `pairs`, as decimal text truncated to about 25 digits.
pub fn compute_exact_dot_product(pairs: impl Iterator<Item = [u64; 2]>) -> String {
    let term = |[a, b]: [u64; 2]| {
        let (a, b) = (posit::decode_fields(a)?, posit::decode_fields(b)?);
        let ((a_integer, a_power), (b_integer, b_power)) = (a.get_exact_magnitude(), b.get_exact_magnitude());
        let magnitude = i128::from(a_integer) * i128::from(b_integer);
        Some((if a.negative == b.negative { magnitude } else { -magnitude }, a_power + b_power))
    };
    let terms: Vec<(i128, i32)> = pairs.filter_map(term).collect();
    let unit = terms.iter().map(|&(_, power)| power).fold(0, i32::min);
    let sum: BigInt = terms.into_iter().map(|(integer, power)| BigInt::from(integer) << (power - unit)).sum();
    // log10(2) is about 0.301.
    let decimals = (25 - (sum.bits() as i32 + unit) * 301 / 1000).max(0) as usize;
    let scaled = (sum.magnitude() * BigUint::from(10u8).pow(decimals as u32)) >> -unit;
    let digits = format!("{scaled:0>width$}", width = decimals + 1);
    let (whole, fraction) = digits.split_at(digits.len() - decimals);
    format!("{}{whole}.{fraction}", if sum < BigInt::ZERO { "-" } else { "" })
}
