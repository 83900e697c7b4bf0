//! Restored states against plain runs of the simulator, on random programs.

use crate::common::console::execute_line;
use crate::common::random_session::{open_random_session, run_without_checkpoints};
use crate::common::{Features, iter_writable_cells};
use fastrand::Rng;
use std::sync::LazyLock;
use vsmdb::internal::console::Console;
use vsmdb::internal::isa::Cell;

/// The prime stride covers the PE memories in a sample of the PEs, and a sample of the other memories.
static SAMPLED_CELLS: LazyLock<Vec<Cell>> = LazyLock::new(|| iter_writable_cells().step_by(61).collect());

fn choose_move(rng: &mut Rng) -> String {
    let count = rng.u32(1..200);
    let moves = [
        format!("cycle {count}"),
        format!("rcycle {count}"),
        format!("step {count}"),
        format!("rstep {}", count % 9),
        format!("next {}", count % 9),
        format!("goto t={}", 2 * count),
    ];
    rng.choice(moves).unwrap()
}

#[track_caller]
fn assert_matches_plain_run(console: &Console, seed: u64) {
    let session = &console.session;
    let expected = run_without_checkpoints(&session.debuggee().program, session.position());
    for &cell in SAMPLED_CELLS.iter() {
        assert_eq!(
            session.cursor().before_cycle.read_cell(cell),
            expected.read_cell(cell),
            "seed {seed}: {cell}"
        );
    }
}

#[test]
fn state_is_independent_of_navigation_path() {
    // With a budget of 0, checkpoints are dropped as soon as they are made.
    for (seed, checkpoint_budget) in [(0, 0), (1, 64 << 20)] {
        let mut rng = Rng::with_seed(seed);
        let features = Features { board_positions: false, upper_memories: seed == 1, ..Features::ALL };
        let (mut console, _) = open_random_session(&mut rng, 100, features, checkpoint_budget);
        for _ in 0..8 {
            execute_line(&mut console, &choose_move(&mut rng));
            assert_matches_plain_run(&console, seed);
        }
    }
}

#[test]
fn reused_checkpoints_equal_a_plain_run_of_the_patched_program() {
    for seed in 0..2 {
        let mut rng = Rng::with_seed(seed);
        let features = Features { board_positions: false, upper_memories: seed == 1, ..Features::ALL };
        let (mut console, _) = open_random_session(&mut rng, 50, features, 64 << 20);
        for round in 0..6 {
            execute_line(&mut console, &choose_move(&mut rng));
            let change =
                if round % 3 == 2 { "undo".to_owned() } else { format!("d set $ls0 1 l{}", round + 1) };
            execute_line(&mut console, &change);
            execute_line(&mut console, &choose_move(&mut rng));
            assert_matches_plain_run(&console, seed);
        }
    }
}
