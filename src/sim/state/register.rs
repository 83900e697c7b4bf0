//! Registers that hold a bus for each cycle, and whether their contents are valid.

use crate::isa::{Cycle, Memory, Pe};
use crate::sim::kernel::Buses;
use triomphe::Arc;

/// A forwarding register, the turnaround register, or a unit's output before it is committed.
#[derive(Clone)]
pub struct BusRegister {
    pub buses: Arc<Buses>,
    pub validity: Validity,
}

impl BusRegister {
    pub fn new(validity: Validity) -> BusRegister {
        BusRegister { buses: Arc::new(Buses::ZERO), validity }
    }

    /// Returns the register's buses, or all-zero buses if its validity is `Idle`.
    #[inline]
    pub fn get_buses(&self) -> &Buses {
        if self.validity.is_idle() { &Buses::ZERO } else { &self.buses }
    }

    /// Returns the register's buses, or `Err` with the `PoisonSource` if any PE holds an invalid value.
    #[inline]
    pub fn get_valid_buses(&self) -> Result<&Buses, PoisonSource> {
        match self.validity {
            Validity::Poisoned(source, _) => Err(source),
            _ => Ok(&self.buses),
        }
    }

    /// Sets the validity, and returns the buses for a unit to overwrite.
    #[inline]
    pub fn begin_write(&mut self, validity: Validity) -> &mut Buses {
        self.validity = validity;
        Arc::make_mut(&mut self.buses)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Validity {
    Valid,
    /// The unit produced no output, and the buses are stale.
    Idle,
    /// Some PEs hold invalid values. The array has one `$peid` bit set of those PEs for each cycle.
    Poisoned(PoisonSource, [u64; 4]),
}

/// The origin of an invalid value. The value causes an abort only if it is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PoisonSource {
    /// The statement at index `statement` read the forwarding `register`, whose unit had been idle.
    IdleUnit { statement: usize, register: Memory },
    /// The statement at index `statement` multiplied a block whose exponents differ.
    Block { statement: usize },
}

impl PoisonSource {
    pub fn statement(self) -> usize {
        let (PoisonSource::IdleUnit { statement, .. } | PoisonSource::Block { statement }) = self;
        statement
    }
}

impl Validity {
    #[inline]
    pub fn is_valid(&self) -> bool {
        matches!(self, Validity::Valid)
    }

    #[inline]
    pub fn is_idle(&self) -> bool {
        matches!(self, Validity::Idle)
    }

    pub fn is_valid_at(&self, pe: Pe, cycle: Cycle) -> bool {
        match self {
            Validity::Valid => true,
            Validity::Idle => false,
            Validity::Poisoned(_, pes) => pes[cycle.index()] >> pe.get_peid() & 1 == 0,
        }
    }

    /// Applies `map_pes` to the poisoned PEs of each cycle, given as one bit for each `$peid`.
    pub fn map_poisoned_pes(self, map_pes: impl Fn(u64) -> u64) -> Validity {
        let Validity::Poisoned(source, pes) = self else { return self };
        match pes.map(map_pes) {
            [0, 0, 0, 0] => Validity::Valid,
            pes => Validity::Poisoned(source, pes),
        }
    }

    /// Returns the validity of a result computed from values with the validities `self` and `other`.
    pub fn combine(self, other: Validity) -> Validity {
        match (self, other) {
            (Validity::Poisoned(source, pes), Validity::Poisoned(_, other_pes)) => {
                Validity::Poisoned(source, std::array::from_fn(|cycle| pes[cycle] | other_pes[cycle]))
            }
            (Validity::Valid, _) => other,
            _ => self,
        }
    }
}
