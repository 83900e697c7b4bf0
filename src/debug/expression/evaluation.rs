//! The value of an expression at the cursor, for `print` and `display`.

use super::ast::Reference;
use super::compiled_expression::{EvaluationState, ExpressionInput};
use super::compiler::{CompileContext, WatchedWord, compile_value};
use super::debug_expression::DebugExpression;
use super::error::ExpressionErrorKind;
use super::scalar::{Scalar, ScalarType};
use super::symbol_table::{ResolvedWord, Symbol, SymbolTable, WordReference};
use crate::debug::error::CommandResult;
use crate::debug::query::cell_view::find_display_type;
use crate::debug::query::target::{read_exact_value, read_pending_value};
use crate::debug::query::type_inference::TypeInference;
use crate::debug::query::value::Value;
use crate::debug::replay::view::RunView;
use crate::isa::Direction;
use crate::judge::{Dtype, Element};
use crate::number::ValueType;

#[derive(Clone, Debug, PartialEq)]
pub enum Evaluation {
    /// The words of an expression that is a location.
    Words(Vec<WordValue>),
    /// The lanes of a computed value. A lane is `None` if it reads an idle unit or divides an integer by
    /// zero.
    Lanes(Vec<Option<Scalar>>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct WordValue {
    /// The symbolic name of the word in the expression, as in `sums[2]`.
    pub name: Option<String>,
    pub value: Value,
    /// False for a forwarding register whose unit was idle or had an invalid source.
    pub is_valid: bool,
    /// The value that the cycle at the cursor is about to write. Only set at the stop of a watchpoint.
    pub pending: Option<Value>,
    pub element: Option<EvaluatedElement>,
}

/// A tensor element that an evaluated word contains.
#[derive(Clone, Debug, PartialEq)]
pub struct EvaluatedElement {
    pub dtype: Dtype,
    pub bits: u64,
    /// The value that the testcase specifies for the element, if any.
    pub reference: Option<ReferenceValue>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ReferenceValue {
    /// The decimal text of the value, which can have more precision than a lane.
    pub text: String,
    pub is_input: bool,
    pub is_match: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct EvaluationOptions {
    /// Whether type inference may replay the run. Must be false while rendering a frame.
    pub may_replay: bool,
    /// The access direction of the watchpoint that stopped the cursor. If set, `old` and `new` are defined.
    pub watched_access: Option<Direction>,
}

/// Evaluates `expression` at the cursor, in the focused PE.
pub fn evaluate_expression(
    view: &RunView,
    expression: &DebugExpression,
    options: EvaluationOptions,
) -> CommandResult<Evaluation> {
    let mut inference =
        if options.may_replay { TypeInference::new(view) } else { TypeInference::new_static_only(view) };
    let watched = read_watched_values(view, options.watched_access, &mut inference)?;
    let is_watched_value = |(reference, _): (&Reference, _)| {
        watched.is_some()
            && matches!(reference, Reference::Name { name, .. } if ExpressionInput::from_keyword(name).is_some())
    };
    if expression.is_location() && !expression.as_reference().is_some_and(is_watched_value) {
        let shows_pending = options.watched_access == Some(Direction::Write);
        let words = expression.resolve_all_cycles(view)?.into_iter();
        let words =
            words.map(|word| read_word(view, &mut inference, word, expression.default_type(), shows_pending));
        return words.collect::<CommandResult<_>>().map(Evaluation::Words);
    }
    compute_lanes(view, expression, &mut inference, watched, None).map(Evaluation::Lanes)
}

/// The lanes to store for `expression` in a location of `target_type`. An untyped number is converted to
/// `target_type`. Locations, typed literals and bit patterns keep their bits.
pub fn evaluate_for_store(
    view: &RunView,
    expression: &DebugExpression,
    target_type: Option<ValueType>,
) -> CommandResult<Vec<Scalar>> {
    let lanes = compute_lanes(view, expression, &mut TypeInference::new(view), None, target_type)?;
    let undefined = || expression.make_error(&expression.root().span, ExpressionErrorKind::Undefined);
    Ok(lanes.into_iter().collect::<Option<_>>().ok_or_else(undefined)?)
}

fn compute_lanes(
    view: &RunView,
    expression: &DebugExpression,
    inference: &mut TypeInference,
    watched: Option<[Value; 2]>,
    target_type: Option<ValueType>,
) -> CommandResult<Vec<Option<Scalar>>> {
    let board = &view.cursor().before_cycle;
    let watched_word = watched.map(|[_, new]| WatchedWord {
        memory: new.cell.memory,
        watched_lanes: new.lanes,
        accessed_lanes: new.lanes,
        value_type: Some(new.value_type),
    });
    let context =
        CompileContext { symbols: SymbolTable::new(view), cycle: view.position().cycle, watched_word };
    let mut infer_type = |word: &WordReference| {
        let (cell, lanes) = word.locate_cell(board, view.focus());
        find_display_type(view, cell).or_else(|| inference.infer_type(cell, lanes, view.position()))
    };
    let compiled = compile_value(expression, context, &mut infer_type, target_type)?;
    let watched = watched.map_or([0; 2], |values| values.map(|value| value.word));
    Ok(compiled.evaluate(EvaluationState { board, pe: view.focus(), watched })?.to_vec())
}

/// The values of `old` and `new` at the stop of a watchpoint.
fn read_watched_values(
    view: &RunView,
    access: Option<Direction>,
    inference: &mut TypeInference,
) -> CommandResult<Option<[Value; 2]>> {
    let Some((direction, (cell, lanes))) = access.zip(view.selection()) else { return Ok(None) };
    let current = read_exact_value(view, inference, cell, lanes, None);
    Ok(Some(match direction {
        Direction::Read => [Value { word: view.cursor().before_step.read_cell(cell), ..current }; 2],
        Direction::Write => {
            [current, read_pending_value(view, cell, lanes, None)?.map_or(current, |(value, _)| value)]
        }
    }))
}

fn read_word(
    view: &RunView,
    inference: &mut TypeInference,
    word: ResolvedWord,
    explicit_type: Option<ValueType>,
    shows_pending: bool,
) -> CommandResult<WordValue> {
    let (cell, lanes) = word.reference.locate_cell(&view.cursor().before_step, view.focus());
    let value_type = explicit_type.or(word.symbol.and_then(Symbol::get_declared_type));
    let mut value = read_exact_value(view, inference, cell, lanes, value_type);
    let pending = if shows_pending {
        read_pending_value(view, cell, lanes, value_type)?.map(|(value, _)| value)
    } else {
        None
    };
    if let Some(pending) = pending.filter(|_| lanes.extract_bits(value.word) == 0) {
        value.value_type = pending.value_type;
    }
    let name = word.symbol.and_then(Symbol::format_name);
    let element = match word.symbol {
        Some(Symbol::Element(element)) => Some(read_element(view, element, value.word)),
        _ => None,
    };
    Ok(WordValue { name, value, is_valid: view.cursor().before_cycle.is_valid(cell), pending, element })
}

/// Extracts `element` from the long word `word`, and compares it with the testcase's value.
fn read_element(view: &RunView, element: Element, word: u64) -> EvaluatedElement {
    let output = view.debuggee().testcase.as_ref().map(|testcase| testcase.output());
    let reference = element.format_value().map(|text| ReferenceValue {
        text,
        is_input: output.is_none_or(|output| output.name() != element.tensor().name()),
        is_match: element.is_match(word),
    });
    EvaluatedElement { dtype: element.dtype(), bits: element.extract_bits(word), reference }
}

/// The format letter after `print/`, which reinterprets lanes without changing their width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
pub enum PrintFormat {
    #[strum(serialize = "x")]
    Hexadecimal,
    #[strum(serialize = "t", serialize = "b")]
    Binary,
    #[strum(serialize = "d")]
    Signed,
    #[strum(serialize = "u")]
    Unsigned,
    #[strum(serialize = "f")]
    Float,
    #[strum(serialize = "c", serialize = "s")]
    Text,
}

impl PrintFormat {
    fn select_type(self, lane_bits: u32) -> ValueType {
        let [short, int, long] = match self {
            PrintFormat::Hexadecimal => [ValueType::Hex; 3],
            PrintFormat::Binary => [ValueType::Bits; 3],
            PrintFormat::Text => [ValueType::Text; 3],
            PrintFormat::Signed => [ValueType::Short, ValueType::Int, ValueType::Long],
            PrintFormat::Unsigned => [ValueType::UShort, ValueType::UInt, ValueType::ULong],
            PrintFormat::Float => [ValueType::Half, ValueType::Float, ValueType::Double],
        };
        match lane_bits {
            ..=16 => short,
            17..=32 => int,
            _ => long,
        }
    }
}

impl Evaluation {
    pub fn value_count(&self) -> usize {
        match self {
            Evaluation::Words(words) => words.len(),
            Evaluation::Lanes(lanes) => lanes.len(),
        }
    }

    pub fn apply_format(&mut self, format: PrintFormat) {
        match self {
            Evaluation::Words(words) => {
                for value in words
                    .iter_mut()
                    .flat_map(|word| std::iter::once(&mut word.value).chain(&mut word.pending))
                {
                    let lane_bits =
                        value.value_type.get_lane_bits().min(value.lanes.to_bit_mask().count_ones());
                    value.value_type = format.select_type(lane_bits);
                }
            }
            Evaluation::Lanes(lanes) => {
                for scalar in lanes.iter_mut().flatten() {
                    let width = scalar.scalar_type.get_bit_width();
                    // `print/f` converts the value of an integer instead of reinterpreting its bits.
                    *scalar = match scalar.to_integer() {
                        Some(_) if format == PrintFormat::Float && !scalar.scalar_type.is_raw() => {
                            Scalar::from_real(scalar.to_f64())
                        }
                        _ => Scalar {
                            scalar_type: ScalarType::from_value_type(format.select_type(width), width),
                            ..*scalar
                        },
                    };
                }
            }
        }
    }
}
