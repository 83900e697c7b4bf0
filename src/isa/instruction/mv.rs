//! MV statements: transfers among PDM, DRAM and L2BM [SDM 3.5].

use crate::isa::{Address, Cell, Level, Memory, Pe, Reduction};
use crate::source::Span;
use smallvec::SmallVec;
use std::fmt;
use std::ops::Range;

/// The transfer granularity, in long words.
pub const CHUNK_LONG_WORDS: u32 = 16;

/// The identifier by which a `wait` refers to an MV statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tag(pub u8);

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "i{:02x}", self.0)
    }
}

/// How one endpoint of a transfer selects its group, or its L2B within the group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnitSelector {
    /// The single unit whose index follows `@`.
    Named,
    /// Selects all groups, or all L2Bs of a group.
    Each,
    /// The groups in round-robin order, one chunk each.
    InTurn,
    /// Selects no unit, because the endpoint's memory is above this topology level.
    Absent,
}

/// The formula for an endpoint's chunk index, from the transfer's round index `q`, group `g` and L2B `l`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ChunkOrder {
    /// The chunk index is the round index `q`.
    Straight,
    /// The chunk index is `q / 4`, for round index `q`.
    Quarter,
    /// The chunk index is `2 × (q / 4) + l`, for round index `q` and L2B index `l`.
    Paired,
    /// The chunk index is `8q + 2g + l`, for round index `q`, group index `g` and L2B index `l`.
    Interleaved,
}

/// The source or the destination of an `MvMode`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MvEndpoint {
    pub memory: Memory,
    pub group: UnitSelector,
    pub l2b: UnitSelector,
    order: ChunkOrder,
}

impl MvEndpoint {
    /// Returns (group count, L2B count per group) of the units that have distinct data at this endpoint.
    fn count_distinct_units(&self) -> (usize, usize) {
        let groups = self.group == UnitSelector::Each || self.order == ChunkOrder::Interleaved;
        let l2bs = self.l2b == UnitSelector::Each
            || matches!(self.order, ChunkOrder::Paired | ChunkOrder::Interleaved);
        (if groups { 4 } else { 1 }, if l2bs { 2 } else { 1 })
    }

    /// The number of long words accessed in each memory of this endpoint by a transfer of `size`.
    pub const fn get_extent(&self, size: u32) -> u32 {
        match self.order {
            ChunkOrder::Straight => size,
            ChunkOrder::Quarter => size / 4,
            ChunkOrder::Paired => size / 2,
            ChunkOrder::Interleaved => size * 8,
        }
    }
}

/// An MV transfer mode, as listed in SDM 3.5.8.
#[derive(Debug, PartialEq, Eq)]
pub struct MvMode {
    /// The subsection number `N` under which SDM 3.5.8.N specifies this mode.
    pub number: u8,
    pub name: &'static str,
    pub from: MvEndpoint,
    pub to: MvEndpoint,
    /// The transfer rates in long words of `Mv::size` per cycle: within one group, and between two named
    /// groups.
    rates: (u32, u32),
}

#[rustfmt::skip]
pub static MV_MODES: [MvMode; 24] = {
    use ChunkOrder::{Interleaved, Paired, Quarter, Straight};
    use UnitSelector::{Absent, Each, InTurn, Named};
    const fn create_pdm_endpoint(group: UnitSelector, order: ChunkOrder) -> MvEndpoint { MvEndpoint { memory: Memory::Pdm, group, l2b: Absent, order } }
    const fn create_dram_endpoint(group: UnitSelector, order: ChunkOrder) -> MvEndpoint { MvEndpoint { memory: Memory::Dram, group, l2b: Absent, order } }
    const fn create_l2bm_endpoint(group: UnitSelector, l2b: UnitSelector) -> MvEndpoint { MvEndpoint { memory: Memory::L2bm, group, l2b, order: Straight } }
    const fn create_mode(number: u8, name: &'static str, from: MvEndpoint, to: MvEndpoint, rates: (u32, u32)) -> MvMode {
        MvMode { number, name, from, to, rates }
    }
    [
        create_mode(2,  "mvp",  create_pdm_endpoint(Named, Straight),    create_dram_endpoint(Named, Straight),   (16, 8)),
        create_mode(3,  "mvp",  create_dram_endpoint(Named, Straight),   create_pdm_endpoint(Named, Straight),    (8, 4)),
        create_mode(4,  "mvp",  create_pdm_endpoint(Named, Straight),    create_l2bm_endpoint(Named, Named),      (16, 8)),
        create_mode(5,  "mvp",  create_l2bm_endpoint(Named, Named),      create_pdm_endpoint(Named, Straight),    (16, 8)),
        create_mode(6,  "mvp",  create_dram_endpoint(Named, Straight),   create_l2bm_endpoint(Named, Named),      (16, 8)),
        create_mode(7,  "mvp",  create_l2bm_endpoint(Named, Named),      create_dram_endpoint(Named, Straight),   (16, 8)),
        create_mode(8,  "mvp",  create_pdm_endpoint(Named, Straight),    create_pdm_endpoint(Named, Straight),    (8, 8)),
        create_mode(9,  "mvp",  create_pdm_endpoint(Each, Straight),     create_l2bm_endpoint(Each, Named),       (16, 16)),
        create_mode(10, "mvp",  create_l2bm_endpoint(Each, Named),       create_pdm_endpoint(Each, Straight),     (16, 16)),
        create_mode(11, "mvp",  create_dram_endpoint(Each, Straight),    create_l2bm_endpoint(Each, Named),       (16, 16)),
        create_mode(12, "mvp",  create_l2bm_endpoint(Each, Named),       create_dram_endpoint(Each, Straight),    (16, 16)),
        create_mode(13, "mvb2", create_dram_endpoint(Each, Straight),    create_l2bm_endpoint(Each, Each),        (16, 16)),
        create_mode(14, "mvr2", create_l2bm_endpoint(Each, Each),        create_dram_endpoint(Each, Straight),    (16, 16)),
        create_mode(15, "mvr2", create_l2bm_endpoint(Named, Each),       create_pdm_endpoint(Named, Straight),    (16, 16)),
        create_mode(16, "mvb4", create_dram_endpoint(InTurn, Paired),    create_l2bm_endpoint(Each, Each),        (16, 16)),
        create_mode(17, "mvr4", create_l2bm_endpoint(Each, Each),        create_dram_endpoint(InTurn, Paired),    (16, 16)),
        create_mode(18, "mvb",  create_pdm_endpoint(Named, Straight),    create_l2bm_endpoint(Each, Each),        (8, 8)),
        create_mode(19, "mvr",  create_l2bm_endpoint(Each, Each),        create_pdm_endpoint(Named, Straight),    (8, 8)),
        create_mode(20, "mvb",  create_dram_endpoint(InTurn, Quarter),   create_l2bm_endpoint(Each, Each),        (32, 32)),
        create_mode(21, "mvr",  create_l2bm_endpoint(Each, Each),        create_dram_endpoint(InTurn, Quarter),   (32, 32)),
        create_mode(22, "mvd",  create_pdm_endpoint(Named, Interleaved), create_l2bm_endpoint(Each, Each),        (1, 1)),
        create_mode(23, "mvd",  create_l2bm_endpoint(Each, Each),        create_pdm_endpoint(Named, Interleaved), (1, 1)),
        create_mode(24, "mvd",  create_pdm_endpoint(Named, Straight),    create_dram_endpoint(InTurn, Quarter),   (8, 8)),
        create_mode(25, "mvd",  create_dram_endpoint(InTurn, Quarter),   create_pdm_endpoint(Named, Straight),    (8, 8)),
    ]
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MvOperand {
    /// The start address, or the index of the first DAR entry if `indirect`.
    pub address: Address,
    /// Whether the operand is `$di`, whose addresses come from the DAR.
    pub indirect: bool,
    /// The group index after `@` in the operand, or 0 if omitted.
    pub group: u8,
    pub l2b: u8,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mv {
    pub mode: &'static MvMode,
    pub reduction: Option<Reduction>,
    /// The transfer size in long words: the option `n`.
    pub size: u32,
    pub tag: Option<Tag>,
    /// The number of chunks for each DAR entry: the option `nd`.
    pub chunks_per_entry: Option<u8>,
    pub from: MvOperand,
    pub to: MvOperand,
}

/// [`CHUNK_LONG_WORDS`] long words of one memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Chunk {
    pub first: Cell,
    /// The DAR entry that supplied the chunk's address, or `None` for a direct operand.
    pub dar: Option<Cell>,
}

/// A destination chunk and its source chunks: one for a copy, several for a reduction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChunkRoute {
    pub to: Chunk,
    /// The source chunks, sorted by group index and then by L2B index.
    pub from: SmallVec<Chunk, 8>,
}

impl Mv {
    /// The routes of all chunks that the statement moves. If two routes write one address, the later takes
    /// effect. `dar` reads an entry of the DAR, and is called only for `$di`.
    pub fn iter_routes(&self, dar: impl Fn(Cell) -> u64 + Copy) -> impl Iterator<Item = ChunkRoute> {
        self.iter_routes_of_rounds(0..self.size / CHUNK_LONG_WORDS, dar)
    }

    /// A superset of the routes whose chunks at `endpoint` overlap `addresses`, in the order of
    /// [`iter_routes`](Self::iter_routes). For a direct operand, its cost does not depend on the transfer's size.
    pub fn iter_routes_near(
        &self,
        (endpoint, operand): (&MvEndpoint, &MvOperand),
        addresses: Range<u32>,
        dar: impl Fn(Cell) -> u64 + Copy,
    ) -> impl Iterator<Item = ChunkRoute> {
        let round_count = self.size / CHUNK_LONG_WORDS;
        let start = operand.address.0;
        let wraps = u64::from(start) + u64::from(endpoint.get_extent(self.size))
            > endpoint.memory.address_count().into();
        if operand.indirect || wraps {
            return self.iter_routes_of_rounds(0..round_count, dar);
        }
        let first_chunk = addresses.start.saturating_sub(start) / CHUNK_LONG_WORDS;
        let end_chunk = addresses.end.saturating_sub(start).div_ceil(CHUNK_LONG_WORDS);
        // The inverse of the chunk numbering in `locate_chunk`.
        let rounds = match endpoint.order {
            ChunkOrder::Straight => first_chunk..end_chunk,
            ChunkOrder::Quarter => 4 * first_chunk..4 * end_chunk,
            ChunkOrder::Paired => first_chunk / 2 * 4..end_chunk.div_ceil(2) * 4,
            ChunkOrder::Interleaved => first_chunk / 8..end_chunk.div_ceil(8),
        };
        self.iter_routes_of_rounds(rounds.start.min(round_count)..rounds.end.min(round_count), dar)
    }

    /// Yields the routes of `rounds`. A round moves one chunk to each distinct unit of the destination.
    fn iter_routes_of_rounds<F: Fn(Cell) -> u64 + Copy>(
        &self,
        rounds: Range<u32>,
        dar: F,
    ) -> impl Iterator<Item = ChunkRoute> + use<'_, F> {
        let (groups, l2bs) = self.mode.to.count_distinct_units();
        let (from_groups, from_l2bs) = self.mode.from.count_distinct_units();
        // A level that has distinct data only at the source is reduced.
        let (reduced_groups, reduced_l2bs) = (from_groups.div_ceil(groups), from_l2bs.div_ceil(l2bs));
        (rounds.start as usize * groups * l2bs..rounds.end as usize * groups * l2bs).map(move |route| {
            let (q, g, l) = ((route / (groups * l2bs)) as u32, route / l2bs % groups, route % l2bs);
            let source = |input: usize| {
                self.locate_chunk(
                    &self.mode.from,
                    &self.from,
                    (q, g + input / reduced_l2bs, l + input % reduced_l2bs),
                    dar,
                )
            };
            ChunkRoute {
                to: self.locate_chunk(&self.mode.to, &self.to, (q, g, l), dar),
                from: (0..reduced_groups * reduced_l2bs).map(source).collect(),
            }
        })
    }

    #[inline]
    fn locate_chunk(
        &self,
        end: &MvEndpoint,
        operand: &MvOperand,
        (q, g, l): (u32, usize, usize),
        dar: impl Fn(Cell) -> u64,
    ) -> Chunk {
        let select = |selector, named: u8, each| match selector {
            UnitSelector::Named => usize::from(named),
            UnitSelector::Each => each,
            UnitSelector::InTurn => q as usize % 4,
            UnitSelector::Absent => 0,
        };
        let pe = Pe::from_unit(
            Level::L2b,
            2 * select(end.group, operand.group, g) + select(end.l2b, operand.l2b, l),
        );
        let number = match end.order {
            ChunkOrder::Straight => q,
            ChunkOrder::Quarter => q / 4,
            ChunkOrder::Paired => q / 4 * 2 + l as u32,
            ChunkOrder::Interleaved => 8 * q + 2 * g as u32 + l as u32,
        };
        self.get_nth_chunk(end, operand, pe, number, dar)
    }

    /// The chunk with index `number` of endpoint `end`, in the unit that contains `pe`.
    #[inline]
    pub fn get_nth_chunk(
        &self,
        end: &MvEndpoint,
        operand: &MvOperand,
        pe: Pe,
        number: u32,
        dar: impl Fn(Cell) -> u64,
    ) -> Chunk {
        if !operand.indirect {
            return Chunk {
                first: Cell::new(end.memory, pe, operand.address.0 + CHUNK_LONG_WORDS * number),
                dar: None,
            };
        }
        let per_entry = self.chunks_per_entry.map_or(u32::MAX, u32::from);
        let entry = Cell::new(Memory::Dar, pe, operand.address.0 + number / per_entry);
        let address = (dar(entry) as u32).wrapping_add(number % per_entry).wrapping_mul(CHUNK_LONG_WORDS);
        Chunk { first: Cell::new(end.memory, pe, address), dar: Some(entry) }
    }

    /// The minimum duration of the transfer on the chip, without contention.
    pub fn get_min_cycles(&self) -> u64 {
        let (within, between) = self.mode.rates;
        u64::from(self.size.div_ceil(if self.from.group == self.to.group { within } else { between }))
    }
}
