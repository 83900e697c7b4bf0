//! Patches (the what-if commands): changes to the run that do not modify the source file.
//!
//! A patch that stores a value becomes a `d set` statement of the program. Stepping, watchpoints and
//! provenance therefore need no special case for it.

use crate::isa::{Instruction, Program, Set, Statement, StatementKind};
use crate::sim::Load;
use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Patch {
    /// The patch applies at the statement of this line, or at the next statement if the line has none.
    pub line: u32,
    /// The number of steps of the statement at `line` that precede the patch. Nonzero only inside a `nop/N`.
    pub step_offset: u32,
    pub kind: PatchKind,
    /// The command that created the patch, with control characters escaped.
    pub command_text: String,
}

#[derive(Clone, Debug)]
pub enum PatchKind {
    Set(Set),
    /// The host loads the contents of a file into board memory.
    Load(Load),
    /// The host raises the tag of the line's `wait`.
    ReleaseWait,
}

/// A program with its patches applied.
pub struct PatchedProgram {
    pub program: Program,
    /// Pairs of a statement index and the index of the patch that inserted it, in ascending statement order.
    pub inserted: Vec<(usize, usize)>,
}

pub fn apply_patches(program: Program, patches: &[Patch]) -> PatchedProgram {
    if patches.is_empty() {
        return PatchedProgram { program, inserted: Vec::new() };
    }
    let mut statements = program.into_statements();
    let mut sets = Vec::new();
    for (patch_index, patch) in patches.iter().enumerate() {
        match &patch.kind {
            PatchKind::Set(set) => sets.push((patch_index, patch, set)),
            PatchKind::Load(load) => sets.push((patch_index, patch, load.as_set())),
            PatchKind::ReleaseWait => release_wait(&mut statements, patch.line),
        }
    }
    // The sort is stable, so patches at one position keep the order in which they were given.
    sets.sort_by_key(|(_, patch, _)| (patch.line, patch.step_offset));
    let mut inserted: Vec<(usize, usize)> = Vec::new();
    for (patch_index, patch, set) in sets {
        let after_previous_patch = inserted.last().map_or(0, |&(statement, _)| statement + 1);
        let index = split_at_patch(&mut statements, patch).max(after_previous_patch);
        statements
            .insert(index, Statement::new(StatementKind::Set(set.clone()), patch.line, Span::default()));
        inserted.push((index, patch_index));
    }
    PatchedProgram { program: Program::new(statements), inserted }
}

fn release_wait(statements: &mut [Statement], line: u32) {
    let index = statements.partition_point(|statement| statement.line < line);
    if let Some(statement) = statements.get_mut(index).filter(|statement| statement.line == line)
        && let StatementKind::Instruction(Instruction { wait, .. }) | StatementKind::Nop { wait, .. } =
            &mut statement.kind
    {
        *wait = None;
    }
}

/// Returns the statement index at which `patch` applies. A `nop/N` that contains that step is split in two.
fn split_at_patch(statements: &mut Vec<Statement>, patch: &Patch) -> usize {
    let mut index = statements.partition_point(|statement| statement.line < patch.line);
    let mut remaining_steps = patch.step_offset;
    while remaining_steps > 0
        && let Some(statement) = statements.get_mut(index).filter(|statement| statement.line == patch.line)
    {
        index += 1;
        if let StatementKind::Nop { count, .. } = &mut statement.kind
            && *count > remaining_steps
        {
            let tail = StatementKind::Nop { count: *count - remaining_steps, wait: None };
            *count = remaining_steps;
            let tail = Statement::new(tail, statement.line, statement.span);
            statements.insert(index, tail);
            break;
        }
        remaining_steps -= statement.step_count() as u32;
    }
    index
}
