//! MN-Core's number formats, with conversions between bit patterns, values and text.

mod block;
mod decimal;
mod float;
pub mod posit;
mod precision;
#[cfg(test)]
mod tests;
mod value_type;

pub use block::{BlockFormat, decode_block_element};
pub use decimal::{format_python_repr, format_significant_digits, write_printf_g, write_python_repr};
pub use float::{Format, compute_power_of_two, narrow_to_half, shift_right_rounded};
pub use precision::Precision;
pub use value_type::ValueType;
