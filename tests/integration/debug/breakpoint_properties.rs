//! Watchpoints against a search that visits every cycle, on random programs.

use crate::common::Features;
use crate::common::console::{execute_line, execute_move};
use crate::common::random_session::{choose_written_cell, open_random_session};
use fastrand::Rng;
use vsmdb::internal::console::Console;
use vsmdb::internal::debug::{CursorState, Position};
use vsmdb::internal::isa::{Cell, Lanes, Memory, Pe};
use vsmdb::internal::syntax::Location;

/// Features that keep most L1Bs equal, so that the simulator computes them once.
const PE_FEATURES: Features =
    Features { board_positions: false, upper_memories: false, debug_statements: false, ..Features::ALL };

/// The positions after the cursor at which `is_expected` holds. Leaves the cursor at the end.
fn scan_cycles(console: &mut Console, is_expected: impl Fn(&CursorState) -> bool) -> Vec<Position> {
    let mut positions = Vec::new();
    while console.session.cursor().can_advance {
        execute_line(console, "cycle");
        if is_expected(console.session.cursor()) {
            positions.push(console.session.position());
        }
    }
    positions
}

/// The stops of `command`, repeated until no breakpoint triggers, in ascending order.
fn collect_stops(console: &mut Console, command: &str) -> Vec<Position> {
    let mut positions = Vec::new();
    while !execute_move(console, command).get_breakpoint_hits().is_empty() {
        positions.push(console.session.position());
    }
    positions.sort();
    positions
}

#[test]
fn watchpoint_stops_exactly_at_changing_cycles() {
    let mut stop_count = 0;
    for seed in 0..30 {
        let mut rng = Rng::with_seed(seed);
        let features = if seed % 8 == 0 { Features::ALL } else { PE_FEATURES };
        let (mut console, input_count) = open_random_session(&mut rng, 24, features, 64 << 20);
        let cell = choose_written_cell(&mut rng, &mut console);
        let Some(cell) = cell.filter(|cell| cell.memory.is_stored_by_cycle()) else { continue };
        let start = execute_move(&mut console, &format!("goto {input_count}")).position;
        let expected = scan_cycles(&mut console, |cursor| {
            cursor.before_cycle.read_cell(cell) != cursor.after_cycle.read_cell(cell)
        });
        execute_line(
            &mut console,
            &format!("watch {} if new != old as hex", Location::from_cell(cell, Lanes::ALL)),
        );
        for command in ["rcontinue", "continue"] {
            let mut actual = collect_stops(&mut console, command);
            actual.retain(|&position| position > start);
            let text = console.session.debuggee().source.text();
            assert_eq!(actual, expected, "seed {seed}: {command} on {cell} in:\n{text}");
        }
        stop_count += expected.len();
    }
    assert!(stop_count > 30, "only {stop_count} stops were tested");
}

#[test]
fn range_watchpoint_matches_per_word_evaluation() {
    let mut stop_count = 0;
    for seed in 0..2 {
        let mut rng = Rng::with_seed(seed);
        let features = Features { computed_writes: false, ..PE_FEATURES };
        let (mut console, _) = open_random_session(&mut rng, 150, features, 64 << 20);
        let pe = Pe::new(rng.usize(..Pe::COUNT));
        let expected = scan_cycles(&mut console, |cursor| {
            let mut cells = (0..8).map(|index| Cell::new(Memory::Grf1, pe, index));
            cells.any(|cell| {
                cursor.before_cycle.read_cell(cell) != 0 && cursor.after_cycle.read_cell(cell) == 0
            })
        });
        execute_line(&mut console, &format!("watch $ls0..16{pe} if new == 0 and old != 0 as hex"));
        for command in ["rcontinue", "continue"] {
            assert_eq!(collect_stops(&mut console, command), expected, "seed {seed}: {command}");
        }
        stop_count += expected.len();
    }
    assert!(stop_count > 3, "only {stop_count} stops were tested");
}

#[test]
fn conditional_read_watchpoint_stops_at_a_subset_of_the_reads() {
    let mut stop_count = 0;
    for seed in 0..2 {
        let mut rng = Rng::with_seed(seed);
        let (mut console, _) = open_random_session(&mut rng, 150, PE_FEATURES, 64 << 20);
        let cell = Cell::new(Memory::Grf0, Pe::new(rng.usize(..Pe::COUNT)), 2);
        let location = Location::from_cell(cell, Lanes::ALL);
        execute_line(&mut console, &format!("rwatch {location}"));
        let mut expected = Vec::new();
        while !execute_move(&mut console, "continue").get_breakpoint_hits().is_empty() {
            if console.session.cursor().before_step.read_cell(cell) != 0 {
                expected.push(console.session.position());
            }
        }
        execute_line(&mut console, "delete all");
        execute_line(&mut console, &format!("rwatch {location} if new != 0 as hex"));
        for command in ["rcontinue", "continue"] {
            assert_eq!(collect_stops(&mut console, command), expected, "seed {seed}: {command}");
        }
        stop_count += expected.len();
    }
    assert!(stop_count > 10, "only {stop_count} stops were tested");
}
