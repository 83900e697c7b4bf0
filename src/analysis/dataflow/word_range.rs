//! Word ranges and bus word sets, which identify storage locations in the dataflow graph.

use crate::isa::{Cell, Direction, Get, Lanes, Length, Level, Memory, Mv, Pe, Scope, UnitSelector};
use std::ops::{BitAnd, BitOr, BitOrAssign, Range};

/// Consecutive words of one memory. A word is the smallest part that a write replaces.
///
/// | Memory | Word | Index |
/// |---|---|---|
/// | GRF, LM | 32 bits | the address |
/// | T, forwarding registers | 32 bits | 4 × cycle + position on the bus |
/// | mask register | four flags | 4 × entry + cycle |
/// | base register | the register | 0 |
/// | matrix register | a physical row | the row |
/// | `$lbi` | one cycle of the latest transfer | 2 × cycle, plus 1 for the low long words of earlier transfers |
/// | L1BM, L2BM, PDM, DRAM | a long word | the address |
/// | DAR | the DAR with its buffer and cursor | 0 |
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WordRange {
    pub memory: Memory,
    /// One bit for each L1B of an L2B (L1BM), each L2B (L2BM) or each group (PDM, DRAM). All ones otherwise.
    pub units: u8,
    pub start: u32,
    pub len: u32,
}

impl WordRange {
    /// Creates the range of `len` words of `memory` from index `start`, in every unit.
    pub const fn new(memory: Memory, start: u32, len: u32) -> WordRange {
        let units = if matches!(memory, Memory::Pdm | Memory::Dram) { 0x0f } else { 0xff };
        WordRange { memory, units, start, len }
    }

    pub const fn from_memory(memory: Memory) -> WordRange {
        WordRange::new(memory, 0, count_words(memory))
    }

    /// The words that hold `lanes` of `cell`.
    pub fn from_cell(cell: Cell, lanes: Lanes) -> WordRange {
        match cell.memory {
            Memory::Dar | Memory::DarBuffer => WordRange::from_memory(Memory::Dar),
            Memory::Turnaround => WordRange::new(cell.memory, cell.index & !1, 2),
            memory if has_bus_words(memory) => {
                let start = 2 * cell.index + u32::from(!lanes.overlaps(Lanes::HIGH_WORD));
                let end = 2 * cell.index + 1 + u32::from(lanes.overlaps(Lanes::LOW_WORD));
                WordRange::new(memory, start, end - start)
            }
            memory => WordRange::new(memory, cell.index, 1).restrict_to_scope(cell.get_scope()),
        }
    }

    /// A superset of the words that `get` prints. The range may need [`Self::split_at_wraparound`].
    pub(super) fn from_get(get: &Get) -> WordRange {
        let (memory, length, address) = (get.target.memory, get.target.length, get.target.address.0);
        let (start, len) = match memory {
            _ if memory.is_word_addressed() => {
                let end = address.saturating_add(get.count.saturating_mul(length.word_count()));
                // The exponent of a half block depends on both words of a long word.
                let is_block = get.dump_type.is_some_and(|dump_type| dump_type.block);
                if length == Length::Word && !is_block {
                    (address, end - address)
                } else {
                    (address & !1, (end.saturating_add(1) & !1) - (address & !1))
                }
            }
            Memory::Mask => (4 * address, get.count.saturating_mul(4)),
            _ if is_shared(memory) => {
                let low_long_word_gap = if memory == Memory::L1bm { 4 } else { 1 };
                let extra = if length == Length::DoubleLong { low_long_word_gap } else { 0 };
                (address, get.count.saturating_add(extra))
            }
            _ => (0, count_words(memory)),
        };
        WordRange::new(memory, start, len).restrict_to_scope(get.target.scope)
    }

    /// The source or destination of `mv`. The range may need [`Self::split_at_wraparound`].
    pub(super) fn from_mv(mv: &Mv, direction: Direction) -> WordRange {
        let (end, operand) = mv.get_endpoint(direction);
        let mut scope = Scope::BOARD;
        if end.group == UnitSelector::Named {
            scope = scope.with_coordinate(Level::Group, operand.group.into());
        }
        if end.l2b == UnitSelector::Named {
            scope = scope.with_coordinate(Level::L2b, operand.l2b.into());
        }
        WordRange::new(end.memory, operand.address.0, end.get_extent(mv.size)).restrict_to_scope(scope)
    }

    /// Returns `self` with `units` set to the units that overlap `scope`.
    pub(super) fn restrict_to_scope(self, scope: Scope) -> WordRange {
        let units = match self.memory {
            Memory::L1bm => scope.get_coordinate(Level::L1b).map_or(self.units, |l1b| 1 << l1b),
            memory if is_shared(memory) => scope
                .iter_units(memory.owner())
                .fold(0, |units, pe| units | 1 << pe.get_unit_index(memory.owner())),
            _ => self.units,
        };
        WordRange { units, ..self }
    }

    /// Splits the range where it passes the end of its memory. Each part has its offset in `self`.
    pub(super) fn split_at_wraparound(self) -> impl Iterator<Item = (WordRange, u32)> {
        let word_count = count_words(self.memory);
        let (start, len) = (self.start % word_count, self.len.min(word_count));
        let head_len = len.min(word_count - start);
        let head = WordRange { start, len: head_len, ..self };
        let tail = WordRange { start: 0, len: len - head_len, ..self };
        [(head, 0), (tail, head_len)].into_iter().filter(|(part, _)| part.len > 0)
    }

    /// The cell and the lanes of the first word, in the unit that contains `pe`.
    pub fn locate_start(self, pe: Pe) -> (Cell, Lanes) {
        if self.has_bus_words() {
            (Cell::new(self.memory, pe, self.start / 2), Lanes::from_element(32, self.start as usize % 2))
        } else {
            (Cell::new(self.memory, pe, self.start), Lanes::ALL)
        }
    }

    /// The first PE of each unit that `self.units` selects.
    pub fn iter_owners(self) -> impl Iterator<Item = Pe> {
        let level = self.memory.owner();
        // `% 8` gives an L1B's index within its L2B. For a PE memory, all bits of `units` are set.
        Scope::BOARD.iter_units(level).filter(move |pe| self.units >> (pe.get_unit_index(level) % 8) & 1 == 1)
    }

    pub const fn end(self) -> u32 {
        self.start + self.len
    }

    pub const fn to_range(self) -> Range<u32> {
        self.start..self.end()
    }

    pub fn overlaps(self, other: WordRange) -> bool {
        self.intersect(other).is_some()
    }

    pub fn intersect(self, other: WordRange) -> Option<WordRange> {
        let (start, end) = (self.start.max(other.start), self.end().min(other.end()));
        let units = self.units & other.units;
        let is_common = self.memory == other.memory && units != 0 && start < end;
        is_common.then(|| WordRange { memory: self.memory, units, start, len: end - start })
    }

    /// Whether the memory is L1BM, L2BM, PDM or DRAM, which several PEs share.
    pub const fn is_shared(self) -> bool {
        is_shared(self.memory)
    }

    /// Whether a word is 32 bits, which are stored and loaded at one position of the bus.
    pub const fn has_bus_words(self) -> bool {
        has_bus_words(self.memory)
    }
}

const fn is_shared(memory: Memory) -> bool {
    matches!(memory, Memory::L1bm | Memory::L2bm | Memory::Pdm | Memory::Dram)
}

const fn has_bus_words(memory: Memory) -> bool {
    memory.is_word_addressed() || memory.is_forwarding() || matches!(memory, Memory::T)
}

const fn count_words(memory: Memory) -> u32 {
    match memory {
        Memory::Dar | Memory::DarBuffer => 1,
        _ if has_bus_words(memory) => 2 * memory.cell_count(),
        _ => memory.cell_count(),
    }
}

/// A set of the four 32-bit words of the bus. Word 0 is the most significant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct BusWords(u8);

impl BusWords {
    pub const NONE: BusWords = BusWords(0);
    pub const ALL: BusWords = BusWords(0b1111);
    /// The high long word.
    pub const HIGH: BusWords = BusWords(0b0011);
    pub const LOW: BusWords = BusWords(0b1100);

    /// The set of `len` bus words from position `start`. Positions above 3 are ignored.
    pub const fn from_run(start: u32, len: u32) -> BusWords {
        BusWords((!u32::MAX.unbounded_shl(len)).unbounded_shl(start) as u8 & BusWords::ALL.0)
    }

    pub const fn from_word(word: usize) -> BusWords {
        BusWords::from_run(word as u32, 1)
    }

    /// The words that overlap the lanes `high` of the high long word or the lanes `low` of the low long word.
    pub fn from_lanes(high: Lanes, low: Lanes) -> BusWords {
        let is_included = |&word: &usize| [high, low][word / 2].overlaps(Lanes::from_element(32, word % 2));
        (0..4).filter(is_included).collect()
    }

    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub const fn len(self) -> u32 {
        self.0.count_ones()
    }

    pub const fn contains(self, word: usize) -> bool {
        self.0 >> word & 1 == 1
    }

    pub const fn overlaps(self, other: BusWords) -> bool {
        self.0 & other.0 != 0
    }

    pub const fn difference(self, other: BusWords) -> BusWords {
        BusWords(self.0 & !other.0)
    }

    pub fn iter(self) -> impl DoubleEndedIterator<Item = usize> + Clone {
        (0..4).filter(move |&word| self.contains(word))
    }
}

impl FromIterator<usize> for BusWords {
    fn from_iter<I: IntoIterator<Item = usize>>(words: I) -> BusWords {
        words.into_iter().fold(BusWords::NONE, |set, word| set | BusWords::from_word(word))
    }
}

impl BitAnd for BusWords {
    type Output = BusWords;
    fn bitand(self, other: BusWords) -> BusWords {
        BusWords(self.0 & other.0)
    }
}

impl BitOr for BusWords {
    type Output = BusWords;
    fn bitor(self, other: BusWords) -> BusWords {
        BusWords(self.0 | other.0)
    }
}

impl BitOrAssign for BusWords {
    fn bitor_assign(&mut self, other: BusWords) {
        self.0 |= other.0;
    }
}

/// A subset of the words and flags that a unit produces in one cycle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ResultParts {
    pub words: BusWords,
    pub flags: bool,
}

impl ResultParts {
    pub const NONE: ResultParts = ResultParts::from_words(BusWords::NONE);
    pub const FLAGS: ResultParts = ResultParts { words: BusWords::NONE, flags: true };

    pub const fn from_words(words: BusWords) -> ResultParts {
        ResultParts { words, flags: false }
    }

    pub const fn is_empty(self) -> bool {
        self.words.is_empty() && !self.flags
    }
}

impl BitOrAssign for ResultParts {
    fn bitor_assign(&mut self, other: ResultParts) {
        self.words |= other.words;
        self.flags |= other.flags;
    }
}
