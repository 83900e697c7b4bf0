//! Counts the statements that use each unit and memory port in a statement range.

use crate::isa::{Memory, Program, Statement, Unit};
use std::ops::Range;

/// An execution unit or memory port. The timeline shows one column per resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resource {
    Unit(Unit),
    Port(Memory),
}

impl Resource {
    pub const ALL: [Resource; 11] = [
        Resource::Unit(Unit::Alu),
        Resource::Unit(Unit::Mau),
        Resource::Unit(Unit::Matrix),
        Resource::Unit(Unit::L1bm),
        Resource::Unit(Unit::L2bm),
        Resource::Unit(Unit::Mv),
        Resource::Port(Memory::Lm0),
        Resource::Port(Memory::Lm1),
        Resource::Port(Memory::Grf0),
        Resource::Port(Memory::Grf1),
        Resource::Port(Memory::T),
    ];

    pub fn get_name(self) -> &'static str {
        match self {
            Resource::Unit(unit) => unit.get_name(),
            Resource::Port(memory) => memory.name(),
        }
    }

    fn find_resource_index(self) -> Option<usize> {
        Resource::ALL.iter().position(|&other| other == self)
    }

    fn to_bit(self) -> u16 {
        self.find_resource_index().map_or(0, |index| 1 << index)
    }
}

pub struct Utilization {
    /// For each statement, one bit for each resource.
    resource_masks: Vec<u16>,
    totals: [u64; Resource::ALL.len()],
}

impl Utilization {
    pub fn from_program(program: &Program) -> Utilization {
        let resource_masks: Vec<u16> = program.statements().iter().map(compute_resource_mask).collect();
        let totals = Resource::ALL.map(|resource| count_uses(&resource_masks, resource));
        Utilization { resource_masks, totals }
    }

    /// How many of `statements` use `resource`.
    pub fn count_busy_statements(&self, resource: Resource, statements: Range<usize>) -> u64 {
        count_uses(&self.resource_masks[statements], resource)
    }

    pub fn get_total(&self, resource: Resource) -> u64 {
        resource.find_resource_index().map_or(0, |index| self.totals[index])
    }
}

fn compute_resource_mask(statement: &Statement) -> u16 {
    let mut mask = if statement.is_mv() { Resource::Unit(Unit::Mv).to_bit() } else { 0 };
    for expression in statement.iter_expressions() {
        mask |= Resource::Unit(expression.op.get_unit()).to_bit();
        expression.visit_accesses(|access| mask |= Resource::Port(access.memory.get_port_memory()).to_bit());
    }
    mask
}

fn count_uses(resource_masks: &[u16], resource: Resource) -> u64 {
    let bit = resource.to_bit();
    resource_masks.iter().filter(|&&mask| mask & bit != 0).count() as u64
}
