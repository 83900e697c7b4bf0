//! `axpy`: a kernel from a Python generator, whose inputs a host stores in PDM.

use crate::isa::Tag;
use crate::judge::{Array, ArrayValue, Tensor, Tolerance, format_testcase};
use crate::number::ValueType;
use crate::syntax::parse_location;
use npyz::WriterBuilder;
use std::io;

pub const GENERATOR: &str = include_str!("../../assets/examples/axpy.py");
/// The output of [`GENERATOR`], so that the example opens without Python.
pub const PROGRAM: &str = include_str!("../../assets/examples/axpy.vsm");
/// The tag that the host raises after storing the inputs.
pub const INPUT_TAG: Tag = Tag(0x10);
pub const LENGTH: usize = 16384;
const FACTOR: f64 = 2.5;

/// Returns the file name and contents of the generator and of its two input arrays.
pub fn generate_files() -> [(String, Vec<u8>); 3] {
    let [x, y] = generate_inputs().map(|values| encode_npy(&values).expect("writing to memory cannot fail"));
    [("axpy.py".to_owned(), GENERATOR.into()), ("x.npy".to_owned(), x), ("y.npy".to_owned(), y)]
}

/// The command-line arguments that load the inputs, and those that save the result. `get_path` maps a file
/// name to its path.
pub fn list_arguments(get_path: impl Fn(&str) -> String) -> (Vec<String>, Vec<String>) {
    let [generator, x, y, result] = ["axpy.py", "x.npy", "y.npy", "result.npy"].map(get_path);
    let (load_x, load_y) = (format!("$p0n0={x}"), format!("$p{LENGTH}n0={y}"));
    let inputs = [
        &generator,
        "--with",
        "python3",
        "--load",
        &load_x,
        "--load",
        &load_y,
        "--raise",
        &INPUT_TAG.to_string(),
    ];
    let output = format!("$p{}..{}n0:double={result}", 2 * LENGTH, 3 * LENGTH);
    (inputs.map(str::to_owned).into(), vec!["--save".to_owned(), output])
}

/// A testcase with the same inputs as the arrays of [`generate_files`].
pub fn generate_testcase() -> String {
    build_testcase().expect("the tensors fit their layout")
}

/// `x[i]` is `i` and `y[i]` is `1000 - i`, so the result `1000 + 1.5 i` is exact and easy to check by eye.
fn generate_inputs() -> [Vec<f64>; 2] {
    let indices = (0..LENGTH).map(|index| index as f64);
    [indices.clone().collect(), indices.map(|index| 1000.0 - index).collect()]
}

fn build_testcase() -> Result<String, String> {
    let (layout, dtype) = (format!("({LENGTH}:1)").parse()?, ValueType::Double.into());
    let get_start =
        |slot: usize| parse_location(&format!("$p{}n0", slot * LENGTH)).map(|start| start.get_first_cell());
    let [x, y] = generate_inputs();
    let result = x.iter().zip(&y).map(|(x, y)| FACTOR * x + y).collect();
    let [x, y, result] =
        [x, y, result].map(|values: Vec<f64>| values.into_iter().map(ArrayValue::Real).collect::<Array>());
    let inputs = [
        Tensor::from_input_values("x", get_start(0)?, &layout, dtype, &x)?,
        Tensor::from_input_values("y", get_start(1)?, &layout, dtype, &y)?,
    ];
    let output =
        Tensor::from_expected_values("result", get_start(2)?, &layout, dtype, &result, Tolerance::default())?;
    format_testcase(&inputs, &output)
}

fn encode_npy(values: &[f64]) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let options = npyz::WriteOptions::new().default_dtype().shape(&[values.len() as u64]);
    let mut writer = options.writer(&mut bytes).begin_nd()?;
    writer.extend(values.iter().copied())?;
    writer.finish()?;
    Ok(bytes)
}
