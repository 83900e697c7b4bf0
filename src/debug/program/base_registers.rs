//! Finds the statements from which the base registers of LM0 and LM1 affect addresses.

use crate::isa::{Memory, Program, Region, Statement};

/// For each base register, the index of the first statement that writes it. Until then its value is zero.
#[derive(Clone, Copy)]
pub struct FirstBaseWrites {
    lm0: Option<usize>,
    lm1: Option<usize>,
}

impl FirstBaseWrites {
    pub fn from_program(program: &Program) -> FirstBaseWrites {
        let writes_register = |statement: &Statement, register| {
            let mut destinations =
                statement.iter_expressions().flat_map(|expression| &expression.destinations);
            destinations.any(|destination| destination.get_memory() == Some(register))
        };
        let find_first_write =
            |register| program.statements().iter().position(|statement| writes_register(statement, register));
        FirstBaseWrites { lm0: find_first_write(Memory::Lm0Base), lm1: find_first_write(Memory::Lm1Base) }
    }

    /// The base register of `memory`, if a statement before `statement` has written it.
    pub fn find_active_base(self, memory: Memory, statement: usize) -> Option<Memory> {
        let register = memory.get_base_register()?;
        let first_write = if register == Memory::Lm0Base { self.lm0 } else { self.lm1 };
        (first_write? < statement).then_some(register)
    }

    /// Whether the addresses of `region` at `statement` depend on run-time values.
    pub fn is_computed(self, region: &Region, statement: usize) -> bool {
        region.t_indirect
            || region.madpe.is_some()
            || self.find_active_base(region.memory, statement).is_some()
    }
}
