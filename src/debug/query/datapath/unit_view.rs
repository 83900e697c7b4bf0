//! The description of one unit in one cycle.

use crate::debug::query::value::Value;
use crate::isa::{Address, Cycle, GetError, Lanes, Mask, MatrixRegister, Memory, Mv, Pe, PePair, Unit};
use crate::number::{Precision, ValueType};
use std::ops::Range;

#[derive(Clone, Debug, Default)]
pub struct UnitView {
    /// The execution unit. `None` for a statement that uses no unit.
    pub unit: Option<Unit>,
    /// The opcode as written, or the whole statement if it has no expressions.
    pub opcode: String,
    /// Whether a patch inserted the statement. `opcode` is then the text of its command.
    pub is_patch: bool,
    pub inputs: Vec<BusValue>,
    pub output: Option<BusValue>,
    /// The flags that the ALU or the MAU produces.
    pub flags: Option<Lanes>,
    pub stores: Vec<StoreView>,
    /// A summary of the unit's values for each of the step's four cycles.
    pub cycles: Option<Box<[CycleSummary; 4]>>,
    pub notes: Vec<UnitNote>,
}

/// The contents of a 128-bit bus, as `[high long word, low long word]`.
pub type Bus = [u64; 2];

#[derive(Clone, Debug)]
pub struct BusValue {
    /// The operand, with the address that it has in this cycle and PE.
    pub name: String,
    pub bus: Bus,
    /// The lanes that carry data and not padding.
    pub lanes: [Lanes; 2],
    /// The lanes that the unit reads or produces.
    pub used_lanes: [Lanes; 2],
    pub value_type: ValueType,
    /// False for a forwarding register whose unit was idle or had an invalid source.
    pub is_valid: bool,
    /// Whether the operand is zero and has never been written.
    pub is_uninitialized: bool,
    pub origin: Option<BusOrigin>,
    /// The type in which the value was written, if the unit reads it in an incompatible type.
    pub written_as: Option<ValueType>,
}

/// The origin of a bus value. Statements are identified by their index.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BusOrigin {
    Forwarded {
        statement: usize,
        cycle: Cycle,
    },
    /// The unit that feeds the forwarding register was idle in the statement `producer`. `producer` is `None`
    /// if no instruction has run yet.
    IdleUnit {
        producer: Option<usize>,
    },
    /// The terms of a computed address. `last_shifted_pe` is the number in the operand's `j` modifier.
    ComputedAddress {
        address: Address,
        base: Option<i32>,
        t_offset: Option<i32>,
        last_shifted_pe: Option<u8>,
    },
    NeverWritten,
    /// The user's name for the location.
    Named(String),
    /// `statement` is the transfer that wrote the value to L1BM or the turnaround register.
    Sent {
        statement: usize,
    },
    /// A zero-flush mask applies to the output.
    Flushed {
        mask: Mask,
        flags: Lanes,
    },
}

#[derive(Clone, Debug)]
pub struct StoreView {
    pub name: String,
    /// The lanes of the bus that the destination would store without a mask.
    pub selected: [Lanes; 2],
    pub stored: [Lanes; 2],
    /// The write mask, with its flags in this cycle.
    pub mask: Option<(Mask, Lanes)>,
    /// The old and the new value of each long word that is stored.
    pub changes: Vec<(Value, Value)>,
}

#[derive(Clone, Debug)]
pub struct CycleSummary {
    /// The value of the source operand, if the expression has exactly one source.
    pub input: Option<BusValue>,
    pub output: BusValue,
}

/// An effect of a unit that its inputs and output do not show.
#[derive(Clone, Debug)]
pub enum UnitNote {
    /// The zero-based step `index` within a `nop/N`, where `count` is N.
    NopStep {
        index: u32,
        count: u32,
    },
    MvTransfer(Box<Mv>),
    /// The old and new values of the first long words that are stored.
    Changes {
        first: Vec<(Value, Value)>,
        remaining_count: usize,
    },
    /// The rows of the matrix, in the precision's view, that yield this PE's result.
    MatrixProduct {
        register: MatrixRegister,
        precision: Precision,
        rows: Range<usize>,
    },
    /// Only this `PePair` multiplies, and the focused PE is not in the pair.
    NotMultiplying(PePair),
    /// The expression multiplies `hbfe` values, for which the hardware's rounding is unknown.
    InexactProduct,
    MatrixColumnRead {
        register: MatrixRegister,
        column: usize,
    },
    MatrixRowWrite {
        register: MatrixRegister,
        row: usize,
    },
    /// `msl` or `msr` takes the result from another PE.
    Rotation {
        sender: Pe,
    },
    UpTransfer {
        role: UpTransferRole,
        is_turnaround_only: bool,
    },
    /// The source and the destination of an L2BM expression.
    MemoryTransfer([MemoryRange; 2]),
    /// The first entries that a `d get` prints for the focused PE.
    Dump(Vec<String>),
    InvalidGet(GetError),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum UpTransferRole {
    Sends,
    DoesNotSend { sender_mab: usize },
    Reduced { mabs: Range<usize> },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MemoryRange {
    pub memory: Memory,
    /// The accessed address range. `None` if the addresses depend on earlier statements.
    pub addresses: Option<Range<u32>>,
    /// Bit set of the participating L1Bs within an L2B.
    pub l1bs: u8,
}

impl BusValue {
    pub fn new(
        name: String,
        bus: Bus,
        lanes: [Lanes; 2],
        used_lanes: [Lanes; 2],
        value_type: ValueType,
    ) -> BusValue {
        BusValue {
            name,
            bus,
            lanes,
            used_lanes,
            value_type,
            is_valid: true,
            is_uninitialized: false,
            origin: None,
            written_as: None,
        }
    }
}
