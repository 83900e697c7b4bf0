//! Whether a result is eventually stored, directly or through forwarding registers. Only then is an early
//! read an error, and only then does an invalid `$aluf` abort the emulator.

use crate::isa::{
    Cycles, Destination, Expression, Instruction, IssueSlot, Lanes, Memory, Op, Output, Program, Source,
    Statement, StatementKind,
};
use std::cell::OnceCell;

/// The kind of taint to propagate. The kinds differ in the operations that clear them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Taint {
    /// The assembler's taint on a value that was read too early. A zero flush clears it.
    Early,
    /// The emulator's taint on the output of an idle unit. Flags do not propagate it.
    Invalid,
}

/// The registers that pass a value from one step to the next.
const FORWARDING_REGISTERS: [Memory; 5] =
    [Memory::Aluf, Memory::Mauf, Memory::Lbf, Memory::Mreadf, Memory::Turnaround];

/// For each of [`FORWARDING_REGISTERS`], the cycles whose contents are eventually stored.
type LiveCycles = [Cycles; FORWARDING_REGISTERS.len()];

pub struct ForwardingLiveness<'a> {
    program: &'a Program,
    taint: Taint,
    /// The live cycles after each statement. Computed lazily, since only an early or invalid read needs them.
    live_out: OnceCell<Vec<LiveCycles>>,
}

impl<'a> ForwardingLiveness<'a> {
    pub fn new(program: &'a Program, taint: Taint) -> ForwardingLiveness<'a> {
        ForwardingLiveness { program, taint, live_out: OnceCell::new() }
    }

    /// The cycles in which the result of `expression`, which is part of statement `index`, is eventually stored.
    pub fn get_stored_cycles(&self, index: usize, expression: &Expression) -> Cycles {
        let live_out = self.live_out.get_or_init(|| self.compute_live_out());
        self.compute_stored_cycles(&self.program.statements()[index], expression, &live_out[index])
    }

    fn compute_live_out(&self) -> Vec<LiveCycles> {
        let statements = self.program.statements();
        let mut live_outs = vec![LiveCycles::default(); statements.len()];
        let mut live = LiveCycles::default();
        for (statement, live_out) in statements.iter().zip(&mut live_outs).rev() {
            *live_out = live;
            match &statement.kind {
                StatementKind::Instruction(instruction) => {
                    live = self.compute_live_in(statement, instruction, live_out);
                }
                StatementKind::Invalid => live = LiveCycles::default(),
                _ => {}
            }
        }
        live_outs
    }

    fn compute_live_in(
        &self,
        statement: &Statement,
        instruction: &Instruction,
        live_out: &LiveCycles,
    ) -> LiveCycles {
        let mut live_in = *live_out;
        if !instruction.noforward {
            let keeps_turnaround =
                instruction.find_up_transfer().is_none() && !instruction.destroys_turnaround();
            for (cycles, register) in live_in.iter_mut().zip(FORWARDING_REGISTERS) {
                if register != Memory::Turnaround || !keeps_turnaround {
                    *cycles = Cycles::NONE;
                }
            }
        }
        for expression in &instruction.expressions {
            let reads_turnaround = IssueSlot::from_op(&expression.op) == IssueSlot::Turnaround;
            let sources = expression.sources.iter().filter_map(Source::get_memory);
            let memories = sources.chain(reads_turnaround.then_some(Memory::Turnaround));
            for index in memories.filter_map(get_register_index) {
                live_in[index] = live_in[index] | self.compute_stored_cycles(statement, expression, live_out);
            }
        }
        live_in
    }

    fn compute_stored_cycles(
        &self,
        statement: &Statement,
        expression: &Expression,
        live_out: &LiveCycles,
    ) -> Cycles {
        let register = match expression.op {
            Op::Up(up) if up.port.address.is_none() => Some(Memory::Turnaround),
            op => op.get_forwarding_register(),
        };
        // Any other operation stores directly, to L1BM, L2BM or a matrix register.
        let Some(index) = register.and_then(get_register_index) else { return Cycles::ALL };
        let is_forwarded = statement.as_instruction().is_none_or(|instruction| !instruction.noforward);
        let mut stored = if is_forwarded { live_out[index] } else { Cycles::NONE };
        for destination in &expression.destinations {
            stored = stored | self.get_written_cycles(statement, destination);
        }
        match self.taint {
            Taint::Early => stored & statement.get_live_cycles(expression.flush),
            Taint::Invalid => stored,
        }
    }

    fn get_written_cycles(&self, statement: &Statement, destination: &Destination) -> Cycles {
        let always_stores_low_long_word = !destination.get_stored_lanes(Lanes::NONE, 1).is_empty();
        match (self.taint, destination.output) {
            (_, Output::Nowrite) | (Taint::Invalid, Output::Flags(_)) => Cycles::NONE,
            (Taint::Invalid, _) if always_stores_low_long_word => Cycles::ALL,
            _ => statement.get_live_cycles(destination.mask),
        }
    }
}

fn get_register_index(memory: Memory) -> Option<usize> {
    FORWARDING_REGISTERS.iter().position(|&register| register == memory)
}
