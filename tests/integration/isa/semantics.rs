//! Compares the lane tables of `isa/semantics` with the simulator's kernels.

use fastrand::Rng;
use vsmdb::SourceText;
use vsmdb::internal::isa::{
    Address, BusLanes, Cell, Cycle, DebugTarget, Expression, Gather, Lanes, Length, Level, Memory, Op, Pe,
    Program, ResultWord, Scope, Set, SourceRead,
};
use vsmdb::internal::sim::Board;
use vsmdb::internal::syntax::{list_mnemonics, parse_source_text};

const SOURCE_MEMORIES: [Memory; 3] = [Memory::Grf0, Memory::Grf1, Memory::Lm0];

/// The bus of each source in each PE of one MAB.
type Inputs = [[u128; 4]; 3];

/// A valid one-line program for `mnemonic` with random operand lengths and modifiers.
fn generate_program(mnemonic: &str, rng: &mut Rng) -> Option<Program> {
    let sources = SOURCE_MEMORIES.map(|memory| {
        let sign = ["", "", "", "-"][rng.usize(..4)];
        let length = ["", "l", "ll", "ll"][rng.usize(..4)];
        let suffix = ["", "", "", "e", "r"][rng.usize(..5)];
        format!("{sign}${length}{}0{suffix}", memory.letters())
    });
    let first_sources = sources.iter().map(|source| format!("{source} "));
    let first_sources: String = first_sources.take(rng.usize(..=3)).collect();
    let text = match mnemonic {
        _ if mnemonic.starts_with("imm") => format!("{mnemonic} i\"{}\" $lln0 $omr1", rng.u16(..)),
        _ if mnemonic.starts_with("l1bm") => {
            format!("{mnemonic} {} ${}b0", sources[0], ["l", "ll"][rng.usize(..2)])
        }
        _ if mnemonic.ends_with("mwrite") => {
            format!("{mnemonic} {} ${}x0", sources[0], ["l", "ll"][rng.usize(..2)])
        }
        _ if mnemonic.contains("hbf") => format!("{mnemonic}/9 {first_sources}$lln0 $omr1"),
        _ if mnemonic.contains("mfma") || mnemonic.contains("mmul") => {
            // Random bits are not a valid block, which aborts the run.
            return None;
        }
        _ => format!("{mnemonic} {first_sources}$lln0 $omr1"),
    };
    let output = parse_source_text(&SourceText::new("test.vsm", text));
    let expression = output.program.iter_expressions().next()?.1;
    let has_sources_in_order = expression
        .sources
        .iter()
        .zip(SOURCE_MEMORIES)
        .all(|(source, memory)| source.get_memory() == Some(memory));
    (output.diagnostics.is_empty() && has_sources_in_order && expression.destinations.len() <= 2)
        .then_some(output.program)
}

/// The result bus and the flags of cycle 0 in the PE at `pe_position`; `None` if the emulator aborts.
fn run_expression(program: &Program, inputs: &Inputs, pe_position: usize) -> Option<(u128, Lanes)> {
    let mut board = Board::default();
    for (memory, buses) in SOURCE_MEMORIES.into_iter().zip(inputs) {
        for (position, &bus) in buses.iter().enumerate() {
            let scope = Scope::BOARD.with_coordinate(Level::Mab, 0).with_coordinate(Level::Pe, position);
            let target = DebugTarget { memory, length: Length::DoubleLong, address: Address(0), scope };
            board.apply_set(&Set { target, payload: [(bus >> 64) as u64, bus as u64].into() });
        }
    }
    board.run(program, 0..1).ok()?;
    let pe = Pe::new(pe_position);
    let (memory, cell_indices, long_word_count) = match program.iter_expressions().next()?.1.op {
        Op::Up(up) => (Memory::L1bm, [pe_position as u32, pe_position as u32 + 4], up.port.long_word_count()),
        Op::MatrixWrite(port) => (Memory::MatrixX, [0, 1], port.long_word_count()),
        _ => (Memory::Lm1, [0, 1], 2),
    };
    let [high, low] = cell_indices.map(|index| u128::from(board.read_cell(Cell::new(memory, pe, index))));
    let flags = Lanes::from_nonzero_bits(board.read_cell(Cell::from_flags(pe, 1, Cycle::FIRST)));
    Some((high << 64 | if long_word_count == 2 { low } else { 0 }, flags))
}

fn to_bit_mask(lanes: BusLanes) -> u128 {
    u128::from(lanes.get_long_word(0).to_bit_mask()) << 64 | u128::from(lanes.get_long_word(1).to_bit_mask())
}

/// Random buses. Half of the half words are zero, so that flags take both values.
fn generate_inputs(rng: &mut Rng) -> Inputs {
    std::array::from_fn(|_| {
        std::array::from_fn(|_| rng.u128(..) & to_bit_mask(BusLanes(rng.u8(..) | rng.u8(..))))
    })
}

/// New random inputs that equal `inputs` in the lanes of `reads`.
fn randomize_other_lanes(inputs: &Inputs, reads: &[SourceRead], rng: &mut Rng) -> Inputs {
    let mut new_inputs = generate_inputs(rng);
    for read in reads {
        let bit_mask = to_bit_mask(read.lanes);
        let bus = &mut new_inputs[read.source_index][read.pe_position];
        *bus = *bus & !bit_mask | inputs[read.source_index][read.pe_position] & bit_mask;
    }
    new_inputs
}

fn assert_word_classes(expression: &Expression, result: u128, first_source: u128) {
    for word_index in 0..4 {
        let get_word = |bus: u128| (bus >> (96 - 32 * word_index)) as u32;
        match expression.classify_result_word(word_index) {
            ResultWord::Constant(value) => assert_eq!(get_word(result), value, "{expression:?}"),
            ResultWord::Copy => assert_eq!(get_word(result), get_word(first_source), "{expression:?}"),
            ResultWord::Computed => {}
        }
    }
}

#[test]
fn results_and_flags_depend_only_on_the_declared_source_lanes() {
    let mut rng = Rng::with_seed(1);
    let mut tested_count = 0;
    for mnemonic in list_mnemonics().into_iter().chain(["l1bmm@0"]) {
        let programs: Vec<Program> =
            (0..24).filter_map(|_| generate_program(mnemonic, &mut rng)).take(4).collect();
        for program in programs {
            let expression = program.iter_expressions().next().unwrap().1;
            let (inputs, pe_position) = (generate_inputs(&mut rng), rng.usize(..4));
            let Some((result, flags)) = run_expression(&program, &inputs, pe_position) else { continue };
            if !matches!(expression.op, Op::Up(up) if up.gather != Gather::Copy(0)) {
                assert_word_classes(expression, result, inputs[0][pe_position]);
            }
            let lanes = BusLanes(1 << rng.u8(..8) | 1 << rng.u8(..8));
            let flag = Lanes(1 << rng.u8(..4));
            let mut reads = Vec::new();
            expression.visit_result_inputs(lanes, pe_position, |read| reads.push(read));
            let other_inputs = randomize_other_lanes(&inputs, &reads, &mut rng);
            let (other_result, _) = run_expression(&program, &other_inputs, pe_position).unwrap();
            assert_eq!((result ^ other_result) & to_bit_mask(lanes), 0, "{lanes:?} of {expression:?}");

            reads.clear();
            expression.visit_flag_inputs(flag, pe_position, |read| reads.push(read));
            let other_inputs = randomize_other_lanes(&inputs, &reads, &mut rng);
            let (_, other_flags) = run_expression(&program, &other_inputs, pe_position).unwrap();
            assert_eq!(flags & flag, other_flags & flag, "{flag:?} of {expression:?}");
            tested_count += 1;
        }
    }
    assert!(tested_count > 500, "only {tested_count} expressions were valid");
}

#[test]
fn a_matrix_form_reads_its_vector_in_all_four_pes() {
    let program = crate::common::parse_program("fmfma $lx $r0 $ls0 $ln0");
    let mut reads = Vec::new();
    program.iter_expressions().next().unwrap().1.visit_result_inputs(BusLanes::from_word(1), 2, |read| {
        reads.push((read.source_index, read.pe_position, read.lanes));
    });
    let vector_reads = (0..4).map(|pe_position| (0, pe_position, BusLanes::from_word(0)));
    assert_eq!(reads, vector_reads.chain([(1, 2, BusLanes::from_word(1))]).collect::<Vec<_>>());
}
