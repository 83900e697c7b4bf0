//! The latencies between a write and a read of the same memory [SDM 3.6.3].

use super::access::Access;
use crate::isa::instruction::Op;
use crate::isa::machine::{Cycle, Memory, Step, Time};
use crate::source::RuleId;

/// The largest number of steps that any rule requires between a write and a read.
pub const MAX_LATENCY_STEPS: u64 = 3;

#[derive(Debug, PartialEq, Eq)]
pub struct LatencyRule {
    pub id: RuleId,
    pub latency: Latency,
    pub resource: SharedResource,
    pub explanation: &'static str,
}

/// The minimum of read time minus write time. The SDM counts the cycles or steps strictly between the write
/// and the read, so its figures are smaller by 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Latency {
    Cycles(u64),
    Steps(u64),
}

/// The resource that a write and a read must share for a rule to apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SharedResource {
    Address,
    L1b,
    Port,
}

/// The hardware unit that performs the write or the read of a latency rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Accessor {
    Pe,
    L2bm,
    Multicast,
    Dar,
    Mv,
}

impl Accessor {
    pub const fn from_op(op: &Op) -> Accessor {
        match op {
            Op::L2bm(_) => Accessor::L2bm,
            Op::Multicast(_) => Accessor::Multicast,
            Op::DarLoad(_) | Op::DarWrite => Accessor::Dar,
            _ => Accessor::Pe,
        }
    }
}

impl LatencyRule {
    /// The rule for a write by `writer` to `memory` or its base register, and a later read by `reader`.
    pub const fn find(memory: Memory, writer: Accessor, reader: Accessor) -> Option<&'static LatencyRule> {
        use Accessor::{L2bm, Multicast, Mv, Pe};
        Some(match (memory, writer, reader) {
            (Memory::Grf0 | Memory::Grf1, ..) => &GRF_RACE,
            (Memory::T, ..) => &T_RACE,
            (Memory::Lm0 | Memory::Lm1, ..) => &LM_PORT,
            (Memory::L1bm, Pe, Pe) => &L1BM_PORT_PE,
            (Memory::L1bm, Pe, _) => &PE_TO_L1BM_READ,
            (Memory::L1bm, L2bm, Pe) => &L2_DOWN_TO_PE,
            (Memory::L1bm, Multicast, Pe) => &MULTICAST_TO_PE,
            (Memory::L1bm, Multicast, _) => &MULTICAST_TO_L1BM_READ,
            (Memory::L1bm, L2bm, _) => &L2_DOWN_TO_L1BM_READ,
            (Memory::L2bm, L2bm, L2bm) => &L2BM_PORT,
            (Memory::L2bm, L2bm, Mv) => &L2BM_WRITE_TO_MV,
            _ => return None,
        })
    }

    /// Whether any rule concerns `memory`.
    pub const fn applies_to(memory: Memory) -> bool {
        use Memory::{Grf0, Grf1, L1bm, L2bm, Lm0, Lm1, T};
        matches!(memory.get_port_memory(), Grf0 | Grf1 | T | Lm0 | Lm1 | L1bm | L2bm)
    }

    pub fn from_id(id: RuleId) -> Option<&'static LatencyRule> {
        LATENCY_RULES.iter().find(|rule| rule.id == id)
    }

    pub const fn counts_steps(&self) -> bool {
        matches!(self.latency, Latency::Steps(_))
    }

    /// The first time at which a write at `write_time` may be read.
    pub fn get_ready_time(&self, write_time: Time) -> Time {
        match self.latency {
            Latency::Cycles(cycles) => Time(write_time.0 + cycles),
            Latency::Steps(steps) => Step(write_time.get_step().0 + steps).to_time(Cycle::FIRST),
        }
    }
}

/// Returns the earliest time at which a PE (for L2BM, an L1B) may read the data of `write`, which `op`
/// performs at `write_time`. If no rule applies, returns the start of the next step.
pub fn get_ready_time(op: &Op, write: &Access, write_time: Time) -> Time {
    let memory = write.memory.get_port_memory();
    let reader = if memory == Memory::L2bm { Accessor::L2bm } else { Accessor::Pe };
    match LatencyRule::find(memory, Accessor::from_op(op), reader) {
        Some(rule) => rule.get_ready_time(write_time),
        None => Step(write_time.get_step().0 + 1).to_time(Cycle::FIRST),
    }
}

static LATENCY_RULES: [LatencyRule; 11] = [
    GRF_RACE,
    T_RACE,
    LM_PORT,
    L1BM_PORT_PE,
    PE_TO_L1BM_READ,
    L2_DOWN_TO_PE,
    MULTICAST_TO_PE,
    MULTICAST_TO_L1BM_READ,
    L2_DOWN_TO_L1BM_READ,
    L2BM_PORT,
    L2BM_WRITE_TO_MV,
];

const GRF_RACE: LatencyRule = LatencyRule {
    id: RuleId::GrfRace,
    latency: Latency::Cycles(7),
    resource: SharedResource::Address,
    explanation: "a GRF word can be read from the 7th cycle after its write [SDM 3.6.3.9]",
};

const T_RACE: LatencyRule = LatencyRule {
    id: RuleId::TRace,
    latency: Latency::Cycles(7),
    resource: SharedResource::Address,
    explanation: "an entry of T can be read from the 7th cycle after its write [SDM 3.6.3.9]",
};

const LM_PORT: LatencyRule = LatencyRule {
    id: RuleId::LmPort,
    latency: Latency::Steps(3),
    resource: SharedResource::Port,
    explanation: "an LM has one port: for two steps after a write, no address can be read [SDM 3.6.3.9]",
};

const L1BM_PORT_PE: LatencyRule = LatencyRule {
    id: RuleId::L1bmPortPe,
    latency: Latency::Steps(3),
    resource: SharedResource::Port,
    explanation: "for two steps after the PEs write L1BM, they can read none of it [SDM 3.6.3.8]",
};

const PE_TO_L1BM_READ: LatencyRule = LatencyRule {
    id: RuleId::PeToL1bmRead,
    latency: Latency::Cycles(11),
    resource: SharedResource::Address,
    explanation: "a word from the PEs can leave L1BM from the 11th cycle after [SDM 3.6.3.7]",
};

const L2_DOWN_TO_PE: LatencyRule = LatencyRule {
    id: RuleId::L2DownToPe,
    latency: Latency::Cycles(7),
    resource: SharedResource::Address,
    explanation: "the PEs can read a word from L2BM from the 7th cycle after [SDM 3.6.3.6]",
};

const MULTICAST_TO_PE: LatencyRule = LatencyRule {
    id: RuleId::MulticastToPe,
    latency: Latency::Cycles(11),
    resource: SharedResource::Address,
    explanation: "the PEs can read a word from `l2bmi` from the 11th cycle after [SDM 3.6.3.5]",
};

const MULTICAST_TO_L1BM_READ: LatencyRule = LatencyRule {
    id: RuleId::MulticastToL1bmRead,
    latency: Latency::Steps(4),
    resource: SharedResource::L1b,
    explanation: "an L1B that receives from `l2bmi` cannot send for three steps [SDM 3.6.3.4]",
};

const L2_DOWN_TO_L1BM_READ: LatencyRule = LatencyRule {
    id: RuleId::L2DownToL1bmRead,
    latency: Latency::Steps(3),
    resource: SharedResource::L1b,
    explanation: "an L1B that receives from L2BM cannot send for two steps [SDM 3.6.3.3]",
};

const L2BM_PORT: LatencyRule = LatencyRule {
    id: RuleId::L2bmPort,
    latency: Latency::Steps(4),
    resource: SharedResource::Port,
    explanation: "for three steps after the L1Bs write L2BM, they can read none of it [SDM 3.6.3.2]",
};

const L2BM_WRITE_TO_MV: LatencyRule = LatencyRule {
    id: RuleId::L2bmWriteToMv,
    latency: Latency::Steps(2),
    resource: SharedResource::Address,
    explanation: "one PE step must lie between a write to L2BM and an MV that reads it [SDM 3.6.3.1]",
};

/// The minimum distance in steps from a write of a word in `write_cycle` to its read in `read_cycle`; 1 if no
/// rule applies.
pub fn get_latency_steps(
    memory: Memory,
    (writer, write_cycle): (Accessor, Cycle),
    (reader, read_cycle): (Accessor, Cycle),
) -> u64 {
    LatencyRule::find(memory, writer, reader).map_or(1, |rule| {
        let ready_time = rule.get_ready_time(Step(0).to_time(write_cycle));
        (ready_time.0 - u64::from(read_cycle.as_u32())).div_ceil(4)
    })
}
