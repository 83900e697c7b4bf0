//! Properties of every run, tested on random programs.

use crate::common::{
    Features, find_first_difference, generate_random_inputs, generate_random_program, get_writable_indices,
    parse_program,
};
use fastrand::Rng;
use itertools::Itertools;
use std::collections::BTreeSet;
use std::sync::Mutex;
use vsmdb::internal::check;
use vsmdb::internal::isa::{
    Access, Cell, Cycle, Direction, L1B_COUNT, MV_MODES, Memory, Op, PES_PER_L1B, Pe, Program, StatementKind,
};
use vsmdb::internal::sim::{Board, InstructionSet, Observer, StepPreview};
use vsmdb::internal::source::SourceText;

/// A program with its inputs at the top. Half of them leave most L1Bs equal.
fn generate_case(seed: u64, line_count: usize) -> (String, Program) {
    let rng = &mut Rng::with_seed(seed);
    let features = Features { board_positions: rng.bool(), upper_memories: seed % 4 != 3, ..Features::ALL };
    let text =
        generate_random_inputs(rng).join("\n") + "\n" + &generate_random_program(rng, line_count, features);
    let program = parse_program(&text);
    (format!("seed {seed}:\n{text}"), program)
}

fn run_to_end(mut board: Board, program: &Program) -> Board {
    board.run(program, 0..program.statements().len()).unwrap();
    board
}

#[test]
fn random_programs_issue_and_run_to_the_end() {
    let (mut mv_modes, mut mau_opcodes) = (BTreeSet::new(), BTreeSet::new());
    for seed in 0..40 {
        let text = generate_random_program(&mut Rng::with_seed(seed), 200, Features::ALL);
        let (source, program) = (SourceText::new("random.vsm", &text), parse_program(&text));
        let errors = check::find_errors(&source, &program);
        assert_eq!(errors.into_iter().find(|error| !check::allows_execution(error)), None, "in:\n{text}");
        // Only four seeds are executed here, because the other tests execute more random programs.
        if seed < 4 {
            assert_eq!(
                Board::dirty(seed).run(&program, 0..program.statements().len()),
                Ok(()),
                "in:\n{text}"
            );
        }
        for statement in program.statements() {
            if let StatementKind::Mv(mv) = &statement.kind {
                mv_modes.insert(mv.mode.number);
            }
            for expression in statement.iter_expressions() {
                if let Op::Mau(op) = expression.op {
                    mau_opcodes.insert((op.form as u8, op.precision.to_letter()));
                }
            }
        }
    }
    assert_eq!((mv_modes.len(), mau_opcodes.len()), (MV_MODES.len(), 4 * 3 + 2 * 4));
}

#[test]
fn random_programs_write_only_the_cells_that_are_compared() {
    for seed in 0..3 {
        let (text, program) = generate_case(seed, 200);
        let board = run_to_end(Board::default(), &program);
        // The constant entries of the mask register are not zero.
        for memory in Memory::ALL.into_iter().filter(|&memory| memory != Memory::Mask) {
            for index in get_writable_indices(memory).end..memory.cell_count().min(4096) {
                for cell in [0, 1300, 4095].map(|pe| Cell::new(memory, Pe::new(pe), index)) {
                    assert_eq!(board.read_row(cell), [0; PES_PER_L1B], "{cell} after {text}");
                }
            }
        }
    }
}

#[test]
fn sharing_equal_l1bs_changes_no_result() {
    let mut shared_count = 0;
    for seed in 0..24 {
        let (text, program) = generate_case(seed, 10 + 2 * seed as usize);
        let shared = run_to_end(Board::default(), &program);
        let unshared = run_to_end(Board::default().into_unshared(), &program);
        assert_eq!(find_first_difference(&shared, &unshared), None, "{text}");
        assert_eq!(shared.inexact(), unshared.inexact(), "{text}");
        shared_count += usize::from(shared.distinct_l1bs().count() < L1B_COUNT);
    }
    assert!(shared_count > 12, "only {shared_count} programs ended with shared L1Bs");
}

#[test]
fn result_is_independent_of_thread_count_and_instruction_set() {
    let create_pool =
        |thread_count| rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap();
    let instruction_sets: Vec<_> = InstructionSet::iter_supported().collect();
    for seed in 0..2 {
        let (text, program) = generate_case(seed, 150);
        // The last set is the default, so it stays selected for the other tests.
        let boards: Vec<Board> = ([1, 2, 5].into_iter().enumerate())
            .map(|(index, thread_count)| {
                instruction_sets[index.min(instruction_sets.len() - 1)].select();
                create_pool(thread_count).install(|| run_to_end(Board::dirty(seed), &program))
            })
            .collect();
        for board in &boards[1..] {
            assert_eq!(find_first_difference(&boards[0], board), None, "{text}");
        }
    }
}

#[test]
fn split_runs_and_clones_give_the_same_state() {
    for seed in 0..6 {
        let (text, program) = generate_case(seed, 100);
        let mut rng = Rng::with_seed(seed);
        let statement_count = program.statements().len();
        let (mut board, mut start, mut checkpoints) = (Board::default(), 0, Vec::new());
        while start < statement_count {
            let end = statement_count.min(start + rng.usize(..8));
            checkpoints.push((start, board.clone()));
            board.run(&program, start..end).unwrap();
            start = end;
        }
        assert_eq!(find_first_difference(&board, &run_to_end(Board::default(), &program)), None, "{text}");
        let (start, mut checkpoint) = rng.choice(checkpoints).unwrap();
        checkpoint.run(&program, start..statement_count).unwrap();
        assert_eq!(find_first_difference(&board, &checkpoint), None, "from statement {start} of {text}");
    }
}

#[test]
fn randomized_board_depends_on_seed_and_keeps_written_zeros() {
    let program = parse_program("r 1 1000 1 l0\n");
    let [board, same_board, other_board] =
        [1, 1, 2].map(|seed| run_to_end(Board::randomized(seed), &program));
    let pe = Pe::new(1500);
    for memory in [
        Memory::Grf1,
        Memory::Lm0,
        Memory::T,
        Memory::MatrixY,
        Memory::L1bm,
        Memory::L2bm,
        Memory::Pdm,
        Memory::Dram,
    ] {
        let cell = Cell::new(memory, pe, 0x1001);
        assert_eq!(board.read_cell(cell), same_board.read_cell(cell), "{cell}");
        assert_ne!(board.read_cell(cell), other_board.read_cell(cell), "{cell}");
    }
    assert_eq!(board.read_cell(Cell::new(Memory::Dram, pe, 0x1000)), 0);
}

/// Records the callbacks for `$lr0` and the ALU.
#[derive(Default)]
struct RecordingObserver {
    /// The statement, and the old and new value in PE 0.
    rows: Mutex<Vec<(usize, u64, u64)>>,
    /// The statement, the L1Bs, and the ALU's output in their PE 0.
    outputs: Mutex<Vec<(usize, u64, u64)>>,
}

impl Observer for RecordingObserver {
    fn observed_cells(&self, statement: usize) -> &[Cell] {
        const CELLS: &[Cell] = &[Cell::new(Memory::Grf0, Pe::new(0), 0)];
        if statement == 1 { CELLS } else { &[] }
    }

    fn observe_row(&self, statement: usize, _: usize, old: &[u64], new: &[u64]) {
        self.rows.lock().unwrap().push((statement, old[0], new[0]));
    }

    fn observe_outputs(&self, statement: usize, l1bs: u64, outputs: &StepPreview) {
        self.outputs.lock().unwrap().push((
            statement,
            l1bs,
            outputs.get_row(Memory::Aluf, Cycle::FIRST, 0)[0],
        ));
    }
}

#[test]
fn observer_is_called_once_per_distinct_l1b() {
    let program = parse_program("d set $lr0n0c1b2 1 l7\nlinc $lr0 $lr0\n");
    let observer = RecordingObserver::default();
    Board::default().run_observed(&program, 0..2, &observer).unwrap();
    let sort =
        |records: Mutex<Vec<_>>| records.into_inner().unwrap().into_iter().sorted().collect::<Vec<_>>();
    assert_eq!(sort(observer.rows), [(1, 0, 1), (1, 0, 1), (1, 7, 8)]);
    assert_eq!(sort(observer.outputs), [(1, 0x0400, 8), (1, 0xfb00, 1), (1, !0xff00, 1)]);
}

/// Zero cycles leave the state unchanged, four cycles equal the whole step, and each cycle changes only the
/// cells that it writes.
#[test]
fn partial_steps_are_prefixes_of_the_whole_step() {
    for seed in 0..3 {
        let (text, program) = generate_case(seed, 40);
        let mut board = Board::default();
        let pe = Pe::new(Rng::with_seed(seed).usize(..Pe::COUNT));
        let get_cells = |memory| get_writable_indices(memory).map(move |index| Cell::new(memory, pe, index));
        let cells: Vec<Cell> = Memory::ALL.into_iter().flat_map(get_cells).collect();
        for (index, statement) in program.statements().iter().enumerate() {
            let before = board.clone();
            board.run(&program, index..index + 1).unwrap();
            let Some(instruction) = statement.as_instruction() else { continue };
            let partial_boards = [0, 1, 2, 3, 4].map(|cycle_count| {
                let mut board = before.clone();
                board.run_cycles(&program, index, cycle_count).unwrap();
                board
            });
            let mut writes = Vec::new();
            instruction.visit_accesses(|access| {
                if access.direction == Direction::Write {
                    writes.push(access);
                }
            });
            let line = statement.line;
            for &cell in &cells {
                let values = partial_boards.each_ref().map(|board| board.read_cell(cell));
                let expected = [before.read_cell(cell), board.read_cell(cell)];
                assert_eq!([values[0], values[4]], expected, "{cell} in line {line} of {text}");
                for cycle in
                    Cycle::ALL.into_iter().filter(|cycle| values[cycle.index()] != values[cycle.index() + 1])
                {
                    assert!(
                        may_change(cell, cycle, &writes),
                        "{cell} in cycle {cycle} of line {line} of {text}"
                    );
                }
            }
        }
    }
}

fn may_change(cell: Cell, cycle: Cycle, writes: &[Access]) -> bool {
    if cell.memory.is_forwarding()
        || matches!(cell.memory, Memory::Turnaround | Memory::DarBuffer | Memory::Dar)
    {
        return cycle == Cycle::LAST;
    }
    let last_word = cell.get_address().wrapping_add(cell.memory.is_word_addressed().into(), cell.memory);
    // The addresses of an LM depend on its base register.
    writes.iter().filter(|write| write.memory == cell.memory).any(|write| {
        cell.memory.get_base_register().is_some()
            || write.contains(cycle, cell.get_address())
            || write.contains(cycle, last_word)
    })
}
