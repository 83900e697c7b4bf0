//! Support for NumPy's `.npy` format. Array elements are represented as raw bit patterns.

use super::error::LoadFailureReason;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};
use std::io;

pub const NPY_MAGIC: &[u8] = b"\x93NUMPY";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ElementKind {
    Float,
    Signed,
    Unsigned,
}

pub struct NpyArray {
    pub kind: ElementKind,
    pub element_bits: u32,
    /// The elements in row-major order, each in the low `element_bits` bits.
    pub elements: Vec<u64>,
}

impl NpyArray {
    pub fn parse(mut bytes: &[u8]) -> Result<NpyArray, LoadFailureReason> {
        let header = NpyHeader::from_reader(&mut bytes).map_err(LoadFailureReason::InvalidHeader)?;
        let unsupported = || LoadFailureReason::UnsupportedDtype(header.dtype().descr());
        let DType::Plain(dtype) = header.dtype() else { return Err(unsupported()) };
        let element_size = dtype.size_field() as usize;
        let kind = match (dtype.type_char(), element_size) {
            (TypeChar::Float, 2 | 4 | 8) => ElementKind::Float,
            (TypeChar::Int, 1 | 2 | 4 | 8) => ElementKind::Signed,
            (TypeChar::Uint, 1 | 2 | 4 | 8) | (TypeChar::Bool, 1) => ElementKind::Unsigned,
            _ => return Err(unsupported()),
        };
        let shape = header.shape();
        let byte_count =
            shape.iter().try_fold(element_size as u64, |count, &length| count.checked_mul(length));
        if byte_count != Some(bytes.len() as u64) {
            return Err(LoadFailureReason::DataLengthMismatch {
                shape: shape.to_vec(),
                byte_count: bytes.len(),
            });
        }
        let append_byte = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let decode = |element: &[u8]| match dtype.endianness() {
            Endianness::Big => element.iter().fold(0, append_byte),
            _ => element.iter().rfold(0, append_byte),
        };
        let mut elements: Vec<u64> = bytes.chunks_exact(element_size).map(decode).collect();
        if header.order() == Order::Fortran {
            elements = (0..elements.len()).map(|index| elements[to_column_major(index, shape)]).collect();
        }
        Ok(NpyArray { kind, element_bits: 8 * element_size as u32, elements })
    }

    /// Decodes the element `bits` as a float. The array must have a floating-point dtype.
    pub fn to_float(&self, bits: u64) -> f64 {
        match self.element_bits {
            16 => npyz::half::f16::from_bits(bits as u16).into(),
            32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// Decodes the element `bits` as an integer. The array must have an integer dtype.
    pub fn to_integer(&self, bits: u64) -> i128 {
        let unused_bits = 64 - self.element_bits;
        match self.kind {
            ElementKind::Signed => ((bits << unused_bits).cast_signed() >> unused_bits).into(),
            _ => bits.into(),
        }
    }
}

/// Converts the row-major `index` into an array of `shape` to a column-major index.
fn to_column_major(mut index: usize, shape: &[u64]) -> usize {
    let mut converted = 0;
    for &length in shape.iter().rev() {
        converted = converted * length as usize + index % length as usize;
        index /= length as usize;
    }
    converted
}

pub fn write_npy<T: npyz::AutoSerialize>(
    shape: &[u64],
    elements: impl Iterator<Item = T>,
    out: impl io::Write,
) -> io::Result<()> {
    let mut writer = WriteOptions::new().default_dtype().shape(shape).writer(out).begin_nd()?;
    writer.extend(elements)?;
    writer.finish()
}
