//! Times one step of all 4,096 PEs on one thread, with different data in each PE.
//!
//! A *form* is a line of VSM in which `_` stands for an address in the PE, and `^` for one in L1BM or above.
//! Both advance with each step.

use super::measure_min_time;
use rayon::ThreadPool;
use std::hint::black_box;
use std::time::Duration;
use vsmdb::internal::isa::{Address, DebugTarget, Length, Memory, Scope, Set};
use vsmdb::internal::syntax::parse_source_text;
use vsmdb::{Board, Program, SourceText};

/// Fills both matrices with blocks, T with addresses all over LM0, and a mask entry with varied flags.
const SETUP_PROGRAM: &str = "\
zero $lmb
hmwrite $llr0v $llx0
hmwrite $llr16v $llx8
lpassa $ls504v $t
sadd $lr0v $ln0v $omr1
l1bmd $lr0v $lb0
";

pub struct StepTimer {
    board: Board,
    pool: ThreadPool,
}

impl StepTimer {
    /// GRF1 holds random bits. The other memories hold floats near 1 that are valid blocks in every precision.
    pub fn new() -> StepTimer {
        let mut board = Board::dirty(1);
        let mut rng = fastrand::Rng::with_seed(1);
        let long_word_counts = [
            (Memory::Lm0, 2048),
            (Memory::Lm1, 256),
            (Memory::Grf0, 256),
            (Memory::L1bm, 4096),
            (Memory::L2bm, 4096),
        ];
        for (memory, long_word_count) in long_word_counts {
            for pe in Scope::BOARD.iter_units(memory.owner()) {
                let scope = Scope::from_unit(pe, memory.owner());
                let target = DebugTarget { memory, length: Length::Long, address: Address(0), scope };
                let payload =
                    (0..long_word_count).map(|_| rng.u64(..) & 0x800f_81ff_807f_81ff | 0x3ff0_3e00_3f80_3e00);
                board.apply_set(&Set { target, payload: payload.collect() });
            }
        }
        StepTimer { board, pool: rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap() }
    }

    /// The time of one step, in the best of `run_count` runs. `None` if the emulator would stop at the form.
    pub fn measure_step(&mut self, form: &str, step_count: usize, run_count: usize) -> Option<Duration> {
        let (preparation, program) = (parse_form(SETUP_PROGRAM, 1)?, parse_form(form, step_count)?);
        let mut run = |program: &Program| self.board.run(program, 0..program.statements().len());
        self.pool.install(|| {
            run(&preparation).unwrap();
            run(&program).ok()?;
            Some(measure_min_time(run_count, || run(&program).unwrap()) / step_count as u32)
        })
    }
}

/// The unit of cost: the best time to copy the 128 KiB that a step writes, between page-aligned buffers.
pub fn measure_copy() -> Duration {
    #[derive(Clone, Copy)]
    #[repr(align(4096))]
    struct Page {
        _bytes: [u8; 4096],
    }
    const REPETITION_COUNT: u32 = 16;
    let source = vec![Page { _bytes: [1; 4096] }; 32];
    let mut destination = vec![Page { _bytes: [2; 4096] }; 32];
    let copy_repeatedly = || {
        for _ in 0..REPETITION_COUNT {
            black_box(&mut destination).copy_from_slice(black_box(&source));
        }
    };
    measure_min_time(2000, copy_repeatedly) / REPETITION_COUNT
}

/// The addresses cycle through 248 long words of each PE memory, and 4,096 of L1BM and L2BM.
pub fn parse_form(form: &str, step_count: usize) -> Option<Program> {
    let stride = if form.contains("$ll") { 16 } else { 8 };
    let format_line = |step: usize| {
        let (pe_address, upper_address) = (step * stride % 496, step * 256 % 4096);
        form.replace('_', &pe_address.to_string()).replace('^', &upper_address.to_string()) + "\n"
    };
    let parsed =
        parse_source_text(&SourceText::new("form", (0..step_count).map(format_line).collect::<String>()));
    parsed.diagnostics.is_empty().then_some(parsed.program)
}
