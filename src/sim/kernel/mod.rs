//! The arithmetic of the units, as loops over the rows of one L1B, independent of memories and addresses.
//!
//! Opcodes are matched outside the loops, and every branch in a loop body can compile to a select, so the
//! compiler vectorizes the loops.

mod adder;
mod alu;
mod block_float;
mod blocks;
mod bus;
mod convert;
mod extended_product;
mod host_float;
mod instruction_set;
mod lanewise;
mod matrix;
mod matrix_register;
mod mau;
mod multiplier;
mod reduce;
mod row;
#[cfg(test)]
mod tests;
mod vector;

pub use adder::compute_sign_flags;
pub use alu::execute_alu;
pub use bus::{Buses, Flags, Operand};
pub use instruction_set::InstructionSet;
pub(crate) use instruction_set::vectorized;
pub use matrix::MatrixRows;
pub use matrix_register::{convert_matrix_input, read_matrix_columns};
pub use mau::Mau;
pub use reduce::{reduce_mabs, reduce_stage};
pub use row::Row;
