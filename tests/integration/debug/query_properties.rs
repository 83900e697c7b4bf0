//! The values that queries predict from a preview, compared with those of a plain run on random programs.

use crate::common::Features;
use crate::common::console::execute_line;
use crate::common::random_session::{choose_written_cell, open_random_session, run_without_checkpoints};
use fastrand::Rng;
use vsmdb::internal::debug::{
    CommandError, DEFAULT_CHECKPOINT_BUDGET, DebugExpression, Position, Stride, UnitNote, record_writes,
    trace_cycles,
};
use vsmdb::internal::isa::{Lanes, Memory, Pe};
use vsmdb::internal::number::ValueType;
use vsmdb::internal::syntax::Location;

const LINE_COUNT: usize = 12;

/// Every other program has no L2BM or MV transfers, so that its L1B is replayed in isolation.
fn select_features(seed: u64) -> Features {
    Features { upper_memories: seed.is_multiple_of(2), ..Features::ALL }
}

#[test]
fn traced_stores_equal_those_of_a_plain_run() {
    let mut store_count = 0;
    for seed in 0..6 {
        let mut rng = Rng::with_seed(seed);
        let (mut console, input_count) =
            open_random_session(&mut rng, LINE_COUNT, select_features(seed), DEFAULT_CHECKPOINT_BUDGET);
        execute_line(&mut console, &format!("pe {}", Pe::new(rng.usize(..Pe::COUNT))));
        let view = console.session.view();
        let program = &view.debuggee().program;
        trace_cycles(
            view,
            Position::from_statement_start(input_count)..Position::from_program_end(program),
            |cycle| {
                let cursor_view = view.with_position(cycle.position)?;
                let cursor = cursor_view.cursor();
                for unit in &cycle.units {
                    let noted = unit.notes.iter().flat_map(|note| match note {
                        UnitNote::Changes { first, .. } => &first[..],
                        _ => &[],
                    });
                    for (old, new) in unit.stores.iter().flat_map(|store| &store.changes).chain(noted) {
                        let expected = [&cursor.before_cycle, &cursor.after_cycle]
                            .map(|board| board.read_cell(new.cell));
                        assert_eq!(
                            [old.word, new.word],
                            expected,
                            "seed {seed}, {} at {:?}",
                            new.cell,
                            cycle.position
                        );
                        store_count += 1;
                    }
                }
                Ok::<(), CommandError>(())
            },
        )
        .unwrap();
    }
    assert!(store_count > 100, "only {store_count} stores were compared");
}

#[test]
fn history_samples_equal_values_of_a_plain_run() {
    let mut sample_count = 0;
    for seed in 0..8 {
        let mut rng = Rng::with_seed(seed);
        let (mut console, _) =
            open_random_session(&mut rng, LINE_COUNT, select_features(seed), DEFAULT_CHECKPOINT_BUDGET);
        let cell = choose_written_cell(&mut rng, &mut console);
        let Some(cell) = cell.filter(|cell| cell.memory.is_stored_by_cycle() && cell.memory != Memory::Mask)
        else {
            continue;
        };
        let expression =
            DebugExpression::from_location(Location::from_cell(cell, Lanes::ALL), Some(ValueType::Hex));
        let history = record_writes(&console.session, &expression).unwrap();
        let program = &console.session.debuggee().program;
        let read_before = |position| run_without_checkpoints(program, position).read_cell(cell);
        for sample in &history.samples {
            let expected = read_before(sample.position.move_forward(program, Stride::Cycle, 1));
            assert_eq!(
                sample.lanes[0].unwrap().bits,
                expected,
                "seed {seed}, {cell} at {:?}",
                sample.position
            );
            sample_count += 1;
        }
        let last = history.samples.last().map_or(history.initial.as_ref().unwrap(), |sample| &sample.lanes);
        assert_eq!(
            last[0].unwrap().bits,
            read_before(Position::from_program_end(program)),
            "seed {seed}, {cell}"
        );
    }
    assert!(sample_count > 4, "only {sample_count} samples were compared");
}
