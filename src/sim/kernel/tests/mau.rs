use super::model;
use super::source::{
    TestOperand, choose_center_exponent, create_stale_outputs, extract_element, generate_edge_case_bits,
    generate_edge_case_exponent, generate_edge_case_float, get_bus, iter_cycle_pe_pairs, pack_bus,
};
use crate::isa::{Conversion, MAU_FORMS, MatrixPort, MatrixRegister, MauForm, MauOp, PePair, Port};
use crate::number::Format;
use crate::number::Precision::{self, Double, Half, PseudoSingle, Single};
use crate::number::compute_power_of_two;
use crate::sim::kernel::extended_product::sum_extended_terms;
use crate::sim::kernel::matrix::ProductStatus;
use crate::sim::kernel::{
    Buses, Flags, MatrixRows, Mau, Row, compute_sign_flags, convert_matrix_input, read_matrix_columns,
};
use crate::source::Span;
use fastrand::Rng;

#[test]
fn every_vector_form_matches_the_model() {
    let mut rng = Rng::with_seed(2);
    for op in list_mau_ops().into_iter().filter(|op| !op.form.uses_matrix()) {
        for _ in 0..40 {
            let format = op.precision.get_float_format();
            let a = generate_factor(&mut rng, &op);
            let b = op.form.is_multiplication().then(|| generate_factor(&mut rng, &op));
            let c = generate_addend(&mut rng, &op, |cycle, pe, index| {
                let b = b.as_ref().map_or(format.encode_one(), |b| b.read_element(format, cycle, pe, index));
                let a = a.read_element(format, cycle, pe, index);
                let product = model::evaluate_vector_fma(&MauOp { round: false, ..op }, a, b, 0);
                (product, format.extract_exponent(a) + format.extract_exponent(b))
            });
            run_checked_vector_form(&op, &a, b.as_ref(), c.as_ref());
        }
    }
}

/// Covers every triple of zeros, infinities and extreme values, and products just above and below the
/// rounding tie under the smallest normal single.
#[test]
fn overflow_and_underflow_match_the_model() {
    let ends = |format: Format| {
        let (infinity, min_normal) = (format.encode_infinity(), 1 << format.mantissa_bits);
        let magnitudes = [0, 1, min_normal, format.encode_one(), infinity - 1, infinity, infinity + 1];
        let roots = [1.0, -1.0, 2.0, -2.0]
            .map(|steps| (1.0 + steps * compute_power_of_two(-13)) * compute_power_of_two(-63));
        let signed = magnitudes.into_iter().flat_map(|bits| [bits, bits | format.get_sign_bit()]);
        signed.chain(roots.map(|root| format.from_f64(root))).collect::<Vec<_>>()
    };
    for op in list_mau_ops().into_iter().filter(|op| op.form == MauForm::Vfma) {
        let [factor, addend] = [Port::A, Port::C].map(|port| op.get_port_precision(port).get_float_format());
        let (factors, count) = (ends(factor), ends(factor).len());
        for first in &factors {
            for second in factors.chunks(4) {
                let a = TestOperand::new(|_, _| pack_bus(factor.get_bit_width(), [*first]));
                let b = TestOperand::new(|cycle, _| {
                    pack_bus(factor.get_bit_width(), [second[cycle % second.len()]])
                });
                let addends = ends(addend);
                let c = TestOperand::new(|_, pe| pack_bus(addend.get_bit_width(), [addends[pe / 3 % count]]));
                run_checked_vector_form(&op, &a, Some(&b), Some(&c));
            }
        }
    }
}

/// The product is less than half a ULP of the addend, by an amount below the precision of `f64`. Double
/// rounding would produce a tie and round up to even.
#[test]
fn rounds_sum_below_tie_once() {
    for (precision, pair, offset) in
        [(Single, None, compute_power_of_two(-17)), (Double, Some(PePair::Upper), compute_power_of_two(-30))]
    {
        let format = precision.get_float_format();
        let half_ulp = compute_power_of_two(-1 - format.mantissa_bits as i32);
        let [a, b, c] = [1.0 + offset, (1.0 - offset) * half_ulp, 1.0 + 2.0 * half_ulp]
            .map(|value| TestOperand::new(|_, _| pack_bus(format.get_bit_width(), [format.from_f64(value)])));
        let op = MauOp { form: MauForm::Vfma, precision, pair, round: false, matrix: None };
        assert_eq!(run_checked_vector_form(&op, &a, Some(&b), Some(&c)).high, c.buses.high, "{precision:?}");
    }
}

#[test]
fn every_matrix_form_matches_the_model() {
    let mut rng = Rng::with_seed(3);
    for op in list_mau_ops().into_iter().filter(|op| op.form.uses_matrix()) {
        for round in 0..24 {
            let (format, extends) = (op.precision.get_float_format(), round % 2 == 1);
            let register: MatrixRows =
                std::array::from_fn(|_| generate_blocks(&mut rng, op.precision, extends));
            let mut x = TestOperand { negate: rng.bool(), ..TestOperand::new(|_, _| rng.u128(..)) };
            x.buses.high = std::array::from_fn(|_| generate_blocks(&mut rng, op.precision, extends));
            let c = generate_addend(&mut rng, &op, |cycle, pe, index| {
                let (row, x) = get_operand_blocks(&op, &register, &x, cycle, pe, index);
                let common =
                    |block: &[u64]| block.iter().map(|&bits| format.extract_exponent(bits)).max().unwrap();
                (
                    model::evaluate_matrix_fma(&MauOp { round: false, ..op }, &row, &x, 0).bits,
                    common(&row) + common(&x),
                )
            });
            run_checked_matrix_form(&op, &register, &x, c.as_ref());
        }
    }
}

#[test]
fn matrix_form_converts_vector_before_decoding() {
    let mut rng = Rng::with_seed(8);
    for op in list_mau_ops().into_iter().filter(|op| op.form == MauForm::Mmul && !op.round) {
        let register: MatrixRows = std::array::from_fn(|_| generate_blocks(&mut rng, op.precision, true));
        let conversion = op.get_allowed_conversion(Port::A);
        let stored_bits = if op.precision == Half { 32 } else { op.precision.get_bit_width() / 2 };
        let format = Format::from_width(stored_bits);
        let element = |rng: &mut Rng, _, _, _| {
            format.compose_bits(rng.bool(), format.get_bias(), format.extract_mantissa(rng.u64(..)))
        };
        let x = TestOperand {
            conversion,
            negate: true,
            ..TestOperand::generate_random(&mut rng, stored_bits, element)
        };
        run_checked_matrix_form(&op, &register, &x, None);
    }
}

#[test]
fn extended_terms_match_the_model_for_all_mantissas() {
    let ordinary = Format::HALF.encode_one();
    // A term is isolated by zeros in the other 15 elements of its block.
    for (a_exponent, shift) in [(ordinary, 6), (0, 12)] {
        for a in 0..512 {
            for first_b in (0..512).step_by(16) {
                let row = Row(std::array::from_fn(|pe| if pe % 4 == 0 { a_exponent | a } else { 0 }));
                let vector =
                    Row(std::array::from_fn(|pe| if pe % 4 == 0 { first_b + pe as u64 / 4 } else { 0 }));
                for (b, sum) in (first_b..).zip(sum_extended_terms(&row, &vector)) {
                    let actual = (sum.value as u128, sum.is_inexact);
                    assert_eq!(actual, model::multiply_extended(a, b, shift), "{a} × {b} >> {shift}");
                }
            }
        }
    }
}

#[test]
fn matrix_write_converts_then_negates() {
    let mut rng = Rng::with_seed(4);
    for precision in [Double, Single, PseudoSingle, Half].repeat(16) {
        let op = MauOp { form: MauForm::Vmul, precision, pair: None, round: false, matrix: None };
        let (source, format, mut out) =
            (generate_factor(&mut rng, &op), precision.get_float_format(), create_stale_outputs().0);
        convert_matrix_input(precision, &source.as_operand(), &mut out);
        let extends = source.conversion == Some(Conversion::Extend);
        for (cycle, pe) in iter_cycle_pe_pairs() {
            let elements = (0..if precision == Half { 8 } else { precision.get_lane_count() }).map(|index| {
                let bits = source.read_element(format, cycle, pe, index);
                if extends { format.from_f64(format.to_f64(bits)) } else { bits }
            });
            assert_eq!(get_bus(&out, cycle, pe), pack_bus(format.get_bit_width(), elements), "{precision:?}");
        }
    }
}

#[test]
fn matrix_read_transposes_and_wraps() {
    let mut rng = Rng::with_seed(5);
    let register: MatrixRows = std::array::from_fn(|_| Row(std::array::from_fn(|_| rng.u64(..))));
    for (precision, start) in
        [Double, Single, Half].into_iter().flat_map(|kind| (0..16).map(move |start| (kind, start)))
    {
        let (lanes, double_long, mut out) =
            (precision.get_lane_count(), precision == Half, create_stale_outputs().0);
        let port =
            MatrixPort { side: MatrixRegister::X, precision, start, double_long, span: Span::default() };
        read_matrix_columns(&port, &register, &mut out);
        for (cycle, pe) in iter_cycle_pe_pairs() {
            let start = usize::from(start);
            let columns = if double_long {
                vec![start / 2 * 2 + 2 * cycle, (start | 1) + 2 * cycle]
            } else {
                vec![start + cycle]
            };
            let positions = columns
                .iter()
                .flat_map(|column| (0..lanes).map(move |row| (pe % 4 * lanes + row, column % (4 * lanes))));
            let elements =
                positions.map(|(row, column)| get_matrix_element(precision, &register, pe / 4, row, column));
            assert_eq!(get_bus(&out, cycle, pe), pack_bus(precision.get_bit_width(), elements), "{port:?}");
        }
    }
}

fn list_mau_ops() -> Vec<MauOp> {
    let mut opcodes = Vec::new();
    for (form, ..) in MAU_FORMS {
        for precision in [Double, Single, PseudoSingle, Half] {
            let pairs: &[_] = match precision {
                Double if form.is_multiplication() => &[Some(PePair::Upper), Some(PePair::Lower)],
                PseudoSingle if !form.uses_matrix() => &[],
                _ => &[None],
            };
            for &pair in pairs {
                opcodes.extend([false, true].map(|round| MauOp {
                    form,
                    precision,
                    pair,
                    round,
                    matrix: None,
                }));
            }
        }
    }
    opcodes
}

/// Chooses a negation and a conversion that `port` accepts. Also returns the format before the conversion.
fn choose_modifiers(rng: &mut Rng, op: &MauOp, port: Port) -> (bool, Option<Conversion>, Format) {
    let (conversion, bits) = (
        op.get_allowed_conversion(port).filter(|_| rng.u8(..4) == 0),
        op.get_port_precision(port).get_bit_width(),
    );
    let bits = match conversion {
        None => bits,
        Some(Conversion::Extend) => bits / 2,
        Some(Conversion::Round) => bits * 2,
    };
    (rng.bool(), conversion, Format::from_width(bits))
}

fn generate_factor(rng: &mut Rng, op: &MauOp) -> TestOperand {
    let (negate, conversion, format) = choose_modifiers(rng, op, Port::A);
    let center = choose_center_exponent(rng, format);
    TestOperand {
        negate,
        conversion,
        ..TestOperand::generate_random(rng, format.get_bit_width(), |rng, _, _, _| {
            generate_edge_case_float(rng, format, center, 6)
        })
    }
}

/// Generates addends that cancel the product, or lie at the bounds of or inside the adder's window.
/// `product(cycle, pe, index)` returns the rounded product and the sum of its factors' exponent fields.
fn generate_addend(
    rng: &mut Rng,
    op: &MauOp,
    product: impl Fn(usize, usize, usize) -> (u64, u32),
) -> Option<TestOperand> {
    if !op.form.get_ports().contains(&Port::C) {
        return None;
    }
    let (negate, conversion, format) = choose_modifiers(rng, op, Port::C);
    let (below, above) = model::get_adder_window(op);
    let source = TestOperand::generate_random(rng, format.get_bit_width(), |rng, cycle, pe, index| {
        if index >= op.precision.get_lane_count() {
            return generate_edge_case_bits(rng, format.get_bit_width());
        }
        let (product, fields) = product(cycle, pe, index);
        let product = op.get_port_precision(Port::C).get_float_format().to_f64(product);
        let level =
            (fields + format.get_bias()) as i32 - 2 * op.precision.get_float_format().get_bias() as i32;
        match rng.u8(..5) {
            0 => format.from_f64(if negate { product } else { -product }) ^ rng.u64(..4),
            1 => generate_edge_case_float(rng, format, level - below as i32, 2),
            2 => generate_edge_case_float(rng, format, level + above as i32, 2),
            3 => generate_edge_case_float(rng, format, level, 4),
            _ => generate_edge_case_float(rng, format, level, below as i32),
        }
    });
    Some(TestOperand { negate, conversion, ..source })
}

/// Generates a random block for each MAB, occasionally an invalid block. `extends` enables extended halves.
fn generate_blocks(rng: &mut Rng, precision: Precision, extends: bool) -> Row {
    let (format, mut row) = (precision.get_float_format(), Row::ZERO);
    for mab in row.0.chunks_mut(4) {
        let center = choose_center_exponent(rng, format);
        let common = generate_edge_case_exponent(rng, format, center, 4);
        // Sparse blocks make rounding ties likely. Blocks of large positive elements maximize the sums.
        let (is_sparse, is_full) = (rng.u8(..3) == 0, rng.u8(..6) == 0);
        for long_word in mab {
            let elements = (0..precision.get_lane_count()).map(|_| {
                let mantissa = generate_edge_case_bits(rng, format.mantissa_bits);
                match rng.u8(..) {
                    0 => generate_edge_case_float(rng, format, center, 1),
                    1..40 if extends && precision == Half => format.compose_bits(rng.bool(), 0, mantissa),
                    _ if is_full => {
                        format.compose_bits(false, common, format.get_mantissa_mask() ^ mantissa >> 3)
                    }
                    80.. if is_sparse => format.compose_bits(rng.bool(), common, 0),
                    _ => format.compose_bits(rng.bool(), common, mantissa),
                }
            });
            *long_word = extract_element(pack_bus(format.get_bit_width(), elements), 64, 0);
        }
    }
    row
}

fn get_matrix_element(
    precision: Precision,
    register: &MatrixRows,
    mab: usize,
    row: usize,
    column: usize,
) -> u64 {
    let lanes = precision.get_lane_count();
    extract_element(
        pack_bus(64, [register[row * 4 / lanes].0[4 * mab + column / lanes]]),
        precision.get_bit_width(),
        column % lanes,
    )
}

/// Returns the (matrix row, vector) blocks whose dot product is element `index` of a PE's result.
fn get_operand_blocks(
    op: &MauOp,
    register: &MatrixRows,
    x: &TestOperand,
    cycle: usize,
    pe: usize,
    index: usize,
) -> (Vec<u64>, Vec<u64>) {
    let (lanes, format) = (op.precision.get_lane_count(), op.precision.get_float_format());
    let term = |column| {
        let stored = get_matrix_element(op.precision, register, pe / 4, pe % 4 * lanes + index, column);
        (stored, x.read_element(format, cycle, pe / 4 * 4 + column / lanes, column % lanes))
    };
    (0..4 * lanes).step_by(if op.precision == Single { 2 } else { 1 }).map(term).unzip()
}

/// Runs the kernel, asserts that its result and flags match the model, and returns the result.
pub fn run_checked_vector_form(
    op: &MauOp,
    a: &TestOperand,
    b: Option<&TestOperand>,
    c: Option<&TestOperand>,
) -> Buses {
    let (format, (mut out, mut flags)) = (op.precision.get_float_format(), create_stale_outputs());
    Mau::allocate().execute_vector_form(
        op,
        &a.as_operand(),
        b.map(TestOperand::as_operand).as_ref(),
        c.map(TestOperand::as_operand).as_ref(),
        &mut out,
    );
    compute_sign_flags(op, &out, &mut flags);
    assert_matches_model(op, c, &out, &flags, |cycle, pe, index, c| {
        let a = if is_multiplying_pe(op, pe) { a.read_element(format, cycle, pe, index) } else { 0 };
        model::evaluate_vector_fma(
            op,
            a,
            b.map_or(format.encode_one(), |b| b.read_element(format, cycle, pe, index)),
            c,
        )
    });
    out
}

/// Runs the kernel, asserts that its result, flags and status match the model, and returns result and status.
pub fn run_checked_matrix_form(
    op: &MauOp,
    register: &MatrixRows,
    x: &TestOperand,
    c: Option<&TestOperand>,
) -> (Buses, ProductStatus) {
    let (mut out, mut flags) = create_stale_outputs();
    let status = Mau::allocate().execute_matrix_form(
        op,
        register,
        &x.as_operand(),
        c.map(TestOperand::as_operand).as_ref(),
        &mut out,
    );
    let mut expected = ProductStatus::default();
    compute_sign_flags(op, &out, &mut flags);
    assert_matches_model(op, c, &out, &flags, |cycle, pe, index, c| {
        let (row, x) = get_operand_blocks(op, register, x, cycle, pe, index);
        let result =
            model::evaluate_matrix_fma(op, if is_multiplying_pe(op, pe) { &row } else { &[0] }, &x, c);
        expected.invalid[cycle] |= u64::from(result.invalid) << pe;
        expected.inexact[cycle] |= u64::from(result.inexact) << pe;
        result.bits
    });
    assert_eq!(status, expected, "{op:?}");
    (out, status)
}

fn is_multiplying_pe(op: &MauOp, pe: usize) -> bool {
    op.pair.is_none_or(|pair| pair.contains(pe % 4))
}

/// Asserts that `out` and `flags` match the results of `expected(cycle, pe, index, addend)`.
fn assert_matches_model(
    op: &MauOp,
    c: Option<&TestOperand>,
    out: &Buses,
    flags: &[Flags; 4],
    mut expected: impl FnMut(usize, usize, usize, u64) -> u64,
) {
    let (addend_format, format) =
        (op.get_port_precision(Port::C).get_float_format(), op.get_result_precision().get_float_format());
    let flag_layout: &[u8] = match (op.precision.get_lane_count(), op.round) {
        (1, false) => &[0b1111],
        (1, true) => &[0b1100],
        (2, false) => &[0b1100, 0b0011],
        _ => &[0b1000, 0b0100, 0b0010, 0b0001],
    };
    for (cycle, pe) in iter_cycle_pe_pairs() {
        let addend = |index| c.map_or(0, |c| c.read_element(addend_format, cycle, pe, index));
        let results: Vec<_> = (0..op.precision.get_lane_count())
            .map(|index| expected(cycle, pe, index, addend(index)))
            .collect();
        let set = results.iter().zip(flag_layout).filter(|(result, _)| !format.is_negative(**result));
        let expected =
            (pack_bus(format.get_bit_width(), results.iter().copied()), set.map(|(_, flags)| flags).sum());
        let actual = (get_bus(out, cycle, pe), flags[cycle][pe]);
        assert!(actual == expected, "{op:?}, cycle {cycle}, PE {pe}: {actual:x?}, not {expected:x?}");
    }
}
