//! Block floats: the elements of a block share one exponent and have no hidden bit [SDM 4.4].

use super::{Format, Precision, compute_power_of_two};

/// Decodes one element. A half with exponent field 0 is an extended element, whose value depends on
/// `common_exponent`, the largest exponent field of its block. Without `common_exponent` it decodes to 0.
pub fn decode_block_element(precision: Precision, bits: u64, common_exponent: Option<u32>) -> f64 {
    let block = BlockFormat::from_precision(precision);
    let format = block.format;
    let (exponent, extension) = match (format.extract_exponent(bits), common_exponent) {
        (0, Some(common)) if format == Format::HALF => (common, BlockFormat::EXTENSION as i32),
        (exponent, _) => (exponent, 0),
    };
    let magnitude = if exponent == 0 {
        0.0
    } else if exponent >= format.get_max_exponent() {
        f64::INFINITY
    } else {
        let mantissa = (format.extract_mantissa(bits) >> block.ignored_bits) as f64;
        let significand = mantissa * compute_power_of_two(-(block.get_fraction_bits() as i32) - extension);
        significand * compute_power_of_two(exponent as i32 - format.get_bias() as i32)
    };
    if format.is_negative(bits) { -magnitude } else { magnitude }
}

/// The fields of a block-float element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BlockFormat {
    pub format: Format,
    /// The number of low mantissa bits that a pseudo-single ignores.
    pub ignored_bits: u32,
}

impl BlockFormat {
    /// The common exponent minus the exponent of an extended half.
    pub const EXTENSION: u32 = 6;

    /// Returns the block format of `precision`. An integer precision maps to the float of the same width.
    pub const fn from_precision(precision: Precision) -> BlockFormat {
        let ignored_bits = if matches!(precision, Precision::PseudoSingle) { 5 } else { 0 };
        BlockFormat { format: precision.get_float_format(), ignored_bits }
    }

    /// The number of significant mantissa bits below the top bit, whose weight is 1.
    pub const fn get_fraction_bits(self) -> u32 {
        self.format.mantissa_bits - self.ignored_bits - 1
    }

    /// Encodes the element nearest to `value`, as if it were the largest element of its block.
    pub fn encode_f64(self, value: f64) -> u64 {
        let short = Format { mantissa_bits: self.get_fraction_bits(), ..self.format };
        let bits = short.from_f64(value);
        let leading_bit = u64::from(short.to_f64(bits).is_normal()) << short.mantissa_bits;
        let mantissa = (leading_bit | short.extract_mantissa(bits)) << self.ignored_bits;
        self.format.compose_bits(short.is_negative(bits), short.extract_exponent(bits), mantissa)
    }
}
