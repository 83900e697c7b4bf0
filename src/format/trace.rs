//! The JSON lines of `vsmdb trace`.

use super::datapath::{format_bus_value, format_unit_notes};
use super::statement::{format_statement_line, format_unit_opcode};
use crate::debug::{BusValue, RunView, TracedCycle, UnitView, Value};
use crate::source::FileLine;
use serde::{Serialize, Serializer};
use std::borrow::Cow;
use std::io::{self, Write};

#[derive(Serialize)]
struct CycleRecord<'a> {
    t: u64,
    /// The source file name. Present only if the source has several files.
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
    line: u32,
    cycle: u32,
    pe: &'a str,
    code: &'a str,
    units: Vec<UnitRecord<'a>>,
}

#[derive(Serialize)]
struct UnitRecord<'a> {
    unit: &'static str,
    opcode: Cow<'a, str>,
    inputs: Vec<BusRecord<'a>>,
    output: Option<BusRecord<'a>>,
    flags: Option<u8>,
    writes: Vec<WriteRecord>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct BusRecord<'a> {
    place: &'a str,
    bus: [HexWord; 2],
    #[serde(rename = "type")]
    value_type: &'static str,
    value: Option<String>,
}

#[derive(Serialize)]
struct WriteRecord {
    place: String,
    old: HexWord,
    new: HexWord,
    value: String,
}

/// A long word as 16 hexadecimal digits.
struct HexWord(u64);

impl Serialize for HexWord {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let digits: [u8; 16] =
            std::array::from_fn(|index| b"0123456789abcdef"[(self.0 >> (60 - 4 * index)) as usize & 0xf]);
        serializer.serialize_str(str::from_utf8(&digits).expect("hexadecimal digits are ASCII"))
    }
}

/// Writes one line of JSON for each cycle.
pub struct TraceFormatter<'a> {
    view: &'a RunView,
    pe: String,
    /// A cache of the previous cycle's statement, as (statement index, code text).
    code: Option<(usize, String)>,
}

impl<'a> TraceFormatter<'a> {
    pub fn new(view: &'a RunView) -> TraceFormatter<'a> {
        TraceFormatter { view, pe: view.focus().to_string(), code: None }
    }

    pub fn write_cycle(&mut self, cycle: &TracedCycle, output: &mut impl Write) -> io::Result<()> {
        let (debuggee, position) = (self.view.debuggee(), cycle.position);
        self.code.take_if(|(statement, _)| *statement != position.statement);
        let (_, code) = self
            .code
            .get_or_insert_with(|| (position.statement, format_statement_line(debuggee, position.statement)));
        let FileLine { name: file, line } =
            debuggee.source.locate_line(debuggee.program.statements()[position.statement].line);
        let record = CycleRecord {
            t: position.to_time(&debuggee.program).0,
            file: (debuggee.source.parts().len() > 1).then_some(file),
            line,
            cycle: position.cycle.as_u32(),
            pe: &self.pe,
            code,
            units: cycle.units.iter().filter_map(create_unit_record).collect(),
        };
        serde_json::to_writer(&mut *output, &record)?;
        output.write_all(b"\n")
    }
}

fn create_unit_record(unit: &UnitView) -> Option<UnitRecord<'_>> {
    let create_write_record = |(old, new): &(Value, Value)| WriteRecord {
        place: new.format_location(),
        old: HexWord(old.word),
        new: HexWord(new.word),
        value: new.to_string(),
    };
    Some(UnitRecord {
        unit: unit.unit?.get_name(),
        opcode: format_unit_opcode(unit),
        inputs: unit.inputs.iter().map(create_bus_record).collect(),
        output: unit.output.as_ref().map(create_bus_record),
        flags: unit.flags.map(|flags| flags.0),
        writes: unit.stores.iter().flat_map(|store| &store.changes).map(create_write_record).collect(),
        notes: format_unit_notes(unit),
    })
}

fn create_bus_record(value: &BusValue) -> BusRecord<'_> {
    BusRecord {
        place: &value.name,
        bus: value.bus.map(HexWord),
        value_type: value.value_type.get_name(),
        value: value.is_valid.then(|| format_bus_value(value)),
    }
}
