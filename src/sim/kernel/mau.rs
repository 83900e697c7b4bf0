//! The MAU's arithmetic: `a × b + c`, element by element or with a matrix register as `a` [SDM 3.6.9].

use super::adder::{Addends, Products, Window, accumulate_products};
use super::bus::{Buses, Operand};
use super::convert::{apply_rounding, extend_halves, extend_singles, join_halves};
use super::matrix::{MatrixMultiplier, MatrixRows, ProductStatus};
use super::row::{Row, Rows};
use super::vector::{clear_idle_products, multiply_elements, unpack_as_products};
use crate::isa::{Conversion, MauOp};
use crate::number::Precision;
use bytemuck::Zeroable;

/// The MAUs of one L1B. They have no state: the fields are scratch buffers, which are too large to initialize
/// in each step.
#[derive(Zeroable)]
pub struct Mau {
    products: Products,
    /// For each port, its source after extension to the next wider format.
    extended: [[Row; 4]; 3],
    matrix_multiplier: MatrixMultiplier,
}

impl Mau {
    #[cold]
    pub fn allocate() -> Box<Mau> {
        Box::new(Mau::zeroed())
    }

    /// Computes one step of a vector form. A missing `b` is 1, and a missing `c` is 0.
    pub fn execute_vector_form(
        &mut self,
        op: &MauOp,
        a: &Operand,
        b: Option<&Operand>,
        c: Option<&Operand>,
        out: &mut Buses,
    ) {
        let (mut rounded_a, mut rounded_b) = (None, None);
        let a = apply_rounding(a, &mut rounded_a);
        let b = b.map(|b| apply_rounding(b, &mut rounded_b));
        let are_halves = op.precision == Precision::Half;
        let [a_buffer, b_buffer, c_buffer] = &mut self.extended;
        for long_word_index in 0..count_result_long_words(op) {
            let a_rows = read_lanes(op, &a, are_halves, long_word_index, a_buffer);
            if let Some(b) = &b {
                let multiply = match op.precision {
                    Precision::Double => multiply_elements::<f64, false>,
                    Precision::Half => multiply_elements::<f32, true>,
                    _ => multiply_elements::<f32, false>,
                };
                let b_rows = read_lanes(op, b, are_halves, long_word_index, b_buffer);
                multiply(&a_rows, &b_rows, a.negate != b.negate, &mut self.products);
            } else {
                let unpack = match op.precision {
                    Precision::Double => unpack_as_products::<f64>,
                    _ => unpack_as_products::<f32>,
                };
                unpack(&a_rows, a.negate, Window::new(op.precision, false), &mut self.products);
            }
            self.products.has_low = b.is_some() && !are_halves;
            add_source(op, &mut self.products, c, c_buffer, long_word_index, out);
        }
        pack_narrowed_results(op, out);
    }

    /// Computes one step of a matrix form. A missing `c` is 0.
    pub fn execute_matrix_form(
        &mut self,
        op: &MauOp,
        matrix: &MatrixRows,
        x: &Operand,
        c: Option<&Operand>,
        out: &mut Buses,
    ) -> ProductStatus {
        let mut rounded_x = None;
        let x = apply_rounding(x, &mut rounded_x);
        let [x_buffer, _, c_buffer] = &mut self.extended;
        let x = Operand { high: read_lanes(op, &x, false, 0, x_buffer), negate: x.negate, ..Operand::ZERO };
        let mut status = ProductStatus::default();
        self.matrix_multiplier.decode_vectors(op.precision, &x);
        for long_word_index in 0..count_result_long_words(op) {
            self.matrix_multiplier.multiply_matrix(
                op.precision,
                matrix,
                &x,
                long_word_index,
                &mut self.products,
                &mut status,
            );
            add_source(op, &mut self.products, c, c_buffer, long_word_index, out);
        }
        pack_narrowed_results(op, out);
        status.restrict_to_pair(op.pair)
    }
}

/// Returns the number of long words of the result before narrowing. Half precision produces four singles.
fn count_result_long_words(op: &MauOp) -> usize {
    if op.precision == Precision::Half { 2 } else { 1 }
}

/// Returns the elements of `source` for long word `long_word_index` of the result, in the adder's lane
/// format. Elements that need extension are written to `buffer`.
#[inline(always)]
fn read_lanes<'a>(
    op: &MauOp,
    source: &Operand<'a>,
    are_halves: bool,
    long_word_index: usize,
    buffer: &'a mut [Row; 4],
) -> Rows<'a> {
    if !are_halves && source.conversion != Some(Conversion::Extend) {
        return source.get_rows(long_word_index);
    }
    match op.precision {
        Precision::Double => extend_singles(source.high, buffer),
        _ => extend_halves(source.high, long_word_index, buffer),
    }
    buffer.each_ref()
}

/// Adds `c` to `products`, and stores the sums in long word `long_word_index` of `out`.
fn add_source(
    op: &MauOp,
    products: &mut Products,
    c: Option<&Operand>,
    c_buffer: &mut [Row; 4],
    long_word_index: usize,
    out: &mut Buses,
) {
    if let Some(pair) = op.pair {
        clear_idle_products(pair, products);
    }
    let addends =
        c.map(|c| Addends { rows: read_lanes(op, c, false, long_word_index, c_buffer), negate: c.negate });
    let rows = if long_word_index == 0 { &mut out.high } else { &mut out.low };
    match op.precision {
        Precision::Double => accumulate_products::<f64>(op, products, addends, rows),
        _ => accumulate_products::<f32>(op, products, addends, rows),
    }
}

/// With the opcode's `r`, moves the results from the low halves of their lanes to the top of the bus.
fn pack_narrowed_results(op: &MauOp, out: &mut Buses) {
    let are_halves = op.precision == Precision::Half;
    out.has_low = are_halves && !op.round;
    if !op.round {
        return;
    }
    for (Row(high), Row(low)) in out.high.iter_mut().zip(&out.low) {
        match op.precision {
            Precision::Double => high.iter_mut().for_each(|long_word| *long_word <<= 32),
            _ => join_halves(high, if are_halves { low } else { &Row::ZERO.0 }),
        }
    }
}
