//! Text for the datapath of a cycle.

use crate::debug::{
    BusOrigin, BusValue, CycleSummary, Debuggee, MemoryRange, UnitNote, UnitView, UpTransferRole, Value,
};
use crate::isa::{Direction, Mv, PePair, UnitSelector};
use itertools::Itertools;

/// Formats the `used_lanes` of `value` as its `value_type`.
pub fn format_bus_value(value: &BusValue) -> String {
    let format_long_word =
        |index: usize| Value::format_lanes(value.bus[index], value.used_lanes[index], value.value_type);
    match value.used_lanes.map(|lanes| lanes.is_empty()) {
        [true, true] => String::new(),
        [false, true] => format_long_word(0),
        [true, false] => format_long_word(1),
        [false, false] => format!("{}, {}", format_long_word(0), format_long_word(1)),
    }
}

/// The origin of `value`, and its written type if the unit reads it as a different type.
pub fn format_bus_note(value: &BusValue, debuggee: &Debuggee) -> Option<String> {
    let origin = value.origin.as_ref().map(|origin| format_bus_origin(origin, debuggee));
    let written_as = value.written_as.map(|value_type| {
        format!("written as {value_type} {}", Value::format_lanes(value.bus[0], value.lanes[0], value_type))
    });
    origin.into_iter().chain(written_as).reduce(|origin, written_as| format!("{origin}; {written_as}"))
}

fn format_bus_origin(origin: &BusOrigin, debuggee: &Debuggee) -> String {
    let format_line =
        |statement: usize| debuggee.source.format_line(debuggee.program.statements()[statement].line);
    match *origin {
        BusOrigin::Forwarded { statement, cycle } => {
            format!("forwarded from line {}, cycle {cycle}", format_line(statement))
        }
        BusOrigin::IdleUnit { producer: Some(statement) } => {
            format!("no value: its unit was idle in line {}", format_line(statement))
        }
        BusOrigin::IdleUnit { producer: None } => "no value: its unit has not worked yet".to_owned(),
        BusOrigin::ComputedAddress { address, base, t_offset, last_shifted_pe } => {
            let terms = [
                Some(format!("address {address}")),
                base.map(|base| format!("base {base}")),
                t_offset.map(|offset| format!("T {offset}")),
                last_shifted_pe.map(|last| format!("one element in PEs 0 to {last}")),
            ];
            terms.into_iter().flatten().join(" + ")
        }
        BusOrigin::NeverWritten => "never written".to_owned(),
        BusOrigin::Named(ref name) => name.clone(),
        BusOrigin::Sent { statement } => format!("sent in line {}", format_line(statement)),
        BusOrigin::Flushed { mask, flags } => format!("zero-flushed by {mask}, flags {:04b}", flags.0),
    }
}

/// Formats `summary` as `input → output`; only the output if there is no single input or both are equal.
pub fn format_cycle_summary(summary: &CycleSummary) -> String {
    let output = format_bus_value(&summary.output);
    match summary.input.as_ref().map(format_bus_value) {
        Some(input) if input != output => format!("{input} → {output}"),
        _ => output,
    }
}

pub fn format_unit_notes(unit: &UnitView) -> Vec<String> {
    unit.notes.iter().flat_map(format_unit_note).collect()
}

fn format_unit_note(note: &UnitNote) -> Vec<String> {
    vec![match note {
        UnitNote::MvTransfer(mv) => {
            return vec![
                format!("from {}", format_mv_endpoint(mv, Direction::Read)),
                format!("to   {}", format_mv_endpoint(mv, Direction::Write)),
                format!(
                    "the emulator does it at once; the chip needs {} cycles or more",
                    mv.get_min_cycles()
                ),
            ];
        }
        UnitNote::Changes { first, remaining_count } => {
            let changes = first.iter().map(|(old, new)| {
                format!("{} {}: {old} → {new}", new.format_location(), new.cell.get_scope())
            });
            return changes
                .chain((*remaining_count > 0).then(|| format!("and {remaining_count} more long words here")))
                .collect();
        }
        UnitNote::Dump(entries) => return entries.clone(),
        UnitNote::InvalidGet(error) => error.to_string(),
        UnitNote::NopStep { index, count } => format!("step {} of {count}", index + 1),
        UnitNote::MatrixProduct { register, rows, .. } => {
            let rows = if rows.len() == 1 {
                format!("row {}", rows.start)
            } else {
                format!("rows {} to {}", rows.start, rows.end - 1)
            };
            format!("{rows} of {} times the first source of all four PEs", register.to_memory())
        }
        UnitNote::NotMultiplying(PePair::Upper) => "this PE does not multiply: only p0 and p1 do".to_owned(),
        UnitNote::NotMultiplying(PePair::Lower) => "this PE does not multiply: only p2 and p3 do".to_owned(),
        UnitNote::InexactProduct => "hbfe product: the last bit may differ from the emulator's".to_owned(),
        UnitNote::MatrixColumnRead { register, column } => {
            format!("column {column} of {}", register.to_memory())
        }
        UnitNote::MatrixRowWrite { register, row } => format!("to row {row} of {}", register.to_memory()),
        UnitNote::Rotation { sender } => format!("the result is the source of p{}", sender.get_peid() % 4),
        UnitNote::UpTransfer { role, is_turnaround_only } => {
            let role = match role {
                UpTransferRole::Sends => "this PE sends".to_owned(),
                UpTransferRole::DoesNotSend { sender_mab } => {
                    format!("this PE does not send: MAB {sender_mab} does")
                }
                UpTransferRole::Reduced { mabs } => {
                    format!("reduced over MABs {} to {}", mabs.start, mabs.end - 1)
                }
            };
            if *is_turnaround_only { role + ", to $lbi only" } else { role }
        }
        UnitNote::MemoryTransfer(ranges) => ranges.iter().map(format_memory_range).join(" → "),
    }]
}

fn format_mv_endpoint(mv: &Mv, direction: Direction) -> String {
    let (endpoint, operand) = mv.get_endpoint(direction);
    let units = match (endpoint.group, endpoint.l2b) {
        (UnitSelector::Named, UnitSelector::Named) => format!("n{}c{}", operand.group, operand.l2b),
        (UnitSelector::Named, _) => format!("n{}", operand.group),
        (UnitSelector::Each, UnitSelector::Named) => format!("c{} of each group", operand.l2b),
        (UnitSelector::Each, UnitSelector::Each) => "all L2Bs".to_owned(),
        (UnitSelector::InTurn, _) => "the groups in turn".to_owned(),
        _ => "each group".to_owned(),
    };
    let start = operand.address;
    let addresses = if operand.indirect {
        format!("at DAR entry {start}")
    } else {
        format!("{start}..{}", start.0 + endpoint.get_extent(mv.size))
    };
    format!("{} {addresses} of {units}", endpoint.memory)
}

fn format_memory_range(range: &MemoryRange) -> String {
    let MemoryRange { memory, addresses, l1bs } = range;
    let Some(addresses) = addresses else { return memory.to_string() };
    let mut text = format!("{memory} {}..{}", addresses.start, addresses.end);
    if *l1bs != u8::MAX {
        let names = (0..u8::BITS).filter(|l1b| l1bs >> l1b & 1 == 1).map(|l1b| format!("b{l1b}"));
        text += &format!(" of {}", names.format(" "));
    }
    text
}
