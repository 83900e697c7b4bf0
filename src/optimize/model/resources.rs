//! The issue constraints and port hazards of an operation as bit sets and keys, so that the search can test
//! two operations in a few instructions. The verifier applies the rules themselves to every result.

use super::id::Line;
use crate::isa::{
    Access, AluFunction, AluOp, Destination, Direction, Expression, Mask, MatrixRegister, Memory, Op, Region,
};
use crate::isa::{Accessor, IssueSlot, Latency, LatencyRule, SharedResource};
use rustc_hash::FxBuildHasher;
use std::hash::{BuildHasher, Hash};

/// The maximum number of steps for which a write blocks a port.
pub const PORT_HAZARD_STEPS: Line = 3;

/// The mask `/1000`.
pub const FIRST_CYCLE: Mask = Mask { entry: 0b1_1000, double_long: false };

/// A resource that at most one operation of a line can use. Bits 0 to 7 are the issue slots.
#[derive(Clone, Copy)]
enum ExclusiveResource {
    Wait = 8,
    DownTransfer,
    MatrixX,
    MatrixY,
    Flush,
    /// The bit of GRF0's write port. The next bits are for GRF1, LM0, LM1, T and the mask register.
    Grf0WritePort,
}

const UNIT_BITS: u32 = (1 << ExclusiveResource::Flush as u32) - 1;

/// The issue slots of MAU arithmetic, `mwrite` and `mread`. A line can use at most two of the three.
const MAU_SLOT_BITS: u32 =
    1 << IssueSlot::Mau as u32 | 1 << IssueSlot::MatrixWrite as u32 | 1 << IssueSlot::MatrixRead as u32;

/// An index in `Resources::settings`: an instruction field that must be equal for all operations of a line.
/// Indices 0 to 3 are the address fields of GRF0, GRF1, LM0 and LM1.
#[derive(Clone, Copy)]
enum Setting {
    Mask = 4,
    MauPrecision,
    MauPortB,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Resources {
    exclusive: u32,
    /// A key for the value of each [`Setting`]; 0 if the operation does not use it.
    settings: [u32; 8],
    read_ports: u16,
    /// `blocked_ports[n]` is the bit set of ports that cannot be read `n + 1` steps after the operation.
    blocked_ports: [u16; PORT_HAZARD_STEPS as usize],
    /// The number of conflicts among the `Resources` that were merged into this one.
    internal_conflicts: u8,
    is_used: bool,
}

impl Resources {
    pub const FIRST_CYCLE_MASK: Resources = {
        let mut settings = [0; 8];
        settings[Setting::Mask as usize] = get_mask_key(FIRST_CYCLE);
        Resources {
            exclusive: 0,
            settings,
            read_ports: 0,
            blocked_ports: [0; 3],
            internal_conflicts: 0,
            is_used: true,
        }
    };

    pub fn from_wait() -> Resources {
        let mut resources = Resources::default();
        resources.reserve_resource(ExclusiveResource::Wait as u32);
        resources
    }

    /// The resources of `expression` with the opcode `op`, excluding its sources and destinations.
    pub fn from_op(op: &Op, expression: &Expression) -> Resources {
        let mut resources = Resources::default();
        resources.reserve_resource(IssueSlot::from_op(op) as u32);
        match *op {
            // The immediate is encoded in the address field of LM0.
            Op::Alu(AluOp { function: AluFunction::Imm(_), .. }) => {
                resources.set_field_key(Memory::Lm0 as usize, "imm")
            }
            Op::Mau(op) => resources.reserve_mau(op.precision, op.matrix.map(|(register, _)| register)),
            Op::MatrixWrite(port) | Op::MatrixRead(port) => {
                resources.reserve_mau(port.precision, Some(port.side))
            }
            Op::Down(_) => resources.reserve_resource(ExclusiveResource::DownTransfer as u32),
            _ => {}
        }
        if let Some(mask) = expression.flush {
            resources.reserve_resource(ExclusiveResource::Flush as u32);
            resources.settings[Setting::Mask as usize] = get_mask_key(mask);
        }
        expression.visit_accesses(|access| {
            if matches!(access.memory, Memory::L1bm | Memory::L2bm) {
                resources.record_shared_access(&access, Accessor::from_op(op));
            }
        });
        resources
    }

    pub fn from_load(region: &Region) -> Resources {
        let mut resources = Resources::default();
        resources.set_field_key(region.memory as usize, region);
        resources.read_ports = get_port_bits(region.memory, Accessor::Pe, 0);
        resources
    }

    pub fn from_store(destination: &Destination) -> Resources {
        let mut resources = Resources::default();
        if let Some(mask) = destination.mask {
            resources.is_used = true;
            resources.settings[Setting::Mask as usize] = get_mask_key(mask);
        }
        let Some(memory) = destination.get_memory().map(Memory::get_port_memory) else { return resources };
        resources.reserve_resource(ExclusiveResource::Grf0WritePort as u32 + memory as u32);
        if matches!(memory, Memory::Lm0 | Memory::Lm1) {
            match destination.as_region() {
                Some(region) => resources.set_field_key(memory as usize, region),
                None => resources.set_field_key(memory as usize, "base register"),
            }
        }
        resources.block_ports(memory, Accessor::Pe, 0);
        resources
    }

    /// Adds the MAU's port B, which a second factor shares with the source of `mwrite`.
    pub fn with_mau_port_b(mut self, input: impl Hash) -> Resources {
        self.set_field_key(Setting::MauPortB as usize, input);
        self
    }

    pub fn is_empty(&self) -> bool {
        !self.is_used
    }

    #[inline]
    pub fn merge(&mut self, other: &Resources) {
        self.internal_conflicts += self.count_pair_conflicts(other) as u8 + other.internal_conflicts;
        self.exclusive |= other.exclusive;
        for (current, other) in self.settings.iter_mut().zip(other.settings) {
            *current = if *current == 0 { other } else { *current };
        }
        self.read_ports |= other.read_ports;
        for (current, other) in self.blocked_ports.iter_mut().zip(other.blocked_ports) {
            *current |= other;
        }
        self.is_used |= other.is_used;
    }

    pub fn shares_unit(&self, other: &Resources) -> bool {
        self.exclusive & other.exclusive & UNIT_BITS != 0
    }

    #[inline]
    pub fn count_setting_conflicts(&self, other: &Resources) -> i32 {
        let pairs = self.settings.iter().zip(&other.settings);
        pairs.map(|(&current, &other)| i32::from((current != other) & (current != 0) & (other != 0))).sum()
    }

    #[inline]
    pub fn count_pair_conflicts(&self, other: &Resources) -> i32 {
        i32::from(self.exclusive & other.exclusive != 0) + self.count_setting_conflicts(other)
    }

    /// The number of issue conflicts that `self` adds to a line that already uses the resources `others`.
    #[inline]
    pub fn count_line_conflicts<'a>(&self, others: impl Iterator<Item = &'a Resources>) -> i32 {
        let mut count = i32::from(self.internal_conflicts);
        let mut reserved = 0;
        for other in others {
            count += self.count_pair_conflicts(other);
            reserved |= other.exclusive;
        }
        let has_all_mau_slots = |bits| bits & MAU_SLOT_BITS == MAU_SLOT_BITS;
        count + i32::from(has_all_mau_slots(reserved | self.exclusive) && !has_all_mau_slots(reserved))
    }

    pub fn reads_port(&self) -> bool {
        self.read_ports != 0
    }

    pub fn blocks_port(&self, distance: Line) -> bool {
        self.blocked_ports[distance as usize - 1] != 0
    }

    /// Returns 1 if `later`, issued `distance` steps after `self`, reads a port that `self` blocks; else 0.
    pub fn count_port_hazards(&self, later: &Resources, distance: Line) -> i32 {
        i32::from(self.blocked_ports[distance as usize - 1] & later.read_ports != 0)
    }

    /// The memory whose port `self` still blocks when `later` reads that port `distance` steps afterwards.
    pub fn find_blocked_memory(&self, later: &Resources, distance: Line) -> Option<Memory> {
        let ports = self.blocked_ports[distance as usize - 1] & later.read_ports;
        let memories = [Memory::Lm0, Memory::Lm1, Memory::L2bm];
        let memory =
            memories.into_iter().find(|&memory| ports & get_port_bits(memory, Accessor::L2bm, 0) != 0);
        (ports != 0).then(|| memory.unwrap_or(Memory::L1bm))
    }

    fn reserve_resource(&mut self, bit: u32) {
        self.is_used = true;
        self.exclusive |= 1 << bit;
    }

    fn set_field_key(&mut self, setting: usize, value: impl Hash) {
        self.is_used = true;
        let hash = FxBuildHasher.hash_one(value);
        self.settings[setting] = (hash ^ hash >> 32) as u32 | 1;
    }

    fn reserve_mau(&mut self, precision: impl Hash, matrix: Option<MatrixRegister>) {
        self.set_field_key(Setting::MauPrecision as usize, precision);
        match matrix {
            Some(MatrixRegister::X) => self.reserve_resource(ExclusiveResource::MatrixX as u32),
            Some(MatrixRegister::Y) => self.reserve_resource(ExclusiveResource::MatrixY as u32),
            None => {}
        }
    }

    fn record_shared_access(&mut self, access: &Access, accessor: Accessor) {
        match access.direction {
            Direction::Read => self.read_ports |= get_port_bits(access.memory, accessor, access.l1bs),
            Direction::Write => self.block_ports(access.memory, accessor, access.l1bs),
        }
    }

    fn block_ports(&mut self, memory: Memory, writer: Accessor, l1bs: u8) {
        for reader in [Accessor::Pe, Accessor::L2bm] {
            if let Some(rule) = LatencyRule::find(memory, writer, reader)
                && rule.resource != SharedResource::Address
                && let Latency::Steps(steps) = rule.latency
            {
                for ports in &mut self.blocked_ports[..steps as usize - 1] {
                    *ports |= get_port_bits(memory, reader, l1bs);
                }
            }
        }
    }
}

const fn get_mask_key(mask: Mask) -> u32 {
    1 + 2 * mask.entry as u32 + mask.double_long as u32
}

/// The ports through which `reader` reads `memory`. Each L1B has its own port towards L2BM.
fn get_port_bits(memory: Memory, reader: Accessor, l1bs: u8) -> u16 {
    match (memory, reader) {
        (Memory::Lm0, _) => 1,
        (Memory::Lm1, _) => 2,
        (Memory::L2bm, _) => 4,
        (Memory::L1bm, Accessor::Pe) => 8,
        (Memory::L1bm, _) => u16::from(l1bs) << 8,
        _ => 0,
    }
}
