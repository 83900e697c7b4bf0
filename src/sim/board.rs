//! The public interface of the simulator: the state of the whole machine as one cloneable value.

use super::dump::{list_dump_entries, write_dump};
use super::execute::{self, Observer, StepPreview};
use super::halt::{Halt, HaltReason};
use super::state::{self, BoardState, DarCursor};
use crate::isa::{
    Cell, Cycle, Get, Instruction, Level, PES_PER_L1B, Pe, Program, Set, Statement, StatementKind, Tag,
};
use std::io::{self, Write};
use std::ops::Range;

/// One MN-Core 2 board. Clones share memory pages, which are copied on write.
///
/// The default board is all zeros, which is the initial state in the contest's judge.
#[derive(Clone, Default)]
pub struct Board {
    state: BoardState,
}

/// Runs `program` on `board` as the official emulator does, and writes the output of `d get` to `dump`. After
/// a stalled `wait`, only debug statements run.
pub fn emulate(board: &mut Board, program: &Program, dump: &mut impl Write) -> io::Result<Option<Halt>> {
    let mut stall = None;
    let mut start = 0;
    let is_debug_statement =
        |statement: &Statement| matches!(statement.kind, StatementKind::Get(_) | StatementKind::Set(_));
    for chunk in program.statements().chunk_by(|a, b| !is_debug_statement(a) && !is_debug_statement(b)) {
        let range = start..start + chunk.len();
        start = range.end;
        let result = match &chunk[0].kind {
            StatementKind::Get(get) => match get.find_error() {
                Some(error) => Err(Halt { statement: range.start, cause: HaltReason::Get(error) }),
                None => Ok(board.write_dump(get, dump)?),
            },
            StatementKind::Set(_) => board.run(program, range),
            _ if stall.is_some() => Ok(()),
            _ => board.run(program, range),
        };
        match result {
            Err(halt) if halt.is_abort() => return Ok(Some(halt)),
            Err(halt) => stall = Some(halt),
            Ok(()) => {}
        }
    }
    Ok(stall)
}

impl Board {
    /// Returns a board with random bits from `seed` in every GRF and LM, to detect programs that depend on
    /// zero-initialized memory.
    pub fn dirty(seed: u64) -> Board {
        Board { state: state::create_dirty_state(seed) }
    }

    /// Returns a board with random contents in every memory, in T, and in the mask and matrix registers. L1Bs
    /// with an even index hold floats near 1, so that some arithmetic results are finite.
    #[doc(hidden)]
    pub fn randomized(seed: u64) -> Board {
        Board { state: state::create_random_state(seed) }
    }

    /// Fills PDM and DRAM with random bits generated from `seed`.
    #[doc(hidden)]
    pub fn randomize_pdm_and_dram(&mut self, seed: u64) {
        state::randomize_pdm_and_dram(&mut self.state, seed);
    }

    /// Returns a board in which every L1B is a copy of the L1B of `pe`, and all other memories are zero.
    #[doc(hidden)]
    pub fn replicate_l1b(&self, pe: Pe) -> Board {
        Board { state: self.state.replicate_l1b(pe) }
    }

    /// Returns this board with a separate state for each L1B, which affects only the running time.
    #[doc(hidden)]
    pub fn into_unshared(mut self) -> Board {
        self.state.split_all_l1bs();
        self
    }

    /// Runs the statements of `program` in `range`, skipping `d get`. The statements must have no errors
    /// other than hazards. An abort leaves the state partially updated. A stall leaves the state from before
    /// the `wait`.
    #[doc(hidden)]
    pub fn run(&mut self, program: &Program, range: Range<usize>) -> Result<(), Halt> {
        execute::run_statements(&mut self.state, program, range, &Cycle::ALL, None)
    }

    /// Like [`run`](Self::run), and reports each step to `observer`.
    #[doc(hidden)]
    pub fn run_observed(
        &mut self,
        program: &Program,
        range: Range<usize>,
        observer: &dyn Observer,
    ) -> Result<(), Halt> {
        execute::run_statements(&mut self.state, program, range, &Cycle::ALL, Some(observer))
    }

    /// Executes only the writes of the first `cycle_count` cycles of the instruction at index `statement`.
    #[doc(hidden)]
    pub fn run_cycles(
        &mut self,
        program: &Program,
        statement: usize,
        cycle_count: usize,
    ) -> Result<(), Halt> {
        let cycles = &Cycle::ALL[..cycle_count];
        execute::run_statements(&mut self.state, program, statement..statement + 1, cycles, None)
    }

    /// Computes the outputs of the statement at index `statement` for the L1B of `pe` into `preview`.
    #[doc(hidden)]
    pub fn preview_statement(&self, program: &Program, statement: usize, pe: Pe, preview: &mut StepPreview) {
        execute::preview_statement(self.state.get_l1b(pe), program, statement, pe, preview);
    }

    #[doc(hidden)]
    pub fn apply_set(&mut self, set: &Set) {
        self.state.apply_set(set);
    }

    /// Makes the host raise `tag` whenever a later `wait` for it would stall.
    #[doc(hidden)]
    pub fn add_host_tag(&mut self, tag: Tag) {
        self.state.tags.add_host_tag(tag);
    }

    #[doc(hidden)]
    pub fn read_cell(&self, cell: Cell) -> u64 {
        self.state.read_cell(cell)
    }

    /// The addresses of each page of DRAM that has been written in some group.
    #[doc(hidden)]
    pub fn iter_dram_pages(&self) -> impl Iterator<Item = Range<u32>> {
        self.state.groups.iter().flat_map(|group| group.dram.iter_written_pages())
    }

    /// Returns the value of `cell` in each PE of its L1B, indexed by `$peid`.
    #[doc(hidden)]
    pub fn read_row(&self, cell: Cell) -> [u64; PES_PER_L1B] {
        match cell.memory.owner() {
            Level::Pe => self.state.get_l1b(cell.pe).read_row(cell.memory, cell.index as usize).0,
            _ => [self.read_cell(cell); PES_PER_L1B],
        }
    }

    /// Returns false if `cell` is in a forwarding register whose unit was idle or had an invalid source.
    #[doc(hidden)]
    pub fn is_valid(&self, cell: Cell) -> bool {
        if !cell.memory.is_forwarding() {
            return true;
        }
        let register = &self.state.get_l1b(cell.pe).forwarding[cell.memory.get_forwarding_index()];
        register.validity.is_valid_at(cell.pe, Cycle::new(cell.index as usize / 2))
    }

    /// Writes the output of the `d get` statement `get` to `out`.
    #[doc(hidden)]
    pub fn write_dump(&self, get: &Get, out: &mut (impl Write + ?Sized)) -> io::Result<()> {
        write_dump(&self.state, get, out)
    }

    /// Returns the location and the values of each line that `get` prints.
    pub(crate) fn list_dump_entries(&self, get: &Get) -> Vec<String> {
        list_dump_entries(&self.state, get)
    }

    /// Returns the first executed line, if any, that multiplied two `hbfe` values with unknown rounding.
    pub fn inexact(&self) -> Option<u32> {
        self.distinct_l1bs().filter_map(|pe| self.state.get_l1b(pe).first_inexact_line).min()
    }

    /// The cursor that the `l2bmdars` and `l2bmdarw` of `instruction` use. `earlier` is all statements
    /// before it.
    pub fn dar_cursor(&self, instruction: &Instruction, earlier: &[Statement]) -> DarCursor {
        execute::get_dar_cursor(&self.state, instruction, earlier)
    }

    /// The first PE of each representative L1B. Every other L1B has the same state as a representative.
    #[doc(hidden)]
    pub fn distinct_l1bs(&self) -> impl Iterator<Item = Pe> {
        self.state.iter_distinct_l1bs()
    }

    /// The PE in the representative L1B that has the same state as `pe`.
    #[doc(hidden)]
    pub fn representative_pe(&self, pe: Pe) -> Pe {
        self.state.get_representative_pe(pe)
    }

    /// The number of bytes that this board does not share with `other`, an earlier state of the same run.
    #[doc(hidden)]
    pub fn unshared_bytes(&self, other: &Board) -> usize {
        self.state.count_unshared_bytes(&other.state)
    }
}
