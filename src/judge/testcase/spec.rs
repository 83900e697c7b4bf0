//! The JSON description from which `vsmdb testcase` builds the tensors of a testcase.

use crate::judge::tensor::{Array, ArrayValue, Dtype, Tensor, Tolerance};
use crate::source::{escape_controls, split_lines};
use crate::syntax::{Layout, parse_tensor_start};
use serde::Deserialize;
use serde::de::value::MapAccessDeserializer;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::Number;
use std::fmt;
use std::path::{Path, PathBuf};

/// A deserialized testcase specification. `docs/testcases.md` describes the JSON format.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    #[serde(default)]
    inputs: Vec<TensorSpec>,
    output: TensorSpec,
    #[serde(default)]
    atol: f64,
    #[serde(default)]
    rtol: f64,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct TensorSpec {
    #[serde(rename = "place")]
    location: String,
    layout: String,
    dtype: String,
    values: Option<InlineValues>,
    npy: Option<PathBuf>,
}

/// The scalars of nested JSON lists, flattened during parsing, since there may be millions.
#[derive(Debug)]
struct InlineValues {
    shape: Vec<usize>,
    scalars: Vec<JsonScalar>,
}

#[derive(Debug)]
enum JsonScalar {
    Integer(i128),
    /// A JSON number with arbitrary precision.
    Number(Number),
    Text(String),
}

impl Spec {
    /// Parses the JSON in `text`. Control characters in the error message are escaped.
    pub fn parse(text: &str) -> Result<Spec, String> {
        serde_json::from_str(text).map_err(|error| {
            let (line, column) = (error.line(), error.column());
            match find_bare_constant(text, line, column) {
                Some("NaN") => {
                    format!("`NaN` at line {line} column {column} is not JSON, and MN-Core has no NaN; replace it by a number")
                }
                Some(_) => format!("`Infinity` at line {line} column {column} is not JSON; write \"inf\" or \"-inf\""),
                None => escape_controls(&error.to_string()).into_owned(),
            }
        })
    }

    /// Builds the input tensors and the output tensor. Paths of `.npy` files are relative to `directory`.
    pub fn build_tensors(self, directory: &Path) -> Result<(Vec<Tensor>, Tensor), String> {
        for (name, bound) in [("atol", self.atol), ("rtol", self.rtol)] {
            if bound < 0.0 || bound.is_infinite() {
                return Err(format!("`{name}` must be non-negative and finite, got {bound}"));
            }
        }
        let build_tensor = |spec: TensorSpec, name: &str, tolerance| {
            spec.build_tensor(name, directory, tolerance)
                .map_err(|error| format!("{name}: {}", escape_controls(&error)))
        };
        let inputs = self
            .inputs
            .into_iter()
            .enumerate()
            .map(|(index, spec)| build_tensor(spec, &format!("in{index}"), None));
        let inputs = inputs.collect::<Result<_, _>>()?;
        Ok((inputs, build_tensor(self.output, "out", Some(Tolerance { atol: self.atol, rtol: self.rtol }))?))
    }
}

/// The token `NaN` or `Infinity`, which Python's `json.dump` writes, if it starts at the 1-based `line` and
/// `column`.
fn find_bare_constant(text: &str, line: usize, column: usize) -> Option<&'static str> {
    let rest = split_lines(text).nth(line.checked_sub(1)?)?.get(column.checked_sub(1)?..)?;
    ["NaN", "Infinity"].into_iter().find(|constant| rest.starts_with(constant))
}

impl TensorSpec {
    /// Builds the output tensor if `tolerance` is `Some`, and otherwise an input tensor.
    fn build_tensor(
        self,
        name: &str,
        directory: &Path,
        tolerance: Option<Tolerance>,
    ) -> Result<Tensor, String> {
        let (layout, dtype) = (self.layout.parse::<Layout>()?, self.dtype.parse()?);
        let location = parse_tensor_start(&self.location)?;
        let values = match (self.values, &self.npy) {
            (Some(values), None) => values.into_array(dtype)?,
            (None, Some(path)) => Array::read_npy(&directory.join(path))?,
            _ => return Err("give either `values` or `npy`".into()),
        };
        let start = location.get_first_cell();
        let tensor = match tolerance {
            None => Tensor::from_input_values(name, start, &layout, dtype, &values)?,
            Some(tolerance) => Tensor::from_expected_values(name, start, &layout, dtype, &values, tolerance)?,
        };
        let is_range = self.location.contains("..") || self.location.contains(':');
        if is_range
            && let Some(outside) = tensor
                .iter_elements()
                .find(|element| element.cell().get_address().0 >= location.addresses.end)
        {
            return Err(format!(
                "{} is at {}, outside `{}`",
                outside.format_label(),
                outside.format_location(),
                self.location
            ));
        }
        Ok(tensor)
    }
}

impl InlineValues {
    fn into_array(self, dtype: Dtype) -> Result<Array, String> {
        let InlineValues { mut shape, scalars } = self;
        // In a `String` tensor, a string stands for the list of its characters.
        if dtype == Dtype::String
            && let Some(JsonScalar::Text(first)) = scalars.first()
        {
            let length = first.chars().count();
            let mut values = Vec::new();
            for scalar in &scalars {
                match scalar {
                    JsonScalar::Text(text) if text.chars().count() == length => {
                        values.extend(text.chars().map(|character| ArrayValue::Bits(character.into())));
                    }
                    _ => return Err("the strings differ in length".into()),
                }
            }
            shape.push(length);
            return Array::new(shape, values);
        }
        let values = scalars.into_iter().map(|scalar| scalar.into_value(dtype));
        Array::new(shape, values.collect::<Result<_, _>>()?)
    }
}

impl JsonScalar {
    fn into_value(self, dtype: Dtype) -> Result<ArrayValue, String> {
        Ok(match self {
            JsonScalar::Integer(integer) => ArrayValue::Integer(integer),
            JsonScalar::Number(number) => {
                match number.as_f64().filter(|_| dtype.is_float() && dtype != Dtype::POSIT64) {
                    Some(real) => ArrayValue::Real(real),
                    None => ArrayValue::Decimal(number.to_string()),
                }
            }
            JsonScalar::Text(text) => match text.strip_prefix("0x") {
                Some(digits) => {
                    let bits = u64::from_str_radix(&digits.replace('_', ""), 16);
                    ArrayValue::Bits(bits.map_err(|_| dtype.format_invalid_value(&text))?)
                }
                None => ArrayValue::Decimal(text),
            },
        })
    }
}

impl<'de> Deserialize<'de> for InlineValues {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<InlineValues, D::Error> {
        let mut scalars = Vec::new();
        let shape = Flattener(&mut scalars).deserialize(deserializer)?;
        Ok(InlineValues { shape, scalars })
    }
}

/// A JSON visitor that appends the scalars of one value to its vector, and returns the value's shape.
struct Flattener<'a>(&'a mut Vec<JsonScalar>);

impl Flattener<'_> {
    fn push_scalar<E>(self, scalar: JsonScalar) -> Result<Vec<usize>, E> {
        self.0.push(scalar);
        Ok(Vec::new())
    }
}

impl<'de> DeserializeSeed<'de> for Flattener<'_> {
    type Value = Vec<usize>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Vec<usize>, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Flattener<'_> {
    type Value = Vec<usize>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a number, a string or a list")
    }

    fn visit_i64<E: de::Error>(self, integer: i64) -> Result<Vec<usize>, E> {
        self.push_scalar(JsonScalar::Integer(integer.into()))
    }

    fn visit_u64<E: de::Error>(self, integer: u64) -> Result<Vec<usize>, E> {
        self.push_scalar(JsonScalar::Integer(integer.into()))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Vec<usize>, E> {
        self.push_scalar(JsonScalar::Text(text.to_owned()))
    }

    /// `serde_json` presents a number of arbitrary precision as a map.
    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Vec<usize>, A::Error> {
        self.push_scalar(JsonScalar::Number(Number::deserialize(MapAccessDeserializer::new(map))?))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Vec<usize>, A::Error> {
        let (mut length, mut first_shape) = (0, None);
        while let Some(shape) = items.next_element_seed(Flattener(self.0))? {
            if *first_shape.get_or_insert_with(|| shape.clone()) != shape {
                return Err(de::Error::custom("the lists of one dimension differ in length"));
            }
            length += 1;
        }
        Ok([length].into_iter().chain(first_shape.unwrap_or_default()).collect())
    }
}
