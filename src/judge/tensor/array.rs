//! Arrays of host values that have no dtype or board location yet.

use crate::number::format_python_repr;
use crate::source::{SourceText, escape_controls};
use crate::syntax::count_elements;
use npyz::{DType, NpyFile, Order, TypeChar};
use std::path::Path;
use std::{fmt, io};

/// A multidimensional array of host values, stored in row-major order.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    shape: Vec<usize>,
    values: Vec<ArrayValue>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ArrayValue {
    /// A value given as raw lane bits.
    Bits(u64),
    Integer(i128),
    Real(f64),
    /// A number as decimal text, with no loss of precision.
    Decimal(String),
}

impl Array {
    /// Fails if `shape` has no elements, or if `values.len()` differs from the element count of `shape`.
    pub fn new(shape: Vec<usize>, values: Vec<ArrayValue>) -> Result<Array, String> {
        match count_elements(&shape)? {
            0 => Err("there are no values".into()),
            size if size == values.len() => Ok(Array { shape, values }),
            _ => Err(format!("{} values do not match the shape {shape:?}", values.len())),
        }
    }

    /// Reads the NumPy file of integers or floats at `path`.
    pub fn read_npy(path: &Path) -> Result<Array, String> {
        let bytes = SourceText::read_bytes(path).map_err(|error| error.to_string())?;
        let name = escape_controls(&path.to_string_lossy()).into_owned();
        if bytes.starts_with(b"PK") {
            return Err(format!(
                "{name} is a .npz archive of arrays; save one array with `numpy.save` instead"
            ));
        }
        Array::from_npy(&bytes).map_err(|error| {
            format!("cannot read {name} as a .npy file: {}", escape_controls(&error.to_string()))
        })
    }

    fn from_npy(bytes: &[u8]) -> io::Result<Array> {
        let file = NpyFile::new(bytes)?;
        let shape: Vec<usize> = file.shape().iter().map(|&length| length as usize).collect();
        count_elements(&shape).map_err(io::Error::other)?;
        let is_column_major = file.order() == Order::Fortran;
        let kind = if let DType::Plain(plain) = file.dtype() {
            Some((plain.type_char(), plain.size_field()))
        } else {
            None
        };
        let values = match kind {
            Some((TypeChar::Float, 8)) => read_values(file, ArrayValue::Real),
            Some((TypeChar::Float, 4)) => read_values(file, |value: f32| ArrayValue::Real(value.into())),
            Some((TypeChar::Float, 2)) => {
                read_values(file, |value: npyz::half::f16| ArrayValue::Real(value.into()))
            }
            Some((TypeChar::Int, 8)) => read_values(file, convert_integer::<i64>),
            Some((TypeChar::Int, 4)) => read_values(file, convert_integer::<i32>),
            Some((TypeChar::Int, 2)) => read_values(file, convert_integer::<i16>),
            Some((TypeChar::Int, 1)) => read_values(file, convert_integer::<i8>),
            Some((TypeChar::Uint, 8)) => read_values(file, convert_integer::<u64>),
            Some((TypeChar::Uint, 4)) => read_values(file, convert_integer::<u32>),
            Some((TypeChar::Uint, 2)) => read_values(file, convert_integer::<u16>),
            Some((TypeChar::Uint, 1)) => read_values(file, convert_integer::<u8>),
            Some((TypeChar::Bool, 1)) => read_values(file, convert_integer::<bool>),
            _ => Err(io::Error::other(format!(
                "its dtype is {}; save integers or floats",
                file.dtype().descr()
            ))),
        }?;
        let array = Array::new(shape, values).map_err(io::Error::other)?;
        Ok(if is_column_major { array.into_row_major() } else { array })
    }

    fn into_row_major(self) -> Array {
        let get_stored_position = |mut position: usize| {
            let mut stored = 0;
            for length in self.shape.iter().rev() {
                stored = stored * length + position % length;
                position /= length;
            }
            stored
        };
        let values = (0..self.values.len())
            .map(|position| self.values[get_stored_position(position)].clone())
            .collect();
        Array { values, ..self }
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub fn values(&self) -> &[ArrayValue] {
        &self.values
    }
}

fn read_values<T: npyz::Deserialize>(
    file: NpyFile<&[u8]>,
    convert: impl Fn(T) -> ArrayValue,
) -> io::Result<Vec<ArrayValue>> {
    file.data().map_err(io::Error::other)?.map(|item| item.map(&convert)).collect()
}

fn convert_integer<T: Into<i128>>(value: T) -> ArrayValue {
    ArrayValue::Integer(value.into())
}

/// Collects the values into a one-dimensional array.
impl FromIterator<ArrayValue> for Array {
    fn from_iter<I: IntoIterator<Item = ArrayValue>>(values: I) -> Array {
        let values = Vec::from_iter(values);
        Array { shape: vec![values.len()], values }
    }
}

impl fmt::Display for ArrayValue {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            ArrayValue::Bits(bits) => write!(f, "{bits:#x}"),
            ArrayValue::Integer(integer) => integer.fmt(f),
            ArrayValue::Real(real) => f.write_str(&format_python_repr(*real)),
            ArrayValue::Decimal(text) => f.write_str(text),
        }
    }
}
