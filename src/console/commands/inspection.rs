//! The commands that show values.

use crate::console::output_file::write_output_file;
use crate::console::spec::split_first_word;
use crate::console::spec::{ArgumentError, Arguments, CommandSpec, parse_number, parse_path};
use crate::console::state::Console;
use crate::debug::{
    CommandResult, DebugExpression, DisplayEntry, Evaluation, EvaluationOptions, ExpressionError, LineSpec,
    PrintFormat, QueryError, RunView, TensorId, TensorRequest, TensorSnapshot, ValueHistory, ValueUses,
    define_tensor, evaluate_expression, find_uses, read_target_value, record_writes, resolve_default_cell,
    sample_at_statements,
};
use crate::format;
use crate::number::ValueType;
use crate::source::{escape_controls, format_count};
use crate::syntax::Location;
use itertools::Itertools;
use std::path::PathBuf;
use std::sync::Arc;

/// Maximum number of words or lanes in one display.
const MAX_DISPLAY_VALUES: usize = 256;

pub static COMMANDS: &[CommandSpec<InspectionCommand>] = &[
    CommandSpec::new(
        "print",
        "EXPR… [fields]",
        "Show values; `print/x` in hexadecimal, and `fields` with sign, exponent and mantissa",
        parse_print,
    )
    .with_aliases(&["p"])
    .with_modifier(),
    CommandSpec::new(
        "display",
        "[EXPR [NAME]]",
        "Show a value after every move, and label a location in the panes",
        parse_display,
    ),
    CommandSpec::new("undisplay", "NAME | EXPR", "Remove a display", parse_undisplay)
        .with_completer(list_display_names),
    CommandSpec::new("uses", "[LOCATION]", "List the reads of a value before it is overwritten", parse_uses),
    CommandSpec::new(
        "history",
        "[EXPR [at LINE] [save FILE]]",
        "List and plot a value at each write, or at each visit of a line; save it as .csv or .npy",
        parse_history,
    )
    .with_force(),
    CommandSpec::new(
        "tensor",
        "[NAME | LOCATION LAYOUT as TYPE [expect FILE.npy [atol X]]]",
        "Show a named tensor, or memory as a tensor; alone, drop that again",
        parse_tensor,
    )
    .with_completer(list_tensor_names),
];

/// A `None` expression selects the value of the last stop, or else the value that the cycle writes.
#[derive(Clone, Debug)]
pub enum InspectionCommand {
    Print {
        expressions: Vec<DebugExpression>,
        format: Option<PrintFormat>,
        with_fields: bool,
    },
    /// Adds the given display expression, or prints all displays if `None`.
    Display(Option<DisplayEntry>),
    /// Removes the display with the given name or expression text.
    Undisplay(String),
    Uses(Option<DebugExpression>),
    History(HistoryRequest),
    DefineTensor(DebugExpression, Box<TensorRequest>),
    DropTensor,
    ShowTensor(String),
}

#[derive(Clone, Debug, Default)]
pub struct HistoryRequest {
    expression: Option<DebugExpression>,
    /// The positions at which the expression is sampled. `None` samples at each write.
    sample_points: Option<SamplePoints>,
    export: Option<HistoryExport>,
}

#[derive(Clone, Debug)]
enum SamplePoints {
    Line(LineSpec),
    /// Samples at the start of each `#@clock` region with the given name.
    Region(String),
}

#[derive(Clone, Debug)]
struct HistoryExport {
    path: PathBuf,
    is_npy: bool,
    force: bool,
}

pub enum InspectionOutput {
    Values { values: Vec<(DisplayEntry, CommandResult<Evaluation>)>, with_fields: bool },
    Uses(ValueUses),
    History(Arc<ValueHistory>),
    HistorySaved { path: PathBuf, sample_count: usize },
    Tensor { id: TensorId, snapshot: Box<TensorSnapshot> },
    Empty,
}

impl InspectionOutput {
    pub fn to_lines(&self, console: &Console) -> Vec<String> {
        let view = console.session.view();
        match self {
            Self::Values { values, with_fields } => {
                let format_value =
                    |(entry, evaluation): &(DisplayEntry, CommandResult<Evaluation>)| match evaluation {
                        Ok(evaluation) => format::format_evaluation(
                            &entry.expression,
                            entry.name.as_deref(),
                            evaluation,
                            *with_fields,
                        ),
                        Err(error) => {
                            vec![escape_controls(&format!("{}: {error}", entry.expression)).into_owned()]
                        }
                    };
                values.iter().flat_map(format_value).collect()
            }
            Self::Uses(uses) => format::format_uses(uses, view.debuggee()),
            Self::History(history) => {
                [format::format_history_list(history, view), format::format_history_plot(history)].concat()
            }
            Self::HistorySaved { path, sample_count } => {
                let path = escape_controls(&path.display().to_string()).into_owned();
                vec![format!("wrote {} to {path}", format_count(*sample_count as u64, "sample"))]
            }
            Self::Tensor { id, snapshot } => console
                .create_tensor_catalog()
                .get_tensor(*id)
                .map_or(Vec::new(), |tensor| format::format_tensor(*id, tensor, snapshot)),
            Self::Empty => Vec::new(),
        }
    }
}

impl InspectionCommand {
    pub fn from_uses(location: Option<Location>) -> InspectionCommand {
        InspectionCommand::Uses(location.map(|location| DebugExpression::from_location(location, None)))
    }

    pub fn from_history(location: Location, value_type: Option<ValueType>) -> InspectionCommand {
        let expression = Some(DebugExpression::from_location(location, value_type));
        InspectionCommand::History(HistoryRequest { expression, ..HistoryRequest::default() })
    }

    pub fn execute(&self, console: &mut Console) -> CommandResult<InspectionOutput> {
        let view = console.session.view();
        match self {
            Self::Print { expressions, format, with_fields } => {
                print_values(console, expressions, *format, *with_fields)
            }
            Self::Display(None) => {
                // Errors are kept per display, so a display that fails after a reload does not hide the
                // others.
                let evaluate_display = |display: &DisplayEntry| {
                    (display.clone(), evaluate_in_console(console, &display.expression))
                };
                Ok(InspectionOutput::Values {
                    values: console.displays.iter().map(evaluate_display).collect(),
                    with_fields: false,
                })
            }
            Self::Display(Some(display)) => add_display(console, display),
            Self::Undisplay(text) => remove_display(console, text),
            Self::Uses(expression) => {
                let location =
                    expression.as_ref().map(|expression| expression.resolve_cell(view)).transpose()?;
                let (mut value, before) = read_target_value(view, location)?;
                value.value_type =
                    expression.as_ref().and_then(DebugExpression::default_type).unwrap_or(value.value_type);
                Ok(InspectionOutput::Uses(find_uses(&mut view.start_replay(), value, before)?))
            }
            Self::History(request) => record_history(view, request),
            Self::DefineTensor(expression, request) => {
                let locations = expression.resolve_locations(view)?;
                console.tensor = Some(Arc::new(define_tensor(view, &locations[0], request)?));
                show_tensor(console, TensorId::UserDefined)
            }
            Self::DropTensor => {
                console.tensor.take().ok_or(QueryError::NoUserTensor)?;
                Ok(InspectionOutput::Empty)
            }
            Self::ShowTensor(name) => {
                show_tensor(console, console.create_tensor_catalog().find_by_name(name)?)
            }
        }
    }
}

fn evaluate_in_console(console: &Console, expression: &DebugExpression) -> CommandResult<Evaluation> {
    let options = EvaluationOptions { may_replay: true, watched_access: console.session.watched_access() };
    evaluate_expression(console.session.view(), expression, options)
}

fn print_values(
    console: &Console,
    expressions: &[DebugExpression],
    output_format: Option<PrintFormat>,
    with_fields: bool,
) -> CommandResult<InspectionOutput> {
    let mut values = Vec::new();
    for expression in expressions {
        let mut evaluation = evaluate_in_console(console, expression)?;
        if let Some(output_format) = output_format {
            evaluation.apply_format(output_format);
        }
        if with_fields {
            format::require_fields(&evaluation)?;
        }
        values.push((DisplayEntry { expression: expression.clone(), name: None }, Ok(evaluation)));
    }
    Ok(InspectionOutput::Values { values, with_fields })
}

fn add_display(console: &mut Console, display: &DisplayEntry) -> CommandResult<InspectionOutput> {
    // A display is evaluated after every move, where `old` and `new` are not defined.
    let options = EvaluationOptions { may_replay: true, watched_access: None };
    let evaluation = evaluate_expression(console.session.view(), &display.expression, options)?;
    if evaluation.value_count() > MAX_DISPLAY_VALUES {
        return Err(QueryError::DisplayTooLong { limit: MAX_DISPLAY_VALUES }.into());
    }
    console.displays.retain(|other| !other.expression.is_equivalent_to(&display.expression));
    console.displays.push(display.clone());
    console.update_display_labels();
    Ok(InspectionOutput::Values { values: vec![(display.clone(), Ok(evaluation))], with_fields: false })
}

fn remove_display(console: &mut Console, text: &str) -> CommandResult<InspectionOutput> {
    let expression: Option<DebugExpression> = text.parse().ok();
    let is_selected = |display: &mut DisplayEntry| {
        display.name.as_deref() == Some(text)
            || expression.as_ref().is_some_and(|other| other.is_equivalent_to(&display.expression))
    };
    if console.displays.extract_if(.., is_selected).count() == 0 {
        return Err(QueryError::UnknownDisplay(text.to_owned()).into());
    }
    console.update_display_labels();
    Ok(InspectionOutput::Empty)
}

fn record_history(view: &RunView, request: &HistoryRequest) -> CommandResult<InspectionOutput> {
    let debuggee = view.debuggee();
    let expression = match &request.expression {
        Some(expression) => expression.clone(),
        None => {
            let (cell, lanes) = resolve_default_cell(view)?;
            DebugExpression::from_location(Location::from_cell(cell, lanes), None)
        }
    };
    let lines = match &request.sample_points {
        None => None,
        Some(SamplePoints::Line(spec)) => {
            Some(spec.resolve_line(debuggee, view.get_cursor_line())?.get_lines().to_vec())
        }
        Some(SamplePoints::Region(name)) => {
            let regions = debuggee.source.regions().iter().filter(|region| region.name == *name);
            let lines = regions.map(|region| *region.lines.start()).collect_vec();
            Some(
                Some(lines)
                    .filter(|lines| !lines.is_empty())
                    .ok_or_else(|| QueryError::UnknownRegion(name.clone()))?,
            )
        }
    };
    let history = match lines {
        None => record_writes(view, &expression)?,
        Some(lines) => {
            let statements = lines
                .iter()
                .map(|&line| debuggee.find_statement_at_line(line))
                .sorted()
                .dedup()
                .collect_vec();
            sample_at_statements(view, &expression, &statements)?
        }
    };
    let Some(HistoryExport { path, is_npy, force }) = &request.export else {
        return Ok(InspectionOutput::History(Arc::new(history)));
    };
    let contents = if *is_npy {
        format::encode_history_npy(&history)
    } else {
        format::format_history_csv(&history, debuggee).into_bytes()
    };
    write_output_file(path, contents, |_| *force)?;
    Ok(InspectionOutput::HistorySaved { path: path.clone(), sample_count: history.samples.len() })
}

fn show_tensor(console: &Console, id: TensorId) -> CommandResult<InspectionOutput> {
    if id == TensorId::Output {
        console.session.wait_for_outcome()?;
    }
    let snapshot = console.create_tensor_catalog().take_snapshot(id);
    Ok(snapshot.map_or(InspectionOutput::Empty, |snapshot| InspectionOutput::Tensor {
        id,
        snapshot: Box::new(snapshot),
    }))
}

/// The command lines that recreate the displays in another session.
pub fn list_restoring_commands(console: &Console) -> Vec<String> {
    let format_command = |display: &DisplayEntry| match &display.name {
        Some(name) => format!("display {} {name}", display.expression),
        None => format!("display {}", display.expression),
    };
    console.displays.iter().map(format_command).collect()
}

fn list_display_names(console: &Console, _: &[&str]) -> Vec<String> {
    console
        .displays
        .iter()
        .map(|display| display.name.clone().unwrap_or_else(|| display.expression.to_string()))
        .collect()
}

fn list_tensor_names(console: &Console, earlier_arguments: &[&str]) -> Vec<String> {
    let names = console.create_tensor_catalog().list_tensors().into_iter().map(|(_, name)| name.to_owned());
    names.filter(|_| earlier_arguments.is_empty()).collect()
}

type InspectionParseResult = Result<InspectionCommand, ArgumentError>;

/// Converts `error` to an `ArgumentError` whose span is relative to `arguments.text`.
pub fn locate_expression_error(arguments: &Arguments, error: ExpressionError) -> ArgumentError {
    let span =
        arguments.text.rfind(&error.text).map(|offset| offset + error.span.start..offset + error.span.end);
    ArgumentError::Invalid { message: error.to_string(), span }
}

/// Parses the expression at the start of `text`, a part of `arguments`, and returns the text after it.
pub fn parse_expression_prefix<'a>(
    arguments: &Arguments,
    text: &'a str,
) -> Result<(DebugExpression, &'a str), ArgumentError> {
    if text.trim().is_empty() {
        return Err(ArgumentError::Usage);
    }
    DebugExpression::parse_prefix(text).map_err(|error| locate_expression_error(arguments, error))
}

/// Parses all of `text`, a part of `arguments`, as an expression. `None` if it is blank.
pub fn parse_optional_expression(
    arguments: &Arguments,
    text: &str,
) -> Result<Option<DebugExpression>, ArgumentError> {
    let text = Some(text.trim()).filter(|text| !text.is_empty());
    text.map(str::parse).transpose().map_err(|error| locate_expression_error(arguments, error))
}

fn parse_print(arguments: &Arguments) -> InspectionParseResult {
    let parse_format = |letter: &str| {
        letter
            .parse()
            .map_err(|_| format!("unknown format `/{letter}`; the formats are /x, /t, /d, /u, /f and /c"))
    };
    let format = arguments.modifier.map(parse_format).transpose()?;
    let (text, with_fields) = match arguments.words[..] {
        [] => return Err(ArgumentError::Usage),
        [_, .., "fields"] => (arguments.text.trim_end_matches("fields"), true),
        _ => (arguments.text, false),
    };
    let expressions =
        DebugExpression::parse_list(text).map_err(|error| locate_expression_error(arguments, error))?;
    Ok(InspectionCommand::Print { expressions, format, with_fields })
}

fn parse_display(arguments: &Arguments) -> InspectionParseResult {
    if arguments.words.is_empty() {
        return Ok(InspectionCommand::Display(None));
    }
    let (expression, name) = match parse_expression_prefix(arguments, arguments.text)? {
        (expression, "") => (expression, None),
        (_, name) if name.contains(char::is_whitespace) || name.starts_with(',') => {
            return Err(ArgumentError::Usage);
        }
        // In a saved script, the `#` would start a comment.
        (_, name) if name.contains('#') => return Err("a name cannot have a `#`".into()),
        (expression, name) => (expression, Some(escape_controls(name).into_owned())),
    };
    Ok(InspectionCommand::Display(Some(DisplayEntry { expression, name })))
}

fn parse_undisplay(arguments: &Arguments) -> InspectionParseResult {
    if arguments.words.is_empty() {
        Err(ArgumentError::Usage)
    } else {
        Ok(InspectionCommand::Undisplay(arguments.text.to_owned()))
    }
}

fn parse_uses(arguments: &Arguments) -> InspectionParseResult {
    parse_optional_expression(arguments, arguments.text).map(InspectionCommand::Uses)
}

fn parse_history(arguments: &Arguments) -> InspectionParseResult {
    if arguments.words.is_empty() {
        return Ok(InspectionCommand::History(HistoryRequest::default()));
    }
    let (expression, mut rest) = parse_expression_prefix(arguments, arguments.text)?;
    let mut request = HistoryRequest { expression: Some(expression), ..HistoryRequest::default() };
    if let ("at", after_keyword) = split_first_word(rest) {
        let (target, after_target) = split_first_word(after_keyword);
        request.sample_points = Some(match target.parse() {
            Ok(spec) => SamplePoints::Line(spec),
            Err(_) if target.is_empty() => return Err(ArgumentError::Usage),
            Err(_) => SamplePoints::Region(target.to_owned()),
        });
        rest = after_target;
    }
    match split_first_word(rest) {
        ("", _) => {}
        ("save", file) if !file.is_empty() => {
            let path = parse_path(file);
            let has_extension = |expected: &str| {
                path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(expected))
            };
            if !has_extension("csv") && !has_extension("npy") {
                return Err(format!("the file must end in `.csv` or `.npy`, got `{file}`").into());
            }
            request.export =
                Some(HistoryExport { is_npy: has_extension("npy"), path, force: arguments.force });
        }
        _ => return Err(ArgumentError::Usage),
    }
    Ok(InspectionCommand::History(request))
}

fn parse_tensor(arguments: &Arguments) -> InspectionParseResult {
    let (location, rest) = match split_first_word(arguments.text) {
        ("", _) => return Ok(InspectionCommand::DropTensor),
        (name, "") if !name.starts_with('$') => return Ok(InspectionCommand::ShowTensor(name.to_owned())),
        parts => parts,
    };
    let (layout, rest) = rest.split_once(" as ").ok_or(ArgumentError::Usage)?;
    let (rest, atol) = rest.rsplit_once(" atol ").unwrap_or((rest, "0"));
    let (dtype, expected_path) = match rest.split_once(" expect ") {
        Some((dtype, file)) => (dtype, Some(parse_path(file.trim()))),
        None => (rest, None),
    };
    let atol = match parse_number(atol.trim())? {
        atol @ 0.0.. => atol,
        atol => return Err(format!("`atol` must be non-negative, got {atol}").into()),
    };
    let expression = parse_optional_expression(arguments, location)?.ok_or(ArgumentError::Usage)?;
    let request =
        TensorRequest { layout: layout.trim().parse()?, dtype: dtype.trim().parse()?, expected_path, atol };
    Ok(InspectionCommand::DefineTensor(expression, Box::new(request)))
}
