//! Finds the `wait` that completes each MV statement, which runs asynchronously on the chip [SDM 3.6.13].

use crate::isa::{Program, StatementKind};

/// For each MV statement, the index of the statement with the `wait` that completes it; `None` for an MV that is
/// never awaited, and for other statements. An untagged MV completes with the next tagged one that is awaited.
pub fn find_completing_waits(program: &Program) -> Vec<Option<usize>> {
    let statements = program.statements();
    let mut waits = vec![None; statements.len()];
    let mut next_wait_for_tag = [None::<usize>; 256];
    let mut earliest_wait = None;
    for (index, statement) in statements.iter().enumerate().rev() {
        if let Some(tag) = statement.get_wait_tag() {
            next_wait_for_tag[usize::from(tag.0)] = Some(index);
        }
        let StatementKind::Mv(mv) = &statement.kind else { continue };
        waits[index] = match mv.tag {
            Some(tag) => next_wait_for_tag[usize::from(tag.0)],
            None => earliest_wait,
        };
        earliest_wait = earliest_wait.into_iter().chain(waits[index]).min();
    }
    waits
}
