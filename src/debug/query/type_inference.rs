//! Infers the type of a word. Memories hold only bits, so the type comes from a declaration, from the
//! expression that computed the word, or else from the expression that reads it.

use super::dependency::{DependencyKind, find_dependencies};
use super::last_write::{StatementWrite, find_static_write, find_static_write_if};
use super::resolved_access::{ResolvedAccess, resolve_cell_accesses, resolve_statement_accesses};
use super::value::Value;
use crate::debug::program::debuggee::Debuggee;
use crate::debug::replay::position::Position;
use crate::debug::replay::replayer::Replay;
use crate::debug::replay::view::RunView;
use crate::isa::{
    Cell, Direction, Expression, Lanes, Memory, OperandId, Output, Reduction, StatementKind, Unit,
};
use crate::number::ValueType;
use crate::sim::Board;
use rustc_hash::FxHashMap;

/// Maximum number of copies that are followed back to the expression that computed a value.
const MAX_COPY_DEPTH: usize = 24;
/// Maximum number of statements that are searched for a typed reader.
const MAX_READERS: usize = 32;
/// Maximum number of entries in `replayed_boards`.
const MAX_CACHED_BOARDS: usize = 32;
/// Maximum number of variable mask outcomes that are enumerated for one access.
const MAX_MASK_COMBINATIONS: usize = 6;

/// Infers value types. A write blocked by a variable mask does not determine the type, so inference needs the
/// mask flags of earlier statements. The flags are read from `known_board` or the initial board if no write
/// intervenes. Otherwise they are replayed, or assumed to be set if `replay` is `None`.
pub struct TypeInference<'a> {
    static_replay: Replay<'a>,
    /// A statement index and the board before that statement.
    known_board: Option<(usize, &'a Board)>,
    replay: Option<Replay<'a>>,
    replayed_boards: FxHashMap<usize, Board>,
    depends_on_pe: bool,
    /// If `Some`, overrides the mask flags: pairs of a statement index and whether its variable mask passes.
    assumed_masks: Option<Vec<(usize, bool)>>,
}

impl<'a> TypeInference<'a> {
    /// Creates an inference that replays the run when mask flags are needed.
    pub fn new(view: &'a RunView) -> TypeInference<'a> {
        TypeInference { replay: Some(view.start_replay()), ..TypeInference::new_static_only(view) }
    }

    /// Creates an inference for `view` that never replays, and is therefore fast enough for every frame.
    pub fn new_static_only(view: &'a RunView) -> TypeInference<'a> {
        TypeInference::from_replay(&view.start_replay())
            .with_board(view.position().statement, &view.cursor().before_step)
    }

    /// Creates an inference for the run of `replay` that uses static analysis only and leaves `replay` as is.
    pub fn from_replay(replay: &Replay<'a>) -> TypeInference<'a> {
        TypeInference {
            static_replay: replay.to_static_only(),
            known_board: None,
            replay: None,
            replayed_boards: FxHashMap::default(),
            depends_on_pe: false,
            assumed_masks: None,
        }
    }

    /// Sets `known_board` to `board`, which must be the state before `statement`.
    pub fn with_board(self, statement: usize, board: &'a Board) -> TypeInference<'a> {
        TypeInference { known_board: Some((statement, board)), ..self }
    }

    /// Whether any type inferred so far depends on PE-specific state.
    pub fn depends_on_pe(&self) -> bool {
        self.depends_on_pe
    }

    fn debuggee(&self) -> &'a Debuggee {
        self.static_replay.debuggee()
    }

    /// The type of `lanes` of `cell` before `before`: the declared type, or else the type that the writer
    /// produces, or else the type that a reader expects.
    pub fn infer_type(&mut self, cell: Cell, lanes: Lanes, before: Position) -> Option<ValueType> {
        self.find_declared_type(cell)
            .or_else(|| self.infer_written_type(cell, lanes, before))
            .or_else(|| self.infer_read_type(cell, lanes, before))
    }

    /// The type in which to show `word`. A zero is the same in every type, so its readers are not searched.
    pub fn infer_display_type(&mut self, cell: Cell, lanes: Lanes, word: u64, before: Position) -> ValueType {
        let bits = lanes.extract_bits(word);
        let inferred_type = match bits {
            0 => self.find_declared_type(cell).or_else(|| self.infer_written_type(cell, lanes, before)),
            _ => self.infer_type(cell, lanes, before),
        };
        inferred_type.unwrap_or(Value::infer_type_from_bits(bits))
    }

    /// The type of the value that `access` reads or stores. An untyped stored value, such as the result of
    /// `zero`, takes the type of its reader, or else the type of the overwritten value.
    pub fn infer_access_type(
        &mut self,
        statement: usize,
        direction: Direction,
        access: &ResolvedAccess<'a>,
    ) -> Option<ValueType> {
        let (cell, lanes) = (access.cell, access.get_addressed_lanes());
        if cell.memory == Memory::Mask {
            return Some(ValueType::Long);
        }
        if direction == Direction::Read {
            return self.infer_type(cell, lanes, Position::from_statement_start(statement));
        }
        self.infer_stored_type(statement, access)
            .or_else(|| self.infer_read_type(cell, lanes, Position::from_statement_start(statement + 1)))
            .or_else(|| self.infer_written_type(cell, lanes, Position::from_statement_start(statement)))
    }

    /// Calls `visit` with the result of `infer_access_type` for each outcome of the variable masks, starting
    /// with the outcomes in which the nearest writes pass. Returns false if there are more than
    /// `MAX_MASK_COMBINATIONS` outcomes.
    pub fn visit_possible_access_types(
        &mut self,
        statement: usize,
        direction: Direction,
        access: &ResolvedAccess<'a>,
        mut visit: impl FnMut(Option<ValueType>),
    ) -> bool {
        let mut is_complete = false;
        self.assumed_masks = Some(Vec::new());
        for _ in 0..MAX_MASK_COMBINATIONS {
            visit(self.infer_access_type(statement, direction, access));
            let assumptions = self.assumed_masks.get_or_insert_default();
            let Some(last_passing) = assumptions.iter().rposition(|&(_, passes)| passes) else {
                is_complete = true;
                break;
            };
            assumptions.truncate(last_passing + 1);
            assumptions[last_passing].1 = false;
        }
        self.assumed_masks = None;
        is_complete
    }

    /// The type in which to show `word`, which `write` has stored.
    pub fn infer_new_value_type(
        &mut self,
        statement: usize,
        write: &ResolvedAccess<'a>,
        word: u64,
    ) -> ValueType {
        let lanes = write.get_addressed_lanes();
        let bits = lanes.extract_bits(word);
        let mut inferred_type = self.infer_stored_type(statement, write);
        if inferred_type.is_none() && bits != 0 {
            inferred_type =
                self.infer_read_type(write.cell, lanes, Position::from_statement_start(statement + 1));
        }
        inferred_type.unwrap_or(Value::infer_type_from_bits(bits))
    }

    /// The declared type of the cell of `write`, or else the type of the value that `write` stores.
    fn infer_stored_type(&mut self, statement: usize, write: &ResolvedAccess<'a>) -> Option<ValueType> {
        self.find_declared_type(write.cell).or_else(|| {
            self.follow_copies(
                write.cell,
                write.get_addressed_lanes(),
                Position::from_statement_start(statement),
                Some((statement, *write)),
            )
        })
    }

    /// The result type of the expression that computed the value, or the type of the testcase's input.
    pub fn infer_written_type(&mut self, cell: Cell, lanes: Lanes, before: Position) -> Option<ValueType> {
        self.follow_copies(cell, lanes, before, None)
    }

    fn find_declared_type(&mut self, cell: Cell) -> Option<ValueType> {
        self.depends_on_pe |= self.debuggee().has_declared_types(cell.memory);
        self.debuggee().find_declared_type(cell)
    }

    /// Follows copies backward from `lanes` of `cell` to the typed write that produced the value, and returns
    /// its type. `known_write` is the last write of `cell`, if already known.
    fn follow_copies(
        &mut self,
        mut cell: Cell,
        mut lanes: Lanes,
        mut before: Position,
        mut known_write: Option<StatementWrite<'a>>,
    ) -> Option<ValueType> {
        if cell.memory.is_address_storage() {
            return Some(ValueType::Long);
        }
        let mut hint = None;
        for _ in 0..MAX_COPY_DEPTH {
            let Some((statement, write)) =
                known_write.take().or_else(|| self.find_stored_write(cell, lanes, before))
            else {
                return self.infer_initial_type(cell, before).or(hint);
            };
            before = Position::from_statement_start(statement);
            let signature = write.expression.map(Expression::get_result_signature);
            let result_type = match &self.debuggee().get_statement(statement)?.kind {
                // The payload of `d set` is only bits, so the cell keeps its type.
                StatementKind::Set(_) => continue,
                StatementKind::Mv(mv) => mv.reduction.and_then(Reduction::get_value_type),
                _ => signature.and_then(|signature| signature.value_type),
            };
            if result_type.is_some() {
                return result_type;
            }
            hint = signature.and_then(|signature| signature.type_hint).or(hint);
            self.depends_on_pe |=
                write.expression.is_none_or(|expression| expression.op.get_unit() != Unit::Alu);
            let sources = find_dependencies(
                &mut self.static_replay,
                statement,
                &write,
                write.get_addressed_lanes() & lanes,
            )
            .ok()?;
            let Some(source) = sources.iter().find(|source| source.role == DependencyKind::Operand) else {
                break;
            };
            cell = source.cell;
            lanes = source.lanes;
        }
        hint
    }

    /// The type of a cell that no statement writes directly: the type of its input data, or of the latest
    /// write to a computed address in its memory.
    fn infer_initial_type(&mut self, cell: Cell, before: Position) -> Option<ValueType> {
        let debuggee = self.debuggee();
        self.depends_on_pe |= debuggee.testcase.is_some();
        debuggee.find_input_type(cell).or_else(|| {
            let writer = debuggee.write_index.iter_indirect_writers(cell.memory, before.statement).next()?;
            let writes_memory = |expression: &&Expression| {
                expression
                    .destinations
                    .iter()
                    .any(|destination| destination.get_memory() == Some(cell.memory))
            };
            debuggee
                .get_statement(writer)?
                .iter_expressions()
                .find(writes_memory)?
                .get_result_signature()
                .value_type
        })
    }

    fn find_stored_write(
        &mut self,
        cell: Cell,
        lanes: Lanes,
        before: Position,
    ) -> Option<StatementWrite<'a>> {
        let replay = self.static_replay.to_static_only();
        find_static_write_if(&replay, cell, lanes, before, |statement, write| {
            self.is_stored(statement, write, lanes)
        })
    }

    /// Whether the mask of `write` enables any of `lanes`.
    fn is_stored(&mut self, statement: usize, write: &ResolvedAccess, lanes: Lanes) -> bool {
        let Some(destination) =
            write.find_destination().filter(|destination| !matches!(destination.output, Output::Flags(_)))
        else {
            return true;
        };
        let Some(mask) = destination.mask.filter(|mask| mask.is_variable()) else { return true };
        self.depends_on_pe = true;
        if let Some(assumptions) = &mut self.assumed_masks {
            if let Some(&(_, passes)) = assumptions.iter().find(|&&(index, _)| index == statement) {
                return passes;
            }
            assumptions.push((statement, true));
            return true;
        }
        let Some(flags) =
            self.read_flags(statement, Cell::from_flags(write.cell.pe, mask.entry, write.cycle))
        else {
            return true;
        };
        let stored = destination.get_stored_lanes(flags, write.long_word_index);
        // A word at an odd address is the high word of the bus and the low word of its cell.
        let shift = if write.lanes.overlaps(Lanes::HIGH_WORD) { 0 } else { 2 };
        Lanes(stored.0 >> shift).overlaps(lanes)
    }

    /// The flags that `cell` holds before `statement`, if they can be determined.
    fn read_flags(&mut self, statement: usize, cell: Cell) -> Option<Lanes> {
        let debuggee = self.debuggee();
        let find_last_writer = |end| debuggee.write_index.iter_direct_writers(cell, end).next();
        let last_writer = find_last_writer(statement);
        let mut boards = self.known_board.into_iter().chain([(0, &debuggee.initial_board)]);
        if let Some((_, board)) = boards.find(|&(index, _)| find_last_writer(index) == last_writer) {
            return Some(Lanes::from_nonzero_bits(board.read_cell(cell)));
        }
        if !self.replayed_boards.contains_key(&statement) {
            let board = self.replay.as_mut()?.compute_board_before(statement).ok()?.clone();
            if self.replayed_boards.len() == MAX_CACHED_BOARDS {
                self.replayed_boards.clear();
            }
            self.replayed_boards.insert(statement, board);
        }
        Some(Lanes::from_nonzero_bits(self.replayed_boards[&statement].read_cell(cell)))
    }

    /// The type in which an expression reads the value that `cell` holds before `before`.
    fn infer_read_type(&mut self, cell: Cell, lanes: Lanes, before: Position) -> Option<ValueType> {
        let mut budget = MAX_READERS;
        self.search_readers(cell, lanes, before, &mut budget)
    }

    /// Searches the readers after `before`, then the earlier readers. Decrements `budget` per statement.
    fn search_readers(
        &mut self,
        cell: Cell,
        lanes: Lanes,
        before: Position,
        budget: &mut usize,
    ) -> Option<ValueType> {
        let read_index = self.debuggee().read_index();
        let replay = self.static_replay.to_static_only();
        let find_writer = |position: Position| match cell.memory.is_forwarding() {
            true => replay.debuggee().find_producer(position.statement),
            false => find_static_write(&replay, cell, lanes, position).map(|(statement, _)| statement),
        };
        let writer = find_writer(before);
        let reads_same_value =
            |reader: &usize| find_writer(Position::from_statement_start(*reader)) == writer;
        let first_later = before.statement + usize::from(writer == Some(before.statement));
        let later = read_index.iter_later_readers(cell, first_later).take_while(reads_same_value);
        let earlier = read_index.iter_earlier_readers(cell, before.statement).take_while(reads_same_value);
        for reader in later.chain(earlier) {
            *budget = budget.checked_sub(1)?;
            let reads =
                resolve_cell_accesses(&mut self.static_replay, reader, Direction::Read, cell, lanes).ok()?;
            if let Some(value_type) =
                reads.first().and_then(|read| self.infer_reader_type(reader, read, budget))
            {
                return Some(value_type);
            }
        }
        None
    }

    /// The type in which the expression of `read` interprets the value. For a copy, the type in which the
    /// copy's destination is read.
    fn infer_reader_type(
        &mut self,
        statement: usize,
        read: &ResolvedAccess<'a>,
        budget: &mut usize,
    ) -> Option<ValueType> {
        let expression = read.expression?;
        let result = expression.get_result_signature();
        let source_type = match read.find_source_index() {
            Some(index) if expression.sources[index].get_memory() == Some(read.cell.memory) => {
                expression.get_source_signature(index).value_type
            }
            _ if read.operand == Some(OperandId::Operation) => None,
            // The read is of a mask entry or of a T entry for addressing, which implies no value type.
            _ => return None,
        };
        if source_type.is_some() || result.type_hint.is_some() || result.value_type.is_some() {
            return source_type.or(result.type_hint);
        }
        let writes =
            resolve_statement_accesses(&mut self.static_replay, statement, Direction::Write, read.cell.pe)
                .ok()?;
        let is_copy = |write: &&ResolvedAccess| {
            write.expression_index == read.expression_index
                && (write.cycle, write.long_word_index) == (read.cycle, 0)
                && write.cell.memory != Memory::Mask
        };
        let after = Position::from_statement_start(statement + 1);
        writes
            .iter()
            .filter(is_copy)
            .find_map(|write| self.search_readers(write.cell, write.get_addressed_lanes(), after, budget))
    }
}

/// Whether `written_as` and `read_as` are numeric types that differ in lane width or in being a float.
/// Signedness is ignored.
pub fn is_type_mismatch(written_as: ValueType, read_as: ValueType) -> bool {
    let get_class = |value_type: ValueType| (value_type.is_float(), value_type.get_lane_bits());
    let is_numeric =
        |value_type| !matches!(value_type, ValueType::Hex | ValueType::Text | ValueType::Posit64);
    is_numeric(written_as) && is_numeric(read_as) && get_class(written_as) != get_class(read_as)
}
