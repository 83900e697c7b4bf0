//! Text for the values of locations and expressions.

use crate::debug::{
    DebugExpression, DisplayEntry, EvaluatedElement, Evaluation, EvaluationOptions, QueryError, RunView,
    Scalar, ScalarType, Value, WordValue, evaluate_expression, find_name, read_value,
};
use crate::isa::{Cell, Lanes, Memory};
use crate::judge::Dtype;
use crate::number::{ValueType, format_python_repr};
use crate::source::escape_controls;
use itertools::Itertools;

/// Maximum number of values in the one-line form of a display.
const MAX_DISPLAY_VALUES: usize = 64;
/// Maximum lane count at which a computed value is shown with its bits.
const MAX_LANES_WITH_BITS: usize = 4;

/// Formats the output of `print` and `display`. `name`, if given, replaces the expression's text.
pub fn format_evaluation(
    expression: &DebugExpression,
    name: Option<&str>,
    evaluation: &Evaluation,
    with_fields: bool,
) -> Vec<String> {
    let mut lines = Vec::new();
    match evaluation {
        Evaluation::Words(words) => {
            for word in words {
                lines.push(format_word(word, name));
                if with_fields && word.is_valid {
                    lines.extend(list_lanes(&word.value).filter_map(format_fields));
                }
            }
        }
        Evaluation::Lanes(lanes) => {
            let name = name.map_or(String::new(), |name| format!("{name}: "));
            lines.push(format!(
                "{name}{} = {}",
                escape_controls(&expression.to_string()),
                format_typed_lanes(lanes)
            ));
            if with_fields {
                lines.extend(lanes.iter().flatten().copied().filter_map(format_fields));
            }
        }
    }
    lines
}

/// Fails if `evaluation` has lanes but no float lane: only floats have sign, exponent and mantissa fields.
pub fn require_fields(evaluation: &Evaluation) -> Result<(), QueryError> {
    let lanes: Vec<Scalar> = match evaluation {
        Evaluation::Words(words) => words.iter().flat_map(|word| list_lanes(&word.value)).collect(),
        Evaluation::Lanes(lanes) => lanes.iter().flatten().copied().collect(),
    };
    match lanes.first() {
        Some(first)
            if !lanes
                .iter()
                .any(|lane| lane.scalar_type.to_value_type().is_some_and(ValueType::is_float)) =>
        {
            Err(QueryError::NoFields(format_type_name(first.scalar_type)))
        }
        _ => Ok(()),
    }
}

/// The value of a cell at the cursor, and then the fields of each lane if its type has any.
pub fn format_cell_value(
    view: &RunView,
    cell: Cell,
    lanes: Lanes,
    value_type: Option<ValueType>,
) -> Vec<String> {
    let is_valid = view.cursor().before_cycle.is_valid(cell);
    let word = WordValue {
        name: find_name(view, cell),
        value: read_value(view, cell, lanes, value_type),
        is_valid,
        pending: None,
        element: None,
    };
    let fields = list_lanes(&word.value).filter(|_| is_valid).filter_map(format_fields);
    std::iter::once(format_word(&word, None)).chain(fields).collect()
}

/// Returns the name of `display` and its values on one line, without replaying the run.
pub fn format_display_value(view: &RunView, display: &DisplayEntry) -> (String, String) {
    let values = match evaluate_expression(view, &display.expression, EvaluationOptions::default()) {
        Ok(Evaluation::Words(words)) => {
            let format_value =
                |word: &WordValue| if word.is_valid { format_word_value(word) } else { "idle".to_owned() };
            words.iter().take(MAX_DISPLAY_VALUES).map(format_value).join("  ")
        }
        Ok(Evaluation::Lanes(lanes)) => format_lanes(&lanes[..lanes.len().min(MAX_DISPLAY_VALUES)]),
        Err(error) => error.to_string(),
    };
    let name = display.name.clone().unwrap_or_else(|| display.expression.to_string());
    (escape_controls(&name).into_owned(), escape_controls(&values).into_owned())
}

fn format_word(word: &WordValue, display_name: Option<&str>) -> String {
    let name = display_name.or(word.name.as_deref()).map_or(String::new(), |name| format!("{name}: "));
    let mut line = format!("{name}{}{}", word.value.format_location(), word.value.cell.get_scope());
    if !word.is_valid && word.pending.is_none() {
        return line + " has no value: its unit was idle, or had no valid source";
    }
    line += " = ";
    line += &match &word.element {
        _ if !word.is_valid => "idle".to_owned(),
        Some(EvaluatedElement { dtype, bits, .. }) if dtype.get_lane_bits() == 8 => {
            format_typed_lanes(&[Some(Scalar { bits: *bits, scalar_type: ScalarType::Number(*dtype) })])
        }
        _ => format_typed_value(&word.value),
    };
    if let Some(pending) = &word.pending {
        line += &format!(", about to become {}", format_typed_value(pending));
    }
    if let Some(reference) = word.element.as_ref().and_then(|element| element.reference.as_ref()) {
        line += &match (reference.is_input, reference.is_match) {
            (true, true) => String::new(),
            (true, false) => format!("; the input was {}", reference.text),
            (false, true) => format!("; matches the expected {}", reference.text),
            (false, false) => format!("; expected {}", reference.text),
        };
    }
    line
}

fn format_word_value(word: &WordValue) -> String {
    match &word.element {
        Some(EvaluatedElement { dtype, bits, .. }) if dtype.get_lane_bits() == 8 => dtype.format_lane(*bits),
        _ => word.value.to_string(),
    }
}

/// Formats `value` with its type and bits, as in `1.5, 2.0 (float, 3fc00000_40000000)`.
fn format_typed_value(value: &Value) -> String {
    let value_type = Value::fit_type(value.value_type, value.lanes);
    let hexadecimal = Value::format_lanes(value.word, value.lanes, ValueType::Hex);
    match (value.value_type, value_type) {
        _ if value.cell.memory == Memory::Mask => value.to_string(),
        (notation @ (ValueType::Bits | ValueType::Text), ValueType::Hex) => {
            let digits = format_raw(
                value.lanes.extract_bits(value.word),
                value.lanes.to_bit_mask().count_ones(),
                notation,
            );
            format!("{digits} ({notation}, {hexadecimal})")
        }
        (_, ValueType::Hex) => hexadecimal,
        _ => format!("{value} ({value_type}, {hexadecimal})"),
    }
}

fn list_lanes(value: &Value) -> impl Iterator<Item = Scalar> + use<> {
    let value_type = Value::fit_type(value.value_type, value.lanes);
    let scalar_type = ScalarType::from_value_type(value_type, u64::BITS);
    Value::iter_lane_bits(value.word, value.lanes, value_type).map(move |bits| Scalar { bits, scalar_type })
}

fn format_fields(lane: Scalar) -> Option<String> {
    let fields = lane.scalar_type.to_value_type()?.describe_fields(lane.bits)?;
    Some(format!("  {}: {fields}", format_scalar(lane)))
}

/// The values of `lanes`, their type, and their bits if there are at most `MAX_LANES_WITH_BITS`.
fn format_typed_lanes(lanes: &[Option<Scalar>]) -> String {
    let text = format_lanes(lanes);
    if lanes.contains(&None) {
        return text + " (it reads an idle unit, or divides by zero)";
    }
    match lanes.iter().flatten().map(|lane| lane.scalar_type).all_equal_value() {
        Ok(scalar_type @ (ScalarType::Number(_) | ScalarType::Real))
            if lanes.len() <= MAX_LANES_WITH_BITS =>
        {
            let bits = lanes
                .iter()
                .flatten()
                .map(|lane| format_raw(lane.bits, scalar_type.get_bit_width(), ValueType::Hex));
            format!("{text} ({}, {})", format_type_name(scalar_type), bits.format(" "))
        }
        Ok(scalar_type @ (ScalarType::Number(_) | ScalarType::Real)) => {
            format!("{text} ({})", format_type_name(scalar_type))
        }
        _ => text,
    }
}

pub fn format_lanes(lanes: &[Option<Scalar>]) -> String {
    lanes.iter().map(|lane| lane.map_or("undefined".to_owned(), format_scalar)).join(", ")
}

pub fn format_scalar(scalar: Scalar) -> String {
    match scalar.scalar_type {
        ScalarType::Boolean => (scalar.bits != 0).to_string(),
        ScalarType::Flags => format!("{:04b}", scalar.bits),
        ScalarType::Raw { width, notation } => format_raw(scalar.bits, width, notation),
        ScalarType::Number(dtype) => dtype.format_lane(scalar.bits),
        ScalarType::Real => format_python_repr(scalar.to_f64()),
    }
}

fn format_raw(bits: u64, width: u32, notation: ValueType) -> String {
    let bytes = &bits.to_be_bytes()[8 - width.div_ceil(8) as usize..];
    match notation {
        _ if width == u64::BITS => notation.format_lane(bits),
        ValueType::Bits => bytes.iter().map(|byte| format!("{byte:08b}")).join("_"),
        ValueType::Text => format!("\"{}\"", bytes.escape_ascii()),
        _ => format!("0x{bits:0digit_count$x}", digit_count = width.div_ceil(4) as usize),
    }
}

fn format_type_name(scalar_type: ScalarType) -> String {
    match scalar_type {
        ScalarType::Boolean => "boolean".to_owned(),
        ScalarType::Flags => "mask entry".to_owned(),
        ScalarType::Raw { notation: value_type, .. } | ScalarType::Number(Dtype::Wide(value_type)) => {
            value_type.to_string()
        }
        ScalarType::Number(dtype) => dtype.to_string(),
        ScalarType::Real => ValueType::Double.to_string(),
    }
}
