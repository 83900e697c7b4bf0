//! The text of `d get`, byte for byte as the official emulator prints it.

use super::state::BoardState;
use crate::isa::{Cell, Cycle, DebugTarget, DumpType, Get, Lanes, Level, MatrixPort, Memory, Pe, Scope};
use crate::number::{Format, Precision, decode_block_element, write_printf_g};
use std::convert::Infallible;
use std::fmt::Write as _;
use std::io::{self, Write};

pub fn write_dump(state: &BoardState, get: &Get, out: &mut (impl Write + ?Sized)) -> io::Result<()> {
    let suffix = format!(" #{get}\n");
    let mut line = String::new();
    visit_entries(state, get, |entry| {
        line.clear();
        line.extend(["DEBUG-", entry, &suffix]);
        out.write_all(line.as_bytes())
    })
}

pub fn list_dump_entries(state: &BoardState, get: &Get) -> Vec<String> {
    let mut entries = Vec::new();
    let Ok(()) = visit_entries::<Infallible>(state, get, |entry| {
        entries.push(entry.to_owned());
        Ok(())
    });
    entries
}

/// Calls `visit` with each entry of `get`: the location and the values of one line of the dump.
fn visit_entries<E>(
    state: &BoardState,
    get: &Get,
    mut visit: impl FnMut(&str) -> Result<(), E>,
) -> Result<(), E> {
    let DebugTarget { memory, scope, .. } = get.target;
    let (name, owner) = match memory {
        Memory::Grf0 => ("GREG0", Level::Pe),
        Memory::Grf1 => ("GREG1", Level::Pe),
        Memory::T => ("TREG", Level::Pe),
        Memory::Mask => ("OMR", Level::Pe),
        Memory::MatrixX => ("MRx", Level::Mab),
        Memory::MatrixY => ("MRy", Level::Mab),
        Memory::Pdm => ("PIU", Level::Group),
        _ => (memory.name(), memory.owner()),
    };
    // Only the mask register has a line for each cycle, and the cycle is then the outer loop.
    let cycles = &Cycle::ALL[..if memory == Memory::Mask { 4 } else { 1 }];
    let mut line = String::new();
    for pe in scope.iter_units(owner) {
        let prefix = format!("{name}({},", Scope::from_unit(pe, owner));
        for &cycle in cycles {
            for unit in 0..get.count {
                line.clear();
                _ = write!(line, "{prefix}{}):", get.target.get_label_address(unit));
                format_unit(state, get, pe, unit, cycle, &mut line);
                visit(&line)?;
            }
        }
    }
    Ok(())
}

/// Appends to `line` the values of access index `unit`, which is less than `get.count`.
fn format_unit(state: &BoardState, get: &Get, pe: Pe, unit: u32, cycle: Cycle, line: &mut String) {
    let memory = get.target.memory;
    let address = get.target.get_label_address(unit) as usize;
    let cells = match (memory, get.dump_type) {
        (Memory::Mask, _) => {
            let cell = Cell::from_flags(pe, (address % 32) as u8, cycle);
            _ = write!(line, "Mask{{{}}}", Lanes::from_nonzero_bits(state.read_cell(cell)).0);
            return;
        }
        (Memory::MatrixX | Memory::MatrixY, Some(DumpType { precision, .. })) => {
            let row = MatrixPort::get_physical_row(precision, address) as u32;
            iter_mab_cells(Cell::new(memory, pe, row)).map(|cell| (cell, Lanes::ALL)).collect()
        }
        _ => get.target.get_cells(pe, unit),
    };
    let (open, close) = if cells.len() > 1 { ("{", "}") } else { ("", "") };
    for (index, &(cell, lanes)) in cells.iter().enumerate() {
        line.push_str(if index == 0 { open } else { ", " });
        match get.dump_type {
            Some(dump_type) => format_typed(state, dump_type, cell, lanes, line),
            // The emulator prints the float of a pair's second long word in upper case.
            None => format_untyped(state.read_cell(cell), index == 1, line),
        }
    }
    line.push_str(close);
}

fn format_typed(state: &BoardState, dump_type: DumpType, cell: Cell, lanes: Lanes, line: &mut String) {
    let DumpType { precision, block } = dump_type;
    let long_word = state.read_cell(cell);
    let elements = (0..precision.get_lane_count())
        .map(|index| Lanes::from_element(precision.get_bit_width(), index))
        .filter(|&element| lanes.overlaps(element))
        .map(|element| element.extract_bits(long_word));
    let common_exponent = (block && precision == Precision::Half).then(|| find_common_exponent(state, cell));
    for (index, bits) in elements.clone().enumerate() {
        line.push_str(if index == 0 { "(" } else { ", " });
        let value = match precision.try_get_float_format() {
            Some(format) if !block => format.to_f64(bits),
            _ => decode_block_element(precision, bits, common_exponent),
        };
        write_printf_g(value, line);
    }
    for (index, bits) in elements.enumerate() {
        line.push_str(if index == 0 { ") (" } else { ", " });
        _ = write!(line, "0x{bits:0digit_count$x}", digit_count = precision.get_bit_width() as usize / 4);
    }
    line.push(')');
}

/// Returns the common exponent field of the block of halves that contains `cell`, which is needed to decode
/// extended elements.
fn find_common_exponent(state: &BoardState, cell: Cell) -> u32 {
    let long_words = iter_mab_cells(cell).map(|cell| state.read_cell(cell));
    let exponents = long_words
        .flat_map(|long_word| [0, 16, 32, 48].map(|shift| Format::HALF.extract_exponent(long_word >> shift)));
    exponents.fold(0, u32::max)
}

/// Yields the cells with the memory and index of `cell` in the four PEs of its MAB.
fn iter_mab_cells(cell: Cell) -> impl Iterator<Item = Cell> {
    (0..4).map(move |pe| Cell::new(cell.memory, cell.pe.with_coordinate(Level::Pe, pe), cell.index))
}

fn format_untyped(long_word: u64, is_upper_case: bool, line: &mut String) {
    line.push_str("(f:");
    let start = line.len();
    write_printf_g(Format::DOUBLE.to_f64(long_word), line);
    if is_upper_case {
        line[start..].make_ascii_uppercase();
    }
    let [a, b, c, d] = [48, 32, 16, 0].map(|shift| (long_word >> shift) as u16);
    _ = write!(line, ", i:{{{{0x{a:X},0x{b:X}}},{{0x{c:X},0x{d:X}}}}}, v:0x{long_word:X})");
}
