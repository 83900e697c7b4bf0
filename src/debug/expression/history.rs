//! The values of an expression over the whole run.

use super::compiled_expression::{CompiledExpression, EvaluationState, LaneValues};
use super::compiler::{CompileContext, TypeOracle, compile_value};
use super::condition::InferenceSite;
use super::debug_expression::DebugExpression;
use super::error::ExpressionError;
use super::scalar::Scalar;
use super::symbol_table::{SymbolTable, WordReference};
use super::variant_cache::VariantCache;
use crate::debug::error::CommandResult;
use crate::debug::query::board_source::KnownBoard;
use crate::debug::query::cell_view::find_display_type;
use crate::debug::query::error::QueryError;
use crate::debug::query::l1b_replay::L1bReplay;
use crate::debug::query::resolved_access::{ResolvedAccess, resolve_cell_accesses};
use crate::debug::query::step_simulator::StepSimulator;
use crate::debug::query::type_inference::TypeInference;
use crate::debug::replay::position::Position;
use crate::debug::replay::view::RunView;
use crate::isa::{Cell, Direction, Lanes, Level, Pe, Statement};
use crate::number::ValueType;
use crate::sim::StepPreview;
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// Maximum number of lanes in a history. Each lane is a series in the plot and a column in the export.
const MAX_LANES: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub struct ValueHistory {
    /// The text of the expression.
    pub title: String,
    /// The word that the expression denotes, if it is one word.
    pub word: Option<(Cell, Lanes)>,
    /// The value at the start of the run. `None` if the history samples a line.
    pub initial: Option<LaneValues>,
    /// The sampled values, in ascending order of `position`.
    pub samples: Vec<ValueChange>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ValueChange {
    /// The cycle that writes the value, or the start of the sampled line.
    pub position: Position,
    /// The time of `position`, in cycles.
    pub time: u64,
    pub lanes: LaneValues,
}

/// One lane of a history, for a plot.
#[derive(Clone, Debug, PartialEq)]
pub struct Series {
    pub name: String,
    /// The time and the value of each finite sample.
    pub points: Vec<(f64, f64)>,
}

impl ValueHistory {
    pub fn lane_count(&self) -> usize {
        self.iter_plotted_samples().map(|(_, lanes)| lanes.len()).max().unwrap_or(0)
    }

    /// The time and the lanes of each sample. The initial value is included only for a single word that is
    /// nonzero, because zero means uninitialized.
    pub fn iter_plotted_samples(&self) -> impl Iterator<Item = (u64, &LaneValues)> {
        let initial = self
            .initial
            .iter()
            .filter(|lanes| self.word.is_some() && lanes.iter().flatten().any(|lane| lane.bits != 0));
        initial.map(|lanes| (0, lanes)).chain(self.samples.iter().map(|sample| (sample.time, &sample.lanes)))
    }

    pub fn to_series(&self) -> Vec<Series> {
        let lane_count = self.lane_count();
        let to_series = |lane: usize| {
            let get_point =
                |(time, lanes): (u64, &LaneValues)| Some((time as f64, Scalar::to_f64((*lanes.get(lane)?)?)));
            Series {
                name: if lane_count == 1 { self.title.clone() } else { format!("[{lane}]") },
                points: self
                    .iter_plotted_samples()
                    .filter_map(get_point)
                    .filter(|(_, value)| value.is_finite())
                    .collect(),
            }
        };
        (0..lane_count).map(to_series).collect()
    }
}

/// Samples `expression` before each of `statements`, which must be sorted, in the focused PE.
pub fn sample_at_statements(
    view: &RunView,
    expression: &DebugExpression,
    statements: &[usize],
) -> CommandResult<ValueHistory> {
    let mut replay = view.start_replay();
    let mut cache = VariantCache::default();
    let mut samples = Vec::new();
    let end = Position::from_statement_start(view.debuggee().runnable_end);
    for &statement in statements {
        if replay.clamp_to_reachable(statement)? < statement {
            break;
        }
        let board = replay.compute_board_before(statement)?;
        let mut inference = TypeInference::new(view).with_board(statement, board);
        let site = InferenceSite { view, board, statement, pe: view.focus() };
        // An untyped zero takes the final type of its word, so that all samples have the same lanes.
        let mut infer_type = |word: &WordReference| {
            site.infer_type(&mut inference, word).or_else(|| {
                let (cell, lanes) = word.locate_cell(board, view.focus());
                let is_zero = lanes.extract_bits(board.read_cell(cell)) == 0;
                is_zero
                    .then(|| TypeInference::new_static_only(view).infer_written_type(cell, lanes, end))
                    .flatten()
            })
        };
        let compiled =
            cache.get_or_compile(&mut infer_type, |oracle| compile_at_cursor(view, expression, oracle))?;
        let lanes =
            evaluate_sample(compiled, EvaluationState { board, pe: view.focus(), watched: [0; 2] }, None)?;
        samples.push(create_sample(view, Position::from_statement_start(statement), lanes));
    }
    let word = expression.resolve_cell(view).ok();
    Ok(ValueHistory { title: expression.to_string(), word, initial: None, samples })
}

/// Samples `expression` in the focused PE after each cycle that writes one of its words. Addresses that
/// depend on a base register or on T are those at the cursor.
pub fn record_writes(view: &RunView, expression: &DebugExpression) -> CommandResult<ValueHistory> {
    let debuggee = view.debuggee();
    let state = EvaluationState { board: &view.cursor().before_step, pe: view.focus(), watched: [0; 2] };
    let locate = |word: &WordReference| word.locate_cell(state.board, state.pe);
    let words = expression.list_words(view)?.iter().map(locate).unique().collect_vec();
    if words.is_empty() {
        return Err(QueryError::HistoryWithoutLocation(expression.to_string()).into());
    }
    let writes = collect_writes(view, &words)?;

    // An untyped word, such as the initial zero, takes the type of its first typed write.
    let mut inference = TypeInference::new_static_only(view);
    let mut types: FxHashMap<(Cell, Lanes), ValueType> = FxHashMap::default();
    for write in writes.iter().rev() {
        types.extend(write.value_type.map(|value_type| (write.word, value_type)));
    }
    for &(cell, lanes) in &words {
        types.extend(
            inference
                .infer_written_type(cell, lanes, Position::default())
                .map(|value_type| ((cell, lanes), value_type)),
        );
    }
    let mut cells: FxHashMap<Cell, u64> =
        words.iter().map(|&(cell, _)| (cell, debuggee.initial_board.read_cell(cell))).collect();
    let mut cache = VariantCache::default();
    let mut evaluate = |types: &FxHashMap<(Cell, Lanes), ValueType>, cells: &FxHashMap<Cell, u64>| {
        let mut infer_type = |word: &WordReference| {
            let (cell, lanes) = locate(word);
            find_display_type(view, cell)
                .or_else(|| debuggee.find_declared_type(cell))
                .or(types.get(&(cell, lanes)).copied())
        };
        evaluate_sample(
            cache.get_or_compile(&mut infer_type, |oracle| compile_at_cursor(view, expression, oracle))?,
            state,
            Some(cells),
        )
    };

    let initial = evaluate(&types, &cells)?;
    let mut samples: Vec<ValueChange> = Vec::new();
    for cycle_writes in writes.chunk_by(|a, b| a.position == b.position) {
        for write in cycle_writes {
            cells.insert(write.word.0, write.stored_word);
            types.extend(write.value_type.map(|value_type| (write.word, value_type)));
        }
        samples.push(create_sample(view, cycle_writes[0].position, evaluate(&types, &cells)?));
    }
    let word = words.first().copied().filter(|_| words.len() == 1 && expression.is_location());
    Ok(ValueHistory { title: expression.to_string(), word, initial: Some(initial), samples })
}

/// The first PE of the L1B that contains all `words`. `None` if no single L1B does.
fn find_common_l1b(words: &[(Cell, Lanes)]) -> Option<Pe> {
    let get_l1b = |(cell, _): &(Cell, Lanes)| {
        (cell.memory.owner() >= Level::L1b).then(|| cell.pe.get_first_in_unit(Level::L1b))
    };
    words.iter().map(get_l1b).all_equal_value().ok().flatten()
}

/// A write to one of the words of an expression.
struct WordWrite {
    position: Position,
    word: (Cell, Lanes),
    /// The whole long word after the write.
    stored_word: u64,
    value_type: Option<ValueType>,
}

/// The writes to `words` in execution order. An operand without a stride stores to its address in all four
/// cycles; a cycle that repeats the value of the previous one does not count as another write.
fn collect_writes(view: &RunView, words: &[(Cell, Lanes)]) -> CommandResult<Vec<WordWrite>> {
    let debuggee = view.debuggee();
    let mut replay = L1bReplay::new(view.start_replay(), find_common_l1b(words));
    let static_replay = view.start_replay().to_static_only();
    let mut candidates: Vec<(usize, usize)> = Vec::new();
    for (word_index, &(cell, _)) in words.iter().enumerate() {
        if cell.memory.is_forwarding() {
            let writes_register = |statement: &Statement| {
                statement.as_instruction().is_some_and(|instruction| instruction.writes_register(cell.memory))
            };
            let statements =
                debuggee.program.statements()[..debuggee.runnable_end].iter().positions(writes_register);
            candidates.extend(statements.map(|statement| (statement, word_index)));
        } else {
            let statements = debuggee.write_index.iter_candidates(cell, debuggee.runnable_end);
            candidates.extend(statements.map(|statement| (statement, word_index)));
        }
    }
    candidates.sort_unstable();
    candidates.dedup();

    let mut preview = StepPreview::default();
    let mut word_writes = Vec::new();
    for statement_candidates in candidates.chunk_by(|a, b| a.0 == b.0) {
        let statement = statement_candidates[0].0;
        if !replay.is_reachable(statement)? {
            break;
        }
        view.cancellation().check_cancelled()?;
        let board = replay.compute_board_before(statement)?;
        let mut source = KnownBoard { debuggee, board };
        // Each cell is resolved in full, so that a write to its other word is applied too.
        let mut writes: Vec<ResolvedAccess> = Vec::new();
        for cell in statement_candidates.iter().map(|&(_, word_index)| words[word_index].0).dedup() {
            writes.extend(resolve_cell_accesses(&mut source, statement, Direction::Write, cell, Lanes::ALL)?);
        }
        let Some(first_write) = writes.iter().find(|write| !write.lanes.is_empty()) else { continue };
        let simulator = StepSimulator::new(
            &debuggee.program,
            statement,
            board,
            first_write.cell.pe,
            &mut preview,
            &writes,
        );
        let mut inference = TypeInference::from_replay(&static_replay).with_board(statement, board);
        let first_index = word_writes.len();
        for &(_, word_index) in statement_candidates {
            let word @ (cell, lanes) = words[word_index];
            let mut previous_bits = None;
            for write in writes.iter().filter(|write| write.cell == cell && write.lanes.overlaps(lanes)) {
                let stored_word = simulator.read_after_cycle(cell, write.cycle);
                if previous_bits.replace(lanes.extract_bits(stored_word))
                    != Some(lanes.extract_bits(stored_word))
                {
                    let value_type = inference.infer_access_type(statement, Direction::Write, write);
                    word_writes.push(WordWrite {
                        position: Position::from_statement(statement, write.cycle),
                        word,
                        stored_word,
                        value_type,
                    });
                }
            }
        }
        word_writes[first_index..].sort_by_key(|write| write.position);
    }
    Ok(word_writes)
}

fn compile_at_cursor(
    view: &RunView,
    expression: &DebugExpression,
    infer_type: &mut TypeOracle,
) -> Result<CompiledExpression, ExpressionError> {
    let context =
        CompileContext { symbols: SymbolTable::new(view), cycle: view.position().cycle, watched_word: None };
    compile_value(expression, context, infer_type, None)
}

/// Evaluates `compiled`. If `cells` is `Some`, memory is read from `cells` instead of `state.board`.
fn evaluate_sample(
    compiled: &CompiledExpression,
    state: EvaluationState,
    cells: Option<&FxHashMap<Cell, u64>>,
) -> CommandResult<LaneValues> {
    if compiled.results.len() > MAX_LANES {
        return Err(QueryError::HistoryTooWide { limit: MAX_LANES }.into());
    }
    Ok(match cells {
        Some(cells) => compiled.evaluate_with(state, |cell| cells.get(&cell).copied())?,
        None => compiled.evaluate(state)?,
    })
}

fn create_sample(view: &RunView, position: Position, lanes: LaneValues) -> ValueChange {
    ValueChange { position, time: position.to_time(&view.debuggee().program).0, lanes }
}
