//! The dataflow graph, liveness and value numbers, by example and against the simulator.

use crate::common::{
    Features, generate_random_inputs, generate_random_program, mutate_program, parse_program,
};
use fastrand::Rng;
use std::collections::HashMap;
use vsmdb::internal::analysis::dataflow::{
    DataflowGraph, DeadReason, DependenceKind, LiveOut, Liveness, NodeId, ValueNumbers, WordRange,
    are_equivalent, find_dead_code, find_dependences,
};
use vsmdb::internal::isa::{Cell, Lanes, Level, Memory, Pe, Program};
use vsmdb::internal::sim::Board;

/// Lines are separated by `|`.
fn parse_lines(text: &str) -> Program {
    parse_program(&text.replace('|', "\n"))
}

fn make_lm1_live_out() -> LiveOut {
    LiveOut::from_ranges([WordRange::from_memory(Memory::Lm1)])
}

fn get_line(program: &Program, graph: &DataflowGraph, node: NodeId) -> u32 {
    program.statements()[graph.get_node(node).statement as usize].line
}

#[test]
fn proves_refactorings_equivalent() {
    let pairs = [
        ("linc $lm0v $lr0v|nop/2|linc $lr0v $ln0v", "linc $lm0v $nowrite|linc $aluf $ln0v"),
        ("linc $lm0v $lr0v|linc $lr0v $ln0v", "linc $lm0v $t|lpassa $t $ls8v|linc $ls8v $ln0v"),
        ("linc $lm0v $ln0v|ldec $lm8v $ln8v", "ldec $lm8v $ln8v|linc $lm0v $ln0v"),
        ("imm i\"3\" $lr0|iadd $lm0v $lr0 $ln0v", "imm i\"3\" $ls2/1000|iadd $ls2 $lm0v $ln0v"),
        ("zero $ln0v", "imm i\"0\" $ln0v|linc $lm0 $lr0"),
        ("iinc $m0v $r0v|iinc $r0v $n0v", "iinc $m0v $nowrite|iinc $aluf $n0v"),
        (
            "isub $lm0v $lr0v $omr1|lpassa $ls0v $ln0v/$imr1",
            "isub $lm0v $lr0v $omr7|maskn 7|lpassa $ls0v $ln0v",
        ),
        ("fvadd $lm0v $lr0v $ls0v|lpassa $ls0v $ln0v", "fvadd $lm0v $lr0v $nowrite|fvpassa $mauf $ln0v"),
        ("dvadd $lm0v $lr0v $ln0v", "dvadd $lm0v $lr0v $nowrite|dvpassa $mauf $ln0v"),
        ("l1bmd+1 $lm0v $lb0|l1bmd $lb0 $ln0v", "l1bmd+1 $lm0v $lbi|l1bmd $lbi $ln0v"),
        (
            "l2bmb@0 $lc0 $lb0|l2bmb@1 $lc64 $lb0|l1bmp $lb0 $ln0v",
            "l2bmb@1 $lc64 $lb0|l2bmb@0 $lc0 $lb0|l1bmp $lb0 $ln0v",
        ),
        (
            "mvp/n64 $d0@0 $lc0@0.0|mvp/n64 $d0@1 $lc0@1.0|l2bmb $lc0 $lb0|l1bmp $lb0 $ln0v",
            "mvp/n64 $d0@1 $lc0@1.0|mvp/n64 $d0@0 $lc0@0.0|l2bmb $lc0 $lb64|l1bmp $lb64 $ln0v",
        ),
        ("lpassa $lm0v $ln0v", "l1bmd $lm0v $lb64|l1bmd $lb64 $lr0v|l1bmd $lr0v $lbi|l1bmd $lbi $ln0v"),
        ("dmwrite $lm0v $lx0|dmread $lx0 $ln0v", "dmwrite $lm0v $ly0|dmread $ly0 $ln0v"),
        (
            "linc $lr0v $lm0v|ldec $lr0v $lm8v|lpassa $lmt0 $ln0v",
            "ldec $lr0v $lm8v|linc $lr0v $lm0v|lpassa $lmt0 $ln0v",
        ),
    ];
    for (old, new) in pairs {
        assert!(are_equivalent(&parse_lines(old), &parse_lines(new), &make_lm1_live_out()), "{old}\n{new}");
    }
}

#[test]
fn does_not_prove_different_programs_equivalent() {
    let pairs = [
        ("lpassa $lr0v $ln0v", "zero $ln0v"),
        ("lpassa $lm0v $ln0v", "dvpassa $lm0v $ln0v"),
        ("dvadd $lm0v $lr0v $ln0v", "dvadd $lm0v $lr0v $nowrite|fvpassa $mauf $ln0v"),
        ("isub $lm0v $lr0v $ln0v", "isub $lr0v $lm0v $ln0v"),
        ("ladd $llm0v $llr0v $lln0v", "ladd $llr0v $llm0v $lln0v"),
        ("linc $m0v $ln0v", "linc $lm0v $ln0v"),
        ("lpassa $lm0v $ln0v", "lpassa $lm0v $ln0v/$imr1"),
        ("lpassa $lmt0 $ln0v", "linc $lr0 $lm100|lpassa $lmt0 $ln0v"),
        ("lpassa $lm0v $ln0v", "lpassa $lr0 $lmt100|lpassa $lm0v $ln0v"),
        ("lpassa $lm0v $ln0v", "lpassa $lr0 $mb|lpassa $lm0v $ln0v"),
        ("lpassa $lm0v $ln0v", "l1bmd+1 $lm0v $lbi|l1bmd $lbi $ln0v"),
        ("lpassa $lm0v $ln0v", "l1bmd $lm0v $lb0|l2bmb@3 $lc0 $lb0|l1bmd $lb0 $ln0v"),
        ("lpassa $lm0vj1 $ln0v", "lpassa $lm0vj2 $ln0v"),
        ("d get $lr0n0c0b0m0p0 1", "linc $lr0 $lr0|d get $lr0n0c0b0m0p0 1"),
        ("d get $lr0n0c0b0m0p0 1", "nop"),
        ("nop", "nop; wait i01"),
        (
            "nop; wait i10|mvp/n64 $p0@0 $lc0@0.0|l2bmb $lc0 $lb0|l1bmp $lb0 $ln0v",
            "mvp/n64 $p0@0 $lc0@0.0|nop; wait i10|l2bmb $lc0 $lb0|l1bmp $lb0 $ln0v",
        ),
    ];
    for (old, new) in pairs {
        assert!(!are_equivalent(&parse_lines(old), &parse_lines(new), &make_lm1_live_out()), "{old}\n{new}");
    }
}

#[test]
fn keeps_a_pdm_write_live_before_a_host_wait() {
    for (tag, expected) in [("i10", true), ("i01", false)] {
        let program = parse_lines(&format!(
            "mvp/n64 $lc0@0.0 $p0@0|mvp/n64i01 $lc64@0.0 $p64@0|nop; wait {tag}|mvp/n64 $lc128@0.0 $p0@0"
        ));
        let graph = DataflowGraph::build(&program);
        let liveness = Liveness::compute(&graph, &LiveOut::all());
        assert_eq!(liveness.is_node_live(&graph, graph.iter_node_ids().next().unwrap()), expected, "{tag}");
    }
}

#[test]
fn finds_dead_results_and_stores() {
    let program = parse_lines(
        "linc $lm0v $lr0v|ldec $lm0v $lr0v $ls0v|linc $lm8v $lr8v|linc $lr8v $nowrite|lpassa $lr0v $ln0v\
         |zero $ln8v|lpassa $lr0v $ln8v/$imr1",
    );
    let graph = DataflowGraph::build(&program);
    let dead_code: Vec<_> = (find_dead_code(&graph, &make_lm1_live_out()).into_iter())
        .map(|dead| (get_line(&program, &graph, dead.node), dead.destination, dead.reason))
        .collect();
    let second_line = graph.iter_statement_nodes(1).next().unwrap();
    let expected = [
        (1, None, DeadReason::Overwritten { by: second_line }),
        (2, Some(1), DeadReason::Unread),
        (3, None, DeadReason::ReachesNoOutput),
        (4, None, DeadReason::Unread),
    ];
    assert_eq!(dead_code, expected);
}

#[test]
fn distinguishes_which_dar_load_shares_the_line_of_a_dar_write() {
    let old = parse_lines("l2bmdars $lc0@.0 $dar0; l2bmdarw|l2bmdars $lc256@.0 $dar0");
    let new = parse_lines("l2bmdars $lc0@.0 $dar0|l2bmdarw; l2bmdars $lc256@.0 $dar0");
    assert!(!are_equivalent(&old, &new, &LiveOut::all()));
}

#[test]
fn orders_only_conflicting_accesses() {
    let program = parse_lines(
        "l2bmb@0 $lc0 $lb0|l2bmb@1 $lc0 $lb0|l2bm@1 $lb0 $lc64|l2bmb $lc128 $lb0|mvp/n64 $d0@0 $lc0@0.0",
    );
    let graph = DataflowGraph::build(&program);
    let dependences: Vec<_> = (find_dependences(&graph, |_| true).into_iter())
        .map(|edge| (get_line(&program, &graph, edge.from), get_line(&program, &graph, edge.to), edge.kind))
        .collect();
    use DependenceKind::{Anti, Output, True};
    assert_eq!(
        dependences,
        [(1, 4, Output), (1, 5, Anti), (2, 3, True), (2, 4, Output), (2, 5, Anti), (3, 4, Anti)]
    );
}

#[test]
fn lists_the_readers_of_a_definition() {
    let program = parse_lines("zero $lr0/1000|linc $r1 $ls0|ldec $lr2 $ls2|zero $lr0/$imr1");
    let graph = DataflowGraph::build(&program);
    let (definition, _) = graph.iter_definitions(graph.iter_node_ids().next().unwrap()).next().unwrap();
    let lines: Vec<u32> =
        graph.iter_readers(definition).map(|reader| get_line(&program, &graph, reader.node)).collect();
    assert_eq!(lines, [2, 2, 2, 2, 4]);
}

const FEATURES: Features = Features { board_positions: false, ..Features::ALL };

fn run_program(board: &Board, program: &Program) -> Option<Board> {
    let mut board = board.clone();
    board.run(program, 0..program.statements().len()).ok().map(|()| board)
}

fn make_random_board(rng: &mut Rng) -> Board {
    run_program(&Board::default(), &parse_program(&generate_random_inputs(rng).join("\n"))).unwrap()
}

/// A sample of the words that random programs write, one word and one unit each.
fn list_words() -> Vec<WordRange> {
    let mut words = Vec::new();
    for memory in
        [Memory::Grf0, Memory::Grf1, Memory::Lm0, Memory::Lm1, Memory::T, Memory::MatrixX, Memory::MatrixY]
    {
        words.extend((0..16).map(|word| WordRange::new(memory, word, 1)));
    }
    words.extend((4..16).map(|word| WordRange::new(Memory::Mask, word, 1)));
    words.extend([Memory::Lm0Base, Memory::Lm1Base, Memory::Dar].map(WordRange::from_memory));
    for memory in [Memory::L1bm, Memory::L2bm, Memory::Pdm, Memory::Dram] {
        words.extend(
            (0..256)
                .step_by(7)
                .map(|word| WordRange { units: 1 << (word % 4), ..WordRange::new(memory, word, 1) }),
        );
    }
    words
}

/// The bits of `word` in a sample of its owners.
fn read_word(board: &Board, word: WordRange) -> Vec<u64> {
    let (memory, unit) = (word.memory, word.units.trailing_zeros() as usize);
    if word.is_shared() {
        return vec![board.read_cell(Cell::new(memory, Pe::from_unit(memory.owner(), unit), word.start))];
    }
    if memory == Memory::Dar {
        return (0..16).map(|entry| board.read_cell(Cell::new(memory, Pe::new(0), entry))).collect();
    }
    let (index, lanes) = match word.has_bus_words() {
        true => (word.start / 2, Lanes::from_element(32, word.start as usize % 2)),
        false => (word.start, Lanes::ALL),
    };
    let pes = [0, 1, 2, 3, 22, 63, Level::L1b.pe_count() + 5].map(Pe::new);
    pes.map(|pe| lanes.extract_bits(board.read_cell(Cell::new(memory, pe, index)))).to_vec()
}

/// Verifies the soundness of `are_equivalent` for every live-out set.
#[test]
fn equal_value_numbers_have_equal_bits() {
    let (mut rng, words, mut compared_count) = (Rng::with_seed(1), list_words(), 0);
    for _ in 0..30 {
        let (board, text) = (make_random_board(&mut rng), generate_random_program(&mut rng, 12, FEATURES));
        let mutants = (0..10).filter_map(|_| mutate_program(&mut rng, &text));
        let mut bits_by_number = HashMap::new();
        for (mutant_text, program) in [(text.clone(), parse_program(&text))].into_iter().chain(mutants) {
            let Some(final_board) = run_program(&board, &program) else { continue };
            let graph = DataflowGraph::build(&program);
            let numbers = ValueNumbers::compute(&program, &graph);
            for &word in &words {
                let (_, origin) = graph.list_final_origins(word)[0];
                let kind = (!word.has_bus_words()).then_some(word.memory);
                let (key, bits) =
                    ((kind, numbers.hash_range(&graph, word, origin, 0)), read_word(&final_board, word));
                if let Some(earlier_bits) = bits_by_number.insert(key, bits.clone()) {
                    assert_eq!(earlier_bits, bits, "{word:?} in\n{text}\nand\n{mutant_text}");
                    compared_count += usize::from(origin.as_definition().is_some());
                }
            }
        }
    }
    assert!(compared_count > 1000, "only {compared_count} written words were compared");
}

#[test]
fn words_that_are_not_live_in_do_not_affect_the_live_out_words() {
    let (mut rng, words) = (Rng::with_seed(2), list_words());
    for _ in 0..40 {
        let (board, text) = (make_random_board(&mut rng), generate_random_program(&mut rng, 12, FEATURES));
        let program = parse_program(&text);
        let outputs: Vec<WordRange> = words.iter().copied().filter(|_| rng.u8(..8) == 0).collect();
        let live_in =
            Liveness::find_live_in(&DataflowGraph::build(&program), &LiveOut::from_ranges(outputs.clone()));
        let mut changes = String::new();
        for memory in [Memory::Grf0, Memory::Grf1, Memory::Lm0, Memory::Lm1] {
            for word in (0..32).filter(|&word| !live_in.contains(memory, word)) {
                changes += &format!("d set ${}{word} 1 l{:x}\n", memory.letters(), rng.u64(..));
            }
        }
        let changed_board = run_program(&board, &parse_program(&changes)).unwrap();
        let [expected, actual] = [board, changed_board].map(|board| run_program(&board, &program).unwrap());
        for &word in &outputs {
            assert_eq!(read_word(&actual, word), read_word(&expected, word), "{word:?} in\n{text}");
        }
    }
}
