//! Random programs that use every unit. The comparisons here are independent of the optimizer's own verifier.

use super::{create_lm1_live_out, create_options, optimize_with};
use crate::common::{
    Features, find_difference_in, generate_random_inputs, generate_random_program, parse_program,
};
use fastrand::Rng;
use vsmdb::internal::analysis::dataflow::LiveOut;
use vsmdb::internal::check::{compute_nop_edits, find_errors};
use vsmdb::internal::isa::Memory;
use vsmdb::internal::optimize::{MovePlanner, OptimizeOptions};
use vsmdb::internal::sim::{Board, emulate};
use vsmdb::internal::source::{SourceText, apply_edits};

/// `VSMDB_PROPERTY_CASES` raises the number of seeds for a longer run.
fn iter_seeds(default_count: u64) -> impl Iterator<Item = u64> {
    0..std::env::var("VSMDB_PROPERTY_CASES").map_or(default_count, |count| count.parse().unwrap())
}

/// A random program with the `nop`s that it needs.
fn generate_valid_program(rng: &mut Rng, line_count: usize) -> String {
    let features = Features { computed_writes: rng.u8(..4) == 0, board_positions: false, ..Features::ALL };
    loop {
        let text = generate_random_program(rng, line_count, features);
        let repair = compute_nop_edits(&SourceText::new("test.vsm", &text), &parse_program(&text), &[]);
        let text = apply_edits(&text, &repair.edits);
        if find_errors(&SourceText::new("test.vsm", &text), &parse_program(&text)).is_empty() {
            return text;
        }
    }
}

/// The final board and the dump of `text`, after the statements `inputs`.
fn run_program(inputs: &str, text: &str) -> (Board, Vec<u8>) {
    let (mut board, mut dump) = (Board::default(), Vec::new());
    assert_eq!(emulate(&mut board, &parse_program(&format!("{inputs}\n{text}")), &mut dump).unwrap(), None);
    (board, dump)
}

#[track_caller]
fn assert_same_results(rng: &mut Rng, old: &str, new: &str, compares_memory: bool) {
    assert_eq!(
        find_errors(&SourceText::new("test.vsm", new), &parse_program(new)),
        [],
        "{old}\nbecame\n{new}"
    );
    let inputs = generate_random_inputs(rng).join("\n");
    let ((old_board, old_dump), (new_board, new_dump)) =
        (run_program(&inputs, old), run_program(&inputs, new));
    assert!(old_dump == new_dump, "the dumps differ:\n{old}\nbecame\n{new}");
    if compares_memory {
        let memories =
            Memory::ALL.into_iter().filter(|&memory| !memory.is_forwarding() && memory != Memory::Turnaround);
        assert_eq!(find_difference_in(&old_board, &new_board, memories), None, "{old}\nbecame\n{new}");
    }
}

#[test]
fn preserves_all_memory_and_dumps() {
    let mut saved_line_count = 0;
    for seed in iter_seeds(6) {
        let rng = &mut Rng::with_seed(seed);
        let text = generate_valid_program(rng, 30);
        let result = optimize_with(&text, &create_options(LiveOut::all()));
        assert_same_results(rng, &text, &result.text, true);
        saved_line_count += result.score_before - result.score_after;
    }
    assert!(saved_line_count > 20);
}

#[test]
fn preserves_partial_live_out_memory() {
    let dump_lm1 = "d get $ln0n0c0b0m3 48\nd get $ln0n3c1b7m15 48\n";
    for seed in iter_seeds(6) {
        let rng = &mut Rng::with_seed(1000 + seed);
        let text = generate_valid_program(rng, 40);
        let result = optimize_with(&text, &create_options(create_lm1_live_out()));
        assert_same_results(rng, &(text + dump_lm1), &(result.text + dump_lm1), false);
    }
}

#[test]
fn preserves_results_and_other_lines_for_a_range() {
    for seed in iter_seeds(4) {
        let rng = &mut Rng::with_seed(2000 + seed);
        let text = generate_valid_program(rng, 30);
        let (first, last) = (rng.usize(2..10), rng.usize(20..30));
        let options =
            OptimizeOptions { lines: Some(first as u32..=last as u32), ..create_options(LiveOut::all()) };
        let optimized = optimize_with(&text, &options).text;
        let lines: Vec<&str> = text.split_inclusive('\n').collect();
        assert!(
            optimized.starts_with(&lines[..first - 1].concat())
                && optimized.ends_with(&lines[last..].concat())
        );
        assert_same_results(rng, &text, &optimized, true);
    }
}

#[test]
fn plans_every_listed_move() {
    let (live_out, mut move_count) = (LiveOut::all(), 0);
    for seed in iter_seeds(3) {
        let rng = &mut Rng::with_seed(3000 + seed);
        let text = generate_valid_program(rng, 20);
        let planner = MovePlanner::new(&SourceText::new("test.vsm", &text), &live_out).unwrap();
        for line in 1..=text.lines().count() as u32 {
            let targets = planner.find_targets(line, 0).unwrap_or_default();
            let Some(target) =
                rng.choice(targets.iter().filter(|target| target.obstacle.is_none()).collect::<Vec<_>>())
            else {
                continue;
            };
            let edits = planner
                .plan_move(line, 0, target.line)
                .unwrap_or_else(|error| panic!("{line} to {target:?}: {error:?}\n{text}"));
            let [before, after] =
                [&text, &apply_edits(&text, &edits)].map(|text| parse_program(text).score().total());
            assert_eq!(before - after, u64::from(target.saves_line));
            move_count += 1;
        }
    }
    assert!(move_count > 5);
}
