//! `why` against plain runs of the simulator, on random programs.

use crate::common::console::execute_line;
use crate::common::random_session::{choose_written_cell, open_random_session, run_without_checkpoints};
use crate::common::{Features, get_writable_indices};
use fastrand::Rng;
use std::collections::HashMap;
use vsmdb::internal::console::{ProvenanceCommand, execute_command};
use vsmdb::internal::debug::{Position, ValueSource};
use vsmdb::internal::format::format_why_tree;
use vsmdb::internal::isa::{Cell, DebugTarget, Lanes, Length, Memory, Pe, Scope, Set};
use vsmdb::internal::sim::Board;
use vsmdb::internal::syntax::Location;

#[test]
fn provenance_leaves_determine_value() {
    let mut tree_count = 0;
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let features = Features { computed_writes: false, board_positions: seed % 8 == 0, ..Features::ALL };
        let (mut console, input_count) = open_random_session(&mut rng, 24, features, 64 << 20);
        let Some(cell) = choose_written_cell(&mut rng, &mut console) else { continue };
        execute_line(&mut console, "goto end");
        execute_line(&mut console, &format!("why {} depth 1000", Location::from_cell(cell, Lanes::ALL)));
        let mut row = 0;
        while let Some(tree_row) = console.why.as_ref().unwrap().rows().get(row).filter(|_| row < 400) {
            if tree_row.can_open && !tree_row.is_open && tree_row.shared_with.is_none() {
                execute_command(&ProvenanceCommand::OpenRow(row).into(), &mut console).unwrap();
            }
            row += 1;
        }
        let tree = console.why.as_ref().unwrap();
        let (rows, program) = (tree.rows(), &console.session.debuggee().program);
        if rows.len() > 400 {
            continue;
        }
        let mut leaves: HashMap<Cell, Lanes> = HashMap::new();
        for node in (0..rows.len()).map(|index| tree.get_node(index)) {
            if node.source == ValueSource::NeverWritten
                || node.get_write_site().is_some_and(|site| site.position.statement < input_count)
            {
                let lanes = leaves.entry(node.value.cell).or_default();
                *lanes = *lanes | node.value.lanes;
            }
        }
        let node = tree.get_node(rng.usize(..rows.len()));
        let expected_word = run_without_checkpoints(program, node.before).read_cell(node.value.cell);
        assert_eq!(
            node.value.lanes.extract_bits(node.value.word),
            node.value.lanes.extract_bits(expected_word),
            "seed {seed}: {node:?}"
        );

        let start = run_without_checkpoints(program, Position::from_statement_start(input_count));
        let mut board = randomize_board_except(&mut rng, &start, &leaves);
        board.run(program, input_count..program.statements().len()).unwrap();
        let tree = format_why_tree(tree).join("\n");
        assert_eq!(
            board.read_cell(cell),
            console.session.cursor().before_cycle.read_cell(cell),
            "seed {seed}:\n{}\n{tree}",
            console.session.debuggee().source.text()
        );
        tree_count += 1;
    }
    assert!(tree_count > 35, "only {tree_count} trees were checked");
}

/// Randomizes every cell that `d set` can write, except the lanes in `retained_lanes`.
fn randomize_board_except(rng: &mut Rng, start: &Board, retained_lanes: &HashMap<Cell, Lanes>) -> Board {
    let mut board = start.clone();
    let mut set = |cell: Cell, scope, value: u64| {
        // `d set` writes the low long word of T only together with the high one.
        let (length, payload) = match cell.memory {
            Memory::T => {
                let pair = [0, 1].map(|index| Cell { index: cell.index & !1 | index, ..cell });
                (
                    Length::DoubleLong,
                    pair.map(|other| if other == cell { value } else { board.read_cell(other) })[..].into(),
                )
            }
            _ => (Length::Long, [value][..].into()),
        };
        board.apply_set(&Set {
            target: DebugTarget { memory: cell.memory, length, address: cell.get_address(), scope },
            payload,
        });
    };
    let is_settable = |cell: &Cell| {
        cell.memory.is_word_addressed()
            || matches!(cell.memory, Memory::T | Memory::L1bm | Memory::L2bm | Memory::Dram)
    };
    let mut random_words = HashMap::new();
    let list_cells =
        |memory| get_writable_indices(memory).map(move |index| Cell::new(memory, Pe::default(), index));
    for cell in Memory::ALL.into_iter().flat_map(list_cells).filter(is_settable) {
        set(cell, Scope::BOARD, *random_words.entry((cell.memory, cell.index)).or_insert(rng.u64(..)));
    }
    for (&cell, lanes) in retained_lanes.iter().filter(|(cell, _)| is_settable(cell)) {
        let random_word = random_words.get(&(cell.memory, cell.index)).copied().unwrap_or(0);
        set(
            cell,
            cell.get_scope(),
            start.read_cell(cell) & lanes.to_bit_mask() | random_word & !lanes.to_bit_mask(),
        );
    }
    board
}
