//! Runs two programs on one input, and names the changes that make their results differ.

use super::alignment::Alignment;
use super::cause::{Cause, ChangeLocation, RunDiff};
use super::change_locator::ChangeLocator;
use super::error::{DiffError, Version};
use super::evidence::{EvidenceRequest, collect_evidence};
use super::findings::RankedChange;
use super::outputs::{DifferingOutputs, have_equal_dumps};
use super::rewrite::promote_suspect;
use super::run::{RecordedRun, RunEnvironment, append_suffix};
use super::tracer::Tracer;
use crate::analysis::dataflow::{LiveOut, ObservableNumbers};
use crate::debug::replay::cancellation::CancellationToken;
use crate::isa::Program;
use crate::judge::Testcase;
use crate::sim::Board;
use crate::source::SourceText;
use itertools::Itertools;
use std::sync::{Arc, OnceLock};

/// Maximum number of outputs that a cause lists.
const MAX_LISTED_OUTPUTS: usize = 8;

/// The old or the new program. Hazards are the only errors that `program` may have.
pub struct ProgramVersion {
    pub source: Arc<SourceText>,
    pub program: Program,
}

/// The state that is compared after both runs.
#[derive(Clone)]
pub enum Observables {
    /// The output of a testcase, after its suffix program. `d get` lines are dropped, as the judge drops
    /// them.
    Testcase(Arc<Testcase>),
    /// The `d get` lines, and the final contents of these words.
    Memory(LiveOut),
}

pub struct RunComparison {
    pub(super) old: RecordedRun,
    pub(super) new: RecordedRun,
    /// The sources of the old and the new program.
    sources: [Arc<SourceText>; 2],
    /// The statement counts of the old and the new program, excluding the testcase's suffix program.
    pub(super) statement_counts: [usize; 2],
    testcase: Option<Arc<Testcase>>,
    pub(super) live_out: LiveOut,
    alignment: OnceLock<Alignment>,
    diff: RunDiff,
}

impl RunComparison {
    /// Runs both programs from `board`.
    pub fn new(
        [old, new]: [ProgramVersion; 2],
        board: &Board,
        observables: Observables,
        cancellation: &CancellationToken,
    ) -> Result<RunComparison, DiffError> {
        let (testcase, live_out) = match observables {
            Observables::Memory(live_out) => (None, live_out),
            Observables::Testcase(testcase) => {
                let cells = testcase
                    .output()
                    .iter_elements()
                    .map(|element| (element.cell(), element.get_half_words()));
                (Some(Arc::clone(&testcase)), LiveOut::from_cells(cells))
            }
        };
        let statement_counts = [&old, &new].map(|version| version.program.statements().len());
        let [old_program, new_program] =
            [old.program, new.program].map(|program| append_suffix(program, testcase.as_deref()));
        let suffix_len = testcase.as_ref().map_or(0, |testcase| testcase.suffix().statements().len());
        let environment =
            RunEnvironment { board, observes_dumps: testcase.is_none(), suffix_len, cancellation };
        let (old_run, new_run) = RecordedRun::record_both_runs(old_program, new_program, environment)?;
        let mut comparison = RunComparison {
            old: old_run,
            new: new_run,
            sources: [old.source, new.source],
            statement_counts,
            testcase,
            live_out,
            alignment: OnceLock::new(),
            diff: RunDiff::default(),
        };
        comparison.diff = comparison.compute_diff(environment)?;
        Ok(comparison)
    }

    pub fn diff(&self) -> &RunDiff {
        &self.diff
    }

    pub fn get_source(&self, version: Version) -> &SourceText {
        &self.sources[version as usize]
    }

    /// Returns the board state after the new program has run.
    pub fn final_board(&self) -> &Board {
        &self.new.final_board
    }

    pub fn testcase(&self) -> Option<&Testcase> {
        self.testcase.as_deref()
    }

    /// Returns the node alignment. It is computed lazily, because runs with equal results do not need it.
    pub(super) fn get_alignment(&self) -> &Alignment {
        self.alignment.get_or_init(|| Alignment::compute(&self.old, &self.new, &self.live_out))
    }

    fn compute_diff(&self, environment: RunEnvironment) -> Result<RunDiff, DiffError> {
        let (old, new) = (&self.old, &self.new);
        let mut differing = match &self.testcase {
            Some(testcase) => DifferingOutputs::from_testcase(old, new, testcase),
            None => DifferingOutputs::from_memory(old, new, &self.live_out),
        };
        if !have_equal_dumps(old, new) {
            differing.prepend_dumps(old, new, self.get_alignment());
        }
        let is_equal = differing.outputs.is_empty();
        Ok(RunDiff {
            is_equivalent: is_equal && self.prove_equivalence(),
            causes: if is_equal { Vec::new() } else { self.find_causes(&differing, environment)? },
            outputs: differing.outputs,
            mismatch_counts: differing.mismatch_counts,
        })
    }

    fn prove_equivalence(&self) -> bool {
        let [old, new] = [&self.old, &self.new].map(|run| {
            let numbers = ObservableNumbers::new(&run.program, &run.graph, &run.symbolic, &self.live_out);
            if self.testcase.is_some() { numbers.without_dumps() } else { numbers }
        });
        old.find_difference(&new).is_none()
    }

    fn find_causes(
        &self,
        differing: &DifferingOutputs,
        environment: RunEnvironment,
    ) -> Result<Vec<Cause>, DiffError> {
        let (old, new, alignment) = (&self.old, &self.new, self.get_alignment());
        let (cause_collector, replaced_nodes) =
            Tracer::new(old, new, alignment).trace_roots(&differing.roots);
        let sources = [Version::Old, Version::New].map(|version| self.get_source(version));
        let locator =
            ChangeLocator::new([old, new], sources, alignment, replaced_nodes, self.statement_counts[1]);
        let mut outputs_by_root = vec![Vec::new(); differing.roots.len()];
        for (output, root) in
            differing.root_indexes.iter().enumerate().filter_map(|(output, root)| Some((output, (*root)?)))
        {
            outputs_by_root[root].push(output);
        }
        let root_weights: Vec<usize> = outputs_by_root.iter().map(Vec::len).collect();

        // Merge changes with the same location: one `mask` statement can change many expressions.
        let mut located: Vec<(ChangeLocation, RankedChange)> = Vec::new();
        for entry in cause_collector.rank_changes(&root_weights, |change| locator.find_statement(change)) {
            let location = locator.locate_change(entry.change);
            let is_in_suffix = location.span.is_some() && location.statement >= self.statement_counts[1];
            let same_text = located.iter_mut().find(|(other, _)| {
                (other.line, other.span, other.old_span) == (location.line, location.span, location.old_span)
            });
            match same_text {
                Some((_, first)) => {
                    first.roots = first.roots.iter().merge(&entry.roots).copied().dedup().collect()
                }
                None if is_in_suffix => {}
                None => located.push((location, entry)),
            }
        }

        let output_type = self.testcase.as_ref().map(|testcase| testcase.output().dtype().to_value_type());
        let requests: Vec<Option<EvidenceRequest>> = (located.iter())
            .map(|(_, entry)| {
                EvidenceRequest::from_site(
                    entry.site,
                    [old, new],
                    |node| locator.find_old_node(node),
                    output_type,
                )
            })
            .collect();
        let evidence = collect_evidence(&requests, [old, new], environment)?;
        let causes = located.into_iter().zip(evidence).map(|((location, entry), evidence)| {
            let outputs = entry
                .roots
                .iter()
                .flat_map(|&root| outputs_by_root[root].iter().copied().take(MAX_LISTED_OUTPUTS));
            Cause {
                location,
                certainty: entry.certainty,
                evidence,
                suspect: None,
                output_count: entry.roots.iter().map(|&root| root_weights[root]).sum(),
                first_outputs: outputs.k_smallest(MAX_LISTED_OUTPUTS).collect(),
            }
        });
        let mut causes = causes.collect();
        if let Some(testcase) = &self.testcase {
            promote_suspect(
                &mut causes,
                [old, new],
                alignment,
                testcase,
                &self.live_out,
                self.statement_counts[1],
            );
        }
        Ok(causes)
    }
}
