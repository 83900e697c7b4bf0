//! The commands that change the screens without changing the run.

use crate::console::commands::inspection::parse_optional_expression;
use crate::console::spec::{ArgumentError, Arguments, CommandSpec, parse_number, parse_path};
use crate::console::state::Console;
use crate::debug::{DebugExpression, LocationLabel, PeMapMode};
use crate::number::ValueType;
use crate::source::format_list;
use std::path::PathBuf;

/// Maximum column count and row count for `frame` and `screenshot`.
const MAX_SCREEN_SIZE: u16 = 1000;

#[rustfmt::skip]
pub static COMMANDS: &[CommandSpec<ViewCommand>] = &[
    CommandSpec::new("screen", "NAME [ZOOM]", "Show debug, timeline [all|steps|cycles], board [all|l1b|mab], tensors [map|grid|list], why or diff", parse_screen)
        .with_completer(|_, _| Screen::ALL.map(|screen| screen.get_name().to_lowercase()).to_vec()),
    CommandSpec::new("pane", "N LOCATION [as TYPE]", "Show any memory in the Nth pane", parse_pane),
    CommandSpec::new("type", "TYPE | auto", "Choose the type that the panes show", parse_type),
    CommandSpec::new("board", "LOCATION [as TYPE] | MODE", "Color the Board screen by a location, or by value, mask, written, transfer or wrong", parse_board),
    CommandSpec::new("find", "TEXT", "Search the source", parse_find),
    CommandSpec::new("speed", "N", "Play at N cycles a second", |arguments| parse_number(arguments.text).map(ViewCommand::Speed)),
    CommandSpec::new("frame", "[COLSxROWS]", "Print the screen as text", parse_frame),
    CommandSpec::new("screenshot", "FILE.svg [COLSxROWS]", "Save the screen as an image; `screenshot!` replaces any file", parse_screenshot)
        .with_force(),
    CommandSpec::new("edit", "", "Open the program in $EDITOR", |arguments| arguments.expect_none(ViewCommand::Edit)),
];

/// The lines that a view command prints.
pub struct ViewOutput(pub Vec<String>);

impl ViewOutput {
    pub fn to_lines(&self, _: &Console) -> Vec<String> {
        self.0.clone()
    }
}

#[derive(Clone, Debug)]
pub enum ViewCommand {
    Screen(Screen, Option<Zoom>),
    /// Shows the memory of the expression in the pane with the given zero-based index.
    Pane(usize, DebugExpression),
    /// Sets the display type. `None` uses the type inferred from each word's writer or from the testcase.
    Type(Option<ValueType>),
    Board(BoardMode),
    /// Shows the values of a location on the Board screen.
    BoardLocation(DebugExpression),
    Find(String),
    /// Sets the playback speed, in cycles per second.
    Speed(u32),
    Frame(Option<(u16, u16)>),
    Screenshot {
        path: PathBuf,
        size: Option<(u16, u16)>,
        force: bool,
    },
    Edit,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Screen {
    #[default]
    Debug,
    Timeline,
    Board,
    Tensors,
    Why,
    Diff,
}

impl Screen {
    pub const ALL: [Screen; 6] =
        [Screen::Debug, Screen::Timeline, Screen::Board, Screen::Tensors, Screen::Why, Screen::Diff];

    pub const fn get_name(self) -> &'static str {
        ["Debug", "Timeline", "Board", "Tensors", "Why", "Diff"][self as usize]
    }

    /// The names of the screen's zoom levels, in the order of [`Zoom::ALL`].
    pub const fn get_zoom_names(self) -> &'static [&'static str] {
        match self {
            Screen::Timeline => &["all", "steps", "cycles"],
            Screen::Board => &["all", "l1b", "mab"],
            Screen::Tensors => &["map", "grid", "list"],
            Screen::Debug | Screen::Why | Screen::Diff => &[],
        }
    }
}

/// The level of detail of a screen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zoom {
    Whole,
    Part,
    Detail,
}

impl Zoom {
    pub const ALL: [Zoom; 3] = [Zoom::Whole, Zoom::Part, Zoom::Detail];

    /// Returns the zoom level `change` levels from `self`, clamped to `Zoom::ALL`. A positive `change`
    /// increases detail.
    pub fn offset_by(self, change: i8) -> Zoom {
        Zoom::ALL[(self as usize).saturating_add_signed(change.into()).min(Zoom::Detail as usize)]
    }
}

/// The property by which the Board screen colors the PEs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BoardMode {
    /// The value at the given location. `None` selects the location that the cycle at the cursor accesses.
    Value(Option<LocationLabel>),
    /// Colors each PE by the flags of the mask register entry in use.
    Mask,
    Written,
    Transfer,
    Mismatch,
}

impl BoardMode {
    pub const ALL: [BoardMode; 5] = [
        BoardMode::Value(None),
        BoardMode::Mask,
        BoardMode::Written,
        BoardMode::Transfer,
        BoardMode::Mismatch,
    ];

    pub fn to_map_mode(&self) -> PeMapMode {
        match self {
            BoardMode::Value(label) => PeMapMode::Value(label.clone()),
            BoardMode::Mask => PeMapMode::Mask,
            BoardMode::Written => PeMapMode::Written,
            BoardMode::Transfer => PeMapMode::Transfer,
            BoardMode::Mismatch => PeMapMode::Mismatch,
        }
    }

    pub const fn get_name(&self) -> &'static str {
        match self {
            BoardMode::Value(_) => "value",
            BoardMode::Mask => "mask",
            BoardMode::Written => "written",
            BoardMode::Transfer => "transfer",
            BoardMode::Mismatch => "wrong",
        }
    }
}

type ViewParseResult = Result<ViewCommand, ArgumentError>;

fn parse_screen(arguments: &Arguments) -> ViewParseResult {
    let (name, zoom_name) = match arguments.words[..] {
        [name] => (name, None),
        [name, zoom_name] => (name, Some(zoom_name)),
        _ => return Err(ArgumentError::Usage),
    };
    let is_named = |screen: &Screen| {
        screen.get_name().eq_ignore_ascii_case(name) || name.parse() == Ok(*screen as usize + 1)
    };
    let names = Screen::ALL.map(|screen| screen.get_name().to_lowercase());
    let screen = Screen::ALL
        .into_iter()
        .find(is_named)
        .ok_or_else(|| format!("the screens are {}", format_list(names)))?;
    let Some(zoom_name) = zoom_name else { return Ok(ViewCommand::Screen(screen, None)) };
    match screen.get_zoom_names().iter().position(|name| name.eq_ignore_ascii_case(zoom_name)) {
        Some(index) => Ok(ViewCommand::Screen(screen, Some(Zoom::ALL[index]))),
        None if screen.get_zoom_names().is_empty() => {
            Err(format!("the {} screen has no zooms", screen.get_name()).into())
        }
        None => Err(format!(
            "the zooms of the {} screen are {}",
            screen.get_name(),
            format_list(screen.get_zoom_names())
        )
        .into()),
    }
}

fn parse_pane(arguments: &Arguments) -> ViewParseResult {
    let [number, ..] = &arguments.words[..] else { return Err(ArgumentError::Usage) };
    let index = parse_number::<usize>(number)?.checked_sub(1).ok_or(ArgumentError::Usage)?;
    let location = parse_optional_expression(arguments, &arguments.text[number.len()..])?;
    Ok(ViewCommand::Pane(index, location.ok_or(ArgumentError::Usage)?))
}

fn parse_type(arguments: &Arguments) -> ViewParseResult {
    match arguments.words[..] {
        ["auto"] => Ok(ViewCommand::Type(None)),
        [name] => Ok(ViewCommand::Type(Some(name.parse()?))),
        _ => Err(ArgumentError::Usage),
    }
}

fn parse_board(arguments: &Arguments) -> ViewParseResult {
    if let Some(mode) = BoardMode::ALL.into_iter().find(|mode| mode.get_name() == arguments.text) {
        return Ok(ViewCommand::Board(mode));
    }
    let location = parse_optional_expression(arguments, arguments.text)?;
    location.map(ViewCommand::BoardLocation).ok_or(ArgumentError::Usage)
}

fn parse_find(arguments: &Arguments) -> ViewParseResult {
    if arguments.text.is_empty() {
        Err(ArgumentError::Usage)
    } else {
        Ok(ViewCommand::Find(arguments.text.to_owned()))
    }
}

fn parse_frame(arguments: &Arguments) -> ViewParseResult {
    Ok(ViewCommand::Frame(if arguments.text.is_empty() { None } else { Some(parse_size(arguments.text)?) }))
}

fn parse_screenshot(arguments: &Arguments) -> ViewParseResult {
    let is_size = |word: &str| word.starts_with(|first: char| first.is_ascii_digit()) && !word.contains('.');
    let (path, size) = match arguments.text.rsplit_once(char::is_whitespace) {
        Some((path, last)) if is_size(last) => (parse_path(path.trim_end()), Some(parse_size(last)?)),
        _ => (arguments.parse_path()?, None),
    };
    Ok(ViewCommand::Screenshot { path, size, force: arguments.force })
}

fn parse_size(text: &str) -> Result<(u16, u16), ArgumentError> {
    let (columns, rows) = text.split_once(['x', '×']).ok_or(ArgumentError::Usage)?;
    let (columns, rows): (u32, u32) = (parse_number(columns)?, parse_number(rows)?);
    if columns.max(rows) > MAX_SCREEN_SIZE.into() || columns.min(rows) == 0 {
        return Err(format!("a screen has 1 to {MAX_SCREEN_SIZE} columns and rows").into());
    }
    Ok((columns as u16, rows as u16))
}
