//! Replays both programs to get the old and the new value at the site of each cause.

use super::cause::{Evidence, EvidenceSubject};
use super::error::{DiffError, Version};
use super::findings::Site;
use super::operand::DiffOperand;
use super::probe::{DiffProbe, ProbeTarget};
use super::run::{Piece, RecordedRun, RunEnvironment, Runner};
use crate::analysis::dataflow::{NodeId, WordRange};
use crate::debug::query::value::Value;
use crate::isa::{Cell, Cycle, Lanes, Level, Pe, PeSet, Program, Scope};
use crate::number::ValueType;
use crate::sim::{Board, StepPreview};
use itertools::Itertools;

/// Maximum number of long words of a shared memory range that are searched for a difference.
const MAX_SHARED_WORDS: u32 = 4096;

/// The probes that read the evidence for one cause.
pub(super) struct EvidenceRequest {
    subject: EvidenceSubject,
    cycle: Cycle,
    /// The probes for the old and the new program, in that order.
    probes: [DiffProbe; 2],
    value_type: Option<ValueType>,
}

impl EvidenceRequest {
    /// Builds the request for `site`. `find_old_node` maps a new node to its old counterpart. `output_type`
    /// is the element type of the testcase's output.
    pub fn from_site(
        site: Site,
        [old_run, run]: [&RecordedRun; 2],
        find_old_node: impl Fn(NodeId) -> Option<NodeId>,
        output_type: Option<ValueType>,
    ) -> Option<EvidenceRequest> {
        let find_written_type =
            |run: &RecordedRun, piece: Piece| run.find_result_type(run.find_definition(piece)?.node);
        match site {
            Site::Unknown => None,
            Site::Result { node, cycle, parts } => {
                let old_node = find_old_node(node)?;
                let (old_result, result) = (
                    old_run.measured.get_result_numbers(old_node, cycle),
                    run.measured.get_result_numbers(node, cycle),
                );
                let word = parts.words.iter().find(|&word| old_result.words[word] != result.words[word]);
                let probes = [
                    DiffProbe::from_result(old_run, old_node, cycle, word)?,
                    DiffProbe::from_result(run, node, cycle, word)?,
                ];
                let value_type = old_run.find_result_type(old_node).or(run.find_result_type(node));
                Some(EvidenceRequest { subject: EvidenceSubject::Result, cycle, probes, value_type })
            }
            Site::Stored { old, new } => {
                let probe_after = |run: &RecordedRun, piece: Piece| {
                    Some(DiffProbe::from_range(
                        run.get_statement_index(run.find_definition(piece)?.node) + 1,
                        piece.range,
                    ))
                };
                let (cycle, probes) =
                    (run.find_definition(new)?.cycle, [probe_after(old_run, old)?, probe_after(run, new)?]);
                let value_type = find_written_type(old_run, old).or(output_type);
                Some(EvidenceRequest { subject: EvidenceSubject::Stored, cycle, probes, value_type })
            }
            Site::Read { reader: None, old, new } => {
                let probes = [(old_run, old), (run, new)]
                    .map(|(run, piece)| DiffProbe::from_range(run.program.statements().len(), piece.range));
                let value_type = output_type.or(find_written_type(old_run, old));
                Some(EvidenceRequest {
                    subject: EvidenceSubject::Final,
                    cycle: Cycle::FIRST,
                    probes,
                    value_type,
                })
            }
            Site::Read { reader: Some(reader), old, new } => {
                let statement = run.get_statement(reader.node);
                let operand = run.find_operand(reader.node, reader.operand);
                let subject = EvidenceSubject::Read {
                    line: statement.line,
                    span: operand.map_or(statement.span, |info| info.span),
                };
                let old_probe =
                    DiffProbe::from_range(old_run.get_statement_index(reader.old_node), old.range);
                let probes =
                    [old_probe, DiffProbe::from_range(run.get_statement_index(reader.node), new.range)];
                let read_type = match reader.operand {
                    DiffOperand::Source(index) => run.find_source_type(reader.node, index),
                    _ => None,
                };
                let value_type = read_type.or(find_written_type(old_run, old)).or(output_type);
                Some(EvidenceRequest { subject, cycle: reader.cycle, probes, value_type })
            }
        }
    }

    fn compare_samples(&self, old: &[Value], new: &[Value]) -> Option<Evidence> {
        let get_bits = |value: &Value| value.lanes.extract_bits(value.word);
        let mut differences =
            old.iter().zip(new).filter(|(old, new)| get_bits(old) != get_bits(new)).peekable();
        let &(&old, &new) = differences.peek()?;
        let pes = PeSet::from_units(new.cell.memory.owner(), differences.map(|(_, new)| new.cell.pe));
        let [old, new] = assign_type([old, new], self.value_type);
        Some(Evidence { subject: self.subject, cycle: self.cycle, old, new, pes })
    }
}

/// Sets the type of both `values`. For a 64-bit type, widens them to long words if their lanes are equal.
pub(super) fn assign_type(values: [Value; 2], value_type: Option<ValueType>) -> [Value; 2] {
    let value_type = value_type.unwrap_or(ValueType::Hex);
    let is_long = value_type != ValueType::Hex
        && value_type.get_lane_bits() == 64
        && values[0].lanes == values[1].lanes;
    values.map(|value| Value { value_type, lanes: if is_long { Lanes::ALL } else { value.lanes }, ..value })
}

/// Returns the evidence for each of `requests`, by replaying both programs up to their last probe.
pub(super) fn collect_evidence(
    requests: &[Option<EvidenceRequest>],
    [old, new]: [&RecordedRun; 2],
    environment: RunEnvironment,
) -> Result<Vec<Option<Evidence>>, DiffError> {
    let take_samples = |version: Version, run: &RecordedRun| {
        let probes = requests
            .iter()
            .enumerate()
            .filter_map(|(index, request)| Some((index, request.as_ref()?.probes[version as usize])));
        let mut runner = Runner::new(version, &run.program, environment);
        let mut samples = vec![Vec::new(); requests.len()];
        for (index, probe) in probes.sorted_by_key(|(_, probe)| probe.statement) {
            let board = if probe.statement == run.program.statements().len() {
                &run.final_board
            } else {
                runner.run_until(probe.statement, None)?;
                &runner.board
            };
            samples[index] = read_probe_values(&probe, &run.program, board);
        }
        Ok::<_, DiffError>(samples)
    };
    let (old_samples, new_samples) =
        rayon::join(|| take_samples(Version::Old, old), || take_samples(Version::New, new));
    let samples = old_samples?.into_iter().zip(new_samples?);
    Ok(requests
        .iter()
        .zip(samples)
        .map(|(request, (old, new))| request.as_ref()?.compare_samples(&old, &new))
        .collect())
}

/// Reads the target of `probe` from `board`, in every unit that owns the target memory.
fn read_probe_values(probe: &DiffProbe, program: &Program, board: &Board) -> Vec<Value> {
    let make_value =
        |(cell, lanes): (Cell, Lanes), word| Value { cell, lanes, word, value_type: ValueType::Hex };
    if let ProbeTarget::Stored(range) = probe.target
        && range.is_shared()
    {
        let range = WordRange { len: range.len.min(MAX_SHARED_WORDS), ..range };
        let cells = range
            .iter_owners()
            .flat_map(|pe| range.to_range().map(move |word| Cell::new(range.memory, pe, word)));
        return cells.map(|cell| make_value((cell, Lanes::ALL), board.read_cell(cell))).collect();
    }
    let (mut values, mut preview) = (Vec::with_capacity(Pe::COUNT), StepPreview::default());
    for first_pe in Scope::BOARD.iter_units(Level::L1b) {
        let row = probe.read_row(program, board, first_pe, &mut preview);
        values.extend(
            row.into_iter()
                .enumerate()
                .map(|(id, word)| make_value(probe.locate_cell(first_pe.with_id(id)), word)),
        );
    }
    values
}
