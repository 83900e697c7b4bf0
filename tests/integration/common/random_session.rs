//! Debugger sessions on random programs.

use crate::common::console::execute_line;
use crate::common::{Features, generate_random_inputs, generate_random_program};
use fastrand::Rng;
use vsmdb::internal::console::Console;
use vsmdb::internal::debug::{Position, Session, SessionConfig, list_accesses};
use vsmdb::internal::isa::{Cell, Cycle, Direction, Pe, Program};
use vsmdb::internal::sim::Board;
use vsmdb::internal::source::SourceText;

/// A session on a random program, and the number of leading statements that set its inputs.
pub fn open_random_session(
    rng: &mut Rng,
    line_count: usize,
    features: Features,
    checkpoint_budget: usize,
) -> (Console, usize) {
    let inputs = generate_random_inputs(rng);
    let text = format!("{}\n{}", inputs.join("\n"), generate_random_program(rng, line_count, features));
    let source = Some(SourceText::new("random.vsm", text));
    let session = Session::open(SessionConfig { source, checkpoint_budget, ..SessionConfig::default() });
    (Console::new(session.unwrap()), inputs.len())
}

/// The board before `position`, from a plain run.
pub fn run_without_checkpoints(program: &Program, position: Position) -> Board {
    let mut board = Board::default();
    board.run(program, 0..position.statement).unwrap();
    if position.cycle > Cycle::FIRST {
        board.run_cycles(program, position.statement, position.cycle.index()).unwrap();
    }
    board
}

/// A cell that one of the last statements writes in a random PE. Moves the cursor and the focus there.
pub fn choose_written_cell(rng: &mut Rng, console: &mut Console) -> Option<Cell> {
    execute_line(console, &format!("pe {}", Pe::new(rng.usize(..Pe::COUNT))));
    execute_line(console, "goto end");
    execute_line(console, &format!("rcycle {}", rng.u32(1..24)));
    let writes = list_accesses(&console.session, Direction::Write);
    let cells = writes.iter().map(|write| write.cell).filter(|cell| !cell.memory.is_forwarding());
    rng.choice(cells.collect::<Vec<_>>())
}
