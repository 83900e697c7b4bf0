//! Converts a drawn frame to plain text.

use ratatui::buffer::{Buffer, Cell};
use unicode_width::UnicodeWidthStr;

/// The cells of `row` that start a character, each with its column. A wide character covers the next cell too.
pub fn iter_cells(buffer: &Buffer, row: u16) -> impl Iterator<Item = (u16, &Cell)> {
    let get_next_column = move |&column: &u16| {
        let next_column = column + buffer[(column, row)].symbol().width().max(1) as u16;
        (next_column < buffer.area.width).then_some(next_column)
    };
    std::iter::successors(Some(0), get_next_column).map(move |column| (column, &buffer[(column, row)]))
}

/// Converts each row of `buffer` to a string without trailing whitespace.
pub fn export_text(buffer: &Buffer) -> Vec<String> {
    let rows = (0..buffer.area.height).map(|row| iter_cells(buffer, row).map(|(_, cell)| cell.symbol()));
    rows.map(|symbols| symbols.collect::<String>().trim_end().to_owned()).collect()
}
