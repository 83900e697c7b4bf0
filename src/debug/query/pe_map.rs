//! Classifies all 4,096 PEs at the cursor. This module never replays.

use super::cell_view::list_accesses;
use super::map_class::{ClassMeaning, Legend, LegendEntry, MapClass, classify_values, filter_legend};
use super::probe::Probe;
use super::resolved_access::{ResolvedAccess, resolve_flags};
use super::target::get_first_cell;
use super::tensor_snapshot::TensorSnapshot;
use super::transfer::{Transfer, is_pe_transfer, list_transfers};
use super::value::Value;
use crate::debug::program::label::LocationLabel;
use crate::debug::replay::position::Position;
use crate::debug::replay::view::RunView;
use crate::isa::{
    Cell, Cycle, Destination, Direction, Instruction, Lanes, Level, Memory, Op, Output, Pe, PeSet, Set,
    Statement, StatementKind,
};
use crate::judge::MismatchPattern;
use crate::number::ValueType;
use itertools::Itertools;

/// Maximum number of statements before the cursor that are searched for a default location.
const MAX_LOOKBACK: usize = 200;
/// Maximum number of distinct values for which each value has a separate class and legend entry.
const MAX_DISTINCT_VALUES: usize = 5;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PeMapMode {
    /// The value of the given location. `None` selects the location that the cycle writes or reads.
    Value(Option<LocationLabel>),
    /// Classifies PEs by the flags of the most recently used mask register entry.
    Mask,
    Written,
    Transfer,
    /// Whether the outputs of the testcase match at the end of the run.
    Mismatch,
}

/// The data from which the classes of a map are derived.
#[derive(Clone, Debug, PartialEq)]
pub enum PeMapContent {
    /// One class per distinct word of the probe, for at most `MAX_DISTINCT_VALUES` words.
    DistinctValues,
    /// The first lane of the probe, on a scale. The value differs between the units of `varying_levels`.
    ValueScale {
        varying_levels: Vec<Level>,
    },
    Flags,
    Writes,
    Transfers,
    /// The output comparison. `pattern` is a property that the mismatched values share. Positional patterns
    /// are omitted, because the map shows the positions.
    Outputs {
        pattern: Option<Box<MismatchPattern>>,
    },
    /// There is no testcase, or the run has not ended.
    OutputsUnavailable,
}

pub struct PeMap<'a> {
    pub content: PeMapContent,
    /// The `MapClass` of each PE, indexed by PE index.
    pub classes: Vec<MapClass>,
    pub legend: Legend,
    /// The lowest hierarchy level whose units can have different `MapClass` values.
    pub level: Level,
    pub probe: Probe<'a>,
    pub transfers: Vec<Transfer>,
}

impl PeMap<'_> {
    pub fn find_pes(&self, class: MapClass) -> PeSet {
        PeSet::from_units(Level::Pe, Pe::iter_all().filter(|pe| self.classes[pe.index()] == class))
    }
}

/// Classifies every PE according to `mode`. `output` is the snapshot of the testcase's final output, or
/// `None` if unavailable.
pub fn build_pe_map<'a>(
    view: &'a RunView,
    mode: &PeMapMode,
    value_type: Option<ValueType>,
    output: Option<&TensorSnapshot>,
) -> PeMap<'a> {
    let probe = select_probe(view, mode, value_type);
    let probed_cell = probe.sample.cell;
    let is_selected = matches!(mode, PeMapMode::Value(Some(_))) || view.selection().is_some();
    let transfers = list_transfers(view, is_selected.then_some(probed_cell));
    let mut level = Level::Pe;
    let (content, (classes, legend)) = match mode {
        PeMapMode::Value(_) | PeMapMode::Mask if probed_cell.memory == Memory::Mask => {
            (PeMapContent::Flags, classify_flags(&probe))
        }
        PeMapMode::Value(_) | PeMapMode::Mask => {
            level = probed_cell.memory.owner();
            classify_words(&probe)
        }
        PeMapMode::Written => (PeMapContent::Writes, classify_writes(view, &transfers)),
        PeMapMode::Transfer => (PeMapContent::Transfers, classify_transfers(&transfers)),
        PeMapMode::Mismatch => {
            let first_output = view
                .debuggee()
                .testcase
                .as_ref()
                .and_then(|testcase| testcase.output().iter_elements().next());
            level = first_output.map_or(Level::Pe, |element| element.cell().memory.owner());
            match output {
                Some(output) => {
                    let pattern = output
                        .patterns
                        .iter()
                        .find(|pattern| !pattern.is_positional())
                        .cloned()
                        .map(Box::new);
                    (PeMapContent::Outputs { pattern }, classify_outputs(output))
                }
                None => (PeMapContent::OutputsUnavailable, classify_pes(&[], |_| MapClass::Blank)),
            }
        }
    };
    PeMap { content, classes, legend, level, probe, transfers }
}

fn select_probe<'a>(view: &'a RunView, mode: &PeMapMode, value_type: Option<ValueType>) -> Probe<'a> {
    let Position { statement, cycle, .. } = view.position();
    if let PeMapMode::Value(Some(LocationLabel { location, value_type: label_type, .. })) = mode {
        let (cell, lanes) = get_first_cell(view, location);
        return Probe::new(view, cell, lanes, label_type.or(value_type));
    }
    if *mode == PeMapMode::Mask {
        let entry = find_in_recent_instructions(view, find_mask_entry).unwrap_or(1);
        return Probe::with_lookahead(view, Cell::from_flags(view.focus(), entry, cycle), Lanes::ALL, None);
    }
    let primary_access =
        find_primary_access(view, *mode == PeMapMode::Transfer).filter(|_| view.selection().is_none());
    let Some((access, direction)) = primary_access else {
        let (cell, lanes) = find_recent_location(view);
        return Probe::with_lookahead(view, cell, lanes, value_type);
    };
    let mut probe = match direction {
        Direction::Read => Probe::new(view, access.cell, access.get_addressed_lanes(), value_type),
        Direction::Write => {
            Probe::with_lookahead(view, access.cell, access.get_addressed_lanes(), value_type)
        }
    };
    probe.computed_operand =
        access.find_region().filter(|region| view.debuggee().is_computed(region, statement));
    probe
}

/// The first write of the cycle, or else its first read. With `prefers_transfer`, the PE operand of a
/// transfer comes first.
fn find_primary_access(view: &RunView, prefers_transfer: bool) -> Option<(ResolvedAccess<'_>, Direction)> {
    let writes = list_accesses(view, Direction::Write)
        .into_iter()
        .filter(|write| write.cell.memory.is_stored_by_cycle());
    let reads = list_accesses(view, Direction::Read).into_iter();
    let accesses =
        writes.map(|write| (write, Direction::Write)).chain(reads.map(|read| (read, Direction::Read)));
    accesses.min_by_key(|&(access, direction)| {
        let memory = access.cell.memory;
        let is_transfer_operand =
            access.expression.is_some_and(is_pe_transfer) && memory.owner() == Level::Pe;
        (prefers_transfer && !is_transfer_operand, direction == Direction::Read, memory == Memory::Mask)
    })
}

/// Returns `view.selection()`, or else the most recently stored location, or else LM0 address 0.
fn find_recent_location(view: &RunView) -> (Cell, Lanes) {
    let find_last_store = |instruction: &Instruction| {
        let region = instruction.iter_destinations().find_map(Destination::as_region)?;
        let address = region.get_address(Cycle::LAST);
        Some((region.get_cell(view.focus(), address, 0), region.get_cell_lanes(address, Lanes::ALL)))
    };
    view.selection()
        .or_else(|| find_in_recent_instructions(view, find_last_store))
        .unwrap_or((Cell::new(Memory::Lm0, view.focus(), 0), Lanes::ALL))
}

/// The first `Some` result of `find`, searching at most `MAX_LOOKBACK` statements backward from the cursor.
fn find_in_recent_instructions<T>(view: &RunView, find: impl Fn(&Instruction) -> Option<T>) -> Option<T> {
    let statements = view.debuggee().program.statements().iter().take(view.position().statement + 1);
    statements.rev().take(MAX_LOOKBACK).filter_map(Statement::as_instruction).find_map(find)
}

fn find_mask_entry(instruction: &Instruction) -> Option<u8> {
    let mut entry = None;
    instruction.visit_accesses(|access| {
        if access.memory == Memory::Mask {
            entry.get_or_insert(access.addresses[0].0 as u8);
        }
    });
    entry
}

fn classify_pes(
    meanings: &[(MapClass, ClassMeaning)],
    classify: impl FnMut(Pe) -> MapClass,
) -> (Vec<MapClass>, Legend) {
    let classes: Vec<MapClass> = Pe::iter_all().map(classify).collect();
    let legend = filter_legend(&classes, meanings);
    (classes, legend)
}

fn classify_words(probe: &Probe) -> (PeMapContent, (Vec<MapClass>, Legend)) {
    let sample = probe.sample;
    let value_type = Value::fit_type(sample.value_type, sample.lanes);
    // A computed address can select the other word of a long word, so align each value with the sample.
    let align =
        |value: Value| value.lanes.extract_bits(value.word) << sample.lanes.to_bit_mask().trailing_zeros();
    let words: Vec<u64> = Pe::iter_all().map(|pe| align(probe.read_value(pe))).collect();
    let get_first_lane = |word| Value::iter_lane_bits(word, sample.lanes, value_type).next().unwrap_or(0);
    let mut distinct_words: Vec<u64> = words.iter().copied().unique().take(MAX_DISTINCT_VALUES + 1).collect();
    if distinct_words.len() > MAX_DISTINCT_VALUES {
        let numbers: Vec<f64> = words.iter().map(|&word| value_type.to_f64(get_first_lane(word))).collect();
        let is_varying = |&level: &Level| {
            Pe::iter_all().any(|pe| words[pe.index()] != words[pe.with_coordinate(level, 0).index()])
        };
        let varying_levels = Level::ALL.into_iter().filter(is_varying).collect();
        return (PeMapContent::ValueScale { varying_levels }, classify_values(&numbers));
    }
    // Sort in descending order, with zero last.
    distinct_words.sort_by(|&a, &b| {
        (a == 0).cmp(&(b == 0)).then(value_type.compare_lanes(get_first_lane(b), get_first_lane(a)))
    });
    let nonzero_count = distinct_words.iter().filter(|&&word| word != 0).count();
    let top_level = usize::from(MapClass::VALUE_LEVELS - 1);
    let classify = |word: u64| match distinct_words[..nonzero_count].iter().position(|&other| other == word) {
        None => MapClass::Blank,
        Some(_) if nonzero_count == 1 => MapClass::SINGLE_VALUE,
        Some(rank) => MapClass::Value((top_level - rank * top_level / (nonzero_count - 1)) as u8),
    };
    let to_entry = |&word: &u64| LegendEntry {
        class: classify(word),
        meaning: ClassMeaning::Value(Value { word, ..sample }),
    };
    let legend = distinct_words.iter().map(to_entry).collect();
    (PeMapContent::DistinctValues, (words.into_iter().map(classify).collect(), legend))
}

fn classify_flags(probe: &Probe) -> (Vec<MapClass>, Legend) {
    let meanings = [
        (MapClass::Flagged, ClassMeaning::AllFlags),
        (MapClass::Partial, ClassMeaning::SomeFlags),
        (MapClass::Blank, ClassMeaning::NoFlags),
    ];
    classify_pes(&meanings, |pe| match Lanes::from_nonzero_bits(probe.read_value(pe).word) {
        Lanes::ALL => MapClass::Flagged,
        Lanes::NONE => MapClass::Blank,
        _ => MapClass::Partial,
    })
}

fn classify_writes(view: &RunView, transfers: &[Transfer]) -> (Vec<MapClass>, Legend) {
    let Position { statement: index, cycle, .. } = view.position();
    let statement = view.debuggee().get_statement(index).filter(|_| view.cursor().can_advance);
    let instruction = statement.and_then(Statement::as_instruction).unwrap_or(const { &Instruction::EMPTY });
    let destinations: Vec<&Destination> =
        instruction.iter_destinations().filter(|destination| destination.get_memory().is_some()).collect();
    // The units that are written without a destination operand.
    let receivers: Vec<PeSet> = match statement.map(|statement| &statement.kind) {
        Some(StatementKind::Set(Set { target, .. })) => {
            vec![PeSet::from_units(target.memory.owner(), target.scope.iter_units(target.memory.owner()))]
        }
        _ if instruction.expressions.iter().any(|expression| matches!(expression.op, Op::MatrixWrite(_))) => {
            vec![PeSet::from_units(Level::Pe, Pe::iter_all())]
        }
        _ => {
            let endpoints = transfers.iter().map(|transfer| &transfer.endpoints[1]);
            endpoints
                .filter(|endpoint| endpoint.level < Level::Pe)
                .map(|endpoint| endpoint.units.clone())
                .collect()
        }
    };
    let meanings = [
        (MapClass::Written, ClassMeaning::Written),
        (MapClass::Partial, ClassMeaning::PartlyMasked),
        (MapClass::Masked, ClassMeaning::Masked),
        (MapClass::Blank, ClassMeaning::NotWritten),
    ];
    let mut replay = view.start_replay();
    classify_pes(&meanings, |pe| {
        let mut is_stored = false;
        let mut is_masked = false;
        for destination in &destinations {
            let flags = destination
                .mask
                .and_then(|mask| resolve_flags(&mut replay, index, mask, pe, cycle).ok())
                .unwrap_or(Lanes::ALL);
            for long_word_index in 0..2 {
                let (selected, stored) = match destination.output {
                    Output::Flags(_) => (Lanes::ALL, flags),
                    _ => (
                        destination.get_bus_lanes(long_word_index),
                        destination.get_stored_lanes(flags, long_word_index),
                    ),
                };
                is_stored |= !stored.is_empty();
                is_masked |= selected != stored;
            }
        }
        match (is_stored, is_masked) {
            (true, true) => MapClass::Partial,
            (false, true) => MapClass::Masked,
            _ if is_stored || receivers.iter().any(|units| units.contains(pe)) => MapClass::Written,
            _ => MapClass::Blank,
        }
    })
}

fn classify_transfers(transfers: &[Transfer]) -> (Vec<MapClass>, Legend) {
    let mut participants = [Vec::new(), Vec::new()];
    let mut word_endpoints = Vec::new();
    for Transfer { endpoints, word, .. } in transfers {
        for side in 0..2 {
            // Omit the higher-level endpoint if it covers the whole board: it would hide the lower one.
            let is_lowest_level = endpoints[side].level >= endpoints[1 - side].level;
            if is_lowest_level || endpoints[side].units.count() < Pe::COUNT {
                participants[side].push(&endpoints[side].units);
            }
            if let Some(word) =
                word.as_ref().filter(|word| is_lowest_level && word[side].units.count() < Pe::COUNT)
            {
                word_endpoints.push(&word[side].units);
            }
        }
    }
    let meanings = [
        (MapClass::Sends, ClassMeaning::Sends),
        (MapClass::Receives, ClassMeaning::Receives),
        (MapClass::SendsAndReceives, ClassMeaning::SendsAndReceives),
        (MapClass::FocusedWord, ClassMeaning::FocusedWord),
    ];
    let [senders, receivers] = &participants;
    classify_pes(&meanings, |pe| {
        let is_in = |sets: &[&PeSet]| sets.iter().any(|units| units.contains(pe));
        match (is_in(senders), is_in(receivers)) {
            _ if is_in(&word_endpoints) => MapClass::FocusedWord,
            (true, true) => MapClass::SendsAndReceives,
            (true, false) => MapClass::Sends,
            (false, true) => MapClass::Receives,
            (false, false) => MapClass::Blank,
        }
    })
}

fn classify_outputs(output: &TensorSnapshot) -> (Vec<MapClass>, Legend) {
    let meanings = [
        (MapClass::WORST_MISMATCH, ClassMeaning::Mismatch),
        (MapClass::WithinTolerance, ClassMeaning::WithinTolerance),
        (MapClass::Match, ClassMeaning::Match),
        (MapClass::Blank, ClassMeaning::NoOutput),
    ];
    classify_pes(&meanings, |pe| match output.get_pe_stats(pe) {
        Some(stats) if stats.mismatch_count > 0 => MapClass::WORST_MISMATCH,
        Some(stats) if stats.inexact_count > 0 => MapClass::WithinTolerance,
        Some(_) => MapClass::Match,
        None => MapClass::Blank,
    })
}
