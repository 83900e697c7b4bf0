//! Text for maps of the board: titles, legends and transfers.

use super::mismatch_pattern::format_mismatch_pattern;
use super::pe_set::format_pe_set;
use super::tensor::format_run_end;
use crate::debug::{
    ClassMeaning, EndpointStorage, Legend, MapClass, PeMap, PeMapContent, Probe, RunView, Transfer,
    TransferEndpoint, Value, ValueScale,
};
use crate::isa::{Cell, Lanes, Pe, Scope};
use crate::number::format_significant_digits;
use crate::source::format_list;

/// Returns the (class, label) pairs of `legend`. In a scale, only the last level has a non-empty label.
pub fn format_legend(legend: &Legend) -> Vec<(MapClass, String)> {
    legend.iter().map(|entry| (entry.class, format_class_meaning(entry.meaning))).collect()
}

fn format_class_meaning(meaning: ClassMeaning) -> String {
    let label = match meaning {
        ClassMeaning::ScaleEnd(scale) => return format_scale(scale),
        ClassMeaning::Value(value) => return value.to_string(),
        ClassMeaning::ScaleLevel => "",
        ClassMeaning::Zero => "0",
        ClassMeaning::NotFinite => "not finite",
        ClassMeaning::AllFlags => "on",
        ClassMeaning::SomeFlags => "partly on",
        ClassMeaning::NoFlags => "off",
        ClassMeaning::Written => "written",
        ClassMeaning::PartlyMasked => "partly masked",
        ClassMeaning::Masked => "masked off",
        ClassMeaning::NotWritten => "not written",
        ClassMeaning::Sends => "send",
        ClassMeaning::Receives => "receive",
        ClassMeaning::SendsAndReceives => "do both",
        ClassMeaning::FocusedWord => "the word in focus",
        ClassMeaning::Mismatch => "wrong",
        ClassMeaning::WithinTolerance => "within tolerance",
        ClassMeaning::Match => "right",
        ClassMeaning::NoOutput => "no output",
    };
    label.to_owned()
}

fn format_scale(scale: ValueScale) -> String {
    // An integer bound is not rounded, since it is often an address or a count.
    let format_bound = |bound: f64| {
        format_significant_digits(bound, if bound.fract() == 0.0 && bound.abs() < 1e9 { 9 } else { 3 })
    };
    let [min, max] = [scale.min, scale.max].map(format_bound);
    if min == max { min } else { format!("{min} to {max}") }
}

pub fn format_probe_name(probe: &Probe) -> String {
    let suffix = if probe.computed_operand.is_some() { " (each PE's own address)" } else { "" };
    probe.sample.format_location() + suffix
}

pub fn format_pe_map_title(view: &RunView, map: &PeMap) -> String {
    let sample = map.probe.sample;
    let value_type = Value::fit_type(sample.value_type, sample.lanes);
    let time = if map.probe.is_after_cycle { " after this cycle" } else { "" };
    let format_values = || format!("{} as {value_type}{time}", format_probe_name(&map.probe));
    match map.content {
        PeMapContent::ValueScale { .. } if Value::iter_lane_bits(0, sample.lanes, value_type).count() > 1 => {
            format_values() + ", by its first lane"
        }
        PeMapContent::DistinctValues | PeMapContent::ValueScale { .. } => format_values(),
        PeMapContent::Flags => format!("the flags of {}{time}", sample.format_location()),
        PeMapContent::Writes => "written in this cycle".to_owned(),
        PeMapContent::Transfers => "who sends and receives".to_owned(),
        PeMapContent::Outputs { .. } | PeMapContent::OutputsUnavailable => {
            format!("the outputs {}", format_run_end(view))
        }
    }
}

/// A supplementary note for `map`, or the reason why `map` is empty.
pub fn format_pe_map_note(view: &RunView, map: &PeMap) -> Option<String> {
    match &map.content {
        PeMapContent::ValueScale { varying_levels } => Some(format!(
            "the value depends on the {}",
            format_list(varying_levels.iter().map(|level| level.get_name()))
        )),
        PeMapContent::Transfers if map.transfers.is_empty() => {
            Some("this line has no L1BM, L2BM or MV transfer, and no `msl` or `msr`".to_owned())
        }
        PeMapContent::Outputs { pattern } => {
            Some(format_mismatch_pattern(pattern.as_ref()?, view.debuggee().testcase.as_ref()?.output()))
        }
        PeMapContent::OutputsUnavailable if view.debuggee().testcase.is_some() => {
            Some("the run has not ended yet".to_owned())
        }
        PeMapContent::OutputsUnavailable => Some("there is no testcase: -t gives one".to_owned()),
        _ => None,
    }
}

pub fn format_transfer(transfer: &Transfer) -> String {
    format!("{}: {}", transfer.opcode, format_route(&transfer.endpoints))
}

/// Formats the sender and the receiver of the word of `transfer` that involves the PE `focus`.
pub fn format_transfer_word(transfer: &Transfer, focus: Pe) -> String {
    let [sender, receiver] = &transfer.endpoints;
    match &transfer.word {
        Some(endpoints) => format_route(endpoints),
        None => format!("{} takes no part", Scope::from_unit(focus, sender.level.max(receiver.level))),
    }
}

fn format_route([sender, receiver]: &[TransferEndpoint; 2]) -> String {
    format!("{} → {}", format_endpoint(sender), format_endpoint(receiver))
}

fn format_endpoint(endpoint: &TransferEndpoint) -> String {
    let storage = match &endpoint.storage {
        EndpointStorage::Memory(memory) => memory.to_string(),
        &EndpointStorage::Word(memory, index) => {
            Cell::new(memory, Pe::default(), index).format_operand(Lanes::ALL)
        }
        EndpointStorage::Operand(text) => text.clone(),
    };
    format!("{storage} in {}", format_pe_set(&endpoint.units, endpoint.level))
}
