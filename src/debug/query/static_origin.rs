//! The last write of a tensor element, where static analysis alone determines it.

use super::dependency::{DependencyKind, find_dependencies};
use super::last_write::find_static_write;
use crate::debug::replay::position::Position;
use crate::debug::replay::view::RunView;
use crate::isa::Destination;
use crate::judge::Element;

pub struct StaticOrigin<'a> {
    pub position: Position,
    /// The input elements that the write reads directly from the testcase's memory.
    pub inputs: Vec<Element<'a>>,
}

/// The last write of `element` before `before`. `None` if a computed address or a variable mask is involved.
pub fn find_static_origin<'a>(
    view: &'a RunView,
    element: Element,
    before: Position,
) -> Option<StaticOrigin<'a>> {
    let (debuggee, cell, lanes) = (view.debuggee(), element.cell(), element.get_half_words());
    if debuggee.write_index.iter_indirect_writers(cell.memory, before.statement + 1).next().is_some() {
        return None;
    }
    let mut replay = view.start_replay().to_static_only();
    let (statement, write) = find_static_write(&replay, cell, lanes, before)?;
    if write.find_destination().is_some_and(Destination::has_variable_mask) {
        return None;
    }
    let sources = find_dependencies(&mut replay, statement, &write, write.lanes & lanes).ok()?;
    let mut inputs = Vec::new();
    if let Some(testcase) = &debuggee.testcase
        && sources.iter().all(|source| source.role == DependencyKind::Operand)
    {
        for source in &sources {
            if debuggee.write_index.iter_candidates(source.cell, statement).next().is_none() {
                inputs.extend(
                    testcase
                        .find_inputs_at(source.cell)
                        .filter(|input| input.get_half_words().overlaps(source.lanes)),
                );
            }
        }
    }
    Some(StaticOrigin { position: Position::from_statement(statement, write.cycle), inputs })
}
