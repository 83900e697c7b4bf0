//! The state of a memory pane, and which of the memory's cells it lists.

use crate::debug::{CellView, ResolvedAccess, inspect_cell, list_accesses};
use crate::isa::{Cell, Direction, Get, Level, Memory, Set, Statement, StatementKind};
use crate::number::ValueType;
use crate::tui::geometry::wrap_index;
use crate::tui::program_metrics::{MemoryUsage, to_cell_index};
use crate::tui::view::View;
use itertools::Itertools;

/// Maximum number of statements on each side of the cursor that are searched for an address.
const MAX_SEARCH_DISTANCE: usize = 200;

/// The accesses of the cycle at the cursor, in the units that contain the focused PE.
pub struct CycleAccesses<'a> {
    pub reads: Vec<ResolvedAccess<'a>>,
    pub writes: Vec<ResolvedAccess<'a>>,
    /// `reads` and `writes` sorted by cell for binary search, since an MV statement has thousands of
    /// accesses.
    by_cell: [Vec<ResolvedAccess<'a>>; 2],
}

impl<'a> CycleAccesses<'a> {
    pub fn new(view: &View<'a>) -> Self {
        let [reads, writes] =
            [Direction::Read, Direction::Write].map(|direction| list_accesses(view.session, direction));
        let by_cell = [&reads, &writes]
            .map(|accesses| accesses.iter().copied().sorted_by_key(|access| access.cell).collect());
        CycleAccesses { reads, writes, by_cell }
    }

    pub fn inspect_cell(&self, view: &View, cell: Cell, value_type: Option<ValueType>) -> CellView {
        let [reads, writes] = self.by_cell.each_ref().map(|accesses| {
            &accesses[accesses.partition_point(|access| access.cell < cell)
                ..accesses.partition_point(|access| access.cell <= cell)]
        });
        inspect_cell(view.session, cell, value_type, reads, writes)
    }

    /// Iterates over `writes`, then `reads`.
    pub fn iter(&self) -> impl Iterator<Item = &ResolvedAccess<'a>> {
        self.writes.iter().chain(&self.reads)
    }

    pub fn iter_cells(&self, memory: Memory) -> impl Iterator<Item = Cell> {
        self.iter().map(|access| access.cell).filter(move |cell| cell.memory == memory)
    }
}

/// The state of one memory pane. An item is a cell, or a mask register entry with its four cycles.
#[derive(Clone, Debug)]
pub struct MemoryPane {
    pub memory: Memory,
    pub value_type: Option<ValueType>,
    /// The item that the user selected. If `None`, the pane scrolls to the current accesses.
    pub selected_item: Option<u32>,
    /// Whether the user chose this memory. The pane is then visible even if the program does not use it.
    pub is_pinned: bool,
    /// The number of items per row, and the first visible row, in the last frame.
    pub column_count: u32,
    pub top_row: usize,
}

/// The rows of a pane. Row `r` of a grid with `n` columns has the items from `r * n` on.
pub enum RowSet {
    All {
        count: u32,
    },
    /// The grid row numbers that the pane lists, in increasing order.
    Listed(Vec<u32>),
}

impl RowSet {
    pub fn len(&self) -> usize {
        match self {
            RowSet::All { count } => *count as usize,
            RowSet::Listed(rows) => rows.len(),
        }
    }

    pub fn get_row(&self, index: usize) -> u32 {
        match self {
            RowSet::All { .. } => index as u32,
            RowSet::Listed(rows) => rows[index],
        }
    }

    pub fn find_index(&self, row: u32) -> usize {
        match self {
            RowSet::All { .. } => row as usize,
            RowSet::Listed(rows) => rows.partition_point(|&other| other < row),
        }
    }
}

impl MemoryPane {
    pub fn new(memory: Memory) -> MemoryPane {
        MemoryPane {
            memory,
            value_type: None,
            selected_item: None,
            is_pinned: false,
            column_count: 1,
            top_row: 0,
        }
    }

    pub fn new_pinned(memory: Memory) -> MemoryPane {
        MemoryPane { is_pinned: true, ..MemoryPane::new(memory) }
    }

    pub fn cycle_memory(&mut self, offset: i8) {
        *self = MemoryPane::new_pinned(Memory::ALL[wrap_index(self.memory as usize, offset, Memory::COUNT)]);
    }

    pub fn is_matrix(&self) -> bool {
        matches!(self.memory, Memory::MatrixX | Memory::MatrixY)
    }

    pub fn item_count(&self) -> u32 {
        if self.memory == Memory::Mask { self.memory.address_count() } else { self.memory.cell_count() }
    }

    pub fn to_item(&self, cell: Cell) -> u32 {
        if self.memory == Memory::Mask { cell.get_address().0 } else { cell.index }
    }

    pub fn to_cell(&self, view: &View, item: u32) -> Cell {
        match self.memory {
            Memory::Mask => Cell::from_flags(view.session.focus(), item as u8, view.session.position().cycle),
            memory => Cell::new(memory, view.session.focus(), item),
        }
    }

    pub fn move_selection(&mut self, view: &View, offset: i32) {
        let current_item = self.get_current_item(view, &CycleAccesses::new(view));
        self.selected_item = Some(current_item.saturating_add_signed(offset).min(self.item_count() - 1));
    }

    /// Returns `selected_item`, or else the item that the last stop selected, that this cycle accesses, or
    /// that the nearest statement accesses.
    pub fn get_current_item(&self, view: &View, accesses: &CycleAccesses) -> u32 {
        let stop_cell =
            view.session.selection().map(|(cell, _)| cell).filter(|cell| cell.memory == self.memory);
        let cell = stop_cell.or_else(|| accesses.iter_cells(self.memory).next());
        let item = self.selected_item.or(cell.map(|cell| self.to_item(cell)));
        item.or_else(|| self.find_nearby_item(view)).unwrap_or_else(|| {
            match view.metrics.get_usage(self.memory) {
                MemoryUsage::Cells(items) => items.first().copied().unwrap_or(0),
                _ => 0,
            }
        })
    }

    /// Returns the rows that contain an item that the program uses, and the row of `current_item`.
    pub fn list_rows(
        &self,
        view: &View,
        accesses: &CycleAccesses,
        current_item: u32,
        column_count: u32,
    ) -> RowSet {
        let accessed_items = accesses.iter_cells(self.memory).map(|cell| self.to_item(cell));
        let follows_transfer =
            self.memory.owner() != Level::Pe && !self.is_pinned && self.selected_item.is_none();
        let items: Vec<u32> = match view.metrics.get_usage(self.memory) {
            MemoryUsage::Cells(items) if !self.is_pinned => {
                items.iter().copied().chain(accessed_items).collect()
            }
            _ if follows_transfer => accessed_items.collect(),
            _ => return RowSet::All { count: self.item_count().div_ceil(column_count) },
        };
        let rows = items.into_iter().chain([current_item]).map(|item| item / column_count);
        RowSet::Listed(rows.dedup().sorted_unstable().dedup().collect())
    }

    /// Returns the first item accessed by the nearest statement that uses `self.memory`. Statements before
    /// the cursor are searched first.
    fn find_nearby_item(&self, view: &View) -> Option<u32> {
        let (earlier, later) = view.debuggee.program.statements().split_at(view.session.position().statement);
        let mut statements =
            earlier.iter().rev().take(MAX_SEARCH_DISTANCE).chain(later.iter().take(MAX_SEARCH_DISTANCE));
        statements.find_map(|statement| self.find_first_item(statement))
    }

    fn find_first_item(&self, statement: &Statement) -> Option<u32> {
        let address = match &statement.kind {
            StatementKind::Instruction(instruction) => {
                let mut address = None;
                instruction.visit_accesses(|access| {
                    if access.memory == self.memory {
                        address.get_or_insert(access.addresses[0]);
                    }
                });
                address
            }
            StatementKind::Mv(mv) => [(mv.mode.to, mv.to), (mv.mode.from, mv.from)]
                .iter()
                .find(|(endpoint, operand)| endpoint.memory == self.memory && !operand.indirect)
                .map(|(_, operand)| operand.address),
            StatementKind::Set(Set { target, .. }) | StatementKind::Get(Get { target, .. }) => {
                (target.memory == self.memory).then_some(target.address)
            }
            _ => None,
        };
        address.map(|address| to_cell_index(self.memory, address))
    }
}
