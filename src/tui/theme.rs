//! The semantic styles that all screens share. The colors are mid-luminance entries of the 256-color palette,
//! which are legible on light and dark backgrounds. Each is paired with a symbol for `NO_COLOR`.

use crate::source::Severity;
use ratatui::style::{Color, Style};

pub const DIM_COLOR: Color = Color::Indexed(244);

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().fg(DIM_COLOR);
/// The style of the vertical separators between columns.
pub const RULE: Style = DIM.dim();
/// The style of the focused pane and of key names.
pub const ACCENT: Style = make_foreground(68);
pub const SELECTED: Style = Style::new().reversed();

pub const READ: Style = make_foreground(31);
pub const WRITTEN: Style = make_foreground(29);
pub const IN_FLIGHT: Style = make_foreground(136);
pub const ERROR: Style = make_foreground(167);
pub const HAZARD: Style = make_foreground(166);
pub const SUCCESS: Style = WRITTEN;
pub const TOLERATED: Style = make_foreground(71);
/// The style of masks and flags.
pub const MASK: Style = make_foreground(133);
pub const BREAKPOINT: Style = ERROR;
pub const CLOCK: Style = MASK;

/// Styles from the minimum to the maximum value: purple, blue, green, gold, with increasing luminance.
pub const VALUE_SCALE: [Style; 8] = [
    make_foreground(54),
    make_foreground(61),
    make_foreground(25),
    make_foreground(31),
    make_foreground(36),
    make_foreground(71),
    make_foreground(142),
    make_foreground(178),
];
/// Styles from the smallest to the largest error.
pub const ERROR_SCALE: [Style; 3] = [make_foreground(179), make_foreground(173), ERROR];

const fn make_foreground(palette_index: u8) -> Style {
    Style::new().fg(Color::Indexed(palette_index))
}

pub const fn get_severity_mark(severity: Severity) -> (&'static str, Style) {
    match severity {
        Severity::Error => ("✗", ERROR),
        Severity::Warning => ("!", IN_FLIGHT),
        Severity::Note => ("·", DIM),
    }
}

/// Returns the style of a row's label; `None` if neither `is_cursor` nor `is_selected` is true.
pub const fn get_row_style(is_cursor: bool, is_selected: bool) -> Option<Style> {
    match (is_cursor, is_selected) {
        (true, true) => Some(ACCENT.reversed().bold()),
        (true, false) => Some(ACCENT.bold()),
        (false, true) => Some(SELECTED),
        (false, false) => None,
    }
}

/// The style of a row or column heading.
pub const fn get_heading_style(is_current: bool) -> Style {
    if is_current { ACCENT.bold() } else { DIM }
}
