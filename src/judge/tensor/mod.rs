//! Tensors: arrays whose elements each have a location on the board, and possibly a value.

mod array;
mod dtype;
mod entry;

pub use array::{Array, ArrayValue};
pub use dtype::Dtype;
pub(super) use entry::{ElementValue, TensorEntry};

use crate::isa::{Cell, Lanes, Pe, Scope};
use crate::number::{format_python_repr, posit, write_python_repr};
use crate::sim::Board;
use crate::source::SourceText;
use crate::syntax::{DirectiveKind, ElementAddress, Layout, MAX_TENSOR_ELEMENTS, parse_directives};
use entry::CellIndex;
use rayon::prelude::{IndexedParallelIterator, IntoParallelIterator, ParallelIterator};
use smallvec::SmallVec;
use std::sync::OnceLock;

/// The minimum number of elements in one parallel task.
const MIN_PARALLEL_ELEMENTS: usize = 1 << 14;

/// An input or output tensor of a testcase, or a memory range interpreted with a `Layout`.
#[derive(Clone, Debug)]
pub struct Tensor {
    pub(super) name: String,
    dtype: Dtype,
    shape: Vec<usize>,
    pub(super) layout: Option<String>,
    pub(super) tolerance: Tolerance,
    /// One entry for each element, in row-major order.
    entries: Vec<TensorEntry>,
    /// Additional locations of elements whose index occurs on several input lines.
    copies: Vec<TensorEntry>,
    cell_index: OnceLock<CellIndex>,
}

/// One element of a [`Tensor`].
#[derive(Clone, Copy)]
pub struct Element<'a> {
    tensor: &'a Tensor,
    entry: &'a TensorEntry,
    ordinal: usize,
}

/// Absolute and relative error bounds. An error is accepted if it is within either; they are not added.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tolerance {
    pub atol: f64,
    /// The error bound relative to the expected value.
    pub rtol: f64,
}

impl Tolerance {
    /// Whether `error` exceeds both bounds, as in the official judge. Always false if `expected` is infinite.
    pub fn is_exceeded(self, error: f64, expected: f64) -> bool {
        error.abs() > self.atol && error.abs() > self.rtol * expected.abs()
    }
}

/// The tensors that the `#@tensor` directives of `source` declare. A directive is skipped if the total
/// element count would exceed [`MAX_TENSOR_ELEMENTS`].
pub fn build_declared_tensors(source: &SourceText) -> Vec<Tensor> {
    let mut remaining_elements = MAX_TENSOR_ELEMENTS;
    let build_tensor = |kind| match kind {
        DirectiveKind::Tensor { name, location, layout, value_type } => {
            remaining_elements = remaining_elements.checked_sub(layout.shape().iter().product())?;
            Tensor::from_layout(&name, location.get_first_cell(), &layout, value_type.into()).ok()
        }
        DirectiveKind::Name { .. } => None,
    };
    parse_directives(source).0.into_iter().map(|directive| directive.kind).filter_map(build_tensor).collect()
}

impl Tensor {
    /// A tensor without values at `start`. The coordinates of `layout` are added to those of `start`.
    pub fn from_layout(name: &str, start: Cell, layout: &Layout, dtype: Dtype) -> Result<Tensor, String> {
        let count = layout.shape().iter().product();
        Tensor::from_fn(name, start, layout, dtype, count, |_| Ok(ElementValue::Unknown))
    }

    /// An input tensor with `values` rounded to `dtype`. Positions of `layout` past the end of `values` have
    /// no element.
    pub fn from_input_values(
        name: &str,
        start: Cell,
        layout: &Layout,
        dtype: Dtype,
        values: &Array,
    ) -> Result<Tensor, String> {
        let encode = |position: usize| dtype.encode_value(&values.values()[position]).map(ElementValue::Bits);
        Tensor::from_fn(
            name,
            start,
            &layout.fit_to_shape(values.shape())?,
            dtype,
            values.values().len(),
            encode,
        )
    }

    /// An output tensor. If `tolerance` is zero, `values` are rounded to `dtype` so that a lane can equal
    /// them. Otherwise they keep their full precision.
    pub fn from_expected_values(
        name: &str,
        start: Cell,
        layout: &Layout,
        dtype: Dtype,
        values: &Array,
        tolerance: Tolerance,
    ) -> Result<Tensor, String> {
        let is_exact = tolerance == Tolerance::default();
        let convert = |position: usize| convert_expected_value(&values.values()[position], dtype, is_exact);
        let layout = layout.fit_to_shape(values.shape())?;
        Ok(Tensor {
            tolerance,
            ..Tensor::from_fn(name, start, &layout, dtype, values.values().len(), convert)?
        })
    }

    /// The first `count` positions of `layout`, each with the value that `get_value` returns for it.
    fn from_fn(
        name: &str,
        start: Cell,
        layout: &Layout,
        dtype: Dtype,
        count: usize,
        get_value: impl Fn(usize) -> Result<ElementValue, String> + Sync,
    ) -> Result<Tensor, String> {
        let placement = layout.place_at(start, dtype.lane_count())?;
        // An invalid value is left unknown, so that the entries can be collected in place by several threads.
        let build_entry = |position: usize| {
            let ElementAddress { scope, cell_index, lane } = placement.locate_element(position);
            let value = get_value(position).unwrap_or(ElementValue::Unknown);
            TensorEntry {
                position: position as u32,
                memory: start.memory,
                cell_index,
                scope,
                lane,
                dtype,
                value,
            }
        };
        let entries: Vec<TensorEntry> = if count < MIN_PARALLEL_ELEMENTS {
            (0..count).map(build_entry).collect()
        } else {
            (0..count).into_par_iter().with_min_len(MIN_PARALLEL_ELEMENTS).map(build_entry).collect()
        };
        if let Some(position) = entries.iter().position(|entry| matches!(entry.value, ElementValue::Unknown))
        {
            get_value(position).map_err(|error| format!("value {position}: {error}"))?;
        }
        let tensor = Tensor::from_entries(dtype, layout.shape().to_vec(), entries, Vec::new());
        Ok(Tensor { name: name.to_owned(), layout: Some(format!("{layout}@{}", start.memory)), ..tensor })
    }

    pub(super) fn from_entries(
        dtype: Dtype,
        shape: Vec<usize>,
        entries: Vec<TensorEntry>,
        copies: Vec<TensorEntry>,
    ) -> Tensor {
        let (name, tolerance) = (String::new(), Tolerance::default());
        Tensor { name, dtype, shape, layout: None, tolerance, entries, copies, cell_index: OnceLock::new() }
    }

    /// Restricts the scope of each broadcast element to the unit that contains `pe`.
    pub fn restrict_to_pe(mut self, pe: Pe) -> Tensor {
        for entry in &mut self.entries {
            entry.scope = Cell { pe: entry.scope.resolve_pe(pe), ..entry.get_cell() }.get_scope();
        }
        Tensor { cell_index: OnceLock::new(), ..self }
    }

    /// The tensor name. In a testcase, the inputs are `in` or `in0`, `in1`, …, and the output is `out`.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn dtype(&self) -> Dtype {
        self.dtype
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The number of positions of the shape, with or without an element.
    pub fn position_count(&self) -> usize {
        self.shape.iter().product()
    }

    /// The layout in testcase header notation, as in `((4_PE:1, 2_W:1))@LM0`. Control characters are escaped.
    pub fn layout(&self) -> Option<&str> {
        self.layout.as_deref()
    }

    pub fn tolerance(&self) -> Tolerance {
        self.tolerance
    }

    /// Iterates over the elements in row-major order, skipping positions that no data line defines.
    pub fn iter_elements(&self) -> impl ExactSizeIterator<Item = Element<'_>> + DoubleEndedIterator + Clone {
        (0..self.entries.len()).map(|ordinal| self.get_element(ordinal))
    }

    /// Returns the element at index `ordinal`. Panics if `ordinal` is out of range.
    pub fn get_element(&self, ordinal: usize) -> Element<'_> {
        let entry = self.entries.get(ordinal).unwrap_or_else(|| &self.copies[ordinal - self.entries.len()]);
        Element { tensor: self, entry, ordinal }
    }

    /// Returns the element at the row-major `position` of the shape, if there is one.
    pub fn find_element_at(&self, position: usize) -> Option<Element<'_>> {
        let ordinal = self.entries.binary_search_by_key(&position, |entry| entry.position as usize).ok()?;
        Some(self.get_element(ordinal))
    }

    /// The elements that are stored in `cell`, by lane. The first call builds an index.
    pub fn find_elements_in(&self, cell: Cell) -> impl Iterator<Item = Element<'_>> {
        let index = self.cell_index.get_or_init(|| CellIndex::new(self.entries.iter().chain(&self.copies)));
        index.find_ordinals(cell).map(|ordinal| self.get_element(ordinal))
    }

    /// Reads the bits of each element from `board`, in row-major order.
    pub fn read_bits(&self, board: &Board) -> Vec<u64> {
        self.iter_elements().map(|element| element.extract_bits(board.read_cell(element.cell()))).collect()
    }
}

/// Converts `value` to an expected value of `dtype`. If `is_exact`, a float is rounded to `dtype`.
fn convert_expected_value(value: &ArrayValue, dtype: Dtype, is_exact: bool) -> Result<ElementValue, String> {
    let bits = dtype.encode_value(value)?;
    let is_rounded = is_exact || matches!(value, ArrayValue::Bits(_));
    match value {
        _ if !dtype.is_float() => Ok(ElementValue::Bits(bits)),
        _ if dtype == Dtype::POSIT64 && (is_rounded || matches!(value, ArrayValue::Real(_))) => {
            ElementValue::parse_expected(dtype, &posit::to_exact_decimal(bits))
        }
        _ if dtype == Dtype::E4M3 && dtype.to_f64(bits).is_nan() => {
            Err(format!("`{value}` is NaN, which would accept any result"))
        }
        _ if is_rounded => Ok(ElementValue::Real(dtype.to_f64(bits))),
        ArrayValue::Real(real) => Ok(ElementValue::Real(*real)),
        _ => ElementValue::parse_expected(dtype, &value.to_string()),
    }
}

impl<'a> Element<'a> {
    pub fn tensor(self) -> &'a Tensor {
        self.tensor
    }

    /// The tensor's dtype, unless the output lines of a testcase have different dtypes.
    pub fn dtype(self) -> Dtype {
        self.entry.dtype
    }

    /// Returns the element's index in `Tensor::iter_elements`, as accepted by `Tensor::get_element`.
    pub fn ordinal(self) -> usize {
        self.ordinal
    }

    /// Returns the element's row-major position in the tensor's shape.
    pub fn position(self) -> usize {
        self.entry.position as usize
    }

    /// Returns the multidimensional index of the element, with one coordinate per dimension.
    pub fn compute_index(self) -> SmallVec<usize, 4> {
        let mut index: SmallVec<usize, 4> = SmallVec::from(self.tensor.shape());
        let mut rest = self.position();
        for coordinate in index.iter_mut().rev() {
            let length = *coordinate;
            *coordinate = rest % length;
            rest /= length;
        }
        index
    }

    /// Appends the element's index coordinates to `text`, joined by `separator`.
    pub fn write_index(self, separator: &str, text: &mut String) {
        let (mut stride, mut rest) = (self.tensor.position_count() as u32, self.entry.position);
        for (dimension, &length) in self.tensor.shape.iter().enumerate() {
            if dimension > 0 {
                *text += separator;
            }
            stride /= length as u32;
            *text += (rest / stride).format_into(&mut core::fmt::NumBuffer::new());
            rest %= stride;
        }
    }

    /// Formats the element's index coordinates, joined by `separator`.
    pub fn format_index(self, separator: &str) -> String {
        let mut text = String::new();
        self.write_index(separator, &mut text);
        text
    }

    /// Formats the tensor name and the index, as in `in0[2,5]`.
    pub fn format_label(self) -> String {
        format!("{}[{}]", self.tensor.name(), self.format_index(","))
    }

    /// Returns the cell that stores the element in the first unit of `Element::scope`.
    pub fn cell(self) -> Cell {
        self.entry.get_cell()
    }

    /// The units that store the element: several for a broadcast input.
    pub fn scope(self) -> Scope {
        self.entry.scope
    }

    /// The lane index in the long word, in units of the dtype's width. Lane 0 is the most significant.
    pub fn lane(self) -> usize {
        self.entry.lane.into()
    }

    /// The half words that contain the element.
    pub fn get_half_words(self) -> Lanes {
        self.dtype().get_half_words(self.lane())
    }

    /// Formats the operand and the scope, as in `$n5n0c0b0m0p1`.
    pub fn format_location(self) -> String {
        format!("{}{}", self.cell().format_operand(self.get_half_words()), self.scope())
    }

    /// Extracts the bits of the element's lane from `long_word`.
    pub fn extract_bits(self, long_word: u64) -> u64 {
        self.dtype().extract_lane(long_word, self.lane())
    }

    /// Returns the lane bits of an input value, or of an expected integer or character.
    pub fn as_bits(self) -> Option<u64> {
        if let ElementValue::Bits(bits) = self.entry.value { Some(bits) } else { None }
    }

    /// The input or expected value, rounded to a double. NaR is NaN.
    pub fn get_value(self) -> Option<f64> {
        match &self.entry.value {
            ElementValue::Unknown => None,
            ElementValue::Bits(bits) => Some(self.dtype().to_f64(*bits)),
            ElementValue::Real(real) => Some(*real),
            ElementValue::Decimal(text) => Some(text.parse().unwrap_or(f64::NAN)),
        }
    }

    /// Encodes the input or expected value as the nearest lane bits; `None` if the value is unknown or the
    /// dtype cannot represent it.
    pub fn compute_nearest_bits(self) -> Option<u64> {
        match &self.entry.value {
            ElementValue::Unknown => None,
            ElementValue::Bits(bits) => Some(*bits),
            ElementValue::Real(real) => self.dtype().encode_real(*real),
            ElementValue::Decimal(text) => self.dtype().encode_text(text),
        }
    }

    /// The input or expected value, as [`Dtype::format_lane`] prints the nearest lane.
    pub fn format_value(self) -> Option<String> {
        self.compute_nearest_bits()
            .map(|bits| self.dtype().format_lane(bits))
            .or_else(|| self.format_value_exact())
    }

    /// Appends the input or expected value, if known, to `text` in the official judge's format.
    pub fn write_value_exact(self, text: &mut String) {
        match &self.entry.value {
            ElementValue::Unknown => {}
            ElementValue::Bits(bits) => self.dtype().write_lane_exact(*bits, text),
            ElementValue::Real(real) => write_python_repr(*real, text),
            ElementValue::Decimal(decimal) => *text += decimal,
        }
    }

    /// Formats the input or expected value in the official judge's format; `None` if it is unknown.
    pub fn format_value_exact(self) -> Option<String> {
        let mut text = String::new();
        self.write_value_exact(&mut text);
        (!text.is_empty()).then_some(text)
    }

    /// Whether the judge would accept the element's lane of `long_word`.
    pub fn is_match(self, long_word: u64) -> bool {
        self.is_within_tolerance(self.compute_error(self.extract_bits(long_word)))
    }

    /// The value of the lane `bits` minus the expected value, computed exactly and then rounded.
    pub fn compute_error(self, bits: u64) -> f64 {
        match &self.entry.value {
            ElementValue::Decimal(text) => posit::compute_decimal_error(bits, text),
            ElementValue::Bits(expected) if *expected == bits => 0.0,
            _ => match self.compute_integer_error(bits) {
                Some(error) => error as f64,
                None => self.get_value().map_or(0.0, |expected| self.dtype().to_f64(bits) - expected),
            },
        }
    }

    /// Formats the result of `compute_error` for `bits` in the official judge's format.
    pub fn format_error(self, bits: u64) -> String {
        match self.compute_integer_error(bits) {
            Some(error) => error.to_string(),
            None => format_python_repr(self.compute_error(bits)),
        }
    }

    /// Returns the exact value of `bits` minus the expected value; `None` unless the expected value is an
    /// integer or a character.
    pub(super) fn compute_integer_error(self, bits: u64) -> Option<i128> {
        let dtype = self.dtype();
        let expected = self.as_bits().filter(|_| !dtype.is_float())?;
        Some(dtype.to_integer(bits) - dtype.to_integer(expected))
    }

    pub fn is_within_tolerance(self, error: f64) -> bool {
        let get_expected = || self.get_value().filter(|value| !value.is_nan()).unwrap_or(0.0);
        error == 0.0
            || self.dtype() != Dtype::String && !self.tensor.tolerance.is_exceeded(error, get_expected())
    }
}
