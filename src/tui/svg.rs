//! Converts a drawn frame to SVG. Box-drawing, block and Braille characters become shapes, because fonts leave
//! gaps between them or lack them.

use super::text::QUADRANTS;
use super::text_export::iter_cells;
use ratatui::buffer::{Buffer, Cell};
use ratatui::style::{Color, Modifier};
use unicode_width::UnicodeWidthStr;

/// The prefix of every exported file. `screenshot` uses it to recognize a file that is safe to overwrite.
pub const HEADER: &str = "<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"vsmdb\"";

const CELL_WIDTH: f32 = 9.0;
const CELL_HEIGHT: f32 = 18.0;
const MARGIN: f32 = 12.0;
const BACKGROUND: &str = "#16181d";
const FOREGROUND: &str = "#d8dce3";

/// Box-drawing characters as (thin forms, thick form, stroke directions). The directions `l`, `r`, `u` and
/// `d` are left, right, up and down.
const BOX_STROKES: [(&str, &str, &str); 11] = [
    ("─", "━", "lr"),
    ("│", "┃", "ud"),
    ("╭┌", "┏", "rd"),
    ("╮┐", "┓", "ld"),
    ("╰└", "┗", "ru"),
    ("╯┘", "┛", "lu"),
    ("├", "┣", "udr"),
    ("┤", "┫", "udl"),
    ("┬", "┳", "lrd"),
    ("┴", "┻", "lru"),
    ("┼", "╋", "lrud"),
];

/// The column and row of each dot of a Braille character, in the order of its bits.
const BRAILLE_DOTS: [(u8, u8); 8] = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3)];

/// A rectangle within a cell: x, y, width and height.
type Rectangle = [f32; 4];

enum GlyphShape {
    Solid(Vec<Rectangle>),
    /// A fill of the whole cell, with the given opacity.
    Shade(f32),
}

pub fn export_svg(buffer: &Buffer) -> String {
    let (width, height) = (get_column_x(buffer.area.width) + MARGIN, get_row_y(buffer.area.height) + MARGIN);
    let mut svg = format!(
        "{HEADER} width=\"{width}\" height=\"{height}\" viewBox=\"0 0 {width} {height}\" font-size=\"15\" \
         font-family=\"'DejaVu Sans Mono', Menlo, Consolas, monospace\">\n\
         <style>path {{ shape-rendering: crispEdges }}</style>\n\
         <rect width=\"100%\" height=\"100%\" rx=\"8\" fill=\"{BACKGROUND}\"/>\n"
    );
    for row in 0..buffer.area.height {
        let cells: Vec<_> = iter_cells(buffer, row).collect();
        for run in cells.chunk_by(|(_, left), (_, right)| left.style() == right.style()) {
            svg += &format_run(run, get_row_y(row));
        }
    }
    svg + "</svg>\n"
}

fn get_column_x(column: u16) -> f32 {
    MARGIN + f32::from(column) * CELL_WIDTH
}

fn get_row_y(row: u16) -> f32 {
    MARGIN + f32::from(row) * CELL_HEIGHT
}

/// Converts `color` from the xterm gray ramp or color cube to `#rrggbb`. Returns `default` for other colors.
fn format_color(color: Color, default: &str) -> String {
    match color {
        Color::Indexed(gray @ 232..) => format!("#{0:02x}{0:02x}{0:02x}", 8 + 10 * (gray - 232)),
        Color::Indexed(index @ 16..) => {
            let [red, green, blue] =
                [36, 6, 1].map(|weight| [0, 95, 135, 175, 215, 255][usize::from((index - 16) / weight % 6)]);
            format!("#{red:02x}{green:02x}{blue:02x}")
        }
        _ => default.to_owned(),
    }
}

/// Formats `run`, adjacent (column, cell) pairs of one style, as SVG at the vertical coordinate `y`.
fn format_run(run: &[(u16, &Cell)], y: f32) -> String {
    let join_symbols =
        |cells: &[(u16, &Cell)]| cells.iter().map(|(_, cell)| cell.symbol()).collect::<String>();
    let (first_column, Cell { fg, bg, modifier, .. }) = run[0];
    let (mut foreground, mut background) = (format_color(*fg, FOREGROUND), format_color(*bg, BACKGROUND));
    if modifier.contains(Modifier::REVERSED) {
        std::mem::swap(&mut foreground, &mut background);
    }
    let mut svg = String::new();
    if background != BACKGROUND {
        let width = join_symbols(run).width() as f32 * CELL_WIDTH;
        let outline = format_rectangle([get_column_x(first_column), y, width, CELL_HEIGHT]);
        svg += &format!("<path d=\"{outline}\" fill=\"{background}\"/>\n");
    }
    let is_text = |cell: &Cell| cell.symbol() != " " && find_shape(cell.symbol()).is_none();
    let mut outlines = String::new();
    for word in run
        .chunk_by(|(_, left), (_, right)| left.symbol() == right.symbol() || is_text(left) && is_text(right))
    {
        let (x, symbol) = (get_column_x(word[0].0), word[0].1.symbol());
        match find_shape(symbol) {
            Some(GlyphShape::Solid(rectangles)) => {
                outlines.extend(
                    rectangles.into_iter().map(|rectangle| repeat_rectangle(rectangle, x, y, word.len())),
                );
            }
            Some(GlyphShape::Shade(opacity)) => {
                let outline = format_rectangle([x, y, word.len() as f32 * CELL_WIDTH, CELL_HEIGHT]);
                svg += &format!("<path d=\"{outline}\" fill=\"{foreground}\" opacity=\"{opacity}\"/>\n");
            }
            None if symbol == " " => {}
            None => svg += &format_word(x, y, &join_symbols(word), &foreground, *modifier),
        }
    }
    if !outlines.is_empty() {
        let opacity = if modifier.contains(Modifier::DIM) { " opacity=\"0.4\"" } else { "" };
        svg += &format!("<path d=\"{outlines}\" fill=\"{foreground}\"{opacity}/>\n");
    }
    svg
}

/// Formats `text` as an SVG element with an explicit position and length, so that columns align in any font.
fn format_word(x: f32, y: f32, text: &str, color: &str, modifier: Modifier) -> String {
    let escaped_text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    format!(
        "<text x=\"{x}\" y=\"{}\" textLength=\"{}\" fill=\"{color}\"{}{}>{}</text>\n",
        y + CELL_HEIGHT - 4.0,
        text.width() as f32 * CELL_WIDTH,
        if modifier.contains(Modifier::BOLD) { " font-weight=\"bold\"" } else { "" },
        if modifier.contains(Modifier::UNDERLINED) { " text-decoration=\"underline\"" } else { "" },
        // XML forbids these two code points.
        escaped_text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}"),
    )
}

fn format_rectangle([x, y, width, height]: Rectangle) -> String {
    format!("M{x} {y}h{width}v{height}h-{width}z")
}

/// Returns the path data of a rectangle repeated in `cell_count` cells, starting at (`x`, `y`). Rectangles of
/// the full cell width are merged.
fn repeat_rectangle([dx, dy, width, height]: Rectangle, x: f32, y: f32, cell_count: usize) -> String {
    if width == CELL_WIDTH {
        return format_rectangle([x, y + dy, cell_count as f32 * CELL_WIDTH, height]);
    }
    (0..cell_count)
        .map(|index| format_rectangle([x + index as f32 * CELL_WIDTH + dx, y + dy, width, height]))
        .collect()
}

/// Returns the vector shape of `symbol`, or `None` if `symbol` is drawn as text.
fn find_shape(symbol: &str) -> Option<GlyphShape> {
    let character = symbol.parse::<char>().ok()?;
    // The position of `character` in `series`, counted from 1.
    let find_level =
        |series: &str| series.chars().position(|other| other == character).map(|index| index as f32 + 1.0);
    if let Some(quarters) = find_level("░▒▓") {
        return Some(GlyphShape::Shade(quarters / 4.0));
    }
    let rectangles = if let Some(eighths) = find_level("▁▂▃▄▅▆▇█") {
        vec![[0.0, CELL_HEIGHT * (1.0 - eighths / 8.0), CELL_WIDTH, CELL_HEIGHT * eighths / 8.0]]
    } else if let Some(eighths) = find_level("▏▎▍▌▋▊▉") {
        vec![[0.0, 0.0, CELL_WIDTH * eighths / 8.0, CELL_HEIGHT]]
    } else if let Some(filled @ 1..) = QUADRANTS.iter().position(|&other| other == symbol) {
        let (width, height) = (CELL_WIDTH / 2.0, CELL_HEIGHT / 2.0);
        let quadrants = (0..4u8).filter(|quadrant| filled >> quadrant & 1 == 1);
        quadrants
            .map(|index| [f32::from(index % 2) * width, f32::from(index / 2) * height, width, height])
            .collect()
    } else if ('\u{2800}'..='\u{28ff}').contains(&character) {
        let pitch = CELL_WIDTH / 2.0;
        let dots = BRAILLE_DOTS.iter().enumerate().filter(|(bit, _)| u32::from(character) >> bit & 1 == 1);
        dots.map(|(_, &(column, row))| {
            [f32::from(column) * pitch + 1.0, f32::from(row) * pitch + 1.0, 2.5, 2.5]
        })
        .collect()
    } else {
        find_box_rectangles(character)?
    };
    Some(GlyphShape::Solid(rectangles))
}

/// Returns the rectangles for the strokes of `character`; `None` unless it is a box-drawing character.
fn find_box_rectangles(character: char) -> Option<Vec<Rectangle>> {
    let (thin, _, arms) =
        BOX_STROKES.iter().find(|(thin, thick, _)| thin.contains(character) || thick.contains(character))?;
    let thickness = if thin.contains(character) { 1.0 } else { 2.0 };
    let (center_x, center_y) = ((CELL_WIDTH / 2.0).floor(), CELL_HEIGHT / 2.0);
    let get_extent = |first_arm: char, second_arm: char, center: f32, cell_length: f32| {
        let start = if arms.contains(first_arm) { 0.0 } else { center };
        let end = if arms.contains(second_arm) { cell_length } else { center + thickness };
        (start, end - start)
    };
    let (left, width) = get_extent('l', 'r', center_x, CELL_WIDTH);
    let (top, height) = get_extent('u', 'd', center_y, CELL_HEIGHT);
    let strokes = [[left, center_y, width, thickness], [center_x, top, thickness, height]];
    Some(strokes.into_iter().filter(|&[_, _, width, height]| width.max(height) > thickness).collect())
}
